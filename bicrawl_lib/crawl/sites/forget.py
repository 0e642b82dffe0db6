"""Deletes all the text that came from a site: the answer to a takedown request."""

from typing import NamedTuple

from bicrawl_lib.crawl.sites.decisions import domains_of
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import decisions, erasure, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.erasure import Holdings
from bicrawl_lib.store.sites import Site

REASON = "forgotten on request"


class Takedown(NamedTuple):
    sites: list[Site]  # the one that was named, then its other domains and those that have moved to it
    holdings: Holdings


def plan(db: Database, settings: Settings, site_or_url: str) -> Takedown:
    """What `forget` would delete."""
    domains = domains_of(db, settings, site_or_url)
    found = list({site.id: site for d in domains for site in (d, *sites.moved_to(db, d.name))}.values())
    return Takedown(found, erasure.holdings(db, [site.name for site in found]))


def forget(db: Database, settings: Settings, site_or_url: str) -> Takedown:
    """Stop its crawl and hide its text at once. Then, when no bucket is at work, delete the text."""
    takedown = plan(db, settings, site_or_url)
    ids = [site.id for site in takedown.sites]
    with db.begin():
        for site_id in ids:
            decisions.make(db, site_id, "forget", REASON)
    with db.lock("home"), db.begin():
        erasure.erase_sites(db, ids)
    return takedown
