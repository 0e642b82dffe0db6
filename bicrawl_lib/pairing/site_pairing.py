"""Pairs one site's new and changed pages for one language pair: gathers candidates, and has them judged."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bicrawl_lib.batches import batches
from bicrawl_lib.fetch.script_text_urls import is_dictionary
from bicrawl_lib.fetch.urls import identity
from bicrawl_lib.lang.variants import suits
from bicrawl_lib.lang.wanted import wanted_by
from bicrawl_lib.pairing import pagination, recognition
from bicrawl_lib.pairing.candidates import NAMING, Candidate, Candidates, Clues, Ids
from bicrawl_lib.pairing.main_text import Prose
from bicrawl_lib.pairing.matching import Rivalry, claim
from bicrawl_lib.pairing.recognition import Trial
from bicrawl_lib.pairing.similarity import Sketcher
from bicrawl_lib.pairing.site_pages import BYTES_AT_ONCE, SitePages
from bicrawl_lib.spare_cores import share_out
from bicrawl_lib.store import descriptions, links, page_pairs, references, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.descriptions import Miss, StoredPage
from bicrawl_lib.store.page_pairs import PagePair, pack_alignment
from bicrawl_lib.store.verdicts import Verdict

ONE_PAGE = "both languages on one page"
# On a site without translations, a few of many candidates look alike by chance: manuals repeat their phrases.
# So until a site has passed, a pair must be sure, or the likely ones must add up: their scores to ENOUGH_LIKELY and to
# CHANCE_SHARE of its pages in the rarer language, or their number to TOO_MANY_FOR_CHANCE of those. The test web's
# look-alike site reaches 2.5 on 35 pages. Twins that the site names were not picked from many, so they count for more.
SURE = 0.95
ENOUGH_LIKELY = 3.0
CHANCE_SHARE = 0.1
NAMED_WEIGHT = 1.4
TOO_MANY_FOR_CHANCE = 0.3
UNPROVEN = "a likely match, but not sure enough on a site that has shown no translations"
ROWS_AT_ONCE = 5000


class _Judged(NamedTuple):
    accepted: list[PagePair]
    refused: list[tuple[Ids, float, str]]  # each with its strength and the reason
    left_out: Counter[str]  # the blocks of the accepted, by reason


def _suits(page: StoredPage, variants: Mapping[str, str | None]) -> bool:
    asked = variants.get(page.language or "")
    return asked is None or suits(str(page.language), page.variant, asked)


class Pairing:
    def __init__(self, site: SitePages, sketcher: Sketcher, verdict: Verdict) -> None:
        self.site, self.db, self.site_id = site, site.db, site.site.id
        self.sketcher, self.pair, self.name = sketcher, sketcher.lexicon.pair, verdict.pair
        self.unproven = not (verdict.passed or site.site.source) and site.site.decision != "crawl"
        ours = {self.pair.src: self.pair.src_variant, self.pair.tgt: self.pair.tgt_variant}
        suitable = [page for page in site.all.values() if _suits(page, ours)]
        self.before = {pair.ids: pair for pair in site.page_pairs(self.name, list(site.all))}
        self.absent = site.absent()
        self.usable = {page.id for page in suitable if page.language in ours} - self.absent
        self.mixed = {page.id for page in suitable if ours.keys() <= set(page.holds)} - self.absent
        self.dictionaries = {page_id for page_id in self.usable if is_dictionary(site.all[page_id].url)}
        again = descriptions.waiting(self.db, self.site_id, self.name)
        self.changed = {page.id for page in site.waiting if page.changed or page.id in again}
        self.fresh = self.changed & self.usable
        self.candidates = Candidates(site, sketcher, sorted(self.usable))
        self.rivalry = Rivalry(site.all, self.absent)
        self.tried: set[Ids] = set()
        self.doubted: list[PagePair] = []  # likely, on a site that has yet to show enough
        self.misses: dict[int, tuple[float, Miss]] = {}
        self.counts: Counter[str] = Counter()

    def run(self) -> list[tuple[int, str]]:
        """Returns (page id, URL) for the twins that the site's URL patterns promise, but that are not stored."""
        again = self._reopen()
        named = self.candidates.named(self.fresh)
        named = defaultdict(set, {ids: why for ids, why in named.items() if self.dictionaries.isdisjoint(ids)})
        for ids, clues in (again | self.candidates.by_keys(self.dictionaries, self.fresh)).items():
            named[ids] |= clues
        self._try(self.candidates.measure(named))
        self._try_patterns()
        mixed = (self.mixed - self.dictionaries) & (self.fresh | self.changed)
        self._try([Candidate(i, i, [ONE_PAGE]) for i in self._lonely(mixed)])
        open_to_rivals = {
            page_id for page_id in self.usable - self.dictionaries if not self.rivalry.is_settled(page_id)
        }
        self._try(self.candidates.alike(sorted(self.fresh & open_to_rivals), sorted(open_to_rivals)))
        guesses = self._try_patterns()
        self._try_instalments()
        lonely = set(self._lonely(self.fresh))
        return [(page_id, url) for page_id, url in guesses if page_id in lonely and identity(url) not in self.site.all]

    def _reopen(self) -> Clues:
        """Keep the pairs that no change touches. The others have to prove themselves again."""
        again: Clues = defaultdict(set)
        for ids, pair in self.before.items():
            readable = all(page_id in self.absent or not self.site.all[page_id].unusable for page_id in ids)
            if self.changed.isdisjoint(ids) or (readable and not self.absent.isdisjoint(ids)):
                self.rivalry.hold(pair)
            else:
                self.fresh |= self.usable.intersection(ids)
                languages = tuple(self.site.all[page_id].language for page_id in ids)
                if languages == (self.pair.src, self.pair.tgt) and pair.basis == "named":
                    again[ids].update(pair.evidence)
        return again

    def _lonely(self, among: Iterable[int]) -> list[int]:
        return sorted(page_id for page_id in among if not self.rivalry.has_twin(page_id))

    def _try_patterns(self) -> list[tuple[int, str]]:
        unsettled = {page_id for page_id in self.fresh - self.dictionaries if not self.rivalry.is_settled(page_id)}
        guesses = list(self.candidates.by_rule(unsettled, list(self.rivalry.pairs)))
        self._try(self.candidates.measure(self.candidates.by_url(guesses)))
        return [(page_id, url) for page_id, url, _ in guesses]

    def _try_instalments(self) -> None:
        clues: Clues = defaultdict(set)
        for ids in pagination.further(self.candidates.pages, self.rivalry.pairs):
            if self._lonely(ids) and not self.fresh.isdisjoint(ids):
                clues[ids].add(pagination.NEXT_PAGE)
        self._try(self.candidates.measure(clues))

    def _trial(self, candidate: Candidate, texts: dict[int, Prose]) -> Trial:
        src, tgt = texts[candidate.src_id], texts[candidate.tgt_id]
        if src is tgt:
            return recognition.one_page(src, self.sketcher) or Trial("one page", (), ())
        return recognition.two_pages(src, tgt, candidate.likeness, named=not NAMING.isdisjoint(candidate.evidence))

    def _judge(self, db: Database, candidates: list[Candidate]) -> _Judged:
        texts = self.site.prose(db, {page_id for c in candidates for page_id in (c.src_id, c.tgt_id)})
        trials = [self._trial(candidate, texts) for candidate in candidates]
        judged = _Judged([], [], Counter())
        for c, trial, found in zip(candidates, trials, recognition.judge(trials, self.sketcher.lexicon), strict=True):
            ids = c.src_id, c.tgt_id
            if found.reason:
                judged.refused.append((ids, found.strength, found.reason))
            else:
                judged.left_out.update(trial.left_out)
                fit = sum(self.candidates.fit(self.site.all[page_id]) > 0 for page_id in ids)
                size, alignment = sum(segment.paired for segment in found.segments), pack_alignment(found.segments)
                judged.accepted.append(
                    PagePair(*ids, found.score, trial.case, fit, found.strength, c.evidence, size, alignment)
                )
        return judged

    def _try(self, candidates: Iterable[Candidate]) -> None:
        untried = [c for c in candidates if (c.src_id, c.tgt_id) not in self.tried]
        self.tried.update((c.src_id, c.tgt_id) for c in untried)
        self.counts["candidates"] += len(untried)
        parts = batches(untried, BYTES_AT_ONCE, lambda c: sum(self.site.all[page_id].size for page_id in c[:2]))
        accepted = []
        for judged in share_out(self.db, self._judge, list(parts)):
            accepted += judged.accepted
            self.site.dropped += judged.left_out
            for refusal in judged.refused:
                self._miss(*refusal)
        accepted, self.doubted = sorted(accepted + self.doubted, key=self._precedence), []
        doubting = self.unproven and not self._adds_up([*self.rivalry.pairs.values(), *accepted])
        for pair in accepted:
            if doubting and pair.score < SURE:
                self.doubted.append(pair)
                self._miss(pair.ids, pair.strength, UNPROVEN, unproven=True)
            elif not self.rivalry.contest(pair):
                self._miss(pair.ids, math.inf, "another page is the better match")

    def _adds_up(self, pairs: Iterable[PagePair]) -> bool:
        """Whether they are too many for chance. A page counts once, with all that differ from it only in numbers."""
        scores, seen = [], set[int | None]()
        for pair in pairs:
            if seen.isdisjoint(wordings := [self.site.all[page_id].wording for page_id in pair.ids]):
                seen.update(wordings)
                scores.append(pair.score * (NAMED_WEIGHT if pair.basis == "named" else 1))
        rare = sum(self.site.all[page_id].language in wanted_by(self.pair).rare for page_id in self.usable)
        return sum(scores) >= max(ENOUGH_LIKELY, CHANCE_SHARE * rare) or len(scores) >= TOO_MANY_FOR_CHANCE * rare

    def _precedence(self, pair: PagePair) -> tuple[int, float, int, str]:
        (rank, strength), urls = claim(pair), "".join(sorted(self.site.all[page_id].url for page_id in pair.ids))
        return -rank, -round(strength, 3), len(urls), urls

    def _miss(self, ids: Ids, strength: float, reason: str, *, unproven: bool = False) -> None:
        for page_id, other in (ids, ids[::-1]):
            if page_id not in self.misses or strength > self.misses[page_id][0]:
                self.misses[page_id] = strength, Miss(page_id, other, reason, unproven)

    def save(self) -> None:
        db, pairs, pages = self.db, self.rivalry.pairs, self.site.all
        verified = [pair for pair in pairs.values() if pair.alignment is not None]
        for batch in batches(verified, ROWS_AT_ONCE):
            page_pairs.save(db, self.site_id, self.name, batch)
        page_pairs.retire(db, self.name, [ids for ids in self.before if ids not in pairs])
        references.release_outlinks(db, [page_id for pair in verified for page_id in pair.ids])
        lonely = self._lonely(self.fresh)
        alone = [*lonely, *(src for src, tgt in pairs if src == tgt and src in self.fresh)]
        links.hurry_twins(db, self.site_id, [pages[i].twin_key for i in alone], (self.pair.src, self.pair.tgt))
        new = [ids for ids in pairs if ids not in self.before]
        known = {pages[src].wording for src, _ in self.before}
        if any(pages[src].wording not in known for src, _ in new):
            sites.update(db, self.site_id, dry_pages=0)
        self.counts.update("pages in both languages" if src == tgt else "page pairs" for src, tgt in new)
        self.counts["unpaired pages"] += len(lonely)
        self._save_misses(lonely)

    def _save_misses(self, lonely: Iterable[int]) -> None:
        misses = {page_id: Miss(page_id) for page_id in lonely}
        misses |= {page_id: miss for page_id, (_, miss) in self.misses.items() if not self.rivalry.has_twin(page_id)}
        for page_id in self.changed & self.absent:
            misses[page_id] = Miss(page_id, None, "it has vanished, or has the text that the site gives for any page")
        # A page that lost its twin to a rival gets another look.
        bereft = self._lonely(self.rivalry.displaced - self.absent - self.fresh)
        misses |= {page_id: Miss(page_id, again=True) for page_id in bereft}
        paired = {page_id for ids in self.rivalry.pairs.keys() - self.before.keys() for page_id in ids}
        descriptions.replace_misses(self.db, self.site_id, self.name, self.changed | paired, misses.values())
