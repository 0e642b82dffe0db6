"""The languages that a home's pairs name. This is all that crawling and pages know of those pairs."""

from dataclasses import dataclass
from functools import cache

from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.languages.codes import Tag


@dataclass(frozen=True)
class Wanted:
    languages: tuple[str, ...]  # the rarest on the web first
    unusual_scripts: tuple[tuple[str, str], ...] = ()  # (language, script) where a pair names one, as hi-Latn does

    def __contains__(self, language: object) -> bool:
        return language in self.languages

    @property
    def common(self) -> str:
        """The one that turns up inside the others' sentences, and most of whose pages have no translation."""
        return self.languages[-1]

    @property
    def rare(self) -> tuple[str, ...]:
        return self.languages[:-1]

    def writings(self, language: str) -> tuple[str, ...]:
        """The ISO 15924 codes of the ways in which a language is expected to be written."""
        return (*cldr.writings(language), *(script for its, script in self.unusual_scripts if its == language))

    def foreign(self, language: str | None) -> bool:
        """Whether a language is known, and is none of these."""
        return language is not None and language not in self.languages


@cache
def reach(language: str) -> tuple[bool, float, str]:
    """Sorts languages from the rarest on the web to the commonest."""
    return "Latn" in cldr.scripts(language), cldr.speakers(language), language


@cache
def wanted_by(*pairs: Pair) -> Wanted:
    tags = {tag for p in pairs for tag in (Tag.of(p.src, p.src_variant), Tag.of(p.tgt, p.tgt_variant))}
    unusual = {(code, script) for code, script, _ in tags if script and script not in cldr.writings(code)}
    return Wanted(tuple(sorted({tag.language for tag in tags}, key=reach)), tuple(sorted(unusual)))
