"""`--exclude`: benchmarks and corpora in the forms that they come in."""

import gzip
import io
import json
import random
import re
import tarfile
import textwrap
import zipfile

import pandas as pd
import pytest
import zstandard
from icu4py.breakers import WordBreaker
from planted import exported, notice, notices, plant, texts
from texts import RECIPE, STORY

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export import exclusion
from bicrawl_lib.export.exclusion import Exclusion
from bicrawl_lib.extract import corpus_files
from bicrawl_lib.lang.languages import Pair

ZH = "第１號通告說，圖書館今天開放。"
EN = ['Dr. Lee said: "The café of the U.S. embassy, R&D too, opens at 8.30 today."', "All readers are welcome.", "Yes."]
HELD = [
    ("第1号通告说图书馆今天开放", "Other words."),
    ("别的话。", EN[0].replace("é", "e\u0301").replace('"', "")),
    ("别的话。", "The doors are open. ALL READERS ARE WELCOME!"),
    ("是。", "yes"),
]
FREE = [
    ("第2号通告说图书馆今天开放。", "All dogs must stay outside."),
    ("来。", "Yes. Come in."),
    ("文本", "Text"),
    ("", ""),
]
LINES = "\n".join([ZH, *EN])
XML = [text.replace("&", "&amp;") for text in (ZH, *EN)]


def zipped(**members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return out.getvalue()


def tarred(name, data):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def tokenised(text):
    return "".join(f'\n  <w id="{n}">{word}</w>' for n, word in enumerate(re.findall(r"&amp;|[\d.]{3,}|\w+|\S", text)))


FILES = {
    "gbk.txt": "\r\n".join([ZH, "", " ".join(EN[:2]), EN[2]]).encode("gb18030"),
    "wrapped.txt": f"Title\n{textwrap.fill(ZH, 5)}\n{textwrap.fill(' '.join(EN[:2]), 14)}\n\nYes.".encode(),
    "numbered.txt": f"1、{ZH}\n2 {EN[0]}\n(3) {EN[1]}\n4. {EN[2]}".encode(),
    "table.tsv": f"1\t{ZH}\t{EN[0]}\n2\t{EN[2]}\t{EN[1]}\n".encode("utf-16"),
    "sheet.csv": pd.DataFrame({"en": [*EN, ZH], "note": "x"}).to_csv(sep=";", lineterminator="\r").encode("utf-8-sig"),
    "moses.en.zst": zstandard.compress(LINES.replace("&", "&amp;").replace('"', "&quot;").encode()),
    "rows.jsonl": "\n".join(json.dumps({"translation": {"text": f"<b>{text}</b>"}}) for text in (ZH, *EN)).encode(),
    "array.json": json.dumps([{"text": text} for text in (ZH, *EN) * 9]).encode(),
    "wmt.sgm": "\n".join(f'<seg id="1">{text.replace("are", "<b>are</b>")}</seg>' for text in XML).encode(),
    "memory.tmx.gz": gzip.compress(
        ("<tmx>" + "".join(f"<prop>text</prop><seg><bpt>&lt;b></bpt>{text}</seg>" for text in XML)).encode()
    ),
    "job.xlf": f"<xliff><source>{XML[0]}</source>{''.join(f'<target><g>{t}</g></target>' for t in XML[1:])}".encode(),
    "rows.parquet": pd.DataFrame({"translation": [{"zh": ZH, "en": text} for text in EN]}).to_parquet(),
    "opus.txt.zip": zipped(**{"README": "Text", "a.en-zh.zh": ZH, "a.en-zh.en": "\n".join(EN)}),
    "opus.xml.zip": zipped(
        **{"a.xml": '<?xml version="1.0"?>' + "".join(f"<s>{tokenised(text)}</s>\n" for text in XML)}
    ),
    "app.po": "".join(f'msgid ""\n{json.dumps(text, ensure_ascii=False)}\nmsgstr "{ZH}"\n\n' for text in EN).encode(),
    "flores.tar.gz": tarred("dev/all.dev", LINES.encode()),
}


def shares(path, pairs, pair="zh-en"):
    with Exclusion.of([path], Pair.parse(pair)) as files:
        return files.shares(*zip(*pairs, strict=True))


@pytest.mark.parametrize("name", FILES)
def test_a_sentence_is_found_in_any_form_and_across_chunks(tmp_path, monkeypatch, name):
    monkeypatch.setattr(corpus_files, "CHUNK", 16)
    (tmp_path / name).write_bytes(FILES[name])
    assert shares(tmp_path / name, HELD + FREE) == [True] * len(HELD) + [False] * len(FREE)


def test_each_line_of_a_large_file_is_found_and_no_other(tmp_path):
    (tmp_path / "large.txt").write_text("\n".join(notice(n)[1] for n in range(0, 40_000, 2)))
    assert shares(tmp_path / "large.txt", [notice(n)[:2] for n in range(40_000)]) == [True, False] * 20_000


@pytest.mark.parametrize(
    ("pair", "file", "text"),
    [
        ("km-en", "ស្រ្តី\u200bម្នាក់\u200bអានសៀវភៅ ។", "ស្ត្រីម្នាក់អានសៀវភៅ។"),
        ("th-en", "ห้องสมุดเปิดทุกวันตอนเช้า เด็กๆมาอ่านหนังสือก่อนไปโรงเรียน", "ห้องสมุดเปิดทุกวันตอนเช้า"),
    ],
)
def test_spellings_and_sentence_ends_are_the_languages_own(tmp_path, pair, file, text):
    (tmp_path / "file").write_text(file)
    assert shares(tmp_path / "file", [(text, "Other words.")], pair) == [True]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"1\n2\n", "no sentences"),
        ("a.gz", gzip.compress(LINES.encode())[:-9], "cut off"),
        ("a.zip", FILES["opus.txt.zip"][:-30], "can't be unpacked"),
        ("a.parquet", FILES["rows.parquet"][:-30], "cut off"),
        ("a.json", b'{"text": "Half a sent', "not JSON"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BicrawlError, match=cause):
        shares(tmp_path / name, HELD)


@pytest.mark.parametrize("language", ["zh", "km", "th", "fr"])
def test_a_sentence_with_a_changed_word_is_found_in_any_script(tmp_path, language):
    chance, held = random.Random(0), [STORY[language][at] for at in (0, 2, 4, 5)]
    (tmp_path / "test").write_text(f"{' '.join(held[:2])}\n{held[2]}\t{held[3]}", encoding="utf-8")
    spare = [word for word in WordBreaker(STORY[language][3], language) if word[0].isalpha()]
    copies = [
        ("".join([*words[:at], chance.choice(spare), *words[at + 1 :]]), "Other words.")
        for words in (list(WordBreaker(text, language)) for text in held)
        for at in range(len(words))
    ]
    others = [(text, other) for text, other in zip(STORY[language], RECIPE, strict=True) if text not in held]
    assert shares(tmp_path / "test", copies + others, f"{language}-en") == [True] * len(copies) + [False] * len(others)


def test_a_file_larger_than_a_benchmark_says_that_it_finds_only_exact_copies(tmp_path, monkeypatch, capsys):
    (tmp_path / "test").write_text(textwrap.fill(" ".join(STORY["en"]), 30))
    pairs = [("是。", STORY["en"][2]), ("是。", STORY["en"][2].replace("bridge", "road"))]
    assert shares(tmp_path / "test", pairs) == [True, True]
    monkeypatch.setattr(exclusion, "BENCHMARK_LETTERS", 100)
    assert shares(tmp_path / "test", pairs) == [True, False]
    assert "only its exact copies" in capsys.readouterr().err


def test_the_export_leaves_them_out(home, tmp_path):
    plant(home, "http://a.test/1", [notice(1), notice(2), notice(3)]).run()
    (tmp_path / "sets").mkdir()
    (tmp_path / "sets/dev.zh").write_text(ZH)
    (tmp_path / "test.en").write_text(notice(2)[1])
    assert texts(exported(home, "--exclude", tmp_path / "sets", "--exclude", tmp_path / "test.en")) == notices(3)
