"""Fitting the two networks of the score on the candidates that the searches give."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from bicrawl_lib.alignment.aligner import Model, Scorer, model_name, searched
from bicrawl_lib.alignment.arrays import Floats
from bicrawl_lib.alignment.model.agreement import agreement
from bicrawl_lib.alignment.model.candidates import candidates
from bicrawl_lib.alignment.model.confidence import surroundings
from bicrawl_lib.alignment.model.network import Network, Table, chance
from bicrawl_lib.alignment.model.two_passes import make_sides
from training.documents import Document
from training.weights import Sample

HIDDEN = (64, 24)
EPOCHS = 8
STEP_GROUPS = 256
LEARNING_RATE = 0.003
# Both keep the networks smooth between and beyond the samples, where real sites lie. Noise is in standard deviations.
WEIGHT_DECAY = 0.15
NOISE = 0.15


class _Key:
    """A document's answers by their text, so that a sentence may as well be paired with a repeat of its twin."""

    def __init__(self, document: Document) -> None:
        self._src, self._tgt = tuple(document.src.sentences), tuple(document.tgt.sentences)
        self._exact = {self._texts(*span) for span in document.groups}
        self._related = {two for span in document.groups | document.partial for two in product(*self._texts(*span))}

    def _texts(self, i: int, j: int, i_end: int, j_end: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return self._src[i:i_end], self._tgt[j:j_end]

    def answer(self, i: int, j: int, i_end: int, j_end: int) -> tuple[bool, bool]:
        texts = self._texts(i, j, i_end, j_end)
        return texts in self._exact, not self._related.isdisjoint(product(*texts))


class _Candidates:
    """The candidates of one sample, their features, and whether each is exact and whether it is related."""

    def __init__(self, sample: Sample, model: Model) -> None:
        search = searched(make_sides(sample.texts, sample.lexicon), sample.lexicon, model)
        self.batch = batch = search.batch
        self.groups, self.ordered = groups, ordered = candidates(search)
        self.table = Table.of(agreement(batch, groups, ordered, search.ratio))
        i, j = batch.src.first[groups.doc], batch.tgt.first[groups.doc]
        spans = np.array([groups.i - i, groups.j - j, groups.i_end - i, groups.j_end - j]).T.tolist()
        keys = [_Key(document) for document in sample.documents]
        answers = [keys[doc].answer(*span) for doc, span in zip(groups.doc.tolist(), spans, strict=True)]
        self.answers = np.array(answers, dtype=np.float32).T
        self.weight = np.full(len(spans), sample.weight, dtype=np.float32)

    def with_surroundings(self, words: Network) -> Table:
        around = surroundings(self.batch, self.groups, self.ordered, words.odds(self.table))
        return self.table.extended(Table.of(around))


def _gradients(layers: Sequence[Floats], rows: Floats, answers: Floats, weight: Floats) -> list[Floats]:
    """Of the weighted log loss, by backpropagation."""
    inputs = [rows]
    for layer in layers[:-1]:
        inputs.append(np.maximum(inputs[-1] @ layer[:, :-1].T + layer[:, -1], 0))
    error = (chance(inputs[-1] @ layers[-1][:, :-1].T + layers[-1][:, -1]) - answers) * weight[:, None]
    gradients = []
    for layer, values in zip(reversed(layers), reversed(inputs), strict=True):
        gradients.append(np.column_stack([error.T @ values, error.sum(axis=0)]))
        if values is not rows:
            error = (error @ layer[:, :-1]) * (values > 0)
    return gradients[::-1]


def _fit(tables: Sequence[Table], answers: Floats, weight: Floats) -> Network:
    """AdamW on standardised features, at a rate that falls to nothing."""
    rows = np.concatenate([table.values.T for table in tables])
    # A rare feature is not blown up to the size of the others.
    mean, scale = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.1)
    rows = (rows - mean) / scale
    random = np.random.default_rng(0)
    sizes = pairwise([rows.shape[1], *HIDDEN, len(answers)])
    layers = [random.normal(0, inputs**-0.5, (units, inputs + 1)).astype(np.float32) for inputs, units in sizes]
    moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in layers]
    order = np.concatenate([random.permutation(len(rows)) for _ in range(EPOCHS)])
    steps = np.array_split(order, len(order) // STEP_GROUPS + 1)
    # Drawing noise for every step would take as long as the step.
    noises = random.normal(0, NOISE, (2 * STEP_GROUPS, rows.shape[1])).astype(np.float32)
    for step, at in enumerate(steps):
        rate = LEARNING_RATE * min(step / 200, 1 - step / len(steps))
        noise = noises[step % STEP_GROUPS :][: len(at)]
        gradients = _gradients(layers, rows[at] + noise, answers[:, at].T, weight[at])
        for layer, gradient, (first, second) in zip(layers, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 + 1e-6 - second)
            layer[:, :-1] *= 1 - rate * WEIGHT_DECAY
            layer -= rate * first / np.sqrt(second)
            # Arithmetic on what has all but vanished is very slow.
            layer[np.abs(layer) < 1e-12] = first[np.abs(first) < 1e-12] = 0
    layers[0][:, :-1] /= scale
    layers[0][:, -1] -= layers[0][:, :-1] @ mean
    return Network(tables[0].names, layers)


def fit_scorer(samples: Sequence[Sample], models: dict[str, Model]) -> Scorer:
    """Fit the network that reads a group's words, then the one that adds its surroundings."""
    found = [_Candidates(sample, models[model_name(sample.lexicon)]) for sample in samples]
    answers = np.concatenate([each.answers for each in found], axis=1)
    weight = np.concatenate([each.weight for each in found])
    words = _fit([each.table for each in found], answers, weight)
    return Scorer(words, _fit([each.with_surroundings(words) for each in found], answers[:1], weight))
