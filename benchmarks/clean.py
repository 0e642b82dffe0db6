"""`bicrawl clean`: what it keeps of spoilt corpora in languages that its score was not fitted on, and its speed."""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.standalone.clean import clean
from training import sources, training_sets
from training.documents import sentence_beads
from training.pairs import Noise

THRESHOLDS = (0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


def quality(shared: Path) -> None:
    print("precision / recall from", *THRESHOLDS)
    made = {name: training_sets.article_source(shared, name).beads for name in training_sets.LEFT_OUT.split()}
    made |= {
        f"{code}-en": sentence_beads(sources.tatoeba(shared)[code], Pair(code, "en")) for code in ("it", "th", "kab")
    }
    for name, beads in made.items():
        noise, scored = Noise(beads, Pair.parse(name), beads, 0), list[tuple[float, bool]]()
        for rows in (noise.corpus() for _ in range(4)):
            found = clean([row[:2] for row in rows], name, annotate=True)
            scored += [(its.score, row[2]) for its, row in zip(found, rows, strict=True)]
        kept = [[good for score, good in scored if score >= least] for least in THRESHOLDS]
        print(
            f"{name:7}",
            *(f"{sum(its) / len(its):.2f}/{sum(its) / sum(good for _, good in scored):.2f}" for its in kept),
        )


def speed(shared: Path, language: str, count: int) -> None:
    """Rows of TICO-19 and Tatoeba alike. A made-up name makes each new, and a third have another row's English."""
    chance = random.Random(0)
    corpora = [sources.parallel(shared, "tico19", language), sources.tatoeba(shared)[language]]
    names = ["".join(chance.choices("aeioubdklmnrst", k=5)).title() for _ in range(5000)]
    with tempfile.TemporaryDirectory() as scratch:
        with (path := Path(scratch, "noisy.tsv")).open("w", encoding="utf-8") as file:
            for number in range(count):
                own, english = chance.choice(lines := corpora[number % 2])
                english = english if number % 3 else chance.choice(lines)[1]
                name = " ".join(chance.choices(names, k=2))
                file.write(f"{name}: {own}\t{name}: {english}\n")
        started, most = time.monotonic(), 0
        command = [
            sys.executable,
            "-m",
            "bicrawl_lib",
            "clean",
            str(path),
            "--pair",
            f"{language}-en",
            "-o",
            "/dev/null",
        ]
        with subprocess.Popen(command) as job:
            while job.poll() is None:
                try:
                    family = [process := psutil.Process(job.pid), *process.children()]
                    sizes = [member.memory_full_info() for member in family]
                    most = max(most, sum(getattr(size, "pss", size.rss) for size in sizes))
                except psutil.Error:
                    pass
                time.sleep(1)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        print(f"{count:,} rows of {path.stat().st_size / count:.0f} bytes in {time.monotonic() - started:.0f} s")
        print(f"{count / seconds:,.0f} rows a CPU-second; {most >> 20} MB in all processes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder with data/")
    parser.add_argument("--rows", type=int, help="measure speed and memory on so many, instead of quality")
    parser.add_argument("--language", default="zh", help="of those rows: one of TICO-19's")
    args = parser.parse_args()
    if args.rows:
        speed(args.shared, args.language, args.rows)
    else:
        quality(args.shared)
