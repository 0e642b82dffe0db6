"""Reads an index, and ranks the sites that it shows in both languages of a pair."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bicrawl_lib.crawl.seeds.lists import parse_seed
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.discover import ranking
from bicrawl_lib.discover.cache import Cache
from bicrawl_lib.discover.http_files import Client
from bicrawl_lib.discover.index_files import Sources
from bicrawl_lib.discover.language_labels import Labels, read_labels
from bicrawl_lib.discover.page_counts import PageCounts, Sites
from bicrawl_lib.discover.parquet_index import parts_of
from bicrawl_lib.discover.progress import Progress
from bicrawl_lib.discover.ranking import Side
from bicrawl_lib.discover.url_samples import Samples, shares_to_read
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.wanted import Wanted
from bicrawl_lib.paths import cache_folder
from bicrawl_lib.settings import Settings

SHOWN_SITES = 3


class Candidate(NamedTuple):
    """A row of `discover`'s file."""

    site: str
    pair: str
    score: float  # roughly, the page pairs to expect among the index's pages
    src_pages: int
    tgt_pages: int
    mixed_pages: int
    twin_urls: int
    marked_pages: int
    languages: int
    entry_url: str
    left_out: str


@dataclass
class Findings:
    crawls: list[str]
    pages: int  # in the index
    candidates: list[Candidate] = field(default_factory=list)  # the best first
    left_out: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # sites, by reason
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        index = f"{self.pages:,} pages of {', '.join(self.crawls) or 'the index'}"
        return [
            *self.notes,
            f"Found among {index}: {_some(candidate.site for candidate in self.candidates)}",
            *(f"Left out as {why!r}, unless --all is given: {_some(sites)}" for why, sites in self.left_out.items()),
        ]


def _some(sites: Iterable[str]) -> str:
    names = list(dict.fromkeys(sites))
    shown = ", ".join(names[:SHOWN_SITES]) + ", …" * (len(names) > SHOWN_SITES)
    return f"{len(names):,} site{'s' * (len(names) != 1)}" + f" ({shown})" * bool(names)


class _Search:
    """One pair's part in the search. Its arrays have an entry for each site."""

    def __init__(self, pair: Pair, wanted: Wanted, labels: Labels) -> None:
        self.pair, self._labels = pair, labels
        self.languages = sorted((pair.src, pair.tgt), key=wanted.languages.index)  # the rarer first
        rarer, other = self.languages
        main = {languages[0] for languages in labels.values()}
        if any(rarer in languages for languages in labels.values()):
            self.present = [rarer, other] if other in main else [rarer]
        else:
            # An index of many languages that lacks the rarer one would make a candidate of half the web.
            self.present = [other] if main == {other} else []

    def note(self) -> str | None:
        if not self.present:
            return f"The index has no page in {self.languages[0]}."
        if missing := set(self.languages) - set(self.present):
            return (
                f"The index has no page in {missing.pop()}, so the {self.pair} sites are ranked only by their pages in "
                f"{self.present[0]} and by those pages' URL markers. Many will turn out to have one language."
            )
        return None

    def count(self, sites: Sites) -> None:
        labels = [[label for label in self._labels if self._labels[label][0] == code] for code in self.languages]
        mixed = [[label for label in some if set(self.languages) <= set(self._labels[label])] for some in labels]
        self.captures, self.mixed = (np.array([sites.pages(some) for some in both]) for both in (labels, mixed))
        lone = len(self.present) == 1
        self.smaller = self.captures.max(axis=0) if lone else self.captures.min(axis=0)
        self.chosen = (self.smaller > 0) | self.mixed.any(axis=0)
        self.spoken = sites.languages(ranking.LANGUAGE_SHARE * self.smaller)
        self.left_out = {
            at: reason
            for at in np.flatnonzero(self.chosen).tolist()
            if (reason := ranking.reason_to_leave_out(sites.names[at], sites.hosts[at], self.spoken[at]))
        }

    def candidates(self, sites: Sites, samples: Samples) -> Iterator[Candidate]:
        sides = []
        for code, captures, mixed in zip(self.languages, self.captures, self.mixed, strict=True):
            pages, marked = samples.pages(code, captures)
            sides.append(np.column_stack((pages, marked, mixed * pages // np.maximum(captures, 1))))
        twins = samples.twins(*self.languages)
        for at, url in samples.entries(*self.languages).items():
            if not self.chosen[at]:
                continue
            try:
                url = parse_seed(url)
            except BicrawlError:
                continue
            rarer, other = (Side(*side[at].tolist()) for side in sides)
            src, tgt = (rarer, other) if self.pair.src == self.languages[0] else (other, rarer)
            paired = min(int(twins[at]), rarer.pages, other.pages)
            lone = len(self.present) == 1
            score = ranking.score_of_one_side(max(rarer, other)) if lone else ranking.score(rarer, other, paired)
            yield Candidate(
                *(sites.names[at], str(self.pair), round(score, 3), src.pages, tgt.pages),
                mixed_pages=src.mixed + tgt.mixed,
                twin_urls=paired,
                marked_pages=src.marked + tgt.marked,
                languages=int(self.spoken[at]),
                entry_url=url,
                left_out=self.left_out.get(at, ""),
            )


def find_sites(settings: Settings, progress: Progress, *, keep_all: bool = False) -> Findings:
    """Search the settings' index for their pairs. What is read stays in the cache, for the next search."""
    cache, wanted, pairs = Cache(cache_folder() / "discover"), settings.wanted, settings.pairs
    sources = Sources(Client(settings.user_agent, settings.proxy, progress), cache, progress, settings.common_crawl)
    parts, skipped = parts_of(sources.files(settings.discover_index), cache, progress)
    counts = PageCounts(parts, cache, progress)
    labels, taken = read_labels(counts.labels, wanted.languages)
    searches = [_Search(pair, wanted, labels) for pair in pairs]
    findings = Findings(sources.crawls, sum(part.rows for part in parts))
    findings.notes += [*skipped, *(f"The index's pages in {code} count as {taken[code]}." for code in sorted(taken))]
    findings.notes += filter(None, (search.note() for search in searches))
    if not (searches := [search for search in searches if search.present]):
        raise BicrawlError(f"{findings.notes[-1]} Check the pair, or name another index with --index.")

    sites = counts.sites_with({search.present[0] for search in searches}, labels)
    worth_reading = np.zeros((len(wanted.languages), len(sites.names)), np.int64)
    for search in searches:
        search.count(sites)
        if not keep_all:
            search.chosen[list(search.left_out)] = False
            for at in sorted(search.left_out, key=lambda at: -search.smaller[at]):
                findings.left_out[search.left_out[at]].append(sites.names[at])
        # Of a site with only mixed pages, one URL to enter by is enough.
        for code, captures in zip(search.languages, search.captures, strict=True):
            row = worth_reading[wanted.languages.index(code)]
            np.maximum(row, captures * (search.chosen & (search.smaller > 0)), out=row)
    samples = Samples(Scope(settings, {}), sites, shares_to_read(worth_reading), progress)
    samples.read(parts, np.logical_or.reduce([search.chosen for search in searches]), cache)
    found = (candidate for search in searches for candidate in search.candidates(sites, samples))
    findings.candidates = sorted(found, key=lambda candidate: (-candidate.score, candidate.site, candidate.pair))
    return findings
