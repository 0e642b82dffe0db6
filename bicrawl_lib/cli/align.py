"""`bicrawl align`."""

import gc
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any

import typer

from bicrawl_lib.cli.export import FormatName, OutputFile
from bicrawl_lib.cli.options import FilesPair, WordList
from bicrawl_lib.export.formats import Format, Table
from bicrawl_lib.export.output import Output

COLUMNS: dict[str, Any] = {"src": str, "tgt": str, "score": float, "doc": str}
LINES = {"src_lines": list[int], "tgt_lines": list[int], "ocr": str}


def _count(n: int, thing: str) -> str:
    return f"{n:,} {thing}{'s' * (n != 1)}"


def _columns(target: Output, columns: dict[str, Any]) -> dict[str, Any]:
    """TSV has no header to say what further columns are."""
    return dict(list(columns.items())[:3]) if target.format is Format.TSV else columns


def align(
    src: Annotated[Path, typer.Argument(help="A document, subtitles, a memory, a table, or a folder of them.")],
    tgt: Annotated[
        Path | None, typer.Argument(help="Its translation. Leave it out if the first holds both languages.")
    ] = None,
    pair: FilesPair = None,
    presplit: Annotated[bool, typer.Option("--presplit", help="Each line is already one sentence.")] = False,
    format: FormatName = None,
    output: OutputFile = None,
    word_list: WordList = None,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="Leave out pairs scored lower.", show_default="0.2")
    ] = None,
    all_ocr: Annotated[bool, typer.Option("--all-ocr", help="Include what OCR may have misread.")] = False,
) -> None:
    """Align the sentences of two files or folders, or of one with both languages. Needs no home and no database."""
    from bicrawl_lib.standalone import align, sheets

    target = Output.choose(output, format)
    target.spare([src, tgt, word_list])
    target.check()
    if tgt is None and src.suffix.lower() in (".xlsx", ".xlsm") and (sheet := sheets.read(src, pair, min_score)):
        target.save(Table(_columns(target, COLUMNS), [sheet.rows], sheet.pair))
        left_out = f"{_count(sheet.unpaired, 'row')} with one side" + f", and {sheet.weak:,} scored lower" * bool(
            sheet.weak
        )
        typer.echo(f"{_count(len(sheet.rows), 'sentence pair')}; left out {left_out}.", err=True)
        return
    # Aligning makes millions of lists and no cycles, so collecting would only cost time.
    gc.disable()
    least = align.MIN_SCORE if min_score is None else min_score
    aligned = align.align_documents(src, tgt, pair, presplit, word_list, least, all_ocr)
    # A file's name need not be valid Unicode.
    aligned.documents[:] = [doc._replace(name=doc.name.encode(errors="replace").decode()) for doc in aligned.documents]
    target.spare([src, tgt], aligned.pair)
    pairs = aligned.pairs()
    if target.format is Format.XLSX:
        target.save(Table(COLUMNS, [list(sheets.rows_of(aligned))], aligned.pair))
    else:
        columns = _columns(target, COLUMNS | LINES)
        target.save(Table(columns, [list(map(attrgetter(*columns), pairs))], aligned.pair))
    if aligned.doubtful:
        typer.echo(
            f"Left out {_count(aligned.doubtful, 'pair')} that OCR may have misread. --all-ocr keeps them.", err=True
        )
    elif not pairs:
        typer.echo("No sentence pairs: these texts don't look like translations of each other.", err=True)
    left, right = aligned.unpaired()
    typer.echo(f"Unpaired sentences: {left:,} {aligned.pair.src}, {right:,} {aligned.pair.tgt}.", err=True)
    found = _count(len(pairs), "sentence pair")
    if src.is_dir():
        found = f"{_count(len(aligned.documents), 'pair')} of files: {found}. Skipped {_count(aligned.skipped, 'file')}"
    typer.echo(f"Aligned {found}.", err=True)
