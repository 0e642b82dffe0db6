"""Word translations: those that ship, those learned from the corpus, and the user's own."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints, maxima, offsets, spread, stable_order
from bicrawl_lib.alignment.lexicon import shipped
from bicrawl_lib.alignment.lexicon.learning import learn
from bicrawl_lib.alignment.lexicon.shipped import DATA, KINDS, PIVOT, Kind, frequencies
from bicrawl_lib.alignment.lexicon.word_forms import MEMO_SIZE, Glossary
from bicrawl_lib.alignment.lexicon.word_table import Row, WordTable, numbers_of
from bicrawl_lib.extract.files import read_word_list
from bicrawl_lib.lang.identify import identifier
from bicrawl_lib.lang.languages import Pair, particulars
from bicrawl_lib.lang.words import words

__all__ = ["DATA", "MEMO_SIZE", "Lexicon", "Row", "frequencies", "learn"]

# How many translations `entry` gives.
HANDFUL = 5
# A number is a weak sign of any one of the words that it may stand for.
NUMERAL_STRENGTH = 0.5
# Two words that share only a remote meaning would add time and no evidence.
WEAKEST_THROUGH_PIVOT = 0.15
# A shorter word list is a glossary of terms: most words of any sentence are still unknown.
DICTIONARY_WORDS = 500
SAMPLE_TERMS = 50

_NO_WORDS = WordTable.of(())
# Each round has a new lexicon, and what a glossary has found out about the shipped words holds for all of them.
_glossary = lru_cache(32)(Glossary)


class Linked(NamedTuple):
    """Each link is a place in each of two lists of words, and a strength. Two words may be linked more than once."""

    head: Ints
    tail: Ints
    strength: Floats
    # For each word, the strength of its best translation, in the other list or not.
    heads_known: Floats
    tails_known: Floats


class Lexicon:
    """Translations between comparison forms, each with a strength from 0 to 1.

    Everything is stored in one direction, from the `head` language to the `tail` language, so both orders of a
    pair give the same alignment. `table` translates the head language into the pivot, and `tail_table` the tail
    language, unless that is the pivot itself.
    """

    def __init__(
        self,
        pair: Pair,
        table: WordTable | None = None,
        rows: Iterable[Row] = (),
        tail_table: WordTable | None = None,
        kind: Kind = "dictionary",
    ) -> None:
        self.pair = pair
        self.head, self.tail = _direction(pair)
        self.flipped = self.head != pair.src
        self.kind: Kind = kind if table else "none"
        self._shipped = _glossary(table or _NO_WORDS)
        self._tails = _glossary(tail_table) if table and tail_table else None
        self._well_stocked = self.kind != "none"
        self._add(list(rows))

    def _add(self, rows: list[Row]) -> None:
        self._rows = rows
        added = [(b, a, strength) for a, b, strength in rows] if self.flipped else rows
        guess = bool(rows) and not self._well_stocked
        self._added = Glossary(WordTable.of([*added, *_numerals(self.tail)]), guess)

    @classmethod
    def load(cls, pair: Pair, learned: Iterable[Row] = (), word_list: Path | None = None) -> "Lexicon":
        """The shipped words for this pair, if any, with learned rows and the user's word list."""
        own = _rows_of(read_word_list(word_list, (pair.src, pair.tgt)), pair) if word_list else []
        kinds = [shipped.kind_of(language) for language in _direction(pair)]
        # Two dictionaries that meet in a third language are no better than distilled words.
        kind = min(kinds, key=KINDS.index)
        if kind == "dictionary" and PIVOT not in (pair.src, pair.tgt):
            kind = "distilled"
        head, tail = map(shipped.table, _direction(pair), kinds)
        if tail is None and PIVOT not in (pair.src, pair.tgt):
            head = None
        lexicon = cls(pair, head, [*learned, *own], tail, kind)
        if kind == "none" and min(len({row[side] for row in own}) for side in (0, 1)) >= DICTIONARY_WORDS:
            lexicon.kind = "dictionary"
        return lexicon

    @classmethod
    def distilled(cls, pair: Pair) -> "Lexicon":
        """The distilled words alone, which were learned from no parallel text."""
        head, tail = (shipped.table(language, "distilled") for language in _direction(pair))
        return cls(pair, head, (), tail, "distilled")

    def warm_up(self) -> None:
        for glossary in filter(None, (self._shipped, self._tails)):
            glossary.warm_up()

    def extended(self, rows: Iterable[Row]) -> "Lexicon":
        """A lexicon with these rows as well."""
        lexicon = copy(self)
        lexicon._add([*self._rows, *rows])
        return lexicon

    def entry(self, word: str, language: str, most: int = HANDFUL) -> dict[str, float]:
        """What a word means, best first, in words of the pivot or the tail language: terms that both sides share."""
        if language == self.head:
            found = [*self._shipped.entry(word, most), *self._added.entry(word, most)]
        elif self._tails:
            found = self._tails.entry(word, most)
        else:
            return {}
        best: dict[str, float] = {}
        for translation, strength in sorted(found, key=lambda row: -row[1]):
            if len(best) < most:
                best.setdefault(translation, strength)
        return best

    def links(self, heads: Sequence[str], tails: Sequence[str]) -> Linked:
        """What it has on two lists of distinct words."""
        listed = self._linked_through_pivot(heads, tails) if self._tails else _linked(self._shipped, heads, tails)
        added = _linked(self._added, heads, tails)
        both: list[Any] = [*map(np.append, listed[:3], added[:3]), *map(np.maximum, listed[3:], added[3:])]
        return Linked(*both)

    def _pivots(self, tails: Sequence[str]) -> tuple[Ints, Ints, Floats]:
        """As `Glossary.rows`. A word that only the pivot has, such as a name, stands for itself."""
        assert self._tails
        place, pivot, strength = self._tails.rows(tails)
        itself = numbers_of(tails, self._tails.table.tail_numbers)
        names = np.flatnonzero((itself >= 0) & (numbers_of(tails, self._tails.table.heads) < 0))
        return np.append(place, names), np.append(pivot, itself[names]), np.append(strength, np.ones(len(names)))

    def _linked_through_pivot(self, heads: Sequence[str], tails: Sequence[str]) -> Linked:
        (a, pivot, strength), (b, tail_pivot, tail_strength) = self._shipped.rows(heads), self._pivots(tails)
        counts = np.bincount(tail_pivot, minlength=len(self._shipped.table.tails))
        left, right = spread(offsets(counts)[pivot], counts[pivot])
        right = stable_order(tail_pivot)[right]
        joint = _through_pivot(strength[left], tail_strength[right])
        kept = joint >= WEAKEST_THROUGH_PIVOT
        reach = _through_pivot(tail_strength, self._shipped.table.best_of_tail[tail_pivot])
        known = maxima(a, strength, len(heads)), maxima(b, reach, len(tails))
        return Linked(a[left[kept]], b[right[kept]], joint[kept], *known)


def _through_pivot(one: Floats, other: Floats) -> Floats:
    """Between the product and its root: the best of those on TICO-19."""
    return (one * other) ** 0.75


def _linked(glossary: Glossary, heads: Sequence[str], tails: Sequence[str]) -> Linked:
    """What one glossary has on them."""
    (a, tail, strength), table = glossary.rows(heads), glossary.table
    places, numbers = np.full(len(table.tails) + 1, -1), numbers_of(tails, table.tail_numbers)
    places[numbers] = np.arange(len(tails))
    b = places[tail]
    found = np.flatnonzero(b >= 0)
    return Linked(a[found], b[found], strength[found], maxima(a, strength, len(heads)), table.best_of_tail[numbers])


def _direction(pair: Pair) -> list[str]:
    return sorted((pair.src, pair.tgt), key=lambda language: (language == PIVOT, language))


def _numerals(language: str) -> list[Row]:
    names = particulars(language).numerals
    return [(number, word, NUMERAL_STRENGTH) for number in names for word in words(" ".join(names[number]), language)]


def _is_swapped(terms: Sequence[tuple[str, str]], pair: Pair) -> bool:
    """Whether the first column holds the pair's second language."""
    sample = terms[:: len(terms) // SAMPLE_TERMS + 1]
    left, right = (identifier(pair).language(" ".join(term[column] for term in sample)) for column in (0, 1))
    return (left == pair.tgt) + (right == pair.src) > (left == pair.src) + (right == pair.tgt)


def _rows_of(terms: Sequence[tuple[str, str]], pair: Pair) -> list[Row]:
    """Link the words of each term to the words of its translation, more weakly the longer both are."""
    rows = []
    for left, right in [(b, a) for a, b in terms] if _is_swapped(terms, pair) else terms:
        src, tgt = words(left, pair.src), words(right, pair.tgt)
        rows += [(a, b, 1 / min(len(src), len(tgt))) for a in src for b in tgt]
    return rows
