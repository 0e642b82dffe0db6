"""Makes seeds of the best sites that a home doesn't know yet."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from bicrawl_lib.crawl.seeds import adding
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.discover.find_sites import Candidate, find_sites
from bicrawl_lib.discover.progress import Progress, logged
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import archives
from bicrawl_lib.store.database import Database

OpenHome = Callable[[], AbstractContextManager[tuple[Database, Settings]]]


def add_best(db: Database, settings: Settings, candidates: Sequence[Candidate], most: int) -> list[Candidate]:
    """Returns those that were added, in their order, which is the order of their probes."""
    scope, best = Scope.of(db, settings), list[Candidate]()
    taken = archives.sites_in_reach(db, settings.max_distance)
    for candidate in candidates:
        site = scope.site_of(candidate.entry_url)
        if len(best) < most and site not in taken and not scope.refusal(candidate.entry_url, site):
            best.append(candidate)
            taken.add(site)
    adding.add(db, scope, [candidate.entry_url for candidate in best], trusted=False)
    return best


def add_discovered(open_home: OpenHome, most: int | None, say: Callable[[str], None]) -> int:
    """The monthly job. Returns how many sites it added. The home stays closed during the hours of reading."""
    with open_home() as (_, settings):
        pass
    findings = find_sites(settings, Progress(logged(say)))
    for line in findings.summary():
        say(line)
    with open_home() as (db, settings):
        added = add_best(db, settings, findings.candidates, most or settings.discover_sites)
    say(f"Added {len(added):,} new sites as seeds.")
    return len(added)
