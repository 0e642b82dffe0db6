"""Whether a site is bilingual, from what its pages have shown so far."""

from collections.abc import Sequence
from functools import cached_property

from bicrawl_lib.crawl.sites import machine_translated
from bicrawl_lib.crawl.text_outlines import ALIKE_SHARE, Outline, most_alike
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.store import descriptions, link_queue, links, pages, site_census, sites, verdicts
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.link_queue import Outlook
from bicrawl_lib.store.site_census import Census
from bicrawl_lib.store.sites import Judged, Site
from bicrawl_lib.store.verdicts import Verdict, VerdictName

# This many verified pairs make a site bilingual, however large it is; so does this share of its pages.
ENOUGH_PAIRS = 3
ENOUGH_SHARE = 0.15
# One dictionary stands for many pages. It is enough with this many sentence pairs, more than a cookie notice has.
ENOUGH_KEYED = 10
# A probe starts at 50 requests and grows by a step while both languages show up, or further once a pair has.
PROBE_STEP = 45
# The languages take turns in a probe, so one with less than this share, and no links left, is a stray page or two.
BOTH_SHARE = 0.1
LONGEST_PROBE = 140
LONGEST_PROBE_WITH_A_PAIR = 320
# What a site without translations may cost, with its last look.
MOST_REQUESTS = 150
# A site with fewer distinct pages than this share of its answers says the same thing everywhere.
DISTINCT_SHARE = 0.25
FEW_PAGES = 1
# A probe has met a wall if this share of its latest pages say much the same, and lead nowhere.
WALL_SAMPLE = 30
WALL_SHARE = 2 / 3
FEWEST_FOR_A_WALL = 3
# Where any URL gives a page and all have one title, it takes less: a parking page is mostly changing ads.
PARKED_SHARE = 1 / 3
SAME_PAGE = "it gives the same page for every URL"


class _Inquiry:
    """The facts about one site, each fetched when a verdict first needs it, and what the verdicts ask of its probe."""

    def __init__(self, db: Database, site: Site, found: Census) -> None:
        self.db, self.site, self.census = db, site, found
        self.probe_limit = site.probe_limit
        self.to_seek: set[str] | None = None  # what a last look is to find
        self.wait: str | None = None  # why the probe can't go on today

    @cached_property
    def outlook(self) -> Outlook:
        return link_queue.outlook(self.db, self.site.id, probing=self.site.probing)

    @cached_property
    def trouble(self) -> str | None:
        """The commonest reason why its links gave no page."""
        return link_queue.commonest_trouble(self.db, self.site.id, probing=self.site.probing)

    @cached_property
    def walled(self) -> bool:
        """Whether its pages are one notice under many URLs, perhaps with a changing id. A calendar's lead on."""
        found, site = self.census, self.site
        if not found.stored or 2 * found.shells >= found.stored:
            return False
        if found.pages < DISTINCT_SHARE * found.stored or found.pages <= FEW_PAGES * site.answers_any:
            return True
        sample = [page.id for page in pages.recent(self.db, site.id, WALL_SAMPLE) if not page.opted_out]
        outlines = {page_id: Outline.of(Content(**stored)) for page_id, stored in pages.contents(self.db, sample)}
        ids, all_outlines = list(outlines), list(outlines.values())
        if site.answers_any and len(most_alike(all_outlines, PARKED_SHARE)) == len(outlines):
            return True
        alike = [ids[at] for at in most_alike(all_outlines, ALIKE_SHARE)]
        many = len(alike) >= max(FEWEST_FOR_A_WALL, WALL_SHARE * len(outlines))
        return many and 2 * site_census.leading_on(self.db, site.id, alike) < len(alike)

    def _pages_in(self, language: str) -> int:
        return self.census.languages.get(language, 0)

    def _translations(self, pair: Pair) -> tuple[int, int]:
        return self.census.parallel.get(str(pair), 0), self.census.both.get(str(pair), 0)

    def _describe(self, pair: Pair) -> str:
        found = zip(("page pairs", "pages in both languages"), self._translations(pair), strict=True)
        translations = ", ".join(f"{name}: {count:,}" for name, count in found if count) or "no translations"
        counts = {language: self._pages_in(language) for language in (pair.src, pair.tgt)}
        if other := sum(self.census.languages.values()) - sum(counts.values()):
            counts["other"] = other
        languages = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        which = "among its latest pages" if self.census.stored == pages.LATEST else "pages read"
        return f"{translations}; {which}: {self.census.pages:,} ({languages})"

    def passes(self, pair: Pair) -> bool:
        parallel, both = self._translations(pair)
        enough = parallel + both >= ENOUGH_PAIRS or self.census.keyed.get(str(pair), 0) >= ENOUGH_KEYED
        return enough or 2 * parallel + both >= max(1, ENOUGH_SHARE * self.census.pages)

    def decide(self, pair: Pair, *, passed: bool, in_full: bool) -> tuple[VerdictName, str]:
        """`in_full` says that the site is crawled whatever this pair's verdict is."""
        site, evidence = self.site, self._describe(pair)
        if site.down and (passed or not site.listed):
            return "unreachable", self.trouble or "no answer"
        if passed:
            return "bilingual", evidence if any(self._translations(pair)) else f"it passed before; now {evidence}"
        if site.source:
            return "bilingual" if any(self._translations(pair)) else "no translations", evidence
        if site.distance is None:
            return "probing", f"only a sample from an archive: {evidence}"
        # A lone notice may since have given way to the real site.
        if site.listed and not (self.census.pages <= FEW_PAGES and self.outlook.due):
            return "no translations", evidence
        if self.outlook.due and (self.census.pages < LONGEST_PROBE if in_full else self._probe_goes_on(pair)):
            return "probing", evidence
        if self._needs_last_look(pair, in_full=in_full):
            return "probing", evidence
        if obstacle := self._obstacle(pair):
            self.wait = None if in_full else obstacle[1]
            return obstacle
        return "no translations", evidence

    def _probe_goes_on(self, pair: Pair) -> bool:
        if self.site.probed < self.site.probe_limit:
            return True
        fewer, language = min((self._pages_in(language), language) for language in (pair.src, pair.tgt))
        both = fewer >= BOTH_SHARE * self.census.pages or (fewer > 0 and language in self.outlook.expected_languages)
        paired = any(self._translations(pair))
        longest = LONGEST_PROBE_WITH_A_PAIR if paired else LONGEST_PROBE
        further = (paired or both) and self.site.probed < longest
        if further:
            self.probe_limit = max(self.probe_limit, min(self.site.probed + PROBE_STEP, longest))
        return further

    def _needs_last_look(self, pair: Pair, *, in_full: bool) -> bool:
        """A probe is finished once it has searched for what it has not met, and has seen the site still in order."""
        sought = self.site.sought
        lacking = {x for x in (pair.src, pair.tgt) if self._pages_in(x) < max(BOTH_SHARE * self.census.pages, 1)}
        lacking -= set(sought or ())
        if needed := bool(lacking or (sought is None and not in_full)) and bool(self.census.stored) and not self.walled:
            self.to_seek = (self.to_seek or set()) | lacking
        return needed

    def _obstacle(self, pair: Pair) -> tuple[VerdictName, str] | None:
        """What has kept the site from showing its text, and so is no ground for a blacklisting."""
        found = self.census
        if found.shells and found.shells >= found.pages:
            return "probing", "its pages are built by JavaScript, and need rendering"
        if not found.stored:
            return "unreachable", self.trouble or "it gave no page"
        if self.walled:
            return "unreachable", SAME_PAGE
        missing = {language for language in (pair.src, pair.tgt) if not self._pages_in(language)}
        outlook = self.outlook
        # A probe that has run out of links may have lost its one way onward. Dead links are common, though.
        cut_off = not outlook.due and (
            outlook.failed_once or (outlook.missed_once and found.pages <= FEWEST_FOR_A_WALL)
        )
        vanished = found.pages <= FEW_PAGES and outlook.missing >= FEWEST_FOR_A_WALL  # all but a cached front page
        if cut_off or vanished or outlook.failing > found.pages or not missing.isdisjoint(outlook.failing_languages):
            return "unreachable", f"part of it did not answer: {self.trouble}"
        return None


def _verdicts(inquiry: _Inquiry, pairs: Sequence[Pair], before: Sequence[Verdict]) -> list[Verdict]:
    passed = [verdict.passed or inquiry.passes(pair) for pair, verdict in zip(pairs, before, strict=True)]
    in_full = any(passed) or not inquiry.site.probing
    return [
        Verdict(inquiry.site.id, str(pair), *inquiry.decide(pair, passed=its, in_full=in_full), its)
        for pair, its in zip(pairs, passed, strict=True)
    ]


def _next_step(inquiry: _Inquiry, pending: bool) -> Judged:
    db, site = inquiry.db, inquiry.site
    goes_on = inquiry.probe_limit > site.probe_limit or inquiry.to_seek is not None
    if wait := None if goes_on else inquiry.wait:
        links.put_off_site(db, site.id, links.NEXT_NIGHT, wait)
        if inquiry.walled:
            link_queue.look_again(db, site.id)
    return Judged(
        site.id,
        probed=0 if wait or site.down else site.probed,
        probe_limit=inquiry.probe_limit,
        to_seek=None if inquiry.to_seek is None else sorted(inquiry.to_seek),
        needs_rendering=inquiry.census.shells > 0,
        machine_translated=machine_translated.evidence(inquiry.census),
        pending=pending,
    )


def judge(db: Database, judged: Sequence[Site], pairs: Sequence[Pair], *, pending: bool) -> None:
    """Give each site its verdict for each pair, and its probe its next step. `pending`: pages wait for another look."""
    ids, given, steps = [site.id for site in judged], [], []
    with db.begin():
        sites.lock(db, ids)
        so_far = verdicts.of_sites(db, ids, list(map(str, pairs)))
        for site, found, before in zip(judged, site_census.take(db, ids), so_far, strict=True):
            inquiry = _Inquiry(db, site, found)
            after = _verdicts(inquiry, pairs, before)
            newly_passed = [new.pair for old, new in zip(before, after, strict=True) if new.passed and not old.passed]
            retried = sum(descriptions.retry_unproven(db, site.id, pair) for pair in newly_passed)
            given += after
            steps.append(_next_step(inquiry, pending or retried > 0))
        verdicts.save(db, given)
        sites.note_judged(db, steps)
