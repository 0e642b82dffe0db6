"""`export sentences`: the corpus, or its changes since a round or since a named cursor's last export."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import compress
from operator import attrgetter
from typing import get_type_hints

from bicrawl_lib.cleaning.masking import mask
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.formats import MEMORIES, Format, Table
from bicrawl_lib.export.job import Card, Job, Tally
from bicrawl_lib.export.translation_memory import Units
from bicrawl_lib.message_wording import option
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


def _batches(job: Job, query: SentenceQuery, part: str | None, units: Units | None = None) -> Iterator[list[Sentence]]:
    size = job.selection.sample
    if size and job.selection.reading_order:
        with closing(query.first_rows(size)) as first:
            rows = query.rows(ids=[row.id for batch in taken(job, first, size) for row in batch])
    else:
        rows = query.first_rows(size) if size else query.rows(part)
    found = job.closing(rows)
    for batch in taken(job, units.news(found) if units else found, size):
        job.tally.add(part, map(_ORIGIN, batch), len(batch))
        yield batch


def _query(job: Job, cursor: Cursor | None) -> SentenceQuery:
    query = SentenceQuery(job.db, job.selection, job.conditions)
    job.tally.filler = 0 if job.tally.row == "change" else query.filler
    job.count_held_back()
    if cursor:
        query.compare(cursor, _excluded(job, query), only_text=job.output.format in MEMORIES)
    return query


def _table(job: Job, batches: Iterator[list[Sentence]]) -> Table:
    """TSV has no header, so its columns stay as they were released. TMX and XLIFF name the languages themselves."""
    columns, changes = get_type_hints(Sentence), job.tally.row == "change" and job.output.format not in MEMORIES
    if not changes:
        del columns["change"]
    if job.output.format in (Format.TSV, Format.TMX, Format.XLIFF):
        del columns["src_lang"], columns["tgt_lang"], columns["ocr"]
        if changes:
            return Table(columns, (list(map(attrgetter(*columns), batch)) for batch in batches), job.pair)
    return Table(columns, batches, job.pair)


def write(job: Job, card: Card | None = None, cursor: Cursor | None = None) -> Tally:
    if job.tally.row == "change" and job.output.format is Format.MOSES:
        raise BicrawlError(f"moses can't tell of retired pairs. With {option('since')}, write another format.")
    with job.running(card):
        query, units = _query(job, cursor), Units(job) if job.output.format in MEMORIES else None
        for part in job.parts:
            table = _table(job, batches := _batches(job, query, part, units))
            job.write(units.dated(table, batches) if units else table, part)
    return job.tally


def read(job: Job, split: str | None, since: str | None) -> Iterator[list[Sentence]]:
    """The rows that `write` would write. A cursor moves once the last of them has been taken."""
    with following(job, since) as cursor, job.running():
        query = _query(job, cursor)
        batches = _batches(job, query, split)
        if job.asked == job.pair:
            yield from batches
        else:
            rows = job.directed(Table(get_type_hints(Sentence), batches)).batches
            yield from ([Sentence(*row) for row in batch] for batch in rows)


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


@contextmanager
def following(job: Job, since: str | None) -> Iterator[Cursor | None]:
    """Make the export one of changes: since a round, or from what the cursor of this name has given.

    The cursor moves when the block ends well.
    """
    db, selection = job.db, job.selection
    if since is None:
        yield None
        return
    job.tally.row = "change"
    if selection.split or selection.sample:
        whole = option("split" if selection.split else "sample")
        raise BicrawlError(f"{whole} needs the whole corpus. Use it without {option('since')}.")
    if selection.since is not None:
        if selection.since > (last := exports.last_closed_round(db)):
            raise BicrawlError(f"Round {selection.since} has not ended. Give {option('since')} {last} or less.")
        yield None
        return
    if not since[:1].isalpha() and since is not cursors.DELTA:
        raise BicrawlError(
            f"{option('since')} takes a round's number, or a name that begins with a letter; not {since!r}."
        )
    pair, options, named = str(job.asked), str(replace(selection, reading_order=False)), f"{option('since')} {since}"
    if job.output.format in MEMORIES:  # it passes over retired pairs, which a copy in another format must hear of
        options = f"{options or 'no selection'}, as TMX or XLIFF"
    with db.lock(f"cursor {pair} {since}", busy=f"Another export is using {named}. Wait for it to end."):
        cursor = cursors.named(db, since, pair, options)
        if cursor.options != options:
            earlier = cursor.options or "no selection"
            raise BicrawlError(f"{named} has so far been exported with {earlier}. Give the same, or another name.")
        yield cursor
        cursors.move(db, cursor, job.tally.last_round)
