"""One language's half of a batch of documents, as arrays with an element per sentence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints, offsets, sums
from bicrawl_lib.alignment.model.terms import Terms
from bicrawl_lib.lang import characters
from bicrawl_lib.lang.languages import particulars


@dataclass(frozen=True)
class Text:
    """A document ready to align. Each list has an element per sentence."""

    sentences: list[str]
    words: list[list[str]]
    blocks: list[int]
    """The index of the sentence's block."""
    kinds: list[str]
    """The kind of the sentence's block; empty strings when the text came as bare sentences."""

    def __len__(self) -> int:
        return len(self.sentences)

    def __getitem__(self, part: slice) -> "Text":
        return Text(self.sentences[part], self.words[part], self.blocks[part], self.kinds[part])

    def picked(self, places: Sequence[int]) -> "Text":
        """The text of these sentences alone."""
        if len(places) == len(self):
            return self
        columns: list[list[Any]] = [self.sentences, self.words, self.blocks, self.kinds]
        return Text(*([column[at] for at in places] for column in columns))


# Classes of characters. Whatever is not listed counts as a letter.
LETTER, STOP, QUESTION, EXCLAMATION, COLON, SEMICOLON, COMMA, ELLIPSIS, BRACKET, OPENING, CLOSING, QUOTE = range(12)
SPACE, LOWER, UPPER = 12, 13, 14
_CLASSES = {
    STOP: characters.STOPS,
    QUESTION: characters.QUESTION_MARKS,
    EXCLAMATION: characters.EXCLAMATION_MARKS,
    COLON: characters.COLONS,
    SEMICOLON: characters.SEMICOLONS,
    COMMA: characters.COMMAS,
    ELLIPSIS: "…—",
    BRACKET: "()（）[]【】",
    OPENING: "“‘「『«„",
    CLOSING: "”’」』»",
    QUOTE: "\"'",
    SPACE: characters.SPACES,
}
_LAST_CODE = 0xFFFF
_GLOSS = re.compile(r"[(（] ?[A-Z][a-z'’.-]{1,20}(?: [A-Z][a-z'’.-]{0,20}){0,5}[)）]")


@cache
def _class_table(language: str) -> Ints:
    table = np.zeros(_LAST_CODE + 1, dtype=np.uint8)
    cased = "".join(map(chr, range(0x590)))
    table[: len(cased)] = [LOWER * letter.islower() + UPPER * letter.isupper() for letter in cased]
    for kind, marks in _CLASSES.items():
        table[[ord(mark) for mark in marks if ord(mark) < _LAST_CODE]] = kind
    if stops := particulars(language).stops:
        table[[ord(mark) for mark in characters.PAUSES + "፡" if re.match(stops, 2 * mark)]] = STOP
    return table


class Side:
    """The sentences of several documents, numbered through.

    Each document is followed by one empty sentence, so that a number also names the place before its sentence,
    the end of a document included.
    """

    def __init__(self, texts: Sequence[Text], language: str) -> None:
        self.language = language
        self.sizes = np.array([len(text) for text in texts])
        bounds = offsets(self.sizes + 1)
        self.first, self.last = bounds[:-1], bounds[1:] - 1
        self.doc = np.repeat(np.arange(len(texts)), self.sizes + 1)
        self.size = len(self.doc)

        sentences = list(chain.from_iterable([*text.sentences, ""] for text in texts))
        self.hash = np.fromiter(map(hash, sentences), np.int64, self.size)
        self._read_characters(sentences)

        self.terms = Terms(list(chain.from_iterable([*text.words, []] for text in texts)), self.doc, language)

        block = np.fromiter(chain.from_iterable([*text.blocks, -1] for text in texts), np.int64, self.size)
        self.kind = np.fromiter(map(hash, chain.from_iterable([*text.kinds, ""] for text in texts)), np.int64)
        self.has_blocks = self.kind[self.first] != hash("")
        self.ends_block = block != np.roll(block, -1)
        self.starts_block = np.roll(self.ends_block, 1)
        self.blocks_before = offsets(self.ends_block)
        self.block_size = np.bincount(self.blocks_before[:-1])[self.blocks_before[:-1]]
        """The number of sentences in each sentence's block."""
        self.at_gap = (self.ending == LETTER) & ~self.ends_block
        """Whether the sentence was cut from the next at a mere space."""
        self.gaps_before = offsets(self.at_gap)

    def _read_characters(self, sentences: list[str]) -> None:
        text = "\n".join(sentences) + "\n"
        codes = np.frombuffer(text.encode("utf-32-le", "replace"), dtype=np.uint32)
        kinds = _class_table(self.language).take(codes, mode="clip")
        bounds = offsets(np.fromiter(map(len, sentences), np.int64, self.size) + 1)
        starts, ends = bounds[:-1], bounds[1:] - 1
        self.classes, self.bounds = kinds, bounds
        """The class of each character, and where each sentence starts among them."""

        length = (ends - starts).astype(np.float64)
        length -= np.diff(np.searchsorted(np.flatnonzero(codes == 0x200B), bounds))
        if (wide := particulars(self.language).wide_letter) != 1:
            length += (wide - 1) * np.add.reduceat((codes > 0x2E80) & (kinds == LETTER), starts, dtype=np.int32)
        # A name in brackets mostly repeats, in Latin letters, the one before it.
        for gloss in _GLOSS.finditer(text):
            length[bounds.searchsorted(gloss.start(), "right") - 1] -= len(gloss[0])
        self.length: Floats = length
        self.length_before = np.concatenate([[0], np.cumsum(np.rint(length))])

        at = np.flatnonzero((kinds > LETTER) & (kinds < SPACE))
        owner, mark = np.searchsorted(bounds, at, "right") - 1, kinds[at]
        # An apostrophe inside a word is no quotation mark.
        quoting = (mark >= OPENING) & ~((kinds[at + 1] == LOWER) & (codes[at - 1] < 0x250) & (kinds[at - 1] != SPACE))
        self.marks_before = {
            kind: offsets(np.bincount(owner[mark == kind], minlength=self.size))
            for kind in (QUESTION, EXCLAMATION, COLON, COMMA, BRACKET)
        }
        self.marks_before[QUOTE] = offsets(np.bincount(owner[quoting], minlength=self.size))

        capital = np.flatnonzero((kinds[1:] == UPPER) & (codes[:-1] == ord(" ")))
        self.capitals_before = np.searchsorted(capital, bounds)
        """Counts the words within a sentence that begin with a capital: names, which lexicons lack."""
        self.opens_quote = (kinds[starts] == OPENING) | (kinds[starts] == QUOTE)
        self.starts_lower = kinds[starts] == LOWER
        last = np.maximum(ends - 1, starts)
        self.closes_quote = (kinds[last] == CLOSING) | (kinds[last] == QUOTE)
        for _ in range(3):
            last = last - ((kinds[last] >= BRACKET) & (kinds[last] <= SPACE) & (last > starts))
        self.ending: Ints = np.where(kinds[last] < BRACKET, kinds[last], LETTER)

        # Whether speech goes on after a sentence, by the last quotation mark up to there.
        at, owner, mark = at[quoting], owner[quoting], mark[quoting]
        opens = (mark == OPENING) | ((mark == QUOTE) & (kinds[at - 1] == SPACE) & (kinds[at + 1] != SPACE))
        latest = self.marks_before[QUOTE][1:]
        self.in_speech = np.append(False, opens)[latest] & (np.append(-1, self.doc[owner])[latest] == self.doc)

    def per_doc(self, values: Floats) -> Floats:
        """Each document's total of a value given per sentence."""
        return sums(self.doc, values, len(self.sizes))
