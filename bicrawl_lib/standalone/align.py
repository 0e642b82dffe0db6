"""Aligning a user's own files, folders or texts: what `bicrawl align` and `bicrawl_lib.align` do."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.alignment.aligner import Group, Text, align_and_learn, prepare
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.files import read_blocks
from bicrawl_lib.lang.identify import UNDETERMINED, identifier
from bicrawl_lib.lang.languages import Pair, join, name
from bicrawl_lib.standalone.file_matching import by_content, files_under, namesakes

log = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Sequence[str]

# Keeps nearly every right pair and leaves unrelated texts next to none: see docs/alignment.md.
MIN_SCORE = 0.2
# Blocks, spread over a file, that its language is judged by.
SAMPLE_BLOCKS = 40
SAMPLE_FILES = 15
DEFAULT_PAIR = "zh-en"


class AlignedPair(NamedTuple):
    """A sentence, or a few, with the translation."""

    doc: str
    src_lines: list[int]
    tgt_lines: list[int]
    src: str
    tgt: str
    score: float


class Document(NamedTuple):
    name: str
    src: Text
    tgt: Text
    groups: list[Group]


class Aligned(NamedTuple):
    pair: Pair
    documents: list[Document]
    skipped: int  # files
    presplit: bool

    def pairs(self) -> list[AlignedPair]:
        return [
            AlignedPair(
                name,
                [left.blocks[i] if self.presplit else i for i in group.src],
                [right.blocks[j] if self.presplit else j for j in group.tgt],
                join((left.sentences[i] for i in group.src), self.pair.src),
                join((right.sentences[j] for j in group.tgt), self.pair.tgt),
                group.score,
            )
            for name, left, right, groups in self.documents
            for group in groups
        ]


class _File(NamedTuple):
    name: str
    blocks: list[Block]

    @property
    def sample(self) -> str:
        texts = [block.text for block in self.blocks if block.text]
        return " ".join(text[:200] for text in texts[:: len(texts) // SAMPLE_BLOCKS + 1])


def align(
    src: Source,
    tgt: Source,
    pair: str = DEFAULT_PAIR,
    *,
    presplit: bool = False,
    word_list: str | os.PathLike[str] | None = None,
    min_score: float = MIN_SCORE,
) -> list[AlignedPair]:
    """Align two files, two folders, or two lists of paragraphs, given in either order.

    In the result, `src` is the first language of `pair`. With `presplit`, each line or list item is one sentence
    and `src_lines` and `tgt_lines` count lines from 0; without it they count sentences. Raises `BicrawlError`
    for input that can't be used.
    """
    return align_documents(src, tgt, pair, presplit, Path(word_list) if word_list else None, min_score).pairs()


def align_documents(
    src: Source, tgt: Source, pair: str | None, presplit: bool, word_list: Path | None, min_score: float
) -> Aligned:
    """Without a pair, the texts must look like the default one's."""
    languages = Pair.parse(DEFAULT_PAIR if pair is None else pair)
    reader = _Reader(Lexicon.load(languages, word_list=word_list), presplit, assumed=pair is None)
    texts = reader.read(src, tgt)
    found = align_and_learn(list(texts.values()), reader.lexicon)
    documents = [
        Document(name, *both, [group for group in groups if group.score >= min_score])
        for (name, both), groups in zip(texts.items(), found, strict=True)
    ]
    return Aligned(languages, documents, reader.skipped, presplit)


class _Reader:
    def __init__(self, lexicon: Lexicon, presplit: bool, *, assumed: bool) -> None:
        self.lexicon, self.pair, self.presplit, self.assumed = lexicon, lexicon.pair, presplit, assumed
        self.judge, self.skipped = identifier(self.pair), 0

    def read(self, src: Source, tgt: Source) -> dict[str, tuple[Text, Text]]:
        """The two texts of each document by its name, in the pair's order."""
        paths = [Path(source) for source in (src, tgt) if isinstance(source, str | os.PathLike)]
        folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112 (Path.is_dir raises on a long name)
        if len(folders) == 1:
            other = next((path for path in paths if path not in folders), "the other text")
            raise BicrawlError(f"{folders[0]} is a folder and {other} is not. Give two files or two folders.")
        if folders:
            return self._folders(*folders)
        left, right = self._file(src, "The first text"), self._file(tgt, "The second text")
        self._check_assumption([left], [right])
        return {paths[0].name if paths else "": self._in_order(left, right)}

    def _file(self, source: Source, name: str = "") -> _File:
        if isinstance(source, str | os.PathLike):
            file = _File(str(source), read_blocks(Path(source), (self.pair.src, self.pair.tgt), self.presplit))
        else:
            file = _File(name, [Block(text.strip()) for text in source])
        if not any(block.text for block in file.blocks):
            raise BicrawlError(f"{file.name} has no text. Check that it is the right one.")
        return file

    def _language(self, files: Iterable[_File]) -> str | None:
        """That of most of them."""
        guesses = Counter(self.judge.guess(file.sample) for file in islice(files, SAMPLE_FILES))
        return max(guesses, key=guesses.__getitem__, default=None)

    def _check_assumption(self, *sides: Iterable[_File]) -> None:
        left, right = map(self._language, sides) if self.assumed else (None, None)
        if left and right and {left, right} != {self.pair.src, self.pair.tgt}:
            if left != right and UNDETERMINED not in (left, right):
                raise BicrawlError(
                    f"These texts look like {name(left)} and {name(right)}. If they are, give --pair {left}-{right}."
                )
            raise BicrawlError(f"These texts don't look like {self.pair}. Name their two languages with --pair.")

    def _skip(self, reason: object, files: int = 1) -> None:
        log.warning("Skipped: %s", reason)
        self.skipped += files

    def _folders(self, *folders: Path) -> dict[str, tuple[Text, Text]]:
        paths = [files_under(folder) for folder in folders]
        left, right = sides = list[dict[Path, _File]]([{}, {}])
        for side, its in zip(sides, paths, strict=True):
            for path in its.values():
                try:
                    side[path] = self._file(path)
                except BicrawlError as error:
                    self._skip(error)
        self._check_assumption(left.values(), right.values())
        texts = {}
        for ours, theirs in namesakes(paths[0], paths[1], self.pair):
            if ours in left and theirs in right:
                try:
                    texts[ours] = self._in_order(left.pop(ours), right.pop(theirs))
                except BicrawlError as error:
                    self._skip(error, 2)
        for ours, theirs, both in self._by_content(left, right) if left and right else ():
            log.warning("Matched by content: %s and %s", left.pop(ours).name, right.pop(theirs).name)
            texts[ours] = both
        for path in (*left, *right):
            self._skip(f"{path} has no namesake or translation in the other folder.")
        if not texts:
            raise BicrawlError(f"No file in {folders[0]} has a translation in {folders[1]}. Check them, and --pair.")
        return {path.relative_to(folders[0]).as_posix(): texts[path] for path in sorted(texts)}

    def _by_content(self, *sides: dict[Path, _File]) -> list[tuple[Path, Path, tuple[Text, Text]]]:
        left, right = (self._language(side.values()) for side in sides)
        step = (
            -1
            if left != self.pair.src and right != self.pair.tgt and (left == self.pair.tgt or right == self.pair.src)
            else 1
        )
        paths = [list(side) for side in sides[::step]]
        src, tgt = (
            [prepare(file.blocks, language, self.presplit) for file in side.values()]
            for side, language in zip(sides[::step], (self.pair.src, self.pair.tgt), strict=True)
        )
        found = [((paths[0][i], paths[1][j])[::step], (src[i], tgt[j])) for i, j in by_content(src, tgt, self.lexicon)]
        return [(ours, theirs, both) for (ours, theirs), both in found]

    def _in_order(self, left: _File, right: _File) -> tuple[Text, Text]:
        pair, found = self.pair, [self.judge.language(file.sample) for file in (left, right)]
        if found == [pair.tgt, pair.src]:
            left, right = right, left
        # Only a script is sure enough to refuse by: langid confuses related languages.
        elif self.judge.by_script and None not in found:
            for file, language in zip((left, right), found, strict=True):
                if language not in (pair.src, pair.tgt):
                    raise BicrawlError(f"{file.name} is in neither language of {pair}. Name its language with --pair.")
            if found[0] == found[1]:
                raise BicrawlError(f"{left.name} and {right.name} both look like {found[0]}, not {pair}. Check --pair.")
        return prepare(left.blocks, pair.src, self.presplit), prepare(right.blocks, pair.tgt, self.presplit)
