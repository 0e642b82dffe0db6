"""Why a block of a page, or a sentence pair, is left out of a corpus."""

from enum import StrEnum


class Reason(StrEnum):
    """Its value is its label, which homes store and reports show, so a label never changes."""

    advice: str | None
    """What a person can do about it, if anything."""

    def __new__(cls, label: str, advice: str | None = None) -> "Reason":
        reason = str.__new__(cls, label)
        reason._value_, reason.advice = label, advice
        return reason

    @property
    def label(self) -> str:
        return self.value

    # Blocks.
    BOILERPLATE = "boilerplate", "If it is a page's own text, select it with `body` in the site's template."
    DATELINE = "dateline"
    COPIED_BLOCK = "copied block"
    UNMATCHED_LINK = "link that its twin lacks"
    # Blocks and sentence pairs.
    BREADCRUMBS = "breadcrumbs"
    CODE = "code"
    PLACEHOLDER = "placeholder text"
    # Sentence pairs.
    NO_COUNTERPART = "no counterpart"
    COPY = "copy"
    TOO_LONG = "too long"
    NO_WORDS = "no words"
    WRONG_LANGUAGE = "wrong language", "Check the language pair, and the order of its two languages."
    GARBLED = "garbled", "Its encoding or font is broken. If you have a sound copy, {own_copy}."
    ZAWGYI = "Zawgyi"
    CONTACT_DETAILS = "contact details"
    BROKEN_OUTPUT = "broken machine output"
    UNEVEN_LENGTHS = "uneven lengths"
    EDITED = "overlaps an edited pair"
    WEAK = "weak", "Most pairs score under `min_score`. Lower it, or give a `word_list` and {remine}."
    DOUBTFUL_OCR = "doubtful OCR", "OCR may have misread a word of these. An export of all OCR includes them."
    # Rows of a user's own files.
    FIGURES = "figures disagree"
    REPEAT = "repeat"
    EXCLUDED = "excluded"
    EMPTY = "empty"
    MALFORMED = "malformed"
