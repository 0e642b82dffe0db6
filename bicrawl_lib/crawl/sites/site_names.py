"""From what a person typed to a site of this home."""

from bicrawl_lib.crawl.seeds.lists import parse_seed
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.domains import FILE, site_of
from bicrawl_lib.message_wording import either
from bicrawl_lib.store import sites, sources
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.sites import Site


def file_url(source: str, name: str) -> str:
    """Only what would end its path is escaped, since people read it and nothing fetches it."""
    return f"{FILE}{source}/{name.replace('%', '%25').replace('?', '%3F').replace('#', '%23')}"


def as_url(db: Database, site_or_url: str) -> str:
    """A clean URL. Any name that a report shows is taken, also one that would be refused as a seed."""
    name, _, path = site_or_url.removeprefix(FILE).partition("/")
    if source := site_or_url.isprintable() and sources.spelling(db, name):
        return f"{FILE}{source}/{path}"
    known = site_or_url.isascii() and sites.named(db, site_or_url)
    return parse_seed(f"http://{site_or_url}/" if known else site_or_url)


def known(db: Database, site_or_url: str) -> Site:
    """The site, which the home must know."""
    domain = site_of(as_url(db, site_or_url))
    site = sites.named(db, domain)
    if site is None:
        raise BicrawlError(
            f"{domain} is not a site of this home. {either('`bicrawl export sites`', 'The Sites page')} lists them."
        )
    return site
