"""`bicrawl align` and `bicrawl_lib.align`, on files as translators have them."""

import gc
import json
import textwrap

import openpyxl
import pandas as pd
import pytest
import stories
from conftest import bicrawl
from pptx import Presentation
from texts import RECIPE, STORY
from translate.storage.tmx import tmxfile
from typer.testing import CliRunner

from bicrawl_lib import align
from bicrawl_lib.cli.main import app
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract import files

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
        write(tmp_path / "en" / name, RECIPE if name == "empty.txt" else EN)
    write(tmp_path / "zh" / "empty.txt", "")
    found = align(tmp_path / "zh", tmp_path / "en")
    assert [pair.doc for pair in found] == ["a.txt"] * 8 + ["part/b.zh.txt"] * 8
    assert "alone.txt has no namesake" in caplog.text
    assert "empty.txt has no text" in caplog.text


def test_a_word_list_decides_between_two_likely_translations(tmp_path):
    tgt = ["The black cat sleeps in the garden.", "The white dog barks in the kitchen."]
    for meant in tgt:
        glosses = zip(
            ("blakpela", "pusi", "slip", "haus"), map(meant[:-1].split().__getitem__, (1, 2, 3, 6)), strict=True
        )
        terms = write(tmp_path / "terms.csv", list(map(",".join, glosses)))
        assert [pair.tgt for pair in align(["Blakpela pusi i slip long haus."], tgt, "tpi-en", word_list=terms)] == [
            meant
        ]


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
        align(tmp_path / "file", english, "zh-en")


def test_a_folder_and_a_file_are_refused(tmp_path, english):
    with pytest.raises(BicrawlError, match="two files or two folders"):
        align(tmp_path, english)


def test_a_file_over_the_limit_is_refused(tmp_path, english):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(BicrawlError, match="over the limit"):
        align(tmp_path / "huge", english)


def run(*args):
    done = CliRunner().invoke(app, ["align", *map(str, args)], catch_exceptions=False)
    gc.enable()
    return done


def subtitles(sentences, separator, header=""):
    """Each sentence runs over two cues, of which the first has two lines."""
    cues = []
    for sentence in sentences:
        words, gap = (sentence.split(), " ") if sentence.isascii() else (sentence, "")
        cues += [f"<i>{gap.join(words[:2])}</i>\n{gap.join(words[2:4])}", gap.join(words[4:])]
    times = (f"00:00:{n:02}{separator}000 --> 00:00:{n:02}{separator}900" for n in range(len(cues)))
    names = (f"cue-{n}" if header else n + 1 for n in range(len(cues)))
    return header + "".join(f"{name}\n{time}\n{cue}\n\n" for name, time, cue in zip(names, times, cues, strict=True))


def save_as(path, sentences):
    if path.suffix == ".srt":
        write(path, subtitles(sentences, ",").replace("\n", "\r\n"), "gb18030")
    elif path.suffix == ".vtt":
        write(path, subtitles(sentences, ".", "WEBVTT\n\nNOTE made by hand\n\n"))
    elif path.suffix == ".rtf":
        body = "".join(c if c.isascii() else f"\\u{ord(c)}?" for c in "\\par\n".join(sentences))
        write(path, r"{\rtf1\ansi{\fonttbl{\f0 Times;}}\f0\fs24 " + body + "}")
    elif path.suffix == ".xlsx":
        pd.DataFrame(sentences).to_excel(path, header=False)
    else:
        deck = Presentation()
        for at in (0, 4):
            slide = deck.slides.add_slide(deck.slide_layouts[1])
            slide.shapes.title.text, slide.placeholders[1].text = sentences[at], "\n".join(sentences[at + 1 : at + 3])
            slide.notes_slide.notes_text_frame.text = sentences[at + 3]
        deck.save(path)
    return path


@pytest.mark.parametrize("ending", ["srt", "vtt", "rtf", "xlsx", "pptx"])
def test_subtitles_rtf_sheets_and_slides_give_their_text(tmp_path, ending):
    assert texts(align(save_as(tmp_path / f"a.{ending}", ZH), save_as(tmp_path / f"b.{ending}", EN))) == PAIRS


@pytest.mark.parametrize(("language", "term"), [("ar", "قطة"), ("ru", "кошка"), ("el", "γάτα"), ("hy", "կատու")])
def test_a_short_word_list_in_utf_8_or_a_sheet_is_read_as_written(tmp_path, language, term):
    pd.DataFrame([[term, "cat"]]).to_excel(tmp_path / "terms.xlsx", header=False)
    for path in (write(tmp_path / "terms.txt", f"{term}\tcat"), tmp_path / "terms.xlsx"):
        assert files.read_word_list(path, (language, "en")) == [(term, "cat")]


def test_a_file_that_would_take_too_much_is_cut_off(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_SECONDS", 0.2)
    with pytest.raises(BicrawlError, match=r"endless\.rtf.*too slow"):
        files.read_blocks(write(tmp_path / "endless.rtf", r"{\rtf1 " + "{a}" * 5_000_000))


@pytest.mark.parametrize("order", [1, -1])
def test_files_with_unlike_names_are_matched_by_content(tmp_path, order):
    for n, (ours, theirs) in enumerate([("年报", "Report"), ("通知", "A notice"), ("独有", None), (None, "Alone")]):
        for language, name in (("zh", ours), ("en", theirs)):
            if name:
                write(tmp_path / language / f"{name}.txt", getattr(stories.story(n, 8), language))
    done = run(*[tmp_path / "zh", tmp_path / "en"][::order])
    found = {tuple(line.split("\t")[:2]) for line in done.stdout.splitlines()}
    assert found == {pair for n in (0, 1) for pair in zip(*stories.story(n, 8), strict=True)}
    assert done.stderr.endswith("Aligned 2 pairs of files: 18 sentence pairs. Skipped 2 files.\n")


@pytest.mark.parametrize("language", ["fr", "km"])
def test_without_a_pair_the_languages_are_those_of_the_files(tmp_path, language):
    sides = [write(tmp_path / its / "a.txt", STORY[its]) for its in (language, "en")]
    for paths in (sides, [path.parent for path in sides]):
        assert texts(align(*paths)) == list(zip(STORY[language], EN, strict=True))


@pytest.mark.parametrize("language", ["zh", "km", "fr"])
@pytest.mark.parametrize("alternating", [True, False])
def test_one_file_may_hold_both_languages(tmp_path, language, alternating):
    pairs = list(zip(STORY[language], EN, strict=True))
    both = write(
        tmp_path / "both.txt", [text for pair in pairs for text in pair] if alternating else STORY[language] + EN
    )
    found = align(both, pair=f"{language}-en", presplit=True)
    assert texts(found) == pairs
    assert (found[1].src_lines, found[1].tgt_lines) == (([2], [3]) if alternating else ([1], [9]))
    assert {frozenset(pair) for pair in texts(align(both))} == set(map(frozenset, pairs))


def test_one_folder_may_hold_files_in_either_language_or_in_both(tmp_path, caplog):
    told = [stories.story(n, 8) for n in range(4)]
    contents = {"a.zh": told[0].zh, "a.en": told[0].en, "年报": told[1].zh, "report": told[1].en, "alone": told[3].en}
    for name, sentences in (contents | {"both": [*told[2].zh, *told[2].en]}).items():
        write(tmp_path / f"{name}.txt", sentences)
    assert set(texts(align(tmp_path, pair="zh-en"))) == {
        pair for story in told[:3] for pair in zip(*story, strict=True)
    }
    assert "alone.txt has no namesake" in caplog.text


def test_a_single_file_in_one_language_asks_for_its_translation(english):
    with pytest.raises(BicrawlError, match="Name its translation too"):
        align(english, pair="zh-en")


def test_a_sheet_has_the_unpaired_sentences_in_place_and_becomes_a_tmx(tmp_path, chinese):
    sheet, tmx = tmp_path / "check.xlsx", tmp_path / "memory.tmx"
    run(chinese, write(tmp_path / "en.txt", [*EN[:4], RECIPE[0], *EN[4:]]), "--pair", "zh-CN-en", "-o", sheet)
    book = openpyxl.load_workbook(sheet)
    assert [row[:2] for row in book.active.values] == [("zh-CN", "en"), *PAIRS[:4], (None, RECIPE[0]), *PAIRS[4:]]
    book.active["A6"], book.active["B2"] = "补译。", None
    book.active.insert_cols(1)
    book.active["A1"], book.active["A2"] = "id", 1
    book.active.insert_rows(1)
    book.save(sheet)
    assert "8 sentence pairs; left out 1 row" in run(sheet, "-o", tmx).stderr
    units = tmxfile.parsefile(str(tmx)).units
    assert [(unit.source, unit.target) for unit in units] == [*PAIRS[1:4], ("补译。", RECIPE[0]), *PAIRS[4:]]
    assert 'xml:lang="zh-CN"' in tmx.read_text()


def test_a_sheets_scores_are_held_to_min_score_and_must_be_numbers(tmp_path):
    def sheet(*scores):
        pd.DataFrame({"zh": ZH[:3], "en": EN[:3], "score": scores}).to_excel(tmp_path / "a.xlsx", index=False)
        return tmp_path / "a.xlsx"

    assert run(sheet(0.3, 0.9, None), "--min-score", 0.5).stdout == f"{ZH[1]}\t{EN[1]}\t0.9\n{ZH[2]}\t{EN[2]}\t\n"
    with pytest.raises(BicrawlError, match=r"Row 3 .* has NaN as its score"):
        run(sheet(0.3, "NaN", 1))


def test_untranslated_sentences_are_no_pairs_and_are_counted(tmp_path, english):
    half = write(tmp_path / "fr.txt", [*STORY["fr"][:6], EN[6], EN[7].replace(" the ", " a ")])
    done = run(half, english, "--pair", "fr-en")
    assert [line.split("\t")[0] for line in done.stdout.splitlines()] == STORY["fr"][:6]
    assert "Unpaired sentences: 2 fr, 2 en." in done.stderr
    assert align(english, english, "fr-en") == []


@pytest.mark.parametrize("content", ["musée\tmuseum\n\0école\tschool\n", "musée @ museum\nécole @ school\n"])
def test_a_word_list_may_have_a_stray_byte_or_be_hunaligns(tmp_path, content):
    terms = files.read_word_list(write(tmp_path / "terms.dic", content), ("fr", "en"))
    assert terms == [("musée", "museum"), ("école", "school")]
