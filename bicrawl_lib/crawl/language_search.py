"""Looks for a language where a person would, before a site is turned down for not having it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from bicrawl_lib.crawl import answers
from bicrawl_lib.crawl.answers import Answer
from bicrawl_lib.crawl.connectivity import is_sound
from bicrawl_lib.crawl.dictionary_search import DATA_FILE, Dictionaries, fills, likely_files
from bicrawl_lib.crawl.ingest.dictionaries import language_of
from bicrawl_lib.crawl.ingest.parsing import SHELL_LETTERS
from bicrawl_lib.crawl.ingest.reading import Reading, read
from bicrawl_lib.crawl.language_switches import SwitchFinder
from bicrawl_lib.crawl.recorder import Recorder
from bicrawl_lib.crawl.schedule import Host
from bicrawl_lib.crawl.session import Session, Steps
from bicrawl_lib.crawl.sites.scope import Target
from bicrawl_lib.crawl.sites.verdicts import LONGEST_PROBE, MOST_REQUESTS, PROBE_STEP
from bicrawl_lib.crawl.twin_urls import likely_twins
from bicrawl_lib.extract.blocks import LINK, TITLE
from bicrawl_lib.extract.html.parser import decode_html
from bicrawl_lib.fetch.redirects import Redirects
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.fetch.script_text_urls import Version, version_in
from bicrawl_lib.fetch.urls import clean
from bicrawl_lib.store import link_queue, pages, sites
from bicrawl_lib.store.links import Link, Priority

# Stored pages that are read for switches: the first ones of the probe.
PAGES = 4
# Requests: in all, and of each kind for one language.
ALLOWANCE = 45
SWITCHES = 6
RESOURCES = 6
GUESSES = 10
DICTIONARY_FILES = 4
MOST_FAILURES = 3
# Pages that only scripts lead to, which then become ordinary links.
HIDDEN_PAGES = 20
_TELLING = re.compile(r"(?i)lang|locale|i18n|translat|menu|nav|head|top|foot")
_LIBRARY = re.compile(
    r"(?i)jquery|bootstrap|modernizr|polyfill|popper|swiper|slick|carousel|lazy|analytics|gtag|highlight|prism|mathjax"
    r"|underscore|lodash|fontawesome|vendor|wp-includes|[/.-]lib[/.]"
)


class _Page(NamedTuple):
    link: Link
    response: Response
    reading: Reading


class Search:
    """It stores nothing until `conclude`: what it finds counts only if the site then proves to be in order."""

    def __init__(self, session: Session, host: Host) -> None:
        self._session, self._host, self._site, self._scope = session, host, host.site, session.scope
        self._budget = host.frontier.budget
        # The control comes on top.
        self._allowance = min(ALLOWANCE, MOST_REQUESTS - 2 - self._site.probed) if self._site.probing else ALLOWANCE
        self._tried: set[int] = set()
        self._resources: dict[str, Response | None] = {}
        self._dictionaries = Dictionaries(self._scope.wanted)
        self._rendered: Response | None = None
        self._hidden: dict[Target, None] = {}
        self._failures = 0
        self._replies: set[int | None] = set()
        self._found: list[Answer] = []
        entry = self._scope.target(self._site.entry_url)
        self._source = self._link(entry, None)
        first = [page.id for page in pages.recent(session.db, self._site.id)[: 3 * PAGES]] if self._site.to_seek else []
        self._pages: list[_Page] = []
        for raw in pages.raw_of(session.db, list(dict.fromkeys([entry.id, *first])) if first else []):
            response = Response(raw.url.partition("#")[0], 200, raw.headers, raw.body)
            if response.format == "html" and not version_in(raw.url) and len(self._pages) < PAGES:
                reading = read(response, self._scope.template(self._site.name), self._scope.wanted)
                self._pages.append(_Page(self._link(self._scope.target(raw.url), None), response, reading))

    def _link(self, target: Target, language: str | None) -> Link:
        name = target.name
        return Link(target.id, self._site.id, target.url, language, Priority.URGENT, target.folder, name.twin_key)

    @property
    def _spent(self) -> int:
        return self._budget - self._host.frontier.budget

    @property
    def _may_ask(self) -> bool:
        return self._spent < self._allowance and self._failures < MOST_FAILURES

    def control(self) -> Link | None:
        """A stored page to ask again, unless both the probe and the search ended as they do on a site in order."""
        if self._replies == {404} and not link_queue.ended_in_trouble(self._session.db, self._site.id):
            return None
        return link_queue.control(self._session.db, self._site.id, ())

    def run(self) -> Steps[None]:
        if self._pages:
            if front := self._scope.front(self._source.url):
                self._hidden[front] = None
            for language in self._site.to_seek or ():
                yield from self._seek(language)

    def _seek(self, language: str) -> Steps[None]:
        """The cheap ways come first: the pages as they are, their scripts, likely URLs, dictionaries, a browser."""
        finders = {page.link.id: SwitchFinder(self._scope.markers, language) for page in self._pages}
        for page in self._pages:
            finders[page.link.id].read_html(_text(page.response))
            if (yield from self._follow(page, finders[page.link.id], language)):
                return
        front, finder = self._pages[0], finders[self._pages[0].link.id]
        left = RESOURCES
        for page in self._pages:  # the front page may be only a doorway
            while left and (fresh := (yield from self._read_resource(page, finders[page.link.id]))) is not None:
                left -= fresh
                if (yield from self._follow(page, finders[page.link.id], language)):
                    return
        codes = [code for its in finders.values() for code in its.hints.codes if not code.isdigit()]
        twins = likely_twins(self._scope.markers, front.link.url, language, codes)[:GUESSES]
        for page in [page for page in self._pages[1:] if self._scope.target(page.link.url).name.language][:1]:
            twins += likely_twins(self._scope.markers, page.link.url, language, codes)[:2]
        if (yield from self._try(front, twins, language, named=False)):
            return
        has_switch = any(its.hints.has_switch for its in finders.values())
        if (yield from self._seek_dictionaries(front, finder, language, has_switch=has_switch)):
            return
        if finder.hints.writes_links and (rendered := (yield from self._render(front))):
            finder.read_html(_text(rendered), written=True)
            if (yield from self._follow(front, finder, language)):
                return
        switched = next((page for page in self._pages if finders[page.link.id].hints.has_switch), None)
        if switched and (version := (yield from self._use_switch(switched, language))):
            # Where scripts write the text in any language, the stored page is no twin for it.
            known = switched.reading
            if known.language not in (None, language) and 2 * _size(known) < _size(version):
                yield from self._use_switch(switched, str(known.language))

    def _seek_dictionaries(self, page: _Page, finder: SwitchFinder, language: str, *, has_switch: bool) -> Steps[bool]:
        """Whether the pages, their scripts or the files that those load have the language's texts, key by key."""
        wanted, shelf = self._scope.wanted, self._dictionaries
        for sought in (language, *(other for other in wanted.languages if other != language)):
            codes = [*islice(finder.hints.codes if sought == language else (), 2), sought]
            hrefs = likely_files(finder.hints, sought, codes, filter(self._resources.get, self._resources), wanted)
            urls = [url for href in hrefs if (url := clean(href, page.reading.base)) and url not in self._resources]
            for url in list(dict.fromkeys(urls))[:DICTIONARY_FILES]:
                yield from self._resource(page, url)
            sources = [known.response for known in self._pages]
            sources += [one for one in self._resources.values() if one and not _is_markup(one)]
            if not shelf.has(language, sources):
                return False
        # A library brings its own dictionaries. The site's have a switch, or fill its pages.
        unasked = has_switch or _size(page.reading) < SHELL_LETTERS
        shown = [(_text(known.response), known.reading.document.blocks) for known in self._pages]
        twins = [both for both in shelf.twins(language, sources) if unasked or fills(both[1], shown)]
        for one in chain.from_iterable(twins):
            link = self._link(self._scope.target(one.url), language_of(one.tag, wanted))
            if link.id not in self._tried:
                self._tried.add(link.id)
                reading = read(one.as_version, self._scope.template(self._site.name), wanted)
                self._found.append(Answer(link, one.as_version, reading))
        return bool(twins)

    def _use_switch(self, page: _Page, language: str) -> Steps[Reading | None]:
        """The page in the language, as the browser shows it. A switch may also turn out to lead to another URL."""
        session, link = (
            self._session,
            self._link(self._scope.target(Version("switch", language).of(page.link.url)), language),
        )
        if not (self._may_ask and self._may_render):
            return None
        shell = yield from session.request(self._host, link.url, partial(session.visitor.fetch, link))
        if (
            not isinstance(shell, Response)
            or shell.status != 200
            or not (shown := (yield from self._in_browser(link, shell)))
        ):
            return None
        reading = read(shown, self._scope.template(self._site.name), self._scope.wanted)
        if reading.language == language and not reading.translator.machine:
            self._found.append(Answer(link, shown, reading))
            return reading
        known = {anchor.href for anchor in page.reading.document.anchors}
        yield from self._try(
            page, [a.href for a in reading.document.anchors[::-1] if a.href not in known], language, named=True
        )
        return None

    def _resolve(self, page: _Page, hrefs: Iterable[str]) -> list[Target]:
        urls = (clean(href, page.reading.base, page.reading.document.encoding) for href in hrefs)
        targets = (self._scope.target(url) for url in urls if url)
        return [target for target in targets if target.site == self._site.name and not target.refusal]

    def _follow(self, page: _Page, finder: SwitchFinder, language: str) -> Steps[bool]:
        self._hidden |= dict.fromkeys(self._resolve(page, finder.hints.pages))
        return (yield from self._try(page, [*finder.hints.switches, *finder.hints.built()], language, named=True))

    def _try(self, page: _Page, hrefs: Iterable[str], language: str, *, named: bool) -> Steps[bool]:
        """Whether one of them leads to the language. A switch that a page `named` may want to know that page."""
        untried = [target for target in self._resolve(page, hrefs) if target.id not in self._tried]
        untried = [target for target in untried if not DATA_FILE.search(target.url)]
        chosen = untried[: SWITCHES if named else None]
        # Without a Referer a switch may have given an error page, so that alone is asked again.
        known = self._stored([target for target in chosen if not named or target.name.language])
        for first in chosen:
            for url in (redirects := Redirects(first.url)):
                target = self._scope.target(url)
                stored = target.id in (self._stored([target]) if redirects.followed else known)
                if stored or target.id in self._tried or not self._may_ask:
                    break
                self._tried.add(target.id)
                link = self._link(target, language)
                answer = yield from answers.get(self._session, self._host, link, page.link.url)
                self._failures += not is_sound(answer.reply)
                if not answer.redirect:
                    self._replies.add(answer.status)
                if answer.page and self._is_news(answer.page, language):
                    self._found.append(answer)
                    if answer.page.language == language or named:
                        return True
                    break
                self._session.harvest.count(self._site.id, "search")
                if answer.redirect and (onward := self._resolve(page, [answer.redirect.url])):
                    redirects.follow(onward[0].url)
        return False

    def _stored(self, targets: Sequence[Target]) -> set[int]:
        return {page.id for page in pages.glimpse(self._session.db, [t.id for t in targets])} if targets else set()

    def _is_news(self, page: Reading, language: str) -> bool:
        """Many sites give their front page, or a notice with their menu, for any URL."""
        if page.text_hash == self._site.catch_all:
            return False
        if page.language == language and all(page.text_hash != known.reading.text_hash for known in self._pages):
            return True
        return self._leads_on(page)

    def _leads_on(self, page: Reading) -> bool:
        """Whether it links to a page of the site that the probe has not met."""
        menus = {anchor.href for known in self._pages for anchor in known.reading.document.anchors}
        fresh = {anchor.href for anchor in page.document.anchors if anchor.follow} - menus
        urls = (clean(href, page.base) for href in fresh)
        targets = [self._scope.target(url) for url in urls if url and url != page.base]
        own = {target.id for target in targets if target.site == self._site.name and not target.refusal}
        return len(own) > len(pages.glimpse(self._session.db, own))

    def _read_resource(self, page: _Page, finder: SwitchFinder) -> Steps[bool | None]:
        """Read the likeliest script or menu that the finder has not seen, if any. Returns whether it cost a request."""
        hints, scope = finder.hints, self._scope
        unread = (href for href in hints.resources if href not in hints.read)
        hrefs = [href for href in unread if _TELLING.search(href.rpartition("/")[2]) or not _LIBRARY.search(href)]
        for href in sorted(hrefs, key=lambda href: not _TELLING.search(href.rpartition("/")[2])):
            hints.read.add(href)
            url = clean(href, page.reading.base)
            if url and scope.allows_resource(url, self._site.name) and (url in self._resources or self._may_ask):
                fresh = url not in self._resources
                if resource := (yield from self._resource(page, url)):
                    text = _text(resource)
                    finder.read_html(text, written=True) if _is_markup(resource) else finder.read_code(text)
                return fresh
        return None

    def _resource(self, page: _Page, url: str) -> Steps[Response | None]:
        if url not in self._resources and self._may_ask and self._scope.allows_resource(url, self._site.name):
            reply = yield from self._session.request(
                self._host, url, partial(self._session.client.get, url, any_type=True, referer=page.link.url)
            )
            self._session.harvest.count(self._site.id, "search")
            self._resources[url] = reply if isinstance(reply, Response) and reply.status == 200 else None
        return self._resources.get(url)

    @property
    def _may_render(self) -> bool:
        return self._scope.template(self._site.name).render is not False and self._session.visitor.can_render

    def _render(self, page: _Page) -> Steps[Response | None]:
        if self._rendered is None and self._spent < self._allowance and self._may_render:
            self._rendered = yield from self._in_browser(page.link, page.response)
        return self._rendered

    def _in_browser(self, link: Link, shell: Response) -> Steps[Response | None]:
        session, left, asked = self._session, self._allowance - self._spent, list[str]()

        def may_fetch(url: str) -> bool:
            if self._scope.site_of(url) != self._site.name:
                return True
            if allowed := len(asked) < left and self._scope.allows_resource(url, self._site.name):
                asked.append(url)
            return allowed

        reply = yield from session.request(
            self._host, link.url, partial(session.visitor.render, link, shell, may_fetch)
        )
        session.spend(self._host, len(asked))
        session.harvest.count(self._site.id, "search", len(asked))
        return reply if isinstance(reply, Response) else None

    def _like(self, found: Link) -> Iterator[Target]:
        """The twins of the stored pages, under the marker that this one has."""
        scope, marker = self._scope, self._scope.target(found.url).name.marker
        for page in pages.recent(self._session.db, self._site.id, LONGEST_PROBE) if marker and found.language else ():
            twins = map(scope.target, likely_twins(scope.markers, page.url, str(found.language), [marker]))
            key = scope.target(page.url).name.twin_key
            alike = (
                x for x in twins if x.name[1:] == (marker, key) and ("?" in x.url) == ("?" in found.url + page.url)
            )
            yield from islice(alike, 1)

    def conclude(self, recorder: Recorder) -> None:
        """Store what was found, and give the probe a further step for it."""
        site, frontier, discovery = self._site, self._host.frontier, self._session.harvest.discovery
        # Where a page that was found leads to no others, each must have its own switch.
        lone = [
            one.link
            for one in self._found
            if one.page and not version_in(one.link.url) and not self._leads_on(one.page)
        ]
        hidden = list(islice(self._hidden, HIDDEN_PAGES))
        for found in self._found:
            link = found.link
            discovery.add_link(site, self._scope.target(link.url), Priority.URGENT, self._source, link.language)
            frontier.drop(link.id)
            recorder.record(frontier, found)
        for target in [*hidden, *(twin for link in lone for twin in self._like(link))]:
            discovery.add_link(site, target, Priority.PROMISING, self._source)
        step = PROBE_STEP if self._found else max(site.probe_limit - site.probed, len(hidden) - 1)
        limit = max(site.probe_limit, min(site.probed + self._spent + step, LONGEST_PROBE))
        most = self._session.settings.round_pages
        frontier.budget = min(most, limit - site.probed if site.probing else most) - self._spent
        sites.update(self._session.db, site.id, sought=[*(site.sought or ()), *(site.to_seek or ())], probe_limit=limit)


def _is_markup(response: Response) -> bool:
    return response.body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def _size(page: Reading) -> int:
    return sum(len(block.text.encode()) for block in page.document.blocks if block.kind not in (LINK, TITLE))


def _text(response: Response) -> str:
    return decode_html(response.body, response.content_type, response.url)[0].decode()
