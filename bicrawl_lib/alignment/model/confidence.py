"""The chance that each candidate's two sides say the same, wholly, and the choice among the candidates."""

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints, find, maxima, run_starts, spread, stable_order, sums
from bicrawl_lib.alignment.model.features import Batch, Features
from bicrawl_lib.alignment.model.lattice import Spans
from bicrawl_lib.alignment.model.network import chance
from bicrawl_lib.alignment.model.side import Side

# A group less likely than this is left unpaired.
LEAST_SCORE = 0.03
# How many sentences on each side make up a group's surroundings.
NEIGHBOURS = 4
# The training documents are too few to show more.
SUREST = 0.999
# Log odds beyond these tell a neighbour nothing more.
CLEAR = 8.0
IN_PLACE = 1.0


def _best_at(keys: Ints, values: Floats, sought: Ints) -> Floats:
    """The greatest value under each sought key, or 0."""
    order = stable_order(keys)
    starts = run_starts(keys[order])
    found, at = find(keys[order[starts]], sought)
    best = np.zeros(len(sought))
    best[found] = np.maximum.reduceat(values[order], starts)[at]
    return best


class _Claims:
    """The candidates that each sentence of one side is in."""

    def __init__(self, side: Side, first: Ints, end: Ints) -> None:
        self.side, self.first, self.end = side, first, end
        self.group, self.sentence = spread(first, end - first)

    def best(self, values: Floats) -> Floats:
        """For each sentence, the greatest value of its candidates."""
        return maxima(self.sentence, values[self.group], self.side.size)

    def rival(self, values: Floats, other: "_Claims", *, apart: bool) -> Floats:
        """For each group, the value of its sentences' best other candidate, if that is `apart` on the other side."""
        value = values[self.group] + 1e-9 * (1 - self.group / (len(values) + 1))
        leaders = []
        for _ in range(2):
            wins = (value == maxima(self.sentence, value, self.side.size)[self.sentence]) & (value > 0)
            leader = np.full(self.side.size, -1)
            leader[self.sentence[wins]] = self.group[wins]
            leaders.append(leader[self.sentence])
            value = value * ~wins
        best = np.zeros(len(values))
        for leader in leaders:
            away = (other.first[leader] >= other.end[self.group]) | (other.end[leader] <= other.first[self.group])
            # A title that is repeated as a heading is no rival of itself.
            repeat = away & (other.side.hash[other.first[leader]] == other.side.hash[other.first[self.group]])
            counts = (leader >= 0) & (leader != self.group) & (away == apart) & ~repeat
            best = np.maximum(best, maxima(self.group, values[leader] * counts, len(values)))
        return best

    def around(self, values: Floats, reach: int) -> Floats:
        """For each group, the total of a value given per sentence, over those near it in its document."""
        side, doc = self.side, self.side.doc[self.first]
        before = np.concatenate([[0], np.cumsum(np.rint(values * 1024))]) / 1024
        low, high = np.maximum(self.first - reach, side.first[doc]), np.minimum(self.end + reach, side.last[doc])
        return np.asarray(before[high] - before[self.end] + before[self.first] - before[low])


def _both(name: str, one: Floats, other: Floats) -> Features:
    yield f"{name}, less", np.minimum(one, other)
    yield f"{name}, more", np.maximum(one, other)


def surroundings(batch: Batch, groups: Spans, ordered: Floats, odds: Floats) -> Features:
    """What position, rivals, neighbours and the document add to the words.

    `odds` has two rows: by its words alone, that a group is exactly right, and that its sides overlap in meaning.
    """
    src, tgt, doc = batch.src, batch.tgt, groups.doc
    odds = np.clip(odds, -CLEAR, CLEAR).round(4)
    exact, related = chance(odds)
    yield "by its words", odds[0]
    yield "related by its words", odds[1]
    yield "in order", ordered
    yield "in order, odds", np.log((ordered + 1e-4) / (1 - ordered + 1e-4))

    left, right = sides = _Claims(src, groups.i, groups.i_end), _Claims(tgt, groups.j, groups.j_end)
    for name, values in (("by its words", odds[0] + CLEAR), ("in order", ordered)):
        rivals = left.rival(values, right, apart=True), right.rival(values, left, apart=True)
        yield from _both(f"rival {name}", *rivals)
        variants = left.rival(values, right, apart=False), right.rival(values, left, apart=False)
        yield f"variant {name}", np.maximum(*variants)

    starts, ends = groups.i * tgt.size + groups.j, groups.i_end * tgt.size + groups.j_end
    opens = (groups.i == src.first[doc]) & (groups.j == tgt.first[doc])
    closes = (groups.i_end == src.last[doc]) & (groups.j_end == tgt.last[doc])
    yield "at the texts' ends", 1.0 * opens + closes
    for name, values in (("related", related), ("exact", exact), ("in order", ordered)):
        before, after = _best_at(ends, values, starts), _best_at(starts, values, ends)
        yield from _both(f"next pair {name}", np.maximum(before, opens / 2), np.maximum(after, closes / 2))

    # A sentence of the same block that nothing explains may hold the rest of what the other side says.
    stray = []
    for claims in sides:
        side, lone = claims.side, 1 - claims.best(related)
        before = lone[claims.first - 1] * ~side.starts_block[claims.first]
        stray.append(np.maximum(before, lone[claims.end] * ~side.ends_block[claims.end - 1]))
    yield from _both("stray sentence in the block", *stray)
    yield "blocks of as many sentences", src.block_size[groups.i] == tgt.block_size[groups.j]

    # A copied sentence shows nothing of how the translator works.
    own = ~groups.copies(src, tgt)
    weight = ordered * own
    size = np.minimum(src.terms.mass[groups.i] + tgt.terms.mass[groups.j], 60) / 60
    tallies = {
        "in order": (weight, None),
        "confirmed": (weight * size * related, weight * size),
        "exact": (weight * size * exact, weight * size),
        "short ones confirmed": (weight * (1 - size) * exact, weight * (1 - size)),
        "merged": (weight * (groups.m + groups.n > 2), weight),
    }
    translated = [1 - claims.best(1.0 * ~own) for claims in sides]
    for scope, reach in (("nearby", NEIGHBOURS), ("document", src.size + tgt.size)):
        counts = [claims.around(text, reach) for claims, text in zip(sides, translated, strict=True)]
        for name, (part, whole) in tallies.items():
            total = counts[0] if whole is None else left.around(sums(groups.i, whole, src.size), reach)
            yield f"{scope}: {name}", (left.around(sums(groups.i, part, src.size), reach) + 0.25) / (total + 0.5)
        for name, values in (("explained", related * own), ("out of order", exact * own * (1 - ordered))):
            shares = (c.around(c.best(values), reach) / (n + 0.5) for c, n in zip(sides, counts, strict=True))
            yield from _both(f"{scope}: {name}", *shares)
    yield "document: pairs", np.log1p(np.minimum(left.around(left.best(exact * own), src.size), 40))
    yield (
        "document: as many sentences",
        np.sqrt(1 - np.minimum(src.sizes, tgt.sizes) / np.maximum(src.sizes, tgt.sizes))[doc],
    )


def choose(batch: Batch, groups: Spans, ordered: Floats, odds: Floats) -> tuple[Ints, Floats]:
    """The likeliest candidates that share no sentence, in order of their source, and their scores."""
    likely = np.flatnonzero(chance(odds) > LEAST_SCORE)
    # Among repeats of a sentence, which score alike, the one in its place wins.
    likely = likely[np.argsort(-(np.minimum(odds, CLEAR) + IN_PLACE * ordered)[likely].round(4), kind="stable")]
    taken = bytearray(batch.src.size), bytearray(batch.tgt.size)
    kept = []
    columns = (column[likely].tolist() for column in (groups.i, groups.j, groups.i_end, groups.j_end))
    for at, i, j, i_end, j_end in zip(likely.tolist(), *columns, strict=True):
        if taken[0].find(1, i, i_end) < 0 and taken[1].find(1, j, j_end) < 0:
            taken[0][i:i_end], taken[1][j:j_end] = b"\1" * (i_end - i), b"\1" * (j_end - j)
            kept.append(at)
    chosen = np.sort(np.array(kept, dtype=np.int64))
    return chosen, np.minimum(chance(odds[chosen]), SUREST)
