"""What glyphs look like: PDFium draws them on a sheet, and each is measured by the directions of its edges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bicrawl_lib.extract.pdf.structure import opened

Floats = NDArray[np.float32]

EM = 56  # In pixels. Legacy fonts draw their letters at half the size of others.
WIDTH, HEIGHT, ORIGIN_X, ORIGIN_Y = 3 * EM, 5 * EM // 2, EM, EM  # A glyph's place on the sheet, from its lower left.
PER_PAGE = 64
SIDE, ZONES, DIRECTIONS = 32, 6, 8

_CENTRES = (np.arange(ZONES) + 0.5) * SIDE / ZONES - 0.5
_POOL = np.exp(-0.5 * ((np.arange(SIDE) - _CENTRES[:, None]) / (0.45 * SIDE / ZONES)) ** 2).astype(np.float32)


class Drawings(NamedTuple):
    edges: Floats
    boxes: Floats  # Left, right, bottom and top of the ink, in ems from the origin. All 0 if there is none.


def sheet(glyphs: Sequence[tuple[str, str]], fonts: str, number: int, parent: int) -> dict[int, bytes]:
    """The objects, from `number` on, of pages that show these glyphs. `parent` becomes the root of the pages.

    A glyph is the operators that choose its font and style, and its code in hexadecimal.
    """
    objects = {}
    for start in range(0, len(glyphs), PER_PAGE):
        some = glyphs[start : start + PER_PAGE]
        content = "\n".join(
            f"q 1 0 0 1 {ORIGIN_X} {(len(some) - 1 - row) * HEIGHT + ORIGIN_Y} cm BT {style} <{code}> Tj ET Q"
            for row, (style, code) in enumerate(some)
        )
        box = f"[0 0 {WIDTH} {len(some) * HEIGHT}]"
        objects[number] = f"<</Type/Page/Parent {parent} 0 R/MediaBox{box}/Contents {number + 1} 0 R>>"
        objects[number + 1] = f"<</Length {len(content)}>>stream\n{content}\nendstream"
        number += 2
    kids = " ".join(f"{page} 0 R" for page in list(objects)[::2])
    objects[parent] = f"<</Type/Pages/Kids[{kids}]/Count {len(objects) // 2}/Resources<</Font<<{fonts}>>>>>>"
    return {key: text.encode() for key, text in objects.items()}


def draw(body: bytes) -> Drawings:
    """Measure the glyphs of a PDF whose pages are a `sheet`."""
    squares, boxes = [], []
    with opened(body) as document:
        for page in document:
            bitmap = page.render(grayscale=True, may_draw_forms=False)
            for cell in 255 - bitmap.to_numpy().reshape(-1, HEIGHT, WIDTH):
                square, box = _cut_out(cell)
                squares.append(square)
                boxes.append(box)
            bitmap.close()
            page.close()
    edges = [_edges(np.divide(squares[at : at + 256], 255, dtype=np.float32)) for at in range(0, len(squares), 256)]
    return Drawings(np.concatenate(edges), np.divide(boxes, EM, dtype=np.float32))


def _cut_out(cell: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], tuple[int, int, int, int]]:
    square = np.zeros((SIDE + 2, SIDE + 2), np.uint8)
    rows = np.flatnonzero(cell.max(axis=1) > 48)
    if not len(rows):
        return square, (0, 0, 0, 0)
    top, bottom = rows[0], rows[-1] + 1
    columns = np.flatnonzero(cell[top:bottom].max(axis=0) > 48)
    left, right = columns[0], columns[-1] + 1
    ink = cell[top:bottom, left:right]
    # Fonts differ much in width, so a glyph is stretched most of the way to a square.
    high, wide = (max(4, round((SIDE - 2) * (side / max(ink.shape)) ** 0.4)) for side in ink.shape)
    y, x = (SIDE + 2 - high) // 2, (SIDE + 2 - wide) // 2
    square[y : y + high, x : x + wide] = np.asarray(
        Image.fromarray(ink).resize((wide, high), Image.Resampling.BILINEAR)
    )
    return square, (left - ORIGIN_X, right - ORIGIN_X, HEIGHT - ORIGIN_Y - bottom, HEIGHT - ORIGIN_Y - top)


def _edges(squares: Floats) -> Floats:
    """How much of the outline runs in each direction in each zone, which changes little from font to font."""
    across, down = squares[:, :, 2:] - squares[:, :, :-2], squares[:, 2:] - squares[:, :-2]
    x = across[:, 2:] + 2 * across[:, 1:-1] + across[:, :-2]
    y = down[:, :, 2:] + 2 * down[:, :, 1:-1] + down[:, :, :-2]
    # Each gradient is split between the nearest axis and the nearest diagonal.
    straight, diagonal = np.abs(x) - np.abs(y), np.float32(2**0.5) * np.minimum(np.abs(x), np.abs(y))
    level, upright, right, low = np.maximum(straight, 0), np.maximum(-straight, 0), x > 0, y > 0
    planes = [level * right, level * ~right, upright * low, upright * ~low]
    planes += [diagonal * (one & other) for one in (right, ~right) for other in (low, ~low)]
    zones = np.sqrt(_POOL @ np.stack(planes, axis=1) @ _POOL.T).reshape(len(squares), -1)
    return np.asarray(zones / (np.linalg.norm(zones, axis=1, keepdims=True) + 1e-6), np.float32)


def body_height(boxes: Floats, advances: Floats, counts: Floats) -> float:
    """How high a font's ordinary letters reach, in ems."""
    weights = counts * ((advances > 0.1) & (boxes[:, 3] > 0.15))
    if not weights.any():
        return 0.6
    order = np.argsort(boxes[:, 3])
    return float(boxes[order, 3][np.searchsorted(np.cumsum(weights[order]), 0.4 * weights.sum())])


def features(drawings: Drawings, advances: Floats, body: float | Floats) -> Floats:
    """The edges of each glyph, with its size and place beside the other letters of its font."""
    left, right, bottom, top = drawings.boxes.T / body
    wide, high, spacing = np.log(right - left + 0.1), np.log(top - bottom + 0.1), advances / body > 0.15
    place = [wide, high, bottom, top, np.tanh(3 * bottom), np.tanh(3 * top - 1.5), np.tanh(2 * left) * spacing, spacing]
    return np.column_stack([drawings.edges, 0.15 * np.array(place).T]).astype(np.float32)
