"""A home's status for a person, a script or Prometheus."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import orjson

from bicrawl_lib.reports.advice import BUG, rendering_advice
from bicrawl_lib.reports.status import CorpusStatus, Status
from bicrawl_lib.reports.wording import SHOWN_NAMES, size, some, span
from bicrawl_lib.safe_text import one_line

VERDICTS = ("bilingual", "probing", "no translations", "blacklisted", "unreachable")
SHOWN_BYTES = 500_000
Lines = Iterator[tuple[str, str]]


def _round(status: Status) -> str:
    if status.round_started_at is None:
        return "none yet"
    if status.round_closed_at:
        return f"{status.round}, ended {span(status.now - status.round_closed_at)} ago"
    state = "at work" if status.running else "open, with no task at work; the next run carries it on"
    return f"{status.round}, started {span(status.now - status.round_started_at)} ago, {state}"


def _corpus(corpus: CorpusStatus) -> Lines:
    yield "Corpus", f"{corpus.pairs:,} {corpus.pair} pairs, {corpus.added_last_day:+,} in the last day"
    if corpus.left_out:
        yield "Not exported", corpus.left_out
    if corpus.precision:
        yield "Precision", str(corpus.precision)


def _sites(corpus: CorpusStatus) -> Lines:
    verdicts = [f"{n:,} {verdict}: {some(corpus.site_examples[verdict], n)}" for verdict, n in corpus.sites.items()]
    for place, line in enumerate(verdicts or ["none: `bicrawl run URL` adds one"]):
        yield "" if place else "Sites", line


def doubts(status: Status) -> list[str]:
    lines = [
        f"{one.site}: for {span(status.now - one.since)}, {one.reason}; its stored pages and pairs are kept for now"
        for one in status.doubted[:SHOWN_NAMES]
    ]
    return lines + [f"and {len(status.doubted) - SHOWN_NAMES:,} more sites"] * (len(status.doubted) > SHOWN_NAMES)


def _lines(status: Status) -> Lines:
    several = len(status.by_pair) > 1
    for corpus in status.by_pair:
        yield from _corpus(corpus)
        yield from _sites(corpus) if several else ()
    yield "Round", _round(status)
    yield from () if several else _sites(status)
    for place, line in enumerate(doubts(status)):
        yield "" if place else "Doubted", line
    for place, bug in enumerate(status.bugs[:SHOWN_NAMES]):
        yield "" if place else "Bugs", str(bug)
    if status.bugs:
        yield "", f"{len(status.bugs):,} in all. {BUG}"
    if shells := status.needs_rendering:
        yield "Rendering", f"needs rendering: {some(shells, len(shells))}; {rendering_advice()}"
    yield "Links due", f"{status.links_due:,} on bilingual sites"
    free = "" if status.free_bytes is None else f", {size(status.free_bytes)} free on its disk"
    yield "Database", size(status.database_bytes) + free
    if large := [f"{use} {size(its)}" for use, its in status.space.items() if its >= SHOWN_BYTES]:
        yield "Space", ", ".join(large)
    for problem in status.problems:
        yield "Problem", problem


def as_text(status: Status) -> str:
    return "\n".join(f"{label:<13}{one_line(text)}" for label, text in _lines(status))


def as_json(status: Status) -> str:
    return orjson.dumps(status, default=lambda record: record._asdict(), option=orjson.OPT_INDENT_2).decode()


def _gauge(name: str, meaning: str, samples: Mapping[str, Any]) -> Iterator[str]:
    """`samples` are by their labels. One that is None is not known."""
    yield f"# HELP bicrawl_{name} {meaning}\n# TYPE bicrawl_{name} gauge"
    for labels, value in samples.items():
        if value is not None:
            yield f"bicrawl_{name}{f'{{{labels}}}' if labels else ''} {+value}"


def as_prometheus(status: Status) -> str:
    def by_pair(value: Callable[[CorpusStatus], Any], more: str = "") -> dict[str, Any]:
        return {f'pair="{corpus.pair}"{more}': value(corpus) for corpus in status.by_pair}

    left_out = by_pair(lambda corpus: corpus.machine_translated_pairs, ',reason="machine-translated"')
    left_out |= by_pair(lambda corpus: corpus.marked_wrong, ',reason="marked wrong"')
    left_out |= by_pair(lambda corpus: corpus.rejected, ',reason="rejected"')
    left_out |= by_pair(lambda corpus: corpus.hidden, ',reason="hidden"')
    sites = {f'pair="{c.pair}",verdict="{name}"': c.sites.get(name, 0) for c in status.by_pair for name in VERDICTS}
    ended = status.last_closed_at and round(status.last_closed_at.timestamp())
    gauges = [
        ("pairs", "Sentence pairs in the corpus.", by_pair(lambda corpus: corpus.pairs)),
        ("pairs_added_last_day", "Its growth in the last day.", by_pair(lambda corpus: corpus.added_last_day)),
        ("pairs_not_exported", "Those that exports leave out.", left_out),
        ("precision_ratio", "Reviewed pairs that are right.", by_pair(lambda c: c.precision and c.precision.share)),
        ("sites", "Sites by verdict.", sites),
        ("sites_doubted", "Sites whose answers are not believed yet.", {"": len(status.doubted)}),
        ("bugs", "Pages and sites that a bug in bicrawl has cost.", {"": len(status.bugs)}),
        ("links_due", "Links that are due on bilingual sites.", {"": status.links_due}),
        ("round", "The number of the latest round.", {"": status.round or 0}),
        ("running", "Whether a round is at work.", {"": status.running}),
        ("last_round_end_timestamp_seconds", "When a round last ended.", {"": ended}),
        ("night_failed", "Whether the latest night failed.", {"": bool(status.failure)}),
        ("database_bytes", "The database's size.", {"": status.database_bytes}),
        ("space_bytes", "The home's space, by its use.", {f'use="{use}"': n for use, n in status.space.items()}),
        ("free_bytes", "Room on the embedded database's disk.", {"": status.free_bytes}),
        ("problems", "How many problems status --check would name.", {"": len(status.problems)}),
    ]
    return "\n".join(line for gauge in gauges for line in _gauge(*gauge))


FORMATS = {"text": as_text, "json": as_json, "prometheus": as_prometheus}
