"""PDFs whose text layer is scrambled, missing or in a legacy font."""

import random

import pytest
from test_pdf import ENGLISH, KHMER, drawn, lines, needs_font, printed, texts  # noqa: F401 (a fixture)

import bicrawl_lib
from benchmarks.glyphs import stripped
from bicrawl_lib.extract.files import blocks_of
from bicrawl_lib.lang.damage import defect, mend
from bicrawl_lib.lang.visual_order import LEFT_RA, REPH, logical

ARABIC = [
    "افتتحت مكتبة القرية غرفة جديدة للقراءة في ربيع عام 2019، ويأتي إليها الأطفال كل يوم بعد المدرسة (من الأحد).",
    "وتعير المكتبة كتبا عن الزراعة والصيد والطبخ، ويمكن لكل من يسكن قرب نهر Long Bank أن يستعير ثلاثة منها.",
]
HEBREW = [
    "ספריית הכפר פתחה חדר קריאה חדש באביב של שנת 2019, והילדים באים אליו בכל יום אחרי הלימודים (מיום ראשון).",
    "היא משאילה ספרים על חקלאות, דיג ובישול, וכל מי שגר ליד הנהר Long Bank יכול לשאול שלושה מהם בכל פעם.",
]


def unspaced(found):
    return [text.replace(" ", "").replace("្ដ", "្ត") for text in found]


@pytest.mark.parametrize("names", [True, False], ids=["scrambled", "nameless"])
@pytest.mark.parametrize("font", ["Khmer OS", "Khmer OS Battambang", "Khmer OS Muol"])
def test_khmer_is_read_by_its_glyphs(printed, font, names):  # noqa: F811
    needs_font(font)
    body = printed(f"<body style='font-family: {font}'>" + "".join(f"<p>{text}" for text in KHMER))
    assert unspaced(texts(stripped(body, names=names))) == unspaced(KHMER)


@pytest.mark.parametrize("spans", [True, False])
@pytest.mark.parametrize("paragraphs", [ARABIC, HEBREW], ids=["ar", "he"])
def test_right_to_left_text_keeps_its_numbers_brackets_and_latin_words(printed, paragraphs, spans):  # noqa: F811
    needs_font("DejaVu Sans")
    body = printed("<body dir=rtl style='font-family: DejaVu Sans; width: 9cm'><p>" + "<p>".join(paragraphs))
    assert texts(body if spans else stripped(body, names=True)) == paragraphs


def test_one_file_with_both_languages_side_by_side_is_aligned(printed, tmp_path):  # noqa: F811
    needs_font("Khmer OS")
    rows = "".join(f"<tr><td>{khmer}<td>{english}" for khmer, english in zip(KHMER, ENGLISH, strict=True))
    (path := tmp_path / "both.pdf").write_bytes(printed(f"<table cellpadding=14 style='font-family: Khmer OS'>{rows}"))
    pairs = bicrawl_lib.align(path, pair="km-en")
    assert (unspaced(pair.src for pair in pairs), [pair.tgt for pair in pairs]) == (unspaced(KHMER), ENGLISH)


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ("RBHraCaNacRkkm<uCa manbBa¢IeQµaHGñkEdl[cUlrYm", "ព្រះរាជាណាចក្រកម្ពុជា មានបញ្ជីឈ្មោះអ្នកដែលឱ្យចូលរួម"),
        ("g]kfn ;/sf/sf] k|d'v sfo{qmd ul/g] 5 / ljBfyL{x?", "नेपाल सरकारको प्रमुख कार्यक्रम गरिने छ र विद्यार्थीहरु"),
    ],
    ids=["Limon", "Preeti"],
)
def test_a_legacy_font_that_the_file_lacks_is_read_by_its_keys(keys, text):
    page = f"BT /F 10 Tf 50 700 Td <{keys.encode('cp1252').hex()}> Tj ET"
    assert texts(drawn(page, font="Old/Encoding/WinAnsiEncoding")) == [text]


def test_a_sentence_with_a_sign_that_cannot_be_read_is_in_no_pair():
    damaged = [KHMER[0], KHMER[1].replace("ខ្ចី", "\ufffd"), KHMER[2]]
    assert [pair.src for pair in bicrawl_lib.align(damaged, ENGLISH, "km-en")] == [KHMER[0], KHMER[2]]


@pytest.mark.parametrize(
    ("script", "before", "letter", "marks", "typed"),
    [
        ("Khmr", f"េ{LEFT_RA}", "ស", ["្ត", "ី"], "ស្ត្រើ"),
        ("Khmr", "", "ខ", ["្ញ", "ុ", "ំ"], "ខ្ញុំ"),
        ("Thai", "", "ท", ["ี", "่"], "ที่"),
        ("Deva", "ि", "थ", [REPH, "ं"], "र्थिं"),
        ("Mymr", "ေြ", "က", ["ာ", "့"], "ကြော့"),
    ],
)
def test_marks_are_typed_in_one_order_however_they_are_drawn(script, before, letter, marks, typed):
    for seed in range(6):
        drawn_marks = "".join(random.Random(seed).sample(marks, len(marks)))
        assert logical((before + letter + drawn_marks) * 2, script) == typed * 2


ZAWGYI, UNICODE = "ေနာက္အပတ္ စာၾကည့္တိုက္ ပိတ္ပါမည္။", "နောက်အပတ် စာကြည့်တိုက် ပိတ်ပါမည်။"


def test_zawgyi_becomes_unicode_and_unicode_stays():
    assert (defect(ZAWGYI), mend(ZAWGYI), mend(UNICODE)) == ("Zawgyi", UNICODE, UNICODE)
    assert [block.text for block in blocks_of(f"<p>{ZAWGYI}".encode(), "page.html", ["my"])] == [UNICODE]
