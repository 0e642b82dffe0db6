"""Documents that teach the score: translations with the faults of real sites, in the very slots of true pairs."""

import random
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, cycle, islice

import numpy as np

from bicrawl_lib.lang.languages import Pair, join
from training.documents import Bead, Document, Maker, Partial, Section, assemble, bead_of, one_side
from training.edits import NUMBER, Editor, invented_name

# The share of a document's pairs that are spoilt. Most sites are sound, and a few are very bad.
FLAW_RATES = (0, 0, 0, 0, 0, 0, 0.1, 0.15, 0.2, 0.25, 0.35, 0.6)
BROCHURE_RATES = (0, 0, 0, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6)
# The share of a document's words that the lexicon is made to lack.
UNLISTED_RATES = (0, 0, 0.1, 0.2, 0.4)
# Headings of up to so many words have so many more of them put in other words, and no sentence has more than this.
SHORT_WORDS = 5
SHORT_FREEDOM = 0.12
FREEST = 0.5
# The share of small numbers that one side spells out or leaves to be understood.
SPELLED_OUT = 0.05


class ProseMaker(Maker):
    """Makes running prose in which some pairs say something else, or only partly the same, or stand elsewhere."""

    LOPSIDED = 1.8
    """The ratio of lengths from which a corpus's pair is not used: most such pairs do say more on one side."""
    FREEDOM: Sequence[float] = (0, 0.08, 0.16, 0.25)
    """The share of a document's words that its translator put in other words."""
    EDITED = 0.1
    """The share of spoilt pairs that still say partly the same."""

    def __init__(self, beads: Sequence[Bead], pair: Pair, terms: Sequence[Bead], seed: int) -> None:
        sizes = np.array([[len("".join(side)) for side in bead] for bead in beads])
        sizes = sizes * sizes[:, 1].mean() / sizes.mean(axis=0) + 20
        super().__init__(
            list(compress(beads, sizes.max(axis=1) < self.LOPSIDED * sizes.min(axis=1))), pair, terms, seed
        )

    def documents(self, count: int) -> Iterator[Document]:
        return map(self._reworded, super().documents(count))

    def _makers(self) -> Sequence[Callable[[], Document]]:
        usual = self._article, self._flawed_text, self._plain
        return (
            *usual,
            self._moved,
            self._lookalike,
            self._article,
            self._loose,
            *usual,
            self._unrelated,
            self._same_lengths,
        )

    def _article(self) -> Document:
        chance = self._random
        sections = self._flawed_page(chance.choice((0, 0, 0.1)), chance.randint(2, 5), chance.choice(FLAW_RATES))
        return assemble(sections, self._pair, reflow=chance if chance.random() < 0.4 else None)

    def _flawed_page(self, headings: float, longest: int, rate: float) -> list[Section]:
        passage, spare = self._with_spare()
        sections = self._copied(self._sections(passage, headings, longest))
        if self._random.random() < 0.3:
            sections = self._thinned(sections, self._random.choice((0.05, 0.2)))
        return self._titled(self._spoilt(sections, spare, rate))

    def _titled(self, sections: list[Section]) -> list[Section]:
        """A page often has its first line twice: as its title, and as a heading."""
        if self._random.random() < 0.5 or not sections:
            return sections
        first, *rest = sections[0][1]
        return [("title", [first]), ("h1", [first]), (sections[0][0], rest), *sections[1:]]

    def _flawed_text(self) -> Document:
        passage, spare = self._with_spare()
        chance = self._random
        sections = self._thinned([("", [bead]) for bead in passage], chance.choice((0, 0.05, 0.15)))
        sections = self._spoilt(sections, spare, chance.choice(FLAW_RATES) / 2)
        return assemble(sections, self._pair, order=self._order(len(sections)) if chance.random() < 0.25 else None)

    def _moved(self) -> Document:
        passage, spare = self._with_spare()
        sections = self._titled(self._spoilt(self._sections(passage), spare, self._random.choice(FLAW_RATES) / 2))
        return assemble(sections, self._pair, order=self._order(len(sections)))

    def _loose(self) -> Document:
        """Each side has much that the other lacks."""
        sections = self._thinned(self._sections(self._with_spare()[0]), self._random.choice((0.3, 0.5, 0.7)))
        order = self._order(len(sections)) if self._random.random() < 0.4 else None
        return assemble(sections, self._pair, order=order)

    def _with_spare(self) -> tuple[list[Bead], list[Bead]]:
        """A passage, and other sentences on its subject."""
        size = self._random.choice((2, 4, 8, 12, 20, 30, 45))
        beads = self._passage(size + 12)
        beads = self._split_at_clauses(beads) if self._random.random() < 0.2 else beads
        return self._translated(beads[:size], self._random.choice((0, 0.03, 0.12))), beads[size:]

    def _order(self, size: int) -> list[int]:
        """All blocks shuffled, or runs of them."""
        run = self._random.choice((1, 1, 2, 5))
        runs = [range(start, min(start + run, size)) for start in range(0, size, run)]
        moving = self._random.sample(range(len(runs)), self._random.choice((min(2, len(runs)), len(runs), len(runs))))
        places = dict(zip(sorted(moving), moving, strict=True))
        return [at for number in range(len(runs)) for at in runs[places.get(number, number)]]

    def _thinned(self, sections: list[Section], rate: float) -> list[Section]:
        chance = self._random
        sides, singly = chance.choice(((0,), (1,), (0, 1), (0, 1))), chance.random() < 0.4

        def thinned(beads: list[Bead]) -> list[Bead]:
            return one_side(beads, chance.choice(sides)) if chance.random() < rate else beads

        return [
            (k, [b for bead in beads for b in thinned([bead])] if singly else thinned(beads)) for k, beads in sections
        ]

    def _spoilt(self, sections: list[Section], spare: list[Bead], rate: float) -> list[Section]:
        chance = self._random

        def spoil(bead: Bead) -> list[Bead]:
            if not all(bead) or bead[0] == bead[1] or chance.random() >= rate:
                return [bead]
            if chance.random() < self.EDITED and (edited := self._edited(bead, spare, details=1)) is not bead:
                return [edited]
            side = chance.randrange(2)
            stranger = self._stranger(bead, side, spare)
            if chance.random() < 0.2:
                return chance.sample([bead, bead_of(side, stranger[:1], [])], 2)
            return (
                [bead] if stranger == bead[side] else [bead_of(side, [], bead[1 - side]), bead_of(side, stranger, [])]
            )

        return [(kind, [each for bead in beads for each in spoil(bead)]) for kind, beads in sections]

    def _edited(self, bead: Bead, spare: list[Bead], details: float) -> Bead:
        side = self._random.randrange(2)
        language = (self._pair.src, self._pair.tgt)[side]
        text, other = join(bead[side], language), self._stranger(bead, side, spare)[0]
        edited = Editor(language, self._random).edited(text, bead[1 - side][0], other, details)
        return bead if text in (edited, other) else Partial(bead_of(side, [edited], bead[1 - side]))

    def _stranger(self, bead: Bead, side: int, spare: list[Bead]) -> list[str]:
        """What could be taken for one side of a bead: the nearest in subject, or in length of a few. It is used up."""
        chance, size = self._random, len("".join(bead[side]))
        if spare and size > 40 and chance.random() < 0.4:
            stranger = max(spare, key=lambda other: _overlap(other[1], bead[1]))
        else:
            few = chance.sample(spare, min(len(spare), 2)) + chance.sample(self._terms, 1)
            stranger = min(few, key=lambda other: abs(len("".join(other[side])) - size))
        if stranger in spare:
            spare.remove(stranger)
        return stranger[side]

    def _reworded(self, document: Document) -> Document:
        """As if the lexicon knew fewer of its words, and the translator had chosen others."""
        chance, src = self._random, document.src
        unlisted, free, salt = chance.choice(UNLISTED_RATES), chance.choice(self.FREEDOM), chance.getrandbits(32)
        others, copies = [word for word in chain(*src.words) if not word.isdigit()] or [""], set(document.tgt.sentences)

        def form(word: str, rate: float) -> str:
            if word.isdigit():
                return chance.choice(others) if len(word) < 3 and chance.random() < SPELLED_OUT else word
            word = chance.choice(others) if chance.random() < rate else word
            code = zlib.crc32(word.encode(), salt)
            return _unlisted(word, code) if code % 100 < 100 * unlisted else word

        def reworded(sentence: str, words: list[str]) -> list[str]:
            rate = min((free + SHORT_FREEDOM * (len(words) <= SHORT_WORDS)) * chance.expovariate(1), FREEST)
            return words if sentence in copies else [form(word, rate) for word in words]

        return replace(document, src=replace(src, words=list(map(reworded, src.sentences, src.words))))


class BrochureMaker(ProseMaker):
    """Makes pages of headings, lists and short blocks. Those are either translated closely, or written anew."""

    LOPSIDED = 1.45
    FREEDOM = (0, 0, 0.05, 0.12)
    EDITED = 0.6

    def _makers(self) -> Sequence[Callable[[], Document]]:
        return self._brochure, self._list, self._brochure, self._edition, self._brochure, self._list

    def _brochure(self) -> Document:
        chance = self._random
        sections = self._flawed_page(chance.uniform(0.2, 0.7), chance.randint(1, 3), chance.choice(BROCHURE_RATES))
        return assemble(sections, self._pair)

    def _edition(self) -> Document:
        """A sound translation, but for a few figures and details that were later changed on one side."""
        chance = self._random
        passage, spare = self._with_spare()
        headings = chance.choice((0, 0.2, 0.4, 0.6))

        def edited(bead: Bead) -> Bead:
            rate = 0.4 if NUMBER.search("".join(bead[1])) else 0.03 + headings / 4
            return self._edited(bead, spare, details=10) if chance.random() < rate else bead

        sections = self._sections(passage, headings) if chance.random() < 0.85 else [("", passage)]
        return assemble([(kind, list(map(edited, beads))) for kind, beads in sections], self._pair)

    def _list(self) -> Document:
        """Short items, often alike, and sometimes sorted differently."""
        chance = self._random
        size, start = min(chance.choice((4, 8, 16, 30)), len(self._terms) // 2), chance.randrange(len(self._terms))
        items = self._terms[start : start + 2 * size] if chance.random() < 0.5 else chance.sample(self._terms, 2 * size)
        items = chance.sample(items, len(items))
        if chance.random() < 0.25:
            label, languages = chance.choice(self._terms), (self._pair.src, self._pair.tgt)
            items = [bead_of(0, *([join(label[n] + item[n], languages[n])] for n in (0, 1))) for item in items]
        elif chance.random() < 0.25:
            # Items that differ only in a name or a figure.
            labels = items[: chance.choice((1, 3, len(items)))]
            mark = invented_name if chance.random() < 0.5 else _figure
            marked = [(label, mark(chance)) for label in islice(cycle(labels), len(items))]
            items = [([f"{src[0]} {value}"], [f"{tgt[0]} {value}"]) for (src, tgt), value in marked]
        kind = chance.choice(("li", "td", "p"))
        sections = [*self._sections(self._passage(chance.choice((1, 2, 6)))), *((kind, [item]) for item in items[::2])]
        sections = self._spoilt(sections, items[1::2], chance.choice(FLAW_RATES))
        return assemble(sections, self._pair, order=self._order(len(sections)) if chance.random() < 0.3 else None)


def _figure(chance: random.Random) -> str:
    return str(chance.randrange(1, 10 ** chance.randint(1, 4)))


def _overlap(one: list[str], other: list[str]) -> float:
    a, b = ({word for word in " ".join(side).split() if len(word) > 3} for side in (one, other))
    return len(a & b) / (len(a | b) + 1)


def _unlisted(word: str, code: int) -> str:
    """A word that no lexicon has: Latin if the word is, and otherwise in private-use characters."""
    digits = f"{code:08x}"
    return "".join(chr((ord("j") if word[0] < "ɐ" else 0xE000) + int(digit, 16)) for digit in digits)
