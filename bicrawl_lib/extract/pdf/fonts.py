"""Gets the codes of glyphs out of PDFium, which only tells what text a font claims that they stand for.

In a copy of the file, each font in doubt gets a map of ours that gives every code a character of its own.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from typing import Any, NamedTuple

from bicrawl_lib.extract.pdf import shapes
from bicrawl_lib.extract.pdf.structure import clean_copy, objects
from bicrawl_lib.lang.visual_order import SHAPED

# Our characters are Chinese ones, which PDFium neither reorders nor normalises. They have room for 80 times 256 codes.
FIRST_CHARACTER, MAX_BLOCKS = 0x4E00, 80
PREFIX = "bicrawl-"

_SUBSET = re.compile(r"^/?(?:[A-Z]{6}\+)?")
_SECTION = re.compile(r"beginbf(char|range)(.*?)endbf", re.DOTALL)
_CHAR = re.compile(r"<([\da-f]+)><([\da-f]*)>")
_RANGE = re.compile(r"<([\da-f]+)><([\da-f]+)>(?:<([\da-f]*)>|\[([^\]]*)\])")


class Font(NamedTuple):
    face: str  # Its name, which the subsets of one typeface share.
    claims: dict[int, str]
    blocks: list[int]  # The high bytes of its codes.
    digits: int  # Of a code, in hexadecimal.
    embedded: bool
    upside_down: bool  # A Type 3 font may leave it to the page to turn its glyphs up.

    def code(self, character: str) -> int | None:
        block, low = divmod(ord(character) - FIRST_CHARACTER, 256)
        return self.blocks[block] << 8 | low if 0 <= block < len(self.blocks) else None


def face_of(name: str) -> str:
    return _SUBSET.sub("", name)


def _text(digits: str, offset: int = 0) -> str:
    size = (len(digits) + 3) // 4 * 2
    number: int = (int(digits or "0", 16) + offset) % 256**size
    return number.to_bytes(size).decode("utf-16-be", "replace")


def _mapped(cmap: bytes) -> Iterator[tuple[int, str]]:
    """The entries of a ToUnicode map (ISO 32000, 9.10.3)."""
    for kind, entries in _SECTION.findall("".join(cmap.decode("latin-1").lower().split())):
        if kind == "char":
            yield from ((int(code, 16), _text(text)) for code, text in _CHAR.findall(entries))
            continue
        for low, high, first, listed in _RANGE.findall(entries):
            codes = range(int(low, 16), min(int(high, 16), 0xFFFF) + 1)
            texts = (
                map(_text, re.findall(r"<(\w*)>", listed)) if listed else (_text(first, n) for n in range(len(codes)))
            )
            yield from zip(codes, texts, strict=False)


def _entry(entries: Any, key: str, default: Any) -> Any:
    return entries[key] if key in entries else default  # noqa: SIM401 (`get` doesn't follow references)


def _described(font: Any) -> Font | None:
    """None for a font whose codes are those of a standard, and so need no reading."""
    composite = font.get("/Subtype") == "/Type0"
    inner = font["/DescendantFonts"][0].get_object() if composite else font
    encoding = _entry(font, "/Encoding", "")
    if composite and isinstance(encoding, str) and encoding != "/Identity-H":
        return None
    descriptor = _entry(inner, "/FontDescriptor", {})
    if "/ToUnicode" in font and hasattr(font["/ToUnicode"], "get_data"):
        claims = dict(_mapped(font["/ToUnicode"].get_data()))
    else:
        mac = "/MacRomanEncoding" in (encoding.values() if hasattr(encoding, "values") else [encoding])
        claims = (
            {} if composite else dict(enumerate(bytes(range(256)).decode("mac-roman" if mac else "cp1252", "replace")))
        )
    used = {*range(0, 2048 * composite + 1, 256), *claims}
    used.update(int(number) for number in _entry(inner, "/W", ()) if isinstance(number, int))
    drawn = font.get("/Subtype") == "/Type3"
    return Font(
        face_of(str(inner.get("/BaseFont") or descriptor.get("/FontName", ""))),
        claims,
        blocks=sorted({code >> 8 for code in used if 0 <= code <= 0xFFFF})[:MAX_BLOCKS],
        digits=4 if composite else 2,
        embedded=drawn or any(key.startswith("/FontFile") for key in descriptor),
        upside_down=drawn and "/FontMatrix" in font and font["/FontMatrix"][3] < 0,
    )


def _own_map(font: Font) -> bytes:
    ranges = " ".join(
        f"<{block << 8:0{font.digits}x}> <{block << 8 | 255:0{font.digits}x}> <{FIRST_CHARACTER + 256 * at:04x}>"
        for at, block in enumerate(font.blocks)
    )
    cmap = f"begincmap {len(font.blocks)} beginbfrange {ranges} endbfrange endcmap"
    return f"<</Length {len(cmap)}>>stream\n{cmap}\nendstream".encode()


def _written(value: Any) -> bytes:
    value.write_to_stream(written := BytesIO())
    return written.getvalue()


class CodedCopy:
    """A PDF in which the fonts of shaped scripts, and those that are `doubted`, give the codes of their glyphs."""

    def __init__(self, body: bytes, doubted: Callable[[Font], bool] = lambda _: False) -> None:
        from pypdf.generic import ArrayObject, IndirectObject, NameObject

        self.body = clean_copy(body)
        self.fonts: dict[int, Font] = {}
        changed: dict[int, bytes] = {}
        with objects(self.body) as reader:
            self._size = max(reader.xref[0]) + 1
            self._root = reader.trailer.raw_get("/Root").idnum
            for number, offset in reader.xref[0].items():
                # Parsing every object would take longer than all the rest.
                if not re.search(rb"/Subtype/(?:Type[013]|TrueType)\b", self._dictionary(offset)):
                    continue
                entries: Any = reader.get_object(number)
                font = _described(entries) if hasattr(entries, "keys") and "/Subtype" in entries else None
                if font and (doubted(font) or SHAPED.search("".join(font.claims.values()))):
                    self.fonts[number] = font
                    name = {NameObject("/BaseFont"): NameObject(f"/{PREFIX}{number}")}
                    entries.update(name | {NameObject("/ToUnicode"): IndirectObject(self._size, 0, reader)})
                    if "/DescendantFonts" in entries:
                        (inner := entries["/DescendantFonts"][0].get_object()).update(name)
                        entries[NameObject("/DescendantFonts")] = ArrayObject([inner])
                    changed |= {number: _written(entries), self._size: _own_map(font)}
                    self._size += 1
        self.body = self._updated(changed, self._root)

    def _dictionary(self, offset: int) -> bytes:
        end = self.body.find(b"endobj", offset)
        stream = self.body.find(b"stream\r\n", offset, end)
        return self.body[offset:end] if stream < 0 else b""

    def _updated(self, changed: dict[int, bytes], root: int) -> bytes:
        """With these objects appended as an incremental update (ISO 32000, 7.5.6)."""
        previous = int(self.body[self.body.rindex(b"startxref") :].split()[1])
        parts, table, end = [self.body], [b"xref\n0 1\n0000000000 65535 f \n"], len(self.body)
        for number, content in sorted(changed.items()):
            parts.append(b"%d 0 obj\n%s\nendobj\n" % (number, content))
            table.append(b"%d 1\n%010d 00000 n \n" % (number, end))
            end += len(parts[-1])
        size = max(self._size, max(changed, default=0) + 1)
        trailer = b"trailer<</Size %d/Root %d 0 R/Prev %d>>\nstartxref\n%d\n%%%%EOF\n" % (size, root, previous, end)
        return b"".join([*parts, *table, trailer])

    def draw(self, glyphs: Sequence[tuple[int, int]]) -> shapes.Drawings:
        """The glyphs with these numbers of fonts and codes."""
        shown = [
            (f"/F{number} {shapes.EM} Tf {'1 0 0 -1 0 0 Tm' * font.upside_down}", f"{code:0{font.digits}x}")
            for number, code in glyphs
            for font in [self.fonts[number]]
        ]
        root, names = self._size, " ".join(f"/F{number} {number} 0 R" for number in self.fonts)
        sheet = shapes.sheet(shown, names, root + 2, root + 1)
        return shapes.draw(self._updated(sheet | {root: b"<</Type/Catalog/Pages %d 0 R>>" % (root + 1)}, root))
