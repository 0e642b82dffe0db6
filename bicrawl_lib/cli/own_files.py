"""`bicrawl import --source`: its progress, and what it says of each file."""

import shlex
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bicrawl_lib.cleaning.reasons import Reason
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.safe_text import one_line

if TYPE_CHECKING:
    from bicrawl_lib.api import Corpus
    from bicrawl_lib.imports.files import ImportProgress
    from bicrawl_lib.imports.outcomes import ImportedFile

SHOWN_LINES = 20


class _Progress:
    def __init__(self) -> None:
        self.live, self.told = sys.stderr.isatty(), time.monotonic()

    def __call__(self, progress: "ImportProgress") -> None:
        from bicrawl_lib.rounds.progress import LOG_SECONDS

        stage, done, total = progress
        if self.live or time.monotonic() > self.told + LOG_SECONDS:
            line = f"Read {done:,} of {total:,} files" + ", pairing them" * (stage == "pairing")
            print(line, end="\x1b[K\r" if self.live else "\n", file=sys.stderr, flush=True)
            self.told = time.monotonic()


def _lines(file: "ImportedFile") -> Iterator[str]:
    told = file.reason
    if file.status == "paired":
        dropped = ", ".join(f"{count:,} {reason}" for reason, count in file.dropped.items())
        told = f"{file.pairs:,} pair{'s' * (file.pairs != 1)}"
        told += f" with {' and '.join(file.twins)}" * bool(file.twins) + f"; left out {dropped}" * bool(dropped)
    yield f"{file.status:<12}{file.name}{'' if file.read else ' (unchanged)'}: {told}"
    for line, src, tgt in file.figures_disagree:
        yield f"{'':<12}line {line}, figures disagree: {src} | {tgt}"
    if lines := list(map(str, file.malformed)):
        more = f", and {len(lines) - SHOWN_LINES:,} more" * (len(lines) > SHOWN_LINES)
        yield f"{'':<12}malformed: line {', '.join(lines[:SHOWN_LINES])}{more}"


def check(paths: Sequence[Path], source: str, licence: str | None) -> None:
    from bicrawl_lib.imports import files, listing
    from bicrawl_lib.settings import licence_name

    files.source_name(source)
    licence_name(licence or "none")
    listing.check(paths)


def pair_for(paths: Sequence[Path], home: Path | None, database: str | None) -> list[str] | None:
    """A new home takes the languages of the files."""
    from bicrawl_lib.home import exists
    from bicrawl_lib.settings import load
    from bicrawl_lib.standalone.documents import guess_pair

    if (settings := load(home, database=database)).pair or exists(settings):
        return None
    for sources in ([paths] if len(paths) == 2 else []) + [paths[:1]]:
        with suppress(BicrawlError):
            return [str(guess_pair(sources))]
    raise BicrawlError("Can't tell the two languages of these files. Name them with --pair.")


def import_(corpus: "Corpus", paths: Sequence[Path], source: str, licence: str | None, *, prune: bool) -> None:
    from bicrawl_lib import spare_cores
    from bicrawl_lib.cli.summary import command

    spare_cores.allow((settings := corpus.settings).crawlers)
    try:
        done = corpus.import_files(paths, source, licence=licence, prune=prune, progress=_Progress())
    finally:
        print("\x1b[K" * sys.stderr.isatty(), end="", file=sys.stderr)
    for line in (*(line for file in done.files for line in _lines(file)), *(f"removed     {x}" for x in done.removed)):
        print(one_line(line))
    statuses = Counter(file.status for file in done.files)
    if statuses.keys() == {"unreadable"}:
        raise BicrawlError("No file could be read.")
    files = ", ".join(f"{statuses[status]:,} {status}" for status in ("paired", "unpaired", "unreadable"))
    retired = f" and {done.retired:,} retired" * bool(done.retired)
    print(f"\n{done.source}: {done.added:,} new sentence pairs{retired}. Files: {files}.", file=sys.stderr)
    if any(Reason.WEAK in file.dropped for file in done.files):
        print(f"Weak pairs score under {settings.min_score}. An export with --min-score 0 has them.", file=sys.stderr)
    if statuses["paired"]:
        pair = f" --pair {settings.pairs[0]}" * (len(settings.pairs) > 1)
        words = f"export sentences{pair} --site {shlex.quote(done.source)} -o memory.tmx"
        print(f"Next: {command(settings, words)}", file=sys.stderr)
