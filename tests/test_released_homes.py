"""A home from any release opens whole, and carries on. released.py made each file in homes/."""

import json
import lzma
import zipfile

import psycopg
import pytest
from planted import command, exported
from released import HOMES, holdings

from bicrawl_lib.export import backup
from bicrawl_lib.paths import SQL
from bicrawl_lib.store import schema
from bicrawl_lib.store.database import Database


def as_it_was(home, release, monkeypatch):
    """The release's home, restored but not upgraded."""
    migrate = schema.migrate
    with monkeypatch.context() as patched:
        patched.setattr(schema, "migrate", lambda db, up_to=None: up_to and migrate(db, up_to))
        backup.restore(home.settings, HOMES / f"{release}.zip")
    return home


@pytest.mark.parametrize("file", sorted(HOMES.glob("*.zip")), ids=lambda path: path.stem)
def test_it_holds_what_it_held_and_is_not_crawled_twice(file, home, sample_web, tmp_path):
    command(home, "restore", file)
    now = holdings(lambda *args: command(home, *args).stdout, tmp_path)
    for name, rows in json.loads(lzma.decompress(file.with_suffix(".json.xz").read_bytes())).items():
        assert rows and [{key: row[key] for key in rows[0]} for row in now[name]] == rows, name
    before = set(home.links), set(home.pages)
    ids = {(row["src"], row["tgt"]): row["id"] for row in now["sentences"]}
    command(home.run(refresh=True), "remine")
    # A change to a stored hash would double the links, or give old text a new id.
    assert set(home.pages) == before[1] and not {url for url in home.links if url.rstrip("/") in before[0]} - before[0]
    kept = [row for row in exported(home) if (row["src"], row["tgt"]) in ids]
    assert len(kept) > 0.8 * len(ids) and all(row["id"] == ids[row["src"], row["tgt"]] for row in kept)
    assert not [url for url in sample_web.urls if "reader.test" in url]
    assert home.db.value("SELECT decision FROM site_verdicts WHERE site = 'blog.test'") == "crawl"


def test_an_upgrade_that_is_cut_short_changes_nothing_and_the_next_shows_its_steps(home, monkeypatch, tmp_path):
    as_it_was(home, "0.1.0", monkeypatch)
    with Database(home.database) as db:
        pairs = db.rows("TABLE corpus")
        db.execute("CREATE VIEW site_verdicts AS SELECT 1")  # in the way of one of the last steps
        with pytest.raises(psycopg.Error):
            schema.migrate(db)
        stored = json.loads(zipfile.ZipFile(HOMES / "0.1.0.zip").read(backup.MANIFEST))
        assert (schema.version(db), db.rows("TABLE corpus")) == (stored["schema"], pairs)
        db.execute("DROP VIEW site_verdicts")
        db.execute("CREATE VIEW my_own AS SELECT site, pairs FROM site_yield")
    said = command(home, "status").stderr
    assert "Upgrading" in said and ": sentence pairs" in said
    assert home.db.value("SELECT sum(pairs) FROM my_own") == len(home.pairs)


def test_the_upgrade_mends_what_faults_had_left(home, monkeypatch):
    as_it_was(home, "0.1.0", monkeypatch)
    with Database(home.database) as db:
        opted_out = db.value("SELECT src FROM corpus WHERE src_url LIKE '%%/zh/1.html'")
        db.execute("UPDATE pages SET unusable = 'opted out (noai)' WHERE url LIKE '%%/zh/1.html'")
        db.execute("UPDATE sites SET distance = 1000 WHERE name = 'directory.test'")
    assert opted_out not in home.db.column("SELECT src FROM sentence_pairs")
    assert home.verdicts["directory.test"] == "probing"


def test_no_two_migrations_have_one_number():
    numbers = sorted(int(path.name[:3]) for path in SQL.glob("*.sql"))
    assert numbers == list(range(1, len(numbers) + 1))
