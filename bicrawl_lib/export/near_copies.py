"""Whether a text is a sentence of a benchmark with a word or two changed.

A change leaves a sentence's start or its end as it was. So the sentences are sorted by each, and a text is compared
only with its neighbours in the two orders.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from bicrawl_lib.extract.corpus_files import WALL
from bicrawl_lib.extract.files import paragraphs
from bicrawl_lib.lang.sentences import split_sentences
from bicrawl_lib.lang.words import comparison_key

# Sizes are in bytes of UTF-8, since a Chinese character says about as much as three letters.
# Two texts are alike if this share of them is the same, and at least so many bytes. See benchmarks/exclude.py.
SAME_SHARE = 0.7
LEAST_SAME = 15
# What lies between the first change and the last is compared in so many pieces.
PIECES, SHORTEST_PIECE = 8, 6
NEIGHBOURS = 2

_FIGURE = re.compile(rb"[0-9]+")


def _sentences(chunk: str, languages: Sequence[str]) -> Iterator[str]:
    """All that may be one: each line or cell, each paragraph of wrapped lines, and their parts in either language."""
    lines = chunk.split("\n")
    for text in {cell for line in (*lines, *paragraphs(lines)) for cell in line.split(WALL)}:
        yield text
        for language in languages if len(text) > LEAST_SAME else ():
            yield from split_sentences(text, language)


def _same_start(one: bytes, other: bytes) -> int:
    size = min(len(one), len(other))
    return size - ((int.from_bytes(one[:size]) ^ int.from_bytes(other[:size])).bit_length() + 7) // 8


def _in_pieces(one: bytes, other: bytes) -> int:
    """How much of one lies in pieces that the other has too."""
    size = max(len(one) // PIECES, SHORTEST_PIECE)
    return min(size * sum(one[at : at + size] in other for at in range(0, len(one) - size + 1, size)), len(other))


def _alike(one: bytes, other: bytes) -> bool:
    needed = max(SAME_SHARE * (len(one) + len(other)) / 2, LEAST_SAME)
    if min(len(one), len(other)) < needed:
        return False
    start = _same_start(one, other)
    ends = start + (end := _same_start(one[start:][::-1], other[start:][::-1]))
    middles = one[start : len(one) - end], other[start : len(other) - end]
    if ends < needed and (ends < LEAST_SAME or ends + _in_pieces(*middles) < needed):
        return False
    # Each with a figure of its own, they tell of different things, as the reports of two days do.
    ours, theirs = set(_FIGURE.findall(one)), set(_FIGURE.findall(other))
    return ours <= theirs or theirs <= ours


class NearCopies:
    def __init__(self, chunks: Iterable[str], languages: Sequence[str]) -> None:
        texts = {text for chunk in chunks for text in _sentences(chunk, languages)}
        keys = {key for text in texts if len(key := comparison_key(text).encode(errors="replace")) >= LEAST_SAME}
        self._orders = {step: sorted(key[::step] for key in keys) for step in (1, -1)}

    def has(self, text: str) -> bool:
        key = comparison_key(text).encode(errors="replace")
        for step, keys in self._orders.items():
            at, edge = bisect_left(keys, key[::step]), key[::step][: LEAST_SAME // 2]
            for other in keys[max(at - NEIGHBOURS, 0) : at + NEIGHBOURS]:
                if other.startswith(edge) and _alike(key, other[::step]):
                    return True
        return False

    def __bool__(self) -> bool:
        return bool(self._orders[1])
