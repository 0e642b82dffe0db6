"""The chance that a pair from a website says the same, wholly. Sites translate more freely than the training text."""

import json
from collections.abc import Sequence
from functools import cache

import numpy as np

from bicrawl_lib.alignment.arrays import Floats
from bicrawl_lib.alignment.lexicon.translations import DATA
from bicrawl_lib.alignment.model.network import Table, chance

WEIGHTS = DATA / "calibration.json"
# What tells of a partial pair on real sites, beyond the aligner's score. Each is a sum of the aligner's features.
SIGNS = {
    "the longer side lacks words that are translated elsewhere": ("longer side: missed, proven, share",),
    "the longer side has a long number of its own": ("longer side: long numbers missed",),
    "a word's translation stands elsewhere in the text": (
        "longer side: missed, in the text, worst word",
        "shorter side: missed, in the text, worst word",
    ),
    "a name stands elsewhere in the text": ("longer side: names missed, worst", "shorter side: names missed, worst"),
    "the shared words lie to one end": ("words shifted",),
    "the pairs nearby are exact": ("nearby: exact",),
}
# The labelled pairs all scored 0.2 or more, and say little of the worst. So log odds rise by no more than this.
MOST_RAISED = 0.8


def signs_in(table: Table) -> Floats:
    """A row for each group."""
    return np.array([sum(table.values[table.names.index(name)] for name in names) for names in SIGNS.values()]).T


def design(scores: Sequence[float], signs: Sequence[Sequence[float]]) -> Floats:
    """For each pair: 1, the log odds of the aligner's score, and its signs."""
    own = np.array(scores)
    return np.column_stack([np.ones(len(own)), np.log(own / (1 - own)), np.reshape(signs, (len(own), len(SIGNS)))])


@cache
def _shipped() -> Floats:
    return np.array(list(json.loads(WEIGHTS.read_bytes()).values()))


def calibrated(rows: Floats, weights: Floats | None = None) -> Floats:
    """The scores of rows that `design` made."""
    odds = (rows * (_shipped() if weights is None else weights)).sum(axis=1)
    return chance(np.minimum(odds, rows[:, 1] + MOST_RAISED)).round(3)
