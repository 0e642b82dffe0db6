"""Reads a bucket's scanned PDFs by OCR: after its crawl, before its pages are paired, and within the night's budget."""

import logging
from itertools import count

from bicrawl_lib.crawl.ingest.harvest import BYTES_PER_BLOCK
from bicrawl_lib.errors import BicrawlError, Unreadable
from bicrawl_lib.extract.confined import confined
from bicrawl_lib.extract.document import Document
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import bugs, pages, rounds, scans, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.rounds import Round
from bicrawl_lib.store.scans import Scan

log = logging.getLogger(__name__)


def read_scans(db: Database, settings: Settings, round_: Round, bucket: int) -> None:
    for scan in scans.waiting(db, round_.crawlers, bucket) if settings.ocr_pages else ():
        [site] = sites.get(db, [scan.site_id])
        if not site.banned and scans.spent(db) + scan.scans <= settings.ocr_pages:
            with bugs.contained(db, scans.STAGE, scan.site_id):
                if not _read(db, settings, round_.id, scan):
                    return


def _read(db: Database, settings: Settings, round_id: int, scan: Scan) -> bool:
    """False if there is no Tesseract."""
    from bicrawl_lib.extract.pdf.ocr import recognise
    from bicrawl_lib.extract.pdf.reading import read_pdf

    def charge(outcome: str, pages: int) -> None:
        with db.begin():
            rounds.count(db, round_id, scans.STAGE, {(scan.site_id, outcome): pages})

    [stored], tried, document = pages.raw_of(db, [scan.id]), count(), Document()
    charge(scans.PAGE_TRIED, scan.scans)  # Beforehand, for the other buckets to see.
    try:
        lines = recognise(stored.body, confined(read_pdf, stored.body).scans, settings.pairs, tried=tried.__next__)
        document.blocks = confined(read_pdf, stored.body, lines).blocks if lines else []
    except Unreadable:
        lines = {}
    except BicrawlError as error:
        log.warning("Scans wait for the next round. %s", error)
        return False
    finally:
        charge(scans.PAGE_TRIED, next(tried) - scan.scans)
    size = sum(len(block.text) + BYTES_PER_BLOCK for block in document.blocks)
    with db.begin():
        scans.save(db, scan, Content.of(document.blocks) if size else None, size, document.title[:500])
        charge(scans.ILLEGIBLE, scan.scans - len(lines))
    return True
