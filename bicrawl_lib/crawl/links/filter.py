"""The filter: holds the repository to the current rules, and deals the sites into buckets.

Each link passed the rules when it was added, so stored links are read again only after the rules have changed.
"""

import json
from collections import Counter
from collections.abc import Callable
from functools import partial

from bicrawl_lib.crawl.sites import probes
from bicrawl_lib.crawl.sites.scope import Scope, skipping
from bicrawl_lib.fetch.domains import site_of
from bicrawl_lib.fetch.url_patterns import Rule
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import links, rounds, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Renamed
from bicrawl_lib.store.rounds import Round


def filter_links(db: Database, settings: Settings, round_: Round) -> list[int]:
    """Returns the buckets that have work."""
    scope = Scope.of(db, settings)
    _join_domains(db, scope)
    _rename(db, scope)
    stored, rules = links.filter_rules(db), scope.rules()
    before = json.loads(stored) if stored else rules
    if before != rules or not stored:
        with db.begin():
            counts: rounds.Counts = Counter()
            if added := [Rule(rule) for rule in rules[""] if rule not in before[""]]:
                counts += _remove(db, None, partial(skipping, added))
            for name in rules:
                if name and before.get(name) != rules[name] and (site := sites.named(db, name)):
                    counts += _remove(db, site.id, partial(scope.refusal, site=name))
            rounds.count(db, round_.id, "prune", counts)
            links.set_filter_rules(db, json.dumps(rules))
    return sites.busy_buckets(db, round_.crawlers, settings.max_distance)


def _rename(db: Database, scope: Scope) -> None:
    """What a URL says depends on the wanted languages and the release, so after a change each is read again."""
    wanted = scope.wanted.languages
    if links.naming(db) != (naming := scope.markers.fingerprint):
        with db.begin():
            for batch in links.all_urls(db):
                targets = ((link_id, scope.target(url)) for link_id, url in batch)
                links.rename(db, [Renamed(i, t.name.language, t.folder, t.name.twin_key) for i, t in targets], wanted)
            links.finish_renaming(db, naming, wanted)


def _remove(db: Database, site_id: int | None, refuses: Callable[[str], object]) -> rounds.Counts:
    counts: rounds.Counts = Counter()
    for batch in links.scan(db, site_id):
        refused = [link_id for link_id, url in batch if refuses(url)]
        counts.update((site, "filtered") for site in links.delete(db, refused))
    return counts


def _join_domains(db: Database, scope: Scope) -> None:
    """Carry out the templates' `also`, for a domain that was crawled as a site of its own."""
    for domain, template in scope.settings.sites.items():
        for second in filter(None, (sites.named(db, site_of(name)) for name in template.also)):
            name = scope.site_of(domain)
            if second.name != name == scope.site_of(f"http://{second.name}/"):
                first = sites.add(db, [scope.new_site(f"http://{name}/", second.distance)]).sites[name]
                probes.join_sites(db, scope, first.id, second.id)
