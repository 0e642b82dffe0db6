"""`bicrawl import`: web archives, or one's own files, in place of a crawl."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from bicrawl_lib.cli import own_files
from bicrawl_lib.cli.options import Crawlers, DatabaseUrl, Home, PairNames, opened
from bicrawl_lib.errors import BicrawlError


def import_(
    files: Annotated[list[Path], typer.Argument(help="WARC files; with --source, documents and memories. Or folders.")],
    source: Annotated[
        str | None, typer.Option(help="These are your own files: keep them under this name.", metavar="NAME")
    ] = None,
    licence: Annotated[
        str | None, typer.Option("--licence", "--license", help="Of your files, like CC-BY-4.0.", metavar="NAME")
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Take the source's other files out of it.")] = False,
    sift: Annotated[
        bool, typer.Option("--sift", help="Store only the sites that show both languages somewhere in these files.")
    ] = False,
    pair: PairNames = None,
    crawlers: Crawlers = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Add your own documents and memories to the corpus, or mine web archives. Nothing is fetched."""
    from bicrawl_lib.crawl.archives.warc import archives_in, need_a_page

    if source is not None:
        if sift:
            raise BicrawlError("--sift is for web archives. Use it without --source.")
        own_files.check(files, source, licence)  # before a home is made for them
        pair = pair or own_files.pair_for(files, home, database)
        with opened(home, database, create=True, pair=pair, crawlers=crawlers) as corpus:
            return own_files.import_(corpus, files, source, licence, prune=prune)
    if licence or prune:
        raise BicrawlError("--licence and --prune are for your own files. Name them with --source.")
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
