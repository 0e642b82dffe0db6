"""`export sentences`: the corpus, or its changes since a round or since a named cursor's last export."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import compress
from operator import attrgetter
from typing import get_type_hints

from bicrawl_lib.cleaning.masking import mask
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.formats import Format, Table
from bicrawl_lib.export.job import Card, Job, Tally
from bicrawl_lib.store import cursors, exports
from bicrawl_lib.store.cursors import Cursor
from bicrawl_lib.store.exports import Sentence, SentenceQuery

_ORIGIN = attrgetter("site", "src_licence", "tgt_licence")


def taken(job: Job, batches: Iterable[list[Sentence]], most: int | None = None) -> Iterator[list[Sentence]]:
    """The rows after the steps that SQL can't take."""
    for batch in batches:
        if job.exclusion:
            shared = job.exclusion.shares([row.src for row in batch], [row.tgt for row in batch])
            job.tally.excluded += sum(shared)
            # That a pair has left must be told, if only by its id.
            batch = [
                row._replace(src="", tgt="") if out else row
                for row, out in zip(batch, shared, strict=True)
                if not out or row.change == "retired"
            ]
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


def write(job: Job, card: Card | None = None, cursor: Cursor | None = None) -> Tally:
    db, selection, columns = job.db, job.selection, get_type_hints(Sentence)
    changes = cursor is not None or selection.since is not None
    if not changes:
        del columns["change"]
    elif job.output.format in (Format.MOSES, Format.TMX):
        raise BicrawlError(
            f"{job.output.format} can't tell of retired pairs. With --since, write jsonl, tsv, csv or parquet."
        )
    elif selection.split or selection.sample:
        raise BicrawlError(
            f"--{'split' if selection.split else 'sample'} needs the whole corpus. Use it without --since."
        )
    elif (selection.since or 0) > (last := exports.last_closed_round(db)):
        raise BicrawlError(f"Round {selection.since} has not ended. Give --since {last} or less.")
    with job.running(card):
        query = SentenceQuery(db, selection, job.conditions)
        job.tally.filler = 0 if changes else query.filler
        if cursor:
            query.compare(cursor, _excluded(job, query))
        for part in job.parts:
            job.write(Table(columns, _batches(job, query, part), job.pair), part)
    return job.tally


def _excluded(job: Job, query: SentenceQuery) -> list[str]:
    """The ids that --exclude takes from a full export. Its files may have changed, so each pair is looked at."""
    if not job.exclusion:
        return []
    shares = job.exclusion.shares
    return [
        row.id
        for batch in job.closing(query.rows())
        for row in compress(batch, shares([row.src for row in batch], [row.tgt for row in batch]))
    ]


def follow(job: Job, card: Card | None, name: str, deliver: Callable[[int, Tally], object] = lambda *_: None) -> Tally:
    """Write how a full export differs from what the cursor of this name has given.

    The cursor moves once `deliver` has returned, which gets the round that it stood at.
    """
    db, pair, options = job.db, str(job.pair), str(replace(job.selection, reading_order=False))
    with db.lock(f"cursor {pair} {name}", busy=f"Another export is using --since {name}. Wait for it to end."):
        cursor = cursors.named(db, name, pair, options)
        if cursor.options != options:
            raise BicrawlError(
                f"--since {name} has so far been exported with {cursor.options or 'no selection'}. "
                "Give the same, or another name."
            )
        tally = write(job, card, cursor)
        deliver(cursor.round_id, tally)
        cursors.move(db, cursor, tally.last_round)
    return tally
