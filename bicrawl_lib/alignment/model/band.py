"""The part of the grid of sentence pairs that is searched: a band along a chain of anchors."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from bicrawl_lib.alignment.arrays import Flags, Floats, Ints, maxima, offsets, run_starts, spread, stable_order
from bicrawl_lib.alignment.model.side import Side
from bicrawl_lib.alignment.model.word_links import Links

# Two linked terms propose anchors only if they make at most this many sentence pairs.
MOST_PROPOSALS = 40
# The evidence that an anchor needs: about two rare words, or one that both texts spell alike.
ANCHOR_WORTH = 4.0
# Sentences added on each side of the band.
MARGIN = 2
# Between anchors that are far apart, the band is at most this wide, so that time stays linear.
WIDEST = 80


class Band:
    """For each source place `i`, the target places from `low[i]` to `high[i]`.

    A cell (i, j) stands both for the point before those two sentences, and for that pair of sentences.
    Cells are numbered row by row; `size` numbers a cell outside the band.
    """

    def __init__(self, src: Side, tgt: Side, low: Ints, high: Ints) -> None:
        low, high = np.maximum(low, tgt.first[src.doc]), np.minimum(high, tgt.last[src.doc])
        low[src.first], high[src.last] = tgt.first, tgt.last
        self.low, high = np.minimum.accumulate(low[::-1])[::-1], np.maximum.accumulate(high)
        # Each row must reach the next, or no path would lead through.
        self.high = np.minimum(np.maximum(high, np.append(self.low[1:], 0)), tgt.last[src.doc])
        widths = self.high - self.low + 1
        self.base = offsets(widths)[:-1] - self.low
        self.i, self.j = spread(self.low, widths)
        self.size = len(self.i)
        self.doc = src.doc[self.i]
        below = np.minimum(self.i + 1, src.size - 1)
        has_below = (self.i < src.last[self.doc]) & (self.j >= self.low[below])
        self.down = np.append(np.where(has_below, self.base[below] + self.j, self.size), self.size)
        self.right = np.append(np.where(self.j < self.high[self.i], np.arange(1, self.size + 1), self.size), self.size)
        has_next = (self.i < src.last[self.doc]) & (self.j + 1 >= self.low[below]) & (self.j < self.high[below])
        self.diagonal = np.where(has_next, self.base[below] + self.j + 1, self.size)
        self.first, self.last = self.base[src.first] + tgt.first, self.base[src.last] + tgt.last


class Guide(NamedTuple):
    """For each source place, the straight line between the anchors before and after it."""

    place: Ints
    """The target place that the line passes."""
    steepness: Floats
    """The share of the sentences between those anchors that are the source's."""


class Shared(NamedTuple):
    """The sentence pairs that share rare words, wherever they stand, in order of `i` and then `j`."""

    i: Ints
    j: Ints
    worth: Floats
    fit: Floats
    """Their worth, allowing for their length."""
    best: Flags
    """Whether neither sentence fits another better."""


def shared_words(src: Side, tgt: Side, links: Links) -> Shared:
    """Only rare words are followed, so the pairs are a bounded number for each word."""
    left, right = src.terms, tgt.terms
    rare = np.flatnonzero(left.count[links.src] * right.count[links.tgt] <= MOST_PROPOSALS)
    link, a = spread(left.start[links.src[rare]], left.count[links.src[rare]])
    link = rare[link]
    owner, b = spread(right.start[links.tgt[link]], right.count[links.tgt[link]])
    key = left.sentence[a[owner]] * tgt.size + right.sentence[b]
    order = stable_order(key)
    starts = run_starts(key[order])
    i, j = np.divmod(key[order[starts]], tgt.size)
    worth = np.add.reduceat(np.minimum(*links.worth)[link[owner[order]]], starts)

    doc = src.doc[i]
    aside = np.abs((i - src.first[doc]) / src.sizes[doc] - (j - tgt.first[doc]) / tgt.sizes[doc])
    # Long sentences share words with everything. Among repeats of a sentence, the nearest one wins.
    fit = worth / np.sqrt(left.mass[i] + right.mass[j] + 20) * (1 - 0.1 * aside)
    best = (fit == maxima(i, fit, src.size)[i]) & (fit == maxima(j, fit, tgt.size)[j])
    return Shared(i, j, worth, fit, best)


def find_anchors(src: Side, tgt: Side, shared: Shared) -> tuple[Ints, Ints]:
    """Sentence pairs that share rare words and follow each other in both texts."""
    strong = shared.best & (shared.worth >= ANCHOR_WORTH)
    i, j = shared.i[strong], shared.j[strong]
    chain = _longest_chain(i, j)
    return _supported(src, tgt, i[chain], j[chain])


def _longest_chain(i: Ints, j: Ints) -> Ints:
    """The longest run that rises in both texts, by patience sorting."""
    tails: list[int] = []
    ends: list[int] = []
    before = {}
    rows = run_starts(i)
    for at, value in zip(rows.tolist(), j[rows].tolist(), strict=True):
        place = bisect_left(tails, value)
        before[at] = ends[place - 1] if place else -1
        tails[place : place + 1] = [value]
        ends[place : place + 1] = [at]
    chain = []
    at = ends[-1] if ends else -1
    while at >= 0:
        chain.append(at)
        at = before[at]
    return np.array(chain[::-1], dtype=np.int64)


def _with_ends(src: Side, tgt: Side, i: Ints, j: Ints) -> tuple[Ints, Ints]:
    return np.sort(np.concatenate([src.first, i, src.last])), np.sort(np.concatenate([tgt.first, j, tgt.last]))


def _supported(src: Side, tgt: Side, i: Ints, j: Ints) -> tuple[Ints, Ints]:
    """Keep the anchors that are in step with a near neighbour on both sides. Chance makes lone ones."""
    all_i, all_j = _with_ends(src, tgt, i, j)
    down, across = np.diff(all_i), np.diff(all_j)
    in_step = (np.abs(down - across) <= 1 + 0.4 * np.maximum(down, across)) & (np.maximum(down, across) <= 30)
    at = np.searchsorted(all_i, i, "right") - 1
    kept = in_step[at - 1] & in_step[at]
    return i[kept], j[kept]


def band_along(src: Side, tgt: Side, anchors: tuple[Ints, Ints]) -> tuple[Band, Guide]:
    """The band through the anchors, and the line that it follows."""
    i, j = _with_ends(src, tgt, *anchors)
    rows = np.arange(src.size)
    at = np.searchsorted(i, rows, "right") - 1
    after = np.where(rows == src.last[src.doc], at, np.minimum(at + 1, len(i) - 1))
    down, across = i[after] - i[at], j[after] - j[at]
    passed = src.length_before[rows] - src.length_before[i[at]]
    share = passed / np.maximum(src.length_before[i[after]] - src.length_before[i[at]], 1)
    reached = tgt.length_before[j[at]] + np.rint(share * (tgt.length_before[j[after]] - tgt.length_before[j[at]]))
    guide = np.clip(np.searchsorted(tgt.length_before, reached), j[at], j[after])

    # What one text has more than the other may be missing anywhere between the two anchors.
    slack = 3 + np.sqrt(np.maximum(down, across)) + np.abs(down - across)
    slack = np.where(np.minimum(down, across) <= WIDEST, slack, np.minimum(slack, WIDEST / 2)).astype(np.int64)
    low, high = np.maximum(guide - slack, j[at]), np.minimum(guide + slack, j[after])
    return _widened(src, tgt, low, high, MARGIN - 1), Guide(guide, (down + 2) / (down + across + 4))


def band_around(src: Side, tgt: Side, i: Ints, j: Ints) -> Band:
    """A narrow band that holds these points. Between points that are far apart it goes down, then across."""
    low, high = tgt.last[src.doc], tgt.first[src.doc]
    np.minimum.at(low, i, j)
    np.maximum.at(high, i, j)
    high = np.maximum.accumulate(high)
    return _widened(src, tgt, np.minimum(np.minimum.accumulate(low[::-1])[::-1], high), high, 0)


def _widened(src: Side, tgt: Side, low: Ints, high: Ints, columns: int) -> Band:
    """The band with each row's neighbours added to it, and so many columns more."""
    place = np.arange(src.size)
    above, below = np.maximum(place - 1, src.first[src.doc]), np.minimum(place + 1, src.last[src.doc])
    return Band(src, tgt, low[above] - columns, high[below] + columns)
