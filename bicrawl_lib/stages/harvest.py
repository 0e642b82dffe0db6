"""Gathers what responses give: pages, links, alternates and counts. One commit stores a batch, whole or not at all."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from bicrawl_lib.mining.content import Content
from bicrawl_lib.stages import revisits, seeds
from bicrawl_lib.stages.frontier import FOREIGN_SAMPLE
from bicrawl_lib.stages.reading import RENDERED, Reading
from bicrawl_lib.stages.scope import Scope, Target, foreign_folder
from bicrawl_lib.store import links, pages, references, rounds, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Link, Priority
from bicrawl_lib.store.pages import Body, Page
from bicrawl_lib.store.references import Alternate
from bicrawl_lib.text import declarations
from bicrawl_lib.text.identify import OTHER, identifier
from bicrawl_lib.web.fetch import Response
from bicrawl_lib.web.sitemaps import Sitemap
from bicrawl_lib.web.urls import clean, origin_of

BATCH_BYTES = 16_000_000
BATCH_PAGES = 1000
MAX_LINKS_PER_PAGE = 50_000  # as many as a sitemap may hold
# Each further sitemap waits for this many pages of a folder, so that a probe isn't spent on them.
SITEMAP_STEP = 40
MAX_OUTLINKS_PER_PAGE = 5000
MAX_IMAGES_PER_PAGE = 50
BYTES_PER_BLOCK = 200
# Links that this task has already sent to the database. Forgetting them only costs a wasted insert.
REMEMBERED_LINKS = 500_000
# Cookies and the like are nobody's business in an exported archive; these describe the body as it is stored.
_KEPT_HEADERS = (
    "content-type",
    "content-language",
    "last-modified",
    "etag",
    "x-robots-tag",
    "tdm-reservation",
    RENDERED,
)
_ABOUT_LANGUAGES = re.compile(
    r"translat|language|i18n|l10n|locali[sz]|international|bilingual|双语|雙語", re.IGNORECASE
)
_FOLDER = re.compile(r"[^?#]*/")


class Site(Protocol):
    id: int
    name: str


@dataclass
class _Batch:
    links: list[Link] = field(default_factory=list)
    moved_seeds: list[tuple[str, Link]] = field(default_factory=list)  # where each seed redirects to
    urgent: list[int] = field(default_factory=list)  # perhaps known already, and waiting their turn
    respelt: list[Link] = field(default_factory=list)
    pages: list[tuple[Page, Body]] = field(default_factory=list)
    fetched: list[Link] = field(default_factory=list)  # their due time depends on whether their text changed
    visits: list[tuple[Link, float]] = field(default_factory=list)
    alternates: list[Alternate] = field(default_factory=list)
    outlinks: list[tuple[int, list[str], bool]] = field(default_factory=list)
    sitemap_dates: list[dict[str, object]] = field(default_factory=list)
    activity: defaultdict[int, dict[str, int]] = field(
        default_factory=lambda: defaultdict(lambda: {"probed": 0, "dry_pages": 0})
    )
    counts: rounds.Counts = field(default_factory=Counter)
    link_counts: rounds.Counts = field(default_factory=Counter)
    sites_with_links: set[int] = field(default_factory=set)
    size: int = 0


class Harvest:
    def __init__(
        self, db: Database, scope: Scope, round_id: int, stage: str, *, keep_links: bool = True, rereading: bool = False
    ) -> None:
        self.db, self.scope, self.round_id, self.stage, self.keep_links = db, scope, round_id, stage, keep_links
        self.rereading = rereading  # the pages come from the store, and are stored again even if their text is the same
        self.batch = _Batch()
        self._identifier = identifier(scope.settings.languages)
        self._seen: dict[int, str] = {}
        self._urged: set[int] = set()
        self._places: Counter[tuple[int, int]] = Counter()

    @property
    def full(self) -> bool:
        return self.batch.size > BATCH_BYTES or len(self.batch.pages) > BATCH_PAGES

    def count(self, site_id: int, outcome: str) -> None:
        self.batch.counts[site_id, outcome] += 1

    def add_link(self, site: Site, target: Target, priority: int, source: Link, language: str | None = None) -> None:
        """Add a link within the site. Without a mark in its URL, it is expected to be in `language`."""
        if priority == Priority.URGENT:
            self.batch.urgent.append(target.id)
        if target.id in self._seen:
            if priority == Priority.URGENT and target.id not in self._urged:
                self._urged.add(target.id)
                self.batch.sites_with_links.add(site.id)
            if self._seen[target.id] != target.url and origin_of(target.url) == origin_of(source.url):
                self._seen[target.id] = target.url
                self.batch.respelt += self.scope.links(target, site.id, priority)
            return
        self._seen[target.id] = target.url
        if target.refusal:
            self.batch.link_counts[site.id, target.refusal] += 1
            return
        for link in self.scope.links(target, site.id, priority, source.id):
            link.language = link.language or language
            if priority != Priority.URGENT:
                self._places[site.id, link.folder] += 1
                # A mark can mislead, so the first few of a third language come in their turn.
                last = link.language == OTHER and self._places[site.id, link.folder] > FOREIGN_SAMPLE
                link.priority = Priority.FOREIGN if last else priority
                link.priority += self._places[site.id, link.folder]
            self.batch.links.append(link)
        self.batch.sites_with_links.add(site.id)

    def add_sitemap_link(self, site: Site, url: str, source: Link | None) -> None:
        """A sitemap that has no `source` is only a guess."""
        target = self.scope.target(url)
        if target.site == site.name and target.id not in self._seen:
            self._seen[target.id] = url
            self._places[site.id, target.folder] += 1
            priority = Priority.PROMISING + SITEMAP_STEP * self._places[site.id, target.folder]
            link = Link(
                target.id, site.id, url, None, priority, target.folder, 0, source.id if source else None, sitemap=True
            )
            self.batch.links.append(link)
            self.batch.sites_with_links.add(site.id)

    def add_sitemap(self, site: Site, source: Link, sitemap: Sitemap) -> None:
        naming = self.scope.naming
        for url in sitemap.sitemaps:
            self.add_sitemap_link(site, url, source)
        for entry in sitemap.entries:
            target = self.scope.target(entry.url)
            if target.site != site.name:
                continue
            tags = {url: naming.language(tag) for tag, url in entry.alternates.items() if tag != "x-default"}
            self.add_link(site, target, Priority.PROMISING if tags else Priority.NEW, source, tags.get(entry.url))
            if entry.modified:
                self.batch.sitemap_dates.append({"id": target.id, "crawled_at": entry.modified})
                self.batch.sites_with_links.add(site.id)
            for url, language in tags.items():
                twin = self.scope.target(url)
                if OTHER not in (language, tags.get(entry.url)) and twin.id != target.id and twin.site == site.name:
                    self.add_link(site, twin, Priority.PROMISING, source, language)
                    self.batch.alternates.append(Alternate(target.id, twin.id, site.id, "sitemap"))

    def add_page(self, site: Site, link: Link, response: Response, reading: Reading, fetched_at: datetime) -> None:
        document = reading.document
        targets = self._resolve(reading)
        outside = self._follow(site, link, reading, targets) if reading.follow else []
        if self.keep_links and not self.rereading and (outside or link.state != "new"):
            self.batch.outlinks.append((link.id, outside[:MAX_OUTLINKS_PER_PAGE], link.seed))
        keys = [0] * len(document.blocks)
        for at, href in document.targets.items():
            keys[at] = target.name.twin_key if (target := targets.get(href)) else 0
        images = [source.partition("?")[0].rpartition("/")[2] for source in document.images[:MAX_IMAGES_PER_PAGE]]
        content = Content.of(document.blocks, keys, images)
        headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
        page = Page(
            *(link.id, site.id, link.url, link.folder, link.twin_key, fetched_at, reading.text_hash),
            size=sum(map(len, content.texts)) + BYTES_PER_BLOCK * len(content.texts),
            title="" if reading.opted_out else reading.title,
            published=reading.published,
            licence=declarations.licence(document, targets),
            machine_translated=reading.machine_translated,
            unusable=reading.unusable,
        )
        body = Body(headers, b"", Content.of([])) if reading.opted_out else Body(headers, response.body, content)
        self.batch.pages.append((page, body))
        self.batch.size += len(response.body)
        self.count(site.id, reading.unusable or "page")

    def _resolve(self, reading: Reading) -> dict[str, Target | None]:
        """The target of each href. Most depend only on the page's folder, which lets its neighbours hit the cache."""
        base = reading.base
        folder = found[0] if (found := _FOLDER.match(base)) else base
        targets: dict[str, Target | None] = {}
        for anchor in reading.document.anchors[:MAX_LINKS_PER_PAGE]:
            if anchor.href not in targets:
                href = anchor.href.partition("#")[0].strip()
                url = href and clean(href, base if href[0] == "?" or ":" in href else folder, reading.document.encoding)
                targets[anchor.href] = self.scope.target(url) if url else None
        return targets

    def _follow(self, site: Site, link: Link, reading: Reading, targets: dict[str, Target | None]) -> list[str]:
        """Add the page's links within its site, and its alternates. Returns its links to other sites."""
        naming, rare, common = self.scope.naming, self._identifier.rare, self._identifier.common
        # From a page that is marked with its language, an unmarked URL leads to the site's default one.
        marked = self.scope.target(link.url).name.language
        inherited = {rare.language: common.language, common.language: rare.language}.get(marked or "")
        foreign = reading.language == OTHER or (marked == OTHER and reading.language != rare.language)
        outside: dict[str, None] = {}
        for href, text, tag, follow in reading.document.anchors:
            target = targets.get(href)
            if target is None or not follow or target.id == link.id:
                continue
            offered = naming.language(tag) if tag and tag != "x-default" else naming.switch(text)
            if offered not in (None, OTHER) and not foreign:
                evidence = "hreflang" if tag else "language switch"
                if target.site == site.name:
                    self.batch.alternates.append(Alternate(link.id, target.id, site.id, evidence))
                elif tag and not text:  # a <link>: an <a> with hreflang may lead to any partner
                    self.batch.alternates.append(
                        Alternate(link.id, target.id, site.id, evidence, target.url, target.site)
                    )
            if target.site != site.name:
                outside[target.url] = None
            elif offered == OTHER:
                self.add_link(site, target._replace(folder=foreign_folder(tag.lower())), Priority.NEW, link, OTHER)
            elif offered:
                self.add_link(site, target, Priority.URGENT, link, offered)
            elif self._seen.get(target.id) == target.url:
                continue
            elif foreign and not target.name.language:
                self.add_link(site, target, Priority.FOREIGN, link)
            elif not text.isascii() and not rare.latin and rare.runs.search(text):
                self.add_link(site, target, Priority.PROMISING, link, rare.language)
            elif _ABOUT_LANGUAGES.search(f"{text} {target.url}"):
                self.add_link(site, target, Priority.PROMISING, link, inherited or reading.language)
            else:
                self.add_link(site, target, Priority.NEW, link, inherited or reading.language)
        return list(outside)

    def commit(self) -> list[Link]:
        """Store the batch. Returns the links that became due."""
        batch, self.batch, db = self.batch, _Batch(), self.db
        if len(self._seen) > REMEMBERED_LINKS:
            self._seen.clear()
            self._places.clear()
            self._urged.clear()
        found = batch.links if self.keep_links else []
        with db.begin():
            changed = pages.save(db, batch.pages, force=self.rereading)
            batch.visits += [(link, revisits.after_fetch(link, changed=link.id in changed)) for link in batch.fetched]
            new = links.add(db, found)
            for url, seed in batch.moved_seeds:
                heirs = seeds.add(db, self.scope, [url], redirected_from=seed)
                for link in found:
                    link.seed |= link.id in heirs
            links.respell(db, batch.respelt)
            links.record(db, batch.visits)
            modified = links.note_changes(db, batch.sitemap_dates) + links.hurry(db, batch.urgent)
            pages.mark_vanished(db, [link.id for link, _ in batch.visits if link.state == "redirected"])
            references.save_alternates(db, batch.alternates)
            references.save_outlinks(db, batch.outlinks)
            for page, _ in batch.pages:
                batch.activity[page.site_id]["dry_pages"] += changed.get(page.id, False)
            for link in found:
                if link.sitemap and link.id in new:  # sitemaps can be endless too
                    batch.activity[link.site_id]["dry_pages"] += 1
            if batch.activity:
                activity = [{"id": site, **facts} for site, facts in sorted(batch.activity.items())]
                sites.note_activity(db, activity, crawled=self.stage == "crawl")
            added = list({link.id: link for link in found if link.id in new}.values())
            batch.link_counts.update((link.site_id, "new link") for link in added)
            rounds.count(db, self.round_id, "filter", batch.link_counts)
            rounds.count(db, self.round_id, self.stage, batch.counts)
        return added + modified
