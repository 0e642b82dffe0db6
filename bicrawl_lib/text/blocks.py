"""The unit of text that every reader gives and every miner takes."""

from typing import NamedTuple

# Kinds with a meaning of their own. Any other kind is the name of the HTML element that held the text.
CODE = "pre"
LINK = "a"  # little but link text: a menu, an entry in a listing
TITLE = "title"


class Block(NamedTuple):
    """A paragraph, heading, list item or table cell: text that no sentence runs out of."""

    text: str
    kind: str = "p"
