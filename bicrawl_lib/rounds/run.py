"""Runs rounds on this machine, one after another, with a process for each bucket."""

import math
import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.message_wording import either
from bicrawl_lib.rounds import stages, tasks, workers
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import rounds, sites
from bicrawl_lib.store.database import OUTAGES, Database, UnreachableError, cause_of

RUN_LOCK = "run"
BUSY = "Another bicrawl run is at work on this home. Wait for it"
# A database that goes away is waited for this long, and this many times in one run.
OUTAGE_SECONDS = 60
MOST_OUTAGES = 3
WATCH_SECONDS = 1.0
# A bucket's sites are detected and mined in this many parts, so that a busy bucket doesn't leave cores idle.
PARTS = 4

# Called with a connection and the open round's id: about once a second, and when the round closes.
Watcher = Callable[[Database, int, bool], None]
# Where a bucket's pages come from. It returns what went wrong without stopping it.
Source = tasks.BucketStage[list[str] | None]


class Summary(NamedTuple):
    """What a run did."""

    added: int  # sentence pairs
    retired: int
    pages: int
    seconds: float
    more: bool  # whether links were still due when it ended
    counts: Counter[tuple[str, str]]  # by stage and outcome


class RunError(BicrawlError):
    """A run has failed. What it found before is kept."""

    def __init__(self, failure: str, summary: Summary) -> None:
        super().__init__(
            failure + f" The {summary.added:,} new sentence pairs of this run are kept." * bool(summary.added)
        )
        self.summary = summary


class _Pools(NamedTuple):
    gather: Sequence[workers.Submit]  # a process for each bucket, as crawlers mostly wait; it knows its sites' URLs
    digest: workers.Submit  # no more than there are cores, as each has its own caches to fill
    digesters: int


class _Step(NamedTuple):
    """A part's next stage. Early stages and large parts go first, so that short jobs are left to fill the end."""

    stage: int  # in stages.DIGEST
    rank: int
    part: int


def _gather(settings: Settings, source: Source | None, round_id: int, bucket: int, db: Database) -> list[str]:
    return (tasks.on_bucket(db, settings, source, round_id, bucket) if source else None) or []


def _digest(settings: Settings, round_id: int, step: _Step, parts: int, db: Database) -> None:
    tasks.on_part(db, settings, stages.DIGEST[step.stage].load(), round_id, step.part, parts)


def _finish(settings: Settings, round_id: int, db: Database) -> tasks.Outcome:
    for stage in stages.ON_HOME:
        tasks.on_home(db, settings, stage.load(), round_id)
    return tasks.close(db, settings, round_id)


def _reconnect(url: str) -> Database:
    give_up = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return Database(url)
        except UnreachableError:
            if time.monotonic() > give_up:
                raise
            time.sleep(0.2)


class Run:
    """Rounds, one after another. It ends when nothing is due, or at its limit of rounds or of time."""

    def __init__(
        self,
        settings: Settings,
        *,
        most_rounds: int | None = None,
        duration: timedelta | None = None,
        refresh: bool = False,
        instead_of_crawling: Source | None = None,
    ) -> None:
        self.settings = settings
        self._rounds_left, self._refresh = most_rounds, refresh
        self._stop_at = None if duration is None else datetime.now(UTC) + duration
        self._source: Source | None = instead_of_crawling or stages.GATHER.load()
        self.crawls = instead_of_crawling is None
        self.problems: dict[str, None] = {}
        self.first_round: int | None = None
        self.more = False  # whether work was left when it ended
        self.started, self.outages = time.monotonic(), 0

    def summary(self, db: Database) -> Summary:
        """Of a run that has ended. If it failed, that is an error."""
        counts = rounds.totals(db, self.first_round or 0)
        pages, seconds = counts["crawl", "page"] + counts["read", "page"], time.monotonic() - self.started
        summary = Summary(counts["mine", "added"], counts["mine", "retired"], pages, seconds, self.more, counts)
        if failure := " ".join(self.problems) or (rounds.failure(db) if self.crawls else None):
            raise RunError(failure, summary)
        return summary

    def seconds_left(self) -> float:
        return max((self._stop_at - datetime.now(UTC)).total_seconds(), 0) if self._stop_at else math.inf

    def complete(self, url: str, watcher: Watcher = lambda *_: None) -> None:
        workers.warm_up(self.settings)
        crawlers = self.settings.crawlers
        cores = min(crawlers, os.cpu_count() or 1)
        while True:
            try:
                with ExitStack() as stack:
                    digest, *gather = (stack.enter_context(workers.forked(url, n)) for n in (cores, *[1] * crawlers))
                    self._rounds(stack.enter_context(_reconnect(url)), _Pools(gather, digest, cores), watcher)
                return
            except (*OUTAGES, workers.OutageError) as error:
                self.outages += 1
                if self.outages > MOST_OUTAGES:
                    raise BicrawlError(
                        f"The database keeps failing: {cause_of(error)}. Nothing stored is lost."
                    ) from None
            except BrokenProcessPool:
                raise BicrawlError("A crawler was killed, perhaps for lack of memory. Run again to carry on.") from None

    def complete_here(self, db: Database) -> None:
        """In this process, one bucket after another."""
        here = partial(workers.at_once, db)
        self._rounds(db, _Pools([here], here, 1), lambda *_: None)

    def _rounds(self, db: Database, pools: _Pools, watcher: Watcher) -> None:
        with db.lock(RUN_LOCK, busy=BUSY + either(", or see how it is doing with `bicrawl status`.", ".")):
            while self._rounds_left != 0 and self._round(db, pools, watcher):
                pass

    def _work(
        self, db: Database, pools: _Pools, watcher: Watcher, round_id: int, buckets: list[int], crawlers: int
    ) -> None:
        """Gather each bucket's pages, and digest its parts as soon as it has them."""
        gather = partial(_gather, self.settings, self._source, round_id)
        gathering = {pools.gather[b % len(pools.gather)](partial(gather, b)): b for b in buckets}
        digesting, waiting, parts = dict[Future[Any], _Step](), list[_Step](), PARTS * crawlers
        while gathering or digesting:
            for future in wait([*gathering, *digesting], WATCH_SECONDS, FIRST_COMPLETED).done:
                result = future.result()
                if future in gathering:
                    self.problems |= dict.fromkeys(result)
                    sizes = sites.parts_to_digest(db, parts, range(gathering.pop(future), parts, crawlers))
                    waiting += (_Step(0, -size, part) for part, size in sizes.items())
                elif (step := digesting.pop(future)).stage + 1 < len(stages.DIGEST):
                    waiting.append(step._replace(stage=step.stage + 1))
            waiting.sort(reverse=True)
            while waiting and len(digesting) < pools.digesters:
                step = waiting.pop()
                digesting[pools.digest(partial(_digest, self.settings, round_id, step, parts))] = step
            watcher(db, round_id, False)

    def _round(self, db: Database, pools: _Pools, watcher: Watcher) -> bool:
        settings, first = self.settings, self.first_round is None
        round_id = tasks.begin(
            db, settings, self._stop_at, first=first and self.crawls, everything=first and self._refresh
        )
        self.first_round = self.first_round or round_id
        buckets = tasks.allocate(db, settings, round_id)
        crawlers = rounds.get(db, round_id).crawlers
        if self._source and not self.crawls:
            buckets = list(range(crawlers))
        self._work(db, pools, watcher, round_id, buckets, crawlers)
        overtaken = rounds.get(db, round_id).closed  # by the DAG, so some buckets may have been passed over
        outcome = pools.digest(partial(_finish, settings, round_id)).result()  # where the round's words are known
        self.more = outcome.more and self.crawls
        watcher(db, round_id, True)
        if self._rounds_left is not None:
            self._rounds_left -= 1
        if not self.crawls:
            self._source = self._source if overtaken else None
            return overtaken or sites.any_pending(db)  # a page that lost its twin to a rival gets another look
        return self.more and self.seconds_left() > 0
