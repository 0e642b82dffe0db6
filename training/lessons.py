"""What the weights are fitted on. No document is aligned with a lexicon that was learned from its sentences."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bicrawl_lib.mining.aligner import Model, learn_from
from bicrawl_lib.mining.lexicon import Lexicon
from bicrawl_lib.mining.word_table import WordTable
from bicrawl_lib.text.languages import Pair
from training import lexicons, sources
from training.documents import Bead, Document, Maker, assemble, read_beads, sentence_beads
from training.scoring import Answer
from training.weights import Lesson, fit

BOOKS = ("novels.zh-en", "academic.zh-en")
# The academic set is one document. Cut into as many as there are novels, it can be cross-validated with them.
FOLDS = 6
# Documents made from each corpus, for each kind of lexicon.
MADE = 120
# The books are the only real alignments, so they count for more. Chosen by cross-validation.
BOOK_WEIGHT = 8.0
# The share of its dictionary that each corpus is also aligned with.
PARTS = (0.2, 0.1, 0.7)
CORPORA = (("tico19", "zh"), ("tico19", "km"), ("flores-v1", "km"))


def books(shared: Path) -> dict[str, list[list[Bead]]]:
    """The novels and the academic text, each in `FOLDS` parts."""
    novels, (academic,) = (read_beads(shared, name) for name in BOOKS)
    parts = [academic[len(academic) * k // FOLDS : len(academic) * (k + 1) // FOLDS] for k in range(FOLDS)]
    return dict(zip(BOOKS, (novels, parts), strict=True))


def as_document(beads: list[Bead]) -> Document:
    """A part of a book as bare lines."""
    return assemble([("", beads)], "zh")


def as_answer(beads: list[Bead]) -> Answer:
    """A part of a book in the form of an alignment set."""
    document = as_document(beads)
    lines = [[range(i, i_end), range(j, j_end)] for i, j, i_end, j_end in document.groups]
    return {"src": document.src.sentences, "tgt": document.tgt.sentences, "beads": lines}


def _headings(shared: Path, language: str) -> list[Bead]:
    """Short phrases, to stand for headings and table cells."""
    return [([a], [b]) for a, b in sources.terms(shared, language) if len(b) < 30 and "," not in b and "(" not in b]


def _bare(language: str) -> Lexicon:
    return Lexicon(Pair(language, "en"))


def _partial(table: WordTable, language: str, share: float) -> Lexicon:
    """A random part of a dictionary, to stand for cognates and for words that a crawl has learned."""
    chance = random.Random(0)
    rows = [(head, *table.entry(head, 1)[0]) for head in table.heads if chance.random() < share]
    return Lexicon(Pair(language, "en"), rows=rows)


def corpus_lessons(shared: Path, seed: int = 0) -> list[Lesson]:
    """Documents made from the parallel corpora, with a dictionary, with part of one and with none."""
    lessons = []
    for number, (name, language) in enumerate(CORPORA):
        beads = sentence_beads(sources.parallel(shared, name, language), language)
        maker = Maker(beads, language, _headings(shared, language), seed + number)
        table = lexicons.build(shared, language, without=name)
        lessons.append(Lesson(list(maker.documents(MADE)), Lexicon(Pair(language, "en"), table)))
        lessons.append(Lesson(list(maker.documents(MADE // 2)), _bare(language)))
        lessons.append(Lesson(list(maker.documents(MADE // 2)), _partial(table, language, PARTS[number])))
        # Only a dictionary can tell these from translations, so they would teach the other model nothing.
        lessons.append(Lesson([maker.same_lengths() for _ in range(MADE // 4)], Lexicon(Pair(language, "en"), table)))
    return lessons


def book_lessons(shared: Path, held_out: Sequence[int] = ()) -> list[Lesson]:
    """The books as they are, and documents made from them."""
    lexicon = Lexicon.load(Pair("zh", "en"))
    partial = _partial(lexicons.build(shared, "zh"), "zh", PARTS[0])
    lessons = []
    for parts in books(shared).values():
        kept = [part for fold, part in enumerate(parts) if fold not in held_out]
        documents = [as_document(part) for part in kept]
        maker = Maker([bead for part in kept for bead in part if all(bead)], "zh", _headings(shared, "zh"), 0)
        lessons.append(Lesson(documents, lexicon, BOOK_WEIGHT))
        lessons.append(Lesson(list(maker.documents(MADE // 3)), lexicon))
        lessons.append(Lesson(documents, partial))
        lessons.append(Lesson(list(maker.documents(MADE // 3)), _bare("zh")))
    return lessons


def train(lessons: Sequence[Lesson], has_dictionary: bool) -> Model:
    """Fit the model for pairs with a dictionary, or the one for pairs without."""
    lessons = [lesson for lesson in lessons if lesson.lexicon.has_dictionary == has_dictionary]
    model = fit(lessons)
    if has_dictionary:
        return model
    # `bicrawl align` learns words from the very documents that it aligns, and the weights must allow for that.
    learned = [replace(lesson, lexicon=learn_from(lesson.texts, lesson.lexicon, model)) for lesson in lessons]
    return fit([*lessons, *learned], model)
