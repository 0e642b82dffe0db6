"""The unit of text that every reader gives and every miner takes."""

from typing import NamedTuple

# Kinds with a meaning of their own. Any other kind is the name of the HTML element that held the text.
CODE = "pre"
LINK = "a"  # little but link text: a menu, an entry in a listing
TITLE = "title"
BREADCRUMB = "breadcrumb"


class Boundary(NamedTuple):
    """Where two inline elements meet, which a style sheet may set apart."""

    offset: int  # 0 if the text itself showed that they are apart, and the block was cut here
    markup: int  # a hash of the elements and their classes


class Block(NamedTuple):
    """A paragraph, heading, list item or table cell: text that no sentence runs out of."""

    text: str
    kind: str = "p"
    framing: bool = False  # the markup puts it in the page's header, footer or sidebar
    boundaries: tuple[Boundary, ...] = ()
    page: int | None = None  # of a PDF, from 1
    sure: str | None = None  # if OCR read it: its text, with the replacement character for each doubtful word
