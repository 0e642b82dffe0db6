"""What is happening to a corpus now, in words: from its status and the state of its DAG."""

from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple

from bicrawl_lib.reports.status import CorpusStatus, Status
from bicrawl_lib.reports.wording import span, when
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import deployment, rounds
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.status import due_links

# A task is taken up within seconds if any worker has a free slot.
LONG_WAIT = timedelta(minutes=2)
DOINGS = {
    "crawl": "Crawling",
    "detect": "Pairing pages",
    "mine": "Mining sentence pairs",
    "write_delta": "Writing the delta",
}


class DagState(NamedTuple):
    paused: bool
    next_run: datetime | None
    asked_at: datetime | None  # when the latest run that has not ended was asked for
    at_work: list[str]  # the tasks that run, by their ids
    waiting_since: datetime | None  # for a worker
    last_run: str | None  # the latest that has ended
    failed: list[str]  # its tasks that failed

    @property
    def active(self) -> bool:
        return self.asked_at is not None


class Activity(NamedTuple):
    state: str  # working, stopping, paused, failed or idle
    headline: str
    facts: list[tuple[str, str]]
    problems: list[str]


def stopping(db: Database, dag: DagState) -> bool:
    """Whether a person has stopped all the runs that are under way."""
    return dag.asked_at is not None and deployment.stopped_since(db, dag.asked_at)


def _state(db: Database, dag: DagState, status: Status) -> tuple[str, str]:
    if dag.paused:
        return "paused", "Paused: nothing is crawled until the DAG is resumed"
    if stopping(db, dag):
        return "stopping", "Stopping: mining what was fetched"
    if dag.active:
        return "working", next((DOINGS[task] for task in dag.at_work if task in DOINGS), "Working")
    if status.running:
        return "working", "An import or a command is at work on this corpus"
    return ("failed", "The last run failed") if status.failure else ("idle", "Not crawling")


def _left(db: Database, settings: Settings, status: Status, corpus: CorpusStatus) -> str:
    def sites(verdict: str, what: str) -> list[str]:
        n = corpus.sites.get(verdict, 0)
        return [f"{n:,} {what.format('s' * (n > 1))}"] * bool(n)

    parts = [f"{corpus.links_due:,} links due on bilingual sites"] * bool(corpus.links_due)
    parts += sites("probing", "site{} to probe") + sites("unreachable", "unreachable site{} to ask again")
    # A host gets one request at a time, so the largest site sets the pace.
    least = timedelta(seconds=due_links(db, corpus.pair).largest * settings.delay if corpus.links_due else 0)
    left = (", ".join(parts) or "nothing is due") + (f"; at least {span(least)} of crawling" if least else "")
    others = status.links_due - corpus.links_due
    return left + f"; {others:,} links are due for other pairs" * bool(others)


def describe(db: Database, settings: Settings, status: Status, pair: str, dag: DagState, zone: tzinfo) -> Activity:
    facts, problems = [], list(status.problems)
    corpus = next(one for one in status.by_pair if one.pair == pair)
    if status.round and status.round_started_at:
        counts = rounds.totals(db, status.round, pair=pair)
        requests = sum(n for (stage, _), n in counts.items() if stage == "crawl")
        time = f"ended {span(status.now - end)} ago" if (end := status.round_closed_at) else None
        time = time or f"started {span(status.now - status.round_started_at)} ago"
        found = f"{requests:,} requests, {counts['mine', 'added']:,} new {pair} pairs"
        facts.append((f"Round {status.round}", f"{time}: {found}"))
    elif dag.failed and not dag.active:  # with no round, there is nothing that could have recorded it
        problems.append(f"In the last run, {dag.failed[0]} failed. Its log in Airflow says why.")
    if corpus.sites:
        facts.append(("Left", _left(db, settings, status, corpus)))
    none = "none until the DAG is resumed" if dag.paused else "none is scheduled"
    facts.append(("Next run", when(dag.next_run, zone) if dag.next_run else none))
    if dag.waiting_since and not dag.at_work and (waited := status.now - dag.waiting_since) > LONG_WAIT:
        problems.append(f"A task has waited {span(waited)} for a worker. Check that one runs.")
    return Activity(*_state(db, dag, status), facts, problems)
