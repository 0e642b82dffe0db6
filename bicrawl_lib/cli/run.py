"""The commands that add to the corpus: `run` and `remine`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bicrawl_lib.cli.options import (
    Contact,
    Crawlers,
    DatabaseUrl,
    Delay,
    Home,
    MaxDistance,
    PairNames,
    Proxy,
    opened,
)
from bicrawl_lib.errors import BicrawlError


def run(
    urls: Annotated[
        list[str] | None, typer.Argument(help="Seeds: sites, or pages that link to sites.", metavar="[URL]...")
    ] = None,
    seeds: Annotated[
        Path | None, typer.Option(help="A list of seeds, the best first: text, CSV, JSONL or Excel.", metavar="FILE")
    ] = None,
    pair: PairNames = None,
    duration: Annotated[
        str | None, typer.Option("--for", help="Stop after this long, like 6h.", metavar="TIME")
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(min=0, help="Stop after N rounds; 0 only adds seeds.", metavar="N")
    ] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Make every known page due, once.")] = False,
    contact: Contact = None,
    delay: Delay = None,
    proxy: Proxy = None,
    crawlers: Crawlers = None,
    max_distance: MaxDistance = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Add seeds, then crawl and mine in rounds until nothing is due or the time is up."""
    from bicrawl_lib.crawl.seeds.lists import gather
    from bicrawl_lib.settings import FILE_NAME, parse_duration, read_file
    from bicrawl_lib.store import links

    flags = {"contact": contact, "delay": delay, "proxy": proxy, "crawlers": crawlers, "max_distance": max_distance}
    try:
        limit = None if duration is None else parse_duration(duration)
    except ValueError as error:
        raise BicrawlError(f"Bad --for: {error}.") from None
    given = gather([*(urls or ()), *filter(None, [seeds])])  # before a home is made for them
    create = any(its.urls for its in given) or rounds == 0
    with opened(home, database, create=create, warm=rounds != 0, pair=pair, **flags) as corpus:
        first_crawl = create and contact and not links.seed_urls(corpus.db)  # an import may have made the home
        if first_crawl and "contact" not in read_file(corpus.settings.home / FILE_NAME):
            corpus.configure(contact=contact)
        if rounds == 0:
            added, settings = sum(answer.outcome == "added" for answer in corpus.add_seeds(given)), corpus.settings
            print(
                f"The {', '.join(settings.pair)} home {settings.home} is ready, with {added} seeds added.",
                file=sys.stderr,
            )
        else:
            from bicrawl_lib.cli.summary import follow

            follow(corpus, lambda: corpus.run(given, rounds=rounds, duration=limit, refresh=refresh), flags)


def remine(
    site: Annotated[str | None, typer.Argument(help="A site or one of its URLs.", show_default="all sites")] = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Read, pair and mine stored pages again: after a new template, word list or version. Nothing is fetched."""
    from bicrawl_lib.cli.summary import follow

    with opened(home, database, warm=True) as corpus:
        follow(corpus, lambda: corpus.remine(site))
