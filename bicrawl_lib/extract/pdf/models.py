"""What is known of each script: the shapes of its glyphs in many fonts, and which signs follow which.

`training/glyphs.py` builds the files in `data/`.
"""

import re
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bicrawl_lib.extract.pdf.shapes import Floats
from bicrawl_lib.lang.visual_order import SCRIPTS

Ints = NDArray[np.intp]

DATA = Path(__file__).parent / "data"
LATIN = "Latn"
STEPS = 4  # A stored coordinate counts this many steps to the deviation among the glyphs of one sign.
DISCOUNT = 0.85
SPACE, UNKNOWN = 0, 1  # The numbers of two tokens.

_TOKEN = re.compile("[\u17d2\u1039]?.")
_LATIN_LETTER = re.compile(f"[{SCRIPTS[LATIN].letters}]")


def tokens(visual: str, script: str) -> list[str]:
    """The units of the language model. It can't tell which digit will come, nor which letter of a foreign word."""
    for letters, ligature in SCRIPTS[script].ligatures.items():
        visual = visual.replace(ligature, letters)
    found = [token for token in _TOKEN.findall(visual) if token not in "\u0640\u200b\u200c\u200d"]
    if script != LATIN:
        found = ["a" if _LATIN_LETTER.match(token) else token for token in found]
    return ["0" if token.isdecimal() else token for token in found]


@cache
def _stored(script: str) -> dict[str, NDArray[np.generic]]:
    with np.load(DATA / f"{script}.npz") as file:
        return dict(file)


def project(features: Floats) -> Floats:
    """Into the space where the glyphs of one sign lie close together, whatever their font."""
    projection = _stored("projection")["matrix"].astype(np.float32)
    return np.asarray(features @ projection[:-1] + projection[-1])


class Shapes:
    """The known glyphs of one script, with the Latin letters, digits and punctuation that its fonts have too."""

    def __init__(self, script: str) -> None:
        parts = [_stored(name) for name in dict.fromkeys((script, LATIN))]
        self.labels: list[str] = [label for part in parts for label in part["labels"].tolist()]
        self.own = len(parts[0]["labels"])
        self.numbers = {label: number for number, label in enumerate(self.labels)}
        self._starts = np.cumsum([0, *(size for part in parts for size in part["sizes"].tolist())])[:-1]
        self._points = np.concatenate([part["points"] for part in parts]).astype(np.float32) / STEPS
        self._norms = (self._points**2).sum(axis=1)

    def distances(self, points: Floats) -> Floats:
        """For each glyph and label, the square of the distance to the nearest known glyph with that label."""
        nearest = np.minimum.reduceat(self._norms - 2 * points @ self._points.T, self._starts, axis=1)
        return np.asarray(np.maximum(nearest + (points**2).sum(axis=1, keepdims=True), 0), np.float32)


class Trigrams:
    """A language model over the tokens of visual text, with Kneser and Ney's smoothing."""

    def __init__(self, script: str) -> None:
        stored, self._script = _stored(script), script
        self._numbers = {token: number for number, token in enumerate(stored["tokens"].tolist())}
        self._size = size = len(self._numbers)
        keys, counts = np.cumsum(stored["trigrams"], dtype=np.intp), stored["counts"].astype(np.float32)
        self.usual = float(stored["usual"])
        """The mean log-probability of a token in text that the model has not seen."""
        pairs = np.bincount(keys % size**2, minlength=size**2).reshape(size, size)
        singles = (pairs > 0).sum(axis=0) + 0.5
        spare = DISCOUNT * (pairs > 0).sum(axis=1, keepdims=True) + 0.5
        bigrams = np.maximum(pairs - DISCOUNT, 0) + spare * singles / singles.sum()
        self._bigrams = (bigrams / bigrams.sum(axis=1, keepdims=True)).astype(np.float32).ravel()
        totals = np.bincount(keys // size, counts, size**2) + 2
        self._spare = ((DISCOUNT * np.bincount(keys // size, minlength=size**2) + 2) / totals).astype(np.float32)
        self._trigrams = np.zeros(size**3, np.float32)
        self._trigrams[keys] = (counts - DISCOUNT) / totals[keys // size]

    def numbers(self, visual: str) -> list[int]:
        return [self._numbers.get(token, UNKNOWN) for token in tokens(visual, self._script)]

    def log_probability(self, first: Ints, second: Ints, third: Ints) -> Floats:
        before = first * self._size + second
        backed_off = self._spare[before] * self._bigrams[second * self._size + third]
        # Documents hold what no training text does, so nothing is ruled out.
        return np.asarray(np.log(self._trigrams[before * self._size + third] + backed_off + 1e-5), np.float32)


shapes_of = cache(Shapes)
trigrams_of = cache(Trigrams)
