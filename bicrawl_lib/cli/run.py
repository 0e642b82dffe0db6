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
    warming_up,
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
    from bicrawl_lib import settings as setup
    from bicrawl_lib.crawl.seeds.lists import Seeds, parse_seed, read_seeds
    from bicrawl_lib.home import open_home

    flags = {"contact": contact, "delay": delay, "proxy": proxy, "crawlers": crawlers, "max_distance": max_distance}
    settings = setup.load(home, pair=pair, database=database, **flags)
    try:
        limit = None if duration is None else setup.parse_duration(duration)
    except ValueError as error:
        raise BicrawlError(f"Bad --for: {error}.") from None
    given = [parse_seed(url) for url in urls or ()]
    listed = read_seeds(seeds) if seeds else Seeds([], [])
    for problem in listed.problems:
        print(f"Skipped in {seeds}: {problem}", file=sys.stderr)
    typed, discovered = (given, listed.urls) if listed.discovered else (given + listed.urls, [])
    create = bool(typed or discovered) or rounds == 0
    with open_home(settings, create=create, meanwhile=warming_up(settings)) as (db, settings):
        from bicrawl_lib.cli.progress import follow
        from bicrawl_lib.crawl.seeds.adding import add
        from bicrawl_lib.crawl.sites.scope import Scope
        from bicrawl_lib.rounds.run import Run

        scope = Scope.of(db, settings)
        answers = add(db, scope, typed) + add(db, scope, discovered, trusted=False)
        if rounds == 0:
            pairs, added = ", ".join(settings.pair), sum(answer.outcome == "added" for answer in answers)
            print(f"The {pairs} home {settings.home} is ready, with {added} seeds added.", file=sys.stderr)
        else:
            follow(Run(settings, most_rounds=rounds, duration=limit, refresh=refresh), db.url, flags)


def remine(
    site: Annotated[str | None, typer.Argument(help="A site or one of its URLs.", show_default="all sites")] = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Read, pair and mine stored pages again: after a new template, word list or version. Nothing is fetched."""
    from bicrawl_lib.cli.progress import follow
    from bicrawl_lib.crawl.archives.remine import Remine
    from bicrawl_lib.home import open_home
    from bicrawl_lib.rounds.run import Run
    from bicrawl_lib.settings import load

    with open_home(load(home, database=database)) as (db, settings):
        follow(Run(settings, instead_of_crawling=Remine(db, site)), db.url)
