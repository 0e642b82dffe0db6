"""Fits the classifier that recognises translated pages, on small sites made up from public parallel text."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from bicrawl_lib.alignment.lexicon.translations import Lexicon, learn
from bicrawl_lib.lang.languages import Pair, join
from bicrawl_lib.lang.words import words
from bicrawl_lib.pairing import recognition
from bicrawl_lib.pairing.recognition import Case, Features
from training import parallel, training_sets
from training.documents import Bead
from training.synthetic_sites import Line, MadeSite

# A site for each pair with its shipped words, and one with none, or with those that a few pairs have taught.
PAIRS = "ar-en fr-en ha-en hi-en km-en my-en ru-en sw-en ta-en fr-ru ar-hi fr-ha"
PAIRS_SEEN = (0, 0, 60, 300)
SITE_SIZES = (4, 6, 10, 15, 20, 30, 40, 50)
# Made-up pages are tidier than real ones. A firm penalty keeps any one feature from deciding alone.
PENALTY = 0.3
# A stranger that is wrongly paired costs more than one that is missed: there are many more strangers.
# Among pages that their site names as twins it is the other way round.
COST_OF_A_FALSE_PAIR: dict[Case, float] = {"named": 0.5, "unnamed": 1.0, "one page": 2.0}
# Strangers pair in two ways: all of their text aligns, whatever their rivals, or a part does, and they have no rival.
BLIND_TO = [("lead over rivals", "aligned, and with no other page"), ("aligned wholly",)]
START = {
    "bias": -8.0,
    "aligned wholly": 8.0,
    "aligned, of the more covered": 4.0,
    "aligned, and with no other page": 8.0,
}


def _lines(beads: Iterable[Bead], pair: Pair) -> list[Line]:
    return [(join(src, pair.src), join(tgt, pair.tgt)) for src, tgt in beads if src and tgt]


def _sites(shared: Path, chance: random.Random) -> Iterator[MadeSite]:
    """No site's lexicon has seen its text."""
    for number, name in enumerate(PAIRS.split()):
        source = training_sets.article_source(shared, name)
        pair, seen = source.lexicon.pair, PAIRS_SEEN[number % len(PAIRS_SEEN)]
        lines, headings = parallel.articles(shared, pair), _lines(source.headings, pair)
        learned = learn((words(src, pair.src), words(tgt, pair.tgt)) for src, tgt in lines[len(lines) - seen :])
        for lexicon in (source.lexicon, Lexicon(pair, rows=learned)):
            yield MadeSite(lines[: len(lines) - seen], headings if len(headings) > 50 else [], lexicon, chance)
    # Novels are translated loosely, as many real pages are.
    for documents in training_sets.books(shared).values():
        lines = _lines(chain.from_iterable(documents), training_sets.BOOK_PAIR)
        for lexicon in (Lexicon.load(training_sets.BOOK_PAIR), Lexicon.distilled(training_sets.BOOK_PAIR)):
            yield MadeSite(lines, [], lexicon, chance)


def _fit(examples: Sequence[tuple[Features, bool]], case: Case) -> list[Features]:
    names = [name for name in examples[0][0] if name != "letters"]
    x = np.array([[features[name] for name in names] for features, _ in examples])
    y = np.array([right for _, right in examples], dtype=float)
    cost = np.where(y, 1, COST_OF_A_FALSE_PAIR[case])
    penalty = np.array([PENALTY * (name != "bias") for name in names])
    ways = BLIND_TO if case == "unnamed" else [()]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        w = flat.reshape(len(ways), -1)
        each = w @ x.T
        odds = np.logaddexp.reduce(each)
        value = cost @ (np.logaddexp(0, odds) - y * odds) + (penalty * w**2).sum() / 2
        return float(value), ((np.exp(each - odds) * cost * (expit(odds) - y)) @ x + penalty * w).ravel()

    # Every feature speaks for a pair, so a negative weight could only be an accident of the made-up pages.
    bounds = [(None, None) if name == "bias" else (0, 0 if name in blind else None) for blind in ways for name in names]
    # From all zeros, one way may take over the other's examples and leave it nothing to learn.
    start = [START.get(name, 0) * (name not in blind) for blind in ways for name in names]
    fitted = minimize(loss, np.array(start), jac=True, bounds=bounds).x.reshape(len(ways), -1).round(3)
    return [{name: weight for name, weight in zip(names, way, strict=True) if weight} for way in fitted.tolist()]


Examples = dict[tuple[Case, str], list[tuple[Features, bool]]]


def measure(shared: Path) -> Examples:
    chance = random.Random(0)
    examples: Examples = defaultdict(list)
    for site in _sites(shared, chance):
        lexicon = site.sketcher.lexicon
        for size in SITE_SIZES:
            site.redesign()
            made = [*site.pairs(size), *site.single_pages(6)]
            measured = recognition.examine([trial for trial, _ in made], lexicon)
            for (trial, right), (features, _) in zip(made, measured, strict=True):
                if recognition.has_enough_text(trial, features):
                    examples[trial.case, recognition.model_name(trial.case, lexicon)].append((features, right))
    return examples


def write_weights(shared: Path) -> None:
    examples = measure(shared)
    for (case, model), found in examples.items():
        weights = _fit(found[::2], case)
        hits = [(recognition.odds_of(features, weights) > 0) == right for features, right in found[1::2]]
        print(f"pages, {model}: {np.mean(hits):.3f} right on {len(hits)} held-out examples")
    fitted = {model: _fit(found, case) for (case, model), found in examples.items()}
    recognition.WEIGHTS.write_text(json.dumps(fitted, indent=1) + "\n")
