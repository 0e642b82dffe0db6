"""Samples the promising sites' URLs, for their language markers, their translations, and a URL to start from."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash
from numpy.typing import NDArray

from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.discover.cache import Cache
from bicrawl_lib.discover.page_counts import Numbers, Sites, distinct
from bicrawl_lib.discover.parquet_index import Pages, Part
from bicrawl_lib.discover.progress import Progress
from bicrawl_lib.fetch.urls import identity
from bicrawl_lib.paths import atomic_write

# About five seconds' work. With more URLs than this, the largest sites are judged by a sample.
MOST_URLS = 1_000_000
SMALLEST_SAMPLE = 32

Shares = NDArray[np.float64]

_SCHEMA = pa.schema(
    {
        "site": pa.int32(),
        "language": pa.int8(),  # its place among the wanted ones
        "mixed": pa.bool_(),  # it has a rarer wanted language too
        "identity": pa.int64(),
        "twin_key": pa.int64(),
        "has_marker": pa.bool_(),
        "marked": pa.bool_(),  # as the language that it is in
        "refused": pa.bool_(),  # a crawl would skip it; known only where there is a URL
        "url": pa.string(),  # only of a few, which might be the entry
    }
)


def shares_to_read(pages: Numbers) -> Shares:
    """For each number of pages, the share that keeps all of them together within the budget."""
    most = max(int(pages.max(initial=0)), SMALLEST_SAMPLE)
    while most > SMALLEST_SAMPLE and np.minimum(pages, most).sum() > MOST_URLS:
        most = max(most * 3 // 4, SMALLEST_SAMPLE)
    return np.minimum(pages, most) / np.maximum(pages, 1)


class _Job(NamedTuple):
    part: Part
    groups: list[int]
    hosts: pa.Table  # host, site
    path: Path


class Samples:
    def __init__(self, scope: Scope, sites: Sites, shares: Shares, progress: Progress) -> None:
        """`shares` has a row for each wanted language and a column for each site. One URL is read even of a 0."""
        self._scope, self._sites, self._shares, self._progress = scope, sites, shares, progress
        self._wanted = scope.wanted
        self._rows = _SCHEMA.empty_table()

    def read(self, parts: Sequence[Part], chosen: NDArray[np.bool_], cache: Cache) -> None:
        jobs, kinds = [], sorted((label, kind) for label in self._sites.labels if (kind := self._kind(label)) >= 0)
        for part, places in zip(parts, self._sites.places, strict=True):
            if len(places := places.filter(chosen[places["site"].to_numpy()])):
                hosts = distinct(places, "host", "site")
                shares = self._shares[:, hosts["site"].to_numpy()].tobytes()
                asked = xxhash.xxh3_128_hexdigest(repr(hosts.to_pydict()).encode() + shares)
                path = cache.entry("samples", part.key, self._wanted.languages, kinds, self._scope.rules(), asked)
                jobs.append(_Job(part, sorted(places["group"].unique().to_pylist()), hosts, path))
        unread = [job for job in jobs if not job.path.exists()]
        self._progress.begin("Reading the sites' URLs", sum(j.part.size(j.groups, with_urls=True) for j in unread))
        self._progress.map(self._sample_part, unread)
        self._progress.begin("Ranking the sites")
        self._rows = pa.concat_tables([self._rows, *(pq.ParquetFile(job.path).read() for job in jobs)])

    def _sample_part(self, job: _Job) -> None:
        with atomic_write(job.path) as draft, pq.ParquetWriter(draft, _SCHEMA, use_dictionary=False) as out:
            for pages in job.part.read(job.groups, self._progress, with_urls=True):
                site = job.hosts["site"].take(pc.index_in(pages.hosts, job.hosts["host"])).fill_null(-1).to_numpy()
                if rows := self._sample(pages, site[pages.host]):
                    out.write_table(pa.table(list(zip(*rows, strict=True)), schema=_SCHEMA))

    def _kind(self, label: str) -> int:
        """Twice the place of a page's language, plus one if it has a rarer one too; negative if it is not wanted."""
        main, *others = self._sites.labels[label]
        if main not in self._wanted:
            return -1
        at = self._wanted.languages.index(main)
        return 2 * at + any(language in self._wanted.languages[:at] for language in others)

    def _sample(self, pages: Pages, site: NDArray[np.int32]) -> list[tuple[object, ...]]:
        """Twins' URLs are about as long as each other, so the shortest of each language tend to be twins still."""
        assert pages.urls is not None
        kinds = 2 * len(self._wanted.languages)
        kind = np.array([self._kind(label) for label in pages.labels.to_pylist()], np.int64)[pages.label]
        length = pc.binary_length(pages.urls).fill_null(0).to_numpy()[pages.row]
        ours = np.flatnonzero((site >= 0) & (kind >= 0) & (length > 0))
        slot = site[ours].astype(np.int64) * kinds + kind[ours]
        order = np.lexsort((length[ours], slot))
        slots, starts, sizes = np.unique(slot[order], return_index=True, return_counts=True)
        quotas = np.maximum(np.round(self._shares[slots % kinds // 2, slots // kinds] * sizes), 1)
        taken = order[np.arange(len(order)) < np.repeat(starts + quotas, sizes)]
        rows: list[tuple[object, ...]] = []
        entries = set()
        for its, url in zip(slot[taken].tolist(), pages.urls.take(pages.row[ours[taken]]).to_pylist(), strict=True):
            language, name = its % kinds // 2, self._scope.markers.read(url)
            marked = name.language == self._wanted.languages[language]
            entry = None if (its, marked) in entries else url
            if not (refused := bool(entry and self._scope.refusal(entry, self._sites.names[its // kinds]))):
                entries.add((its, marked))
            about_url = identity(url), name.twin_key, bool(name.marker), marked, refused, entry
            rows.append((its // kinds, language, bool(its % 2), *about_url))
        return rows

    def _of(self, *languages: str) -> pa.Table:
        places = pa.array([self._wanted.languages.index(language) for language in languages], pa.int8())
        return self._rows.filter(pc.is_in(self._rows["language"], places))

    def _by_site(self, rows: pa.Table) -> Numbers:
        return np.bincount(rows["site"].to_numpy(), minlength=len(self._sites.names))

    def pages(self, language: str, captures: Numbers) -> tuple[Numbers, Numbers]:
        """Each site's distinct pages, as several crawls capture a page again; and those marked as this language."""
        rows = self._of(language)
        pages = distinct(rows, "site", "identity", "marked")
        scale = captures / np.maximum(self._by_site(rows), 1)
        every, marked = (self._by_site(some) for some in (pages, pages.filter(pages["marked"])))
        return np.round(every * scale).astype(np.int64), np.round(marked * scale).astype(np.int64)

    def twins(self, one: str, other: str) -> Numbers:
        """Each site's pairs of URLs, one in each language, that differ only in a language marker."""
        keys = self._of(one, other).group_by(["site", "twin_key"], use_threads=False)
        keys = keys.aggregate([("language", "min"), ("language", "max"), ("has_marker", "any")])
        found = self._by_site(
            keys.filter((pc.field("language_min") != pc.field("language_max")) & pc.field("has_marker_any"))
        )
        share = self._shares[[self._wanted.languages.index(one), self._wanted.languages.index(other)]].min(axis=0)
        # The front page is in every sample, and so stands only for itself.
        return np.round(np.minimum(found, 1) + np.maximum(found - 1, 0) / np.where(share, share, 1)).astype(np.int64)

    def entries(self, rarer: str, other: str) -> dict[int, str]:
        """Each site's shortest URL that a crawl may take: at best one in the rarer language, and marked so."""
        rows = self._of(rarer, other).drop_null()
        rows = rows.append_column("length", pc.utf8_length(rows["url"]))
        rows = rows.append_column(
            "with_rarer", pc.and_(rows["mixed"], pc.equal(rows["language"], self._wanted.languages.index(other)))
        )
        order = [
            ("refused", "ascending"),
            ("language", "ascending"),
            ("with_rarer", "descending"),
            ("marked", "descending"),
            ("length", "ascending"),
            ("url", "ascending"),
        ]
        best = rows.sort_by(order).group_by("site", use_threads=False).aggregate([("url", "first")])
        return dict(zip(best["site"].to_pylist(), best["url_first"].to_pylist(), strict=True))
