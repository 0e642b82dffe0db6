"""What a run shows on standard error: how it is doing, and at its end what it found and what to do next."""

import shlex
import sys
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.rounds.run import Run
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import bugs, language_pairs, links, rounds
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.status import VerdictCount, of_sites

# Into a log file, a line this often is enough.
LOG_SECONDS = 30
# Counting a large repository's due links takes a moment.
BACKLOG_SECONDS = 10
SHOWN_SITES = 3
_CLEAR_LINE = "\r\x1b[K"


def _say(line: str = "") -> None:
    print(line, file=sys.stderr)


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def command(settings: Settings, words: str) -> str:
    """A command to suggest, for this home."""
    default = settings.home == Settings.model_fields["home"].default
    return f"bicrawl {words}" + ("" if default else f" --home {shlex.quote(str(settings.home))}")


class _Progress:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.started = self.logged = time.monotonic()
        self.live = sys.stderr.isatty()
        self.counted, self.left = 0.0, ""

    def _time_left(self, db: Database, requests: int) -> str:
        if time.monotonic() - self.counted > BACKLOG_SECONDS:
            self.counted, backlog = time.monotonic(), links.backlog(db)
            at_this_rate = backlog.due * (self.counted - self.started) / max(requests, 1)
            seconds = max(at_this_rate, backlog.largest * self.run.settings.delay)
            seconds = min(seconds, self.run.seconds_left())
            self.left = f", {backlog.due:,} links due, about {_clock(seconds)} left" if backlog.due else ""
        return self.left

    def __call__(self, db: Database, round_id: int, closed: bool) -> None:
        now = time.monotonic()
        if self.live or closed or now - self.logged > LOG_SECONDS:
            counts = rounds.totals(db, self.run.first_round or round_id)
            fetched = sum(n for (stage, _), n in counts.items() if stage in ("crawl", "read"))
            self.counted = 0 if closed else self.counted
            left = self._time_left(db, fetched) if self.run.crawls and (self.run.more or not closed) else ""
            found = f"{fetched:,} {'requests' if self.run.crawls else 'pages'}, {counts['mine', 'added']:,} new pairs"
            line = f"{_clock(now - self.started)} round {round_id}, so far {found}{left}"
            print(_CLEAR_LINE * self.live + line, end="" if self.live else "\n", file=sys.stderr, flush=True)
            self.logged = now


def _spelt(flags: Mapping[str, object]) -> str:
    """The flags as typed, except that a proxy's password stays off the screen."""
    shown = {name: "URL" if name == "proxy" and "@" in str(value) else value for name, value in flags.items()}
    return "".join(f" --{name.replace('_', '-')} {shlex.quote(str(v))}" for name, v in shown.items() if v is not None)


def follow(run: Run, url: str, flags: Mapping[str, object] = {}) -> None:
    """Complete the run, with progress and a summary. A run that has failed ends in an error instead.

    The commands that it suggests repeat `flags`, or they would crawl without the proxy, faster, or further.
    """
    progress = _Progress(run)
    try:
        run.complete(url, progress)
    except KeyboardInterrupt:
        again = f"`{command(run.settings, f'run{_spelt(flags)}')}`" if run.crawls else "the same command"
        _say(f"\nStopped. Nothing stored is lost: {again} carries on.")
        raise
    finally:
        print(_CLEAR_LINE * progress.live, end="", file=sys.stderr)
    with Database(url) as db:
        failure = " ".join(run.problems) or (rounds.failure(db) if run.crawls else None)
        if failure:
            _tell_verdicts(of_sites(db, SHOWN_SITES))
            added = rounds.totals(db, run.first_round or 0)["mine", "added"]
            raise BicrawlError(failure + f" The {added:,} new sentence pairs of this run are kept." * bool(added))
        _summarise(db, run, time.monotonic() - progress.started, _spelt(flags))


def _tell_verdicts(verdicts: Sequence[VerdictCount]) -> None:
    for verdict in verdicts:
        names = ", ".join(verdict.examples) + (", …" if verdict.sites > SHOWN_SITES else "")
        _say(f"  {verdict.sites:>6,} {verdict.verdict:<12} {names}")


def _summarise(db: Database, run: Run, seconds: float, flags: str) -> None:
    counts, settings = rounds.totals(db, run.first_round or 0), run.settings
    sizes, verdicts = language_pairs.sizes(db), of_sites(db, SHOWN_SITES)
    retired = f" and {counts['mine', 'retired']:,} retired" if counts["mine", "retired"] else ""
    pages = counts["crawl", "page"] + counts["read", "page"]
    _say(f"\n{counts['mine', 'added']:,} new sentence pairs{retired} from {pages:,} pages, in {_clock(seconds)}.")
    _say(f"The corpus holds {' and '.join(f'{size.sentence_pairs:,} {size.pair}' for size in sizes)} pairs.")
    _tell_verdicts(verdicts)
    if met := bugs.listed(db):
        _say(f"Bugs in bicrawl cost {len(met):,} pages or sites, such as {met[0]}. The next run tries them again.")
    steps = []
    if filled := [size.pair for size in sizes if size.sentence_pairs]:
        steps.append(
            (f"export sentences{f' --pair {filled[0]}' * (len(sizes) > 1)} -o corpus.tsv", "write the corpus to a file")
        )
    if run.more:
        steps.append((f"run{flags}", "carry on: links are still due"))
    if barren := next((v.examples[0] for v in verdicts if v.verdict != "bilingual"), None):
        steps.append((f"explain {barren}", "see why a site gave nothing"))
    steps.append((f"up{flags}", "keep it growing every night") if verdicts else ("run URL", "add a site"))
    _say("Next:")
    width = max(len(command(settings, words)) for words, _ in steps)
    for words, purpose in steps:
        _say(f"  {command(settings, words):<{width}}  # {purpose}")
