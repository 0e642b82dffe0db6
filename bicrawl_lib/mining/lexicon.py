"""Word translations: those that ship, those learned from the corpus, and the user's own."""

import json
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from bicrawl_lib.mining.arrays import Floats, Ints, maxima
from bicrawl_lib.mining.learning import learn
from bicrawl_lib.mining.word_table import Row, WordTable, numbers_of
from bicrawl_lib.text.files import read_word_list
from bicrawl_lib.text.languages import Pair, particulars
from bicrawl_lib.text.words import words

__all__ = ["Lexicon", "Row", "learn"]

DATA = Path(__file__).with_name("data")

# How many translations `translations` gives.
HANDFUL = 5
# The share of its strength that the translation of a part keeps for the whole word. Best of 0.4 to 0.9 on the novels.
PART_STRENGTH = 0.8
# Chinese and Khmer dictionaries have few words longer than this.
LONGEST_PART = 12
# A number is a weak sign of any one of the words that it may stand for.
NUMERAL_STRENGTH = 0.5
# Dozens of rare words share each English gloss. Those in common use should come first among its translations.
RARE_HEAD_WEIGHT = 0.5
# Distinct words whose parts and translations are remembered: more than a round of crawling meets.
MEMO_SIZE = 200_000


class Lexicon:
    """Translations between comparison forms, each with a strength from 0 to 1.

    The shipped tables translate into English, so everything is stored in that direction: from the `head` language
    to the `tail` language. Both orders of a pair thus give the same alignment.
    """

    def __init__(self, pair: Pair, shipped: WordTable | None = None, rows: Iterable[Row] = ()) -> None:
        self.pair = pair
        self.head, self.tail = _direction(pair)
        self.flipped = self.head != pair.src
        self.has_dictionary = bool(shipped)
        self._shipped = shipped or WordTable.of(())
        self._rows = list(rows)
        added = [(b, a, strength) for a, b, strength in self._rows] if self.flipped else self._rows
        self._added = WordTable.of([*added, *_numerals(self.tail)])
        self._parts = lru_cache(MEMO_SIZE)(self._find_parts)
        self._translations = lru_cache(MEMO_SIZE)(self._find_translations)

    @classmethod
    def load(cls, pair: Pair, learned: Iterable[Row] = (), word_list: Path | None = None) -> "Lexicon":
        """The shipped words for this pair, if any, with learned rows and the user's word list."""
        own = _rows_of(read_word_list(word_list, (pair.src, pair.tgt)), pair) if word_list else []
        return cls(pair, _shipped_table(*_direction(pair)), [*learned, *own])

    def extended(self, rows: Iterable[Row]) -> "Lexicon":
        """A lexicon with these rows as well."""
        return Lexicon(self.pair, self._shipped if self.has_dictionary else None, [*self._rows, *rows])

    def translations(self, src_word: str) -> Sequence[tuple[str, float]]:
        """The best few translations of a word of the pair's first language, best first."""
        return self._translations(src_word)

    def entry(self, word: str, most: int = HANDFUL) -> dict[str, float]:
        """The best translations of a word of the head language, best first."""
        shipped = self._shipped.entry
        parts = [(tail, PART_STRENGTH * s) for part in self._parts(word) for tail, s in shipped(part, most)]
        return _best_first([*shipped(word, most), *self._added.entry(word, most), *parts], most)

    def links(self, heads: Sequence[str], tails: Sequence[str]) -> tuple[Ints, Ints, Floats, Floats]:
        """As `WordTable.links`, over all that is known. Two words may be linked more than once."""
        listed = numbers_of(heads, self._shipped.heads)
        unlisted = np.flatnonzero(listed < 0).tolist() if self.has_dictionary else []
        compounds = [(n, part) for n in unlisted for part in self._parts(heads[n])]
        whole = np.append(np.arange(len(heads)), np.array([n for n, _ in compounds], dtype=np.int64))
        share = np.repeat([1, PART_STRENGTH], [len(heads), len(compounds)])
        listed = np.append(listed, numbers_of((part for _, part in compounds), self._shipped.heads))
        a, b, strength, best = self._shipped.links(listed, tails)
        added = self._added.links(numbers_of(heads, self._added.heads), tails)
        return (
            np.concatenate([whole[a], added[0]]),
            np.concatenate([b, added[1]]),
            np.concatenate([strength * share[a], added[2]]),
            np.maximum(maxima(whole, best * share, len(heads)), added[3]),
        )

    def _find_parts(self, word: str) -> list[str]:
        """The longest listed words that an unlisted word is made of."""
        listed = self._shipped.heads
        if word.isascii() or not listed or word in listed:
            return []
        # One letter is a word only in a script whose letters are that rich.
        shortest = 1 if particulars(self.head).wide_letter > 1 else 2
        parts, start = [], 0
        while start < len(word):
            end = min(len(word), start + LONGEST_PART)
            while end > start and word[start:end] not in listed:
                end -= 1
            if end - start >= shortest:
                parts.append(word[start:end])
            start = max(end, start + 1)
        return parts

    def _find_translations(self, word: str) -> list[tuple[str, float]]:
        if self.flipped:
            found = _best_first([row for table in self._inverted for row in table.entry(word, HANDFUL)], HANDFUL)
        else:
            found = self.entry(word)
        return list(found.items())

    @cached_property
    def _inverted(self) -> tuple[WordTable, WordTable]:
        common = frequencies(self.head)
        weights = np.array([1 if word in common else RARE_HEAD_WEIGHT for word in self._shipped.heads])
        return self._shipped.inverted(weights), self._added.inverted(np.ones(len(self._added.heads)))


def _best_first(translations: list[tuple[str, float]], most: int) -> dict[str, float]:
    best: dict[str, float] = {}
    for translation, strength in sorted(translations, key=lambda row: -row[1]):
        if len(best) < most:
            best.setdefault(translation, strength)
    return best


def _direction(pair: Pair) -> list[str]:
    return sorted((pair.src, pair.tgt), key=lambda language: (language == "en", language))


@cache
def _shipped_table(head: str, tail: str) -> WordTable | None:
    path = DATA / f"{head}-{tail}.npz"
    return WordTable.read(path) if path.exists() else None


@cache
def frequencies(language: str) -> dict[str, float]:
    """The share of running text that each common word of a language takes, where that is known."""
    path = DATA / f"{language}.per-million.json"
    return {word: count / 1e6 for word, count in json.loads(path.read_bytes()).items()} if path.exists() else {}


def _numerals(language: str) -> list[Row]:
    names = particulars(language).numerals
    return [(number, word, NUMERAL_STRENGTH) for number in names for word in words(" ".join(names[number]), language)]


def _rows_of(terms: Sequence[tuple[str, str]], pair: Pair) -> list[Row]:
    """Link the words of each term to the words of its translation, more weakly the longer both are."""
    # With English on one side, the letters show which column is which.
    lead = sum(left.isascii() - right.isascii() for left, right in terms)
    swapped = (lead > 0 and pair.tgt == "en") or (lead < 0 and pair.src == "en")
    rows = []
    for left, right in [(b, a) for a, b in terms] if swapped else terms:
        src, tgt = words(left, pair.src), words(right, pair.tgt)
        rows += [(a, b, 1 / min(len(src), len(tgt))) for a in src for b in tgt]
    return rows
