"""Rebuild everything in bicrawl_lib/alignment/data from public data: `python -m training`."""

import argparse
import json
from pathlib import Path

from bicrawl_lib.alignment.aligner import NETWORKS, WEIGHTS, WORDS, Fitted, Group, align_many, shipped_models
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.alignment.model.network import Network
from training import lexicons, names, negations, pages, pairs, scoring, sources, training_sets


def write_searches(shared: Path) -> None:
    """Fit the aligner's searches. They start from the shipped weights, which are nearly right."""
    whole, texts = training_sets.book_parts(shared)
    texts += training_sets.corpus_sources(shared)
    models = {
        name: training_sets.train_searches(whole, texts, name, old)._asdict() for name, old in shipped_models().items()
    }
    WEIGHTS.write_text(json.dumps(models, indent=1) + "\n")


def write_score(shared: Path) -> None:
    """Fit the aligner's score."""
    whole, texts = training_sets.book_parts(shared)
    scorer = training_sets.train_score(whole, [*texts, *training_sets.corpus_sources(shared)], shipped_models())
    Network.write(NETWORKS, scorer._asdict())


def cross_validate(shared: Path) -> None:
    """Align each third of the novels and of the academic text with searches and a score fitted without it."""
    lexicon, corpora = Lexicon.load(training_sets.BOOK_PAIR), list(training_sets.corpus_sources(shared))
    novels, academic = training_sets.BOOKS
    answers = {
        novels: sources.aligned(shared, novels),
        academic: [
            training_sets.as_answer(training_sets.as_document(part)) for part in training_sets.books(shared)[academic]
        ],
    }
    found: dict[str, list[list[Group]]] = {name: [] for name in answers}
    for fold in range(0, training_sets.FOLDS, 2):
        whole, texts = training_sets.book_parts(shared, held_out=[fold, fold + 1])
        texts += corpora
        models = shipped_models() | {WORDS: training_sets.train_searches(whole, texts, WORDS)}
        fitted = Fitted(models, training_sets.train_score(whole, texts, models))
        for name, documents in answers.items():
            found[name] += align_many(scoring.texts_of(documents[fold : fold + 2], lexicon.pair), lexicon, fitted)
    for name, documents in answers.items():
        print(f"{name}: strict F1 {scoring.strict_f1(documents, found[name]):.4f}")
    print(scoring.calibration([row for name in answers for row in scoring.outcomes(answers[name], found[name])]))


# In order: each step uses what the ones before it wrote.
STEPS = {
    "lexicons": lexicons.write_lexicons,
    "negations": negations.write_negations,
    "names": names.write_names,
    "searches": write_searches,
    "score": write_score,
    "pairs": pairs.write_score,
    "pages": pages.write_weights,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder with data/ and align/")
    parser.add_argument("--only", choices=STEPS, help="run one step")
    parser.add_argument("--cross-validate", action="store_true", help="measure on the books and write nothing")
    args = parser.parse_args()
    if not (args.shared / "data").is_dir():
        parser.error(f"{args.shared} holds no data folder; name the right one with --shared")
    if args.cross_validate:
        cross_validate(args.shared)
        return
    for name in [args.only] if args.only else STEPS:
        print(f"{name}...", flush=True)
        STEPS[name](args.shared)


if __name__ == "__main__":
    main()
