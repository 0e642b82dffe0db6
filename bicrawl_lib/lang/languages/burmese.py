"""Burmese."""

import re
from functools import cache
from typing import Any

from bicrawl_lib.lang.languages.folds import without_joiners
from bicrawl_lib.lang.languages.language import Language, segment_with_icu
from bicrawl_lib.lang.visual_order import REPH, logical

# Its makers call a text Zawgyi from this probability on.
ZAWGYI_PROBABILITY = 0.95
SAMPLE_LETTERS = 300
_LETTER = re.compile("[\u1000-\u109f]")
_RUN = re.compile("[\u1000-\u109f]+")
# What the Zawgyi font draws for each code where that is not Unicode's character. It is typed in the order of drawing.
_ZAWGYI = {
    **dict(
        zip("\u1033\u1034\u1039\u103a\u103b\u103c\u103d", "\u102f\u1030\u103a\u103b\u103c\u103d\u103e", strict=True)
    ),
    **{
        chr(0x1060 + at): "\u1039" + letter
        for at, letter in enumerate("ကခဂဃ စဆဆဇဈ  ဋဌ  ဏတတထထဒဓနပဖဗဘမ")
        if letter != " "
    },
    **dict.fromkeys("\u107e\u107f\u1080\u1081\u1082\u1083\u1084", "\u103c"),
    **{chr(0x108B + at): vowel + REPH for at, vowel in enumerate("\u102d\u102e\u1036")},
    "\u104e": "၎င်း",
    "\u105a": "ါ်",
    "\u1064": REPH,
    "\u106a": "ဉ",
    "\u106b": "ည",
    "\u106e": "ဍ္ဍ",
    "\u106f": "ဍ္ဎ",
    "\u107d": "ျ",
    "\u1085": "္လ",
    "\u1086": "ဿ",
    "\u1087": "ှ",
    "\u1088": "ှု",
    "\u1089": "ှူ",
    "\u108a": "ွှ",
    "\u108e": "ိံ",
    "\u108f": "န",
    "\u1090": "ရ",
    "\u1091": "ဏ္ဍ",
    "\u1092": "ဋ္ဌ",
    "\u1093": "္ဘ",
    "\u1094": "့",
    "\u1095": "့",
    "\u1096": "္တွ",
    "\u1097": "ဋ္ဋ",
}
ZAWGYI_SHOWS = str.maketrans(_ZAWGYI)
"""Translates Zawgyi into visual text."""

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


def from_zawgyi(text: str) -> str:
    """In Unicode, if it is in Zawgyi."""
    if not is_zawgyi(text):
        return text
    return _RUN.sub(lambda run: logical(run[0].translate(ZAWGYI_SHOWS), "Mymr").replace("င်းင်း", "င်း"), text)
