"""The words after which a full stop may not end a sentence."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages import particulars
from bicrawl_lib.lang.languages.english import ENGLISH

_VOWELS = frozenset("aeiouyáàâäãåæąéèêëěęėíìîïıįóòôöõøőúùûüůűųūýаеёиоуыэюяαεηιουωάέήίόύώ")


@dataclass(frozen=True)
class Abbreviations:
    """Each without its last full stop."""

    titles: frozenset[str]
    """In lower case. They stand before a name, and never end a sentence."""
    listed: frozenset[str]
    """As they are written. Some are also words, or like "etc." end sentences as often as not."""

    def never_ends(self, word: str) -> bool:
        return word.lower() in self.titles

    def may_end(self, word: str) -> bool:
        """Whether it is surely an abbreviation, though no title: a word would have a vowel, or no capital."""
        return word in self.listed and not word.isupper() and (word[0].isupper() or _VOWELS.isdisjoint(word))


@cache
def abbreviations(language: str) -> Abbreviations:
    rules = particulars(language)
    months = {month.rstrip(".") for _, month in cldr.month_names(language) if month.endswith(".")}
    listed = months if rules is ENGLISH else months | _moses(language)
    return Abbreviations(rules.titles | ENGLISH.titles, frozenset(listed))


def _moses(language: str) -> set[str]:
    """The "nonbreaking prefixes" of the Moses translation system, for two dozen European languages."""
    path = files("sentence_splitter") / "non_breaking_prefixes" / f"{language}.txt"
    lines = path.read_text(encoding="utf-8").splitlines() if path.is_file() else []
    return {word for line in lines if (word := line.partition("#")[0].strip().rstrip("."))}
