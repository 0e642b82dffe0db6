"""Text in the form in which a search compares it: what reads the same is the same.

The search index holds this form. A change to it needs a migration that marks every segment as not indexed.
"""

import unicodedata
from bisect import bisect_left

import regex
from anyascii import anyascii

from bicrawl_lib.lang.languages import Pair, particulars

_ALIKE = {
    sign: plain
    for plain, signs in {"'": "‘’‚‛ʻʼ′`", '"': "“”„‟«»「」『』", "-": "‐‑‒–—―−", "ي": "ىی", "ك": "ک", "ه": "ة"}.items()
    for sign in signs
}
# Signs that can't be seen, accents, and the points and the stretching stroke that most writers of Arabic and Hebrew
# leave out. The marks of other scripts are their vowels and tones, and stay.
_UNREAD = regex.compile(
    r"[\p{Cf}\p{Variation_Selector}\p{Block=Combining_Diacritical_Marks}\u0640[\p{Mn}&&[\p{scx=Arabic}\p{scx=Hebrew}]]]",
    regex.V1,
)
_LATIN = regex.compile(r"\p{Latin}")
_UNSPACED = r"[\p{Line_Break=Complex_Context}\p{Line_Break=Ideographic}]"
_OPTIONAL_SPACE = regex.compile(f" (?:(?<={_UNSPACED} )|(?={_UNSPACED}))")


class _Characters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        sign = chr(code)
        bare = unicodedata.normalize("NFC", _UNREAD.sub("", unicodedata.normalize("NFD", sign)))
        plain = str(int(sign)) if sign.isdecimal() else _ALIKE.get(bare, bare)
        if _LATIN.match(plain):  # such as œ, ø and ı, which Unicode doesn't take apart
            plain = anyascii(plain).lower() or plain
        self[code] = plain
        return plain


_characters = _Characters()


class Folding:
    """Folds text in either language of a pair."""

    def __init__(self, pair: Pair) -> None:
        self._folds = [fold for language in (pair.src, pair.tgt) if (fold := particulars(language).fold)]

    def __call__(self, text: str) -> str:
        text = unicodedata.normalize("NFKC", text).casefold().translate(_characters)
        text = " ".join(text.split())
        if text.isascii():
            return text
        for fold in self._folds:
            text = fold(text)
        return _OPTIONAL_SPACE.sub("", text)

    def split(self, text: str, query: str) -> list[str]:
        """The text in pieces, of which the odd ones read as the query does."""
        sought, folded, cuts = self(query), self(text), [0]

        def shortest_start(length: int) -> int:
            return bisect_left(range(len(text)), length, key=lambda end: len(self(text[:end])))

        at = folded.find(sought) if sought else -1
        while at >= 0:
            start, end = max(shortest_start(at + 1) - 1, cuts[-1]), shortest_start(at + len(sought))
            while end < len(text) and unicodedata.category(text[end]).startswith("M"):
                end += 1
            cuts += [start, max(start, end)]
            at = folded.find(sought, at + len(sought))
        return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]
