"""Strict F1 and calibration of alignments with known answers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from bicrawl_lib.alignment.aligner import Group, Text, prepare
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.standalone.align import MIN_SCORE

Answer = dict[str, Any]
"""A document of an alignment set: see `sources.aligned`."""
Lines = tuple[tuple[int, ...], tuple[int, ...]]

SCORE_BANDS = (0.0, 0.2, 0.5, 0.7, 0.85, 0.95, 0.99, 1.001)


def texts_of(documents: Sequence[Answer], pair: Pair) -> list[tuple[Text, Text]]:
    """The documents of an alignment set, ready to align."""

    def text(lines: list[str], language: str) -> Text:
        return prepare([Block(line) for line in lines], language, presplit=True)

    return [(text(document["src"], pair.src), text(document["tgt"], pair.tgt)) for document in documents]


def _right(document: Answer) -> set[Lines]:
    return {(tuple(sorted(src)), tuple(sorted(tgt))) for src, tgt in document["beads"] if src and tgt}


def _with_lone_lines(pairs: set[Lines], document: Answer) -> set[Lines]:
    src = set(range(len(document["src"]))).difference(*(lines for lines, _ in pairs))
    tgt = set(range(len(document["tgt"]))).difference(*(lines for _, lines in pairs))
    return pairs | {((n,), ()) for n in src} | {((), (n,)) for n in tgt}


def strict_f1(documents: Sequence[Answer], found: Sequence[Sequence[Group]]) -> float:
    """F1 of what `bicrawl align` would print. A group must match exactly, and a lone line is a group."""
    shared = total = 0
    for document, groups in zip(documents, found, strict=True):
        said = _with_lone_lines({(tuple(g.src), tuple(g.tgt)) for g in groups if g.score >= MIN_SCORE}, document)
        wanted = _with_lone_lines(_right(document), document)
        shared, total = shared + len(said & wanted), total + len(said) + len(wanted)
    return 2 * shared / total


def outcomes(documents: Sequence[Answer], found: Sequence[Sequence[Group]]) -> list[tuple[float, bool]]:
    """The score of each group, and whether it is right."""
    return [
        (group.score, (tuple(group.src), tuple(group.tgt)) in right)
        for right, groups in zip(map(_right, documents), found, strict=True)
        for group in groups
    ]


def calibration(scored: Sequence[tuple[float, bool]]) -> str:
    """A table of how often the groups in each band of scores are right."""
    rows = ["score        pairs  mean score  right"]
    for low, high in pairwise(SCORE_BANDS):
        if band := [(score, right) for score, right in scored if low <= score < high]:
            mean, right = (sum(column) / len(band) for column in zip(*band, strict=True))
            rows.append(f"{low:.2f}-{high:.2f} {len(band):8} {mean:11.3f} {right:6.3f}")
    return "\n".join(rows)
