"""`export pages`, `sites` and `warc`: what the crawl has found and stored."""

from collections.abc import Generator, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, get_type_hints

from bicrawl_lib.export.formats import Table
from bicrawl_lib.export.job import Job, Tally, site_names_of
from bicrawl_lib.export.output import Drafts, compression_of
from bicrawl_lib.export.rejected_text import RawPages
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.wanted import Wanted
from bicrawl_lib.store import exports, pages, streams
from bicrawl_lib.store.database import Database


def _write(job: Job, row: str, record: type, batches: Generator[list[Any], None, None]) -> Tally:
    def counted() -> Iterator[list[Any]]:
        for batch in job.closing(batches):
            job.tally.add(None, (), len(batch))
            yield batch

    job.tally.row = row
    job.write(Table(get_type_hints(record), counted()), None)
    return job.tally


def page_pairs(job: Job) -> Tally:
    with job.running():
        return _write(job, "page pair", exports.PagePairLine, exports.page_pairs(job.db, job.conditions))


def sites(job: Job) -> Tally:
    with job.running():
        return _write(job, "site", exports.SiteLine, exports.sites(job.db, str(job.held)))


def warc(
    db: Database, wanted: Wanted, typed_sites: Sequence[str] | None, pairs: Sequence[Pair], path: Path | None
) -> None:
    from bicrawl_lib.crawl.archives.warc import write_warc
    from bicrawl_lib.fetch.responses import Response
    from bicrawl_lib.fetch.script_text_urls import version_in

    def responses() -> Iterator[tuple[Response, datetime]]:
        gate = RawPages(db, wanted)
        for site_id in exports.archived_sites(db, names):
            ids = exports.archived_pages(db, site_id, [code for pair in pairs for code in (pair.src, pair.tgt)] or None)
            for _, url, when, headers, body in pages.raw_of(db, gate.allowed(site_id, ids)):
                if not version_in(url):  # under its page's URL, it would pass for that page
                    yield Response(url.partition("#")[0], 200, headers, body), when

    names = site_names_of(db, typed_sites)
    # Readers expect each record to be a gzip member of its own.
    by_record = path is not None and compression_of(path).lower() == ".gz"
    with Drafts() as drafts, drafts.open(path, compress=not by_record) as out, streams.snapshot(db):
        write_warc(out, responses(), by_record)
