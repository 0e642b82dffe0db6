"""The lines of text in a PDF and where they stand, as PDFium finds them."""

import ctypes
import math
import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import accumulate
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from bicrawl_lib.errors import Unreadable

MAX_PAGES = 1000
MAX_CHARACTERS = 3_000_000
MAX_SECONDS = 60.0  # Checked between pages.
MIN_CHARACTERS_PER_PAGE = 20  # A scan may carry a page number or a stamp as text.
CELL_GAP = 2.5  # In ems: wider than justification stretches a space.

SOFT_BREAK = "\x02"  # PDFium's mark for a hyphen that ends a line.

_ROW = re.compile(r"[^\r\n\x02]+\x02?")
_PIECE = re.compile(r"[^\s\x02]+\x02?")
_SHAPED = re.compile(r"[\u0900-\u109f\u1780-\u17ff]")  # The scripts of India and South-East Asia.
# These draw Khmer with Latin character codes.
_LEGACY_FONT = re.compile(rb"(?:^|\+)(?:limon|abc[-_ ]?(?:text|head|zero)|khek)", re.IGNORECASE)

_pdfium_lock = threading.Lock()  # PDFium is not thread-safe, even across documents.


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
    with _pdfium_lock:
        try:
            with closing(pypdfium2.PdfDocument(body)) as document:
                return _document_lines(document)
        except pypdfium2.PdfiumError as error:
            locked = getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            raise Unreadable("encrypted" if locked else "damaged") from error


def _document_lines(document: Any) -> list[Line]:
    if len(document) > MAX_PAGES:
        raise Unreadable("too large")
    lines: list[Line] = []
    characters = pictures = 0
    deadline = time.monotonic() + MAX_SECONDS
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as text:
            characters += text.count_chars()
            if characters > MAX_CHARACTERS or time.monotonic() > deadline:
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
