"""Spellings that readers take for the same, each brought to one form. For comparison only."""

import re

_MACRONS = str.maketrans("āēīōūäëïöü", "aeiouaeiou")
_ROMANIAN = str.maketrans("şţ", "șț")
# Keyboards of either language are used for the other.
_ARABIC = str.maketrans("یکٱ", "يكا")
_PERSIAN = str.maketrans("يىكۀةأإ", "ییکههاا")
# "And" is written as one word with what follows, and the stemmer leaves it before the article.
_AND_THE = re.compile(r"\b[وف](?=[بك]?ال\w\w|لل\w\w)")
# Writers leave out the nukta, and put a dot for the candrabindu.
_INDIC = str.maketrans({"\u093c": None, "\u0a3c": None, "\u0901": "\u0902"})
# Rows of syllables that sound alike.
_ETHIOPIC = {
    ord(other) + vowel: ord(usual) + vowel for other, usual in ("ሐሀ", "ኀሀ", "ሠሰ", "ዐአ", "ፀጸ") for vowel in range(7)
}
_UZBEK = str.maketrans("абвгдежзийклмнопрстуфхэўқғҳ", "abvgdejziyklmnoprstufxeoqgh", "ъь'‘’`") | str.maketrans(
    {"ё": "yo", "ц": "ts", "ч": "ch", "ш": "sh", "ю": "yu", "я": "ya"}
)
_UZBEK_YE = re.compile(r"(?<![^\Wаеиоуўэъь])е")


def without_joiners(text: str) -> str:
    """Writers put zero-width spaces between words, inside them or nowhere, so the dictionary alone decides."""
    return text.replace("\u200b", "").replace("\u200c", "").replace("\u200d", "")


def without_macrons(word: str) -> str:
    return word.translate(_MACRONS)


def romanian(word: str) -> str:
    return word.translate(_ROMANIAN)


def arabic(word: str) -> str:
    return _AND_THE.sub("", word.translate(_ARABIC))


def persian(word: str) -> str:
    return word.translate(_PERSIAN)


def indic(word: str) -> str:
    return word.translate(_INDIC)


def ethiopic(word: str) -> str:
    return word.translate(_ETHIOPIC)


def uzbek(word: str) -> str:
    """In Latin letters, and without the apostrophes, which are typed in five ways."""
    return _UZBEK_YE.sub("ye", word).translate(_UZBEK)


def turkic_lower(text: str) -> str:
    """The capital of ı is I. A word that is all ASCII may as well be foreign."""
    return text if text.isascii() else text.replace("I", "ı")
