"""Each format, read back by a reader that is not ours."""

import json
import signal
import subprocess
import time

import fsspec
import openpyxl
import pandas as pd
import pytest
from conftest import BICRAWL, SHARED, bicrawl, needs
from lxml import etree
from planted import command, exported, notice, plant, refusal
from translate.storage.tmx import tmxfile
from warcio.archiveiterator import ArchiveIterator

from bicrawl_lib.demo import web as sample

AWKWARD = [
    ("图书馆\t今天\u2028开放\x85了。", "The library\nis open\r today\x0b at\x1b[31m last.", 0.9),
    ("=图书馆的<b>阅览室</b>在二楼。", '=The "reading room" of the library, R&D too, is upstairs.', 0.8),
]


@pytest.fixture
def corpus(home):
    return plant(home, "http://a.test/1", [*map(notice, range(20)), *AWKWARD]).run()


def read_tmx(path):
    units = etree.parse(path).iter("tu")
    return [[seg.text for seg in unit.iter("seg")] for unit in units]


def test_all_formats_hold_the_same_pairs_in_the_same_order(corpus, tmp_path):
    for name in ("c.jsonl", "c.parquet", "c.tsv", "c.csv", "c.tmx", "c.xlsx", "c"):
        command(corpus, "export", "sentences", "--keep-filler", "-o", tmp_path / name)
    rows = [json.loads(line) for line in (tmp_path / "c.jsonl").read_text().splitlines()]
    assert {(row["src"], row["tgt"], row["score"]) for row in rows} == {*map(notice, range(20)), *AWKWARD}
    assert pd.read_parquet(tmp_path / "c.parquet").to_dict("records") == rows

    lines = [["".join(c if c.isprintable() else " " for c in row[side]) for side in ("src", "tgt")] for row in rows]
    assert [line.split("\t")[:2] for line in (tmp_path / "c.tsv").read_text().splitlines()] == lines
    sides = ((tmp_path / name).read_text().splitlines() for name in ("c.zh", "c.en"))
    assert list(map(list, zip(*sides, strict=True))) == lines
    assert read_tmx(tmp_path / "c.tmx") == lines
    assert [[unit.source, unit.target] for unit in tmxfile.parsefile(str(tmp_path / "c.tmx")).units] == lines
    cells = [row[:2] for row in openpyxl.load_workbook(tmp_path / "c.xlsx").active.iter_rows(min_row=2)]
    assert [[cell.value for cell in row] for row in cells] == lines
    assert {cell.data_type for row in cells for cell in row} == {"s"}
    sheet = pd.read_csv(tmp_path / "c.csv")[["src", "tgt"]].to_numpy().tolist()
    assert sheet == [["'" * text.startswith("=") + text for text in line] for line in lines]
    assert (tmp_path / "c.csv").read_bytes().startswith(b"\xef\xbb\xbfsrc,tgt,score,")


def test_tmx_is_valid_with_pairs_and_without(corpus, tmp_path):
    dtd = SHARED / "conformance/tmx/tmx14.dtd"
    needs(dtd.exists(), "the TMX DTD")
    for score, size in ((0, 22), (1, 0)):
        command(corpus, "export", "sentences", "--keep-filler", "-o", tmp_path / "c.tmx", "--min-score", score)
        etree.DTD(dtd).assertValid(etree.parse(tmp_path / "c.tmx"))
        assert len(read_tmx(tmp_path / "c.tmx")) == size


def test_the_ending_picks_the_compression(corpus, tmp_path):
    ids = [row["id"] for row in exported(corpus)]
    for ending, magic in {"gz": b"\x1f\x8b", "zst": b"\x28\xb5", "bz2": b"BZ", "xz": b"\xfd7"}.items():
        path = tmp_path / f"c.jsonl.{ending}"
        command(corpus, "export", "sentences", "--keep-filler", "-o", path)
        assert path.read_bytes().startswith(magic)
        assert list(pd.read_json(path, lines=True, dtype=False)["id"]) == ids
    command(corpus, "export", "sentences", "--keep-filler", "-o", tmp_path / "moses.gz")
    assert len(pd.read_table(tmp_path / "moses.zh.gz", header=None)) == len(ids)


def test_files_go_to_new_folders_and_to_urls(corpus, tmp_path):
    whole = command(corpus, "export", "sentences").stdout.encode()
    for place in (tmp_path / "new/folder", f"file://{tmp_path}/other/folder", f"memory://{tmp_path.name}/folder"):
        assert f"{place}/c.tsv" in command(corpus, "export", "sentences", "-o", f"{place}/c.tsv").stderr
        with fsspec.open(f"{place}/c.tsv") as file:
            assert file.read() == whole


def test_no_format_sends_an_escape_to_the_terminal(corpus):
    for format in ("tsv", "jsonl", "csv", "tmx"):
        printed = command(corpus, "export", "sentences", "--format", format).stdout
        assert "[31m" in printed
        assert not {"\x1b", "\x85"} & set(printed)


def test_bad_choices_are_refused_and_leave_no_file(corpus, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    for words, cause in {
        ("sentences", "-o", out / "c.docx"): "Can't tell the format",
        ("sentences", "--format", "moses"): "-o corpus",
        ("sentences", "-o", out / "c.parquet.gz"): "compressed already",
        ("sentences", "-o", "/dev/null/c.tsv"): "Can't write",
        ("sentences", "-o", "nowhere://user:secret@bucket/c.tsv"): "Can't write nowhere://bucket/c.tsv",
        ("sentences", "-o", out / "new/c.tsv", "--exclude", out / "absent"): "Can't read",
        ("sentences", "--since", "-1"): "a round's number",
        ("sentences", "--pair", "km-en"): "holds zh-en",
        ("documents", "-o", out / "d.tmx"): "jsonl, parquet",
        ("monolingual", "--language", "fr"): "--language zh or en",
        ("sentences", "-o", out, "--format", "tsv"): "is a folder",
        ("sentences", "-o", out / "c.tsv", "--card", out / "c.tsv"): "written twice",
        ("sentences", "-o", out / "c.tsv", "--card", out / "card.md", "--exclude", out / "absent"): "Can't read",
        ("sentences", "-o", out / "c", "--since", 0): "retired",
        ("sentences", "--since", 7): "Round 7",
        ("sentences", "--split"): "-o corpus.jsonl",
        ("sentences", "--site", "b.test"): "not a site",
        ("pages", "-o", out / "p.tmx"): "can't be tmx",
    }.items():
        assert cause in refusal(corpus, "export", *words)
    assert not list(out.iterdir())


def test_an_export_that_is_cut_short_leaves_no_trace(home, tmp_path):
    plant(home, "http://a.test/1", list(map(notice, range(3000)))).run()
    export = [*BICRAWL, "export", "sentences", "--keep-filler", "--home", home.path, "--database", home.database]
    with subprocess.Popen(export, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as head:
        assert b"Notice" in head.stdout.readline()
        head.stdout.close()
        assert head.stderr.read() == b""

    out = tmp_path / "out"
    out.mkdir()
    (out / "c.tsv").write_text("last night's")
    with home.db.begin():
        home.db.execute("LOCK sentence_pairs")
        with subprocess.Popen([*export, "-o", out / "c.tsv"], stderr=subprocess.PIPE) as stopped:
            while not home.db.value("SELECT count(*) FROM pg_locks WHERE NOT granted"):
                assert stopped.poll() is None
                time.sleep(0.02)
            stopped.send_signal(signal.SIGINT)
            assert b"Traceback" not in stopped.stderr.read()
    assert stopped.returncode != 0
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [("c.tsv", "last night's")]


def test_pages_sites_and_raw_pages(crawled, tmp_path):
    pages = {(row["src_url"], row["tgt_url"]): row["evidence"] for row in exported(crawled, what="pages")}
    assert pages == {urls: ", ".join(evidence) for urls, evidence in crawled.page_pairs.items()}
    sites = exported(crawled, what="sites")
    assert {row["site"]: row["verdict"] for row in sites} == crawled.verdicts
    assert sum(row["pairs"] for row in sites) == len(crawled.pairs)

    command(crawled, "export", "warc", "--site", "tea-museum.test", "-o", tmp_path / "pages.warc.gz")
    with (tmp_path / "pages.warc.gz").open("rb") as file:
        records = (record for record in ArchiveIterator(file) if record.rec_type == "response")
        archived = {r.rec_headers["WARC-Target-URI"]: r.content_stream().read().decode() for r in records}
    assert archived == {url: html for url, html in sample.pages().items() if url.startswith("http://tea-museum")}


def test_align_writes_the_same_formats(tmp_path):
    story = sample.stories()[1]
    (tmp_path / "zh.txt").write_text("\n".join(story.zh))
    (tmp_path / "en.txt").write_text("\n".join(story.en))
    for name in ("c.tmx", "c.parquet"):
        bicrawl("align", "zh.txt", "en.txt", "-o", name, cwd=tmp_path)
    table = pd.read_parquet(tmp_path / "c.parquet")
    assert read_tmx(tmp_path / "c.tmx") == table[["src", "tgt"]].to_numpy().tolist()
    assert (table.src[1], table.tgt[1], list(table.src_lines[1])) == (story.zh[1], story.en[1], [1])
