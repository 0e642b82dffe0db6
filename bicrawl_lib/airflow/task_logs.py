"""Keeps the logs of workers' tasks in the database, where the UI finds them without a shared disk or an open port.

Airflow imports this module as its logging configuration, and looks in it for REMOTE_TASK_LOG.
"""

from pathlib import Path
from typing import Any

from airflow.config_templates.airflow_local_settings import BASE_LOG_FOLDER, DEFAULT_LOGGING_CONFIG

from bicrawl_lib.airflow import machine_settings
from bicrawl_lib.store import deployment
from bicrawl_lib.store.database import Database


class DatabaseLogs:
    processors = ()

    def upload(self, path: str, _: object = None) -> None:
        text = Path(BASE_LOG_FOLDER, path).read_text(encoding="utf-8", errors="replace")
        with Database(machine_settings.database_url()) as db:
            deployment.save_log(db, path, text)

    def read(self, path: str, _: object) -> tuple[list[str], list[str]]:
        with Database(machine_settings.database_url()) as db:
            return ["bicrawl's database"], deployment.logs(db, path)


def share(task: Any) -> None:
    """Upload a bucket's log so far. Airflow does that only when the task ends."""
    names = ("dag_id", "run_id", "task_id", "map_index")
    path = "/".join([*(f"{name}={getattr(task, name)}" for name in names), f"attempt={task.try_number}.log"])
    if Path(BASE_LOG_FOLDER, path).exists():  # unless airflow.cfg names logs otherwise
        REMOTE_TASK_LOG.upload(path)


LOGGING_CONFIG = DEFAULT_LOGGING_CONFIG
REMOTE_TASK_LOG = DatabaseLogs()
