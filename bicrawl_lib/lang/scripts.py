"""The letters of Unicode's scripts, and which script a text is in."""

import re
from collections.abc import Collection
from functools import cache, partial

import regex

from bicrawl_lib.lang.characters import is_script

LATIN, HAN = "Latn", "Hani"
# Chinese and Khmer prose about software can be mostly Latin letters; English quotes another script far less.
NATIVE_SHARE = 0.08
# The same for a script that nobody asked for, whose letters may be a formula's or a name's.
STRANGE_SHARE = 0.5
# Letters spread over a long text show its script as well as all of them.
SAMPLE_LETTERS = 200
# Most texts show at a glance that they have one script, and no Latin letters or far too few to outweigh it.
GLANCE_LETTERS = 12

_WIDESPREAD = """Hani Cyrl Arab Hang Deva Thai Grek Hebr Beng Taml Telu Knda Mlym Gujr Guru Orya Sinh Khmr Laoo Mymr
Geor Armn Ethi Tibt Thaa""".split()  # noqa: SIM905
# How many Latin letters one character is worth.
_WEIGHTS = {HAN: 3, "Hang": 3}
_BEYOND_LATIN = re.compile("[^\x00-\u036f\u1e00-\u1eff\u2000-\u2bff]")
_LATIN_LETTER = re.compile("[A-Za-zÀ-ÖØ-öø-ɏ]")


@cache
def runs_of(codes: frozenset[str]) -> regex.Pattern[str]:
    """Matches the letters and marks of these scripts, but not their digits or signs, which other languages borrow."""
    # A script that Unicode lacks is typed in Latin letters.
    scripts = "".join(rf"\p{{sc={code if is_script(code) else LATIN}}}" for code in sorted(codes))
    return regex.compile(rf"(?V1)[[{scripts}]&&[\p{{L}}\p{{M}}]]+")


class _Initials(dict[int, str | None]):
    """A table for `str.translate` that writes each letter as the number of its script, and drops all else."""

    def __init__(self, scripts: tuple[str, ...]) -> None:
        groups = (rf"(\p{{sc={script}}})" if script != HAN else r"([\p{Han}\p{Hira}\p{Kana}])" for script in scripts)
        self._pattern = regex.compile(rf"(?=[\p{{L}}\p{{M}}])(?:{'|'.join(groups)}|((?!\p{{Zyyy}})\p{{L}}))")

    def __missing__(self, code: int) -> str | None:
        found = self._pattern.match(chr(code))
        number = self[code] = chr(found.lastindex - 1) if found and found.lastindex else None
        return number


class Scripts:
    """Finds the script that a text is in. The expected ones need a smaller share of its letters."""

    def __init__(self, expected: Collection[str]) -> None:
        self._expected = frozenset(expected)
        names = tuple(dict.fromkeys((LATIN, *_WIDESPREAD, *sorted(filter(is_script, expected)))))
        self._names, self._initials = (*names, "Zzzz"), _Initials(names)

    def of(self, text: str) -> str | None:
        """None for a text without letters."""
        if text.isascii() or not _BEYOND_LATIN.search(text):
            return LATIN if _LATIN_LETTER.search(text) else None
        numbers = text[:: len(text) // GLANCE_LETTERS + 1].translate(self._initials)
        others = numbers.replace("\0", "")
        if others and not others.strip(others[0]):
            script = self._names[ord(others[0])]
            if 2 * len(others) > GLANCE_LETTERS and (others == numbers or script in self._expected):
                return script
        if len(text) >= GLANCE_LETTERS:
            numbers = text[:: len(text) // SAMPLE_LETTERS + 1].translate(self._initials)
            others = numbers.replace("\0", "")
        if not others:
            return LATIN if numbers else None
        number = others[0]
        if others.strip(number):
            number = max(sorted(set(others)), key=partial(self._worth, others))
        script = self._names[ord(number)]
        share = NATIVE_SHARE if script in self._expected else STRANGE_SHARE
        return script if self._worth(others, number) >= share * (len(numbers) - len(others)) else LATIN

    def _worth(self, numbers: str, number: str) -> int:
        """What the letters of one script come to, in Latin letters."""
        return numbers.count(number) * _WEIGHTS.get(self._names[ord(number)], 1)


def family(code: str) -> str:
    """The name that `Scripts` gives a Unicode script: kana go with the Chinese characters among which they stand."""
    return HAN if code in ("Hira", "Kana", "Bopo") else code if is_script(code) else LATIN
