"""The distinct words of each document in a batch, and where they occur."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import repeat

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints, number_words, offsets, run_starts, stable_order, sums
from bicrawl_lib.alignment.lexicon.translations import DATA, frequencies

NEGATIONS = DATA / "negations.json"

# A word's frequency in its document is blended with its frequency in the language, as if from this many words.
# Best of 200 to 3,000 on the novels.
PRIOR_WORDS = 2000
# The frequency of a word that has no count: about that of the rarest counted ones. Short words are commoner.
UNKNOWN_FREQUENCY = 5e-5
SHORT_WORD_FREQUENCY = 1e-3
# Words commoner than this are in most sentences: they cost most of the time and tell next to nothing.
COMMONEST = 0.015
SENTENCE_WORDS = 20
# Of a line as long as a paragraph, so many words at each end are read: matching costs the square of their number.
EDGE_WORDS = 45
# A document with a greater share of Latin words than this is partly untranslated, and they are not names.
MOST_NAMES = 0.7


def surprise(frequency: Floats) -> Floats:
    """How much it says that a word so frequent is in a given sentence."""
    return np.log1p(1 / (SENTENCE_WORDS * frequency))


@cache
def _negations() -> dict[str, tuple[list[str], float]]:
    table: dict[str, tuple[list[str], float]] = json.loads(NEGATIONS.read_bytes())
    return table


class Terms:
    """A term is a word of one document. Its occurrences, one per sentence, are `start` to `start + count`."""

    def __init__(self, sentences: Sequence[Sequence[str]], sentence_doc: Ints, language: str) -> None:
        sentences = [s if len(s) <= 2 * EDGE_WORDS else [*s[:EDGE_WORDS], *s[-EDGE_WORDS:]] for s in sentences]
        self.vocabulary, sentence, word = number_words(sentences)
        self.words = list(self.vocabulary)
        self.size, self.docs = len(sentences), int(sentence_doc[-1]) + 1
        self.words_before = offsets(np.bincount(sentence, minlength=self.size))

        key = sentence_doc[sentence] * len(self.words) + word
        order = stable_order(key)
        order = order[run_starts(key[order] * self.size + sentence[order])]
        self.sentence = sentence[order]
        self.position = (order - self.words_before[self.sentence] + 0.5).astype(np.float32)
        """Of the occurrence in its sentence, in words."""
        self.start = run_starts(key[order])
        self.count = np.diff(self.start, append=len(order))
        self.term = np.repeat(np.arange(len(self.start)), self.count)
        self.doc, self.word = sentence_doc[self.sentence[self.start]], word[order[self.start]]

        self.language = language
        initial = np.array(self.words, dtype="U1").view(np.int32)
        latin = (initial < 0x250) | (initial >> 8 == 0x1E)
        letters = np.fromiter(map(len, self.words), np.int64)
        prior = np.fromiter(map(frequencies(language).get, self.words, repeat(0.0)), float)
        unknown = np.where(latin & (letters <= 2), SHORT_WORD_FREQUENCY, UNKNOWN_FREQUENCY)
        self.prior = np.where(prior > 0, prior, unknown)[self.word]
        """The term's frequency in the language."""
        self.script = np.where(latin, 0, initial >> 7)[self.word]
        """The block of Unicode that it begins in; 0 for Latin letters and digits."""
        self.number = np.fromiter(map(str.isdecimal, self.words), bool)[self.word]
        self.letters = letters[self.word]
        self.long_number = self.number & (self.letters > 2)

        doc_words = np.bincount(sentence_doc[sentence], minlength=self.docs)
        self.frequency = (self.count + PRIOR_WORDS * self.prior) / (doc_words[self.doc] + PRIOR_WORDS)
        self.telling = self.frequency < COMMONEST
        self.weight = surprise(self.frequency) * self.telling
        self.mass = self.per_sentence(self.weight)
        """What each sentence would be worth if all its words were found."""
        in_order = stable_order(order)
        self.in_order = in_order[self.telling[self.term[in_order]]]
        """The occurrences of telling terms, in the order of the text."""
        self.telling_before = offsets(np.bincount(self.sentence[self.in_order], minlength=self.size))

        name = (self.script == 0) & ~self.number
        few = sums(self.doc, name * self.count, self.docs) < MOST_NAMES * sums(
            self.doc, ~self.number * self.count, self.docs
        )
        self.name = name & few[self.doc]
        """Whether it is a Latin word in a text of another script."""
        self.numbers, self.names = (self.per_sentence(1.0 * (kind & self.telling)) for kind in (self.number, self.name))

        numbers = np.flatnonzero(self.number[self.term])
        rows = np.array([self.words[word] for word in self.word[self.term[numbers]].tolist()], dtype="U16")
        digits = rows.view(np.int32).reshape(-1, 16) - ord("1")
        slots = (9 * self.sentence[numbers, None] + digits)[(digits >= 0) & (digits < 9)]
        self.digits_before = np.bincount(slots + 9, minlength=9 * self.size + 9).reshape(-1, 9).cumsum(axis=0)
        """How often each digit but 0 stands before each sentence. 7:55 and 7.55 differ as words, but not in digits."""

        negations, self.negations_known = _negations().get(language, ([], 0))
        """The share of the language's negated sentences that show it by a known word."""
        negating = np.zeros(len(self.words) + 1, bool)
        negating[[self.vocabulary.get(word, -1) for word in negations]] = True
        negation = negating[self.word]
        self.negations_before = offsets(np.bincount(self.sentence[negation[self.term]], minlength=self.size))

    def per_sentence(self, values: Floats) -> Floats:
        """Each sentence's total of a value given per term."""
        return sums(self.sentence, values[self.term], self.size)
