"""Scanned PDFs, in `align`, `preview` and a crawl."""

import json
import shutil
from io import BytesIO

import pypdfium2
import pytest
from conftest import bicrawl, needs
from PIL import Image, ImageDraw
from test_pdf import ENGLISH, KHMER, drawn, lines, needs_font, printed  # noqa: F401 (a fixture)

import bicrawl_lib
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.pdf import ocr, tesseract
from bicrawl_lib.extract.pdf.paragraphs import paragraphs_of
from bicrawl_lib.extract.pdf.reading import read_pdf
from bicrawl_lib.extract.pdf_origins import Origin, Origins
from bicrawl_lib.lang.languages import Pair

MORE_KHMER = ["សាលារៀននឹងបើកនៅខែក្រោយ។", "សិស្សជាង ៣០០ នាក់មកពីភូមិបីនៅតាមទន្លេ។"]
MORE_ENGLISH = ["The school will open next month.", "More than 300 students come from three villages along the river."]
STYLE = "<style>@page {size: 210mm 110mm; margin: 15mm} body {font: 12pt/1.8 Khmer OS}</style>"
PICTURE = "500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI "


def scanned(body, smudge=None):
    picture = pypdfium2.PdfDocument(body)[0].render(3, grayscale=True).to_pil()
    if smudge:
        ImageDraw.Draw(picture).line([(x, smudge + 25 * (x % 2)) for x in range(300, 400, 7)], fill=60, width=3)
    picture.rotate(1.2, Image.Resampling.BICUBIC, fillcolor=255).save(file := BytesIO(), "PDF", resolution=216)
    return file.getvalue()


@pytest.fixture(scope="module")
def files(printed, tmp_path_factory):  # noqa: F811
    """A Khmer text, and a scan of its English on which the first sentence is smudged."""
    needs_font("Khmer OS")
    program = shutil.which("tesseract")
    needs(program and {"khm", "eng"} <= tesseract._models_in(program), "Tesseract with Khmer")
    folder = tmp_path_factory.mktemp("scans")
    khmer, english = (
        printed(STYLE + "<p>" + "<p>".join(side)) for side in (KHMER + MORE_KHMER, ENGLISH + MORE_ENGLISH)
    )
    (folder / "km.pdf").write_bytes(khmer)
    (folder / "en.pdf").write_bytes(scanned(english, smudge=190))
    return folder


@pytest.fixture
def own_cache(files, monkeypatch):
    monkeypatch.setattr("bicrawl_lib.paths.cache_folder", lambda: files)


@pytest.mark.usefixtures("own_cache")
def test_align_reads_a_scan_once_and_leaves_out_what_is_doubtful(files, monkeypatch):
    sure = bicrawl_lib.align(files / "km.pdf", files / "en.pdf", "km-en")
    assert [(pair.tgt, pair.ocr) for pair in sure] == [(text, "sure") for text in ENGLISH[1:] + MORE_ENGLISH]
    monkeypatch.delattr(tesseract, "read_lines")
    first, *rest = bicrawl_lib.align(files / "km.pdf", files / "en.pdf", "km-en", all_ocr=True)
    assert (first.ocr, rest) == ("doubtful", sure)


def test_a_scans_columns_are_read_one_after_the_other(printed, files):  # noqa: F811
    columns = "".join(
        f"<div style='float: left; width: 44%; margin: 3%'>{text}</div>" for text in (KHMER[2], ENGLISH[0])
    )
    body = scanned(printed(f"{STYLE}<style>body {{font-size: 15pt}}</style>{columns}"))
    khmer, english = paragraphs_of(ocr.recognise(body, [0], [Pair("km", "en")])[0])
    assert (khmer.text[:11], khmer.text[-6:], english.text) == (KHMER[2][:11], KHMER[2][-6:], ENGLISH[0])


@pytest.mark.usefixtures("own_cache")
def test_a_scan_in_no_language_of_the_pair_is_refused(files, tmp_path):
    (path := tmp_path / "scan.pdf").write_bytes(scanned((files / "km.pdf").read_bytes()))
    with pytest.raises(BicrawlError, match=r"\(scanned\). OCR finds no legible lo or en"):
        bicrawl_lib.align(path, files / "km.pdf", "lo-en")


def test_preview_shows_a_files_blocks_and_asks_for_a_scans_language(files):
    assert f"Page 1:\n  p       {KHMER[0]}\n" in bicrawl("preview", files / "km.pdf").stdout
    assert "Name its language with --pair" in bicrawl("preview", files / "en.pdf", check=False).stderr


def test_a_cover_is_not_worth_ocr_and_hidden_text_is_not_believed():
    text = lines(*ENGLISH)
    assert read_pdf(drawn(PICTURE, text, text, PICTURE)).scans == []
    assert read_pdf(drawn(text, PICTURE, PICTURE, text)).scans == [1, 2]
    assert read_pdf(drawn(f"q {PICTURE} Q 3 Tr {text}")).problem == "scanned"


def test_a_sentence_is_found_on_its_page_with_what_ocr_made_of_it():
    origins = Origins([Block("One. Two.", page=1), Block("Three. Fowr. Five.", page=2, sure="Three. \ufffd Five.")])
    found = [origins.of(text) for text in ("Two.", "Three.", "Fowr.", "Two. Three.", "Six.")]
    assert found == [Origin(1), Origin(2, "sure"), Origin(2, "doubtful"), Origin(1, "sure"), Origin(None, "doubtful")]


@pytest.mark.usefixtures("own_cache")
def test_a_crawl_reads_a_scan_once_within_its_budget_and_gives_what_align_does(home, web, files, monkeypatch):
    def serve(site, *names):
        web.add(f"http://{site}/", "".join(f"<p><a href='/{name}/library.pdf'>Library</a>" for name in names))
        for name in names:
            body = (files / f"{name}.pdf").read_bytes()
            web.add(f"http://{site}/{name}/library.pdf", body, headers={"Content-Type": "application/pdf"})

    def exported(kind, *options):
        return [
            json.loads(line) for line in home.cli("export", kind, "--format", "jsonl", *options).stdout.splitlines()
        ]

    serve("a.test", "km", "en")
    serve("alone.test", "en")
    home.configure(pair="km-en", ocr_pages=1).run("http://a.test/", "http://alone.test/")
    aligned = bicrawl_lib.align(files / "km.pdf", files / "en.pdf", "km-en", min_score=0.5)
    assert home.pairs == {(pair.src, pair.tgt) for pair in aligned} != set()
    assert home.db.rows("SELECT DISTINCT ocr, src_page, tgt_page FROM corpus") == [("sure", 1, 1)]
    assert [row["ocr"] for row in exported("sentences")] == ["sure"] * len(aligned)
    assert sorted(row["ocr"] for row in exported("sentences", "--all-ocr")) == ["doubtful", *["sure"] * len(aligned)]
    for kind in (["documents"], ["monolingual", "--language", "en"]):
        assert "Sundays" in (text := str(exported(*kind))) and "reading room" not in text

    serve("b.test", "km", "en")
    home.run("http://b.test/")
    assert home.counted("ocr", "page") == 1
    home.wait(days=1).run()
    assert home.counted("ocr", "page") == 2 and len(home.page_pairs) == 2

    monkeypatch.delattr(tesseract, "read_lines")
    before = home.pairs
    for _ in range(3):
        home.wait(days=10).run(refresh=True)
    assert home.remine().pairs == before and home.pages["http://alone.test/en/library.pdf"].scans == 1
