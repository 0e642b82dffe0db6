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
from bicrawl_lib.extract.bilingual_files import Bilingual, NotBilingual, Row, keyed_texts
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.files import read_blocks
from bicrawl_lib.extract.pdf_origins import Origins
from bicrawl_lib.extract.table_columns import Key, any_language, main_language
from bicrawl_lib.lang.identify import identifier
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.pairing.main_text import Passage
from bicrawl_lib.pairing.mixed_pages import halves
from bicrawl_lib.standalone.file_matching import LEAST_SHARE, aligned_shares, by_content, files_under, namesakes

Source = str | os.PathLike[str] | Sequence[str]

# Blocks, spread over a file, that its language is judged by.
SAMPLE_BLOCKS = 40
SAMPLE_FILES = 15
# A memory is held whole, at about 2 KB for each.
MOST_UNITS = 1_000_000
DEFAULT_PAIR = Pair("zh", "en")


class File(NamedTuple):
    name: str
    blocks: list[Block]
    keys: list[Key] | None = None
    """Of each block, in a file of a program's messages."""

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
    units: list[Row] | None = None
    """The rows, where the files say which text translates which. Each is a block of both texts."""

    @classmethod
    def of_units(cls, units: list[Row], files: tuple[str, str]) -> "Twins":
        def text(side: int) -> Text:
            found = {number: " ".join(str(unit[side]).split()) for number, unit in enumerate(units)}
            numbers = [number for number in found if found[number] and not units[number].malformed]
            return Text([found[number] for number in numbers], [[]] * len(numbers), numbers, ["p"] * len(numbers))

        return cls(text(0), text(1), files, units=units)


def is_folder(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)  # noqa: PTH112 (Path raises on a long name)


def read_file(
    source: Source, languages: Sequence[str], presplit: bool, name: str = "The text", ocr: Sequence[Pair] = ()
) -> File:
    if isinstance(source, str | os.PathLike):
        if os.path.isfile(source) and (keyed := keyed_texts(Path(source), languages)) is not None:  # noqa: PTH113
            file = File(str(source), [Block(text) for text in keyed.values()], list(keyed))
        else:
            file = File(str(source), read_blocks(Path(source), languages, presplit, ocr))
    else:
        file = File(name, [Block(text.strip()) for text in source])
    if not any(block.text for block in file.blocks):
        raise BicrawlError(f"{file.name} has no text. Check that it is the right one.")
    return file


def memory_rows(path: Path, pair: Pair) -> list[Row] | None:
    """The rows of a memory or a table, if that is what the file is, and its sides are in the two languages."""
    try:
        rows = list(islice(Bilingual([path], pair).rows(), MOST_UNITS + 1))
    except NotBilingual:
        return None
    if len(rows) > MOST_UNITS:
        raise BicrawlError(f"{path} is over the limit of {MOST_UNITS:,} rows. Split it, or use `bicrawl clean`.")
    whole = [row for row in rows if row.src and row.tgt and row.src != row.tgt]
    sample, judge = whole[:: len(whole) // SAMPLE_BLOCKS + 1], identifier(pair)
    wrong = sum(judge.wrong_language(row.src, pair.src) or judge.wrong_language(row.tgt, pair.tgt) for row in sample)
    if 2 * wrong < len(sample):
        return [row for row in rows if row.src or row.tgt or row.malformed]
    return None


def _by_key(left: File, right: File) -> list[Row]:
    """Messages, if most keys are both files'. A place in an array is a key only where the arrays are alike."""
    ours, theirs = (dict(zip(file.keys or (), file.blocks, strict=False)) for file in (left, right))
    shared, lone = ours.keys() & theirs.keys(), ours.keys() ^ theirs.keys()
    if 2 * len(shared) <= min(len(ours), len(theirs)) or any(isinstance(step, int) for key in lone for step in key):
        return []
    sides = ((ours.get(key, Block("")).text, theirs.get(key, Block("")).text) for key in ours | theirs)
    return [Row(src, tgt, {}, left.name, number) for number, (src, tgt) in enumerate(sides, 1)]


def _languages(source: Source, expected: Sequence[str], *, mixed: bool) -> list[str]:
    """Those of a file or of a folder's first files, the commonest first."""
    found = Counter[str | None]()
    folder = is_folder(source)
    for one in islice(files_under(Path(str(source))).values(), SAMPLE_FILES) if folder else [source]:
        try:
            file = read_file(one, expected, False)
        except BicrawlError:
            if not (folder or expected):
                raise
            continue
        if mixed:
            for text in file.excerpts:
                found[any_language(text)] += len(text.encode())
        else:
            found[main_language(file.excerpts)] += 1
    return [language for language, _ in found.most_common() if language]


def guess_pair(sources: Sequence[Source]) -> Pair:
    """The language of each of two sources, or the two of a single one."""
    each = 2 // len(sources)
    if each == 2 and isinstance(sources[0], str | os.PathLike):
        path = Path(sources[0])
        for one in islice(files_under(path).values(), SAMPLE_FILES) if is_folder(path) else [path]:
            with suppress(BicrawlError):
                return Bilingual([one]).pair
    # A short file in a legacy encoding fits many, so the default pair's are tried first.
    for expected in ((DEFAULT_PAIR.src, DEFAULT_PAIR.tgt), ()):
        found = [code for source in sources for code in _languages(source, expected, mixed=each == 2)[:each]]
        if set(found) == set(expected) and expected:
            return DEFAULT_PAIR
    if len(found) == 2:
        with suppress(BicrawlError):
            return Pair.parse("-".join(found))
    if len(set(found)) == 1:
        raise BicrawlError(f"All of this text looks like {found[0]}. Give its translation too, or name --pair.")
    raise BicrawlError("Can't tell the two languages of these texts. Name them with --pair.")


class Matcher:
    """Reads files and pairs them. Of a folder, those that give nothing are kept with the reason."""

    def __init__(self, lexicon: Lexicon, presplit: bool = False) -> None:
        self.lexicon, self.pair, self.presplit = lexicon, lexicon.pair, presplit
        self.languages, self.judge = (self.pair.src, self.pair.tgt), identifier(self.pair)
        self.unreadable: dict[Path, str] = {}
        self.unpaired: dict[Path, str] = {}
        self.scans: dict[str, Origins] = {}  # by the file's name

    def _file(self, source: Source, name: str = "The text") -> File:
        file = read_file(source, self.languages, self.presplit, name, [self.pair])
        if any(block.sure is not None for block in file.blocks):
            self.scans[file.name] = Origins(file.blocks)
        return file

    def texts(self, *sources: Source) -> Twins:
        """Of two files or lists of paragraphs, or of one that holds both languages."""
        alone = len(sources) == 1 and isinstance(sources[0], str | os.PathLike)
        if alone and (twins := self._memory(Path(str(sources[0])))):
            return twins
        names = ("The first text", "The second text") if len(sources) == 2 else ("The text",)
        files = [self._file(one, name) for one, name in zip(sources, names, strict=True)]
        if twins := self._in_order(*files) if len(files) == 2 else self._taken_apart(files[0]):
            return twins
        raise BicrawlError(f"{files[0].name} doesn't hold both languages of {self.pair}. Name its translation too.")

    def _memory(self, path: Path) -> Twins | None:
        rows = memory_rows(path, self.pair)
        return Twins.of_units(rows, (str(path), str(path))) if rows else None

    def _read(self, paths: Iterable[Path], memories: dict[Path, Twins]) -> dict[Path, File]:
        """The documents. Bilingual files go to `memories`."""
        files = {}
        for path in paths:
            try:
                if twins := self._memory(path):
                    memories[path] = twins
                else:
                    files[path] = self._file(path)
            except BicrawlError as error:
                self.unreadable[path] = str(error)
        return files

    def two_folders(self, ours: dict[Path, Path], theirs: dict[Path, Path]) -> dict[Path, Twins]:
        """Each folder has one language, and gives its files by their relative names. Twins go by the first's file."""
        found: dict[Path, Twins] = {}
        left, right = (self._read(names.values(), found) for names in (ours, theirs))
        return found | self._paired(left, right, namesakes(ours, theirs, self.pair))

    def one_folder(self, names: dict[Path, Path]) -> dict[Path, Twins]:
        """A file may be in either language, or in both."""
        found: dict[Path, Twins] = {}
        files = self._read(names.values(), found)
        mixed = {path: twins for path, file in files.items() if (twins := self._taken_apart(file))}
        shares = aligned_shares([(twins.src, twins.tgt) for twins in mixed.values()], self.lexicon)
        # A text that only quotes the other language has halves too, but they don't align.
        found |= {path: mixed[path] for path, share in zip(mixed, shares, strict=True) if share >= LEAST_SHARE}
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
        if units := _by_key(left, right):
            return Twins.of_units(units, (left.name, right.name))
        src, tgt = prepare(left.blocks, pair.src, self.presplit), prepare(right.blocks, pair.tgt, self.presplit)
        return Twins(src, tgt, (left.name, right.name))
