"""A pair's pattern: what is left of it without its numbers and names. Timetables and statistics repeat a few."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from bicrawl_lib.alignment.lexicon.shipped import frequencies
from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.characters import has_case
from bicrawl_lib.lang.languages import Pair, particulars
from bicrawl_lib.lang.words import words

SLOT = "0"
# A title leaves only words shorter than this in lower case. Where a longer one is, capitals mark names.
SHORTEST_TITLED_WORD = 5
# With fewer words in lower case, one side says too little to stand for the pair.
FRAME_WORDS = 2
# In what may be a title, a word is a name if it takes less than this share of the language's running text.
RARE = 1e-4

_CASED = "A-Za-z\xc0-\u0587\u1e00-\u1fff"
_MARKS = r"\0-\xbf\u2000-\u206f\u3000-\u3011\uff01-\uff20"
# A number with the letter that may be part of it (5A), a word that has case, or a run of any other script.
_TOKEN = re.compile(rf"[{_CASED}]+|\d+(?:[A-Z](?![{_CASED}]))?|[^\d{_CASED}{_MARKS}]+")
_CAPITALISED = re.compile(rf"(?![a-z])[{_CASED}]{{4,}}")


@lru_cache(50_000)
def _frequency(word: str, language: str) -> float:
    """1 where the language's frequencies are not known, so that no word passes for a name."""
    if not (common := frequencies(language)):
        return 1
    return 0 if cldr.is_country(word) else min((common.get(form, 0) for form in words(word, language)), default=0)


@cache
def _has_case(language: str) -> bool:
    return any(map(has_case, cldr.scripts(language)))


def _blanked(text: str, language: str, translation: str, its_language: str) -> tuple[list[str], int]:
    """The text's words, with one slot for each run of numbers and names; and how many words are in lower case."""
    tokens = _TOKEN.findall(text)
    small = list(filter(str.islower, tokens)) if _has_case(language) else []
    nouns = particulars(language).capital_nouns
    plain = bool(small) and max(map(len, small)) >= SHORTEST_TITLED_WORD and not nouns

    def is_name(word: str, at: int) -> bool:
        if (plain and at) or (len(word) > 2 and word in translation):
            return True
        # Any word may begin a sentence. Statistics and timetables, which begin with names, also have numbers.
        if small and not nouns and _frequency(word, language) <= (RARE if at or any(map(str.isdecimal, tokens)) else 0):
            return True
        # One language may add an ending to the name that the other has bare.
        stems = _CAPITALISED.findall(translation) if word[:4] in translation else ()
        return any(word.startswith(stem) and not _frequency(stem, its_language) for stem in stems)

    kept = [""]
    for at, token in enumerate(tokens):
        if token.islower() or not (token[0].isdecimal() or (token[0].isupper() and is_name(token, at))):
            kept.append(token)
        elif kept[-1] != SLOT:
            kept.append(SLOT)
    return kept, len(small)


def pattern_of(src: str, tgt: str, pair: Pair) -> int | None:
    """A hash that pairs share if they differ only in numbers and names. None for a pair that has neither."""
    sides = [(src, pair.src), (tgt, pair.tgt)]
    if not _has_case(pair.src):
        sides.reverse()
    first, small = _blanked(*sides[0], *sides[1])
    # A script without capitals doesn't show its names, so there the other side stands for both.
    if small >= FRAME_WORDS and not _has_case(sides[1][1]):
        return hash64(" ".join(first).lower()) if SLOT in first else None
    both = [*first, *_blanked(*sides[1], *sides[0])[0]]
    return hash64(" ".join(both).lower()) if SLOT in both else None


def patterns_of(pairs: Iterable[tuple[int, str, str]], pair: Pair) -> dict[int, int]:
    """From (id, src, tgt), the pattern of each id that has one."""
    found = ((key, pattern_of(src, tgt, pair)) for key, src, tgt in pairs)
    return {key: pattern for key, pattern in found if pattern is not None}
