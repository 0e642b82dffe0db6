"""Parallel sentences of any two languages, for the aligner's samples."""

from collections import defaultdict
from itertools import compress
from pathlib import Path

import numpy as np

from bicrawl_lib.alignment.lexicon.shipped import PIVOT
from bicrawl_lib.lang.languages import Pair
from training import sources

Lines = list[tuple[str, str]]

# A stretch has slipped if, of so many lines, so many have a log ratio of lengths this far from the usual.
WINDOW = 41
MOST_UNEVEN = 7
UNEVEN = 0.45


def _in_step(lines: Lines) -> Lines:
    """Without the stretches where one side has slipped against the other, as some 300 lines of the French have."""
    ratio = np.log([(len(own) + 20) / (len(english) + 20) for own, english in lines])
    uneven = np.abs(ratio - np.median(ratio)) > UNEVEN
    return list(compress(lines, np.convolve(uneven, np.ones(WINDOW), "same") < MOST_UNEVEN))


def articles(shared: Path, pair: Pair) -> Lines:
    """TICO-19, in order. Every language has the same sentences, so any two can be set side by side."""
    lines = _in_step(sources.parallel(shared, "tico19", pair.src))
    if pair.tgt == PIVOT:
        return lines
    other = {english: own for own, english in articles(shared, Pair(pair.tgt, PIVOT))}
    return [(own, other[english]) for own, english in lines if english in other]


def every_corpus(shared: Path) -> dict[str, Lines]:
    """All that there is for each language, beside its English."""
    lines = defaultdict(list, {language: list(found) for language, found in sources.tatoeba(shared).items()})
    for path in sorted((shared / "data" / "parallel").glob(f"*.??-{PIVOT}.tsv.xz")):
        name, pair = path.name.split(".")[:2]
        lines[pair[:2]] += sources.parallel(shared, name, pair[:2])
    return dict(lines)
