"""A page keeps its last good version: a new one replaces it at once if it is plainly an edit, or when it has lasted.

The crawl stores each changed text beside the old one. They are compared here, once all of a site's new versions are in,
since a wall shows best in that several pages turn into it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from bicrawl_lib.batches import batches
from bicrawl_lib.cleaning.boilerplate import boilerplate_in
from bicrawl_lib.crawl.links import revisits
from bicrawl_lib.crawl.text_outlines import ALIKE_SHARE, Outline, size
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.fetch.urls import identity
from bicrawl_lib.store import link_queue, links, page_versions, pages, rounds, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.page_versions import Version
from bicrawl_lib.store.sites import Site

# An edit puts at least this much in the place of what it takes away, unless that is only this share of the page.
REPLACED_SHARE = 0.6
SMALL_LOSS = 0.2
# A page without a twin has no pairs to lose, and its stored text may be a notice.
REPLACED_SHARE_WITHOUT_TWIN = 0.25
# New text is not the page's own if this much of it is new on other pages too.
SHARED_SHARE = 1 / 3
# Text on this many pages is the site's: a footer, or a notice.
MANY_PAGES = 3
OTHER_PAGES = 30
PAGES_AT_ONCE = 200


@dataclass
class _Change:
    """Lines are held by their hashes, each with its size."""

    version: Version
    whole: int  # the size of the stored text
    lost: dict[int, int]
    added: dict[int, int]
    title: int | None  # if it is new
    copies_a_page: bool
    as_before: bool  # it is much like the version at the last visit

    @property
    def keeps_half(self) -> bool:
        return 2 * sum(self.lost.values()) <= self.whole


class _Changes:
    """What a site's new versions have lost and gained."""

    def __init__(self, db: Database, site: Site) -> None:
        self._db, self._site, self._boilerplate = db, site, sites.boilerplate(db, site.id)
        self.all = [
            change
            for batch in batches(page_versions.of_site(db, site.id), PAGES_AT_ONCE)
            for change in self._compare(batch)
        ]
        self._losers = Counter(line for change in self.all for line in change.lost)
        # Pages that lost the same lines are copies of one page, or had one line put right, so they count once.
        self._gainers: defaultdict[int | None, set[int]] = defaultdict(set)
        for change in (change for change in self.all if change.lost):
            loss = hash(frozenset(change.lost))
            for line in (*change.added, change.title):
                self._gainers[line].add(loss)
        self._gainers.pop(None, None)

    @cached_property
    def _other_pages(self) -> dict[int, Outline]:
        ids = [
            identity(self._site.entry_url),
            *(page.id for page in pages.recent(self._db, self._site.id, OTHER_PAGES)),
        ]
        return {page_id: Outline.of(Content(**stored)) for page_id, stored in pages.contents(self._db, ids)}

    def _outline(self, stored: Content, *, links: bool) -> Outline:
        return Outline.of(stored, None, boilerplate_in(stored, self._boilerplate), links=links)

    def _compare(self, batch: list[Version]) -> Iterator[_Change]:
        ids = [version.id for version in batch]
        stored, texts = dict(pages.contents(self._db, ids)), page_versions.contents(self._db, ids)
        for version in batch:
            # A listing has little but links. Beside an article, they change with no change to its text.
            with_links, (content, earlier) = not version.twins, texts[version.id]
            old = self._outline(Content(**stored[version.id]), links=with_links)
            new, start = self._outline(content, links=with_links), Outline.of(content)
            others = (outline for page_id, outline in self._other_pages.items() if page_id != version.id)
            yield _Change(
                version,
                size(old.lines),
                {hash(line): size([line]) for line in old.lines - new.lines},
                {hash(line): size([line]) for line in new.lines - old.lines},
                hash(("title", new.title)) if new.title and new.title != old.title else None,
                old.share_in(new) < 0.5 and bool(start.lines) and any(start.likeness(x) >= ALIKE_SHARE for x in others),
                earlier is None or version.opted_out or start.likeness(Outline.of(earlier)) >= ALIKE_SHARE,
            )

    def own(self, change: _Change, pages: int) -> int:
        """The size of its new text; 0 if that is much like what this many pages have newly."""
        added = sum(change.added.values())
        shared = sum(n for line, n in change.added.items() if len(self._gainers[line]) >= pages)
        alike = shared >= SHARED_SHARE * added or (len(self._gainers[change.title]) >= pages and shared > 0)
        return (
            0 if alike or change.copies_a_page or change.version.text_hash == self._site.catch_all else added - shared
        )

    def is_edit(self, change: _Change) -> bool:
        if not change.lost and (change.whole or not change.version.opted_out):
            return True
        if not (own := self.own(change, 2)):
            return False
        lost = sum(n for line, n in change.lost.items() if self._losers[line] < MANY_PAGES)
        if not change.version.twins and not change.version.opted_out:
            return self._site.probing or own >= REPLACED_SHARE_WITHOUT_TWIN * lost
        # An error page that says noindex is easily as long as a short article, and an opt-out deletes for good.
        plausible = change.keeps_half or not (change.version.opted_out or change.version.other_language)
        return plausible and (own >= REPLACED_SHARE * lost or sum(change.lost.values()) <= SMALL_LOSS * change.whole)


def _behind(db: Database, site: Site, walls: list[int]) -> list[int]:
    """The site's new pages whose first version is one of these pages' walls."""
    shown = [Outline.of(content) for content, _ in page_versions.contents(db, walls[:OTHER_PAGES]).values()]
    return [
        page_id
        for batch in batches(pages.unseen(db, site.id), PAGES_AT_ONCE)
        for page_id, stored in pages.contents(db, batch)
        if (first := Outline.of(Content(**stored))).lines
        and any(first.title == wall.title and first.likeness(wall) >= SHARED_SHARE for wall in shown)
    ]


def settle(db: Database, site: Site, round_id: int) -> list[int]:
    """Let each version that the crawl has just brought replace its page, or move its clock on. Returns their ids."""
    changes = _Changes(db, site)
    doubtful = {change.version.id for change in changes.all if not changes.is_edit(change)}
    fresh = [change for change in changes.all if not change.version.judged]
    by_id, visits = links.by_id(db, [change.version.id for change in fresh]), []
    edited, waiting = list[int](), list[int]()
    for change in fresh:
        version, link = change.version, by_id.get(change.version.id)
        # Twins change together, or one's new text would be set against the other's old.
        waits = version.id in doubtful or (
            bool(change.lost) and not version.opted_out and not doubtful.isdisjoint(version.twins)
        )
        if link:
            waits = waits and not revisits.lasts(
                link, "opted out" if version.opted_out else "changed", anew=not change.as_before
            )
            visits.append(
                revisits.after_doubt(link, None)
                if waits
                else revisits.after_edit(link, rewritten=not change.keeps_half)
            )
        (waiting if waits else edited).append(version.id)
    with db.begin():
        held = set(waiting)
        walls = [
            change.version.id
            for change in fresh
            if change.added and not changes.own(change, 2) and change.version.id in held
        ]
        link_queue.start_over(db, pages.drop_unseen(db, _behind(db, site, walls) if walls else []))
        page_versions.accept(db, edited)
        page_versions.hold(db, waiting, [c.version.id for c in fresh if changes.own(c, MANY_PAGES)])
        links.record(db, visits)
        rounds.count(db, round_id, "detect", {(site.id, "doubted page"): len(waiting)})
    return edited + waiting
