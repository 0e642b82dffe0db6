"""Turns runs of formatted text into blocks, keeping what a raised or lowered digit means: 10³, not 103."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.lang.characters import ascii_digits

SUPERSCRIPT, SUBSCRIPT = "superscript", "subscript"

_SHIFTABLE = "0123456789+-−–=()., "
_SHIFTED = {
    SUPERSCRIPT: str.maketrans(_SHIFTABLE, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾., "),
    SUBSCRIPT: str.maketrans(_SHIFTABLE, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎., "),
}


class Run(NamedTuple):
    text: str
    position: str | None = None  # Anything but SUPERSCRIPT and SUBSCRIPT is the baseline.


def text_of(runs: Iterable[Run]) -> str:
    """Raised letters stay as they are, since "1st" and "Mme" read the same."""
    pieces = []
    for position, alike in groupby(runs, lambda run: run.position):
        text = "".join(run.text for run in alike)
        shifts = position in _SHIFTED and not any(map(str.isalpha, text))
        pieces.append(ascii_digits(text).translate(_SHIFTED[str(position)]) if shifts else text)
    return "".join(pieces)


def blocks_of(text: str, kind: str = "p") -> list[Block]:
    """One for each line."""
    return [Block(" ".join(line.split()), kind) for line in text.split("\n") if line.strip()]


def margin_blocks(text: str) -> list[Block]:
    """Each piece of some page headers or footers, once. Tabs set the pieces apart, and a page's number is none."""
    pieces = dict.fromkeys(block.text for block in blocks_of(text.replace("\t", "\n")))
    return [Block(piece, framing=True) for piece in pieces if any(map(str.isalpha, piece))]
