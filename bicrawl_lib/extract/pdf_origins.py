"""Where in a PDF a sentence stands, and whether it was read by OCR."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from bicrawl_lib.extract.blocks import Block

SURE, DOUBTFUL = "sure", "doubtful"
START = 12  # So many characters are looked for, of a sentence that cleaning has changed.


class Origin(NamedTuple):
    page: int | None = None  # From 1: the one that its paragraph begins on.
    ocr: str = ""


def worst(*origins: Origin) -> str:
    """What a pair with these sides says of OCR."""
    return next((verdict for verdict in (DOUBTFUL, SURE) if any(verdict == one.ocr for one in origins)), "")


def _squeezed(text: str) -> str:
    return "".join(text.split())


class Origins:
    """Sentences are found by their text, so that the stages between a block and a pair need carry nothing along."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        texts = [_squeezed(block.text) for block in blocks]
        self._blocks, self._text, self._ends = blocks, "".join(texts), list(accumulate(map(len, texts)))
        self._last = 0
        self._any_ocr = any(block.sure is not None for block in blocks)
        self._typed = "".join([text for text, block in zip(texts, blocks, strict=True) if block.sure is None])
        self._sure = _squeezed("".join([block.text if block.sure is None else block.sure for block in blocks]))

    def of(self, sentence: str) -> Origin:
        """Quickest when asked in the order of reading."""
        text, page = _squeezed(sentence), None
        for part, start in ((text, self._last), (text, 0), (text[:START], self._last), (text[:START], 0)):
            if part and (at := self._text.find(part, start)) >= 0:
                self._last, page = at + 1, self._blocks[bisect(self._ends, at)].page
                break
        return Origin(page, self._verdict(text))

    def is_doubtful(self, sentence: str) -> bool:
        return self._verdict(_squeezed(sentence)) == DOUBTFUL

    def _verdict(self, text: str) -> str:
        if not self._any_ocr or text in self._typed:
            return ""
        return SURE if text in self._sure and "\ufffd" not in text else DOUBTFUL
