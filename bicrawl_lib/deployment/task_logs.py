"""Keeps the logs of workers' tasks in the database, where the UI finds them without a shared disk or an open port.

Airflow imports this module as its logging configuration, and looks in it for REMOTE_TASK_LOG.
"""

from datetime import timedelta
from pathlib import Path

from airflow.config_templates.airflow_local_settings import BASE_LOG_FOLDER, DEFAULT_LOGGING_CONFIG

from bicrawl_lib.deployment import local
from bicrawl_lib.store.database import Database

KEPT_FOR = timedelta(days=30)


class DatabaseLogs:
    processors = ()

    def upload(self, path: str, _: object = None) -> None:
        text = Path(BASE_LOG_FOLDER, path).read_text(encoding="utf-8", errors="replace")
        with Database(local.database_url()) as db:
            db.execute("DELETE FROM task_logs WHERE written_at < now() - %(kept)s", kept=KEPT_FOR)
            db.execute(
                """INSERT INTO task_logs (path, text) VALUES (%(path)s, %(text)s)
                   ON CONFLICT (path) DO UPDATE SET text = excluded.text""",
                path=path,
                text=text,
            )

    def read(self, path: str, _: object) -> tuple[list[str], list[str]]:
        with Database(local.database_url()) as db:
            return ["bicrawl's database"], db.column("SELECT text FROM task_logs WHERE path = %(path)s", path=path)


LOGGING_CONFIG = DEFAULT_LOGGING_CONFIG
REMOTE_TASK_LOG = DatabaseLogs()
