"""The sites that are not crawled, each with its evidence."""

from collections.abc import Sequence
from datetime import timedelta

from bicrawl_lib.store.database import Database, Row
from bicrawl_lib.store.sites import NOT_CRAWLED


def add_barren(db: Database, expires_after: timedelta) -> list[int]:
    """List the sites that the detector has turned down, and unlist those that it has since found bilingual."""
    db.execute(
        "DELETE FROM blacklist b USING sites s WHERE s.id = site_id AND verdict <> 'blacklisted' AND NOT by_user"
    )
    return db.column(
        """INSERT INTO blacklist (site_id, evidence, by_user, expires_at)
           SELECT id, evidence, false, now() + %(after)s * (distance <> %(not_crawled)s)::integer FROM sites s
           WHERE verdict = 'blacklisted' AND same_as IS NULL
             AND NOT EXISTS (SELECT FROM blacklist b WHERE b.site_id = s.id)
           RETURNING site_id""",
        after=expires_after,
        not_crawled=NOT_CRAWLED,  # an archive may hold any part of a site: it gets a probe once a link leads there
    )


def add_by_user(db: Database, site_id: int, reason: str) -> None:
    db.execute(
        """INSERT INTO blacklist (site_id, evidence, by_user) VALUES (%(id)s, %(reason)s, true)
           ON CONFLICT (site_id) DO UPDATE
           SET evidence = excluded.evidence, by_user = true, added_at = now(), expires_at = NULL, pruned_at = NULL""",
        id=site_id,
        reason=reason,
    )


def by_user(db: Database, site_ids: Sequence[int]) -> set[int]:
    return set(db.column("SELECT site_id FROM blacklist WHERE by_user AND site_id = ANY(%(ids)s)", ids=list(site_ids)))


def expired(db: Database, max_distance: int) -> list[int]:
    sql = """SELECT id FROM blacklist JOIN sites ON id = site_id
             WHERE expires_at <= now() AND distance <= %(max_distance)s"""
    return db.column(sql, max_distance=max_distance)


def entries(db: Database) -> Sequence[Row]:
    return db.rows(
        """SELECT name AS site, by_user, added_at, expires_at, b.evidence
           FROM blacklist b JOIN sites ON id = site_id ORDER BY name"""
    )
