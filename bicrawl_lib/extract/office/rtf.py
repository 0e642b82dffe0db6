"""Reads RTF as Word shows it: page headers, body, notes and footers, without deleted or hidden text."""

import codecs
import re
from collections import defaultdict
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.office.runs import SUBSCRIPT, SUPERSCRIPT, Run, blocks_of, margin_blocks, text_of

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|\\'(?P<hex>[0-9a-fA-F]{2})|\\(?P<symbol>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n\0]+)",
    re.DOTALL,
)
_UTF_16 = "utf-16-le"
_CHARACTERS = {
    **dict.fromkeys(("par", "line", "sect", "page", "column", "cell", "nestcell", "row", "\n", "\r"), "\n"),
    **dict.fromkeys(("emspace", "enspace", "qmspace", "~"), " "),
    "tab": "\t",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "_": "-",
    "zwj": "\u200d",
    "zwnj": "\u200c",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "zwbo": "\u200b",
}
# Where a group's text goes. Any other group that starts with \* is not shown.
_NOT_SHOWN = """annotation colortbl filetbl info listtable listoverridetable listtext nonesttables nonshppict objdata
pict pn pntext revtbl rxe shprslt sp stylesheet tc txe xe"""
_DESTINATIONS: dict[str, str | None] = {
    **dict.fromkeys(_NOT_SHOWN.split()),
    **{f"{margin}{pages}": margin for margin in ("header", "footer") for pages in ("", "l", "r", "f")},
    "footnote": "notes",
    "shptxt": "boxes",
    "fonttbl": "fonts",
    "fldinst": "field",
}
_SHOWN_DESPITE_STAR = ("shpinst", "ud")
_FORMATS: dict[str, dict[str, Any]] = {
    "super": {"position": SUPERSCRIPT},
    "sub": {"position": SUBSCRIPT},
    "nosupersub": {"position": None},
    "plain": {"position": None, "hidden": False, "deleted": False, "font": None},
    "upr": {"second_copy": True},  # It holds its text in a code page, and then under \ud in Unicode.
    "ud": {"second_copy": False},
}
_SWITCHES = {"v": "hidden", "deleted": "deleted", "mvf": "deleted"}
# The code page of each \fcharset.
_CODE_PAGES: dict[int, int | str] = {
    0: 1252,
    128: 932,
    129: 949,
    130: 1361,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
    254: 437,
    255: 850,
    77: "mac_roman",
    78: 932,
    79: 949,
    80: 936,
    81: 950,
    85: "mac_greek",
    88: "mac_latin2",
    89: "mac_cyrillic",
}
_CHARACTER_SETS = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}
# Word keeps characters with a reading above them in a field's code: EQ \o\ad(\s\up 9(reading),characters).
_RUBY = re.compile(r"\s*EQ\b.*\\o.*\\up ?\d+\(.*\)[,;](.*)\)\s*")


class _State(NamedTuple):
    """What a group inherits from the one around it."""

    destination: str | None = "body"
    font: int | None = None
    position: str | None = None
    hidden: bool = False
    deleted: bool = False
    second_copy: bool = False
    fallback_length: int = 1  # The characters that follow each \u, for readers that don't know it.


def read_rtf(body: bytes) -> list[Block]:
    reader = _Reader(body)
    headers, footers = (margin_blocks(reader.text(margin)) for margin in ("header", "footer"))
    blocks = [block for destination in ("body", "boxes", "notes") for block in blocks_of(reader.text(destination))]
    return [*headers, *blocks, *(block for block in footers if block not in headers)]


def _codec(code_page: int | str | None) -> str | None:
    with suppress(LookupError):
        return codecs.lookup(code_page if isinstance(code_page, str) else f"cp{code_page}").name
    return None


class _Reader:
    def __init__(self, body: bytes) -> None:
        # Bytes with their encoding and position. They are decoded last, as a character's may be written in any way.
        self._pieces: defaultdict[str, list[tuple[str, str | None, bytes]]] = defaultdict(list)
        self._state, self._outer = _State(), list[_State]()
        self._encodings: dict[int | None, str | None] = {}  # By font.
        self._encoding, self._default_font = "cp1252", 0
        self._starred, self._to_skip = False, 0
        # The format is ASCII, but some programs write UTF-8 into it.
        self._is_utf_8 = body.decode(errors="replace").encode() == body
        at = 0
        while (token := _TOKEN.search(body, at)) and (self._outer or not at):
            at = token.end() + (max(int(token["number"] or 0), 0) if token["word"] == b"bin" else 0)
            self._read(token)

    def text(self, destination: str) -> str:
        groups = groupby(self._pieces.pop(destination, []), lambda piece: piece[:2])
        return text_of(Run(b"".join(p[2] for p in some).decode(name, "replace"), at) for (name, at), some in groups)

    def _read(self, token: re.Match[bytes]) -> None:
        word, symbol = token["word"], token["symbol"]
        if token["brace"]:
            self._to_skip = 0
            self._outer.append(self._state) if token["brace"] == b"{" else self._leave()
        elif text := token["text"]:
            text, self._to_skip = text[self._to_skip :], max(self._to_skip - len(text), 0)
            self._write(text, "utf-8" if self._is_utf_8 and not text.isascii() else None)
        elif self._to_skip:
            self._to_skip -= 1
        elif token["hex"] or symbol in (b"\\", b"{", b"}"):
            self._write(symbol or bytes.fromhex(token["hex"].decode()))
        else:
            self._control((word or symbol).decode("latin-1"), int(token["number"] or 1))

    def _leave(self) -> None:
        inner, self._state = self._state.destination, self._outer.pop()
        if inner == self._state.destination or inner is None:
            return
        if inner != "field":
            self._pieces[inner].append(("ascii", None, b"\n"))
        elif ruby := _RUBY.fullmatch(self.text("field")):
            self._write(ruby[1].encode(_UTF_16), _UTF_16)

    def _control(self, word: str, number: int) -> None:
        state, starred, self._starred = self._state, self._starred, word == "*"
        if state.destination is None:
            return
        if word in _DESTINATIONS or (starred and word not in _SHOWN_DESPITE_STAR):
            self._state = state._replace(destination=None if state.hidden or state.deleted else _DESTINATIONS.get(word))
        elif word in _CHARACTERS:
            self._write(_CHARACTERS[word].encode(_UTF_16), _UTF_16)
        elif word == "u":
            character = chr(number % (0x10000 if number < 0 else 0x110000))
            self._write(character.encode(_UTF_16, "surrogatepass"), _UTF_16)
            self._to_skip = state.fallback_length
        elif word in _FORMATS:
            self._state = state._replace(**_FORMATS[word])
        elif word in _SWITCHES:
            switched: dict[str, Any] = {_SWITCHES[word]: number != 0}
            self._state = state._replace(**switched)
        elif word == "uc":
            self._state = state._replace(fallback_length=max(number, 0))
        elif word == "f":
            self._state = state._replace(font=number)
        elif word == "deff":
            self._default_font = number
        elif word in ("fcharset", "cpg"):
            self._encodings[state.font] = _codec(number if word == "cpg" else _CODE_PAGES.get(number))
        elif word == "ansicpg" or word in _CHARACTER_SETS:
            self._encoding = _codec(_CHARACTER_SETS.get(word, number)) or self._encoding

    def _write(self, data: bytes, encoding: str | None = None) -> None:
        state = self._state
        if data and state.destination and not (state.hidden or state.deleted or state.second_copy):
            font = self._default_font if state.font is None else state.font
            encoding = encoding or self._encodings.get(font) or self._encoding
            self._pieces[state.destination].append((encoding, state.position, data))
