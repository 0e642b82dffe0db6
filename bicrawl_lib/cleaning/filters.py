"""Which sentence pairs are fit for a corpus, and why the others are not."""

import re
from collections.abc import Callable
from typing import NamedTuple

from bicrawl_lib.cleaning import junk
from bicrawl_lib.cleaning.reasons import Reason
from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang.damage import defect
from bicrawl_lib.lang.identify import Identifier, identifier
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.words import comparison_key

MAX_LETTERS = 2000
# Beyond this ratio of lengths, one side says more than the other. Short texts get some slack.
LENGTH_RATIO = 3
LENGTH_SLACK = 20
# With less of its own script than this, a side is the other one with a label translated: "图 3. The Brush dialog".
NATIVE_SHARE = 0.15
# A side of so many words is untranslated if this share of it stands on the other side too, in a foreign language.
COPIED_WORDS = 4
COPIED_SHARE = 0.65
# Program text has at least this many of its signs, and this share of them.
CODE_SIGNS = 4
CODE_SHARE = 0.04

# Each choice begins with one fixed character, which lets `re` skip to the next of them.
_CODE_SIGNS = re.compile(r"\{|\}|=|\||\$|\];|\);|';|\";|</|/>|\((?<=\w.)|::|->")
_ABBREVIATIONS = re.compile(r"(?:[\W\d]++|[A-Z]{1,3}+(?![A-Z]))++")
_FORMULA = re.compile(r"\\\([^\n]{0,200}?\\\)")
_PLAIN_WORDS = re.compile(r"(?: [a-z]{2,}){5} |[^\x00-\u024f]{6}")


def is_code(text: str) -> bool:
    """Prose may quote formulas and commands, but it has runs of plain words between them."""
    signs = len(_CODE_SIGNS.findall(_FORMULA.sub("", text) if "\\(" in text else text))
    return signs >= max(CODE_SIGNS, CODE_SHARE * len(text)) and signs > CODE_SIGNS * len(_PLAIN_WORDS.findall(text))


def pair_id(src: str, tgt: str) -> int:
    """Equal for pairs that differ only in case, spacing or punctuation."""
    return hash64(f"{comparison_key(src)}\t{comparison_key(tgt)}")


class Sentence(NamedTuple):
    """One side of a pair, and the language that it should be in."""

    text: str
    language: str
    identifier: Identifier


Filter = Callable[[Sentence, Sentence], Reason | None]
"""Looks at one side of a pair beside the other, and tells why the pair is dropped, if it is."""


def _texts(reason: Reason, test: Callable[[str, str], object]) -> Filter:
    """A filter that needs only the two texts."""
    return lambda side, other: reason if test(side.text, other.text) else None


def _quotes(text: str, other: str) -> bool:
    """Whether a side in another script has all of the other side too, as a heading in two languages does."""
    return len(text) > len(other) and other.isascii() and " " in other and other.lower() in text.lower()


def _nearly_copied(side: Sentence, other: Sentence) -> Reason | None:
    """The other side with a word or two translated. Close languages share most words, so theirs must be foreign."""
    words = side.text.lower().split()
    theirs = set(other.text.lower().split()) if len(words) >= COPIED_WORDS else set()
    if len(shared := list(filter(theirs.__contains__, words))) < COPIED_WORDS - 1:
        return None
    shared = [word for word in shared if any(map(str.isalpha, word))]
    length = side.identifier.scripts[side.language].length
    if len(shared) < COPIED_WORDS - 1 or length(" ".join(shared)) < COPIED_SHARE * length(side.text):
        return None
    return Reason.COPY if side.identifier.is_foreign(" ".join(shared), side.language) else None


def _damage(side: Sentence, _: Sentence) -> Reason | None:
    return Reason(label) if (label := defect(side.text)) else None


def _language(side: Sentence, other: Sentence) -> Reason | None:
    text, language, languages = side
    script = languages.scripts[language]
    if not script.runs.search(text):
        return Reason.WRONG_LANGUAGE if any(map(str.isalpha, text)) else Reason.NO_WORDS
    if not script.latin and script.letters(text) < NATIVE_SHARE * script.length(text):
        return Reason.COPY if languages.scripts[other.language].runs.search(text) else Reason.WRONG_LANGUAGE
    return Reason.WRONG_LANGUAGE if languages.wrong_language(text, language) else None


def _lengths(side: Sentence, other: Sentence) -> Reason | None:
    scripts = side.identifier.scripts
    one, two = scripts[side.language].length(side.text), scripts[other.language].length(other.text)
    return Reason.UNEVEN_LENGTHS if max(one, two) > LENGTH_RATIO * min(one, two) + LENGTH_SLACK else None


# In order: the first reason that is found counts. These treat both sides alike, and see a pair once.
_PAIR_FILTERS: tuple[Filter, ...] = (
    _texts(Reason.TOO_LONG, lambda text, other: max(len(text), len(other)) > MAX_LETTERS),
    _texts(Reason.CODE, lambda text, other: is_code(other) and is_code(text)),
    _texts(Reason.BREADCRUMBS, junk.are_breadcrumbs),
    _texts(Reason.CONTACT_DETAILS, junk.are_contact_details),
    _texts(Reason.NO_WORDS, lambda text, other: _ABBREVIATIONS.fullmatch(text) and _ABBREVIATIONS.fullmatch(other)),
)
# These see it from each side.
_SIDE_FILTERS: tuple[Filter, ...] = (
    _texts(Reason.PLACEHOLDER, junk.is_placeholder),
    _texts(Reason.BROKEN_OUTPUT, junk.is_broken_output),
    _texts(Reason.COPY, _quotes),
    _nearly_copied,
    _damage,
    _language,
)


def _first_reason(src: Sentence, tgt: Sentence) -> Reason | None:
    for check in _PAIR_FILTERS:
        if reason := check(src, tgt):
            return reason
    for check in _SIDE_FILTERS:
        if reason := check(src, tgt) or check(tgt, src):
            return reason
    return _lengths(src, tgt)


def reason_to_drop(src: str, tgt: str, pair: Pair) -> Reason | None:
    """Why a sentence pair is dropped whatever its score, if it is."""
    if not (src and tgt):
        return Reason.NO_COUNTERPART
    if src.casefold() == tgt.casefold():
        return Reason.COPY
    languages = identifier(pair)
    return _first_reason(Sentence(src, pair.src, languages), Sentence(tgt, pair.tgt, languages))


def is_clean(text: str, language: str, languages: Identifier) -> bool:
    """Whether a sentence without a translation is fit for a corpus."""
    sentence = Sentence(text, language, languages)
    return not _first_reason(sentence, sentence)
