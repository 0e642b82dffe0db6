"""Which host a crawler turns to next, and when."""

import heapq
import time
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

from bicrawl_lib.crawl.frontier import Frontier
from bicrawl_lib.store.sites import Site

# A site's hosts are often one machine, so only so many are crawled at once. A probe must not be spread thin either.
OPEN_HOSTS = 16
OPEN_HOSTS_IN_A_PROBE = 3


@dataclass
class Host:
    name: str
    frontier: Frontier
    open: bool = False  # is one of those that its site is being crawled on
    active: bool = False  # has a turn under way, or a place in a queue
    stopped: bool = False
    asked: bool = False  # for a page, in this round
    failures: int = 0
    timeouts: int = 0
    overloads: int = 0
    retried: set[int] = field(default_factory=set)

    @property
    def site(self) -> Site:
        return self.frontier.site


class Schedule:
    """When more hosts are ready than can be served, probes and full crawls take turns.

    Full crawls are served in the order in which they became ready, and probes by rank: a few finished ones give
    pairs, where thousands of half-finished ones give none.
    """

    def __init__(self, frontiers: Sequence[Frontier], seconds: float, most_seconds: float) -> None:
        """It ends after `seconds`. To give a slow host its first turn, it goes on for up to `most_seconds`."""
        self._deadline, self._latest = time.time() + seconds, time.time() + most_seconds
        self._ranks = {frontier.site.id: rank for rank, frontier in enumerate(frontiers)}
        self._hosts: dict[tuple[int, str], Host] = {}
        self._order = count()
        self._resting: list[tuple[float, int, int, Host]] = []
        self._probes: list[tuple[int, int, Host]] = []
        self._crawls: deque[Host] = deque()
        self._probes_turn = True
        self._open: Counter[int] = Counter()
        self._closed: defaultdict[int, deque[Host]] = defaultdict(deque)

    def host(self, name: str, frontier: Frontier) -> Host:
        key = frontier.site.id, name
        return self._hosts.get(key) or self._hosts.setdefault(key, Host(name, frontier))

    def add(self, host: Host, ready_at: float, *, urgent: bool = False) -> None:
        """Give the host a turn, unless it has one."""
        if host.active or host.stopped:
            return
        host.active, site = True, host.site
        if not host.open:
            if self._open[site.id] >= (OPEN_HOSTS_IN_A_PROBE * (1 + urgent) if site.probing else OPEN_HOSTS):
                self._closed[site.id].append(host)
                return
            host.open = True
            self._open[site.id] += 1
        if not host.asked and ready_at + 1 < self._latest:
            self._deadline = max(self._deadline, ready_at + 1)
        heapq.heappush(self._resting, (ready_at, self._ranks[site.id], next(self._order), host))

    def close(self, host: Host) -> None:
        """The host has no more to do, for now. The next of its site takes its place."""
        if host.open:
            host.open = False
            self._open[host.site.id] -= 1
            if waiting := self._closed[host.site.id]:
                following = waiting.popleft()
                following.active = False
                self.add(following, 0, urgent=True)

    def wait(self) -> float | None:
        """Seconds until the next host's turn; None if none comes in time."""
        now = time.time()
        while self._resting and self._resting[0][0] <= now:
            _, rank, order, host = heapq.heappop(self._resting)
            if host.site.probing:
                heapq.heappush(self._probes, (rank, order, host))
            else:
                self._crawls.append(host)
        turn = now if self._probes or self._crawls else self._resting[0][0] if self._resting else self._deadline
        return turn - now if turn < self._deadline else None

    def pop(self) -> Host:
        """A host whose turn has come, as `wait` said."""
        self._probes_turn = not self._probes_turn
        if self._probes and (self._probes_turn or not self._crawls):
            return heapq.heappop(self._probes)[-1]
        return self._crawls.popleft()
