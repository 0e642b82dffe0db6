"""`bicrawl align`."""

import gc
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any

import typer

from bicrawl_lib.cli.export import FormatName, OutputFile
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.formats import Format, Table
from bicrawl_lib.export.output import Output

COLUMNS: dict[str, Any] = {"src": str, "tgt": str, "score": float, "doc": str}
LINES = {"src_lines": list[int], "tgt_lines": list[int]}


def _count(n: int, thing: str) -> str:
    return f"{n:,} {thing}{'s' * (n != 1)}"


def _columns(target: Output, columns: dict[str, Any]) -> dict[str, Any]:
    """TSV has no header to say what further columns are."""
    return dict(list(columns.items())[:3]) if target.format is Format.TSV else columns


def _from_sheet(path: Path, pair: str | None, target: Output) -> None:
    from bicrawl_lib.export import sheets

    languages, rows, unpaired = sheets.read(path, pair)
    target.save(Table(_columns(target, COLUMNS), [rows], languages))
    typer.echo(f"{_count(len(rows), 'sentence pair')}; left out {_count(unpaired, 'row')} with one side.", err=True)


def align(
    src: Annotated[Path, typer.Argument(help="A text, HTML, Office, RTF, PDF or subtitle file, or a folder of them.")],
    tgt: Annotated[
        Path | None, typer.Argument(help="Its translation. Leave it out if the first holds both languages.")
    ] = None,
    pair: Annotated[
        str | None, typer.Option(envvar="BICRAWL_PAIR", help="The two languages.", show_default="those of the files")
    ] = None,
    presplit: Annotated[bool, typer.Option("--presplit", help="Each line is already one sentence.")] = False,
    format: FormatName = None,
    output: OutputFile = None,
    word_list: Annotated[Path | None, typer.Option(help="Your own terms: two columns, TSV, CSV or XLSX.")] = None,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="Leave out pairs scored lower.", show_default="0.2")
    ] = None,
) -> None:
    """Align the sentences of two files, or of two folders. Needs no home and no database."""
    from bicrawl_lib.export import sheets
    from bicrawl_lib.standalone import align

    target = Output.choose(output, format)
    if output and any(path and path.resolve() == output.resolve() for path in (src, tgt, word_list)):
        raise BicrawlError(f"{output} is one of the files to read. Write to another.")
    target.check()
    if tgt is None and src.suffix.lower() in (".xlsx", ".xlsm"):
        return _from_sheet(src, pair, target)
    # Aligning makes millions of lists and no cycles, so collecting would only cost time.
    gc.disable()
    least = align.MIN_SCORE if min_score is None else min_score
    aligned = align.align_documents(src, tgt, pair, presplit, word_list, least)
    # A file's name need not be valid Unicode.
    aligned.documents[:] = [doc._replace(name=doc.name.encode(errors="replace").decode()) for doc in aligned.documents]
    pairs = aligned.pairs()
    if target.format is Format.XLSX:
        target.save(Table(COLUMNS, [list(sheets.rows_of(aligned))], aligned.pair))
    else:
        columns = _columns(target, COLUMNS | LINES)
        target.save(Table(columns, [list(map(attrgetter(*columns), pairs))], aligned.pair))
    if not pairs:
        typer.echo("No sentence pairs: these texts don't look like translations of each other.", err=True)
    if src.is_dir():
        files = f"{_count(len(aligned.documents), 'pair')} of files"
        typer.echo(
            f"Aligned {files}: {_count(len(pairs), 'sentence pair')}. Skipped {_count(aligned.skipped, 'file')}.",
            err=True,
        )
    return None
