"""What a group's own words and marks show: how much each side says that the other doesn't, and where."""

import numpy as np

from bicrawl_lib.alignment.arrays import Flags, Floats, Ints, maxima, offsets, spread, stable_order, sums
from bicrawl_lib.alignment.model import side as classes
from bicrawl_lib.alignment.model.features import (
    LENGTH_PADDING,
    MASS_PADDING,
    Batch,
    Features,
    deviation,
    gaps,
    punctuation,
)
from bicrawl_lib.alignment.model.lattice import Spans
from bicrawl_lib.alignment.model.side import Side

# A word whose link is this strong counts as wholly found.
CONVINCING = 0.4
# A sentence's edge is unexplained for as long as its words are found less than this share as often as the group's.
EDGE_RATE = 0.4
# What is usual in a document starts from these values, as if they had been seen in a few sentences.
USUAL_SHARE = 0.3
PRIOR_MASS = 60
USUAL_DEVIATION = 1.0
# Letters of a heading or a label.
SHORT = 40
# What one side lacks may be put in other words. What each has in the other's place is a contradiction.
CONFLICTS = ("numbers missed", "long numbers missed", "missed, in the text, worst word", "missed, proven, worst word")


class _Words:
    """The telling words on one side of each group, in the order of the text, and what the other side has for each."""

    def __init__(self, side: Side, first: Ints, end: Ints) -> None:
        self.side, self.first, self.end, self.groups = side, first, end, len(first)
        terms = side.terms
        start = terms.telling_before[first]
        self.count = terms.telling_before[end] - start
        self.group, at = spread(start, self.count)
        self.occurrence = terms.in_order[at]
        self.term = terms.term[self.occurrence]
        self.weight = terms.weight[self.term]
        self.digits = terms.digits_before[end] - terms.digits_before[first]
        self.place = (at - start[self.group] + 0.5) / self.count[self.group]
        """How far through its side the word is, from 0 to 1."""
        self.strength: Floats = np.zeros(len(at))
        """Of its best link."""
        self.worth: Floats = self.strength
        self.alone: Floats = self.strength
        """The strength of its best link to a word that has no better one."""

    def total(self, values: Floats | Flags) -> Floats:
        return sums(self.group, values, self.groups)

    def most(self, values: Floats) -> Floats:
        return maxima(self.group, values, self.groups)


def _match(batch: Batch, left: _Words, right: _Words) -> Features:
    """Give each word its best link within its group. The features are those of word order."""
    links, width = batch.links, len(batch.src.terms.word)
    starts = offsets(np.bincount(links.tgt, minlength=len(batch.tgt.terms.word)))
    b, link = spread(starts[right.term], np.diff(starts)[right.term])
    keys = left.group * width + left.term
    order = stable_order(keys)
    keys, sought = np.append(keys[order], -1), right.group[b] * width + links.src[link]
    first = np.searchsorted(keys[:-1], sought)
    found = np.flatnonzero(keys[first] == sought)
    owner, at = spread(first[found], np.searchsorted(keys[:-1], sought[found], "right") - first[found])
    a, b, link = order[at], b[found[owner]], link[found[owner]]

    apart = np.abs(left.place[a] - right.place[b])
    strength = links.strength[link]
    rank = strength + 1e-3 * (1 - apart)
    mutual = (rank == maxima(a, rank, len(left.term))[a]) & (rank == maxima(b, rank, len(right.term))[b])
    for words, word, worth in zip((left, right), (a, b), links.worth, strict=True):
        words.strength, words.worth, words.alone = (
            maxima(word, values, len(words.term)) for values in (strength, worth[link], strength * mutual)
        )
    group, weight = left.group[a], strength * mutual
    total = sums(group, weight, left.groups)
    yield "words out of place", (sums(group, weight * apart, left.groups) + 0.3) / (total + 1)
    drift = sums(group, weight * (left.place[a] - right.place[b]), left.groups)
    yield "words shifted", np.abs(drift) / (total + 1)


def _stretches(words: _Words, gain: Floats) -> tuple[Floats, Floats, Floats]:
    """The greatest sum of `gain` over the first words of each group, over the last, and over any run of them."""
    # Whole numbers keep a group's sums independent of those before it.
    before = np.concatenate([[0], np.cumsum(np.rint(gain * 1024))]) / 1024
    bounds = before[offsets(words.count)]
    # Each group is set below all before it, so that a running minimum starts anew there.
    lowered = 2.0**20 * words.group
    lowest = np.minimum.accumulate(before[:-1] - lowered) + lowered
    sums_ = before[1:] - bounds[words.group], bounds[words.group + 1] - before[:-1], before[1:] - lowest
    return words.most(sums_[0]), words.most(sums_[1]), words.most(sums_[2])


def _usual(doc: Ints, weight: Floats, part: Floats, whole: Floats | float, prior: float, prior_weight: float) -> Floats:
    """For each group, the ratio of two totals over the other groups of its document."""
    totals = (sums(doc, weight * values, 0)[doc] - weight * values for values in (part, whole))
    return np.asarray((next(totals) + prior * prior_weight) / (next(totals) + prior_weight))


def _one_side(batch: Batch, sides: tuple[_Words, _Words], side: int, typical: Floats) -> Features:
    words, facing = sides[side], sides[1 - side]
    terms, links, weight, term = words.side.terms, batch.links, words.weight, words.term
    doc = words.side.doc[words.first]
    hit = np.minimum(words.strength / CONVINCING, 1)
    missed = weight * (1 - hit)
    mass = words.total(weight)
    padded = mass + MASS_PADDING
    worth, found = words.total(words.worth), words.total(weight * hit)
    yield "words", np.log1p(words.count)
    yield "mass", np.log(padded)
    yield "worth", np.sqrt(worth)
    yield "worth, share", worth / padded
    # The document's other pairs show how much of a translation this lexicon finds.
    usual = _usual(doc, typical, worth, mass, USUAL_SHARE, PRIOR_MASS)
    yield "worth, short of the usual", np.sqrt(usual * mass) - np.sqrt(worth)
    yield "worth, beside the usual", np.minimum((worth + 0.5) / (usual * mass + 0.5), 2)
    yield "worth, expected", np.sqrt(usual * mass)
    yield "words found", np.sqrt(words.total(hit))
    yield "found, share", found / (mass + 1)
    yield "found, best word", words.most(words.worth)
    yield "found one to one, share", words.total(weight * words.alone) / padded
    yield "no link at all, share", words.total(weight * (words.strength == 0)) / (mass + 1)

    # Three reasons to expect a word's translation: the lexicon has one, the other text has one about as often, and
    # the word's other sentences were paired with one.
    own, other = (links.tgt, links.src) if side else (links.src, links.tgt)
    counts = terms.count[own], (batch.src if side else batch.tgt).terms.count[other]
    present = maxima(own, links.strength * np.sqrt(np.minimum(*counts) / np.maximum(*counts)), len(terms.word))
    paired = typical[words.group]
    times, hits = (sums(term, paired * values, len(terms.word))[term] for values in (1, hit))
    here = (sums(words.occurrence, paired * values, len(terms.term))[words.occurrence] for values in (1, hit))
    times, hits = times - next(here), hits - next(here)
    reasons = {"listed": links.known[side][term], "in the text": present[term], "proven": hits / (times + 0.5)}
    for name, expected in reasons.items():
        lacking = words.total(missed * expected)
        yield f"missed, {name}", np.sqrt(np.maximum(lacking, 0))
        yield f"missed, {name}, share", lacking / (words.total(weight * expected) + 2)
        yield f"missed, {name}, worst word", words.most(missed * expected)
    sure = words.total((1 - hit) * -np.log1p(-0.95 * reasons["listed"] ** 2))
    yield "missed, surprise", np.sqrt(sure)
    yield "missed, surprise per word", sure / (words.count + 1)
    yield "listed, share", words.total(weight * reasons["listed"]) / (mass + 1)
    yield "missed, as always", words.total(missed * (times - hits) / (times + 0.5)) / padded

    expected = 0.3 + 0.7 * np.maximum(reasons["listed"], reasons["in the text"])
    rate = words.total(words.worth) / (words.total(weight * expected) + 1)
    *ends, run = _stretches(words, weight * expected - words.worth / (EDGE_RATE * rate[words.group] + 0.01))
    yield "unexplained end, longer", np.sqrt(np.maximum(*ends))
    yield "unexplained end, longer, share", np.maximum(*ends) / padded
    yield "unexplained end, shorter, share", np.minimum(*ends) / padded
    yield "unexplained run", np.sqrt(run)
    yield "unexplained run, share", run / padded
    sentence = terms.sentence[words.occurrence]
    outer = [
        words.total(words.worth * (sentence == at[words.group])) / (terms.mass[at] + MASS_PADDING)
        for at in (words.first, words.end - 1)
    ]
    yield "weaker outer sentence", np.minimum(*outer)
    yield "sentences", np.log(words.end - words.first)

    number, name = terms.number[term], terms.name[term]
    digits = np.maximum(words.digits - facing.digits, 0).sum(axis=1)
    yield "numbers missed", np.sqrt(np.minimum(words.total(number & (words.strength == 0)), digits))
    yield (
        "long numbers missed",
        np.sqrt(np.minimum(words.total(terms.long_number[term] & (words.strength == 0)), digits)),
    )
    yield "digits missed", np.sqrt(np.minimum(digits, 9))
    yield "numbers inexact", np.sqrt(words.total(number & (words.strength > 0) & (words.strength < 1)))
    yield "names missed", np.sqrt(words.total(name * (1 - hit)))
    yield "names missed, worst", words.most(name * (1 - hit) * reasons["in the text"])
    yield "numbers the same", np.sqrt(words.total(number & (words.strength == 1)))
    yield "spelled the same, share", words.total(weight * (words.strength == 1)) / (mass + 1)

    text, last = words.side, words.end - 1
    blocks = batch.has_blocks[text.doc[last]]
    capitals = text.capitals_before[words.end] - text.capitals_before[words.first]
    yield "capitals, share", np.minimum(capitals / (words.count + 2), 1)
    yield "starts a block", text.starts_block[words.first] & blocks
    yield "ends a block", text.ends_block[last] & blocks
    yield "ends without a mark", text.ending[last] == classes.LETTER
    yield "blocks crossed", np.minimum(text.blocks_before[last] - text.blocks_before[words.first], 2) * blocks


def agreement(batch: Batch, groups: Spans, ordered: Floats, ratio: Floats) -> Features:
    """The features of any groups. `ordered` is the probability of each on the ordered paths."""
    src, tgt, doc = batch.src, batch.tgt, groups.doc
    sides = _Words(src, groups.i, groups.i_end), _Words(tgt, groups.j, groups.j_end)
    yield from _match(batch, *sides)
    lengths = [w.side.length_before[w.end] - w.side.length_before[w.first] + LENGTH_PADDING for w in sides]
    lean = np.log(lengths[0] * ratio[doc] / lengths[1])
    # A copied sentence shows nothing of how the translator works.
    typical = ordered * ~groups.copies(src, tgt)
    # The sides are told apart by their length, so that what is learned holds whichever language says more.
    for (name, left), (_, right) in zip(*(_one_side(batch, sides, n, typical) for n in (0, 1)), strict=True):
        yield f"longer side: {name}", np.where(lean > 0, left, right)
        yield f"shorter side: {name}", np.where(lean > 0, right, left)
        if name in CONFLICTS:
            yield f"both sides: {name}", np.minimum(left, right)
    yield "length", np.log(np.minimum(lengths[0] + lengths[1], 1000))
    yield "length ratio", np.minimum(np.abs(lean), 2)
    uneven = np.minimum(deviation(batch, groups, ratio), 20)
    yield "length deviation", np.log1p(uneven)
    yield "length deviation, beside the usual", np.log1p(uneven / _usual(doc, typical, uneven, 1, USUAL_DEVIATION, 3))
    negated = [w.side.terms.negations_before[w.end] > w.side.terms.negations_before[w.first] for w in sides]
    sure = src.terms.negations_known, tgt.terms.negations_known
    contrary = (negated[0] > negated[1]) * sure[1] ** 2 + (negated[1] > negated[0]) * sure[0] ** 2
    yield "negated, one side", contrary
    yield "negated, one side of few words", 3 * contrary / np.sqrt(sides[0].count + sides[1].count + 4)
    yield "negated, both sides", negated[0] & negated[1]
    yield "copy", groups.copies(src, tgt)
    yield "same ending", src.ending[groups.i_end - 1] == tgt.ending[groups.j_end - 1]
    yield from ((name, np.minimum(values, 3)) for name, values in punctuation(src, tgt, groups))
    yield from gaps(src, tgt, groups)
    yield "blocks", batch.has_blocks[doc]
    yield "block kinds differ", (src.kind[groups.i] != tgt.kind[groups.j]) & batch.has_blocks[doc]

    # How much the lexicon finds in this document's best matches, in order or not, says how much to expect.
    shared, docs = batch.shared, len(src.sizes)
    best = shared.best & (src.hash[shared.i] != tgt.hash[shared.j])
    i, j = shared.i[best], shared.j[best]
    mass = sums(src.doc[i], src.terms.mass[i] + tgt.terms.mass[j], docs)
    yield "document: best matches", np.sqrt((sums(src.doc[i], shared.worth[best], docs) + 5) / (mass + 50))[doc]
    yield "document: size", np.log(np.minimum(np.maximum(src.sizes, tgt.sizes), 200))[doc]
    alone = (side.per_doc(1.0 * (side.block_size == 1)) - 1 for side in (src, tgt))
    yield "document: blocks of one sentence", (sum(alone) / (src.sizes + tgt.sizes) * batch.has_blocks)[doc]
    short = (side.per_doc(1.0 * (side.length < SHORT)) - 1 for side in (src, tgt))
    yield "document: short sentences", (sum(short) / (src.sizes + tgt.sizes))[doc]
    known = [
        side.per_doc(side.terms.per_sentence(side.terms.weight * listed)) / (side.per_doc(side.terms.mass) + 1)
        for side, listed in zip((src, tgt), batch.links.known, strict=True)
    ]
    yield "document: listed, less", np.minimum(*known)[doc]
    yield "document: listed, more", np.maximum(*known)[doc]
