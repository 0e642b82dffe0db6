"""One site's stored pages, as the detector sees them. Each is described once, whatever the number of pairs."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from heapq import nsmallest
from operator import attrgetter
from typing import NamedTuple

from bicrawl_lib.batches import batches
from bicrawl_lib.cleaning.boilerplate import learn_boilerplate
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.fetch.script_text_urls import is_dictionary
from bicrawl_lib.lang.identify import identifier
from bicrawl_lib.lang.languages.codes import Tag
from bicrawl_lib.lang.variants import page_variant
from bicrawl_lib.pairing import mixed_pages
from bicrawl_lib.pairing.main_text import Prose
from bicrawl_lib.pairing.similarity import Sketcher
from bicrawl_lib.spare_cores import share_out
from bicrawl_lib.store import candidate_pages, descriptions, page_pairs, pages, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.descriptions import StoredPage, Terms
from bicrawl_lib.store.page_pairs import PagePair
from bicrawl_lib.store.sites import Site

# Waiting pages that one look takes: about 1 GB. The rest get the next.
MOST_AT_ONCE = 100_000
# On a large site, waiting pages are set against this many of the latest without a twin, or twice their own number.
LEAST_REACH = 8000
BYTES_AT_ONCE = 1_200_000
BOILERPLATE_SAMPLE = 300
# A site's boilerplate is learned again when this share of its pages has changed.
RELEARN_SHARE = 0.05
# A short text under this many different names is a "not found", login or challenge page.
PLACEHOLDER_COPIES = 4
PLACEHOLDER_LETTERS = 600
# Text kept in memory between describing pages and aligning them.
CACHED_BYTES = 40_000_000


def _by_size(stored: Sequence[StoredPage]) -> Iterator[list[StoredPage]]:
    return batches(stored, BYTES_AT_ONCE, lambda page: page.size + 1)


def _sketch(sketcher: Sketcher, wanted: Sequence[StoredPage], texts: dict[int, Prose]) -> list[Terms]:
    return [Terms(page.id, *sketcher.sketch(texts[page.id], str(page.language), page.published)) for page in wanted]


class _Described(NamedTuple):
    pages: list[StoredPage]
    dropped: Counter[str]  # their blocks, by reason
    terms: dict[str, list[Terms]]  # by pair


class SitePages:
    """A small site's pages are all read. Of a large one, only those that the waiting pages may be twins of."""

    def __init__(self, db: Database, scope: Scope, site: Site) -> None:
        self.db, self.scope, self.site = db, scope, site
        self.all: dict[int, StoredPage] = {}
        self._load(candidate_pages.waiting(db, site.id, MOST_AT_ONCE))
        self.waiting = list(self.all.values())
        self._reach = max(LEAST_REACH, 2 * len(self.waiting))
        newest = candidate_pages.newest(db, site.id, 2 * self._reach + 1)
        self._whole = len(newest) <= 2 * self._reach
        self._load(newest if self._whole else newest[: self._reach // 2])
        self.declared = candidate_pages.declared(db, [page.id for page in self.waiting])
        self._boilerplate = sites.boilerplate(db, site.id)
        self._cache: dict[int, Prose] = {}
        self._cached_bytes = 0
        self.dropped: Counter[str] = Counter()

    def _load(self, ids: Iterable[int]) -> None:
        if missing := set(ids) - self.all.keys():
            self.all |= {page.id: page for page in sorted(descriptions.load(self.db, missing), key=attrgetter("id"))}

    def _widen(self, pairs: Sequence[str]) -> None:
        db, site_id, waiting = self.db, self.site.id, self.waiting
        self._load(candidate_pages.namesakes(db, site_id, {page.twin_key for page in waiting}))
        self._load(page_id for declared in self.declared for page_id in declared[:2])
        candidate_pages.index_marks(db, site_id)
        self._load(candidate_pages.lonely_by_marks(db, site_id, pairs, [page.id for page in waiting]))
        for pair in pairs:
            self.page_pairs(pair, [page.id for page in waiting])
            self._load(candidate_pages.newest_lonely(db, site_id, pair, self._reach))

    def page_pairs(self, pair: str, ids: Collection[int]) -> list[PagePair]:
        """The live pairs of these pages. Their twins are read too."""
        found = page_pairs.live(self.db, pair, ids)
        self._load(page_id for page_pair in found for page_id in page_pair.ids)
        return found

    def prose(self, db: Database, ids: Collection[int]) -> dict[int, Prose]:
        found = {page_id: self._cache[page_id] for page_id in ids if page_id in self._cache}
        missing = [page_id for page_id in ids if page_id not in found]
        for page_id, stored in pages.contents(db, missing) if missing else ():
            found[page_id] = Prose(Content(**stored), self._boilerplate, self.scope.wanted)
            if self._cached_bytes < CACHED_BYTES:
                self._cached_bytes += self.all[page_id].size
                self._cache[page_id] = found[page_id]
        return found

    def describe(self, sketchers: Sequence[Sketcher]) -> None:
        """Work out and store the language and the terms of each waiting page. Then read its possible twins."""
        if not self.site.source:  # documents have no menus, and a clause that many repeat is worth having
            self._learn_boilerplate([page for page in self.waiting if page.changed])
        seen = {page.language for page in self.all.values()}
        for found in share_out(self.db, partial(self._described, sketchers, seen), list(_by_size(self.waiting))):
            self.all |= {page.id: page for page in found.pages}
            self.dropped += found.dropped
            with self.db.begin():
                descriptions.save(self.db, found.pages)
                for pair, rows in found.terms.items():
                    descriptions.add_terms(self.db, self.site.id, pair, rows)
        self.waiting = [self.all[page.id] for page in self.waiting]
        if not self._whole:
            self._widen([str(sketcher.lexicon.pair) for sketcher in sketchers])

    def _described(
        self, sketchers: Sequence[Sketcher], seen: set[str | None], db: Database, batch: list[StoredPage]
    ) -> _Described:
        texts, found = self.prose(db, [page.id for page in batch]), _Described(batch, Counter(), {})
        for page in batch:
            self._identify(page, texts[page.id])
            seen.add(page.language)
            found.dropped.update(texts[page.id].dropped if page.changed else ())
        for sketcher in sketchers:
            pair = sketcher.lexicon.pair
            # Most sites have one language. Their pages get terms only when the other shows up.
            if seen >= (ours := {pair.src, pair.tgt}) or not self._whole:
                found.terms[str(pair)] = _sketch(
                    sketcher, [p for p in batch if p.changed and p.language in ours], texts
                )
        return found

    def _learn_boilerplate(self, changed: Sequence[StoredPage]) -> None:
        anew = self._whole and len(changed) >= RELEARN_SHARE * len(self.all)
        if anew or len(changed) >= BOILERPLATE_SAMPLE // 3:
            # Ids are hashes, so the first are a fair sample, and much the same one each time.
            readable = (page for page in (self.all.values() if anew else changed) if not page.unusable)
            learned = learn_boilerplate(
                Content(**stored)
                for batch in _by_size(nsmallest(BOILERPLATE_SAMPLE, readable, key=attrgetter("id")))
                for _, stored in pages.contents(self.db, [page.id for page in batch])
            )
            # A redesign reaches a large site's stored pages a few at a time, so both frames are about.
            self._boilerplate = learned if anew else learned | self._boilerplate
            sites.update(self.db, self.site.id, boilerplate=sorted(self._boilerplate))

    def terms(self, sketcher: Sketcher, ids: Collection[int]) -> list[Terms]:
        """The terms of these pages, in the order of their ids. Those that are not stored yet are worked out."""
        pair = str(sketcher.lexicon.pair)
        found = {row.id: row for row in descriptions.terms(self.db, pair, ids)}
        missing = list(_by_size([self.all[page_id] for page_id in ids if page_id not in found]))
        for rows in share_out(
            self.db, lambda db, batch: _sketch(sketcher, batch, self.prose(db, [p.id for p in batch])), missing
        ):
            descriptions.add_terms(self.db, self.site.id, pair, rows)
            found |= {row.id: row for row in rows}
        return [found[page_id] for page_id in sorted(ids)]

    def _identify(self, page: StoredPage, prose: Prose) -> None:
        name = self.scope.markers.read(page.url)
        language = None if page.unusable else prose.language(name.language)
        # A newly wanted language can claim a page that passed for its neighbour.
        page.changed |= language != page.language and page.language in self.scope.wanted
        page.language = language
        page.length, (page.body_hash, page.wording) = prose.letters.total(), prose.hashes()
        page.script = page.variant = None
        if language and language in self.scope.wanted:
            page.variant = page_variant(language, "".join(p.text for p in prose.body[:100]), name.marker)
            page.script = Tag.of(language, page.variant).script
        mixed = [
            pair
            for pair in self.scope.settings.pairs
            if language in (pair.src, pair.tgt) or (language and prose.letters[pair.src] and prose.letters[pair.tgt])
            if mixed_pages.is_mixed(prose.body, identifier(pair))
        ]
        page.holds = sorted({language for pair in mixed for language in (pair.src, pair.tgt)})

    def absent(self) -> set[int]:
        """The pages whose real text is out of reach: gone, or replaced by a notice that stands in for any page."""
        short = [page for page in self.all.values() if (page.length or 0) < PLACEHOLDER_LETTERS]
        short = [page for page in short if not is_dictionary(page.url)]
        urls = {(page.text_hash, page.url) for page in short}
        # /article?from=menu is no other name than /article.
        names = {
            (page.text_hash, page.twin_key)
            for page in short
            if urls.isdisjoint((page.text_hash, page.url.rpartition(sign)[0]) for sign in "?&")
        }
        copies = Counter(text_hash for text_hash, _ in names)
        return {
            page.id
            for page in self.all.values()
            if (page.shell or not page.unusable)
            and (
                page.vanished
                or page.shell
                or copies[page.text_hash] >= PLACEHOLDER_COPIES
                or (page.text_hash == self.site.catch_all and (page.length or 0) < PLACEHOLDER_LETTERS)
            )
        }
