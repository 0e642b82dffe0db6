"""Small sites made up from parallel text, with pages that are translations and pages that only look it."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.lang.languages import join
from bicrawl_lib.lang.wanted import wanted_by
from bicrawl_lib.pairing import recognition
from bicrawl_lib.pairing.candidates import NEAR_BEST
from bicrawl_lib.pairing.main_text import Prose
from bicrawl_lib.pairing.recognition import Case, Likeness, Trial
from bicrawl_lib.pairing.similarity import Sketcher, Vectors

Line = tuple[str, str]
Paragraph = tuple[str, list[Line]]  # its kind, and its lines in both languages
Story = list[Paragraph]
Example = tuple[Trial, bool]

KINDS = ("p", "p", "p", "p", "li", "td", "h2")
SIZES = (2, 3, 4, 6, 9, 14, 22)
# Assumed, since no corpus has dates: how often a translation, and a stranger, appear within days of the original.
SAME_DATE = {True: 0.5, False: 0.25}
# Strangers may share so much of their text: a template's sentences, a disclaimer, a quotation.
# Pages that their site names as twins, and that share more, are worth mining.
TEMPLATE_SHARE: dict[Case, float] = {"unnamed": 0.3, "named": 0.12}
# Of the pages at unrelated URLs, this share is from a family, as in a manual or a shop, which shares much more.
IN_FAMILIES = 0.12
CLOSE_RIVAL = 0.1


def _length(story: Story) -> int:
    return sum(len(line[1]) for _, lines in story for line in lines)


class MadeSite:
    """Pages cut from one corpus. Neighbouring lines share a subject, so they make hard strangers."""

    def __init__(
        self, lines: Sequence[Line], headings: Sequence[Line], lexicon: Lexicon, chance: random.Random
    ) -> None:
        self.lines, self.headings, self.chance = lines, headings, chance
        self.sketcher, self.pair = Sketcher(lexicon), lexicon.pair
        self.redesign()

    def redesign(self) -> None:
        self.one_theme = self.chance.random() < 0.6
        self.dated = self.chance.random() < 0.5

    def _paragraphs(self, lines: Sequence[Line]) -> Story:
        story = []
        while lines:
            kind = self.chance.choice(KINDS)
            size = self.chance.choice((1, 1, 2, 3)) if kind == "p" else 1
            story.append((kind, list(lines[:size])))
            lines = lines[size:]
        return story

    def _stories(self, labels: bool = False) -> tuple[Story, Story]:
        """A story and the one that follows it, or with `labels` two pages of a few words: a gallery, a form."""
        size = self.chance.choice(SIZES[:5] if labels else SIZES)
        more = max(2, round(size * self.chance.uniform(0.6, 1.6)))
        if labels:
            lines = self.chance.sample(self.headings, size + more)
            return [("li", [line]) for line in lines[:size]], [("li", [line]) for line in lines[size:]]
        start = self.chance.randrange(len(self.lines) - size - more)
        story = self._paragraphs(self.lines[start : start + size])
        other = self._paragraphs(self.lines[start + size : start + size + more])
        if self.chance.random() < 0.5:  # the same layout, too
            other = [(mine[0], theirs[1]) for mine, theirs in zip(story, other, strict=False)]
        return story, other

    def _cut(self, story: Story, share: float) -> Story:
        """The story with about a share of its lines."""
        kept = [(kind, [line for line in lines if self.chance.random() < share]) for kind, lines in story]
        return [paragraph for paragraph in kept if paragraph[1]] or story

    def _among(self, story: Story, other: Story) -> Story:
        mixed = list(story)
        for paragraph in other:
            mixed.insert(self.chance.randint(0, len(mixed)), paragraph)
        return mixed

    def _twins(self, story: Story, other: Story, case: Case) -> list[Story]:
        """As they are, reordered, each cut in its own way, one cut to a summary or to its first page, or rewritten."""
        chance, edit = self.chance, self.chance.random() if len(story) > 3 else 0
        if edit < 0.3:
            sides = [story, story]
        elif edit < 0.4:
            sides = [story, story[:1] + chance.sample(story[1:], len(story) - 1)]
        elif edit < 0.62:
            sides = [self._cut(story, chance.uniform(0.65, 0.9)) for _ in range(2)]
        elif edit < 0.7:
            sides = [story, story[:1] + self._cut(story[1:], chance.uniform(0.25, 0.6))]
        elif edit < 0.78:
            sides = [story, story[: max(2, len(story) // chance.randint(2, 3))]]
        else:
            share = chance.uniform(0.25 if case == "named" else 0.5, 0.9)
            sides = [story, self._among(self._cut(story, share), other[: round(len(story) * (1 - share))])]
        return chance.sample(sides, 2)

    def _strangers(self, story: Story, other: Story, share: float) -> list[Story]:
        common = self._cut(story, self.chance.uniform(0, share))
        if self.chance.random() < 0.5 and _length(common) < share * min(_length(story), _length(other)):
            other = self._among(other, common)
        return [story, other]

    def _blocks(self, story: Story, side: int) -> list[Block]:
        language = (self.pair.src, self.pair.tgt)[side]
        return [Block(join((line[side] for line in lines), language), kind) for kind, lines in story]

    def _prose(self, blocks: list[Block], images: list[str]) -> Prose:
        prose = Prose(Content.of(blocks, images=images), (), wanted_by(self.pair))
        prose.title = [block.text[:80] for block in blocks[:1] if self.one_theme]
        return prose

    def _two_pages(self, case: Case, right: bool) -> tuple[list[Block], list[Block]]:
        chance = self.chance
        stories = self._stories(labels=bool(self.headings) and chance.random() < (0.25 if case == "named" else 0.1))
        src, tgt = self._twins(*stories, case) if right else self._strangers(*stories, TEMPLATE_SHARE[case])
        left = self._blocks(src, 0)
        if right and case == "named" and chance.random() < 0.25:  # translated only in part
            done, copies = chance.uniform(0.1, 0.9), self._blocks(src, 1)
            left[1:] = [own if chance.random() < done else copy for own, copy in zip(left[1:], copies[1:], strict=True)]
        return [Block(block.text, block.kind if self.one_theme else "td") for block in left], self._blocks(tgt, 1)

    def _family(self, right: bool) -> list[list[Block]]:
        """A short page, its twin or a sibling, and one more sibling."""
        story = self._stories()[0]
        while not 3 <= len(story) <= 5:
            story = self._stories()[0]
        common = self.chance.sample(story, min(round(len(story) * self.chance.uniform(0.3, 0.6)), len(story) - 1))
        siblings = [
            [own if own in common else (own[0], self.chance.sample(self.lines, len(own[1]))) for own in story]
            for _ in range(2)
        ]
        return [self._blocks(story, 0), self._blocks(story if right else siblings[0], 1), self._blocks(siblings[1], 1)]

    def pairs(self, count: int) -> Iterator[Example]:
        cases: tuple[Case, Case] = ("named", "unnamed")
        plans = [(case, self.chance.random() < 0.5) for case in cases for _ in range(count)]
        pages: list[Prose] = []
        bystanders: list[Prose] = []
        for number, (case, right) in enumerate(plans):
            # A site's logo is on every page; a story's picture is on its translation as well, if at all.
            images = ["logo"] * self.one_theme + [f"picture {number}"] * (right and self.chance.random() < 0.3)
            in_family = case == "unnamed" and self.chance.random() < IN_FAMILIES
            src, tgt, *more = self._family(right) if in_family else self._two_pages(case, right)
            pages += [self._prose(src, images), self._prose(tgt, images)]
            bystanders += [self._prose(blocks, []) for blocks in more]
        languages = [self.pair.src, self.pair.tgt] * len(plans) + [self.pair.tgt] * len(bystanders)
        pages += bystanders
        sketches = [self.sketcher.sketch(page, language, None) for page, language in zip(pages, languages, strict=True)]
        is_src = [language == self.pair.src for language in languages]
        left, others = np.flatnonzero(is_src), np.flatnonzero(np.logical_not(is_src))
        vectors = Vectors([sketch.terms for sketch in sketches], is_src)
        texts = vectors.cosines(np.repeat(left, len(others)), np.tile(others, len(left))).reshape(len(left), -1)
        titles = Vectors([sketch.title for sketch in sketches], is_src).cosines(left, left + 1)
        rivals = texts * (1 - np.eye(*texts.shape))
        for n, (case, right) in enumerate(plans):
            same_date = self.dated and self.chance.random() < SAME_DATE[right]
            rival = max(rivals[n].max(), rivals[:, n].max())
            # Only a page that is among the most alike is tried. A true twin may have a close rival: an update, say.
            if NEAR_BEST * rival > texts[n, n] or (right and self.chance.random() < CLOSE_RIVAL):
                rival = texts[n, n] * self.chance.uniform(NEAR_BEST, 1 / NEAR_BEST)
            likeness = Likeness(texts[n, n], titles[n], rival, same_date)
            yield recognition.two_pages(pages[2 * n], pages[2 * n + 1], likeness, named=case == "named"), right

    def single_pages(self, count: int) -> Iterator[Example]:
        for _ in range(count):
            (story, other), right = self._stories(), self.chance.random() < 0.5
            if right:
                other = self._cut(story, self.chance.choice((1, 1, 0.8, 0.5)))
            elif self.chance.random() < 0.5:  # a page that is half translated
                story, other = story[::2], story[1::2]
            page = self._prose(self._blocks(story, 0) + self._blocks(other, 1), [])
            if trial := recognition.one_page(page, self.sketcher):
                yield trial, right
