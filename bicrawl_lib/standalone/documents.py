"""Finds the texts that translate each other in a user's files: two of them, or one that holds both languages."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.alignment.aligner import Text, prepare
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.files import read_blocks
from bicrawl_lib.lang.identify import UNDETERMINED, identifier
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.pairing.main_text import Passage
from bicrawl_lib.pairing.mixed_pages import halves
from bicrawl_lib.standalone.file_matching import LEAST_SHARE, aligned_shares, by_content, files_under, namesakes

Source = str | os.PathLike[str] | Sequence[str]

# Blocks, spread over a file, that its language is judged by.
SAMPLE_BLOCKS = 40
SAMPLE_FILES = 15
DEFAULT_PAIR = Pair("zh", "en")


class File(NamedTuple):
    name: str
    blocks: list[Block]

    @property
    def excerpts(self) -> list[str]:
        texts = [block.text for block in self.blocks if block.text]
        return [text[:200] for text in texts[:: len(texts) // SAMPLE_BLOCKS + 1 | 1]]  # odd: languages may alternate

    @property
    def sample(self) -> str:
        return " ".join(self.excerpts)


class Twins(NamedTuple):
    """A text and its translation, in the pair's order, and the name of the file of each."""

    src: Text
    tgt: Text
    files: tuple[str, str]
    by_content: bool = False


def is_folder(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)  # noqa: PTH112 (Path raises on a long name)


def read_file(source: Source, languages: Sequence[str], presplit: bool, name: str = "The text") -> File:
    if isinstance(source, str | os.PathLike):
        file = File(str(source), read_blocks(Path(source), languages, presplit))
    else:
        file = File(name, [Block(text.strip()) for text in source])
    if not any(block.text for block in file.blocks):
        raise BicrawlError(f"{file.name} has no text. Check that it is the right one.")
    return file


def _languages(source: Source, expected: Sequence[str], *, mixed: bool) -> list[str]:
    """Those of a file or of a folder's first files, the commonest first."""
    judge, found = identifier(DEFAULT_PAIR), Counter[str | None]()
    folder = is_folder(source)
    for one in islice(files_under(Path(str(source))).values(), SAMPLE_FILES) if folder else [source]:
        try:
            file = read_file(one, expected, False)
        except BicrawlError:
            if not (folder or expected):
                raise
            continue
        if mixed:
            found += judge.letters((text, judge.guess(text)) for text in file.excerpts)
        else:
            found[judge.guess(file.sample)] += 1
    return [language for language, _ in found.most_common() if language]


def guess_pair(sources: Sequence[Source]) -> Pair:
    """The language of each of two sources, or the two of a single one."""
    each = 2 // len(sources)
    # A short file in a legacy encoding fits many, so the default pair's are tried first.
    for expected in ((DEFAULT_PAIR.src, DEFAULT_PAIR.tgt), ()):
        found = [code for source in sources for code in _languages(source, expected, mixed=each == 2)[:each]]
        if set(found) == set(expected) and expected:
            return DEFAULT_PAIR
    if len(found) == 2 and UNDETERMINED not in found:
        with suppress(BicrawlError):
            return Pair.parse("-".join(found))
    if len(set(found)) == 1 and UNDETERMINED not in found:
        raise BicrawlError(f"All of this text looks like {found[0]}. Give its translation too, or name --pair.")
    raise BicrawlError("Can't tell the two languages of these texts. Name them with --pair.")


class Matcher:
    """Reads files and pairs them. Of a folder, those that give nothing are kept with the reason."""

    def __init__(self, lexicon: Lexicon, presplit: bool = False) -> None:
        self.lexicon, self.pair, self.presplit = lexicon, lexicon.pair, presplit
        self.languages, self.judge = (self.pair.src, self.pair.tgt), identifier(self.pair)
        self.unreadable: dict[Path, str] = {}
        self.unpaired: dict[Path, str] = {}

    def texts(self, *sources: Source) -> Twins:
        """Of two files or lists of paragraphs, or of one that holds both languages."""
        names = ("The first text", "The second text") if len(sources) == 2 else ("The text",)
        files = [read_file(one, self.languages, self.presplit, name) for one, name in zip(sources, names, strict=True)]
        if twins := self._in_order(*files) if len(files) == 2 else self._taken_apart(files[0]):
            return twins
        raise BicrawlError(f"{files[0].name} doesn't hold both languages of {self.pair}. Name its translation too.")

    def read(self, paths: Iterable[Path]) -> dict[Path, File]:
        files = {}
        for path in paths:
            try:
                files[path] = read_file(path, self.languages, self.presplit)
            except BicrawlError as error:
                self.unreadable[path] = str(error)
        return files

    def two_folders(self, ours: dict[Path, Path], theirs: dict[Path, Path]) -> dict[Path, Twins]:
        """Each folder has one language, and gives its files by their relative names. Twins go by the first's file."""
        return self._paired(self.read(ours.values()), self.read(theirs.values()), namesakes(ours, theirs, self.pair))

    def one_folder(self, names: dict[Path, Path], files: dict[Path, File]) -> dict[Path, Twins]:
        """A file may be in either language, or in both."""
        mixed = {path: twins for path, file in files.items() if (twins := self._taken_apart(file))}
        shares = aligned_shares([(twins.src, twins.tgt) for twins in mixed.values()], self.lexicon)
        # A text that only quotes the other language has halves too, but they don't align.
        found = {path: mixed[path] for path, share in zip(mixed, shares, strict=True) if share >= LEAST_SHARE}
        sides: dict[str | None, dict[Path, File]] = {language: {} for language in self.languages}
        for path, file in files.items():
            if path not in found:
                sides.setdefault(self.judge.language(file.sample), {})[path] = file
        left, right = (sides.pop(language) for language in self.languages)
        for path in (path for side in sides.values() for path in side):
            self.unpaired[path] = f"{path} is in neither language of {self.pair}."
        ours, theirs = ({name: path for name, path in names.items() if path in side} for side in (left, right))
        return found | self._paired(left, right, namesakes(ours, theirs, self.pair))

    def _taken_apart(self, file: File) -> Twins | None:
        languages = self.judge.languages([block.text for block in file.blocks])
        # A passage's target has no other use here, so it carries the block's number.
        passages = [
            Passage(block.text, block.kind, number, language)
            for number, (block, language) in enumerate(zip(file.blocks, languages, strict=True))
            if block.text
        ]
        if not (sides := halves(passages, self.judge)):
            return None

        def text(language: str) -> Text:
            blocks = [Block("")] * len(file.blocks)
            for passage in sides[language]:
                blocks[passage.target] = Block(passage.text, passage.kind)
            return prepare(blocks, language, self.presplit)

        return Twins(text(self.pair.src), text(self.pair.tgt), (file.name, file.name))

    def _paired(
        self, left: dict[Path, File], right: dict[Path, File], alike: Iterable[tuple[Path, Path]]
    ) -> dict[Path, Twins]:
        found = {}
        for ours, theirs in alike:
            if ours in left and theirs in right:
                try:
                    found[ours] = self._in_order(left.pop(ours), right.pop(theirs))
                except BicrawlError as error:
                    self.unpaired |= dict.fromkeys((ours, theirs), str(error))
        for ours, theirs, twins in self._by_content(left, right) if left and right else ():
            del left[ours], right[theirs]
            found[ours] = twins
        self.unpaired |= {path: f"{path} has no namesake or translation." for path in (*left, *right)}
        return found

    def _language(self, files: Iterable[File]) -> str | None:
        """That of most of them."""
        guesses = Counter(self.judge.guess(file.sample) for file in islice(files, SAMPLE_FILES))
        return max(guesses, key=guesses.__getitem__, default=None)

    def _by_content(self, *sides: dict[Path, File]) -> list[tuple[Path, Path, Twins]]:
        left, right = (self._language(side.values()) for side in sides)
        turned = left != self.pair.src and right != self.pair.tgt and (left == self.pair.tgt or right == self.pair.src)
        step = -1 if turned else 1
        paths = [list(side) for side in sides[::step]]
        src, tgt = (
            [prepare(file.blocks, language, self.presplit) for file in side.values()]
            for side, language in zip(sides[::step], self.languages, strict=True)
        )
        found = []
        for i, j in by_content(src, tgt, self.lexicon):
            ours, theirs = (paths[0][i], paths[1][j])[::step]
            found.append((ours, theirs, Twins(src[i], tgt[j], (str(paths[0][i]), str(paths[1][j])), by_content=True)))
        return found

    def _in_order(self, left: File, right: File) -> Twins:
        pair, found = self.pair, [self.judge.language(file.sample) for file in (left, right)]
        if found == [pair.tgt, pair.src]:
            left, right = right, left
        # Only a script is sure enough to refuse by: langid confuses related languages.
        elif self.judge.by_script and None not in found:
            for file, language in zip((left, right), found, strict=True):
                if language not in self.languages:
                    raise BicrawlError(f"{file.name} is in neither language of {pair}. Name its language with --pair.")
            if found[0] == found[1]:
                raise BicrawlError(f"{left.name} and {right.name} both look like {found[0]}, not {pair}. Check --pair.")
        src, tgt = prepare(left.blocks, pair.src, self.presplit), prepare(right.blocks, pair.tgt, self.presplit)
        return Twins(src, tgt, (left.name, right.name))
