"""What the legacy encodings of Chinese make of other text, and other encodings of theirs. ftfy knows neither."""

import re
from contextlib import suppress

# Punctuation in GBK and in Big5, read as Windows-1252: ¡°main¡±, it¡¦s.
_GBK_PUNCTUATION = re.compile("¡[¢£ª\xad®¯°±¶·ãæÁ]|£[¨©¬º»]|(?<=[\\w ])¨C(?=[\\d ])")
_BIG5_PUNCTUATION = re.compile("¡[¥¦§¨]")
# UTF-8 read as GBK. Quotation marks and dashes all begin with one character, and swallow the letter after them.
_SWALLOWING = re.compile("鈥[^\x00-\x7f]")
_SWALLOWED = re.compile("鈥(?:[?\ufffd]|$)|锟斤拷")
# The same for whole Chinese sentences, whose comma, full stop and commonest word begin with these.
_MISREAD_CHINESE = re.compile("[锛銆鐨][\u4e00-\u9fff?]")
# And for an accent or a sign in a Latin word: caf茅.
_LONE_CHARACTER = re.compile("[\u4e00-\u9fff](?:(?<=[a-z].)|(?=[a-z])|(?<= 脿))")
_TWO_CHARACTERS = re.compile("[\u4e00-\u9fff，。：（）]{2}")
_SIGN = re.compile("[¡£¨鈥锟锛銆鐨]")


def _reread(text: str, read_as: str, written_in: str) -> str:
    with suppress(UnicodeError):
        return text.encode(read_as).decode(written_in)
    return text


def _latin_letter(character: re.Match[str]) -> str:
    meant = _reread(character[0], "gbk", "utf-8")
    return meant if len(meant) == 1 and meant <= "ÿ" else character[0]


def mend(text: str) -> str:
    if _SIGN.search(text):
        if len(_MISREAD_CHINESE.findall(text)) > 1:
            text = _reread(text, "gb18030", "utf-8")
        text = _GBK_PUNCTUATION.sub(lambda found: _reread(found[0], "latin-1", "gbk"), text)
        text = _BIG5_PUNCTUATION.sub(lambda found: _reread(found[0], "latin-1", "big5"), text)
        text = _SWALLOWING.sub(lambda found: _reread(found[0], "gb18030", "utf-8"), text)
    # In a short text, or beside other Chinese, it may be a product's name.
    if text.count(" ") > 1 and not _TWO_CHARACTERS.search(text):
        text = _LONE_CHARACTER.sub(_latin_letter, text)
    return text


def remains(text: str) -> int:
    """How many marks there are of a mix-up that lost bytes, and so can't be mended."""
    if not _SIGN.search(text):
        return 0
    misread = len(_MISREAD_CHINESE.findall(text))
    return len(_SWALLOWED.findall(text)) + (misread if misread > 1 else 0)
