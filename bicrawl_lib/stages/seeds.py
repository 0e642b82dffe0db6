"""How links enter the repository from outside a site: as seeds, and as the start of a probe."""

from collections.abc import Collection, Sequence

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.stages.scope import Scope
from bicrawl_lib.store import links, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Link, Priority


def add(db: Database, scope: Scope, urls: Sequence[str], redirected_from: Link | None = None) -> set[int]:
    """Make clean URLs seeds, and return their ids. A new seed on a site that was turned down gives it a new probe."""
    if not urls:
        return set()
    found_on, source_id = (redirected_from.url, redirected_from.id) if redirected_from else (None, None)
    with db.begin():
        known = sites.add(db, [scope.new_site(url, 0, found_on) for url in urls])
        seeds = [
            link
            for target in map(scope.target, urls)
            if not known[target.site].banned
            for link in scope.links(target, known[target.site].id, Priority.URGENT, source_id)
        ]
        if not seeds and not redirected_from:
            site = scope.site_of(urls[0])
            raise BicrawlError(f"You have blacklisted {site}. To crawl it, run `bicrawl blacklist remove {site}`.")
        for link in seeds:
            link.seed = True
        seeded = links.add_seeds(db, seeds)
        if redirected_from:
            links.disinherit(db, redirected_from.id, [link.id for link in seeds])
        elif seeded:
            links.note_seeding(db)
            probe_again(db, scope, [s.id for s in known.values() if s.id in seeded and s.verdict == "blacklisted"])
    return {link.id for link in seeds}


def probe_again(db: Database, scope: Scope, site_ids: Collection[int]) -> None:
    """Take sites off the blacklist. Their links were pruned, so the probe starts anew from their entry pages."""
    if site_ids:
        entries = [
            link
            for site in sites.probe_again(db, site_ids)
            for link in scope.links(scope.target(site.entry_url), site.id, Priority.URGENT)
        ]
        links.add(db, entries)
        links.fetch_anew(db, site_ids)


def join_sites(db: Database, scope: Scope, first: int, second: int) -> None:
    """Make two domains one site. Each may have been turned down for having one language, so it is probed anew."""
    with db.begin():
        passed = sites.have_passed(db, [first, second])
        probe_again(db, scope, [site_id for site_id in (first, second) if site_id not in passed])
        sites.merge(db, second, into=first)
