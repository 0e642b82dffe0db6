"""What the maximum entropy model sees of a group of sentences, or of a sentence left unpaired."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bicrawl_lib.alignment.arrays import Flags, Floats, Ints
from bicrawl_lib.alignment.model import side as classes
from bicrawl_lib.alignment.model.band import Band, Guide, Shared
from bicrawl_lib.alignment.model.coverage import Coverage, Matches
from bicrawl_lib.alignment.model.lattice import Spans, Steps
from bicrawl_lib.alignment.model.side import Side
from bicrawl_lib.alignment.model.terms import SENTENCE_WORDS
from bicrawl_lib.alignment.model.word_links import Links

Features = Iterator[tuple[str, Floats | Ints | Flags]]

# Added to both lengths, since the ratio of two short texts says little.
LENGTH_PADDING = 10
# Added to a sentence's mass for the same reason: about one rare word.
MASS_PADDING = 5
# Lengths differ by a share as well as by chance, and past the square of this many letters the share takes over.
LONG_GROUP = 40


@dataclass(frozen=True)
class Batch:
    """Documents in two languages, with what is known of them before any search."""

    src: Side
    tgt: Side
    links: Links
    shared: Shared
    anchors: tuple[Ints, Ints]
    has_blocks: Flags


class Style(NamedTuple):
    """How each document was translated, as the first search found it."""

    ratio: Floats
    """Target length over source length."""
    spread: Floats
    """The mean length deviation."""
    coverage: Floats
    """The share of a pair's mass that is found."""
    shapes: Floats
    """The log share of each kind of step: see `shape_kind`."""
    blocks_agree: Floats
    """How often a block ends on both sides when it ends on one."""
    paired: Floats
    """The share of the shorter text that is paired."""


def shape_kind(steps: Steps) -> Ints:
    """0 for one to one, 1 and 2 for one to many and back, 3 for many to many, 4 and 5 for lone source and target."""
    return np.where(steps.n == 0, 4, np.where(steps.m == 0, 5, (steps.n > 1) + 2 * (steps.m > 1)))


def deviation(batch: Batch, steps: Spans, ratio: Floats) -> Floats:
    """How far two lengths differ, in units that grow with their root, as Gale and Church found them to."""
    src = (batch.src.length_before[steps.i_end] - batch.src.length_before[steps.i]) * np.sqrt(ratio)[steps.doc]
    tgt = (batch.tgt.length_before[steps.j_end] - batch.tgt.length_before[steps.j]) / np.sqrt(ratio)[steps.doc]
    total = src + tgt + LENGTH_PADDING
    return np.asarray(np.abs(src - tgt) / np.sqrt(total + (total / LONG_GROUP) ** 2), dtype=np.float32)


class Found:
    """The words of one side of each group that are found on its other side."""

    def __init__(self, coverage: Coverage, mass: Floats, steps: Steps, side: int, band: Band) -> None:
        sentence, count, run, onward = (
            (steps.j, steps.n, steps.m, band.right) if side else (steps.i, steps.m, steps.n, band.down)
        )
        own_mass = mass.astype(np.float32)
        cell, row = steps.start, (run - 1) * len(onward)
        self.worth, self.words, self.verbatim = (table.take(row + cell) for table in coverage)
        self.mass = own_mass[sentence]
        self.root = np.sqrt(self.worth)
        self.weakest = self.worth / (self.mass + MASS_PADDING)
        self.least = self.worth.copy()
        longer = np.arange(len(cell))
        for further in range(1, len(coverage.worth)):
            going = np.flatnonzero(count[longer] > further)
            longer, cell = longer[going], onward[cell[going]]
            worth, words, verbatim = (table.take(row[longer] + cell) for table in coverage)
            more = own_mass[sentence[longer] + further]
            self.worth[longer] += worth
            self.words[longer] += words
            self.verbatim[longer] += verbatim
            self.mass[longer] += more
            self.root[longer] += np.sqrt(worth)
            self.weakest[longer] = np.minimum(self.weakest[longer], worth / (more + MASS_PADDING))
            self.least[longer] = np.minimum(self.least[longer], worth)


class Evidence:
    """The measurements of each candidate group that its features are made from."""

    def __init__(self, batch: Batch, band: Band, steps: Steps, longest: int, ratio: Floats) -> None:
        self.matches = Matches(batch.src.terms, batch.tgt.terms, batch.links, band)
        coverage = self.matches.cover(longest)
        self.src = Found(coverage[0], batch.src.terms.mass, steps, 0, band)
        self.tgt = Found(coverage[1], batch.tgt.terms.mass, steps, 1, band)
        self.deviation = deviation(batch, steps, ratio)
        self.worth, self.mass = self.src.worth + self.tgt.worth, self.src.mass + self.tgt.mass
        self.share = self.worth / (self.mass + 2 * MASS_PADDING)
        self.copy = steps.copies(batch.src, batch.tgt)
        self.blocks = batch.has_blocks[steps.doc]
        self.block_ends = batch.src.ends_block[steps.i_end - 1], batch.tgt.ends_block[steps.j_end - 1]


def _total(values: Floats | Flags, first: Ints, end: Ints) -> Floats:
    # Whole numbers keep a document's sums independent of those before it.
    before = np.concatenate([[0], np.cumsum(np.rint(values * 64.0))])
    return np.asarray((before[end] - before[first]) / 64, dtype=np.float32)


def group_features(batch: Batch, steps: Steps, seen: Evidence, guide: Guide, style: Style | None) -> Features:
    """The features of each group; more of them once the document's style is known."""
    src, tgt, links = batch.src, batch.tgt, batch.links
    i, j, i_end, j_end, m, n = steps.i, steps.j, steps.i_end, steps.j_end, steps.m, steps.n
    i_last, j_last = i_end - 1, j_end - 1
    size = m + n
    merged = size > 2
    yield "pair", np.ones(len(i), dtype=bool)
    yield "merged", merged
    yield "sentences", size - 2
    yield "many to many", (m > 1) & (n > 1)
    yield "position", np.log1p(np.abs(j - guide.place[i]), dtype=np.float32)

    # The deviation itself would get a small positive weight beside its log, and it has no bound.
    yield "length deviation, log", np.log1p(seen.deviation**2)
    length = src.length_before[i_end] - src.length_before[i] + tgt.length_before[j_end] - tgt.length_before[j]
    yield "length", np.log(np.minimum(length + LENGTH_PADDING, LONG_GROUP**2), dtype=np.float32) - 5

    words = src.terms.words_before, tgt.terms.words_before
    crowd_src = np.log((words[0][i_end] - words[0][i] + 2) / SENTENCE_WORDS, dtype=np.float32)
    crowd_tgt = np.log((words[1][j_end] - words[1][j] + 2) / SENTENCE_WORDS, dtype=np.float32)
    known = _total(links.listed_mass, i, i_end)
    yield "words found, worth", seen.worth / 10
    yield "words found, lesser side", np.minimum(seen.src.worth, seen.tgt.worth) / 10
    yield "words found, count", (seen.src.words + seen.tgt.words) / 4
    yield "words found, among many", (seen.src.words * crowd_tgt + seen.tgt.words * crowd_src) / 4
    yield "words found, root per sentence", seen.src.root + seen.tgt.root
    yield "translation ratio", seen.share
    yield "translation ratio, root by mass", np.sqrt(seen.worth * seen.mass) / 10
    yield "translation ratio, weakest sentence", np.minimum(seen.src.weakest, seen.tgt.weakest) * merged
    yield "merged, least worth", np.sqrt(seen.src.least) * (m > 1) + np.sqrt(seen.tgt.least) * (n > 1)
    yield "words sought", seen.mass / 50
    yield "words sought, listed", known / 20

    numbers = _total(src.terms.numbers, i, i_end), _total(tgt.terms.numbers, j, j_end)
    yield "numbers and names shared", np.sqrt(seen.src.verbatim + seen.tgt.verbatim)
    yield "numbers on one side", (numbers[0] > 0) != (numbers[1] > 0)
    yield "numbers unmatched", np.sqrt(np.maximum(np.minimum(*numbers) - seen.src.verbatim, 0))
    yield "names unmatched", np.sqrt(np.maximum(_total(src.terms.names, i, i_end) - seen.src.verbatim, 0))
    yield "copy", seen.copy

    same_ending = src.ending[i_last] == tgt.ending[j_last]
    yield "same ending", same_ending
    yield "same ending, not a full stop", same_ending & (src.ending[i_last] != classes.STOP)
    yield "speech goes on, one side", src.in_speech[i_last] != tgt.in_speech[j_last]

    crossed = src.blocks_before[i_last] - src.blocks_before[i], tgt.blocks_before[j_last] - tgt.blocks_before[j]
    blocks = {
        "blocks crossed": (crossed[0] + crossed[1]) * seen.blocks,
        "blocks crossed, both sides": (crossed[0] > 0) & (crossed[1] > 0) & seen.blocks,
        "block ends, both sides": seen.block_ends[0] & seen.block_ends[1] & seen.blocks,
        "block ends, one side": (seen.block_ends[0] != seen.block_ends[1]) & seen.blocks,
        "block starts, one side": (src.starts_block[i] != tgt.starts_block[j]) & seen.blocks,
        "block kinds differ": (src.kind[i] != tgt.kind[j]) & seen.blocks,
        "merged in a block": merged & seen.blocks,
    }
    yield from blocks.items()
    yield from gaps(src, tgt, steps)
    if style is None:
        return

    agree = style.blocks_agree[steps.doc]
    yield from ((f"{name}, by style", values * agree) for name, values in blocks.items())
    yield from punctuation(src, tgt, steps)
    yield "words found in order", seen.matches.in_order(steps)
    yield "two to two", (m == 2) & (n == 2)
    yield "three sentences", size == 3
    kind = shape_kind(steps)
    yield "shape, by style", style.shapes[steps.doc, kind]
    yield "sentences, by style", np.maximum(size - 3, 0) * style.shapes[steps.doc, kind]
    spread = style.spread[steps.doc]
    yield "length deviation, log, by style", np.log1p((seen.deviation / spread) ** 2 / 8)
    yield "length spread", np.log(spread)
    usual = style.coverage[steps.doc]
    yield "words sought, by style", seen.mass * usual / 10
    yield "translation ratio, short of style", np.maximum(np.sqrt(usual * seen.mass) - np.sqrt(seen.worth), 0)
    yield "words found, by style", seen.worth * usual / 10
    yield "translation ratio of the document", np.sqrt(usual)
    yield "share of the document paired", style.paired[steps.doc]
    shortest = [_shortest(side.length, first, end) for side, first, end in ((src, i, i_end), (tgt, j, j_end))]
    yield "merged, shortest sentence", np.log(shortest[0] / 50) * (m > 1) + np.log(shortest[1] / 50) * (n > 1)


def gaps(src: Side, tgt: Side, steps: Spans) -> Features:
    """In a script without full stops, a gap may end a sentence or only a clause: the other side has to tell."""
    i_last, j_last = steps.i_end - 1, steps.j_end - 1
    inside = src.gaps_before[i_last] - src.gaps_before[steps.i] + tgt.gaps_before[j_last] - tgt.gaps_before[steps.j]
    yield "merged at gaps", inside
    yield "merged at a gap", inside > 0
    yield "ends at a gap", src.at_gap[i_last] | tgt.at_gap[j_last]


def _shortest(length: Floats, first: Ints, end: Ints) -> Floats:
    return np.asarray(np.minimum(length[first], length[end - 1]) + LENGTH_PADDING, dtype=np.float32)


def punctuation(src: Side, tgt: Side, steps: Spans) -> Features:
    """Whether the two sides have the same marks, and the marks at which their sentences were merged."""
    i, j, i_end, j_end = steps.i, steps.j, steps.i_end, steps.j_end
    names = {classes.QUESTION: "question marks", classes.EXCLAMATION: "exclamation marks", classes.COLON: "colons",
             classes.BRACKET: "brackets", classes.QUOTE: "quotation marks"}  # fmt: skip
    for mark, name in names.items():
        left = src.marks_before[mark][i_end] > src.marks_before[mark][i]
        right = tgt.marks_before[mark][j_end] > tgt.marks_before[mark][j]
        yield f"{name}, one side", left != right
        yield f"{name}, both sides", left & right
    commas = src.marks_before[classes.COMMA], tgt.marks_before[classes.COMMA]
    clauses = commas[0][i_end] - commas[0][i] + steps.m, commas[1][j_end] - commas[1][j] + steps.n
    yield "clauses differ", np.abs(np.log(clauses[0] / clauses[1], dtype=np.float32))
    # A sentence that was split in translation usually had a comma there.
    yield "split without a comma", (steps.n > clauses[0]) | (steps.m > clauses[1])
    yield "quotation opens, one side", src.opens_quote[i] != tgt.opens_quote[j]
    yield "quotation closes, one side", src.closes_quote[i_end - 1] != tgt.closes_quote[j_end - 1]
    yield "quotation closes, both sides", src.closes_quote[i_end - 1] & tgt.closes_quote[j_end - 1]

    def inside(left: Flags, right: Flags) -> Floats:
        return _total(left, i, i_end - 1) + _total(right, j, j_end - 1)

    yield (
        "merged after a clause mark",
        inside(*(np.isin(s.ending, (classes.COLON, classes.SEMICOLON, classes.COMMA)) for s in (src, tgt))),
    )
    yield "merged before lower case", inside(*(np.roll(s.starts_lower, -1) for s in (src, tgt)))
    yield "merged within speech", inside(src.in_speech, tgt.in_speech)
    yield "merged after speech", inside(src.closes_quote, tgt.closes_quote)
    yield "merged before speech", inside(*(np.roll(s.opens_quote, -1) for s in (src, tgt)))
    yield "merged after a question", inside(src.ending == classes.QUESTION, tgt.ending == classes.QUESTION)


def lone_features(batch: Batch, style: Style | None) -> Features:
    """The features of each source sentence, then of each target sentence, for when it alone is left unpaired."""
    sides = batch.src, batch.tgt
    doc = np.concatenate([side.doc for side in sides])
    whole = np.concatenate([side.starts_block & side.ends_block for side in sides])
    yield "lone", np.ones(len(doc), dtype=bool)
    yield "lone, length", np.log(np.concatenate([side.length for side in sides]) + LENGTH_PADDING) - 4
    yield "lone, whole block", whole & batch.has_blocks[doc]
    yield "lone, part of a block", ~whole & batch.has_blocks[doc]
    if style is not None:
        yield "lone, part of a block, by style", (~whole & batch.has_blocks[doc]) * style.blocks_agree[doc]
        yield "lone, by style", style.shapes[doc, np.repeat([4, 5], [side.size for side in sides])]
