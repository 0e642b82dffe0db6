"""Each host's rules and back-off, kept between rounds. Times cross this border as Unix seconds."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from bicrawl_lib.store.database import Database

_TIMES = ("robots_at", "requested_at", "paused_until", "tdmrep_at", "robots_missing_at", "tdmrep_missing_at")


class StoredOrigin(NamedTuple):
    """When it is saved, a body of None leaves the stored one as it is."""

    name: str
    robots_body: bytes | None
    robots_at: float
    requested_at: float
    paused_until: float
    overloads: int
    tdmrep_body: bytes | None
    tdmrep_at: float
    robots_missing_at: float
    tdmrep_missing_at: float


def of_sites(db: Database, site_ids: Collection[int]) -> list[StoredOrigin]:
    times = (f"coalesce(extract(epoch FROM {name}), 0)::float AS {name}" for name in _TIMES)
    sql = f"""SELECT origin AS name, robots AS robots_body, tdmrep AS tdmrep_body, overloads, {", ".join(times)}
              FROM hosts WHERE site_id = ANY(%(ids)s)"""
    return db.records(StoredOrigin, sql, ids=list(site_ids))


def save(db: Database, site_ids: Sequence[int], origins: Sequence[StoredOrigin]) -> None:
    """Each origin goes with the site id in the same place."""
    if origins:
        db.execute(
            f"""INSERT INTO hosts AS old (origin, site_id, robots, tdmrep, overloads, {", ".join(_TIMES)})
                SELECT name, site_id, robots, tdmrep, overloads, {", ".join(f"to_timestamp({t})" for t in _TIMES)}
                FROM unnest(%(name)s::text[], %(sites)s::integer[], %(robots_body)s::bytea[], %(tdmrep_body)s::bytea[],
                            %(overloads)s::integer[], {", ".join(f"%({t})s::float[]" for t in _TIMES)})
                     n(name, site_id, robots, tdmrep, overloads, {", ".join(_TIMES)})
                ON CONFLICT (origin) DO UPDATE
                SET site_id = excluded.site_id, robots = coalesce(excluded.robots, old.robots),
                    tdmrep = coalesce(excluded.tdmrep, old.tdmrep),
                    overloads = excluded.overloads, {", ".join(f"{t} = excluded.{t}" for t in _TIMES)}""",
            sites=list(site_ids),
            **{
                name: [float(value) for value in values] if name in _TIMES else list(values)
                for name, values in zip(StoredOrigin._fields, zip(*origins, strict=True), strict=True)
            },
        )


def expire_robots(db: Database, site_id: int | None = None) -> None:
    """Have the rules of one site's hosts, or of all, read again before the next request."""
    sql = "UPDATE hosts SET robots_at = NULL, tdmrep_at = tdmrep_at - interval '1 day'"
    db.execute(f"{sql} WHERE site_id = %(site)s" if site_id else sql, site=site_id)


class Server(NamedTuple):
    site_id: int
    name: str


def note_move(db: Database, server: str, to: str | None) -> None:
    sql = "UPDATE hosts SET moved_to = %(to)s WHERE server_of(origin) = %(server)s AND moved_to IS DISTINCT FROM %(to)s"
    db.execute(sql, server=server, to=to)


def moved(db: Database) -> list[Server]:
    return db.records(
        Server, "SELECT DISTINCT site_id, server_of(origin) AS name FROM hosts WHERE moved_to IS NOT NULL"
    )


def with_rules(db: Database) -> list[Server]:
    sql = "SELECT DISTINCT site_id, server_of(origin) AS name FROM hosts WHERE length(robots) > 0 OR length(tdmrep) > 0"
    return db.records(Server, sql)


def rules(db: Database, server: str) -> list[tuple[bytes, bytes]]:
    """The robots.txt and tdmrep.json of each of its origins, and of those that it has moved to."""
    rows = db.rows(
        """WITH RECURSIVE servers AS (SELECT %(server)s::text AS name
                                      UNION SELECT moved_to FROM hosts JOIN servers ON server_of(origin) = name)
           SELECT coalesce(robots, ''), coalesce(tdmrep, '') FROM hosts JOIN servers ON server_of(origin) = name""",
        server=server,
    )
    return [(robots, tdmrep) for robots, tdmrep in rows]


def save_archived(
    db: Database, site_id: int, origin: str, file: Literal["robots", "tdmrep"], body: bytes, at: datetime, *, add: bool
) -> None:
    """Unless the home has a newer one. It counts as stale, so that a crawl reads its own."""
    given = {"origin": origin, "site": site_id, "body": body, "at": min(at, datetime.now(UTC) - timedelta(days=1))}
    if add:
        sql = "INSERT INTO hosts (origin, site_id, requested_at, paused_until, overloads)"
        db.execute(f"{sql} VALUES (%(origin)s, %(site)s, 'epoch', 'epoch', 0) ON CONFLICT DO NOTHING", **given)
    db.execute(
        f"""UPDATE hosts SET {file} = %(body)s, {file}_at = %(at)s
            WHERE origin = %(origin)s AND coalesce({file}_at, requested_at) <= %(captured)s""",
        captured=at,
        **given,
    )
