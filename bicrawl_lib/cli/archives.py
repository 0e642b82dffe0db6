"""`bicrawl import`: web archives in place of a crawl."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bicrawl_lib.cli.options import Crawlers, DatabaseUrl, Home, PairNames, warming_up
from bicrawl_lib.errors import BicrawlError

if TYPE_CHECKING:
    from bicrawl_lib.crawl.archives.surveys import ArchiveFile
    from bicrawl_lib.settings import Settings
    from bicrawl_lib.store.database import Database


def import_(
    files: Annotated[list[Path], typer.Argument(help="WARC or WARC.gz files, folders of them, or lists of them.")],
    sift: Annotated[
        bool, typer.Option("--sift", help="Store only the sites that show both languages somewhere in these files.")
    ] = False,
    pair: PairNames = None,
    crawlers: Crawlers = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Mine web archives as if their pages had been crawled. Nothing is fetched."""
    from bicrawl_lib.crawl.archives.warc import archives_in, need_a_page
    from bicrawl_lib.home import open_home
    from bicrawl_lib.settings import load

    settings, paths = load(home, pair=pair, database=database, crawlers=crawlers), archives_in(files)
    need_a_page(paths)
    with open_home(settings, create=True, meanwhile=warming_up(settings)) as (db, settings):
        from bicrawl_lib.cli.progress import follow
        from bicrawl_lib.crawl.archives.replay import STAGE, Import
        from bicrawl_lib.crawl.archives.surveys import ArchiveFile
        from bicrawl_lib.crawl.archives.warc import reasons
        from bicrawl_lib.rounds.run import Run
        from bicrawl_lib.store import archives, rounds

        given = list({file.id: file for file in (ArchiveFile.of(path, settings, sift=sift) for path in paths)}.values())
        problems = _survey(db, settings, given, sift=sift)
        surveyed = archives.surveyed(db, [file.id for file in given])
        importing = Run(settings, instead_of_crawling=Import([f for f in given if f.id in surveyed], sift=sift))
        importing.problems |= dict.fromkeys(problems)
        try:
            follow(importing, db.url)
        finally:
            counts = rounds.totals(db, importing.first_round) if importing.first_round else Counter()
            dropped = {why: n for (stage, why), n in counts.items() if stage in (STAGE, "read") and why != "page"}
            if told := reasons(dropped):
                print(f"Passed over: {told}.", file=sys.stderr)


def _survey(db: "Database", settings: "Settings", files: Sequence["ArchiveFile"], *, sift: bool) -> list[str]:
    """Have each file that is new to the home read by one worker. Returns what went wrong."""
    from concurrent.futures import BrokenExecutor, as_completed
    from functools import partial

    from rich.filesize import decimal

    from bicrawl_lib.crawl.archives.surveys import survey
    from bicrawl_lib.rounds import workers
    from bicrawl_lib.store import archives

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
    except KeyboardInterrupt:
        print("Stopped. Finished files are remembered, and the same command carries on.", file=sys.stderr)
        raise
    return problems
