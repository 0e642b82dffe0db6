"""A page's lines of text without their ids, times and numbers, by which its versions and other pages are compared."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from bicrawl_lib.extract.blocks import LINK, TITLE
from bicrawl_lib.extract.stored_text import Content

# A notice is short, so a page's start tells whether it is one.
FIRST_LINES = 200
ALIKE_SHARE = 0.6
# An id, a time, an address or a path.
_CHANGING = re.compile(r"(?<![!-~])[!-.:-~]*+[\d/][!-~]*")


def masked(text: str) -> str:
    return _CHANGING.sub("0", text)


def size(lines: Iterable[str]) -> int:
    """In bytes, of which a text takes about as many in any script."""
    return sum(len(line.encode()) for line in lines)


class Outline(NamedTuple):
    title: str
    lines: frozenset[str]  # without the page's frame

    @classmethod
    def of(
        cls, content: Content, most: int | None = FIRST_LINES, without: Collection[int] = (), *, links: bool = False
    ) -> "Outline":
        frame, kinds = {*content.framing, *without}, content.kinds
        own = (text for at, text in enumerate(content.texts) if (links or kinds[at] != LINK) and at not in frame)
        title = next((text for text, kind in zip(content.texts, kinds, strict=True) if kind in (TITLE, "h1")), "")
        return cls(masked(title), frozenset(map(masked, islice(own, most))))

    def share_in(self, other: "Outline") -> float:
        """How much of its text the other has too."""
        return size(self.lines & other.lines) / whole if (whole := size(self.lines)) else float(not other.lines)

    def likeness(self, other: "Outline") -> float:
        return min(self.share_in(other), other.share_in(self))


def most_alike(outlines: Sequence[Outline], share: float) -> list[int]:
    """The places of the largest group that have one outline's title, and this share of its text."""
    groups = (
        [at for at, other in enumerate(outlines) if other.title == one.title and one.likeness(other) >= share]
        for one in outlines
    )
    return max(groups, key=len, default=[])
