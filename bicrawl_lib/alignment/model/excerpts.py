"""Where one text is many times the other, most of it has no translation, and only an excerpt is worth searching."""

from collections.abc import Sequence

import numpy as np

from bicrawl_lib.alignment.arrays import maxima
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.alignment.model.band import ANCHOR_WORTH, shared_words
from bicrawl_lib.alignment.model.pieces import WIDEST_WINDOW
from bicrawl_lib.alignment.model.side import Text
from bicrawl_lib.alignment.model.two_passes import make_sides
from bicrawl_lib.alignment.model.word_links import Links

# An excerpt has this many sentences for each of the shorter text's, and so many more. Thai is cut into up to three.
TIMES = 4
SPARE = 100
# A match speaks for the sentences this far from it, less with each step: short ones share too little to be found.
REACH = 10


def excerpt(src: Text, tgt: Text, lexicon: Lexicon) -> tuple[Sequence[int], Sequence[int]]:
    """The sentences to search in each text: those at and around the best matches of the shorter one's, or all."""
    sizes = len(src), len(tgt)
    size = TIMES * min(sizes) + SPARE
    if not (min(sizes) and size < max(sizes) <= WIDEST_WINDOW) or lexicon.kind == "none":
        return range(len(src)), range(len(tgt))
    sides = make_sides([(src, tgt)], lexicon)
    shared = shared_words(*sides, Links(sides[0].terms, sides[1].terms, lexicon))
    long, short = (shared.i, shared.j) if len(src) > len(tgt) else (shared.j, shared.i)
    lead = shared.fit / maxima(short, shared.fit, min(sizes))[short]
    promise = maxima(long, lead**4 * np.minimum(shared.worth / ANCHOR_WORTH, 1), max(sizes))
    promise[[0, -1]] = 1  # titles and closing lines pair by their place
    promise = np.convolve(promise, 1 / (1 + np.abs(np.arange(-REACH, REACH + 1))), "same")
    places = np.sort(np.argsort(-promise, kind="stable")[:size]).tolist()
    return (places, range(len(tgt))) if len(src) > len(tgt) else (range(len(src)), places)
