"""What became of one URL: its link, its page, and its twins."""

from collections.abc import Mapping

from bicrawl_lib.crawl.sites.scope import Scope, Target
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.message_wording import step, worded
from bicrawl_lib.reports import advice
from bicrawl_lib.reports.explain_lines import (
    NEXT_STEP,
    Lines,
    advise,
    bug_lines,
    counted,
    due,
    for_pair,
    kept_and_dropped,
    refusal,
    robots,
)
from bicrawl_lib.reports.wording import when
from bicrawl_lib.store import bugs, explanations, pages, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.doubts import DOUBTS
from bicrawl_lib.store.explanations import LinkStory, PageStory
from bicrawl_lib.store.sites import Site


def tell(db: Database, scope: Scope, site: Site, target: Target) -> Lines:
    link, page = explanations.link(db, target.id), explanations.page(db, target.id)
    if site.source:
        yield from _page(db, scope, site, page) if page else [("File", "none of this name was imported")]
        return
    stopped = [*(() if link and link.seed else refusal(scope, target)), *robots(db, link.url if link else target.url)]
    if link:
        yield from _link(db, site, link)
    elif site.blacklisted:
        yield "Link", "not a known link, since its site is blacklisted"
    elif page or stopped:
        yield "Link", "not a known link, so it is not fetched"
    else:
        yield "Link", "not a known link: no page read so far links to it, or it was dead and has been pruned"
        yield NEXT_STEP, f"To fetch it, make it a seed: {step('seed', target.url)}."
    yield from stopped
    yield from bug_lines([bug for bug in bugs.listed(db, site.name) if bug.url == (link.url if link else target.url)])
    if page:
        yield from _page(db, scope, site, page)


def _url_of(db: Database, link_id: int) -> str:
    return explanations.url_of(db, link_id) or "a page that is not stored"


def _link(db: Database, site: Site, link: LinkStory) -> Lines:
    if link.found_on is not None:
        yield "Found", f"through {_url_of(db, link.found_on)}"
    else:
        yield "Found", "as a seed" if link.seed else "as a place to start on its site"
    state = {"new": "not fetched yet", "gone": "gone for good"}.get(link.state, link.state)
    if link.redirect_to is not None:
        state += f"{'' if link.state == 'redirected' else ', and now redirects'} to {_url_of(db, link.redirect_to)}"
    reason = f" ({link.reason})" if link.reason else ""
    yield "Link", state + reason + (f", last tried {when(link.crawled_at)}" if link.crawled_at else "")
    if link.doubt and link.doubted_since and link.state == "fetched":
        yield "Doubted", f"it has {DOUBTS[link.doubt]} since {when(link.doubted_since)}; what was stored stays for now"
    if link.barred:
        yield "Next due", "never, as reading it would break the limit again"
    elif link.state != "gone" and (not site.blacklisted or link.seed):
        yield "Next due", due(link.due_at)
    yield from advise(link.reason)


def _page(db: Database, scope: Scope, site: Site, page: PageStory) -> Lines:
    yield "Page", f"“{page.title}”, stored {when(page.crawled_at)}" + "; it has since vanished" * page.vanished
    if page.hidden:
        yield "Hidden", "it, or the page that it has moved to, opts out; its text is deleted if that lasts"
    if page.unusable:
        yield "Not mined", page.unusable
        yield from advise(page.unusable)
        return
    if page.changed:
        yield "Detector", "has yet to look at its present text, and will in the next round"
        return
    if page.language is None:
        yield "Language", "none: it has no text beyond menus"
    elif scope.wanted.foreign(page.language):
        yield "Language", f"{page.language}, which is in no pair of this home"
    else:
        script = f" ({page.script})" if page.script else ""
        yield "Language", page.language + script + ", with text in both languages" * bool(page.holds)
    if page.machine_translated:
        yield "Left out", f"exports skip it, since it shows machine translation ({page.machine_translated})"
    if page.licence:
        yield "Licence", page.licence
    if dropped := _dropped_blocks(db, scope, site, page):
        yield "Not prose", f"blocks left out: {counted(dropped)}"
    for pair in scope.settings.pairs:
        fits = not {pair.src, pair.tgt}.isdisjoint([page.language, *page.holds])
        yield from for_pair(scope, pair, _twins(db, page, str(pair), fits=fits))


def _dropped_blocks(db: Database, scope: Scope, site: Site, page: PageStory) -> Mapping[str, int]:
    from bicrawl_lib.pairing.main_text import Prose  # it loads the aligner, which a site's story has no use for

    stored = [Content(**content) for _, content in pages.contents(db, [page.id])]
    return Prose(stored[0], sites.boilerplate(db, site.id), scope.wanted).dropped if stored else {}


def _twins(db: Database, page: PageStory, pair: str, *, fits: bool) -> Lines:
    own, found = _url_of(db, page.id), explanations.page_pairs_of_page(db, page.id, pair)
    for one in found:
        twin = next((url for url in (one.src_url, one.tgt_url) if url != own), "itself")
        yield "Twin", f"{twin} (score {one.score:.2f}; evidence: {', '.join(one.evidence)})"
        yield "Pairs", "not mined yet" if one.outcomes is None else kept_and_dropped(one.outcomes)
    if fits and not found:
        candidate, rejection = explanations.miss(db, page.id, pair)
        if candidate is not None:
            yield "Twin", f"none; the best candidate was {_url_of(db, candidate)}, but {rejection}"
        else:
            yield "Twin", f"none: {rejection or 'no stored page in the other language resembles it'}"
        yield NEXT_STEP, worded(advice.UNPAIRED)
