"""`import --source`: a user's documents and memories join a home."""

import io
import json
import zipfile
from xml.etree import ElementTree

import pytest
from conftest import bicrawl
from planted import command, exported, refusal, rows, texts
from stories import bilingual_site, in_three_languages, pairs, story
from test_docx import document, run
from test_pdf import drawn, lines
from texts import RECIPE, STORY

from bicrawl_lib.cleaning import figures
from bicrawl_lib.corpus import search
from bicrawl_lib.crawl.sites import site_names
from bicrawl_lib.imports import reading
from bicrawl_lib.imports.files import import_files
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.settings import read_file
from bicrawl_lib.store import blacklist

LIBRARY = set(zip(STORY["zh"], STORY["en"], strict=True))
TDM = '<x xmlns:tdm="http://www.w3.org/ns/tdmrep/"><tdm:reservation>1</tdm:reservation></x>'


def word(paragraphs):
    return document("".join(f"<w:p>{run(text)}</w:p>" for text in paragraphs))


def pdf(paragraphs, **options):
    return drawn("".join(lines(text, y=700 - 40 * at) for at, text in enumerate(paragraphs)), **options)


def tmx(units):
    """Each unit is its texts by language, and starts in the line after its number."""
    body = ("".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in its.items()) for its in units)
    return "<tmx><body>\n" + "".join(f"<tu>{unit}</tu>\n" for unit in body) + "</body></tmx>"


def units(*numbers):
    return [{"en-US": en, "zh-CN": zh} for number in numbers for zh, en in zip(*story(number), strict=True)]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def imported(home, *paths, source="Our files", **options):
    done = import_files(home.db, home.settings, paths, source, **options)
    return {file.name: file for file in done.files}


def test_word_pdf_tmx_and_po_files_and_a_crawled_site_give_one_memory_and_one_glossary(home, web, tmp_path):
    home.run(bilingual_site(web, numbers=range(3)))
    files = {
        "图书馆.docx": word(STORY["zh"]),
        "Library.pdf": pdf(STORY["en"]),
        "both.docx": word([text for both in zip(*story(5), strict=True) for text in both]),
        "memory.tmx": tmx(units(2, 6)),
        "zh.po": "".join(f'msgid "{en}"\nmsgstr "{zh}"\n\n' for zh, en in sorted(pairs(7))),
        "cake.txt": "\n".join(RECIPE),
        "logo.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4,
    }
    told = command(home, "import", write(tmp_path / "work", files), "--source", "Our files").stdout
    assert [line.split()[0] for line in told.splitlines()] == [
        *("paired", "paired", "unpaired", "unreadable", "paired", "paired", "paired")
    ]
    assert "work/Library.pdf: 8 pairs with work/图书馆.docx" in told

    command(home, "export", "sentences", "--keep-filler", "-o", tmp_path / "all.tmx")
    memory = [tuple(seg.text for seg in tu.iter("seg")) for tu in ElementTree.parse(tmp_path / "all.tmx").iter("tu")]
    assert sorted(memory) == sorted(LIBRARY | pairs(0, 1, 2, 5, 6, 7))
    glossary = {(term["src"], term["tgt"]) for term in rows(home, "terms", "--min-count", 2)}
    assert {("图书馆", "library"), ("丢失的", "lost")} <= glossary

    assert texts(exported(home, "--site", "our FILES")) == LIBRARY | pairs(2, 5, 6, 7)
    found = search.search(home.db, "zh-en", "flood", site=site_names.known(home.db, "Our files"))
    assert "file://Our files/work/Library.pdf" in str(found)
    assert "work/图书馆.docx" in command(home, "explain", "file://Our files/work/Library.pdf").stdout
    command(home, "export", "sentences", "--split", "-o", tmp_path / "set.jsonl")
    assert all((tmp_path / f"set.{split}.jsonl").read_text() for split in ("train", "dev", "test"))

    command(home, "forget", "Our files", "--yes")
    assert texts(exported(home)) == pairs(0, 1, 2) and not home.db.value("SELECT count(*) FROM source_files")
    assert "forgotten" in refusal(home, "import", tmp_path / "work", "--source", "Our files")
    command(home, "blacklist", "reset", "Our files")
    assert imported(home, tmp_path / "work/zh.po")["zh.po"].pairs == 6
    assert not [url for url in home.run().links if "two.test" not in url]


def test_importing_again_reads_only_what_changed_and_an_unreadable_file_keeps_its_pairs(home, tmp_path):
    files = {f"{n}.{side}.docx": word(getattr(story(n), side)) for n in (1, 2) for side in ("zh", "en")}
    folder, seen = write(tmp_path / "a", files | {"m.tmx": tmx(units(3))}), []
    imported(home, folder)
    folder = folder.rename(tmp_path / "moved")
    assert not any(file.read for file in imported(home, folder, progress=seen.append).values())
    assert seen == [("reading", 0, 0), ("pairing", 0, 0)]

    write(folder, {"1.zh.docx": word(story(4).zh), "1.en.docx": word(story(4).en), "2.en.docx": b"PK\x03\x04"})
    found = imported(home, folder)
    assert {name: file.status for name, file in found.items() if file.read} == {
        "a/1.en.docx": "paired",
        "a/1.zh.docx": "paired",
        "a/2.en.docx": "unreadable",
    }
    assert home.pairs == pairs(2, 3, 4)
    (folder / "m.tmx").unlink()
    assert imported(home, folder) and home.pairs == pairs(2, 3, 4)
    assert imported(home, folder, prune=True) and home.pairs == pairs(2, 4)
    assert home.remine().pairs == pairs(2, 4)


def test_files_of_one_name_stay_apart_and_find_their_twins_in_a_later_import(home, tmp_path):
    for folder, paragraphs in {"zh": story(1).zh, "2024": story(2).zh, "en": story(1).en}.items():
        found = imported(home, write(tmp_path / folder, {"report.txt": "\n".join(paragraphs)}) / "report.txt")
        assert not blacklist.entries(home.db)
    assert found["en/report.txt"].twins == ["report.txt"] and home.pairs == pairs(1)


def test_a_clause_that_every_document_has_is_kept(home, tmp_path):
    files = {
        f"{side}/{n}.txt": "\n".join([*getattr(story(n), side), STORY[side][2]])
        for n in range(6)
        for side in ("zh", "en")
    }
    imported(home, write(tmp_path, files) / "zh", tmp_path / "en")
    assert home.pairs == pairs(*range(6)) | {(STORY["zh"][2], STORY["en"][2])}


def test_a_programs_messages_are_paired_by_their_keys(home, tmp_path):
    zh, en = ([(f"key{n}", text) for n, text in enumerate(STORY[side])] for side in ("zh", "en"))
    imported(home, write(tmp_path / "a", {"zh.json": json.dumps(dict(zh[::-1])), "en.json": json.dumps(dict(en))}))
    assert home.pairs == LIBRARY


def test_a_memory_is_cut_into_parts_for_each_pair_and_tells_of_its_slips(home, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "UNITS_PER_PAGE", 4)
    every = in_three_languages(1, 9)
    slip = {"zh": "每天服用500毫克。", "en": "Take 50 mg every day."}
    path = write(tmp_path, {"m.tmx": tmx([*every, slip, {"en": "a < b"}])}) / "m.tmx"
    [file] = imported(home.configure(pair=["zh-en", "fr-en"]), path).values()
    assert file.figures_disagree == [(12, slip["zh"], slip["en"])] and file.malformed == [13]
    assert home.pairs == {(unit[side], unit["en"]) for unit in every for side in ("zh", "fr")}
    for locales in ("zh-Hans-en", "zh-en-US", "en-US-zh-CN"):
        assert len(exported(home, "--pair", locales)) == len(every)
    assert not exported(home, "--pair", "zh-Hant-en")
    path.write_text(tmx(every[:2]))
    assert imported(home, path)["m.tmx"].pairs == len(home.pairs) == 4


@pytest.mark.parametrize(
    ("zh", "en", "disagree"),
    [
        ("2012年3月15日", "15 March 2020", True),
        ("1205元", "1,250 yuan", True),
        ("150万人中有３人", "Three of 1.5 million people", False),
        ("150万人", "2.5 million people", True),
    ],
)
def test_figures_are_compared_by_what_they_say(zh, en, disagree):
    assert figures.disagree(zh, en, Pair("zh", "en")) == disagree


def test_an_archive_is_a_folder_and_its_names_lead_nowhere_else(home, tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("../a#1?.zh.docx", word(story(1).zh))
        archive.writestr("/en/a.txt", "\n".join(story(1).en))
    found = imported(home, write(tmp_path / "in", {"job.zip": packed.getvalue()}))
    assert found["in/job.zip/a#1?.zh.docx"].twins == ["in/job.zip/en/a.txt"]
    write(tmp_path / "in", {"job.zip": packed.getvalue()[:100]})
    assert imported(home, tmp_path / "in", prune=True)["in/job.zip"].status == "unreadable"
    assert home.pairs == pairs(1)


def test_a_pdf_that_reserves_its_text_loses_its_pairs(home, tmp_path):
    imported(home, write(tmp_path / "a", {"a.docx": word(STORY["zh"]), "a.pdf": pdf(STORY["en"])}))
    assert home.pairs == LIBRARY
    found = imported(home, write(tmp_path / "a", {"a.pdf": pdf(STORY["en"], xmp=TDM)}))
    assert "opted out" in found["a/a.pdf"].reason and not home.db.value("SELECT count(*) FROM sentence_pairs")


def test_files_keep_the_licence_that_they_were_imported_with(home, tmp_path):
    write(tmp_path, {"a.tmx": tmx(units(1)), "b.tmx": tmx(units(2))})
    imported(home, tmp_path / "a.tmx", licence="CC-BY-4.0")
    imported(home, write(tmp_path, {"a.tmx": tmx(units(1, 3))}) / "a.tmx", tmp_path / "b.tmx")
    assert texts(exported(home, "--licence", "CC-BY")) == pairs(1, 3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("a.tmx", "--source"),
        (". --prune", "--source"),
        ("a.tmx --source example.org", "example-org"),
        ("a.tmx --source a/b", "can't name a source"),
        ("b.tmx --source ours", "no file or folder b.tmx"),
        ("a.warc --source ours", "No file could be read"),
    ],
)
def test_what_cannot_be_imported_is_refused(home, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(write(tmp_path / "in", {"a.tmx": tmx(units(1)), "a.warc": "WARC/1.0"}))
    assert cause in refusal(home, "import", *words.split())


def test_a_template_states_the_licence_of_what_declares_none(home, web, tmp_path):
    home.run(bilingual_site(web, numbers=[0]))
    write(tmp_path, {"a.tmx": tmx(units(1)), "b.tmx": tmx(units(2))})
    imported(home, tmp_path / "a.tmx", licence="CC0-1.0")
    imported(home, tmp_path / "b.tmx")
    assert texts(exported(home, "--since", "copy")) == pairs(0, 1, 2)
    home.configure('[sites."www.two.test"]\nlicence = "CC-BY-4.0"\n[sites."our files"]\nlicense = "CC-BY-3.0"')
    assert texts(exported(home, "--licence", "CC-BY")) == texts(exported(home, "--since", "copy")) == pairs(0, 2)
    pages = rows(home, "monolingual", "--language", "en", "--licence", "CC-BY")
    assert {(page["site"], page["licence"]) for page in pages} == {
        ("two.test", "CC-BY-4.0"),
        ("Our files", "CC-BY-3.0"),
    }
    assert not exported(home.configure("delay = 0"), "--licence", "CC-BY")


def test_a_home_that_an_import_made_remembers_the_contact_of_its_first_crawl(tmp_path):
    write(tmp_path, {"m.tmx": tmx(units(0))})
    home = ("--home", tmp_path / "home")
    bicrawl("import", tmp_path / "m.tmx", "--source", "clinic", "--pair", "zh-en", *home)
    for contact in ("first@example.org", "second@example.org"):
        bicrawl("run", "http://tea.test/", "--rounds", "0", "--contact", contact, *home)
    assert read_file(tmp_path / "home" / "bicrawl.toml")["contact"] == "first@example.org"
    assert "check its spelling" in bicrawl("forget", "tae.test", "--yes", *home).stdout
