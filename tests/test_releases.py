"""A release is the same at any later time, but for a takedown or an opt-out."""

import hashlib
import json
import random
from collections import Counter

import pandas as pd
import pytest
import yaml
from planted import command, exported, notice, plant, refusal, texts
from test_export import SIMPLIFIED, TRADITIONAL

from bicrawl_lib import Corpus
from bicrawl_lib.export.options import RELEASE_FORMATS
from bicrawl_lib.store import pages

CALL = ("请致电010-65881234预订图书馆的座位。", "Call 010-65881234 to reserve a seat in the library.", 0.9)


def written(home, name, folder, format="jsonl"):
    command(home, "release", "export", name, "-o", folder, "--format", format)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows(files):
    return [json.loads(line) for name, data in files.items() if name.endswith("jsonl") for line in data.splitlines()]


def sites(home, count=6):
    for n in range(count):
        plant(home, f"http://site{n}.test/1", [notice(10 * n + k) for k in range(4)], licence="CC-BY-4.0")
    return home


def test_it_holds_the_rows_of_an_export_and_its_card_tells_of_them(home, tmp_path):
    plant(sites(home.configure(pair=["zh-en", "km-en"])), "http://call.test/1", [CALL]).run()
    (tmp_path / "bench.txt").write_text(notice(11)[1])
    selection = ["--keep-filler", "--mask", "--exclude", tmp_path / "bench.txt"]
    command(home, "release", "create", "v1.0", "--author", "Sok, Dara {&} Co", *selection)
    files = written(home, "v1.0", tmp_path / "v1")
    expected = exported(home, "--pair=zh-en", *selection)
    assert sorted(rows(files), key=str) == sorted(expected, key=str) and "[PHONE]" in str(expected)
    assert notice(11)[:2] not in texts(expected)
    sums = dict(line.split("  ")[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    card = files["README.md"].decode()
    header = yaml.safe_load(card.split("---\n")[1])
    [config] = header["configs"]
    assert config["config_name"] == "zh-en" and header["license"] == ["cc-by-4.0", "unknown"]
    assert [one["split"] for one in config["data_files"] if files[one["path"]]] == ["train", "validation", "test"]
    benchmark = hashlib.sha256(notice(11)[1].encode()).hexdigest()
    for fact in (
        r"author = {Sok, Dara \& Co}",
        "| site0.test | 4 |",
        benchmark,
        sums["zh-en/dev.jsonl"],
        "not measured",
    ):
        assert fact in card


def test_nothing_changes_it_but_a_takedown_or_an_opt_out(home, new_home, tmp_path):
    plant(sites(home), "http://first.test/1", [(*SIMPLIFIED, 0.7)]).run()
    plant(home, "http://third.test/1", [(*TRADITIONAL, 0.6)], script="Hant")
    plant(home, "http://second.test/1", [(*SIMPLIFIED, 0.8)]).run()
    home.db.execute("INSERT INTO splits SELECT id, 'page', 'train' FROM pages WHERE url !~ '//site'")
    with Corpus(home.path, database=home.database) as corpus:
        corpus.correct(corpus.search(notice(0)[1]).pairs[0], tgt="As it was released.")
        corpus.create_release("v1", keep_filler=True)
        before = {format: written(home, "v1", tmp_path / format, format) for format in RELEASE_FORMATS}
        assert {SIMPLIFIED, (notice(0)[0], "As it was released.")} <= texts(rows(before["jsonl"]))
        corpus.correct(corpus.search("As it was released").pairs[0], tgt="Later.")
        corpus.reject(corpus.search(notice(1)[1]).pairs[0])
        plant(home, "http://site1.test/1", [notice(10, 0.6), notice(99)])
        plant(home, "http://second.test/1", []).run()
        home.db.execute("UPDATE pages SET licence = NULL, crawled_at = now()")
        corpus.forget("first.test")  # the stored spelling is now the third's
        corpus.backup(tmp_path / "saved.zip")
        corpus.create_release("v2", keep_filler=True)
    command(restored := new_home(), "restore", tmp_path / "saved.zip")
    for format, files in before.items():
        assert written(restored, "v1", tmp_path / f"{format}2", format) == files
    assert len(pd.read_parquet(tmp_path / "parquet/zh-en/train.parquet")) > 10
    assert "zh-en\tsite1.test\t1\t1\t3\n" in command(home, "release", "diff", "v1", "v2").stdout

    command(home, "forget", "site0.test", "--yes")
    pages.empty(home.db, {home.pages["http://site2.test/1/en"].id: "opted out (noai)"}, opted_out=True)
    after = written(home, "v1", tmp_path / "jsonl")
    assert rows(after) == [row for row in rows(before["jsonl"]) if row["site"] not in ("site0.test", "site2.test")]
    assert b"8 rows have left it" in after["README.md"] and "8 left" in command(home, "release", "list").stdout
    assert "As it was released" not in str(home.db.rows("TABLE release_texts"))


def test_what_can_not_be_done_is_refused(home, tmp_path):
    assert "no release was made" in refusal(home.run(), "release", "create", "v1")
    command(sites(home).run(), "release", "create", "v1")
    (tmp_path / "README.md").write_text("My own.")
    command(home, "pairs", "add", "km-en")
    for words, message in {
        ("release", "create", "v1"): "already",
        ("release", "create", "../v2"): "can't name",
        ("release", "diff", "v1", "v2"): "There are: v1",
        ("release", "export", "v1", "-o", tmp_path): "written over",
        ("release", "export", "v1", "-o", tmp_path / "a", "--format", "xlsx"): "Choose jsonl",
        ("pairs", "remove", "zh-en", "--yes"): "Delete the release first",
    }.items():
        assert message in refusal(home, *words)
    command(home, "release", "delete", "v1", "--yes")
    assert not command(home, "release", "list").stdout and not home.db.rows("TABLE release_rows")


@pytest.mark.parametrize(("count", "pages_each", "shared"), [(5, 30, True), (150, 1, False)])
def test_dev_and_test_come_from_many_sites_in_the_size_asked_for_and_without_filler(home, count, pages_each, shared):
    chance, words = random.Random(0), ["tea", "rice", "road", "school", "river", "market", "bridge", "garden"]
    zh = dict(zip(words, "茶米路校河市桥园", strict=True))
    for n in range(count * pages_each):
        drawn = [chance.choices(words, k=8) for _ in range(chance.randint(2, 5))]
        own = [("".join(map(zh.get, its)) + "。", f"The {' '.join(its)}.", 0.9) for its in drawn]
        plant(home, f"http://site{n % count}.test/{n}", [*own, notice(n)])
    with Corpus(home.run().path, database=home.database) as corpus:
        train, dev, test = (list(corpus.sentences(split=name, held_out=50)) for name in ("train", "dev", "test"))
        assert list(corpus.sentences(split="dev")) == dev
    for held_out in (dev, test):
        by_site = Counter(row.site for row in held_out)
        assert 45 <= len(held_out) <= 50 and len(by_site) >= 5 and max(by_site.values()) <= 15
        assert "Notice" not in str(held_out) and bool(by_site.keys() & {row.site for row in train}) == shared
