"""The two searches: a wide one with few shapes and features, then a narrow one fitted to what that found."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints, sums
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.alignment.model.band import Band, Guide, band_along, band_around, find_anchors, shared_words
from bicrawl_lib.alignment.model.features import (
    Batch,
    Evidence,
    Features,
    Style,
    deviation,
    group_features,
    lone_features,
    shape_kind,
)
from bicrawl_lib.alignment.model.lattice import LONGEST_GROUP, Shape, Steps, edges, graph_of, group_cells, lone_cells
from bicrawl_lib.alignment.model.side import Side, Text
from bicrawl_lib.alignment.model.word_links import Links

Weights = Mapping[str, float]

WIDE_SHAPES = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (1, 4), (4, 1))
NARROW_SHAPES = (*WIDE_SHAPES, (2, 2), (2, 3), (3, 2), (3, 3), (2, 4), (4, 2), (1, 5), (5, 1), (1, 6), (6, 1))
# The length deviation beyond which a group of several sentences is not tried. The novels have almost none beyond it.
WIDE_DEVIATION = 6.0
NARROW_DEVIATION = 9.0
# The narrow search keeps the points that the wide one passes with at least this probability.
LIKELY = 1e-3
# A document's style starts from these values, as if they had been seen in so many groups.
PRIOR_GROUPS = 4
PRIOR_SHAPES = np.array([0.8, 0.06, 0.06, 0.02, 0.03, 0.03])
PRIOR_SPREAD = 1.2
PRIOR_LENGTH = 300
PRIOR_MASS = 50
# A style is kept within what the training documents show, since the weights mean nothing beyond: a table of
# numbers has no spread at all, and all its words are found.
SPREAD_RANGE = (0.6, 3.0)
MOST_COVERAGE = 0.5
RAREST_SHAPE = 0.003
# The length ratios of most pairs of languages, once wide letters are allowed for.
USUAL_RATIOS = (0.7, 1.4)
PASSAGE_STEPS = ("passage opens", "passage goes on", "passage closes")


def make_sides(texts: Sequence[tuple[Text, Text]], lexicon: Lexicon) -> tuple[Side, Side]:
    """Measure documents, given in the lexicon's head and tail language. No text may be empty."""
    return Side([a for a, _ in texts], lexicon.head), Side([b for _, b in texts], lexicon.tail)


def make_batch(src: Side, tgt: Side, lexicon: Lexicon) -> Batch:
    """Link the words of two sides and find their anchors."""
    links = Links(src.terms, tgt.terms, lexicon)
    shared = shared_words(src, tgt, links)
    return Batch(src, tgt, links, shared, find_anchors(src, tgt, shared), src.has_blocks & tgt.has_blocks)


class Search:
    """The candidate groups in a band and, once `run`, the probability of each."""

    def __init__(self, batch: Batch, band: Band, guide: Guide, ratio: Floats, style: Style | None) -> None:
        self.batch, self.band, self.guide, self.ratio, self.style = batch, band, guide, ratio, style
        shapes, limit = (WIDE_SHAPES, WIDE_DEVIATION) if style is None else (NARROW_SHAPES, NARROW_DEVIATION)
        self.groups = Steps(band, *_plausible(batch, band, shapes, ratio, limit))
        self.lone = Steps(band, *lone_cells(band))
        self.lone_sentence = np.where(self.lone.m > 0, self.lone.i, batch.src.size + self.lone.j)
        longest = int(np.maximum(self.groups.m, self.groups.n).max(initial=1))
        self.evidence = Evidence(batch, band, self.groups, longest, ratio)
        self.tail, self.head = edges(band, self.groups, self.lone)
        self.probability: Floats = np.zeros(0)
        """Of each group."""
        self.lone_probability: Floats = np.zeros(0)
        """Of each lone step: a row for standing alone, then one for each of `PASSAGE_STEPS`."""

    def features(self) -> tuple[Features, Features]:
        """Those of the groups, and those of lone sentences."""
        return (
            group_features(self.batch, self.groups, self.evidence, self.guide, self.style),
            lone_features(self.batch, self.style),
        )

    def edge_scores(self, groups: Floats, lone: Floats, passage: Sequence[float]) -> Floats:
        """The score of each edge, from those of the groups, of lone sentences and of `PASSAGE_STEPS`."""
        steps = np.repeat(passage, len(self.lone_sentence)).reshape(len(passage), -1)
        if self.style is None:
            # A wide band has so many ways through a passage that their sum would outweigh any pairs beside it.
            # As steps of a random walk, they add up to about one.
            steepness = self.guide.steepness[self.lone.i]
            steps[1] += np.log(np.where(self.lone.m > 0, steepness, 1 - steepness))
        return np.concatenate([groups, lone[self.lone_sentence], *steps])

    def run(self, weights: Weights) -> "Search":
        """Sum over all paths."""
        groups, lone = (weigh(features, weights) for features in self.features())
        scores = self.edge_scores(groups, lone, [weights[name] for name in PASSAGE_STEPS])
        probability, _ = graph_of(self.band, self.tail, self.head).posteriors(scores)
        self.probability, self.lone_probability = probability[: len(groups)], probability[len(groups) :].reshape(4, -1)
        return self


def _plausible(batch: Batch, band: Band, shapes: Sequence[Shape], ratio: Floats, limit: float) -> tuple[Ints, Ints]:
    """The cells of all single pairs, and of the groups whose lengths deviate by less than `limit`."""
    every = Steps(
        band, *map(np.concatenate, zip(group_cells(band, shapes), *_at_gaps(batch, band, shapes), strict=True))
    )
    kept = np.flatnonzero((deviation(batch, every, ratio) < limit) | (every.m + every.n == 2))
    return every.start[kept], every.end[kept]


def _at_gaps(batch: Batch, band: Band, shapes: Sequence[Shape]) -> Iterator[tuple[Ints, Ints]]:
    """The cells of longer groups: one sentence, and many pieces that were cut at mere spaces."""
    sizes = range(max(map(max, shapes)) + 1, LONGEST_GROUP + 1)
    for side, place, longer in (
        (batch.src, band.i, [(size, 1) for size in sizes]),
        (batch.tgt, band.j, [(1, size) for size in sizes]),
    ):
        if side.at_gap.any():
            start, end = group_cells(band, longer)
            first, last = place[start], place[end] - 1
            kept = side.gaps_before[last] - side.gaps_before[first] == last - first
            yield start[kept], end[kept]


def weigh(features: Features, weights: Weights) -> Floats:
    """The weighted sum of features."""
    name, values = next(features)
    total = np.multiply(values, weights[name], dtype=np.float32)
    for name, values in features:
        total += np.multiply(values, weights[name], dtype=np.float32)
    return total


def length_ratio(batch: Batch) -> Floats:
    """A first guess at each document's target length over its source length."""
    src, tgt, (i, j) = batch.src, batch.tgt, batch.anchors
    docs = len(src.sizes)
    # The totals mislead when a passage is missing, so they count only until anchors outweigh them.
    prior = np.clip((tgt.per_doc(tgt.length) + PRIOR_LENGTH) / (src.per_doc(src.length) + PRIOR_LENGTH), *USUAL_RATIOS)
    close = np.flatnonzero((np.diff(i) <= 5) & (np.diff(j) <= 8) & (np.diff(src.doc[i]) == 0))
    spans = [sums(src.doc[i[close]], np.diff(side.length_before[at])[close], docs) for side, at in ((src, i), (tgt, j))]
    return np.asarray((spans[1] + 3 * PRIOR_LENGTH * prior) / (spans[0] + 3 * PRIOR_LENGTH))


def wide_search(batch: Batch) -> Search:
    """The search along the anchors."""
    return Search(batch, *band_along(batch.src, batch.tgt, batch.anchors), length_ratio(batch), None)


def narrow_search(wide: Search) -> Search:
    """The search around the likely paths of a wide one that has run."""
    batch, band = wide.batch, wide.band
    groups = wide.groups
    corners = groups.start, groups.end, groups.start + groups.n - 1, band.base[groups.i_end - 1] + groups.j
    passing = sums(np.concatenate(corners), np.tile(wide.probability, len(corners)), band.size)
    passing += sums(wide.lone.end, wide.lone_probability[0], band.size)
    likely = np.flatnonzero(passing > LIKELY)
    style = _style(wide)
    return Search(
        batch, band_around(batch.src, batch.tgt, band.i[likely], band.j[likely]), wide.guide, style.ratio, style
    )


def _style(wide: Search) -> Style:
    src, tgt, seen = wide.batch.src, wide.batch.tgt, wide.evidence
    docs = len(src.sizes)
    # A copied sentence shows nothing of how the translator works.
    kept = np.flatnonzero((wide.probability > 0.01) & ~seen.copy)
    groups, weight = Steps(wide.band, wide.groups.start[kept], wide.groups.end[kept]), wide.probability[kept]

    def total(values: Floats | float) -> Floats:
        return sums(groups.doc, weight * values, docs)

    count = total(1.0)
    ratio = (total(tgt.length_before[groups.j_end] - tgt.length_before[groups.j]) + PRIOR_LENGTH) / (
        total(src.length_before[groups.i_end] - src.length_before[groups.i]) + PRIOR_LENGTH
    )
    shapes = sums(groups.doc * 6 + shape_kind(groups), weight, 6 * docs)
    shapes += sums(wide.lone.doc * 6 + shape_kind(wide.lone), wide.lone_probability[0], 6 * docs)
    shapes = shapes.reshape(docs, 6) + 2 * PRIOR_GROUPS * PRIOR_SHAPES
    ends = seen.block_ends[0][kept], seen.block_ends[1][kept]
    copies = sums(wide.groups.doc, wide.probability * seen.copy, docs)
    spread = (total(deviation(wide.batch, groups, ratio)) + PRIOR_GROUPS * PRIOR_SPREAD) / (count + PRIOR_GROUPS)
    return Style(
        ratio=ratio,
        spread=np.clip(spread, *SPREAD_RANGE),
        coverage=np.minimum(total(seen.worth[kept]) / (total(seen.mass[kept]) + PRIOR_MASS), MOST_COVERAGE),
        shapes=np.log(np.maximum(shapes / shapes.sum(axis=1, keepdims=True), RAREST_SHAPE)),
        blocks_agree=((total(1.0 * (ends[0] & ends[1])) + 1) / (total(1.0 * (ends[0] | ends[1])) + 1)) ** 2,
        paired=np.minimum(count / np.maximum(np.minimum(src.sizes, tgt.sizes) - copies, 1), 1),
    )
