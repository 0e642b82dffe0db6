"""`export documents`, `monolingual` and `terms`."""

import csv
import json
from itertools import combinations

import pandas as pd
import pytest
import stories
from planted import command, exported, notice, plant, rows, texts
from translate.storage.tbx import tbxfile

from bicrawl_lib.alignment.lexicon.terminology import find_terms
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.cleaning.filters import pair_id
from bicrawl_lib.demo.web import page
from bicrawl_lib.lang.languages import Pair

CALL = ("请致电010-65881234预订图书馆的座位。", "Call 010-65881234 to reserve a seat in the library.")
PAGE = [
    (*notice(0), 0, 0, "h1"),
    (*notice(1), 1, 1, "p"),
    (*notice(2, 0.7), 1, 1, "p"),
    (*notice(3), 2, 2, "p"),
    ("", "This was never translated.", 0, -1, 2, "p"),
    (*notice(4, 0.1), 3, 3, "p"),
    ("Left in English.", "Left in English.", 0.9, 4, 4, "p"),
    (*CALL, 0.9, 5, 5, "li"),
]


def sides(document):
    return [(segment["src"], segment["tgt"]) for segment in document["segments"]]


def apart(src, tgt, *_):
    return (src, ""), ("", tgt)


@pytest.fixture
def paged(home):
    plant(home, "http://a.test/1", PAGE).run().db.execute("UPDATE pages SET title = 'Ask ' || language || '@a.test'")
    return home


def test_a_document_is_whole_and_pairs_only_what_the_corpus_does(paged, tmp_path):
    [document] = rows(paged, "documents")
    assert sides(document) == [*(line[:2] for line in PAGE[:5]), *apart(*PAGE[5]), *apart(*PAGE[6]), CALL]
    assert {pair for pair in sides(document) if all(pair)} == texts(exported(paged))
    assert list(document["segments"][2].values())[2:] == [0.7, "p", 1, 1]
    assert (document["site"], document["src_url"], document["tgt_title"]) == (
        "a.test",
        "http://a.test/1/zh",
        "Ask en@a.test",
    )
    command(paged, "export", "documents", "-o", tmp_path / "d.parquet")
    [loaded] = pd.read_parquet(tmp_path / "d.parquet").to_dict("records")
    assert loaded | {"segments": list(loaded["segments"])} == document


def test_documents_obey_the_selection_and_peoples_edits(paged, tmp_path):
    (tmp_path / "test.en").write_text(f"{notice(1)[1]}\nThis was never translated.")
    sql = "INSERT INTO edits (sentence_id, pair, rejected, tgt, editor) VALUES (%(id)s, 'zh-en', %(no)s, %(tgt)s, 'me')"
    paged.db.execute(sql, id=pair_id(*notice(0)[:2]), no=False, tgt="Mended.")
    paged.db.execute(sql, id=pair_id(*notice(3)[:2]), no=True, tgt=None)
    [document] = rows(paged, "documents", "--mask", "--min-score", 0.8, "--exclude", tmp_path / "test.en")
    masked = tuple(text.replace("010-65881234", "[PHONE]") for text in CALL)
    assert sides(document) == [(notice(0)[0], "Mended."), *apart(*PAGE[2]), *apart(*PAGE[5]), *apart(*PAGE[6]), masked]
    assert document["tgt_title"] == "Ask [EMAIL]"
    assert not rows(paged, "documents", "--licence", "CC0")


def test_paragraphs_are_those_with_every_sentence_paired_and_come_once(paged):
    plant(
        paged, "http://b.test/1", [PAGE[0], (*notice(7), 1, 1, "p"), (*notice(8), 2, 2, "p"), (*notice(9), 3, 1, "p")]
    )
    found = [(row["src"], row["score"], row["kind"]) for row in rows(paged.run(), "documents", "--paragraphs")]
    joined = notice(1)[0] + notice(2)[0]
    assert found == [(notice(0)[0], 0.9, "h1"), (joined, 0.7, "p"), (CALL[0], 0.9, "li"), (notice(8)[0], 0.9, "p")]


def test_a_page_pair_whose_alignment_was_not_kept_gives_its_sentence_pairs(paged):
    paged.db.execute("UPDATE page_pairs SET alignment = NULL, faults = NULL")
    done = command(paged, "export", "documents")
    assert [pair for pair in sides(json.loads(done.stdout)) if all(pair)] == [*(line[:2] for line in PAGE[:4]), CALL]
    assert "remine" in done.stderr


def test_documents_and_lone_pages_have_the_splits_of_sentences(home, web, tmp_path):
    echo = "Nobody has translated this line about the weather."
    articles = stories.mirrored("http://two.test", range(12))
    for n in range(5):  # on too few pages to be boilerplate
        articles[f"http://two.test/en/{n}.html"].append(f"{echo} It is on page {n}.")
    stories.add_site(web, "http://two.test/", articles)
    home.run("http://two.test/")

    def split(*what):
        command(home, "export", *what, "--split", "-o", tmp_path / "c.jsonl")
        files = (tmp_path / f"c.{name}.jsonl" for name in ("train", "dev", "test"))
        return [list(map(json.loads, file.read_text().splitlines())) for file in files]

    split("sentences")
    home.db.execute("UPDATE splits SET split = 'test' WHERE id IN (SELECT id FROM pages WHERE url LIKE '%%/0.html')")
    home.db.execute("DELETE FROM split_sentences; UPDATE sentence_keys SET given = false")
    pairs, documents, lone = (
        split("sentences", "--keep-filler"),
        split("documents"),
        split("monolingual", "--language=en"),
    )
    for its_pairs, its_documents, its_pages in zip(pairs, documents, lone, strict=True):
        urls = {row["tgt_url"] for row in its_pairs}
        assert (
            {row["tgt_url"] for row in its_documents}
            == {row["url"] for row in its_pages if "/en/" in row["url"]}
            == urls
        )
    assert [echo in str(part) for part in documents].count(True) == 1
    for one, other in combinations(documents, 2):
        assert not {b for row in one for _, b in sides(row) if b} & {b for row in other for _, b in sides(row)}


def test_monolingual_is_each_clean_sentence_of_the_language_once(home, web, tmp_path):
    lone = ["图书馆的历史", "图书馆建于一百年前。请写信到 li@two.test 预约参观。", stories.story(0).zh[1]]
    noise = ["This paragraph was left in English by its author.", "Lorem ipsum dolor sit amet, consectetur adipiscing."]
    articles = stories.mirrored("http://two.test", range(4)) | {"http://two.test/zh/history.html": [*lone, *noise]}
    shy = page(["秘密", "这一页的主人不愿意让别人使用它的文字。"]).replace(
        "<title>", '<meta name="robots" content="noai"><title>'
    )
    stories.add_site(web, "http://two.test/", articles | {"http://two.test/zh/shy.html": shy})
    (tmp_path / "test.zh").write_text(stories.story(1).zh[1])
    options = "--language", "zh", "--mask", "--exclude", tmp_path / "test.zh"
    found = {row["url"]: row["text"].split("\n") for row in rows(home.run("http://two.test/"), "monolingual", *options)}
    assert found.pop("http://two.test/zh/history.html") == [lone[0], lone[1].replace("li@two.test", "[EMAIL]")]
    wanted = {f"http://two.test/zh/{n}.html": stories.story(n).zh for n in range(4)}
    del wanted["http://two.test/zh/1.html"][1]
    assert found == wanted
    assert len(rows(home, "monolingual", "--language", "en", "--sample", 2)) == 2
    assert not rows(home, "monolingual", "--language", "zh-TW")


def test_terms_as_csv_and_tbx(home, tmp_path):
    plant(home, "http://a.test/1", [(*pair, 0.9) for pair in sorted(stories.pairs(*range(60)))]).run()
    for name in ("t.csv", "t.tbx"):
        command(home, "export", "terms", "-o", tmp_path / name)
    terms = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    found = {term["src"]: term for term in terms}
    assert [found[word]["tgt"] for word in ("雨伞", "渔夫", "机场")] == ["umbrellas", "fisherman", "airport"]
    assert int(found["雨伞"]["count"]) == sum("雨伞" in row["src"] for row in rows(home, "sentences"))
    assert all(term["src"] in term["src_example"] and term["tgt"] in term["tgt_example"] for term in terms)
    units = tbxfile.parsefile(str(tmp_path / "t.tbx")).units
    assert [(unit.source, unit.target) for unit in units] == [(term["src"], term["tgt"]) for term in terms]


def test_a_term_is_the_whole_phrase_as_it_is_spelt():
    frames = [("我喜歡{}。", "I like {}."), ("{}很重要。", "{} is important."), ("他教{}。", "He teaches {}.")]
    frames += [("關於{}的書", "A book on {}"), ("她討厭{}。", "She hates {}.")]
    subjects = {"機器翻譯": "machine translation", "公共衛生": "public health", "化學": "chemistry"}
    pairs = [(zh.format(src), en.format(tgt).capitalize()) for zh, en in frames for src, tgt in subjects.items()]
    assert {term.src: term.tgt for term in find_terms(pairs, Lexicon.load(Pair("zh", "en")), 4)} == subjects
    assert not find_terms([], Lexicon.load(Pair("zh", "en")))
