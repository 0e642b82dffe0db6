"""Whether a translation has other figures than its original: the check that translators' tools make."""

import re
from collections import Counter
from functools import cache

from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.words import words

_DIGIT = re.compile(r"\d")


@cache
def _scaled(language: str) -> re.Pattern[str]:
    """A figure before a word such as "million" or 万."""
    return re.compile(rf"(?i)\d[\s\u200b-]*(?:{'|'.join(map(re.escape, cldr.scale_words(language))) or '(?!)'})")


def disagree(src: str, tgt: str, pair: Pair) -> bool:
    """Whether each side has a figure that the other lacks. What only one side has, the other may have in words."""
    if not (_DIGIT.search(src) and _DIGIT.search(tgt)):
        return False
    sides = (src, pair.src), (tgt, pair.tgt)
    zeros = "0" * any(_scaled(language).search(text) for text, language in sides)  # 1.5 million is 150万
    ours, theirs = (Counter(word.rstrip(zeros) for word in words(*side) if word.isdecimal()) for side in sides)
    return bool(ours - theirs and theirs - ours)
