"""From a row of pieces to a line of text in the order of reading."""

import re
import statistics
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from bicrawl_lib.extract.pdf.pieces import DINGBATS, GAP, SPACE, TOUCHING, Piece
from bicrawl_lib.extract.pdf.rows import Row, is_mark
from bicrawl_lib.lang.text_normalisation import raised
from bicrawl_lib.lang.visual_order import RIGHT_TO_LEFT

BULLET = "•"
RAISED = 0.15  # In ems: a mark is at least this much higher, and smaller, than its line.

_MAYBE_RAISED = re.compile(r"[-−\d*†‡\[,\]]{1,20}")
_NAMELESS = re.compile("[\ue000-\uf8ff\ufffd]")
_PAIRS = "()[]{}<>«»‹›"
_MIRRORED = dict(zip(_PAIRS, (_PAIRS[at ^ 1] for at in range(len(_PAIRS))), strict=True))
# By Unicode's bidirectional classes. R and A are right-to-left letters, of Hebrew and of Arabic; 1 is any digit.
_CLASSES = {"L": "L", "R": "R", "AL": "A", "EN": "1", "AN": "1", "CS": ",", "ES": "-", "ET": "%"}
# What runs from left to right inside right-to-left text (UAX 9). Beside Arabic, signs are no part of a number.
_LATIN_RUN = r"1*L(?:[^RA]*[L1])?%*"
_ISLANDS = {"R": re.compile(rf"{_LATIN_RUN}|%*1(?:[,\-%]?1)*%*"), "A": re.compile(rf"{_LATIN_RUN}|1(?:,?1)*")}
_BACKWARD_RUN = re.compile(r"[RA](?:[^L]*[RA])?")


class Line(NamedTuple):
    """A line of a paragraph or of a table cell, measured in points along the direction of its text."""

    text: str
    page: int
    left: float
    right: float
    baseline: float
    size: float
    spaced: bool = False  # Whether a space is drawn after it.
    sure: str | None = None  # As a block's.


def _with_raised_marks(row: Row, middle: Piece) -> Iterator[Piece]:
    """Less footnote marks, and with exponents raised."""

    def is_raised(piece: Piece) -> bool:
        smaller = piece.size < (1 - RAISED) * middle.size
        return (
            smaller
            and piece.baseline > middle.baseline + RAISED * middle.size
            and bool(_MAYBE_RAISED.fullmatch(piece.text))
        )

    at = 0
    while at < len(row):
        start, at = at, at + 1
        if not start or not is_raised(row[start]):
            yield row[start]
            continue
        while at < len(row) and is_raised(row[at]):
            at += 1
        before = "".join(" " * bool(piece.before) + piece.text for piece in row[max(start - 6, 0) : start])
        if shown := raised("".join(piece.text for piece in row[start:at]), before).strip():
            yield row[start]._replace(text=shown, before=TOUCHING)
        elif at < len(row) and row[start].before == SPACE and row[at].text[:1].isalpha():
            row[at] = row[at]._replace(before=GAP)


def _unspread(row: Row) -> Row:
    """In letter-spaced type PDFium sees a gap after each letter. Wider gaps, or spaces that are drawn, part words."""
    gaps = {at: row[at].left - row[at - 1].right for at in range(1, len(row)) if row[at].before == GAP}
    if 2 * len(gaps) <= len(row) or 2 * sum(len(piece.text) == 1 for piece in row) <= len(row):
        return row
    widest = 2 * statistics.median(gaps.values())
    narrow = {at for at, gap in gaps.items() if gap < widest}
    if len(narrow) == len(gaps) and all(piece.before != SPACE for piece in row):
        return row
    return [piece._replace(before=TOUCHING) if at in narrow else piece for at, piece in enumerate(row)]


def _class(text: str) -> str:
    return _CLASSES.get(
        unicodedata.bidirectional(text[0]), "R" if RIGHT_TO_LEFT.match(text) and text[0] not in "؟،؛" else " "
    )


def _turned(units: list[tuple[str, bool]]) -> list[str]:
    """Right-to-left text, from its units in the order from left to right, each with whether it is as typed."""
    units = units[::-1]
    classes = "".join(_class(text) for text, _ in units)
    texts = [text if typed else _MIRRORED.get(text, text) for text, typed in units]
    for at, text in enumerate(texts):
        # Makers differ on which way they name a bracket. Spaces show whether it opens.
        opens, closes = ("".join(side).isspace() or not side for side in (texts[at - 1 : at], texts[at + 1 : at + 2]))
        closes |= texts[at + 1 : at + 2] in ([","], ["."], ["،"])
        if text in _MIRRORED and opens != closes:
            texts[at] = _PAIRS[_PAIRS.index(text) & ~1 | closes]
    # Islands are found from left to right, as they are read.
    for island in _ISLANDS["A" if "A" in classes else "R"].finditer(classes[::-1]):
        start, end = len(units) - island.end(), len(units) - island.start()
        texts[start:end] = [text for text, _ in units[start:end]][::-1]
    return texts


def _both_ways(row: Row, backward_page: bool) -> str:
    units: list[tuple[str, bool]] = []
    for piece in row:
        if units and piece.glyph and is_mark(piece) and not piece.before:
            units[-1] = units[-1][0] + piece.text, units[-1][1]
            continue
        texts = [piece.text] if piece.glyph or piece.span else list(piece.text)
        units += [(text, bool(piece.span)) for text in [" "] * bool(piece.before and units) + texts if text]
    classes = "".join(_class(text) for text, _ in units)
    backward = classes.count("R") + classes.count("A")
    if backward * (6 if backward_page else 1) > classes.count("L"):
        return "".join(_turned(units))
    texts = [text for text, _ in units]
    for run in _BACKWARD_RUN.finditer(classes):
        texts[run.start() : run.end()] = _turned(units[run.start() : run.end()])
    return "".join(texts)


def lines_of(rows: list[Row], page: int) -> Iterator[Line]:
    backward = [bool(RIGHT_TO_LEFT.search("".join([piece.text for piece in row]))) for row in rows]
    for row, turned in zip(rows, backward, strict=True):
        if spaced := len(row) > 1 and not row[-1].text:
            row = row[:-1]
        row = _unspread(row)
        # The middle of a line is the least likely to be a bullet, a drop capital or a footnote mark.
        middle = max(
            row[len(row) // 3 : len(row) * 2 // 3 + 1], key=lambda piece: (piece.right - piece.left) * piece.size
        )
        left, right = row[0].left, max([piece.right for piece in row[-4:]])
        if (
            len(row) > 1
            and _NAMELESS.fullmatch((first := row[-turned]).text)
            and first.face != row[1 - 3 * turned].face
        ):
            row[-turned] = first._replace(text=BULLET)  # Bullets come from fonts of symbols.
        row = [piece._replace(text=BULLET) if DINGBATS in piece.face and piece.text else piece for piece in row]
        if min([piece.size for piece in row]) < (1 - RAISED) * middle.size:
            row = list(_with_raised_marks(row, middle))
        if turned:
            text = _both_ways(row, 3 * sum(backward) > len(rows))
        else:
            text = "".join([" " + piece.text if piece.before else piece.text for piece in row])
        if text := " ".join(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split()):
            yield Line(text, page, left, right, middle.baseline, middle.size, spaced)
