"""What is happening to a corpus now, in words: from its status and the state of its DAG."""

from datetime import datetime, timedelta
from typing import NamedTuple

from bicrawl_lib.reports.status import Status
from bicrawl_lib.reports.wording import span, when
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import links, rounds
from bicrawl_lib.store.database import Database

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
    active: bool
    at_work: list[str]  # the tasks that run, by their ids
    waiting_since: datetime | None  # for a worker
    last_run: str | None  # the latest that has ended
    failed: list[str]  # its tasks that failed


class Activity(NamedTuple):
    state: str  # working, stopping, paused, failed or idle
    headline: str
    facts: list[tuple[str, str]]
    problems: list[str]


def _state(chain: DagState, status: Status, *, stopped: bool) -> tuple[str, str]:
    if chain.paused:
        return "paused", "Paused: nothing is crawled until the DAG is resumed"
    if chain.active and stopped:
        return "stopping", "Stopping: mining what was fetched"
    if chain.active:
        return "working", next((DOINGS[task] for task in chain.at_work if task in DOINGS), "Working")
    if status.running:
        return "working", "A bicrawl command is at work on this corpus"
    if chain.failed or status.failure:
        return "failed", "The last run failed"
    return "idle", "Not crawling"


def _left(db: Database, settings: Settings, status: Status) -> str:
    probing = status.sites.get("probing", 0)
    parts = [f"{status.links_due:,} links due on bilingual sites"] * bool(status.links_due)
    parts += [f"{probing:,} site{'s' * (probing > 1)} to probe"] * bool(probing)
    # A host gets one request at a time, so the largest site sets the pace.
    least = timedelta(seconds=links.backlog(db).largest * settings.delay if status.links_due else 0)
    return (", and ".join(parts) or "nothing is due") + (f"; at least {span(least)} of crawling" if least else "")


def describe(db: Database, settings: Settings, status: Status, chain: DagState) -> Activity:
    facts, problems, stopped = [], list(status.problems), False
    if status.round and status.round_started_at:
        counts, stopped = rounds.totals(db, status.round), rounds.get(db, status.round).stopped
        requests = sum(n for (stage, _), n in counts.items() if stage == "crawl")
        time = f"ended {span(status.now - end)} ago" if (end := status.round_closed_at) else None
        time = time or f"started {span(status.now - status.round_started_at)} ago"
        facts.append((f"Round {status.round}", f"{time}: {requests:,} requests, {counts['mine', 'added']:,} new pairs"))
    if status.sites:
        facts.append(("Left", _left(db, settings, status)))
    facts.append(("Next run", when(chain.next_run) if chain.next_run else "none is scheduled"))
    if chain.failed and not status.failure:
        problems.append(f"In the last run, {' and '.join(chain.failed)} failed. Its log in Airflow says why.")
    if chain.waiting_since and not chain.at_work and (waited := status.now - chain.waiting_since) > LONG_WAIT:
        problems.append(f"A task has waited {span(waited)} for a worker. Check that one runs.")
    return Activity(*_state(chain, status, stopped=stopped and not status.round_closed_at), facts, problems)
