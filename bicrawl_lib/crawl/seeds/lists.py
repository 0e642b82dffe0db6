"""Seeds as people type them, and seed lists as people keep them."""

import csv
import io
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.decoding import UNICODE, decode
from bicrawl_lib.extract.path_lists import MAX_LIST_BYTES, read_list
from bicrawl_lib.fetch.domains import has_public_suffix
from bicrawl_lib.fetch.urls import MAX_URL_LENGTH, clean, host_of

# A list has too little text outside ASCII to choose among every encoding there is.
ENCODINGS = (*UNICODE, "gb18030", "big5", "cp1252")
SEPARATORS = "\t,;|，"
SHOWN_CHARACTERS = 60
MOST_HEADING_ROWS = 10
# Where `discover`'s file has the page to start from. Its other columns name the same site again.
ENTRY_URL = "entry_url"
# What data sets call a page's address, and lists of sites a site's.
URL_FIELDS = ("url", "u", "uri", "warc-target-uri")
SEED_FIELDS = (ENTRY_URL, *URL_FIELDS, "link", "href", "seed", "website", "homepage", "site", "domain", "host")

_WRAPPING = " \t\r\n\xa0\u3000\u200b\u200e\u200f\ufeff\x1a\"'<>“”‘’,;，；、。"
_FULL_WIDTH = str.maketrans("：／．", ":/.")
_SCHEME = re.compile(r"(https?):|([a-z][a-z0-9+-]*):(?!\d+(?:/|$))", re.IGNORECASE)
_HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.?|\[.*\]")
_BARE_ADDRESS = re.compile(r"(?:\d{1,3}(?:\.\d{1,3}){3}|\[.*\]|localhost)(?:[:/]|$)")
_PRIVATE_ENDINGS = (".test", ".example", ".localhost", ".local", ".internal", ".lan")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_MEANT_AS_URL = re.compile(r"\S*(?:://|www\.)")
_TABLE_NAME = re.compile(r"\.[ct]sv(?:\.\w{2,4})?$", re.IGNORECASE)
_JSON_START = re.compile(r'(?:.*\n){0,5}?\s*(?:\{\s*"|\[\s*["{])')  # a comment or a fence may come first
_CREDENTIALS = re.compile(r"(?<=//)[^/\s]*@")


@dataclass
class Seeds:
    urls: list[str]
    problems: list[str]
    discovered: bool = False  # an index of the web chose them, and not a person


class _Row(NamedTuple):
    place: str
    cells: list[str]


def parse_seed(text: str) -> str:
    """The clean URL for a typed URL or a bare domain."""
    typed = text.strip(_WRAPPING)
    if "：" in typed[:6]:
        typed = typed.translate(_FULL_WIDTH)
    scheme = _SCHEME.match(typed)
    url = clean(typed if scheme else f"http://{typed.removeprefix('//')}")
    host = host_of(url) if url else ""
    if len(typed) > MAX_URL_LENGTH:
        cause = f"is longer than {MAX_URL_LENGTH} characters. Give a shorter URL of the same site"
    elif scheme and scheme[2]:
        cause = "is not a web address. Only http:// and https:// are crawled"
    elif not url or not _HOST.fullmatch(host):
        cause = "has no valid host name or port. Write it like https://example.org/ or example.org"
    elif not scheme and not is_bare_host(typed, host):
        cause = "is not a URL or a domain. Write it like https://example.org/ or example.org"
    else:
        return url
    shown = _CREDENTIALS.sub("", typed)
    raise BicrawlError(f"{shown[:SHOWN_CHARACTERS] + '…' * (len(shown) > SHOWN_CHARACTERS)!r} {cause}.")


def is_bare_host(typed: str, host: str) -> bool:
    """A URL parser would also find a host in "3.14", "notes.txt" and "me@example.org"."""
    if "@" in typed.partition("/")[0]:
        return False
    return (
        bool(_BARE_ADDRESS.match(typed))
        or host.endswith(_PRIVATE_ENDINGS)
        or ("." in host.rstrip(".") and has_public_suffix(host))
    )


def read_seeds(path: Path) -> Seeds:
    """The seeds in a list, in its order and once each, and a message for each bad line."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            data = read_list(file if file.seekable() else io.BytesIO(file.read(MAX_LIST_BYTES + 1)), str(path))
    except OSError as error:
        raise BicrawlError(f"Can't read the seed list {path}: {error.strerror}. Check the path.") from error
    found = Seeds([], [])
    if data.startswith(b"PK\x03\x04"):
        for sheet in _sheets(data, path):
            _read_table(sheet, found)
    elif data.startswith(b"PAR1"):
        _read_records(_parquet_records(data, path), found)
    elif _JSON_START.match(text := decode(data, ENCODINGS) or ""):
        _read_records(_json_records(text, found), found)
    else:
        _read_text(text, bool(_TABLE_NAME.search(path.name)), found)
    if not found.urls:
        hint = f" ({found.problems[0].removesuffix('.')})" if found.problems else ""
        raise BicrawlError(
            f"{path} holds no seed{hint}. Give a text, CSV, JSONL or .xlsx file with a URL or a domain on each line."
        )
    return replace(found, urls=list(dict.fromkeys(found.urls)))


def field_of(record: object, names: Sequence[str]) -> object:
    """The first of these fields that a JSON object has, in any case; or else that an object within it has."""
    if not isinstance(record, dict):
        return None
    for name in names:
        if value := record.get(name):
            return value
    tables = (record, *(value for value in record.values() if isinstance(value, dict)))
    values = (value for table in tables for name in names for key, value in table.items() if key.lower() == name)
    return next(filter(None, values), None)


def _read_records(records: Iterator[tuple[str, object]], found: Seeds) -> None:
    """Only a field that is named as an address counts: an article's text may mention any domain."""
    for place, record in records:
        if isinstance(address := record if isinstance(record, str) else field_of(record, SEED_FIELDS), str):
            _add(place, address, found)
            found.discovered |= isinstance(record, dict) and ENTRY_URL in record
        else:
            found.problems.append(f"{place}: no field named url or site.")


def _json_records(text: str, found: Seeds) -> Iterator[tuple[str, object]]:
    try:
        whole = orjson.loads(text)
    except ValueError:
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            try:
                if line.strip():
                    yield f"line {number}", orjson.loads(line)
            except ValueError:
                found.problems.append(f"line {number}: not valid JSON.")
    else:
        yield from ((f"entry {n}", entry) for n, entry in enumerate(whole if isinstance(whole, list) else [whole], 1))


def _parquet_records(data: bytes, path: Path) -> Iterator[tuple[str, object]]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        rows = file.read([name for name in file.schema_arrow.names if name.lower() in SEED_FIELDS]).to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise BicrawlError(f"{path} is cut off or damaged. Get a whole copy.") from error
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _read_text(text: str, is_csv: bool, found: Seeds) -> None:
    lines = ["" if line.lstrip().startswith("#") else line for line in io.StringIO(text, newline=None)]
    tables = [_split(lines, separator) for separator in SEPARATORS if separator in text]
    table = max(tables, key=lambda rows: _fit(rows, is_csv), default=[])
    if _fit(table, is_csv):
        _read_table(table, found)
        return
    for number, line in enumerate(lines, 1):
        if line := _COMMENT.sub("", line).strip(_WRAPPING):
            # Names and notes often stand beside the address.
            urls = [url for word in line.split() if (url := _seed(word))]
            if urls:
                found.urls.extend(urls)
            elif found.urls or not is_csv or _MEANT_AS_URL.match(line):
                _add(f"line {number}", line, found)


def _split(lines: list[str], separator: str) -> list[_Row]:
    # Line by line if need be, so that one stray quote can't swallow the rest of the file.
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        rows = [(reader.line_num, cells) for cells in reader]
    except csv.Error:
        rows = [(number, line.split(separator)) for number, line in enumerate(lines, 1)]
    return [
        _Row(f"line {number}", [_COMMENT.sub("", cell).strip(_WRAPPING) for cell in cells]) for number, cells in rows
    ]


def _fit(rows: list[_Row], is_csv: bool) -> int:
    """How many rows a separator parts into a seed and something else; none, unless that is most of them."""
    seeded = [row.cells for row in rows if any(_seeds_in(cell) for cell in row.cells)]
    # In a plain list, a comma after a question mark belongs to the URL.
    parted = sum(len(cells) > 1 and (is_csv or "?" not in cells[0]) for cells in seeded)
    return parted if 2 * parted > len(seeded) else 0


def _read_table(rows: list[_Row], found: Seeds) -> None:
    """Use the column with the most seeds, and any other that mostly holds seeds, such as an English site's."""
    headings = ((at, cell) for row in rows[:MOST_HEADING_ROWS] for at, cell in enumerate(row.cells))
    if at := next((at for at, cell in headings if cell.lower().replace(" ", "_") == ENTRY_URL), None):
        found.discovered = True
        rows = [_Row(row.place, [next(filter(None, row.cells[at : at + 1] + row.cells[:1]), "")]) for row in rows]
    seeds = [[_seeds_in(cell) for cell in row.cells] for row in rows]
    hits = Counter(column for cells in seeds for column, urls in enumerate(cells) if urls)
    if not hits:
        return
    first = next(index for index, cells in enumerate(seeds) if any(cells))
    filled = Counter(column for row in rows[first:] for column, cell in enumerate(row.cells) if cell)
    main = hits.most_common(1)[0][0]
    columns = sorted(column for column in hits if column == main or 2 * hits[column] > filled[column])
    for index, (row, cells) in enumerate(zip(rows, seeds, strict=True)):
        used = [column for column in columns if column < len(cells) and row.cells[column]]
        for column in used:
            if cells[column]:
                found.urls.extend(cells[column])
            elif index > first or _MEANT_AS_URL.match(row.cells[column]):  # Above the first seed stand the headings.
                _add(row.place, row.cells[column], found)
        if not used and index > first and any(row.cells):
            found.problems.append(f"{row.place}: no address in column {main + 1}.")


def _seeds_in(cell: str) -> list[str]:
    words = cell.split()
    urls = [url for word in words if (url := _seed(word))]
    if len(urls) == len(words):
        return urls
    return urls[:1] if _seed(words[0]) else []


def _seed(text: str) -> str | None:
    try:
        return parse_seed(text)
    except BicrawlError:
        return None


def _add(place: str, text: str, found: Seeds) -> None:
    try:
        found.urls.append(parse_seed(text))
    except BicrawlError as error:
        found.problems.append(f"{place}: {error}")


def _sheets(data: bytes, path: Path) -> list[list[_Row]]:
    import openpyxl  # Slow to import, and most lists are text.

    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which don't matter here.
            book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise BicrawlError(f"{path} is not a readable Excel workbook. Save it again as .xlsx or CSV.") from error
    return [
        [
            _Row(f"sheet {sheet.title!r}, line {number}", [_cell_text(cell) for cell in cells])
            for number, cells in enumerate(sheet.iter_rows(), 1)
        ]
        for sheet in book.worksheets
    ]


def _cell_text(cell: Any) -> str:
    text = "" if cell.value is None else _COMMENT.sub("", str(cell.value)).strip(_WRAPPING)
    link = cell.hyperlink and cell.hyperlink.target
    return link if link and not _seeds_in(text) and _seed(link) else text


def gather(given: str | PathLike[str] | Iterable[str | PathLike[str] | Seeds]) -> list[Seeds]:
    """Of URLs and of files that list them. A file's bad lines are told of on standard error."""
    found = []
    for one in [given] if isinstance(given, str | PathLike) else given:
        if isinstance(one, Seeds):
            found.append(one)
        elif isinstance(one, str):
            found.append(Seeds([parse_seed(one)], []))
        else:
            found.append(read_seeds(Path(one)))
            for problem in found[-1].problems:
                print(f"Skipped in {one}: {problem}", file=sys.stderr)
    return found
