"""The pieces of text on a page and where they stand, as PDFium finds them."""

import ctypes
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

from pypdfium2 import raw

from bicrawl_lib.extract.pdf.fonts import PREFIX, Font, face_of
from bicrawl_lib.lang.visual_order import SHAPED

SOFT_BREAK = "\x02"  # PDFium's mark for a hyphen that ends a line.
UNREAD = "\ufffd"
# What precedes a piece: nothing, a gap that PDFium takes for a space, or a space.
TOUCHING, GAP, SPACE = range(3)
DINGBATS = "dings"  # In the names of the fonts of bullets and boxes.
MAX_FORM_DEPTH = 15
FEW_PIECES = 100
PICTURED = 0.25  # Of a page. A logo takes less.

Glyph = tuple[int, int]  # The number of a font, and a code in it.


class Piece(NamedTuple):
    """A word or a part of one; or a glyph, if its font gives codes. In points, along the text's direction."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    before: int = TOUCHING
    face: str = ""
    angle: int = 0
    glyph: Glyph | None = None
    span: int = 0  # Its place among the page's spans of ActualText, from 1.


class Page(NamedTuple):
    pieces: list[Piece]
    spans: list[str]  # What each span says that its glyphs stand for (ISO 32000, 14.9.4).
    pictured: bool


def _plain(name: str, result: Any, *arguments: Any) -> Any:
    """One of PDFium's functions with integers for handles, which is several times as fast as with pointer objects."""
    address = ctypes.cast(getattr(raw, name), ctypes.c_void_p).value
    return ctypes.CFUNCTYPE(result, *arguments)(address or 0)


_P, _I, _F = ctypes.c_void_p, ctypes.c_int, ctypes.c_float
_unicode = _plain("FPDFText_GetUnicode", ctypes.c_uint, _P, _I)
_unmapped = _plain("FPDFText_HasUnicodeMapError", _I, _P, _I)
_generated = _plain("FPDFText_IsGenerated", _I, _P, _I)
_owner = _plain("FPDFText_GetTextObject", _P, _P, _I)
_origin = _plain("FPDFText_GetCharOrigin", _I, _P, _I, _P, _P)
_box = _plain("FPDFText_GetLooseCharBox", _I, _P, _I, _P)
_matrix = _plain("FPDFText_GetMatrix", _I, _P, _I, _P)
_font_size = _plain("FPDFText_GetFontSize", ctypes.c_double, _P, _I)
_font = _plain("FPDFTextObj_GetFont", _P, _P)
_font_name = _plain("FPDFFont_GetBaseFontName", ctypes.c_size_t, _P, _P, ctypes.c_size_t)
_width = _plain("FPDFFont_GetGlyphWidth", _I, _P, ctypes.c_uint32, _F, _P)
_render_mode = _plain("FPDFTextObj_GetTextRenderMode", _I, _P)
_kind = _plain("FPDFPageObj_GetType", _I, _P)
_on_page = _plain("FPDFPage_CountObjects", _I, _P), _plain("FPDFPage_GetObject", _P, _P, _I)
_in_form = _plain("FPDFFormObj_CountObjects", _I, _P), _plain("FPDFFormObj_GetObject", _P, _P, ctypes.c_ulong)
_marks, _mark = _plain("FPDFPageObj_CountMarks", _I, _P), _plain("FPDFPageObj_GetMark", _P, _P, ctypes.c_ulong)
_parameter = _plain("FPDFPageObjMark_GetParamBlobValue", _I, _P, ctypes.c_char_p, _P, ctypes.c_ulong, _P)
_remove_parameter = _plain("FPDFPageObjMark_RemoveParam", _I, _P, _P, ctypes.c_char_p)

_WORD = re.compile(r"[^ \t\r\n\xa0\u3000\x02]+\x02?|\x02")


def _address(pointer: Any) -> int:
    return ctypes.cast(pointer, _P).value or 0


def _drawn(holder: int, depth: int = 0) -> Iterator[int]:
    """The text objects of a page or a form, in the order of drawing."""
    count, get = _in_form if depth else _on_page
    for item in map(get, repeat(holder), range(count(holder))):
        if (kind := _kind(item)) == raw.FPDF_PAGEOBJ_TEXT:
            yield item
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_FORM_DEPTH:
            yield from _drawn(item, depth + 1)


def _take_spans(drawn: list[int]) -> tuple[list[str], dict[int, int]]:
    """The spans of ActualText and the span of each object. They are removed, as they would hide the glyphs."""
    spans, numbers, of_object = [""], {}, {}
    buffer, size = ctypes.create_string_buffer(4096), ctypes.c_ulong()
    for item in drawn:
        for mark in map(_mark, repeat(item), range(_marks(item))):
            if mark not in numbers:
                found = _parameter(mark, b"ActualText", buffer, len(buffer), ctypes.addressof(size))
                numbers[mark] = (len(spans) if found and size.value <= len(buffer) else 0), item
                if numbers[mark][0]:
                    text = buffer[: size.value]
                    assert isinstance(text, bytes)
                    spans.append(text.decode("utf-16" if text.startswith(b"\xfe\xff") else "latin-1", "replace"))
            if numbers[mark][0]:
                of_object[item] = numbers[mark][0]
                break
    for mark, (number, item) in numbers.items():
        if number:
            _remove_parameter(item, mark, b"ActualText")
    return spans, of_object


def read_page(page: Any, fonts: Mapping[int, Font] | None, advances: dict[Glyph, float]) -> Page | None:
    """`fonts` are those that give codes, and the advance of each of their glyphs is noted, in ems.

    If they have not been looked for, a page with a shaped script gives nothing.
    """
    drawn = list(_drawn(_address(page.raw))) if fonts else []
    spans, span_of = _take_spans(drawn)
    with closing(page.get_textpage()) as text:
        if fonts is None and SHAPED.search(text.get_text_range()):
            return None
        found = list(_Reader(_address(text.raw), text.count_chars(), fonts or {}, advances, span_of).pieces())
    if fonts:  # PDFium sorts a line's objects from left to right, which parts marks from their letters.
        places = {item: place for place, item in enumerate(drawn)}
        found.sort(key=lambda pair: places.get(pair[0], 0))
    # Hidden text over a picture is some other program's OCR, which doesn't tell where it is wrong.
    hidden = bool(found) and _render_mode(found[len(found) // 2][0]) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
    pictured = (hidden or len(found) < FEW_PIECES) and _is_pictured(page, len(found))
    return Page([] if hidden and pictured else [piece for _, piece in found], spans, pictured)


def _is_pictured(page: Any, pieces: int) -> bool:
    """Whether a picture fills much of it, or its letters may have been turned into outlines."""
    area = 0.0
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        # In a form, its size is in the form's units.
        area += math.inf if picture.level else (right - left) * (top - bottom)
    return bool(area > PICTURED * math.prod(page.get_size()) or (not pieces and raw.FPDFPage_CountObjects(page) > 20))


class _Reader:
    def __init__(
        self, text: int, count: int, fonts: Mapping[int, Font], advances: dict[Glyph, float], span_of: dict[int, int]
    ) -> None:
        self._page, self._fonts, self._advances, self._span_of = text, fonts, advances, span_of
        # One character for each index, which PDFium's own text of a page doesn't promise.
        codes = map(_unicode, repeat(text), range(count))
        self._text = "".join([chr(code) if code <= 0x10FFFF else UNREAD for code in codes])
        self._owners = list(map(_owner, repeat(text), range(count)))
        self._doubles, self._floats = (ctypes.c_double * 2)(), (_F * 6)()
        self._x, self._y, self._out = (
            *(ctypes.addressof(self._doubles) + n for n in (0, 8)),
            ctypes.addressof(self._floats),
        )
        self._name = cache(self._read_name)

    def _read_name(self, font: int) -> tuple[str, int | None]:
        """Its face, and its number if it gives codes."""
        buffer = ctypes.create_string_buffer(256)
        _font_name(font, buffer, len(buffer))
        name = buffer.value.decode(errors="replace")
        number = int(digits) if name.startswith(PREFIX) and (digits := name[len(PREFIX) :]).isdecimal() else -1
        return (self._fonts[number].face, number) if number in self._fonts else (face_of(name), None)

    def _style(self, at: int) -> object:
        """The same for letters that may be one piece. Spans, and fonts that give codes, need each object."""
        font = _font(owner := self._owners[at])
        if owner in self._span_of or self._name(font)[1]:
            return owner
        _origin(self._page, at, self._x, self._y)
        return font, self._doubles[1]

    def _runs(self) -> Iterator[tuple[int, int, int]]:
        """The start and end of each run of characters in one style and without a space, and what precedes it."""
        owners, last = self._owners, 0
        for word in _WORD.finditer(self._text):
            start, end = word.span()
            before = TOUCHING if start == last else GAP if _generated(self._page, last) else SPACE
            if self._text[last] == "\r":  # PDFium takes a raised mark for the end of its line.
                before = SPACE * (" " in self._text[last:start])
            if owners[start] != owners[end - 1]:
                # Some makers draw each letter apart. What may be drawn twice to look bold stays apart.
                spelt = len(set(owners[start:end])) == end - start and word[0][0] != word[0][1]
                style_of = self._style if spelt else owners.__getitem__
                style = style_of(start)
                for at in range(start + 1, end):
                    if style != (style := style_of(at)):
                        yield start, at, before
                        start, before = at, TOUCHING
            yield start, end, before
            last = end

    def pieces(self) -> Iterator[tuple[int, Piece]]:
        page, doubles, floats, owner = self._page, self._doubles, self._floats, -1
        for start, end, before in self._runs():
            if self._owners[start] != owner:
                owner = self._owners[start]
                _matrix(page, start, self._out)
                a, b, c, d, _, _ = floats
                points, scale = _font_size(page, start), math.hypot(a, b)
                if not (0 < scale < math.inf and math.isfinite(c + d + points)):
                    a, b, c, d, scale, points = 1, 0, 0, 1, 1, 1
                cosine, sine = (a / scale, b / scale) if points > 0 else (-a / scale, -b / scale)
                size, em = max(abs(points * (a * d - b * c)) / scale, 1.0), abs(points) * scale
                angle, font = round(math.degrees(math.atan2(sine, cosine))), _font(owner)
                (face, number), span = self._name(font), self._span_of.get(owner, 0)
            for at in range(start, end) if number else (start,):
                _origin(page, at, self._x, self._y)
                x, y = doubles
                left, baseline = x * cosine + y * sine, y * cosine - x * sine
                if not math.isfinite(left + baseline):
                    continue
                if number and (code := self._fonts[number].code(self._text[at])) is not None:
                    right = left + em * self._advance(glyph := (number, code), font, at)
                    # PDFium's guesses at spaces are led astray by marks.
                    space = before if at == start and before == SPACE else TOUCHING
                    yield owner, Piece(self._text[at], left, right, baseline, size, space, face, angle, glyph, span)
                else:
                    text, right = UNREAD if number else self._claimed(start, end), self._end(end - 1, cosine, sine)
                    yield owner, Piece(text, left, max(left, right), baseline, size, before, face, angle, None, span)

    def _advance(self, glyph: Glyph, font: int, at: int) -> float:
        if glyph not in self._advances:
            _width(font, ord(self._text[at]), 1, self._out)
            self._advances[glyph] = abs(self._floats[0])
        return self._advances[glyph]

    def _claimed(self, start: int, end: int) -> str:
        text, errors = self._text[start:end], list(map(_unmapped, repeat(self._page), range(start, end)))
        return "".join(UNREAD if bad == 1 else c for c, bad in zip(text, errors, strict=True)) if 1 in errors else text

    def _end(self, at: int, cosine: float, sine: float) -> float:
        _box(self._page, at, self._out)
        left, top, right, bottom, _, _ = self._floats
        return float(max(left * cosine, right * cosine) + max(bottom * sine, top * sine))
