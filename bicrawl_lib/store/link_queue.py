"""Which links are due, and what makes them so. Nothing that a round does for one site reads all of its links."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from bicrawl_lib.store.database import Database, as_json
from bicrawl_lib.store.links import COLUMNS, IS_DUE, NEXT_NIGHT, Link, Priority, put_off, select
from bicrawl_lib.store.pages import latest

# Of each priority, a site's turn is chosen from the links that have waited longest, this many at least.
WINDOW = 20_000
_ANEW = "etag = NULL, last_modified = NULL"  # a 304 would bring neither its text nor its links back


class Lot(NamedTuple):
    """New links that the folder policy can't tell apart."""

    folder: int
    language: str | None
    priority: int


@dataclass(slots=True)
class Modified:
    id: int
    at: datetime


class Outlook(NamedTuple):
    """What a site's links promise."""

    due: bool
    expected_languages: list[str | None]  # of the due ones, during a probe
    failing: int  # for now
    failing_languages: list[str | None]
    missing: int  # not found, and to be tried again
    failed_once: bool  # whether a link has failed for the first time
    missed_once: bool


def _longest_waiting(site: str, priorities: str, most: str) -> str:
    return f"""unnest({priorities}) tier, LATERAL (
                   SELECT * FROM links WHERE site_id = {site} AND priority = tier AND due_at <= now()
                   ORDER BY due_at LIMIT {most}) waiting"""


def due(db: Database, limits: Mapping[int, int], seeds_only: Collection[int]) -> list[Link]:
    """For each site id, up to its limit of due links, and as many revisits besides."""
    others = f"ARRAY{[int(priority) for priority in Priority if priority != Priority.REVISIT]}"
    allowed = "seed OR s.id NOT IN (SELECT unnest(%(seeds_only)s::integer[]))"
    return select(
        db,
        f"""SELECT l.* FROM unnest(%(sites)s::integer[], %(limits)s::integer[]) AS s(id, most), LATERAL (
                (SELECT {COLUMNS} FROM {_longest_waiting("s.id", others, f"greatest(s.most, {WINDOW})")}
                 WHERE {allowed} ORDER BY priority + place, id LIMIT s.most)
                UNION ALL
                SELECT {COLUMNS} FROM {_longest_waiting("s.id", f"ARRAY[{Priority.REVISIT}]", "s.most")}
                WHERE {allowed}) l""",
        sites=list(limits),
        limits=list(limits.values()),
        seeds_only=list(seeds_only),
    )


def put_off_lots(db: Database, site_id: int, lots: Collection[Lot], hours: float, reason: str) -> int:
    among = _longest_waiting("%(site)s", "%(tiers)s::integer[]", "%(most)s")
    where = f"""id = ANY(ARRAY(
        SELECT id FROM {among} WHERE state = 'new' AND NOT seed AND (folder, coalesce(language, ''), priority) IN (
            SELECT folder, coalesce(language, ''), priority FROM json_populate_recordset(NULL::links, %(lots)s))))"""
    rows, tiers = as_json([lot._asdict() for lot in lots]), sorted({int(lot.priority) for lot in lots})
    return put_off(db, site_id, hours, reason, where, retry=False, lots=rows, tiers=tiers, most=5 * WINDOW)


def put_off_new(db: Database, site_id: int, reason: str) -> int:
    return put_off(db, site_id, NEXT_NIGHT, reason, "state = 'new' AND NOT seed", retry=False)


def put_off_host(db: Database, site_id: int, host: str, hours: float, reason: str, *, retry: bool) -> int:
    return put_off(db, site_id, hours, reason, "server_of(url) = %(host)s", retry=retry, host=host)


def put_off_doubted(db: Database, ids: Collection[int]) -> None:
    """To the next night. They keep their reasons."""
    sql = f"""UPDATE links SET due_at = now() + interval '{NEXT_NIGHT} hours', retry = true
              WHERE id = ANY(%(ids)s::bigint[])"""
    db.execute(sql, ids=list(ids))


def note_changes(db: Database, changes: Sequence[Modified]) -> list[Link]:
    """Make due the links whose sitemap date is later than their crawl time."""
    sql = f"""UPDATE links SET due_at = now(), priority = least(priority, {Priority.PROMISING})
              FROM (SELECT id AS changed, at FROM json_to_recordset(%(rows)s) n(id bigint, at timestamptz)) n
              WHERE id = changed AND state = 'fetched' AND due_at > now() AND at > crawled_at AND at <= now()
              RETURNING {COLUMNS}"""
    return select(db, sql, rows=as_json(changes)) if changes else []


def retry_failed(db: Database) -> None:
    db.execute("UPDATE links SET due_at = now() WHERE retry AND due_at > now()")


def retry_after_outage(db: Database, site_id: int) -> list[Link]:
    """The site answers again, so what failed meanwhile need not wait out its back-off."""
    sql = f"""UPDATE links SET due_at = now()
              WHERE site_id = %(site)s AND failures > 0 AND misses = 0 AND state = 'failed' AND due_at > now()
                AND crawled_at < now() - interval '1 hour' RETURNING {COLUMNS}"""
    return select(db, sql, site=site_id)


def make_all_due(db: Database) -> None:
    sql = "UPDATE links SET due_at = now() WHERE due_at > now() AND NOT barred AND (state <> 'new' OR retry)"
    db.execute(sql)


def take_up_allowed(db: Database) -> None:
    """Make due what was put off on the sites that a person has lately asked to have crawled in full."""
    db.execute(
        """UPDATE links SET due_at = now(), reason = NULL
           WHERE state = 'new' AND due_at > now() AND site_id = ANY(ARRAY(
               SELECT site_id FROM decisions WHERE decision = 'crawl'
                 AND decided_at >= (SELECT max(started_at) FROM rounds WHERE closed_at IS NOT NULL)))"""
    )


def fetch_anew(db: Database, site_ids: Collection[int]) -> None:
    sql = f"UPDATE links SET due_at = now(), {_ANEW} WHERE site_id = ANY(%(sites)s) AND NOT barred"
    db.execute(sql, sites=list(site_ids))


def ask_again(db: Database, ids: Collection[int], hours: float) -> None:
    """Have these links fetched in full, by then at the latest."""
    db.execute(
        f"""UPDATE links SET due_at = least(due_at, now() + %(hours)s * interval '1 hour'), {_ANEW}
            WHERE id = ANY(%(ids)s::bigint[]) AND NOT barred""",
        ids=list(ids),
        hours=hours,
    )


def start_over(db: Database, ids: Collection[int]) -> None:
    """What these links gave was a wall's. They count as new, and the next run asks them."""
    db.execute(
        f"""UPDATE links SET state = 'new', revisit_hours = NULL, redirect_to = NULL, retry = true, {_ANEW},
                             priority = least(priority, {Priority.NEW}), due_at = now() + interval '{NEXT_NIGHT} hours'
            WHERE id = ANY(%(ids)s::bigint[]) AND NOT barred""",
        ids=list(ids),
    )


def look_again(db: Database, site_id: int) -> None:
    """Have a probe's pages fetched again the next night; or, as they grow old, after half their age."""
    db.execute(
        f"""UPDATE links l SET due_at = least(due_at, now() + greatest(interval '{NEXT_NIGHT} hours', age / 2))
            FROM (SELECT id, now() - found_at AS age FROM {latest("%(site)s")} p) p WHERE l.id = p.id""",
        site=site_id,
    )


def control(db: Database, site_id: int, but: Collection[int]) -> Link | None:
    """A link whose stored page shows how the site was: a seed or a listing if there is one."""
    found = select(
        db,
        f"""SELECT {COLUMNS} FROM links l
            WHERE site_id = %(site)s AND state = 'fetched' AND id <> ALL(%(but)s::bigint[])
              AND (SELECT unusable IS NULL FROM pages WHERE id = l.id)
            ORDER BY priority, NOT seed, due_at, id LIMIT 1""",
        site=site_id,
        but=list(but),
    )
    return next(iter(found), None)


def ended_in_trouble(db: Database, site_id: int) -> bool:
    """Whether any of a probe's last few links gave no page."""
    sql = """SELECT bool_or(state <> 'fetched') FROM (
                 SELECT state FROM links WHERE site_id = %(site)s AND crawled_at IS NOT NULL AND NOT sitemap
                 ORDER BY crawled_at DESC, state = 'fetched' LIMIT 3) latest"""
    return bool(db.value(sql, site=site_id))


def outlook(db: Database, site_id: int, *, probing: bool) -> Outlook:
    not_found = "FROM links WHERE site_id = %(site)s AND doubt = 'missing' AND state = 'failed' AND NOT sitemap"
    [found] = db.records(
        Outlook,
        f"""SELECT EXISTS (SELECT FROM links WHERE site_id = %(site)s AND {IS_DUE}) AS due,
                   ARRAY(SELECT DISTINCT language FROM links WHERE site_id = %(site)s AND {IS_DUE} AND %(probing)s)
                       AS expected_languages,
                   count(*) AS failing, coalesce(array_agg(DISTINCT language), '{{}}') AS failing_languages,
                   (SELECT count(*) {not_found}) AS missing, coalesce(bool_or(failures = 1), false) AS failed_once,
                   EXISTS (SELECT {not_found} AND misses = 1) AS missed_once
            FROM links WHERE site_id = %(site)s AND retry AND due_at > now() AND NOT sitemap
              AND (NOT seed OR revisit_hours IS NOT NULL OR failures <= 3)""",
        site=site_id,
        probing=probing,
    )
    return found


def commonest_trouble(db: Database, site_id: int, *, probing: bool) -> str | None:
    """A site that has passed may be huge, so only its failures are read."""
    which = "reason IS NOT NULL OR state = 'redirected'" if probing else "failures > 0 OR retry OR doubt IS NOT NULL"
    sql = f"""SELECT coalesce(reason, CASE WHEN doubt IS NULL THEN 'it redirects elsewhere' ELSE 'its text changed' END)
              FROM links WHERE site_id = %(site)s AND NOT sitemap AND ({which})
              GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1"""
    return db.value(sql, site=site_id)  # type: ignore[no-any-return]
