"""Writes the rows of a cleaned corpus in any format, with the columns that they came with."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import orjson

from bicrawl_lib.export.formats import SIDES_FIRST, Format, Table
from bicrawl_lib.export.output import Output
from bicrawl_lib.extract.bilingual_files import Bilingual
from bicrawl_lib.standalone.clean import CleanedRow

log = logging.getLogger(__name__)

VERDICT: dict[str, Any] = {"score": float, "reason": str}


def _as_text(value: object) -> object:
    if isinstance(value, dict | list):
        return orjson.dumps(value, default=str).decode()
    return value if value is None else str(value)


def _kind(values: Sequence[object], format: Format, declared: object) -> tuple[Any, Callable[[object], object] | None]:
    """A column's type, and what turns its values into that."""
    if format is Format.JSONL:
        return object, None
    if format is Format.PARQUET:
        import pyarrow as pa

        try:
            kind = declared or pa.array(values).type
        except (pa.ArrowException, OverflowError):
            return str, _as_text
        return (str, _as_text) if kind in (pa.null(), pa.string()) else (kind, None)
    numbers = all(isinstance(value, int | float | None) for value in values) and any(values)
    return (float, None) if numbers else (str, _as_text)


def write(batches: Iterator[list[CleanedRow]], source: Bilingual, output: Output, *, annotate: bool) -> None:
    """With `annotate`, all rows with their score and reason; or else the kept ones."""
    first = next(batches, [])
    sample = [row.values for row in first] + source.first_values()
    names = list(dict.fromkeys(chain.from_iterable(sample)))
    known, keys = set(names), source.text_keys or (("src",), ("tgt",))
    nested = any(len(key) > 1 for key in keys)
    sides_first = output.format in SIDES_FIRST or (nested and output.format not in (Format.JSONL, Format.PARQUET))
    columns: dict[str, Any] = {"src": str, "tgt": str} if sides_first else {}
    if sides_first:
        names = [name for name in names if name not in (keys[0][0], keys[1][0])]
    turned = []
    for name in names:
        kind, turn = _kind([values.get(name) for values in sample], output.format, source.types.get(name))
        turned.append(turn)
        heading = name
        while heading in columns or (annotate and heading in VERDICT):
            heading = f"input_{heading}"
        columns[heading] = kind

    def rows(batch: Iterable[CleanedRow]) -> list[tuple[object, ...]]:
        batch = [row for row in batch if annotate or not row.reason]
        for name in set(chain.from_iterable(row.values for row in batch)) - known:
            known.add(name)
            log.warning("The column %r is left out, since none of the first rows has it.", name)
        cells: list[Iterable[object]] = [[row.src for row in batch], [row.tgt for row in batch]] if sides_first else []
        for name, turn in zip(names, turned, strict=True):
            values = [row.values.get(name) for row in batch]
            cells.append(map(turn, values) if turn else values)
        cells += [[row.score for row in batch], [row.reason for row in batch]] if annotate else []
        return list(zip(*cells, strict=True))

    pair = source.pair if sides_first else None
    found = map(rows, chain([first], batches))
    output.save(Table(columns | (VERDICT if annotate else {}), found, pair, header=source.has_header))
