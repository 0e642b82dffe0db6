"""Reading the public data that the lexicons and the aligner's weights are learned from."""

import json
import lzma
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

PARALLEL = {"zh": ("tico19", "tatoeba"), "km": ("tico19", "flores-v1", "tatoeba")}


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
