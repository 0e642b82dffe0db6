"""Reads an Excel workbook (XLSX), as rows or as the blocks of its cells."""

import re
from io import BytesIO
from typing import Any

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.office.runs import Run, blocks_of, text_of

# How the format writes a control character, which XML can't hold. openpyxl leaves it so.
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_LINE_BREAK = re.compile(r"\r*\n|[\r\v\f]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")


def read_sheets(body: bytes) -> list[list[list[str]]]:
    """The rows of each sheet that is not hidden. A formula gives the value that it last had."""
    from openpyxl import load_workbook

    try:
        book = load_workbook(BytesIO(body), read_only=True, data_only=True, rich_text=True)
        sheets: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # many programs state them wrongly
        return [[list(map(_text, row)) for row in sheet.values] for sheet in sheets]
    except MemoryError:
        raise
    except Exception as error:  # the library passes on whatever its parsers raise
        raise Unreadable("damaged") from error


def _text(value: Any) -> str:
    if isinstance(value, list):  # of strings, and of runs with a font
        value = text_of(Run(str(run), getattr(getattr(run, "font", None), "vertAlign", None)) for run in value)
    text = _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), "" if value is None else str(value))
    return _CONTROL.sub("", _LINE_BREAK.sub("\n", text)).strip()


def read_xlsx(body: bytes) -> list[Block]:
    cells = (cell for sheet in read_sheets(body) for row in sheet for cell in row if any(map(str.isalpha, cell)))
    return [block for cell in cells for block in blocks_of(cell, "td")]
