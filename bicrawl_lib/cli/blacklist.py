"""`bicrawl blacklist`: a person's say over the detector's verdicts."""

from typing import Annotated

import typer

from bicrawl_lib.cli.options import DatabaseUrl, Home, opened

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
    with opened(home, database) as corpus:
        for site in sites:
            print(f"{corpus.blacklist(site, reason)} is blacklisted.")


@app.command()
def remove(sites: Sites, home: Home = None, database: DatabaseUrl = None) -> None:
    """Crawl these sites in full, whatever the detector says."""
    with opened(home, database) as corpus:
        for site in sites:
            print(f"{corpus.allow(site)} will be crawled in the next round.")


@app.command()
def reset(sites: Sites, home: Home = None, database: DatabaseUrl = None) -> None:
    """Take back `add` or `remove`, and leave these sites to the detector."""
    with opened(home, database) as corpus:
        for site in sites:
            print(f"{corpus.reset(site)} is left to the detector.")


@app.command("list")
def list_(home: Home = None, database: DatabaseUrl = None) -> None:
    """Print each blacklisted site, when it gets a new probe, and the evidence."""
    with opened(home, database) as corpus:
        for entry in corpus.blacklisted():
            until = f"until {entry.expires_at:%Y-%m-%d}" if entry.expires_at else "for good"
            print(entry.site, until, entry.evidence, sep="\t")
