"""The crawler of one bucket: it interleaves hosts, fetches on many threads, and commits as it goes."""

import heapq
import math
import queue
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any

from bicrawl_lib.crawl import budgets
from bicrawl_lib.crawl.host_turns import Turns
from bicrawl_lib.crawl.ingest.harvest import Harvest
from bicrawl_lib.crawl.schedule import Host, Schedule
from bicrawl_lib.crawl.session import Interrupted, Session, Steps
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.crawl.visits import Visitor
from bicrawl_lib.fetch.politeness import Origin
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import decisions, hosts, links, rounds
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.rounds import Round

# What a crash can cost, and how long a person's word can go unheard.
TICK_SECONDS = 1.0
# Errands that wait out a delay, for each thread. A search for a language holds a few pages meanwhile.
WAITING_PER_THREAD = 4


class _Brake:
    """What stops requests, also those that are under way. The fetching threads read it."""

    def __init__(self, db: Database, scope: Scope, round_id: int, seconds: float) -> None:
        self._db, self._scope, self._round_id = db, scope, round_id
        self._end, self._checked_at = time.time() + seconds, -math.inf
        self._banned: set[str] = set()
        self.on = False

    def check(self) -> None:
        if not self.on and time.monotonic() - self._checked_at >= TICK_SECONDS:
            self.on = rounds.is_stopped(self._db, self._round_id) or time.time() > self._end
            self._banned = decisions.banned(self._db)
            self._checked_at = time.monotonic()

    def stops(self, url: str) -> bool:
        return self.on or (bool(self._banned) and self._scope.site_of(url) in self._banned)


class _Loop:
    """Starts a turn for each host that is ready, and carries it on whenever its piece of work is done."""

    def __init__(self, session: Session, brake: _Brake) -> None:
        self._session, self._schedule, self._brake, self._turns = session, session.schedule, brake, Turns(session)
        self._threads = session.settings.threads
        self._pool = ThreadPoolExecutor(self._threads, "fetch")
        self._done: queue.SimpleQueue[tuple[Host, Steps[bool], Future[Any]]] = queue.SimpleQueue()
        self._under_way = 0
        self._waiting: list[tuple[float, int, Host, Steps[bool]]] = []  # a heap, by the time at which each goes on

    def run(self) -> None:
        try:
            while self._step():
                pass
            self._turns.wind_up()
        finally:
            self._brake.on = True
            self._pool.shutdown(wait=False, cancel_futures=True)

    def _wait(self) -> float | None:
        self._brake.on |= self._session.contact.outage is not None
        self._brake.check()
        full = self._under_way >= self._threads or len(self._waiting) >= WAITING_PER_THREAD * self._threads
        return None if self._brake.on or full else self._schedule.wait()

    def _resume(self) -> float | None:
        """Carry on with the coroutines whose wait is over. Returns the seconds until the next one's is."""
        while self._waiting and self._under_way < self._threads:
            if not self._brake.on and (left := self._waiting[0][0] - time.monotonic()) > 0:
                return left
            self._advance(*heapq.heappop(self._waiting)[2:], None)
        return None

    def _step(self) -> bool:
        session = self._session
        self._resume()
        while (wait := self._wait()) == 0:
            host = self._schedule.pop()
            self._advance(host, self._turns.take(host), None)
        wait = min(filter(None, (wait, self._resume())), default=None)
        idle = not self._under_way and wait is None
        if idle and not session.harvest.discovery.found.sites:
            return False
        if idle or session.harvest.full or time.time() - session.committed_at > TICK_SECONDS:
            session.commit()
            return True
        try:
            host, coroutine, work = self._done.get(timeout=min(wait or TICK_SECONDS, TICK_SECONDS))
        except queue.Empty:
            return True
        self._under_way -= 1
        self._advance(host, coroutine, work)
        return True

    def _advance(self, host: Host, coroutine: Steps[bool], done: Future[Any] | None) -> None:
        try:
            error = done and done.exception()
            work = coroutine.throw(error) if error else coroutine.send(done and done.result())
        except Interrupted:
            host.stopped = True
            self._schedule.close(host)
        except StopIteration as end:
            host.active = False
            (self._session.wake if end.value else self._schedule.close)(host)
        else:
            self._brake.check()  # reading the last answer may have taken long
            if callable(work):
                self._under_way += 1
                self._pool.submit(work).add_done_callback(lambda done: self._done.put((host, coroutine, done)))
            else:
                heapq.heappush(self._waiting, (time.monotonic() + work, id(coroutine), host, coroutine))


def crawl(db: Database, settings: Settings, round_: Round, bucket: int) -> None:
    """Fetch the bucket's due links, and those that they lead to within their sites, until a budget is spent."""
    seconds, most_seconds = budgets.seconds(settings, round_)
    frontiers, due = budgets.plan(db, settings, round_, bucket) if seconds > 0 and not round_.stopped else ([], [])
    if not frontiers:
        return
    scope, site_ids = Scope.of(db, settings), [frontier.site.id for frontier in frontiers]
    known = [Origin(**stored._asdict()) for stored in hosts.of_sites(db, site_ids)]
    brake = _Brake(db, scope, round_.id, most_seconds + settings.timeout.total_seconds())
    with closing(Visitor(scope, links.seed_urls(db), known, brake.stops)) as visitor, db.unflushed():
        schedule = Schedule(frontiers, seconds, most_seconds)
        session = Session(Harvest(db, scope, round_.id, "crawl"), visitor, frontiers, schedule)
        loop = _Loop(session, brake)
        for link in due:
            session.push(link)
        loop.run()
    budgets.wind_up(db, round_.id, frontiers)
    contact = session.contact
    rounds.note_contact(db, round_.id, contact.answers.total(), contact.silence, contact.outage)
