"""Brings a database up to the numbered migrations in sql/, and knows which pair it holds."""

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.paths import SQL
from bicrawl_lib.store.database import SCHEMA, Database


def version(db: Database) -> int:
    """The number of the last migration applied; 0 for an empty database."""
    exists = db.value("SELECT count(*) FROM pg_tables WHERE schemaname = %(s)s AND tablename = 'migrations'", s=SCHEMA)
    return int(db.value("SELECT max(version) FROM migrations")) if exists else 0


def migrate(db: Database, up_to: int | None = None) -> None:
    scripts = {int(path.name[:3]): path for path in sorted(SQL.glob("[0-9][0-9][0-9]_*.sql"))}
    found = version(db)
    if max(found, up_to or 0) > max(scripts):
        raise BicrawlError("This home was made by a newer version of bicrawl. Upgrade bicrawl to open it.")
    wanted = up_to or max(scripts)
    if found >= wanted:
        return
    if db.value("SHOW server_encoding") != "UTF8":
        raise BicrawlError("The database must be encoded in UTF8. Create one with `createdb -E UTF8 -T template0`.")
    with db.lock("migrations"), db.begin():
        for number in range(version(db) + 1, wanted + 1):
            if number == 1:
                db.execute(f"CREATE SCHEMA IF NOT EXISTS {SCHEMA}")
                db.execute("CREATE TABLE migrations (version integer PRIMARY KEY)")
            db.driver.execute(scripts[number].read_bytes())
            db.execute("INSERT INTO migrations VALUES (%(number)s)", number=number)


def pair(db: Database, *, if_new: str) -> str:
    """The pair of languages that the database holds. A new one takes the given pair for good."""
    if not db.value("SELECT pair FROM home"):
        db.execute("INSERT INTO home (pair) VALUES (%(pair)s) ON CONFLICT DO NOTHING", pair=if_new)
    return str(db.value("SELECT pair FROM home"))
