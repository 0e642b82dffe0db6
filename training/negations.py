"""Learning each language's words of negation: those that hardly occur unless the English sentence is negated."""

import json
from collections import Counter
from pathlib import Path

from bicrawl_lib.alignment.lexicon.shipped import PIVOT
from bicrawl_lib.alignment.model.terms import NEGATIONS
from bicrawl_lib.lang.words import words
from training.parallel import Lines, every_corpus

ENGLISH = "not no never none nothing nobody neither nor without unable"
# A word counts if it stands in so many negated sentences that no earlier word explains, and in so few others.
FEWEST = 4
PRECISION = 0.7


def _learn(lines: Lines, language: str, english: set[str]) -> tuple[list[str], float]:
    """The words, and the share of negated sentences that have one."""
    sentences = [(set(words(own, language)), not english.isdisjoint(words(other, PIVOT))) for own, other in lines]
    elsewhere = Counter(word for found, negated in sentences if not negated for word in found)
    left = every = [found for found, negated in sentences if negated]
    chosen: list[str] = []
    while True:
        counts = Counter(word for found in left for word in found)
        likely = [(n, word) for word, n in counts.items() if n >= max(FEWEST, PRECISION * (n + elsewhere[word] + 1))]
        if not likely:
            return chosen, round(1 - len(left) / max(len(every), 1), 2)
        chosen.append(max(likely)[1])
        left = [found for found in left if chosen[-1] not in found]


def write_negations(shared: Path) -> None:
    """Write the words of every language that shows any."""
    english = set(words(ENGLISH, PIVOT))
    learned = {language: _learn(lines, language, english) for language, lines in every_corpus(shared).items()}
    table = {language: found for language, found in learned.items() if found[0]} | {PIVOT: (sorted(english), 0.95)}
    NEGATIONS.write_text(json.dumps(table, ensure_ascii=False, sort_keys=True) + "\n", encoding="utf-8")
