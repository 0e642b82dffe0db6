"""Which language a sentence, a block or a page is in. The script decides where it can."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages import Pair, particulars
from bicrawl_lib.lang.languages.classifiers import langid_knows
from bicrawl_lib.lang.languages.close_languages import ROOFS, neighbours
from bicrawl_lib.lang.languages.english import PIVOT
from bicrawl_lib.lang.script_languages import UNDETERMINED, ScriptLanguages, outweighed_by
from bicrawl_lib.lang.scripts import HAN, LATIN, Scripts, family, runs_of
from bicrawl_lib.lang.wanted import Wanted, reach, wanted_by

__all__ = ["UNDETERMINED", "Identifier", "Script", "identifier", "identifier_for"]

# Translators leave passages untranslated, so this share of a page may be all that it has in its own language.
LEAST_SHARE = 0.12
# With nothing else to speak for it, the rarer language needs this share. Less is a comment, or something left over.
CLEAR_SHARE = 0.4
SAMPLE_LETTERS = 800


def _length(language: str) -> Callable[[str], int]:
    """Tells about how long a text would be in English: a Chinese character says as much as its three bytes."""
    return (lambda text: len(text.encode())) if particulars(language).wide_letter > 2 else len


class Script:
    """How one language is written."""

    def __init__(self, language: str, writings: Iterable[str]) -> None:
        self.language = language
        self.codes = frozenset(code for writing in writings for code in cldr.unicode_scripts(writing))
        self.families = frozenset(map(family, self.codes))
        self.latin = LATIN in self.families
        self.length = _length(language)
        self.runs = runs_of(self.codes)

    def letters(self, text: str) -> int:
        return self.length("".join(self.runs.findall(text)))


class Identifier:
    """Names real languages. The wanted ones are expected, so doubt goes their way."""

    def __init__(self, wanted: Wanted) -> None:
        self.wanted = wanted
        self.scripts = {language: Script(language, wanted.writings(language)) for language in wanted.languages}
        self.rare, self.common = self.scripts[wanted.rare[0]], self.scripts[wanted.common]
        families = Counter(name for script in self.scripts.values() for name in script.families)
        self.by_script = max(families.values()) == 1
        """Whether no two wanted languages share a script."""
        self._script_of = Scripts(families).of
        self._judge = cache(self._new_judge)
        self._unheard = {language for name in families for language in self._judge(name).unheard}

    def _new_judge(self, name: str) -> ScriptLanguages:
        return ScriptLanguages(name, [language for language, its in self.scripts.items() if name in its.families])

    def language(self, text: str) -> str | None:
        """None for a text too short to tell. A third language may pass as a wanted one that has its script."""
        script = self._script_of(text)
        return self._judge(script).one(text[:SAMPLE_LETTERS]) if script else None

    def guess(self, text: str) -> str | None:
        """The language of a page, from a sample of its text."""
        script = self._script_of(text)
        return self._judge(script).whole(text[:SAMPLE_LETTERS]) if script else None

    def languages(self, texts: Sequence[str]) -> list[str | None]:
        """The language of each block of a page."""
        places = defaultdict[str | None, list[int]](list)
        for at, script in enumerate(map(self._script_of, texts)):
            places[script].append(at)
        found: list[str | None] = [None] * len(texts)
        for script, its in places.items():
            if script:
                for at, language in zip(its, self._judge(script).each([texts[at] for at in its]), strict=True):
                    found[at] = language
        return found

    def wrong_language(self, text: str, language: str) -> bool:
        """Whether a sentence is clearly not in this wanted language. Between neighbours its page has decided."""
        script = self._script_of(text)
        if script is None:
            return False
        if script not in self.scripts[language].families:
            return True
        return self._judge(script).excludes(language, text[:SAMPLE_LETTERS])

    def is_foreign(self, words: str, language: str) -> bool:
        """Whether some words, in lower case, are far likelier in another wanted language, or in English."""
        script = self._script_of(words)
        if script not in self.scripts[language].families:
            return script is not None
        if script == HAN or not langid_knows(language, script):
            return False
        return outweighed_by(words, neighbours(language)) in (*self.wanted.languages, PIVOT)

    def passes_for(self, found: str | None, language: str) -> bool:
        """Whether a block that was named `found` may be in the language of its page."""
        if found is None or found == language:
            return True
        if language in self._unheard and (found in self._unheard or found not in self.wanted):
            return not self.scripts[language].codes.isdisjoint(cldr.scripts(found))
        return found in neighbours(language)

    def letters(self, texts: Iterable[tuple[str, str | None]]) -> Counter[str]:
        """The length of (text, language) blocks in each language."""
        grouped = defaultdict[str | None, list[str]](list)
        for text, language in texts:
            grouped[language].append(text)
        return Counter({language: _length(language)("".join(its)) for language, its in grouped.items() if language})

    def page_language(self, letters: Counter[str], claimed: str | None, frame: Callable[[], str] = str) -> str | None:
        """The language that a page with these `letters` stands for.

        `claimed` is the one that its URL claims, and `frame` gives its title and menus.
        """
        total = letters.total()
        if not total:
            return None
        main = max(letters, key=lambda language: (letters[language], language))
        if claimed and self._bears_out(claimed, letters, main):
            return claimed
        # What translators leave is in a commoner language than their own.
        rarer = [code for code in letters if code != UNDETERMINED and letters[code] >= LEAST_SHARE * total]
        for language in sorted((code for code in rarer if reach(code) < reach(main)), key=reach):
            if letters[language] >= CLEAR_SHARE * total:
                return language
            if language in self.wanted and (main not in self.wanted or self.guess(frame()) == language):
                return language
        return main

    def _bears_out(self, claimed: str, letters: Counter[str], main: str) -> bool:
        if claimed in ROOFS and claimed not in self.wanted and main in neighbours(claimed):
            return False
        share = sum(count for found, count in letters.items() if self.passes_for(found, claimed)) / letters.total()
        begun = claimed in self.wanted and main in self.wanted and reach(claimed) < reach(main)
        return share > 0 if begun else share >= LEAST_SHARE


@cache
def identifier_for(wanted: Wanted) -> Identifier:
    return Identifier(wanted)


@cache
def identifier(pair: Pair) -> Identifier:
    """For work within one pair, whose two languages are its `rare` and its `common`."""
    return identifier_for(wanted_by(pair))
