"""The English words that the teacher puts nearest to each piece and word of the other languages."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints
from training import vocabularies
from training.teacher import CONTINUED, LANGUAGES, Teacher, nearest

CANDIDATES = 16
ENGLISH_WORDS = 45_000
# Up to this rank, a word that is not one piece is worth embedding.
COMPOSED_WORDS = 28_000
# English texts quote other languages. From this rank on, a word may be left out as theirs.
SURELY_ENGLISH = 6000
_ROWS_AT_ONCE = 20_000


class Candidates(NamedTuple):
    """A row for each piece or word: numbers of English words, nearest first, and their cosines."""

    english: Ints
    cosine: Floats

    @classmethod
    def joined(cls, parts: Sequence[tuple[Ints, Floats]]) -> "Candidates":
        return cls(np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts]))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6))


class Neighbours:
    def __init__(self, teacher: Teacher) -> None:
        self.teacher, self.owners = teacher, vocabularies.ownership(teacher)

    @cached_property
    def english(self) -> list[str]:
        """The English words, commonest first."""
        shortfall, listed = self.owners.shortfall[LANGUAGES.index("en")], vocabularies.listed("en")
        lists = (vocabularies.listed(language) for language in LANGUAGES)
        foreign = {word for other in lists for word, share in other.items() if share > 10 * listed.get(word, 1)}

        def wanted(rank: int, word: str) -> bool:
            pieces = vocabularies.spelled(self.teacher, word)
            if not pieces:
                return rank < COMPOSED_WORDS
            is_name = not self.teacher.pieces[pieces[0]].islower()
            return rank < SURELY_ENGLISH or is_name or shortfall[pieces[0]] < (1 if word in foreign else 10)

        return [w for rank, w in enumerate(list(listed)[:ENGLISH_WORDS]) if w.isascii() and wanted(rank, w)]

    @cached_property
    def _centred(self) -> Floats:
        """The pieces' vectors, less what they share with all others of their language and shape."""
        vectors = np.array(self.teacher.piece_vectors())
        shape = [2 if piece.startswith(CONTINUED) else piece[:1].isupper() for piece in self.teacher.pieces]
        group = 3 * self.owners.owner + shape
        for members in (np.flatnonzero(group == key) for key in np.unique(group)):
            part = vectors[members].astype(np.float32)
            vectors[members] = _unit(part - part.sum(axis=0) / (len(part) + 1))
        return vectors

    @cached_property
    def _english_vectors(self) -> Floats:
        """A word's spellings count by how common they are."""
        spellings = {word: vocabularies.spelled(self.teacher, word) for word in self.english}
        composed = [word for word, rows in spellings.items() if not rows]
        vectors = dict(zip(composed, self._word_vectors(composed), strict=True))
        vectors |= {word: (1e5 / np.array(rows)) ** 2 @ self._centred[rows] for word, rows in spellings.items() if rows}
        return _unit(np.array([vectors[word] for word in self.english], np.float32))

    def _word_vectors(self, words: Sequence[str]) -> Floats:
        vectors = self.teacher.word_vectors(words).astype(np.float32)
        return _unit(vectors - vectors.mean(axis=0))

    def _nearest(self, vectors: Floats) -> Candidates:
        parts = np.split(vectors, range(_ROWS_AT_ONCE, len(vectors), _ROWS_AT_ONCE))
        found = [nearest(part.astype(np.float32), self._english_vectors, CANDIDATES) for part in parts]
        return Candidates.joined(found)

    @cached_property
    def of_pieces(self) -> Candidates:
        path = self.teacher.cache / "neighbours.npz"
        if not path.exists():
            np.savez(path, *self._nearest(self._centred))
        with np.load(path) as saved:
            return Candidates(*saved.values())

    def of_words(self, words: Sequence[str]) -> Candidates:
        """For many words of one language."""
        return self._nearest(self._word_vectors(words))
