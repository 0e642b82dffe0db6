"""How fast a large corpus is exported, saved and restored, and in how much memory: `python -m benchmarks.export`."""

import argparse
import gzip
import random
import sys
from pathlib import Path

from benchmarks.corpora import ROUNDS, corpus, timed
from bicrawl_lib.store import document_exports, page_pairs
from bicrawl_lib.store.database import Database

LEAST_PAIRS_PER_SECOND = 50_000
MOST_MEGABYTES = 300
FORMATS = ("out.jsonl", "out.tsv", "out", "out.tmx", "out.csv", "out.parquet")
OTHER_WORK = (
    "export sentences -o out.tsv --keep-filler",
    "export sentences -o out.tsv.gz",
    "export sentences -o out.tsv --reading-order",
    "export sentences -o out.tsv --mask",
    "export sentences -o out.tsv --exclude lines.txt.gz",
    "export sentences -o out.tsv --split",
    "export sentences -o out.csv --sample 200",
    f"export sentences -o out.tsv --since {ROUNDS - 1}",
    "export documents -o out.jsonl --paragraphs",
    "export terms -o out.csv",
    "backup saved.zip",
    "forget site1.test --yes",
)


def add_alignments(db: Database) -> None:
    """Three sentences to a paragraph."""
    ids = db.column("SELECT id FROM page_pairs")
    for start in range(0, len(ids), 1000):
        found = document_exports.alignments(db, ids[start : start + 1000])
        segments = (
            [s._replace(src_block=n // 3, tgt_block=n // 3) for n, s in enumerate(a.segments)] for a in found.values()
        )
        db.execute(
            """UPDATE page_pairs p SET alignment = n.alignment
               FROM unnest(%(ids)s::integer[], %(blobs)b::bytea[]) n(id, alignment) WHERE p.id = n.id""",
            ids=list(found),
            blobs=list(map(page_pairs.pack_alignment, segments)),
        )


def write_lines(path: Path, lines: int) -> None:
    """Distinct sentences of some 100 characters."""
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlucm", k=chance.randint(2, 9))) for _ in range(5000)]
    halves = [" ".join(chance.choices(words, k=8)) for _ in range(10_000)]
    with gzip.open(path, "wt", 1) as file:
        file.writelines(f"{halves[n % 10_000].capitalize()}, {halves[n // 10_000 % 10_000]}.\n" for n in range(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("--lines", type=int, default=10_000_000, help="in the file to exclude")
    parser.add_argument("--all", action="store_true", help="also time the options, backup, restore and forget")
    options = parser.parse_args()
    missed = []
    with corpus(options.pairs) as (home, db):
        print("{:5.1f} s {:5.0f} MB  first export after the upgrade".format(*timed(home, "export", "sentences")))
        db.execute("UPDATE patterns SET pattern = mod(id, 1000) WHERE mod(id, 5) = 0")  # a fifth is filler
        add_alignments(db)
        db.execute("VACUUM ANALYZE")
        for kind, name in (
            *(("sentences", name) for name in FORMATS),
            ("documents", FORMATS[0]),
            ("documents", FORMATS[-1]),
        ):
            seconds, megabytes = timed(home, "export", kind, "-o", name)
            print(f"{kind} {name:12} {options.pairs / seconds:9,.0f} pairs/s {megabytes:5.0f} MB", flush=True)
            if options.pairs / seconds < LEAST_PAIRS_PER_SECOND or megabytes > MOST_MEGABYTES:
                missed.append(f"{kind} {name}")
        if options.all:
            write_lines(home / "lines.txt.gz", options.lines)
            for words in OTHER_WORK:
                print("{:5.1f} s {:5.0f} MB ".format(*timed(home, *words.split())), words, flush=True)
            print("{:5.1f} s {:5.0f} MB ".format(*timed(home / "new", "restore", str(home / "saved.zip"))), "restore")
    if missed:
        sys.exit(f"Under {LEAST_PAIRS_PER_SECOND:,} pairs/s or over {MOST_MEGABYTES} MB: {', '.join(missed)}")


if __name__ == "__main__":
    main()
