"""Reads a Parquet index in parts of some row groups each, and only the few columns that are needed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from bicrawl_lib.batches import batches
from bicrawl_lib.crawl.seeds.lists import URL_FIELDS
from bicrawl_lib.discover import jsonl_index
from bicrawl_lib.discover.cache import Cache
from bicrawl_lib.discover.http_files import RANGE_BYTES
from bicrawl_lib.discover.index_files import IndexFile
from bicrawl_lib.discover.progress import Progress
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.responses import FORMATS
from bicrawl_lib.paths import atomic_write

# An interruption costs at most this much work on each thread.
PART_ROWS = 2_000_000
BATCH_ROWS = 64 * 1024

_PARQUET = b"PAR1"
_NOT_HOST = r"[?#].*|^[^?#]*@|\.?(?::\d*)?$"


class Columns(NamedTuple):
    url: str
    languages: str
    host: str | None
    status: str | None
    media_type: str | None

    def needed(self, *, with_urls: bool) -> list[str]:
        names = self if with_urls or not self.host else self[1:]
        return [name for name in names if name]


class Pages(NamedTuple):
    """Pages that were fetched and have a language. Hosts and labels are given as places in their lists."""

    group: int
    host: NDArray[np.int32]
    hosts: pa.Array
    label: NDArray[np.int32]
    labels: pa.Array  # such as "khm,eng"
    row: NDArray[np.intp]  # in `urls`
    urls: pa.Array | None


@dataclass(frozen=True)
class Part:
    file: IndexFile
    metadata: pq.FileMetaData
    columns: Columns
    groups: tuple[int, ...]  # Parquet's row groups

    @property
    def key(self) -> tuple[object, ...]:
        return self.file.version, self.groups

    @property
    def rows(self) -> int:
        return sum(self.metadata.row_group(group).num_rows for group in self.groups)

    def size(self, groups: Sequence[int], *, with_urls: bool) -> int:
        """The bytes that reading these groups takes."""
        names = self.columns.needed(with_urls=with_urls)
        chunks = (
            self.metadata.row_group(group).column(at) for group in groups for at in range(self.metadata.num_columns)
        )
        return sum(chunk.total_compressed_size for chunk in chunks if chunk.path_in_schema.partition(".")[0] in names)

    def read(self, groups: Sequence[int], progress: Progress, *, with_urls: bool) -> Iterator[Pages]:
        columns = self.columns
        repeating = [
            name for name in (columns.host, columns.languages, columns.media_type) if name in self.metadata.schema.names
        ]
        with self.file.open() as raw, _as_parquet(self.file):
            parquet = pq.ParquetFile(
                raw, metadata=self.metadata, read_dictionary=repeating, buffer_size=RANGE_BYTES, pre_buffer=False
            )
            for group in groups:
                left, rows = self.size([group], with_urls=with_urls), self.metadata.row_group(group).num_rows
                needed = columns.needed(with_urls=with_urls)
                for batch in parquet.iter_batches(BATCH_ROWS, [group], needed, use_threads=False):
                    step = left * len(batch) // max(rows, 1)
                    left, rows = left - step, rows - len(batch)
                    progress.advance(step)
                    yield self._pages(group, batch)

    def _pages(self, group: int, batch: pa.RecordBatch) -> Pages:
        columns = self.columns
        urls = batch[columns.url].cast(pa.string()) if columns.url in batch.schema.names else None
        host, hosts = _coded(batch[columns.host]) if columns.host else _hosts_of(urls)
        labels = batch[columns.languages]
        if pa.types.is_nested(labels.type):  # guesses, the best first
            labels = pc.binary_join(pc.list_slice(labels.cast(pa.list_(pa.string())), 0, 1), "")
        label, labels = _coded(labels)
        usable = (host >= 0) & (label >= 0)
        if columns.status:
            usable &= batch[columns.status].cast(pa.int32()).fill_null(200).to_numpy() == 200
        if columns.media_type:
            kind, kinds = _coded(batch[columns.media_type])
            usable &= np.array([*(name in FORMATS for name in kinds.to_pylist()), True])[kind]  # the last is for -1
        row = np.flatnonzero(usable)
        return Pages(group, host[row], hosts, label[row], labels, row, urls)


def _coded(values: pa.Array) -> tuple[NDArray[np.int32], pa.Array]:
    """Each value's place in a list of the distinct ones; -1 where there is none."""
    if not pa.types.is_dictionary(values.type):
        values = values.cast(pa.string()).dictionary_encode()
    return values.indices.cast(pa.int32()).fill_null(-1).to_numpy(), values.dictionary.cast(pa.string())


def _hosts_of(urls: pa.Array) -> tuple[NDArray[np.int32], pa.Array]:
    parts = pc.list_slice(pc.split_pattern(urls, "/", max_splits=3), 2, 3)
    host, authorities = _coded(pc.binary_join(parts, ""))
    return host, pc.replace_substring_regex(pc.utf8_lower(authorities), _NOT_HOST, "")


@contextmanager
def _as_parquet(file: IndexFile) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        cause = str(error).partition("\n")[0][:100].rstrip(".")
        raise BicrawlError(f"{file.name} is cut off or damaged ({cause}). Get a whole copy.") from error


def _columns(file: IndexFile, schema: Any) -> Columns:
    names = {name.lower(): name for name in schema.names}
    url, languages = (
        next((names[name] for name in known if name in names), None)
        for known in (URL_FIELDS, jsonl_index.LANGUAGE_FIELDS)
    )
    if not url or not languages:
        raise jsonl_index.not_an_index(file.name, f"has no column named {'language' if url else 'url'}")
    return Columns(url, languages, *map(names.get, ("url_host_name", "fetch_status", "content_mime_detected")))


def _parts(file: IndexFile) -> list[Part] | None:
    """None if it is not Parquet."""
    if not file.size:
        return []
    with file.open() as raw, _as_parquet(file):
        if raw.read(len(_PARQUET)) != _PARQUET:
            return None
        parquet = pq.ParquetFile(raw)
    if not parquet.metadata.num_rows:
        return []
    metadata, columns = parquet.metadata, _columns(file, parquet.schema_arrow)
    stretches = batches(range(metadata.num_row_groups), PART_ROWS, lambda group: metadata.row_group(group).num_rows)
    return [Part(file, metadata, columns, tuple(groups)) for groups in stretches]


def parts_of(files: Sequence[IndexFile], cache: Cache, progress: Progress) -> tuple[list[Part], list[str]]:
    """Also returns notes on what was skipped."""
    progress.begin(f"Opening {len(files):,} files")
    opened = dict(zip(files, progress.map(_parts, files), strict=True))
    copies = {file: cache.entry("lines", file.version) for file, found in opened.items() if found is None}

    def convert(file: IndexFile) -> None:
        with atomic_write(copies[file]) as draft:
            jsonl_index.convert(file, draft, progress)

    if unread := [file for file, copy in copies.items() if not copy.exists()]:
        progress.begin("Reading lines", sum(file.size for file in unread))
        progress.map(convert, unread)
    notes = []
    for file, copy in copies.items():
        opened[file] = _parts(IndexFile(file.name, copy.stat().st_size, file.version, copy))
        if bad := int(pq.read_metadata(copy).metadata[jsonl_index.BAD_LINES]):
            notes.append(f"Skipped in {file.name}: {bad:,} lines without a URL.")
    empty = [file.name for file, found in opened.items() if not found]
    if len(empty) == len(opened):
        raise jsonl_index.not_an_index(empty[0], "gives no page's language")
    notes += (f"Skipped {name}, which has no page with a language." for name in empty)
    return [part for found in opened.values() for part in found or ()], notes
