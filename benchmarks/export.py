"""How fast a large corpus is exported, saved and restored, and in how much memory: `python -m benchmarks.export`."""

import argparse
import sys

from benchmarks.corpora import ROUNDS, corpus, timed

LEAST_PAIRS_PER_SECOND = 50_000
MOST_MEGABYTES = 300
FORMATS = ("out.jsonl", "out.tsv", "out", "out.tmx", "out.csv", "out.parquet")
OTHER_WORK = (
    "export sentences -o out.tsv.gz",
    "export sentences -o out.tsv --mask",
    "export sentences -o out.tsv --exclude benchmark.txt",
    "export sentences -o out.tsv --split",
    "export sentences -o out.csv --sample 200",
    f"export sentences -o out.tsv --since {ROUNDS - 1}",
    "backup saved.zip",
    "forget site1.test --yes",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("--all", action="store_true", help="also time the options, backup, restore and forget")
    options = parser.parse_args()
    missed = []
    with corpus(options.pairs) as (home, _):
        for name in FORMATS:
            seconds, megabytes = timed(home, "export", "sentences", "-o", name)
            print(f"{name:12} {options.pairs / seconds:9,.0f} pairs/s {megabytes:5.0f} MB", flush=True)
            if options.pairs / seconds < LEAST_PAIRS_PER_SECOND or megabytes > MOST_MEGABYTES:
                missed.append(name)
        if options.all:
            (home / "benchmark.txt").write_text("A sentence from a benchmark.\n")
            for words in OTHER_WORK:
                print("{:5.1f} s {:5.0f} MB ".format(*timed(home, *words.split())), words, flush=True)
            print("{:5.1f} s {:5.0f} MB ".format(*timed(home / "new", "restore", str(home / "saved.zip"))), "restore")
    if missed:
        sys.exit(f"Under {LEAST_PAIRS_PER_SECOND:,} pairs/s or over {MOST_MEGABYTES} MB: {', '.join(missed)}")


if __name__ == "__main__":
    main()
