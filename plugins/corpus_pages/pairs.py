"""The search of sentence pairs, a page pair side by side, and rejecting or correcting what they show."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response

from bicrawl_lib.corpus import edits, search
from bicrawl_lib.corpus.search_folding import Folding
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.reports import side_by_side
from bicrawl_lib.store import explanations, held_back, reviews

from .rendering import IN_PLACE
from .visits import EDITS, PAGE_ROWS, PageNumber, Reading, SentenceId

LAST_PAGE_PAIR = 2**31 - 1
SAVED = {
    "correct": "Saved. Exports have this text now.",
    "reject": "Rejected. It is in no export now.",
    "restore": "Restored.",
}
WHY = {
    held_back.MACHINE_TRANSLATED: "Their pages show signs of it. Download has an option to include them.",
    held_back.DOUBTFUL_OCR: "A letter of their scans may be misread. Download has an option to include them.",
    held_back.MARKED_WRONG: "A reviewer marked them wrong. Correct one, and it is exported again.",
    held_back.REJECTED: "A person rejected them. Restore one, and it is exported again.",
    held_back.HIDDEN: "Their pages have begun to opt out, so their text is not shown. It is deleted if that lasts.",
}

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
            found = visit.corpus.search(q, pair, site=site, offset=offset, limit=PAGE_ROWS)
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
    sourced: Annotated[bool, Form()] = True,
) -> Response:
    corpus, visitor = visit.corpus, visit.visitor
    shown = edits.current(visit.db, visit.pair, sentence_id, page_pair)
    shown = shown if revision is None else shown._replace(revision=revision)
    if action == "correct":
        corpus.correct(shown, src, tgt, by=visitor.name)
    else:
        (corpus.reject if action == "reject" else corpus.restore)(shown, by=visitor.name)
    if IN_PLACE not in visitor.request.headers:
        return visitor.done(SAVED[action], "pairs", edited=1)
    now = edits.current(visit.db, visit.pair, sentence_id, shown.page_pair_id)
    return visit.page("edited", one=now, sourced=sourced, saved=SAVED[action])


@router.get("/held-back")
def held_back_pairs(visit: Reading, reason: str = "", page: PageNumber = 1) -> Response:
    db, pair = visit.db, visit.language_pair
    counts = next(one for one in visit.corpus.status(None).by_pair if one.pair == visit.pair).held_back
    reason = reason if reason in counts else next((name for name, n in counts.items() if n), "")
    ids = held_back.ids(db, pair, visit.settings.min_score, reason, PAGE_ROWS + 1, (page - 1) * PAGE_ROWS)
    found = reviews.shown(db, visit.pair, ids[:PAGE_ROWS])
    more = len(ids) > PAGE_ROWS
    return visit.page(
        "held_back", counts=counts, reason=reason, why=WHY.get(reason), pairs=found, number=page, more=more
    )
