"""Refresh, prune and filter on ten million links: `python -m benchmarks.repository`."""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from benchmarks.serving import conclude
from bicrawl_lib.crawl import budgets
from bicrawl_lib.home import open_home
from bicrawl_lib.rounds import tasks
from bicrawl_lib.settings import Settings, load
from bicrawl_lib.store import rounds
from bicrawl_lib.store.database import Database

LINKS_PER_SITE = 1000
MOST_SECONDS = 30
_READ = """SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'links'"""


def _fill(db: Database, links: int) -> None:
    """One link in a thousand is due, one in a thousand has failed, and one in ten thousand is gone."""
    db.execute(
        """INSERT INTO sites (id, name, hash, distance, entry_url)
           SELECT n, 'site' || n || '.test', n, 1, '' FROM generate_series(1, %(sites)s) n""",
        sites=links // LINKS_PER_SITE,
    )
    db.execute("INSERT INTO verdicts SELECT id, pair, 'bilingual', '', true FROM sites, language_pairs")
    db.execute(
        """INSERT INTO links (id, site_id, url, state, priority, folder, twin_key, crawled_at, due_at, failures)
           SELECT n, site, 'http://www.site' || site || '.test/news/' || md5(n::text) || '.html',
                  CASE WHEN mod(n, 10007) = 0 THEN 'gone' WHEN mod(n, 1009) = 0 THEN 'failed' ELSE 'fetched' END,
                  1000000, site, n, now(), now() + (mod(n, 997) - 0.5) * interval '1 hour',
                  (mod(n, 10007) = 0 OR mod(n, 1009) = 0)::integer
           FROM generate_series(0, %(links)s - 1) n, LATERAL (SELECT 1 + n / %(each)s AS site) s""",
        links=links,
        each=LINKS_PER_SITE,
    )
    db.execute("VACUUM ANALYZE")


def _rows_read(db: Database) -> int:
    db.execute("SELECT pg_stat_force_next_flush()")
    return int(db.value(_READ))


def _round(db: Database, settings: Settings, name: str) -> tuple[float, int]:
    """Everything that a round does with the repository before its first request."""
    before, started = _rows_read(db), time.monotonic()
    round_id = tasks.begin(db, settings, None, first=True, everything=False)
    buckets = tasks.allocate(db, settings, round_id)
    due = sum(len(budgets.plan(db, settings, rounds.get(db, round_id), bucket)[1]) for bucket in buckets)
    tasks.close(db, settings, round_id)
    seconds, read = time.monotonic() - started, _rows_read(db) - before
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(
        f"{name:34} {seconds:5.1f} s, {read:10,} links read, {due:9,} handed to crawlers, {megabytes:.0f} MB",
        flush=True,
    )
    return seconds, read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=10_000_000)
    links = parser.parse_args().links
    with tempfile.TemporaryDirectory() as folder, open_home(load(Path(folder)), create=True) as (db, settings):
        tasks.allocate(db, settings, tasks.begin(db, settings, None, first=True, everything=False))
        _fill(db, links)
        seconds, read = _round(db, settings, "little is due")
        db.execute("INSERT INTO blacklist (site_id, evidence) SELECT id, '' FROM sites WHERE mod(id, 100) = 0")
        pruning, _ = _round(db, settings, "1% of the sites were blacklisted")
        filtering, _ = _round(db, load(Path(folder), skip=[r"/ab\w+\.html$"]), "a skip rule was added")
    conclude(
        {
            f"each round in under {MOST_SECONDS} s": max(seconds, pruning, filtering) < MOST_SECONDS,
            "no scan of the whole table when little is due": read < links / 10,
        }
    )


if __name__ == "__main__":
    main()
