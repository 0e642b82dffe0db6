"""`bicrawl forget`, `backup` and `restore`."""

import shutil
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor

import certifi
from conftest import bicrawl
from planted import attempt, command, exported, notice, notices, plant, refusal, texts

from bicrawl_lib.demo import web as sample
from bicrawl_lib.export import backup
from bicrawl_lib.store import language_pairs, schema, views
from bicrawl_lib.store import table_dumps as stored_tables
from bicrawl_lib.store.database import Database


def tables(db):
    names = db.column(
        "SELECT tablename FROM pg_tables WHERE schemaname = 'bicrawl' AND tablename !~ '^search_|^stored_'"
    )
    return {name: sorted(db.column(f"SELECT t::text FROM {name} t")) for name in names}


def test_forget_asks_first_and_then_leaves_nothing_of_the_site(crawled, web):
    crawled.run("http://tea-museum.test/zh/0.html")
    before, others = tables(crawled.db), [row for row in exported(crawled) if row["site"] != "tea-museum.test"]
    its_pages = {str(page.id) for url, page in crawled.pages.items() if "tea-museum" in url}
    declined = attempt(crawled, "forget", "tea-museum.test", input="n\n")
    assert (declined.exit_code, tables(crawled.db)) == (1, before)
    assert "9 pages" in declined.stderr

    assert attempt(crawled, "forget", "www.tea-museum.test/zh/", input="y\n").exit_code == 0
    traces = (*its_pages, "tea-museum", "茶壶", "teapot")
    holding = {name for name, rows in tables(crawled.db).items() if any(trace in str(rows) for trace in traces)}
    # Other sites' rows still say where they were found, and the lexicon keeps single words.
    assert holding <= {"sites", "links", "lexicon"}
    assert not any("tea-museum" in url for url in crawled.links)
    assert exported(crawled) == others
    assert language_pairs.sizes(crawled.db)[0].sentence_pairs == len(others)

    web.log.clear()
    crawled.wait(days=400).run(refresh=True)
    assert web.urls
    assert not any("tea-museum" in url for url in web.urls)
    assert crawled.verdicts["tea-museum.test"] == "blacklisted"


def test_a_pair_that_another_site_gives_stays_in_that_sites_spelling(home):
    theirs = ("第1號通告說圖書館今天開放！", "NOTICE 1 says that the library is open today!")
    plant(home, "http://a.test/1", [notice(1), notice(2), notice(3), notice(4)]).run()
    plant(home, "http://b.test/1", [(*theirs, 0.8), notice(3)]).run()
    plant(home, "http://c.test/1", [notice(1, 0.7), notice(4)]).run()
    plant(home, "http://b.test/1", [(*theirs, 0.8)]).run()
    assert "2 pairs stay" in command(home, "forget", "a.test", "--yes").stdout
    assert home.pairs == texts(exported(home)) == {theirs} | notices(4)
    assert texts(exported(home, "--site", "c.test")) == notices(1, 4)
    assert {row.site: row.pairs for row in views.site_yield(home.db, "zh-en")} == {
        "a.test": 0,
        "b.test": 1,
        "c.test": 1,
    }
    assert home.db.rows("SELECT forgotten, pairs FROM growth_by_day") == [(2, 2)]


def test_forget_waits_for_a_bucket_at_work(home):
    plant(home, "http://a.test/1", [notice(1)]).run()
    with ThreadPoolExecutor() as pool:
        with home.db.lock("home", shared=True):
            forgetting = pool.submit(command, home, "forget", "a.test", "--yes")
            while not home.db.value("SELECT count(*) FROM pg_locks WHERE NOT granted"):
                assert not forgetting.done()
            plant(home, "http://a.test/2", [notice(2)])
        forgetting.result()
    assert not home.run().pairs


def test_a_restored_backup_is_the_same_home_and_carries_on(new_home, sample_web, tmp_path):
    old, new, file = new_home(), new_home(), tmp_path / "saved.zip"
    (tmp_path / "terms.tsv").write_text("茶壶\tteapot\n")
    old.configure(
        f"""# database = "postgresql://me:hunter2@old.test/web"
        proxy = "http://me:hunter2@proxy.test:1"
        round_pages = 77
        word_list = "{tmp_path}/terms.tsv"
        sites."other.test".extra_ca = "certs/ca.pem"
        """
    )
    (old.path / "certs").mkdir()
    shutil.copy(certifi.where(), old.path / "certs/ca.pem")
    old.run(sample.SEED, rounds=2)
    command(old, "backup", file)
    assert file.stat().st_mode & 0o777 == 0o600
    assert b"hunter2" not in file.read_bytes()
    assert old.database.encode() not in file.read_bytes()

    command(new, "restore", file)
    assert tables(new.db) == tables(old.db)
    assert (new.settings.round_pages, (new.path / new.settings.word_list).read_text()) == (77, "茶壶\tteapot\n")
    assert (new.path / "certs/ca.pem").read_bytes() == (old.path / "certs/ca.pem").read_bytes()
    assert tomllib.loads((new.path / "bicrawl.toml").read_text())["database"] == new.database
    assert "already has data" in refusal(new, "restore", file)

    bicrawl("restore", file, "--home", tmp_path / "embedded")
    from_embedded = bicrawl("export", "sentences", "--home", tmp_path / "embedded").stdout
    assert from_embedded == command(old, "export", "sentences").stdout != ""
    so_far = new.pairs
    assert so_far < new.run().pairs == old.run().pairs


def test_a_backup_is_of_one_moment(new_home, tmp_path, monkeypatch):
    old, new = plant(new_home(), "http://a.test/1", [notice(1)]).run(), new_home()
    before, copy = tables(old.db), stored_tables.read

    def mine_meanwhile(db, table, columns):
        if table == "sentence_sources":
            plant(old, "http://b.test/1", [notice(2)]).run()
        return copy(db, table, columns)

    monkeypatch.setattr(stored_tables, "read", mine_meanwhile)
    command(old, "backup", tmp_path / "saved.zip")
    command(new, "restore", tmp_path / "saved.zip")
    assert old.pairs == notices(1, 2)
    assert tables(new.db) == before


def test_a_damaged_file_changes_nothing(new_home, tmp_path):
    old, new, file = plant(new_home(), "http://a.test/1", [notice(1)]).run(), new_home(), tmp_path / "saved.zip"
    command(old, "backup", file)
    whole = file.read_bytes()
    inside = zipfile.ZipFile(file).getinfo("tables/sentence_pairs.zst").header_offset + 100
    for damaged in (b"", b"not a backup", whole[:-100], whole[:inside] + b"oops" + whole[inside + 4 :]):
        file.write_bytes(damaged)
        assert "damaged" in refusal(new, "restore", file)
    assert not new.path.exists()
    with Database(new.database) as db:
        assert not tables(db)


def test_a_backup_of_an_older_version_is_migrated(new_home, tmp_path):
    old, new = new_home(), new_home()
    with Database(old.database) as db:
        schema.migrate(db, up_to=1)
        db.execute("INSERT INTO home (pair) VALUES ('km-en')")
        db.execute("INSERT INTO sites (name, hash, distance, entry_url) VALUES ('a.test', 1, 0, 'http://a.test/')")
        backup.backup(db, old.configure(pair="km-en").settings, tmp_path / "old.zip")
    command(new, "restore", tmp_path / "old.zip")
    assert [row["site"] for row in exported(new, what="sites")] == ["a.test"]
    assert new.settings.pair == ("km-en",)
