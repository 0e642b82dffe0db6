"""The round's tasks, as `bicrawl run` and the DAG both call them. Any of them may die, or run twice.

A task on the whole home waits until no bucket is at work, and a bucket's task until the bucket is free.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple, TypeVar

from bicrawl_lib.corpus import splits
from bicrawl_lib.corpus.learned_lexicon import learn_from_round
from bicrawl_lib.corpus.mine import apply_min_score
from bicrawl_lib.crawl.links.filter import filter_links
from bicrawl_lib.crawl.links.refresh import prune, refresh
from bicrawl_lib.crawl.seeds import adding
from bicrawl_lib.crawl.sites import licences
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.process_memory import collect_rarely
from bicrawl_lib.rounds import upgrade
from bicrawl_lib.rounds.pairs import start_new
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import erasure, language_pairs, rounds, scans, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.rounds import Round

T = TypeVar("T")
BucketStage = Callable[[Database, Settings, Round, int], T]
HomeStage = Callable[[Database, Settings, Round], None]


class Outcome(NamedTuple):
    counts: Counter[tuple[str, str]]  # by stage and outcome
    more: bool  # whether another round would have work to do


def add_seeds(db: Database, settings: Settings, urls: Sequence[str]) -> None:
    """The URLs are clean ones, as `parse_seed` gives them."""
    adding.add(db, Scope.of(db, settings), urls)


def begin(db: Database, settings: Settings, stop_at: datetime | None, *, first: bool, everything: bool) -> int:
    """Open a round, or take up the one that was left open, and refresh and prune the link repository."""
    with db.lock("home"):
        round_id = rounds.begin(db, settings.crawlers, stop_at, first=first)
        settings = settings.holding(language_pairs.names(db))
        upgrade.finish(db, settings)
        if unfinished := erasure.unfinished(db):
            with db.begin():
                erasure.erase_sites(db, unfinished)
        apply_min_score(db, settings, round_id)
        prune(db, round_id)
        start_new(db, settings)
        if first and settings.ocr_pages:
            scans.call_detector(db)
        refresh(db, settings, first=first, everything=everything)
        return round_id


def allocate(db: Database, settings: Settings, round_id: int) -> list[int]:
    """Run the filter. Returns the buckets that have work."""
    with db.lock("home"):
        round_ = rounds.get(db, round_id)
        return filter_links(db, settings.holding(round_.pairs), round_)


def _unless_closed(db: Database, settings: Settings, stage: BucketStage[T], round_: Round, bucket: int) -> T | None:
    collect_rarely()
    return None if round_.closed else stage(db, settings.holding(round_.pairs), round_, bucket)


def on_bucket(db: Database, settings: Settings, stage: BucketStage[T], round_id: int, bucket: int) -> T | None:
    with db.lock("home", shared=True), db.lock(f"bucket {bucket}"):
        return _unless_closed(db, settings, stage, rounds.get(db, round_id), bucket)


def on_part(db: Database, settings: Settings, stage: BucketStage[T], round_id: int, part: int, parts: int) -> None:
    """Run a stage on the sites with hash % parts == part. With a multiple of the crawlers, that lies in one bucket."""
    bucket = f"bucket {part % rounds.get(db, round_id).crawlers}"
    with db.lock("home", shared=True), db.lock(bucket, shared=True), db.lock(f"part {part}"):
        _unless_closed(db, settings, stage, rounds.get(db, round_id)._replace(crawlers=parts), part)


def on_home(db: Database, settings: Settings, stage: HomeStage, round_id: int) -> None:
    with db.lock("home"):
        if not (round_ := rounds.get(db, round_id)).closed:
            stage(db, settings.holding(round_.pairs), round_)


def close(db: Database, settings: Settings, round_id: int) -> Outcome:
    with db.lock("home"):
        if not (round_ := rounds.get(db, round_id)).closed:
            sites.analyze(db)
            with db.begin():
                prune(db, round_id)
                licences.state(db, settings)
                learn_from_round(db, settings.holding(round_.pairs), round_id)
                rounds.close(db, round_id)
            for pair in settings.holding(round_.pairs).pairs:
                splits.keep_up(db, pair)
        counts = rounds.totals(db, round_id)
        # A round that did nothing at all would be followed by another just like it.
        return Outcome(
            counts,
            bool(counts and not round_.stopped and sites.busy_buckets(db, settings.crawlers, settings.max_distance)),
        )
