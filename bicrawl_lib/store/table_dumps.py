"""Whole tables, out of a database and into one, as COPY writes them."""

import select
from collections.abc import Iterable, Iterator, Sequence

from psycopg.sql import SQL, Identifier

from bicrawl_lib.store.database import SCHEMA, Database


def listed(db: Database) -> dict[str, list[str]]:
    """Each table's columns, in the order in which the tables were made, so that references hold.

    The search index is left out: it is built again from the sentence pairs. Settings are saved as a file.
    """
    rows = db.rows(
        """SELECT relname, array_agg(attname::text ORDER BY attnum) AS columns FROM pg_class c
           JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
           WHERE relnamespace = %(schema)s::regnamespace AND relkind = 'r'
             AND relname <> ALL('{migrations,stored_settings}')
             AND NOT starts_with(relname, 'search_')
           GROUP BY c.oid ORDER BY c.oid""",
        schema=SCHEMA,
    )
    return {row.relname: row.columns for row in rows}


def _names(names: Iterable[str]) -> str:
    return SQL(", ").join(map(Identifier, names)).as_string()


def read(db: Database, table: str, columns: Sequence[str]) -> Iterator[bytes | bytearray | memoryview]:
    with db.driver.cursor().copy(
        f"COPY {_names([table])} ({_names(columns)}) TO STDOUT (FORMAT binary)".encode()
    ) as copy:
        yield from copy


def empty(db: Database, tables: Iterable[str]) -> None:
    db.execute(f"TRUNCATE {_names(tables)}")


def fill(db: Database, table: str, columns: Sequence[str], chunks: Iterable[bytes]) -> None:
    sql = f"COPY {_names([table])} ({_names(columns)}) FROM STDIN (FORMAT binary)"
    with db.driver.cursor().copy(sql.encode()) as copy:
        for chunk in chunks:
            copy.write(chunk)
            while db.driver.pgconn.flush():  # or libpq would buffer all that the server is behind by
                select.select([], [db.driver.pgconn.socket], [])


def advance_sequences(db: Database) -> None:
    for table, column, sequence in db.rows(
        """SELECT quote_ident(table_name), quote_ident(column_name), sequence FROM information_schema.columns,
                  pg_get_serial_sequence(format('%%I.%%I', table_schema, table_name), column_name) sequence
           WHERE table_schema = %(schema)s AND sequence IS NOT NULL""",
        schema=SCHEMA,
    ):
        db.execute(f"SELECT setval(%(sequence)s, max({column})) FROM {table}", sequence=sequence)


def analyze(db: Database) -> None:
    db.execute(f"ANALYZE {_names(listed(db))}")
