"""The filter: holds the repository to the current rules, and deals the sites into buckets.

Each link passed the rules when it was added, so stored links are read again only after the rules have changed.
"""

import json
from collections import Counter

from bicrawl_lib.settings import Settings
from bicrawl_lib.stages import seeds
from bicrawl_lib.stages.scope import Scope
from bicrawl_lib.store import links, rounds, sites
from bicrawl_lib.store.database import Database, Row
from bicrawl_lib.web.sites import site_of


def filter_links(db: Database, settings: Settings, round_: Row) -> list[int]:
    """Returns the buckets that have work."""
    scope = Scope(settings, sites.aliases(db))
    _join_domains(db, scope)
    stored, rules = links.filter_rules(db), scope.rules()
    before = json.loads(stored) if stored else rules
    changed = [site for site in before.keys() | rules.keys() if before.get(site) != rules.get(site)]
    with db.begin():
        if changed:
            counts: rounds.Counts = Counter()
            for batch in links.scan(db, None if "" in changed else changed):
                refused = [(link_id, site_id) for link_id, site_id, site, url in batch if scope.refusal(url, site)]
                links.delete(db, [link_id for link_id, _ in refused])
                counts.update((site_id, "filtered") for _, site_id in refused)
            rounds.count(db, round_.id, "prune", counts)
        if changed or not stored:
            links.set_filter_rules(db, json.dumps(rules))
    return sites.busy_buckets(db, round_.crawlers, settings.max_distance)


def _join_domains(db: Database, scope: Scope) -> None:
    """Carry out the templates' `also`, for a domain that was crawled as a site of its own."""
    for domain, template in scope.settings.sites.items():
        for second in filter(None, (sites.named(db, site_of(name)) for name in template.also)):
            name = scope.site_of(domain)
            if second.name != name:
                first = sites.add(db, [scope.new_site(f"http://{name}/", second.distance)])[name]
                seeds.join_sites(db, scope, first.id, second.id)
