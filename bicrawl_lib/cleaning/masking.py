"""Replaces e-mail addresses and phone numbers in a text."""

import re
from functools import cache, lru_cache

import regex

from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.characters import COLONS, UNSPACED, ascii_digits
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.text_normalisation import MASKED_EMAIL

MASKED_PHONE = "[PHONE]"
# E.164 allows 15 digits. Under 9, a leading zero may be a date's.
MOST_DIGITS, FEWEST_DIALLED, FEWEST_DIGITS = 15, 9, 7
# English is official in ninety countries, and nearly any number is valid in one of those.
MOST_COUNTRIES = 25

# A script without spaces runs up to an address, and Korean adds its particles to one, so they are no part of it.
_LETTER = rf"[\w--{UNSPACED}--\p{{Hangul}}]"
_EMAIL = regex.compile(
    rf"(?V1)(?<![{_LETTER}.%+\-])[{_LETTER}.%+\-][{_LETTER}.%+'\-]{{0,63}}[@＠]"
    rf"(?:[{_LETTER}\-]{{1,63}}\.){{1,9}}(?:\p{{Latin}}{{2,}}|{_LETTER}{{2,}})"
)
# Groups of digits in any script. A date or a time of day ends them.
_NUMBER = re.compile(
    r"(?<![\dA-Za-z])(?<!\d[.,])(?!\d\d?[-.]\d\d?[-.]\d{4}(?![-.]?\d))"
    r"[(（]?[+＋]?\d+(?:(?:[)）] ?| ?[(（](?=\d+[)）])|[ \xa0\u200b.\-－‑–])\d+){0,7}(?![\d:：])"
)
_DIALLED = re.compile(r"[(（]?(?:[+＋]|0{1,2}(?![0.]))")  # a country code or a trunk prefix
# Years, a date, a decimal, a round amount.
_FIGURE = re.compile(r"\(?(?:(?:1[5-9]|20)\d\d(?:\D(?:1[5-9]|20)\d\d|\D?[01]\d\D?[0-3]\d)|\d+\.\d+|[\d\s.]*[\s.]000)")
# Some countries write phone numbers like amounts. These count after a colon, which ends a label in any language.
_AMOUNT = re.compile(r"\(?(?:[1-9]\d?(?:[\s.]\d{3})+|\d{7,8})")
_LABEL = re.compile(
    r"(?i)(?:\b(?:tel|(?:tele)?phone|fax|mobile|hotline|call)(?![a-z])|电话|電話|传真|傳真|手机|手機|热线|熱線|致电|致電|ទូរស័ព្ទ|ទូរសព្ទ)\D{0,12}$"
)
_LABEL_REACH = 24
_TWO_DIGITS = re.compile(r"\d\d")


@cache
def _countries(pair: Pair) -> list[str]:
    found = []
    for language in (pair.src, pair.tgt):
        official = cldr.official_in(language)
        found += [cldr.country(language).upper(), *(official if len(official) <= MOST_COUNTRIES else ())]
    return list(dict.fromkeys(found))


@lru_cache(10_000)
def _is_phone(number: str, pair: Pair, after_colon: bool) -> bool:
    """Whether it is dialled from afar, or fits the numbering plan of a country of the pair's languages."""
    from phonenumbers import PhoneNumberMatcher

    if _DIALLED.match(number) and sum(map(str.isdecimal, number)) >= FEWEST_DIALLED:
        return True
    if _FIGURE.fullmatch(number) or (_AMOUNT.fullmatch(number) and not after_colon):
        return False
    matches = (match for country in _countries(pair) for match in PhoneNumberMatcher(number, country))
    return any(not any(map(str.isdecimal, number[: match.start])) for match in matches)


def mask(text: str, pair: Pair) -> str:
    def phone(found: re.Match[str]) -> str:
        number, at = found[0], found.start()
        if not FEWEST_DIGITS <= sum(map(str.isdecimal, number)) <= 2 * MOST_DIGITS:  # two may stand side by side
            return number
        before = text[max(at - _LABEL_REACH, 0) : at]
        after_colon = before.rstrip().endswith(tuple(COLONS))
        if not (_LABEL.search(before) or _is_phone(ascii_digits(number), pair, after_colon)):
            return number
        unclosed = number[0] in "(（" and not re.search("[)）]", number)
        return number[0] * unclosed + MASKED_PHONE

    if "@" in text or "＠" in text:
        text = _EMAIL.sub(MASKED_EMAIL, text)
    return _NUMBER.sub(phone, text) if _TWO_DIGITS.search(text) else text
