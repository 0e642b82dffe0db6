"""What the weights are fitted on. No document is aligned with a lexicon that was learned from its sentences."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bicrawl_lib.mining.aligner import Model, learn_from
from bicrawl_lib.mining.lexicon import Lexicon
from bicrawl_lib.text.languages import Pair
from training import lexicons, sources
from training.documents import Bead, Document, Maker, assemble, read_beads, sentence_beads
from training.weights import Lesson

BOOKS = ("novels.zh-en", "academic.zh-en")
# The academic set is one document. Cut into as many as there are novels, it can be cross-validated with them.
FOLDS = 6
# Documents made from each corpus, for each kind of lexicon.
MADE = 48
# The books are the only real alignments, so they count for more than the made documents.
BOOK_WEIGHT = 2.0
CORPORA = (("tico19", "zh"), ("tico19", "km"), ("flores-v1", "km"))


def books(shared: Path) -> dict[str, list[list[Bead]]]:
    """The novels and the academic text, each in `FOLDS` parts."""
    novels, (academic,) = (read_beads(shared, name) for name in BOOKS)
    parts = [academic[len(academic) * k // FOLDS : len(academic) * (k + 1) // FOLDS] for k in range(FOLDS)]
    return dict(zip(BOOKS, (novels, parts), strict=True))


def as_document(beads: list[Bead]) -> Document:
    """A part of a book as bare lines."""
    return assemble([("", beads)], "zh")


def _headings(shared: Path, language: str) -> list[Bead]:
    """Short phrases, to stand for headings and table cells."""
    return [([a], [b]) for a, b in sources.terms(shared, language) if len(b) < 30 and "," not in b and "(" not in b]


def _bare(language: str) -> Lexicon:
    return Lexicon(Pair(language, "en"))


def with_learned_words(lessons: Sequence[Lesson], model: Model) -> list[Lesson]:
    """The lessons that have no dictionary once more, with the words that they teach, as `bicrawl align` sees them."""
    bare = [lesson for lesson in lessons if not lesson.lexicon.has_dictionary]
    return [replace(lesson, lexicon=learn_from(lesson.texts, lesson.lexicon, model)) for lesson in bare]


def corpus_lessons(shared: Path, seed: int = 0) -> list[Lesson]:
    """Documents made from the parallel corpora, with a dictionary and without."""
    lessons = []
    for number, (name, language) in enumerate(CORPORA):
        beads = sentence_beads(sources.parallel(shared, name, language), language)
        maker = Maker(beads, language, _headings(shared, language), seed + number)
        lexicon = Lexicon(Pair(language, "en"), lexicons.build(shared, language, without=name))
        lessons.append(Lesson(list(maker.documents(MADE)), lexicon))
        lessons.append(Lesson(list(maker.documents(MADE)), lexicon))
        lessons.append(Lesson(list(maker.documents(MADE // 2)), _bare(language)))
    return lessons


def book_lessons(shared: Path, held_out: Sequence[int] = ()) -> list[Lesson]:
    """The books as they are, and documents made from them."""
    lexicon = Lexicon.load(Pair("zh", "en"))
    lessons = []
    for parts in books(shared).values():
        kept = [part for fold, part in enumerate(parts) if fold not in held_out]
        documents = [as_document(part) for part in kept]
        maker = Maker([bead for part in kept for bead in part if all(bead)], "zh", _headings(shared, "zh"), 0)
        lessons.append(Lesson(documents, lexicon, BOOK_WEIGHT))
        lessons.append(Lesson(list(maker.documents(MADE // 2)), lexicon))
        lessons.append(Lesson(documents[::2], _bare("zh"), 0.5))
    return lessons
