"""The link extractor: takes the crawl from seeds and bilingual pages to other sites."""

from collections import Counter
from collections.abc import Sequence

from bicrawl_lib.crawl.sites import moves, probes
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import links, references, rounds, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Priority
from bicrawl_lib.store.references import Departure
from bicrawl_lib.store.rounds import Round

PAGES_AT_ONCE = 500


def extract_links(db: Database, settings: Settings, round_: Round) -> None:
    moves.hand_over(db)
    while twins := sites.twins_across_domains(db):
        probes.join_sites(db, Scope.of(db, settings), *twins[0])
    scope = Scope.of(db, settings)
    with db.begin():
        _add(db, scope, round_.id, references.take_foreign_twins(db, settings.max_distance))
    while True:
        with db.begin():
            pages = references.take_outlinks(db, settings.max_distance, PAGES_AT_ONCE)
            if not pages:
                return
            _add(db, scope, round_.id, pages)


def _add(db: Database, scope: Scope, round_id: int, pages: Sequence[Departure]) -> None:
    counts: rounds.Counts = Counter()
    found = []
    for page_id, page_url, distance, urls in pages:
        for target in map(scope.target, urls):
            if target.refusal:
                counts[rounds.NO_SITE, target.refusal] += 1
            else:
                found.append((page_id, target, scope.new_site(target.url, distance + 1, page_url)))
    if found:
        known, new = sites.add(db, [site for _, _, site in found])
        wanted = [
            link
            for page_id, target, _ in found
            if not known[target.site].blacklisted
            for link in scope.links(target, known[target.site].id, Priority.PROMISING, page_id)
        ]
        for page_id, target, _ in {entry[1].site: entry for entry in found if entry[1].site in new}.values():
            wanted += probes.entries(scope, target.url, known[target.site].id, page_id)
        counts[rounds.NO_SITE, "new link"] = len(links.add(db, wanted))
        counts[rounds.NO_SITE, "new site"] = len(new)
        counts[rounds.NO_SITE, "blacklisted site"] = sum(known[t.site].blacklisted for _, t, _ in found)
    rounds.count(db, round_id, "extract", counts)
