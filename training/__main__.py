"""Rebuild everything in bicrawl_lib/mining/data from public data: `python -m training`."""

import argparse
import json
from pathlib import Path

from bicrawl_lib.mining.aligner import MODEL_NAMES, WEIGHTS, Group, align_many
from bicrawl_lib.mining.lexicon import Lexicon
from bicrawl_lib.text.languages import Pair
from training import lessons, lexicons, pages, scoring, sources


def write_aligner_weights(shared: Path) -> None:
    """Fit both models on all the lessons."""
    every = [*lessons.corpus_lessons(shared), *lessons.book_lessons(shared)]
    models = {name: lessons.train(every, has_dictionary)._asdict() for has_dictionary, name in MODEL_NAMES.items()}
    WEIGHTS.write_text(json.dumps(models, indent=1) + "\n")


def cross_validate(shared: Path) -> None:
    """Align each novel, and each sixth of the academic text, with weights fitted without it."""
    lexicon, made = Lexicon.load(Pair("zh", "en")), lessons.corpus_lessons(shared)
    novels, academic = lessons.BOOKS
    answers = {
        novels: sources.aligned(shared, novels),
        academic: [lessons.as_answer(part) for part in lessons.books(shared)[academic]],
    }
    found: dict[str, list[list[Group]]] = {name: [] for name in answers}
    for fold in range(lessons.FOLDS):
        model = lessons.train([*made, *lessons.book_lessons(shared, held_out=[fold])], has_dictionary=True)
        for name, documents in answers.items():
            found[name] += align_many(scoring.texts_of([documents[fold]], lexicon.pair), lexicon, model)
    for name, documents in answers.items():
        print(f"{name}: strict F1 {scoring.strict_f1(documents, found[name]):.4f}")
    print(scoring.calibration([row for name in answers for row in scoring.outcomes(answers[name], found[name])]))


# In order: each step uses what the ones before it wrote.
STEPS = {"lexicons": lexicons.write_lexicons, "aligner": write_aligner_weights, "pages": pages.write_weights}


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
