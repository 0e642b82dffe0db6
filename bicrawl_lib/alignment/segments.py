"""The unit of an aligned document."""

from typing import NamedTuple

NO_BLOCK = -1


class Segment(NamedTuple):
    """Sentences that translate each other, or a sentence without a translation, whose other side is empty."""

    src: str
    tgt: str
    score: float
    # Which of its page's blocks each side starts in, and what kind of block that is.
    src_block: int = NO_BLOCK
    tgt_block: int = NO_BLOCK
    kind: str = "p"

    @property
    def paired(self) -> bool:
        return bool(self.src and self.tgt)
