"""Aligning a user's own files, folders or texts: what `bicrawl align` and `bicrawl_lib.align` do."""

import logging
import os
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.alignment.aligner import Group, Text, align_and_learn
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.languages import Pair, join
from bicrawl_lib.standalone.documents import Matcher, Source, Twins, guess_pair, is_folder
from bicrawl_lib.standalone.file_matching import files_under

log = logging.getLogger(__name__)

# Keeps nearly every right pair and leaves unrelated texts next to none: see docs/alignment.md.
MIN_SCORE = 0.2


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


def align(
    src: Source,
    tgt: Source | None = None,
    pair: str | None = None,
    *,
    presplit: bool = False,
    word_list: str | os.PathLike[str] | None = None,
    min_score: float = MIN_SCORE,
) -> list[AlignedPair]:
    """Align two files, two folders, or two lists of paragraphs, given in either order; or one with both languages.

    In the result, `src` is the first language of `pair`, which is taken from the texts if it is left out. With
    `presplit`, each line or list item is one sentence and `src_lines` and `tgt_lines` count lines from 0; without it
    they count sentences. Raises `BicrawlError` for input that can't be used.
    """
    return align_documents(src, tgt, pair, presplit, Path(word_list) if word_list else None, min_score).pairs()


def align_documents(
    src: Source, tgt: Source | None, pair: str | None, presplit: bool, word_list: Path | None, min_score: float
) -> Aligned:
    sources = [src] if tgt is None else [src, tgt]
    folders = [Path(str(source)) for source in sources if is_folder(source)]
    if 0 < len(folders) < len(sources):
        other = next(one if isinstance(one, str | os.PathLike) else "the text" for one in sources if not is_folder(one))
        raise BicrawlError(f"{folders[0]} is a folder and {other} is not. Give two files or two folders.")
    languages = guess_pair(sources) if pair is None else Pair.parse(pair)
    matcher = Matcher(Lexicon.load(languages, word_list=word_list), presplit)
    name = next((Path(source).name for source in sources if isinstance(source, str | os.PathLike)), "")
    twins = _in_folders(matcher, folders) if folders else {name: matcher.texts(*sources)}
    found = align_and_learn([(both.src, both.tgt) for both in twins.values()], matcher.lexicon)
    documents = [
        Document(name, both.src, both.tgt, [group for group in groups if group.score >= min_score])
        for (name, both), groups in zip(twins.items(), found, strict=True)
    ]
    return Aligned(languages, documents, len(matcher.unreadable | matcher.unpaired), presplit)


def _in_folders(matcher: Matcher, folders: list[Path]) -> dict[str, Twins]:
    first, *others = map(files_under, folders)
    found = matcher.two_folders(first, *others) if others else matcher.one_folder(first, matcher.read(first.values()))
    for twins in found.values():
        if twins.by_content:
            log.warning("Matched by content: %s and %s", *twins.files)
    for reason in dict.fromkeys((matcher.unreadable | matcher.unpaired).values()):
        log.warning("Skipped: %s", reason)
    if not found:
        raise BicrawlError(f"No file in {folders[0]} has a translation in {folders[-1]}. Check the files, and --pair.")
    return {path.relative_to(folders[0]).as_posix(): found[path] for path in sorted(found)}
