"""What one crawler holds during a round, and the steps that all its coroutines share.

A coroutine is a generator that reads as straight code. It runs on the crawler's own thread, and yields each piece of
work that waits for the network, which a fetching thread then does; or the seconds that it has to wait.
"""

import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any, TypeVar

from bicrawl_lib.crawl.connectivity import Contact
from bicrawl_lib.crawl.frontier import Frontier
from bicrawl_lib.crawl.ingest import host_opt_outs
from bicrawl_lib.crawl.ingest.harvest import Harvest
from bicrawl_lib.crawl.links import revisits
from bicrawl_lib.crawl.schedule import Host, Schedule
from bicrawl_lib.crawl.visits import Visitor
from bicrawl_lib.fetch.politeness import MAX_WAIT_SECONDS, PAUSED, Origin, server_of
from bicrawl_lib.fetch.responses import Failure, Kind, Response
from bicrawl_lib.fetch.urls import clean
from bicrawl_lib.store import hosts, link_queue, pages
from bicrawl_lib.store.hosts import StoredOrigin
from bicrawl_lib.store.links import Link, Priority

T = TypeVar("T")
Steps = Generator[Callable[[], Any] | float, Any, T]

# Links that one site may add in a round, before it has to wait for the next.
MOST_NEW_LINKS = 200_000
# A proxy or a network that has worked in this round may only be restarting.
RETRY_SECONDS = (1, 2, 4)


class Interrupted(BaseException):
    """A coroutine can't go on, for no fault of its site. Its link stays due."""


class Session:
    def __init__(self, harvest: Harvest, visitor: Visitor, frontiers: Sequence[Frontier], schedule: Schedule) -> None:
        self.db, self.scope, self.settings = harvest.db, harvest.scope, harvest.scope.settings
        self.harvest, self.visitor, self.client, self.schedule = harvest, visitor, visitor.client, schedule
        self.frontiers = {frontier.site.id: frontier for frontier in frontiers}
        self.contact = Contact(self.settings.proxy, has_pages=pages.any_stored(self.db))
        self.committed_at = self.started_at = time.time()
        self._origins: dict[str, tuple[Origin, int, bool]] = {}  # to save: with its site, and whether its rules are new
        self._put_offs: list[Callable[[], int]] = []
        self._new_links: Counter[int] = Counter()

    def push(self, link: Link) -> None:
        frontier = self.frontiers[link.site_id]
        if (link.seed or not frontier.site.blacklisted) and (name := frontier.push(link)):
            self.wake(self.schedule.host(name, frontier), urgent=link.priority == Priority.URGENT)

    def wake(self, host: Host, *, urgent: bool = False) -> None:
        """Give the host a turn, or put it off if that would be too far away."""
        if host.active or host.stopped:
            return
        ready_at, now = self.client.ready_at(host.name), time.time()
        too_slow = ready_at - now > max(self.settings.round_time.total_seconds(), MAX_WAIT_SECONDS)
        if ready_at > now and (too_slow or self.client.paused_until(host.name) - now > MAX_WAIT_SECONDS):
            self._put_off(host, (ready_at - now) / 3600, PAUSED.reason, retry=False)
        else:
            self.schedule.add(host, ready_at, urgent=urgent)

    def give_up(self, host: Host, reason: str) -> None:
        """Leave the host alone for the rest of the run."""
        self._put_off(host, revisits.FIRST_RETRY, reason, retry=True)

    def _put_off(self, host: Host, hours: float, reason: str, *, retry: bool) -> None:
        host.stopped = True
        self.schedule.close(host)
        self.harvest.batch.on(host.site.id)
        self._put_offs.append(
            partial(link_queue.put_off_host, self.db, host.site.id, host.name, hours, reason, retry=retry)
        )

    def commit(self) -> None:
        if self.harvest.batch.activity or self.harvest.discovery.found.sites or self._origins:
            origins, self._origins = list(self._origins.values()), {}
            with self.db.begin():
                became_due = self.harvest.commit()
                hosts.save(self.db, [site_id for _, site_id, _ in origins], [_stored(o, new) for o, _, new in origins])
                while self._put_offs:
                    self._put_offs.pop()()
            self._take_up(became_due)
        self.committed_at = time.time()

    def follow_links(self) -> None:
        """Take up the links that were found. A probe asks after every page, and the rest can wait for the commit."""
        if self.harvest.batch.seed_moves:
            self.commit()
        else:
            self._take_up(self.harvest.commit_links())

    def _take_up(self, became_due: Sequence[Link]) -> None:
        for link in sorted(became_due, key=lambda link: link.priority + link.place):
            frontier = self.frontiers[link.site_id]
            if not frontier.has_taken(link.id):
                self._new_links[link.site_id] += 1
                if self._new_links[link.site_id] > MOST_NEW_LINKS:
                    frontier.budget = 0
                self.push(link)

    def spend(self, host: Host, requests: int) -> None:
        host.frontier.budget -= requests
        self.harvest.batch.on(host.site.id).probed += requests

    def _send(self, host: Host, url: str, work: Callable[[], T]) -> Steps[T]:
        """Do the work, and again for a while if it fails on our own side."""
        pauses = iter(RETRY_SECONDS if self.contact.answers else ())
        while True:
            delay = self.client.ready_at(server_of(url)) - time.time()
            if 0 < delay <= MAX_WAIT_SECONDS:  # after an earlier request of the same coroutine
                yield delay
            reply: T = yield work
            if not (isinstance(reply, Failure) and reply.ours):
                return reply
            if reply.kind == Kind.STOPPED or self.contact.outage:
                raise Interrupted
            if pause := next(pauses, None):
                yield pause
            elif self.contact.is_outage(host.site, reply):
                raise Interrupted
            else:
                return reply

    def request(self, host: Host, url: str, work: Callable[[], Response | Failure]) -> Steps[Response | Failure]:
        """Have the work fetch a URL of the host's site, under its origin's rules, and count the cost."""
        origin = self.client.origin(url)
        while origin.needs_robots:
            yield from self.read_rules(host, url)
        if refusal := self.client.refusal(url.partition("#")[0]):
            return refusal
        reply = yield from self._send(host, url, work)
        if origin.name not in self._origins:
            self._keep(host, origin, new_rules=False)
        self.spend(host, reply.requests if isinstance(reply, Response) else 1)
        return reply

    def read_rules(self, host: Host, url: str, source: Link | None = None) -> Steps[None]:
        """Read the next of an origin's files of rules. With a `source` for them, its sitemaps become links."""
        origin, site = self.client.origin(url), host.site
        # Before its tdmrep.json was first read, no opt-outs of an origin have been carried out.
        before, robots_due = origin.opt_outs if origin.tdmrep_at > 0 else None, origin.robots_due

        def read() -> Failure | None:
            self.client.read_robots(url)
            failure = origin.robots_failure
            if failure and failure.ours:
                origin.robots_failure = None
            return failure

        origin.robots_failure = yield from self._send(host, url, read)
        origin.requested_at = time.time()  # robots.txt may have redirected, to an origin that isn't saved
        self.spend(host, 1)
        host.frontier.budget += host.frontier.budget == 0  # or a budget of one would never reach a page
        if origin.opt_outs != before and (origin.opt_outs or before):
            self.commit()
            with self.db.begin():
                freed = host_opt_outs.apply(self.db, hosts.Server(site.id, server_of(url)), [origin.opt_outs])
                link_queue.ask_again(self.db, freed, 0)
        if not self._keep(host, origin, new_rules=True) or origin.robots_failure:
            return
        if source and robots_due and not site.blacklisted:
            declared = [found for text in origin.robots.sitemaps if (found := clean(text, url))]
            for sitemap in declared:
                self.harvest.discovery.add_sitemap_link(site, sitemap, source)
            if not declared and origin.robots.allows(guess := f"{origin.name}/sitemap.xml"):
                self.harvest.discovery.add_sitemap_link(site, guess, None)

    def _keep(self, host: Host, origin: Origin, *, new_rules: bool) -> bool:
        """Have the origin saved, unless it is another site's and only holds a sitemap."""
        if own := self.scope.site_of(origin.name) == host.site.name:
            self._origins[origin.name] = origin, host.site.id, new_rules
        return own


def _stored(origin: Origin, new_rules: bool) -> StoredOrigin:
    stored = StoredOrigin(*(getattr(origin, name) for name in StoredOrigin._fields))
    return stored if new_rules else stored._replace(robots_body=None, tdmrep_body=None)
