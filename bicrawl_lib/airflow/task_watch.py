"""What a task tells its log, and the thread that keeps an eye on a crawl: for its progress, and for a pause."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bicrawl_lib.store import deployment, rounds
from bicrawl_lib.store.database import Database

log = logging.getLogger("bicrawl")

# A crawler needs a second more to notice, and a pause has to hold within five.
PAUSE_SECONDS = 1.5
FIRST_LINE_SECONDS = 5
LINE_SECONDS = 30

Counts = Counter[tuple[str, str]]


def counted(db: Database, round_id: int, bucket: int | None = None) -> Counts:
    return Counter(deployment.bucket_totals(db, round_id, bucket))


def report(who: str, counts: Counts) -> None:
    for stage in sorted({stage for stage, _ in counts}):
        outcomes = ", ".join(f"{outcome} {n:,}" for (of, outcome), n in counts.most_common() if of == stage)
        log.info("%s, %s: %s", who, stage, outcomes)
    if not counts:
        log.info("%s: nothing new", who)


def _paused(task: Any) -> bool:
    """Airflow 3.1 gives a task no way to ask."""
    return hasattr(task, "get_dag") and bool(task.get_dag(task.dag_id).is_paused)


@contextmanager
def watching(url: str, task: Any, round_id: int, bucket: int, *, in_database: bool) -> Iterator[None]:
    """`in_database` says that the UI reads the task's log from there."""
    over, started = threading.Event(), time.monotonic()

    def stop() -> None:
        with Database(url) as db:
            rounds.stop(db)
        log.info("The DAG is paused, so the crawl stops. Links that are due stay due.")
        over.set()

    def tell() -> None:
        with Database(url) as db:
            requests = sum(n for (stage, _), n in counted(db, round_id, bucket).items() if stage == "crawl")
        log.info("Bucket %d has made %s requests in %d s.", bucket, f"{requests:,}", time.monotonic() - started)
        # Airflow writes the line from another process.
        if in_database and not over.wait(PAUSE_SECONDS / 3):
            from bicrawl_lib.airflow.task_logs import share

            share(task)

    def watch() -> None:
        next_line = started + FIRST_LINE_SECONDS
        while not over.wait(PAUSE_SECONDS):
            try:
                if _paused(task):
                    stop()
                elif time.monotonic() > next_line:
                    next_line += LINE_SECONDS
                    tell()
            except Exception as error:  # Airflow or the database is away for a moment, and the crawl may go on
                log.warning("Could not watch the crawl: %s", type(error).__name__)

    thread = threading.Thread(target=watch, name="watch")
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
