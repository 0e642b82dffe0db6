"""Counts each site's pages in each language. This takes only the index's smallest columns, and serves any pair."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from bicrawl_lib.discover.cache import Cache
from bicrawl_lib.discover.language_labels import Labels
from bicrawl_lib.discover.parquet_index import Part
from bicrawl_lib.discover.progress import Progress
from bicrawl_lib.fetch.domains import site_of
from bicrawl_lib.paths import atomic_write

Numbers = NDArray[np.int64]

_SCHEMA = pa.schema({"group": pa.int32(), "host": pa.string(), "label": pa.string(), "pages": pa.int64()})


@dataclass(frozen=True)
class Sites:
    """Sites are numbered by their place in `names`."""

    names: list[str]
    hosts: Numbers  # how many each has
    labels: Labels
    counts: pa.Table  # site, label, pages
    places: list[pa.Table]  # for each part of the index: group, host, site

    def pages(self, labels: Collection[str]) -> Numbers:
        """Each site's pages that have one of these labels."""
        rows = self.counts.filter(pc.is_in(self.counts["label"], pa.array(labels, pa.string())))
        return np.bincount(rows["site"].to_numpy(), rows["pages"].to_numpy(), len(self.names)).astype(np.int64)

    def languages(self, fewest_pages: NDArray[np.float64]) -> Numbers:
        """How many languages have at least so many pages on each site."""
        labels = self.counts["label"].combine_chunks().dictionary_encode()
        main = pa.array([self.labels[label][0] for label in labels.dictionary.to_pylist()], pa.string())
        rows = self.counts.append_column("language", main.take(labels.indices))
        sums = rows.group_by(["site", "language"], use_threads=False).aggregate([("pages", "sum")])
        site = sums["site"].to_numpy()
        return np.bincount(site[sums["pages_sum"].to_numpy() >= fewest_pages[site]], minlength=len(self.names))


class PageCounts:
    def __init__(self, parts: Sequence[Part], cache: Cache, progress: Progress) -> None:
        self._progress = progress
        self._paths = [cache.entry("page counts", part.key) for part in parts]
        unread = [(part, path) for part, path in zip(parts, self._paths, strict=True) if not path.exists()]
        progress.begin("Reading hosts and languages", sum(p.size(p.groups, with_urls=False) for p, _ in unread))
        progress.map(self._count, unread)
        progress.begin("Counting each site's pages")
        self.labels = {label for labels in progress.map(self._labels, self._paths) for label in labels}

    def _count(self, job: tuple[Part, Path]) -> None:
        part, path = job
        with (
            atomic_write(path) as draft,
            pq.ParquetWriter(draft, _SCHEMA, compression="zstd", use_dictionary=["label"]) as out,
        ):
            for pages in part.read(part.groups, self._progress, with_urls=False):
                if width := len(pages.labels):
                    both, counts = np.unique(pages.host.astype(np.int64) * width + pages.label, return_counts=True)
                    group = np.full(len(both), pages.group, np.int32)
                    columns = [group, pages.hosts.take(both // width), pages.labels.take(both % width), counts]
                    out.write_table(pa.table(columns, schema=_SCHEMA))

    @staticmethod
    def _labels(path: Path) -> list[str]:
        return list(pq.ParquetFile(path).read(["label"], use_threads=False)["label"].unique().to_pylist())

    def _batches(self, path: Path) -> Iterator[pa.RecordBatch]:
        for batch in pq.ParquetFile(path).iter_batches(use_threads=False):
            self._progress.advance(0)
            yield batch

    def sites_with(self, languages: Collection[str], known: Labels) -> Sites:
        """The sites that have any of these languages, with all their pages, wherever in the index those lie."""
        labels = pa.array([label for label in known if set(known[label]) & set(languages)], pa.string())

        def named(path: Path) -> set[str]:
            found = (batch["host"].filter(pc.is_in(batch["label"], labels)).unique() for batch in self._batches(path))
            return {site_of(host) for hosts in found for host in hosts.to_pylist() if host}

        names = sorted(set[str]().union(*self._progress.map(named, self._paths)))
        numbers, endings = {name: number for number, name in enumerate(names)}, pa.array(names, pa.string())

        def rows_of(path: Path) -> pa.Table:
            rows = pq.ParquetFile(path).read(use_threads=False)
            hosts = rows["host"].unique()
            hosts = hosts.filter(_may_lie_under(hosts, endings))
            sites = pa.array([numbers.get(site_of(host)) for host in hosts.to_pylist()], pa.int32())
            rows = rows.append_column("site", sites.take(pc.index_in(rows["host"], hosts)))
            return rows.filter(rows["site"].is_valid())

        found = self._progress.map(rows_of, self._paths)
        rows = pa.concat_tables(found or [_SCHEMA.append(pa.field("site", pa.int32())).empty_table()])
        hosts = distinct(rows, "site", "host")["site"].to_numpy()
        counts = rows.group_by(["site", "label"], use_threads=False).aggregate([("pages", "sum")])
        return Sites(
            names,
            np.bincount(hosts, minlength=len(names)),
            known,
            counts.rename_columns({"pages_sum": "pages"}),
            [distinct(table, "group", "host", "site") for table in found],
        )


def distinct(rows: pa.Table, *columns: str) -> pa.Table:
    return rows.group_by(list(columns), use_threads=False).aggregate([])


def _may_lie_under(hosts: pa.Array, sites: pa.Array) -> NDArray[np.bool_]:
    """Which hosts end in one of these names. It spares all the others the Public Suffix List, which is slow."""
    found: NDArray[np.bool_] = ~pc.string_is_ascii(hosts).to_numpy(zero_copy_only=False)
    rest, at = pc.ascii_rtrim(pc.ascii_lower(hosts), "."), np.arange(len(hosts))
    while len(rest):
        found[at[pc.is_in(rest, sites).to_numpy(zero_copy_only=False)]] = True
        deeper = pc.count_substring(rest, ".").to_numpy() > 1
        rest, at = pc.list_element(pc.split_pattern(rest.filter(deeper), ".", max_splits=1), 1), at[deeper]
    return found
