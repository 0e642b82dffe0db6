"""The words that ship: for each language, a table into English, through which any two languages meet."""

import json
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from bicrawl_lib.alignment.lexicon.word_table import WordTable, unpacked
from bicrawl_lib.lang.languages.english import PIVOT as PIVOT

DATA = Path(__file__).parents[1] / "data"
WORDS = DATA / "words"
PIVOT_WORDS = WORDS / "pivot.txt"

Kind = Literal["none", "distilled", "dictionary"]
KINDS: tuple[Kind, ...] = ("none", "distilled", "dictionary")
"""What a language has, poorest first. One with "none" may still have a table of names to start from."""


def path_of(language: str, kind: Kind) -> Path:
    return WORDS / f"{language}.{kind}.npz"


def kind_of(language: str) -> Kind:
    """The best that ships for a language."""
    if language == PIVOT:
        return "dictionary"
    return next((kind for kind in reversed(KINDS) if path_of(language, kind).exists()), "none")


@cache
def pivot_words() -> list[str]:
    return PIVOT_WORDS.read_text(encoding="utf-8").splitlines()


@cache
def table(language: str, kind: Kind) -> WordTable | None:
    path = path_of(language, kind)
    return WordTable.read(path, pivot_words()) if path.exists() else None


@cache
def frequencies(language: str) -> dict[str, float]:
    """The share of running text that each common word of a language takes, where that is known."""
    if (path := DATA / f"{language}.per-million.json").exists():
        return {word: count / 1e6 for word, count in json.loads(path.read_bytes()).items()}
    if (path := path_of(language, "distilled")).exists():
        with np.load(path) as saved:
            return dict(zip(unpacked(saved["common"]), (saved["per_million"] / 1e6).tolist(), strict=True))
    return {}
