"""Sentence pairs as units of a translation memory, which a translator's tool keeps current by their dates."""

from collections.abc import Iterable, Iterator

from bicrawl_lib.export.formats import Table
from bicrawl_lib.export.job import Job
from bicrawl_lib.store import exports
from bicrawl_lib.store.exports import Sentence

# TMX's own names for a unit's id, its maker and its dates.
_ATTRIBUTES = dict.fromkeys(("tuid", "creationid", "creationdate", "changedate"), str)


class Units:
    """A unit was created when its round began, and changed when a person last corrected it or took that back."""

    def __init__(self, job: Job) -> None:
        self._job, self._began = job, exports.round_dates(job.db)
        self._edited = exports.correction_dates(job.db, str(job.held), None)

    def news(self, batches: Iterable[list[Sentence]]) -> Iterator[list[Sentence]]:
        """Of an export of changes, the rows with new text. A cursor has compared nothing else."""
        job, since = self._job, self._job.selection.since
        corrected = None if since is None else exports.correction_dates(job.db, str(job.held), since)
        for batch in batches:
            job.tally.retired += sum(row.change == "retired" for row in batch)
            live = (row for row in batch if row.change != "retired")
            yield [row for row in live if corrected is None or row.change == "added" or row.id in corrected]

    def dated(self, table: Table, batches: Iterable[list[Sentence]]) -> Table:
        """The table's columns are the first of these rows'."""
        width = len(table.columns)

        def unit(row: Sentence) -> tuple[object, ...]:
            created = self._began.get(row.added_round, "")
            return *row[:width], row.id, row.site, created, max(created, self._edited.get(row.id, ""))

        units = (list(map(unit, batch)) for batch in batches)
        return table._replace(columns={**table.columns, **_ATTRIBUTES}, batches=units)
