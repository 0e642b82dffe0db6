"""A host's turn: its rules, its probe's last look, or its next link."""

import time
from collections.abc import Iterator

from bicrawl_lib.crawl import answers
from bicrawl_lib.crawl.answers import Answer
from bicrawl_lib.crawl.connectivity import is_sound, reason_of
from bicrawl_lib.crawl.language_search import Search
from bicrawl_lib.crawl.recorder import Recorder
from bicrawl_lib.crawl.schedule import Host
from bicrawl_lib.crawl.session import Session, Steps
from bicrawl_lib.crawl.url_parameters import Parameters
from bicrawl_lib.crawl.walls import REFUSED, Trouble
from bicrawl_lib.fetch.politeness import OVERLOADED, server_of
from bicrawl_lib.fetch.responses import Failure, Kind, Response
from bicrawl_lib.fetch.urls import host_of
from bicrawl_lib.store import bugs, link_queue, sites
from bicrawl_lib.store.links import Link

# A host is left alone for the rest of the run after this many failures in a row, or timeouts or overloads in a round.
MOST_FAILURES = 10
MOST_TIMEOUTS = 3
MOST_OVERLOADS = 3
BUG = Failure("a bug in bicrawl")
# A probe is a sample of a site's text. So each short book's worth on a page counts as one more of its requests.
LETTERS_PER_REQUEST = 200_000


class Turns:
    def __init__(self, session: Session) -> None:
        self._session, self._client, self._db = session, session.client, session.db
        self._recorder = Recorder(session.harvest)
        self._trouble, self._parameters = Trouble(session), Parameters(session)
        self._spellings: dict[int, Iterator[str]] = {}
        self._last_looks: set[int] = set()
        for frontier in session.frontiers.values():
            if frontier.site.to_seek is not None and not frontier.site.blacklisted:
                self._last_looks.add(frontier.site.id)
                session.wake(session.schedule.host(server_of(frontier.site.entry_url), frontier))

    def wind_up(self) -> None:
        self._session.commit()
        self._trouble.wind_up()

    def take(self, host: Host) -> Steps[bool]:
        """Returns whether the host may have more to do. After a bug in its rules, nothing is asked of its site."""
        with bugs.contained(self._db, "crawl", host.site.id):
            return (yield from self._take(host))
        sites.update(self._db, host.site.id, to_seek=None)
        self._trouble.leave(host, reason=BUG.reason)
        return False

    def _take(self, host: Host) -> Steps[bool]:
        session, frontier, site = self._session, host.frontier, host.site
        if site.id in self._last_looks:
            yield from self._last_look(host)
            return True
        # A probe has few requests, so each is chosen in the light of the last page's links.
        unsaved = site.id in session.harvest.discovery.found.sites and frontier.budget > 0
        if unsaved and (site.probing or frontier.peek(host.name) is None):
            session.follow_links()
        while not host.stopped and (link := frontier.peek(host.name)):
            if self._trouble.spares(link):
                frontier.drop(link.id)
                continue
            if self._client.ready_at(host.name) > time.time():
                return True
            if self._client.origin(link.url).needs_robots:
                yield from session.read_rules(host, link.url, link)
                return True
            refusal = self._client.refusal(link.url.partition("#")[0])
            if refusal is None:
                frontier.take(link)
                with bugs.contained(self._db, "crawl", site.id, link.id, link.url) as met:
                    yield from self._visit(host, link)
                if met:
                    self._recorder.record(frontier, Answer(link, BUG))
                return True
            frontier.drop(link.id)
            if not self._respell(host, link, refusal):
                self._refuse(host, link, refusal)
        return False

    def _respell(self, host: Host, link: Link, failure: Failure) -> bool:
        """People type example.org for a site that answers only over https, or only with www."""
        if not link.seed or link.revisit_hours is not None or failure.kind not in (Kind.NO_SERVER, Kind.TIMEOUT):
            return False
        rest, typed = link.url.partition("://")[2], link.url
        bare = host_of(typed) == host.site.name and host_of(typed)[-1].isalpha()
        others = [f"https://{rest}", *([f"http://www.{rest}", f"https://www.{rest}"] if bare else []), typed]
        # The last is the typed one again, under which the failure is recorded.
        left = self._spellings.setdefault(link.id, iter(others if typed.startswith("http:") else []))
        if spelling := next(left, None):
            link.url = spelling
            self._session.push(link)
        return spelling is not None

    def _refuse(self, host: Host, link: Link, refusal: Failure) -> None:
        """robots.txt forbids the link, or could not be read."""
        session = self._session
        if not refusal.permanent or self._client.origin(link.url).robots_at >= session.started_at:
            self._note_contact(host, link, refusal)
        self._recorder.record(host.frontier, Answer(link, refusal))
        if not refusal.permanent and host.site.id not in session.contact.answers:
            self._give_up(host, refusal)

    def _give_up(self, host: Host, reply: Response | Failure) -> None:
        if host.name == server_of(host.site.entry_url) and not is_sound(reply):
            self._session.harvest.batch.on(host.site.id).down = True
        self._session.give_up(host, reason_of(reply))

    def _note_contact(self, host: Host, link: Link, reply: Response | Failure) -> None:
        session, site = self._session, host.site
        activity, answered = session.harvest.batch.on(site.id), site.id in session.contact.answers
        if is_sound(reply):
            session.contact.note_answer(site)
            if not answered and site.down:
                for failed in link_queue.retry_after_outage(self._db, site.id):
                    session.push(failed)
            activity.down = False if not answered else activity.down
        elif not answered and not link.sitemap:
            session.contact.note_silence(site, link, reply)
            activity.down = True if link.state == "fetched" or site.crawled_at is None else activity.down

    def _visit(self, host: Host, link: Link) -> Steps[None]:
        host.asked = True
        answer = yield from answers.get(self._session, host, link)
        reply, overloaded = answer.reply, answer.status in OVERLOADED
        self._note_contact(host, link, reply)
        if host.site.probing and answer.page:
            letters = sum(len(block.text) for block in answer.page.document.blocks)
            self._session.spend(host, letters // LETTERS_PER_REQUEST)
        if overloaded and link.id not in host.retried:
            host.retried.add(link.id)
            self._session.push(link)
        else:
            new = link.state == "new" and not link.sitemap
            self._trouble.note_retry(answer)
            self._recorder.record(host.frontier, answer)
            if new:
                yield from self._trouble.watch(host, answer)
            if new and answer.page and "?" in link.url and host.frontier.budget > 0:
                self._parameters.note(host.frontier, link.url, answer.page.text_hash)
        host.failures = 0 if is_sound(reply) and answer.status not in REFUSED else host.failures + 1
        host.timeouts += isinstance(reply, Failure) and reply.kind == Kind.TIMEOUT
        host.overloads = host.overloads + 1 if overloaded else 0
        if host.failures >= MOST_FAILURES or host.timeouts >= MOST_TIMEOUTS or host.overloads >= MOST_OVERLOADS:
            self._give_up(host, reply)

    def _last_look(self, host: Host) -> Steps[None]:
        """Search for the languages that the probe has not met. Then see that the site is still as it was."""
        session, site = self._session, host.site
        self._last_looks.remove(site.id)
        search = Search(session, host)
        yield from search.run()
        sound = True
        if site.probing and (control := search.control()):
            answer = yield from self._trouble.ask(host, control)
            self._note_contact(host, control, answer.reply)
            sound = yield from self._trouble.is_itself(host, answer)
        with self._db.begin():
            sites.update(self._db, site.id, to_seek=None)
            if sound:
                session.harvest.batch.on(site.id)
                search.conclude(self._recorder)
                session.commit()
            else:
                self._trouble.leave(host)
