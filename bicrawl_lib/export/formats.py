"""Writes rows in each format, a batch at a time."""

import codecs
import csv
import html
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from operator import itemgetter
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, get_args, get_origin, get_type_hints

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.safe_text import UNSAFE, one_line

if TYPE_CHECKING:
    from bicrawl_lib.lang.languages import Pair

# A reader loads a row group whole.
ROW_GROUP_BYTES = 10_000_000
SHEET_ROWS, CELL_LETTERS = 1_048_576, 32_767  # Excel's limits

# Columns of these names are a TMX unit's own attributes. Its dates are written like 20240131T235959Z.
TMX_ATTRIBUTES = ("tuid", "creationdate", "creationid", "changedate", "changeid", "lastusagedate", "usagecount")
_QUOTE = '"'

# The unsafe characters that JSON allows unescaped, in UTF-8.
_UNSAFE_IN_JSON = (re.compile(b"\xc2[\x80-\x9f]"), re.compile(b"\xe2\x80[\xa8\xa9]"))
# A spreadsheet runs a cell that starts with one of these; East Asian versions take the wide forms too.
_FORMULA = frozenset("=+-@＝＋－＠")


class Format(StrEnum):
    TSV = "tsv"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"
    MOSES = "moses"
    TMX = "tmx"
    XLIFF = "xliff"
    XLSX = "xlsx"
    TBX = "tbx"


FOR_ROWS = (Format.TSV, Format.JSONL, Format.CSV, Format.PARQUET, Format.XLSX)
FOR_PAIRS = (*FOR_ROWS, Format.MOSES, Format.TMX, Format.XLIFF)
MEMORIES = (Format.TMX, Format.XLIFF)
SIDES_FIRST = (Format.MOSES, Format.TMX, Format.XLIFF, Format.XLSX)


class Table(NamedTuple):
    """With a `pair`, the first two columns are its two sides. A row's further values are unused."""

    columns: Mapping[str, Any]  # str, int, float, bool, list[int], a list of one TypedDict, or a type of Arrow's
    batches: Iterable[Sequence[Sequence[Any]]]
    pair: "Pair | None" = None
    unit: str = "sentence"  # or paragraph
    header: bool = False  # whether TSV names its columns

    @property
    def tags(self) -> tuple[str, str]:
        assert self.pair
        return self.pair.tags


def _opposite(name: str) -> str:
    return re.sub("^(src|tgt)", lambda side: "tgt" if side[0] == "src" else "src", name)


def turned(table: Table, pair: "Pair") -> Table:
    """In the other direction, which `pair` names: each `src` column has what its `tgt` column had."""
    names = list(table.columns)
    pick = itemgetter(*(names.index(_opposite(name)) for name in names))

    def within(value: Any) -> Any:
        return [{key: item[_opposite(key)] for key in item} for item in value] if isinstance(value, list) else value

    nested = any(get_origin(kind) is list for kind in table.columns.values())
    rows = ([tuple(map(within, pick(row))) if nested else pick(row) for row in batch] for batch in table.batches)
    return table._replace(batches=rows, pair=table.pair and pair)


def _cells(table: Table) -> Iterator[list[Sequence[str]]]:
    """Each batch as columns of one-line text. Working by column leaves the loops to C."""
    for batch in filter(None, table.batches):
        columns: list[Sequence[str]] = []
        for values, kind in zip(zip(*batch, strict=True), table.columns.values(), strict=False):
            if get_origin(kind) is list:
                columns.append([" ".join(map(str, numbers)) for numbers in values])
                continue
            texts = values if kind is str and None not in values else ["" if v is None else str(v) for v in values]
            joined = "".join(texts)
            columns.append(texts if joined.isprintable() or not UNSAFE.search(joined) else list(map(one_line, texts)))
        yield columns


def _lines(lines: Iterable[str]) -> bytes:
    return "\n".join(lines).encode() + b"\n"


def _tsv(table: Table, out: BinaryIO) -> None:
    if table.header:
        out.write(_lines(["\t".join(map(one_line, table.columns))]))
    for columns in _cells(table):
        out.write(_lines(map("\t".join, zip(*columns, strict=True))))


def _moses(table: Table, src: BinaryIO, tgt: BinaryIO) -> None:
    sides = Table({"src": str, "tgt": str}, ([row[:2] for row in batch] for batch in table.batches))
    for src_lines, tgt_lines in _cells(sides):
        src.write(_lines(src_lines))
        tgt.write(_lines(tgt_lines))


def _jsonl(table: Table, out: BinaryIO) -> None:
    import orjson

    names = list(table.columns)
    for batch in table.batches:
        lines = b"".join([orjson.dumps(dict(zip(names, row, strict=False)), default=str) + b"\n" for row in batch])
        for unsafe in _UNSAFE_IN_JSON:
            lines = unsafe.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), lines)
        out.write(lines)


def _csv(table: Table, out: BinaryIO) -> None:
    def write(rows: Iterable[Iterable[str]]) -> None:
        csv.writer(lines := io.StringIO()).writerows(rows)
        out.write(lines.getvalue().encode())

    def inert(texts: Iterable[str]) -> list[str]:
        return [f"'{text}" if text.lstrip()[:1] in _FORMULA else text for text in texts]

    out.write(codecs.BOM_UTF8)  # without it, Excel reads UTF-8 as the system's legacy encoding
    write([inert(table.columns)])
    for columns in _cells(table):
        kinds = zip(columns, table.columns.values(), strict=True)
        write(zip(*(inert(texts) if kind is str else texts for texts, kind in kinds), strict=True))


def _escaped(texts: Sequence[str]) -> list[str]:
    return "\n".join(texts).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").split("\n")


def _tmx(table: Table, out: BinaryIO) -> None:
    from importlib.metadata import version

    out.write(
        f'<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n<header creationtool="bicrawl" '
        f'creationtoolversion="{version("bicrawl")}" segtype="{table.unit}" o-tmf="bicrawl" adminlang="en" '
        f'srclang="{table.tags[0]}" datatype="plaintext"/>\n<body>\n'.encode()
    )
    names = list(table.columns)[2:]
    sides = [f'<tuv xml:lang="{language}"><seg>' for language in table.tags]
    for columns in _cells(table):
        src, tgt, *others = map(_escaped, columns)
        attributes, properties = [["<tu"] * len(src)], [[">"] * len(src)]
        for name, texts in zip(names, others, strict=True):
            if name in TMX_ATTRIBUTES:
                attributes.append([text and f' {name}="{text.replace(_QUOTE, "&quot;")}"' for text in texts])
            else:
                tag = f'<prop type="x-{html.escape(one_line(name))}">'
                properties.append([text and f"{tag}{text}</prop>" for text in texts])
        parts = [[f"{tag}{text}</seg></tuv>" for text in texts] for tag, texts in zip(sides, (src, tgt), strict=True)]
        out.write(_lines(f"{''.join(unit)}</tu>" for unit in zip(*attributes, *properties, *parts, strict=True)))
    out.write(b"</body>\n</tmx>\n")


def _xliff(table: Table, out: BinaryIO) -> None:
    """Version 1.2, which every translators' tool opens. Further columns are a unit's context."""
    out.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        f'<file original="bicrawl" datatype="plaintext" source-language="{table.tags[0]}" '
        f'target-language="{table.tags[1]}">\n<body>\n'.encode()
    )
    tags = [f'<context context-type="x-{re.sub(r"[^0-9A-Za-z_.-]", "_", name)}">' for name in table.columns][2:]
    units = (unit for columns in _cells(table) for unit in zip(*map(_escaped, columns), strict=True))
    for number, (src, tgt, *others) in enumerate(units, 1):
        about = "".join(f"{tag}{text}</context>" for tag, text in zip(tags, others, strict=True) if text)
        about = about and f'<context-group purpose="information">{about}</context-group>'
        sides = f'<source>{src}</source><target state="translated">{tgt}</target>'
        out.write(f'<trans-unit id="{number}">{sides}{about}</trans-unit>\n'.encode())
    out.write(b"</body>\n</file>\n</xliff>\n")


def _tbx(table: Table, out: BinaryIO) -> None:
    """TBX 2008, which translators' tools read. The columns are those of `export terms`."""
    out.write(
        f'<?xml version="1.0" encoding="UTF-8"?>\n<martif type="TBX" xml:lang="{table.tags[0]}">\n'
        "<martifHeader><fileDesc><sourceDesc><p>Found by bicrawl</p></sourceDesc></fileDesc></martifHeader>\n"
        "<text><body>\n".encode()
    )
    entries = (entry for columns in _cells(table) for entry in zip(*map(_escaped, columns), strict=True))
    for number, (src, tgt, count, score, src_example, tgt_example, *_) in enumerate(entries, 1):
        sides = "".join(
            f'<langSet xml:lang="{tag}"><tig><term>{term}</term><descrip type="context">{example}</descrip></tig>'
            "</langSet>"
            for tag, term, example in zip(table.tags, (src, tgt), (src_example, tgt_example), strict=True)
        )
        note = f"<note>count {count}, score {score}</note>"
        out.write(f'<termEntry id="t{number}">{note}{sides}</termEntry>\n'.encode())
    out.write(b"</body></text>\n</martif>\n")


def _xlsx(table: Table, out: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    book, wrapped = Workbook(write_only=True), Alignment(wrap_text=True, vertical="top")
    sheet, names = book.create_sheet(), list(table.columns)
    sheet.freeze_panes = "A2"
    for number, kind in enumerate(table.columns.values(), 1):
        sheet.column_dimensions[get_column_letter(number)].width = (
            60 if table.pair and number < 3 else 24 if kind is str else 10
        )

    def cell(value: object, column: int) -> object:
        if not isinstance(value, str | list) or not value:
            return None if value in ("", []) else value
        text = one_line(value) if isinstance(value, str) else " ".join(map(str, value))
        if len(text) > CELL_LETTERS:
            raise BicrawlError(f"A spreadsheet's cell holds {CELL_LETTERS:,} characters. Write jsonl or parquet.")
        made = WriteOnlyCell(sheet, text)
        made.data_type = "s"  # never a formula
        if table.pair and column < 2:
            made.alignment = wrapped
        return made

    # `bicrawl align` takes the languages of a corrected sheet from its header.
    sheet.append([cell(name, 2) for name in ([*table.tags, *names[2:]] if table.pair else names)])
    try:
        for number, row in enumerate((row for batch in table.batches for row in batch), 2):
            if number > SHEET_ROWS:
                raise BicrawlError(f"A spreadsheet holds {SHEET_ROWS:,} rows. Select fewer, or write another format.")
            sheet.append([cell(value, column) for column, value in enumerate(row[: len(names)])])
    except BaseException:
        sheet.close()
        raise
    book.save(out)


def _arrow_type(kind: Any) -> Any:
    import pyarrow as pa

    if isinstance(kind, pa.DataType):
        return kind
    if get_origin(kind) is list:
        return pa.list_(_arrow_type(get_args(kind)[0]))
    plain = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    return plain.get(kind) or pa.struct({name: _arrow_type(its) for name, its in get_type_hints(kind).items()})


def _parquet(table: Table, out: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema({name: _arrow_type(kind) for name, kind in table.columns.items()})
    with pq.ParquetWriter(out, schema, compression="zstd") as writer:
        group = []
        for batch in filter(None, table.batches):
            try:
                group.append(pa.record_batch(list(zip(*batch, strict=True))[: len(schema)], schema=schema))
            except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
                raise BicrawlError(
                    f"A Parquet column has one type, and these rows don't ({error}). Write jsonl."
                ) from None
            if sum(part.nbytes for part in group) >= ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group.clear()
        if group:
            writer.write_table(pa.Table.from_batches(group))


# Each takes a table and one open file; Moses takes two.
WRITERS: dict[Format, Callable[..., None]] = {
    Format.TSV: _tsv,
    Format.JSONL: _jsonl,
    Format.CSV: _csv,
    Format.PARQUET: _parquet,
    Format.MOSES: _moses,
    Format.TMX: _tmx,
    Format.XLIFF: _xliff,
    Format.XLSX: _xlsx,
    Format.TBX: _tbx,
}
