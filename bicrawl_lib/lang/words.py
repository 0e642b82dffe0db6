"""Words and texts in the forms that are compared. Nothing here is ever exported."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, reduce
from operator import iadd

import regex
import Stemmer

from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages import particulars
from bicrawl_lib.lang.languages.chinese import simplify
from bicrawl_lib.lang.languages.english import ENGLISH, without_contractions
from bicrawl_lib.lang.languages.khmer import reorder

_WORD = regex.compile(r"(?V1)\d+(?:[.,٫٬]\d+)*|\p{Latin}[\p{Latin}\p{M}]*|[[\p{L}\p{M}]--\p{Latin}]+")
_ASCII_WORD = re.compile("[0-9]+(?:[.,][0-9]+)*|[A-Za-z]+")
_BARE = bytes(code if chr(code).isalnum() or chr(code) in "'.,_" else ord(" ") for code in range(256)).lower()
# Most pieces are one of these two, and need none of the work below.
_PLAIN_WORD = re.compile(r"""["“‘(]?([A-Za-z]+)[.,;:!?"”)]*""")
_UNINFLECTED = re.compile("[\\u4e00-\\u9fff\\u1780-\\u17b3\\u17b6-\\u17d3]+")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]")
# What most writers leave out, or type in several ways.
_OPTIONAL = regex.compile(
    r"""(?V1)[\u064b-\u065f\u0670\u0640\u06d6-\u06ed]  # Arabic vowels, and the stroke that stretches a word
    | [\p{Hebrew}&&\p{Mn}] | (?<=\p{Hebrew})['"׳״](?=\p{Hebrew})
    | (?<=\p{Cyrillic})(?:[\u0300\u0301]|['’](?=\p{Cyrillic}))  # stress, and the apostrophe inside a word
    | (?<=i)\u0307  # left by lowering İ
    | [ʻʼ՛՜՞]""",
    regex.VERBOSE,
)
_MAY_BE_OPTIONAL = re.compile("['\"’ʻʼ\u0300-\u0307\u055b-\u05c7׳״\u0640-\u0670\u06d6-\u06ed]")
_SPACED_THOUSANDS = re.compile(r"[0-9](?<![\d.,].)\d{0,2}(?:[ \xa0\u2009\u202f]\d{3})+(?!\d)")
# Punctuation between digits is part of the number: 1.5 is not 15, though 1,500 is 1500.
_NUMBER_MARK = regex.compile(r"\d\K(?:(?!,\d{3}(?!\d))[.,:/\-–]|\s+)(?=\d)|[-−](?<![\w\-].)(?=\d)")
_DIGIT, _ASCII_DIGIT = regex.compile(r"\d"), re.compile("[0-9]")
# Without these most Chinese is normal already, which is seen thirty times as fast as it is made so.
_WIDE_MARKS = [(mark, unicodedata.normalize("NFKC", mark)) for mark in "，：；（）？！"]
# Distinct pieces of text remembered per language: some 50 MB, and more than a round of crawling meets.
_MEMO_SIZE = 250_000


def words(text: str, language: str) -> list[str]:
    """The words and numbers of a text, in their comparison forms."""
    forms = _forms(language)
    rules = forms.rules
    if forms.spaced_thousands:
        text = _SPACED_THOUSANDS.sub(lambda number: "".join(number[0].split()), text)
    if text.isascii():
        if not (rules.lower or rules.spell):  # "(Word)," and "word" become one piece, which is split only once
            text = text.encode().translate(_BARE).decode().replace(", ", " ").rstrip(".")
        pieces = text.split()
    else:
        if rules.fold:
            text = rules.fold(text)
        pieces = rules.segment(text) if rules.segment else text.split()
    return reduce(iadd, map(forms.__getitem__, pieces), [])


def _snowball(language: str) -> Callable[[str], str] | None:
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    except KeyError:
        return None
    return stem


class _Forms(dict[str, tuple[str, ...]]):
    """The words in each piece of text between spaces, worked out once."""

    def __init__(self, language: str) -> None:
        self.rules = rules = particulars(language)
        self.spaced_thousands = cldr.groups_digits_with_spaces(language)
        self._english: Callable[[str], str] = Stemmer.Stemmer(ENGLISH.stemmer, 0).stemWord
        own = rules.stemmer if callable(rules.stemmer) else _snowball(rules.stemmer or language)
        self._own = None if rules is ENGLISH else own
        self._own_latin = self._own is not None and "Latn" in cldr.writings(language)

    def __missing__(self, piece: str) -> tuple[str, ...]:
        if len(self) > _MEMO_SIZE:
            self.clear()
        forms = self[piece] = self._split(piece)
        return forms

    def _split(self, piece: str) -> tuple[str, ...]:
        rules = self.rules
        if plain := _PLAIN_WORD.fullmatch(piece):
            word = plain[1].lower()
            return self[word] if word != piece else (self._form(word),)
        if _UNINFLECTED.fullmatch(piece):
            return (piece,)
        text = rules.lower(piece) if rules.lower else piece
        text = _plain(text if text.isascii() or text.isalpha() else _INVISIBLE.sub("", text))
        if _MAY_BE_OPTIONAL.search(text):
            text = _OPTIONAL.sub("", text)
        if rules.spell:
            text = rules.spell(text)
        if "'" in text or "’" in text:
            text = without_contractions(text)
        return tuple(map(self._form, (_ASCII_WORD if text.isascii() else _WORD).findall(text)))

    def _form(self, word: str) -> str:
        if word[0].isdecimal():
            # Languages disagree on which separator means what, so only the digits count.
            if not (word.isascii() and word.isdecimal()):
                word = "".join([str(int(digit)) for digit in word if digit.isdecimal()])
            return word.lstrip("0") or "0"
        # Among other scripts, a word in Latin letters is a name or a term, and has the form that English gives it.
        if word.isascii() and not self._own_latin:
            return self._english(ENGLISH.base_forms.get(word, word))
        return (self._own(word) or word) if self._own else word


_forms = cache(_Forms)


def _plain(text: str) -> str:
    if not text.isascii():
        for wide, narrow in _WIDE_MARKS:
            text = text.replace(wide, narrow)
    return unicodedata.normalize("NFKC", text).casefold()


class _KeyCharacters(dict[int, str | None]):
    """A table for `str.translate` that keeps letters, marks, digits and the signs that change a meaning."""

    def __missing__(self, code: int) -> str | None:
        character = chr(code)
        category = unicodedata.category(character)
        if category == "Nd":
            kept = str(int(character))
        elif (category[0] in "LMN" or category == "Sc" or character in "%+#\0") and not _INVISIBLE.match(character):
            kept = character if character.isascii() else simplify(character)
        else:
            kept = None
        self[code] = kept
        return kept


_key_characters = _KeyCharacters()
_ASCII_LEFT_OUT = bytes(code for code in range(128) if not _key_characters[code])


# In bytes of its letters. A shorter sentence within a longer text, such as "Yes.", is no sign of a shared origin.
SHORTEST_INNER_SENTENCE = 15


def comparison_key(text: str) -> str:
    """A key shared by texts that differ only in case, spacing, punctuation, width or script variant."""
    text = _plain(text)
    if (_ASCII_DIGIT if text.isascii() else _DIGIT).search(text):
        text = _NUMBER_MARK.sub("\0", text)
    if text.isascii():
        return text.encode().translate(None, _ASCII_LEFT_OUT).decode().replace("\0", ".")
    return reorder(text.translate(_key_characters).replace("\0", "."))
