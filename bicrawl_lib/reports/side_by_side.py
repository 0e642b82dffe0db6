"""A page pair's two texts, line by line, with what became of each line."""

from typing import NamedTuple

from bicrawl_lib.cleaning.filters import pair_id
from bicrawl_lib.store import page_pairs, reviews
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.explanations import PagePairStory
from bicrawl_lib.store.reviews import ShownPair


class Line(NamedTuple):
    src: str
    tgt: str
    stored: ShownPair | None  # as the corpus has it
    dropped: str | None  # why it is not in the corpus


def lines(db: Database, page_pair: PagePairStory, min_score: float) -> list[Line]:
    def line(stored: ShownPair) -> Line:
        return Line(stored.src, stored.tgt, stored, "weak" if stored.score < min_score else None)

    mined = {one.id: line(one) for one in reviews.on_page_pair(db, page_pair.id)}
    if not page_pair.aligned:
        return list(mined.values())
    [(_, segments)] = page_pairs.alignments(db, [page_pair.id])
    faults = page_pair.faults or {}
    return [
        (one.paired and str(position) not in faults and mined.get(pair_id(one.src, one.tgt)))
        or Line(one.src, one.tgt, None, faults.get(str(position), "not mined yet") if one.paired else "no counterpart")
        for position, one in enumerate(segments)
    ]
