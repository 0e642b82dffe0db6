"""Aligning a user's own files, folders or texts: what `bicrawl align` and `bicrawl_lib.align` do."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.mining.aligner import align_and_learn, prepare
from bicrawl_lib.mining.lexicon import Lexicon
from bicrawl_lib.text.blocks import Block
from bicrawl_lib.text.files import read_blocks
from bicrawl_lib.text.identify import identifier
from bicrawl_lib.text.languages import Pair, join

log = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Sequence[str]

# Keeps nearly every right pair and leaves unrelated texts next to none: see docs/alignment.md.
MIN_SCORE = 0.2
# Blocks, spread over a file, that its language is judged by.
SAMPLE_BLOCKS = 40


class AlignedPair(NamedTuple):
    """A sentence, or a few, with the translation."""

    doc: str
    src_lines: list[int]
    tgt_lines: list[int]
    src: str
    tgt: str
    score: float


class _File(NamedTuple):
    name: str
    blocks: list[Block]


def align(
    src: Source,
    tgt: Source,
    pair: str = "zh-en",
    *,
    presplit: bool = False,
    word_list: str | os.PathLike[str] | None = None,
    min_score: float = MIN_SCORE,
) -> list[AlignedPair]:
    """Align two files, two folders by file name, or two lists of paragraphs, given in either order.

    In the result, `src` is the first language of `pair`. With `presplit`, each line or list item is one sentence
    and `src_lines` and `tgt_lines` count lines from 0; without it they count sentences. Raises `BicrawlError`
    for input that can't be used.
    """
    languages = Pair.parse(pair)
    lexicon = Lexicon.load(languages, word_list=Path(word_list) if word_list else None)
    documents = _read(src, tgt, languages, presplit)
    texts = [(prepare(a, languages.src, presplit), prepare(b, languages.tgt, presplit)) for a, b in documents.values()]
    return [
        AlignedPair(
            name,
            [left.blocks[i] if presplit else i for i in group.src],
            [right.blocks[j] if presplit else j for j in group.tgt],
            join((left.sentences[i] for i in group.src), languages.src),
            join((right.sentences[j] for j in group.tgt), languages.tgt),
            group.score,
        )
        for name, (left, right), groups in zip(documents, texts, align_and_learn(texts, lexicon), strict=True)
        for group in groups
        if group.score >= min_score
    ]


def _read(src: Source, tgt: Source, pair: Pair, presplit: bool) -> dict[str, tuple[list[Block], list[Block]]]:
    """The blocks of each document by its name, in the pair's order."""

    def read(source: Source, name: str = "") -> _File:
        if not isinstance(source, str | os.PathLike):
            return _File(name, [Block(text.strip()) for text in source])
        return _File(str(source), read_blocks(Path(source), (pair.src, pair.tgt), presplit))

    paths = [Path(source) for source in (src, tgt) if isinstance(source, str | os.PathLike)]
    folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112 (Path.is_dir raises on a long name)
    if not folders:
        return {
            paths[0].name if paths else "": _in_order(read(src, "The first text"), read(tgt, "The second text"), pair)
        }
    if len(folders) == 1:
        other = next((path for path in paths if path not in folders), "the other text")
        raise BicrawlError(f"{folders[0]} is a folder and {other} is not. Give two files or two folders.")
    documents = {}
    for left, right in _namesakes(folders[0], folders[1], pair):
        try:
            documents[left.relative_to(folders[0]).as_posix()] = _in_order(read(left), read(right), pair)
        except BicrawlError as error:
            log.warning("Skipped: %s", error)
    if not documents:
        raise BicrawlError(f"No pair of files in {folders[0]} and {folders[1]} could be used. See the reasons above.")
    return documents


def _in_order(left: _File, right: _File, pair: Pair) -> tuple[list[Block], list[Block]]:
    judge = identifier(pair)
    found = []
    for file in (left, right):
        texts = [block.text for block in file.blocks if block.text]
        if not texts:
            raise BicrawlError(f"{file.name} has no text. Check that it is the right one.")
        found.append(judge.language(" ".join(text[:200] for text in texts[:: len(texts) // SAMPLE_BLOCKS + 1])))
    if found == [pair.tgt, pair.src]:
        return right.blocks, left.blocks
    # Only a script is sure enough to refuse by: langid confuses related languages.
    if judge.by_script and None not in found:
        for file, language in zip((left, right), found, strict=True):
            if language not in (pair.src, pair.tgt):
                raise BicrawlError(f"{file.name} is in neither language of {pair}. Name its language with --pair.")
        if found[0] == found[1]:
            raise BicrawlError(f"{left.name} and {right.name} both look like {found[0]}, not {pair}. Check --pair.")
    return left.blocks, right.blocks


def _namesakes(left: Path, right: Path, pair: Pair) -> list[tuple[Path, Path]]:
    """Files of one name; then files whose names differ only in case, extension or a language mark."""
    mark = re.compile(rf"(?<![a-z])(?:{pair.src}|{pair.tgt})(?:[-_](?:cn|tw|hk|kh|us|gb|han[st]))?(?![a-z])")
    files = [_files(folder) for folder in (left, right)]
    pairs = [(files[0].pop(name), files[1].pop(name)) for name in sorted(files[0].keys() & files[1].keys())]
    loose: dict[tuple[str, ...], tuple[list[Path], list[Path]]] = {}
    for side, rest in enumerate(files):
        for name, path in rest.items():
            key = tuple(re.findall(r"[^\W_]+", mark.sub("", str(name.with_suffix("")).lower())))
            loose.setdefault(key, ([], []))[side].append(path)
    single = []
    for ours, theirs in loose.values():
        if len(ours) == len(theirs) == 1:
            pairs.append((ours[0], theirs[0]))
        else:
            single += [*ours, *theirs]
    if not pairs:
        raise BicrawlError(f"No file in {left} has a namesake in {right}. Give each translation its original's name.")
    for path in single:
        log.warning("Skipped: %s has no namesake in the other folder.", path)
    return sorted(pairs)


def _files(folder: Path) -> dict[Path, Path]:
    """The files under a folder by their relative names, without hidden files and Word's lock files."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {name: folder / name for name in names if not any(part.startswith((".", "~$")) for part in name.parts)}
