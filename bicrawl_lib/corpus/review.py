"""People's marks on a random sample of the corpus, and the precision that follows from them.

Ids are hashes, so the highest ids are a uniform sample. `export --sample` takes the lowest, which review has not
cleared of wrong pairs.
"""

import math
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.store import reviews, status
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.reviews import OwnMark, ShownPair
from bicrawl_lib.store.status import Mark

Z_95 = 1.96
# How long a pair that one reviewer was shown is kept from the others.
TURN = timedelta(minutes=15)
# A sample that stands for less of the corpus than this is no ground for advice on all of it.
LEAST_COVER = 0.9


class Precision(NamedTuple):
    """The share of reviewed pairs that are right, with its 95% Wilson interval."""

    reviewed: int
    right: int
    share: float
    low: float
    high: float
    covers: float = 1.0  # the share of today's corpus that was there to be sampled

    def __str__(self) -> str:
        figure = f"{self.share:.1%} (95% interval {self.low:.1%} to {self.high:.1%}; {self.reviewed:,} reviewed)"
        if self.covers == 1:
            return figure
        return f"{figure}, for the {math.floor(self.covers * 100)}% of the corpus that is older than the review"


class Threshold(NamedTuple):
    min_score: float
    precision: Precision  # of the pairs that score at least that
    kept: float  # their share of the sample


def next_pair(db: Database, pair: str, reviewer: str | None = None) -> ShownPair | None:
    """The sample's next unreviewed pair. If a reviewer is named, it is kept for them."""
    with db.lock("review"):
        sentence_id = reviews.next_in_sample(db, pair, reviewer or "", TURN)
        if sentence_id is not None and reviewer is not None:
            reviews.take_turn(db, pair, reviewer, sentence_id)
    return None if sentence_id is None else next(iter(reviews.shown(db, pair, [sentence_id])), None)


def mark(db: Database, pair: str, sentence_id: int, *, correct: bool, reviewer: str = "") -> None:
    """A pair that anyone marked wrong stays out of exports, however often it is mined again."""
    if not reviews.mark(db, pair, sentence_id, reviewer, correct=correct):
        raise BicrawlError("That pair is no longer in the corpus. Go on to the next one.")


def undo(db: Database, pair: str, reviewer: str, mark_id: int) -> OwnMark | None:
    """Take back one of the reviewer's marks, and keep its pair for them."""
    with db.lock("review"):
        if taken := reviews.take_back(db, pair, reviewer, mark_id):
            reviews.take_turn(db, pair, reviewer, taken.sentence_id)
    return taken


class Sample(NamedTuple):
    """Marks that are a uniform sample of the corpus as it once stood."""

    marks: Sequence[Mark]
    covers: float

    @property
    def worth(self) -> float:
        """How much it tells of today's corpus. It ignores what the marks say, or the choice would flatter."""
        return self.covers * (1 - 1 / math.sqrt(len(self.marks) + 1))

    def precision(self, min_score: float = 0) -> Precision | None:
        """Of the pairs that score at least `min_score`. None until one of them is reviewed."""
        marks = [mark.correct for mark in self.marks if mark.score >= min_score]
        if not marks:
            return None
        share, z2 = sum(marks) / len(marks), Z_95**2 / len(marks)
        middle, spread = share + z2 / 2, math.sqrt(z2 * (share * (1 - share) + z2 / 4))
        low, high = max((middle - spread) / (1 + z2), 0), min((middle + spread) / (1 + z2), 1)
        return Precision(len(marks), sum(marks), share, low, high, self.covers)

    def threshold(self, wanted: float) -> Threshold | None:
        """The lowest score, in hundredths, from which the interval's lower end reaches the wanted precision."""
        for min_score in (hundredths / 100 for hundredths in range(101) if self.covers >= LEAST_COVER):
            if (above := self.precision(min_score)) and above.low >= wanted:
                return Threshold(min_score, above, above.reviewed / len(self.marks))
        return None

    def advice(self, wanted: float) -> str:
        if self.covers < LEAST_COVER:
            return "The corpus has outgrown this sample. Review more to learn about the newer pairs."
        if not (found := self.threshold(wanted)):
            return f"No score is shown to reach {wanted:.1%}: the interval's lower end stays below it."
        choice = f"export with --min-score {found.min_score}" if found.min_score else "no --min-score is needed"
        return f"For {wanted:.1%}, {choice}: that keeps {found.kept:.0%} of the pairs, at {found.precision}."


def sample(db: Database, pair: str) -> Sample:
    """After the corpus has grown, old marks stand for its old part only, until new ones have caught up with them."""
    marks, samples = status.marks(db, pair), [Sample((), 1)]
    for round_id, (covers, unmarked) in {mark.round: (mark.covers, mark.unmarked) for mark in marks}.items():
        # A mark further down is on a pair that was drawn from an older corpus, or not at random.
        drawn = [m for m in marks if m.added_round <= round_id and (unmarked is None or m.id > unmarked)]
        samples.append(Sample(drawn, covers))
    return max(samples, key=lambda one: (one.worth, len(one.marks)))


def precision(db: Database, pair: str, min_score: float = 0) -> Precision | None:
    return sample(db, pair).precision(min_score)
