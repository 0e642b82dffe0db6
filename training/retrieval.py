"""How well a lexicon serves a language: how often its words alone find a sentence's translation."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from bicrawl_lib.alignment.arrays import Floats, number_words
from bicrawl_lib.alignment.lexicon import shipped
from bicrawl_lib.alignment.lexicon.support_levels import FIGURES, Service
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.words import words
from training import lexicons, sources

RIVALS = 100


def _occurrences(lines: Sequence[str], language: str) -> tuple[list[str], Floats, Floats]:
    """The distinct words, whether each sentence has each, and their inverse document frequencies."""
    vocabulary, sentence, word = number_words([words(line, language) for line in lines])
    has = np.zeros((len(lines), len(vocabulary)), np.float32)
    has[sentence, word] = 1
    return list(vocabulary), has, np.log((len(lines) + 1) / has.sum(axis=0))


def found_share(lines: Sequence[tuple[str, str]], lexicon: Lexicon, rivals: int = RIVALS) -> float:
    """The share of these (head, tail) pairs that the lexicon ranks first, each among its block of `rivals` lines.

    Only the lexicon's links count: no lengths, positions, shared numbers or like spellings.
    """
    hits = []
    for start in range(0, len(lines) - rivals + 1, rivals):
        left, right = zip(*lines[start : start + rivals], strict=True)
        (heads, in_left, left_weight), (tails, in_right, right_weight) = (
            _occurrences(left, lexicon.head),
            _occurrences(right, lexicon.tail),
        )
        a, b, strength, *_ = lexicon.links(heads, tails)
        links = np.zeros((len(heads), len(tails)), np.float32)
        np.maximum.at(links, (a, b), strength)
        scores = (
            _covered(in_left * left_weight, links, in_right) + _covered(in_right * right_weight, links.T, in_left).T
        )
        own = scores.diagonal().copy()
        np.fill_diagonal(scores, 0)
        hits.append(own > scores.max(axis=1))
    return float(np.mean(hits))


def _covered(weights: Floats, links: Floats, others: Floats) -> Floats:
    """The share of each sentence's weight that each sentence of the other side translates."""
    best = np.array([links[:, np.flatnonzero(has)].max(axis=1, initial=0) for has in others])
    return np.asarray(sparse.csr_array(weights) @ best.T / (weights.sum(axis=1, keepdims=True) + 1))


def _service(shared: Path, language: str) -> Service:
    kind = shipped.kind_of(language)
    table = shipped.table(language, kind)
    if table is None:
        return Service(kind, len(shipped.pivot_words()))
    lines, source = sources.tatoeba(shared).get(language, []), "Tatoeba"
    if not lines and language in sources.TICO:
        lines, source = sources.tico_half(shared, language, held_out=True), "TICO-19"
    if len(lines) < RIVALS:
        return Service(kind, len(table.heads))
    unseen = lexicons.build(shared, language, without="tatoeba") if kind == "dictionary" else table
    found = found_share(lines, Lexicon(Pair(language, shipped.PIVOT), unseen))
    return Service(kind, len(table.heads), round(found, 2), source)


def write_figures(shared: Path) -> None:
    """Measure each language that has words, for `bicrawl languages`."""
    languages = {shipped.PIVOT, *(path.name.partition(".")[0] for path in shipped.WORDS.glob("*.distilled.npz"))}
    rows = (f'"{language}": {json.dumps(_service(shared, language))}' for language in sorted(languages))
    FIGURES.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
