"""Which words of two documents may translate each other, and how much it says when they meet."""

import numpy as np

from bicrawl_lib.alignment.arrays import offsets, run_starts, spread, stable_order, sums
from bicrawl_lib.alignment.lexicon.translations import Lexicon, Linked
from bicrawl_lib.alignment.lexicon.word_table import numbers_of
from bicrawl_lib.alignment.model.spelling import Found, spelled_alike
from bicrawl_lib.alignment.model.terms import Terms, surprise

# Only words that are spelled the same are linked at full strength.
STRONGEST_LISTED = 0.99


class Links:
    """Pairs of terms that may be translations, in order of `tgt`, each with its worth as evidence for either term."""

    def __init__(self, left: Terms, right: Terms, lexicon: Lexicon) -> None:
        linked = lexicon.links(left.words, right.words)
        found = _listed(left, right, linked), *spelled_alike(left, right)
        a, b, strength = map(np.concatenate, zip(*found, strict=True))
        key = b * len(left.word) + a
        order = stable_order(key)
        starts = run_starts(key[order])
        self.src, self.tgt = a[order[starts]], b[order[starts]]
        self.strength = np.maximum.reduceat(strength[order], starts)
        self.verbatim = self.strength == 1

        # A term with many or common translations finds one by chance.
        frequency = left.frequency[self.src], right.frequency[self.tgt]
        chances = (
            sums(self.src, self.strength * frequency[1], len(left.word))[self.src],
            sums(self.tgt, self.strength * frequency[0], len(right.word))[self.tgt],
        )
        least = (frequency[0] + frequency[1]) / 2
        self.worth = [self.strength * surprise(np.maximum(chance, least)) for chance in chances]
        self.known = linked.heads_known[left.word], linked.tails_known[right.word]
        """For the terms of each side, the strength of their best translation, in the other text or not."""
        self.listed_mass = left.per_sentence(left.weight * self.known[0])
        """The part of each source sentence's mass that the lexicon has translations for."""


def _listed(left: Terms, right: Terms, linked: Linked) -> Found:
    """The terms that the lexicon links, and those that are spelled the same."""
    a, b, strength = linked[:3]
    twin = numbers_of(right.words, left.vocabulary)
    same = np.flatnonzero(twin >= 0)
    a, b = np.append(a, twin[same]), np.append(b, same)
    strength = np.append(np.minimum(strength, STRONGEST_LISTED), np.ones(len(same)))

    starts = offsets(np.bincount(b, minlength=len(right.words)))
    term, at = spread(starts[right.word], np.diff(starts)[right.word] * right.telling)
    link = stable_order(b)[at]
    terms = np.zeros((left.docs, len(left.words)), dtype=np.int32)
    terms[left.doc, left.word] = np.arange(1, len(left.word) + 1) * left.telling
    other = terms[right.doc[term], a[link]]
    found = np.flatnonzero(other)
    return other[found].astype(np.int64) - 1, term[found], strength[link[found]]
