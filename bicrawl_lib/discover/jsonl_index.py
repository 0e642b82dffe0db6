"""Converts an index with a page on each line, JSONL or CDXJ, to Parquet."""

import io
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from bicrawl_lib.batches import batches
from bicrawl_lib.crawl.seeds.lists import URL_FIELDS, field_of
from bicrawl_lib.discover.http_files import RANGE_BYTES
from bicrawl_lib.discover.index_files import IndexFile
from bicrawl_lib.discover.progress import Progress
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.path_lists import unpacked
from bicrawl_lib.fetch.responses import FORMATS

LANGUAGE_FIELDS = ("content_languages", "languages", "language", "lang")
BAD_LINES = b"bad lines"  # the key of their number in the Parquet file's metadata
MAX_LINE_BYTES = 32 * 1024 * 1024
# A file that starts with this many lines without a URL is something else.
TRIED_LINES = 1000
ROW_GROUP = 100_000

_SCHEMA = pa.schema({"url": pa.string(), "languages": pa.string()})


def not_an_index(name: str, cause: str) -> BicrawlError:
    return BicrawlError(f"{name} {cause}. Give Parquet, JSONL or CDXJ with a URL and a language for each page.")


class _Pages:
    def __init__(self, file: IndexFile, progress: Progress) -> None:
        self._file, self._progress = file, progress
        self.lines = self.bad_lines = 0

    def __iter__(self) -> Iterator[tuple[str, str]]:
        raw = self._file.open()
        with io.BufferedReader(raw, RANGE_BYTES) as packed, unpacked(packed, self._file.name) as content:  # type: ignore[type-var]
            yield from self._read(content, raw)

    def _read(self, content: BinaryIO, raw: BinaryIO) -> Iterator[tuple[str, str]]:
        told = 0
        for line in iter(partial(content.readline, MAX_LINE_BYTES), b""):
            if line.isspace():
                continue
            self.lines += 1
            try:
                record = orjson.loads(line[_start_of_json(line) :])
            except ValueError:
                record = None
            if not isinstance(url := field_of(record, URL_FIELDS), str):
                self.bad_lines += 1
            elif (language := _language(record)) and _is_page(record):
                yield url, language
            if not self.lines % TRIED_LINES:
                if self.bad_lines == self.lines:
                    return
                self._progress.advance(raw.tell() - told)
                told = raw.tell()
        self._progress.advance(self._file.size - told)


def _start_of_json(line: bytes) -> int:
    """In CDXJ a key and a date come first, and the key may hold a brace."""
    brace = line.index(b"{")
    return line.index(b" {") if brace > len(BOM_UTF8) else brace


def _is_page(record: dict[str, object]) -> bool:
    return str(record.get("status", 200)) == "200" and str(record.get("mime-detected") or "text/html") in FORMATS


def _language(record: object) -> str | None:
    """A list holds guesses, the best first. A string may name several languages that the page has."""
    found = field_of(record, LANGUAGE_FIELDS)
    found = found[0] if isinstance(found, list) else found
    return found if isinstance(found, str) else None


def convert(file: IndexFile, target: Path, progress: Progress) -> None:
    pages = _Pages(file, progress)
    with pq.ParquetWriter(target, _SCHEMA, compression="zstd") as writer:
        for batch in batches(pages, ROW_GROUP):
            writer.write_table(pa.table(list(zip(*batch, strict=True)), schema=_SCHEMA))
        writer.add_key_value_metadata({BAD_LINES: str(pages.bad_lines)})
    if 0 < pages.lines == pages.bad_lines:
        raise not_an_index(file.name, "holds no URL")
