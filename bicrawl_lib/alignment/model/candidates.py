"""The groups worth judging: the likely ones in order, those with a sentence less, and what stands elsewhere."""

from collections.abc import Iterator, Sequence

import numpy as np

from bicrawl_lib.alignment.arrays import Flags, Floats, Ints, find, maxima, offsets, run_starts, stable_order
from bicrawl_lib.alignment.model.band import ANCHOR_WORTH
from bicrawl_lib.alignment.model.features import Batch, deviation
from bicrawl_lib.alignment.model.lattice import LONGEST_GROUP, Spans
from bicrawl_lib.alignment.model.two_passes import Search

# The probability on the ordered paths from which a group is judged, from which it is also tried with a sentence
# less, and from which two sentences that share more with each other than with any other are not tried elsewhere.
LIKELY = 0.02
TRIMMED = 0.2
SETTLED = 0.5
# One sentence's best match is tried if it fits this well beside the other sentence's best.
RUNNER_UP = 0.4
# Beside a match out of order, so many sentences are tried on each side: short ones share too little to be found.
REACH = 2
# Sentences in a group that is out of order.
MOST_MOVED = 5
# The length deviation beyond which a group out of order is not tried, and up to which it needs no further sentence.
UNEVEN = 6.0
EVEN = 0.7
# Up to this deviation, pieces that were cut at a mere space are joined even if that evens nothing.
GAP_SLACK = 3.0


def candidates(search: Search) -> tuple[Spans, Floats]:
    """Distinct groups in order of their source, and the probability of each on the ordered paths."""
    batch, ratio = search.batch, search.ratio
    likely = np.flatnonzero(search.probability > LIKELY)
    ordered, probability = search.groups.take(likely), search.probability[likely]
    free = _unsettled(batch, ordered.take((probability > SETTLED) & (ordered.m + ordered.n == 2)))
    merged = ordered.take((probability > TRIMMED) & (ordered.m + ordered.n > 2))
    every = _distinct(batch, [ordered, *_trimmed(merged), *_elsewhere(batch, free, ratio)])

    possible = np.flatnonzero(search.probability > 1e-4)
    found, at = find(every.keys(batch.tgt.size), search.groups.take(possible).keys(batch.tgt.size))
    return every, maxima(at, search.probability[possible[found]], len(every.i))


def unordered_candidates(batch: Batch, ratio: Floats) -> tuple[Spans, Floats]:
    """As `candidates`, for sentences whose order says nothing."""
    none = Spans(*np.zeros((5, 0), dtype=np.int64))
    every = _distinct(batch, list(_elsewhere(batch, _unsettled(batch, none), ratio)))
    return every, np.zeros(len(every.i))


def _distinct(batch: Batch, parts: Sequence[Spans]) -> Spans:
    every = Spans.joined(parts)
    keys = every.keys(batch.tgt.size)
    order = stable_order(keys)
    return every.take(order[run_starts(keys[order])])


def _unsettled(batch: Batch, pairs: Spans) -> tuple[Flags, Flags]:
    """The sentences of each side, but for those of the pairs whose words confirm them."""
    src, tgt, shared = batch.src, batch.tgt, batch.shared
    settled, _ = find((shared.i * tgt.size + shared.j)[shared.best], pairs.i * tgt.size + pairs.j)
    # What was cut at a mere space may be only a part of its sentence.
    pieces = [side.at_gap | np.roll(side.at_gap, 1) for side in (src, tgt)]
    settled = settled[~pieces[0][pairs.i[settled]] & ~pieces[1][pairs.j[settled]]]
    free = np.ones(src.size, dtype=bool), np.ones(tgt.size, dtype=bool)
    free[0][src.last] = free[1][tgt.last] = free[0][pairs.i[settled]] = free[1][pairs.j[settled]] = False
    return free


def _trimmed(groups: Spans) -> Iterator[Spans]:
    for ends in ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, -1, 0), (0, 0, 0, -1), (1, 1, 0, 0), (0, 0, -1, -1)):
        less = groups.shifted(*ends)
        yield less.take((less.m > 0) & (less.n > 0))


def _elsewhere(batch: Batch, free: tuple[Flags, Flags], ratio: Floats) -> Iterator[Spans]:
    """Free sentences that share rare words, wherever they stand; their neighbours; and groups around both."""
    shared = batch.shared
    at = np.flatnonzero(free[0][shared.i] & free[1][shared.j])
    i, j, fit = shared.i[at], shared.j[at], shared.fit[at]
    leads = fit / maxima(i, fit, batch.src.size)[i], fit / maxima(j, fit, batch.tgt.size)[j]
    pairs = Spans(batch.src.doc[i], i, j, i + 1, j + 1)
    best = np.minimum(*leads) == 1
    rivals = pairs.take((np.maximum(*leads) == 1) & (np.minimum(*leads) > RUNNER_UP) & ~best)
    seeds = [pairs.take(best)]
    for step in (-1, 1):
        beside = pairs.take(best & (shared.worth[at] >= ANCHOR_WORTH))
        for _ in range(REACH):
            beside = beside.shifted(step, step, step, step)
            beside = beside.take(free[0][beside.i] & free[1][beside.j])
            seeds.append(beside)
    every = _distinct(batch, seeds)
    for groups in (rivals, every, *_grown(batch, every, free, ratio)):
        yield groups.take(deviation(batch, groups, ratio) < UNEVEN)


def _grown(batch: Batch, pairs: Spans, free: tuple[Flags, Flags], ratio: Floats) -> Iterator[Spans]:
    """Each pair with free sentences of its blocks added to the shorter side, for as long as that evens the lengths."""
    barriers = []
    for side, own in zip((batch.src, batch.tgt), free, strict=True):
        apart = ~own | ~np.roll(own, -1) | (side.ends_block & batch.has_blocks[side.doc])
        barriers.append(offsets(apart))

    def unbroken(before: Ints, first: Ints, end: Ints) -> Flags:
        return np.asarray((first >= 0) & (before[end - 1] == before[first]))

    for _ in range(LONGEST_GROUP - 1):
        uneven = np.tile(deviation(batch, pairs, ratio), 4)
        more = Spans.joined([pairs.shifted(*ends) for ends in np.diag([-1, -1, 1, 1]).tolist()])
        kept = unbroken(barriers[0], more.i, more.i_end) & unbroken(barriers[1], more.j, more.j_end)
        kept &= np.minimum(more.m, more.n) == 1
        more, uneven = more.take(kept), uneven[kept]
        after = deviation(batch, more, ratio)
        at_gaps = (batch.src.at_gap[more.i] & (more.m > 1)) | (batch.tgt.at_gap[more.j] & (more.n > 1))
        evens = (after < uneven) & (uneven > EVEN) & (at_gaps | (more.m + more.n <= MOST_MOVED))
        pairs = _distinct(batch, [more.take(evens | (at_gaps & (after < GAP_SLACK)))])
        if not len(pairs.i):
            return
        yield pairs
