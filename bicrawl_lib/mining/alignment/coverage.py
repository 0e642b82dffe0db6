"""How much of each sentence is found in each short run of sentences on the other side."""

from typing import NamedTuple

import numpy as np

from bicrawl_lib.mining.alignment.band import Band
from bicrawl_lib.mining.alignment.links import Links
from bicrawl_lib.mining.arrays import Floats, Ints, run_starts, spread, stable_order, sums


class Coverage(NamedTuple):
    """Tables for one side: at `[n - 1, cell]`, what the cell's sentence finds in `n` sentences from the cell's other."""

    worth: Floats
    words: Floats
    verbatim: Floats


def cover(links: Links, band: Band, longest: int) -> tuple[Coverage, Coverage]:
    """The coverage of source and of target sentences, by runs of up to `longest` sentences."""
    left, right = links.terms
    link, a = spread(left.start[links.src], left.count[links.src])
    i = left.sentence[a]
    places = right.term * right.size + right.sentence
    base = links.tgt[link] * right.size
    first = np.searchsorted(places, base + band.low[i])
    near = np.flatnonzero(np.append(places, np.iinfo(np.int64).max)[first] <= base + band.high[i])
    link, a, i, first = link[near], a[near], i[near], first[near]
    owner, b = spread(first, np.searchsorted(places, base[near] + band.high[i], "right") - first)
    link, a, i, j = link[owner], a[owner], i[owner], right.sentence[b]
    cell = band.base[i] + j
    values = [(worth, links.strength, 1.0 * links.verbatim) for worth in links.worth]
    return (
        _tables(a * (right.size + longest) + j, cell, link, values[0], band.right, longest),
        _tables(b * (left.size + longest) + i, cell, link, values[1], band.down, longest),
    )


def _tables(key: Ints, cell: Ints, link: Ints, values: tuple[Floats, ...], step: Ints, longest: int) -> Coverage:
    """`key` orders the matches by word, then by the sentence where it is found; `step` leads to the next sentence."""
    order = stable_order(key)
    starts = run_starts(key[order])
    link, kept = link[order], order[starts]
    cell, distance = cell[kept], np.diff(key[kept])
    # A word found twice in one run counts once: the second find adds only what it has over the first.
    again = np.flatnonzero(distance < longest)
    slots = np.concatenate([cell, distance[again] * len(step) + cell[again + 1]])
    tables = []
    for per_link in values:
        value = np.maximum.reduceat(per_link[link], starts)
        amounts = np.concatenate([value, -np.minimum(value[again], value[again + 1])])
        table = sums(slots, amounts, longest * len(step)).reshape(longest, -1).astype(np.float32)
        added, reach = table[0], step
        for n in range(1, longest):
            added = added + table[n]
            table[n] = table[n - 1] + added[reach]
            reach = step[reach]
        tables.append(np.maximum(table, 0, out=table))
    return Coverage(*tables)
