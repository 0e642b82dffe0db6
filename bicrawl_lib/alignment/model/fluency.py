"""Whether English words stand in an English order, by how much oftener than by chance each follows the one before."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, repeat

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints, sums
from bicrawl_lib.alignment.lexicon.shipped import DATA
from bicrawl_lib.alignment.lexicon.word_table import unpacked

TABLE = DATA / "en.order.npz"
# The table lists the commonest words, after these: any other word, and a sentence's edge.
OTHER, EDGE = "?", ""
# Its log ratios are stored as whole numbers of so many parts.
PARTS = 8


def steps(sentences: Sequence[Sequence[str]], numbers: Mapping[str, int]) -> Ints:
    """The number of each word, with the edge's before and after each sentence."""
    running = chain([EDGE], chain.from_iterable((*sentence, EDGE) for sentence in sentences))
    return np.fromiter(map(numbers.get, running, repeat(numbers[OTHER])), np.int64)


@cache
def _shipped() -> tuple[dict[str, int], Floats]:
    with np.load(TABLE) as saved:
        return {word: number for number, word in enumerate(unpacked(saved["words"]))}, saved["table"] / PARTS


def fluency(sentences: Sequence[Sequence[str]]) -> tuple[Floats, Floats]:
    """For each sentence, what speaks for its order and what against it."""
    numbers, table = _shipped()
    running = steps(sentences, numbers)
    owner, ratios = np.cumsum(running[:-1] == numbers[EDGE]) - 1, table[running[:-1], running[1:]]
    return sums(owner, ratios.clip(0), len(sentences)), sums(owner, (-ratios).clip(0), len(sentences))
