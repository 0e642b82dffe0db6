"""The search of sentence pairs, a page pair side by side, and rejecting or correcting what they show."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response
from fastapi.responses import RedirectResponse

from bicrawl_lib.corpus import edits, search
from bicrawl_lib.corpus.search_folding import Folding
from bicrawl_lib.crawl.sites import site_names
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.reports import side_by_side
from bicrawl_lib.store import explanations, reviews

from .visits import EDITS, PAGE_ROWS, PageNumber, Reading, SentenceId

LAST_PAGE_PAIR = 2**31 - 1

router = APIRouter()


@router.get("/pairs")
def pair_search(visit: Reading, q: str = "", site: str = "", edited: bool = False, page: PageNumber = 1) -> Response:
    db, pair, offset, problem = visit.db, visit.pair, (page - 1) * PAGE_ROWS, None
    q, site = q.replace("\0", "").strip(), site.replace("\0", "").strip()
    try:
        if edited:
            ids = reviews.edited(db, pair)
            found = search.Found(reviews.shown(db, pair, ids[offset : offset + PAGE_ROWS]), len(ids), True, 0)
        else:
            within = site_names.known(db, site) if site else None
            found = search.search(db, pair, q, site=within, offset=offset, limit=PAGE_ROWS)
    except BicrawlError as error:
        found, problem = search.Found([], 0, True, 0), str(error)
    return visit.page(
        "pairs",
        q=q,
        site=site,
        edited=edited,
        found=found,
        problem=problem,
        pieces=partial(Folding(visit.language_pair).split, query=q[: search.LONGEST_QUERY]),
        number=page,
        offset=offset,
        more=found.total > offset + PAGE_ROWS,
    )


@router.get("/page-pair")
def page_pair(visit: Reading, page_pair_id: Annotated[int, Query(alias="id", ge=1, le=LAST_PAGE_PAIR)]) -> Response:
    found = explanations.page_pair(visit.db, page_pair_id)
    if found is None:
        raise BicrawlError("These pages are no longer a pair in the corpus.")
    if found.pair != visit.pair:
        return visit.visitor.go_to("page-pair", id=found.id, pair=found.pair)
    return visit.page("page_pair", twins=found, lines=side_by_side.lines(visit.db, found, visit.settings.min_score))


@router.post("/edit", dependencies=EDITS)
def edit(
    visit: Reading,
    sentence_id: SentenceId,
    action: Annotated[Literal["reject", "correct", "restore"], Form()],
    page_pair: Annotated[int | None, Form(ge=1, le=LAST_PAGE_PAIR)] = None,
    revision: Annotated[int | None, Form()] = None,
    src: Annotated[str, Form()] = "",
    tgt: Annotated[str, Form()] = "",
    back: Annotated[str, Form()] = "",
) -> Response:
    db, pair, visitor = visit.db, visit.pair, visit.visitor
    shown = edits.current(db, pair, sentence_id, page_pair)
    shown = shown if revision is None else shown._replace(revision=revision)
    if action == "reject":
        edits.reject(db, pair, shown, visitor.name)
    elif action == "correct":
        edits.correct(db, pair, shown, visitor.name, src, tgt)
    else:
        edits.restore(db, pair, shown, visitor.name)
    if not back.startswith(f"{visitor.request.scope['root_path']}/"):
        back = visitor.url("pairs", edited=1)
    return RedirectResponse(f"{back}#pair{sentence_id}", 303)
