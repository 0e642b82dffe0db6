"""`bicrawl preview`."""

from typing import Annotated

import typer

from bicrawl_lib.cli.options import Contact, DatabaseUrl, Home, PairNames, Proxy, opened


def preview(
    url: Annotated[str, typer.Argument(help="One page.")],
    pair: PairNames = None,
    contact: Contact = None,
    proxy: Proxy = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Show the blocks, language and links that a page gives under its site's template. Nothing is stored."""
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
