"""Burmese."""

import re
from functools import cache
from typing import Any

from bicrawl_lib.lang.languages.folds import without_joiners
from bicrawl_lib.lang.languages.language import Language, segment_with_icu

# Its makers call a text Zawgyi from this probability on.
ZAWGYI_PROBABILITY = 0.95
SAMPLE_LETTERS = 300
_LETTER = re.compile("[\u1000-\u109f]")

BURMESE = Language(fold=without_joiners, segment=segment_with_icu)


@cache
def _detector() -> Any:
    from myanmartools import ZawgyiDetector

    return ZawgyiDetector()


def is_zawgyi(text: str) -> bool:
    """Whether it was typed for the Zawgyi font, which draws Unicode's Burmese characters as other letters."""
    first = _LETTER.search(text)
    sample = text[first.start() :][:SAMPLE_LETTERS] if first else ""
    return bool(sample and _detector().get_zawgyi_probability(sample) > ZAWGYI_PROBABILITY)
