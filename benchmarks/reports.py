"""How long status, report, explain, search and review take on a large corpus: `python -m benchmarks.reports`."""

import argparse
import json
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from pathlib import Path

from benchmarks.corpora import corpus, timed
from bicrawl_lib import alignment
from bicrawl_lib.corpus import review, search_index
from bicrawl_lib.corpus.search import Found, search
from bicrawl_lib.store import sites, views
from bicrawl_lib.store.database import Database

PAIR = "zh-en"
MOST_SECONDS = 2.0
# The fastest run counts, since other work on the machine only ever adds time.
REPEATS = 3
REVIEWED = 200
PHRASES, PHRASE_WORDS = 300_000, 6
QUERIES = ("", "e", "the", "hospital", "zimmerman", "volcanoes", "that is not the", "there", "的", "圖書館", "火山口")


def _phrases(language: str, joiner: str) -> list[str]:
    shares = json.loads((Path(alignment.__file__).parent / f"data/{language}.per-million.json").read_bytes())
    words, weights, chance = list(shares), list(accumulate(shares.values())), random.Random(language)
    return [joiner.join(chance.choices(words, cum_weights=weights, k=PHRASE_WORDS)) for _ in range(PHRASES)]


def vary_text(db: Database) -> None:
    """Each side becomes 18 words, drawn by their real frequencies. One sentence throughout would flatter an index."""
    db.execute("CREATE TEMPORARY TABLE phrases (n bigint, zh text, en text)")
    db.copy(
        "phrases", ("bigint", "text", "text"), zip(range(PHRASES), _phrases("zh", ""), _phrases("en", " "), strict=True)
    )
    db.execute("ANALYZE phrases; SET work_mem = '256MB'")
    db.execute(
        f"""UPDATE sentence_pairs
            SET src = a.zh || '，' || b.zh || c.zh || '。', tgt = a.en || ', ' || b.en || ' ' || c.en || '.'
            FROM phrases a, phrases b, phrases c
            WHERE a.n = abs(mod(id, {PHRASES})) AND b.n = abs(mod(id >> 19, {PHRASES}))
              AND c.n = abs(mod(id >> 38, {PHRASES}))"""
    )
    db.execute("RESET work_mem")
    db.execute("VACUUM ANALYZE sentence_pairs")


def index(db: Database) -> None:
    started = time.process_time()
    search_index.catch_up(db)
    size = db.value("SELECT pg_total_relation_size('search_blocks') + 8 * sum(size) FROM search_segments")
    print(f"Indexed in {time.process_time() - started:.0f} CPU s, into {size / 10**6:,.0f} MB", flush=True)


def _review(db: Database) -> None:
    pair = review.next_pair(db, PAIR)
    assert pair
    review.mark(db, PAIR, pair.id, correct=True)


def jobs(home: Path, db: Database) -> dict[str, Callable[[], object]]:
    largest, middling, small = (sites.named(db, f"site{n}.test") for n in (1, 2, 1000))
    return {
        "bicrawl status": partial(timed, home, "status"),
        "bicrawl report": partial(timed, home, "report"),
        "bicrawl explain, largest site": partial(timed, home, "explain", "site1.test"),
        "growth_by_day": partial(views.growth_by_day, db, PAIR),
        "site_yield": partial(views.site_yield, db, PAIR),
        "review a pair": partial(_review, db),
        "precision": partial(review.precision, db, PAIR),
        **{f"search {query!r}": partial(search, db, PAIR, query) for query in QUERIES},
        "search, page 100": partial(search, db, PAIR, "hospital", offset=4950),
        "search, largest site": partial(search, db, PAIR, "hospital", site=largest),
        "search, second site": partial(search, db, PAIR, "zimmerman", site=middling),
        "search, small site": partial(search, db, PAIR, "the", site=small),
    }


def _seconds(call: Callable[[], object]) -> tuple[float, object]:
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=5_000_000)
    slow = []
    with corpus(parser.parse_args().pairs) as (home, db):
        vary_text(db)
        index(db)
        for _ in range(REVIEWED):
            _review(db)
        db.execute("ANALYZE reviews, search_blocks, search_segments")  # as autovacuum would, within a minute
        for name, call in jobs(home, db).items():
            seconds, result = min((_seconds(call) for _ in range(REPEATS)), key=lambda run: run[0])
            matches = f"{'' if result.exact else 'about '}{result.total:,}" if isinstance(result, Found) else ""
            print(f"{name:30} {seconds:5.2f} s  {matches}", flush=True)
            if seconds > MOST_SECONDS:
                slow.append(name)
    if slow:
        sys.exit(f"Over {MOST_SECONDS} s: {'; '.join(slow)}")


if __name__ == "__main__":
    main()
