"""Where a home stands, and whether anything needs a person."""

import shutil
from dataclasses import dataclass, fields
from datetime import timedelta

from bicrawl_lib.corpus import review
from bicrawl_lib.reports import space
from bicrawl_lib.reports.wording import SHOWN_NAMES, size, span
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import bugs, doubts, held_back, rounds
from bicrawl_lib.store import status as stored
from bicrawl_lib.store.bugs import Bug
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.doubts import Doubted
from bicrawl_lib.store.status import HomeFacts, PairFacts

# PostgreSQL's write-ahead log alone may take 2 GB.
LEAST_FREE_BYTES = 2 * 10**9
LEAST_FREE_SHARE = 0.05


@dataclass
class CorpusStatus(PairFacts):
    """Of one language pair, or of all together."""

    precision: review.Precision | None
    sites: dict[str, int]  # by verdict
    site_examples: dict[str, list[str]]
    links_due: int  # that a run would take now, on bilingual sites

    @property
    def left_out(self) -> str:
        return held_back.in_words(self.held_back)


@dataclass
class Status(HomeFacts, CorpusStatus):
    """Each field is a key of `status --format json`."""

    by_pair: list[CorpusStatus]
    doubted: list[Doubted]
    bugs: list[Bug]
    failure: str | None  # why the latest night failed
    free_bytes: int | None  # unknown for one's own server
    space: dict[str, int]  # bytes, by what they hold
    problems: list[str]


def _corpus(db: Database, facts: PairFacts, pair: str | None) -> CorpusStatus:
    verdicts = stored.of_sites(db, SHOWN_NAMES, pair)
    return CorpusStatus(
        **vars(facts),
        precision=review.precision(db, pair) if pair else None,
        sites={row.verdict: row.sites for row in verdicts},
        links_due=stored.due_links(db, pair).links,
        site_examples={row.verdict: row.examples for row in verdicts},
    )


def _together(db: Database, by_pair: list[CorpusStatus]) -> CorpusStatus:
    if len(by_pair) == 1:
        return by_pair[0]
    sums = (sum(getattr(one, field.name) for one in by_pair) for field in fields(PairFacts)[1:])
    return _corpus(db, PairFacts(", ".join(one.pair for one in by_pair), *sums), None)


def gather(db: Database, settings: Settings, within: timedelta | None) -> Status:
    """Rounds count as stopped when none has closed `within` this time. With None, that is not looked into."""
    by_pair = [_corpus(db, facts, facts.pair) for facts in stored.of_pairs(db)]
    status = Status(
        **vars(_together(db, by_pair)),
        **vars(stored.of_home(db)),
        by_pair=by_pair,
        doubted=doubts.doubted(db),
        bugs=bugs.listed(db),
        failure=rounds.failure(db),
        free_bytes=None,
        space=space.by_use(db, settings),
        problems=[],
    )
    last = status.last_closed_at or status.round_started_at
    if within is not None and last is None:
        status.problems.append("No round has run yet. Start one with `bicrawl run` or `bicrawl up`.")
    elif within is not None and last and (idle := status.now - last) > within:
        status.problems.append(f"No round has ended for {span(idle)}. Check that `bicrawl up` or your cron job runs.")
    if status.failure:
        status.problems.append(status.failure)
    elif 2 * status.unreachable_sites > status.asked_sites:
        share = f"{status.unreachable_sites:,} of {status.asked_sites:,}"
        status.problems.append(f"Most sites were unreachable ({share}). Check the network and the proxy.")
    if status.settings_fault:
        status.problems.append(f"The settings stay as they were. {status.settings_fault}")
    if not settings.database and (folder := settings.home / "postgres").exists():
        disk = shutil.disk_usage(folder)
        status.free_bytes = disk.free
        if disk.free < max(LEAST_FREE_BYTES, LEAST_FREE_SHARE * disk.total):
            status.problems.append(f"The disk is nearly full ({size(disk.free)} free). Make room, or move the home.")
    return status
