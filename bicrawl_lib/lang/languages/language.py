"""What bicrawl may know about a language. The defaults serve one that it knows nothing about."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Language:
    """The particulars of one language."""

    joiner: str = " "
    """What stands between two sentences."""
    fold: Callable[[str], str] | None = None
    """Brings the spellings of one text to a single form, for comparison only."""
    segment: Callable[[str], list[str]] | None = None
    """Splits text written without spaces into words."""
    lower: Callable[[str], str] | None = None
    """Lowers the capitals that it lowers unlike other languages."""
    spell: Callable[[str], str] | None = None
    """Like `fold`, for one word in lower case."""
    stemmer: str | Callable[[str], str] | None = None
    """The code of the Snowball stemmer that serves it, by default its own; or a function."""
    script_of: Callable[[str], str | None] | None = None
    """Tells apart the ways to write it that share their Unicode script."""
    wide_letter: float = 1.0
    """How many English letters one of its non-ASCII letters is worth, when lengths are compared."""
    encodings: tuple[str, ...] = ()
    """The encodings besides Unicode's that its files come in; empty when that isn't known."""
    titles: frozenset[str] = frozenset()
    """Abbreviations that never end a sentence, in lower case and without the last full stop."""
    capital_nouns: bool = False
    """Whether all its nouns begin with a capital, so that one is no sign of a name."""
    capitals_after_ordinals: bool = False
    """Whether "3." for "third" often stands before a word with a capital."""
    stops: str | None = None
    """A pattern for the marks that end its sentences, though Unicode doesn't say so."""
    pause_dot: str | None = None
    """A pattern for its own full stop. Where that is yet to come, a dot is only a pause."""
    after_quotation: str | None = None
    """A pattern for the words that carry a sentence on after a quotation."""
    sentence_gap: str | None = None
    """A pattern for the places where a sentence may end without a mark."""
    plain_words: str | None = None
    """A pattern for its commonest words that no other language has much. They spare a call to the classifiers."""
    base_forms: Mapping[str, str] = field(default_factory=dict)
    """Irregular forms that a stemmer would miss."""
    numerals: Mapping[str, list[str]] = field(default_factory=dict)
    """Words for what another language may write in digits."""
    year_offsets: tuple[int, ...] = ()
    """What its calendars add to the Gregorian year."""


def segment_with_icu(text: str) -> list[str]:
    """Split by ICU's dictionaries, which it chooses by script."""
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(text, "und"))
