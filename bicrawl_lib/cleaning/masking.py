"""Replaces e-mail addresses and phone numbers in a text."""

import re

EMAIL, PHONE = "[EMAIL]", "[PHONE]"
# E.164 allows 15 digits. Under 9, only a label tells a phone number from a date or an amount.
MOST_DIGITS, FEWEST_DIGITS, FEWEST_LABELLED_DIGITS = 15, 9, 7

# Chinese and Khmer run up to an address without a space, so it is bounded by ASCII and not by \b.
_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]{1,64}[@＠](?:[a-z\d-]{1,63}\.)+[a-z]{2,}", re.ASCII | re.IGNORECASE)
# Groups of digits in any script. A date or a time of day ends them.
_NUMBER = re.compile(
    r"(?<![\dA-Za-z])(?<!\d[.,])(?!\d\d?[-.]\d\d?[-.]\d{4}(?![-.]?\d))"
    r"[(（]?[+＋]?\d+(?:(?:[)）] ?| ?[(（](?=\d+[)）])|[ \xa0\u200b.\-－‑–])\d+){0,7}(?![\d:：])"
)
_SHAPE = re.compile(
    r"[(（]?(?:[+＋]|[0០０]{1,2}(?![0០０.]))"  # a country code or a trunk prefix
    r"|(?:86[ -])?1[3-9]\d[ -]?\d{4}[ -]?\d{4}$"  # a Chinese mobile
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3,4}[.-]\d{3,4}$"  # North America, and China's 400 numbers
)
_LABEL = re.compile(
    r"(?i)(?:\b(?:tel|(?:tele)?phone|fax|mobile|hotline|call)(?![a-z])|电话|電話|传真|傳真|手机|手機|热线|熱線|致电|致電|ទូរស័ព្ទ|ទូរសព្ទ)\D{0,12}$"
)
_LABEL_REACH = 24
_TWO_DIGITS = re.compile(r"\d\d")


def _phone(found: re.Match[str]) -> str:
    number, digits = found[0], sum(map(str.isdecimal, found[0]))
    if not FEWEST_LABELLED_DIGITS <= digits <= 2 * MOST_DIGITS:  # two numbers may stand side by side
        return number
    shaped = digits >= FEWEST_DIGITS and _SHAPE.match(number)
    if not (shaped or _LABEL.search(found.string, max(found.start() - _LABEL_REACH, 0), found.start())):
        return number
    unclosed = number[0] in "(（" and not re.search("[)）]", number)
    return number[0] * unclosed + PHONE


def mask(text: str) -> str:
    if "@" in text or "＠" in text:
        text = _EMAIL.sub(EMAIL, text)
    return _NUMBER.sub(_phone, text) if _TWO_DIGITS.search(text) else text
