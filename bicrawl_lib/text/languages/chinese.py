"""Chinese, Simplified and Traditional."""

from functools import cache
from pathlib import Path
from typing import Literal

from bicrawl_lib.text.languages.language import Language

# Four lines, written by training/lexicons.py: Traditional characters, the Simplified form of each,
# the characters found only in Simplified text, and those found only in Traditional text.
CHARACTERS = Path(__file__).with_name("chinese_characters.txt")


@cache
def _tables() -> tuple[dict[int, int], frozenset[str], frozenset[str]]:
    traditional, simplified, simplified_only, traditional_only = CHARACTERS.read_text(encoding="utf-8").split()
    return str.maketrans(traditional, simplified), frozenset(simplified_only), frozenset(traditional_only)


def simplify(text: str) -> str:
    """Write each Traditional character as its Simplified form."""
    return text.translate(_tables()[0])


def chinese_script(text: str) -> Literal["Hans", "Hant"] | None:
    """Tell Simplified from Traditional; None when no character decides it."""
    _, simplified, traditional = _tables()
    characters = set(text)
    lead = len(characters & simplified) - len(characters & traditional)
    return None if lead == 0 else "Hans" if lead > 0 else "Hant"


def _segment(text: str) -> list[str]:
    import rjieba

    words: list[str] = rjieba.cut(text)
    return words


# A character stands for about 3.3 English letters in the TICO-19 and Tatoeba texts.
CHINESE = Language(
    joiner="", fold=simplify, segment=_segment, wide_letter=3.3, encodings=("gb18030", "cp950", "big5hkscs")
)
