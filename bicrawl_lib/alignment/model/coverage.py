"""How much of each sentence is found in each short run of sentences on the other side."""

from typing import NamedTuple

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints, offsets, run_starts, spread, stable_order, sums
from bicrawl_lib.alignment.model.band import Band
from bicrawl_lib.alignment.model.lattice import Steps
from bicrawl_lib.alignment.model.terms import Terms
from bicrawl_lib.alignment.model.word_links import Links

# Word order is the dearest feature, so weak matches are left out of it.
LEAST_ORDERED_WORTH = 0.6
# Nearness falls to a third over a sixth of the group's length; this is its mean for two random places.
ORDER_SHARPNESS = 6
CHANCE_NEARNESS = 0.28


class Coverage(NamedTuple):
    """At `[n - 1, cell]`, what the cell's sentence on one side finds in `n` sentences of the other side."""

    worth: Floats
    words: Floats
    verbatim: Floats


class Matches:
    """Each pair of linked words in the sentences of a cell: occurrence `a` of the source and `b` of the target."""

    def __init__(self, left: Terms, right: Terms, links: Links, band: Band) -> None:
        self.left, self.right, self.links, self.band = left, right, links, band
        link, a = spread(left.start[links.src], left.count[links.src])
        i = left.sentence[a]
        places = right.term * right.size + right.sentence
        base = links.tgt[link] * right.size
        first = np.searchsorted(places, base + band.low[i])
        near = np.flatnonzero(np.append(places, np.iinfo(np.int64).max)[first] <= base + band.high[i])
        link, a, i, first = link[near], a[near], i[near], first[near]
        owner, self.b = spread(first, np.searchsorted(places, base[near] + band.high[i], "right") - first)
        self.link, self.a, self.i, self.j = link[owner], a[owner], i[owner], right.sentence[self.b]
        self.cell = band.base[self.i] + self.j

    def cover(self, longest: int) -> tuple[Coverage, Coverage]:
        """The coverage of source and of target sentences, by runs of up to `longest` sentences."""
        links, band = self.links, self.band
        values = [(worth, links.strength, 1.0 * links.verbatim) for worth in links.worth]
        return (
            _tables(
                self.a * (self.right.size + longest) + self.j, self.cell, self.link, values[0], band.right, longest
            ),
            _tables(self.b * (self.left.size + longest) + self.i, self.cell, self.link, values[1], band.down, longest),
        )

    def in_order(self, groups: Steps) -> Floats:
        """The worth of each group's matches that are about as far through it on both sides, over what chance gives."""
        worth = np.minimum(*self.links.worth)[self.link]
        kept = np.flatnonzero(worth > LEAST_ORDERED_WORTH)
        kept = kept[stable_order(self.cell[kept])]
        starts = offsets(np.bincount(self.cell[kept], minlength=self.band.size))
        group, i = spread(groups.i, groups.m)
        cell = self.band.base[i] + groups.j[group]
        row, match = spread(starts[cell], starts[cell + groups.n[group]] - starts[cell])

        src, tgt = self.left.words_before, self.right.words_before
        x = self.left.position[self.a[kept]][match] + (src[i] - src[groups.i][group]).astype(np.float32)[row]
        group = group[row]
        y = self.right.position[self.b[kept]][match] + (tgt[self.j[kept]][match] - tgt[groups.j][group]).astype(
            np.float32
        )
        x /= (src[groups.i_end] - src[groups.i]).astype(np.float32)[group]
        y /= (tgt[groups.j_end] - tgt[groups.j]).astype(np.float32)[group]
        nearness = np.exp(-ORDER_SHARPNESS * np.abs(x - y)) - CHANCE_NEARNESS
        return sums(group, worth[kept][match] * nearness, len(groups.i))


def _tables(key: Ints, cell: Ints, link: Ints, values: tuple[Floats, ...], step: Ints, longest: int) -> Coverage:
    """`key` orders the matches by word, then by the sentence where it is found; `step` leads to the next sentence."""
    order = stable_order(key)
    starts = run_starts(key[order])
    link, kept = link[order], order[starts]
    # Few words have two translations in one sentence.
    find = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(link)))
    further = np.flatnonzero(find[1:] == find[:-1]) + 1
    first_link, find, link = link[starts], find[further], link[further]
    cell, distance = cell[kept], np.diff(key[kept])
    # A word found twice in one run counts once: the second find adds only what it has over the first.
    again = np.flatnonzero(distance < longest)
    slots = np.concatenate([cell, distance[again] * len(step) + cell[again + 1]])
    tables = []
    for per_link in values:
        value = per_link[first_link]
        np.maximum.at(value, find, per_link[link])
        amounts = np.concatenate([value, -np.minimum(value[again], value[again + 1])])
        table = sums(slots, amounts, longest * len(step)).reshape(longest, -1).astype(np.float32)
        added, reach = table[0], step
        for n in range(1, longest):
            added = added + table[n]
            table[n] = table[n - 1] + added[reach]
            reach = step[reach]
        tables.append(np.maximum(table, 0, out=table))
    return Coverage(*tables)
