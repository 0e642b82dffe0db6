"""Which words of two documents may translate each other, and how much it says when they meet."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from bicrawl_lib.mining.alignment.terms import Terms, surprise
from bicrawl_lib.mining.arrays import Floats, Ints, offsets, run_starts, spread, stable_order, sums
from bicrawl_lib.mining.lexicon import MEMO_SIZE, Lexicon

# Words that begin alike for this many letters may be cognates, if that is at least half of each.
COGNATE_LETTERS = 4
COGNATE_STRENGTH = 0.9
# A beginning that more words than this share singles out none of them, and comparing all would take too long.
MOST_COGNATES = 300
# 150万 and 1.5 million share only their significant digits.
SAME_DIGITS_STRENGTH = 0.6
# Sounds that alphabetic languages spell in different ways.
_SPELLINGS = (("k", "c"), ("z", "c"), ("ph", "f"), ("th", "t"), ("y", "i"))
_ALPHABETS = ("LATIN", "GREEK", "CYRILLIC")


class Links:
    """Pairs of terms that may be translations, in order of `tgt`, each with its worth as evidence for either term."""

    def __init__(self, left: Terms, right: Terms, lexicon: Lexicon) -> None:
        a, b, strength, listed = _word_links(left, right, lexicon)
        starts = offsets(np.bincount(b, minlength=len(right.words)))
        term, link = spread(starts[right.word], np.diff(starts)[right.word] * right.telling)
        terms = np.zeros((left.docs, len(left.words)), dtype=np.int32)
        terms[left.doc, left.word] = np.arange(1, len(left.word) + 1) * left.telling
        other = terms[right.doc[term], a[link]]
        found = np.flatnonzero(other)
        self.src, self.tgt, link = other[found].astype(np.int64) - 1, term[found], link[found]
        self.strength = strength[link]
        self.verbatim = (self.strength == 1) & left.latin[self.src] & right.latin[self.tgt]

        # A term with many or common translations finds one by chance.
        frequency = left.frequency[self.src], right.frequency[self.tgt]
        chances = (
            sums(self.src, self.strength * frequency[1], len(left.word))[self.src],
            sums(self.tgt, self.strength * frequency[0], len(right.word))[self.tgt],
        )
        least = (frequency[0] + frequency[1]) / 2
        self.worth = [self.strength * surprise(np.maximum(chance, least)) for chance in chances]
        self.listed_mass = left.per_sentence(left.weight * listed[left.word])
        """The part of each source sentence's mass that the lexicon has translations for."""


def _word_links(left: Terms, right: Terms, lexicon: Lexicon) -> tuple[Ints, Ints, Floats, Floats]:
    """As `Lexicon.links`, with words that are spelled alike. Each link is there once, in order of target word."""
    a, b, strength, listed = lexicon.links(left.words, right.words)
    alike = np.array(list(_spelled_alike(left, right))).reshape(-1, 3)
    a, b = (np.concatenate([known, alike[:, column].astype(np.int64)]) for column, known in enumerate((a, b)))
    key = b * len(left.words) + a
    order = stable_order(key)
    starts = run_starts(key[order])
    return (
        a[order[starts]],
        b[order[starts]],
        np.maximum.reduceat(np.append(strength, alike[:, 2])[order], starts),
        listed,
    )


def _spelled_alike(left: Terms, right: Terms) -> Iterator[tuple[int, int, float]]:
    for word in left.vocabulary.keys() & right.vocabulary.keys():
        yield left.vocabulary[word], right.vocabulary[word], 1.0
    # Within another script, a Latin word is copied as it is, so only numbers are left to compare.
    alphabetic = not (left.other_script or right.other_script)
    similar: dict[str, list[tuple[int, str]]] = {}
    for word in left.words if alphabetic else filter(str.isdigit, left.words):
        key, plain = _spelling(word)
        if key:
            similar.setdefault(key, []).append((left.vocabulary[word], plain))
    for word in right.words if alphabetic else filter(str.isdigit, right.words):
        (key, other), b = _spelling(word), right.vocabulary[word]
        candidates = similar.get(key, ())
        for a, plain in candidates if len(candidates) <= MOST_COGNATES else ():
            if key.isdigit():
                yield a, b, SAME_DIGITS_STRENGTH
            elif (share := _common_share(plain, other)) >= 0.5:
                yield a, b, COGNATE_STRENGTH * share


def _common_share(word: str, other: str) -> float:
    """How much of the longer word the two begin alike."""
    same = 0
    for letter, other_letter in zip(word, other, strict=False):
        if letter != other_letter:
            break
        same += 1
    return same / max(len(word), len(other))


@lru_cache(MEMO_SIZE)
def _spelling(word: str) -> tuple[str, str]:
    """The key under which a word's cognates are found, if it can have any, and its plainest spelling."""
    if word.isdigit():
        return word.rstrip("0"), word
    if not word.isascii():
        if len(word) < COGNATE_LETTERS or not unicodedata.name(word[0], "").startswith(_ALPHABETS):
            return "", word
        word = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    for spelling, plain in _SPELLINGS:
        word = word.replace(spelling, plain)
    return (word[:COGNATE_LETTERS] if len(word) >= COGNATE_LETTERS else ""), word
