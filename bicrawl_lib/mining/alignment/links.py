"""Which words of two documents may translate each other, and how much it says when they meet."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from os.path import commonprefix

import numpy as np

from bicrawl_lib.mining.alignment.side import Side
from bicrawl_lib.mining.arrays import Floats, Ints, find, offsets, run_starts, spread, sums, tally
from bicrawl_lib.mining.lexicon import Lexicon, frequencies

# A word's frequency in its document is blended with its frequency in the language, as if from this many words.
PRIOR_WORDS = 600
# The frequency of a word with no count; short words are taken to be commoner.
UNKNOWN_FREQUENCY = 5e-5
SHORT_WORD_FREQUENCY = 1e-3
# Words commoner than this are in most sentences: they cost most of the time and tell next to nothing.
COMMONEST = 0.012
SENTENCE_WORDS = 20
# Words that begin alike for this many letters may be cognates (Simard et al. 1992).
COGNATE_LETTERS = 4
# A prefix shared by more words than this, as in a list of serial numbers, singles out none of them.
MOST_COGNATES = 400
# 150万 and 1.5 million share only their significant digits.
SAME_DIGITS_STRENGTH = 0.6


class Terms:
    """The distinct words of each document on one side, with the sentences that they occur in."""

    def __init__(self, side: Side) -> None:
        self.words = list(side.vocabulary)
        self.stride = max(len(self.words), 1)
        known = frequencies(side.language)
        prior = np.array([known.get(word) or _guess_frequency(word) for word in self.words])
        doc = side.doc[side.word_sentence]
        self.doc_words = np.bincount(doc, minlength=len(side.sizes))
        self.words_before = offsets(np.bincount(side.word_sentence, minlength=side.size))

        key, self.sentence = np.divmod(
            tally((doc * self.stride + side.word) * side.size + side.word_sentence)[0], side.size
        )
        self.start = run_starts(key)
        self.count = np.diff(self.start, append=len(key))
        self.key = key[self.start]
        self.doc, self.word = np.divmod(self.key, self.stride)
        self.term = np.repeat(np.arange(len(self.key)), self.count)
        self.frequency = (self.count + PRIOR_WORDS * prior[self.word]) / (self.doc_words[self.doc] + PRIOR_WORDS)
        self.telling = self.frequency < COMMONEST
        self.size = side.size
        self.is_number = np.array([word[0].isdigit() for word in self.words], dtype=bool)[self.word]
        self.is_latin = np.array([word.isascii() for word in self.words], dtype=bool)[self.word] & ~self.is_number

    def per_sentence(self, values: Floats) -> Floats:
        """Each sentence's total of a value given per term."""
        return sums(self.sentence, values[self.term], self.size)


def _guess_frequency(word: str) -> float:
    return SHORT_WORD_FREQUENCY if len(word) <= 2 and word.isascii() else UNKNOWN_FREQUENCY


def _surprise(frequency: Floats) -> Floats:
    return np.log1p(1 / (SENTENCE_WORDS * frequency))


class Links:
    """Pairs of terms that may be translations, each with its worth as evidence for either term."""

    def __init__(self, src: Side, tgt: Side, lexicon: Lexicon) -> None:
        self.terms = left, right = Terms(src), Terms(tgt)
        a, b, strength, known = _word_links(left.words, tgt.vocabulary, lexicon)
        starts = offsets(np.bincount(a, minlength=len(left.words)))
        term, link = spread(starts[left.word], np.diff(starts)[left.word] * left.telling)
        found, other = find(right.key, left.doc[term] * right.stride + b[link])
        found, other = found[right.telling[other]], other[right.telling[other]]
        self.src, self.tgt, link = term[found], other, link[found]
        self.strength = strength[link]
        self.verbatim = (self.strength == 1) & (left.is_number | left.is_latin)[self.src]

        # A term with many or common translations finds one by chance.
        chance_src = sums(self.src, self.strength * right.frequency[self.tgt], len(left.key))[self.src]
        chance_tgt = sums(self.tgt, self.strength * left.frequency[self.src], len(right.key))[self.tgt]
        self.worth = (
            self.strength
            * _surprise(np.maximum(chance_src, (left.frequency[self.src] + right.frequency[self.tgt]) / 2)),
            self.strength
            * _surprise(np.maximum(chance_tgt, (left.frequency[self.src] + right.frequency[self.tgt]) / 2)),
        )
        self.mass = tuple(terms.per_sentence(_surprise(terms.frequency) * terms.telling) for terms in self.terms)
        """What each sentence would be worth if all its words were found."""
        self.known = left.per_sentence(_surprise(left.frequency) * left.telling * known[left.word])
        """The same for the source words that the lexicon lists."""
        self.numbers = tuple(terms.per_sentence(1.0 * (terms.is_number & terms.telling)) for terms in self.terms)
        foreign = src.per_doc(left.per_sentence(1.0 * left.is_latin)) < 0.7 * src.per_doc(
            left.per_sentence(1.0 * ~left.is_number)
        )
        self.names = left.per_sentence(
            1.0 * (left.is_latin & left.telling & foreign[left.doc] & _other_script(left, src))
        )
        """The Latin words in each source sentence, where the language has another script."""


def _other_script(terms: Terms, side: Side) -> bool:
    from bicrawl_lib.text.languages import particulars

    return particulars(side.language).segment is not None


def _word_links(words: list[str], others: dict[str, int], lexicon: Lexicon) -> tuple[Ints, Ints, Floats, Floats]:
    """Links between the two vocabularies, in order of source word; and the best strength listed for each word."""
    alike: dict[str, list[str]] = {}
    for other in others:
        if key := _spelling(other)[0]:
            alike.setdefault(key, []).append(other)
    sizes, targets, strengths, known = [], [], [], []
    for word in words:
        entry = lexicon.entry(word)
        known.append(max(entry.values(), default=0.0))
        found = {other: strength for other, strength in entry.items() if other in others}
        if similar := alike.get(_spelling(word)[0]):
            for other, strength in _cognates(word, similar):
                found[other] = max(strength, found.get(other, 0.0))
        if word in others:
            found[word] = 1.0
        sizes.append(len(found))
        targets += found
        strengths += found.values()
    return (
        np.repeat(np.arange(len(words)), np.array(sizes, dtype=np.int64)),
        np.fromiter(map(others.__getitem__, targets), np.int64, len(targets)),
        np.array(strengths),
        np.array(known),
    )


@lru_cache(maxsize=200_000)
def _spelling(word: str) -> tuple[str, str]:
    """The key under which a word's cognates are found, if it can have any, and its letters without accents."""
    if word[0].isdigit():
        return word.rstrip("0"), word
    if word[0] > "\u1eff" or "\u0530" < word[0] < "\u1e00":
        return "", word
    plain = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    plain = plain.replace("k", "c").replace("z", "c").replace("ph", "f").replace("y", "i")
    return (plain[:COGNATE_LETTERS] if len(plain) >= COGNATE_LETTERS else ""), plain


def _cognates(word: str, similar: list[str]) -> Iterator[tuple[str, float]]:
    plain = _spelling(word)[1]
    for other in similar if len(similar) <= MOST_COGNATES else ():
        if word[0].isdigit():
            yield other, SAME_DIGITS_STRENGTH
        elif (share := len(commonprefix([plain, _spelling(other)[1]])) / max(len(plain), len(other))) >= 0.5:
            yield other, 0.9 * min(share, 1.0)
