"""A PDF's paragraphs, and a count of what could not be read."""

from collections import Counter
from typing import NamedTuple

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.pdf.lines import Line, lines_of
from bicrawl_lib.extract.pdf.paragraphs import paragraphs_of
from bicrawl_lib.extract.pdf.pieces import UNREAD
from bicrawl_lib.extract.pdf.text_layer import read_text_layer

SCANNED, GARBLED = "scanned", "garbled"
FEWEST_CHARACTERS = 20  # A scanned page may carry a number or a stamp as text.
MOST_UNREAD = 0.3  # Of a page's characters.


class Pages(NamedTuple):
    lines: list[list[Line]]
    unread: dict[int, str]  # The cause for each page, from 0, that gave nothing.


def read_pages(body: bytes) -> Pages:
    pages = Pages([], {})
    for number, page in enumerate(read_text_layer(body)):
        lines = list(lines_of(page.rows, number))
        text = "".join([piece.text for row in page.rows for piece in row])
        if page.pictured and len(text) < FEWEST_CHARACTERS:
            pages.unread[number] = SCANNED
        elif text.count(UNREAD) > MOST_UNREAD * len(text):
            pages.unread[number] = GARBLED
        pages.lines.append([] if number in pages.unread else lines)
    return pages


def read_pdf(body: bytes) -> list[Block]:
    pages = read_pages(body)
    blocks = paragraphs_of([line for lines in pages.lines for line in lines])
    if pages.unread and not blocks:
        raise Unreadable(Counter(pages.unread.values()).most_common(1)[0][0])
    return blocks
