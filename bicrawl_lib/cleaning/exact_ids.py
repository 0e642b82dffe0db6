"""Tells apart the sentence pairs that share an id and yet say different things, as "< 18" and "> 18" do."""

import unicodedata

import regex

from bicrawl_lib.cleaning.filters import pair_id
from bicrawl_lib.hashing import hash64

# A sign of mathematics or money beside a number, a minus before one, and the mark of a time, a ratio or a fraction.
_SIGN = r"[[\p{Sm}\p{Sc}%‰]--[|~]]"
_SIGNS = regex.compile(rf"(?V1){_SIGN}+(?= ?\d)|(?<=\d ?){_SIGN}+|(?<=^|\s)-(?=\d)|(?<=\d)[:/](?=\d)")
_DIGIT = regex.compile(r"\d")


def has_number(src: str, tgt: str) -> bool:
    """A pair without one has no signs that count."""
    return bool(_DIGIT.search(tgt) or _DIGIT.search(src))


def exact_id(src: str, tgt: str, usual_id: int | None = None) -> int:
    """Like `pair_id`, but the signs at its numbers count too. It never equals that, so both can be ids."""
    signs = (
        _SIGNS.findall(unicodedata.normalize("NFKC", f"{src}\n{tgt}").replace("−", "-")) if has_number(src, tgt) else []
    )
    return hash64(f"{pair_id(src, tgt) if usual_id is None else usual_id} {signs}")
