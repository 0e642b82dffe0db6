"""Reading the public data that the lexicons and the aligner's weights are learned from."""

import json
import lzma
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from babel import Locale, localedata
from babel.core import get_global

from bicrawl_lib.lang.languages.codes import from_spelling

PARALLEL = {"zh": ("tico19", "tatoeba"), "km": ("tico19", "flores-v1", "tatoeba")}
TICO = ("ar", "bn", "fa", "fr", "ha", "hi", "id", "km", "my", "ne", "ru", "sw", "ta", "ur")
TICO_BLOCK = 500


class Headword(NamedTuple):
    """An entry of CC-CEDICT."""

    traditional: str
    simplified: str
    pinyin: str
    senses: list[str]


def _lines(path: Path) -> list[str]:
    return lzma.decompress(path.read_bytes()).decode().rstrip("\n").split("\n")


def _pairs(path: Path) -> list[tuple[str, str]]:
    return [(left, right) for left, right in (line.split("\t") for line in _lines(path))]


def parallel(shared: Path, name: str, language: str) -> list[tuple[str, str]]:
    """The sentence pairs of one corpus in its own order, English second, each sentence once."""
    return list(dict(_pairs(shared / "data" / "parallel" / f"{name}.{language}-en.tsv.xz")).items())


def tico_half(shared: Path, language: str, held_out: bool) -> list[tuple[str, str]]:
    """Every other block of TICO-19's lines. The lexicons' strengths are fitted on the half that is not held out."""
    lines = _pairs(shared / "data" / "parallel" / f"tico19.{language}-en.tsv.xz")
    return [line for number, line in enumerate(lines) if number // TICO_BLOCK % 2 == held_out]


def terms(shared: Path, language: str) -> Iterator[tuple[str, str]]:
    """The rows of all the word lists for a language."""
    for path in sorted((shared / "data" / "lexicon").glob(f"*.{language}-*.tsv.xz")):
        yield from _pairs(path)


def cedict(shared: Path) -> Iterator[Headword]:
    """The entries of CC-CEDICT."""
    for line in _lines(shared / "data" / "lexicon" / "cedict_ts.u8.xz"):
        if entry := re.match(r"([^#\s]\S*) (\S+) \[(.*?)\] /(.*)/", line):
            yield Headword(entry[1], entry[2], entry[3], entry[4].split("/"))


def aligned(shared: Path, name: str) -> list[dict[str, Any]]:
    """The documents of an alignment set: `src` and `tgt` lines, and the `beads` that pair them."""
    documents: list[dict[str, Any]] = json.loads(lzma.decompress((shared / "align" / f"{name}.json.xz").read_bytes()))
    return documents


@cache
def tatoeba(shared: Path) -> dict[str, list[tuple[str, str]]]:
    """Short everyday sentences with their English, by our code for the language."""
    found = defaultdict(list)
    for code, line, english in (row.split("\t") for row in _lines(shared / "data/parallel/tatoeba.many-en.tsv.xz")):
        found[code].append((line, english))
    return {named.language: lines for code, lines in found.items() if (named := from_spelling(code))}


def cldr_names(language: str) -> Iterator[tuple[str, str]]:
    """CLDR's names of countries, languages, currencies, months and days, each with the English one."""
    code = get_global("language_aliases").get(language, language)
    if not localedata.exists(code):
        return
    for own, english in zip(_names(Locale(code)), _names(Locale("en")), strict=True):
        yield from ((own[key], english[key]) for key in own if key in english and own[key] != english[key])


def _names(locale: Locale) -> list[Any]:
    months = [locale.months[use]["wide"] for use in ("format", "stand-alone")]
    return [locale.territories, locale.languages, locale.currencies, *months, locale.days["format"]["wide"]]
