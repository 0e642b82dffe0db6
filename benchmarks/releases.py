"""A release and a night's delta on a large corpus, in time and space: `python -m benchmarks.releases`."""

import argparse
import sys
import time

from benchmarks.corpora import corpus, timed
from bicrawl_lib.corpus import splits
from bicrawl_lib.lang.languages import Pair

MOST_SECONDS = 60
MOST_SHARE = 0.1
SIZE = "SELECT pg_database_size(current_database())"
# A night: one pair in a hundred is scored anew.
NIGHT = "UPDATE sentence_sources SET score = score * 0.999 + 0.001 WHERE mod(page_pair_id, 100) = 0"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=5_000_000)
    pairs, seconds = parser.parse_args().pairs, {}
    with corpus(pairs) as (home, db):

        def measure(name: str, words: str) -> None:
            seconds[name], megabytes = timed(home, *words.split())
            print(f"{seconds[name]:6.1f} s {megabytes:5.0f} MB  {name}", flush=True)

        measure("the end of the upgrade", "status")
        db.execute("UPDATE patterns SET pattern = CASE WHEN mod(id, 5) = 0 THEN mod(id, 1000) ELSE id END")
        started = time.perf_counter()
        splits.keep_up(db, Pair.parse("zh-en"))
        print(f"{time.perf_counter() - started:6.1f} s           hashing the sentences, as rounds do", flush=True)
        db.execute("VACUUM FULL ANALYZE patterns")
        db.execute("VACUUM ANALYZE")
        before = db.value(SIZE)
        measure("release", "release create v1")
        share = db.value(SIZE) / before - 1
        print(f"It takes {share:.1%} of the corpus's {before / 1e9:.1f} GB.")
        measure("its export", "release export v1 -o v1")
        measure("a cursor's first export", "export sentences --since nightly -o all.jsonl")
        db.execute(NIGHT)
        measure("delta", "export sentences --since nightly -o delta.jsonl")
    if max(seconds["release"], seconds["delta"]) > MOST_SECONDS or share > MOST_SHARE:
        sys.exit(f"Over {MOST_SECONDS} s, or over {MOST_SHARE:.0%} of the corpus's space.")


if __name__ == "__main__":
    main()
