"""Puts a page's pieces side by side in rows: the lines of paragraphs and of table cells. Distances are in ems."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bicrawl_lib.extract.pdf.pieces import GAP, SPACE, TOUCHING, Piece
from bicrawl_lib.lang.characters import WIDE
from bicrawl_lib.lang.visual_order import RIGHT_TO_LEFT

CELL_GAP = 2.5  # Wider than justification stretches a space.
JUMP = 1.2  # A pen that moves further has left the word. To a mark it may move back twice as far.
WORD_GAP = 0.17  # Between the widest kerning and the narrowest space.
ARABIC_GAP = 0.12  # Its fonts have narrower spaces.
SPACE_GAP = 0.05  # A space that leaves less is one of no width.
SAME_ROW = 0.55  # Above what a raised mark is moved by, and under the closest leading.
MARK = 0.1  # A glyph that advances less is a mark on another.
# A second copy stands within this many ems, and points, of the first. The narrowest letters are 0.2 ems apart.
OVERPRINT, OVERPRINT_POINTS = 0.15, 1.5

Row = list[Piece]

_WIDE = re.compile(WIDE)


def is_mark(piece: Piece) -> bool:
    return piece.right - piece.left < MARK * piece.size


def _without_overprint(pieces: list[Piece]) -> list[Piece]:
    """Less what is drawn again, a hair aside, to look bold or to cast a shadow."""
    if len(pieces) < 2:
        return pieces
    texts, lefts, _, baselines, sizes = list(zip(*pieces, strict=True))[:5]
    text, x, y = np.array(list(map(hash, texts))), np.array(lefts), np.array(baselines)
    by_height = np.argsort(y)
    level = np.empty(len(y), int)
    level[by_height] = np.cumsum(np.diff(y[by_height], prepend=0) > OVERPRINT_POINTS)
    order = np.lexsort((x, level, text))
    one, other = order[:-1], order[1:]
    near = np.hypot(x[one] - x[other], y[one] - y[other]) <= np.minimum(
        OVERPRINT * np.array(sizes)[one], OVERPRINT_POINTS
    )
    repeats = near & (text[one] == text[other])
    if not repeats.any():
        return pieces
    firsts = np.minimum.reduceat(order, np.flatnonzero(np.r_[True, ~repeats]))
    return [pieces[at] for at in np.sort(firsts)]


def _bands(pieces: list[Piece]) -> Iterator[list[Row]]:
    """What is drawn at one height in one go, as runs within which the pen doesn't jump."""
    runs: list[Row] = []
    anchor, reach = pieces[0], 0.0
    for piece in pieces:
        size = piece.size if piece.size > anchor.size else anchor.size
        mark = piece.right - piece.left < MARK * size
        aside = abs(piece.baseline - anchor.baseline) > (2 if mark else 1) * SAME_ROW * size
        if runs and (aside or piece.angle != anchor.angle):
            yield runs
            runs = []
        if not runs or (not mark and piece.size >= anchor.size) or is_mark(anchor):
            anchor = piece
        if runs and -(1 + mark) * JUMP * size < piece.left - reach < JUMP * size:
            runs[-1].append(piece)
            reach = piece.right if piece.right > reach and not mark else reach
        else:
            runs.append([piece])
            reach = piece.right
    yield runs


def _by_place(pieces: Row) -> Row:
    """From left to right, each mark after the letter under it. Makers draw right-to-left text in any order."""
    letters = sorted(piece[1:3] for piece in pieces if not is_mark(piece) and piece.text != " ")

    def place(piece: Piece) -> tuple[float, bool]:
        if not letters or not is_mark(piece):
            return piece.left, False
        x = piece.left + SPACE_GAP * piece.size / 2  # A mark's origin is often that of its letter, or left of it.
        at = bisect(letters, (x, x))
        return min(letters[max(at - 1, 0) : at + 1], key=lambda ends: max(ends[0] - x, 3 * (x - ends[1])))[0], True

    backwards = pieces[::-1]  # A letter's marks are drawn last one first.
    return sorted(backwards, key=place)


def _merged(runs: list[Row]) -> Row:
    """From left to right, but with each run's own order kept, and so each mark beside its letter."""
    places = []
    for run in runs:
        place = run[0].left
        for piece in run:
            place = place if is_mark(piece) else max(place, piece.left)
            places.append((place, piece))
    return [piece for _, piece in sorted(places, key=lambda placed: placed[0])]


def _spaced(band: Row, word_gap: float = WORD_GAP) -> Iterator[Row]:
    """Cut at the gaps between cells. Each piece gets to know whether a space precedes it, and blank ones go."""
    solid = [piece for piece in band if piece.glyph and piece.text != " " and not is_mark(piece)]
    # Justification may spread the letters of a line that has few spaces.
    gaps = sorted(following.left - piece.right for piece, following in pairwise(solid))
    spread = max(gaps[len(gaps) * 2 // 3], 0) if len(gaps) > 12 else 0
    row: Row = []
    reach, blank = 0.0, False
    for piece in band:
        if piece.text == " ":
            blank = True
            continue
        mark, before = is_mark(piece), piece.before
        if row and not (mark and piece.left - reach < piece.size):
            last, gap = row[-1], (piece.left - reach) / max(piece.size, row[-1].size)
            if gap > CELL_GAP:
                yield row
                row = []
            elif blank and gap - spread / piece.size > SPACE_GAP:
                before = SPACE
            elif before != SPACE and _WIDE.match(last.text[-1:]) and not last.glyph and _WIDE.match(piece.text):
                before = TOUCHING
            elif piece.glyph or last.glyph or last.face != piece.face or piece.baseline != last.baseline:
                before = SPACE * (before == SPACE or gap - spread / piece.size > word_gap)
            blank = False
        elif mark and (before == GAP or piece.glyph):  # A space that is drawn before a mark stands after it.
            blank, before = blank or before == SPACE, TOUCHING
        reach = piece.right if not row or (piece.right > reach and not mark) else reach
        row.append(piece if before == piece.before else piece._replace(before=before))
    if row:
        yield (
            [*row, row[-1]._replace(text="", before=SPACE, glyph=None)]
            if band[-1].text == " " and not is_mark(band[-1])
            else row
        )


def rows(pieces: list[Piece], right_to_left: frozenset[str] = frozenset()) -> Iterator[Row]:
    """In the order of drawing, each from left to right. `right_to_left` names the faces of such scripts."""
    for runs in _bands(_without_overprint(pieces)) if pieces else ():
        band = [piece for run in runs for piece in run]
        backwards = bool(right_to_left) and any(
            piece.face in right_to_left and (piece.glyph or RIGHT_TO_LEFT.search(piece.text)) for piece in band
        )
        if not backwards and all(run[-1].left < following[0].left for run, following in pairwise(runs)):
            yield from _spaced(band)
            continue
        drawn = {(piece.left, piece.text): at for at, piece in enumerate(band)}
        band = _by_place(band) if backwards else _merged(runs)
        yield from sorted(
            _spaced(band, ARABIC_GAP if backwards else WORD_GAP), key=lambda row: drawn[row[0].left, row[0].text]
        )
