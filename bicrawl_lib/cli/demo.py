"""`bicrawl demo`."""

from pathlib import Path
from typing import Annotated

import typer

from bicrawl_lib.cli.options import opened
from bicrawl_lib.errors import BicrawlError

SHOWN_PAIRS = 2


def demo(
    home: Annotated[Path, typer.Option(help="Where to keep the demo's corpus.", metavar="DIR")] = Path("bicrawl-demo"),
) -> None:
    """Crawl a small built-in web on this machine, and show what comes out."""
    from bicrawl_lib.demo import web

    # The sample must not end up in a real corpus, whatever BICRAWL_DATABASE says.
    with (
        web.serving() as proxy,
        opened(home, "", create=True, warm=True, pair=web.PAIR, proxy=proxy, delay=0, max_distance=2) as corpus,
    ):
        from bicrawl_lib.cli.summary import command
        from bicrawl_lib.store import links, sentence_pairs

        db, settings = corpus.db, corpus.settings
        if set(links.seed_urls(db)) - {web.SEED}:
            raise BicrawlError(f"{home} holds a real corpus. Give the demo another --home.")
        print(f"Crawling the sample web from {web.SEED}", flush=True)
        corpus.run(web.SEED, progress=False)
        for site in sentence_pairs.showcase(db, SHOWN_PAIRS):
            origin = f"found on {site.found_on}" if site.found_on else "the seed"
            print(f"\n{site.name} ({origin})\n  {site.verdict}: {site.evidence}")
            for src, tgt, score in site.pairs:
                print(f"  {score:.2f}  {src}\n        {tgt}")
        print(f"\nThe corpus holds {corpus.pairs()[0].sentence_pairs} sentence pairs. Try next:")
    print(f"  {command(settings, 'export sentences')}")
    print(f"  {command(settings, 'explain blog.test')}")
    print("  bicrawl run https://YOUR-SITE/ --pair zh-en --contact YOUR-EMAIL")
