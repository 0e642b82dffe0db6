"""Cutting a long document at anchors, so that memory depends on the size of a piece alone."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil

import numpy as np

from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.alignment.model.band import WIDEST
from bicrawl_lib.alignment.model.side import Text
from bicrawl_lib.alignment.model.two_passes import make_batch, make_sides

# Sentences a side that are searched whole. Within this many, enough words are rare to give anchors.
LONGEST_PIECE = 2000
# A cut is made in the middle of this many anchors within this many sentences. Chance doesn't crowd them so.
RUN = 10
RUN_SPAN = 70
# How much further to look when a window shows no anchors, and how far at most: the longest gap that is bridged.
GROWTH = 4
WIDEST_WINDOW = 32_000


def is_cut(src: Text, tgt: Text) -> bool:
    """Whether a document is too long to be searched whole."""
    return max(len(src), len(tgt)) > LONGEST_PIECE


def pieces(src: Text, tgt: Text, lexicon: Lexicon) -> Iterator[tuple[slice, slice]]:
    """Parts of the two texts that can be aligned each by itself."""
    i = j = 0
    while max(len(src) - i, len(tgt) - j) > LONGEST_PIECE and i < len(src) and j < len(tgt):
        for down, across in _cuts(src[i : i + WIDEST_WINDOW], tgt[j : j + WIDEST_WINDOW], lexicon):
            # A stretch without anchors is divided evenly, if its band would be larger than a piece's can be.
            parts = ceil(max(down, across) * min(down, across, WIDEST) / (LONGEST_PIECE * WIDEST))
            for part in range(parts):
                yield (
                    slice(i + down * part // parts, i + down * (part + 1) // parts),
                    slice(j + across * part // parts, j + across * (part + 1) // parts),
                )
            i, j = i + down, j + across
    yield slice(i, len(src)), slice(j, len(tgt))


def _cuts(src: Text, tgt: Text, lexicon: Lexicon) -> list[tuple[int, int]]:
    """The sizes of the next pieces."""
    window = LONGEST_PIECE
    while True:
        i, j = make_batch(*make_sides([(src[:window], tgt[:window])], lexicon), lexicon).anchors
        runs = np.flatnonzero(np.maximum(i[RUN:] - i[:-RUN], j[RUN:] - j[:-RUN]) <= RUN_SPAN) + RUN // 2
        if len(runs):
            break
        if window >= max(len(src), len(tgt)):
            return [(len(src), len(tgt))]
        window *= GROWTH
    points = [(0, 0)]
    candidates = list(zip(i[runs].tolist(), j[runs].tolist(), strict=True))
    for point, following in zip(candidates, [*candidates[1:], (2 * window, 2 * window)], strict=True):
        if max(following[0] - points[-1][0], following[1] - points[-1][1]) > LONGEST_PIECE:
            points.append(point)
    return [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(points)]
