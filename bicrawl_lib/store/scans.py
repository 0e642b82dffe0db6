"""The PDFs among the pages. What OCR has read is stored as any page's text is, and goes with it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from bicrawl_lib.extract.pdf_origins import Origins
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.store import pages
from bicrawl_lib.store.database import Database, pack
from bicrawl_lib.store.pages import Body, Page

STAGE, PAGE_TRIED, ILLEGIBLE = "ocr", "page", "illegible page"
# Under a day, so that each night has the whole budget.
NIGHT = "20 hours"


class Scan(NamedTuple):
    id: int
    site_id: int
    scans: int


def waiting(db: Database, crawlers: int, bucket: int) -> list[Scan]:
    """Those that may have a twin: first by their names, then on a bilingual site, then beside a PDF with text."""
    return db.records(
        Scan,
        """SELECT p.id, site_id, scans FROM pages p JOIN sites s ON s.id = site_id, LATERAL (SELECT
               EXISTS (SELECT FROM pages WHERE (site_id, twin_key) = (p.site_id, p.twin_key) AND id <> p.id) AS named,
               EXISTS (SELECT FROM page_pairs WHERE site_id = p.site_id AND NOT retired) AS bilingual,
               EXISTS (SELECT FROM pages WHERE site_id = p.site_id AND scans IS NOT NULL AND unusable IS NULL
                                           AND id <> p.id) AS beside) twin
           WHERE scans > 0 AND NOT (vanished OR opted_out OR hidden) AND mod(s.hash, %(crawlers)s) = %(bucket)s
             AND (named OR bilingual OR beside)
           ORDER BY named DESC, bilingual DESC, scans, p.id""",
        crawlers=crawlers,
        bucket=bucket,
    )


def call_detector(db: Database) -> None:
    """For the sites whose scans an earlier night's budget left over."""
    db.execute("UPDATE sites SET pending = true WHERE id IN (SELECT site_id FROM pages WHERE scans > 0)")


def spent(db: Database) -> int:
    """The pages that OCR has tried tonight."""
    sql = f"""SELECT coalesce(sum(count), 0) FROM stage_counts WHERE stage = '{STAGE}' AND outcome = '{PAGE_TRIED}'
                AND round_id IN (SELECT id FROM rounds WHERE coalesce(closed_at > now() - interval '{NIGHT}', true))"""
    return int(db.value(sql))


def save(db: Database, scan: Scan, content: Content | None, size: int, title: str) -> None:
    """With no `content`, nothing was legible."""
    db.execute("UPDATE pages SET scans = 0 WHERE id = %(id)s", id=scan.id)
    if content:
        db.execute(
            """WITH read AS (UPDATE pages SET unusable = NULL, size = %(size)s, title = %(title)s, changed = true
                             WHERE id = %(id)s AND NOT opted_out RETURNING id, site_id),
                    body AS (UPDATE page_bodies SET content = %(content)s WHERE id IN (SELECT id FROM read))
               UPDATE sites SET pending = true WHERE id IN (SELECT site_id FROM read)""",
            id=scan.id,
            size=size,
            title=title,
            content=pack(content),
        )


def keep_text(db: Database, fetched: Sequence[tuple[Page, Body]], *, retry: bool) -> None:
    """Give each scan that is the stored one what OCR made of it. With `retry`, one that gave nothing waits again."""
    sql = """SELECT size, title, unusable FROM pages
             WHERE (id, text_hash, scans) = (%(id)s, %(hash)s, 0) AND NOT opted_out"""
    for page, body in fetched:
        for size, title, unusable in () if page.opted_out else db.rows(sql, id=page.id, hash=page.text_hash):
            if not (retry and unusable):
                page.size, page.title, page.unusable, page.scans = size, title, unusable, 0
                body.content = dict(pages.contents(db, [page.id]))[page.id]


def origins(db: Database, ids: Collection[int]) -> dict[int, Origins]:
    """For those of these pages that are PDFs."""
    pdfs = db.column("SELECT id FROM pages WHERE id = ANY(%(ids)s::bigint[]) AND scans IS NOT NULL", ids=list(ids))
    stored = pages.contents(db, pdfs) if pdfs else ()
    return {page_id: Origins(Content(**content).pdf_blocks()) for page_id, content in stored}
