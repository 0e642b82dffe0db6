"""Brings a database up to the numbered migrations in sql/."""

import re
import sys

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.paths import SQL
from bicrawl_lib.store.database import SCHEMA, Database

_STEP = re.compile(r"^(?=-- Step: )", re.MULTILINE)


def version(db: Database) -> int:
    """The number of the last migration applied; 0 for an empty database."""
    exists = db.value("SELECT count(*) FROM pg_tables WHERE schemaname = %(s)s AND tablename = 'migrations'", s=SCHEMA)
    return int(db.value("SELECT max(version) FROM migrations")) if exists else 0


def is_empty(db: Database) -> bool:
    return not db.value("SELECT EXISTS (TABLE sites)")


def migrate(db: Database, up_to: int | None = None) -> None:
    """All or nothing. An upgrade waits for the tasks at work, and tells of each step on standard error."""
    scripts = {int(path.name[:3]): path for path in sorted(SQL.glob("[0-9][0-9][0-9]_*.sql"))}
    found = version(db)
    if max(found, up_to or 0) > max(scripts):
        raise BicrawlError("This home was made by a newer version of bicrawl. Upgrade bicrawl to open it.")
    wanted = up_to or max(scripts)
    if found >= wanted:
        return
    if db.value("SHOW server_encoding") != "UTF8":
        raise BicrawlError("The database must be encoded in UTF8. Create one with `createdb -E UTF8 -T template0`.")
    if found:
        print("Upgrading this home. If that is interrupted, nothing is changed.", file=sys.stderr)
    with db.lock("home"), db.lock("migrations"), db.begin():
        applied = version(db)
        if not applied:
            db.execute(f"CREATE SCHEMA IF NOT EXISTS {SCHEMA}")
            db.execute("CREATE TABLE migrations (version integer PRIMARY KEY)")
        numbers = [number for number in scripts if applied < number <= wanted]
        parts = [part for number in numbers for part in _STEP.split(scripts[number].read_text(encoding="utf-8"))]
        steps = [part for part in parts if _STEP.match(part)]
        for part in parts:
            if applied and part in steps:
                name = part.splitlines()[0].partition(": ")[2]
                print(f"  {steps.index(part) + 1} of {len(steps)}: {name}", file=sys.stderr)
            db.driver.execute(part.encode())
        db.execute("INSERT INTO migrations SELECT unnest(%(numbers)s::integer[])", numbers=numbers)


def steps_left(db: Database) -> list[str]:
    return db.column("SELECT name FROM upgrade_steps")


def take_step(db: Database, name: str) -> bool:
    """False if another process has taken it meanwhile."""
    return db.execute("DELETE FROM upgrade_steps WHERE name = %(name)s", name=name) > 0
