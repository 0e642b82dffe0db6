"""`--exclude`: whether a text shares a sentence with files of any size.

The files are not split into sentences, which would take minutes and fail on wrapped lines. They are cut wherever a
sentence might end, and every run of a few such pieces is hashed, a megabyte at a time. The hashes stay on disk.
"""

import os
import re
import sys
import tempfile
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
import regex
from numpy.typing import NDArray

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.near_copies import NearCopies
from bicrawl_lib.extract.corpus_files import WALL, read_corpus
from bicrawl_lib.lang.languages import Pair, particulars
from bicrawl_lib.lang.sentences import split_sentences
from bicrawl_lib.lang.words import SHORTEST_INNER_SENTENCE, comparison_key

# A sentence is found if its wrapped lines, colons and abbreviations cut it into no more than this.
MOST_PIECES = 12
# A dot after a longer word than this, at the end of a line, ends a sentence for sure.
LONGEST_ABBREVIATION = 4
PROGRESS_SECONDS = 15
# Near copies are found of a file up to this size, some 80,000 sentences, since it is held in memory.
BENCHMARK_LETTERS = 10_000_000
_FILE_BITS, _BLOCK = 6, 512
_BASE, _MODULUS = 0x9E3779B97F4A7C15, 2**64
_UNSEEN, _OTHER, _DIGIT, _SPACE, _PAUSE, _DOT, _STOP, _LINE, _WALL = range(9)
_STOPS = regex.compile(r"[\p{Sentence_Terminal}។៕]")
_AFTER_NUMBER = "\x1f"
_LINE_NUMBER = re.compile(r"\n[ (\[#]{0,9}\d{1,9}(?:[.)\]:、．]+|(?= ))")
_LIST_NUMBER = re.compile(r"[(\[]?\d{1,3}[.)\]、](?!\d)")
_INNER_MARK = regex.compile(r"[\p{Sentence_Terminal}។៕…:;።፡།].*\w")

Hashes = NDArray[np.uint64]


class _Hasher:
    """A polynomial over the bytes of comparison keys, so that any stretch of a text is hashed in one step."""

    def __init__(self, languages: Iterable[str]) -> None:
        rules = [particulars(language) for language in languages]
        # A fold from script to script goes letter by letter, and is in the table below.
        self._folds = [rule.fold for rule in rules if rule.fold and not rule.script_of]
        self._gaps = any(rule.sentence_gap for rule in rules)
        self._value = np.zeros(sys.maxunicode + 1, np.uint64)
        self._size, self._kind = np.zeros(len(self._value), np.uint8), np.zeros(len(self._value), np.uint8)
        self._powers = self._inverses = np.ones(1, np.uint64)

    def _learn(self, code: int) -> None:
        character = chr(code)
        key = unicodedata.normalize("NFD", comparison_key(character)).encode()
        self._value[code] = sum(byte * _BASE ** (at + 1) for at, byte in enumerate(key)) % _MODULUS
        self._size[code] = len(key)
        kinds = {"\n": _LINE, WALL: _WALL, ".": _DOT, " ": _SPACE} | dict.fromkeys(f":;…፡།{_AFTER_NUMBER}", _PAUSE)
        usual = _STOP if _STOPS.match(character) else _DIGIT if character.isdecimal() else _OTHER
        self._kind[code] = kinds.get(character, usual)

    def _folded(self, text: str) -> str:
        for fold in () if text.isascii() else self._folds:
            text = fold(text)
        return text

    def _read(self, text: str) -> tuple[NDArray[np.intp], NDArray[np.uint8], NDArray[np.intp], Hashes]:
        """For each character: its code, its kind, and the bytes of key and their polynomial up to and with it."""
        codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.intp)
        if not (kinds := self._kind.take(codes)).all():
            for code in np.unique(codes[kinds == _UNSEEN]).tolist():
                self._learn(code)
            kinds = self._kind.take(codes)
        sizes = self._size.take(codes)
        ends = sizes.cumsum(dtype=np.intp)
        if ends[-1] >= len(self._powers):
            self._powers, self._inverses = (
                np.full(ends[-1] * 5 // 4 + 1, base, np.uint64).cumprod() for base in (_BASE, pow(_BASE, -1, _MODULUS))
            )
        terms = self._value.take(codes)
        terms *= self._powers.take(ends - sizes)
        return codes, kinds, ends, terms.cumsum(out=terms)

    def whole(self, texts: Sequence[str]) -> tuple[Hashes, NDArray[np.intp]]:
        """The hash and the size of each text."""
        joined = WALL.join(["", *(text.replace(WALL, " ") for text in texts), ""])
        _, kinds, ends, sums = self._read(self._folded(joined))
        cuts = np.flatnonzero(kinds == _WALL)
        return np.diff(sums[cuts]) * self._inverses[ends[cuts[:-1]]], np.diff(ends[cuts])

    def runs(self, text: str) -> Hashes:
        """The hashes of all that may be a sentence in this text."""
        marked = _LINE_NUMBER.sub(rf"\g<0>{_AFTER_NUMBER}", f"\n{self._folded(text)}")
        codes, kinds, ends, sums = self._read(f"{WALL}{marked}{WALL}")
        cutting = kinds >= _PAUSE
        if self._gaps:
            cutting[1:] |= (kinds[1:] == _SPACE) & (codes[:-1] > 0x7F)
        at = np.flatnonzero(cutting)
        kind, before = kinds[at], kinds[at - 1]
        inside_number = (kind == _DOT) & (before == _DIGIT) & (kinds.take(at + 1, mode="clip") == _DIGIT)
        at, kind, before = at[~inside_number], kind[~inside_number], before[~inside_number]
        word = [kinds.take(at - 2 - back, mode="clip") <= _DIGIT for back in range(LONGEST_ABBREVIATION + 1)]
        ended = (before >= _STOP) | ((before == _DOT) & np.logical_and.reduce(word))
        # Cuts with no letter between them are one.
        firsts = np.flatnonzero(np.diff(ends[at], prepend=-1))
        wall = np.logical_or.reduceat((kind == _WALL) | ((kind == _LINE) & ended), firsts)
        edge = np.logical_or.reduceat((kind >= _LINE) | (codes[at] == ord(_AFTER_NUMBER)), firsts)
        ends, sums = ends[at[firsts]], sums[at[firsts]]

        def hashes(start: NDArray[np.intp], stop: NDArray[np.intp]) -> Hashes:
            return np.asarray((sums[stop] - sums[start]) * self._inverses[ends[start]])

        lines = np.flatnonzero(edge)
        found, start = [hashes(lines[:-1], lines[1:]), hashes(lines[:-2], lines[2:])], np.arange(len(ends) - 1)
        for pieces in range(1, MOST_PIECES + 1):
            long = start[ends[start + pieces] - ends[start] >= SHORTEST_INNER_SENTENCE]
            found.append(hashes(long, long + pieces))
            start = start[~wall[start + pieces]]
        return _distinct(np.concatenate(found))


def _distinct(hashes: Hashes) -> Hashes:
    hashes.sort()
    return hashes[np.r_[True, hashes[1:] != hashes[:-1]]] if len(hashes) else hashes


class _DiskSet:
    """Sorted hashes in a temporary file. Memory holds the first of each block."""

    def __init__(self, parts: Iterable[Hashes], file: BinaryIO) -> None:
        limits = np.arange(1, 1 << _FILE_BITS, dtype=np.uint64) << np.uint64(64 - _FILE_BITS)
        with ExitStack() as stack:
            bins = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(1 << _FILE_BITS)]
            for part in parts:
                for bin_, hashes in zip(bins, np.split(part, part.searchsorted(limits)), strict=True):
                    bin_.write(hashes.data)
            firsts, written = [], 0
            for bin_ in bins:
                bin_.seek(0)
                hashes = _distinct(np.fromfile(bin_, np.uint64))
                bin_.close()
                firsts.append(hashes[-written % _BLOCK :: _BLOCK].copy())
                written += file.write(hashes.data) // 8
        file.flush()
        self._file, self._firsts = file.fileno(), np.concatenate(firsts)

    def has(self, hashes: Hashes) -> list[bool]:
        size, wanted = 8 * _BLOCK, hashes.tobytes()
        blocks = (self._firsts.searchsorted(hashes, "right") - 1).clip(0).tolist()
        return [wanted[8 * n : 8 * n + 8] in os.pread(self._file, size, size * block) for n, block in enumerate(blocks)]


class Exclusion:
    def __init__(self, hasher: _Hasher, hashes: _DiskSet, near: NearCopies, pair: Pair) -> None:
        self._hasher, self._hashes, self._near, self._pair = hasher, hashes, near, pair

    @classmethod
    @contextmanager
    def of(cls, paths: Sequence[Path], pair: Pair) -> Iterator[Self]:
        """The files may be in either language."""
        hasher, benchmarks = _Hasher((pair.src, pair.tgt)), list[str]()

        def parts(path: Path) -> Iterator[Hashes]:
            letters, worded, told, chunks = 0, False, time.monotonic(), list[str]()
            for text in read_corpus(path, (pair.src, pair.tgt)):
                letters, worded = letters + len(text), worded or any(map(str.isalpha, text))
                chunks = [*chunks, text] if letters <= BENCHMARK_LETTERS else []
                yield hasher.runs(text)
                if time.monotonic() > told + PROGRESS_SECONDS:
                    print(f"Read {letters / 1e6:,.0f} million characters of {path}.", file=sys.stderr)
                    told = time.monotonic()
            if not worded:
                raise BicrawlError(f"{path} has no sentences to exclude. Check that it is the right file.")
            if not chunks:
                print(f"{path} is larger than a benchmark, so only its exact copies are found.", file=sys.stderr)
            benchmarks.extend(chunks)

        with tempfile.TemporaryFile() as file:
            hashes = _DiskSet(chain.from_iterable(map(parts, paths)), file)
            near = NearCopies(benchmarks, (pair.src, pair.tgt))
            benchmarks.clear()
            yield cls(hasher, hashes, near, pair)

    def holds(self, texts: Sequence[str], language: str) -> list[bool]:
        """For each text, whether the files hold it or one of its sentences, or nearly so."""
        pieces, owners = list(texts), list(range(len(texts)))
        gaps = particulars(language).sentence_gap
        for owner, text in enumerate(texts):
            inner = split_sentences(text, language) if gaps or _INNER_MARK.search(text) else []
            if number := _LIST_NUMBER.match(text):
                inner = [*inner, text[number.end() :]]
            pieces += inner
            owners += [owner] * len(inner)
        hashes, sizes = self._hasher.whole(pieces)
        telling = sizes >= SHORTEST_INNER_SENTENCE
        telling[: len(texts)] = sizes[: len(texts)] > 0
        found = np.zeros(len(texts), bool)
        found[np.array(owners, int)[telling][self._hashes.has(hashes[telling])]] = True
        held: list[bool] = found.tolist()
        for owner, piece in zip(owners, pieces, strict=True) if self._near else ():
            held[owner] = held[owner] or self._near.has(piece)
        return held

    def shares(self, src: Sequence[str], tgt: Sequence[str]) -> list[bool]:
        """The same for pairs."""
        return [a or b for a, b in zip(self.holds(src, self._pair.src), self.holds(tgt, self._pair.tgt), strict=True)]
