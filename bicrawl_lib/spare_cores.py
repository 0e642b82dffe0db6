"""Lends idle cores to a task that has many batches left. A site is one task's, and may be all of a round's work."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TypeVar

import psutil

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.store.database import Database

T = TypeVar("T")
R = TypeVar("R")

# A helper copies the memory that it touches, and what it has cached is lost. Less work than this doesn't repay that.
LEAST_SHARE_SECONDS = 0.25

_most_helpers = 0


def allow(processes: int) -> None:
    """Let this process's tasks use so many, at most. It must be safe to fork, and have the machine's cores."""
    global _most_helpers
    _most_helpers = min(processes, os.cpu_count() or 1) - 1


def serve_parent() -> None:
    """Ctrl-C is the parent's to handle; and if the parent is killed, its children must not work on."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent

    def follow() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


def _help(url: str, work: Callable[[Database, T], R], batches: Sequence[T], results: Connection) -> None:
    serve_parent()
    with suppress(Exception), Database(url) as db:
        results.send([work(db, batch) for batch in batches])


@contextmanager
def _helped(db: Database, work: Callable[[Database, T], R], batches: Sequence[T]) -> Iterator[Iterator[R]]:
    """The results of a helper. If it fails, they are worked out here, where an error can be raised."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    helper = multiprocessing.get_context("fork").Process(target=_help, args=(db.url, work, batches, theirs))

    def results() -> Iterator[R]:
        try:
            received = ours.recv()
        except (EOFError, OSError):
            received = (work(db, batch) for batch in batches)
        yield from received

    with ours, ExitStack() as stack:
        with theirs, suppress(OSError):  # no memory for another process
            helper.start()
            stack.callback(helper.join)
            stack.callback(helper.kill)
        yield results()


def _take_place(db: Database, places: Iterator[int], held: ExitStack) -> bool:
    """All of a home's tasks share the places for helpers: each takes memory and a connection."""
    for place in places:
        with suppress(BicrawlError):
            held.enter_context(db.lock(f"helper {place}", busy="taken"))
            return True
    return False


def _idle_seconds() -> float:
    """Of the cores that this process may run on."""
    cores = psutil.cpu_times(percpu=True)
    ours = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(cores))
    return sum(cores[core].idle for core in ours if core < len(cores))


def share_out(db: Database, work: Callable[[Database, T], R], batches: Sequence[T]) -> Iterator[R]:
    """The result of each batch, in order.

    `work` may run in a forked process. So it may only read, and only what is committed; and what it changes is lost.
    """
    done, ours, helped = 0, len(batches), list[Iterator[R]]()
    places = iter(range(_most_helpers))
    with ExitStack() as helpers:
        while done < ours:
            began, idle = time.monotonic(), _idle_seconds()
            result = work(db, batches[done])
            seconds, done = time.monotonic() - began, done + 1
            left = ours - done
            spare = min(round((_idle_seconds() - idle) / max(seconds, 0.01)), _most_helpers - len(helped))
            shares = min(spare + 1, left, int(left * seconds / LEAST_SHARE_SECONDS))
            for _ in range(shares - 1):
                if not _take_place(db, places, helpers):
                    break
                ours, end = ours - left // shares, ours
                helped.append(helpers.enter_context(_helped(db, work, batches[ours:end])))
            yield result
        for results in reversed(helped):
            yield from results
