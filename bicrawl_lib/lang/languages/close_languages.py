"""Languages so close that a sentence of one often is a sentence of another, or that classifiers take for it."""

import re

_SIBLINGS = ("id ms min bjn max", "hr bs sr", "rw rn", "bo dz", "xh zu nr nd ss", "st nso tn", "ckb sdh", "uz uzs")
# The first of each is the standard language, whose code sites also use for the others.
_UNDER_ONE_ROOF = (
    "no nn",
    "zh yue wuu lzh gan hak hsn nan",
    "ar arz ary arq aeb acm apc ars",
    "hi bho awa mag mai hne",
    "en pcm sco",
    "ff fuv",
)
ROOFS = frozenset(group.split()[0] for group in _UNDER_ONE_ROOF)
_GROUPS = {code: frozenset(group.split()) for group in (*_SIBLINGS, *_UNDER_ONE_ROOF) for code in group.split()}
# Croatian and Bosnian have mjesto and vrijeme, in about one word in 25, where Serbia writes mesto and vreme.
_JE = re.compile("[cdmptv]je|[lrv]ije[^\\W]")
_ENOUGH_WORDS = 80
_STRAY_SHARE = 0.007


def neighbours(language: str) -> frozenset[str]:
    """With the language itself."""
    return _GROUPS.get(language) or frozenset((language,))


def by_spelling(text: str, language: str) -> str | None:
    """Which of a language's neighbours a page is in, where its spelling shows what the classifiers miss."""
    words = text.count(" ")
    if "sr" in neighbours(language) and words >= _ENOUGH_WORDS and len(_JE.findall(text)) <= _STRAY_SHARE * words:
        return "sr"
    return None
