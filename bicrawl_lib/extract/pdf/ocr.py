"""Reads the pages that have no usable text layer, and tells which of their words are very likely exact.

Tesseract's confidence alone misses too many mistakes. So a line is read in two ways, and a word needs more confidence
where they differ. The figures are in docs/pdf.md.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from functools import partial
from itertools import accumulate, pairwise, product
from typing import NamedTuple

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.confined import confined
from bicrawl_lib.extract.pdf import tesseract
from bicrawl_lib.extract.pdf.lines import Line
from bicrawl_lib.extract.pdf.pieces import SOFT_BREAK, UNREAD
from bicrawl_lib.extract.pdf.rows import CELL_GAP
from bicrawl_lib.extract.pdf.scans import EM, Strip, strips
from bicrawl_lib.extract.pdf.tesseract import Word
from bicrawl_lib.lang.characters import WIDE
from bicrawl_lib.lang.damage import damage
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.visual_order import RIGHT_TO_LEFT

# The least confidence of a sure word, where the two readings agree and where they differ.
AGREED, DISPUTED = 65, 90
# Mean confidences. Print in the right language has over 70, and another script or a drawing under 45.
LEGIBLE_PAGE, LEGIBLE_LINE = 55, 30
TRIAL_LINES = 8  # Of each page, until the file's models are chosen.
TRIAL_PAGES = 4  # A file is given up if so many are illegible before one is read.

_SPACE_BESIDE_WIDE = re.compile(f"(?<={WIDE}) | (?={WIDE})")
_NARROW = re.compile(rf"(?<={WIDE})[,;:?!()]|[(](?={WIDE})")
_LOWER_CASE = re.compile(r"[a-z]+\W?")
_BRACKET = re.compile("〈(?=[^〉]*[)）])")


class _Read(NamedTuple):
    word: Word
    sure: bool


def _confidence(words: Sequence[Word]) -> float:
    return sum(word.confidence * len(word.text) for word in words) / max(sum(len(word.text) for word in words), 1)


def _compared(one: list[Word], other: list[Word]) -> list[_Read]:
    """The more confident of two readings of a line."""
    best, second = sorted((one, other), key=_confidence, reverse=True)
    text, rival = ("".join(word.text for word in words) for words in (best, second))
    theirs = [word.confidence for word in second for _ in word.text]
    support = [-1.0] * len(text)
    for change, start, end, at, _ in SequenceMatcher(None, text, rival, autojunk=False).get_opcodes():
        if change == "equal":
            support[start:end] = theirs[at : at + end - start]
        elif change == "insert" and start:
            support[start - 1] = -1
    read, foreign = [], 2 * sum(sign > "\u036f" for sign in text) > len(text)
    for word, end in zip(best, accumulate(len(word.text) for word in best), strict=True):
        least = min(support[end - len(word.text) : end])
        sure = max(word.confidence, least) >= (DISPUTED if least < 0 else AGREED)
        # The English model makes up a word for what another can't read. True ones are mostly names.
        made_up = foreign and _LOWER_CASE.fullmatch(word.text)
        read.append(_Read(word, sure and not made_up and not damage(word.text)))
    return read


def _joined(words: Sequence[str]) -> str:
    """Its Chinese models part all words, and mix up the forms of punctuation."""
    text = _BRACKET.sub("（", _SPACE_BESIDE_WIDE.sub("", " ".join(words)))
    text = _NARROW.sub(lambda mark: chr(ord(mark[0]) + 0xFEE0), text.replace("\u200e", "").replace("\u200f", ""))
    return re.sub(r"(?<=[^\W\d])-$", SOFT_BREAK, text)


def _cells(strip: Strip, read: list[_Read], page: int) -> Iterator[Line]:
    """A line, cut at the gaps between a table's cells."""
    words = [one.word for one in read]
    gaps = (max(b.left - a.right, a.left - b.right) * strip.scale for a, b in pairwise(words))
    for start, end in pairwise([0, *(at for at, gap in enumerate(gaps, 1) if gap > CELL_GAP * EM), len(words)]):
        some = words[start:end]
        if _confidence(some) >= LEGIBLE_LINE and (text := _joined([word.text for word in some])):
            sure = _joined([word.text if sure else UNREAD for word, sure in read[start:end]])
            ends = min(word.left for word in some), max(word.right for word in some)
            left, right = (strip.scale * (strip.left + x) for x in ends)
            yield Line(text, page, left, right, -strip.scale * strip.middle, EM, sure=sure)


def _in_order(columns: list[list[Line]]) -> Iterator[Line]:
    """Columns that stand side by side are read from the right in such a script."""
    lines = [line for column in columns for line in column]
    backward = 2 * sum(bool(RIGHT_TO_LEFT.search(line.text)) for line in lines) > len(lines)
    for column in columns[:: -1 if backward else 1]:
        yield from column


def recognise(
    body: bytes, numbers: Sequence[int], pairs: Sequence[Pair], threads: int = 1, tried: Callable[[], object] = tuple
) -> dict[int, list[Line]]:
    """The lines of those of these pages that are blank, or legible in a language of one of the `pairs`, or in both.

    `tried` is called for each page.
    """
    # English comes last, as the first model leads.
    sides = [sorted((pair.src, pair.tgt), key=lambda language: language == "en") for pair in pairs]
    mixes = [mix for both in sides for mix in product(*(tesseract.models_of(one) or [""] for one in both))]
    if not (wanted := frozenset(model for mix in mixes for model in mix if model)):
        return {}
    program, present = tesseract.program_for(wanted)
    choices = sorted({"+".join(filter(present.__contains__, mix)) for mix in mixes} - {""})
    found, waiting = dict[int, list[Line] | None](), list(numbers)

    def read(number: int, among: Sequence[str]) -> str:
        tried()
        models, found[number] = _page(program, among, body, number)
        return models

    while choices and waiting and list(found.values()).count(None) < TRIAL_PAGES:
        models = read(waiting.pop(0), choices)
        if any(found.values()):
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(partial(read, among=[models]), waiting))
            return {number: lines for number, lines in found.items() if lines is not None}
    return {}


def _page(program: str, choices: Sequence[str], body: bytes, number: int) -> tuple[str, list[Line] | None]:
    """The choice of models that suits it best, and its lines if it is legible."""
    models = choices[0]
    try:
        found = confined(strips, body, number)
        if len(choices) > 1:
            trial = [one.picture for one in sorted(found, key=lambda one: -one.picture.width)[:TRIAL_LINES]]
            tried = {one: tesseract.read_lines(program, one, trial, tesseract.FITTED) for one in choices}
            models = max(choices, key=lambda one: _confidence([word for line in tried[one] for word in line]))
        first = tesseract.read_lines(program, models, [strip.picture for strip in found], tesseract.FITTED)
        if found and _confidence([word for line in first for word in line]) < LEGIBLE_PAGE:
            return models, None
        again = [at for at, line in enumerate(first) if not line or any(word.confidence < DISPUTED for word in line)]
        second = tesseract.read_lines(program, models, [found[at].picture for at in again], tesseract.RAW)
    except Unreadable:
        return models, None
    others = dict(zip(again, second, strict=True))
    parts: dict[int, dict[int, list[Line]]] = {}
    for at, strip in enumerate(found):
        column = parts.setdefault(strip.part, {}).setdefault(strip.column, [])
        column += _cells(strip, _compared(first[at], others.get(at, [])), number)
    return models, [line for part in parts.values() for line in _in_order(list(part.values()))]
