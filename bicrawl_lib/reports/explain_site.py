"""What became of one site: its verdicts, what people decided, what it gave, and when it is next visited."""

from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.message_wording import option, step
from bicrawl_lib.reports.explain_lines import (
    NEXT_STEP,
    Lines,
    advise,
    bug_lines,
    counted,
    due,
    for_pair,
    kept_and_dropped,
    robots,
)
from bicrawl_lib.reports.wording import SHOWN_NAMES, when
from bicrawl_lib.store import bugs, doubts, explanations, site_census, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.explanations import SiteVerdict
from bicrawl_lib.store.sites import Site

DECISIONS = {"crawl": "crawled in full", "blacklist": "blacklisted for good", "forget": "deleted and blacklisted"}


def tell(db: Database, scope: Scope, site: Site) -> Lines:
    for verdict in explanations.verdicts(db, site.id):
        if verdict.pair in map(str, scope.settings.pairs):
            yield from for_pair(scope, verdict.pair, _verdict(site, verdict))
    if site.decision and (decided := explanations.decided(db, site.id)):
        yield "Decision", f"{DECISIONS[site.decision]} since {decided.day}, whatever the verdict: {decided.reason}"
    yield from bug_lines(bugs.listed(db, site.name))
    for doubted in doubts.doubted(db, site.name):
        yield "Doubted", f"{doubted.reason}, since {when(doubted.since)}"
        yield NEXT_STEP, "Nothing yet. Its stored pages and pairs are kept, and the change is believed if it lasts."
    if site.source:
        yield "Found", "by an import: its pages are your own files"
    elif site.distance is None:
        yield "Found", "not by the crawl: a web archive or a person named it"
    else:
        yield "Found", f"on {site.found_on}, at distance {site.distance} from a seed" if site.found_on else "as a seed"
    if domains := explanations.other_domains(db, site.id):
        yield "Also at", ", ".join(domains)
    if site.moved_to:
        yield "Moved to", site.moved_to
    yield from () if site.source else robots(db, site.entry_url)
    yield from _links(db, site)
    if blocks := explanations.stage_outcomes(db, site.id, "detect"):
        yield "Not prose", f"blocks left out of its pages, over all rounds: {counted(blocks)}"
    for pair in scope.settings.pairs:
        yield from for_pair(scope, pair, _yield(db, site, pair))
    yield from _machines(db, site)
    for reason in explanations.unusable_pages(db, site.id):
        yield from advise(reason)
    yield from _future(db, scope, site)


def _verdict(site: Site, its: SiteVerdict) -> Lines:
    """The detector's, whatever a person has decided."""
    if site.banned and not its.detected_evidence:
        yield "Verdict", "none"
        return
    name = its.detected if site.decision else its.verdict
    evidence = its.detected_evidence.removeprefix(f"{name}; ")
    yield "Verdict", name + (f": {evidence}" if evidence else ", and not crawled yet")
    if name == "unreachable":
        yield from advise(evidence.rpartition(": ")[2])


def _links(db: Database, site: Site) -> Lines:
    if states := explanations.link_states(db, site.id):
        yield "Links", counted(states)
    if refused := {
        why: n for why, n in explanations.stage_outcomes(db, site.id, "filter").items() if why != "new link"
    }:
        yield "Filtered", counted(refused)
    if idle := sites.idle_parameters(db).get(site.name):
        yield "Parameters", f"{', '.join(idle)}: left out of its URLs, since they don't change the text"
    if site.sought:
        yield "Searched", f"its scripts, its controls and some likely URLs, for pages in {', '.join(site.sought)}"
    for link in explanations.barred_links(db, site.id, SHOWN_NAMES):
        yield "Skipped", f"{link.url}: {link.reason}"
        yield from advise(link.reason)


def _yield(db: Database, site: Site, pair: Pair) -> Lines:
    if unpaired := explanations.unpaired_pages(db, site.id, str(pair), (pair.src, pair.tgt)):
        yield "Unpaired", counted(unpaired)
    if outcomes := explanations.sentence_outcomes(db, site.id, str(pair)):
        new = explanations.new_to_corpus(db, site.id, str(pair))
        yield "Pairs", kept_and_dropped(outcomes, f" ({new:,} new to the corpus)")
        if outcomes.get("weak", 0) > outcomes.get("kept", 0):
            yield from advise("weak")


def _machines(db: Database, site: Site) -> Lines:
    [found] = site_census.take(db, [site.id])
    if site.machine_translated:
        yield "Left out", f"exports skip it, since it shows machine translation ({site.machine_translated})"
    elif found.machines:
        yield "Left out", f"exports skip its pages that show machine translation: {counted(found.machines)}"
    if site.machine_translated or found.machines:
        yield NEXT_STEP, f"To have those pairs all the same, export with {option('machine_translated')}."
        return
    for name, pages in sorted(found.plug_ins.items()):
        yield "Plug-in", f"{name} (on {pages:,} of its pages) may carry human or machine translation; read some pairs"


def _future(db: Database, scope: Scope, site: Site) -> Lines:
    if site.source:
        return
    listed = explanations.listing(db, site.name)
    if listed and not listed.by_user and site.distance == 0:
        yield "Seeds", "still fetched every night, for their links to other sites"
    if site.decision:
        yield NEXT_STEP, f"To leave it to the detector again, {step('reset', site.name)}."
    if listed:
        yield "Next due", f"a new probe, {when(listed.expires_at)}" if listed.expires_at else "never"
        maybe = "" if listed.by_user else "If it does have translations, give one as a seed. "
        yield NEXT_STEP, f"{maybe}To crawl it in full, {step('allow', site.name)}."
    elif site.distance is None or site.distance > scope.settings.max_distance:
        yield "Next due", f"never: it is beyond max_distance ({scope.settings.max_distance})"
        yield NEXT_STEP, f"To crawl it, make it a seed: {step('seed', site.entry_url)}."
    elif due_at := explanations.next_due(db, site.id):
        yield "Next due", due(due_at)
