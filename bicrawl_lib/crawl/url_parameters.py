"""Learns which parameters of a site's URLs leave the text unchanged, such as a session id under an unknown name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from bicrawl_lib.crawl.frontier import Frontier
from bicrawl_lib.crawl.session import Session
from bicrawl_lib.crawl.sites.scope import parameters, without_parameters
from bicrawl_lib.store import links, pages, sites
from bicrawl_lib.store.links import Link, Priority
from bicrawl_lib.store.pages import Glimpse

REMEMBERED_TEXTS = 100_000
# The stored pages are examined after this many copies, and again each time that number has doubled.
FIRST_EXAMINATION = 4
# A parameter that selects a page also gives copies, where its values lead nowhere; but all with one text.
FEWEST_TEXTS = 2
# A short value may be a page's number, a language or a filter. It takes more texts, more values, and no exception.
FEWEST_TEXTS_FOR_SHORT = 3
FEWEST_SHORT_VALUES = 4
COMPARED = 10
_TOKEN = re.compile(r"(?=.*\d)[\w%.-]{8,}|[\w%.-]{16,}")


def is_idle(name: str, stored: Iterable[Glimpse], same_links: Callable[[Sequence[Glimpse]], bool]) -> bool:
    versions = defaultdict(list)
    for page in stored:
        versions[without_parameters(page.url, [name])].append(page)
    groups = [group for group in versions.values() if len(group) > 1]
    alike = [group for group in groups if len({page.text_hash for page in group}) == 1]
    alike = alike[:COMPARED] if all(map(same_links, alike[:COMPARED])) else []
    unlike = sum(len({page.text_hash for page in group}) > 1 for group in groups)
    texts = len({group[0].text_hash for group in alike})
    values = [value for group in groups for page in group if (value := parameters(page.url).get(name))]
    if all(map(_TOKEN.fullmatch, values)):
        return texts >= FEWEST_TEXTS and len(alike) >= 2 * unlike
    return texts >= FEWEST_TEXTS_FOR_SHORT and not unlike and max(map(len, alike)) >= FEWEST_SHORT_VALUES


class Parameters:
    def __init__(self, session: Session) -> None:
        self._session, self._db, self._scope = session, session.db, session.scope
        self._urls: dict[tuple[int, int], str] = {}
        self._copies: Counter[tuple[int, str]] = Counter()

    def note(self, frontier: Frontier, url: str, text_hash: int) -> None:
        """Take note of a page whose URL has a query."""
        if len(self._urls) > REMEMBERED_TEXTS:
            self._urls.clear()
        site = frontier.site
        earlier = self._urls.setdefault((site.id, text_hash), url)
        if earlier.partition("?")[0] != url.partition("?")[0]:
            return
        for name, _ in parameters(self._scope.target(url).url).items() - parameters(earlier).items():
            self._copies[site.id, name] += 1
            copies = self._copies[site.id, name]
            marks_language = self._twin_key(url) == self._twin_key(without_parameters(url, [name]))
            if copies >= FIRST_EXAMINATION and copies.bit_count() == 1 and not marks_language:
                self._session.commit()
                if is_idle(name, stored := pages.recent(self._db, site.id), self._same_links):
                    self._drop(frontier, name, stored)

    def _twin_key(self, url: str) -> int:
        return self._scope.markers.read(url).twin_key

    def _same_links(self, group: Sequence[Glimpse]) -> bool:
        """A text's hash may leave out its links, and they are all that the pages of a list differ in."""
        return len({tuple(stored["texts"]) for _, stored in pages.contents(self._db, [p.id for p in group[:3]])}) == 1

    def _drop(self, frontier: Frontier, name: str, stored: Sequence[Glimpse]) -> None:
        """Each link with the parameter gives way to one without."""
        db, site = self._db, frontier.site
        with db.begin():
            sites.update(db, site.id, idle_parameters=self._scope.drop_parameter(site.name, name))
            old = [link for link in links.containing(db, site.id, name) if name in parameters(link.url)]
            heirs = [heir for link in old for heir in self._without(link)]
            links.delete(db, [link.id for link in old])
            new = links.add(db, heirs)
            copies = [page.id for page in stored if self._scope.target(page.url).id != page.id]
            pages.drop_unseen(db, copies)
            pages.mark_vanished(db, copies)
        self._session.harvest.discovery.noted.counts[site.id, "idle parameter"] += len(old)
        for link in old:
            frontier.drop(link.id)
        for heir in {heir.id: heir for heir in heirs if heir.id in new}.values():
            self._session.push(heir)

    def _without(self, link: Link) -> list[Link]:
        return self._scope.links(self._scope.target(link.url), link.site_id, Priority.NEW, link.found_on)
