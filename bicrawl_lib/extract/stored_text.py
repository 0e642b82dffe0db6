"""A page's text as it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bicrawl_lib.extract.blocks import Block


@dataclass(slots=True)
class Content:
    """A page as it is stored. The first three lists have an element for each block."""

    texts: list[str]
    kinds: list[str]
    targets: list[int]  # for a link block, the twin key of where it leads; in a memory, its line; else 0
    images: list[str]
    framing: list[int] = field(default_factory=list)  # the blocks in its header, footer and sidebars
    # A block, and the two fields of a Boundary in it. The name is that of the stored key.
    seams: list[tuple[int, int, int]] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)  # of each block, if they come from a dictionary
    # For each block of a PDF: its page, and what OCR is sure of.
    origins: list[tuple[int, str | None]] = field(default_factory=list)

    @classmethod
    def of(cls, blocks: Sequence[Block], targets: Sequence[int] = (), images: Sequence[str] = ()) -> "Content":
        return cls(
            [block.text for block in blocks],
            [block.kind for block in blocks],
            list(targets) or [0] * len(blocks),
            list(images),
            [at for at, block in enumerate(blocks) if block.framing],
            [(at, *boundary) for at, block in enumerate(blocks) if block.boundaries for boundary in block.boundaries],
            origins=[(block.page or 0, block.sure) for block in blocks] if blocks and blocks[0].page else [],
        )

    def pdf_blocks(self) -> list[Block]:
        rows = zip(self.texts, self.kinds, self.origins, strict=False)
        return [Block(text, kind, page=page, sure=sure) for text, kind, (page, sure) in rows]
