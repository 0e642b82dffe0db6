"""TF-IDF vectors of pages, in the words of one language, and the search for the pages most like one another."""

import math
import re
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache, partial
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bicrawl_lib.alignment.arrays import Floats, Ints, find, run_starts
from bicrawl_lib.alignment.lexicon.translations import MEMO_SIZE, Lexicon
from bicrawl_lib.lang.identify import identifier
from bicrawl_lib.pairing.main_text import Passage, Prose, split

COLUMNS = 1 << 20
# A page's start, most of a news story, stands for it. This bounds the cost of a page that never pairs.
SKETCH_LETTERS = 2000
TRANSLATIONS = 3
MOST_SYMBOLS = 24
# A search reads the lists of pages for a page's rarest terms, up to this many entries: the same work on any site.
POSTINGS_PER_PAGE = 1500
NEIGHBOURS = 4
_ROWS_AT_ONCE = 2000
_SHARE = np.dtype([("column", "<u4"), ("share", "<f8")])
_TERM = np.dtype([("column", "<u4"), ("weight", "<f2")])
# A number, or a capitalised word inside a sentence. Starting with one class lets the search skip all else.
_SYMBOL = re.compile(r"[A-Z0-9](?:(?<=[0-9])[0-9]{2,}|(?:(?<=[^.!?] [A-Z])|(?<=[^\x00-\u2000][A-Z]))[A-Za-z]{2,})")


class Sketch(NamedTuple):
    terms: bytes
    title: bytes
    symbols: list[int]  # hashes of its date, images, numbers and names


def symbols(texts: Iterable[str]) -> list[str]:
    """Numbers and names: what a translator carries over as it is."""
    return list(dict.fromkeys(_SYMBOL.findall("\n".join(texts))))


def _share(term: str, share: float) -> bytes:
    return struct.pack("<Id", zlib.crc32(term.encode()) % COLUMNS, share)


class Sketcher:
    """Describes pages in the words of the pair's commoner language."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._scripts = identifier(lexicon.pair).scripts
        self._shares = {language: lru_cache(MEMO_SIZE)(partial(self._look_up, language)) for language in self._scripts}

    def _look_up(self, language: str, word: str) -> bytes:
        """The terms that a word stands for, each as a _SHARE."""
        entry = self.lexicon.entry(word, language, TRANSLATIONS)
        if not entry:
            return _share(word, 1)
        if word.isascii():
            entry[word] = 1.0
        best = sorted(entry.items(), key=itemgetter(1), reverse=True)[:TRANSLATIONS]
        total = max(sum([strength for _, strength in best]), 1)
        return b"".join([_share(term, strength / total) for term, strength in best])

    def _counts(self, texts: Iterable[str], language: str) -> tuple[Ints, Floats]:
        """The columns of their terms, in order, and how often each occurs."""
        words = chain.from_iterable(chain.from_iterable([split(text, language).words for text in texts]))
        shares = np.frombuffer(b"".join(map(self._shares[language], words)), _SHARE)
        order = shares["column"].argsort()
        columns = shares["column"][order]
        starts = run_starts(columns)
        return columns[starts], np.add.reduceat(shares["share"][order], starts)

    def _terms(self, texts: Iterable[str], language: str) -> bytes:
        columns, counts = self._counts(texts, language)
        terms = np.empty(len(counts), _TERM)
        terms["column"], terms["weight"] = columns, np.sqrt(counts)
        return terms.tobytes()

    def _start(self, passages: Sequence[Passage], language: str) -> list[str]:
        texts, room = [], SKETCH_LETTERS
        for passage in passages:
            if room <= 0:
                break
            texts.append(passage.text[: 2 * SKETCH_LETTERS])
            room -= self._scripts[language].length(passage.text)
        return texts

    def sketch(self, prose: Prose, language: str, published: date | None) -> Sketch:
        texts = self._start(prose.body or prose.passages, language)
        found = [*([str(published)] if published else []), *prose.images[:6], *symbols(texts)][:MOST_SYMBOLS]
        hashes = {zlib.crc32(symbol.encode(errors="replace")) >> 1 for symbol in found}
        return Sketch(self._terms(texts, language), self._terms(prose.title, language), sorted(hashes))

    def cosine(self, halves: Mapping[str, Sequence[Passage]]) -> float:
        """How alike the two languages of one page are. With no other pages to count in, all terms weigh the same."""
        sides = (self._counts(self._start(half, language), language) for language, half in halves.items())
        (columns, left), (other_columns, right) = sides
        found, at = find(columns, other_columns)
        return float(np.sqrt(left[at] * right[found]).sum() / math.sqrt(left.sum() * right.sum() or 1))


class Vectors:
    """A row for each page, of unit length. `is_src` tells the two languages apart."""

    def __init__(self, terms: Sequence[bytes], is_src: Sequence[bool]) -> None:
        flat = np.frombuffer(b"".join(terms), _TERM)
        sizes = np.array([len(blob) // _TERM.itemsize for blob in terms])
        self._is_src = np.array(is_src, dtype=bool)
        # Most sites use few of the columns, and every array that is as long as all of them costs milliseconds.
        used = np.zeros(COLUMNS, dtype=bool)
        used[flat["column"]] = True
        used_at = np.flatnonzero(used)
        numbers, width = np.empty(COLUMNS, dtype=np.int32), max(len(used_at), 1)
        numbers[used_at] = np.arange(len(used_at))
        columns = numbers[flat["column"]]
        in_src = np.repeat(self._is_src, sizes)
        frequencies = [np.bincount(columns[side], minlength=width).astype(np.int32) for side in (~in_src, in_src)]
        # A term counts by the language in which it is commoner: a rare gloss of a common word is no evidence.
        frequency = np.maximum(frequencies[0][columns], frequencies[1][columns]).astype(np.float32)
        weights = flat["weight"] * np.log((len(terms) + 10) / (2 * frequency + 1)).clip(0.05)
        self._matrix = sparse.csr_array((weights, columns, np.r_[0, sizes.cumsum()]), shape=(len(terms), width))
        norms = np.sqrt(np.add.reduceat(np.r_[weights**2, np.float32(0)], self._matrix.indptr[:-1]))
        self._matrix.data /= np.repeat(norms, sizes)

    def cosines(self, left: Ints, right: Ints) -> Floats:
        parts = (slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(left), _ROWS_AT_ONCE))
        return np.concatenate(
            [[], *(self._matrix[left[p]].multiply(self._matrix[right[p]]).sum(axis=1) for p in parts)]
        )

    def neighbours(self, rows: Ints, among: Ints) -> Iterator[tuple[int, int]]:
        """(src row, tgt row): for each of `rows`, its few nearest in the other language, found by its rarest terms."""
        for is_src in (True, False):
            asking, others = rows[self._is_src[rows] == is_src], among[self._is_src[among] != is_src]
            if not len(asking) or not len(others):
                continue
            postings = self._matrix[others].T.tocsr()
            for at in range(0, len(asking), _ROWS_AT_ONCE):
                part = asking[at : at + _ROWS_AT_ONCE]
                scores = self._rarest(part, postings.indptr) @ postings
                for row, start, end in zip(part.tolist(), scores.indptr, scores.indptr[1:], strict=False):
                    found = scores.indices[start:end]
                    if end - start > NEIGHBOURS:
                        found = found[np.argpartition(-scores.data[start:end], NEIGHBOURS)[:NEIGHBOURS]]
                    yield from ((row, other) if is_src else (other, row) for other in others[found].tolist())

    def _rarest(self, rows: Ints, starts: Ints) -> sparse.csr_array:
        query = self._matrix[rows]
        cost = (starts[query.indices + 1] - starts[query.indices]).astype(np.int64)
        row = np.repeat(np.arange(len(rows)), np.diff(query.indptr))
        order = np.argsort(row << 32 | cost)
        spent = np.r_[0, cost[order].cumsum()]
        query.data[order[spent[1:] - spent[query.indptr[row]] > POSTINGS_PER_PAGE]] = 0
        query.eliminate_zeros()
        return query
