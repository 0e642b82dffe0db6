"""Airflow's history and logs expire, by the setting `keep_history`. The corpus has no part in either."""

import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bicrawl_lib.airflow import config
from bicrawl_lib.airflow.config import Config
from bicrawl_lib.airflow.services import Services
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import airflow_database, deployment
from bicrawl_lib.store.database import OUTAGES, Database, cause_of

EVERY_SECONDS = 6 * 3600
# A service's log that has grown so large becomes its previous one.
LONGEST_LOG_BYTES = 20_000_000
# Not the DAGs themselves, nor the Asset's events, which another DAG may still wait to read.
_HISTORY = "dag_run,task_instance,task_instance_history,task_reschedule,xcom,log,job,celery_taskmeta"


def _cutoff(settings: Settings) -> datetime:
    """A crawl that may still be at work keeps the history of all its rounds."""
    kept = max(settings.keep_history, settings.window + timedelta(days=1))
    return datetime.fromtimestamp(max(time.time() - kept.total_seconds(), 0), UTC)


def expire_logs(folder: Path, settings: Settings) -> None:
    """A service has its log open, so that is cut and never deleted."""
    before = _cutoff(settings).timestamp()
    for parent, folders, names in os.walk(folder, topdown=False):
        top = Path(parent) == folder
        with suppress(OSError):  # such as a folder that is not empty
            for path in (Path(parent, name) for name in names):
                facts = path.lstat()
                if not top and facts.st_mtime < before:
                    path.unlink()
                elif top and facts.st_size > LONGEST_LOG_BYTES and not path.stem.endswith(".previous"):
                    shutil.copyfile(path, path.with_suffix(".previous.log"))
                    os.truncate(path, 0)
            if not top and (names or folders or Path(parent).stat().st_mtime < before):  # not a new task's
                Path(parent).rmdir()


def expire_history(setup: Config, settings: Settings) -> None:
    before = _cutoff(settings)
    with Database(setup.database) as db:
        deployment.expire_logs(db, before)
    with Database(config.airflow_database(setup.database).render_as_string(hide_password=False)) as db:
        due = airflow_database.has_history(db, before)
    if due:  # Airflow takes seconds to start
        options = ("--tables", _HISTORY, "--clean-before-timestamp", before.isoformat(), "--skip-archive", "--yes")
        with Services(setup.environment(), setup.logs) as services:
            if services.start("expiry", "db", "clean", *options).wait():
                services.check()


def start(setup: Config, say: Callable[[str], None], *, history: bool) -> None:
    """In the background, by the settings as they stand each time. A worker has only logs."""

    def keep_expiring() -> None:
        while True:
            try:
                with Database(setup.database) as db:
                    settings = Settings(**copy.settings) if (copy := deployment.load(db)) else setup.settings
                expire_logs(setup.logs, settings)
                if history:
                    expire_history(setup, settings)
            except (BicrawlError, OSError, *OUTAGES) as error:
                say(f"Old history and logs stay for now: {cause_of(error)}")
            time.sleep(EVERY_SECONDS)

    threading.Thread(target=keep_expiring, daemon=True).start()
