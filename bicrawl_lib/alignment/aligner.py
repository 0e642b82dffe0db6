"""The sentence aligner. docs/alignment.md describes the method."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from bicrawl_lib.alignment import name_mismatches
from bicrawl_lib.alignment.arrays import Floats
from bicrawl_lib.alignment.calibration import calibrated, design, signs_in
from bicrawl_lib.alignment.lexicon.translations import DATA, Lexicon, learn
from bicrawl_lib.alignment.model.agreement import agreement
from bicrawl_lib.alignment.model.candidates import SETTLED, candidates, unordered_candidates
from bicrawl_lib.alignment.model.confidence import choose, surroundings
from bicrawl_lib.alignment.model.excerpts import excerpt
from bicrawl_lib.alignment.model.features import Batch
from bicrawl_lib.alignment.model.lattice import Spans
from bicrawl_lib.alignment.model.network import Network, Table
from bicrawl_lib.alignment.model.pieces import is_cut, pieces
from bicrawl_lib.alignment.model.side import Side, Text
from bicrawl_lib.alignment.model.two_passes import (
    Search,
    Weights,
    length_ratio,
    make_batch,
    make_sides,
    narrow_search,
    wide_search,
)
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.lang.sentences import split_sentences
from bicrawl_lib.lang.words import words

__all__ = ["Group", "Text", "align", "align_and_learn", "align_many", "prepare", "same_kinds"]

WEIGHTS = DATA / "weights.json"
NETWORKS = DATA / "score.npz"
WORDS, NO_WORDS = "words", "no words"
# Sentences aligned at a time: enough to spread the cost of each array operation, few enough to stay in the cache.
BATCH_SENTENCES = 6000
# Linking takes a table of documents by words.
BATCH_DOCUMENTS = 300
# Unpaired sentences a side that are tried in other pieces of their document, which bounds the memory that takes.
MOST_LEFT_OVER = 10_000
# Words are learned from this many batches at most, about two books, which bounds the time and memory that takes.
LEARNING_BATCHES = 6
# The first search, on lengths and spellings alone, finds few pairs; a second one teaches more.
LEARNING_PASSES = 2
# The probability from which a pair is learned from. A few wrong pairs do no harm, as their words don't recur.
LEARNED_FROM = 0.6
# Below this share of like blocks the two texts are set in different themes, and kinds say nothing about pairs.
SAME_THEME = 0.6
# The score of a pair whose sides name different things, and of a heading that is paired by its place alone.
OTHER_NAMES = 0.3
BY_ITS_PLACE = 0.6
# Such a heading stands between two pairs of this score, has so many words on both sides together, and on one side
# the strength of their translations is below this on average.
SURE_NEIGHBOUR = 0.9
HEADING_WORDS = 12
UNKNOWN = 0.5
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


class Group(NamedTuple):
    """Sentences that translate each other, and the chance that they say the same, wholly."""

    src: range
    tgt: range
    score: float


class Signed(NamedTuple):
    """A group, and the signs that `calibration` reads. It has none where a rule has set its score."""

    src: range
    tgt: range
    score: float
    signs: Sequence[float] = ()


class Model(NamedTuple):
    """The weights of the two searches, for one kind of lexicon."""

    wide: Weights
    narrow: Weights


class Scorer(NamedTuple):
    """The networks of the score: one reads a group's words, and the other adds what surrounds it."""

    words: Network
    whole: Network


class Fitted(NamedTuple):
    """All that `python -m training` fits for the aligner."""

    models: dict[str, Model]
    scorer: Scorer


def model_name(lexicon: Lexicon) -> str:
    """A dictionary and distilled words share their weights; a lexicon that lacks most words has its own."""
    return NO_WORDS if lexicon.kind == "none" else WORDS


@cache
def shipped_models() -> dict[str, Model]:
    return {name: Model(**weights) for name, weights in json.loads(WEIGHTS.read_bytes()).items()}


@cache
def _shipped() -> Fitted:
    return Fitted(shipped_models(), Scorer(**Network.read(NETWORKS)))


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
    """The groups of one document, in the order of the source. They may cross. Unpaired sentences are left out."""
    return align_many([(src, tgt)], lexicon)[0]


def align_many(texts: Sequence[tuple[Text, Text]], lexicon: Lexicon, fitted: Fitted | None = None) -> list[list[Group]]:
    """What `align` gives for each document, several times faster when they are small."""
    return [[Group(*group[:3]) for group in groups] for groups in align_with_signs(texts, lexicon, fitted)]


def align_with_signs(
    texts: Sequence[tuple[Text, Text]], lexicon: Lexicon, fitted: Fitted | None = None
) -> list[list[Signed]]:
    models, scorer = fitted or _shipped()
    wholes = [_oriented(both, lexicon) for both in texts]
    places = [excerpt(*both, lexicon) for both in wholes]
    texts = [
        (head.picked(heads), tail.picked(tails)) for (head, tail), (heads, tails) in zip(wholes, places, strict=True)
    ]
    found: list[list[Signed]] = [[] for _ in texts]
    for batch in _batches(texts, lexicon):
        search = searched(batch.sides, lexicon, models[model_name(lexicon)])
        groups, scores, signs = _scored(search.batch, *candidates(search), search.ratio, scorer)
        for (piece, i, j, m, n), score, its in zip(_spans(batch, groups), scores, signs, strict=True):
            head, tail = range(piece.i + i, piece.i + i + m), range(piece.j + j, piece.j + j + n)
            found[piece.doc].append(Signed(head, tail, score, its))
    for doc, both in enumerate(texts):
        if is_cut(*both):
            found[doc] = _across_pieces(both, found[doc], lexicon, scorer)
        found[doc] = _amended(both, found[doc], lexicon)
        if len(both[0]) + len(both[1]) < sum(map(len, wholes[doc])):
            found[doc] = list(_in_place(found[doc], *places[doc]))
    if lexicon.flipped:
        found = [[Signed(tail, head, score, signs) for head, tail, score, signs in groups] for groups in found]
    return [sorted(groups, key=lambda group: group.src.start) for groups in found]


def _scored(
    batch: Batch, groups: Spans, ordered: Floats, ratio: Floats, scorer: Scorer
) -> tuple[Spans, list[float], list[list[float]]]:
    """The best of the candidates, their scores, and their signs."""
    table = Table.of(agreement(batch, groups, ordered, ratio))
    around = Table.of(surroundings(batch, groups, ordered, scorer.words.odds(table)))
    table = table.extended(around)
    chosen, scores = choose(batch, groups, ordered, scorer.whole.odds(table)[0])
    return groups.take(chosen), scores.round(3).tolist(), signs_in(table)[chosen].tolist()


def _amended(texts: tuple[Text, Text], groups: list[Signed], lexicon: Lexicon) -> list[Signed]:
    """Two things that the networks can't see: names that differ, and a heading whose words show nothing."""
    head, tail = texts
    for at, (src, tgt, score, _) in enumerate(groups):
        single = score > OTHER_NAMES and len(src) == len(tgt) == 1
        if single and name_mismatches.disagree(head.words[src.start], tail.words[tgt.start], lexicon):
            groups[at] = Signed(src, tgt, OTHER_NAMES)
    sure = [group for group in groups if group.score >= SURE_NEIGHBOUR]
    starts, headings = {(group.src.start, group.tgt.start) for group in sure}, []
    for i, j in ((group.src.stop, group.tgt.stop) for group in sure):
        if (i + 1, j + 1) in starts and head.kinds[i] == tail.kinds[j] in HEADINGS:
            linked, both = lexicon.links(head.words[i], tail.words[j]), [*head.words[i], *tail.words[j]]
            unknown = any(len(known) and known.mean() < UNKNOWN for known in (linked.heads_known, linked.tails_known))
            if unknown and len(both) <= HEADING_WORDS and not any(map(str.isdecimal, both)):
                headings.append(Signed(range(i, i + 1), range(j, j + 1), BY_ITS_PLACE))
    for heading in headings:
        rivals = [group for group in groups if heading.src.start in group.src or heading.tgt.start in group.tgt]
        if all(rival.score < SETTLED for rival in rivals):
            groups = [*(group for group in groups if group not in rivals), heading]
    return groups


def for_the_web(groups: Sequence[Signed]) -> list[Group]:
    """With the scores that such pairs earn on real sites."""
    scores = iter(
        calibrated(design([g.score for g in groups if g.signs], [g.signs for g in groups if g.signs])).tolist()
    )
    return [Group(group.src, group.tgt, next(scores) if group.signs else group.score) for group in groups]


def _in_place(groups: Iterable[Signed], heads: Sequence[int], tails: Sequence[int]) -> Iterator[Signed]:
    """Groups of sentences that were picked from these places, as groups of the whole texts. None may span a gap."""
    for src, tgt, score, signs in groups:
        head, tail = range(heads[src[0]], heads[src[-1]] + 1), range(tails[tgt[0]], tails[tgt[-1]] + 1)
        if (len(head), len(tail)) == (len(src), len(tgt)):
            yield Signed(head, tail, score, signs)


def _across_pieces(texts: tuple[Text, Text], groups: list[Signed], lexicon: Lexicon, scorer: Scorer) -> list[Signed]:
    """Add the pairs among what the pieces of a long document left over, which may have moved to another piece."""
    paired = [{n for group in groups if group.score >= SETTLED for n in (group.src, group.tgt)[s]} for s in (0, 1)]
    heads, tails = ([n for n in range(len(texts[s])) if n not in paired[s]][:MOST_LEFT_OVER] for s in (0, 1))
    if not (heads and tails):
        return groups
    batch = make_batch(*make_sides([(texts[0].picked(heads), texts[1].picked(tails))], lexicon), lexicon)
    ratio = length_ratio(batch)
    moved, scores, signs = _scored(batch, *unordered_candidates(batch, ratio), ratio, scorer)
    spans = map(range, moved.i, moved.i_end), map(range, moved.j, moved.j_end)
    found = [group for group in _in_place(map(Signed, *spans, scores, signs), heads, tails) if group.score >= SETTLED]
    taken = {n for group in found for n in group.src}, {n for group in found for n in group.tgt}
    return found + [group for group in groups if taken[0].isdisjoint(group.src) and taken[1].isdisjoint(group.tgt)]


def searched(sides: tuple[Side, Side], lexicon: Lexicon, model: Model) -> Search:
    """The probability of each group on the paths that run in order through both texts."""
    return narrow_search(wide_search(make_batch(*sides, lexicon)).run(model.wide)).run(model.narrow)


def align_and_learn(texts: Sequence[tuple[Text, Text]], lexicon: Lexicon) -> list[list[Group]]:
    """Learn words from the surest pairs in the documents, then align them all with those words too.

    Where words ship, that takes twice the time and measured no better, so nothing is learned.
    """
    if model_name(lexicon) == NO_WORDS:
        lexicon = learn_from(texts, lexicon, shipped_models()[NO_WORDS])
    return align_many(texts, lexicon)


def learn_from(texts: Sequence[tuple[Text, Text]], lexicon: Lexicon, model: Model) -> Lexicon:
    """The lexicon with what these documents teach."""
    batches = list(islice(_batches([_oriented(both, lexicon) for both in texts], lexicon), LEARNING_BATCHES))
    better = lexicon
    for _ in range(LEARNING_PASSES):
        pairs = []
        for batch in batches:
            search = wide_search(make_batch(*batch.sides, better)).run(model.wide)
            for piece, i, j, m, n in _spans(batch, search.groups.take(search.probability > LEARNED_FROM)):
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


def _oriented(texts: tuple[Text, Text], lexicon: Lexicon) -> tuple[Text, Text]:
    """A document in the lexicon's direction, without its kinds of block if they say nothing."""
    head, tail = reversed(texts) if lexicon.flipped else texts
    if same_kinds(head, tail) < SAME_THEME and all(head.kinds[:1] + tail.kinds[:1]):
        head, tail = (replace(text, kinds=["p"] * len(text)) for text in (head, tail))
    return head, tail


def _batches(texts: Sequence[tuple[Text, Text]], lexicon: Lexicon) -> Iterator[_Batch]:
    waiting: list[_Piece] = []
    size = 0
    for doc, (head, tail) in enumerate(texts):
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


def _spans(batch: _Batch, groups: Spans) -> Iterator[tuple[_Piece, int, int, int, int]]:
    """For each group: its piece, where in that it starts on both sides, and its two sizes."""
    (src, tgt), doc = batch.sides, groups.doc
    columns = groups.i - src.first[doc], groups.j - tgt.first[doc], groups.m, groups.n
    i, j, m, n = (column.tolist() for column in columns)
    return zip(map(batch.pieces.__getitem__, doc.tolist()), i, j, m, n, strict=True)
