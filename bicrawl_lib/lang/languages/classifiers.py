"""The two classifiers, in our codes. CLD2 is quick, and admits to not knowing; langid is finer, but slower.

CLD2 has no wheel for some platforms. There langid answers its questions too.
"""

import re
from collections import Counter
from functools import cache
from importlib.util import find_spec
from typing import Any

from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages.close_languages import neighbours
from bicrawl_lib.lang.languages.codes import CODES, from_code
from bicrawl_lib.lang.scripts import family
from bicrawl_lib.paths import cached

HAS_CLD2 = find_spec("pycld2") is not None
# In CLD2's place, langid judges a text in pieces of about so many letters. It is sure of one from this probability
# on, with the language's neighbours, and an expected language counts so many times.
PIECE_LETTERS = 250
SURE = 0.5
EXPECTED_ODDS = 5
# With no second classifier to agree, it must be this sure that a text is not in some language that it doesn't know.
CERTAIN = 0.99
# langid is no better on more letters than these.
SAMPLE_LETTERS = 1000
# Both tell languages apart in these scripts. In any other they have little choice, and would name a stranger wrongly.
CROWDED_SCRIPTS = frozenset(("Latn", "Cyrl", "Arab", "Deva"))

# CLD2 learned its Kurdish from Sorani, and has a few labels for jokes.
_CLD2_MEANS = {"ku": "ckb", "zh-Hant": "zh", "tlh": None, "zzp": None}
_IN_TWO_SCRIPTS = frozenset(("sr", "bs", "uz"))
# CLD2 takes these characters for invalid UTF-8.
_REFUSED = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff\U0001fffe-\U0010ffff]",
)


@cache
def _from_cld2() -> dict[str, str]:
    import pycld2

    labels = {label for name, label in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}
    ours = {label: tag.language for label in labels if (tag := from_code(label))} | _CLD2_MEANS
    return {label: language for label, language in sorted(ours.items(), reverse=True) if language}


@cache
def _to_cld2() -> dict[str, str]:
    return {language: label for label, language in _from_cld2().items()}


def _taught(language: str, script: str) -> bool:
    return language in _IN_TWO_SCRIPTS or script in map(family, cldr.scripts(language))


def cld2_knows(language: str, script: str) -> bool:
    return language in (_to_cld2() if HAS_CLD2 else CODES) and _taught(language, script)


def langid_knows(language: str, script: str) -> bool:
    return language in CODES and _taught(language, script)


def shares(text: str, *, expected: str | None = None, guess: bool = False) -> dict[str, float]:
    """The languages that CLD2 finds, the largest first. Unless told to `guess`, it finds none where it is unsure."""
    if not HAS_CLD2:
        return _shares_by_langid(text, expected, guess)
    import pycld2

    hint = {"hintLanguage": label} if (label := _to_cld2().get(expected or "")) else {}
    try:
        _, _, found = pycld2.detect(text, isPlainText=True, bestEffort=guess, **hint)
    except (pycld2.error, UnicodeError):
        _, _, found = pycld2.detect(_REFUSED.sub(" ", text), isPlainText=True, bestEffort=guess, **hint)
    ours = _from_cld2()
    return {ours[label]: percent / 100 for _, label, percent, _ in found if label in ours}


def _shares_by_langid(text: str, expected: str | None, guess: bool) -> dict[str, float]:
    count, found = max(len(text) // PIECE_LETTERS, 1), Counter[str]()
    for at in range(count):
        ranking = likelihoods(text[len(text) * at // count : len(text) * (at + 1) // count])
        if expected in ranking:
            ranking[expected] *= EXPECTED_ODDS
        best = max(ranking, key=ranking.__getitem__, default=None)
        if best and (guess or sum(ranking.get(code, 0) for code in neighbours(best)) >= SURE * sum(ranking.values())):
            found[best] += 1
    return {language: pieces / count for language, pieces in found.most_common()}


def favourite(text: str, *, expected: str | None = None, guess: bool = False) -> str | None:
    """The language that CLD2 finds in most of the text."""
    found = shares(text, expected=expected, guess=guess)
    return next((language for language, share in found.items() if share > 1 / 3), None)


@cache
def model() -> Any:
    """langid unpacks its model in half a second, in each process anew. The cache holds it unpacked."""
    from py3langid import __version__
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return cached(f"langid-{__version__}", lambda: LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True))


def likelihoods(text: str) -> dict[str, float]:
    """langid's, the greatest first. Empty for what it takes for code and the like."""
    ranking = model().rank(text[:SAMPLE_LETTERS])
    return {} if ranking[0][0] == "zxx" else dict(ranking)


def is_confirmed(language: str, text: str) -> bool:
    """Whether langid agrees with what `favourite` found."""
    ranking = likelihoods(text)
    return language == next(iter(ranking), None) and (HAS_CLD2 or ranking[language] >= CERTAIN)
