"""Facts about characters, from Unicode's properties, so that what holds for one script holds for all.

The sets of punctuation are plain strings, for `in` and `str.strip`. `one_of` makes a pattern of them.
"""

import re
import unicodedata
from array import array
from functools import cache

import regex

# The first two planes have every script but the rarest Chinese characters.
_ALL = array("I", range(0x20000)).tobytes().decode("utf-32", "surrogatepass")
_PUNCTUATION = "".join(regex.findall(r"\p{P}+", _ALL))


def _punctuation(properties: str) -> str:
    return "".join(regex.findall(f"(?V1)[{properties}]", _PUNCTUATION))


def _named(name: str, among: str) -> str:
    return "".join(mark for mark in among if re.search(name, unicodedata.name(mark, "")))


def _ranges(properties: str) -> str:
    """A pattern for one character of the basic plane that has these properties, which `re` can read too."""
    runs = regex.findall(f"(?V1)[{properties}]+", _ALL[:0x10000])
    return f"[{''.join(f'{re.escape(run[0])}-{re.escape(run[-1])}' for run in runs)}]"


def one_of(characters: str) -> str:
    """A pattern for any one of these characters."""
    return f"[{re.escape(characters)}]"


# Unicode counts the Burmese comma and the Armenian colon among the sentence terminals, but not the Tibetan full stop.
_STOP = r"[\p{Sentence_Terminal}។៕།༎]--[၊․]"
STOPS = _punctuation(_STOP)
"""What ends a sentence: full stops, question marks and exclamation marks."""
_PAUSES = _punctuation(r"\p{Terminal_Punctuation}--\p{Sentence_Terminal}")
QUESTION_MARKS = _named("QUESTION", STOPS)
EXCLAMATION_MARKS = _named("^(?!.*QUESTION).*EXCLAMATION", STOPS)
COLONS = _named(r"\bCOLON|CAMNUC PII KUUH", _PAUSES)
SEMICOLONS = _named("SEMICOLON", _PAUSES)
COMMAS = _named("COMMA", _PAUSES) + "၊՝"
PAUSES = COMMAS + SEMICOLONS + COLONS
QUOTES = _punctuation(r"\p{Quotation_Mark}")
OPENERS = _punctuation(r"\p{Ps}\p{Pi}")
"""Opening brackets and quotation marks. A straight quotation mark is in neither these nor `CLOSERS`."""
CLOSERS = _punctuation(r"\p{Pe}\p{Pf}")
SPACES = "".join(regex.findall(r"[\s\u200b\u200e\u200f]", _ALL[:0x3001]))
"""With the invisible marks of a word's end and of direction."""
AFTER_STOP = CLOSERS + QUOTES + SPACES
"""What may follow the mark that ends a sentence."""

_WIDE = r"[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{scx=Bopo}\p{Block=HalfAndFullForms}]--[\p{Hangul}\0-\u2e7f]"
WIDE = _ranges(_WIDE)
"""A pattern for a character of Chinese or Japanese. A line may break between any two, and that means no space."""
UNSPACED = _ranges(rf"[{_WIDE}]\p{{lb=SA}}\p{{Tibetan}}")
"""A pattern for a character of any script that has no spaces between its words."""
CASED = _ranges(r"[\p{Lu}\p{Ll}\p{Lt}]--\p{Georgian}")
"""A pattern for a letter of a script with capitals. Georgian has them in Unicode, but doesn't begin words with them."""

_A_STOP = regex.compile(f"(?V1)[{_STOP}]")
_DIGIT = re.compile(r"[^\D0-9]")


def last_mark(text: str) -> str:
    """A text's last character, but for closing quotation marks and brackets. Empty if it has no other."""
    return text[-1] if text[-1:].isalnum() else text.rstrip(AFTER_STOP)[-1:]


def ends_sentence(text: str, also: str = "") -> bool:
    """Whether a text ends in a stop, or in one of the marks `also`. Quotation marks and brackets may close after it."""
    mark = last_mark(text)
    return bool(mark) and (mark in STOPS or mark in also)


def ascii_digits(text: str) -> str:
    """The text with the digits of every script written as 0 to 9. Its length stays the same."""
    return text if text.isascii() else _DIGIT.sub(lambda digit: str(int(digit[0])), text)


def is_script(code: str) -> bool:
    """Whether Unicode has a script with this ISO 15924 code."""
    try:
        regex.compile(rf"\p{{sc={code}}}")
    except regex.error:
        return False
    return True


@cache
def has_case(script: str) -> bool:
    """Whether the script with this ISO 15924 code begins names and sentences with capitals."""
    return is_script(script) and bool(regex.search(rf"\p{{sc={script}}}(?<={CASED})", _ALL[:0x10000]))


def line_joint(before: str, after: str) -> str:
    """What the line break between two parts of a paragraph stood for: a space, or nothing."""
    hyphenated = before.endswith("-") and before[-2:-1].isalpha()
    unspaced = re.match(UNSPACED, before[-1:]) and (re.match(UNSPACED, after) or after.startswith(("“", "”")))
    return "" if hyphenated or unspaced else " "
