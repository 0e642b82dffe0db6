"""The folder policy: how many new pages each part of a site is worth, from what its latest pages have given."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bicrawl_lib.crawl.ingest.page_links import FOREIGN_SAMPLE
from bicrawl_lib.crawl.links.revisits import LONGEST_RETRY
from bicrawl_lib.lang.wanted import Wanted
from bicrawl_lib.store.folders import Yield
from bicrawl_lib.store.link_queue import Lot
from bicrawl_lib.store.links import NEXT_NIGHT, Link, Priority
from bicrawl_lib.store.sites import Site

# New pages a day from a folder that has given no page pair. This is what bounds a calendar or a faceted search.
BARREN_FOLDER_PAGES = 200
# A folder that has given pairs grows by this many pages in a round, or to three times its size.
FOLDER_STEP = 1000
VARIED_SHARE = 0.1
LEADS_PER_PAGE = 0.25
# The same for a spare folder: enough to notice when it starts to matter.
SPARE_FOLDER_PAGES = 10
LONELY_SHARE = 0.15
FEWEST_TO_TELL = 10
FOREIGN_SHARE = 0.1
# A site that gives this many new pages without one new page pair is a trap, or mined out. It gets a trickle.
MOST_DRY_PAGES = 3000
MOST_DRY_PAGES_ON_REQUEST = 20_000
DRY_TRICKLE = 200


class Wait(NamedTuple):
    """What becomes of the links that find a limit used up."""

    reason: str
    hours: float


THIRD_LANGUAGE = Wait("third language", LONGEST_RETRY)
BARREN = Wait("barren folder", NEXT_NIGHT)


@dataclass(slots=True)
class _Folder:
    pages: int = 0
    paired: int = 0
    paired_by_text: int = 0
    leads: int = 0
    wordings: int = 0
    recent: int = 0
    foreign: int = 0
    rare: int = 0
    # In this round:
    asked: int = 0
    answered: int = 0

    @property
    def is_foreign(self) -> bool:
        """Partly translated sections have pages in English too, so a few foreign ones are enough."""
        return not self.paired and self.pages >= FOREIGN_SAMPLE and self.foreign >= FOREIGN_SHARE * self.pages

    @property
    def is_archive(self) -> bool:
        """Its pages don't pair up themselves, but list those that do."""
        return not self.paired and self.leads >= LEADS_PER_PAGE * self.pages > 0

    @property
    def is_monotonous(self) -> bool:
        """Its pages differ only in their numbers, as a calendar's do. One in both languages even pairs up."""
        return self.pages >= FOLDER_STEP and self.wordings < VARIED_SHARE * self.pages

    @property
    def is_spare(self) -> bool:
        """On a matched site, nothing awaits such a folder's pages except those that are named as twins."""
        return not (self.rare or self.paired_by_text or self.is_archive)


def _is_matched(yields: Sequence[Yield], wanted: Wanted) -> bool:
    """Whether nearly all the site's pages have their twin, in each of the rarer languages."""
    pages, lonely = Counter[str](), Counter[str]()
    for its in yields:
        if its.language and its.language in wanted.rare:
            pages[its.language] += its.pages
            lonely[its.language] += its.pages - its.paired
    return min(pages.values(), default=0) >= FEWEST_TO_TELL and all(lonely[x] <= LONELY_SHARE * pages[x] for x in pages)


class Folders:
    def __init__(self, site: Site, yields: Sequence[Yield], wanted: Wanted, *, resumes: bool = False) -> None:
        """A crawl that `resumes` was cut off, so its site may only seem to have all its twins."""
        self._wanted, self._on_request = wanted, site.decision == "crawl"
        self._matched = not (self._on_request or resumes) and _is_matched(yields, wanted)
        self._folders: defaultdict[int, _Folder] = defaultdict(_Folder)
        for its in yields:
            folder = self._folders[its.folder]
            for name in ("pages", "paired", "paired_by_text", "leads", "wordings", "recent"):
                setattr(folder, name, getattr(folder, name) + getattr(its, name))
            folder.foreign += its.pages * wanted.foreign(its.language)
            folder.rare += its.pages * (its.language in wanted.rare)
        self.most_dry_pages = MOST_DRY_PAGES_ON_REQUEST if self._on_request else MOST_DRY_PAGES
        self._new_left = max(self.most_dry_pages - site.dry_pages, DRY_TRICKLE)
        if not site.dry_pages:  # a large site may go further without a new page pair, so that its rounds grow with it
            self._new_left += sum(its.paired for its in yields)
        self._sampled: set[Lot] = set()

    def _limit(self, link: Link) -> tuple[int, Wait]:
        """How many new pages of its folder this round may have asked for, when the link's turn comes."""
        folder = self._folders[link.folder]
        if link.priority == Priority.FOREIGN and folder.is_foreign:
            return 0, THIRD_LANGUAGE
        if self._matched and folder.is_spare and link.language in (self._wanted.common, None):
            return SPARE_FOLDER_PAGES - folder.recent, BARREN
        third = self._wanted.foreign(link.language)
        fruitful = folder.paired or folder.is_archive or (self._on_request and not third)
        if fruitful and not folder.is_monotonous:
            return max(FOLDER_STEP, 2 * folder.pages), BARREN
        left = BARREN_FOLDER_PAGES - folder.recent
        # The sample grows round by round, until the detector finds the third language in it.
        return min(left, FOREIGN_SAMPLE * max(folder.pages, 1)) if third else left, BARREN

    def admits(self, link: Link) -> bool:
        if link.state != "new":
            return True
        if self._new_left <= 0:
            return False
        return link.priority == Priority.URGENT or self._folders[link.folder].asked < self._limit(link)[0]

    def note_request(self, link: Link) -> None:
        if link.state == "new":
            self._new_left -= 1
            self._folders[link.folder].asked += 1
            if self._wanted.foreign(link.language):
                self._sampled.update(
                    Lot(link.folder, link.language, tier) for tier in (link.priority, Priority.FOREIGN)
                )

    def note_page(self, link: Link) -> None:
        self._folders[link.folder].answered += 1

    def used_up(self, links: Iterable[Link]) -> dict[Wait, set[Lot]]:
        """Of these due links, the lots that have no turn today."""
        lots: defaultdict[Wait, set[Lot]] = defaultdict(set)
        for link in links:
            if link.state == "new" and link.priority != Priority.URGENT and (limit := self._limit(link))[0] <= 0:
                lots[limit[1]].add(Lot(link.folder, link.language, link.priority))
        return lots

    def sampled_in_vain(self) -> set[Lot]:
        """The lots of third languages whose sample gave no page at all, so that the detector can't speak for them."""
        folders = self._folders
        return {
            x for x in self._sampled if folders[x.folder].asked >= FOREIGN_SAMPLE and not folders[x.folder].answered
        }
