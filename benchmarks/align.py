"""The aligner's accuracy, calibration, speed and memory: `python -m benchmarks.align`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from bicrawl_lib.alignment.aligner import align_and_learn, align_many
from bicrawl_lib.alignment.lexicon.shipped import PIVOT
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.batches import batches
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.standalone.align import MIN_SCORE
from training import parallel, scoring, sources, training_sets
from training.noisy_documents import BrochureMaker, ProseMaker
from training.scoring import Answer

UNSEEN = ("news.zh-en", "news.km-en", "yearbook.de-fr")
SETS = ("novels.zh-en", "academic.zh-en", *UNSEEN)
CORPUS_SCORE = 0.5
TIMED = "zh km ar bn fr hi id my ru ta"
LONG_DOCUMENT = 100_000
# Each run of the command is repeated and the fastest is kept, since other work on the machine only ever adds time.
REPEATS = 3


def accuracy(shared: Path) -> None:
    """Strict F1; pairs found between texts that are no translations; calibration on the sets not trained on."""
    unseen = []
    for name in SETS:
        documents, lexicon = sources.aligned(shared, name), Lexicon.load(Pair.parse(name.split(".")[1]))
        texts = scoring.texts_of(documents, lexicon.pair)
        found = align_and_learn(texts, lexicon)
        print(f"{name:16} F1 {scoring.strict_f1(documents, found):.4f}", end="")
        if len(texts) > 1:
            alone = [align_and_learn([text], lexicon)[0] for text in texts]
            strangers = [(src, tgt) for (src, _), (_, tgt) in zip(texts, [*texts[1:], texts[0]], strict=True)]
            false = sum(g.score >= MIN_SCORE for groups in align_and_learn(strangers, lexicon) for g in groups)
            print(
                f"  one at a time {scoring.strict_f1(documents, alone):.4f}  pairs in unrelated texts {false}", end=""
            )
        if name in UNSEEN:
            unseen += scoring.outcomes(documents, found)
            if lexicon.kind != "none":
                bare = align_and_learn(texts, Lexicon(lexicon.pair))
                print(f"  without words {scoring.strict_f1(documents, bare):.4f}", end="")
        print()
    print(scoring.calibration(unseen))


def left_out(shared: Path) -> None:
    """Flawed documents in languages that nothing was fitted on, at the corpus's threshold."""
    scored = []
    for name in training_sets.LEFT_OUT.split():
        source = training_sets.article_source(shared, name)
        prose, brochures = (
            training_sets.made(ProseMaker, source, 180, seed=1000),
            training_sets.made(BrochureMaker, source, 90, seed=1000),
        )
        sample = replace(prose, documents=[*prose.documents, *brochures.documents])
        answers = [training_sets.as_answer(document) for document in sample.documents]
        outcomes = scoring.outcomes(answers, align_many(sample.texts, sample.lexicon))
        kept = [right for score, right in outcomes if score >= CORPUS_SCORE]
        wanted = sum(len(document.groups) for document in sample.documents)
        print(f"{name}: precision {sum(kept) / len(kept):.3f}, recall {sum(kept) / wanted:.3f}")
        scored += outcomes
    print(scoring.calibration(scored))


def _command(documents: Sequence[Answer], pair: str, repeats: int = REPEATS) -> tuple[float, float, float, int]:
    """The CPU seconds, seconds, peak megabytes and output rows of `bicrawl align` on these documents."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for side in ("src", "tgt"):
            (folder / side).mkdir()
            for number, document in enumerate(documents):
                (folder / side / f"{number}.txt").write_text("\n".join(document[side]), encoding="utf-8")
        command = [str(Path(sys.executable).with_name("bicrawl")), "align", "src", "tgt", "--pair", pair, "--presplit"]
        runs = []
        for _ in range(repeats):
            started = time.perf_counter()
            with subprocess.Popen([*command, "-o", "pairs.tsv"], cwd=folder) as process:
                usage = os.wait4(process.pid, 0)[2]
            runs.append((usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024))
        return *min(runs), (folder / "pairs.tsv").read_bytes().count(b"\n")


def _lines(documents: Sequence[Answer]) -> int:
    return sum(len(document["src"]) + len(document["tgt"]) for document in documents)


def speed(shared: Path) -> None:
    """Whole runs of the command on TICO-19 in documents of 100 lines, less a run on three lines."""
    for language in TIMED.split():
        pair = Pair(language, PIVOT)
        parts = batches(parallel.articles(shared, pair), 100)
        documents = [{"src": [a for a, _ in part], "tgt": [b for _, b in part]} for part in parts]
        start_up, _, _, _ = _command([{side: documents[0][side][:3] for side in ("src", "tgt")}], str(pair))
        rate = _lines(documents) / (_command(documents, str(pair))[0] - start_up)
        print(f"{pair}: start-up {start_up:.2f} CPU s; {_lines(documents):,} lines at {rate:,.0f} per CPU s")


def long_document(shared: Path) -> None:
    """One document made by repeating a parallel corpus."""
    pairs = list(islice(cycle(sources.parallel(shared, "tico19", "zh")), LONG_DOCUMENT))
    cpu, _, peak, rows = _command([{"src": [a for a, _ in pairs], "tgt": [b for _, b in pairs]}], "zh-en", repeats=1)
    print(f"{LONG_DOCUMENT:,} lines a side: {cpu:.1f} CPU s, {peak:.0f} MB, {rows:,} pairs")


def main() -> None:
    parts = {"accuracy": accuracy, "left-out": left_out, "speed": speed, "long": long_document}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.align", description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder with data/ and align/")
    parser.add_argument("--only", choices=parts, help="run one part")
    args = parser.parse_args()
    for name in [args.only] if args.only else parts:
        parts[name](args.shared)


if __name__ == "__main__":
    main()
