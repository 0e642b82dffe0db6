"""How links enter the repository from outside a site: as seeds, and as the start of a probe."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from bicrawl_lib.crawl.sites.probes import entries, probe_again
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.store import links, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Link, Priority

# "probed again": it was a seed already, and the detector had turned its site down. "blacklisted": by a person.
Outcome = Literal["added", "duplicate", "probed again", "blacklisted"]


class Answer(NamedTuple):
    url: str
    site: str
    outcome: Outcome


def offer(db: Database, scope: Scope, urls: Sequence[str], *, trusted: bool = True) -> list[Answer]:
    """Make clean URLs seeds, the best first, and say what became of each. A site that was turned down is probed anew.

    A URL that is not `trusted`, because it comes from an index, is only a place to start on its site: it may not have
    a private address, is not taken for a directory, and gives a site a new probe only the first time.
    """
    if not urls:
        return []
    with db.begin():
        known = sites.add(db, [scope.new_site(url, 0) for url in urls]).sites
        given = [(url, known[scope.site_of(url)]) for url in urls]
        allowed = {url: site for url, site in given if not site.banned}
        first_time = set(sites.rank(db, list(dict.fromkeys(site.id for site in allowed.values()))))
        if trusted:
            starts = {url: _seeds(scope, url, site.id, None) for url, site in allowed.items()}
            added = links.add_seeds(db, [link for its in starts.values() for link in its])
            new = {url for url, its in starts.items() if its[0].id in added}
        else:
            new = {url for url, site in allowed.items() if site.id in first_time}
            links.add(db, [link for url in new for link in entries(scope, url, allowed[url].id)])
        listed = {site.id for site in allowed.values() if site.listed and (trusted or site.id in first_time)}
        probe_again(db, scope, listed)
        if new or listed:
            links.note_seeding(db)
    answers, told = [], set()
    for url, site in given:
        outcome: Outcome = "added" if url in new else "probed again" if site.id in listed else "duplicate"
        link_id = scope.target(url).id
        answers.append(
            Answer(url, site.name, "blacklisted" if site.banned else "duplicate" if link_id in told else outcome)
        )
        told.add(link_id)
    return answers


def add(db: Database, scope: Scope, urls: Sequence[str], *, trusted: bool = True) -> list[Answer]:
    """Like `offer`, but it is an error if a person has blacklisted them all."""
    answers = offer(db, scope, urls, trusted=trusted)
    if answers and all(answer.outcome == "blacklisted" for answer in answers):
        site = answers[0].site
        raise BicrawlError(f"You have blacklisted {site}. To crawl it, run `bicrawl blacklist remove {site}`.")
    return answers


def _seeds(scope: Scope, url: str, site_id: int, found_on: int | None) -> list[Link]:
    return [replace(link, seed=True) for link in scope.links(scope.target(url), site_id, Priority.URGENT, found_on)]


def pass_on(db: Database, scope: Scope, seed: Link, url: str | None) -> set[int]:
    """Make the URL that a seed redirects to its one heir, or with None leave it no heir. Returns the heir's ids."""
    heirs: list[Link] = []
    if url:
        [site] = sites.add(db, [scope.new_site(url, 0, seed.url)]).sites.values()
        heirs = [] if site.banned else _seeds(scope, url, site.id, seed.id)
        links.add_seeds(db, heirs)
    if former := links.disinherit(db, seed.id, [link.id for link in heirs]):
        sites.leave_seeds(db, former)
    return {link.id for link in heirs}
