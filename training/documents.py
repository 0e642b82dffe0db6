"""Documents with known answers: the aligned sets as they are, and others made from parallel sentences."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice, pairwise
from pathlib import Path

from bicrawl_lib.alignment.aligner import Text
from bicrawl_lib.lang.characters import STOPS
from bicrawl_lib.lang.languages import Pair, join
from bicrawl_lib.lang.sentences import split_sentences
from bicrawl_lib.lang.words import words
from training import sources

Span = tuple[int, int, int, int]
"""A group: where it starts in the source and in the target, then where it ends."""
Bead = tuple[list[str], list[str]]
"""Sentences that translate each other. One side may be empty."""
Section = tuple[str, list[Bead]]
"""A block's kind and its text in both languages."""

_CLAUSE_END = re.compile(r"(?<=[;:៖]) |(?<=[；：])")
# The share of documents with one side in a script without full stops, and the letters between its gaps.
UNMARKED_SHARE = 0.18
GAP_LETTERS = 50
KINDS = ("p", "p", "p", "p", "li", "li", "td", "h2")


@dataclass(frozen=True)
class Document:
    """Two texts and their right groups."""

    src: Text
    tgt: Text
    groups: frozenset[Span]
    partial: frozenset[Span]
    """Groups whose sides say only partly the same."""


class Partial(Bead):
    """Sentences that say only partly the same."""


def bead_of(side: int, own: list[str], other: list[str]) -> Bead:
    """The bead that has `own` on this side."""
    return (other, own) if side else (own, other)


def one_side(beads: Sequence[Bead], side: int) -> list[Bead]:
    """The sentences of one side, without their translations."""
    return [bead_of(side, [sentence], []) for bead in beads for sentence in bead[side]]


def read_beads(shared: Path, name: str) -> list[list[Bead]]:
    """The documents of an alignment set. Groups that cross or skip lines are merged, as a monotone search needs."""
    documents = []
    for document in sources.aligned(shared, name):
        beads: list[Bead] = []
        seen = i = j = i_end = j_end = 0
        for src, tgt in document["beads"]:
            seen += len(src) + len(tgt)
            i_end, j_end = max([i_end, *(n + 1 for n in src)]), max([j_end, *(n + 1 for n in tgt)])
            if seen == i_end + j_end:
                beads.append((document["src"][i:i_end], document["tgt"][j:j_end]))
                i, j = i_end, j_end
        documents.append(beads)
    return documents


def sentence_beads(pairs: Sequence[tuple[str, str]], pair: Pair) -> list[Bead]:
    """Parallel lines split into sentences. Equal counts are taken to correspond one to one."""
    beads: list[Bead] = []
    for left, right in pairs:
        src, tgt = split_sentences(left, pair.src), split_sentences(right, pair.tgt)
        if len(src) == len(tgt):
            beads += [([a], [b]) for a, b in zip(src, tgt, strict=True)]
        elif min(len(src), len(tgt)) == 1 and len(src) + len(tgt) <= 4:
            beads.append((src, tgt))
    return beads


_words = cache(words)


def assemble(
    sections: Sequence[Section], pair: Pair, reflow: random.Random | None = None, order: Sequence[int] | None = None
) -> Document:
    """Make a document. The target may have its sections in another `order`, or `reflow` its paragraphs."""
    texts = Text([], [], [], []), Text([], [], [], [])
    places: tuple[dict[tuple[int, int], range], ...] = {}, {}
    for side, (text, language) in enumerate(zip(texts, (pair.src, pair.tgt), strict=True)):
        block, flowing = 0, False
        for at in order if side and order else range(len(sections)):
            kind, beads = sections[at]
            block += not (side and reflow) or reflow.random() < 0.6 or not flowing
            flowing = kind in KINDS
            for number, bead in enumerate(beads):
                places[side][at, number] = range(len(text), len(text) + len(bead[side]))
                for sentence in bead[side]:
                    block += not kind or bool(side and reflow and reflow.random() < 0.2)
                    text.sentences.append(sentence)
                    text.words.append(_words(sentence, language))
                    text.blocks.append(block)
                    text.kinds.append("p" if reflow and kind in KINDS else kind)
    spans: tuple[set[Span], set[Span]] = set(), set()
    for (at, number), src in places[0].items():
        if src and (tgt := places[1][at, number]):
            spans[isinstance(sections[at][1][number], Partial)].add((src.start, tgt.start, src.stop, tgt.stop))
    return Document(*texts, frozenset(spans[0]), frozenset(spans[1]))


class Maker:
    """Makes documents from one corpus, with the flaws that real ones have."""

    def __init__(self, beads: Sequence[Bead], pair: Pair, terms: Sequence[Bead], seed: int) -> None:
        self._beads, self._pair, self._terms = beads, pair, list(terms)
        self._random = random.Random(seed)

    def documents(self, count: int) -> Iterator[Document]:
        """So many documents, less any that came out empty."""
        for make in islice(cycle(self._makers()), count):
            document = make()
            if document.src and document.tgt:
                yield document

    def _makers(self) -> Sequence[Callable[[], Document]]:
        """A mixture of plain texts, pages, and pairs that are no translations."""
        return *[self._plain] * 3, self._page, self._page, self._lookalike, self._plain, self._unrelated

    def _passage(self, size: int = 0) -> list[Bead]:
        size = size or self._random.choice((4, 8, 12, 20, 30, 45, 60))
        start = self._random.randrange(max(len(self._beads) - size, 1))
        return list(self._beads[start : start + size])

    def _merged(self, beads: list[Bead], rate: float) -> list[Bead]:
        """Run sentences together on one side, with their full stop kept or turned into a comma."""
        result: list[Bead] = []
        for bead in beads:
            side = self._random.randrange(2)
            if result and self._random.random() < rate and len(result[-1][side]) == len(bead[side]) == 1:
                before = result.pop()
                first, language = before[side][0], (self._pair.src, self._pair.tgt)[side]
                if self._random.random() < 0.5:
                    first = first.rstrip(STOPS + " ") + {"zh": "，", "km": "", "my": "၊"}.get(language, ",")
                whole, parts = [join([first, bead[side][0]], language)], before[1 - side] + bead[1 - side]
                bead = (parts, whole) if side else (whole, parts)
            result.append(bead)
        return result

    def _translated(self, beads: list[Bead], merging: float) -> list[Bead]:
        """A passage as one translator and one script would give it."""
        if self._random.random() < UNMARKED_SHARE and self._pair.src != "zh":
            return [(self._at_gaps(src[0]) if len(src) == len(tgt) == 1 else src, tgt) for src, tgt in beads]
        return self._merged(beads, merging)

    def _at_gaps(self, sentence: str) -> list[str]:
        """A sentence without its marks, cut at some of its spaces, as Thai is."""
        text = sentence.rstrip(STOPS + " ").replace(",", "") or sentence
        spaces = [at for at in range(12, len(text) - 12) if text[at] == " "]
        count = min(int(self._random.random() * 2 * len(text) / GAP_LETTERS), len(spaces), 9)
        cuts = [0]
        for at in sorted(self._random.sample(spaces, count)):
            cuts += [at] * (at - cuts[-1] > 12)
        return [text[a:b].strip() for a, b in pairwise([*cuts, len(text)])]

    def _split_at_clauses(self, beads: list[Bead]) -> list[Bead]:
        """Split after colons and semicolons too, as some sentence splitters do."""
        result: list[Bead] = []
        for bead in beads:
            src, tgt = ([part for sentence in side for part in _CLAUSE_END.split(sentence) if part] for side in bead)
            if len(src) == len(tgt) and len(bead[0]) == len(bead[1]):
                result += [([a], [b]) for a, b in zip(src, tgt, strict=True)]
            else:
                result.append((src, tgt) if min(len(src), len(tgt)) == 1 and len(src) + len(tgt) <= 5 else bead)
        return result

    def _plain(self) -> Document:
        chance = self._random
        rate = chance.choice((0, 0.02, 0.05, 0.1, 0.15))
        beads: list[Bead] = []
        passage = self._split_at_clauses(self._passage()) if chance.random() < 0.5 else self._passage()
        for bead in self._merged(passage, chance.choice((0.02, 0.06, 0.15))):
            if chance.random() < rate * 0.7:
                beads += one_side(self._passage(1), chance.randrange(2))
            beads += one_side([bead], chance.randrange(2)) if chance.random() < rate else [bead]
        if chance.random() < 0.15:
            at = chance.choice((0, len(beads), chance.randrange(len(beads))))
            beads[at:at] = one_side(self._passage(), chance.randrange(2))
        if chance.random() < 0.2:
            return assemble(self._sections(beads), self._pair, reflow=chance)
        return assemble([("", beads)], self._pair)

    def _sections(self, beads: list[Bead], headings: float | None = None, longest: int = 0) -> list[Section]:
        chance = self._random
        short = chance.choice((0, 0.1, 0.3, 0.6)) if headings is None else headings
        longest = longest or chance.choice((1, 2, 3, 5))
        sections: list[Section] = []
        while beads:
            if chance.random() < short:
                sections.append((chance.choice(("h1", "h2", "td", "li", "p")), [chance.choice(self._terms)]))
            else:
                size = chance.randint(1, longest)
                sections.append((chance.choice(KINDS), beads[:size]))
                beads = beads[size:]
        return sections

    def _copied(self, sections: list[Section]) -> list[Section]:
        """Leave some blocks untranslated."""
        rate = self._random.choice((0, 0, 0.1, 0.4))
        return [
            (kind, [([s], [s]) for _, tgt in beads for s in tgt] if self._random.random() < rate else beads)
            for kind, beads in sections
        ]

    def _page(self) -> Document:
        chance = self._random
        lost = chance.choice((0, 0, 0.03, 0.12))
        sections = []
        for kind, beads in self._copied(self._sections(self._translated(self._passage(), 0.08))):
            if chance.random() < lost:
                beads = one_side(beads, chance.randrange(2))
            elif len(beads) > 1 and chance.random() < lost / 2:
                beads = [*beads[:-1], *one_side(beads[-1:], chance.randrange(2))]
            sections.append((kind, beads))
        return assemble(sections, self._pair)

    def _lookalike(self) -> Document:
        """Two stories in one layout, often on one subject, some with the same headings."""
        chance = self._random
        passage = self._passage(chance.choice((6, 12, 24, 50)))
        others = passage[len(passage) // 2 :] if chance.random() < 0.6 else self._passage(len(passage) // 2)
        others = [bead for bead in others if bead not in passage[: len(passage) // 2]]
        same_headings = chance.random() < 0.3
        sections = []
        for kind, beads in self._sections(passage[: len(passage) // 2]):
            if beads[0] in passage:
                size = max(len(beads) + chance.choice((-1, 0, 0, 0, 1)), 1)
                beads, others = one_side(beads, 0) + one_side(others[:size], 1), others[size:]
            elif not same_headings:
                beads = one_side(beads, 0) + one_side([chance.choice(self._terms)], 1)
            sections.append((kind, beads))
        return assemble(sections, self._pair)

    def _same_lengths(self) -> Document:
        """Two short unrelated texts whose lines are roughly as long as each other, as happens by chance."""
        left = self._passage(self._random.choice((2, 4, 6, 10)))
        right = []
        for _, tgt in left:
            strangers = [bead for bead in self._random.sample(self._beads, 3) if bead not in left]
            right += sorted(strangers, key=lambda bead: abs(len("".join(bead[1])) - len("".join(tgt))))[:1]
        return assemble([("", one_side(left, 0) + one_side(right, 1))], self._pair)

    def _unrelated(self) -> Document:
        left = self._passage()
        right = [bead for bead in self._passage(self._random.choice((0, len(left)))) if bead not in left]
        return assemble([("", one_side(left, 0) + one_side(right, 1))], self._pair)
