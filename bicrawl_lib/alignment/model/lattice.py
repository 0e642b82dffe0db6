"""All the ways to align a batch within its band, as a graph, and the probability of each step in it."""

from collections.abc import Sequence

import numpy as np

from bicrawl_lib.alignment.arrays import Flags, Floats, Ints, offsets, run_starts, stable_order
from bicrawl_lib.alignment.model.band import Band
from bicrawl_lib.alignment.model.side import Side

Shape = tuple[int, int]

# Sentences on one side of a group, or pieces that were cut at mere spaces.
LONGEST_GROUP = 10


class Spans:
    """Groups of `m` source sentences from `i`, and `n` target sentences from `j`."""

    def __init__(self, doc: Ints, i: Ints, j: Ints, i_end: Ints, j_end: Ints) -> None:
        self.doc, self.i, self.j, self.i_end, self.j_end = self._columns = doc, i, j, i_end, j_end
        self.m, self.n = i_end - i, j_end - j

    @staticmethod
    def joined(parts: Sequence["Spans"]) -> "Spans":
        return Spans(*map(np.concatenate, zip(*(part._columns for part in parts), strict=True)))

    def take(self, which: Ints | Flags) -> "Spans":
        which = np.flatnonzero(which) if which.dtype == bool else which  # a mask is slow each time that it is applied
        return Spans(*(column[which] for column in self._columns))

    def shifted(self, i: int, j: int, i_end: int, j_end: int) -> "Spans":
        """The groups with so much added to each of their four ends."""
        return Spans(self.doc, self.i + i, self.j + j, self.i_end + i_end, self.j_end + j_end)

    def keys(self, targets: int) -> Ints:
        """A number for each group, which rises with its source."""
        sizes = LONGEST_GROUP + 1
        return np.asarray(((self.i * targets + self.j) * sizes + self.m) * sizes + self.n)

    def copies(self, src: Side, tgt: Side) -> Flags:
        """Which groups have the same sentence on both sides."""
        return np.asarray((self.m + self.n == 2) & (src.hash[self.i] == tgt.hash[self.j]))


class Steps(Spans):
    """Groups in a band, each from cell `start` to cell `end`."""

    def __init__(self, band: Band, start: Ints, end: Ints) -> None:
        super().__init__(band.doc[start], band.i[start], band.j[start], band.i[end], band.j[end])
        self.start, self.end = start, end


def group_cells(band: Band, shapes: Sequence[Shape]) -> tuple[Ints, Ints]:
    """The first and last cell of every group of these shapes whose sentence pairs are all in the band."""
    below, beside = [np.arange(band.size)], [np.arange(band.size)]
    for _ in range(max(map(max, shapes))):
        below.append(band.down[below[-1]])
        beside.append(band.right[beside[-1]])
    starts, ends = [], []
    for m, n in shapes:
        start = np.flatnonzero((below[m - 1] < band.size) & (beside[n - 1] < band.size))
        end = band.diagonal[below[m - 1][start] + n - 1]
        inside = np.flatnonzero(end < band.size)
        starts.append(start[inside])
        ends.append(end[inside])
    return np.concatenate(starts), np.concatenate(ends)


def lone_cells(band: Band) -> tuple[Ints, Ints]:
    """The first and last cell of every step that leaves one sentence unpaired."""
    down, right = np.flatnonzero(band.down < band.size), np.flatnonzero(band.right < band.size)
    return np.concatenate([down, right]), np.concatenate([band.down[down], band.right[right]])


class Graph:
    """A graph without cycles, with one first and one last node for each document.

    Nodes on one level don't depend on each other, so a level of every document is summed in one array operation,
    forwards and backwards at once.
    """

    def __init__(self, tail: Ints, head: Ints, level: Ints, doc: Ints, first: Ints, last: Ints) -> None:
        self._tail, self._head, self._doc, self._first, self._last = tail, head, doc, first, last
        self._nodes = nodes = len(level)
        incoming = np.concatenate([np.bincount(end, minlength=nodes) for end in (head, tail)])
        # Nodes are ranked by level, and those that no edge leads to come before all others.
        levels = (np.concatenate([level, level[last][doc] - level]) + 1) * (incoming > 0)
        by_level = stable_order(levels)
        self._rank = np.empty(2 * nodes, dtype=np.int32)
        self._rank[by_level] = np.arange(2 * nodes)
        # Texts without anchors have a million edges, so few arrays of that length are alive at once.
        forwards, backwards = self._rank[:nodes], self._rank[nodes:]
        self._edge = stable_order(np.concatenate([forwards[head], backwards[tail]]))
        self._from = np.concatenate([forwards[tail], backwards[head]])[self._edge].astype(np.int64)
        np.subtract(self._edge, len(tail), out=self._edge, where=self._edge >= len(tail))
        starts, firsts = offsets(incoming[by_level]), run_starts(levels[by_level])
        self._starts = starts[:-1] - np.repeat(starts[firsts], np.diff(firsts, append=2 * nodes))
        self._node_bounds = [*firsts[1:].tolist(), 2 * nodes]
        self._edge_bounds = starts[self._node_bounds].tolist()

    def posteriors(self, scores: Floats) -> tuple[Floats, Floats]:
        """The probability that each edge is on the path, and each document's log of the total over its paths."""
        total = np.full(2 * self._nodes, -1e30)
        total[self._rank[self._first]] = total[self._rank[self._last + self._nodes]] = 0
        ordered, out_of, starts = scores.astype(np.float64, copy=False)[self._edge], self._from, self._starts
        nodes, edges, add = self._node_bounds, self._edge_bounds, np.logaddexp.reduceat
        for a, b, c, d in zip(nodes, nodes[1:], edges, edges[1:], strict=False):
            total[a:b] = add(total[out_of[c:d]] + ordered[c:d], starts[a:b])
        del ordered
        total = total[self._rank]
        whole = total[self._last]
        log = total[self._tail]
        log += scores
        log += total[self._nodes :][self._head]
        log -= whole[self._doc][self._tail]
        return np.exp(np.clip(log, -60, 0, out=log), out=log), whole


def edges(band: Band, groups: Steps, lone: Steps) -> tuple[Ints, Ints]:
    """The tail and head of each edge: the groups, then each lone step four times.

    Every cell has a second node, for being inside an untranslated passage, where a further lone sentence costs
    little. So a lone step may stand by itself, or open, continue or close a passage, in that order.
    """
    inside = band.size
    return (
        np.concatenate([groups.start, lone.start, lone.start, lone.start + inside, lone.start + inside]),
        np.concatenate([groups.end, lone.end, lone.end + inside, lone.end + inside, lone.end]),
    )


def graph_of(band: Band, tail: Ints, head: Ints) -> Graph:
    """The graph with these edges between the band's nodes."""
    level = band.i + band.j
    level = level - level[band.first][band.doc]
    return Graph(tail, head, np.tile(level, 2), np.tile(band.doc, 2), band.first, band.last)
