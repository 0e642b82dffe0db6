"""Terms and their translations: phrases that stand in the same sentence pairs, and whose words agree."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bicrawl_lib.alignment.lexicon.phrases import GRAMMAR, SAMPLE, Phrases
from bicrawl_lib.alignment.lexicon.shipped import frequencies
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.lang.words import comparison_key, words

# Dice's coefficient: the share of two phrases' sentences that they have in common.
LEAST_DICE = 0.4
# A phrase's rivals are those that come this close to its best.
RIVALS = 0.75
# The lexicon's strength from which a word counts as wholly translated.
FULL_LINK = 0.3
LEAST_SCORE = 0.45
# A word that is commoner than this in the language at large is no term.
EVERYDAY = 0.0005
# A phrase is only a piece of a longer term if that has this share of its sentences.
PIECE = 0.8
# In the order of terms, one that scores 0.85 counts as half as frequent as a sure one.
SURENESS = 4
EXAMPLE_LETTERS = 100
PHRASES_AT_ONCE = 2000


class Term(NamedTuple):
    src: str
    tgt: str
    pairs: int  # the sentence pairs that have both
    score: float
    src_example: str
    tgt_example: str


class _Match(NamedTuple):
    score: float
    texts: tuple[str, str]
    sentences: frozenset[int]


def _candidates(src: Phrases, tgt: Phrases, least: int) -> Iterator[tuple[int, int, float]]:
    parts, right = [], tgt.matrix.tocsr()
    for start in range(0, len(src.counts), PHRASES_AT_ONCE):
        both = (src.matrix[:, start : start + PHRASES_AT_ONCE].T @ right).tocoo()
        dice = 2 * both.data / (src.counts[both.row + start] + tgt.counts[both.col])
        kept = (both.data >= least) & (dice >= LEAST_DICE)
        parts.append((both.row[kept] + start, both.col[kept], dice[kept]))
    a, b, dice = map(np.concatenate, zip(*parts, strict=True))
    best = np.zeros(len(src.counts)), np.zeros(len(tgt.counts))
    np.maximum.at(best[0], a, dice)
    np.maximum.at(best[1], b, dice)
    close = dice >= RIVALS * np.maximum(best[0][a], best[1][b])
    return zip(a[close].tolist(), b[close].tolist(), dice[close].tolist(), strict=True)


class _Meanings:
    """How far the words of two phrases translate each other."""

    def __init__(self, lexicon: Lexicon, src: Sequence[str], tgt: Sequence[str]) -> None:
        pair = lexicon.pair
        self.common = frequencies(pair.src), frequencies(pair.tgt)
        self.words = [{text: words(text, code) for text in side} for side, code in ((src, pair.src), (tgt, pair.tgt))]
        left, right = (sorted({word for its in side.values() for word in its}) for side in self.words)
        heads, tails, strengths, *_ = lexicon.links(right, left) if lexicon.flipped else lexicon.links(left, right)
        a, b = (tails, heads) if lexicon.flipped else (heads, tails)
        self.links = defaultdict[tuple[str, str], float](float, {(word, word): 1 for word in left})
        for i, j, strength in zip(a.tolist(), b.tolist(), strengths.tolist(), strict=True):
            self.links[left[i], right[j]] = max(self.links[left[i], right[j]], min(strength / FULL_LINK, 1))

    def agreement(self, src: str, tgt: str) -> float:
        """From 0 to 1, for the side that is translated less. Grammar counts for little."""
        sides = self.words[0][src], self.words[1][tgt]
        table = [[self.links.get((a, b), 0) for b in sides[1]] for a in sides[0]]
        shares = []
        for side, common, rows in zip(sides, self.common, (table, zip(*table, strict=True)), strict=True):
            weights = [0.2 if common.get(word, 0) > GRAMMAR else 1 for word in side]
            shares.append(
                sum(w * max(row, default=0) for w, row in zip(weights, rows, strict=False)) / (sum(weights) or 1)
            )
        return min(shares)


def _matches(src: Phrases, tgt: Phrases, lexicon: Lexicon, least: int) -> Iterator[_Match]:
    """Each phrase is matched once, the surest first."""
    candidates = list(_candidates(src, tgt, least))
    texts = [
        {phrase: side.spelling(side.places(phrase)) for phrase in phrases}
        for side, phrases in ((src, {a for a, _, _ in candidates}), (tgt, {b for _, b, _ in candidates}))
    ]
    meanings = _Meanings(lexicon, list(texts[0].values()), list(texts[1].values()))
    scored = []
    for a, b, dice in candidates:
        # The more often two phrases meet, the less they need the lexicon's word for it.
        trust = 0.8 * (1 - 2.5 / math.sqrt(min(src.counts[a], tgt.counts[b]) + 6.25))
        score = math.sqrt(dice) * (trust * dice + (1 - trust) * meanings.agreement(texts[0][a], texts[1][b]))
        scored.append((score, len(texts[0][a]) + len(texts[1][b]), a, b))
    taken: tuple[set[int], set[int]] = set(), set()
    for score, _, a, b in sorted(scored, reverse=True):
        if score >= LEAST_SCORE and a not in taken[0] and b not in taken[1]:
            taken[0].add(a)
            taken[1].add(b)
            left, right = src.places(a), tgt.places(b)
            both = sorted(left.keys() & right.keys())
            spelt = (
                src.spelling(src.completed({row: left[row] for row in both})),
                tgt.spelling(tgt.completed({row: right[row] for row in both})),
            )
            yield _Match(score, spelt, frozenset(both))


def _without_pieces(matches: Sequence[_Match]) -> Iterator[_Match]:
    keys = [[comparison_key(text) for text in match.texts] for match in matches]
    by_sentence = defaultdict[int, list[int]](list)
    for at, match in enumerate(matches):
        for row in match.sentences:
            by_sentence[row].append(at)
    for at, match in enumerate(matches):
        beside = {other for row in sorted(match.sentences)[:5] for other in by_sentence[row]} - {at}
        holding = (other for other in beside if any(map(str.__contains__, keys[other], keys[at])))
        longer = (
            matches[other] for other in holding if (len("".join(keys[other])), -other) > (len("".join(keys[at])), -at)
        )
        if all(len(match.sentences & other.sentences) < PIECE * len(match.sentences) for other in longer):
            yield match


def find_terms(pairs: Sequence[tuple[str, str]], lexicon: Lexicon, least: int = 3) -> list[Term]:
    """Those that are in at least `least` of the sentence pairs, the frequent and sure ones first."""
    src = Phrases([text for text, _ in pairs], lexicon.pair.src, least)
    tgt = Phrases([text for _, text in pairs], lexicon.pair.tgt, least)
    if not (len(src.counts) and len(tgt.counts)):
        return []
    terms = []
    for score, (left, right), sentences in _without_pieces(list(_matches(src, tgt, lexicon, least))):
        everyday = (
            max(src.frequency(left), tgt.frequency(right)) > EVERYDAY
            and min(src.frequency(left), tgt.frequency(right)) > EVERYDAY / 2
        )
        if comparison_key(left) != comparison_key(right) and not everyday:
            example = min(
                (pairs[row] for row in sorted(sentences)[:SAMPLE]),
                key=lambda its: (left not in its[0], right not in its[1], abs(len(its[0] + its[1]) - EXAMPLE_LETTERS)),
            )
            terms.append(Term(left, right, len(sentences), round(score, 2), *example))
    return sorted(terms, key=lambda term: (-term.pairs * term.score**SURENESS, term.src))
