"""One connection to a home's database."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import orjson
import psycopg
import sqlalchemy
import zstandard
from psycopg.rows import kwargs_row
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from bicrawl_lib.errors import BicrawlError

SCHEMA = "bicrawl"
CONNECT_SECONDS = 10
# What a query raises when the server has gone away or its disk is full.
OUTAGES = (OperationalError, psycopg.OperationalError)

R = TypeVar("R")
if TYPE_CHECKING:
    Row = sqlalchemy.Row[*tuple[Any, ...]]
else:  # before 2.1 it takes one type, not many
    Row = sqlalchemy.Row


class UnreachableError(BicrawlError):
    """No connection could be made."""


def cause_of(error: BaseException) -> str:
    """A database error in one line, without the statement."""
    return str(error.orig if isinstance(error, DBAPIError) else error).strip().partition("\n")[0]


def as_json(rows: object) -> str:
    """Rows for json_to_recordset: a whole batch in one statement, encoded and decoded in C."""
    return orjson.dumps(rows, option=orjson.OPT_NON_STR_KEYS).decode()  # such as an enum


def pack(value: object) -> bytes:
    return zstandard.compress(orjson.dumps(value), 1)


def unpack(blob: bytes) -> Any:
    return orjson.loads(zstandard.decompress(blob))


class Database:
    """Statements commit one by one, except inside `begin()`. Parameters are written `%(name)s`.

    Locks and writes share the one connection, so a task that has lost its lock can't write either.
    """

    def __init__(self, url: str) -> None:
        try:
            parsed = sqlalchemy.make_url(url)
        except (ArgumentError, ValueError):
            parsed = None
        if parsed is None or parsed.get_backend_name() not in ("postgresql", "postgres"):
            raise BicrawlError("The database URL should look like postgresql://user:password@host:5432/name.")
        self.url = url
        engine = sqlalchemy.create_engine(
            parsed.set(drivername="postgresql+psycopg"),
            poolclass=sqlalchemy.NullPool,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            use_native_hstore=False,
            # Tables grow a thousandfold within a connection's life, so no plan is kept.
            connect_args={"connect_timeout": CONNECT_SECONDS, "client_encoding": "utf8", "prepare_threshold": None},
        )
        try:
            self.connection = engine.connect()
        except DBAPIError as error:
            where = parsed.set(query={}).render_as_string(hide_password=True)
            raise UnreachableError(f"Can't reach the database {where}: {cause_of(error)}") from None
        self.driver = cast(psycopg.Connection[Any], self.connection.connection.driver_connection)
        self.driver.execute(f"SET search_path = {SCHEMA}; SET jit = off; SET TimeZone = 'UTC'")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.invalidate()  # closes it without a word to a server that may be gone
        self.connection.close()

    def begin(self) -> AbstractContextManager[object]:
        return self.driver.transaction()

    @contextmanager
    def unflushed(self) -> Iterator[None]:
        """Commits don't wait for the disk. If the server crashes, those of its last half second are undone, whole."""
        self.execute("SET synchronous_commit = off")
        try:
            yield
        finally:
            if not self.driver.closed:
                self.driver.execute("RESET synchronous_commit")

    def execute(self, sql: str, **parameters: object) -> int:
        """Returns the number of rows that it touched."""
        return self.connection.exec_driver_sql(sql, parameters).rowcount

    def rows(self, sql: str, **parameters: object) -> Sequence[Row]:
        return self.connection.exec_driver_sql(sql, parameters).all()

    def records(self, record: Callable[..., R], sql: str, /, **parameters: object) -> list[R]:
        """Each row as a typed record, whose fields the columns must match by name."""
        with self.driver.cursor(binary=True, row_factory=kwargs_row(record)) as cursor:
            return cursor.execute(sql.encode(), parameters).fetchall()

    def record(self, record: Callable[..., R], sql: str, /, **parameters: object) -> R | None:
        """The first row, if there is one."""
        return next(iter(self.records(record, sql, **parameters)), None)

    def column(self, sql: str, **parameters: object) -> list[Any]:
        return list(self.connection.exec_driver_sql(sql, parameters).scalars())

    def value(self, sql: str, **parameters: object) -> Any:
        """The first value of the first row, or None."""
        return self.connection.exec_driver_sql(sql, parameters).scalar()

    def batches(self, sql: str, size: int, **parameters: object) -> Iterator[list[tuple[Any, ...]]]:
        """A large result in flat memory, as of one moment. Other statements may run between the batches."""
        with self.begin(), self.driver.cursor(name=f"batches_{id(parameters)}", binary=True) as cursor:
            cursor.execute(sql.encode(), parameters)
            while batch := cursor.fetchmany(size):
                yield batch

    def temporary(self, name: str, sql: str, /, **parameters: object) -> None:
        """Keep a query's rows in a table until the transaction ends."""
        self.execute(f"DROP TABLE IF EXISTS pg_temp.{name}")
        self.execute(f"CREATE TEMPORARY TABLE {name} ON COMMIT DROP AS {sql}", **parameters)
        self.execute(f"ANALYZE {name}")

    def copy(self, table: str, types: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add whole rows, the quickest way."""
        with self.driver.cursor().copy(f"COPY {table} FROM STDIN (FORMAT binary)".encode()) as copy:
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)

    def replace(self, table: str, types: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Write whole rows in place of those with the same id, which is the first column."""
        if latest := {row[0]: row for row in rows}:
            self.execute(f"DELETE FROM {table} WHERE id = ANY(%(ids)s::bigint[])", ids=list(latest))
            self.copy(table, types, latest.values())

    @contextmanager
    def lock(self, name: str, *, shared: bool = False, busy: str | None = None) -> Iterator[None]:
        """Hold an advisory lock. It waits for it, unless `busy` gives the error to raise instead."""
        call = f"{'_shared' if shared else ''}(hashtextextended(%(name)s, 0))"
        name = f"{SCHEMA} {name}"
        if busy is None:
            self.execute(f"SELECT pg_advisory_lock{call}", name=name)
        elif not self.value(f"SELECT pg_try_advisory_lock{call}", name=name):
            raise BicrawlError(busy)
        try:
            yield
        finally:
            if not self.driver.closed:
                self.driver.execute(f"SELECT pg_advisory_unlock{call}".encode(), {"name": name})
