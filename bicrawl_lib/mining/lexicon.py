"""Word translations: those that ship, those learned from the corpus, and the user's own."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from bicrawl_lib.mining.learning import Row, learn
from bicrawl_lib.text.files import read_word_list
from bicrawl_lib.text.languages import Pair, particulars
from bicrawl_lib.text.words import words

__all__ = ["Lexicon", "Row", "learn"]

DATA = Path(__file__).with_name("data")

Translations = Sequence[tuple[str, float]]

# How many translations `translations` gives.
HANDFUL = 5
# The share of its strength that the translation of a part keeps for the whole word. Chosen on the training texts.
PART_STRENGTH = 0.6
# Chinese and Khmer dictionaries have few words longer than this.
LONGEST_PART = 12
# A digit is a weak sign of any one of the words that it may stand for.
NUMERAL_STRENGTH = 0.5


class Lexicon:
    """Translations between comparison forms, each with a strength from 0 to 1.

    The shipped tables translate into English, so everything is stored in that direction: from the `head`
    language, which is the pair's first unless that is English.
    """

    def __init__(self, pair: Pair, shipped: Mapping[str, str], rows: Iterable[Row] = ()) -> None:
        self.pair = pair
        self.flipped = pair.src == "en"
        self.head, self.tail = (pair.tgt, pair.src) if self.flipped else (pair.src, pair.tgt)
        self._shipped = shipped
        self._rows = list(rows)
        self._added: dict[str, list[tuple[str, float]]] = {}
        for src, tgt, strength in self._rows:
            head, tail = (tgt, src) if self.flipped else (src, tgt)
            self._added.setdefault(head, []).append((tail, strength))
        self._entries: dict[str, dict[str, float]] = {}
        self._inverse: dict[str, list[tuple[str, float]]] | None = None

    @classmethod
    def load(cls, pair: Pair, learned: Iterable[Row] = (), word_list: Path | None = None) -> "Lexicon":
        """The shipped words for this pair, if any, with learned rows and the user's word list."""
        name = f"{pair.tgt}-en" if pair.src == "en" else str(pair)
        own = _rows_of(read_word_list(word_list, (pair.src, pair.tgt)), pair) if word_list else []
        return cls(pair, read_table(DATA / f"{name}.tsv.gz"), [*learned, *own])

    def extended(self, rows: Iterable[Row]) -> "Lexicon":
        """A lexicon with these rows as well."""
        return Lexicon(self.pair, self._shipped, [*self._rows, *rows])

    @property
    def has_dictionary(self) -> bool:
        """Whether words ship for this pair."""
        return bool(self._shipped)

    def translations(self, src_word: str) -> Translations:
        """The best few translations of a word of the pair's first language, best first."""
        found = self._inverted().get(src_word, ()) if self.flipped else self.entry(src_word).items()
        return sorted(found, key=lambda translation: -translation[1])[:HANDFUL]

    def entry(self, word: str) -> Mapping[str, float]:
        """All translations of a word of the head language."""
        entry = self._entries.get(word)
        if entry is None:
            entry = self._entries[word] = self._listed(word) or self._guessed(word)
            for translation, strength in self._added.get(word, ()):
                entry[translation] = max(strength, entry.get(translation, 0.0))
        return entry

    def _listed(self, word: str) -> dict[str, float]:
        fields = self._shipped.get(word, "").split()
        return {translation: int(percent) / 100 for translation, percent in zip(fields[::2], fields[1::2], strict=True)}

    def _guessed(self, word: str) -> dict[str, float]:
        """Translate a number by its names, and an unlisted compound by its longest listed parts."""
        if word.isascii():
            names = particulars(self.tail).numerals.get(word, ())
            return dict.fromkeys(words(" ".join(names), self.tail), NUMERAL_STRENGTH) if names else {}
        guessed: dict[str, float] = {}
        start = 0 if self._shipped else len(word)
        while start < len(word):
            ends = range(min(len(word), start + LONGEST_PART), start, -1)
            end = next((end for end in ends if word[start:end] in self._shipped), start + 1)
            for translation, strength in self._listed(word[start:end]).items():
                guessed[translation] = max(PART_STRENGTH * strength, guessed.get(translation, 0.0))
            start = end
        return guessed

    def _inverted(self) -> dict[str, list[tuple[str, float]]]:
        if self._inverse is None:
            self._inverse = {}
            common = frequencies(self.head)
            for word in dict.fromkeys([*self._added, *self._shipped]):
                # Dozens of rare words share each English gloss; the ones in use should come first.
                weight = 1.0 if word in common or word in self._added else 0.5
                for translation, strength in (self.entry(word) if word in self._added else self._listed(word)).items():
                    self._inverse.setdefault(translation, []).append((word, weight * strength))
        return self._inverse


@cache
def read_table(path: Path) -> dict[str, str]:
    """A shipped table of two columns, or an empty one. Values are parsed on use, which keeps start-up short."""
    if not path.exists():
        return {}
    fields = zlib.decompress(path.read_bytes(), wbits=31).decode().replace("\n", "\t").split("\t")
    return dict(zip(fields[::2], fields[1::2], strict=False))


@cache
def frequencies(language: str) -> dict[str, float]:
    """The share of running text that each common word of a language takes, where that is known."""
    return {word: int(count) / 1e6 for word, count in read_table(DATA / f"{language}.counts.tsv.gz").items()}


def _rows_of(terms: Sequence[tuple[str, str]], pair: Pair) -> list[Row]:
    """Link the words of each term to the words of its translation, more weakly the longer both are."""
    rows = []
    for left, right in terms:
        # With English on one side, the scripts show which column is which.
        if "en" in (pair.src, pair.tgt) and left.isascii() != right.isascii() and left.isascii() != (pair.src == "en"):
            left, right = right, left
        src, tgt = words(left, pair.src), words(right, pair.tgt)
        rows += [(a, b, 1 / min(len(src), len(tgt))) for a in src for b in tgt]
    return rows
