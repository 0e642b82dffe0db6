"""Which of a site's pages a change can matter to. No query here reads more of a large site than of a small one."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from bicrawl_lib.store.database import Database

# A language switch that more pages than this share leads to a front page, not to their translation.
MOST_PAGES_PER_SWITCH = 3
# A mark on more pages than this, such as this year's number, says nothing about any one of them.
MOST_PAGES_PER_MARK = 12
# Pages that name one page as their twin, or that share its name: one for each language, and then some.
MOST_RELATIVES = 200


class Declared(NamedTuple):
    """What a site itself says is a page's translation, with a redirect at either end followed."""

    page_id: int
    twin_id: int
    evidence: str


def waiting(db: Database, site_id: int, limit: int) -> list[int]:
    """Pages that wait for the detector."""
    return db.column(
        """(SELECT id FROM pages WHERE site_id = %(site)s AND changed LIMIT %(limit)s)
           UNION (SELECT page_id FROM page_misses WHERE site_id = %(site)s AND again LIMIT %(limit)s)""",
        site=site_id,
        limit=limit,
    )


def newest(db: Database, site_id: int, limit: int) -> list[int]:
    sql = "SELECT id FROM pages WHERE site_id = %(site)s ORDER BY found_at DESC LIMIT %(limit)s"
    return db.column(sql, site=site_id, limit=limit)


def newest_lonely(db: Database, site_id: int, pair: str, limit: int) -> list[int]:
    sql = """SELECT page_id FROM page_misses WHERE site_id = %(site)s AND pair = %(pair)s
             ORDER BY missed_at DESC LIMIT %(limit)s"""
    return db.column(sql, site=site_id, pair=pair, limit=limit)


def namesakes(db: Database, site_id: int, twin_keys: Collection[int]) -> list[int]:
    return db.column(
        f"""SELECT id FROM unnest(%(keys)b::bigint[]) key, LATERAL (
                SELECT id FROM pages WHERE site_id = %(site)s AND twin_key = key LIMIT {MOST_RELATIVES}) p""",
        site=site_id,
        keys=list(twin_keys),
    )


def declared(db: Database, ids: Collection[int]) -> list[Declared]:
    """The declarations that have one of these pages at either end."""
    return db.records(
        Declared,
        f"""WITH names AS (SELECT unnest(%(ids)b::bigint[]) AS id
                           UNION SELECT id FROM links WHERE redirect_to = ANY(%(ids)b::bigint[])),
                 found AS (SELECT link_id, twin_id, evidence FROM names JOIN alternates ON link_id = id
                           UNION SELECT a.* FROM names, LATERAL (
                               SELECT link_id, twin_id, evidence FROM alternates WHERE twin_id = id
                               LIMIT {MOST_RELATIVES}) a)
            SELECT coalesce((SELECT redirect_to FROM links WHERE id = link_id), link_id) AS page_id,
                   coalesce((SELECT redirect_to FROM links WHERE id = twin_id), twin_id) AS twin_id, evidence
            FROM found WHERE evidence <> 'language switch' OR NOT EXISTS (
                SELECT FROM alternates a WHERE (a.twin_id, a.evidence) = (found.twin_id, found.evidence)
                OFFSET {MOST_PAGES_PER_SWITCH})""",
        ids=list(ids),
    )


def index_marks(db: Database, site_id: int) -> None:
    """Let `lonely_by_marks` find the pages that have stayed without a twin since the last call."""
    db.execute(
        """WITH new AS (UPDATE page_misses SET marked = true WHERE site_id = %(site)s AND NOT marked AND NOT again
                        RETURNING page_id AS id, pair)
           INSERT INTO page_marks SELECT DISTINCT %(site)s, unnest(marks), id FROM new JOIN page_terms USING (id, pair)
           ON CONFLICT DO NOTHING""",
        site=site_id,
    )


def lonely_by_marks(db: Database, site_id: int, pairs: Sequence[str], ids: Collection[int]) -> list[int]:
    """The pages without a twin that share a rare mark with one of these, however long ago they were stored."""
    return db.column(
        f"""WITH sharing AS (
                SELECT ARRAY(SELECT page_id FROM page_marks m WHERE site_id = %(site)s AND m.mark = given.mark
                             LIMIT {MOST_PAGES_PER_MARK} + 1) AS ids
                FROM (SELECT DISTINCT unnest(marks) AS mark FROM page_terms WHERE id = ANY(%(ids)b::bigint[])) given)
            SELECT DISTINCT id FROM sharing, unnest(ids) id WHERE cardinality(ids) <= {MOST_PAGES_PER_MARK}
              AND EXISTS (SELECT FROM page_misses WHERE page_id = id AND pair = ANY(%(pairs)s))""",
        ids=list(ids),
        site=site_id,
        pairs=list(pairs),
    )
