"""The line on standard error that tells how a run is doing."""

import sys
import time
from datetime import timedelta

from bicrawl_lib.rounds.run import Run
from bicrawl_lib.store import links, rounds
from bicrawl_lib.store.database import Database

# Into a log file, a line this often is enough.
LOG_SECONDS = 30
# Counting a large repository's due links takes a moment.
BACKLOG_SECONDS = 10
_CLEAR_LINE = "\r\x1b[K"


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Progress:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.logged = time.monotonic()
        self.live = sys.stderr.isatty()
        self.counted, self.left = 0.0, ""

    def _time_left(self, db: Database, requests: int) -> str:
        if time.monotonic() - self.counted > BACKLOG_SECONDS:
            self.counted, backlog = time.monotonic(), links.backlog(db)
            at_this_rate = backlog.due * (self.counted - self.run.started) / max(requests, 1)
            seconds = max(at_this_rate, backlog.largest * self.run.settings.delay)
            seconds = min(seconds, self.run.seconds_left())
            self.left = f", {backlog.due:,} links due, about {clock(seconds)} left" if backlog.due else ""
        return self.left

    def __call__(self, db: Database, round_id: int, closed: bool) -> None:
        now = time.monotonic()
        if self.live or closed or now - self.logged > LOG_SECONDS:
            counts = rounds.totals(db, self.run.first_round or round_id)
            fetched = sum(n for (stage, _), n in counts.items() if stage in ("crawl", "read"))
            self.counted = 0 if closed else self.counted
            left = self._time_left(db, fetched) if self.run.crawls and (self.run.more or not closed) else ""
            found = f"{fetched:,} {'requests' if self.run.crawls else 'pages'}, {counts['mine', 'added']:,} new pairs"
            line = f"{clock(now - self.run.started)} round {round_id}, so far {found}{left}"
            print(_CLEAR_LINE * self.live + line, end="" if self.live else "\n", file=sys.stderr, flush=True)
            self.logged = now

    def close(self) -> None:
        print(_CLEAR_LINE * self.live, end="", file=sys.stderr)
