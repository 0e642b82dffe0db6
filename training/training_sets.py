"""What the aligner is fitted on. No document is aligned with a lexicon that was learned from its sentences."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.alignment.aligner import NO_WORDS, Model, Scorer, learn_from, model_name
from bicrawl_lib.alignment.lexicon.shipped import PIVOT
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.alignment.lexicon.word_table import WordTable
from bicrawl_lib.lang.characters import EXCLAMATION_MARKS, QUESTION_MARKS, STOPS
from bicrawl_lib.lang.languages import Pair
from training import lexicons, parallel, sources
from training.documents import Bead, Document, Maker, assemble, read_beads, sentence_beads
from training.networks import fit_scorer
from training.noisy_documents import BrochureMaker, ProseMaker
from training.scoring import Answer
from training.weights import Sample, fit

BOOKS = ("novels.zh-en", "academic.zh-en")
BOOK_PAIR = Pair("zh", PIVOT)
# The academic set is one document. Cut into as many as there are novels, it can be cross-validated with them.
FOLDS = 6
# The books are the only real alignments, so they count for more: with each kind of lexicon, then in the score.
BOOK_WEIGHTS = {"dictionary": 8.0, "distilled": 2.0, "none": 1.0}
BOOK_SCORE_WEIGHT = 2.0
# The score is fitted on so many times the documents that the searches are.
SCORE_TIMES = {"dictionary": 8, "distilled": 20, "none": 4}
# Corpora of the languages that have a dictionary, and the share of it that each is also aligned with.
CORPORA = (("tico19", "zh", 0.2), ("tico19", "km", 0.1), ("flores-v1", "km", 0.7))
# Pairs with distilled words: those that are fitted on, and those that are left out, to check on.
ARTICLES = "ar-en fr-en ha-en hi-en km-en my-en ne-en ru-en ta-en zh-en fr-ru ar-hi fr-ha ru-ta"
LEFT_OUT = "bn-en fa-en id-en sw-en ur-en bn-sw"
EVERYDAY = "de-en el-en es-en fi-en he-en hu-en ja-en ko-en pl-en tr-en vi-en"
# A heading has at most so many letters in English.
HEADING_LETTERS = 36
_FULL_STOPS = "".join(set(STOPS) - set(QUESTION_MARKS + EXCLAMATION_MARKS))


class Source(NamedTuple):
    """Text to make documents from, and the lexicon to align them with."""

    beads: list[Bead]
    headings: list[Bead]
    lexicon: Lexicon
    documents: int
    """How many are made for the searches."""


def books(shared: Path) -> dict[str, list[list[Bead]]]:
    """The novels and the academic text, each in `FOLDS` parts."""
    novels, (academic,) = (read_beads(shared, name) for name in BOOKS)
    parts = [academic[len(academic) * k // FOLDS : len(academic) * (k + 1) // FOLDS] for k in range(FOLDS)]
    return dict(zip(BOOKS, (novels, parts), strict=True))


def as_document(beads: list[Bead]) -> Document:
    """A part of a book as bare lines."""
    return assemble([("", beads)], BOOK_PAIR)


def as_answer(document: Document) -> Answer:
    """A document in the form of an alignment set."""
    lines = [[range(i, i_end), range(j, j_end)] for i, j, i_end, j_end in document.groups]
    return {"src": document.src.sentences, "tgt": document.tgt.sentences, "beads": lines}


def _headings(shared: Path, pair: Pair, lines: Sequence[tuple[str, str]] = ()) -> list[Bead]:
    """Terms and short sentences, to stand for headings and table cells. Neighbours begin alike."""
    if pair.tgt == PIVOT:
        terms = [term for term in sources.terms(shared, pair.src) if "," not in term[1] and "(" not in term[1]]
        lines = [*lines, *sources.tatoeba(shared).get(pair.src, []), *terms[:: len(terms) // 1500 + 1]]
    short = {b.rstrip(_FULL_STOPS): a.rstrip(_FULL_STOPS) for a, b in lines if len(b) <= HEADING_LETTERS}
    return [([a], [b]) for a, b in {a: b for b, a in sorted(short.items())}.items() if a and b]


def _partial(table: WordTable, pair: Pair, share: float) -> Lexicon:
    """A random part of a dictionary, to stand for the words that a crawl has learned."""
    chance = random.Random(0)
    return Lexicon(pair, rows=[(head, *table.entry(head, 1)[0]) for head in table.heads if chance.random() < share])


def article_source(shared: Path, name: str) -> Source:
    """TICO-19 in a pair of languages, with distilled words."""
    pair = Pair.parse(name)
    lines = parallel.articles(shared, pair)
    return Source(sentence_beads(lines, pair), _headings(shared, pair, lines), Lexicon.distilled(pair), 24)


def corpus_sources(shared: Path) -> Iterator[Source]:
    """The parallel corpora: with a dictionary, with distilled words, with a few learned ones and with none."""
    for name, language, share in CORPORA:
        pair = Pair(language, PIVOT)
        beads, headings = sentence_beads(sources.parallel(shared, name, language), pair), _headings(shared, pair)
        table = lexicons.build(shared, language, without=name)
        yield Source(beads, headings, Lexicon(pair, table), 60)
        yield Source(beads, headings, _partial(table, pair, share), 30)
    for number, name in enumerate(ARTICLES.split()):
        yield (source := article_source(shared, name))
        if number % 2:
            yield source._replace(lexicon=Lexicon(source.lexicon.pair))
    for pair in map(Pair.parse, EVERYDAY.split()):
        beads = sentence_beads(sources.tatoeba(shared)[pair.src], pair)
        yield Source(beads, _headings(shared, pair), Lexicon.distilled(pair), 8)


def book_parts(shared: Path, held_out: Sequence[int] = ()) -> tuple[list[Sample], list[Source]]:
    """The books as they are, and as text to make other documents from."""
    partial = _partial(lexicons.build(shared, BOOK_PAIR.src), BOOK_PAIR, CORPORA[0][2])
    whole, made, headings = [], [], _headings(shared, BOOK_PAIR)
    for parts in books(shared).values():
        kept = [part for fold, part in enumerate(parts) if fold not in held_out]
        documents, beads = [as_document(part) for part in kept], [bead for part in kept for bead in part if all(bead)]
        for lexicon in (Lexicon.load(BOOK_PAIR), Lexicon.distilled(BOOK_PAIR), partial):
            whole.append(Sample(documents, lexicon, BOOK_WEIGHTS[lexicon.kind]))
            made.append(Source(beads, headings, lexicon, 32 if lexicon.kind == "dictionary" else 24))
    return whole, made


def made(maker: type[Maker], source: Source, count: int, seed: int) -> Sample:
    """So many documents from one source."""
    documents = maker(source.beads, source.lexicon.pair, source.headings, seed).documents(count)
    return Sample(list(documents), source.lexicon)


def _learned(sample: Sample, model: Model) -> Sample:
    """`bicrawl align` learns words from the very documents that it aligns, and the weights must allow for that."""
    return replace(sample, lexicon=learn_from(sample.texts, sample.lexicon, model))


def train_searches(whole: Sequence[Sample], texts: Sequence[Source], name: str, start: Model | None = None) -> Model:
    """Fit the searches for one kind of lexicon."""
    samples = [made(Maker, s, s.documents, seed) for seed, s in enumerate(texts) if model_name(s.lexicon) == name]
    samples += [sample for sample in whole if model_name(sample.lexicon) == name]
    model = fit(samples, start)
    if name != NO_WORDS:
        return model
    return fit([_learned(sample, model) if at % 2 else sample for at, sample in enumerate(samples)], model)


def train_score(whole: Sequence[Sample], texts: Sequence[Source], models: dict[str, Model]) -> Scorer:
    """Fit the score, which is one for all kinds of lexicon."""
    samples = [
        made(maker, source, round(share * SCORE_TIMES[source.lexicon.kind] * source.documents), seed)
        for seed, source in enumerate(texts)
        for maker, share in ((ProseMaker, 2 / 3), (BrochureMaker, 1 / 3))
    ]
    samples += [replace(sample, weight=min(sample.weight, BOOK_SCORE_WEIGHT)) for sample in whole]
    learning = [at for at, sample in enumerate(samples) if sample.lexicon.kind == "none"][::3]
    return fit_scorer([_learned(x, models[NO_WORDS]) if at in learning else x for at, x in enumerate(samples)], models)
