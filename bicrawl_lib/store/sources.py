"""Sources: the sites whose pages are a user's own files."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from bicrawl_lib.store.database import Database, as_json


class SourceFile(NamedTuple):
    name: str
    location: str
    content: int
    reader: str
    licence: str | None
    page_ids: list[int]
    malformed: list[int]


class Outcome(NamedTuple):
    """What became of one page: a row for each of its page pairs, or one without a twin."""

    page_id: int
    page_pair_id: int | None
    twin_id: int | None
    outcomes: dict[str, int] | None
    memory: str | None
    language: str | None
    unusable: str | None
    candidate: int | None
    rejection: str | None


def spelling(db: Database, name: str) -> str | None:
    """The name of the source that has this one in any case."""
    found: str | None = db.value("SELECT name FROM sites WHERE source AND lower(name) = lower(%(name)s)", name=name)
    return found


def add(db: Database, name: str, site_hash: int, url: str) -> None:
    sql = """INSERT INTO sites (name, hash, entry_url, source) VALUES (%(name)s, %(hash)s, %(url)s, true)
             ON CONFLICT DO NOTHING"""
    db.execute(sql, name=name, hash=site_hash, url=url)


def files(db: Database, site_id: int) -> list[SourceFile]:
    sql = f"SELECT {', '.join(SourceFile._fields)} FROM source_files WHERE site_id = %(site)s ORDER BY name"
    return db.records(SourceFile, sql, site=site_id)


def replace(db: Database, site_id: int, saved: Sequence[SourceFile], dropped: Collection[str] = ()) -> None:
    sql = "DELETE FROM source_files WHERE site_id = %(site)s AND name = ANY(%(names)s::text[])"
    db.execute(sql, site=site_id, names=[*dropped, *(file.name for file in saved)])
    db.execute(
        "INSERT INTO source_files SELECT * FROM json_populate_recordset(NULL::source_files, %(rows)s)",
        rows=as_json([{"site_id": site_id, **file._asdict()} for file in saved]),
    )


def memories(db: Database, site_id: int, pair: str, *, every: bool) -> list[int]:
    """The parts of memories that have changed, or `every` one."""
    sql = "SELECT id FROM pages WHERE site_id = %(site)s AND memory = %(pair)s AND (changed OR %(all)s) ORDER BY url"
    return db.column(sql, site=site_id, pair=pair, all=every)


def mark_memories_seen(db: Database, site_id: int) -> None:
    sql = "UPDATE pages SET changed = false WHERE site_id = %(site)s AND memory IS NOT NULL AND changed"
    db.execute(sql, site=site_id)


def mark_changed(db: Database, site_id: int) -> None:
    db.execute("UPDATE pages SET changed = true WHERE site_id = %(site)s", site=site_id)
    db.execute("UPDATE sites SET pending = true WHERE id = %(site)s", site=site_id)


def outcomes(db: Database, page_ids: Collection[int]) -> list[Outcome]:
    return db.records(
        Outcome,
        """SELECT p.id AS page_id, pp.id AS page_pair_id, twin_id, outcomes, memory, language, unusable,
                  best_candidate AS candidate, rejection
           FROM pages p
           LEFT JOIN LATERAL (SELECT id, tgt_id AS twin_id, outcomes FROM page_pairs WHERE src_id = p.id AND NOT retired
                              UNION SELECT id, src_id, outcomes FROM page_pairs WHERE tgt_id = p.id AND NOT retired)
                     pp ON true
           LEFT JOIN LATERAL (SELECT * FROM page_misses WHERE page_id = p.id ORDER BY rejection LIMIT 1) miss ON true
           WHERE p.id = ANY(%(ids)s::bigint[]) ORDER BY pp.id""",
        ids=list(page_ids),
    )


def names(db: Database) -> list[str]:
    """Of those that hold files."""
    return db.column("SELECT name FROM sites WHERE source AND id IN (SELECT site_id FROM source_files) ORDER BY name")
