"""Tasks that meet: each lock keeps out what it should, and buckets that mine at once give the corpus of one."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from planted import notice, notices, plant

from bicrawl_lib.corpus import mine
from bicrawl_lib.fetch.domains import bucket_of
from bicrawl_lib.rounds import tasks
from bicrawl_lib.store import page_pairs
from bicrawl_lib.store.database import Database

TASKS = {
    "bucket 0": lambda db, settings, stage, round_id: tasks.on_bucket(db, settings, stage, round_id, 0),
    "bucket 1": lambda db, settings, stage, round_id: tasks.on_bucket(db, settings, stage, round_id, 1),
    "part 0": lambda db, settings, stage, round_id: tasks.on_part(db, settings, stage, round_id, 0, 4),
    "part 2": lambda db, settings, stage, round_id: tasks.on_part(db, settings, stage, round_id, 2, 4),
    "home": tasks.on_home,
}


def waits(db, task):
    """Whether the task comes to wait for a lock, rather than to its end."""
    sql = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"""
    while not task.done():
        if db.value(sql):
            return True
    return False


@pytest.mark.parametrize(
    ("first", "second", "has_to_wait"),
    [
        ("bucket 0", "bucket 0", True),
        ("bucket 0", "bucket 1", False),
        ("bucket 0", "part 2", True),
        ("part 0", "part 0", True),
        ("part 0", "part 2", False),
        ("part 0", "home", True),
        ("home", "bucket 1", True),
    ],
)
def test_a_task_waits_only_for_one_that_works_on_the_same_sites(home, first, second, has_to_wait):
    round_id = tasks.begin(home.db, home.settings, None, first=True, everything=False)
    inside, leave, settings = threading.Event(), threading.Event(), home.settings
    with Database(home.database) as one, Database(home.database) as other, ThreadPoolExecutor(2) as pool:
        try:
            pool.submit(TASKS[first], one, settings, lambda *_: (inside.set(), leave.wait(60)), round_id)
            assert inside.wait(60)
            later = pool.submit(TASKS[second], other, settings, lambda *_: None, round_id)
            assert waits(home.db, later) == has_to_wait
        finally:
            leave.set()
        later.result()


def site_in(bucket, crawlers=2):
    return next(name for n in range(100) if bucket_of(name := f"s{n}.test", crawlers) == bucket)


@pytest.mark.parametrize(("second_gives", "has_to_wait"), [([1], True), ([2], False)])
def test_a_pair_that_one_bucket_takes_while_another_gives_it_stays(home, monkeypatch, second_gives, has_to_wait):
    plant(home, f"http://{site_in(0)}/1", [notice(1)]).run()
    plant(home, f"http://{site_in(0)}/1", [])
    plant(home, f"http://{site_in(1)}/1", list(map(notice, second_gives)))
    round_id = tasks.begin(home.db, home.settings, None, first=True, everything=False)
    inside, leave, mark_mined, settings = threading.Event(), threading.Event(), page_pairs.mark_mined, home.settings
    with Database(home.database) as one, Database(home.database) as other, ThreadPoolExecutor(2) as pool:

        def before_the_commit(db, mined):
            if db is one:
                inside.set()
                leave.wait(60)
            mark_mined(db, mined)

        monkeypatch.setattr(page_pairs, "mark_mined", before_the_commit)
        try:
            pool.submit(tasks.on_bucket, one, settings, mine.mine, round_id, 0)
            assert inside.wait(60)
            later = pool.submit(tasks.on_bucket, other, settings, mine.mine, round_id, 1)
            assert waits(home.db, later) == has_to_wait
        finally:
            leave.set()
    assert home.pairs == notices(*second_gives)


def test_four_buckets_that_mine_at_once_give_the_corpus_of_one(home, monkeypatch):
    monkeypatch.setattr(mine, "STORED_AT_ONCE", 30)
    chance, settings = random.Random(1), home.configure(crawlers=4).settings

    def work(bucket):
        with Database(home.database) as db:
            tasks.on_bucket(db, settings, mine.mine, round_id, bucket)

    for _ in range(3):
        given = {f"http://{site_in(b, 4)}/{n}": chance.sample(range(300), 20) for b in range(4) for n in range(5)}
        for url, numbers in given.items():
            plant(home, url, list(map(notice, numbers)))
        round_id = tasks.begin(home.db, settings, None, first=True, everything=False)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
        tasks.close(home.db, settings, round_id)
        assert home.pairs == notices(*(n for numbers in given.values() for n in numbers))
        assert home.db.value("SELECT sum(pairs) FROM site_yield") == len(home.pairs)
