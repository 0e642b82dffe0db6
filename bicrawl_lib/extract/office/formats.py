"""The text of spreadsheets, slides, subtitles and RTF."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.blocks import Block

# Subtitles further apart than this don't go on with one sentence.
LONGEST_PAUSE_MS = 2500


def read_sheets(body: bytes) -> list[list[list[str]]]:
    """The rows of each sheet that is not hidden. A formula gives the value that it last had."""
    from openpyxl import load_workbook

    try:
        book = load_workbook(BytesIO(body), read_only=True, data_only=True)
        sheets: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # many programs state them wrongly
        return [[["" if v is None else str(v).strip() for v in row] for row in sheet.values] for sheet in sheets]
    except MemoryError:
        raise
    except Exception as error:  # the library passes on whatever its parsers raise
        raise Unreadable("damaged") from error


def _lines(text: str, kind: str = "p") -> Iterator[Block]:
    return (Block(" ".join(line.split()), kind) for line in text.split("\n") if line.strip())


def read_xlsx(body: bytes) -> list[Block]:
    cells = (cell for sheet in read_sheets(body) for row in sheet for cell in row if any(map(str.isalpha, cell)))
    return [block for cell in cells for block in _lines(cell, "td")]


def _shapes(shapes: Iterable[Any], title: object) -> Iterator[Block]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes, title)
        elif getattr(shape, "has_table", False):
            for cell in shape.table.iter_cells():
                yield from _lines(cell.text, "td")
        elif shape.has_text_frame:
            furniture = shape.is_placeholder and shape.placeholder_format.type.name in (
                "DATE",
                "FOOTER",
                "SLIDE_NUMBER",
            )
            yield from () if furniture else _lines(shape.text_frame.text, "h2" if shape == title else "p")


def read_pptx(body: bytes) -> list[Block]:
    """Each slide's text, and then its speaker's notes."""
    from pptx import Presentation

    blocks: list[Block] = []
    try:
        for slide in Presentation(BytesIO(body)).slides:
            blocks += _shapes(slide.shapes, slide.shapes.title)
            if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
                blocks += _lines(notes.text)
    except MemoryError:
        raise
    except Exception as error:
        raise Unreadable("damaged") from error
    return blocks


def read_rtf(body: bytes) -> list[Block]:
    from striprtf.striprtf import rtf_to_text

    # The format is ASCII, but some programs write UTF-8 into it.
    text = rtf_to_text(body.decode(errors="replace"), errors="replace")  # type: ignore[no-untyped-call]
    # A character beyond the first plane is written as two.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return [block for line in text.split("\n") for cell in _cells(line) for block in _lines(cell)]


def _cells(line: str) -> list[str]:
    """The library ends each cell of a table with a bar."""
    return line.split("|") if line.endswith("|") else [line]


def read_subtitles(text: str) -> list[tuple[list[str], bool]]:
    """The lines of each subtitle, and whether a pause comes before it."""
    import pysubs2

    text = re.sub(r"(?m)^(?:NOTE|STYLE|REGION)\b.*(?:\n.+)*", "", text)
    # The library takes a cue's name for the end of the cue before it.
    text = re.sub(r"(?<=\n\n)(?!.*-->).+\n(?=.*-->)", "", text)
    try:
        subtitles = pysubs2.SSAFile.from_string(text, "srt" if "-->" in text and "WEBVTT" not in text[:20] else None)
    except (pysubs2.exceptions.Pysubs2Error, ValueError) as error:
        raise Unreadable("damaged") from error
    cues, end = [], 0
    for event in subtitles.get_text_events():
        cues.append((re.sub(r"<[^<>]*>", "", event.plaintext).split("\n"), event.start > end + LONGEST_PAUSE_MS))
        end = event.end
    return cues
