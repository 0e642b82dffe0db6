"""Cleans one bucket's new alignments, and adds their sentence pairs to the corpus."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import chain
from typing import NamedTuple

from bicrawl_lib.alignment.segments import Segment
from bicrawl_lib.batches import batches
from bicrawl_lib.cleaning import filters
from bicrawl_lib.cleaning.exact_ids import exact_id, has_number
from bicrawl_lib.cleaning.filler import pattern_of
from bicrawl_lib.cleaning.reasons import Reason
from bicrawl_lib.corpus import edited_pairs
from bicrawl_lib.crawl.sites import machine_translated
from bicrawl_lib.extract.pdf_origins import DOUBTFUL, Origin, Origins, worst
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.settings import Settings
from bicrawl_lib.spare_cores import share_out
from bicrawl_lib.store import bugs, filler_patterns, page_pairs, rounds, scans, sentence_pairs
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
_NO_PAGES: tuple[int | None, int | None] = None, None


class _Cleaned(NamedTuple):
    page_pair: Unmined
    mined: Mined
    seen: dict[int, Sighting]  # by exact id
    patterns: dict[int, int]  # by exact id
    bug: str | None = None


def _weight(page_pair: Unmined) -> int:
    return page_pair.sentences + 1


def mine(db: Database, settings: Settings, round_: Round, bucket: int) -> None:
    for pair in settings.pairs:
        waiting = page_pairs.unmined(db, str(pair), round_.crawlers, bucket)
        clean = partial(_clean_batch, pair, settings.min_score)
        for held in batches(waiting, HELD_AT_ONCE, _weight):
            cleaned = chain.from_iterable(share_out(db, clean, list(batches(held, CLEANED_AT_ONCE, _weight))))
            for batch in batches(cleaned, STORED_AT_ONCE, lambda its: _weight(its.page_pair)):
                _store_or_record(db, round_.id, str(pair), batch)
        # Much of what gives machine translation away shows only in the sentences.
        if waiting:
            machine_translated.flag(db, sorted({page_pair.site_id for page_pair in waiting}))


def _clean_batch(pair: Pair, min_score: float, db: Database, batch: Sequence[Unmined]) -> list[_Cleaned]:
    by_id, cleaned = {page_pair.id: page_pair for page_pair in batch}, []
    additions, edited = page_pairs.additions(db, list(by_id)), sentence_pairs.edited_sightings(db, str(pair), by_id)
    pdfs = scans.origins(db, {page for page_pair in batch for page in (page_pair.src_id, page_pair.tgt_id)})
    for key, segments in page_pairs.alignments(db, list(by_id)):
        try:
            found = _clean(by_id[key], segments, pair, min_score, pdfs)
            if key in additions:
                added = _clean(by_id[key], additions[key], pair, min_score, pdfs)
                found = found._replace(seen=added.seen | found.seen, patterns=added.patterns | found.patterns)
            if its := [sighting for sighting in edited if sighting.page_pair_id == key]:
                displaced = edited_pairs.keep(db, pair, by_id[key], its, found.seen)
                faults = {**found.mined.faults, **{str(one.position): Reason.EDITED for one in displaced}}
                found = found._replace(mined=found.mined._replace(faults=faults))
        except Exception as error:
            found = _Cleaned(by_id[key], Mined(key, {}, {}), {}, {}, bugs.describe(error))
        cleaned.append(found)
    return cleaned


@cache
def _examiner(pair: Pair) -> Callable[[str, str], tuple[str | None, int, int, int | None]]:
    """Tells why a sentence pair is dropped; or else its id, its exact id and its pattern."""

    @lru_cache(REMEMBERED_PAIRS)  # sites repeat their sentences
    def examine(src: str, tgt: str) -> tuple[str | None, int, int, int | None]:
        if fault := filters.reason_to_drop(src, tgt, pair):
            return fault, 0, 0, None
        usual = filters.pair_id(src, tgt)
        return None, usual, exact_id(src, tgt, usual), pattern_of(src, tgt, pair)

    return examine


def _clean(
    page_pair: Unmined, segments: Sequence[Segment], pair: Pair, min_score: float, pdfs: Mapping[int, Origins]
) -> _Cleaned:
    """A pair that is only weak, or doubtful OCR, is stored too, so that an export can ask for it."""
    outcomes, faults = Counter[str](), dict[str, str]()
    seen, found = dict[int, Sighting](), dict[int, int]()
    examine, left, right = _examiner(pair), pdfs.get(page_pair.src_id), pdfs.get(page_pair.tgt_id)
    for position, (src, tgt, score, _, _, _) in enumerate(segments):
        if not (src and tgt):
            outcomes[Reason.NO_COUNTERPART] += 1
            continue
        fault, usual, key, pattern = examine(src, tgt)
        if fault:
            faults[str(position)] = fault
            outcomes[fault] += 1
        else:
            ocr, pages = "", _NO_PAGES
            if left or right:
                one, other = left.of(src) if left else Origin(), right.of(tgt) if right else Origin()
                ocr, pages = worst(one, other), (one.page, other.page)
            outcomes[Reason.WEAK if score < min_score else Reason.DOUBTFUL_OCR if ocr == DOUBTFUL else KEPT] += 1
            if key not in seen or score > seen[key].score:
                seen[key] = Sighting(usual, page_pair.id, page_pair.site_id, position, score, src, tgt, ocr, *pages)
            if pattern is not None:
                found.setdefault(key, pattern)
    return _Cleaned(page_pair, Mined(page_pair.id, outcomes, faults), seen, found)


def _ids(db: Database, pair: str, batch: Sequence[_Cleaned]) -> dict[int, int]:
    """For each exact id, the id to store the pair under: the usual one, unless a pair that says otherwise has that."""
    seen = {exact: one for its in batch for exact, one in its.seen.items()}
    ids = {exact: one.sentence_id for exact, one in seen.items()}
    numbered = {exact: one.sentence_id for exact, one in seen.items() if has_number(one.src, one.tgt)}
    stored = sentence_pairs.texts(db, pair, {*numbered, *numbered.values()})
    holders = {key: exact_id(*texts, key) for key, texts in stored.items()}
    return ids | {
        exact: exact
        for exact, usual in numbered.items()
        if exact in stored or holders.setdefault(usual, exact) != exact
    }


def _store_or_record(db: Database, round_id: int, pair: str, batch: Sequence[_Cleaned]) -> None:
    """After a bug, each page pair is stored alone, to find the one that it costs."""
    sound = [its for its in batch if not its.bug]
    failed = [its for its in batch if its.bug]
    try:
        _store(db, round_id, pair, sound)
    except Exception as error:
        bug = bugs.describe(error)
        if len(sound) == 1:
            failed.append(sound[0]._replace(bug=bug))
        else:
            for its in sound:
                _store_or_record(db, round_id, pair, [its])
    for page_pair, *_, met in failed:
        bugs.record(db, "mine", str(met), page_pair.site_id, page_pair.src_id)
        page_pairs.pass_over(db, page_pair.id)


def _store(db: Database, round_id: int, pair: str, batch: Sequence[_Cleaned]) -> None:
    counts: rounds.Counts = Counter()
    with db.begin():
        for page_pair, mined, *_ in batch:
            counts.update({(page_pair.site_id, outcome): n for outcome, n in mined.outcomes.items()})
        ids = _ids(db, pair, batch)
        seen = [
            one if one.sentence_id == ids[exact] else one._replace(sentence_id=ids[exact])
            for its in batch
            for exact, one in its.seen.items()
        ]
        changes = sentence_pairs.replace_sources(db, round_id, pair, [its.mined.id for its in batch], seen)
        filler_patterns.add(
            db, pair, {ids[key]: found for its in batch for key, found in its.patterns.items() if key in ids}
        )
        for site_id in sorted(site_id for site_id, outcome in counts if outcome == KEPT):
            counts[site_id, "duplicate"] = max(counts.pop((site_id, KEPT)) - changes[site_id, "added"], 0)
        page_pairs.mark_mined(db, [its.mined for its in batch])
        rounds.count(db, round_id, "mine", counts + changes, pair)


def apply_min_score(db: Database, settings: Settings, round_id: int) -> None:
    """After a change to the setting, pairs enter or leave the corpus by their stored scores."""
    with db.begin():
        for pair, counts in sentence_pairs.apply_min_score(db, round_id, settings.min_score).items():
            rounds.count(db, round_id, "mine", counts, pair)
