"""Learning word translations from sentence pairs, by competitive linking (Melamed 2000).

Words that occur together more than chance allows are candidates. Within each sentence pair, two words are
linked when each is the other's best candidate, which keeps a word from its translation's usual neighbours.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints, find, maxima, number_words, offsets, spread, sums, tally
from bicrawl_lib.alignment.lexicon.word_table import Row

# A link seen in one sentence pair would only vouch for the pair that it came from.
MIN_LINKS = 2
# The log-likelihood ratio that a candidate needs: chance gives it about once in a thousand.
MIN_ASSOCIATION = 11.0
# A weaker link would add next to nothing to any score.
MIN_STRENGTH = 0.1
# Longer sentences cost the square of their length and say little about any one word.
MAX_WORDS = 80
# Words in more than this share of many pairs are grammar, and would take half the time.
COMMONEST = 0.2
FEW_PAIRS = 30
# Sentence pairs crossed at a time, to bound memory.
CHUNK = 2000


class _Occurrences:
    """The distinct words of each sentence of one language, without those too rare or too common to learn."""

    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        vocabulary, sentence, word = number_words(sentences)
        self.words = list(vocabulary)
        sentence, word = np.divmod(tally(sentence * len(self.words) + word)[0], max(len(self.words), 1))
        self.count = np.bincount(word, minlength=len(self.words))
        kept = ((self.count >= MIN_LINKS) & (self.count <= max(COMMONEST * len(sentences), FEW_PAIRS)))[word]
        self.sentence, self.word = sentence[kept], word[kept]
        self.starts = offsets(np.bincount(self.sentence, minlength=len(sentences)))


def learn(sentence_pairs: Iterable[tuple[list[str], list[str]]]) -> list[Row]:
    """The reliable word translations in these pairs of word lists."""
    # A pair that is repeated, as menus are, is still one piece of evidence; a copy is none.
    pairs = list({(tuple(a), tuple(b)): 0 for a, b in sentence_pairs if a != b and max(len(a), len(b)) <= MAX_WORDS})
    if not pairs:
        return []
    src, tgt = _Occurrences([a for a, _ in pairs]), _Occurrences([b for _, b in pairs])
    keys, together = tally(np.concatenate([keys for _, _, keys in _crossings(src, tgt)]))
    keys, together = keys[together >= MIN_LINKS], together[together >= MIN_LINKS]
    a, b = np.divmod(keys, max(len(tgt.words), 1))
    association = _association(together, src.count[a], tgt.count[b], len(pairs))
    likely = association >= MIN_ASSOCIATION
    keys, a, b, association = keys[likely], a[likely], b[likely], association[likely]

    links = _link(src, tgt, keys, association)
    # The discount takes most from the links seen least.
    strength = (links - 1) / np.sqrt(src.count[a] * tgt.count[b])
    kept = np.flatnonzero((links >= MIN_LINKS) & (strength >= MIN_STRENGTH**2))
    return [
        (src.words[i], tgt.words[j], round(value**0.5, 2))
        for i, j, value in zip(a[kept].tolist(), b[kept].tolist(), strength[kept].tolist(), strict=True)
    ]


def _crossings(src: _Occurrences, tgt: _Occurrences) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Each occurrence on one side with each on the other side of its pair, and the key of their two words."""
    for first, last in pairwise([*src.starts[:-1:CHUNK], src.starts[-1]]):
        sentence = src.sentence[first:last]
        left, right = spread(tgt.starts[sentence], tgt.starts[sentence + 1] - tgt.starts[sentence])
        left += first
        yield left, right, src.word[left] * len(tgt.words) + tgt.word[right]


def _association(both: Ints, left: Ints, right: Ints, total: int) -> Floats:
    """Dunning's log-likelihood ratio; 0 for words that avoid each other."""

    def entropy(*counts: Ints | int) -> Floats:
        return np.asarray(sum(count * np.log(np.maximum(count, 1)) for count in counts))

    cells = entropy(both, left - both, right - both, total - left - right + both, total)
    return np.where(both * total > left * right, 2 * (cells - entropy(left, total - left, right, total - right)), 0)


def _link(src: _Occurrences, tgt: _Occurrences, candidates: Ints, association: Floats) -> Floats:
    """How often each candidate wins its two words."""
    # A table of remainders rules out most crossings before the slower search.
    mask = (1 << 22) - 1
    possible = np.zeros(mask + 1, dtype=bool)
    possible[candidates & mask] = True
    links = np.zeros(len(candidates))
    for left, right, keys in _crossings(src, tgt):
        maybe = np.flatnonzero(possible[keys & mask])
        found, candidate = find(candidates, keys[maybe])
        left, right, score = left[maybe[found]], right[maybe[found]], association[candidate]
        rivals = maxima(left, score, len(src.word))[left], maxima(right, score, len(tgt.word))[right]
        # One word often stands for two, so a word's best candidate also wins as a close second for the other word.
        wins = (score >= np.minimum(*rivals)) & (score >= 0.5 * np.maximum(*rivals))
        links += sums(candidate, wins, len(candidates))
    return links
