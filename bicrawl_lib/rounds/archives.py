"""A run whose pages come from web archives."""

import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, as_completed
from functools import partial
from pathlib import Path

from rich.filesize import decimal

from bicrawl_lib.crawl.archives.replay import Import
from bicrawl_lib.crawl.archives.surveys import ArchiveFile, survey
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.rounds import workers
from bicrawl_lib.rounds.run import Run
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import archives
from bicrawl_lib.store.database import Database


def importing(db: Database, settings: Settings, paths: Sequence[Path], *, sift: bool) -> Run:
    given = list({file.id: file for file in (ArchiveFile.of(path, settings, sift=sift) for path in paths)}.values())
    problems = _survey(db, settings, given, sift=sift)
    surveyed = archives.surveyed(db, [file.id for file in given])
    run = Run(settings, instead_of_crawling=Import([file for file in given if file.id in surveyed], sift=sift))
    run.problems |= dict.fromkeys(problems)
    return run


def _survey(db: Database, settings: Settings, files: Sequence[ArchiveFile], *, sift: bool) -> list[str]:
    """Have each file that is new to the home read by one worker. Returns what went wrong."""
    known = archives.surveyed(db, [file.id for file in files])
    if known:
        print(f"{len(known):,} of the {len(files):,} files were read before, and need no new scan.", file=sys.stderr)
    if not (unread := [file for file in files if file.id not in known]):
        return []
    print(f"Reading {len(unread):,} files, {decimal(sum(file.size for file in unread))}.", file=sys.stderr)
    problems = []
    try:
        with workers.forked(db.url, min(settings.crawlers, len(unread))) as submit:
            jobs = {submit(partial(survey, settings, file, sift=sift)): file for file in unread}
            for done, job in enumerate(as_completed(jobs), 1):
                problems += job.result()
                if done < len(jobs):
                    print(f"Read {done:,} of {len(jobs):,}: {jobs[job].path}", file=sys.stderr)
    except BrokenExecutor:
        raise BicrawlError("A worker was killed, perhaps for lack of memory. Run again to carry on.") from None
    except workers.OutageError as error:
        raise BicrawlError(f"The database failed: {error}. Run again to carry on.") from None
    return problems
