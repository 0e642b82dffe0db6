"""The phrases that recur in sentences of one language, and how those sentences spell them."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import regex
from scipy import sparse

from bicrawl_lib.alignment.lexicon.shipped import frequencies
from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang.languages import particulars
from bicrawl_lib.lang.words import comparison_key, words

MOST_WORDS = 4
# A word that takes more than this share of a language's running text is grammar: about its sixty commonest.
GRAMMAR = 0.0015
# The sentences that a phrase's spelling is taken from.
SAMPLE = 200
ALWAYS, FEWEST_TO_COMPLETE = 0.9, 5

_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*(?:[-'’_][\p{L}\p{N}][\p{L}\p{M}\p{N}]*)*")
_GAP = " \xa0\u200b"


class _Word(NamedTuple):
    key: str
    frequency: float  # in the language at large


class Phrases:
    """`matrix` has a row for each sentence, and a column for each phrase that is in `least` of them."""

    def __init__(self, sentences: Sequence[str], language: str, least: int) -> None:
        self.sentences, self.language, self.rules = sentences, language, particulars(language)
        self._word = cache(self._new_word)
        hashes, spans, ends = array("q"), array("H"), [0]
        for text in sentences:
            for key, span in dict(self._phrases(text[:60_000])).items():
                hashes.append(key)
                spans.extend(span)
            ends.append(len(hashes))
        _, column, counts = np.unique(np.asarray(hashes, np.int64), return_inverse=True, return_counts=True)
        kept = np.flatnonzero(counts[column] >= least)
        self._spans = np.asarray(spans).reshape(-1, 2)[kept]
        self.counts = counts[counts >= least]
        cells = np.searchsorted(ends, kept, "right") - 1, (np.cumsum(counts >= least) - 1)[column[kept]]
        # Each cell says which span it is, from 1.
        self._places = sparse.csc_array((np.arange(1, len(kept) + 1), cells), (len(sentences), len(self.counts)))
        self.matrix = (self._places > 0).astype(np.int32)

    def _new_word(self, text: str) -> _Word | None:
        forms, common = words(text, self.language), frequencies(self.language)
        if not (forms and any(map(str.isalpha, text))):
            return None
        key = comparison_key(text) if self.rules.segment else "".join(forms) + " "
        return _Word(key, min(common.get(form, 0) for form in forms))

    def _spans_of_words(self, text: str) -> Iterator[tuple[int, int]]:
        for run in _WORD.finditer(text):
            if not self.rules.segment or run[0].isascii():
                yield run.span()
                continue
            folded = self.rules.fold(run[0]) if self.rules.fold else run[0]
            folded, at = folded if len(folded) == len(run[0]) else run[0], 0
            for piece in self.rules.segment(folded):
                if (start := folded.find(piece, at)) >= 0:
                    at = start + len(piece)
                    yield run.start() + start, run.start() + at

    def _phrases(self, text: str) -> Iterator[tuple[int, tuple[int, int]]]:
        """Runs of words without punctuation or numbers, which don't begin or end with grammar."""
        growing: list[tuple[str, int, int]] = []  # a key so far, where it starts, and its number of words
        last = 0
        for start, end in self._spans_of_words(text):
            word = self._word(text[start:end])
            if word is None or text[last:start].strip(_GAP):
                growing = []
            last = end
            if word is not None:
                grammar = word.frequency > GRAMMAR
                growing = [(key + word.key, begin, n + 1) for key, begin, n in growing if n < MOST_WORDS]
                # Where words are not set apart, the segmenter cuts prefixes off them too.
                if not grammar or self.rules.segment:
                    growing.append((word.key, start, 1))
                if not grammar:
                    yield from ((hash64(key), (begin, end)) for key, begin, _ in growing)

    def places(self, phrase: int) -> dict[int, list[int]]:
        """Where it begins and ends in each of its sentences."""
        start, stop = self._places.indptr[phrase : phrase + 2]
        rows, spans = self._places.indices[start:stop].tolist(), self._spans[self._places.data[start:stop] - 1].tolist()
        return dict(zip(rows, spans, strict=True))

    def spelling(self, places: Mapping[int, list[int]]) -> str:
        """The commonest, in lower case if that is at all usual: a capital may only begin a sentence."""
        counts = Counter(self.sentences[row][begin:end] for row, (begin, end) in islice(places.items(), SAMPLE))
        best = counts.most_common(1)[0][0]
        return best.lower() if 4 * counts[best.lower()] >= counts[best] else best

    def completed(self, places: Mapping[int, list[int]]) -> Mapping[int, list[int]]:
        """With the pieces that nearly always touch it: a segmenter cuts up the words that it doesn't know."""
        if not self.rules.segment or len(places) < FEWEST_TO_COMPLETE:
            return places
        places = dict(islice(places.items(), 2 * FEWEST_TO_COMPLETE**2))
        spans = {row: list(self._spans_of_words(self.sentences[row])) for row in places}
        for side in (0, 1, 0, 1):
            beside = defaultdict[str, dict[int, list[int]]](dict)
            for row, place in places.items():
                for span in (span for span in spans[row] if span[1 - side] == place[side]):
                    wider = [min(span[0], place[0]), max(span[1], place[1])]
                    beside[self.sentences[row][slice(*span)]][row] = wider
            longer = max(beside.values(), key=len, default={})
            places = longer if len(longer) >= ALWAYS * len(places) else places
        return places

    def frequency(self, text: str) -> float:
        """That of its rarest word, in the language at large."""
        found = (self._word(text[start:end]) for start, end in self._spans_of_words(text))
        return min((word.frequency for word in found if word), default=0)
