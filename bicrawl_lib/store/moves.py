"""The pages that have moved, and the pages that succeed them."""

from typing import NamedTuple

from bicrawl_lib.store.database import Database

# A page that more pages than this redirect to stands in for them, and succeeds none. So does a front page.
MOST_PREDECESSORS = 3
_FRONT = "'^https?://[^/]*/$'"
# For each page that has moved, the first page on its way. A link that has never given a page may lie between.
_SUCCESSORS = f"""
    WITH RECURSIVE hops AS (
             SELECT id AS old_id, url, vanished, moved_to AS new_id, 1 AS hop FROM pages WHERE moved_to IS NOT NULL
             UNION ALL SELECT old_id, hops.url, vanished, redirect_to, hop + 1 FROM hops JOIN links ON id = new_id
             WHERE state = 'redirected' AND hop < 5 AND NOT EXISTS (SELECT FROM pages WHERE id = new_id)),
         successors AS (
             SELECT * FROM (SELECT old_id, hops.vanished, new_id, count(*) OVER (PARTITION BY new_id) AS sharers
                            FROM hops JOIN pages ON id = new_id WHERE hops.url ~ {_FRONT} OR pages.url !~ {_FRONT}) _
             WHERE sharers <= {MOST_PREDECESSORS})"""
# The successor has been read again, this long after it was found.
_HAS_LASTED = """EXISTS (SELECT FROM links l WHERE l.id = heir.id AND state = 'fetched' AND doubt IS NULL
                           AND l.crawled_at - heir.found_at >= %(hours)s * interval '1 hour')"""


class Closed(NamedTuple):
    """A page whose successor, or a later one, opts out."""

    id: int
    reason: str | None  # None until both the move and the opt-out are believed


def closed(db: Database, hosts_header: str, hours: float) -> list[Closed]:
    """A successor that has only ever opted out may be a wall, unless its host says so or it has lasted these hours.

    If it goes missing instead, it was one.
    """
    return db.records(
        Closed,
        f"""{_SUCCESSORS},
            closed AS (
                SELECT old_id AS id, CASE WHEN s.vanished AND believed THEN unusable END AS reason
                FROM successors s JOIN pages heir ON id = new_id, LATERAL (SELECT opted_out AND (
                    was_open OR EXISTS (SELECT FROM page_bodies WHERE id = new_id AND headers::jsonb ? %(header)s)
                    OR {_HAS_LASTED})) _(believed)
                WHERE believed OR opted_out AND (NOT heir.vanished OR moved_to IS NOT NULL)
                   OR hidden AND moved_to IS NULL
                UNION SELECT old_id, CASE WHEN vanished THEN reason END FROM successors JOIN closed ON id = new_id)
            SELECT id, reason FROM closed JOIN pages USING (id) WHERE NOT opted_out""",
        header=hosts_header,
        hours=hours,
    )


def hide_only(db: Database, ids: list[int]) -> None:
    """Of the pages that have moved. One whose own last version opts out stays hidden."""
    db.execute(
        """UPDATE pages p SET hidden = NOT hidden
           WHERE moved_to IS NOT NULL AND hidden <> (id IN (SELECT unnest(%(ids)s::bigint[])) OR hidden AND EXISTS (
               SELECT FROM page_versions WHERE id = p.id))""",
        ids=ids,
    )


def give_way(db: Database, reason: str, share: float, hours: float) -> None:
    """Make unusable the vanished pages whose successor is paired. The detector then retires what they gave.

    A successor with less than this share of the text may be a wall, until it has been read again after these hours.
    """
    db.execute(
        f"""{_SUCCESSORS},
            old AS (UPDATE pages p SET unusable = %(reason)s, changed = true
                    FROM successors s JOIN pages heir ON heir.id = new_id
                    WHERE p.id = old_id AND s.vanished AND p.unusable IS NULL
                      AND EXISTS (SELECT FROM page_pairs WHERE new_id IN (src_id, tgt_id) AND NOT retired)
                      AND ((heir.length < %(share)s * p.length) IS NOT TRUE OR {_HAS_LASTED})
                    RETURNING p.site_id)
            UPDATE sites SET pending = true WHERE id IN (TABLE old)""",
        reason=reason,
        share=share,
        hours=hours,
    )
