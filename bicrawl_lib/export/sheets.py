"""An alignment as a sheet for a person to correct, and the pairs of the corrected sheet."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.alignment.aligned_document import segments_of
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.files import read_sheets
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.standalone.align import Aligned

# A title and a few notes may stand above the header.
HEADER_ROWS = 10
_TAG = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z\d]{2,4}){0,2}")


class SheetRow(NamedTuple):
    src: str
    tgt: str
    score: float | None
    doc: str


class Corrected(NamedTuple):
    pair: Pair
    rows: list[SheetRow]
    unpaired: int


def rows_of(aligned: Aligned) -> Iterator[SheetRow]:
    """Every sentence, in order. An unpaired one has an empty cell beside it."""
    for name, src, tgt, groups in aligned.documents:
        for segment in segments_of(src, tgt, groups, aligned.pair):
            yield SheetRow(segment.src, segment.tgt, segment.score if segment.paired else None, name)


def _header(row: list[str], below: list[list[str]]) -> tuple[Pair, list[int]] | None:
    """The first two columns of text that a language's tag heads. "id" and "no" may also head numbers."""
    columns = [
        at
        for at, cell in enumerate(row)
        if _TAG.fullmatch(cell) and cell.lower() not in SheetRow._fields
        if not any(its[at].isdecimal() for its in below if at < len(its))
        or any(character.isalpha() for its in below for character in "".join(its[at : at + 1]))
    ]
    for left, right in pairwise(columns):
        with suppress(BicrawlError):
            return Pair.parse(f"{row[left]}-{row[right]}"), [left, right]
    return None


def _score(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def read(path: Path, typed_pair: str | None) -> Corrected:
    """The rows that have both texts, in each sheet that has the header."""
    pair, rows, unpaired = Pair.parse(typed_pair) if typed_pair else None, [], 0
    found = False
    for sheet in read_sheets(path):
        headers = (
            (at, header) for at, row in enumerate(sheet[:HEADER_ROWS]) if (header := _header(row, sheet[at + 1 :]))
        )
        for top, (its_pair, columns) in headers:
            pair, found = pair or its_pair, True
            if {its_pair.src, its_pair.tgt} != {pair.src, pair.tgt}:
                raise BicrawlError(f"The header of {path} says {its_pair}, not {pair}. Change it, or --pair.")
            names = [cell.lower() for cell in sheet[top]]
            columns = columns if its_pair.src == pair.src else columns[::-1]
            columns += [names.index(name) if name in names else -1 for name in ("score", "doc")]
            for row in sheet[top + 1 :]:
                src, tgt, score, doc = (row[at] if 0 <= at < len(row) else "" for at in columns)
                if src and tgt and row != sheet[top]:
                    rows.append(SheetRow(src, tgt, _score(score), doc))
                unpaired += bool(src) != bool(tgt)
            break
    if not (found and pair):
        raise BicrawlError(
            f"{path} has no header. Write the language's code, like zh or en, above each of two columns."
        )
    return Corrected(pair, rows, unpaired)
