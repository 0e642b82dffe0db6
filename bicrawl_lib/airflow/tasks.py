"""The round's tasks as Airflow runs them: each opens the database, takes the settings, and logs what it did."""

import logging
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from airflow.sdk import ObjectStoragePath
from airflow.sdk.types import DagRunProtocol

from bicrawl_lib.store import exports

try:
    from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException
except ImportError:  # before Airflow 3.2
    from airflow.exceptions import AirflowFailException, AirflowSkipException  # type: ignore[no-redef]

from contextlib import suppress

from bicrawl_lib import spare_cores
from bicrawl_lib.airflow import machine_settings
from bicrawl_lib.airflow.dag_corpus import DagCorpus, asked_at
from bicrawl_lib.airflow.task_watch import counted, report, watching
from bicrawl_lib.corpus import search_index
from bicrawl_lib.crawl.seeds import typed
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.paths import atomic_write
from bicrawl_lib.rounds import stages
from bicrawl_lib.rounds import tasks as round_tasks
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import deployment, language_pairs, rounds
from bicrawl_lib.store.database import Database, UnreachableError

log = logging.getLogger("bicrawl")

Params = Mapping[str, Any]


@contextmanager
def home(corpus: DagCorpus, *, prepare: bool = False) -> Iterator[tuple[Database, Settings]]:
    try:
        with Database(corpus.url()) as db:
            if prepare:
                corpus.prepare(db)
            yield db, corpus.settings(db)
    except UnreachableError:
        raise
    except BicrawlError as error:
        raise AirflowFailException(str(error)) from None  # a person has to put it right, so a retry won't help


def _opened(round_id: int | None) -> int:
    """Most tasks run whatever became of those before them, and so even after `begin` has failed."""
    if round_id is None:
        raise AirflowSkipException("No round was opened.")
    return round_id


def _stop_at(run: DagRunProtocol, settings: Settings, params: Params) -> datetime:
    """The end of the crawl's window. A night's starts at its scheduled time, however late Airflow gets to it."""
    if params.get("stop_at"):
        return datetime.fromisoformat(params["stop_at"])
    return (run.run_after if run.run_type == "scheduled" else run.start_date or run.run_after) + settings.window


def begin(corpus: DagCorpus, run: DagRunProtocol, params: Params) -> int | None:
    """Returns the round's id, or None if its window has closed."""
    with home(corpus, prepare=True) as (db, settings):
        answers = typed.add_lines(db, settings, params["seeds"] or ())
        for answer in answers:
            (log.warning if answer.refused else log.info)("%s", answer)
        if any(a.refused for a in answers) and all(a.refused or a.outcome == "comment" for a in answers):
            raise BicrawlError("No seed could be used. Put the lines above right, and trigger a run again.")
        end, first = _stop_at(run, settings, params), "first_round" not in params
        # A later round is opened all the same, to end the crawl in the usual way.
        if first and end <= datetime.now(UTC):
            log.info("The window closed at %s, so there is no round.", end)
            return None
        round_id = round_tasks.begin(db, settings, end, first=first, everything=params["refresh"])
        if deployment.stopped_since(db, asked_at(run.run_after, params)):
            rounds.stop(db)
        log.info("Round %d is open. The window closes at %s.", round_id, end)
        report(f"Round {round_id}", counted(db, round_id))
        return round_id


def allocate(corpus: DagCorpus, round_id: int) -> list[int]:
    with home(corpus) as (db, settings):
        buckets = round_tasks.allocate(db, settings, round_id)
    log.info("Round %d has work in buckets %s.", round_id, buckets)
    return buckets


def work(corpus: DagCorpus, task: Any, round_id: int | None, bucket: int | None) -> None:
    """Run the stage that the task is named after on a bucket, or else on the whole home."""
    round_id, stage = _opened(round_id), stages.BY_NAME[task.task_id]
    with home(corpus) as (db, settings):
        before = counted(db, round_id, bucket)
        if bucket is None:
            round_tasks.on_home(db, settings, stage.load(), round_id)
        else:
            on_worker = corpus.conn_id is None and machine_settings.ON_WORKER in os.environ
            if corpus.conn_id is None and not on_worker:
                spare_cores.allow(settings.crawlers)
            watch = watching(db.url, task, round_id, bucket, in_database=on_worker)
            with watch if stage is stages.GATHER else nullcontext():
                round_tasks.on_bucket(db, settings, stage.load(), round_id, bucket)
        who = f"Round {round_id}" if bucket is None else f"Round {round_id}, bucket {bucket}"
        report(who, counted(db, round_id, bucket) - before)


def close(corpus: DagCorpus, round_id: int | None, run: DagRunProtocol, params: Params) -> dict[str, object] | None:
    """Returns the parameters of the next round's run, or None if the crawl ends here."""
    round_id = _opened(round_id)
    with home(corpus) as (db, settings):
        outcome = round_tasks.close(db, settings, round_id)
        report(f"Round {round_id}", outcome.counts)
        search_index.catch_up(db)
        first_round, end = params.get("first_round", round_id), _stop_at(run, settings, params)
        asked, left = asked_at(run.run_after, params), params["rounds"] and params["rounds"] - 1
        failure = rounds.failure(db)
        # Besides a person's Stop and an outage, only a pause stops a round, and the DAG has since been resumed.
        more = outcome.more or (rounds.get(db, round_id).stopped and not failure)
        if deployment.stopped_since(db, asked):
            log.info("The crawl ends here: a person has stopped it.")
        elif more and left != 0 and datetime.now(UTC) < end:
            times = {"stop_at": end.isoformat(), "asked_at": asked.isoformat()}
            return {"rounds": left, "first_round": first_round, **times}
        elif failure:
            raise BicrawlError(failure)
        else:
            log.info("The crawl ends here: %s.", "its rounds or its time are used up" if more else "nothing is due")
    return None


def write_delta(corpus: DagCorpus, destination: str) -> list[str]:
    """Returns the files' URLs: one for each language pair that has changed."""
    from bicrawl_lib.export import delta

    written = []
    with home(corpus) as (db, settings):
        folder = ObjectStoragePath(destination if "://" in destination else f"file://{settings.home / destination}")

        def deliver(file: Path, name: str) -> None:
            _upload(file, folder / name)
            written.append(str(folder / name))
            log.info("Wrote %s.", written[-1])

        if settings.keep_deltas and folder.exists():  # before, so that a late delta is seen at all
            for name in delta.expired(db, settings, (path.name for path in folder.iterdir())):
                (folder / name).unlink()
                log.info("Deleted %s, as keep_deltas asks.", folder / name)
        delta.write(db, settings, deliver)
    return written


def _upload(file: Path, target: ObjectStoragePath) -> None:
    """Whole or not at all: a bucket shows an object once it is complete, and a folder needs a rename."""
    if target.protocol == "file":
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(Path(target.path)) as draft:
            shutil.copyfile(file, draft)
    else:
        with file.open("rb") as source, target.open("wb") as out:  # type: ignore[no-untyped-call]
            shutil.copyfileobj(source, out)


def announce(corpus: DagCorpus) -> dict[str, object]:
    """What the Asset's event says. The task is skipped, and so makes no event, if nothing has changed."""
    with home(corpus) as (db, _):
        since, last = deployment.announced_round(db), exports.last_closed_round(db)
        changed = deployment.changed_since(db, since)
        sizes = {size.pair: size.sentence_pairs for size in language_pairs.sizes(db)}
        deployment.note_announced(db, last)
    if not changed:
        raise AirflowSkipException("The corpus has not changed.")
    return {"since": since, "round": last, "pairs": sizes}


def note_failure(corpus: DagCorpus, task: str) -> None:
    """So that `status` and the pages know of it too. The task may have failed for want of the database."""
    with suppress(Exception), Database(corpus.url()) as db:
        rounds.note_failed_task(db, task)
