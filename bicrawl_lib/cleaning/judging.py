"""The crawl's filters and a score, for sentence pairs that come ready aligned."""

from collections.abc import Sequence
from typing import NamedTuple

from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.alignment.score_without_context import Pairs, Scorer
from bicrawl_lib.cleaning import figures
from bicrawl_lib.cleaning.filters import reason_to_drop
from bicrawl_lib.cleaning.reasons import Reason
from bicrawl_lib.errors import BicrawlError

# Pairs that show a corpus's habits, and that words are learned from where none ship.
SAMPLE_PAIRS = 3000
# The score of a pair whose words agree and whose figures don't: 500 mg for 50 mg is a wrong translation.
OTHER_FIGURES = 0.3


class Verdict(NamedTuple):
    score: float
    """0 for a pair that a filter drops."""
    reason: Reason | None
    figures_disagree: bool = False


def check_score(least: float) -> None:
    if not 0 <= least <= 1:
        raise BicrawlError(f"The lowest score can't be {least}. Give a number from 0 to 1.")


class Judge:
    def __init__(self, lexicon: Lexicon, sample: Pairs, *, spread: bool = False) -> None:
        """Only a sample that is `spread` over its corpus shows how much of that is sound: many are sorted by score."""
        self.pair = lexicon.pair
        fit = [pair for pair in sample if not reason_to_drop(*pair, self.pair)]
        self._scorer = Scorer(lexicon, fit, spread=spread)

    @classmethod
    def of_all(cls, lexicon: Lexicon, pairs: Pairs) -> "Judge":
        return cls(lexicon, pairs[:: len(pairs) // SAMPLE_PAIRS + 1], spread=True)

    def verdicts(self, pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
        reasons = [reason_to_drop(src, tgt, self.pair) for src, tgt in pairs]
        scored = iter(self._scorer.scores([pair for pair, reason in zip(pairs, reasons, strict=True) if not reason]))
        return [
            Verdict(0.0, reason) if reason else self._scored(pair, *next(scored))
            for pair, reason in zip(pairs, reasons, strict=True)
        ]

    def _scored(self, pair: tuple[str, str], score: float, figures_missed: bool) -> Verdict:
        if score > OTHER_FIGURES and figures.disagree(*pair, self.pair):
            return Verdict(OTHER_FIGURES, None, True)
        return Verdict(score, None, figures_missed)
