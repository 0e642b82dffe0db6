"""A page's own text: its stored blocks, less what repeats across its site, each with its language."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice, pairwise
from operator import attrgetter, itemgetter
from typing import NamedTuple

from bicrawl_lib.alignment.aligner import Text
from bicrawl_lib.cleaning.filters import is_code
from bicrawl_lib.cleaning.non_prose_blocks import dropped_blocks
from bicrawl_lib.cleaning.reasons import Reason
from bicrawl_lib.extract.blocks import CODE, LINK, TITLE
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang.damage import mend
from bicrawl_lib.lang.identify import identifier_for
from bicrawl_lib.lang.sentences import split_sentences
from bicrawl_lib.lang.wanted import Wanted
from bicrawl_lib.lang.words import words

# Preformatted text is code, unless a page has little else.
PROSE_IN_CODE_SHARE = 0.9
# Some sites set listings outside <pre>. One this long would swallow the sentences beside it.
LONG_CODE = 80
CACHED_BLOCKS = 30_000
FRAME_BLOCKS = 40
WORDING_LETTERS = 2000
_NUMBERS = re.compile(r"\d+")


class Passage(NamedTuple):
    """A block of a page's own text."""

    text: str
    kind: str
    target: int  # of a link; in a dictionary, the place of its key
    language: str | None


def _cut(text: str, offsets: Sequence[int]) -> list[str]:
    return [piece for start, stop in pairwise((0, *offsets, len(text))) if (piece := text[start:stop].strip())]


def _own_blocks(content: Content, dropped: Collection[int], boilerplate: Collection[int]) -> list[tuple[str, str, int]]:
    """The text, kind and target of each, cut at the boundaries that the site shows to be cuts."""
    cuts: dict[int, list[int]] = {}
    for at, offset, markup in content.seams:
        if offset and markup in boilerplate:
            cuts.setdefault(at, []).append(offset)
    blocks: list[tuple[str, str, int]] = []
    targets = range(len(content.keys)) if content.keys else content.targets
    for at, block in enumerate(zip(content.texts, content.kinds, targets, strict=True)):
        if at in dropped:
            continue
        text, kind, target = block
        if at in cuts:
            blocks += ((mend(piece), kind, target) for piece in _cut(text, cuts[at]))
        elif len(text) > LONG_CODE and kind != CODE and text.count(";") > 1 and is_code(text):
            blocks.append((text, CODE, target))
        else:
            blocks.append(block if text.isascii() else (mend(text), kind, target))
    return blocks


class Prose:
    def __init__(self, content: Content, boilerplate: Collection[int], wanted: Wanted) -> None:
        self.images, self._content, self._boilerplate = content.images, content, boilerplate
        self.keys = content.keys
        headings = (text for text, kind in zip(content.texts, content.kinds, strict=True) if kind in (TITLE, "h1"))
        # Some sites give every page one <title>, and put the real one in a heading.
        self.title = [text for text in islice(headings, 2) if hash64(text) not in boilerplate]
        self._identifier = identifier_for(wanted)
        reasons = dropped_blocks(content, boilerplate, wanted)
        self.dropped = Counter[str](reasons.values())  # blocks, by reason
        blocks = _own_blocks(content, reasons, boilerplate)
        self.code = [text for text, kind, _ in blocks if kind == CODE]
        code = sum(map(len, self.code))
        if code and code < PROSE_IN_CODE_SHARE * sum(len(text) for text, kind, _ in blocks if kind != LINK):
            blocks = [block for block in blocks if block[1] != CODE]
            self.dropped[Reason.CODE] = len(self.code)
        languages = self._identifier.languages([text for text, _, _ in blocks])
        self.passages = [
            tuple.__new__(Passage, (text, kind, target, language))
            for (text, kind, target), language in zip(blocks, languages, strict=True)
        ]

    @cached_property
    def body(self) -> list[Passage]:
        """Without link blocks, which speak of other pages."""
        return [passage for passage in self.passages if passage.kind != LINK]

    @cached_property
    def letters(self) -> Counter[str]:
        """The length of its text in each language."""
        count, fields = self._identifier.letters, attrgetter("text", "language")
        return count(map(fields, self.body)) or count(map(fields, self.passages))

    def language(self, claimed: str | None) -> str | None:
        """The language that the page stands for. `claimed` is the one that its URL claims."""
        return self._identifier.page_language(self.letters, claimed, self._frame)

    def _frame(self) -> str:
        """Its title and menus."""
        content, framing = self._content, set(self._content.framing)
        texts = (
            text
            for at, (text, kind) in enumerate(zip(content.texts, content.kinds, strict=True))
            if kind in (TITLE, LINK) or at in framing or hash64(text) in self._boilerplate
        )
        return " ".join(islice(texts, FRAME_BLOCKS))

    def hashes(self) -> tuple[int, int]:
        """Of its text, and of the start of its text without the numbers."""
        text = "\n".join([passage.text for passage in self.body or self.passages])
        return hash64(text), hash64(_NUMBERS.sub("", text[:WORDING_LETTERS]))


class Split(NamedTuple):
    sentences: list[str]
    words: list[list[str]]


@lru_cache(CACHED_BLOCKS)
def split(text: str, language: str) -> Split:
    """One block's sentences and words. Ranking and aligning both need them, and sites repeat themselves."""
    sentences = split_sentences(text, language)
    return Split(sentences, [words(sentence, language) for sentence in sentences])


def text_of(passages: Sequence[Passage], language: str) -> Text:
    parts = [split(passage.text, language) for passage in passages]
    blocks = [number for number, part in enumerate(parts) for _ in part.sentences]
    sentences, forms = (list(chain.from_iterable(map(itemgetter(field), parts))) for field in (0, 1))
    return Text(sentences, forms, blocks, [passages[number].kind for number in blocks])
