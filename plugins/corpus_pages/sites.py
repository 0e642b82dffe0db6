"""The list of sites, new seeds, and each site's own page with the decisions about it."""

import threading
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from bicrawl_lib.airflow import dag_runs, jobs
from bicrawl_lib.crawl.seeds import typed
from bicrawl_lib.crawl.sites import decisions, site_names
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.reports import explain
from bicrawl_lib.reports.status_formats import VERDICTS
from bicrawl_lib.store import explanations, reviews, views
from bicrawl_lib.store import jobs as stored_jobs
from bicrawl_lib.store.database import Database

from .visits import EDITS, PAGE_ROWS, PageNumber, Reading, Visit

SAMPLE_PAIRS = 5
PAGE_PAIR_ROWS = 20
# A takedown hides the text at once, but deletes it only when no crawler is at work. The page waits this long for that.
DELETING_SECONDS = 3
DONE = {
    "crawl": "will be crawled in full, from the next round on.",
    "blacklist": "is never crawled again. Its pairs stay.",
    "detector": "is left to the detector.",
    "forget": "is forgotten: none of its text is shown or exported. Earlier downloads and backups still hold it.",
    "remine": "is being mined again from its stored pages.",
}

router = APIRouter()


def _part_of_name(visit: Visit, typed: str) -> str:
    """A site's name for any of its hosts or URLs. Other text stays as it is."""
    try:
        return site_names.known(visit.db, typed.strip()).name
    except BicrawlError:
        return typed


@router.get("/sites")
def site_list(visit: Reading, q: str = "", verdict: str = "", page: PageNumber = 1) -> Response:
    rows = views.site_yield(
        visit.db,
        visit.pair,
        containing=_part_of_name(visit, q.replace("\0", "")),
        verdict=verdict if verdict in VERDICTS else None,
        limit=PAGE_ROWS + 1,
        offset=(page - 1) * PAGE_ROWS,
    )
    more = len(rows) > PAGE_ROWS
    return visit.page("sites", q=q, verdict=verdict, verdicts=VERDICTS, sites=rows[:PAGE_ROWS], number=page, more=more)


@router.get("/seeds")
def answers_reloaded(visit: Reading) -> Response:
    return visit.visitor.go_to("sites")


@router.post("/seeds", dependencies=EDITS)
def new_seeds(visit: Reading, seeds: Annotated[str, Form()] = "", start: Annotated[bool, Form()] = False) -> Response:
    visitor, lines = visit.visitor, seeds.splitlines()
    if start:
        visitor.must(visitor.may.start, "edit and trigger")
    answers = typed.add_lines(visit.db, visit.settings, lines)
    if started := start and any(answer.site and not answer.refused for answer in answers):
        dag_runs.start(visitor.dag_id, visitor.name, db=visit.db)
    added = sum(answer.outcome == "added" for answer in answers)
    if started and added == len(answers):
        return visitor.done(f"Added {added} seed{'s' * (added != 1)}. The crawl starts in a few seconds.")
    again = "\n".join(dict.fromkeys(lines[answer.number - 1] for answer in answers if answer.outcome == "bad"))
    return visit.page("seeds", answers=answers, added=added, started=started, again=again)


@router.get("/site")
def one_site(visit: Reading, name: str, page: PageNumber = 1) -> Response:
    """`name` may be any URL of the site, whose own story then comes first."""
    db, pair, name = visit.db, visit.pair, name.replace("\0", "").strip()
    site = site_names.known(db, name)
    page_pairs = explanations.page_pairs_of_site(db, site.id, pair, PAGE_PAIR_ROWS + 1, (page - 1) * PAGE_PAIR_ROWS)
    return visit.page(
        "site",
        site=views.site_yield(db, pair, named=site.name)[0],
        jobs=stored_jobs.latest(db, site.name)[:1],
        source=site.source,
        stories=explain.stories(db, visit.settings, name, pair),
        sample=reviews.shown(db, pair, reviews.sample_of_site(db, pair, site.id, SAMPLE_PAIRS), site=site.name),
        page_pairs=page_pairs[:PAGE_PAIR_ROWS],
        number=page,
        more=len(page_pairs) > PAGE_PAIR_ROWS,
    )


def _forget(visit: Visit, site: str) -> None:
    def delete() -> None:
        with Database(visit.db.url) as db:
            visit.corpus.through(db).forget(site)

    deleting = threading.Thread(target=delete, daemon=True)
    deleting.start()
    deleting.join(DELETING_SECONDS)


@router.post("/verdict", dependencies=EDITS)
def decide(
    visit: Reading,
    site: Annotated[str, Form()],
    verdict: Annotated[Literal["crawl", "blacklist", "detector", "forget", "remine"], Form()],
) -> Response:
    corpus, who = visit.corpus, visit.visitor.name
    name = decisions.site_for(visit.db, visit.settings, site.replace("\0", "")).name
    if verdict == "crawl":
        corpus.allow(name, f"allowed by {who}")
    elif verdict == "blacklist":
        corpus.blacklist(name, f"blacklisted by {who}")
    elif verdict == "detector":
        corpus.reset(name)
    elif verdict == "remine":
        jobs.start(corpus, partial(jobs.remine, name), name, f"Mining {name} again", who)
    else:
        _forget(visit, name)
    return visit.visitor.done(f"{name} {DONE[verdict]}", "site", name=name)
