"""Takes off a sentence pair what only one side has, where what is left is a whole sentence."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import regex

from bicrawl_lib.alignment.lexicon.shipped import PIVOT, frequencies
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.characters import (
    COLONS,
    COMMAS,
    PAUSES,
    SPACES,
    STOPS,
    WIDE,
    ascii_digits,
    ends_sentence,
    last_mark,
    one_of,
)
from bicrawl_lib.lang.identify import identifier
from bicrawl_lib.lang.languages import Pair, particulars
from bicrawl_lib.lang.words import words

# Who spoke, and to whom, takes no more letters than these. More is a clause of its own, which the score has judged.
LONGEST_ATTRIBUTION = 90
# After a cut, neither side may be more than this many times as long as the other.
LENGTH_RATIO = 1.6
# A word that takes this share of English text is in most sentences, and doesn't show that a phrase was translated.
GRAMMAR = 0.004

# A bullet, or the end of the sentence before.
_STRAY_MARK = re.compile(rf"(?:[*–—.,!?-]\s+|(?![.,!?]){one_of(STOPS + COMMAS + '•·▪●■◆※')}\s*)(?=[^\W\d_])")
_LIST_NUMBER = re.compile(rf"[(（]?(\d\d?)(?:[)）]|{one_of(STOPS + '、၊')})\s*(?=[^\W\d_])")
_NUMERAL = regex.compile(r"[(（]?\P{Numeric_Type=None}{1,3}[、)）](?<=\p{Han}.)")  # the same, as 四、 or （十二）
# The first number of a list, which was left with the sentence that announces it.
_NEXT_NUMBER = re.compile(rf"(?<={one_of(COLONS + '-–')})\s*(\d){one_of(STOPS)}$")
# A footnote's number in brackets, perhaps after a word for "note". One that follows a letter at once may be an index.
_NOTE = re.compile(
    r"\s*(?<![A-Za-z_\]])[\[［〔]\s?([^\W\d_]{0,4})\.?\s?(\d{1,3})\s?[\]］〕]" + rf"(?:\s(?=[^\w\s(]|{WIDE}))?"
)
_NUMBER = re.compile(r"\d+")
_QUOTE = re.compile('["“”„«»「」]')
# Some languages keep "he said" inside the quotation marks: between dashes, or as a short last clause.
_DASHED = re.compile(r"[,!?] ?[—–-] ")
_SHORT_LAST_CLAUSE = re.compile(r", (?:[^\s,]{1,20} ){0,2}[^\s,]{1,20}$")
_INVISIBLE = SPACES + "\u200c\u200d"
_ENDS_PHRASE = tuple(PAUSES)
_shipped = cache(Lexicon.load)


class Side(NamedTuple):
    text: str
    language: str
    before: Sequence[str] = ()
    """The sentences before it in its block, where a quotation may have begun."""


def _numbers(text: str) -> list[int]:
    return [int(number[:9]) for number in _NUMBER.findall(ascii_digits(text))]


def _without_list_mark(side: Side, other: Side) -> str:
    """A page may type the numbers of a list that its twin leaves to the browser."""
    text = side.text
    if (last := _NEXT_NUMBER.search(text[-8:])) and int(last[1]) == 1 and 1 not in _numbers(other.text):
        text = text[: len(text) - len(last[0])]
    if stray := _STRAY_MARK.match(text):
        dialogue = text[0] in "–—-" and other.text[0] in "–—-"
        return text if dialogue else text[stray.end() :]
    if not (number := _LIST_NUMBER.match(text)) or int(number[1]) in _numbers(other.text):
        return text
    if _NUMERAL.match(other.text):
        return text
    dotted = particulars(side.language).capitals_after_ordinals or cldr.dots_ordinals(side.language)
    ordinal = "." in number[0] and dotted and not ends_sentence(text)
    return text if ordinal or (text[number.end()].islower() and number[0].isascii()) else text[number.end() :]


def _without_notes(text: str, other: str) -> str:
    """A bare number that the other side has too may be a citation, which its sentence needs: "see [4]"."""

    def kept(note: re.Match[str]) -> str:
        twin = next((its for its in _NOTE.finditer(other) if int(its[2]) == int(note[2])), None)
        needed = int(note[2]) in _numbers(other) and not (twin and (twin[1] or note[1]))
        return note[0] if needed or not note.start() else ""

    return _NOTE.sub(kept, text)


def _meanings(text: str, language: str, lexicon: Lexicon) -> set[str]:
    forms = words(text, language)
    return {*forms, *(meaning for form in forms for meaning in lexicon.entry(form, language))}


def _is_untranslated(phrase: str, side: Side, other: Side, lexicon: Lexicon) -> bool:
    shared = _meanings(phrase, side.language, lexicon) & _meanings(other.text, other.language, lexicon)
    return "say" not in shared and sum(frequencies(PIVOT).get(word, 0) < GRAMMAR for word in shared) < 2


def _parts(side: Side) -> list[tuple[str, bool]]:
    """The text between its quotation marks, and whether each part is quoted."""
    opened = sum(len(_QUOTE.findall(sentence)) for sentence in side.before)
    parts = enumerate(_QUOTE.split(side.text), opened)
    return [(part.strip(_INVISIBLE), at % 2 == 1) for at, part in parts if any(map(str.isalnum, part))]


def _as_sentence(speech: str, whole: str) -> str:
    """With the stop of the sentence that quoted it, if it has none of its own."""
    speech, stop = speech.rstrip(PAUSES + _INVISIBLE), last_mark(whole)
    return speech if ends_sentence(speech) or stop not in STOPS else speech + stop


def _without_attribution(side: Side, other: Side, lexicon: Lexicon) -> tuple[str, str] | None:
    """Both sides' speech, if the other has nothing else and this one also says who spoke."""
    parts, theirs = _parts(side), _parts(other)
    if len(parts) != 2 or len(theirs) != 1 or not theirs[0][1] or parts[0][1] == parts[1][1]:
        return None
    (first, speech_first), (second, _) = parts
    speech, attribution = (first, second) if speech_first else (second, first)
    if speech_first:
        set_off = speech.endswith(_ENDS_PHRASE) or attribution.startswith(_ENDS_PHRASE) or speech[-1] in "?!"
    else:
        set_off = attribution[-1] in COLONS + COMMAS
    if not set_off or speech[0].islower() or len(attribution) > LONGEST_ATTRIBUTION:
        return None
    if any(
        inner.search(theirs[0][0]) and not inner.search(speech.rstrip(PAUSES))
        for inner in (_DASHED, _SHORT_LAST_CLAUSE)
    ):
        return None
    scripts = identifier(lexicon.pair).scripts
    lengths = scripts[side.language].length(speech), scripts[other.language].length(theirs[0][0].replace("\u200b", ""))
    if max(lengths) > LENGTH_RATIO * min(lengths) + 10 or not _is_untranslated(attribution, side, other, lexicon):
        return None
    return _as_sentence(speech, side.text), _as_sentence(theirs[0][0], other.text)


def trim(src: Side, tgt: Side, pair: Pair) -> tuple[str, str]:
    """The two texts without a stray mark, a list's number, a footnote's, or an attribution that one side lacks."""
    if src.text == tgt.text:
        return src.text, tgt.text
    if (_QUOTE.search(src.text) or _QUOTE.search(tgt.text)) and (lexicon := _shipped(pair)).kind != "none":
        if speech := _without_attribution(src, tgt, lexicon):
            return speech
        if speech := _without_attribution(tgt, src, lexicon):
            return speech[1], speech[0]
    left, right = _without_list_mark(src, tgt), _without_list_mark(tgt, src)
    if any(bracket in left or bracket in right for bracket in "[［〔"):
        return _without_notes(left, right), _without_notes(right, left)
    return left, right
