"""Whether two pages say much the same, whatever ids and numbers they carry: how a wall is told from a site."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from bicrawl_lib.extract.blocks import LINK, TITLE
from bicrawl_lib.extract.stored_text import Content

# A wall is short, so a page's start tells.
MOST_LINES = 200
LONGEST_LINE = 1000
# A page that keeps this much of its text was edited. It takes more where its title has changed.
EDITED_SHARE = 0.5
RETITLED_SHARE = 0.8
# A listing that is left with under a quarter of its entries has been replaced, whatever its few lines say.
FEWEST_ENTRIES = 3
ALIKE_SHARE = 0.6
# An id, a time, an address or a path.
_CHANGING = re.compile(r"(?<![!-~])[!-.:-~]*+[\d/][!-~]*")


def masked(text: str) -> str:
    return _CHANGING.sub("0", text[:LONGEST_LINE])


class Look(NamedTuple):
    title: str
    lines: frozenset[str]  # without links and the page's frame
    entries: int  # link blocks

    @classmethod
    def of(cls, content: Content) -> "Look":
        frame, kinds = set(content.framing), content.kinds
        prose = (text for at, text in enumerate(content.texts) if kinds[at] != LINK and at not in frame)
        title = next((text for text, kind in zip(content.texts, kinds, strict=True) if kind in (TITLE, "h1")), "")
        return cls(masked(title), frozenset(map(masked, islice(prose, MOST_LINES))), kinds.count(LINK))

    def share_in(self, other: "Look") -> float:
        """How much of its text the other has too."""
        whole = sum(map(len, self.lines))
        return sum(map(len, self.lines & other.lines)) / whole if whole else float(not other.lines)

    def likeness(self, other: "Look") -> float:
        return min(self.share_in(other), other.share_in(self))

    def lives_on_in(self, new: "Look") -> bool:
        """Whether the new page is this one, edited."""
        if self.entries >= FEWEST_ENTRIES and 4 * new.entries < self.entries:
            return False
        return not self.lines or self.share_in(new) >= (EDITED_SHARE if self.title == new.title else RETITLED_SHARE)


def most_alike(looks: Sequence[Look], share: float) -> list[int]:
    """The places of the largest group that have one look's title, and this share of its text."""
    groups = (
        [at for at, other in enumerate(looks) if other.title == look.title and look.likeness(other) >= share]
        for look in looks
    )
    return max(groups, key=len, default=[])
