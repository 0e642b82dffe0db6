"""A person's say about a site, which outranks the detector's. Each function returns the site's name."""

from bicrawl_lib.crawl.sites import probes, site_names
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.domains import site_hash, site_of
from bicrawl_lib.message_wording import step
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import decisions, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.sites import NewSite, Site


def domains_of(db: Database, settings: Settings, site_or_url: str) -> list[Site]:
    """The site, then the domains that templates add to it and that are not joined yet. Each is added if unknown."""
    scope = Scope.of(db, settings)
    site = scope.new_site(site_names.as_url(db, site_or_url), None)
    listed = {site_of(name) for domain, template in settings.sites.items() for name in (domain, *template.also)}
    apart = listed - sites.aliases(db).keys() - {site.name}
    found = [site]
    for name in sorted(name for name in apart if scope.site_of(f"http://{name}/") == site.name):
        found.append(NewSite(name, site_hash(name), None, f"http://{name}/"))
    known = sites.add(db, found).sites
    return [known[new.name] for new in found]


def site_for(db: Database, settings: Settings, site_or_url: str) -> Site:
    return domains_of(db, settings, site_or_url)[0]


def ban(db: Database, settings: Settings, site_or_url: str, reason: str) -> str:
    """Blacklist a site for good, also one that was never seen. Its sentence pairs stay."""
    with db.begin():
        found = domains_of(db, settings, site_or_url)
        for site in found:
            decisions.make(db, site.id, "blacklist", reason)
    return found[0].name


def crawl_in_full(db: Database, settings: Settings, site_or_url: str, reason: str = "allowed by a person") -> str:
    """Crawl a site whatever its verdict, and never blacklist it."""
    site = site_names.known(db, site_or_url)
    if site.source:
        raise BicrawlError(
            f"{site.name} holds imported files, and can't be crawled. To have it back, {step('reset', site.name)}."
        )
    with db.begin():
        decisions.make(db, site.id, "crawl", reason)
        if site.distance is None:
            sites.update(db, site.id, distance=0)
        if site.blacklisted or site.distance is None:
            probes.probe_again(db, Scope.of(db, settings), [site.id])
    return site.name


def hand_back(db: Database, settings: Settings, site_or_url: str) -> str:
    """Withdraw a decision, and leave the site to the detector."""
    site = site_names.known(db, site_or_url)
    with db.begin():
        decisions.withdraw(db, site.id)
        if site.banned and not site.source:
            probes.probe_again(db, Scope.of(db, settings), [site.id])
        sites.update(db, site.id, pending=True)
    return site.name
