"""Whether two texts name different things. Captions and notices are often alike but for a place."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import cache

from anyascii import anyascii

from bicrawl_lib.alignment.lexicon.shipped import PIVOT
from bicrawl_lib.alignment.lexicon.translations import DATA, Lexicon

NAMES = DATA / "en.names.txt"
# A word of a dictionary stands for a name if that is its first meaning, or nearly, with at least this strength.
SURE_MEANING = 0.7
NEARLY_FIRST = 0.95
# In a longer sentence, a name on each side without a match is nearly always a gap in the lexicon.
MOST_WORDS = 24
# Distilled words are often wrong about names, so they must sound like them, and shorter ones do by chance.
FEWEST_LETTERS = 6
# Two spellings of one name are at least this alike.
ALIKE = 0.6


@cache
def _names() -> frozenset[str]:
    return frozenset(NAMES.read_text(encoding="utf-8").split())


def _is_among(name: str, others: Collection[str]) -> bool:
    return name in others or bool(get_close_matches(anyascii(name), [anyascii(x).lower() for x in others], 1, ALIKE))


def _named(words: Collection[str], language: str, lexicon: Lexicon) -> Iterator[list[str]]:
    """For each word that is a name, what it may be in the pivot."""
    for word in words:
        entry = lexicon.entry(word, language)
        first = next(iter(entry), word)
        sure = [name for name, strength in entry.items() if strength >= max(SURE_MEANING, NEARLY_FIRST * entry[first])]
        if (lexicon.kind == "dictionary" and not _names().isdisjoint(sure)) or (
            first in _names() and (language == PIVOT or (len(word) >= FEWEST_LETTERS and _is_among(first, [word])))
        ):
            yield [word, *filter(_names().__contains__, entry)]
        elif word in _names() and len(word) >= FEWEST_LETTERS:  # spelled as in the pivot, unless it is a word too
            yield [word, *entry]


def _lacking(ours: Collection[str], theirs: Collection[str], languages: tuple[str, str], lexicon: Lexicon) -> list[str]:
    """Our words that are names, and that the other side has in no form."""
    if not (named := list(_named(ours, languages[0], lexicon))):
        return []
    said = {*theirs, *(meaning for word in theirs for meaning in lexicon.entry(word, languages[1]))}
    return [forms[0] for forms in named if not any(_is_among(form, said) for form in forms)]


def disagree(head: Collection[str], tail: Collection[str], lexicon: Lexicon) -> bool:
    """Whether each side's words have a name that the other side lacks, though the lexicon would have found it."""
    if len(tail) > MOST_WORDS or _names().isdisjoint(tail):
        return False
    if not (lacking := _lacking(tail, head, (lexicon.tail, lexicon.head), lexicon)):
        return False
    if not (ours := _lacking(head, tail, (lexicon.head, lexicon.tail), lexicon)):
        return False
    copied = any(word.isascii() for word in ours)  # that side writes names as the other does
    return copied or bool((lexicon.links(ours, lacking).tails_known >= SURE_MEANING).any())
