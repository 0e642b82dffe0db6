"""Fitting the score of lone sentence pairs, on corpora that are spoilt in the ways that mined ones are."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from bicrawl_lib.alignment import score_without_context
from bicrawl_lib.alignment.aligner import Text
from bicrawl_lib.alignment.lexicon.shipped import PIVOT
from bicrawl_lib.alignment.lexicon.word_table import packed
from bicrawl_lib.alignment.model import fluency
from bicrawl_lib.alignment.model.network import Network, Table
from bicrawl_lib.lang.characters import STOPS
from bicrawl_lib.lang.languages import join, particulars
from bicrawl_lib.lang.words import words
from training import networks, sources, training_sets
from training.documents import Bead, Document, bead_of
from training.edits import NUMBER, Editor
from training.noisy_documents import ProseMaker

# The rows that are made from a source, for each document that the searches get from it.
ROWS_PER_DOCUMENT = {"dictionary": 120, "distilled": 400, "none": 60}
# Rows of one corpus, which has its own habits; and rows whose words are changed alike.
CORPUS_ROWS, PASSAGE_ROWS = 500, 25
# How often a good row has lost the last mark of one side, its first capital, or is two sentences long.
SLIPS = 0.02
ORDERED_WORDS = 300
_LAST_MARKS = STOPS + " "

Row = tuple[str, str, bool]


class Noise(ProseMaker):
    """Makes rows, each with whether it is a whole translation."""

    FREEDOM = (0, 0, 0.08, 0.16)

    def corpus(self) -> list[Row]:
        chance, rows = self._random, list[Row]()
        while len(rows) < CORPUS_ROWS:
            short = len(self._terms) > 2 * PASSAGE_ROWS and chance.random() < 0.12
            beads = chance.sample(self._terms, PASSAGE_ROWS) if short else self._passage(PASSAGE_ROWS)
            beads = beads if short else self._merged(beads, SLIPS)
            for at, bead in enumerate(beads):
                made = (
                    self._slipped(bead)
                    if chance.random() < score_without_context.GOOD_SHARE
                    else self._noisy(beads, at)
                )
                rows.append((*self._joined(made[0]), made[1]))
        return self._restyled(rows)

    def _joined(self, bead: Bead) -> tuple[str, str]:
        return join(bead[0], self._pair.src), join(bead[1], self._pair.tgt)

    def _slipped(self, bead: Bead) -> tuple[Bead, bool]:
        chance, sides = self._random, list(self._joined(bead))
        side, luck = chance.randrange(2), chance.random() / SLIPS
        if luck < 1:
            sides[side] = sides[side][0].lower() + sides[side][1:]
        elif luck < 6:  # a headline has no mark on either side
            for its in (side,) if luck < 3 else (0, 1):
                sides[its] = sides[its].rstrip(_LAST_MARKS) or sides[its]
        return (sides[:1], sides[1:]), True

    def _noisy(self, beads: list[Bead], at: int) -> tuple[Bead, bool]:
        """The kinds of Khayrallah and Koehn (2018) that no filter sees, and the slips of a sentence aligner."""
        chance, side = self._random, self._random.randrange(2)
        language, bead = (self._pair.src, self._pair.tgt)[side], beads[at]
        text, beside = self._joined(bead)[side], self._joined(beads[at - 1])[side]
        spare = [other for other in beads if other is not bead]
        kinds = {
            lambda: beside: 2,
            lambda: self._joined(chance.choice(self._beads))[side]: 1.5,
            lambda: join(self._stranger(bead, side, spare), language): 1.5 * bool(spare),
            lambda: join(chance.sample([text, beside], 2), language): 2,
            lambda: text[: round(len(text) * chance.uniform(0.25, 0.7))].strip(): 1.5 * (len(text) > 20),
            lambda: self._misordered(text, language): 2,
            lambda: self._miscounted(text, self._joined(bead)[1 - side]): 6 * bool(NUMBER.search(text)),
            lambda: Editor(language, chance).edited(text, bead[1 - side][0], beside, details=0.5): 2,
        }
        made = chance.choices(list(kinds), list(kinds.values()))[0]() or text
        return bead_of(side, [made], bead[1 - side]), made == text

    def _misordered(self, text: str, language: str) -> str:
        segment = particulars(language).segment
        keeps_ends = self._random.random() < 0.25
        bare = text.rstrip(_LAST_MARKS) if keeps_ends else text
        parts = segment(bare) if segment else bare.split()
        if len(parts) < 6:
            return text
        parts[keeps_ends:] = self._random.sample(parts[keeps_ends:], len(parts) - keeps_ends)
        return ("" if segment else " ").join(parts).strip() + text[len(bare) :]

    def _miscounted(self, text: str, translation: str) -> str:
        """With another value for a figure that both sides give in digits."""
        theirs = {int(figure) for figure in NUMBER.findall(translation)}
        if not (figures := [found for found in NUMBER.finditer(text) if int(found[0]) in theirs]):
            return text
        figure = self._random.choice(figures)
        value = int(figure[0])
        other = self._random.choice((value + self._random.randint(1, 40), self._random.randint(1, 3 * value + 9)))
        return f"{text[: figure.start()]}{other}{text[figure.end() :]}" if other != value else text

    def _restyled(self, rows: list[Row]) -> list[Row]:
        """Some corpora are in lower case, and some scripts have no full stop."""
        luck = self._random.random()
        if luck < 0.06:
            return [(src.lower(), tgt.lower(), good) for src, tgt, good in rows]
        if luck < 0.16:
            return [(src.translate(dict.fromkeys(map(ord, _LAST_MARKS[:-1]))) or src, *rest) for src, *rest in rows]  # type: ignore[misc]
        return rows

    def texts(self, rows: list[Row]) -> Iterator[tuple[Text, Text]]:
        """In the pair's direction, with some words unknown to the lexicon or put in others."""
        for start in range(0, len(rows), PASSAGE_ROWS):
            src, tgt = (
                Text(its, [words(text, language) for text in its], [0] * len(its), [""] * len(its))
                for side, language in enumerate((self._pair.src, self._pair.tgt))
                for its in [[str(row[side]) for row in rows[start : start + PASSAGE_ROWS]]]
            )
            src = self._reworded(Document(src, tgt, frozenset(), frozenset())).src
            yield from ((src[n : n + 1], tgt[n : n + 1]) for n in range(len(src)))


def examples(texts: Iterable[training_sets.Source]) -> Iterator[tuple[Table, list[bool]]]:
    for seed, (beads, headings, lexicon, documents) in enumerate(texts):
        noise = Noise(beads, lexicon.pair, headings, seed)
        for _ in range(documents * ROWS_PER_DOCUMENT[lexicon.kind] // CORPUS_ROWS):
            rows = noise.corpus()
            made = [(tgt, src) if lexicon.flipped else (src, tgt) for src, tgt in noise.texts(rows)]
            habits = score_without_context.habits_of(made, lexicon)
            yield Table.of(score_without_context.features(made, lexicon, habits)), [good for _, _, good in rows]


def fit(found: list[tuple[Table, list[bool]]]) -> Network:
    """Features that only a document gives are the same for all rows, and are left out."""
    names, values = found[0][0].names, np.concatenate([table.values for table, _ in found], axis=1)
    varied = np.flatnonzero(values.std(axis=1) > 1e-4)
    answers = np.array([[good for _, its in found for good in its]], dtype=np.float32)
    return networks._fit([Table([names[at] for at in varied], values[varied])], answers, np.ones_like(answers[0]))


def write_order(shared: Path) -> None:
    """From all English but TICO-19's, so that most of the score's samples are new to it."""
    lines = {english for found in sources.tatoeba(shared).values() for _, english in found}
    lines |= {
        english for name in (("tatoeba", "zh"), ("flores-v1", "km")) for _, english in sources.parallel(shared, *name)
    }
    lines |= {
        line for name in training_sets.BOOKS for document in sources.aligned(shared, name) for line in document["tgt"]
    }
    sentences = [words(line, PIVOT) for line in sorted(lines)]
    # Long sentences choose the words, since the short ones are all small talk.
    counts = Counter(word for sentence in sentences if len(sentence) > 12 for word in sentence)
    common = [fluency.OTHER, fluency.EDGE, *(word for word, _ in counts.most_common(ORDERED_WORDS))]
    running = fluency.steps(sentences, {word: number for number, word in enumerate(common)})
    seen = np.bincount(running[:-1] * len(common) + running[1:], minlength=len(common) ** 2).reshape(len(common), -1)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    table = np.rint(fluency.PARTS * np.log((seen + 2) / (expected + 2))).astype(np.int8)
    np.savez_compressed(fluency.TABLE, words=packed(common), table=table)


def write_score(shared: Path) -> None:
    """Fit the score of lone pairs."""
    write_order(shared)
    _, books = training_sets.book_parts(shared)
    # A novel's translator is freer than any corpus should be, so the books count for less.
    texts = [*(book._replace(documents=book.documents // 2) for book in books), *training_sets.corpus_sources(shared)]
    Network.write(score_without_context.NETWORK, {"pair": fit(list(examples(texts)))})
