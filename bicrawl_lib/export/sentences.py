"""`export sentences`: the corpus, or its changes since a round."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import get_type_hints

from bicrawl_lib.cleaning.masking import mask
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.card import Tally
from bicrawl_lib.export.formats import Format, Table
from bicrawl_lib.export.job import Job
from bicrawl_lib.export.output import Output
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import exports, patterns
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.exports import Cursor, Sentence, SentenceQuery
from bicrawl_lib.store.selection import Selection

_ORIGIN = attrgetter("site", "src_licence", "tgt_licence")


def catch_up(db: Database, pair: Pair) -> None:
    """Work out the patterns of the sentence pairs that were mined before homes kept any."""
    if patterns.are_due(db, str(pair)):
        from bicrawl_lib.cleaning.filler import patterns_of

        print("Looking for filler among the older pairs. This is done once.", file=sys.stderr)
        for batch in patterns.due(db, str(pair)):
            patterns.add(db, str(pair), patterns_of(batch, pair))


def taken(job: Job, batches: Iterable[list[Sentence]], most: int | None = None) -> Iterator[list[Sentence]]:
    """The rows after the steps that SQL can't take."""
    for batch in batches:
        if job.exclusion:
            shared = job.exclusion.shares([row.src for row in batch], [row.tgt for row in batch])
            job.tally.excluded += sum(shared)
            batch = [row for row, out in zip(batch, shared, strict=True) if not out]
        batch = batch[:most]
        if job.selection.mask:
            batch = [Sentence(mask(row.src, job.pair), mask(row.tgt, job.pair), *row[2:]) for row in batch]
        yield batch
        if most is not None and not (most := most - len(batch)):
            return


def _batches(job: Job, query: SentenceQuery, part: str | None) -> Iterator[list[Sentence]]:
    size = job.selection.sample
    if size and job.selection.reading_order:
        with closing(query.first_rows(size)) as first:
            rows = query.rows(ids=[row.id for batch in taken(job, first, size) for row in batch])
    else:
        rows = query.first_rows(size) if size else query.rows(part)
    for batch in taken(job, job.closing(rows), size):
        job.tally.add(part, map(_ORIGIN, batch), len(batch))
        yield batch


def write(
    db: Database, settings: Settings, pair: Pair, selection: Selection, output: Output, card: Path | None = None
) -> Tally:
    job, columns = Job(db, settings, pair, selection, output), get_type_hints(Sentence)
    if selection.since is None:
        del columns["change"]
    elif output.format in (Format.MOSES, Format.TMX):
        raise BicrawlError(
            f"{output.format} can't tell of retired pairs. With --since, write jsonl, tsv, csv or parquet."
        )
    elif selection.split:
        raise BicrawlError("--split needs the whole corpus. Use it without --since.")
    elif selection.since > (last := exports.last_closed_round(db)):
        raise BicrawlError(f"Round {selection.since} has not ended. Give --since {last} or less.")
    if not selection.keep_filler:
        catch_up(db, job.held)
    with job.running(card):
        query = SentenceQuery(db, job.selection, job.conditions)
        job.tally.filler = query.filler if selection.since is None else 0
        for part in job.parts:
            job.write(Table(columns, _batches(job, query, part), pair), part)
    return job.tally


def follow(
    db: Database, settings: Settings, pair: Pair, selection: Selection, output: Output, card: Path | None, name: str
) -> Tally:
    """Write what has changed since the cursor of this name, and then move it."""
    options = str(replace(selection, reading_order=False))
    with db.lock(f"cursor {pair} {name}", busy=f"Another export is using --since {name}. Wait for it to end."):
        cursor = exports.cursor(db, name, str(pair)) or Cursor(0, options)
        if cursor.options != options:
            raise BicrawlError(
                f"--since {name} has so far been exported with {cursor.options or 'no selection'}. "
                "Give the same, or another name."
            )
        tally = write(db, settings, pair, replace(selection, since=cursor.round_id), output, card)
        exports.move_cursor(db, name, str(pair), Cursor(tally.last_round, options))
    return tally
