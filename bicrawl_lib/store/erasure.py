"""Deletes text for good: a whole site's, or that of pages which have opted out."""

from collections.abc import Collection
from typing import NamedTuple

from bicrawl_lib.store.database import Database


class Holdings(NamedTuple):
    pages: int
    pairs: int  # that no other site gives
    shared_pairs: int


def holdings(db: Database, names: Collection[str]) -> Holdings:
    """What the home has of these sites."""
    [found] = db.records(
        Holdings,
        """SELECT (SELECT count(*) FROM pages JOIN sites s ON s.id = site_id WHERE name = ANY(%(names)s)) AS pages,
                  count(*) FILTER (WHERE NOT shared) AS pairs, count(*) FILTER (WHERE shared) AS shared_pairs
           FROM (SELECT bool_or(site <> ALL(%(names)s)) AS shared FROM pair_sources
                 WHERE (id, pair) IN (SELECT id, pair FROM pair_sources WHERE site = ANY(%(names)s))
                 GROUP BY id, pair) given""",
        names=list(names),
    )
    return found


def erase_opted_out(db: Database, site_ids: Collection[int]) -> None:
    """Delete all that was mined from the sites' pages which have since opted out.

    That takes people's edits along, but what they withdrew from the twin that is left stays withdrawn.
    """
    ids = site_ids and db.column(
        """WITH out AS (SELECT id FROM pages WHERE opted_out AND site_id = ANY(%(sites)s))
           SELECT id FROM page_pairs WHERE src_id IN (TABLE out)
           UNION SELECT id FROM page_pairs WHERE tgt_id IN (TABLE out)""",
        sites=list(site_ids),
    )
    if site_ids:
        db.execute(
            """WITH kept AS (INSERT INTO withdrawn_remains
                             SELECT DISTINCT page_id, site_id, text FROM withdrawn_texts JOIN pages ON id = page_id
                             WHERE page_pair_id = ANY(%(ids)s::integer[]) AND NOT opted_out)
               DELETE FROM withdrawn_remains USING pages p WHERE p.id = page_id AND opted_out""",
            ids=ids,
        )
    if ids:
        db.execute("SELECT erase_page_pairs(%(ids)s::integer[])", ids=ids)


def unfinished(db: Database) -> list[int]:
    """The sites that a person had forgotten, but whose text is still there."""
    sql = """SELECT site_id FROM decisions d
             WHERE decision = 'forget' AND EXISTS (SELECT FROM pages p WHERE p.site_id = d.site_id)"""
    return db.column(sql)


def erase_sites(db: Database, site_ids: Collection[int]) -> None:
    ids, its = list(site_ids), "site_id = ANY(%(sites)s)"
    db.execute(f"SELECT erase_page_pairs(ARRAY(SELECT id FROM page_pairs WHERE {its}))", sites=ids)
    for table in ("page_bodies", "outlinks"):
        its_ids = f"SELECT id FROM pages WHERE {its} UNION SELECT id FROM links WHERE {its}"
        db.execute(f"DELETE FROM {table} WHERE id IN ({its_ids})", sites=ids)
    db.execute("DELETE FROM jobs WHERE lower(site) IN (SELECT lower(name) FROM sites WHERE id = ANY(%(ids)s))", ids=ids)
    described = ("page_terms", "page_misses", "page_marks", "verdicts", "blacklist", "bugs", "withdrawn_remains")
    for table in (*described, "alternates", "pages", "page_versions", "links", "hosts", "source_files"):
        db.execute(f"DELETE FROM {table} WHERE {its}", sites=ids)
    db.execute(
        """UPDATE sites SET boilerplate = DEFAULT, catch_all = NULL, pending = false, needs_rendering = false,
                            down = false, answers_any = DEFAULT, to_seek = DEFAULT, sought = DEFAULT
           WHERE id = ANY(%(sites)s)""",
        sites=ids,
    )
