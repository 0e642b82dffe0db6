"""Marks that a wrong encoding or a broken font leaves in text, and the mending of those that lost nothing."""

import re
from collections import Counter

import regex

from bicrawl_lib.lang import lookalikes
from bicrawl_lib.lang.characters import UNSPACED
from bicrawl_lib.lang.languages import mojibake
from bicrawl_lib.lang.languages.burmese import from_zawgyi, is_zawgyi
from bicrawl_lib.lang.languages.khmer import STRAY_MARK

# What Windows-1252 and Latin-1 show for the bytes that continue a character of UTF-8.
_TAIL = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
# UTF-8 read in one byte to a character. Sound text has some of these too, so ftfy has the last word.
_MISREAD = re.compile(
    f"[Â-ß]{_TAIL}|[à-ô]{_TAIL}{{2}}|â€|Ã(?= )"
    "|вЂ|[РС][ЂЃ‚ѓ„†‡€‰Љ‹ЊЌЋЏђ°±µ¶·ё№ј»ЅѕїЎўЈҐЄЇІіґ][РС]"  # as Windows-1251
    "|[ĂÄĹΞΟ][¡-¿ˇ˝‚„…†‡€™›ŤŻľ]"  # as Windows-1250 or 1253
    "|‚Ä|√[©®†°≠≥∂∫º§±ßÆª¢™¥]"  # as Mac Roman
)
# A whole word of another script, read as Windows-1252: Ïðèâåò, ÖÐÎÄÍø.
_MISREAD_WORD = re.compile("[À-ÿ][¡-ÿ]{5,}")
# Most text beyond ASCII has none of these, and needs no closer look.
_SIGN = re.compile("[Â-ÿ‚√ĂĹΞΟРСЂ]")
_NOT_A_CHARACTER = r"[\p{Cc}\p{Co}\p{Cn}\ufffd]"
_VOWELS = regex.compile(r"(?i)[aeiouyæøœə]|\P{ASCII}")
# A word is in one script and one case, but for its first letter or two, and has no digits or signs inside.
_STEM = r"(?:\p{Lu}?[\p{Ll}\p{M}]+){1,2}\p{Lu}{0,2}|[\p{Lu}\p{M}]+\p{Ll}?|\p{Lo}[\p{Lo}\p{M}\p{Lm}]*"
_WORD = regex.compile(
    rf"[\p{{P}}\p{{S}}\d]{{0,4}}(?:{_STEM})(?:[-'’./–—&](?:{_STEM}))*[\p{{P}}\p{{S}}\p{{N}}\x02]{{0,5}}"
)
_TOKEN = regex.compile(rf"(?V1)[[\S\x1c-\x1f]--{UNSPACED}]{{3,}}")
_MANY_LETTERS = regex.compile(rf"(?:\p{{L}}|{_NOT_A_CHARACTER}).*(?:\p{{L}}|{_NOT_A_CHARACTER})")
_ADDRESS = re.compile(r"://|^\W*www\.|\w@\w+\.\w\w")
FEWEST_LETTERS = 12


def _is_word(token: str) -> bool:
    # Short words may lack vowels, as abbreviations do. Few have nothing but accents.
    if _ADDRESS.search(token):
        return True
    if not _WORD.fullmatch(token) or _MISREAD_WORD.search(token):
        return False
    return token.isupper() or len(token) < 4 or 6 * len(_VOWELS.findall(token)) >= sum(map(str.isalpha, token))


def share_of_non_words(text: str) -> float:
    """How much of a text has not the form of words, as when a font draws other letters than it names."""
    tokens = Counter(filter(_MANY_LETTERS.search, _TOKEN.findall(text)))
    total = sum(len(token) * count for token, count in tokens.items()) + len(re.findall(UNSPACED, text))
    bad = sum(len(token) * count for token, count in tokens.items() if not _is_word(token))
    return bad / max(total, FEWEST_LETTERS)


def mend(text: str) -> str:
    """The text as it was written, where a wrong encoding can be undone. Sound text stays as it is."""
    if text.isascii():
        return text
    if _SIGN.search(text) and _MISREAD.search(text):
        from ftfy import fix_encoding

        text = fix_encoding(text)
    return lookalikes.mend(mojibake.mend(from_zawgyi(text)))


def damage(text: str) -> int:
    """How many marks of a wrong encoding or a broken font the text has, whether or not they can be mended."""
    if text.isascii():
        return 0
    marks = text.count("\ufffd") + len(STRAY_MARK.findall(text)) + mojibake.remains(text)
    if _SIGN.search(text):
        if misread := _MISREAD.findall(text):
            from ftfy.badness import is_bad

            marks += len(misread) if is_bad(text) else 0
        marks += sum(len(word) // 2 for word in _MISREAD_WORD.findall(text) if len(set(word)) > 3)
    return marks + (mojibake.mend(text) != text)


def defect(text: str) -> str | None:
    """Why a sentence is unfit for a corpus as it stands, if it is."""
    if text.isascii():
        return None
    return "garbled" if damage(text) else "Zawgyi" if is_zawgyi(text) else None
