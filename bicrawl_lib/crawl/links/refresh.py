"""Keeps the link repository in order: makes links due, lets verdicts expire, and removes what is not worth keeping."""

from collections import Counter

from bicrawl_lib.crawl.sites import probes
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import blacklist, bugs, clock_repair, hosts, link_queue, links, rounds
from bicrawl_lib.store.database import Database


def prune(db: Database, round_id: int) -> None:
    """Remove dead links, and those of blacklisted sites."""
    with db.begin():
        counts: rounds.Counts = Counter()
        listed = blacklist.take_unpruned(db)
        for outcome, pruned in (("dead", links.prune_dead(db)), ("blacklisted", links.prune_sites(db, listed))):
            counts.update({(site_id, outcome): n for site_id, n in pruned})
        rounds.count(db, round_id, "prune", counts)


def refresh(db: Database, settings: Settings, *, first: bool, everything: bool) -> None:
    """A link is due by its own due time. The `first` round of a run also retries failures; `everything` is all."""
    with db.begin():
        if clock_repair.was_ahead(db):
            clock_repair.set_back(db)
        link_queue.take_up_allowed(db)
        if expired := blacklist.expired(db, settings.max_distance):
            probes.probe_again(db, Scope.of(db, settings), expired)
        if first:
            link_queue.retry_failed(db)
            bugs.try_again(db)
        if everything:
            link_queue.make_all_due(db)
            hosts.expire_robots(db)
