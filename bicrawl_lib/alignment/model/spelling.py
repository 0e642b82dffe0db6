"""Words that need no lexicon: numbers, cognates, and names that sound alike in two scripts."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
from anyascii import anyascii

from bicrawl_lib.alignment.arrays import Flags, Floats, Ints, spread, stable_order
from bicrawl_lib.alignment.model.terms import Terms
from bicrawl_lib.lang.languages import particulars

Found = tuple[Ints, Ints, Floats]
"""Source terms, target terms, and the strength of the link between each two."""

# Words that begin alike for this many letters may be cognates, if that is at least half of each.
COGNATE_LETTERS = 4
COGNATE_STRENGTH = 0.9
# By the number of consonants that two words begin alike: the fewer, the more often chance gives them.
SOUND_STRENGTH = np.array([0, 0, 0, 0.15, 0.5, 0.7])
# Commoner words are not names.
RARE = 4e-4
# 150万 and 1.5 million share only their significant digits.
SAME_DIGITS_STRENGTH = 0.6
YEARS = range(1800, 2100)
YEAR_DIGITS = 4
# A beginning that more words than this share singles out none of them, and comparing all would take too long.
MOST_ALIKE = 50
# Letters of a word that are compared.
WIDTH = 16

# Sounds that alphabetic languages spell in different ways.
_SPELLINGS = (("k", "c"), ("z", "c"), ("ph", "f"), ("th", "t"), ("y", "i"))
_SOUNDS = (("x", "ks"), ("ch", "s"), ("ce", "s"), ("ci", "s"), ("ts", "s"), ("dzh", "s"), ("dj", "s"))
# Many scripts write no vowels, or don't tell voiced consonants from voiceless ones.
_CONSONANTS = str.maketrans("bfcqgdzj", "ppkkktss", "aeiouyhwv0123456789")
_DOUBLED = re.compile(r"([a-z])(?=\1)")


class _Romans(dict[int, str]):
    """A table for `str.translate` into plain Latin letters. Ideographs stand for meanings, and are left out."""

    def __missing__(self, code: int) -> str:
        name = unicodedata.name(chr(code), "")
        letters = "" if name.startswith("CJK") else "n" if "ANUSVARA" in name else anyascii(chr(code)).lower()
        roman = self[code] = re.sub("[^a-z0-9\n]", "", letters)
        return roman


_romans = _Romans()


def _replaced(text: str, spellings: Sequence[tuple[str, str]]) -> str:
    for spelling, plain in spellings:
        text = text.replace(spelling, plain)
    return text


def _letters(lines: str, terms: Terms) -> Ints:
    """A row of letters for each term, from a line for each word."""
    return np.array(lines.encode().split(b"\n"), dtype=f"S{WIDTH}").view(np.uint8).reshape(-1, WIDTH)[terms.word]


def _same_keys(left: Terms, right: Terms, keys: Sequence[Ints], wanted: Sequence[Flags]) -> tuple[Ints, Ints]:
    """Each pair of wanted terms of one document that have the same key, of up to 40 bits."""
    a, b = np.flatnonzero(wanted[0] & left.telling), np.flatnonzero(wanted[1] & right.telling)
    have, sought = left.doc[a] << 40 | keys[0][a], right.doc[b] << 40 | keys[1][b]
    order = stable_order(have)
    first = np.searchsorted(have[order], sought)
    count = np.searchsorted(have[order], sought, "right") - first
    owner, at = spread(first, count * (count <= MOST_ALIKE))
    return a[order[at]], b[owner]


def _same_beginnings(
    left: Terms, right: Terms, lines: Sequence[str], wanted: Sequence[Flags], least: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """Pairs of terms that begin with `least` equal letters; how many are equal, and how many the longer has."""
    letters = _letters(lines[0], left), _letters(lines[1], right)
    keys = [side[:, :least] @ 256 ** np.arange(least) for side in letters]
    a, b = _same_keys(
        left, right, keys, [w & (side[:, least - 1] > 0) for w, side in zip(wanted, letters, strict=True)]
    )
    one, other = letters[0][a], letters[1][b]
    longer = np.count_nonzero(one | other, axis=1)
    differ = one != other
    return a, b, np.where(differ.any(axis=1), differ.argmax(axis=1), longer), longer


def _same_digits(left: Terms, right: Terms) -> Found:
    numbered: dict[str, int] = {}
    keys = []
    for terms in (left, right):
        key = np.zeros(len(terms.word), dtype=np.int64)
        numbers = (terms.words[word].rstrip("0") for word in terms.word[terms.number].tolist())
        key[terms.number] = [numbered.setdefault(digits, len(numbered)) for digits in numbers]
        keys.append(key)
    a, b = _same_keys(left, right, keys, (left.number, right.number))
    return a, b, np.full(len(a), SAME_DIGITS_STRENGTH)


def _same_years(left: Terms, right: Terms) -> Iterator[Found]:
    """Years that one of the languages gives in a calendar of its own."""
    values = []
    for terms in (left, right):
        value = np.zeros(len(terms.word), dtype=np.int64)
        value[terms.number] = [int(terms.words[word][:5]) for word in terms.word[terms.number].tolist()]
        values.append(value)
    for side, terms in enumerate((left, right)):
        for offset in particulars(terms.language).year_offsets:
            years = [value - offset * (n == side) for n, value in enumerate(values)]
            wanted = [
                (value > 0) & (year >= YEARS.start) & (year < YEARS.stop)
                for value, year in zip(values, years, strict=True)
            ]
            a, b = _same_keys(left, right, years, wanted)
            yield a, b, np.full(len(a), SAME_DIGITS_STRENGTH)


def spelled_alike(left: Terms, right: Terms) -> Iterator[Found]:
    """The links between terms that are not spelled the same, but nearly."""
    if not (left.words and right.words):
        return
    yield _same_digits(left, right)
    yield from _same_years(left, right)

    roman = ["\n".join(terms.words).translate(_romans) for terms in (left, right)]
    # Within another script, a Latin word is copied as it is.
    own = [~terms.number & ~terms.name for terms in (left, right)]
    # A year stands for the date that begins with it: 2015.12 is one word.
    a, b, same, longer = _same_beginnings(left, right, roman, (left.long_number, right.long_number), YEAR_DIGITS)
    kept = (same == YEAR_DIGITS) & (longer > same) & (np.minimum(left.letters[a], right.letters[b]) == same)
    yield a[kept], b[kept], np.full(kept.sum(), SAME_DIGITS_STRENGTH)

    plain = [_replaced(lines, _SPELLINGS) for lines in roman]
    a, b, same, longer = _same_beginnings(left, right, plain, own, COGNATE_LETTERS)
    kept = 2 * same >= longer
    yield a[kept], b[kept], COGNATE_STRENGTH * (same / longer)[kept]

    consonants = [_DOUBLED.sub("", _replaced(lines, _SOUNDS).translate(_CONSONANTS)) for lines in roman]
    rare = [mine & (terms.prior < RARE) for mine, terms in zip(own, (left, right), strict=True)]
    a, b, same, longer = _same_beginnings(left, right, consonants, rare, 3)
    # What follows a name in one of them may be an ending.
    kept = (left.script[a] != right.script[b]) & (longer - same <= np.minimum(same - 3, 2))
    yield a[kept], b[kept], (SOUND_STRENGTH.take(same, mode="clip") * same / longer)[kept]
