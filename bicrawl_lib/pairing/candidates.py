"""Which pages of a site are worth comparing. No source sets all against all."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from bicrawl_lib.crawl.ingest.dictionaries import twin_keys
from bicrawl_lib.fetch.urls import identity
from bicrawl_lib.pairing.pagination import NEXT_PAGE
from bicrawl_lib.pairing.recognition import Likeness
from bicrawl_lib.pairing.similarity import Sketcher, Vectors
from bicrawl_lib.pairing.site_pages import SitePages
from bicrawl_lib.pairing.url_rules import learn_rules
from bicrawl_lib.store.candidate_pages import MOST_PAGES_PER_MARK
from bicrawl_lib.store.descriptions import StoredPage, Terms
from bicrawl_lib.store.page_pairs import KEYS

# More pages of one language than this under one name are versions that we can't tell apart; the first are tried.
MOST_NAMESAKES = 4
# Files of one language that are set against all those of the other.
MOST_DICTIONARIES = 40
RULE_SAMPLE = 500
# A stranger is aligned only if it is nearly as like the page as the page's best candidate, and among its first few.
NEAR_BEST = 0.75
MOST_RIVALS = 3
LEAST_SIMILARITY = 0.04
# Pages whose lengths differ by more than this factor are not compared on the strength of a mark.
LENGTH_FACTOR = 2.5
# Pages published this close together count as of the same date.
TRANSLATION_LAG = timedelta(days=3)

# Evidence by which the site itself names a page's translation.
NAMING = frozenset(("hreflang", "language switch", "sitemap", "URL", "URL pattern", "template", NEXT_PAGE, KEYS))

Ids = tuple[int, int]
Clues = defaultdict[Ids, set[str]]


class Candidate(NamedTuple):
    src_id: int
    tgt_id: int
    evidence: list[str]
    likeness: Likeness = Likeness()


class Candidates:
    def __init__(self, site: SitePages, sketcher: Sketcher, usable: Collection[int]) -> None:
        self.site, self.sketcher, self.pair = site, sketcher, sketcher.lexicon.pair
        self.pages = {page_id: site.all[page_id] for page_id in usable}

    @cached_property
    def _terms(self) -> list[Terms]:
        return self.site.terms(self.sketcher, self.pages)

    @cached_property
    def _vectors(self) -> tuple[dict[int, int], Vectors, Vectors]:
        """Each page's row, and the vectors of the texts and of the titles."""
        stored = self._terms
        is_src = [self.pages[row.id].language == self.pair.src for row in stored]
        rows = {row.id: number for number, row in enumerate(stored)}
        return rows, Vectors([row.terms for row in stored], is_src), Vectors([row.title for row in stored], is_src)

    def measure(self, evidence: Clues) -> list[Candidate]:
        if not evidence:
            return []
        rows, texts, titles = self._vectors
        left, right = np.array([(rows[src], rows[tgt]) for src, tgt in evidence]).T
        cosines = zip(texts.cosines(left, right).tolist(), titles.cosines(left, right).tolist(), strict=True)
        return [
            Candidate(*ids, sorted(why), Likeness(*both))
            for (ids, why), both in zip(evidence.items(), cosines, strict=True)
        ]

    def _ordered(self, one: int, other: int) -> Ids | None:
        a, b = self.pages.get(one), self.pages.get(other)
        if a is None or b is None or a.language == b.language:
            return None
        return (one, other) if a.language == self.pair.src else (other, one)

    def fit(self, page: StoredPage) -> int:
        """How well the page's URL suits its text. An English page under /fr/ is a copy, not the original."""
        marked = self.site.scope.markers.read(page.url).language
        return 1 if marked is None else 2 if marked == page.language else 0

    def named(self, fresh: Collection[int]) -> Clues:
        """The pairs with a fresh page that hreflang, a language switch, a sitemap or their URLs put together."""
        found: Clues = defaultdict(set)
        for one, other, evidence in self.site.declared:
            if (one in fresh or other in fresh) and (ids := self._ordered(one, other)):
                found[ids].add(evidence)
        keys = {self.pages[page_id].twin_key for page_id in fresh}
        namesakes: defaultdict[int, list[StoredPage]] = defaultdict(list)
        for page in self.pages.values():
            if page.twin_key in keys:
                namesakes[page.twin_key].append(page)
        for group in namesakes.values():
            sides = [self._best_fitting([p for p in group if p.language == x]) for x in (self.pair.src, self.pair.tgt)]
            for ids in ((src.id, tgt.id) for src in sides[0] for tgt in sides[1]):
                if ids[0] in fresh or ids[1] in fresh:
                    found[ids].add("URL")
        return found

    def by_keys(self, dictionaries: Collection[int], fresh: Collection[int]) -> Clues:
        """Each dictionary with the one in its own file, or else with the one that has most of its keys."""
        by_url = sorted(map(self.pages.__getitem__, dictionaries), key=lambda page: (len(page.url), page.url))
        files: defaultdict[int, list[StoredPage]] = defaultdict(list)
        for page in by_url:
            files[page.twin_key].append(page)
        twos = [(a.id, b.id) for its in files.values() for a, b in combinations(its, 2)]
        together = list(filter(None, (self._ordered(*two) for two in twos)))
        if apart := [page for page in by_url if not any(page.language != its.language for its in files[page.twin_key])]:
            texts = self.site.prose(self.site.db, [page.id for page in apart])
            sides = ([page for page in apart if page.language == x] for x in (self.pair.src, self.pair.tgt))
            fewer, more = sorted(sides, key=len)
            shared = {
                ids: len(twin_keys(texts[a.id].keys, texts[b.id].keys))
                for a, b in product(fewer[:MOST_DICTIONARIES], more)
                if (a.id in fresh or b.id in fresh) and (ids := self._ordered(a.id, b.id))
            }
            best = {page_id: ids for ids in sorted(shared, key=shared.__getitem__) if shared[ids] for page_id in ids}
            together += best.values()
        # A dictionary that every page repeats is aligned once.
        distinct = {tuple(self.pages[i].body_hash for i in ids): ids for ids in reversed(together)}
        return defaultdict(set, {ids: {KEYS} for ids in distinct.values() if ids[0] in fresh or ids[1] in fresh})

    def _best_fitting(self, group: list[StoredPage]) -> list[StoredPage]:
        if len(group) < 2:
            return group
        fitting = [page for page in group if self.fit(page)] or group
        return sorted(fitting, key=lambda page: (-self.fit(page), len(page.url), page.url))[:MOST_NAMESAKES]

    def by_rule(self, fresh: Collection[int], verified: Sequence[Ids]) -> Iterator[tuple[int, str, str]]:
        """(page id, its twin's URL, evidence), by the site's template and the patterns of its verified pairs."""
        urls = [(self.site.all[a].url, self.site.all[b].url) for a, b in verified[:RULE_SAMPLE] if a != b]
        rules = {self.pair.src: learn_rules(urls), self.pair.tgt: learn_rules((b, a) for a, b in urls)}
        for page_id in fresh:
            page = self.pages[page_id]
            for rule in rules[str(page.language)]:
                if twin := rule.apply(page.url):
                    yield page_id, twin, "URL pattern"
        # A template's rule runs one way, so a fresh page may be what it gives for any other.
        scope, site = self.site.scope, self.site.site.name
        for page in self.pages.values() if scope.template(site).translation else ():
            twin = scope.translation(page.url, site)
            if twin and (page.id in fresh or identity(twin) in fresh):
                yield page.id, twin, "template"

    def by_url(self, guesses: Collection[tuple[int, str, str]]) -> Clues:
        found: Clues = defaultdict(set)
        for page_id, twin, evidence in guesses:
            if ids := self._ordered(page_id, identity(twin)):
                found[ids].add(evidence)
        return found

    def alike(self, fresh: Collection[int], among: Collection[int]) -> list[Candidate]:
        """For the fresh pages, the few others that their titles, their words or their marks point to."""
        originals: dict[tuple[int | None, str | None], StoredPage] = {}
        for page in (self.pages[page_id] for page_id in among):
            rival = originals.setdefault((page.body_hash, page.language), page)
            if rival is not page and (self.fit(page), -len(page.url)) > (self.fit(rival), -len(rival.url)):
                originals[page.body_hash, page.language] = page
        pool = {page.id for page in originals.values()}
        asking = [page_id for page_id in fresh if page_id in pool]
        if not asking or len({page.language for page in originals.values()}) < 2:
            return []
        rows, texts, titles = self._vectors
        ids = list(rows)
        found: Clues = defaultdict(set)
        ask, answer = (np.array(sorted(rows[page_id] for page_id in group)) for group in (asking, pool))
        for evidence, vectors in (("words", texts), ("title", titles)):
            for src, tgt in vectors.neighbours(ask, answer):
                found[ids[src], ids[tgt]].add(evidence)
        for both in self._sharing_marks(set(asking)):
            if pool.issuperset(both):
                found[both].add("date, numbers, names or images")
        candidates = sorted(self.measure(found), key=lambda c: (-c.likeness.similarity, c.src_id, c.tgt_id))
        shortlist = list(self._shortlist(candidates))
        # A page may be outshone by a rival that has a still better match of its own.
        matched = {i for c in shortlist if c.likeness.similarity > c.likeness.rival_similarity for i in c[:2]}
        listed = {c[:2] for c in shortlist}
        rest = self._shortlist([c for c in candidates if matched.isdisjoint(c[:2])])
        return shortlist + [
            c for c in rest if c[:2] not in listed and c.likeness.similarity > c.likeness.rival_similarity
        ]

    def _sharing_marks(self, asking: set[int]) -> Iterator[Ids]:
        """Pairs of like-sized pages, one of them asking, that share a date, or a rare number, name or image."""
        marked: dict[int, list[int]] = {mark: [] for row in self._terms if row.id in asking for mark in row.marks}
        for row in self._terms:
            for mark in marked.keys() & row.marks:
                marked[mark].append(row.id)
        for group in marked.values():
            for two in combinations(group, 2) if len(group) <= MOST_PAGES_PER_MARK else ():
                if not asking.isdisjoint(two) and (ids := self._ordered(*two)):
                    shorter, longer = sorted(self.pages[page_id].length or 0 for page_id in two)
                    if longer <= LENGTH_FACTOR * shorter:
                        yield ids

    def _shortlist(self, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
        """Of candidates in order of similarity, those that are near the best for both their pages."""
        ranking: defaultdict[int, list[Candidate]] = defaultdict(list)
        for candidate in candidates:
            for page_id in candidate[:2]:
                if len(ranking[page_id]) < MOST_RIVALS:
                    ranking[page_id].append(candidate)
        for candidate in candidates:
            src, tgt, similarity = candidate.src_id, candidate.tgt_id, candidate.likeness.similarity
            if similarity >= LEAST_SIMILARITY and candidate in ranking[src] and candidate in ranking[tgt]:
                others = (c.likeness.similarity for c in (*ranking[src], *ranking[tgt]) if c is not candidate)
                rival, days = max(others, default=0), (self.pages[src].published, self.pages[tgt].published)
                if similarity >= NEAR_BEST * rival:
                    same_date = bool(days[0] and days[1] and abs(days[0] - days[1]) <= TRANSLATION_LAG)
                    likeness = candidate.likeness._replace(rival_similarity=rival, same_date=same_date)
                    yield candidate._replace(likeness=likeness)
