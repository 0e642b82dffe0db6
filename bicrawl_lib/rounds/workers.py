"""Where a run's jobs are done: in forked processes, each with its own connection, or in the caller's."""

import gc
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import Protocol, TypeVar

from bicrawl_lib import process_memory, spare_cores
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.fetch.domains import site_of
from bicrawl_lib.lang.identify import identifier_for
from bicrawl_lib.lang.languages import classifiers
from bicrawl_lib.lang.words import words
from bicrawl_lib.rounds import stages
from bicrawl_lib.settings import Settings
from bicrawl_lib.store.database import OUTAGES, Database, UnreachableError, cause_of

T = TypeVar("T")
Job = Callable[[Database], T]


class Submit(Protocol):
    def __call__(self, job: Job[T], /) -> Future[T]: ...


class OutageError(Exception):
    """The database went away under a worker. Its own error can't be sent between processes."""


def warm_up(settings: Settings) -> None:
    """Load the code and the models once, for all the workers that are forked from this process."""
    process_memory.keep_freed()
    for stage in stages.BY_NAME.values():
        stage.load()
    classifiers.model()
    identifier_for(settings.wanted)
    for pair in settings.pairs:
        Lexicon.load(pair, word_list=settings.word_list_for(pair)).warm_up()
    for language in settings.wanted.languages:
        words("é", language)
    site_of("example.org")


def _start(processes: int) -> None:
    spare_cores.serve_parent()
    spare_cores.allow(processes)
    # There are more workers than cores. So one that wakes doesn't push another out, with all that it has in the caches.
    with suppress(AttributeError, OSError):  # not Linux
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


@cache
def _connection(url: str) -> Database:
    """A worker's own, for as long as it lives: a new one starts with cold caches on the server."""
    return Database(url)


def _work(url: str, job: Job[T]) -> T:
    try:
        with process_memory.giving_back():
            return job(_connection(url))
    except (*OUTAGES, UnreachableError) as error:
        raise OutageError(cause_of(error)) from None


@contextmanager
def forked(url: str, count: int) -> Iterator[Submit]:
    gc.freeze()  # or the collector would copy the models' pages into each worker
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (count,))
    try:
        pool.submit(int).result()  # forks them all, while no thread of this process is at work
        yield lambda job: pool.submit(_work, url, job)
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()  # all that they did is committed, or will be done again
        pool.shutdown(cancel_futures=True)
        gc.unfreeze()


def at_once(db: Database, job: Job[T]) -> Future[T]:
    done: Future[T] = Future()
    done.set_result(job(db))
    return done
