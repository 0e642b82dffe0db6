"""Looking up one language's words in a table that may list only another form of them, or their parts."""

from bisect import bisect
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints
from bicrawl_lib.alignment.lexicon.word_table import WordTable, numbers_of

# The most of its strength that the translation of a part keeps for the whole word. Best of 0.4 to 0.9 on the novels.
PART_STRENGTH = 0.8
# Dictionaries have few words longer than this, and what is much longer is no word.
LONGEST_PART = 12
LONGEST_WORD = 40
# Distinct words whose parts and translations are remembered: more than a round of crawling meets.
MEMO_SIZE = 200_000
# A part that is this share of an ordinary word's length means something; by chance, any word has shorter ones.
SHORTEST_PART = 0.45
# From this share on, a part says as much as it can.
WHOLE_PART = 0.7
# Two words may be forms of one if they begin alike for this share of the longer.
KIN = 0.5
# Prefixes may take up this share of an ordinary word.
PREFIX = 0.35

Parts = list[tuple[int, float]]
"""The numbers of listed words, and how much each says about the word that was looked up."""


def _alike(word: str, other: str) -> int:
    """For how many letters two words begin alike."""
    same = 0
    for letter, other_letter in zip(word, other, strict=False):
        if letter != other_letter:
            break
        same += 1
    return same


class Glossary:
    """A table, and with `guess` the nearest that it has to each word that it lacks."""

    def __init__(self, table: WordTable, guess: bool = True) -> None:
        self.table, self._guess = table, guess and bool(table.heads)
        self._guessed: dict[str, Parts] = {}
        self.entry = lru_cache(MEMO_SIZE)(self._entry)

    def warm_up(self) -> None:
        """Do now what the first unlisted word would have to wait for."""
        if self._guess:
            _ = self._sorted, self._usual

    def _entry(self, word: str, most: int) -> list[tuple[str, float]]:
        """The strongest translations of a word, or of each of its parts."""
        if word in self.table.heads or not self._guess:
            return self.table.entry(word, most)
        parts = ((self._heads[head], share) for head, share in self._parts(word))
        return [(tail, share * strength) for part, share in parts for tail, strength in self.table.entry(part, most)]

    def rows(self, words: Sequence[str]) -> tuple[Ints, Ints, Floats]:
        """All translations of these words: a place among them, a number in the table's tails, and a strength."""
        place, head, share = self._find(words)
        row, tail, strength = self.table.rows(head)
        return place[row], tail, strength * share[row]

    def _find(self, words: Sequence[str]) -> tuple[Ints, Ints, Floats]:
        head = numbers_of(words, self.table.heads)
        listed, unlisted = np.flatnonzero(head >= 0), np.flatnonzero((head < 0) & self._guess)
        parts = [self._parts(words[place]) for place in unlisted.tolist()]
        guessed = np.fromiter(chain.from_iterable(chain.from_iterable(parts)), float).reshape(-1, 2)
        return (
            np.append(listed, np.repeat(unlisted, np.fromiter(map(len, parts), np.int64))),
            np.append(head[listed], guessed[:, 0].astype(np.int64)),
            np.append(np.ones(len(listed)), guessed[:, 1]),
        )

    @cached_property
    def _heads(self) -> list[str]:
        return list(self.table.heads)

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._heads)

    @cached_property
    def _usual(self) -> tuple[float, bool]:
        """The length of an ordinary word, and whether the language is written in Latin letters."""
        sample = self._heads[:: len(self._heads) // 500 + 1]
        return sum(map(len, sample)) / len(sample), 10 * sum(map(str.isascii, sample)) > len(sample)

    def _parts(self, word: str) -> Parts:
        parts = self._guessed.get(word)
        if parts is None:
            if len(self._guessed) > MEMO_SIZE:
                self._guessed.clear()
            foreign = word.isdigit() or len(word) > LONGEST_WORD or (word.isascii() and not self._usual[1])
            parts = self._guessed[word] = [] if foreign else self._find_parts(word)
        return parts

    def _find_parts(self, word: str) -> Parts:
        """The longest listed word inside this one, the same of what remains, and its kin, behind any prefix."""
        numbers, usual = self.table.heads, self._usual[0]
        shortest, whole = max(round(SHORTEST_PART * usual), 1), WHOLE_PART * usual
        found, rest, longest = [], [word], 0
        while rest:
            text = rest.pop()
            if part := self._longest(text, shortest):
                found.append((numbers[part], PART_STRENGTH * min(len(part) / whole, 1)))
                longest = max(longest, len(part))
                rest += [left for left in text.split(part, 1) if len(left) >= shortest]
        for text in (word[start:] for start in range(min(round(PREFIX * usual), len(word) - shortest - 1) + 1)):
            at = bisect(self._sorted, text)
            same, kin = max((_alike(text, kin), kin) for kin in self._sorted[max(at - 1, 0) : at + 1])
            if max(shortest, longest - 1) < same < len(kin) and same >= KIN * max(len(word), len(kin)):
                found.append((numbers[kin], PART_STRENGTH * min(same / whole, 1)))
                longest = same + 1
        return found

    def _longest(self, text: str, shortest: int) -> str | None:
        listed = self.table.heads
        for size in range(min(len(text), LONGEST_PART), shortest - 1, -1):
            for start in range(len(text) - size + 1):
                if text[start : start + size] in listed:
                    return text[start : start + size]
        return None
