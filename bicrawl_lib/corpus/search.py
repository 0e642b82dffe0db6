"""Finds the current pairs that hold a piece of text: the index names candidates, and each is then read."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bicrawl_lib.corpus import search_index
from bicrawl_lib.corpus.search_folding import Folding
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.store import reviews
from bicrawl_lib.store import search_segments as stored
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.reviews import ShownPair
from bicrawl_lib.store.search_segments import IndexSegment
from bicrawl_lib.store.sites import Site

LONGEST_QUERY = 500
# Matches are counted one by one up to here, or for this long once the page is full. Then the rest is estimated.
COUNTED = 2000
COUNTING_SECONDS = 1.0
# Paging ends here, since each page has to find those before it.
DEEPEST = 10_000
# Of the pairs that wait for the index, the newest are read without it.
MOST_UNINDEXED = 3 * search_index.SMALLEST_SEGMENT
# A query's rarest terms leave few false candidates, and each further one costs as much as they.
MOST_TERMS = 6
READ_AT_ONCE = 1000
# The ids of a site up to this size are fetched, to pass over all other candidates unread.
SMALL_SITE = 200_000


class Found(NamedTuple):
    pairs: list[ShownPair]
    total: int
    exact: bool  # whether the total is counted, not estimated
    unsearched: int  # pairs that wait for the index, and were passed over


class _Candidates(NamedTuple):
    ids: Sequence[int]
    stand_for: float  # this many of the corpus's pairs


def _parts(ids: Sequence[int], size: int) -> Iterator[_Candidates]:
    if not ids:
        yield _Candidates((), size)
    for start in range(0, len(ids), READ_AT_ONCE):
        part = ids[start : start + READ_AT_ONCE]
        yield _Candidates(part, size * len(part) / len(ids))


def _candidates(db: Database, segments: Sequence[IndexSegment], query: str) -> Iterator[_Candidates]:
    """The newest first."""
    waiting = [segment for segment in segments if not segment.indexed]
    yield from _parts(stored.ids_of(db, [s.id for s in waiting])[::-1], sum(s.size for s in waiting))
    terms = search_index.terms(query)
    for segment in segments:
        if segment.indexed:
            having = search_index.places(db, segment, terms)
            terms = [terms[n] for n in np.argsort(having.sum(axis=1), kind="stable")[:MOST_TERMS]]
            places = np.flatnonzero(having.all(axis=0))[::-1].tolist()
            yield from _parts(stored.ids_at(db, segment.id, places) if places else (), segment.size)


def _searchable(segments: Sequence[IndexSegment]) -> Iterator[IndexSegment]:
    unindexed = 0
    for segment in segments:
        if segment.indexed or unindexed < MOST_UNINDEXED:
            unindexed += 0 if segment.indexed else segment.size
            yield segment


def search(db: Database, pair: str, text: str, *, site: Site | None = None, offset: int = 0, limit: int = 50) -> Found:
    """Pairs with text that reads like this on either side. Those that exports leave out are found too."""
    if len(text) > LONGEST_QUERY:
        raise BicrawlError(f"That is over {LONGEST_QUERY} characters. Search for a part of it.")
    if offset >= DEEPEST:
        raise BicrawlError(f"Only the first {DEEPEST:,} matches are shown. Narrow the search, or download the corpus.")
    fold, deadline = Folding(Pair.parse(pair)), time.monotonic() + COUNTING_SECONDS
    query, matches = fold(text.replace("\0", "")), dict[int, int]()  # the page pair that spells each so
    with db.begin():
        stored.freeze(db)
        on_site = stored.ids_on_site(db, pair, site.id, SMALL_SITE) if site else None
        if on_site is not None and len(on_site) <= MOST_UNINDEXED:
            size = whole = len(on_site)
            candidates = _parts(sorted(on_site), size)
        else:
            segments = stored.segments(db, pair)
            searched = list(_searchable(segments))
            size, whole = sum(s.size for s in searched), sum(s.size for s in segments)
            candidates = _candidates(db, searched, query)
        passed, exact = 0.0, True
        for ids, stand_for in candidates:
            if len(matches) > offset + limit and (len(matches) >= COUNTED or time.monotonic() > deadline):
                exact = False
                break
            if ids := [one for one in ids if on_site is None or one in on_site]:
                read = stored.spellings(db, pair, ids, site.name if site else None)[::-1]
                holding = {row.id: row.page_pair_id for row in read if query in fold(row.tgt) or query in fold(row.src)}
                matches |= {one: holding[one] for one in ids if one in holding}
            passed += stand_for
        pairs = reviews.shown_from(db, dict(list(matches.items())[offset : offset + limit]))
    return Found(pairs, len(matches) if exact else round(len(matches) * size / passed), exact, whole - size)
