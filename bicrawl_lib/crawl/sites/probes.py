"""Gives a site a new probe."""

from collections.abc import Collection

from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.store import blacklist, decisions, link_queue, links, sites, verdicts
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Link, Priority


def entries(scope: Scope, url: str, site_id: int, found_on: int | None = None) -> list[Link]:
    """Where a probe starts. A page may be dead, or lead nowhere; the front page is where a probe learns most."""
    fronts = scope.links(front, site_id, Priority.PROMISING, found_on) if (front := scope.front(url)) else []
    return fronts + scope.links(scope.target(url), site_id, Priority.URGENT, found_on)


def resume(db: Database, scope: Scope, site_ids: Collection[int]) -> None:
    """Take sites off the blacklist. Their links were pruned, so the crawl starts anew from their entry pages."""
    if site_ids:
        blacklist.remove(db, site_ids)
        links.add(db, [link for site in sites.get(db, site_ids) for link in entries(scope, site.entry_url, site.id)])
        link_queue.fetch_anew(db, site_ids)
        sites.reset_last_look(db, site_ids)


def probe_again(db: Database, scope: Scope, site_ids: Collection[int]) -> None:
    if site_ids:
        verdicts.reopen(db, site_ids)
        sites.reset_probes(db, site_ids)
        resume(db, scope, site_ids)


def join_sites(db: Database, scope: Scope, first: int, second: int) -> None:
    """Make two domains one site. Each may have been turned down for having one language, so it is probed anew."""
    with db.begin():
        probe_again(db, scope, [site.id for site in sites.get(db, [first, second]) if site.probing])
        decisions.extend(db, second, to=first)
        sites.merge(db, second, into=first)
