"""Chinese, Simplified and Traditional."""

import re
from functools import cache
from pathlib import Path
from typing import Literal

from bicrawl_lib.lang.languages.language import Language

# Four lines, written by training/lexicons.py: Traditional characters, the Simplified form of each,
# the characters found only in Simplified text, and those found only in Traditional text.
CHARACTERS = Path(__file__).with_name("chinese_characters.txt")
# Full-width letters and digits, which the segmenter would cut into single characters.
_NARROW = {code + 0xFEE0: code for code in range(128) if chr(code).isalnum()}
_OTHER_LETTER = re.compile("[À-ӿ’]")
_OTHER_WORD = re.compile("([A-Za-zÀ-ӿ’]+)")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3})")
# What follows a quotation inside a sentence. 的 also begins the word 的确, "indeed".
_AFTER_QUOTATION = "的(?![确確])|[这這]句"


@cache
def _tables() -> tuple[dict[int, int], frozenset[str], frozenset[str]]:
    traditional, simplified, simplified_only, traditional_only = CHARACTERS.read_text(encoding="utf-8").split()
    return str.maketrans(traditional, simplified) | _NARROW, frozenset(simplified_only), frozenset(traditional_only)


@cache
def _changing() -> re.Pattern[str]:
    """Finds what `simplify` may change. Beyond the basic plane one range is much quicker than a list."""
    basic = "".join([chr(code) for code in _tables()[0] if code <= 0xFFFF])
    return re.compile(f"[{basic}\U00010000-\U0010ffff]")


def simplify(text: str) -> str:
    """Write each Traditional character as its Simplified form, and full-width letters and digits as ASCII."""
    return text.translate(_tables()[0]) if _changing().search(text) else text


def chinese_script(text: str) -> Literal["Hans", "Hant"] | None:
    """Tell Simplified from Traditional; None when no character decides it."""
    _, simplified, traditional = _tables()
    characters = set(text)
    lead = len(characters & simplified) - len(characters & traditional)
    return None if lead == 0 else "Hans" if lead > 0 else "Hant"


def _segment(text: str) -> list[str]:
    import rjieba

    if "," in text:
        text = _THOUSANDS.sub("", text)
    if not _OTHER_LETTER.search(text):
        return list(rjieba.cut(text))
    # The segmenter keeps only ASCII words whole, so it is spared any others.
    parts = _OTHER_WORD.split(text)
    return [word for number, part in enumerate(parts) for word in ([part] if number % 2 else rjieba.cut(part))]


# A character stands for about 3.3 English letters in the TICO-19 and Tatoeba texts.
CHINESE = Language(
    joiner="",
    fold=simplify,
    segment=_segment,
    after_quotation=_AFTER_QUOTATION,
    script_of=chinese_script,
    wide_letter=3.3,
    year_offsets=(-1911,),
    encodings=("gb18030", "cp950", "big5hkscs"),
)
