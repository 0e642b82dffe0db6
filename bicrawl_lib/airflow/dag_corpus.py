"""Where a DAG's corpus is, and how its tasks and pages get its database and settings.

A DAG file makes one each time that it is parsed, so all that is heavy is imported when it is used.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bicrawl_lib.airflow import TAG, machine_settings
from bicrawl_lib.errors import BicrawlError

if TYPE_CHECKING:
    from bicrawl_lib.settings import Settings
    from bicrawl_lib.store.database import Database


SOURCE = "make_dag"


def url_of(connection: Any) -> str:
    """Of an Airflow Connection to PostgreSQL, with those of its extras that libpq knows, such as sslmode."""
    from psycopg import pq
    from sqlalchemy import URL

    known = {option.keyword.decode() for option in pq.Conninfo.get_defaults()}
    query = {name: str(value) for name, value in connection.extra_dejson.items() if name in known}
    host = connection.host or None
    if host and host.startswith("/"):
        query["host"], host = host, None
    parts = (connection.login or None, connection.password or None, host, connection.port, connection.schema or None)
    return URL.create("postgresql", *parts, query).render_as_string(hide_password=False)


def asked_at(run_after: datetime, params: Mapping[str, Any]) -> datetime:
    """When a run's first round was triggered or due. A person's Stop ends all that was asked for before it."""
    return datetime.fromisoformat(params["asked_at"]) if params.get("asked_at") else run_after


@dataclass(frozen=True)
class DagCorpus:
    """Without a Connection, it is the home of `bicrawl up`, which supplies the settings."""

    conn_id: str | None = None
    given: Mapping[str, Any] = field(default_factory=dict, repr=False)  # the settings in the DAG's file

    @property
    def tag(self) -> str:
        return TAG + (self.conn_id or "")

    @classmethod
    def tagged(cls, tag: str) -> "DagCorpus":
        return cls(tag.removeprefix(TAG) or None)

    def url(self) -> str:
        """Inside a task."""
        if self.conn_id is None:
            return machine_settings.database_url()
        from airflow.sdk import Connection

        return url_of(Connection.get(self.conn_id))

    def given_settings(self, shared: Mapping[str, Any] = {}) -> "Settings":
        """The files that they name are looked for in Airflow's folder of DAGs."""
        from airflow.settings import DAGS_FOLDER

        from bicrawl_lib.settings import checked

        if misplaced := {"database", "home"} & self.given.keys():
            raise BicrawlError(f"make_dag takes no {min(misplaced)}. The corpus is in the database of conn_id.")
        origins = dict.fromkeys(self.given, f"given to {SOURCE}") | dict.fromkeys(shared, "stored in the database")
        return checked({**self.given, **shared, "home": Path(DAGS_FOLDER)}, origins)

    def prepare(self, db: "Database") -> None:
        """What `bicrawl up` does for its home: bring the database up to date, and leave the settings for the pages."""
        from bicrawl_lib import shared_settings
        from bicrawl_lib.airflow import home_copy
        from bicrawl_lib.home import with_pairs
        from bicrawl_lib.rounds import pairs
        from bicrawl_lib.store import language_pairs, schema

        if self.conn_id is not None:
            settings = self.given_settings()
            schema.migrate(db)
            for pair in settings.pairs if settings.pair and language_pairs.names(db) else ():
                pairs.add(db, pair)
            with_pairs(db, settings)
            shared_settings.tell(db, SOURCE, self.given, settings.home)
            home_copy.publish(db, self.settings(db), secret_check="")

    def settings(self, db: "Database") -> "Settings":
        from bicrawl_lib.airflow import home_copy
        from bicrawl_lib.shared_settings import from_others
        from bicrawl_lib.store import language_pairs

        if self.conn_id is None:
            return home_copy.load(db)
        return self.given_settings(from_others(db, SOURCE)).holding(language_pairs.names(db))
