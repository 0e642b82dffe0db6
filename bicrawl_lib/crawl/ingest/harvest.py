"""Gathers what responses give: pages, links, alternates and counts. A commit stores a batch, whole or not at all.

Only its links may be stored ahead of it.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from bicrawl_lib.crawl.ingest.page_links import Discovery, Found, Noted
from bicrawl_lib.crawl.ingest.reading import HEADERS, NEEDS_RENDERING, Reading
from bicrawl_lib.crawl.links import revisits
from bicrawl_lib.crawl.seeds import adding
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.extract import metadata
from bicrawl_lib.extract.licences import licence
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.fetch.opt_outs import SITE_OPT_OUT
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.store import link_queue, links, page_versions, pages, references, rounds, scans, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Link, Visit
from bicrawl_lib.store.page_versions import NewText
from bicrawl_lib.store.pages import Body, Page
from bicrawl_lib.store.references import Outlinks
from bicrawl_lib.store.sites import Activity, Site

BATCH_BYTES = 16_000_000
BATCH_PAGES = 1000
MAX_OUTLINKS_PER_PAGE = 5000
MAX_IMAGES_PER_PAGE = 50
BYTES_PER_BLOCK = 200
# Cookies and the like are nobody's business in an exported archive; these describe the body as it is stored.
_KEPT_HEADERS = ("content-language", "last-modified", "etag", *HEADERS)


class SeedMove(NamedTuple):
    seed: Link
    heir: str | None  # where it redirects to, if that is to be a seed too


@dataclass
class _Batch:
    seed_moves: list[SeedMove] = field(default_factory=list)
    pages: list[NewText] = field(default_factory=list)
    fetched: list[Link] = field(default_factory=list)  # their due time depends on whether their text changed
    visits: list[Visit] = field(default_factory=list)
    outlinks: list[Outlinks] = field(default_factory=list)
    activity: dict[int, Activity] = field(default_factory=dict)
    counts: rounds.Counts = field(default_factory=Counter)
    size: int = 0

    def on(self, site_id: int) -> Activity:
        """A site that has any is handed to the detector."""
        return self.activity.get(site_id) or self.activity.setdefault(site_id, Activity(site_id))


class Harvest:
    def __init__(
        self, db: Database, scope: Scope, round_id: int, stage: str, *, keep_links: bool = True, rereading: bool = False
    ) -> None:
        self.db, self.scope, self.round_id, self.stage, self.keep_links = db, scope, round_id, stage, keep_links
        self.rereading = rereading  # the pages come from the store, and are stored again even if their text is the same
        self.batch = _Batch()
        self.discovery = Discovery(scope)

    @property
    def full(self) -> bool:
        return self.batch.size > BATCH_BYTES or len(self.batch.pages) > BATCH_PAGES

    def count(self, site_id: int, outcome: str, times: int = 1) -> None:
        self.batch.counts[site_id, outcome] += times

    def add_page(self, site: Site, link: Link, response: Response, reading: Reading, fetched_at: datetime) -> None:
        document = reading.document
        targets = self.discovery.resolve(reading)
        outside = self.discovery.follow(site, link, reading, targets) if reading.follow else []
        if self.keep_links and not self.rereading and (outside or link.state != "new"):
            self.batch.outlinks.append(Outlinks(link.id, outside[:MAX_OUTLINKS_PER_PAGE], link.seed))
        keys = [0] * len(document.blocks)
        for at, href in document.targets.items():
            keys[at] = target.name.twin_key if (target := targets.get(href)) else 0
        images = [source.partition("?")[0].rpartition("/")[2] for source in document.images[:MAX_IMAGES_PER_PAGE]]
        content = Content.of(document.blocks, keys, images)
        content.keys = document.keys
        headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
        page = Page(
            *(link.id, site.id, link.url, link.folder, link.twin_key, fetched_at, reading.text_hash),
            size=sum(map(len, content.texts)) + BYTES_PER_BLOCK * len(content.texts),
            title="" if reading.opted_out else reading.title,
            published=reading.published,
            licence=licence(document),
            machine_translated=reading.translator.machine,
            plug_in=reading.translator.plug_in,
            unusable=reading.unusable,
            opted_out=reading.opted_out,
            shell=reading.unusable == NEEDS_RENDERING,
            offered=metadata.offered_languages(document),
            scans=document.scans,
        )
        body = Body(headers, b"" if reading.opted_out else response.body, content)
        by_host = reading.opted_out and SITE_OPT_OUT in headers
        self.batch.pages.append(NewText(page, body, reading.language, by_host))
        self.batch.size += len(response.body)
        self.count(site.id, reading.unusable or "page")

    def _add_links(self, found: Found) -> list[Link]:
        kept = found.links if self.keep_links else []
        new = links.add(self.db, kept)
        added = list({link.id: link for link in kept if link.id in new}.values())
        rounds.count(self.db, self.round_id, "filter", Counter((link.site_id, "new link") for link in added))
        for link in added:
            if link.sitemap:  # sitemaps can be endless too
                self.batch.on(link.site_id).dry_pages += 1
        return added

    def _make_due(self, found: Found) -> list[Link]:
        due = link_queue.note_changes(self.db, found.sitemap_dates) + links.hurry(self.db, found.urgent)
        for site_id, keys in sorted(found.twin_keys.items()):
            due += links.hurry_twins(self.db, site_id, keys, self.scope.wanted.languages)
        return due

    def commit_links(self) -> list[Link]:
        """Store only the links, ahead of their pages. Returns those that became due. Not while there are seed_moves."""
        found = self.discovery.take()
        with self.db.begin():
            return self._add_links(found) + self._make_due(found)

    def commit(self) -> list[Link]:
        """Store the batch. Returns the links that became due."""
        found, db, live = self.discovery.take(), self.db, self.stage == "crawl"
        with db.begin():
            added = self._add_links(found)
            batch, noted, self.batch, self.discovery.noted = self.batch, self.discovery.noted, _Batch(), Noted()
            scans.keep_text(db, [one[:2] for one in batch.pages if one.page.scans], retry=self.rereading)
            aside = set() if self.rereading else page_versions.set_aside(db, batch.pages, live=live)
            changed = pages.save(
                db, [one[:2] for one in batch.pages if one.page.id not in aside], force=self.rereading, live=live
            )
            batch.visits += [
                revisits.after_new_version(link)
                if link.id in aside
                else revisits.after_fetch(link, changed=link.id in changed)
                for link in batch.fetched
            ]
            for seed, url in batch.seed_moves:
                heirs = adding.pass_on(db, self.scope, seed, url)
                for link in added:
                    link.seed |= link.id in heirs
            links.record(db, batch.visits)
            links.respell(db, noted.respelt)
            modified = self._make_due(found)
            pages.note_redirects(
                db, [link.id for link, _ in batch.visits if link.redirect_to is not None and link.state != "failed"]
            )
            references.save_alternates(db, noted.alternates)
            references.save_outlinks(db, batch.outlinks)
            for page, *_ in batch.pages:
                batch.on(page.site_id).dry_pages += changed.get(page.id, False)
            if batch.activity:
                sites.note_activity(db, [batch.activity[site_id] for site_id in sorted(batch.activity)], crawled=live)
            rounds.count(db, self.round_id, "filter", noted.counts)
            rounds.count(db, self.round_id, self.stage, batch.counts)
        return added + modified
