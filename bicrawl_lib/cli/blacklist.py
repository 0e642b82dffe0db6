"""`bicrawl blacklist`: a person's say over the detector's verdicts."""

from typing import Annotated

import typer

from bicrawl_lib.cli.options import DatabaseUrl, Home

app = typer.Typer(help="See which sites are not crawled, or overrule a verdict.", no_args_is_help=True)
Sites = Annotated[list[str], typer.Argument(help="Domains or URLs.")]


@app.command()
def add(
    sites: Sites,
    reason: Annotated[str, typer.Option(help="Kept as the evidence.")] = "blacklisted by a person",
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Never crawl these sites. Their sentence pairs stay; `bicrawl forget` deletes them."""
    from bicrawl_lib.crawl.sites import decisions
    from bicrawl_lib.home import open_home
    from bicrawl_lib.settings import load

    with open_home(load(home, database=database)) as (db, settings):
        for site in sites:
            print(f"{decisions.ban(db, settings, site, reason)} is blacklisted.")


@app.command()
def remove(sites: Sites, home: Home = None, database: DatabaseUrl = None) -> None:
    """Crawl these sites in full, whatever the detector says."""
    from bicrawl_lib.crawl.sites import decisions
    from bicrawl_lib.home import open_home
    from bicrawl_lib.settings import load

    with open_home(load(home, database=database)) as (db, settings):
        for site in sites:
            print(f"{decisions.crawl_in_full(db, settings, site)} will be crawled in the next round.")


@app.command()
def reset(sites: Sites, home: Home = None, database: DatabaseUrl = None) -> None:
    """Take back `add` or `remove`, and leave these sites to the detector."""
    from bicrawl_lib.crawl.sites import decisions
    from bicrawl_lib.home import open_home
    from bicrawl_lib.settings import load

    with open_home(load(home, database=database)) as (db, settings):
        for site in sites:
            print(f"{decisions.hand_back(db, settings, site)} is left to the detector.")


@app.command("list")
def list_(home: Home = None, database: DatabaseUrl = None) -> None:
    """Print each blacklisted site, when it gets a new probe, and the evidence."""
    from bicrawl_lib.home import open_home
    from bicrawl_lib.settings import load
    from bicrawl_lib.store import blacklist

    with open_home(load(home, database=database)) as (db, _):
        for entry in blacklist.entries(db):
            until = f"until {entry.expires_at:%Y-%m-%d}" if entry.expires_at else "for good"
            print(entry.site, until, entry.evidence, sep="\t")
