"""The score of a sentence pair that has no document around it, such as a row of a parallel corpus."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from bicrawl_lib.alignment.aligner import NO_WORDS, model_name
from bicrawl_lib.alignment.arrays import Flags, Floats
from bicrawl_lib.alignment.lexicon.shipped import PIVOT
from bicrawl_lib.alignment.lexicon.translations import DATA, Lexicon, learn
from bicrawl_lib.alignment.model import side as marks
from bicrawl_lib.alignment.model.agreement import agreement
from bicrawl_lib.alignment.model.confidence import SUREST
from bicrawl_lib.alignment.model.features import LENGTH_PADDING, Features
from bicrawl_lib.alignment.model.fluency import fluency
from bicrawl_lib.alignment.model.lattice import Spans
from bicrawl_lib.alignment.model.network import Network, Table, chance
from bicrawl_lib.alignment.model.side import Side, Text
from bicrawl_lib.alignment.model.two_passes import make_batch, make_sides
from bicrawl_lib.lang.languages import particulars
from bicrawl_lib.lang.words import words

NETWORK = DATA / "pair_score.npz"
# Pairs scored at a time. Linking takes a table of pairs by words.
BATCH_PAIRS = 1000
# A corpus's habits start from the usual ones, as if those had been seen in so many pairs.
PRIOR_PAIRS = 5
# The share of good pairs in the corpora that the score is fitted on, and the most that any is believed to have.
GOOD_SHARE, SOUNDEST = 0.6, 0.98

Pairs = Sequence[tuple[str, str]]
Texts = Sequence[tuple[Text, Text]]


class Habits(NamedTuple):
    """How a corpus is written, in the lexicon's direction."""

    ratio: float
    """Of the second side's length to the first's."""
    oddities: Floats
    """For each side, how often it has each of `_oddities` while the other side doesn't."""


def texts_of(pairs: Pairs, lexicon: Lexicon) -> list[tuple[Text, Text]]:
    """Each pair as a document of one sentence, in the lexicon's direction."""
    block, kind = [0], [""]
    return [
        (Text([head], [words(head, lexicon.head)], block, kind), Text([tail], [words(tail, lexicon.tail)], block, kind))
        for head, tail in (pair[::-1] if lexicon.flipped else pair for pair in pairs)
    ]


def _oddities(side: Side) -> dict[str, Flags]:
    """Signs that a text is less than one sentence, or more, or has its words out of order."""
    classes = side.classes
    stops = np.flatnonzero((classes[:-2] >= marks.STOP) & (classes[:-2] <= marks.EXCLAMATION))
    owner = side.bounds.searchsorted(stops, "right") - 1
    spaced = classes[stops + 1] == marks.SPACE
    after = np.where(spaced, classes[stops + 2], classes[stops + 1])
    inside = stops + 3 < side.bounds[owner + 1]
    # An initial or an abbreviation in capitals ends no sentence.
    inside &= (classes[stops - 1] != marks.UPPER) & (spaced | (classes[stops - 1] == marks.LETTER))

    def has(flags: Flags) -> Flags:
        return np.bincount(owner[flags & inside], minlength=side.size) > 0

    found = {
        "no last mark": side.ending == marks.LETTER,
        "ends in a comma": side.ending == marks.COMMA,
        "starts in lower case": side.starts_lower,
        "a stop before lower case": has(after == marks.LOWER),
        "a stop inside": has(after != marks.LOWER),
        "an open bracket": np.diff(side.marks_before[marks.BRACKET]) % 2 == 1,
        "an open quotation": np.diff(side.marks_before[marks.QUOTE]) % 2 == 1,
    }
    return {name: flags[side.first] for name, flags in found.items()}


def _one_sided(sides: tuple[Side, Side]) -> tuple[list[str], Flags]:
    """The oddities' names, and by side, oddity and pair, whether that side alone has it."""
    head, tail = map(_oddities, sides)
    both = np.array([list(head.values()), list(tail.values())])
    return list(head), both > both[::-1]


def _lean(sides: tuple[Side, Side]) -> Floats:
    head, tail = (side.length[side.first].clip(0) + LENGTH_PADDING for side in sides)
    return np.asarray(np.log(tail / head))


def habits_of(texts: Texts, lexicon: Lexicon) -> Habits:
    sides = make_sides(texts, lexicon)
    seen = _one_sided(sides)[1].sum(axis=2, dtype=float)
    seen[:, 0] += [PRIOR_PAIRS * bool(particulars(side.language).sentence_gap) for side in sides]
    count = len(texts) + PRIOR_PAIRS
    return Habits(float(np.exp(np.median(_lean(sides)) * len(texts) / count)), seen / count)


def features(texts: Texts, lexicon: Lexicon, habits: Habits) -> Features:
    """What the aligner sees in a group's own words, and what is odd about either side for this corpus."""
    head, tail = sides = make_sides(texts, lexicon)
    rows = Spans(np.arange(len(texts)), head.first, tail.first, head.last, tail.last)
    yield from agreement(make_batch(*sides, lexicon), rows, np.ones(len(texts)), np.full(len(texts), habits.ratio))
    names, flags = _one_sided(sides)
    odd = flags * (1 - habits.oddities[:, :, None])
    longer, shorter = np.where(_lean(sides) < np.log(habits.ratio), odd, odd[::-1])
    for name, one, other in zip(names, longer, shorter, strict=True):
        yield f"longer side alone: {name}", one
        yield f"shorter side alone: {name}", other
    english = lexicon.tail == PIVOT
    fluent, halting = fluency([text.words[0] if english else () for _, text in texts])
    yield "English order, for", np.sqrt(fluent) * english
    yield "English order, against", np.sqrt(halting) * english
    yield "English order", (fluent - halting) / (fluent + halting + 2) * english


@cache
def _shipped() -> Network:
    return Network.read(NETWORK)["pair"]


class Scorer:
    """Scores the pairs of one corpus. A sample shows its habits, and teaches words where none ship."""

    def __init__(self, lexicon: Lexicon, sample: Pairs, *, spread: bool = False) -> None:
        """If the sample is `spread` over the corpus, the scores allow for how much of it is sound."""
        texts = texts_of(sample or [("", "")], lexicon)
        if model_name(lexicon) == NO_WORDS:
            step = -1 if lexicon.flipped else 1
            lexicon = lexicon.extended(learn((a.words[0], b.words[0]) for a, b in (both[::step] for both in texts)))
        self._lexicon, self._habits = lexicon, habits_of(texts, lexicon)
        self._prior = _prior(self._odds(sample)[0]) if spread else 0.0

    def _odds(self, pairs: Pairs) -> tuple[Floats, Flags]:
        odds, figures = [np.zeros(0)], [np.zeros(0, bool)]
        for start in range(0, len(pairs), BATCH_PAIRS):
            texts = texts_of(pairs[start : start + BATCH_PAIRS], self._lexicon)
            named = dict(features(texts, self._lexicon, self._habits))
            odds.append(_shipped().odds(Table.of((name, named[name]) for name in _shipped().names))[0])
            figures.append(named["both sides: numbers missed"] > 0)
        return np.concatenate(odds), np.concatenate(figures)

    def scores(self, pairs: Pairs) -> list[tuple[float, bool]]:
        """The chance that each pair's sides say the same, wholly; and whether each has a figure that the other lacks.

        Neither depends on the other pairs.
        """
        odds, figures = self._odds(pairs)
        # A sound corpus's slips are mostly in its figures, so those get no benefit of the doubt.
        scores = np.minimum(chance(odds + self._prior * ~figures), SUREST).round(3)
        return list(zip(scores.tolist(), figures.tolist(), strict=True))


def _prior(odds: Floats) -> float:
    """What to add to the log odds of a corpus that is sounder than those of the training (Saerens et al. 2002)."""
    added = 0.0
    for _ in range(30):
        good = (chance(odds + added).sum() + PRIOR_PAIRS * GOOD_SHARE) / (len(odds) + PRIOR_PAIRS)
        good = min(max(good, GOOD_SHARE), SOUNDEST)
        added = float(np.log(good / (1 - good) * (1 - GOOD_SHARE) / GOOD_SHARE))
    return added
