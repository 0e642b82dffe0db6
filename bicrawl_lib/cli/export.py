"""`bicrawl export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bicrawl_lib.cli.options import DatabaseUrl, Home, OnePair
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.formats import FOR_PAIRS, FOR_ROWS, Format
from bicrawl_lib.export.output import Output, shown

if TYPE_CHECKING:
    from bicrawl_lib.export.card import DataCard
    from bicrawl_lib.export.job import Job, Tally
    from bicrawl_lib.lang.languages import Pair
    from bicrawl_lib.store.selection import Selection

app = typer.Typer(
    help="Write the corpus as sentences, documents or terms, or what the crawl found.", no_args_is_help=True
)


class Script(StrEnum):
    SIMPLIFIED = "Hans"
    TRADITIONAL = "Hant"


OutputFile = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="Write to this file, or a URL like s3://bucket/file. Its ending picks the format, "
        "and .gz, .zst, .bz2 or .xz compresses it.",
        metavar="FILE",
        show_default="standard output",
    ),
]
FormatName = Annotated[
    Format | None,
    typer.Option(case_sensitive=False, help="How to write the rows.", show_default="by the file's ending"),
]
MinScore = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="Leave out pairs scored lower.", metavar="SCORE", show_default="the setting"),
]
Sites = Annotated[list[str] | None, typer.Option(help="Only this site. Repeat it for more.", metavar="DOMAIN")]
MinLength = Annotated[int | None, typer.Option(min=0, help="Fewest characters on a side.", metavar="N")]
MaxLength = Annotated[int | None, typer.Option(min=1, help="Most characters on a side.", metavar="N")]
Licences = Annotated[
    list[str] | None,
    typer.Option(
        "--licence", "--license", help="Only pages that declare it, like CC-BY. Repeat it for more.", metavar="NAME"
    ),
]
ScriptName = Annotated[
    Script | None, typer.Option(case_sensitive=False, help="Only Simplified, or only Traditional Chinese.")
]
MachineTranslated = Annotated[
    bool, typer.Option("--machine-translated", help="Include the sites that use machine translation.")
]
Exclude = Annotated[
    list[Path] | None,
    typer.Option(help="Leave out what shares a sentence with this file. Repeat it for more.", metavar="FILE"),
]
Sample = Annotated[int | None, typer.Option(min=1, help="Only a random sample of this size.", metavar="N")]
Split = Annotated[bool, typer.Option("--split", help="Write train, dev and test files.")]
Mask = Annotated[bool, typer.Option("--mask", help="Mask e-mail addresses and phone numbers.")]
Card = Annotated[Path | None, typer.Option(help="Also write a data card, in Markdown.", metavar="FILE")]
PairOrVariant = Annotated[
    str | None,
    typer.Option(help="Which of the home's language pairs, or a variant of one, like en-fr-CA.", metavar="PAIR"),
]


def _selection(options: dict[str, Any]) -> "Selection":
    """From a command's own arguments."""
    from bicrawl_lib.store.selection import Selection

    given = {field.name: options[field.name] for field in fields(Selection) if field.name in options}
    given["script"] = given.get("script") and str(given["script"])
    return Selection(**given)


@contextmanager
def _job(options: dict[str, Any], target: Output) -> Iterator["Job"]:
    from bicrawl_lib.export.job import Job, asked_pair
    from bicrawl_lib.home import open_home
    from bicrawl_lib.settings import load

    with open_home(load(options["home"], database=options["database"])) as (db, settings):
        yield Job(db, settings, asked_pair(settings, options["pair"]), _selection(options), target)


def _card(path: Path | None) -> "DataCard | None":
    from bicrawl_lib.export.card import DataCard

    return DataCard(path) if path else None


def _tell(tally: "Tally", output: Output, pair: "Pair", *more: str) -> None:
    lines = []
    for part, n in tally.parts.items():
        lines.append(
            f"Wrote {n:,} {tally.row}{'s' * (n != 1)} to {' and '.join(map(shown, output.paths(pair, part)))}."
        )
    if tally.split_by:
        lines.append(f"The splits share no {tally.split_by} and no sentence; what would break that is left out.")
    if tally.filler:
        lines.append(f"Left out {tally.filler:,} that repeat a pattern with other numbers or names; see --keep-filler.")
    if tally.excluded:
        what = "pairs" if tally.row in ("pair", "change", "term") else "texts"
        lines.append(f"Excluded {tally.excluded:,} {what} that share a sentence with the given files.")
    if tally.unaligned:
        lines.append(f"{tally.unaligned:,} older page pairs lack paragraphs and unpaired text until `bicrawl remine`.")
    if not more and not tally.parts.total():
        lines.append("Loosen the selection, or see what the corpus holds with `bicrawl status`.")
    print(*lines, *more, sep="\n", file=sys.stderr)


@app.command()
def sentences(
    output: OutputFile = None,
    format: FormatName = None,
    min_score: MinScore = None,
    site: Sites = None,
    min_length: MinLength = None,
    max_length: MaxLength = None,
    licence: Licences = None,
    script: ScriptName = None,
    machine_translated: MachineTranslated = False,
    keep_filler: Annotated[
        bool, typer.Option("--keep-filler", help="All pairs that differ only in numbers and names, not just three.")
    ] = False,
    exclude: Exclude = None,
    since: Annotated[
        str | None,
        typer.Option(
            help="Only what was added, changed or retired after this round, or since the last export of this name.",
            metavar="ROUND|NAME",
        ),
    ] = None,
    sample: Sample = None,
    split: Split = False,
    mask: Mask = False,
    reading_order: Annotated[bool, typer.Option("--reading-order", help="Page by page, not shuffled.")] = False,
    card: Card = None,
    pair: PairOrVariant = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Write the sentence pairs. `-o corpus`, with no ending, writes a Moses file for each language."""
    options = dict(locals(), since=int(since) if since and since.isdecimal() else None)
    from bicrawl_lib.export import sentences
    from bicrawl_lib.export.job import Job, asked_pair
    from bicrawl_lib.home import open_home
    from bicrawl_lib.settings import load

    target, selection = Output.choose(output, format), _selection(options)
    name = since if selection.since is None else None
    if name is not None and not name[:1].isalpha():
        raise BicrawlError(f"--since takes a round's number, or a name that begins with a letter; not {name!r}.")
    with open_home(load(home, database=database)) as (db, settings):
        asked = asked_pair(settings, pair)
        job = Job(db, settings, asked, selection, target)
        tally = sentences.follow(job, _card(card), name) if name else sentences.write(job, _card(card))
    if since is None:
        _tell(tally, target, asked)
    else:
        tally.row, last = "change", tally.last_round
        _tell(tally, target, asked, f"{name} is now at round {last}." if name else f"Next time, give --since {last}.")


@app.command()
def documents(
    output: OutputFile = None,
    format: FormatName = None,
    paragraphs: Annotated[
        bool, typer.Option("--paragraphs", help="A row for each paragraph whose sentences are all paired.")
    ] = False,
    min_score: MinScore = None,
    site: Sites = None,
    min_length: MinLength = None,
    max_length: MaxLength = None,
    licence: Licences = None,
    script: ScriptName = None,
    machine_translated: MachineTranslated = False,
    exclude: Exclude = None,
    sample: Sample = None,
    split: Split = False,
    mask: Mask = False,
    card: Card = None,
    pair: PairOrVariant = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Write each page pair whole and in order, with its unpaired sentences, as JSONL or Parquet."""
    options = dict(locals())
    from bicrawl_lib.export import documents

    target = Output.choose(output, format, _jsonl_first(FOR_PAIRS if paragraphs else (Format.PARQUET,)))
    with _job(options, target) as job:
        _tell(documents.write(job, _card(card), paragraphs=paragraphs), target, job.pair)


def _jsonl_first(formats: tuple[Format, ...]) -> list[Format]:
    return list(dict.fromkeys((Format.JSONL, *formats)))


@app.command()
def monolingual(
    language: Annotated[str, typer.Option(help="One of the home's languages, like km or zh-TW.", metavar="CODE")],
    output: OutputFile = None,
    format: FormatName = None,
    site: Sites = None,
    min_length: MinLength = None,
    max_length: MaxLength = None,
    licence: Licences = None,
    script: ScriptName = None,
    machine_translated: MachineTranslated = False,
    exclude: Exclude = None,
    sample: Sample = None,
    split: Split = False,
    mask: Mask = False,
    card: Card = None,
    pair: OnePair = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Write one language's clean text by page, translated or not, with each sentence once."""
    selection = _selection(locals())
    from bicrawl_lib.export import monolingual
    from bicrawl_lib.export.job import Job
    from bicrawl_lib.home import open_home
    from bicrawl_lib.settings import load

    target = Output.choose(output, format, _jsonl_first(FOR_ROWS))
    with open_home(load(home, database=database)) as (db, settings):
        tag, chosen = monolingual.choose(settings, language, pair)
        _tell(monolingual.write(Job(db, settings, chosen, selection, target), tag, _card(card)), target, chosen)


@app.command()
def terms(
    output: OutputFile = None,
    format: FormatName = None,
    min_count: Annotated[int, typer.Option(min=2, help="Fewest sentence pairs that hold a term.", metavar="N")] = 3,
    min_score: MinScore = None,
    site: Sites = None,
    licence: Licences = None,
    script: ScriptName = None,
    machine_translated: MachineTranslated = False,
    exclude: Exclude = None,
    mask: Mask = False,
    pair: PairOrVariant = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Write the corpus's words and phrases with their translations, counts and an example, as CSV or TBX."""
    options = dict(locals())
    from bicrawl_lib.export import terms

    target = Output.choose(output, format, list(dict.fromkeys((Format.CSV, Format.TBX, *FOR_ROWS))))
    with _job(options, target) as job:
        _tell(terms.write(job, min_count), target, job.pair)


@app.command()
def pages(
    output: OutputFile = None,
    format: FormatName = None,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="Leave out page pairs scored lower.", metavar="SCORE")
    ] = None,
    site: Sites = None,
    machine_translated: MachineTranslated = False,
    pair: PairOrVariant = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Write the page pairs, each with its evidence."""
    options = dict(locals(), min_score=min_score or 0)
    from bicrawl_lib.export import lists

    with _job(options, Output.choose(output, format, FOR_ROWS)) as job:
        lists.page_pairs(job)


@app.command()
def sites(
    output: OutputFile = None,
    format: FormatName = None,
    pair: OnePair = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Write the sites, each with its verdict, evidence and yield."""
    options = dict(locals())
    from bicrawl_lib.export import lists

    with _job(options, Output.choose(output, format, FOR_ROWS)) as job:
        lists.sites(job.db, job.held, job.output)


@app.command()
def warc(
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="Write to this .warc or .warc.gz file.",
            metavar="FILE",
            show_default="standard output",
        ),
    ] = None,
    site: Sites = None,
    pair: Annotated[
        str | None, typer.Option("--pair", help="Only the pages in this pair's languages.", metavar="PAIR")
    ] = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Write the stored raw pages as a web archive."""
    from bicrawl_lib.export import lists
    from bicrawl_lib.export.job import asked_pair
    from bicrawl_lib.home import open_home
    from bicrawl_lib.settings import load

    if output is None and sys.stdout.isatty():
        raise BicrawlError("A web archive is not for a terminal. Name a file, like -o pages.warc.gz.")
    with open_home(load(home, database=database)) as (db, settings):
        lists.warc(db, site, asked_pair(settings, pair) if pair else None, output)
    print(f"Wrote the stored pages to {shown(output)}.", file=sys.stderr)
