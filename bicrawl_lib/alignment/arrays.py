"""Operations on ragged arrays, which let NumPy work on a whole batch of documents at once."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


def offsets(sizes: Ints | Sequence[int]) -> Ints:
    """Where each of a row of runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def spread(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Write out ranges: for each member, the number of its range and its value."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (starts - offsets(sizes)[:-1])[owner]


def run_starts(keys: Ints) -> Ints:
    """Where each run of equal keys starts."""
    changes = np.ones(len(keys), dtype=bool)
    np.not_equal(keys[1:], keys[:-1], out=changes[1:])
    return np.flatnonzero(changes)


def tally(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and how often each occurs."""
    keys = np.sort(keys)
    starts = run_starts(keys)
    return keys[starts], np.diff(starts, append=len(keys))


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of non-negative keys. Sorting them with their positions attached is several times faster."""
    bits = len(keys).bit_length()
    if not len(keys) or int(keys.max()).bit_length() + bits > 62:
        return np.argsort(keys, kind="stable")
    packed = np.left_shift(keys, bits, dtype=np.int64)
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def sums(keys: Ints, values: Floats | Ints | Flags, size: int) -> Floats:
    """The total of the values under each key from 0 to `size`."""
    return np.bincount(keys, values, size).astype(np.float64, copy=False)


def maxima(keys: Ints, values: Floats, size: int) -> Floats:
    """The greatest value under each key from 0 to `size`, and at least 0."""
    best = np.zeros(size, dtype=values.dtype)
    np.maximum.at(best, keys, values)
    return best


def find(ordered: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """Which of the keys are in a sorted array, and where."""
    places = np.searchsorted(ordered, keys)
    found = np.flatnonzero(np.concatenate([ordered, [-1]])[places] == keys)
    return found, places[found]


def number_words(sentences: Sequence[Sequence[str]]) -> tuple[dict[str, int], Ints, Ints]:
    """Number the distinct words; give each running word's sentence and number."""
    vocabulary: dict[str, int] = defaultdict(count().__next__)
    sentence = np.repeat(np.arange(len(sentences)), np.fromiter(map(len, sentences), np.int64, len(sentences)))
    word = np.fromiter(map(vocabulary.__getitem__, chain.from_iterable(sentences)), np.int64, len(sentence))
    return dict(vocabulary), sentence, word
