"""`bicrawl import`: web archives in place of a crawl."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from bicrawl_lib.cli.options import Crawlers, DatabaseUrl, Home, PairNames, opened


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

    need_a_page(archives_in(files))  # before a home is made for them
    with opened(home, database, create=True, warm=True, pair=pair, crawlers=crawlers) as corpus:
        from bicrawl_lib.cli.summary import follow
        from bicrawl_lib.rounds.run import RunError

        try:
            _tell_dropped(follow(corpus, lambda: corpus.import_(files, sift=sift)).counts)
        except RunError as error:
            _tell_dropped(error.summary.counts)
            raise


def _tell_dropped(counts: Counter[tuple[str, str]]) -> None:
    from bicrawl_lib.crawl.archives.replay import STAGE
    from bicrawl_lib.crawl.archives.warc import reasons

    if told := reasons({why: n for (stage, why), n in counts.items() if stage in (STAGE, "read") and why != "page"}):
        print(f"Passed over: {told}.", file=sys.stderr)
