"""The lines that a page's story and a site's are both made of."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from bicrawl_lib.crawl.sites.scope import Scope, Target
from bicrawl_lib.fetch.robots import Robots
from bicrawl_lib.fetch.urls import origin_of
from bicrawl_lib.reports import advice
from bicrawl_lib.reports.wording import when
from bicrawl_lib.store import explanations
from bicrawl_lib.store.bugs import Bug
from bicrawl_lib.store.database import Database

SHOWN_REASONS = 6
NEXT_STEP = "What to do"
# A label, and what it says.
Lines = Iterator[tuple[str, str]]


class Story(NamedTuple):
    title: str
    lines: list[tuple[str, str]]

    @classmethod
    def of(cls, title: str, lines: Iterable[tuple[str, str]]) -> "Story":
        """Each line once, and what to do last."""
        return cls(title, sorted(dict.fromkeys(lines), key=lambda line: line[0] == NEXT_STEP))


def due(moment: datetime) -> str:
    return when(moment) if moment > datetime.now(UTC) else "now: the next round takes it"


def counted(counts: Mapping[str, int]) -> str:
    commonest = Counter(counts).most_common(SHOWN_REASONS)
    return "; ".join(f"{reason}: {n:,}" for reason, n in commonest) + "; …" * (len(counts) > SHOWN_REASONS)


def kept_and_dropped(outcomes: Mapping[str, int], of_kept: str = "") -> str:
    dropped = {reason: n for reason, n in outcomes.items() if reason != "kept"}
    kept = f"{outcomes.get('kept', 0):,} kept{of_kept}"
    return kept + (f", {sum(dropped.values()):,} dropped ({counted(dropped)})" if dropped else "")


def for_pair(scope: Scope, pair: object, lines: Lines) -> Lines:
    """In a home with several language pairs, each line says which it is about."""
    prefix = f"{pair}: " * (len(scope.settings.pairs) > 1)
    return ((label, text if label == NEXT_STEP else prefix + text) for label, text in lines)


def advise(reason: str | None) -> Lines:
    if step := advice.for_reason(reason or ""):
        yield NEXT_STEP, step


def refusal(scope: Scope, target: Target) -> Lines:
    if found := scope.refusal(target.url, target.site):
        yield "Stopped by", ": ".join(found)
        yield from advise(found[0])


def robots(db: Database, url: str) -> Lines:
    body = explanations.robots_txt(db, origin_of(url))
    if body and (rule := Robots(body).rule_for(url.partition("#")[0])):
        yield "Stopped by", f"{origin_of(url)}/robots.txt, at the line `{rule}`"
        yield from advise("robots.txt")


def bug_lines(found: Sequence[Bug]) -> Lines:
    yield from (("Bug", str(bug)) for bug in found[:SHOWN_REASONS])
    if found:
        yield NEXT_STEP, advice.BUG
