"""Finds what each glyph stands for, from its shape, what its font claims, and the glyphs that it stands between.

A font is a substitution cipher. Each glyph has a few candidates, and in each round every glyph is judged in its
contexts as the others are then believed. Belief firms up slowly, so that an early mistake can still be undone.
Scores are natural logarithms. `benchmarks/glyphs.py` gave the constants, on fonts that were left out.
"""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bicrawl_lib.extract.pdf.models import SPACE, Ints, Trigrams, shapes_of, trigrams_of
from bicrawl_lib.extract.pdf.shapes import Floats
from bicrawl_lib.lang.visual_order import HOOK, SCRIPTS

CANDIDATES = 24
CONTEXTS = 40  # For each glyph.
REACH = 3  # A context has so many glyphs on each side.
LONGEST = 6  # The tokens of a candidate that are looked at.
ROUNDS = 14
# A shape costs SHAPE_WEIGHT times the logarithm of its squared distance plus NOISE.
SHAPE_WEIGHT, NOISE = 14.0, 8.0
SAME_SHAPE = 6.0  # Nearer than this, a glyph is one of a known font.
HOPELESS = 24.0  # A candidate that costs this much more than the best is not tried.
FOREIGN = 5.0  # The cost of a Latin letter or digit that the font of another script doesn't claim to be one.
ALIKE, STANDING = 1.6, 2.0  # A claim at most so many times as far as the nearest shape gains so much in each context.
HOOK_DISTANCE = 165.0  # No font that we may learn from has this stroke, so any glyph is taken to be this far from it.
SILENT = 4.0  # The cost, in each context, of standing for nothing.
REPETITION = 0.8  # Contexts are not independent: n of them count as n to this power.

_PLAIN_PUNCTUATION = str.maketrans("“”‘’–—", "\"\"''--")


class Evidence(NamedTuple):
    """About each of the glyphs of a typeface."""

    points: Floats
    claims: Sequence[str | None]  # As visual text.
    trust: float  # The bonus for a claim.
    ruled_out: str = ""  # Letters that its language lacks.


class Solution(NamedTuple):
    labels: list[str]
    margins: Floats  # How far each label is ahead of the next best.
    fits: Floats  # The mean score of each glyph's tokens and the next two, less what is usual in the script.
    distances: Floats


class _Candidates:
    """For each glyph: its candidates, their tokens and their scores before the text is looked at."""

    def __init__(self, evidence: Evidence, script: str, known: Sequence[str]) -> None:
        shapes, model = shapes_of(script), trigrams_of(script)
        numbers = dict(shapes.numbers)
        for label in (*evidence.claims, *known, HOOK):
            if label is not None:
                numbers.setdefault(label, len(numbers))
        self.labels = list(numbers)
        distances = shapes.distances(evidence.points)
        if evidence.ruled_out:
            distances[:, [not set(label).isdisjoint(evidence.ruled_out) for label in shapes.labels]] = np.inf
        nearest = distances.min(axis=1, keepdims=True)
        distances = np.hstack([distances, np.full((len(distances), len(numbers) - len(shapes.labels)), np.inf)])
        if SCRIPTS[script].hooked and evidence.trust <= FOREIGN:
            distances[:, numbers[HOOK]] = HOOK_DISTANCE
        measured = distances.copy()
        # A plain stroke or a dot may match another font's by chance.
        same = (nearest < SAME_SHAPE) & (np.median(nearest) < SAME_SHAPE)
        for glyph, claim in enumerate(evidence.claims):
            # No font that we know may have this ligature, or draw this sign so.
            if claim is not None and evidence.trust > FOREIGN and not same[glyph, 0]:
                distances[glyph, numbers[claim]] = min(distances[glyph, numbers[claim]], 1.5 * nearest[glyph, 0])
        scores = -SHAPE_WEIGHT * np.log((distances + NOISE) / (nearest + NOISE))
        scores[:, foreign := [at for at in range(shapes.own, len(shapes.labels)) if self.labels[at].isalnum()]] -= (
            FOREIGN
        )
        for glyph, claim in enumerate(evidence.claims):
            if claim is not None:
                scores[glyph, numbers[claim]] += evidence.trust + FOREIGN * (numbers[claim] in foreign)
        self.choices = np.argsort(-scores, axis=1)[:, :CANDIDATES]
        self.scores = np.take_along_axis(scores, self.choices, axis=1)
        self.distances = np.take_along_axis(distances, self.choices, axis=1)
        claimed = (
            self.choices == np.array([numbers.get(claim, -1) if claim else -1 for claim in evidence.claims])[:, None]
        )
        # A claim that the shape bears out stands, unless the text is clearly against it.
        self.borne_out = claimed & (
            np.take_along_axis(measured, self.choices, axis=1) + NOISE < ALIKE * (nearest + NOISE)
        )
        if evidence.trust <= FOREIGN:  # Even a font that lies names its digits and punctuation rightly.
            self.borne_out &= np.array(
                [[unicodedata.category((claim or "a")[0])[0] in "NP"] for claim in evidence.claims]
            )
        self.scores[self.scores < self.scores[:, :1] - HOPELESS] = -np.inf
        self.scores[same & (self.distances > nearest + SAME_SHAPE)] = -np.inf
        self.known = np.array([numbers[label] for label in known], np.intp)
        self.tokens = np.full((len(numbers), LONGEST), SPACE, np.intp)
        self.lengths, self.kinds = np.zeros((2, len(numbers)), np.intp)
        kinds: dict[tuple[int, ...], int] = {}
        for number in {*self.choices.ravel().tolist(), *self.known.tolist()}:
            tokens = model.numbers(self.labels[number])[:LONGEST]
            self.tokens[number, : len(tokens)], self.lengths[number] = tokens, len(tokens)
            self.kinds[number] = kinds.setdefault(tuple(tokens), len(kinds))


def _contexts(text: Ints, glyphs: int) -> tuple[Ints, Ints]:
    """Some distinct windows around each glyph, spread over the text, sorted by glyph; and the count of each glyph."""
    places = np.flatnonzero(text < glyphs)
    places = places[np.argsort(text[places], kind="stable")]
    counts = np.bincount(text[places], minlength=glyphs)
    rank = np.arange(len(places)) - np.repeat(np.cumsum(counts) - counts, counts)
    places = places[rank % (counts[text[places]] // (4 * CONTEXTS) + 1) == 0]
    windows = text[places[:, None] + np.arange(-REACH, REACH + 1)]
    keys = windows[:, REACH - 2 : REACH + 3].astype(np.uint64) @ (np.uint64(1_000_003) ** np.arange(5, dtype=np.uint64))
    windows = windows[np.sort(np.unique(keys, return_index=True)[1])]
    distinct = np.bincount(windows[:, REACH], minlength=glyphs)
    rank = np.arange(len(windows)) - np.repeat(np.cumsum(distinct) - distinct, distinct)
    return windows[rank % -(-distinct[windows[:, REACH]] // CONTEXTS) == 0], counts


def _beside(labels: Ints, found: _Candidates, *, before: bool) -> tuple[Ints, Ints]:
    """The nearest token and the next, among labels that are in the order from far to near."""
    near, far = np.full((2, len(labels)), SPACE)
    for label in labels.T:
        length = found.lengths[label]
        first, second = (length - 1, length - 2) if before else (0, 1)
        far = np.where(length > 1, found.tokens[label, second], np.where(length == 1, near, far))
        near = np.where(length > 0, found.tokens[label, first], near)
    return near, far


def _in_context(model: Trigrams, found: _Candidates, label: Ints, around: Sequence[Ints]) -> tuple[Floats, Floats]:
    """The score of each label's own tokens, and that of the two that follow it."""
    second, first, following, last = (tokens.copy() for tokens in around)
    own = np.zeros(len(label), np.float32)
    for place in range(LONGEST):
        at = np.flatnonzero(found.lengths[label] > place)
        token = found.tokens[label[at], place]
        own[at] += model.log_probability(first[at], second[at], token)
        first[at], second[at] = second[at], token
    return own, model.log_probability(first, second, following) + model.log_probability(second, following, last)


def _sharing(found: _Candidates, belief: Floats, counts: Ints) -> Floats:
    """What it costs each glyph, per instance, to share its tokens. Else all would be the commonest letter."""
    kinds = found.kinds[found.choices]
    own = np.maximum(counts, 1)[:, None].astype(float)
    mine = np.einsum("gk,gkl->gl", belief, kinds[:, :, None] == kinds[:, None, :]) * own
    others = np.maximum(np.bincount(kinds.ravel(), (belief * own).ravel())[kinds] - mine, 1e-9)
    return np.asarray(np.log(own / (own + others)) + others / own * np.log(others / (own + others)), np.float32)


def sense(label: str) -> str:
    """The same for labels between which a wrong choice does no harm."""
    return str(int(label)) if label.isdecimal() else label.translate(_PLAIN_PUNCTUATION)


def _softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def decipher(evidence: Evidence, text: Ints, known: Sequence[str], script: str) -> Solution:
    """`text` has the numbers of the glyphs, and after those of the `known` texts, of which a space is first."""
    glyphs, model = len(evidence.points), trigrams_of(script)
    found = _Candidates(evidence, script, known)
    windows, counts = _contexts(np.pad(text, REACH, constant_values=glyphs), glyphs)
    centres = windows[:, REACH]
    seen = np.maximum(np.bincount(centres, minlength=glyphs), 1)[:, None]
    possible = np.isfinite(found.scores)
    context, candidate = np.nonzero(possible[centres])
    cell, label = centres[context] * CANDIDATES + candidate, found.choices[centres[context], candidate]

    def mean(scores: Floats) -> Floats:
        return np.asarray(np.bincount(cell, scores, glyphs * CANDIDATES).reshape(glyphs, -1) / seen)

    belief, chance = _softmax(found.scores / 2), np.random.default_rng(0)
    doubt = (1 - belief.max(axis=1)) @ counts / max(counts.sum(), 1)
    rounds = ROUNDS if doubt > 0.1 else 4
    for number in range(1, rounds + 1):
        # Each glyph's share of 16 draws follows the belief.
        draws = (np.cumsum(belief, axis=1)[:, None] < (np.arange(16)[:, None] + 0.5) / 16).sum(axis=2)
        drawn = np.vstack(
            [np.take_along_axis(found.choices, draws, axis=1), np.repeat(found.known[:, None], 16, axis=1)]
        )
        labels = drawn[windows, chance.integers(16, size=windows.shape)]
        around = (*_beside(labels[:, :REACH], found, before=True), *_beside(labels[:, :REACH:-1], found, before=False))
        own, after = map(mean, _in_context(model, found, label, [tokens[context] for tokens in around]))
        fit = own + after + STANDING * found.borne_out - SILENT * (found.lengths[found.choices] == 0)
        fit += _sharing(found, belief, counts)
        scores = found.scores + np.minimum(seen**REPETITION, 2 * 15 ** (number / rounds)) * fit
        belief = _softmax(scores) if number >= rounds - 1 else 0.4 * belief + 0.6 * _softmax(scores)
    rows, best = np.arange(glyphs), scores.argmax(axis=1)
    chosen = found.choices[rows, best]
    senses = np.unique([sense(label) for label in found.labels], return_inverse=True)[1]
    margins = scores[rows, best] - np.where(senses[found.choices] == senses[chosen, None], -np.inf, scores).max(axis=1)
    fits = (own + after)[rows, best] / (found.lengths[chosen] + 2) - model.usual
    return Solution([found.labels[label] for label in chosen], margins, fits, found.distances[rows, best])
