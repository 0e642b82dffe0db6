"""The sentence aligner. docs/alignment.md describes the method."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from bicrawl_lib.mining.alignment.confidence import choose, confidence
from bicrawl_lib.mining.alignment.pieces import pieces
from bicrawl_lib.mining.alignment.search import Weights, make_batch, narrow_search, wide_search
from bicrawl_lib.mining.alignment.side import Text
from bicrawl_lib.mining.lexicon import DATA, Lexicon, learn
from bicrawl_lib.text.blocks import Block
from bicrawl_lib.text.sentences import split_sentences
from bicrawl_lib.text.words import words

__all__ = ["Group", "Text", "align", "align_and_learn", "align_many", "prepare"]

WEIGHTS = DATA / "weights.json"
# Sentences aligned at a time: enough to spread the cost of each array operation, few enough to stay in the cache.
BATCH_SENTENCES = 6000
# The score from which a pair is learned from.
CONFIDENT = 0.5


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
def shipped_model() -> Model:
    """The weights that `python -m training` wrote."""
    return Model(**json.loads(WEIGHTS.read_bytes()))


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
    model = model or shipped_model()
    found: list[list[Group]] = [[] for _ in texts]
    for parts in _batches([(b, a) for a, b in texts] if lexicon.flipped else texts, lexicon):
        batch = make_batch([part.texts for part in parts], lexicon)
        search = narrow_search(wide_search(batch).run(model.wide)).run(model.narrow)
        chosen, groups = choose(search), search.groups
        doc = groups.doc[chosen]
        columns = (
            doc,
            groups.i[chosen] - batch.src.first[doc],
            groups.j[chosen] - batch.tgt.first[doc],
            groups.m[chosen],
            groups.n[chosen],
            confidence(search, chosen, model.confidence).astype(float).round(3),
        )
        for number, i, j, m, n, score in zip(*(column.tolist() for column in columns), strict=True):
            part = parts[number]
            head, tail = range(part.i + i, part.i + i + m), range(part.j + j, part.j + j + n)
            found[part.doc].append(Group(tail, head, score) if lexicon.flipped else Group(head, tail, score))
    return found


def align_and_learn(
    texts: Sequence[tuple[Text, Text]], lexicon: Lexicon, model: Model | None = None
) -> list[list[Group]]:
    """Align, learn words from the confident pairs of all the documents, and align again with them."""
    return align_many(texts, learn_from(texts, lexicon, model), model)


def learn_from(texts: Sequence[tuple[Text, Text]], lexicon: Lexicon, model: Model | None = None) -> Lexicon:
    """The lexicon with what these documents teach."""
    better = lexicon
    # Without a dictionary, the first alignment finds few pairs, and the second teaches more.
    for _ in range(1 if lexicon.has_dictionary else 2):
        rows = learn(
            ([w for i in group.src for w in src.words[i]], [w for j in group.tgt for w in tgt.words[j]])
            for (src, tgt), groups in zip(texts, align_many(texts, better, model), strict=True)
            for group in groups
            if group.score >= CONFIDENT
        )
        better = lexicon.extended(rows)
    return better


class _Part(NamedTuple):
    """A piece of a document, and where in it the piece starts."""

    doc: int
    i: int
    j: int
    texts: tuple[Text, Text]


def _batches(texts: Sequence[tuple[Text, Text]], lexicon: Lexicon) -> Iterator[list[_Part]]:
    batch: list[_Part] = []
    size = 0
    for doc, (src, tgt) in enumerate(texts):
        for left, right in pieces(src, tgt, lexicon):
            piece = src[left], tgt[right]
            if not all(piece):
                continue
            if batch and size + sum(map(len, piece)) > BATCH_SENTENCES:
                yield batch
                batch, size = [], 0
            batch.append(_Part(doc, left.start, right.start, piece))
            size += sum(map(len, piece))
    if batch:
        yield batch
