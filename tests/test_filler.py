"""Pairs that differ only in numbers and names."""

import json
import random

import pytest
from planted import command, exported, flag_as_machine_translated, notice, notices, plant, rows, texts

from bicrawl_lib.cleaning.filler import pattern_of
from bicrawl_lib.lang.languages import Pair


@pytest.mark.parametrize(
    ("pair", "one", "other", "alike"),
    [
        ("zh-en", "图 3.1|Figure 3.1", "图 12|Figure 12", True),
        ("zh-en", "5A路8:15发车。|Bus 5A leaves at 8:15.", "十二路9:00发车。|Bus 12 leaves at 9:00.", True),
        ("zh-en", "从北京到上海|Bus from Beijing to Shanghai", "从西安到呼和浩特|Bus from Xian to Hohhot", True),
        ("km-en", "ឡានចេញពីកំពត។|The bus leaves Kampot.", "ឡានចេញពីសៀមរាប។|The bus leaves Siem Reap.", True),
        ("en-eu", "Irun has 9 schools.|Irunek 9 eskola ditu.", "Eibar has 4 schools.|Eibarrek 4 eskola ditu.", True),
        ("ja-zh", "第３号を見る|查看第3期", "第４５号を見る|查看第45期", True),
        ("zh-en", "5路车到了。|Bus 5 has arrived.", "5路车走了。|Bus 5 has left.", False),
        ("zh-en", "更改列宽|To Change the Width of a Column", "选择页面颜色|To Select the Color of a Page", False),
        ("zh-en", "删除此行。|Deletes this row.", "复制此行。|Copies this row.", False),
        ("zh-en", "北京有9所学校。|Beijing has 9 schools.", "巴黎有4所学校。|Paris has 4 schools.", True),
        ("de-zh", "Das Haus kostet 3 Euro.|房子3欧元。", "Das Buch kostet 3 Euro.|书3欧元。", False),
    ],
)
def test_patterns(pair, one, other, alike):
    first, second = (pattern_of(*text.split("|"), Pair.parse(pair)) for text in (one, other))
    assert (first is not None and first == second) == alike


def test_the_first_three_of_a_pattern_stay_as_the_corpus_grows(home, tmp_path):
    other = ("图书馆今天开门。", "The library opens today.", 0.9)
    plant(home, "http://a.test/1", [*(notice(n, 0.9 - n / 100) for n in range(6)), other]).run()
    plant(home, "http://b.test/1", [notice(n, 0.99) for n in range(10, 15)]).run()
    kept = notices(0, 1, 2) | {other[:2]}
    assert texts(rows(home, "sentences")) == texts(rows(home, "sentences", "--sample", 5)) == kept
    assert len(exported(home)) == 12
    assert len(rows(home, "sentences", "--site", "b.test")) == 3
    command(home, "export", "sentences", "--split", "-o", tmp_path / "c.jsonl", "--card", tmp_path / "README.md")
    assert texts(json.loads(line) for file in tmp_path.glob("c.*") for line in file.read_text().splitlines()) == kept
    assert "numbers and names: 8" in (tmp_path / "README.md").read_text()

    home.db.execute("TRUNCATE patterns")  # as an upgrade leaves it
    home.db.execute("INSERT INTO upgrade_steps VALUES ('filler')")
    home.run()
    assert texts(rows(home, "sentences")) == kept


def test_following_since_ends_with_the_plain_export(home):
    chance, copy = random.Random(3), {}
    for night in range(14):
        site = f"site{chance.randrange(4)}.test"
        if night == 9:
            command(home, "forget", rows(home, "sentences")[0]["site"], "--yes")
        elif night % 4 == 3:
            flag_as_machine_translated(home, site, chance.choice(["Weglot", None]))
        else:
            pairs = [notice(n, chance.choice([0.6, 0.8, 0.9])) for n in chance.sample(range(12), chance.randrange(6))]
            plant(home, f"http://{site if night < 9 else f'new{night}.test'}/{chance.randrange(2)}", pairs)
        for row in rows(home.run(), "sentences", "--min-score", 0.7, "--since", "copy"):
            copy.pop(row["id"], None)
            if row.pop("change") != "retired":
                copy[row["id"]] = row
        assert copy == {row["id"]: row for row in rows(home, "sentences", "--min-score", 0.7)}, night
    assert len(copy) == 3
