"""An alignment as a sheet for a person to correct, and the pairs of the corrected sheet."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.alignment.aligned_document import segments_of
from bicrawl_lib.cleaning.judging import check_score
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.bilingual_files import Bilingual, NotBilingual, Row
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.standalone.align import Aligned


class SheetRow(NamedTuple):
    src: str
    tgt: str
    score: float | None
    doc: str


class Corrected(NamedTuple):
    pair: Pair
    rows: list[SheetRow]
    unpaired: int
    weak: int


def rows_of(aligned: Aligned) -> Iterator[SheetRow]:
    """Every sentence, in order. An unpaired one has an empty cell beside it."""
    for name, src, tgt, groups, _ in aligned.documents:
        for segment in segments_of(src, tgt, groups, aligned.pair):
            yield SheetRow(segment.src, segment.tgt, segment.score if segment.paired else None, name)


def _sheet_row(row: Row) -> SheetRow:
    cells = {name.lower(): cell for name, cell in row.values.items()}
    try:
        score = float(cells.get("score", "").replace(",", "."))
    except ValueError:
        score = None
    if score is not None and not math.isfinite(score):
        raise BicrawlError(
            f"Row {row.line} of {row.file} has {cells['score']} as its score. Write a number, or nothing."
        )
    return SheetRow(row.src, row.tgt, score, cells.get("doc", ""))


def read(path: Path, typed_pair: str | None, min_score: float | None) -> Corrected | None:
    """The rows that have both texts, as the person left them. None for a sheet without a header, which is no such one.

    A row without a score was paired by the person, and passes any `min_score`.
    """
    check_score(min_score or 0)
    typed = Pair.parse(typed_pair) if typed_pair else None
    try:
        sheet = Bilingual([path])
        if typed and sheet.has_header and {sheet.pair.src, sheet.pair.tgt} != {typed.src, typed.tgt}:
            raise BicrawlError(f"{path} is in {sheet.pair}, not {typed}. Change its header, or --pair.")
        sheet = Bilingual([path], typed) if typed else sheet
        rows = [_sheet_row(row) for row in sheet.rows()]
    except NotBilingual:
        return None
    whole = [row for row in rows if row.src and row.tgt]
    if not sheet.has_header or (min_score and all(row.score is None for row in whole)):
        return None
    kept = [row for row in whole if row.score is None or row.score >= (min_score or 0)]
    return Corrected(sheet.pair, kept, sum(bool(row.src) != bool(row.tgt) for row in rows), len(whole) - len(kept))
