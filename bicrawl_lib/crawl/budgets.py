"""What one crawler may spend in a round, and on which sites."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter

from bicrawl_lib.crawl.folder_budgets import DRY_TRICKLE, THIRD_LANGUAGE, Folders
from bicrawl_lib.crawl.frontier import Frontier
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import folders, link_queue, rounds, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Link
from bicrawl_lib.store.rounds import Round

# Just after a seed is added rounds are short, so that its first pairs come soon: one is enough for a probe.
SHORTEST_ROUND_SECONDS = 70
# What a crawler holds in memory. Sites and links beyond these wait for the next round.
MOST_SITES = 5000
MOST_LINKS = 250_000
# Requests are chosen from this many times as many links, and at least from the second number.
CHOICE = 5
LEAST_CHOICE = 1000
NO_NEW_PAIRS = "no new pairs"


def seconds(settings: Settings, round_: Round) -> tuple[float, float]:
    """How long the round should crawl, and how long it may."""
    most = min(settings.round_time.total_seconds(), math.inf if round_.seconds_left is None else round_.seconds_left)
    return min(most, max(SHORTEST_ROUND_SECONDS, round_.seconds_since_seeding)), most


def _note_put_off(db: Database, round_id: int, counts: rounds.Counts) -> set[int]:
    """Returns the ids of the sites that had links put off."""
    rounds.count(db, round_id, "put off", counts)
    touched = {site_id for (site_id, _), n in counts.items() if n}
    for site_id in touched:
        sites.update(db, site_id, pending=True)  # a probe may have nothing left to fetch
    return touched


def _put_off_unpromising(db: Database, frontier: Frontier, due: Sequence[Link]) -> rounds.Counts:
    site, policy = frontier.site, frontier.folders
    counts: rounds.Counts = Counter()
    for wait, lots in policy.used_up(due).items():
        counts[site.id, wait.reason] += link_queue.put_off_lots(db, site.id, lots, wait.hours, wait.reason)
    if site.dry_pages >= policy.most_dry_pages:
        counts[site.id, NO_NEW_PAIRS] = link_queue.put_off_new(db, site.id, NO_NEW_PAIRS)
        sites.update(db, site.id, dry_pages=policy.most_dry_pages - DRY_TRICKLE)
    return counts


def _by_site(links: Sequence[Link]) -> defaultdict[int, list[Link]]:
    found = defaultdict(list)
    for link in links:
        found[link.site_id].append(link)
    return found


def plan(db: Database, settings: Settings, round_: Round, bucket: int) -> tuple[list[Frontier], list[Link]]:
    """The sites to crawl, those that yield most first, and the links to start with. Doubted links take turns."""
    chosen = sites.due(db, round_.crawlers, bucket, settings.max_distance, MOST_SITES)
    if not chosen:
        return [], []
    yields = defaultdict(list)
    for its in folders.of_sites(db, [site.id for site in chosen if not site.blacklisted]):
        yields[its.site_id].append(its)
    frontiers, limits, room, wanted = [], {}, MOST_LINKS, settings.wanted
    for place, site in enumerate(chosen):
        probing = site.probing and not site.blacklisted
        budget = min(settings.round_pages, max(site.probe_limit - site.probed, 1)) if probing else settings.round_pages
        in_time = int(seconds(settings, round_)[0] / settings.delay) if settings.delay else budget
        # The earlier a site comes, the larger its share of what is left; each gets some.
        share = max(2 * room // (len(chosen) - place + 1), 10)
        limits[site.id] = min(max(CHOICE * min(budget, in_time), LEAST_CHOICE), share)
        room -= limits[site.id]
        policy = Folders(site, yields[site.id], wanted, resumes=round_.resumes)
        frontiers.append(Frontier(site, budget, 2 * limits[site.id], policy, wanted))
    seeds_only = {site.id for site in chosen if site.blacklisted}
    due = _by_site(link_queue.due(db, limits, seeds_only))
    put_off: rounds.Counts = Counter()
    for frontier in frontiers:
        put_off.update(_put_off_unpromising(db, frontier, due[frontier.site.id]))
    if touched := _note_put_off(db, round_.id, put_off):
        again = _by_site(link_queue.due(db, {site_id: limits[site_id] for site_id in touched}, seeds_only))
        due |= {site_id: again[site_id] for site_id in touched}
    return frontiers, [link for site in chosen for link in sorted(due[site.id], key=attrgetter("misses"))]


def wind_up(db: Database, round_id: int, frontiers: Sequence[Frontier]) -> None:
    """Put off the third languages that the round has sampled in vain, or each round would try three more links."""
    counts: rounds.Counts = Counter()
    reason, hours = THIRD_LANGUAGE
    for frontier in frontiers:
        if lots := frontier.folders.sampled_in_vain():
            counts[frontier.site.id, reason] = link_queue.put_off_lots(db, frontier.site.id, lots, hours, reason)
    _note_put_off(db, round_id, counts)
