"""Which pairs an export takes, and what it says of them."""

import json
import re
from itertools import combinations

import pandas as pd
import pytest
import yaml
from planted import command, exported, flag_as_machine_translated, notice, notices, plant, refusal, rows, texts

from bicrawl_lib.corpus import review
from bicrawl_lib.store import decisions, sites

SIMPLIFIED = ("图书馆今天开门。", "The library opens today.")
TRADITIONAL = ("圖書館今天開門。", "The library opens today!")


def test_a_pair_comes_once_from_its_best_source_that_passes(home):
    plant(home, "http://a.test/1", [(*SIMPLIFIED, 0.7)], licence="CC-BY-4.0").run()
    plant(home, "http://b.test/1", [(*TRADITIONAL, 0.8)], script="Hant").run()
    assert texts(exported(home)) == {TRADITIONAL}
    [row] = exported(home, "--script", "hans")
    assert row == {
        "src": SIMPLIFIED[0],
        "tgt": SIMPLIFIED[1],
        "score": 0.7,
        "src_url": "http://a.test/1/zh",
        "tgt_url": "http://a.test/1/en",
        "site": "a.test",
        "ocr": "",
        "crawled_at": "2026-03-04T05:06:07Z",
        "evidence": "hreflang",
        "src_licence": "CC-BY-4.0",
        "tgt_licence": "CC-BY-4.0",
        "script": "Hans",
        "added_round": 1,
        "id": exported(home)[0]["id"],
        "src_lang": "zh",
        "tgt_lang": "en",
    }
    assert home.db.rows("SELECT src, tgt FROM corpus") == [TRADITIONAL]


def test_selection(home):
    plant(home, "http://a.test/1", [notice(1, 0.6), notice(22, 0.7)], licence="CC-BY-4.0")
    plant(home, "http://b.test/1", [notice(333, 0.8)], licence="CC-BY-NC-4.0")
    plant(home, "http://robot.test/1", [notice(4)]).run()
    flag_as_machine_translated(home, "robot.test")
    for options, wanted in {
        (): (1, 22, 333),
        ("--machine-translated",): (1, 22, 333, 4),
        ("--min-score", 0.7): (22, 333),
        ("--site", "https://www.B.test/page"): (333,),
        ("--min-length", len(notice(22)[0])): (22, 333),
        ("--max-length", len(notice(22)[1])): (1, 22),
        ("--licence", "cc by"): (1, 22),
        ("--licence", "CC-BY-3.0", "--licence", "CC-BY-NC-4.0"): (333,),
    }.items():
        assert texts(exported(home, *options)) == notices(*wanted), options


def test_a_sample_is_drawn_from_all_pages(home):
    for page in range(4):
        plant(home, f"http://a.test/{page}", [notice(100 * page + n) for n in range(100)])
    sample = exported(home.run(), "--sample", 60)
    assert len(texts(sample)) == 60
    assert len({row["src_url"] for row in sample}) == 4


def test_following_since_ends_with_the_full_export(home):
    copy, since = {}, 0

    def follow():
        nonlocal since
        home.run()
        more = "--keep-filler", "--since", since
        done = command(home, "export", "sentences", "--format", "jsonl", "--min-score", 0.7, *more)
        since, changes = re.search(r"--since (\d+)", done.stderr)[1], {}
        for row in map(json.loads, done.stdout.splitlines()):
            changes.setdefault(change := row.pop("change"), []).append(row)
            copy.pop(row["id"], None)
            if change != "retired":
                copy[row["id"]] = row
        assert copy == {row["id"]: row for row in exported(home, "--min-score", 0.7)}
        return {change: texts(found) for change, found in changes.items()}

    plant(home, "http://a.test/1", [notice(1), notice(2), notice(3, 0.6)])
    plant(home, "http://b.test/1", [notice(4), notice(5)]).run()
    assert follow() == {"added": notices(1, 2, 4, 5)}
    assert follow() == {}
    plant(home, "http://a.test/1", [notice(1), notice(3, 0.6), notice(6)]).run()
    changes = follow()
    assert changes["added"] == notices(6)
    assert notices(2) <= changes["retired"]
    plant(home, "http://c.test/1", [notice(3), notice(5, 0.8)]).run()
    assert notices(3) <= follow()["changed"]

    review.mark(
        home.db, "zh-en", home.db.value("SELECT id FROM corpus WHERE src = %(s)s", s=notice(1)[0]), correct=False
    )
    assert follow() == {"retired": {("", "")}}
    review.undo(home.db, "zh-en", "", home.db.value("SELECT id FROM reviews"))
    assert follow() == {"changed": notices(1)}
    command(home, "forget", "b.test", "--yes")
    assert follow() == {"changed": notices(5), "retired": {("", "")}}
    flag_as_machine_translated(home, "c.test")
    assert follow() == {"retired": {("", "")}}


def split(home, folder):
    command(home, "export", "sentences", "--keep-filler", "--split", "-o", folder / "c.jsonl")
    files = {name: folder / f"c.{name}.jsonl" for name in ("train", "dev", "test")}
    return {name: list(map(json.loads, file.read_text().splitlines())) for name, file in files.items()}


@pytest.mark.parametrize(("address", "unit"), [("http://site{}.test/1", "site"), ("http://a.test/{}", "src_url")])
def test_splits_share_nothing_and_no_pair_moves(home, tmp_path, address, unit):
    def grow(pages):
        for page in pages:
            # Each page repeats a pair of an earlier one, and gives another's Chinese a new translation.
            echo = (notice(page // 2 * 10)[0], f"The library opens today, says a notice on page {page}.", 0.9)
            own = [notice(10 * page + n) for n in range(4)]
            plant(home, address.format(page), [*own, notice(page // 3 * 10 + 1, 0.95), echo])
        return split(home.run(), tmp_path)

    before, after = grow(range(40)), grow(range(40, 80))
    for name in before:
        assert before[name]
        assert {row["id"] for row in before[name]} < {row["id"] for row in after[name]}
    for one, other in combinations(after.values(), 2):
        for key in (unit, "src", "tgt"):
            assert not {row[key] for row in one} & {row[key] for row in other}
    assert len(after["train"]) > 8 * len(after["test"])


def test_a_corpus_of_three_pages_fills_each_split(home, tmp_path):
    for page in range(3):
        plant(home, f"http://a.test/{page}", [notice(page)])
    assert [len(found) for found in split(home.run(), tmp_path).values()] == [1, 1, 1]


def test_the_card_describes_the_export_and_holds_no_password(home, tmp_path, monkeypatch):
    call = ("请致电010-65881234预订图书馆的座位。", "Call 010-65881234 to reserve a seat in the library.", 0.9)
    plant(home, "http://a.test/1", [notice(1), notice(2), call], licence="CC-BY-4.0")
    plant(home, "http://b.test/1", [notice(3), notice(4, 0.6)], licence="<script>|").run()
    while drawn := review.next_pair(home.db, "zh-en"):
        review.mark(home.db, "zh-en", drawn.id, correct=drawn.score > 0.8)
    monkeypatch.setenv("BICRAWL_PROXY", "http://me:hunter2@proxy.test:1")
    found = exported(home, "--mask", "--min-score", 0.8, "--card", tmp_path / "README.md")
    assert ("请致电[PHONE]预订图书馆的座位。", "Call [PHONE] to reserve a seat in the library.") in texts(found)
    card = (tmp_path / "README.md").read_text()
    for fact in ("Pairs: 4", "| a.test | 3 |", "| CC-BY-4.0 | 3 |", r"| \<script>\| | 1 |", "0.8 --keep-filler --mask"):
        assert fact in card
    assert "Precision: 100.0% (95% interval 51.0% to 100.0%; 4 reviewed" in card
    for options, said in {("--min-score", 0.1): "not measured", ("--site", "b.test"): "50.0%"}.items():
        exported(home, *options, "--card", tmp_path / "other.md")
        assert f"Precision: {said}" in (tmp_path / "other.md").read_text()
    assert "hunter2" not in card


def test_the_cards_header_says_how_to_load_each_split(home, tmp_path):
    quoted = ("“图书馆今天开门。", '"The library opens today.', 0.9)
    for page in range(3):
        plant(home, f"http://a.test/{page}", [notice(page), *[quoted] * (page == 0)])
    command(
        home.run(), "export", "sentences", "--split", "-o", tmp_path / "data/c.tsv", "--card", tmp_path / "README.md"
    )
    [config] = yaml.safe_load((tmp_path / "README.md").read_text().split("---")[1])["configs"]
    options = {name: config[name] for name in ("sep", "quoting", "na_filter")} | {"names": config["column_names"]}
    tables = {file["split"]: pd.read_csv(tmp_path / file["path"], **options) for file in config["data_files"]}
    assert list(tables) == ["train", "validation", "test"]
    assert texts(pd.concat(tables.values()).to_dict("records")) == texts(exported(home))


def site_id(home, name):
    return sites.named(home.db, name).id


def test_no_pair_moves_when_sites_are_joined_or_forgotten(home, tmp_path):
    for n in range(40):
        plant(home, f"http://site{n}.test/1", [notice(10 * n + k) for k in range(4)])
    before = split(home.run(), tmp_path)
    train, dev, test = (before[name][0] for name in ("train", "dev", "test"))
    sites.merge(home.db, site_id(home, test["site"]), site_id(home, train["site"]))
    assert {name: texts(found) for name, found in split(home, tmp_path).items()} == {
        name: texts(found) for name, found in before.items()
    }
    command(home, "forget", dev["site"], "--yes")
    other = next(row["site"] for row in before["train"] if row["site"] != train["site"])
    home.db.execute("UPDATE pages SET changed = false")  # planted pages have no text to read again
    plant(home, f"http://{other}/2", [(dev["src"], dev["tgt"], 0.9)]).run()
    assert texts([dev]) <= texts(exported(home))
    assert not texts([dev]) & texts(split(home, tmp_path)["train"])
    home.db.execute("DELETE FROM splits")
    assert sum(map(len, split(home, tmp_path).values())) == len(exported(home))


def test_no_export_holds_text_that_opted_out_is_being_forgotten_or_fails_the_selection(home):
    for n, name in enumerate(("free", "closed", "shy", "gone")):
        plant(home, f"http://{name}.test/1", [notice(n), notice(10 + n)], licence=None if n == 1 else "CC0-1.0")
    home.run()
    for n, name in enumerate(("free", "closed", "shy", "gone")):
        plant(home, f"http://{name}.test/1", [notice(n)])
    home.run().db.execute("UPDATE pages SET opted_out = true WHERE url = 'http://shy.test/1/en'")
    decisions.make(home.db, site_id(home, "gone.test"), "forget", "its text is yet to be deleted")
    changes = exported(home, "--since", 0, "--licence", "CC0")
    assert texts(changes) == notices(0, 10) | {("", "")}
    assert sum(row["change"] == "retired" for row in exported(home, "--since", 2)) == 4
    for what in ("pages", "documents"):
        assert {row["site"] for row in rows(home, what)} == {"free.test", "closed.test"}


def test_raw_pages_and_lone_pages_are_hidden_before_a_forget_is_finished(crawled):
    def all_text():
        return "".join(
            command(crawled, "export", *what).stdout for what in (["warc"], ["monolingual", "--language=zh"])
        )

    assert all_text().count("http://tea-museum.test/zh/0.html") >= 2
    decisions.make(crawled.db, site_id(crawled, "tea-museum.test"), "forget", "its text is yet to be deleted")
    assert not re.search(r'(?:Target-URI: |"url":")http://tea-museum', all_text())


def test_a_named_cursor_moves_only_with_a_complete_file(home, tmp_path):
    plant(home, "http://a.test/1", [notice(1)]).run()
    assert texts(exported(home, "--since", "nightly")) == notices(1)
    plant(home, "http://a.test/2", [notice(2)]).run()
    (tmp_path / "file").touch()
    nightly = "export", "sentences", "--keep-filler", "--since", "nightly"
    assert "Can't write" in refusal(home, *nightly, "--card", tmp_path / "file/card.md")
    assert "exported with --keep-filler" in refusal(home, *nightly, "--mask")
    assert texts(exported(home, "--since", "nightly")) == notices(2)
    assert not exported(home, "--since", "nightly")
    assert texts(exported(home, "--since", "weekly")) == notices(1, 2)


def test_reading_order(home):
    for page in range(3):
        plant(home, f"http://a.test/{page}", [notice(10 * page + n) for n in range(10)])
    home.run()
    for options in ((), ("--since", 0)):
        assert [row["src"] for row in exported(home, "--reading-order", *options)] == [notice(n)[0] for n in range(30)]
    drawn = [row["src"] for row in exported(home, "--sample", 9)]
    ordered = [row["src"] for row in exported(home, "--sample", 9, "--reading-order")]
    assert ordered == [notice(n)[0] for n in range(30) if notice(n)[0] in drawn] != drawn


def test_a_variant_of_the_pair_selects_its_pages_and_names_them_in_tmx(home):
    plant(home, "http://a.test/cn", [notice(1)], twin="http://a.test")
    plant(home, "http://a.test/hant", [notice(2)], twin="http://a.test", script="Hant")
    plant(home, "http://a.test/hk", [notice(3)], twin="http://a.test", script="Hant", variant="Hant-HK")
    plant(home, "http://b.test/hant", [notice(4)], script="Hant").run()
    taiwan = "--pair", "zh-TW-en"
    assert texts(exported(home, *taiwan, "--since", "tw")) == notices(2, 4)
    plant(home, "http://a.test/tw", [notice(5)], twin="http://a.test", script="Hant", variant="Hant-TW").run()
    assert texts(exported(home, *taiwan)) == notices(4, 5)
    retired = {row["id"] for row in exported(home, *taiwan, "--since", "tw") if row["change"] == "retired"}
    assert retired >= {row["id"] for row in exported(home) if row["src"] == notice(2)[0]}
    assert texts(exported(home, "--pair", "zh-Hant-en")) == notices(2, 3, 4, 5)
    assert [row["src_variant"] for row in rows(home, "documents", *taiwan)] == ["Hant-TW", "Hant"]
    tmx = command(home, "export", "sentences", "--format", "tmx", *taiwan).stdout
    assert set(re.findall(r'(?:xml:|src)lang="(.*?)"', tmx)) == {"zh-TW", "en"}
