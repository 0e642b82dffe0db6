"""Khmer."""

import re

from bicrawl_lib.lang.languages.folds import without_joiners
from bicrawl_lib.lang.languages.language import Language, segment_with_icu

_SUBSCRIPT = "\u17d2[\u1780-\u17b3]"
_RO = "\u17d2\u179a"
_SHIFTER = "[\u17c9\u17ca]"
_VOWEL = "[\u17b6-\u17c5]"
_SIGN = "[\u17c6-\u17c8\u17cb\u17cd-\u17d1\u17d3\u17dd]"
# The order of marks after a consonant, from the Unicode Standard's section on Khmer. Fonts draw other orders alike.
_ORDER = [re.compile(mark) for mark in ("\u17cc", f"(?!{_RO}){_SUBSCRIPT}", _RO, _SHIFTER, _VOWEL, _SIGN)]
_MARK = re.compile(f"{_SUBSCRIPT}|[\u17b6-\u17d1\u17d3\u17dd]")
_MARKS = re.compile(f"(?:{_MARK.pattern}){{2,}}")
# Two marks that may be out of order. Most sentences have none.
_DOUBTFUL = re.compile(
    f"[\u17b6-\u17d3\u17dd](?:(?<={_SIGN})[\u17b6-\u17d3\u17dd]|(?<={_VOWEL})[\u17b6-\u17c5\u17c9\u17ca\u17cc\u17d2]"
    f"|(?<={_SHIFTER})[\u17c9\u17ca\u17cc\u17d2]|(?<=\u17cc)\u17cc"
    "|(?<=\u17d2)(?:\u179a[\u17cc\u17d2]|.(?:\u17cc|\u17d2[^\u179a])))"
)
STRAY_MARK = re.compile("[\u17b6-\u17c5\u17d2](?<![\u1780-\u17d3\u17dd\u200b-\u200d].)")
"""A vowel that has lost its consonant, as a broken font leaves it."""
# Spellings that are drawn alike: vowels typed in two halves, and subscript da for subscript ta.
_LOOKALIKES = (("\u17c1\u17b8", "\u17be"), ("\u17c1\u17b6", "\u17c4"), ("\u17d2\u178a", "\u17d2\u178f"))


class _Reordered(dict[str, str]):
    def __missing__(self, marks: str) -> str:
        ordered = "".join(sorted(set(_MARK.findall(marks)), key=_rank))
        for typed, standard in _LOOKALIKES:
            ordered = ordered.replace(typed, standard)
        self[marks] = ordered
        return ordered


def _rank(mark: str) -> tuple[int, bool, str]:
    place = next(place for place, pattern in enumerate(_ORDER) if pattern.match(mark))
    return place, mark != "\u17c1", mark


_reordered = _Reordered()


def reorder(text: str) -> str:
    """Put the marks of each syllable in one order, which NFC does not do for Khmer."""
    text = text.replace(*_LOOKALIKES[-1])
    return _MARKS.sub(lambda marks: _reordered[marks[0]], text) if _DOUBTFUL.search(text) else text


def _fold(text: str) -> str:
    return reorder(without_joiners(text))


KHMER = Language(fold=_fold, segment=segment_with_icu, encodings=("utf_8",))
