"""`bicrawl clean`."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bicrawl_lib.cli.export import FormatName, OutputFile, typed
from bicrawl_lib.cli.options import FilesPair, WordList
from bicrawl_lib.export.output import Output, shown

if TYPE_CHECKING:
    from bicrawl_lib.standalone.clean import CleanedRow

# Seconds between two lines of progress: on a terminal, and into a log file.
LIVE_SECONDS, LOG_SECONDS = 0.5, 30
SHOWN_LINES = 20


class _Tally:
    def __init__(self) -> None:
        self.reasons = Counter[str]()
        self.malformed: dict[str, list[int]] = {}

    def counted(self, batches: Iterable[list["CleanedRow"]]) -> Iterator[list["CleanedRow"]]:
        """Shows progress as it goes."""
        from bicrawl_lib.cleaning.reasons import Reason

        live, started = sys.stderr.isatty(), time.monotonic()
        told = started
        for batch in batches:
            malformed = [row for row in batch if row.reason == Reason.MALFORMED]
            for row in malformed[: max(SHOWN_LINES - self.reasons[Reason.MALFORMED], 0)]:
                self.malformed.setdefault(row.file, []).append(row.line)
            self.reasons.update(row.reason for row in batch)
            if (now := time.monotonic()) > told + (LIVE_SECONDS if live else LOG_SECONDS):
                told, rows = now, self.reasons.total()
                line = f"{rows:,} rows, {self.reasons[''] / rows:.0%} kept, {rows / (now - started):,.0f} a second"
                print(line, end="\x1b[K\r" if live else "\n", file=sys.stderr, flush=True)
            yield batch
        print("\x1b[K" * live, end="", file=sys.stderr)

    def lines(self) -> Iterator[str]:
        total = self.reasons.total()
        for reason, rows in sorted(self.reasons.items(), key=lambda item: (bool(item[0]), -item[1])):
            yield f"{rows:>12,} {rows / total:>7.1%}  {reason or 'kept'}"
        for file, lines in self.malformed.items():
            yield f"Malformed in {file}: line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}."
        if self.reasons["malformed"] > SHOWN_LINES:
            yield f"Those are the first {SHOWN_LINES}; --annotate marks all."


def clean(
    files: Annotated[
        list[Path],
        typer.Argument(help="TSV, CSV, Moses, TMX, XLIFF, PO, JSONL, Parquet or XLSX; perhaps compressed or zipped."),
    ],
    pair: FilesPair = None,
    output: OutputFile = None,
    format: FormatName = None,
    annotate: Annotated[bool, typer.Option("--annotate", help="Write every row, with its score and reason.")] = False,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="Drop rows scored lower.", metavar="SCORE", show_default="0.3")
    ] = None,
    exclude: Annotated[list[Path] | None, typed("exclude")] = None,
    mask: Annotated[bool, typed("mask")] = False,
    word_list: WordList = None,
    processes: Annotated[
        int | None, typer.Option(min=1, help="Work side by side.", metavar="N", show_default="one for each core")
    ] = None,
) -> None:
    """Keep the good rows of a parallel corpus. Needs no home and no database."""
    from bicrawl_lib.errors import BicrawlError
    from bicrawl_lib.export.formats import Format
    from bicrawl_lib.extract.bilingual_files import Bilingual
    from bicrawl_lib.lang.languages import Pair
    from bicrawl_lib.standalone import clean, cleaned_files

    target = Output.choose(output, format)
    if annotate and target.format is Format.MOSES:
        raise BicrawlError("Moses files have no place for a score. With --annotate, write tsv, jsonl or parquet.")
    target.check()
    source, tally = Bilingual(files, Pair.parse(pair) if pair else None), _Tally()
    target.spare([*source.paths, *(exclude or ()), word_list], source.pair)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    batches = clean.cleaned(
        source.rows(),
        source.pair,
        min_score=clean.MIN_SCORE if min_score is None else min_score,
        exclude=exclude or (),
        mask=mask,
        word_list=word_list,
        processes=processes or cores,
    )
    with closing(batches):
        cleaned_files.write(tally.counted(batches), source, target, annotate=annotate)
    written = tally.reasons.total() if annotate else tally.reasons[""]
    places = " and ".join(map(shown, target.paths(source.pair)))
    print(*tally.lines(), sep="\n", file=sys.stderr)
    print(f"Wrote {written:,} of {tally.reasons.total():,} {source.pair} rows to {places}.", file=sys.stderr)
