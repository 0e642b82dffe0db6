"""The sentence aligner. docs/alignment.md describes the method."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from bicrawl_lib.mining.alignment.confidence import choose, confidence
from bicrawl_lib.mining.alignment.pieces import pieces
from bicrawl_lib.mining.alignment.search import Search, Weights, make_batch, make_sides, narrow_search, wide_search
from bicrawl_lib.mining.alignment.side import Side, Text
from bicrawl_lib.mining.arrays import Ints
from bicrawl_lib.mining.lexicon import DATA, Lexicon, learn
from bicrawl_lib.text.blocks import Block
from bicrawl_lib.text.sentences import split_sentences
from bicrawl_lib.text.words import words

__all__ = ["Group", "Text", "align", "align_and_learn", "align_many", "prepare", "same_kinds"]

WEIGHTS = DATA / "weights.json"
MODEL_NAMES = {True: "dictionary", False: "no dictionary"}
# Sentences aligned at a time: enough to spread the cost of each array operation, few enough to stay in the cache.
BATCH_SENTENCES = 6000
# Linking takes a table of documents by words.
BATCH_DOCUMENTS = 300
# Words are learned from this many batches at most, about two books, which bounds the time and memory that takes.
LEARNING_BATCHES = 6
# The first search, on lengths and spellings alone, finds few pairs; a second one teaches more.
LEARNING_PASSES = 2
# The probability from which a pair is learned from. A few wrong pairs do no harm, as their words don't recur.
LEARNED_FROM = 0.6
# Below this share of like blocks the two texts are set in different themes, and kinds say nothing about pairs.
SAME_THEME = 0.6


class Group(NamedTuple):
    """Sentences that translate each other, and the probability that exactly these do."""

    src: range
    tgt: range
    score: float


class Model(NamedTuple):
    """The weights of the two searches and of the score."""

    wide: Weights
    narrow: Weights
    confidence: Weights


@cache
def shipped_model(has_dictionary: bool) -> Model:
    """The weights that `python -m training` wrote for pairs with a shipped dictionary, or for those without."""
    return Model(**json.loads(WEIGHTS.read_bytes())[MODEL_NAMES[has_dictionary]])


def prepare(blocks: Sequence[Block], language: str, presplit: bool = False) -> Text:
    """Split blocks into sentences and words. With `presplit`, each block is one sentence and shows no layout."""
    sentences, numbers, kinds = [], [], []
    for number, block in enumerate(blocks):
        for sentence in [block.text] if presplit and block.text else split_sentences(block.text, language):
            sentences.append(sentence)
            numbers.append(number)
            kinds.append("" if presplit else block.kind)
    return Text(sentences, [words(sentence, language) for sentence in sentences], numbers, kinds)


def align(src: Text, tgt: Text, lexicon: Lexicon) -> list[Group]:
    """The groups of one document, in order. Unpaired sentences are left out."""
    return align_many([(src, tgt)], lexicon)[0]


def align_many(texts: Sequence[tuple[Text, Text]], lexicon: Lexicon, model: Model | None = None) -> list[list[Group]]:
    """What `align` gives for each document, several times faster when they are small."""
    model = model or shipped_model(lexicon.has_dictionary)
    found: list[list[Group]] = [[] for _ in texts]
    for batch in _batches(texts, lexicon):
        search = narrow_search(wide_search(make_batch(*batch.sides, lexicon)).run(model.wide)).run(model.narrow)
        chosen = choose(search)
        scores = confidence(search, chosen, model.confidence).astype(float).round(3).tolist()
        for (piece, i, j, m, n), score in zip(_spans(batch, search, chosen), scores, strict=True):
            head, tail = range(piece.i + i, piece.i + i + m), range(piece.j + j, piece.j + j + n)
            found[piece.doc].append(Group(tail, head, score) if lexicon.flipped else Group(head, tail, score))
    return found


def align_and_learn(
    texts: Sequence[tuple[Text, Text]], lexicon: Lexicon, model: Model | None = None
) -> list[list[Group]]:
    """Learn words from the surest pairs in the documents, then align them all with those words too.

    Where a dictionary ships, that takes twice the time and measured no better, so nothing is learned.
    """
    model = model or shipped_model(lexicon.has_dictionary)
    return align_many(texts, lexicon if lexicon.has_dictionary else learn_from(texts, lexicon, model), model)


def learn_from(texts: Sequence[tuple[Text, Text]], lexicon: Lexicon, model: Model) -> Lexicon:
    """The lexicon with what these documents teach."""
    batches = list(islice(_batches(texts, lexicon), LEARNING_BATCHES))
    better = lexicon
    for _ in range(LEARNING_PASSES):
        pairs = []
        for batch in batches:
            search = wide_search(make_batch(*batch.sides, better)).run(model.wide)
            for piece, i, j, m, n in _spans(batch, search, np.flatnonzero(search.probability > LEARNED_FROM)):
                head = list(chain(*piece.texts[0].words[i : i + m]))
                tail = list(chain(*piece.texts[1].words[j : j + n]))
                pairs.append((tail, head) if lexicon.flipped else (head, tail))
        better = lexicon.extended(learn(pairs))
    return better


class _Piece(NamedTuple):
    """A piece of a document, in the lexicon's direction, and where in the document it starts."""

    doc: int
    i: int
    j: int
    texts: tuple[Text, Text]


class _Batch(NamedTuple):
    pieces: list[_Piece]
    sides: tuple[Side, Side]


def same_kinds(src: Text, tgt: Text) -> float:
    """The share of the shorter text's sentences whose kind of block the other text has as well."""
    return (Counter(src.kinds) & Counter(tgt.kinds)).total() / max(min(len(src), len(tgt)), 1)


def _batches(texts: Sequence[tuple[Text, Text]], lexicon: Lexicon) -> Iterator[_Batch]:
    waiting: list[_Piece] = []
    size = 0
    for doc, both in enumerate(texts):
        head, tail = reversed(both) if lexicon.flipped else both
        if same_kinds(head, tail) < SAME_THEME and all(head.kinds[:1] + tail.kinds[:1]):
            head, tail = (replace(text, kinds=["p"] * len(text)) for text in (head, tail))
        for left, right in pieces(head, tail, lexicon):
            piece = head[left], tail[right]
            if not all(piece):
                continue
            if waiting and (size + sum(map(len, piece)) > BATCH_SENTENCES or len(waiting) == BATCH_DOCUMENTS):
                yield _Batch(waiting, make_sides([each.texts for each in waiting], lexicon))
                waiting, size = [], 0
            waiting.append(_Piece(doc, left.start, right.start, piece))
            size += sum(map(len, piece))
    if waiting:
        yield _Batch(waiting, make_sides([each.texts for each in waiting], lexicon))


def _spans(batch: _Batch, search: Search, chosen: Ints) -> Iterator[tuple[_Piece, int, int, int, int]]:
    """For each chosen group: its piece, where in that it starts on both sides, and its two sizes."""
    groups, (src, tgt) = search.groups, batch.sides
    doc = groups.doc[chosen]
    columns = groups.i[chosen] - src.first[doc], groups.j[chosen] - tgt.first[doc], groups.m[chosen], groups.n[chosen]
    i, j, m, n = (column.tolist() for column in columns)
    return zip(map(batch.pieces.__getitem__, doc.tolist()), i, j, m, n, strict=True)
