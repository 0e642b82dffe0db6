"""What a page declares about itself: its date, and the languages that it is offered in."""

import re
from contextlib import suppress
from datetime import date
from functools import cache

from bicrawl_lib.extract.document import Document
from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.wanted import Wanted

DATE_FIELDS = ("article:published_time", "dc.date", "dcterms.created", "date", "pubdate", "publishdate", "time")
# A byline is short; a longer block that names a date is prose.
MAX_DATELINE = 60
FOUR_DIGITS = re.compile(r"\d\d\d\d(?<!\d{5})(?!\d)")
YEARS = range(1900, 2100)
BUDDHIST_ERA = 543
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(?<![\d.])(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_DAY = re.compile(r"(?<![\d:])\d\d?(?![\d:])")


@cache
def _months(wanted: Wanted) -> dict[str, int]:
    names = {
        name.lower().rstrip("."): month for language in wanted.languages for month, name in cldr.month_names(language)
    }
    return {name: month for name, month in names.items() if not name[0].isdigit()}


def _year(text: str) -> int | None:
    """The first number that could be a year, in any script's digits. Beside other letters, it may be Buddhist."""
    for found in FOUR_DIGITS.finditer(text):
        year = int(found[0])
        if year in YEARS:
            return year
        if year - BUDDHIST_ERA in YEARS and not text.isascii():
            return year - BUDDHIST_ERA
    return None


def date_in(text: str, wanted: Wanted) -> date | None:
    """The date in a short text. Day comes before month, except that 01/02/2024 may be American, and gives None."""
    year = _year(text) if len(text) <= MAX_DATELINE else None
    if year:
        with suppress(ValueError):
            if found := _YEAR_FIRST.search(text):
                return date(year, int(found[2]), int(found[3]))
            if found := _YEAR_LAST.search(text):
                first, second = int(found[1]), int(found[3])
                if second > 12 or (first <= 12 and found[2] == "/" and text.isascii()):
                    return date(year, first, second) if second > 12 or first == second else None
                return date(year, second, first)
            lower = text.lower()
            month = next((month for name, month in _months(wanted).items() if name in lower), None)
            if month and (day := _DAY.search(text)):
                return date(year, month, int(day[0]))
    return None


def published(document: Document, wanted: Wanted) -> date | None:
    fields = (document.meta[name] for name in DATE_FIELDS if name in document.meta)
    texts = [*fields, *[block.text for block in document.blocks[:200] if len(block.text) <= MAX_DATELINE]]
    if not _year("\n".join(texts)):  # most pages, at a fifth of the cost
        return None
    return next(filter(None, (date_in(text, wanted) for text in texts)), None)


def offered_languages(document: Document) -> int:
    """How many languages a page's links name by hreflang. One language's regions count once."""
    tags = {anchor.language for anchor in document.anchors}
    return len({re.split("[-_]", tag.lower())[0] for tag in tags} - {"", "x"})
