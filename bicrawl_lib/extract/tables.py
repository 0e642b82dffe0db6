"""The records of tables of any length: delimited text, sheets, JSON and Parquet."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

import orjson

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.archive_members import START_BYTES, Member
from bicrawl_lib.extract.files import MAX_FILE_BYTES

# A longer line is no row, and is passed over without being held.
LONGEST_LINE = 1 << 20
# A quotation mark that is still open after so many lines was a stray one.
MOST_LINES_IN_ROW = 100
# Rows that show a table's header and its width.
SAMPLE_ROWS = 200
# A title and a few notes may stand above the header.
HEADER_ROWS = 10
ROWS_AT_ONCE = 2000
UNNAMED = "column_"
BARS = "|||"

_QUOTED = re.compile(r'"(?:[^"]|"")*"')

Cells = tuple[int, list[str], bool]
"""A row's first line, its cells, and whether it is malformed."""


class Record(NamedTuple):
    line: int
    values: dict[str, Any]
    malformed: bool = False
    sided: bool = False
    """Whether its file has said which language each text is in, so that they stand under `src` and `tgt`."""


def lines(text: TextIO) -> Iterator[tuple[int, str, bool]]:
    """Each line's number, its text, and whether it is too long or has bytes that are not of the file's encoding."""
    read = partial(text.readline, LONGEST_LINE)
    for number, line in enumerate(iter(read, ""), 1):
        rest, long = line, False
        while len(rest) == LONGEST_LINE and rest[-1] != "\n":
            rest, long = read(), True
        yield number, line[:1000] if long else line.rstrip("\r\n").lstrip("\ufeff"), long or "\ufffd" in line


def _quoted_rows(numbered: Iterator[tuple[int, str, bool]], delimiter: str) -> Iterator[Cells]:
    """A row with a stray quotation mark costs only its own line."""
    waiting, taken = deque[tuple[int, str, bool]](), list[tuple[int, str, bool]]()

    def more() -> Iterator[str]:
        while len(taken) < MOST_LINES_IN_ROW and (line := waiting.popleft() if waiting else next(numbered, None)):
            taken.append(line)
            yield line[1] + "\n"

    while True:
        try:
            for cells in csv.reader(more(), delimiter=delimiter, skipinitialspace=True, strict=True):
                yield taken[0][0], cells, any(damaged for _, _, damaged in taken)
                taken.clear()
            return
        except csv.Error:
            yield taken[0][0], taken[0][1].split(delimiter), True
            waiting.extendleft(reversed(taken[1:]))
            taken.clear()


def delimited(text: TextIO, delimiter: str, head: str) -> Iterator[Cells]:
    """Between tabs, a quotation mark is only a character, unless the file's `head` shows that a program quoted it."""
    if delimiter in ("\t", BARS):
        cells = [cell for line in head.splitlines() for cell in line.split(delimiter) if cell.strip()]
        opened = [cell for cell in cells if cell.startswith('"')]
        quoted = all(map(_QUOTED.fullmatch, opened)) and len(opened) == len(cells)
        if delimiter == BARS or not (opened and (quoted or any(_QUOTED.fullmatch(c) and '""' in c for c in opened))):
            return ((number, line.split(delimiter), damaged) for number, line, damaged in lines(text))
    return _quoted_rows(lines(text), delimiter)


def delimiter_of(head: str, choices: Sequence[str]) -> str | None:
    """The first of those that give the most rows of one width, if half of the rows have several cells."""

    def widths(delimiter: str) -> list[int]:
        rows = delimited(io.StringIO(head, newline=None), delimiter, head)
        return [len(cells) for _, cells, _ in rows if any(cells)]

    found = {delimiter: widths(delimiter) for delimiter in choices}
    best = max(choices, key=lambda one: max(Counter(n for n in found[one] if n > 1).values(), default=0))
    return best if 2 * sum(n > 1 for n in found[best]) >= max(len(found[best]), 1) else None


def _unique(names: Iterable[str]) -> list[str]:
    found: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        found[f"{name or UNNAMED}{number}" if not name or name in found else name] = None
    return list(found)


def records_of(rows: Iterator[Cells], is_header: Callable[[list[str], list[list[str]]], bool]) -> Iterator[Record]:
    """The cells by the header's names, or by number. `is_header` is given a row and those below it."""
    sample = list(islice(rows, SAMPLE_ROWS))
    cells = [[cell.strip() for cell in row] for _, row, _ in sample]
    top = next((at for at, row in enumerate(cells[:HEADER_ROWS]) if is_header(row, cells[at + 1 :])), -1)
    header = sample[top][1] if top >= 0 else None
    sizes = sorted(max(at for at, cell in enumerate(row, 1) if cell) for row in cells[max(top, 0) :] if any(row))
    named = cells[top][: max(at for at, cell in enumerate(cells[top], 1) if cell)] if header else []
    # A column that one row in ten fills is the table's; a rarer one comes from a delimiter within a text.
    names = _unique(named + [""] * ((sizes[len(sizes) * 9 // 10] if sizes else 0) - len(named)))
    blank: list[Record] = []  # held back, since those at the end are no rows
    for line, row, malformed in chain(sample[top + 1 :], rows):
        if not (any(row) and "".join(row).strip()):
            blank += [Record(line, dict.fromkeys(names, ""))][: ROWS_AT_ONCE - len(blank)]
        elif row != header:
            yield from blank
            blank.clear()
            if any(extra := row[len(names) :]) and "".join(extra).strip():
                row, malformed = [*row[: len(names) - 1], " ".join(row[len(names) - 1 :])], True
            yield Record(line, dict(zip(names, row, strict=False)), malformed)


def _record(line: int, value: object) -> Record:
    if isinstance(value, list):
        value = {f"{UNNAMED}{number}": item for number, item in enumerate(value, 1)}
    return Record(line, value) if isinstance(value, dict) else Record(line, {}, True)


def json_lines(text: TextIO) -> Iterator[Record]:
    for number, line, _ in lines(text):
        try:
            yield from [_record(number, orjson.loads(line))] if line.strip() else ()
        except orjson.JSONDecodeError:
            yield Record(number, {}, True)


def json_value(text: TextIO, name: str) -> object:
    """No parser streams one large array."""
    if len(whole := text.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        raise BicrawlError(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MB for JSON. Save it as JSONL.")
    try:
        return orjson.loads(whole.lstrip("\ufeff"))
    except orjson.JSONDecodeError as error:
        raise BicrawlError(f"{name} is not JSON ({error.msg}, line {error.lineno}). Mend it.") from None


def json_records(value: object) -> Iterator[Record]:
    """Of an array, perhaps under one key; or of an object of records, or of texts with their translations."""
    if isinstance(value, dict):
        arrays = [item for item in value.values() if isinstance(item, list)]
        listed = [
            {"key": key} | (item if isinstance(item, dict) else {"text": item})
            for key, item in value.items()
            if not arrays
        ]
        value = max(arrays, key=len, default=listed)
    return (_record(number, item) for number, item in enumerate(value if isinstance(value, list) else (), 1))


def parquet(member: Member, types: dict[str, Any]) -> Iterator[Record]:
    """`types` is given each column's."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(member.rest, buffer_size=START_BYTES, pre_buffer=False)
        types |= zip(file.schema_arrow.names, file.schema_arrow.types, strict=True)
        rows = (row for batch in file.iter_batches(ROWS_AT_ONCE, use_threads=False) for row in batch.to_pylist())
        yield from (Record(number, row) for number, row in enumerate(rows, 1))
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise BicrawlError(f"{member.name} is cut off, or is not Parquet. Get a whole copy.") from error


def strings(value: object, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Each text within a value, with the keys that lead to it."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings(item, (*path, key))
