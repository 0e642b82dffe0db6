"""A page pair's two texts, line by line, with what became of each line."""

from typing import NamedTuple

from bicrawl_lib.cleaning.exact_ids import exact_id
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

    mined = {exact_id(one.mined_src, one.mined_tgt): line(one) for one in reviews.on_page_pair(db, page_pair.id)}
    if not page_pair.aligned:
        return list(mined.values())
    [(_, segments)] = page_pairs.alignments(db, [page_pair.id])
    faults = page_pair.faults or {}
    found = [
        (one.paired and str(position) not in faults and mined.get(exact_id(one.src, one.tgt)))
        or Line(one.src, one.tgt, None, faults.get(str(position), "not mined yet") if one.paired else "no counterpart")
        for position, one in enumerate(segments)
    ]
    shown = set(found)
    # An edited pair stays where the alignment has changed, and a page's next version adds pairs before it is believed.
    return found + [one for one in mined.values() if one not in shown]
