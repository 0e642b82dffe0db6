"""Which of our languages an index's labels stand for, such as "khm,eng", "khm_Khmr" or "km"."""

import re
from collections.abc import Collection

from iso639 import Lang, is_language

from bicrawl_lib.lang.languages.codes import CODES, from_code

Labels = dict[str, tuple[str, ...]]  # For each label its languages, the page's main one first.

_SUBTAGS = re.compile("[-_].*")


def _ours(code: str) -> str:
    code = _SUBTAGS.sub("", code.strip().lower().removeprefix("__label__"))
    return tag.language if (tag := from_code(code)) else code


def _macrolanguage(code: str) -> str | None:
    macro = Lang(code).macro() if is_language(code) else None
    return _ours(macro.pt1 or macro.pt3) if macro else None


def read_labels(labels: Collection[str], wanted: Collection[str]) -> tuple[Labels, dict[str, str]]:
    """Also returns the codes that were taken for another, wanted language.

    An index may be finer than we are, and say pbt (Southern Pashto) for ps; or coarser, and say kur for ckb (Sorani).
    """
    named = {label: list(map(_ours, label.split(","))) for label in labels}
    present = {code for codes in named.values() for code in codes}
    coarser = {macro: code for code in wanted if code not in present and (macro := _macrolanguage(code)) in present}
    # Indonesian is Malay to ISO 639, but not to a crawl, which tells the two apart.
    finer = {code: macro for code in present - CODES if (macro := _macrolanguage(code)) in wanted}
    taken = {code: ours for code, ours in (coarser | finer).items() if code and ours and code not in wanted}
    return {label: tuple(taken.get(code, code) for code in codes) for label, codes in named.items()}, taken
