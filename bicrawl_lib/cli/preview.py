"""`bicrawl preview`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from bicrawl_lib.cli.options import Contact, DatabaseUrl, Home, PairNames, Proxy, opened
from bicrawl_lib.safe_text import one_line


def _file(path: Path, typed_pairs: Sequence[str]) -> None:
    from bicrawl_lib.extract.files import read_blocks
    from bicrawl_lib.extract.pdf_origins import DOUBTFUL, SURE
    from bicrawl_lib.lang.languages import Pair

    pairs = [Pair.parse(typed) for typed in typed_pairs]
    languages = list(dict.fromkeys(language for pair in pairs for language in (pair.src, pair.tgt)))
    blocks, page = read_blocks(path, languages, ocr=pairs), None
    for block in blocks:
        if block.page != page:
            print(f"Page {(page := block.page)}:")
        ocr = "" if block.sure is None else f"(OCR, {SURE if block.sure == block.text else DOUBTFUL}) "
        print(f"  {block.kind:<7} {ocr}{one_line(block.text)}")
    unread = sum(block.text.count("\ufffd") for block in blocks)
    note = f" {unread:,} signs could not be read, and their sentences give no pairs." * bool(unread)
    typer.echo(f"Blocks: {len(blocks):,}.{note}", err=True)


def preview(
    url: Annotated[str, typer.Argument(metavar="URL|FILE", help="One page, or a document on this machine.")],
    pair: PairNames = None,
    contact: Contact = None,
    proxy: Proxy = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Show the blocks, language and links that a page gives under its site's template, or a file's blocks."""
    if os.path.isfile(url):  # noqa: PTH113 (Path raises on a long name)
        _file(Path(url), pair or ())
        return
    from bicrawl_lib.reports import preview as stage
    from bicrawl_lib.settings import load

    settings = load(home, pair=pair, contact=contact, proxy=proxy, database=database)
    if settings.database or (settings.home / "postgres").exists():
        with opened(home, database, pair=(), contact=contact, proxy=proxy) as corpus:
            corpus.settings = corpus.settings.holding(settings.pair or corpus.settings.pair)
            page = corpus.preview(url)
    else:
        page = stage.preview(settings, url)
    facts = {
        "URL": page.url,
        "Site": page.site,
        "Title": page.reading.title,
        "Language": page.language or "no text",
        "Published": page.reading.published,
        "Translation": page.twin,
        "Not mined": page.reading.unusable,
    }
    lines = [f"{name + ':':<13}{value}" for name, value in facts.items() if value]
    lines += ["", "Blocks (those that repeat across the site are dropped later):"]
    lines += [f"  {block.kind:<7} {block.language or '-':<5} {block.text}" for block in page.prose.passages]
    lines += ["", "Links:", *(f"  {fate:<14} {link}" for link, fate in page.links.items())]
    print(*lines, sep="\n")
