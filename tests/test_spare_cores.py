"""A task's batches, shared out among forked helpers."""

import os
import signal
import time
from itertools import count

import psutil
import pytest
from stories import bilingual_site, pairs

from bicrawl_lib import spare_cores
from bicrawl_lib.corpus import mine
from bicrawl_lib.pairing import site_pages, site_pairing
from bicrawl_lib.spare_cores import share_out
from bicrawl_lib.store.database import Database

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture
def idle(monkeypatch):
    """A machine with cores to spare, on which any work is worth two helpers."""
    monkeypatch.setattr(spare_cores, "_idle_seconds", count(step=1000).__next__)
    monkeypatch.setattr(spare_cores, "LEAST_SHARE_SECONDS", 1e-9)
    monkeypatch.setattr(spare_cores, "_most_helpers", 2)


def where(db, number):
    return number, os.getpid(), db.value("SELECT pg_backend_pid()")


def test_results_come_in_order_from_helpers_with_connections_of_their_own(home, idle):
    numbers, processes, connections = zip(*share_out(home.db, where, range(20)), strict=True)
    assert numbers == tuple(range(20))
    assert len(set(processes)) == len(set(connections)) == 3
    assert home.db.value("SELECT pg_backend_pid()") == connections[0]


@pytest.mark.parametrize(
    ("name", "value"), [("_idle_seconds", lambda: 0), ("LEAST_SHARE_SECONDS", 1000), ("_most_helpers", 0)]
)
def test_a_busy_machine_or_little_work_gets_no_helper(home, idle, monkeypatch, name, value):
    monkeypatch.setattr(spare_cores, name, value)
    assert {process for _, process, _ in share_out(home.db, where, range(20))} == {os.getpid()}


def test_the_share_of_a_helper_that_is_killed_is_done_all_the_same(home, idle):
    owner = os.getpid()

    def work(_, number):
        if os.getpid() != owner:
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    assert list(share_out(home.db, work, range(20))) == list(range(20))


@pytest.mark.parametrize("failing", [3, 19], ids=["here", "in a helper"])
def test_an_error_is_raised_in_the_task_and_leaves_no_helper(home, idle, failing):
    def work(_, number):
        time.sleep(60 * (number > 10 > failing))
        return 1 / (number - failing)

    db, before = home.db, psutil.Process().children()
    with pytest.raises(ZeroDivisionError):
        list(share_out(db, work, range(20)))
    assert psutil.Process().children() == before


def test_a_site_gives_the_same_with_helpers(new_home, web, request, monkeypatch):
    for module in (site_pages, site_pairing):
        monkeypatch.setattr(module, "BYTES_AT_ONCE", 5000)
    monkeypatch.setattr(mine, "CLEANED_AT_ONCE", 10)
    front = bilingual_site(web, numbers=range(15))
    alone = new_home().run(front)
    request.getfixturevalue("idle")
    helped, forks = spare_cores._helped, []
    monkeypatch.setattr(spare_cores, "_helped", lambda *args: forks.append(args) or helped(*args))
    shared = new_home().run(front)
    assert len(forks) >= 6 and shared.pairs == pairs(*range(15))
    for sql in (
        "SELECT stage, outcome, sum(count) FROM stage_counts GROUP BY 1, 2 ORDER BY 1, 2",
        "SELECT url, language, length, body_hash, changed FROM pages ORDER BY 1",
        "SELECT id, terms, title FROM page_terms ORDER BY 1",
        "SELECT sentence_id, score FROM sentence_sources ORDER BY 1",
    ):
        assert shared.db.rows(sql) == alone.db.rows(sql)


def test_the_tasks_of_a_home_share_its_places_for_helpers(home, idle):
    db = home.db
    with Database(home.database) as other, other.lock("helper 0"):
        assert len({process for _, process, _ in share_out(db, where, range(20))}) == 2
