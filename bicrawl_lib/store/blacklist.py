"""The sites that a probe turned down for every pair, each with its evidence."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from bicrawl_lib.store.database import Database

_BARREN = """
    SELECT site_id, string_agg(CASE WHEN several THEN pair || ': ' ELSE '' END || evidence, '. ' ORDER BY position)
                        AS evidence
    FROM verdicts JOIN language_pairs USING (pair), (SELECT count(*) > 1 AS several FROM language_pairs) _
    WHERE site_id NOT IN (SELECT site_id FROM decisions UNION ALL SELECT id FROM sites WHERE source) GROUP BY 1
    HAVING count(*) FILTER (WHERE verdict = 'no translations') = (SELECT count(*) FROM language_pairs WHERE started)"""


class Entry(NamedTuple):
    """A row of the view blacklisted_sites, which shows people's decisions too."""

    site: str
    by_user: bool
    added_at: datetime
    expires_at: datetime | None
    evidence: str


def add_barren(db: Database, expires_after: timedelta, lone_page_after: timedelta) -> list[int]:
    """A site of one page may expire sooner, unless that is a seed, which is fetched every night."""
    return db.column(
        f"""INSERT INTO blacklist (site_id, evidence, expires_at)
            SELECT site_id, evidence, now() + CASE WHEN lone THEN least(%(after)s, %(soon)s) ELSE %(after)s END
            FROM ({_BARREN}) barren, LATERAL (
                SELECT NOT EXISTS (SELECT FROM pages WHERE site_id = barren.site_id OFFSET 1)
                       AND NOT EXISTS (SELECT FROM links WHERE site_id = barren.site_id AND seed) AS lone) _
            WHERE NOT EXISTS (SELECT FROM blacklist b WHERE b.site_id = barren.site_id) RETURNING site_id""",
        after=expires_after,
        soon=lone_page_after,
    )


def redeemed(db: Database) -> list[int]:
    """The listed sites whose pages have since changed the detector's mind."""
    sql = "SELECT DISTINCT site_id FROM blacklist JOIN verdicts USING (site_id) WHERE verdict <> 'no translations'"
    return db.column(sql)


def expired(db: Database, max_distance: int) -> list[int]:
    sql = """SELECT id FROM blacklist JOIN sites ON id = site_id
             WHERE expires_at <= now() AND distance <= %(max_distance)s"""
    return db.column(sql, max_distance=max_distance)


def offering(db: Database, language: str) -> list[int]:
    """The listed sites that may have this language."""
    sql = "SELECT site_id FROM blacklist WHERE coalesce(%(language)s = ANY(languages), true)"
    return db.column(sql, language=language)


def remove(db: Database, site_ids: Collection[int]) -> None:
    db.execute("DELETE FROM blacklist WHERE site_id = ANY(%(ids)s)", ids=list(site_ids))


def take_unpruned(db: Database) -> list[int]:
    """The listed sites that have had links since they were last pruned. Notes the languages that those show."""
    return db.column(
        """UPDATE blacklist b SET pruned_at = now(), languages = ARRAY(
               SELECT language FROM links WHERE site_id = s.id AND language IS NOT NULL
               UNION SELECT language FROM pages WHERE site_id = s.id AND language IS NOT NULL
               UNION SELECT unnest(languages) ORDER BY 1)
           FROM sites s WHERE s.id = site_id AND (pruned_at IS NULL OR pruned_at < s.crawled_at) RETURNING site_id"""
    )


def entries(db: Database) -> list[Entry]:
    return db.records(Entry, "SELECT * FROM blacklisted_sites ORDER BY site")
