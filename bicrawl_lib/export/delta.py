"""The nightly delta: what a full export has gained, changed and lost since the last one, as a file for each pair."""

import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from bicrawl_lib.export import sentences
from bicrawl_lib.export.job import Job
from bicrawl_lib.export.output import Output
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import cursors, exports
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.selection import Selection

_NAME = re.compile(r"(.+)\.[0-9]{6,}-([0-9]{6,})\.jsonl\.gz")


def write(db: Database, settings: Settings, deliver: Callable[[Path, str], None]) -> None:
    """`deliver` gets each file that has changes, and the name for it. The first delta holds the whole corpus."""
    with tempfile.TemporaryDirectory() as scratch:
        draft, last = Path(scratch, "delta.jsonl.gz"), exports.last_closed_round(db)
        for pair in settings.pairs:
            job = Job(db, settings, pair, Selection(), Output.choose(draft, None))
            if (since := cursors.named(db, cursors.DELTA, str(pair), "").round_id) < last:  # or the name would recur
                with sentences.following(job, cursors.DELTA) as cursor:
                    if (tally := sentences.write(job, None, cursor)).rows:
                        deliver(draft, f"{pair}.{since + 1:06}-{tally.last_round:06}.jsonl.gz")


def expired(db: Database, settings: Settings, names: Iterable[str]) -> list[str]:
    """Those of a folder's files that are this home's deltas, and whose last round ended before `keep_deltas`."""
    if settings.keep_deltas is None:
        return []
    last = exports.last_closed_round(db, settings.keep_deltas)
    found = filter(None, map(_NAME.fullmatch, names))
    return sorted(name[0] for name in found if name[1] in settings.pair and int(name[2]) <= last)
