"""Letters of one script that a typist took for the same shapes in another, as a Latin i in a Ukrainian word."""

import re

_LATIN, _CYRILLIC = "aceijopxyëïABCEHIJKMOPTXËÏ", "асеіјорхуёїАВСЕНІЈКМОРТХЁЇ"
_TO_CYRILLIC, _TO_LATIN = str.maketrans(_LATIN, _CYRILLIC), str.maketrans(_CYRILLIC, _LATIN)
_SIDE_BY_SIDE = re.compile("[\u0400-\u04ff](?:[A-Za-zëï]|(?<=[A-Za-zËÏëï].))")
_WORD = re.compile(r"(?<![\w\\%])[^\W\d_]+")
_IS_CYRILLIC, _IS_LATIN = re.compile("[\u0400-\u04ff]+").fullmatch, re.compile("[A-Za-z\xc0-\u024f]+").fullmatch
_ABBREVIATION = re.compile("[A-Z]{2,}[а-я]")  # with a Russian ending
_LONE_I = re.compile("(?<=[\u0400-\u04ff,] )i(?= [\u0400-\u04ff])")


def _mended(found: re.Match[str]) -> str:
    word = found[0]
    if not _SIDE_BY_SIDE.search(word) or _ABBREVIATION.match(word):
        return word
    cyrillic, latin = word.translate(_TO_CYRILLIC), word.translate(_TO_LATIN)
    return cyrillic if _IS_CYRILLIC(cyrillic) else latin if _IS_LATIN(latin) else word


def mend(text: str) -> str:
    """Each word in one script, where changing only letters that look the same will do that."""
    if not _SIDE_BY_SIDE.search(text):
        return text
    mended = _WORD.sub(_mended, text)
    # Who types an i inside words also types it for "and".
    return _LONE_I.sub("і", mended) if mended.count("і") > text.count("і") else mended
