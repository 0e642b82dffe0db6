"""`bicrawl align`."""

import gc
import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bicrawl_lib.errors import BicrawlError


class Format(StrEnum):
    TSV = "tsv"
    JSONL = "jsonl"


def align(
    src: Annotated[Path, typer.Argument(help="A text, HTML, Word or PDF file, or a folder of them.")],
    tgt: Annotated[Path, typer.Argument(help="Its translation. Folders are matched by file name.")],
    pair: Annotated[str, typer.Option(envvar="BICRAWL_PAIR", help="The two languages.")] = "zh-en",
    presplit: Annotated[bool, typer.Option("--presplit", help="Each line is already one sentence.")] = False,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="How to write the pairs.")] = Format.TSV,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file.")] = None,
    word_list: Annotated[Path | None, typer.Option(help="Your own terms: two columns, TSV or CSV.")] = None,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="Leave out pairs scored lower.", show_default="0.2")
    ] = None,
) -> None:
    """Align the sentences of two files, or of two folders. Needs no home and no database."""
    from bicrawl_lib.mining import documents

    # Aligning makes millions of lists and no cycles, so collecting would only cost time.
    gc.disable()
    least = documents.MIN_SCORE if min_score is None else min_score
    pairs = documents.align(src, tgt, pair, presplit=presplit, word_list=word_list, min_score=least)
    if format is Format.JSONL:
        lines = (json.dumps(found._asdict(), ensure_ascii=False) for found in pairs)
    else:
        lines = (f"{' '.join(found.src.split())}\t{' '.join(found.tgt.split())}\t{found.score}" for found in pairs)
    encoded = (f"{line}\n".encode(errors="replace") for line in lines)
    if output is None:
        sys.stdout.buffer.writelines(encoded)
    else:
        try:
            output.write_bytes(b"".join(encoded))
        except OSError as error:
            raise BicrawlError(f"Can't write {output}: {error.strerror}. Choose another place.") from error
    if not pairs:
        typer.echo("No sentence pairs: these texts don't look like translations of each other.", err=True)
