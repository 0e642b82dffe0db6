"""Each host's robots.txt and back-off, kept between rounds. Times cross this border as Unix seconds."""

from collections.abc import Collection, Sequence

from bicrawl_lib.store.database import Database, Row, as_json


def of_sites(db: Database, site_ids: Collection[int]) -> Sequence[Row]:
    return db.rows(
        """SELECT origin, robots, coalesce(extract(epoch FROM robots_at), 0)::float,
                  extract(epoch FROM requested_at)::float, extract(epoch FROM paused_until)::float, overloads
           FROM hosts WHERE site_id = ANY(%(ids)s)""",
        ids=list(site_ids),
    )


def save(db: Database, rows: Sequence[dict[str, object]]) -> None:
    """`robots` is in hex, or None if it has not changed."""
    if rows:
        db.execute(
            """INSERT INTO hosts AS old
               SELECT origin, site_id, decode(robots, 'hex'), to_timestamp(robots_at), to_timestamp(requested_at),
                      to_timestamp(paused_until), overloads
               FROM json_to_recordset(%(rows)s) AS n(origin text, site_id integer, robots text, robots_at float,
                                                     requested_at float, paused_until float, overloads integer)
               ON CONFLICT (origin) DO UPDATE
               SET robots = coalesce(excluded.robots, old.robots), robots_at = excluded.robots_at,
                   requested_at = excluded.requested_at, paused_until = excluded.paused_until,
                   overloads = excluded.overloads""",
            rows=as_json(rows),
        )


def expire_robots(db: Database) -> None:
    db.execute("UPDATE hosts SET robots_at = NULL")
