"""Japanese."""

import re
import unicodedata
from functools import partial

from bicrawl_lib.lang.languages.language import Language, segment_with_icu

# Japanese prose is at least half kana; a Chinese page only quotes some.
KANA_SHARE = 0.15
# So many different characters that one language's character set lacks are more than a name or a slip.
TELLING_CHARACTERS = 2
_KANA = re.compile("[ぁ-ゖァ-ヺ]")
_NOT_HAN = re.compile("[^\u4e00-\u9fff]+")


def _lacking(characters: str, encoding: str) -> int:
    return characters.encode(encoding, "replace").count(b"?")


def is_the_other(text: str, expected: frozenset[str]) -> bool:
    """Whether a text in Chinese characters shows itself to be in a language that is not expected."""
    if "zh" in expected and not _KANA.search(text) and _lacking(text, "gb2312") == text.count("?"):
        return False  # most Chinese, at a third of the cost
    found = japanese_or_chinese(text)
    return found is not None and found not in expected


def japanese_or_chinese(text: str) -> str | None:
    """Which of the two a text in Chinese characters is in; None if it may be either."""
    kana, han = len(_KANA.findall(text)), _NOT_HAN.sub("", text)
    if kana > KANA_SHARE * (kana + len(han)) and kana > 1:
        return "ja"
    if not kana and not _lacking(han, "gb2312"):
        return "zh" if _lacking(han, "shift_jis") else None
    # Tables and headings have few kana. But Japan simplified other characters than China, so they fit neither set.
    characters = "".join(set(han))
    japanese = _lacking(characters, "shift_jis")
    chinese = min(_lacking(characters, "gb2312"), _lacking(characters, "big5"))
    if chinese + bool(kana) >= TELLING_CHARACTERS + 4 * japanese:
        return "ja"
    return "zh" if japanese > chinese else "ja" if kana and not japanese else None


JAPANESE = Language(
    joiner="",
    fold=partial(unicodedata.normalize, "NFKC"),
    segment=segment_with_icu,
    after_quotation="と|って",
    wide_letter=2.2,
    year_offsets=(-1925, -1988, -2018),
    encodings=("cp932", "euc_jp"),
)
