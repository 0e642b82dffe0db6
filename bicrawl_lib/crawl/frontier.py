"""One site's due links in one round, and which comes next."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from bicrawl_lib.crawl.folder_budgets import Folders
from bicrawl_lib.fetch.politeness import server_of
from bicrawl_lib.lang.wanted import Wanted
from bicrawl_lib.store.links import Link, Priority
from bicrawl_lib.store.sites import Site

# However many new links there are, one request in this many goes to a revisit that is due.
REVISIT_TURN = 4
_REVISITS = "revisits"
# Within a tier, lanes take turns.
_TIERS = {
    Priority.URGENT: 0,
    Priority.LISTING: 0,
    Priority.PROMISING: 1,
    Priority.NEW: 1,
    Priority.REVISIT: 2,
    Priority.FOREIGN: 3,
}


@dataclass(slots=True)
class _Lane:
    """A host's links in one rarer language, its revisits, or the rest."""

    heap: list[tuple[int, int, int]] = field(default_factory=list)  # rank, order of arrival, link id
    turns: int = 0


@dataclass(slots=True)
class _Queue:
    lanes: defaultdict[str, _Lane] = field(default_factory=lambda: defaultdict(_Lane))
    since_revisit: int = 0


class Frontier:
    def __init__(self, site: Site, budget: int, room: int, folders: Folders, wanted: Wanted) -> None:
        """It makes up to `budget` requests, and holds about `room` links; the rest wait in the database."""
        self.site, self.budget, self.folders = site, budget, folders
        self._wanted, self._rare, self._room = wanted, wanted.rare, room
        self._waiting: dict[int, Link] = {}
        self._done: set[int] = set()
        self._queues: defaultdict[str, _Queue] = defaultdict(_Queue)
        self._order = count()
        self._by_twin_key: defaultdict[int, list[Link]] = defaultdict(list)
        self._fetched_keys: set[int] = set()

    def _lane(self, link: Link) -> str:
        if link.priority == Priority.REVISIT:
            return _REVISITS
        return link.language if link.language and link.language in self._rare else self._wanted.common

    def push(self, link: Link) -> str | None:
        """Returns the link's host, if the link was taken in."""
        may_be_twin = link.state == "new" and not self._wanted.foreign(link.language)
        if may_be_twin and link.twin_key in self._fetched_keys:
            link.priority, link.place = Priority.URGENT, 0
        lane = self._lane(link)
        if len(self._waiting) >= self._room * (1 + (lane != self._wanted.common)) and link.priority != Priority.URGENT:
            return None
        if may_be_twin and link.id not in self._waiting:
            self._by_twin_key[link.twin_key].append(link)
        self._waiting[link.id] = link
        host = server_of(link.url)
        heapq.heappush(self._queues[host].lanes[lane].heap, (link.priority + link.place, next(self._order), link.id))
        return host

    def note_page(self, link: Link) -> bool:
        """The page's likely twins go next. Returns false if it may have one that this round has not met."""
        self.folders.note_page(link)
        if self._wanted.foreign(link.language):
            return True
        met, twins = link.twin_key in self._fetched_keys, self._by_twin_key.pop(link.twin_key, [])
        self._fetched_keys.add(link.twin_key)
        for twin in twins:
            if twin.id not in self._done:
                self.push(twin)
        return met or self.site.probing or any(twin.id != link.id for twin in twins)

    def _first(self, lane: _Lane) -> Link | None:
        while lane.heap:
            link = self._waiting.get(lane.heap[0][2])
            if link and self.folders.admits(link):
                return link
            self._waiting.pop(heapq.heappop(lane.heap)[2], None)
        return None

    def peek(self, host: str) -> Link | None:
        """The link that should be fetched next from the host."""
        queue, choices = self._queues[host], []
        for name, lane in queue.lanes.items() if self.budget > 0 else ():
            if link := self._first(lane):
                if name == _REVISITS and queue.since_revisit >= REVISIT_TURN - 1 and not self.site.probing:
                    return link
                choices.append((_TIERS[Priority(link.priority)], lane.turns, name == self._wanted.common, name, link))
        return min(choices)[-1] if choices else None

    def has_taken(self, link_id: int) -> bool:
        return link_id in self._done

    def drop(self, link_id: int) -> bool:
        """It is not to be fetched in its turn. Returns whether it was waiting for one."""
        self._done.add(link_id)
        return self._waiting.pop(link_id, None) is not None

    def take(self, link: Link) -> None:
        """The link is being fetched."""
        self.drop(link.id)
        self.folders.note_request(link)
        queue, lane = self._queues[server_of(link.url)], self._lane(link)
        queue.lanes[lane].turns += 1
        queue.since_revisit = 0 if lane == _REVISITS else queue.since_revisit + 1
