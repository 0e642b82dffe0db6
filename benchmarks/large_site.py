"""A site with unrelated URLs, one ten times as large, and a 1% change: `python -m benchmarks.large_site`."""

import argparse
import random
import re
import resource
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from benchmarks.serving import conclude, serving
from bicrawl_lib.corpus.mine import mine
from bicrawl_lib.crawl.crawler import crawl
from bicrawl_lib.demo.web import page
from bicrawl_lib.home import open_home
from bicrawl_lib.pairing.detect import detect
from bicrawl_lib.rounds import tasks
from bicrawl_lib.rounds.workers import warm_up
from bicrawl_lib.settings import Settings, load
from bicrawl_lib.store.database import Database
from training import sources

FRONT = "http://www.large.test/"
PER_LISTING = 100
SENTENCES = 8
PER_DAY = 20
# Multiplying by this scrambles an article's number into its English URL.
SCRAMBLE, MODULUS = 7919, 1_000_003
_URL = re.compile(rf"{FRONT}(show|node|xinwen|archive)/(\d+)")


def url_of(number: int, side: int) -> str:
    return f"{FRONT}node/{number * SCRAMBLE % MODULUS}" if side else f"{FRONT}show/{number}"


def large_page(lines: list[tuple[str, str]], size: int, night: int, url: str) -> bytes | None:
    """Articles of sentences drawn at random, each of which is also on many other pages, under dated listings."""
    if url == FRONT:
        return page(["Large"], {"/xinwen/0": "新闻", "/archive/0": "News"}).encode()
    found = _URL.fullmatch(url)
    if not found:
        return None
    side, number = int(found[1] in ("node", "archive")), int(found[2])
    if found[1] in ("xinwen", "archive"):
        entries = {url_of(n, side): ("阅读", "Read")[side] for n in range(number, min(number + PER_LISTING, size))}
        later = range(number + PER_LISTING, min(number + 6 * PER_LISTING, size), PER_LISTING)
        return page([("新闻", "News")[side]], entries | {f"/{found[1]}/{n}": str(n) for n in later}).encode()
    number = number * pow(SCRAMBLE, -1, MODULUS) % MODULUS if side else number
    chosen = random.Random(number).sample(lines, SENTENCES)
    if night and number % 100 == 0:
        chosen[-1] = random.Random(-number).choice(lines)
    published = f'<meta name="date" content="{date(2026, 1, 1) - timedelta(number // PER_DAY)}">'
    return page([line[side] for line in chosen], head=published).encode()


def _night(url: str, settings: Settings, refresh: bool) -> tuple[Counter[str], float]:
    """The seconds that each stage takes, and this process's peak megabytes."""
    seconds: Counter[str] = Counter()
    warm_up(settings)
    with Database(url) as db:
        tasks.add_seeds(db, settings, [FRONT])
        more = True
        while more:
            round_id = tasks.begin(db, settings, None, first=False, everything=refresh and not seconds)
            for bucket in tasks.allocate(db, settings, round_id):
                for stage in (crawl, detect, mine):
                    started = time.monotonic()
                    tasks.on_bucket(db, settings, stage, round_id, bucket)
                    seconds[stage.__name__] += time.monotonic() - started  # type: ignore[assignment]
            more = tasks.close(db, settings, round_id).more
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def _site(lines: list[tuple[str, str]], size: int, nights: int) -> list[tuple[Counter[str], float]]:
    results = []
    with tempfile.TemporaryDirectory() as folder, open_home(load(Path(folder)), create=True) as (db, _):
        for night in range(nights):
            with serving(partial(large_page, lines, size, night)) as (proxy, _), ProcessPoolExecutor(1) as fresh:
                settings = load(Path(folder), proxy=proxy, delay=0)
                results.append(fresh.submit(_night, db.url, settings, night > 0).result())
            sql = """SELECT a.url, b.url FROM page_pairs JOIN pages a ON a.id = src_id JOIN pages b ON b.id = tgt_id
                     WHERE NOT retired"""
            found = {tuple(row) for row in db.rows(sql)}
            right = len(found & {(url_of(n, 0), url_of(n, 1)) for n in range(size)})
            times = ", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in results[-1][0].items())
            accuracy = f"page precision {right / max(len(found), 1):.3f}, recall {right / size:.3f}"
            stored = db.value("SELECT pg_database_size(current_database())") / 1e6
            print(f"{size:,} a language, night {night + 1}: {times}, {results[-1][1]:.0f} MB")
            print(f"  {accuracy}; {stored:.0f} MB stored", flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=5000, help="in each language, on the smaller site")
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder with data/")
    options = parser.parse_args()
    lines = [line for name in sources.PARALLEL["zh"] for line in sources.parallel(options.shared, name, "zh")]
    [(small, _)] = _site(lines, options.pages, nights=1)
    (large, megabytes), (later, _) = _site(lines, 10 * options.pages, nights=2)
    conclude(
        {
            "pairing at most 15 times as long": large["detect"] <= 15 * small["detect"],
            "under 2 GB": megabytes < 2000,
            "the second night under a tenth": 10 * (later["detect"] + later["mine"]) < large["detect"] + large["mine"],
        }
    )


if __name__ == "__main__":
    main()
