"""Aligning a user's own files, folders or texts: what `bicrawl align` and `bicrawl_lib.align` do."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.alignment.aligned_document import trimmed_pair
from bicrawl_lib.alignment.aligner import Group, Text, align_and_learn
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.cleaning.filters import reason_to_drop
from bicrawl_lib.cleaning.judging import Judge, Verdict, check_score
from bicrawl_lib.cleaning.reasons import Reason
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.pdf_origins import DOUBTFUL, Origins, worst
from bicrawl_lib.lang.languages import Pair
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
    ocr: str = ""
    """`sure` or `doubtful` if a side was read by OCR."""


class Document(NamedTuple):
    name: str
    src: Text
    tgt: Text
    groups: list[Group]
    scans: Sequence[Origins | None] = (None, None)

    def ocr(self, group: Group, pair: Pair) -> str:
        if not any(self.scans):
            return ""
        sides = zip(self.scans, trimmed_pair(self.src, self.tgt, group, pair), strict=True)
        return worst(*(scan.of(text) for scan, text in sides if scan))


class Aligned(NamedTuple):
    pair: Pair
    documents: list[Document]
    skipped: int  # files
    presplit: bool
    doubtful: int = 0  # pairs that were left out for it

    def unpaired(self) -> tuple[int, int]:
        """How many sentences of each language are in no pair."""
        return (
            sum(len(src) - sum(len(group.src) for group in groups) for _, src, _, groups, _ in self.documents),
            sum(len(tgt) - sum(len(group.tgt) for group in groups) for _, _, tgt, groups, _ in self.documents),
        )

    def pairs(self) -> list[AlignedPair]:
        return [
            AlignedPair(
                name,
                [left.blocks[i] if self.presplit else i for i in group.src],
                [right.blocks[j] if self.presplit else j for j in group.tgt],
                *trimmed_pair(left, right, group, self.pair),
                group.score,
                document.ocr(group, self.pair),
            )
            for document in self.documents
            for name, left, right, groups, _ in [document]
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
    all_ocr: bool = False,
) -> list[AlignedPair]:
    """Align two files, two folders, or two lists of paragraphs, given in either order; or one with both languages.

    In the result, `src` is the first language of `pair`, which is taken from the texts if it is left out. With
    `presplit`, each line or list item is one sentence and `src_lines` and `tgt_lines` count lines from 0; without it
    they count sentences. `all_ocr` also takes the sentences of a scan that OCR may have misread. Raises `BicrawlError`
    for input that can't be used.
    """
    return align_documents(src, tgt, pair, presplit, Path(word_list) if word_list else None, min_score, all_ocr).pairs()


def align_documents(
    src: Source,
    tgt: Source | None,
    pair: str | None,
    presplit: bool,
    word_list: Path | None,
    min_score: float,
    all_ocr: bool = False,
) -> Aligned:
    check_score(min_score)
    sources = [src] if tgt is None else [src, tgt]
    folders = [Path(str(source)) for source in sources if is_folder(source)]
    if 0 < len(folders) < len(sources):
        other = next(one if isinstance(one, str | os.PathLike) else "the text" for one in sources if not is_folder(one))
        raise BicrawlError(f"{folders[0]} is a folder and {other} is not. Give two files or two folders.")
    languages = guess_pair(sources) if pair is None else Pair.parse(pair)
    matcher = Matcher(Lexicon.load(languages, word_list=word_list), presplit)
    name = next((Path(source).name for source in sources if isinstance(source, str | os.PathLike)), "")
    twins = _in_folders(matcher, folders) if folders else {name: matcher.texts(*sources)}
    documents = [
        Document(
            name,
            both.src,
            both.tgt,
            [group for group in groups if group.score >= min_score],
            [*map(matcher.scans.get, both.files)],
        )
        for (name, both), groups in zip(twins.items(), groups_of(list(twins.values()), matcher.lexicon), strict=True)
    ]
    found = sum(len(document.groups) for document in documents)
    for document in () if all_ocr else documents:
        document.groups[:] = [group for group in document.groups if document.ocr(group, languages) != DOUBTFUL]
    doubtful = found - sum(len(document.groups) for document in documents)
    for row in (row for both in twins.values() for row in both.units or () if row.malformed):
        log.warning("Malformed: line %s of %s", row.line, row.file)
    return Aligned(languages, documents, len(matcher.unreadable | matcher.unpaired), presplit, doubtful)


def groups_of(twins: Sequence[Twins], lexicon: Lexicon) -> list[list[Group]]:
    """Without the sentences that were left untranslated, or could not be read."""
    found = iter(align_and_learn([(both.src, both.tgt) for both in twins if both.units is None], lexicon))
    return [
        [group for group in next(found) if not _is_unfit(both, group, lexicon.pair)]
        if both.units is None
        else [group for group, verdict in judged_units(both, lexicon) if not verdict.reason]
        for both in twins
    ]


def judged_units(twins: Twins, lexicon: Lexicon) -> list[tuple[Group, Verdict]]:
    """The units that have both texts."""
    places = {block: j for j, block in enumerate(twins.tgt.blocks)}
    both = [(i, places[block]) for i, block in enumerate(twins.src.blocks) if block in places]
    pairs = [(twins.src.sentences[i], twins.tgt.sentences[j]) for i, j in both]
    verdicts = Judge.of_all(lexicon, pairs).verdicts(pairs)
    return [
        (Group(range(i, i + 1), range(j, j + 1), its.score), its) for (i, j), its in zip(both, verdicts, strict=True)
    ]


def _is_unfit(twins: Twins, group: Group, pair: Pair) -> bool:
    """The filters are asked only about sides that share most of their words, since they would double the time."""
    src = " ".join(twins.src.sentences[group.src.start : group.src.stop])
    tgt = " ".join(twins.tgt.sentences[group.tgt.start : group.tgt.stop])
    if "\ufffd" in src + tgt:
        return True
    words = src.lower().split()
    alike = 2 * len(set(words).intersection(tgt.lower().split())) > len(set(words))
    return alike and reason_to_drop(src, tgt, pair) in (Reason.COPY, Reason.WRONG_LANGUAGE)


def _in_folders(matcher: Matcher, folders: list[Path]) -> dict[str, Twins]:
    first, *others = map(files_under, folders)
    found = matcher.two_folders(first, *others) if others else matcher.one_folder(first)
    for twins in found.values():
        if twins.by_content:
            log.warning("Matched by content: %s and %s", *twins.files)
    for reason in dict.fromkeys((matcher.unreadable | matcher.unpaired).values()):
        log.warning("Skipped: %s", reason)
    if not found:
        raise BicrawlError(f"No file in {folders[0]} has a translation in {folders[-1]}. Check the files, and --pair.")
    names = {path: name for name, path in first.items()}
    return {names.get(path, path).as_posix(): found[path] for path in sorted(found)}
