"""For the work that fetches nothing: the web archives that a home has read, and what it already holds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from bicrawl_lib.store.database import Database, pack, unpack


@dataclass
class Survey:
    """What one file holds, by registered domain. A place is where in the file a record can be read again."""

    pages: dict[str, list[int]] = field(default_factory=dict)  # a place for each
    wishes: dict[str, list[int]] = field(default_factory=dict)  # the places of robots.txt and the like
    languages: dict[str, list[str]] = field(default_factory=dict)  # those that its pages were seen to have
    passed_over: dict[str, int] = field(default_factory=dict)  # records, by the reason why they give no page
    damage: str | None = None


def surveyed(db: Database, ids: Collection[int]) -> set[int]:
    return set(db.column("SELECT id FROM archives WHERE id = ANY(%(ids)s::bigint[])", ids=list(ids)))


def save(db: Database, archive_id: int, path: str, survey: Survey) -> None:
    sql = "INSERT INTO archives (id, path, survey) VALUES (%(id)s, %(path)s, %(survey)s) ON CONFLICT DO NOTHING"
    db.execute(sql, id=archive_id, path=path.encode(errors="replace").decode(), survey=pack(survey))


def load(db: Database, archive_id: int) -> Survey:
    return Survey(**unpack(db.value("SELECT survey FROM archives WHERE id = %(id)s", id=archive_id)))


def last_seen(db: Database, site_id: int) -> dict[int, datetime]:
    """For each of a site's pages, the latest time at which it was known to have its stored text."""
    sql = """SELECT p.id, greatest(p.crawled_at, l.crawled_at) FROM pages p
             LEFT JOIN links l ON l.id = p.id AND l.state = 'fetched' WHERE p.site_id = %(site)s"""
    return {page_id: when for page_id, when in db.rows(sql, site=site_id)}  # noqa: C416


def note_seen(db: Database, captured: Mapping[int, datetime]) -> None:
    """A newer capture of the same text changes no page, yet must outrank whatever was captured in between."""
    db.execute(
        """UPDATE pages p SET crawled_at = n.at FROM unnest(%(ids)s::bigint[], %(times)s::timestamptz[]) n(id, at)
           WHERE p.id = n.id AND p.crawled_at < n.at""",
        ids=list(captured),
        times=list(captured.values()),
    )
    sql = """UPDATE pages p SET moved_to = redirect_to FROM links l WHERE l.id = p.id AND l.id = ANY(%(ids)s::bigint[])
             AND state = 'redirected' AND l.crawled_at > p.crawled_at"""
    db.execute(sql, ids=list(captured))


def unusable_pages(db: Database, site_id: int, reasons: Collection[str]) -> set[int]:
    sql = "SELECT id FROM pages WHERE site_id = %(site)s AND unusable = ANY(%(reasons)s)"
    return set(db.column(sql, site=site_id, reasons=list(reasons)))


def sites_in_reach(db: Database, max_distance: int) -> set[str]:
    """The sites that the crawl has or will come to by itself, and those that a person has ruled out."""
    sql = "SELECT name FROM site_records WHERE distance <= %(most)s OR banned"
    return set(db.column(sql, most=max_distance))
