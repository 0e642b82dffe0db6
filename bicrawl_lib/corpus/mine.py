"""Cleans one bucket's new alignments, and adds their sentence pairs to the corpus."""

from collections import Counter
from collections.abc import Sequence

from bicrawl_lib.batches import batches
from bicrawl_lib.mining import cleaning
from bicrawl_lib.mining.patterns import patterns_of
from bicrawl_lib.settings import Settings
from bicrawl_lib.sites import machine
from bicrawl_lib.store import page_pairs, patterns, rounds, sentence_pairs
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.page_pairs import Mined, Unmined
from bicrawl_lib.store.rounds import Round
from bicrawl_lib.store.sentence_pairs import Sighting
from bicrawl_lib.text.identify import identifier
from bicrawl_lib.text.languages import Pair
from bicrawl_lib.text.segments import Segment

SENTENCES_AT_ONCE = 20_000
KEPT = "kept"


def mine(db: Database, settings: Settings, round_: Round, bucket: int) -> None:
    for pair in settings.pairs:
        waiting = page_pairs.unmined(db, str(pair), round_.crawlers, bucket)
        for batch in batches(waiting, SENTENCES_AT_ONCE, lambda page_pair: page_pair.sentences + 1):
            _mine(db, round_.id, pair, settings.min_score, {page_pair.id: page_pair for page_pair in batch})
        # Much of what gives machine translation away shows only in the sentences.
        if waiting:
            machine.flag(db, sorted({page_pair.site_id for page_pair in waiting}))


def _clean(
    page_pair: Unmined, segments: Sequence[Segment], pair: Pair, min_score: float
) -> tuple[Mined, list[Sighting]]:
    """A pair that is only weak is stored too, so that a lower min_score can let it in."""
    languages, scripts = (pair.src, pair.tgt), identifier(pair)
    outcomes, faults = Counter[str](), dict[str, str]()
    seen: dict[int, Sighting] = {}
    for position, (src, tgt, score, *_) in enumerate(segments):
        if not (src and tgt):
            outcomes["no counterpart"] += 1
        elif fault := cleaning.fault(src, tgt, languages, scripts):
            faults[str(position)] = fault
            outcomes[fault] += 1
        else:
            outcomes["weak" if score < min_score else KEPT] += 1
            key = cleaning.pair_id(src, tgt)
            if key not in seen or score > seen[key].score:
                seen[key] = Sighting(key, page_pair.id, page_pair.site_id, position, score, src, tgt)
    return Mined(page_pair.id, outcomes, faults), list(seen.values())


def _mine(db: Database, round_id: int, pair: Pair, min_score: float, batch: dict[int, Unmined]) -> None:
    cleaned = [_clean(batch[i], segments, pair, min_score) for i, segments in page_pairs.alignments(db, list(batch))]
    counts: rounds.Counts = Counter()
    for mined, _ in cleaned:
        counts.update({(batch[mined.id].site_id, outcome): n for outcome, n in mined.outcomes.items()})
    with db.begin():
        seen = [sighting for _, sightings in cleaned for sighting in sightings]
        changes = sentence_pairs.replace_sources(db, round_id, str(pair), list(batch), seen)
        patterns.add(db, str(pair), patterns_of(((s.sentence_id, s.src, s.tgt) for s in seen), pair))
        for site_id in sorted(site_id for site_id, outcome in counts if outcome == KEPT):
            counts[site_id, "duplicate"] = counts.pop((site_id, KEPT)) - changes[site_id, "added"]
        page_pairs.mark_mined(db, [mined for mined, _ in cleaned])
        rounds.count(db, round_id, "mine", counts + changes, str(pair))


def apply_min_score(db: Database, settings: Settings, round_id: int) -> None:
    """After a change to the setting, pairs enter or leave the corpus by their stored scores."""
    with db.begin():
        for pair, counts in sentence_pairs.apply_min_score(db, round_id, settings.min_score).items():
            rounds.count(db, round_id, "mine", counts, pair)
