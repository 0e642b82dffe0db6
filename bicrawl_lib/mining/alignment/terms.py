"""The distinct words of each document in a batch, and where they occur."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from bicrawl_lib.mining.arrays import Floats, Ints, number_words, offsets, run_starts, stable_order, sums
from bicrawl_lib.mining.lexicon import frequencies
from bicrawl_lib.text.languages import particulars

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

        known = frequencies(language)
        latin = np.fromiter(map(str.isascii, self.words), bool)
        short = latin & (np.fromiter(map(len, self.words), np.int64) <= 2)
        prior = np.fromiter(map(known.get, self.words, repeat(0.0)), float)
        prior = np.where(prior > 0, prior, np.where(short, SHORT_WORD_FREQUENCY, UNKNOWN_FREQUENCY))
        doc_words = np.bincount(sentence_doc[sentence], minlength=self.docs)
        self.frequency = (self.count + PRIOR_WORDS * prior[self.word]) / (doc_words[self.doc] + PRIOR_WORDS)
        self.telling = self.frequency < COMMONEST
        self.weight = surprise(self.frequency) * self.telling
        self.mass = self.per_sentence(self.weight)
        """What each sentence would be worth if all its words were found."""

        self.other_script = particulars(language).segment is not None
        self.latin = latin[self.word]
        number = np.fromiter(map(str.isdigit, self.words), bool)[self.word]
        self.numbers = self.per_sentence(1.0 * (number & self.telling))
        name = self.latin & ~number & self.telling & self.other_script
        few = sums(self.doc, name * self.count, self.docs) < MOST_NAMES * doc_words
        self.names = self.per_sentence(1.0 * (name & few[self.doc]))
        """The Latin words of each sentence, in a language that has another script."""

    def per_sentence(self, values: Floats) -> Floats:
        """Each sentence's total of a value given per term."""
        return sums(self.sentence, values[self.term], self.size)
