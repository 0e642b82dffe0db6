"""A release: the rows of all the home's pairs, fixed under a name. Only a takedown or an opt-out changes it."""

import hashlib
import io
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO, cast, get_type_hints

from bicrawl_lib.cleaning.masking import mask
from bicrawl_lib.corpus.splits import SPLITS
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export import card, options, release_card
from bicrawl_lib.export.formats import WRITERS, Format, Table
from bicrawl_lib.export.job import Job
from bicrawl_lib.export.output import Drafts, Output, url_of
from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.message_wording import either
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import exports, releases, streams
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.releases import Release, ReleasedRow
from bicrawl_lib.store.selection import Selection

CARD, CHECKSUMS = "README.md", "SHA256SUMS"
_NO_FILE = Output(None, Format.JSONL)
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


def named(db: Database, name: str) -> Release:
    if found := _NAME.fullmatch(name) and releases.listed(db, name):
        return found[0]
    known = ", ".join(release.name for release in releases.listed(db))
    advice = f"There are: {known}." if known else either("Make one with `bicrawl release create NAME`.", "")
    raise BicrawlError(f"There is no release called {name!r}. {advice}")


def _screen(job: Job) -> None:
    """The steps that SQL can't take."""
    left_out, masked = list[int](), list[tuple[int, str, str]]()
    with ExitStack() as stack:
        if job.selection.exclude:
            from bicrawl_lib.export.exclusion import Exclusion

            job.exclusion = stack.enter_context(Exclusion.of(job.selection.exclude, job.held))
        for batch in releases.chosen_texts(job.db, str(job.held)):
            if job.exclusion:
                shared = job.exclusion.shares([row[1] for row in batch], [row[2] for row in batch])
                left_out += [row[0] for row, out in zip(batch, shared, strict=True) if out]
            if job.selection.mask:
                rows = ((key, mask(src, job.pair), mask(tgt, job.pair)) for key, src, tgt in batch)
                masked += [new for new, old in zip(rows, batch, strict=True) if new != old]
    job.tally.excluded = len(left_out)
    releases.amend(job.db, left_out, masked)


def _fix(job: Job, release_id: int) -> dict[str, Any]:
    """Store one pair's rows. Returns what the card tells of it."""
    job.split()
    query = exports.SentenceQuery(job.db, job.selection, job.conditions)
    query.choose()
    releases.begin_texts(job.db, str(job.held))
    if job.selection.exclude or job.selection.mask:
        _screen(job)
    releases.keep_chosen(job.db, release_id)
    rows = Counter(dict.fromkeys(SPLITS, 0))
    for origin in releases.origins(job.db, release_id):
        rows[origin.split] += origin.rows * (origin.pair == str(job.held))
    facts = {"rows": rows, "tags": job.pair.tags, "split_by": job.tally.split_by, "precision": card.precision(job)}
    return facts | {"filler": query.filler, "excluded": job.tally.excluded}


def _checksum(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def create(db: Database, settings: Settings, name: str, title: str, author: str, given: Mapping[str, Any]) -> Release:
    if not _NAME.fullmatch(name):
        raise BicrawlError(f"{name!r} can't name a release. Use up to 64 letters, digits, dots and dashes, like v1.0.")
    selection = replace(Selection.of(options.checked(given, options.OF_RELEASES)), split=True)
    # A script concerns only the pairs that are written in it.
    written = [
        pair for pair in settings.pairs if any(selection.script in cldr.writings(x) for x in (pair.src, pair.tgt))
    ]
    jobs = [
        Job(
            db,
            settings,
            pair,
            selection if pair in written or not written else replace(selection, script=None),
            _NO_FILE,
        )
        for pair in settings.pairs
    ]
    with db.lock("splits"), streams.snapshot(db):
        if releases.listed(db, name):
            raise BicrawlError(f"There is a release called {name} already, and it never changes. Choose another name.")
        release_id = releases.add(db, name)
        pairs = {str(job.held): facts for job in jobs if (facts := _fix(job, release_id))["rows"].total()}
        if not pairs:
            raise BicrawlError("No sentence pair passes this selection, so no release was made.")
        facts = {
            "title": title,
            "author": author,
            "bicrawl": version("bicrawl"),
            "round": exports.last_closed_round(db),
            "selection": str(replace(jobs[0].selection, script=selection.script, split=False)),
            "min_score": jobs[0].least,
            "excluded": [[path.name, _checksum(path)] for path in selection.exclude or ()],
        }
        releases.describe(db, release_id, facts | {"pairs": pairs})
    return named(db, name)


class _Hashing(io.RawIOBase):
    def __init__(self, out: BinaryIO) -> None:
        self._out, self.digest, self._size = out, hashlib.sha256(), 0

    def write(self, data: Any) -> int:
        self.digest.update(data)
        self._size += (size := self._out.write(data))
        return size

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size


def _spare_other_card(path: Path) -> None:
    if not url_of(path) and path.is_file() and release_card.MADE_BY.encode() not in path.read_bytes():
        raise BicrawlError(f"{path} is not a release's card, and would be written over. Choose another folder.")


def export(db: Database, name: str, folder: Path, format: str) -> Release:
    """Write a file for each pair and split, their checksums and the card: all of them or none."""
    if (format := format.lower()) not in options.RELEASE_FORMATS:
        raise BicrawlError(f"A release can't be {format}. Choose {', '.join(options.RELEASE_FORMATS)}.")
    kind, columns, sums = Format(format), get_type_hints(ReleasedRow), dict[str, str]()
    _spare_other_card(folder / CARD)
    with Drafts() as drafts, streams.snapshot(db):
        release, files = named(db, name), dict[tuple[str, str], str]()

        def write(names: list[str], writer: Any) -> None:
            with ExitStack() as stack:
                outs = [_Hashing(stack.enter_context(drafts.open(folder / name))) for name in names]
                writer(*cast(list[BinaryIO], outs))
            sums.update({name: out.digest.hexdigest() for name, out in zip(names, outs, strict=True)})

        for pair, facts in release.facts["pairs"].items():
            for split in SPLITS:
                parsed = Pair.parse(pair)
                endings = (parsed.src, parsed.tgt) if kind is Format.MOSES else (kind,)
                names = [f"{pair}/{split}.{ending}" for ending in endings]
                with closing(releases.rows(db, release.id, pair, split, facts["tags"])) as rows:
                    write(names, partial(WRITERS[kind], Table(columns, rows, parsed)))
                files[pair, split] = names[0]
        text = release_card.render(release, releases.origins(db, release.id), kind, files, sums)
        write([CARD], lambda out: out.write(text.encode()))
        listing = "".join(f"{digest}  {name}\n" for name, digest in sums.items())
        write([CHECKSUMS], lambda out: out.write(listing.encode()))
    return release
