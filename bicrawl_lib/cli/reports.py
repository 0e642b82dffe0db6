"""The commands that tell how a home is doing: `status`, `report`, `explain` and `sql`."""

import signal
import sys
from contextlib import suppress
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated, Literal

import typer

from bicrawl_lib.cli.options import DatabaseUrl, Home, OnePair, opened
from bicrawl_lib.errors import BicrawlError


class View(StrEnum):
    GROWTH_BY_DAY = auto()
    GROWTH_BY_ROUND = auto()
    SITE_YIELD = auto()
    FUNNEL = auto()
    LINK_STATES = auto()
    FRESHNESS = auto()
    BLACKLISTED_SITES = auto()


def status(
    check: Annotated[
        bool,
        typer.Option("--check", help="Fail if rounds have stopped, the last night failed or the disk is nearly full."),
    ] = False,
    within: Annotated[
        str, typer.Option(help="Rounds have stopped if none ended in this time.", metavar="TIME")
    ] = "36h",
    format: Annotated[
        Literal["text", "json", "prometheus"], typer.Option(case_sensitive=False, help="How to print it.")
    ] = "text",
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Show where the crawl stands."""
    from bicrawl_lib.reports.status_formats import FORMATS

    with opened(home, database) as corpus:
        found = corpus.status(within)
    print(FORMATS[format](found), flush=True)
    if check and found.problems:
        raise BicrawlError(" ".join(found.problems))


def report(
    view: Annotated[
        View | None,
        typer.Argument(help=f"One view in full: {', '.join(View)}.", metavar="[VIEW]", show_default="an overview"),
    ] = None,
    format: Annotated[
        Literal["table", "csv"] | None,
        typer.Option(case_sensitive=False, help="Tables with bars, or CSV.", show_default="table; csv with -o"),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write CSV to this file.", metavar="FILE")
    ] = None,
    precision: Annotated[
        float, typer.Option(min=0, max=1, help="Find the score threshold for this precision.", metavar="SHARE")
    ] = 0.95,
    pair: OnePair = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Show how the corpus grew, what each site gave, and what was dropped on the way."""
    from rich.console import Console, Group

    from bicrawl_lib.export.formats import Format, Table
    from bicrawl_lib.export.output import Output
    from bicrawl_lib.reports import report_tables

    if output and format == "table":
        raise BicrawlError("-o writes CSV. To keep the tables, redirect them: bicrawl report > FILE.")
    with opened(home, database) as corpus:
        db, settings = corpus.db, corpus.settings
        chosen = pair and str(settings.chosen_pair(pair))
        pairs, named = [chosen] if chosen else settings.pair, len(settings.pair) > 1
        if output or format == "csv":
            columns, rows = report_tables.cells(db, view or View.GROWTH_BY_DAY, chosen)
            return Output(output, Format.CSV).save(Table(columns, [rows]))
        parts = (
            report_tables.draw(db, view, pairs, whole=True, named=named)
            if view
            else report_tables.overview(db, pairs, precision, named=named)
        )
        Console().print(Group(*parts))
    return None


def explain(
    url_or_site: Annotated[str, typer.Argument(help="A page's URL, or a site's domain.")],
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Tell why a page or a site gave what it gave, and what you can do about it."""
    with opened(home, database) as corpus:
        print(corpus.explain(url_or_site), flush=True)


def sql(
    query: Annotated[str | None, typer.Argument(help="Run only this.", show_default="an interactive psql")] = None,
    url: Annotated[
        bool, typer.Option("--url", help="Print a URL for another tool, and keep the database up until Ctrl-C.")
    ] = False,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Query the home's database with psql, or connect another tool to it."""
    from bicrawl_lib.reports import psql

    if url and query:
        raise BicrawlError("--url only prints where the database is. Leave it out to run a query.")
    with opened(home, database) as corpus:
        db, settings = corpus.db, corpus.settings
        if not url:
            raise typer.Exit(psql.run(db.url, query))
        with suppress(KeyboardInterrupt):
            print(psql.public_url(db.url), flush=True)
            if not settings.database:
                print("The database stays up until you press Ctrl-C.", file=sys.stderr)
                signal.pause()
