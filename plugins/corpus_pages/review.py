"""Review: a random sample to mark, pair by pair, and the precision that follows."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response

from bicrawl_lib.corpus import review
from bicrawl_lib.store import reviews

from .visits import EDITS, PageNumber, Reading, SentenceId

MARKS_SHOWN = 10
WANTED_PRECISIONS = (0.95, 0.98, 0.99)

router = APIRouter()


@router.get("/review")
def next_to_review(
    visit: Reading,
    undone: Literal["right", "wrong", "nothing"] | None = None,
    of: Annotated[int | None, Query(ge=-(2**63), lt=2**63)] = None,
    page: PageNumber = 1,
) -> Response:
    db, pair, visitor = visit.db, visit.pair, visit.visitor
    again = reviews.shown(db, pair, [] if of is None else [of])
    sample = review.sample(db, pair)
    marks = reviews.marks_of(db, pair, visitor.name, MARKS_SHOWN + 1, (page - 1) * MARKS_SHOWN)
    marked = {one.id: one for one in reviews.shown(db, pair, [mark.sentence_id for mark in marks])}
    return visit.page(
        "review",
        shown=again[0] if again else review.next_pair(db, pair, visitor.name if visitor.may.edit else None),
        undone=undone,
        latest=next(iter(reviews.marks_of(db, pair, visitor.name, 1)), None),
        marks=[(mark, marked[mark.sentence_id]) for mark in marks[:MARKS_SHOWN] if mark.sentence_id in marked],
        number=page,
        more=len(marks) > MARKS_SHOWN,
        again=bool(again),
        precision=sample.precision(),
        advice=dict.fromkeys(map(sample.advice, WANTED_PRECISIONS)),
    )


@router.post("/mark", dependencies=EDITS)
def mark(visit: Reading, sentence_id: SentenceId, correct: Annotated[bool, Form()]) -> Response:
    review.mark(visit.db, visit.pair, sentence_id, correct=correct, reviewer=visit.visitor.name)
    return visit.visitor.go_to("review")


@router.post("/undo", dependencies=EDITS)
def undo(visit: Reading, mark: Annotated[int, Form(ge=0, lt=2**31)] = 0) -> Response:
    """The form names the mark, so a second click takes back no other."""
    if taken := review.undo(visit.db, visit.pair, visit.visitor.name, mark):
        return visit.visitor.go_to("review", undone="right" if taken.correct else "wrong", of=taken.sentence_id)
    return visit.visitor.go_to("review", undone="nothing")
