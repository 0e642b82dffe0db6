"""Word translations as arrays, which load in milliseconds and are looked up a vocabulary at a time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from pathlib import Path

import numpy as np

from bicrawl_lib.mining.arrays import Floats, Ints, offsets, spread

Row = tuple[str, str, float]
"""A word, a translation, and the strength of their link, from 0 to 1."""


def numbers_of(words: Iterable[str], numbers: Mapping[str, int]) -> Ints:
    """The number of each word, or -1."""
    return np.fromiter(map(numbers.get, words, repeat(-1)), np.int64)


@dataclass(frozen=True)
class WordTable:
    """The translations of head word `h` are rows `starts[h]` to `starts[h + 1]`, strongest first."""

    heads: dict[str, int]
    tails: list[str]
    starts: Ints
    tail: Ints
    percent: Ints

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "WordTable":
        """A table of these rows."""
        heads: dict[str, int] = {}
        tails: dict[str, int] = {}
        numbered = [
            (heads.setdefault(a, len(heads)), tails.setdefault(b, len(tails)), round(100 * s)) for a, b, s in rows
        ]
        head, tail, percent = np.array(numbered, dtype=np.int32).reshape(-1, 3).T
        order = np.lexsort((-percent, head))
        return cls(heads, list(tails), offsets(np.bincount(head)), tail[order], percent[order].astype(np.uint8))

    @classmethod
    def read(cls, path: Path) -> "WordTable":
        """Load what `write` saved."""
        with np.load(path) as saved:
            heads, tails = (saved[name].tobytes().decode().split("\n") for name in ("heads", "tails"))
            numbered = dict(zip(heads, range(len(heads)), strict=True))
            return cls(numbered, tails, offsets(saved["sizes"]), saved["tail"], saved["percent"])

    def write(self, path: Path) -> None:
        """Save the table, compressed."""
        heads, tails = (np.frombuffer("\n".join(words).encode(), np.uint8) for words in (self.heads, self.tails))
        sizes = np.diff(self.starts).astype(np.uint16)
        np.savez_compressed(path, heads=heads, tails=tails, sizes=sizes, tail=self.tail, percent=self.percent)

    def entry(self, word: str, most: int) -> list[tuple[str, float]]:
        """The strongest translations of one word."""
        head = self.heads.get(word)
        if head is None:
            return []
        start, end = self.starts[head : head + 2].tolist()
        rows = slice(start, min(end, start + most))
        return [
            (self.tails[t], p / 100) for t, p in zip(self.tail[rows].tolist(), self.percent[rows].tolist(), strict=True)
        ]

    def links(self, head: Ints, others: Iterable[str]) -> tuple[Ints, Ints, Floats, Floats]:
        """The rows from these head numbers to these distinct words, as a place in each list and a strength.

        Also gives each head's best strength, whatever the translation.
        """
        listed = np.flatnonzero(head >= 0)
        first = self.starts[head[listed]]
        best = np.zeros(len(head))
        best[listed] = self.percent[first] / 100
        owner, row = spread(first, self.starts[head[listed] + 1] - first)
        tail = numbers_of(others, self._tail_numbers)
        place = np.full(len(self.tails) + 1, -1)
        place[tail] = np.arange(len(tail))
        other = place[self.tail[row]]
        found = np.flatnonzero(other >= 0)
        return listed[owner[found]], other[found], self.percent[row[found]] / 100, best

    def inverted(self, weights: Floats) -> "WordTable":
        """The table from tail to head, with each head word's strengths scaled by its weight."""
        head = np.repeat(np.arange(len(self.heads)), np.diff(self.starts))
        percent = np.rint(self.percent * weights[head]).astype(np.int64)
        order = np.lexsort((-percent, self.tail))
        return WordTable(
            self._tail_numbers, list(self.heads), offsets(np.bincount(self.tail)), head[order], percent[order]
        )

    @cached_property
    def _tail_numbers(self) -> dict[str, int]:
        return dict(zip(self.tails, range(len(self.tails)), strict=True))
