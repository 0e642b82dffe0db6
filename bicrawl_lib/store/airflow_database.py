"""The second database, in which the Airflow of `bicrawl up` keeps its own tables."""

from datetime import datetime

from psycopg import errors, sql

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.store.database import Database


def made_for(db: Database, name: str) -> str | None:
    """The version of Airflow that it was last brought up to. It is created if there is none."""
    found = db.column("SELECT shobj_description(oid, 'pg_database') FROM pg_database WHERE datname = %(n)s", n=name)
    if not found:
        _change(db, name, sql.SQL("CREATE DATABASE {} ENCODING UTF8 TEMPLATE template0").format(sql.Identifier(name)))
    return next(iter(found), None)


def note_version(db: Database, name: str, version: str) -> None:
    _change(db, name, sql.SQL("COMMENT ON DATABASE {} IS {}").format(sql.Identifier(name), version))


def _change(db: Database, name: str, statement: sql.Composed) -> None:
    try:
        db.driver.execute(statement)
    except errors.InsufficientPrivilege:
        raise BicrawlError(f"Airflow needs its own database. Run `createdb -O {db.driver.info.user} {name}`.") from None


def has_dag(airflow: Database, dag_id: str) -> bool:
    return bool(airflow.value("SELECT NOT is_stale FROM public.dag WHERE dag_id = %(id)s", id=dag_id))


def has_history(airflow: Database, before: datetime) -> bool:
    """Each run and each task is in the log of events."""
    return bool(airflow.value("SELECT EXISTS (SELECT FROM public.log WHERE dttm < %(before)s)", before=before))
