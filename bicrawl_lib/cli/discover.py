"""`bicrawl discover`: from a language pair to the sites that have it."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bicrawl_lib.cli.options import Contact, DatabaseUrl, Home, Proxy, opened
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.formats import Format, Table

if TYPE_CHECKING:
    from bicrawl_lib.discover.progress import Progress


def discover(
    pair: Annotated[
        list[str] | None,
        typer.Option(help="Two languages. Repeat it for more pairs.", metavar="PAIR", show_default="the home's"),
    ] = None,
    index: Annotated[
        list[str] | None,
        typer.Option(
            "--index",
            "--crawl",
            help="A crawl like CC-MAIN-2025-13; or Parquet, JSONL or CDXJ as a file, folder, URL or list. Repeatable.",
            metavar="PATH_OR_URL",
            show_default="Common Crawl's newest",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A file for `run --seeds`.", metavar="FILE", show_default="CSV on stdout"),
    ] = None,
    format: Annotated[Format | None, typer.Option(help="For a file whose ending doesn't tell it.")] = None,
    add: Annotated[
        int | None, typer.Option(min=1, help="Make the best N new sites seeds of the home.", metavar="N")
    ] = None,
    keep_all: Annotated[
        bool, typer.Option("--all", help="Also list platforms, social networks and sites in dozens of languages.")
    ] = False,
    common_crawl: Annotated[str | None, typer.Option(help="A mirror of Common Crawl.", metavar="URL")] = None,
    contact: Contact = None,
    proxy: Proxy = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Rank the sites that have both languages, by an index of the web. It needs no home."""
    from typing import get_type_hints

    from bicrawl_lib.discover.find_sites import Candidate, find_sites
    from bicrawl_lib.export.formats import FOR_ROWS
    from bicrawl_lib.export.output import Drafts, Output
    from bicrawl_lib.settings import FILE_NAME, load

    flags: dict[str, Any] = {"common_crawl": common_crawl, "contact": contact, "proxy": proxy}
    flags |= {"pair": pair or None, "discover_index": index or None}
    settings = load(home, database=database, **flags)
    target = Output.choose(output, format or (None if output and output.suffix else Format.CSV), FOR_ROWS)
    target.check()
    if add and (not pair or (settings.home / FILE_NAME).exists()):  # a new home is made only once there are sites
        with opened(home, database, create=bool(pair), **flags) as corpus:
            settings = corpus.settings.holding(settings.pair) if pair else corpus.settings
    elif not settings.pair:
        raise BicrawlError("Name the two languages, like --pair km-en.")
    with _shown_progress() as progress:
        findings = find_sites(settings, progress, keep_all=keep_all)
    if output or not add:
        with Drafts() as drafts:
            target.write(Table(get_type_hints(Candidate), [findings.candidates]), drafts)
    for line in findings.summary():
        _say(line)
    if add:
        from bicrawl_lib.cli.summary import command
        from bicrawl_lib.discover.seeding import add_best

        with opened(home, database, create=True, **flags) as corpus:
            added = add_best(corpus.db, corpus.settings, findings.candidates, add)
        _say(f"Added {len(added):,} new sites as seeds." + f" Next: {command(settings, 'run')}" * bool(added))
    elif target.is_file and findings.candidates:
        pairs = "".join(f" --pair {name}" for name in settings.pair)
        _say(f"Next: bicrawl run --seeds {shlex.quote(str(output))}{pairs}")


def _say(line: str) -> None:
    from bicrawl_lib.safe_text import one_line

    print(one_line(line), file=sys.stderr)


@contextmanager
def _shown_progress() -> Iterator["Progress"]:
    """A bar on a terminal, and elsewhere a line now and then."""
    from rich import progress as bars
    from rich.console import Console

    from bicrawl_lib.discover.progress import Progress, logged

    live, step = sys.stderr.isatty(), ""
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TimeRemainingColumn()
    bar = bars.Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("")

    def draw(progress: Progress) -> None:
        nonlocal step
        if progress.step != step:
            bar.reset(task)  # or the last step's speed would count towards this one's time
        step = progress.step
        bar.update(task, description=str(progress), total=progress.total or 1, completed=progress.done)

    try:
        with bar if live else nullcontext():
            yield Progress(draw if live else logged(_say))
    except KeyboardInterrupt:
        _say("Stopped. What was read is kept, and the same command carries on.")
        raise
