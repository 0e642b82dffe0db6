"""Fitting the weights of the aligner's two searches, on whole alignment paths."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from bicrawl_lib.alignment.aligner import Model, Text
from bicrawl_lib.alignment.arrays import Flags, Floats, sums
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.alignment.model.features import Features
from bicrawl_lib.alignment.model.lattice import graph_of
from bicrawl_lib.alignment.model.two_passes import (
    PASSAGE_STEPS,
    Search,
    Weights,
    make_batch,
    make_sides,
    narrow_search,
    wide_search,
)
from training.documents import Document

# The variance of the Gaussian prior on each weight.
PRIOR_VARIANCE = 5.0
# The loss has all but stopped falling by then.
ITERATIONS = 40
# The cost that keeps a path from a wrong step, where the band leaves it any choice.
WRONG = -25.0


@dataclass(frozen=True)
class Sample:
    """Documents, the lexicon to align them with, and how much they count."""

    documents: Sequence[Document]
    lexicon: Lexicon
    weight: float = 1.0

    @property
    def texts(self) -> list[tuple[Text, Text]]:
        assert not self.lexicon.flipped, "a sample's source is its lexicon's head language"
        return [(document.src, document.tgt) for document in self.documents]


def _matrix(features: Features) -> tuple[list[str], Floats]:
    named = dict(features)
    return list(named), np.array(list(named.values()), dtype=np.float32).T


def _answers(search: Search, sample: Sample) -> tuple[Flags, Flags]:
    """Which groups are right, and which sentences are rightly lone or in a group that the search can't make."""
    src, tgt, groups = search.batch.src, search.batch.tgt, search.groups
    spans = [
        np.add(span, (src.first[doc], tgt.first[doc]) * 2)
        for doc, document in enumerate(sample.documents)
        for span in document.groups
    ]
    dimensions = (src.size, tgt.size) * 2
    keys = np.ravel_multi_index((groups.i, groups.j, groups.i_end, groups.j_end), dimensions)
    right = np.isin(keys, np.ravel_multi_index(tuple(np.array(spans, dtype=int).reshape(-1, 4).T), dimensions))
    lone = np.ones(src.size + tgt.size, dtype=bool)
    for i, j, i_end, j_end in zip(*(x[right] for x in (groups.i, groups.j, groups.i_end, groups.j_end)), strict=True):
        lone[i:i_end] = lone[src.size + j : src.size + j_end] = False
    # Where the right group is out of reach, any step among its sentences will do.
    unreachable = np.zeros_like(lone)
    for i, j, i_end, j_end in spans:
        unreachable[i:i_end] = unreachable[src.size + j : src.size + j_end] = lone[i]
    ends = unreachable[groups.i] & unreachable[groups.i_end - 1]
    return right | (ends & unreachable[src.size + groups.j] & unreachable[src.size + groups.j_end - 1]), lone


class _Paths:
    """The likelihood of the right paths of one sample."""

    def __init__(self, search: Search, sample: Sample) -> None:
        (names, self.groups), (lone_names, self.lone) = map(_matrix, search.features())
        self.names = [*names, *lone_names, *PASSAGE_STEPS]
        self.search, self.sentence, self.weight = search, search.lone_sentence, sample.weight
        right, lone = _answers(search, sample)
        self.graph = graph_of(search.band, search.tail, search.head)
        self.allowed = np.concatenate([right, np.ones(4 * len(self.sentence), dtype=bool)])
        self.penalty = WRONG * ~np.concatenate([right, np.tile(lone[self.sentence], 4)])[self.allowed]
        # A smaller graph: only the edges that a right path may take.
        graph = graph_of(search.band, search.tail[self.allowed], search.head[self.allowed])
        possible = graph.posteriors(self.penalty)[0] > 1e-9
        self.allowed[self.allowed], self.penalty = possible, self.penalty[possible]
        self.right_graph = graph_of(search.band, search.tail[self.allowed], search.head[self.allowed])

    def loss(self, weights: Floats) -> tuple[float, Floats]:
        group, lone, passage = np.split(weights.astype(np.float32), [self.groups.shape[1], -len(PASSAGE_STEPS)])
        scores = self.search.edge_scores(self.groups @ group, self.lone @ lone, passage.tolist())
        excess, every = self.graph.posteriors(scores)
        wanted, right = self.right_graph.posteriors(scores[self.allowed] + self.penalty)
        excess[self.allowed] -= wanted
        steps = excess[len(self.groups) :].reshape(4, -1)
        gradient = [
            excess[: len(self.groups)].astype(np.float32) @ self.groups,
            sums(self.sentence, steps[0], len(self.lone)) @ self.lone,
            steps[1:].sum(axis=1),
        ]
        return self.weight * float((every - right).sum()), self.weight * np.concatenate(gradient)


def _minimise(
    loss: Callable[[Floats], tuple[float, Floats]], names: list[str], start: Weights, curvature: Floats, iterations: int
) -> Weights:
    """L-BFGS in coordinates where the loss is about round, since the features are strongly correlated."""
    basis = np.linalg.inv(np.linalg.cholesky(curvature + np.eye(len(names)) / PRIOR_VARIANCE)).T
    origin = np.array([start.get(name, 0.0) for name in names])

    def objective(point: Floats) -> tuple[float, Floats]:
        weights = origin + basis @ point
        value, gradient = loss(weights)
        return value + weights @ weights / (2 * PRIOR_VARIANCE), basis.T @ (gradient + weights / PRIOR_VARIANCE)

    result = minimize(
        objective,
        np.zeros(len(names)),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": iterations, "maxcor": 30, "ftol": 1e-5},
    )
    return dict(zip(names, (origin + basis @ result.x).round(4).tolist(), strict=True))


def _fit_search(searches: Sequence[Search], samples: Sequence[Sample], start: Weights) -> Weights:
    paths = [_Paths(search, sample) for search, sample in zip(searches, samples, strict=True)]
    names, width = paths[0].names, paths[0].groups.shape[1]
    curvature = np.zeros((len(names), len(names)))
    for path in paths:
        right = path.groups[path.allowed[: len(path.groups)]]
        curvature[:width, :width] += 0.03 * path.weight * right.T @ right
        curvature[width:-3, width:-3] += 0.01 * path.weight * path.lone.T @ path.lone
        curvature[-3:, -3:] += np.diag([0.005, 0.05, 0.005]) * path.weight * len(path.lone)

    def loss(weights: Floats) -> tuple[float, Floats]:
        values, gradients = zip(*(path.loss(weights) for path in paths), strict=True)
        return sum(values), np.sum(gradients, axis=0)

    return _minimise(loss, names, start, curvature, ITERATIONS)


def fit(samples: Sequence[Sample], start: Model | None = None) -> Model:
    """Fit the two searches in turn, the second on what the first gives."""
    start = start or Model({}, {})
    searches = [
        wide_search(make_batch(*make_sides(sample.texts, sample.lexicon), sample.lexicon)) for sample in samples
    ]
    wide = _fit_search(searches, samples, start.wide)
    searches = [narrow_search(search.run(wide)) for search in searches]
    return Model(wide, _fit_search(searches, samples, start.narrow or wide))
