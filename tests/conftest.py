"""Real parts for the tests: a PostgreSQL server, a web on loopback, and a home to crawl it into."""

import os
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest
from server import Web

from bicrawl_lib import settings as setup
from bicrawl_lib.crawl.archives.remine import Remine
from bicrawl_lib.crawl.archives.replay import Import
from bicrawl_lib.crawl.archives.surveys import ArchiveFile, survey
from bicrawl_lib.demo import web as sample
from bicrawl_lib.home import open_home
from bicrawl_lib.rounds import tasks
from bicrawl_lib.rounds.run import Run
from bicrawl_lib.store import bugs, embedded, language_pairs
from bicrawl_lib.store.database import Database

BICRAWL = [sys.executable, "-m", "bicrawl_lib"]
SHARED = Path(__file__).parents[2] / "shared"
# LONG_TESTS=1 gives the tests that make their own cases many more seeds.
LONG_MODE = bool(os.environ.get("LONG_TESTS"))
# The longest first, so that no worker is left with one of them at the end.
LONG = ("testweb", "airflow_up", "state_machine", "commands", "workers", "docs", "own_airflow", "simulation")


def _group(item):
    """A file's tests run on one worker, and so do a folder's, which share its fixtures."""
    return item.path.relative_to(Path(__file__).parent).parts[0].removeprefix("test_").removesuffix(".py")


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: LONG.index(_group(item)) if _group(item) in LONG else len(LONG))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))


def needs(available, what):
    """Skip on a user's machine; fail in CI."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def bicrawl(*args, check=True, **options):
    """Run the command as a user does."""
    done = subprocess.run([*BICRAWL, *map(str, args)], capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stderr
    return done


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("BICRAWL_") or name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BICRAWL_COMMON_CRAWL", "http://127.0.0.1:9")  # no test may ask the real one


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with embedded.serving(tmp_path_factory.mktemp("server")) as url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("ALTER SYSTEM SET fsync = off")
            connection.execute("SELECT pg_reload_conf()")
        yield url


@pytest.fixture
def new_database(postgres):
    """Makes empty databases, and gives their URLs."""
    names = []
    with psycopg.connect(postgres, autocommit=True) as connection:

        def make():
            names.append(f"test_{uuid.uuid4().hex}")
            connection.execute(f"CREATE DATABASE {names[-1]}")
            return postgres.replace("/postgres?", f"/{names[-1]}?")

        yield make
        for name in names:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def web():
    with Web() as server:
        yield server


class Home:
    """A home whose rounds run inside the test's process, through the `web` fixture as its proxy."""

    def __init__(self, path, database, web, stack):
        self.path, self.database, self.web, self._stack = path, database, web, stack
        self.flags = {"proxy": web.proxy, "delay": 0, "crawlers": 2}
        self._db = None

    def configure(self, toml="", **flags):
        if toml:
            self.path.mkdir(exist_ok=True)
            (self.path / "bicrawl.toml").write_text(toml, encoding="utf-8")
        self.flags |= flags
        return self

    @property
    def settings(self):
        loaded = setup.load(self.path, database=self.database, **self.flags)
        return loaded.holding(language_pairs.names(self._db)) if self._db else loaded

    @property
    def db(self):
        if self._db is None:
            self._db, _ = self._stack.enter_context(open_home(self.settings, create=True))
        return self._db

    def run(self, *seeds, rounds=50, refresh=False):
        tasks.add_seeds(self.db, self.settings, seeds)
        run = Run(self.settings, most_rounds=rounds, refresh=refresh)
        run.complete_here(self.db)
        assert rounds < 50 or not run.more, "the rounds never end"
        return self

    def import_(self, *paths):
        files = [ArchiveFile.of(path, self.settings, sift=False) for path in paths]
        for file in files:
            assert not survey(self.settings, file, self.db, sift=False)
        Run(self.settings, instead_of_crawling=Import(files, sift=False)).complete_here(self.db)
        return self

    def remine(self):
        Run(self.settings, instead_of_crawling=Remine(self.db, None)).complete_here(self.db)
        return self

    def cli(self, *args, **options):
        return bicrawl(*args, "--home", self.path, "--database", self.database, **options)

    def wait(self, *, days=0, hours=0):
        """Let time pass: every moment in the database moves into the past, but for those that a release has fixed."""
        for table, columns in self.db.rows(
            """SELECT table_name, array_agg(column_name::text) FROM information_schema.columns
               JOIN information_schema.tables USING (table_schema, table_name)
               WHERE table_schema = 'bicrawl' AND table_type = 'BASE TABLE'
                 AND data_type LIKE 'timestamp%%' AND table_name <> 'release_rows' GROUP BY 1"""
        ):
            earlier = ", ".join(f"{column} = {column} - interval '{24 * days + hours} hours'" for column in columns)
            self.db.execute(f"UPDATE {table} SET {earlier}")
        return self

    @property
    def pairs(self):
        return {tuple(row) for row in self.db.rows("SELECT src, tgt FROM sentence_pairs WHERE retired_round IS NULL")}

    @property
    def page_pairs(self):
        """The evidence for each pair of URLs."""
        sql = """SELECT a.url, b.url, evidence FROM page_pairs JOIN pages a ON a.id = src_id
                 JOIN pages b ON b.id = tgt_id WHERE NOT retired"""
        return {(src, tgt): evidence for src, tgt, evidence in self.db.rows(sql)}

    @property
    def verdicts(self):
        return dict(self.db.rows("SELECT site, verdict FROM site_verdicts"))

    @property
    def links(self):
        return {row.url: row for row in self.db.rows("SELECT * FROM links")}

    @property
    def pages(self):
        return {row.url: row for row in self.db.rows("SELECT * FROM pages")}

    def counted(self, stage, outcome):
        sql = "SELECT coalesce(sum(count), 0) FROM stage_counts WHERE stage = %(stage)s AND outcome = %(outcome)s"
        return self.db.value(sql, stage=stage, outcome=outcome)


@pytest.fixture
def new_home(tmp_path, new_database, web):
    made = []

    def make():
        made.append(Home(tmp_path / f"home-{uuid.uuid4().hex[:6]}", new_database(), web, stack))
        return made[-1]

    with ExitStack() as stack:
        yield make
    for home in made:  # a bug costs only its page, so nothing else would show it
        with Database(home.database) as db:
            assert not (db.value("SELECT to_regclass('bugs')") and bugs.listed(db))


@pytest.fixture
def home(new_home):
    return new_home()


@pytest.fixture
def sample_web(web):
    """The demo's web, served by the `web` fixture. Its seed is `sample.SEED`."""
    for url, html in sample.pages().items():
        web.add(url, html)
    return web


@pytest.fixture
def crawled(home, sample_web):
    """A home that has crawled the demo's web."""
    return home.run(sample.SEED)
