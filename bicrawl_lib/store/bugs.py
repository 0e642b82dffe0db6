"""A bug costs one page or one site. It is recorded there, shown, and tried again by the next run."""

import logging
import traceback
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import NamedTuple

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.store.database import OUTAGES, Database

log = logging.getLogger(__name__)
WHOLE_SITE = 0
# These are not the page's or the site's, and would strike the next one too.
NO_BUGS = (BicrawlError, BrokenExecutor, *OUTAGES)


class Bug(NamedTuple):
    site: str
    url: str | None
    stage: str
    error: str

    def __str__(self) -> str:
        return f"{self.url or self.site}: {self.error}, in the stage {self.stage}"


def describe(error: Exception) -> str:
    """Its type and its place in bicrawl, but not its message, which could quote a page."""
    if isinstance(error, NO_BUGS):
        raise error
    log.error("A bug in bicrawl cost one page or site, and the run goes on", exc_info=error)
    frames = traceback.extract_tb(error.__traceback__)
    last = next((frame for frame in reversed(frames) if "bicrawl_lib" in frame.filename), frames[-1])
    return f"{type(error).__name__} at {last.filename.rpartition('bicrawl_lib/')[2]}:{last.lineno}"


def record(
    db: Database, stage: str, error: str, site_id: int, page_id: int = WHOLE_SITE, url: str | None = None
) -> None:
    db.execute(
        """INSERT INTO bugs (site_id, page_id, url, stage, error)
           VALUES (%(site)s, %(page)s, coalesce(%(url)s, (SELECT url FROM pages WHERE id = %(page)s)),
                   %(stage)s, %(error)s)
           ON CONFLICT (site_id, page_id) DO UPDATE SET stage = excluded.stage, error = excluded.error""",
        site=site_id,
        page=page_id,
        url=url,
        stage=stage,
        error=error,
    )


@contextmanager
def contained(
    db: Database, stage: str, site_id: int, page_id: int = WHOLE_SITE, url: str | None = None
) -> Iterator[list[str]]:
    """Record a bug in the block, and go on after it. The list that it yields then holds that bug."""
    met: list[str] = []
    try:
        yield met
    except Exception as error:
        met.append(describe(error))
        record(db, stage, met[0], site_id, page_id, url)


def listed(db: Database, site: str | None = None) -> list[Bug]:
    sql = "SELECT * FROM status_of_bugs WHERE site = coalesce(%(site)s, site) ORDER BY site, url NULLS FIRST"
    return db.records(Bug, sql, site=site)


def try_again(db: Database) -> None:
    """One that strikes again is recorded again."""
    db.execute(
        """WITH met AS (DELETE FROM bugs RETURNING *),
                pairs AS (UPDATE page_pairs SET mined = false
                          WHERE src_id IN (SELECT page_id FROM met WHERE stage = 'mine')),
                due AS (UPDATE links SET due_at = now() WHERE id IN (SELECT page_id FROM met WHERE stage <> 'mine'))
           UPDATE sites SET pending = true WHERE id IN (SELECT site_id FROM met)"""
    )
