"""A page's text as it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bicrawl_lib.extract.blocks import Block


@dataclass(slots=True)
class Content:
    """A page as it is stored. The first three lists have an element for each block."""

    texts: list[str]
    kinds: list[str]
    targets: list[int]  # for a link block, the twin key of where it leads; else 0
    images: list[str]
    framing: list[int] = field(default_factory=list)  # the blocks in its header, footer and sidebars
    seams: list[tuple[int, int, int]] = field(default_factory=list)  # a block, and the two fields of a Seam in it

    @classmethod
    def of(cls, blocks: Sequence[Block], targets: Sequence[int] = (), images: Sequence[str] = ()) -> "Content":
        return cls(
            [block.text for block in blocks],
            [block.kind for block in blocks],
            list(targets) or [0] * len(blocks),
            list(images),
            [at for at, block in enumerate(blocks) if block.framing],
            [(at, *seam) for at, block in enumerate(blocks) if block.seams for seam in block.seams],
        )
