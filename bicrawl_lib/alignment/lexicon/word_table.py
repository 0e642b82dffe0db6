"""Word translations as arrays, which load in milliseconds and are looked up a vocabulary at a time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints, maxima, offsets, spread

Row = tuple[str, str, float]
"""A word, a translation, and the strength of their link, from 0 to 1."""


def numbers_of(words: Iterable[str], numbers: Mapping[str, int]) -> Ints:
    """The number of each word, or -1."""
    return np.fromiter(map(numbers.get, words, repeat(-1)), np.int64)


def packed(words: Iterable[str]) -> Ints:
    """Words as an array to save."""
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def unpacked(array: Ints) -> list[str]:
    return array.tobytes().decode().splitlines()


@dataclass(frozen=True, eq=False)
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
    def read(cls, path: Path, tails: list[str]) -> "WordTable":
        """Load what `write` saved."""
        with np.load(path) as saved:
            heads = unpacked(saved["heads"])
            tail = saved["high"].astype(np.int32) << 8 | saved["low"]
            numbered = dict(zip(heads, range(len(heads)), strict=True))
            return cls(numbered, tails, offsets(saved["sizes"]), tail, saved["percent"])

    def write(self, path: Path, tails: Sequence[str], **more: Any) -> None:
        """Save the table, with any more arrays. Many tables share one list of `tails`, which the caller keeps."""
        tail = numbers_of(self.tails, dict(zip(tails, range(len(tails)), strict=True)))[self.tail]
        if tail.min() < 0 or tail.max() >> 16:
            raise ValueError(f"The translations for {path} must be among the first 65,536 shared words")
        # The two bytes of a number compress better apart.
        small = {"sizes": np.diff(self.starts), "high": tail >> 8, "low": tail & 255, "percent": self.percent}
        more |= {name: array.astype(np.uint8) for name, array in small.items()}
        np.savez_compressed(path, heads=packed(self.heads), **more)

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

    def rows(self, head: Ints) -> tuple[Ints, Ints, Floats]:
        """The rows of these head numbers: a place among them, a tail number and a strength."""
        place, row = spread(self.starts[head], self.starts[head + 1] - self.starts[head])
        return place, self.tail[row], self.percent[row] / 100

    @cached_property
    def tail_numbers(self) -> dict[str, int]:
        return dict(zip(self.tails, range(len(self.tails)), strict=True))

    @cached_property
    def best_of_tail(self) -> Floats:
        """The strongest link to each tail word, and a last 0 for the number -1."""
        return maxima(self.tail, self.percent / 100, len(self.tails) + 1)
