"""Which two columns of a table hold a pair's texts: by their names, or else by what is in them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import permutations
from typing import Any

from bicrawl_lib.extract.tables import UNNAMED, strings
from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.identify import UNDETERMINED, identifier
from bicrawl_lib.lang.languages import Pair, spellings
from bicrawl_lib.lang.languages.codes import from_code

Key = tuple[str | int, ...]
"""The way to a text within a record, which may be nested."""

# A heading has a few words at most, as in "English text" or "sentence_eng_Latn".
HEADING_WORDS = 3
_SIDES = dict.fromkeys(("src", "source", "original"), "src") | dict.fromkeys(
    ("tgt", "trg", "target", "translation"), "tgt"
)
_WORD = re.compile(r"[^\s_\-.,:/()（）\[\]\d]+")
# An address, a file's name or a hash.
_NO_PROSE = re.compile(r"(?=.*(?:[\d_/]|\w\.\w))[!-~]+|(?i:https?://).*")


@cache
def _names(pair: Pair | None) -> dict[str, str]:
    names = {name.lower(): code for code, name in cldr.english_names().items()} | spellings.own_names_anywhere()
    if pair is None:
        return names
    both = (pair.src, pair.tgt)
    return names | spellings.names_among(both) | {name: code for code in both for name in spellings.spellings_of(code)}


@lru_cache(1000)
def language_named(heading: str, pair: Pair | None) -> str | None:
    """The language in a tag or a heading. With a pair, only one of its own."""
    words = _WORD.findall(heading.lower())
    for word in words if len(words) <= HEADING_WORDS and not heading.startswith(UNNAMED) else ():
        found = _names(pair).get(word) or (len(word) < 4 and word not in _SIDES and (tag := from_code(word)) and tag[0])
        if found and (pair is None or found in (pair.src, pair.tgt)):
            return found
    return None


def is_header(pair: Pair | None, row: list[str], below: list[list[str]]) -> bool:
    """Whether it names two languages or two sides, or has a name above a column of numbers."""
    short = [cell for cell in row if len(_WORD.findall(cell)) <= HEADING_WORDS]
    sides = {_SIDES.get(word) for cell in short for word in _WORD.findall(cell.lower())}
    if len({language_named(cell, pair) for cell in short} - {None}) > 1 or len(sides - {None}) > 1:
        return True
    numbers = (
        all(re.fullmatch(r"[-+\d.,eE]+", its[at]) for its in below if its[at:] and its[at])
        for at, cell in enumerate(row)
        if cell[:1].isalpha() and sum(bool(its[at:] and its[at]) for its in below) > 1
    )
    return len(short) == len(row) and sum(map(bool, row)) > 1 and any(numbers)


def is_prose(text: str) -> bool:
    return any(map(str.isalpha, text)) and not _NO_PROSE.fullmatch(text.strip())


def prose_columns(records: Iterable[dict[str, Any]]) -> dict[Key, list[str]]:
    """The texts of each column that has any words."""
    columns = defaultdict[Key, list[str]](list)
    for values in records:
        for key, text in strings(values):
            if is_prose(text):
                columns[key].append(text)
    return columns


def _size(texts: Sequence[str]) -> int:
    """A label that is repeated counts once."""
    return sum(len(text.encode()) for text in set(texts))


def _heading(key: Key) -> str:
    return str(key[-1])


def chosen(columns: dict[Key, list[str]], pair: Pair) -> tuple[Key, Key] | None:
    """Those of the pair's first language and of its second."""
    judge = identifier(pair)
    sides = {key: not _SIDES.keys().isdisjoint(_WORD.findall(_heading(key).lower())) for key in columns}
    shares, largest = {}, max(map(_size, columns.values()), default=0)
    for key, texts in columns.items():
        found = [judge.guess(text) for text in texts[:: len(texts) // 50 + 1]]
        # A column that is named for a language or a side, and is more than a label, comes before any other.
        weight = (_size(texts) / largest) ** 0.5
        for language in (pair.src, pair.tgt):
            named = 4 * (language_named(_heading(key), pair) == language) + 2 * sides[key]
            shares[key, language] = weight * (0.05 + named + found.count(language) / len(found))
    choices = permutations(columns, 2)
    return max(choices, key=lambda two: shares[two[0], pair.src] + shares[two[1], pair.tgt], default=None)


def any_language(text: str) -> str | None:
    """Where no pair is known. These two have scripts of their own, so no other language is taken for either."""
    found = identifier(Pair("zh", "km")).guess(text)
    return None if found == UNDETERMINED else found


def main_language(texts: Sequence[str]) -> str | None:
    """That of most of some texts, which are judged a few together."""
    found = Counter(any_language(" ".join(texts[at : at + 5])) for at in range(0, len(texts), 5))
    return next((language for language, _ in found.most_common() if language), None)


def languages_of(columns: dict[Key, list[str]]) -> list[str]:
    """The tags or the languages of the first two columns that are named for one, or else of the two largest."""
    named = {language: _heading(key) for key in columns if (language := language_named(_heading(key), None))}
    if len(named) > 1:
        return [tag if re.fullmatch(r"\w{2,3}([-_]\w{2,4})+", tag) else code for code, tag in named.items()][:2]
    largest = sorted(columns, key=lambda key: -_size(columns[key]))[:2]
    found = [main_language(columns[key]) for key in columns if key in largest]
    return [language for language in found if language]
