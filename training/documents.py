"""Documents with known answers: the aligned sets as they are, and others made from parallel sentences."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from bicrawl_lib.mining.aligner import Text
from bicrawl_lib.text.languages import join
from bicrawl_lib.text.sentences import split_sentences
from bicrawl_lib.text.words import words
from training import sources

Span = tuple[int, int, int, int]
"""A group: where it starts in the source and in the target, then where it ends."""
Bead = tuple[list[str], list[str]]
"""Sentences that translate each other. One side may be empty."""
Section = tuple[str, list[Bead]]
"""A block's kind and its text in both languages."""

_CLAUSE_END = re.compile(r"(?<=[;:៖]) |(?<=[；：])")
KINDS = ("p", "p", "p", "p", "li", "li", "td", "h2")


@dataclass(frozen=True)
class Document:
    """Two texts and their right groups."""

    src: Text
    tgt: Text
    groups: frozenset[Span]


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


def sentence_beads(pairs: Sequence[tuple[str, str]], language: str) -> list[Bead]:
    """Parallel lines split into sentences. Equal counts are taken to correspond one to one."""
    beads: list[Bead] = []
    for left, right in pairs:
        src, tgt = split_sentences(left, language), split_sentences(right, "en")
        if len(src) == len(tgt):
            beads += [([a], [b]) for a, b in zip(src, tgt, strict=True)]
        elif min(len(src), len(tgt)) == 1 and len(src) + len(tgt) <= 4:
            beads.append((src, tgt))
    return beads


def assemble(sections: Sequence[Section], language: str, reflow: random.Random | None = None) -> Document:
    """Make a document. With `reflow`, the target's paragraphs often end elsewhere than the source's."""
    texts = Text([], [], [], []), Text([], [], [], [])
    groups = set()
    blocks = [0, 0]
    for kind, beads in sections:
        blocks = [blocks[0] + 1, blocks[1] + (not reflow or reflow.random() < 0.6)]
        for bead in beads:
            start = len(texts[0]), len(texts[1])
            for side, text in enumerate(texts):
                for sentence in bead[side]:
                    blocks[side] += bool(side and reflow and reflow.random() < 0.2)
                    text.sentences.append(sentence)
                    text.words.append(words(sentence, "en" if side else language))
                    text.blocks.append(blocks[side])
                    text.kinds.append("p" if reflow else kind)
            if all(bead):
                groups.add((*start, len(texts[0]), len(texts[1])))
    return Document(*texts, frozenset(groups))


class Maker:
    """Makes documents from one corpus, with the flaws that real ones have."""

    def __init__(self, beads: Sequence[Bead], language: str, terms: Sequence[Bead], seed: int) -> None:
        self._beads, self._language, self._terms = beads, language, terms
        self._random = random.Random(seed)

    def documents(self, count: int) -> Iterator[Document]:
        """A mixture of plain texts, pages, and pairs that are no translations."""
        makers = (
            self._plain,
            self._plain,
            self._plain,
            self._page,
            self._page,
            self._lookalike,
            self._plain,
            self._unrelated,
        )
        for make in islice(cycle(makers), count):
            document = make()
            if document.src and document.tgt:
                yield document

    def _passage(self, size: int = 0) -> list[Bead]:
        size = size or self._random.choice((4, 8, 12, 20, 30, 45, 60))
        start = self._random.randrange(max(len(self._beads) - size, 1))
        return list(self._beads[start : start + size])

    def _one_side(self, beads: Sequence[Bead], side: int) -> list[Bead]:
        return [([], [s]) if side else ([s], []) for bead in beads for s in bead[side]]

    def _merged(self, beads: list[Bead], rate: float) -> list[Bead]:
        """Run sentences together on one side, with their full stop kept or turned into a comma."""
        result: list[Bead] = []
        for bead in beads:
            side = self._random.randrange(2)
            if result and self._random.random() < rate and len(result[-1][side]) == len(bead[side]) == 1:
                before = result.pop()
                first, language = before[side][0], "en" if side else self._language
                if self._random.random() < 0.5:
                    first = first.rstrip(".。។ ") + {"zh": "，", "en": ","}.get(language, "")
                whole, parts = [join([first, bead[side][0]], language)], before[1 - side] + bead[1 - side]
                bead = (parts, whole) if side else (whole, parts)
            result.append(bead)
        return result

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
                beads += self._one_side(self._passage(1), chance.randrange(2))
            beads += self._one_side([bead], chance.randrange(2)) if chance.random() < rate else [bead]
        if chance.random() < 0.15:
            at = chance.choice((0, len(beads), chance.randrange(len(beads))))
            beads[at:at] = self._one_side(self._passage(), chance.randrange(2))
        if chance.random() < 0.2:
            return assemble(self._sections(beads), self._language, reflow=chance)
        return assemble([("", beads)], self._language)

    def _sections(self, beads: list[Bead]) -> list[Section]:
        chance = self._random
        short, longest = chance.choice((0, 0.1, 0.3, 0.6)), chance.choice((1, 2, 3, 5))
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
        for kind, beads in self._copied([(k, self._merged(b, 0.12)) for k, b in self._sections(self._passage())]):
            if chance.random() < lost:
                beads = self._one_side(beads, chance.randrange(2))
            elif len(beads) > 1 and chance.random() < lost / 2:
                beads = [*beads[:-1], *self._one_side(beads[-1:], chance.randrange(2))]
            sections.append((kind, beads))
        return assemble(sections, self._language)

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
                beads, others = self._one_side(beads, 0) + self._one_side(others[:size], 1), others[size:]
            elif not same_headings:
                beads = self._one_side(beads, 0) + self._one_side([chance.choice(self._terms)], 1)
            sections.append((kind, beads))
        return assemble(sections, self._language)

    def same_lengths(self) -> Document:
        """Two short unrelated texts whose lines are roughly as long as each other, as happens by chance."""
        left = self._passage(self._random.choice((2, 4, 6, 10)))
        right = []
        for _, tgt in left:
            strangers = [bead for bead in self._random.sample(self._beads, 3) if bead not in left]
            right += sorted(strangers, key=lambda bead: abs(len("".join(bead[1])) - len("".join(tgt))))[:1]
        return assemble([("", self._one_side(left, 0) + self._one_side(right, 1))], self._language)

    def _unrelated(self) -> Document:
        left = self._passage()
        right = [bead for bead in self._passage(self._random.choice((0, len(left)))) if bead not in left]
        return assemble([("", self._one_side(left, 0) + self._one_side(right, 1))], self._language)
