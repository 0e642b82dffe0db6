"""`export pages`, `sites` and `warc`: what the crawl has found and stored."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import get_type_hints

from bicrawl_lib.export.formats import Table
from bicrawl_lib.export.job import Job, site_names_of
from bicrawl_lib.export.output import Drafts, Output, compression_of
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.store import exports, pages, streams
from bicrawl_lib.store.database import Database


def page_pairs(job: Job) -> None:
    with job.running():
        rows = job.closing(exports.page_pairs(job.db, job.conditions))
        job.write(Table(get_type_hints(exports.PagePairLine), rows), None)


def sites(db: Database, pair: Pair, output: Output) -> None:
    with closing(exports.sites(db, str(pair))) as rows:
        output.save(Table(get_type_hints(exports.SiteLine), rows))


def warc(db: Database, typed_sites: Sequence[str] | None, pair: Pair | None, path: Path | None) -> None:
    from bicrawl_lib.crawl.archives.warc import write_warc
    from bicrawl_lib.fetch.responses import Response

    def responses() -> Iterator[tuple[Response, datetime]]:
        for site_id in exports.archived_sites(db, names):
            ids = exports.archived_pages(db, site_id, [pair.src, pair.tgt] if pair else None)
            for _, url, when, headers, body in pages.raw_of(db, ids):
                yield Response(url.partition("#")[0], 200, headers, body), when

    names = site_names_of(db, typed_sites)
    # Readers expect each record to be a gzip member of its own.
    by_record = path is not None and compression_of(path).lower() == ".gz"
    with Drafts() as drafts, drafts.open(path, compress=not by_record) as out, streams.snapshot(db):
        write_warc(out, responses(), by_record)
