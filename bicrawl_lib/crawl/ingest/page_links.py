"""The links that pages and sitemaps give within their site, each with its priority and its expected language."""

import re
from collections import Counter
from dataclasses import dataclass, field

from bicrawl_lib.crawl.ingest.reading import Reading
from bicrawl_lib.crawl.sites.scope import Scope, Target, foreign_folder
from bicrawl_lib.fetch.script_text_urls import version_in
from bicrawl_lib.fetch.sitemaps import Sitemap
from bicrawl_lib.fetch.urls import clean, origin_of
from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang.identify import identifier_for
from bicrawl_lib.store import rounds
from bicrawl_lib.store.link_queue import Modified
from bicrawl_lib.store.links import Link, Priority
from bicrawl_lib.store.references import Alternate
from bicrawl_lib.store.sites import Site

MAX_LINKS_PER_PAGE = 50_000  # as many as a sitemap may hold
# Each further sitemap waits for this many pages of a folder, so that a probe isn't spent on them.
SITEMAP_STEP = 40
# Pages that are fetched to see whether a section marked as a third language really is in one.
FOREIGN_SAMPLE = 3
# Links that this task has already sent to the database. Forgetting them only costs a wasted insert.
REMEMBERED_LINKS = 500_000
REMEMBERED_FOLDERS = 200
REMEMBERED_HREFS = 1000
_ABOUT_LANGUAGES = re.compile(
    r"translat|language|i18n|l10n|locali[sz]|international|bilingual|双语|雙語", re.IGNORECASE
)
_FILE = re.compile(r"(?i)\.(?:pdf|docx)(?:\?|$)")
_FOLDER = re.compile(r"[^?#]*/")


@dataclass
class Found:
    """What may make links due, and has yet to be stored."""

    links: list[Link] = field(default_factory=list)
    urgent: list[int] = field(default_factory=list)  # perhaps known already, and waiting their turn
    twin_keys: dict[int, list[int]] = field(default_factory=dict)  # by site, of pages whose twins are to be hurried
    sitemap_dates: list[Modified] = field(default_factory=list)
    sites: set[int] = field(default_factory=set)  # those that it is about


@dataclass
class Noted:
    """The rest, which no choice of the next request waits for."""

    respelt: list[Link] = field(default_factory=list)
    alternates: list[Alternate] = field(default_factory=list)
    counts: rounds.Counts = field(default_factory=Counter)


class Discovery:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.found, self.noted = scope, Found(), Noted()
        self._identifier = identifier_for(scope.wanted)
        self._seen: dict[int, str] = {}
        self._resolved: dict[tuple[str, str], dict[str, Target | None]] = {}
        self._resolved_by = scope.target  # which is replaced when a parameter is dropped
        self._versions: set[tuple[int, int]] = set()
        self._urged: set[int] = set()
        self._places: Counter[tuple[int, int]] = Counter()

    def take(self) -> Found:
        found, self.found = self.found, Found()
        if len(self._seen) > REMEMBERED_LINKS:
            for memory in (self._seen, self._places, self._urged):
                memory.clear()
        return found

    def add_link(
        self, site: Site, target: Target, priority: Priority, source: Link, language: str | None = None
    ) -> None:
        """Add a link within the site. Without a marker in its URL, it is expected to be in `language`."""
        if priority == Priority.URGENT and target.id not in self._urged:
            self._urged.add(target.id)
            self.found.urgent.append(target.id)
            self.found.sites.add(site.id)
        if target.id in self._seen:
            if self._seen[target.id] != target.url and origin_of(target.url) == origin_of(source.url):
                self._seen[target.id] = target.url
                self.noted.respelt += self.scope.links(target, site.id, priority)
            return
        self._seen[target.id] = target.url
        if target.refusal:
            self.noted.counts[site.id, target.refusal] += 1
            return
        for link in self.scope.links(target, site.id, priority, source.id):
            link.language = link.language or language
            if priority != Priority.URGENT:
                self._places[site.id, link.folder] += 1
                # A marker can mislead, so the first few of a third language come in their turn.
                last = self.scope.wanted.foreign(link.language) and self._places[site.id, link.folder] > FOREIGN_SAMPLE
                link.priority = Priority.FOREIGN if last else priority
                link.place = self._places[site.id, link.folder]
            self.found.links.append(link)
        self.found.sites.add(site.id)

    def seek_twins(self, link: Link) -> None:
        self.found.twin_keys.setdefault(link.site_id, []).append(link.twin_key)
        self.found.sites.add(link.site_id)

    def add_sitemap_link(self, site: Site, url: str, source: Link | None, *, redirected: bool = False) -> None:
        """A sitemap that has no `source` is only a guess. On another site, it must be one that robots.txt names."""
        target = self.scope.target(url)
        if target.site != site.name:  # its own site may have a link to it too
            target = target._replace(id=hash64(f"{site.name} {target.id}"))
        named = source and (redirected or not source.sitemap or self.scope.site_of(source.url) == target.site)
        if (target.site == site.name or named) and target.site not in self.scope.banned and target.id not in self._seen:
            self._seen[target.id] = url
            self._places[site.id, target.folder] += 1
            link = Link(
                target.id, site.id, url, None, Priority.PROMISING, target.folder, 0, source.id if source else None
            )
            link.sitemap, link.place = True, SITEMAP_STEP * self._places[site.id, target.folder]
            self.found.links.append(link)
            self.found.sites.add(site.id)

    def add_sitemap(self, site: Site, source: Link, sitemap: Sitemap) -> None:
        markers, wanted = self.scope.markers, self.scope.wanted
        for url in sitemap.sitemaps:
            self.add_sitemap_link(site, url, source)
        for entry in sitemap.entries:
            target = self.scope.target(entry.url)
            if target.site != site.name:
                continue
            tags = {url: markers.language(tag) for tag, url in entry.alternates.items() if tag != "x-default"}
            self.add_link(site, target, Priority.PROMISING if tags else Priority.NEW, source, tags.get(entry.url))
            if entry.modified:
                self.found.sitemap_dates.append(Modified(target.id, entry.modified))
                self.found.sites.add(site.id)
            for url, language in tags.items():
                twin = self.scope.target(url)
                ours = language in wanted and not wanted.foreign(tags.get(entry.url))
                if ours and twin.id != target.id and twin.site == site.name:
                    self.add_link(site, twin, Priority.PROMISING, source, language)
                    self.noted.alternates.append(Alternate(target.id, twin.id, site.id, "sitemap"))

    def resolve(self, reading: Reading) -> dict[str, Target | None]:
        """The target of each href. Most depend only on the page's folder, and its neighbours repeat them."""
        base = reading.base
        folder = found[0] if (found := _FOLDER.match(base)) else base
        encoding = reading.document.encoding
        if len(self._resolved) > REMEMBERED_FOLDERS or self._resolved_by is not self.scope.target:
            self._resolved, self._resolved_by = {}, self.scope.target
        known = self._resolved.setdefault((folder, encoding), {})
        if len(known) > REMEMBERED_HREFS:
            known.clear()
        targets: dict[str, Target | None] = {}
        for written, _, _, _ in reading.document.anchors[:MAX_LINKS_PER_PAGE]:
            page = written.partition("#")[0] if "#" in written else written
            if page in known:
                targets[written] = known[page]
            elif written not in targets:
                href = page.strip()
                own = href[:1] == "?" or (":" in href and "://" not in href)
                url = href and clean(href, base if own else folder, encoding)
                targets[written] = self.scope.target(url) if url else None
                if not own:
                    known[page] = targets[written]
        return targets

    def _rare_script(self, text: str) -> str | None:
        scripts = map(self._identifier.scripts.__getitem__, self.scope.wanted.rare)
        return next((script.language for script in scripts if not script.latin and script.runs.search(text)), None)

    def _follow_version(self, site: Site, link: Link, reading: Reading, targets: dict[str, Target | None]) -> None:
        """The pages that a version links to keep the language in the same way. A shared dictionary is read once."""
        version = version_in(link.url) if "#" in link.url else None
        if version and (site.id, reading.text_hash) not in self._versions:
            self._versions.add((site.id, reading.text_hash))
            for target in filter(None, (targets.get(a.href) for a in reading.document.anchors if a.follow)):
                if target.site == site.name and not target.refusal and not _FILE.search(target.url):
                    self.add_link(site, self.scope.target(version.of(target.url)), Priority.PROMISING, link)

    def follow(self, site: Site, link: Link, reading: Reading, targets: dict[str, Target | None]) -> list[str]:
        """Add the page's links within its site, and its alternates. Returns its links to other sites."""
        markers, wanted = self.scope.markers, self.scope.wanted
        # From a page that is marked with its language, an unmarked URL leads to the site's default one.
        marked = self.scope.target(link.url).name.language
        inherited = (wanted.rare[0] if marked == wanted.common else wanted.common) if marked in wanted else None
        foreign = wanted.foreign(reading.language) or (wanted.foreign(marked) and reading.language not in wanted.rare)
        self._follow_version(site, link, reading, targets)
        outside: dict[str, None] = {}
        for href, text, tag, follow in reading.document.anchors:
            target = targets.get(href)
            if target is None or not follow or target.id == link.id:
                continue
            offered = markers.language(tag) if tag and tag != "x-default" else markers.switch(text)
            if offered is None and self._seen.get(target.id) == target.url and target.site == site.name:
                continue  # most links
            if offered in wanted and not foreign:
                evidence = "hreflang" if tag else "language switch"
                if target.site == site.name:
                    self.noted.alternates.append(Alternate(link.id, target.id, site.id, evidence))
                elif tag and not text:  # a <link>: an <a> with hreflang may lead to any partner
                    self.noted.alternates.append(
                        Alternate(link.id, target.id, site.id, evidence, target.url, target.site)
                    )
            if target.site != site.name:
                outside[target.url] = None
            elif wanted.foreign(offered):
                self.add_link(
                    site,
                    target._replace(folder=foreign_folder(tag.lower() or str(offered))),
                    Priority.NEW,
                    link,
                    offered,
                )
            elif offered:
                self.add_link(site, target, Priority.URGENT, link, offered)
            elif foreign and not target.name.language:
                self.add_link(site, target, Priority.FOREIGN, link)
            elif not text.isascii() and (rare := self._rare_script(text)):
                self.add_link(site, target, Priority.PROMISING, link, rare)
            elif _ABOUT_LANGUAGES.search(f"{text} {target.url}"):
                self.add_link(site, target, Priority.PROMISING, link, inherited or reading.language)
            else:
                self.add_link(site, target, Priority.NEW, link, inherited or reading.language)
        return list(outside)
