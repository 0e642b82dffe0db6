"""The bilingual detector of one bucket: it pairs each site's pages, and has the site judged."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from bicrawl_lib.batches import batches
from bicrawl_lib.corpus import learned_lexicon
from bicrawl_lib.crawl.ingest.scans import read_scans
from bicrawl_lib.crawl.page_versions import settle
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.crawl.sites.verdicts import judge
from bicrawl_lib.lang.wanted import wanted_by
from bicrawl_lib.pairing import memories, new_page_versions
from bicrawl_lib.pairing.similarity import Sketcher
from bicrawl_lib.pairing.site_pages import SitePages
from bicrawl_lib.pairing.site_pairing import Pairing
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import (
    bugs,
    candidate_pages,
    descriptions,
    erasure,
    links,
    page_pairs,
    page_versions,
    rounds,
    sites,
    verdicts,
)
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Link, Priority
from bicrawl_lib.store.rounds import Round
from bicrawl_lib.store.sites import Site

# URLs that nothing links to, which a round may try on one site unless a template names them. Each may cost it a 404.
GUESSES = 20
GUESS_SHARE = 0.15  # of its page pairs, on top
SITES_AT_ONCE = 200

# A sketcher remembers the words that it has met, for as long as its lexicon stays the same.
_sketcher = lru_cache(learned_lexicon.REMEMBERED_LEXICONS)(Sketcher)


def detect(db: Database, settings: Settings, round_: Round, bucket: int) -> None:
    read_scans(db, settings, round_, bucket)
    waiting = sites.pending(db, round_.crawlers, bucket)
    if not waiting:
        return
    ids = [site.id for site in waiting]
    erasure.erase_opted_out(db, ids)
    scope, with_versions = Scope.of(db, settings), page_versions.sites_with_new(db, ids)
    changed = with_versions.union(descriptions.sites_with_work(db, ids))
    sketchers = [_sketcher(learned_lexicon.current(db, settings, pair)) for pair in settings.pairs] if changed else []
    alone = [site for site in waiting if site.banned or site.id in changed]
    for batch in batches((site for site in waiting if not site.banned and site.id not in changed), SITES_AT_ONCE):
        try:
            judge(db, batch, settings.pairs, pending=False)
        except Exception as error:
            bugs.describe(error)
            alone += batch
    for site in alone:
        with bugs.contained(db, "detect", site.id) as met:
            if site.banned:
                sites.update(db, site.id, pending=False)
            elif site.id in changed:
                versions = settle(db, site, round_.id) if site.id in with_versions else []
                erasure.erase_opted_out(db, [site.id] if versions else [])
                if site.source:
                    memories.pair(db, site.id, [sketcher.lexicon for sketcher in sketchers])
                _pair(db, scope, site, sketchers, round_)
                new_page_versions.align(db, scope, site, sketchers, versions)
            else:
                judge(db, [site], settings.pairs, pending=False)
        if met:
            with db.begin():  # its pages stay changed
                links.put_off_site(db, site.id, links.NEXT_NIGHT, "its pages could not be paired", retry=True)
                sites.update(db, site.id, pending=False)


def _pair(db: Database, scope: Scope, site: Site, sketchers: Sequence[Sketcher], round_: Round) -> None:
    pairs = scope.settings.pairs
    [so_far] = verdicts.of_sites(db, [site.id], list(map(str, pairs)))
    for verdict in so_far:
        if verdict.stale:
            descriptions.reopen(db, site.id, verdict.pair)
        elif not verdict.passed:  # the likely pairs of earlier rounds add to the new ones
            descriptions.retry_unproven(db, site.id, verdict.pair)
    stored = SitePages(db, scope, site)
    stored.describe(sketchers)
    pairings = [Pairing(stored, sketcher, verdict) for sketcher, verdict in zip(sketchers, so_far, strict=True)]
    twins = [_twins(pairing, pairing.run()) for pairing in pairings]
    with db.begin():
        for pairing, its_twins in zip(pairings, twins, strict=True):
            named = scope.template(site.name).translation
            links.add(db, its_twins[: None if named else GUESSES + int(GUESS_SHARE * len(pairing.rivalry.pairs))])
            links.hurry(db, [link.id for link in its_twins])
            pairing.save()
            counts = Counter({(site.id, outcome): n for outcome, n in pairing.counts.items()})
            rounds.count(db, round_.id, "detect", counts, pairing.name)
        page_pairs.recheck_edited(db, [page.id for page in stored.waiting if page.changed])
        descriptions.mark_seen(db, [page.id for page in stored.waiting if page.changed])
        rounds.count(db, round_.id, "detect", {(site.id, reason): n for reason, n in stored.dropped.items()})
        judge(db, [site], pairs, pending=bool(candidate_pages.waiting(db, site.id, 1)))


def _twins(pairing: Pairing, guesses: Sequence[tuple[int, str]]) -> list[Link]:
    """Links to the guessed twins that are worth a request."""
    scope, site, pages = pairing.site.scope, pairing.site.site, pairing.site.all
    # Most pages in the commoner language have no translation, so theirs is tried only if a person's rule names it.
    common = wanted_by(pairing.pair).common
    targets = [
        (page_id, scope.target(url))
        for page_id, url in guesses
        if pages[page_id].language != common or url == scope.translation(pages[page_id].url, site.name)
    ]
    return [
        link
        for page_id, target in targets
        if target.site == site.name and not target.refusal and site.distance is not None
        for link in scope.links(target, site.id, Priority.URGENT, page_id)
    ]
