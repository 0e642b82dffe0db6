"""`bicrawl export`, with a command for each kind in export/options.py."""

import sys
from collections.abc import Callable, Collection, Mapping
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from bicrawl_lib.cli.options import DatabaseUrl, Home, opened
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.formats import Format
from bicrawl_lib.export.options import KINDS, OPTIONS, REQUIRED
from bicrawl_lib.export.output import shown
from bicrawl_lib.message_wording import flag

if TYPE_CHECKING:
    from bicrawl_lib.export.job import Tally

app = typer.Typer(
    help="Write the corpus as sentences, documents or terms, or what the crawl found.", no_args_is_help=True
)
OutputFile = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="Write to this file, or a URL like s3://bucket/file. Its ending picks the format, "
        "and .gz, .zst, .bz2 or .xz compresses it. With no ending, sentences go to a Moses file for each language.",
        metavar="FILE",
        show_default="standard output",
    ),
]
FormatName = Annotated[
    Format | None,
    typer.Option(case_sensitive=False, help="How to write the rows.", show_default="by the file's ending"),
]
Pairs = Annotated[
    list[str] | None,
    typer.Option(
        help="Which of the home's language pairs, or a variant of one, like en-fr-CA. Repeat it for more.",
        metavar="PAIR",
    ),
]
SHORT_SHARE = 0.8
C = TypeVar("C", bound=Callable[..., None])


def typed(name: str) -> Any:
    """An option of export/options.py, as Typer takes it."""
    its, flags = OPTIONS[name], [flag(name), *["--license"] * (name == "licence")]
    help = its.help + " Repeat it for more." * its.many
    return typer.Option(*flags, help=help, metavar=its.metavar, min=its.least, max=its.most, case_sensitive=False)


def _parameter(name: str) -> Parameter:
    its = OPTIONS[name]
    kind: Any = list[its.type] if its.many else its.type  # type: ignore[name-defined]
    default = Parameter.empty if name in REQUIRED else False if its.type is bool else None
    kind = kind | None if default is None else kind
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, typed(name)])


def with_options(names: Collection[str], without: Collection[str] = ()) -> Callable[[C], C]:
    """Give a command these export options, before its keyword-only ones. It takes them as **options."""

    def decorate(command: C) -> C:
        own = [one for one in signature(command).parameters.values() if one.kind is not one.VAR_KEYWORD]
        every = [_parameter(name) for name in OPTIONS if name in names] + own
        every = sorted((one for one in every if one.name not in without), key=lambda one: one.kind)
        command.__signature__ = signature(command).replace(parameters=every)  # type: ignore[attr-defined]
        return command

    return decorate


def tell_if_short(sizes: Mapping[Any, int], wanted: int | None) -> None:
    if wanted and min(sizes.get("dev", 0), sizes.get("test", 0)) < SHORT_SHARE * wanted:
        cause = "they take whole pages, a third of the corpus at most, and nothing that was given out in train"
        print(f"Dev and test are smaller than {wanted:,}: {cause}.", file=sys.stderr)


def _tell(tally: "Tally", since: str | None) -> None:
    lines = [
        f"Wrote {n:,} {tally.row}{'s' * (n != 1)} to {' and '.join(map(shown, tally.files[part]))}."
        for part, n in tally.parts.items()
    ]
    if tally.split_by:
        lines.append(f"The splits share no {tally.split_by} and no sentence; what would break that is left out.")
    if tally.filler:
        lines.append(f"Left out {tally.filler:,} that repeat a pattern with other numbers or names; see --keep-filler.")
    if tally.retired:
        lines.append(f"Pairs that have left the corpus: {tally.retired:,}. For a memory without them, export it whole.")
    if tally.held_back:
        from bicrawl_lib.store.held_back import DOUBTFUL_OCR, MACHINE_TRANSLATED, in_words

        advice = "; see --machine-translated" * (MACHINE_TRANSLATED in tally.held_back)
        advice += "; see --all-ocr" * (DOUBTFUL_OCR in tally.held_back)
        lines.append(f"Pairs held back: {in_words(tally.held_back)}{advice}.")
    if tally.excluded:
        what = "pairs" if tally.row in ("pair", "change", "term") else "texts"
        lines.append(f"Excluded {tally.excluded:,} {what} that share a sentence with the given files.")
    if tally.unaligned:
        lines.append(f"{tally.unaligned:,} older page pairs lack paragraphs and unpaired text until `bicrawl remine`.")
    if since:
        last = tally.last_round
        lines.append(f"Next time, give --since {last}." if since.isdecimal() else f"{since} is now at round {last}.")
    elif not tally.rows:
        lines.append("Loosen the selection, or see what the corpus holds with `bicrawl status`.")
    print(*lines, sep="\n", file=sys.stderr)


def _add_command(name: str) -> None:
    kind = KINDS[name]

    @app.command(name, help=kind.help)
    @with_options(kind.options, without=() if kind.formats else ["format"])
    def export(
        output: OutputFile = None,
        format: FormatName = None,
        *,
        pair: Pairs = None,
        home: Home = None,
        database: DatabaseUrl = None,
        **options: Any,
    ) -> None:
        if name == "warc" and output is None and sys.stdout.isatty():
            raise BicrawlError("A web archive is not for a terminal. Name a file, like -o pages.warc.gz.")
        with opened(home, database) as corpus:
            for tally in corpus.export(name, output, pair=pair, format=format, **options):
                _tell(tally, options.get("since"))
                tell_if_short(tally.parts, options.get("held_out") if name == "sentences" else None)
        if name == "warc":
            print(f"Wrote the stored pages to {shown(output)}.", file=sys.stderr)


for _name in KINDS:
    _add_command(_name)
