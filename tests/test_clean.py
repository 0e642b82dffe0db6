"""`bicrawl clean` and `bicrawl_lib.clean`."""

import json
import random

import pandas as pd
import pyarrow.parquet as pq
import pytest
import stories
from conftest import SHARED, bicrawl, needs
from texts import STORY
from translate.storage.xliff import xlifffile
from typer.testing import CliRunner

from bicrawl_lib import clean
from bicrawl_lib.cli.main import app
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.standalone import clean as cleaning

ZH, EN = STORY["zh"], STORY["en"]
GOOD = list(zip(ZH, EN, strict=True))


def run(*args):
    return CliRunner().invoke(app, ["clean", *map(str, args)], catch_exceptions=False)


def tsv(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def test_each_row_has_its_reason_and_the_table_counts_them(tmp_path):
    spoilt = {
        "copy": (EN[0], EN[0]),
        "weak": (ZH[0], EN[5]),
        "figures disagree": ("图书馆有350本书。", "The library has 470 books."),
        "wrong language": (STORY["km"][0], EN[0]),
        "garbled": (ZH[1] + "Ã©Ã¨â€™", EN[1]),
        "malformed": (EN[2],),
        "empty": ("",),
        "no counterpart": (ZH[2], ""),
        "repeat": (ZH[3], EN[3].upper().capitalize().rstrip(".") + "!"),
    }
    noisy = tsv(tmp_path / "noisy.tsv", [*GOOD, *spoilt.values()])
    done = run(noisy, "--pair", "zh-en", "--annotate", "--format", "jsonl")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [row["reason"] for row in rows] == [""] * 8 + list(spoilt)
    assert all((row["score"] >= 0.3) == (row["reason"] in ("", "repeat")) for row in rows)
    assert "8   47.1%  kept" in done.stderr
    assert "noisy.tsv: line 14." in done.stderr
    assert run(noisy).stdout == "".join(f"{src}\t{tgt}\n" for src, tgt in GOOD)


@pytest.mark.parametrize("language", ["zh", "km", "fr"])
def test_rows_that_were_cut_joined_shifted_or_shuffled_score_lower(language):
    good, chance = list(zip(STORY[language], EN, strict=True)), random.Random(0)
    bad = [
        (src, spoilt)
        for (src, tgt), before in zip(good, EN[-1:] + EN, strict=False)
        for spoilt in (
            before,
            f"{before} {tgt}",
            tgt[: len(tgt) // 2],
            " ".join(chance.sample(tgt.split(), tgt.count(" ") + 1)),
        )
    ]
    rows = list(clean(good * 3 + bad, f"{language}-en", annotate=True))
    whole, spoilt = {row.src: row for row in rows[: len(good)]}, rows[-len(bad) :]
    assert not any(row.reason for row in whole.values())
    assert all(row.score < whole[row.src].score for row in spoilt)
    assert sum(bool(row.reason) for row in spoilt) >= 0.8 * len(spoilt)


def test_a_rows_score_is_the_same_in_any_direction_and_process(monkeypatch):
    monkeypatch.setattr(cleaning, "BATCH_PAIRS", 7)
    monkeypatch.setattr(cleaning, "SAMPLE_PAIRS", 14)
    rows = [pair for n in range(6) for pair in zip(*stories.story(n, 8), strict=True)] * 2
    alone = [row[2:4] for row in clean(rows, "zh-en", annotate=True)]
    assert [row[2:4] for row in clean([row[::-1] for row in rows], "en-zh", annotate=True, processes=2)] == alone
    half = len(rows) // 2
    assert [score for score, _ in alone[:half]] == [score for score, _ in alone[half:]]
    assert all(reason for _, reason in alone[half:])


def test_it_streams():
    def endless():
        while True:
            yield from GOOD

    assert next(clean(endless(), "zh-en"))[:2] == GOOD[0]


def test_other_columns_keep_their_names_places_and_types(tmp_path):
    frame = pd.DataFrame({"id": range(8), "translation": [{"en": b, "zh": a} for a, b in GOOD], "score": 1.25})
    frame.astype({"id": "int16"}).to_parquet(source := tmp_path / "in.parquet")
    run(source, "-o", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").equals(pq.read_table(source))
    run(source, "--annotate", "-o", tmp_path / "out.jsonl")
    assert list(pd.read_json(tmp_path / "out.jsonl", lines=True)) == [
        "id",
        "translation",
        "input_score",
        "score",
        "reason",
    ]
    table = tsv(tmp_path / "in.tsv", [("English", "url", "中文"), *((b, "http://a.test/", a) for a, b in GOOD)])
    assert run(table, "--pair", "zh-en").stdout == table.read_text()
    run(table, "--pair", "zh-en", "-o", tmp_path / "out.xlf")
    assert [(unit.source, unit.target) for unit in xlifffile.parsefile(str(tmp_path / "out.xlf")).units] == GOOD


def test_several_files_give_all_their_columns_and_no_repeats(tmp_path):
    first = tsv(tmp_path / "a.tsv", GOOD[:5])
    pd.DataFrame(GOOD[3:], columns=["zh", "en"]).assign(note="b").to_csv(tmp_path / "b.csv", index=False)
    rows = [json.loads(line) for line in run(first, tmp_path / "b.csv", "--format", "jsonl").stdout.splitlines()]
    assert rows == [{"src": a, "tgt": b, "note": "b" if n > 4 else None} for n, (a, b) in enumerate(GOOD)]


def test_a_benchmark_is_excluded_and_addresses_are_masked(tmp_path):
    letter = (
        "如果你有问题，请写信给 lee@example.org 告诉我们。",
        "If you have a question, please write to lee@example.org and tell us.",
    )
    (tmp_path / "test.en").write_text(EN[0])
    done = run(tsv(tmp_path / "a.tsv", [*GOOD, letter]), "--exclude", tmp_path / "test.en", "--mask")
    assert done.stdout.splitlines() == [
        "\t".join(row).replace("lee@example.org", "[EMAIL]") for row in [*GOOD[1:], letter]
    ]


def test_a_pipe_is_read_and_moses_is_written_but_never_over_the_input(tmp_path):
    bicrawl("clean", "-", "--pair", "zh-en", "-o", tmp_path / "corpus", input=tsv(tmp_path / "a", GOOD).read_text())
    assert [row[:2] for row in clean(tmp_path / "corpus", "zh-en")] == GOOD
    with pytest.raises(BicrawlError, match="one of the files to read"):
        run(tmp_path / "corpus", "-o", tmp_path / "corpus")


def test_the_noisy_corpora_are_cleaned_better_than_by_a_neural_encoder():
    import lzma

    needs(SHARED.is_dir(), "../shared")
    kinds, kept = [], []
    for name in ("km-en", "sw-en"):
        lines = lzma.decompress((SHARED / f"noisy/{name}.tsv.xz").read_bytes()).decode().rstrip("\n").split("\n")
        rows = [line.split("\t") for line in lines]
        kinds += [kind for *_, kind in rows]
        kept += [row.values["column_3"] for row in clean(rows, name)]
    assert kept.count("good") >= max(0.93 * len(kept), 0.95 * kinds.count("good"))
