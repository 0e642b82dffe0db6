"""Cleans one bucket's new alignments, and adds their sentence pairs to the corpus."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import chain
from typing import NamedTuple

from bicrawl_lib.alignment.segments import Segment
from bicrawl_lib.batches import batches
from bicrawl_lib.cleaning import filters
from bicrawl_lib.cleaning.filler import pattern_of
from bicrawl_lib.cleaning.reasons import Reason
from bicrawl_lib.crawl.sites import machine
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.settings import Settings
from bicrawl_lib.spare_cores import share_out
from bicrawl_lib.store import page_pairs, patterns, rounds, sentence_pairs
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.page_pairs import Mined, Unmined
from bicrawl_lib.store.rounds import Round
from bicrawl_lib.store.sentence_pairs import Sighting

# Sentence pairs that are stored in one transaction, cleaned in one batch, and held in memory.
STORED_AT_ONCE = 20_000
CLEANED_AT_ONCE = 2000
HELD_AT_ONCE = 200_000
REMEMBERED_PAIRS = 10_000
KEPT = "kept"


class _Cleaned(NamedTuple):
    page_pair: Unmined
    mined: Mined
    seen: list[Sighting]
    patterns: dict[int, int]


def _weight(page_pair: Unmined) -> int:
    return page_pair.sentences + 1


def mine(db: Database, settings: Settings, round_: Round, bucket: int) -> None:
    for pair in settings.pairs:
        waiting = page_pairs.unmined(db, str(pair), round_.crawlers, bucket)
        clean = partial(_clean_batch, pair, settings.min_score)
        for held in batches(waiting, HELD_AT_ONCE, _weight):
            cleaned = chain.from_iterable(share_out(db, clean, list(batches(held, CLEANED_AT_ONCE, _weight))))
            for batch in batches(cleaned, STORED_AT_ONCE, lambda its: _weight(its.page_pair)):
                _store(db, round_.id, str(pair), batch)
        # Much of what gives machine translation away shows only in the sentences.
        if waiting:
            machine.flag(db, sorted({page_pair.site_id for page_pair in waiting}))


def _clean_batch(pair: Pair, min_score: float, db: Database, batch: Sequence[Unmined]) -> list[_Cleaned]:
    by_id = {page_pair.id: page_pair for page_pair in batch}
    return [_clean(by_id[i], segments, pair, min_score) for i, segments in page_pairs.alignments(db, list(by_id))]


@cache
def _examiner(pair: Pair) -> Callable[[str, str], tuple[str | None, int, int | None]]:
    """Tells why a sentence pair is dropped; or else its id and its pattern."""

    @lru_cache(REMEMBERED_PAIRS)  # sites repeat their sentences
    def examine(src: str, tgt: str) -> tuple[str | None, int, int | None]:
        if fault := filters.reason_to_drop(src, tgt, pair):
            return fault, 0, None
        return None, filters.pair_id(src, tgt), pattern_of(src, tgt, pair)

    return examine


def _clean(page_pair: Unmined, segments: Sequence[Segment], pair: Pair, min_score: float) -> _Cleaned:
    """A pair that is only weak is stored too, so that a lower min_score can let it in."""
    outcomes, faults = Counter[str](), dict[str, str]()
    seen, found = dict[int, Sighting](), dict[int, int]()
    examine = _examiner(pair)
    for position, (src, tgt, score, _, _, _) in enumerate(segments):
        if not (src and tgt):
            outcomes[Reason.NO_COUNTERPART] += 1
            continue
        fault, key, pattern = examine(src, tgt)
        if fault:
            faults[str(position)] = fault
            outcomes[fault] += 1
        else:
            outcomes[Reason.WEAK if score < min_score else KEPT] += 1
            if key not in seen or score > seen[key].score:
                seen[key] = Sighting(key, page_pair.id, page_pair.site_id, position, score, src, tgt)
            if pattern is not None:
                found.setdefault(key, pattern)
    return _Cleaned(page_pair, Mined(page_pair.id, outcomes, faults), list(seen.values()), found)


def _store(db: Database, round_id: int, pair: str, batch: Sequence[_Cleaned]) -> None:
    counts: rounds.Counts = Counter()
    for page_pair, mined, _, _ in batch:
        counts.update({(page_pair.site_id, outcome): n for outcome, n in mined.outcomes.items()})
    with db.begin():
        seen = [sighting for its in batch for sighting in its.seen]
        changes = sentence_pairs.replace_sources(db, round_id, pair, [its.mined.id for its in batch], seen)
        patterns.add(db, pair, {key: pattern for its in batch for key, pattern in its.patterns.items()})
        for site_id in sorted(site_id for site_id, outcome in counts if outcome == KEPT):
            counts[site_id, "duplicate"] = counts.pop((site_id, KEPT)) - changes[site_id, "added"]
        page_pairs.mark_mined(db, [its.mined for its in batch])
        rounds.count(db, round_id, "mine", counts + changes, pair)


def apply_min_score(db: Database, settings: Settings, round_id: int) -> None:
    """After a change to the setting, pairs enter or leave the corpus by their stored scores."""
    with db.begin():
        for pair, counts in sentence_pairs.apply_min_score(db, round_id, settings.min_score).items():
            rounds.count(db, round_id, "mine", counts, pair)
