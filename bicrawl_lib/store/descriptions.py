"""What the detector has found out about each page: its language, its terms, and why it has no twin."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import NamedTuple

from bicrawl_lib.store.database import Database, as_json


@dataclass(slots=True)
class StoredPage:
    id: int
    url: str
    twin_key: int
    text_hash: int
    size: int
    published: date | None
    unusable: str | None
    shell: bool
    changed: bool
    vanished: bool
    # The rest is the detector's.
    language: str | None
    script: str | None
    variant: str | None
    length: int | None
    body_hash: int | None
    wording: int | None
    holds: list[str]


class Terms(NamedTuple):
    id: int
    terms: bytes
    title: bytes
    marks: list[int]


class Miss(NamedTuple):
    page_id: int
    best_candidate: int | None = None
    rejection: str | None = None
    unproven: bool = False
    again: bool = False


_COLUMNS = [field.name for field in fields(StoredPage)]
_DESCRIBED = _COLUMNS[_COLUMNS.index("language") :]


def sites_with_work(db: Database, site_ids: Sequence[int]) -> set[int]:
    """Those of the sites with pages that wait for the detector."""
    sql = """SELECT id FROM unnest(%(sites)s::integer[]) s(id)
             WHERE EXISTS (SELECT FROM pages WHERE site_id = s.id AND changed)
                OR EXISTS (SELECT FROM page_misses WHERE site_id = s.id AND again)
                OR EXISTS (SELECT FROM verdicts WHERE site_id = s.id AND stale)"""
    return set(db.column(sql, sites=site_ids))


def load(db: Database, ids: Collection[int], *, memories: bool = False) -> list[StoredPage]:
    """The parts of memories need no twin, and are left out unless they are asked for."""
    sql = f"SELECT {', '.join(_COLUMNS)} FROM pages WHERE id = ANY(%(ids)b::bigint[])"
    sql += "" if memories else " AND memory IS NULL"
    return [StoredPage(*row) for row in db.driver.execute(sql.encode(), {"ids": list(ids)}, binary=True)]


def save(db: Database, pages: Sequence[StoredPage]) -> None:
    """Store the pages' descriptions. Those that are changed lose their terms and marks."""
    assignments = ", ".join(f"{name} = n.{name}" for name in ("changed", *_DESCRIBED))
    db.execute(
        f"UPDATE pages p SET {assignments} FROM json_populate_recordset(NULL::pages, %(rows)s) n WHERE p.id = n.id",
        rows=as_json(pages),
    )
    db.execute(
        """WITH old AS (DELETE FROM page_terms WHERE id = ANY(%(ids)s::bigint[]) RETURNING site_id, marks, id)
           DELETE FROM page_marks WHERE (site_id, mark, page_id) IN (SELECT site_id, unnest(marks), id FROM old)""",
        ids=[page.id for page in pages if page.changed],
    )


def mark_seen(db: Database, ids: Sequence[int]) -> None:
    db.execute("UPDATE pages SET changed = false WHERE id = ANY(%(ids)s::bigint[])", ids=list(ids))


def add_terms(db: Database, site_id: int, pair: str, rows: Sequence[Terms]) -> None:
    types = ("bigint", "integer", "bytea", "bytea", "integer[]", "text")
    db.copy("page_terms", types, ((page_id, site_id, *sketch, pair) for page_id, *sketch in rows))


def terms(db: Database, pair: str, ids: Collection[int]) -> list[Terms]:
    sql = "SELECT id, terms, title, marks FROM page_terms WHERE id = ANY(%(ids)b::bigint[]) AND pair = %(pair)s"
    return db.records(Terms, sql, ids=list(ids), pair=pair)


def reopen(db: Database, site_id: int, pair: str) -> None:
    """Hand all of a site's pages to the detector for one pair, whose lexicon or whose languages are new."""
    given = {"site": site_id, "pair": pair}
    db.execute("DELETE FROM page_terms WHERE site_id = %(site)s AND pair = %(pair)s", **given)
    db.execute(
        """INSERT INTO page_misses (page_id, pair, site_id, unproven, again)
           SELECT id, %(pair)s, site_id, false, true FROM pages WHERE site_id = %(site)s AND memory IS NULL
           ON CONFLICT (page_id, pair) DO UPDATE SET again = true""",
        **given,
    )


def waiting(db: Database, site_id: int, pair: str) -> set[int]:
    """The pages that are to have another look, changed or not."""
    sql = "SELECT page_id FROM page_misses WHERE site_id = %(site)s AND pair = %(pair)s AND again"
    return set(db.column(sql, site=site_id, pair=pair))


def replace_misses(db: Database, site_id: int, pair: str, ids: Collection[int], misses: Collection[Miss]) -> None:
    """Make `misses` the only ones of their pages and of the pages with these `ids`."""
    sql = "DELETE FROM page_misses WHERE page_id = ANY(%(ids)s::bigint[]) AND pair = %(pair)s"
    db.execute(sql, ids=[*ids, *(miss.page_id for miss in misses)], pair=pair)
    types = ("bigint", "text", "integer", "bigint", "text", "boolean", "boolean")
    db.copy(
        "page_misses (page_id, pair, site_id, best_candidate, rejection, unproven, again)",
        types,
        ((page_id, pair, site_id, *rest) for page_id, *rest in misses),
    )


def retry_unproven(db: Database, site_id: int, pair: str) -> int:
    """Hand the detector the pages whose likely twins it doubted before the site had passed. Returns how many."""
    sql = "UPDATE page_misses SET again = true WHERE site_id = %(site)s AND pair = %(pair)s AND unproven"
    return db.execute(sql, site=site_id, pair=pair)
