"""Which blocks of a page are no prose of its own."""

import re
from collections.abc import Collection

from bicrawl_lib.cleaning import junk
from bicrawl_lib.cleaning.boilerplate import boilerplate_in
from bicrawl_lib.cleaning.reasons import Reason
from bicrawl_lib.extract.blocks import BREADCRUMB
from bicrawl_lib.extract.metadata import FOUR_DIGITS, MAX_DATELINE, date_in
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.lang.characters import COLONS, WIDE, ends_sentence, one_of
from bicrawl_lib.lang.wanted import Wanted

DATELINE_WORDS = 7
# Room for "Updated on Wednesday, September", and for a weekday or "by admin".
LETTERS_BEFORE_DATE, LETTERS_AFTER_DATE = 32, 12
_AROUND_NUMBERS = re.compile(r"(\D*)\d(?:.*\d)?[日일]?(\D*)")
_NUMERIC_DATE = re.compile(r"\d([-/.])\d\d?\1\d{4}")
_LABEL = re.compile(rf"\D{one_of(COLONS)}")
_WIDE = re.compile(WIDE)


def is_dateline(text: str, wanted: Wanted) -> bool:
    """Whether a block is a date with at most a label, such as "Posted 7 March 2025". A headline says more."""
    if len(text) > MAX_DATELINE or not FOUR_DIGITS.search(text) or ends_sentence(text):
        return False
    around = _AROUND_NUMBERS.fullmatch(text)
    if not around or len(text.split()) > DATELINE_WORDS:
        return False
    before, after = (len(part) + 2 * len(_WIDE.findall(part)) for part in around.groups())
    labelled = _LABEL.search(around[1]) or _LABEL.search(around[2], 2)
    short = labelled or (before <= LETTERS_BEFORE_DATE and after <= LETTERS_AFTER_DATE)
    return bool(short and (_NUMERIC_DATE.search(text) or date_in(text, wanted)))


def dropped_blocks(content: Content, boilerplate: Collection[int], wanted: Wanted) -> dict[int, Reason]:
    """The index of each block that is left out, and why it is."""
    reasons = {at: Reason.BREADCRUMBS for at, kind in enumerate(content.kinds) if kind == BREADCRUMB}
    for at, text in enumerate(content.texts):
        if len(text) <= MAX_DATELINE and FOUR_DIGITS.search(text) and is_dateline(text, wanted):
            reasons[at] = Reason.DATELINE
        elif "orem ipsum" in text and junk.is_lorem_ipsum(text):
            reasons[at] = Reason.PLACEHOLDER
    return reasons | dict.fromkeys(boilerplate_in(content, boilerplate), Reason.BOILERPLATE)
