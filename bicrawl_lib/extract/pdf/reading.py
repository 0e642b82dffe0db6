"""A PDF's paragraphs, and the pages that could not be read."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.pdf.lines import Line, lines_of
from bicrawl_lib.extract.pdf.paragraphs import paragraphs_of
from bicrawl_lib.extract.pdf.pieces import UNREAD
from bicrawl_lib.extract.pdf.text_layer import read_text_layer

SCANNED, GARBLED = "scanned", "garbled"
FEWEST_CHARACTERS = 100  # A scanned page may carry a number, a header or a stamp as text.
PICTURES = 0.2  # Of a file's pages.
MOST_UNREAD = 0.3  # Of a page's characters.


class Pdf(NamedTuple):
    blocks: list[Block]
    pages: int
    unread: dict[int, str]  # The cause for each page, from 0, whose text is missing.

    @property
    def scans(self) -> list[int]:
        """The pages that are worth OCR. In a sound file, the covers and a few more may be mere pictures."""
        inner = self.unread.keys() - {0, self.pages - 1}
        return list(self.unread) if len(inner) > PICTURES * self.pages or 2 * len(self.unread) > self.pages else []

    @property
    def problem(self) -> str | None:
        """Why it has no text, if that is not because it is empty."""
        return Counter(self.unread.values()).most_common(1)[0][0] if self.unread and not self.blocks else None


def read_pdf(body: bytes, recognised: Mapping[int, list[Line]] | None = None) -> Pdf:
    """`recognised` has the lines of the pages that OCR has read."""
    pages, lines, unread = read_text_layer(body), list[Line](), {}
    for number, page in enumerate(pages):
        text = "".join([piece.text for row in page.rows for piece in row])
        if recognised and number in recognised:
            lines += recognised[number]
        elif text.count(UNREAD) > MOST_UNREAD * len(text):
            unread[number] = GARBLED
        else:
            lines += lines_of(page.rows, number)
            if page.pictured and len(text) < FEWEST_CHARACTERS:
                unread[number] = SCANNED
    return Pdf(paragraphs_of(lines) if len(unread) < len(pages) else [], len(pages), unread)
