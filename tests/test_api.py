"""`bicrawl_lib.Corpus`, as a script or a notebook uses it."""

import asyncio
import json
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml
from planted import attempt, command, exported, refusal
from stories import add_site, bilingual_site, mirrored

import bicrawl_lib
from bicrawl_lib import Corpus, shared_settings
from bicrawl_lib.airflow.dag_corpus import DagCorpus
from bicrawl_lib.demo import web as sample
from bicrawl_lib.errors import BicrawlError


@pytest.fixture
def corpus(crawled):
    with Corpus(crawled.path, database=crawled.database, **crawled.flags) as corpus:
        yield corpus


def test_a_script_without_a_main_guard_crawls_and_leaves_no_server(tmp_path, sample_web):
    script = f"""import bicrawl_lib
corpus = bicrawl_lib.Corpus("home", pair="zh-en", proxy={sample_web.proxy!r}, delay=0)
print(corpus.run({sample.SEED!r}).added, len(corpus.dataframe(keep_filler=True)), bicrawl_lib.__version__)"""
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    added, rows, version = done.stdout.split()
    assert int(added) == int(rows) > 30 and version == bicrawl_lib.__version__
    assert not (tmp_path / "home/postgres/data/postmaster.pid").exists() and (tmp_path / "home/postgres/data").exists()


def test_it_runs_inside_an_event_loop_as_in_a_notebook(home, web):
    async def cell():
        with Corpus(home.path, database=home.database, **home.flags) as corpus:
            return corpus.run([bilingual_site(web)], progress=False), corpus.status()

    summary, status = asyncio.run(cell())
    assert summary.added == status.pairs > 0 and not summary.more and not status.problems


def test_rows_frames_and_files_hold_what_the_command_exports(crawled, corpus, tmp_path):
    chosen = {"site": "tea-museum.test", "min_length": 12, "keep_filler": True}
    expected = exported(crawled, "--site", "tea-museum.test", "--min-length", 12)
    assert 5 < len(expected) < len(exported(crawled))
    assert [row._asdict() for row in corpus.sentences(**chosen)] == [row | {"change": ""} for row in expected]
    assert corpus.dataframe(**chosen).to_dict("records") == expected
    [written] = corpus.export("sentences", tmp_path / "c.jsonl", **chosen)
    assert list(map(json.loads, (tmp_path / "c.jsonl").read_text().splitlines())) == expected
    assert written.rows == len(expected) and {(row["src_lang"], row["tgt_lang"]) for row in expected} == {("zh", "en")}
    assert corpus.dataframe(min_length=5000).dtypes.equals(corpus.dataframe().dtypes)
    splits = [{row.id for row in corpus.sentences(split=name)} for name in ("train", "dev", "test")]
    assert all(splits) and len(set.union(*splits)) == sum(map(len, splits))


def test_pairs_are_edited_while_they_are_read_and_a_cursor_tells_of_it(corpus):
    first, second, *_ = list(corpus.sentences(since="copy"))
    for row in corpus.sentences():
        if row.id == first.id:
            corpus.correct(row, tgt="Better words.", by="ann")
    corpus.reject(second.id)
    next(corpus.sentences(since="copy"))  # a reader who stops early moves no cursor
    changes = {row.id: (row.change, row.tgt) for row in corpus.sentences(since="copy")}
    assert changes == {first.id: ("changed", "Better words."), second.id: ("retired", "")}
    corpus.restore(corpus.search("better words").pairs[0])
    corpus.restore(second)
    first, second = first._replace(change=""), second._replace(change="")
    assert {first, second} <= set(corpus.sentences())
    assert corpus.forget(first.site, dry_run=True).holdings.pairs and first in set(corpus.sentences())
    corpus.forget(first.site)
    assert first.site not in set(corpus.dataframe().site) and first.site in [one.site for one in corpus.blacklisted()]
    with pytest.raises(BicrawlError, match="blacklisted"):
        corpus.preview(first.src_url)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda corpus: corpus.sentences(min_scor=0.5), "min_scor is no option"),
        (lambda corpus: corpus.sentences(min_score=float("nan")), "min-score"),
        (lambda corpus: corpus.sentences(split=True), "'train'"),
        (lambda corpus: corpus.export("words", "x.tsv"), "Choose sentences"),
        (lambda corpus: corpus.export("monolingual", "x.jsonl"), "needs --language"),
        (lambda corpus: corpus.run(duration="soon"), "not a length of time"),
        (lambda corpus: corpus.reject("12"), "16 hex digits"),
        (lambda corpus: corpus.configure(dellay=3), "Did you mean delay"),
        (lambda corpus: corpus.close() or corpus.status(), "closed"),
    ],
)
def test_a_bad_call_is_refused_at_once(home, call, message):
    with Corpus(home.path, database=home.database) as corpus, pytest.raises(BicrawlError, match=message):
        call(corpus)


def test_a_corpus_has_one_set_of_settings_whoever_opens_it(home, tmp_path, monkeypatch):
    def opened(folder, **flags):
        with Corpus(tmp_path / folder, database=home.database, **flags) as corpus:
            return corpus.settings

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "words.tsv").write_text("茶\ttea")
    given = {"max_distance": 0, "word_list": "words.tsv", "proxy": "http://me:secret@127.0.0.1:9"}
    shared_settings.tell(home.db, "make_dag", given, tmp_path)
    found = opened("a", delay=7, contact="me@example.org")
    assert (found.max_distance, found.delay, found.proxy, found.word_list.read_text()) == (0, 7, None, "茶\ttea")
    assert (opened("a").delay, opened("b").contact) == (1, None)
    with Corpus(tmp_path / "a", database=home.database) as corpus:
        corpus.configure(max_distance=1, timeout="5s")
        shared_settings.tell(home.db, "make_dag", given, tmp_path)  # as each night, unchanged
        assert opened("b").max_distance == 1 and opened("b").timeout.seconds == 5
        monkeypatch.setitem(sys.modules, "airflow.settings", SimpleNamespace(DAGS_FOLDER=tmp_path))
        assert DagCorpus("db", given).settings(home.db).max_distance == 1
        corpus.configure(max_distance=None)
        assert opened("b").max_distance == 0
        corpus.backup(tmp_path / "saved.zip")
    with Corpus.from_backup(tmp_path / "saved.zip", tmp_path / "c") as restored:
        found = restored.settings
        assert found.max_distance == 0 and found.word_list_for(found.pairs[0]).read_text() == "茶\ttea"


def test_a_mistyped_pair_is_taken_back(crawled):
    before = exported(crawled)
    command(crawled, "pairs", "add", "zh-fr")
    command(crawled.run(), "pairs", "remove", "zh-fr")
    assert exported(crawled.run()) == before and "only pair" in refusal(crawled, "pairs", "remove", "zh-en", "--yes")
    command(crawled, "pairs", "add", "km-en")
    assert attempt(crawled, "pairs", "remove", "zh-en", input="n\n").exit_code and exported(crawled, "--pair=zh-en")
    command(crawled, "pairs", "remove", "zh-en", "--yes")
    command(crawled, "pairs", "add", "zh-en")
    assert {row["id"] for row in exported(crawled.run().run(), "--pair=zh-en")} == {row["id"] for row in before}


def test_two_pairs_are_exported_side_by_side_with_one_card(home, web, tmp_path):
    home.configure(pair=["zh-en", "km-en"]).run(
        add_site(web, "http://two.test/", mirrored("http://two.test", range(4)))
    )
    folder = tmp_path / "data"
    both = ["export", "sentences", "--pair=zh-en", "--pair=km-en", "-o", folder / "c.jsonl.gz"]
    for _ in range(2):
        command(home, *both, "--card", folder / "README.md")
    command(home, "export", "monolingual", "--language=en", "-o", folder / "en.jsonl", "--card", folder / "README.md")
    assert {path.name for path in folder.iterdir()} == {"README.md", "c.zh-en.jsonl.gz", "c.km-en.jsonl.gz", "en.jsonl"}
    _, header, body = (folder / "README.md").read_text().split("---\n", 2)
    configs = yaml.safe_load(header)["configs"]
    assert [one["data_files"][0]["path"] for one in configs] == ["c.zh-en.jsonl.gz", "en.jsonl"]  # km-en is empty
    assert re.findall(r"(?m)^# (\S+)", body) == ["zh-en", "km-en", "en"]
