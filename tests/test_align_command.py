"""`bicrawl align` and `bicrawl_lib.align`, on files as translators have them."""

import json
import textwrap

import pytest
from conftest import bicrawl
from texts import RECIPE, STORY

from bicrawl_lib import align
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.text import files

ZH, EN = STORY["zh"], STORY["en"]
PAIRS = list(zip(ZH, EN, strict=True))


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((text if isinstance(text, str) else "\n".join(text) + "\n").encode(encoding))
    return path


def texts(pairs):
    return [(pair.src, pair.tgt) for pair in pairs]


@pytest.fixture
def english(tmp_path):
    return write(tmp_path / "en.txt", EN)


@pytest.fixture
def chinese(tmp_path):
    return write(tmp_path / "zh.txt", ZH)


def test_the_command_prints_tsv(chinese, english):
    rows = [line.split("\t") for line in bicrawl("align", chinese, english, "--pair", "zh-en").stdout.splitlines()]
    assert [(src, tgt) for src, tgt, _ in rows] == PAIRS
    assert all(0.5 < float(score) <= 1 for _, _, score in rows)


def test_jsonl_counts_the_files_own_lines(tmp_path, english):
    spaced = write(tmp_path / "story.txt", "\r\n\r\n".join(ZH).replace("图书馆于", "图书馆\u2028于"))
    bicrawl("align", spaced, english, "--presplit", "--format", "jsonl", "-o", tmp_path / "out")
    rows = [json.loads(line) for line in (tmp_path / "out").read_bytes().splitlines()]
    assert [(row["doc"], row["src_lines"], row["tgt_lines"]) for row in rows] == [
        ("story.txt", [2 * n], [n]) for n in range(8)
    ]


def test_unrelated_files_print_nothing_and_say_why(tmp_path, chinese):
    done = bicrawl("align", chinese, write(tmp_path / "cake.txt", RECIPE))
    assert not done.stdout
    assert "translations" in done.stderr


def test_a_missing_file_is_one_line_of_error(tmp_path, english):
    done = bicrawl("align", tmp_path / "nowhere.txt", english, check=False)
    assert done.returncode == 1
    assert "nowhere.txt" in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_lists_of_paragraphs_need_no_files():
    assert texts(align(["".join(ZH)], [" ".join(EN)])) == PAIRS


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le", "utf-8-sig"])
def test_any_usual_encoding_is_read(tmp_path, english, encoding):
    assert texts(align(write(tmp_path / "zh.txt", "\r\n".join(ZH), encoding), english)) == PAIRS


def test_big5_is_read_and_exported_as_written(tmp_path):
    line = "每天早上，孩子們在上學之前走過橋來讀書。"
    assert files.read_blocks(write(tmp_path / "zh.txt", line, "big5"), ("zh", "en"))[0].text == line


@pytest.mark.parametrize("language", ["zh", "km", "fr"])
def test_the_files_may_come_in_either_order(tmp_path, english, language):
    other = write(tmp_path / "other.txt", STORY[language])
    assert texts(align(english, other, f"{language}-en")) == list(zip(STORY[language], EN, strict=True))
    assert texts(align(other, english, f"en-{language}")) == list(zip(EN, STORY[language], strict=True))


@pytest.mark.parametrize("gap", ["\n\n", "\n"])
def test_hard_wrapped_paragraphs_are_joined(tmp_path, gap):
    def wrapped(sentences, joiner, width):
        return gap.join(textwrap.fill(joiner.join(part), width) for part in (sentences[:4], sentences[4:]))

    found = align(write(tmp_path / "a", wrapped(ZH, "", 18)), write(tmp_path / "b", wrapped(EN, " ", 50)))
    assert texts(found) == PAIRS


@pytest.mark.parametrize(
    "lines",
    [
        ["Opening hours of the library", "Rules for borrowing a book", "History of the old building"],
        ["A Short History of the Library", *EN],
        ["Bring these things with you today.", "- a library card with a photo", "- a letter with your address"],
    ],
)
def test_lines_that_were_not_wrapped_stay_apart(lines):
    assert files.paragraphs(lines) == lines


def test_html_is_read_without_its_markup_and_code(tmp_path):
    def html(sentences):
        return "<!DOCTYPE html><script>var a;</script><pre>ls -l</pre>" + "".join(f"<p><b>{s}</b>" for s in sentences)

    assert texts(align(write(tmp_path / "a.htm", html(ZH), "gbk"), write(tmp_path / "b", html(EN)))) == PAIRS


def test_folders_are_matched_by_name_and_leftovers_are_named(tmp_path, caplog):
    for name in ("a.txt", "part/b.zh.txt", "alone.txt", ".hidden"):
        write(tmp_path / "zh" / name, ZH)
    for name in ("a.txt", "part/B_en.md", ".hidden", "empty.txt"):
        write(tmp_path / "en" / name, EN)
    write(tmp_path / "zh" / "empty.txt", "")
    found = align(tmp_path / "zh", tmp_path / "en")
    assert [pair.doc for pair in found] == ["a.txt"] * 8 + ["part/b.zh.txt"] * 8
    assert "alone.txt has no namesake" in caplog.text
    assert "empty.txt has no text" in caplog.text


def test_a_word_list_raises_the_score_of_its_terms(tmp_path):
    src, tgt = ["Paka mweusi analala bustanini."], ["The black cat sleeps in the garden."]
    terms = write(tmp_path / "terms.csv", ["paka,cat", "mweusi,black", "analala,sleeps", "bustanini,garden"])
    [without], [with_list] = (align(src, tgt, "sw-en", word_list=path, min_score=0) for path in (None, terms))
    assert with_list.score > without.score


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n\n", "has no text"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not text"),
        (b"%PDF-1.4 and nothing more", "can't be read"),
        ("\n".join(STORY["km"]).encode(), "neither language"),
        ("\n".join(RECIPE).encode(), "both look like en"),
    ],
    ids=["empty", "image", "broken PDF", "Khmer", "English"],
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, english, content, cause):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(BicrawlError, match=cause):
        align(tmp_path / "file", english)


def test_a_folder_and_a_file_are_refused(tmp_path, english):
    with pytest.raises(BicrawlError, match="two files or two folders"):
        align(tmp_path, english)


def test_a_file_over_the_limit_is_refused(tmp_path, english):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(BicrawlError, match="over the limit"):
        align(tmp_path / "huge", english)
