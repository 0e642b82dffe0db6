"""`import --source`: a round whose pages come from a user's files, in place of a crawl."""

import tempfile
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import Literal, NamedTuple

import regex

from bicrawl_lib.batches import batches
from bicrawl_lib.crawl.sites.site_names import file_url
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.domains import bucket_of, has_public_suffix, site_hash
from bicrawl_lib.imports import listing, outcomes, reading
from bicrawl_lib.imports.listing import Given
from bicrawl_lib.imports.outcomes import ImportedFile
from bicrawl_lib.imports.reading import Reading
from bicrawl_lib.message_wording import step
from bicrawl_lib.rounds.run import Run
from bicrawl_lib.settings import Settings, licence_name
from bicrawl_lib.spare_cores import share_out
from bicrawl_lib.store import bugs, pages, rounds, sites, sources
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.rounds import Round
from bicrawl_lib.store.sites import Site
from bicrawl_lib.store.sources import SourceFile

# Files whose text may wait in memory.
FILES_AT_ONCE = 100
REMOVED = "no longer in its file"
_NAME = regex.compile(r"[\p{L}\p{N}][\w .+&'()-]{0,99}")


class ImportProgress(NamedTuple):
    stage: Literal["reading", "pairing"]
    done: int
    """Of the files that are new or have changed."""
    total: int


@dataclass(frozen=True)
class Imported:
    source: str
    files: list[ImportedFile]
    added: int
    """Sentence pairs that are new to the corpus."""
    retired: int
    removed: list[str]
    """The files that `prune` took out."""


def source_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not _NAME.fullmatch(name):
        raise BicrawlError(f"{typed[:100]!r} can't name a source. Use up to 100 letters, digits, spaces and hyphens.")
    if "." in name and has_public_suffix(name.lower()):
        raise BicrawlError(f"{name} could be a site's name. Call the source {name.replace('.', '-')}.")
    return name


def _source(db: Database, name: str) -> Site:
    sources.add(db, name, site_hash(name), file_url(name, ""))
    site = sites.named(db, sources.spelling(db, name) or name)
    if not (site and site.source):
        raise BicrawlError(f"{name} is a site of this home. Give the source another name.")
    if site.banned:
        again = f"Give another name, or first {step('reset', site.name)}."
        raise BicrawlError(f"{site.name} was {'forgotten' if site.decision == 'forget' else 'blacklisted'}. {again}")
    return site


@dataclass
class _Intake:
    """The stage that stands in for the crawl. A file that can't be read keeps its last good version."""

    site: Site
    given: list[Given]
    licence: str | None
    prune: bool
    progress: Callable[[ImportProgress], object]
    names: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    problems: dict[str, str] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)

    def __call__(self, db: Database, settings: Settings, round_: Round, bucket: int) -> None:
        if bucket != bucket_of(self.site.name, round_.crawlers):
            return
        site, known = _source(db, self.site.name), {file.name: file for file in sources.files(db, self.site.id)}
        files = listing.named(self.given, list(known.values()))
        reader, waiting, moved = " ".join((version("bicrawl"), *round_.pairs)), [], []
        for name, file in files.items():
            old = known.get(name) or SourceFile(name, "", 0, "", None, [], [])
            new = old._replace(content=file.content, reader=reader, licence=self.licence or old.licence)
            if new != old:
                waiting.append(new._replace(location=str(file.location)))
            elif old.location != str(file.location):
                moved.append(old._replace(location=str(file.location)))
        sources.replace(db, site.id, moved)
        self.names = set(files)

        def read(_: Database, new: SourceFile) -> Reading:
            try:
                file = files[new.name]
                return Reading(problem=file.problem) if file.problem else reading.read(site, new, file, settings.pairs)
            except Exception as error:
                return Reading(problem=f"It met a bug in bicrawl: {bugs.describe(error)}.")

        done = 0
        self.progress(ImportProgress("reading", done, len(waiting)))
        for batch in batches(waiting, FILES_AT_ONCE):
            for new, found in zip(batch, share_out(db, read, batch), strict=True):
                self._store(db, round_.id, new, found)
                self.progress(ImportProgress("reading", done := done + 1, len(waiting)))
        if self.prune:
            self._prune(db, [file for name, file in known.items() if name not in files])
        self.progress(ImportProgress("pairing", done, done))

    def _store(self, db: Database, round_id: int, file: SourceFile, found: Reading) -> None:
        if found.problem:
            self.problems[file.name] = found.problem
            return
        ids = [page.id for page, _ in found.pages]
        with db.begin():
            changed = pages.save(db, found.pages, force=False, live=True)
            pages.empty(db, dict.fromkeys(set(file.page_ids) - set(ids), REMOVED), opted_out=False)
            sources.replace(db, self.site.id, [file._replace(page_ids=ids, malformed=list(found.malformed))])
            sites.update(db, self.site.id, pending=True)
            rounds.count(db, round_id, "read", {(self.site.id, "page"): len(changed)})
        self.read.add(file.name)

    def _prune(self, db: Database, others: Sequence[SourceFile]) -> None:
        """An archive that can't be unpacked keeps its files."""
        closed = tuple(f"{file.location}/" for file in self.given if file.problem)
        gone = [file for file in others if not file.location.startswith(closed)]
        with db.begin():
            pages.empty(db, {page_id: REMOVED for file in gone for page_id in file.page_ids}, opted_out=False)
            sources.replace(db, self.site.id, [], [file.name for file in gone])
        self.removed += [file.name for file in gone]


def import_files(
    db: Database,
    settings: Settings,
    paths: Sequence[Path],
    source: str,
    *,
    licence: str | None = None,
    prune: bool = False,
    progress: Callable[[ImportProgress], object] = lambda _: None,
) -> Imported:
    """Put files, folders and zip or tar archives into the home, under the name `source`, and mine them.

    With `prune`, the source's other files leave it. Raises `BicrawlError` for a missing path or an unusable name; a
    file that can't be read is only reported.
    """
    name, licence = source_name(source), licence_name(licence) if licence else None
    with tempfile.TemporaryDirectory() as scratch:
        given = listing.listed(paths, Path(scratch))
        intake = _Intake(_source(db, name), given, licence, prune, progress)
        run = Run(settings, instead_of_crawling=intake)
        run.complete_here(db)
    stored = sources.files(db, intake.site.id)
    files = [
        *outcomes.of_files(db, settings, stored, intake.names - intake.problems.keys(), intake.read),
        *(ImportedFile(name, "unreadable", True, problem) for name, problem in intake.problems.items()),
    ]
    counts = rounds.totals(db, run.first_round or 0, intake.site.id)
    added, retired = counts["mine", "added"], counts["mine", "retired"]
    return Imported(intake.site.name, sorted(files, key=attrgetter("name")), added, retired, intake.removed)
