"""Which aligned pairs are fit for a corpus, and why the others are not."""

import re

from bicrawl_lib.cleaning import junk
from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang.damage import defect
from bicrawl_lib.lang.identify import Identifier
from bicrawl_lib.lang.words import comparison_key

MAX_LETTERS = 2000
# Beyond this ratio of lengths, one side says more than the other. Short texts get some slack.
LENGTH_RATIO = 3
LENGTH_SLACK = 20
# With less of its own script than this, a side is the other one with a label translated: "图 3. The Brush dialog".
NATIVE_SHARE = 0.15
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


def _quotes(text: str, other: str) -> bool:
    """Whether a side in another script has all of the other side too, as a heading in two languages does."""
    return len(text) > len(other) and other.isascii() and " " in other and other.lower() in text.lower()


def fault(src: str, tgt: str, languages: tuple[str, str], identifier: Identifier) -> str | None:
    """Why a pair is dropped whatever its score, if it is."""
    if src.casefold() == tgt.casefold():
        return "copy"
    if max(len(src), len(tgt)) > MAX_LETTERS:
        return "too long"
    if is_code(tgt) and is_code(src):
        return "code"
    if reason := junk.reason(src, tgt):
        return reason
    if _ABBREVIATIONS.fullmatch(src) and _ABBREVIATIONS.fullmatch(tgt):
        return "no words"
    if _quotes(src, tgt) or _quotes(tgt, src):
        return "copy"
    lengths = []
    for text, language, other in zip((src, tgt), languages, languages[::-1], strict=True):
        script = identifier.scripts[language]
        lengths.append(script.length(text))
        if reason := defect(text):
            return reason
        if not script.runs.search(text):
            return "wrong language" if any(map(str.isalpha, text)) else "no words"
        if not script.latin and script.letters(text) < NATIVE_SHARE * lengths[-1]:
            return "copy" if identifier.scripts[other].runs.search(text) else "wrong language"
        if identifier.wrong_language(text, language):
            return "wrong language"
    return "uneven lengths" if max(lengths) > LENGTH_RATIO * min(lengths) + LENGTH_SLACK else None
