"""Choosing the groups from a search, and the chance that each is right."""

from bisect import bisect_left

import numpy as np

from bicrawl_lib.mining.alignment.features import Features
from bicrawl_lib.mining.alignment.search import Search, Weights, weigh
from bicrawl_lib.mining.arrays import Floats, Ints, stable_order, sums

# A group less likely than this is left unpaired. It is low since a lone line is as wrong as a wrong group.
LEAST_PROBABILITY = 0.03
# How many groups on each side make up a group's surroundings.
NEIGHBOURS = 3
# The log odds of 0.999: the training documents are too few to show more.
SUREST = 6.9


def choose(search: Search) -> Ints:
    """The likeliest groups that don't overlap or cross, in order."""
    groups, probability = search.groups, search.probability
    # Groups with more than half the probability can't conflict.
    sure = np.flatnonzero(probability > 0.501)
    sure = sure[stable_order(groups.i[sure])]
    doubtful = np.flatnonzero((probability <= 0.501) & (probability > LEAST_PROBABILITY))
    doubtful = doubtful[np.argsort(-probability[doubtful].round(6), kind="stable")]

    def spans(chosen: Ints) -> list[tuple[int, ...]]:
        return list(
            zip(
                *(x[chosen].tolist() for x in (groups.i, groups.j, groups.i_end, groups.j_end)),
                chosen.tolist(),
                strict=True,
            )
        )

    kept = spans(sure)
    for span in spans(doubtful):
        at = bisect_left(kept, span)
        follows = at == 0 or (kept[at - 1][2] <= span[0] and kept[at - 1][3] <= span[1])
        if follows and (at == len(kept) or (span[2] <= kept[at][0] and span[3] <= kept[at][1])):
            kept.insert(at, span)
    return np.array([span[4] for span in kept], dtype=np.int64)


def confidence_features(search: Search, chosen: Ints) -> Features:
    """What tells whether a chosen group is right: its own evidence, its neighbours' and its document's."""
    batch, groups, seen = search.batch, search.groups, search.evidence
    doc, docs = groups.doc[chosen], len(batch.src.sizes)
    probability = np.clip(search.probability[chosen], 1e-4, 1 - 1e-4)
    odds = np.log(probability / (1 - probability))
    copy = seen.copy[chosen]
    own = 1.0 * ~copy
    worth, mass = seen.worth[chosen] * own, seen.mass[chosen] * own

    def around(values: Floats) -> Floats:
        total = np.zeros(len(values))
        for step in range(1, NEIGHBOURS + 1):
            same = doc[step:] == doc[:-step]
            total[step:] += values[:-step] * same
            total[:-step] += values[step:] * same
        return total

    # What sentences that are near each other but unpaired share is what the subject alone explains.
    others = (groups.m + groups.n == 2) * (1 - search.probability)
    chance = (
        (sums(groups.doc, others * seen.worth * ~seen.copy, docs) + 0.5)
        / (sums(groups.doc, others * seen.mass, docs) + 50)
    )[doc]
    usual = (sums(doc, worth, docs) / (sums(doc, mass, docs) + 20))[doc]
    nearby = (around(worth) + worth) / (around(mass) + mass + 20)
    count = sums(doc, own, docs)[doc]
    shorter = np.minimum(batch.src.sizes, batch.tgt.sizes)[doc] - sums(doc, copy, docs)[doc]
    yield "pair", np.ones(len(chosen))
    yield "odds", odds
    yield "probability", probability
    yield "copy", copy
    yield "merged", groups.m[chosen] + groups.n[chosen] > 2
    yield "blocks", seen.blocks[chosen]
    yield "length deviation", seen.deviation[chosen]
    yield "length deviation of the document", ((sums(doc, seen.deviation[chosen] * own, docs)[doc] + 3) / (count + 2))
    yield "neighbours' probability", (around(probability * own) + 0.5) / (around(own) + 1)
    yield "document's probability", (sums(doc, probability * own, docs)[doc] + 0.5) / (count + 1)
    yield "share of the document paired", count / np.maximum(shorter, 1)
    likely = sums(doc, probability * own, docs)[doc] - probability * own
    yield "share of the rest likely paired", np.log((likely + 0.2) / np.maximum(shorter - 1, 0.2).clip(likely + 0.2))
    yield "pairs in the document", np.log1p(np.minimum(count, 30))
    yield "translation ratio", np.sqrt(seen.share[chosen])
    yield "translation ratio nearby", np.sqrt(nearby)
    yield "translation ratio of the document", np.sqrt(usual)
    yield "translation ratio by chance", np.sqrt(chance)
    yield "words sought", np.log1p(mass) / 4


def confidence(search: Search, chosen: Ints, weights: Weights) -> Floats:
    """The calibrated probability that each chosen group is exactly right."""
    odds = np.clip(weigh(confidence_features(search, chosen), weights), -SUREST, SUREST)
    return np.asarray(1 / (1 + np.exp(-odds)))
