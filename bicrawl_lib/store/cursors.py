"""What each named cursor has given: the id and a hash of every row in its copy."""

from collections.abc import Mapping
from typing import NamedTuple

from bicrawl_lib.store.database import Database

# The nightly delta's. A user's names begin with a letter.
DELTA = "(delta)"
# Rows are kept in arrays, at 16 bytes each, and a change rewrites only its part.
_PART = "id >> 52"
_GIVEN = "SELECT unnest(ids) AS id, unnest(hashes) AS hash FROM given_rows WHERE cursor_id = %(cursor)s"


class Cursor(NamedTuple):
    id: int
    round_id: int  # the last that had ended at its latest export
    options: str


def named(db: Database, name: str, pair: str, options: str) -> Cursor:
    """A new one has given nothing, and takes these options."""
    sql = """INSERT INTO export_cursors AS c (name, pair, round_id, options) VALUES (%(name)s, %(pair)s, 0, %(options)s)
             ON CONFLICT (name, pair) DO UPDATE
             SET options = CASE WHEN c.round_id > 0 OR EXISTS (SELECT FROM given_rows WHERE cursor_id = c.id)
                                THEN c.options ELSE excluded.options END
             RETURNING id, round_id, options"""
    return db.records(Cursor, sql, name=name, pair=pair, options=options)[0]


def compare(db: Database, cursor: Cursor, wanted: str, parameters: Mapping[str, object]) -> None:
    """Fill the temporary table `differences`, from a query for the `id` and `hash` of each row of a full export.

    If this transaction commits, its file may reach the copy or not. So until `move`, those rows count as unknown.
    """
    db.execute("DROP TABLE IF EXISTS pg_temp.differences")
    db.execute(
        f"""CREATE TEMPORARY TABLE differences AS
            SELECT id, new.hash, old.hash IS NOT NULL AS given FROM ({wanted}) new FULL JOIN ({_GIVEN}) old USING (id)
            WHERE new.hash IS DISTINCT FROM old.hash""",
        cursor=cursor.id,
        **parameters,
    )
    db.execute("ANALYZE differences")
    _remember(db, cursor, "SELECT id, 0 FROM differences")


def _remember(db: Database, cursor: Cursor, changed: str) -> None:
    parts = f"part IN (SELECT DISTINCT {_PART} FROM differences)"
    db.execute(
        f"""INSERT INTO given_rows
            SELECT %(cursor)s, {_PART}, coalesce(array_agg(id) FILTER (WHERE hash IS NOT NULL), '{{}}'),
                   coalesce(array_agg(hash) FILTER (WHERE hash IS NOT NULL), '{{}}')
            FROM (SELECT * FROM ({_GIVEN} AND {parts}) old WHERE NOT EXISTS (SELECT FROM differences WHERE id = old.id)
                  UNION ALL {changed}) _ GROUP BY 2
            ON CONFLICT (cursor_id, part) DO UPDATE SET ids = excluded.ids, hashes = excluded.hashes""",
        cursor=cursor.id,
    )


def move(db: Database, cursor: Cursor, round_id: int) -> None:
    """The differences have been delivered."""
    with db.begin():
        _remember(db, cursor, "SELECT id, hash FROM differences")
        db.execute("UPDATE export_cursors SET round_id = %(round)s WHERE id = %(id)s", round=round_id, id=cursor.id)
        db.execute("DROP TABLE differences")
