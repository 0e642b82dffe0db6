"""Makes a scanned page ready for OCR: draws it, sets it straight, and cuts it into columns and lines."""

import math
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from scipy import ndimage, signal

from bicrawl_lib.extract.pdf.structure import opened

DPI = 300
MOST_PIXELS = 9_000_000  # A4 at that resolution.
SLANTS = np.arange(-3, 3.05, 0.1)  # In degrees.
COARSE = 4  # Layout is found on a picture that is so many times smaller.
# As shares of the page's width: the least gap between columns, and the least width and height of one.
GUTTER, COLUMN_WIDTH, COLUMN_HEIGHT = 0.018, 0.2, 0.12
MARGIN = 10  # In pixels, around a line.
# In heights of a letter: how much the ink's profile is smoothed to find lines, and the least distance between two.
SMOOTHING, LEADING = 0.3, 1.15
MOST_LINES = 400
EM = 12.0  # A scan doesn't tell the size of its type, so its page is measured as if it were A4 and had this one.
A4_WIDTH = 595
WIDEST_LEADING = 2.2

Ink = NDArray[np.bool_]


class Strip(NamedTuple):
    """A line. Its place is in pixels, from the top left."""

    picture: Image.Image
    part: int  # Parts of a page stand under each other, and the columns of a part side by side.
    column: int
    left: int
    middle: int
    scale: float  # Points to a pixel.


def _ink(picture: Image.Image) -> Ink:
    grey = np.asarray(picture.reduce(COARSE))
    return np.asarray(grey < 0.75 * np.median(grey))


def _slant(ink: Ink) -> float:
    """The angle at which the ink falls most sharply into lines."""
    y, x = np.nonzero(ink)

    def sharpness(degrees: float) -> int:
        rows = np.bincount((y - x * math.tan(math.radians(degrees)) + ink.shape[1]).astype(int))
        return int(rows @ rows)

    return float(max(SLANTS, key=sharpness))


def _runs(flags: Ink) -> list[list[int]]:
    runs: list[list[int]] = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
    return runs


def _gutters(inked: Ink) -> list[int]:
    """The middles of the gaps that have a wide stretch of ink on each side."""
    width, places = len(inked), np.flatnonzero(inked)
    cuts = [int(places[0])]
    for start, end in _runs(~inked):
        if end - start > GUTTER * width and min(start - cuts[-1], places[-1] - end) > COLUMN_WIDTH * width:
            cuts.append((start + end) // 2)
    return cuts[1:]


def _is_parted(inked: Ink) -> bool:
    """Whether a gutter could run through it."""
    width = len(inked)
    return any(end - start > GUTTER * width for start, end in _runs(~inked[width * 3 // 10 : width * 7 // 10]))


def _parts(ink: Ink) -> Iterator[tuple[int, int, list[int]]]:
    """The top and bottom of each, and the gutters between its columns."""
    height, width = ink.shape
    bands, top, at = _runs(ink.sum(axis=1) > 0), 0, 0
    while at < len(bands):
        end, inked = at, np.zeros(width, bool)
        while end < len(bands) and _is_parted(more := inked | ink[slice(*bands[end])].any(axis=0)):
            end, inked = end + 1, more
        if end > at and bands[end - 1][1] - bands[at][0] > COLUMN_HEIGHT * width and (cuts := _gutters(inked)):
            first, last = max(bands[at][0] - 1, top), bands[end - 1][1] + 1
            yield from ((top, first, []), (first, last, cuts))
            top, at = last, end
        else:
            at += 1
    yield top, height, []


def _lines(ink: Ink) -> Iterator[tuple[int, tuple[int, int, int, int]]]:
    """The middle and the box of each. Tesseract's own search for lines cuts off Khmer's lowest marks."""
    profile = ink.sum(axis=1).astype(float)
    if not profile.any():
        return
    cores = _runs(profile > np.percentile(profile[profile > 0], 80) / 2)
    # A rule or a speck makes a thin core, so the heights are weighted by themselves.
    letter = max(float(np.median([end - start for start, end in cores for _ in range(start, end)])), 12)
    smooth = ndimage.gaussian_filter1d(np.sqrt(np.pad(profile, 1)), SMOOTHING * letter, mode="constant")
    middles = signal.find_peaks(smooth, prominence=1.5, distance=LEADING * letter)[0].tolist()
    fine = ndimage.gaussian_filter1d(profile, 2)
    cuts = [a + int(np.median(np.flatnonzero(fine[a:b] <= fine[a:b].min() + 0.01))) for a, b in pairwise(middles)]
    for middle, top, bottom in zip(middles, [0, *cuts], [*cuts, len(profile)], strict=False):
        top, bottom = max(top, middle - int(2.5 * letter)), min(bottom, middle + int(2.5 * letter))
        ys, xs = (np.flatnonzero(ink[top:bottom].any(axis=axis)).tolist() for axis in (1, 0))
        if ys:
            yield middle, (max(xs[0] - 2, 0), max(top + ys[0] - 1, 0), xs[-1] + 3, top + ys[-1] + 2)


def strips(body: bytes, number: int) -> list[Strip]:
    """Of the page with this number, from 0."""
    with opened(body) as document, closing(document[number]) as page:
        zoom = min(DPI / 72, math.sqrt(MOST_PIXELS / max(math.prod(page.get_size()), 1)))
        picture = page.render(zoom, grayscale=True, may_draw_forms=False).to_pil().copy()
    if not (ink := _ink(picture)).any():
        return []
    paper, scale = int(np.median(np.asarray(picture.reduce(COARSE)))), A4_WIDTH / min(picture.size)
    if abs(slant := _slant(ink)) > 0.05:
        ink = _ink(picture := picture.rotate(slant, Image.Resampling.BICUBIC, fillcolor=paper))
    grey, found = np.asarray(picture), []
    for part, (top, bottom, cuts) in enumerate(_parts(ink)):
        for column, (left, right) in enumerate(pairwise([0, *cuts, ink.shape[1]])):
            area = grey[COARSE * top : COARSE * bottom, COARSE * left : COARSE * right]
            for middle, (x, y, end, foot) in _lines(area < 0.65 * paper):
                line = ImageOps.expand(Image.fromarray(area[y:foot, x:end]), MARGIN, paper)
                found.append(Strip(line, part, column, COARSE * left + x - MARGIN, COARSE * top + middle, scale))
    leading = np.median([below.middle - strip.middle for strip, below in pairwise(found)] or [0])
    scale = min(scale, WIDEST_LEADING * EM / max(float(leading), 1))  # Large type is measured as if it were smaller.
    return [strip._replace(scale=scale) for strip in found[:MOST_LINES]]
