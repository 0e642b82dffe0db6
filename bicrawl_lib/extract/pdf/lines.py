"""The lines of text in a PDF and where they stand, as PDFium finds them."""

import ctypes
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import accumulate, product
from typing import Any, NamedTuple

from pypdfium2 import raw

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.pdf.structure import opened
from bicrawl_lib.lang.typography import raised

MAX_PAGES = 1000
MAX_CHARACTERS = 3_000_000
MIN_CHARACTERS_PER_PAGE = 20  # A scan may carry a page number or a stamp as text.
CELL_GAP = 2.5  # In ems: wider than justification stretches a space.
# A second copy stands within this many ems, and points, of the first. The narrowest letters are 0.2 ems apart.
OVERPRINT, OVERPRINT_POINTS = 0.15, 1.5
RAISED = 0.15  # In ems: a mark is at least this much higher, and smaller, than its line.

SOFT_BREAK = "\x02"  # PDFium's mark for a hyphen that ends a line.

_ROW = re.compile(r"[^\r\n\x02]+\x02?")
_PIECE = re.compile(r"[^\s\x02]+\x02?")
_MAYBE_RAISED = re.compile(r"[-−\d*†‡\[][\d,\]*†‡]{0,20}")
_SHAPED = re.compile(r"[\u0900-\u109f\u1780-\u17ff]")  # The scripts of India and South-East Asia.
# These draw Khmer with Latin character codes.
_LEGACY_FONT = re.compile(rb"(?:^|\+)(?:limon|abc[-_ ]?(?:text|head|zero)|khek)", re.IGNORECASE)

Point = tuple[float, float]


class Line(NamedTuple):
    """A line of a paragraph or of a table cell, measured in points along the direction of its text."""

    text: str
    page: int
    left: float
    right: float
    baseline: float
    size: float
    mapped: bool  # Whether its font says which characters it draws.


def read_lines(body: bytes) -> list[Line]:
    with opened(body) as document:
        return _document_lines(document)


def _document_lines(document: Any) -> list[Line]:
    if len(document) > MAX_PAGES:
        raise Unreadable("too large")
    lines: list[Line] = []
    characters = pictures = 0
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as text:
            characters += text.count_chars()
            if characters > MAX_CHARACTERS:
                raise Unreadable("too large")
            lines += _page_lines(page, text.raw, number)
            if text.count_chars() < MIN_CHARACTERS_PER_PAGE:
                pictures += any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    if pictures and characters < MIN_CHARACTERS_PER_PAGE * len(document):
        raise Unreadable("scanned")
    return lines


def _page_lines(page: Any, glyphs: Any, number: int) -> Iterator[Line]:
    # One character for each index, which PDFium's own text of a page doesn't promise.
    indexes: Sequence[int] = range(raw.FPDFText_CountChars(glyphs))
    codes = (raw.FPDFText_GetUnicode(glyphs, index) for index in indexes)
    text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
    if _SHAPED.search(text) and (typed := _as_typed(page, glyphs, text)):
        text, indexes = "".join(character for character, _ in typed), [index for _, index in typed]
    origins = _origins(glyphs, text, indexes)
    for edit in (_overprinted, _raised_marks):
        if edits := edit(glyphs, text, indexes, origins):
            kept = [at for at in range(len(text)) if edits.get(at) != ""]
            text = "".join(edits.get(at, text[at]) for at in kept)
            indexes, origins = [indexes[at] for at in kept], [origins[at] for at in kept]
    for row in _ROW.finditer(text):
        pieces = [piece.span() for piece in _PIECE.finditer(text, *row.span())]
        first = 0
        for count, (_, end) in enumerate(pieces, 1):
            if count == len(pieces) or _far_apart(glyphs, indexes[end - 1], indexes[pieces[count][0]]):
                start = pieces[first][0]
                # The middle of a line is the least likely to be a bullet, a drop capital or a footnote mark.
                middle = sum(pieces[(first + count) // 2]) // 2
                yield _line(glyphs, number, text[start:end], indexes[start], indexes[middle], indexes[end - 1])
                first = count


def _origins(glyphs: Any, text: str, indexes: Sequence[int]) -> list[Point]:
    x, y = ctypes.c_double(), ctypes.c_double()
    origins = []
    for character, index in zip(text, indexes, strict=True):
        if character != " ":
            raw.FPDFText_GetCharOrigin(glyphs, index, x, y)
        origins.append((x.value, y.value))
    return origins


def _overprinted(glyphs: Any, text: str, indexes: Sequence[int], origins: Sequence[Point]) -> dict[int, str]:
    """Deletes the characters that are drawn again, a hair aside, to look bold or to cast a shadow."""
    cell, half = 2 * OVERPRINT_POINTS, OVERPRINT_POINTS
    drawn: dict[tuple[str, float, float], tuple[int, ...]] = {}
    edits = {}

    def repeats(first: int, at: int) -> bool:
        if math.dist(origins[first], origins[at]) > OVERPRINT * _frame(glyphs, indexes[at])[0]:
            return False
        # The two letters of a ligature stand in one place too, but in one object.
        return len({_address(raw.FPDFText_GetTextObject(glyphs, indexes[i])) for i in (first, at)}) > 1

    for at, (character, (x, y)) in enumerate(zip(text, origins, strict=True)):
        if character.isspace():
            continue
        near = product((character,), ((x - half) // cell, (x + half) // cell), ((y - half) // cell, (y + half) // cell))
        if any(repeats(first, at) for key in near if key in drawn for first in drawn[key]):
            edits[at] = ""
        else:
            key = character, x // cell, y // cell
            drawn[key] = (*drawn.get(key, ())[-2:], at)
    return edits


def _raised_marks(glyphs: Any, text: str, indexes: Sequence[int], origins: Sequence[Point]) -> dict[int, str]:
    """Deletes footnote marks and raises exponents. PDFium takes either for the end of its line."""
    edits: dict[int, str] = {}
    for found in _MAYBE_RAISED.finditer(text):
        stop = found.end()
        start = next((at for at in range(found.start(), stop) if _is_raised(glyphs, text, indexes, origins, at)), None)
        if start is None:
            continue
        base = _previous(text, start)
        size, cosine, sine = _frame(glyphs, indexes[base])
        level = [y * cosine - x * sine for x, y in (origins[base], *origins[start : stop + 8])]
        stop = next((at for at in range(start, stop) if abs(level[1 + at - start] - level[1]) > RAISED * size), stop)
        mark = text[start:stop]
        shown = raised(mark, text[max(0, base - 12) : base + 1]).strip()
        edits |= dict.fromkeys(range(base + 1, stop), "") | dict(enumerate(shown, start))
        gap = len(text[stop : stop + 4]) - len(text[stop : stop + 4].lstrip())
        if stop + gap < len(text) and abs(level[1 + stop + gap - start] - level[0]) < RAISED * size:
            edits |= {at: "" for at in range(stop, stop + gap) if text[at] != " "}
            if gap and text[stop + gap].isalpha() and " " not in text[stop : stop + gap]:
                edits[stop] = " "
    return edits


def _previous(text: str, at: int) -> int:
    """Where the last character before this one is, past a space or a line's end; -1 if there is none."""
    return at - 1 - (len(before := text[max(0, at - 3) : at]) - len(before.rstrip()))


def _is_raised(glyphs: Any, text: str, indexes: Sequence[int], origins: Sequence[Point], at: int) -> bool:
    base = _previous(text, at)
    if base < 0 or origins[base][1] == origins[at][1] or text[at] in ",]":
        return False
    size, cosine, sine = _frame(glyphs, indexes[base])
    x, y = origins[at][0] - origins[base][0], origins[at][1] - origins[base][1]
    beside = RAISED * size < y * cosine - x * sine < size and 0 < x * cosine + y * sine < 1.5 * size
    return beside and _frame(glyphs, indexes[at])[0] < (1 - RAISED) * size


def _as_typed(page: Any, glyphs: Any, text: str) -> list[tuple[str, int]]:
    """Each character with its index, in the order of drawing; nothing if the page has no ActualText.

    A Khmer syllable is drawn as several glyphs, in a span that gives its ActualText (ISO 32000, 14.9.4). PDFium
    sorts glyphs from left to right, repeats a span's text where that interleaves two, and sees spaces between them.
    """
    owned: dict[int, list[int]] = {}
    for index in range(len(text)):
        if not raw.FPDFText_IsGenerated(glyphs, index):
            owned.setdefault(_address(raw.FPDFText_GetTextObject(glyphs, index)), []).append(index)
    rows = list(accumulate(character in "\n\x02" for character in " " + text))
    typed: list[tuple[str, int]] = []
    spans = set()
    blank = False
    for drawn in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        span, indexes = _span(drawn.raw), owned.get(_address(drawn.raw))
        if not indexes:
            left, _, right, _ = drawn.get_bounds()
            blank |= not span and right - left < 0.01  # PDFium passes over a space that is drawn by itself.
        elif not span or span not in spans:
            spans.add(span)
            start = indexes[0]
            last = typed[-1][1] if typed else start
            guessed = text[start - 1] == " " and not _SHAPED.search(text[last] + text[start])
            if rows[last] != rows[start]:
                typed.append(("\n", last))
            elif blank or guessed or _far_apart(glyphs, last, start):
                typed.append((" ", last))
            typed += [(text[index], index) for index in range(start, indexes[-1] + 1)]
            blank = False
    return typed if any(spans) else []


def _address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def _span(drawn: Any) -> int:
    marks = (raw.FPDFPageObj_GetMark(drawn, index) for index in range(raw.FPDFPageObj_CountMarks(drawn)))
    return next((_address(mark) for mark in marks if raw.FPDFPageObjMark_GetParamValueType(mark, b"ActualText")), 0)


def _far_apart(glyphs: Any, one: int, other: int) -> bool:
    size, cosine, sine = _frame(glyphs, other)
    return abs(_extent(glyphs, other, cosine, sine)[0] - _extent(glyphs, one, cosine, sine)[1]) > CELL_GAP * size


def _line(glyphs: Any, number: int, text: str, first: int, middle: int, last: int) -> Line:
    size, cosine, sine = _frame(glyphs, middle)
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(glyphs, middle, x, y)
    font = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(glyphs, middle, font, len(font), None)
    return Line(
        " ".join(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split()),
        number,
        left=_extent(glyphs, first, cosine, sine)[0],
        right=_extent(glyphs, last, cosine, sine)[1],
        baseline=baseline if math.isfinite(baseline := y.value * cosine - x.value * sine) else 0,
        size=size,
        mapped=raw.FPDFText_HasUnicodeMapError(glyphs, middle) != 1 and not _LEGACY_FONT.search(font.value),
    )


def _frame(glyphs: Any, index: int) -> tuple[float, float, float]:
    """A character's size as drawn, and the cosine and sine of its direction."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(glyphs, index, matrix)
    angle = math.atan2(matrix.b, matrix.a)
    size = abs(raw.FPDFText_GetFontSize(glyphs, index)) * math.hypot(matrix.c, matrix.d)
    return size if 1 < size < math.inf else 1.0, math.cos(angle), math.sin(angle)


def _extent(glyphs: Any, index: int, cosine: float, sine: float) -> tuple[float, float]:
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(glyphs, index, box)
    xs, ys = (box.left * cosine, box.right * cosine), (box.bottom * sine, box.top * sine)
    return min(xs) + min(ys), max(xs) + max(ys)
