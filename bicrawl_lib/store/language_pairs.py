"""The language pairs that a home holds."""

from collections.abc import Sequence
from typing import NamedTuple

from bicrawl_lib.store.database import Database


class PairSize(NamedTuple):
    pair: str
    sentence_pairs: int
    bilingual_sites: int
    started: bool


def names(db: Database) -> tuple[str, ...]:
    return tuple(db.column("SELECT pair FROM language_pairs ORDER BY position"))


def add(db: Database, pairs: Sequence[str]) -> None:
    """A home's first pairs have no stored pages to catch up with, so they start at once."""
    db.execute(
        """INSERT INTO language_pairs (pair, position, started)
           SELECT pair, place + (SELECT coalesce(max(position), 0) FROM language_pairs),
                  NOT EXISTS (TABLE language_pairs)
           FROM unnest(%(pairs)s::text[]) WITH ORDINALITY given(pair, place) ON CONFLICT DO NOTHING""",
        pairs=list(pairs),
    )


def remove(db: Database, pair: str) -> None:
    """Its cursors stay, so that their copies are still right if the pair returns."""
    sql = """SELECT relname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attname = 'pair'
             WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname <> 'export_cursors'
             ORDER BY relname = 'language_pairs'"""
    db.execute("DELETE FROM search_blocks USING search_segments s WHERE s.id = segment_id AND pair = %(p)s", p=pair)
    for table in db.column(sql):
        db.execute(f"DELETE FROM {table} WHERE pair = %(pair)s", pair=pair)


def start(db: Database) -> list[str]:
    """Mark the pairs that no round has worked on as started, and return them."""
    return db.column("UPDATE language_pairs SET started = true WHERE NOT started RETURNING pair")


def sizes(db: Database) -> list[PairSize]:
    return db.records(
        PairSize,
        """SELECT pair, started,
                  (SELECT coalesce(sum(added - retired - forgotten), 0)::bigint FROM site_rounds r
                   WHERE r.pair = l.pair) AS sentence_pairs,
                  (SELECT count(*) FROM site_verdicts v WHERE v.pair = l.pair AND verdict = 'bilingual')
                      AS bilingual_sites
           FROM language_pairs l ORDER BY position""",
    )
