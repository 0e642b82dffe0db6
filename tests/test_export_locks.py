"""What an export and a migration wait for, and what they don't see."""

from concurrent.futures import ThreadPoolExecutor, wait

from planted import exported, notice, notices, plant, refusal, texts
from test_export import split
from test_released_homes import as_it_was

from bicrawl_lib.export import sentences
from bicrawl_lib.store import schema
from bicrawl_lib.store.database import Database


def test_an_export_shows_the_home_as_of_its_start(home, monkeypatch):
    plant(home, "http://a.test/1", [notice(1)]).run()
    query = sentences.SentenceQuery

    def while_a_round_mines(*args):
        plant(home, "http://a.test/2", [notice(2)]).run()
        return query(*args)

    monkeypatch.setattr(sentences, "SentenceQuery", while_a_round_mines)
    assert texts(exported(home)) == notices(1)


def test_one_export_at_a_time_may_move_a_cursor(home):
    plant(home, "http://a.test/1", [notice(1)]).run()
    with home.db.lock("cursor zh-en nightly", shared=True):
        assert "Another export" in refusal(home, "export", "sentences", "--since", "nightly")


def waits_for(lock, work):
    with ThreadPoolExecutor(1) as pool:
        with lock:
            done = pool.submit(work)
            waited = not wait([done], 1.5).done
        done.result()
    return waited


def test_splits_are_made_by_one_export_at_a_time(home, tmp_path):
    plant(home, "http://a.test/1", [notice(1)]).run()
    split(home, tmp_path)  # so that the second needs no time for imports
    assert waits_for(home.db.lock("splits"), lambda: split(home, tmp_path))


def test_a_migration_waits_for_the_tasks_at_work(home, monkeypatch):
    as_it_was(home, "0.2.0", monkeypatch)
    with Database(home.database) as task, Database(home.database) as db:
        assert waits_for(task.lock("home", shared=True), lambda: schema.migrate(db))


def test_a_sentence_inside_a_longer_pair_stays_in_its_split(home, tmp_path):
    for n in range(40):
        plant(home, f"http://site{n}.test/1", [notice(n)])
    before = split(home.run(), tmp_path)
    held_out, train = before["test"][0], before["train"][0]["site"]
    longer = held_out["src"] + notice(99)[0], f"{held_out['tgt']} {notice(99)[1]}", 0.9
    plant(home, f"http://{train}/2", [longer, notice(98)]).run()
    assert texts(split(home, tmp_path)["train"]) - texts(before["train"]) == notices(98)
