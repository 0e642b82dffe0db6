import os
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from bicrawl_lib.crawl.ingest.parsing import parse_file
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.pdf import text_layer
from bicrawl_lib.extract.pdf.reading import read_pdf
from bicrawl_lib.fetch import opt_outs, render

ENGLISH = [
    "The village library opened a new reading room last spring, and the children of Long Bank come every day.",
    "It lends books on farming, fishing and cooking, and anyone who lives near the river may borrow three at a time.",
    "On Sundays a retired teacher reads aloud under the mango tree, and Mrs Chan from the market brings tea.",
]
CHINESE = [
    "村里的图书馆去年春天开设了一间新的阅览室，长岸村的孩子们每天放学以后都到这里来看书。",
    "馆里有种田、捕鱼和做饭方面的书，住在河边的人都可以来借，一次最多可以借三本，两个月内归还。",
    "每到星期日，一位退休教师就在芒果树下给大家读书，市场上的陈太太还会送来一壶热茶。",
]
KHMER = [
    "បណ្ណាល័យក្នុងភូមិបានបើកបន្ទប់អានថ្មីមួយកាលពីឆ្នាំមុន ហើយកុមារជាច្រើនមកអានសៀវភៅនៅទីនេះរៀងរាល់ថ្ងៃ។",
    "អ្នកដែលរស់នៅក្បែរទន្លេអាចខ្ចីសៀវភៅអំពីការធ្វើស្រែនិងការនេសាទបានបីក្បាលក្នុងមួយលើក។",
    "នៅថ្ងៃអាទិត្យគ្រូបង្រៀនម្នាក់អានសៀវភៅឱ្យក្មេងៗស្តាប់នៅក្រោមដើមស្វាយក្បែរផ្សារ។",
]
PAGE = """<meta charset=utf-8><style>body {font: 11pt serif} @page {size: 110mm 80mm; margin: 16mm;
    @top-center {content: "Yearly Report"} @bottom-center {content: "Page " counter(page)}}</style>"""


def drawn(*pages, font="Helvetica", cmap="", trailer="", xmp=""):
    """A PDF with one page for each content stream. PDFium rebuilds the table of offsets."""
    kids = " ".join(f"{10 + 2 * number} 0 R" for number in range(len(pages)))
    packed = zlib.compress(xmp.encode()).hex() + ">"
    objects = {
        1: f"<</Type/Catalog/Pages 2 0 R{'/Metadata 5 0 R' * bool(xmp)}>>",
        2: f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>>>",
        3: f"<</Type/Font/Subtype/Type1/BaseFont/{font}{'/ToUnicode 4 0 R' * bool(cmap)}>>",
        4: f"<</Length {len(cmap)}>>stream\n{cmap}\nendstream",
        5: f"<</Type/Metadata/Subtype/XML/Filter[/ASCIIHexDecode/FlateDecode]/Length {len(packed)}>>"
        f"stream\n{packed}\nendstream",
    }
    for number, page in enumerate(pages):
        objects[10 + 2 * number] = f"<</Type/Page/Parent 2 0 R/Contents {11 + 2 * number} 0 R>>"
        objects[11 + 2 * number] = f"<</Length {len(page)}>>stream\n{page}\nendstream"
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in objects.items())
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def lines(*texts, x=50, y=700):
    return f"BT /F 10 Tf 12 TL {x} {y} Td " + " ".join(f"({text}) Tj T*" for text in texts) + " ET "


def mapped(**targets):
    pairs = " ".join(f"<{ord(code):02x}> <{ord(target):04x}>" for code, target in targets.items())
    return f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange {len(targets)} beginbfchar {pairs} endbfchar"


def texts(body):
    return [block.text for block in read_pdf(body).blocks]


def needs_font(pattern):
    if not subprocess.run(["fc-list", pattern], capture_output=True).stdout and not os.environ.get("CI"):
        pytest.skip(f"no font {pattern}")


@pytest.fixture(scope="module")
def printed():
    if render.missing() and not os.environ.get("CI"):
        pytest.skip(render.missing())
    from playwright.sync_api import sync_playwright

    def printed(html):
        page.set_content(html)
        return page.pdf(prefer_css_page_size=True)

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=render._find_browser(), args=render._FLAGS).new_page()
        yield printed


@pytest.mark.parametrize("style", ["", "p {margin: 0; text-indent: 2em; text-align: justify}"])
@pytest.mark.parametrize(("language", "paragraphs"), [("en", ENGLISH), ("zh", CHINESE), ("km", KHMER)])
def test_printed_paragraphs_come_back_whole_across_pages(printed, language, paragraphs, style):
    needs_font(f":lang={language.replace('zh', 'zh-cn')}")
    html = f"{PAGE}<style>{style} p {{orphans: 1; widows: 1}}</style><h1>Our Library</h1>"
    html += "".join(f"<p lang={language}>{text}</p>" for text in paragraphs * 3)
    heading, *blocks = read_pdf(printed(html)).blocks
    assert heading == Block("Our Library", "h1", page=1)
    # A space at the end of a Khmer line leaves no trace.
    assert [block.text.replace("មុនហើយ", "មុន ហើយ") for block in blocks] == paragraphs * 3


def test_columns_are_read_one_after_the_other(printed):
    html = "<div style='columns: 2; orphans: 1; widows: 1'>" + "".join(f"<p>{text}</p>" for text in ENGLISH)
    assert texts(printed(html)) == ENGLISH


def test_table_cells_stay_apart(printed):
    cells = [*ENGLISH[:2], "Opening hours", "Every day"]
    html = "<table cellpadding=20><tr><td>{}<td>{}<tr><td>{}<td>{}</table>".format(*cells)
    assert texts(printed(html)) == cells


def test_hyphen_is_mended_unless_it_belongs_to_the_word():
    page = lines(
        "The library has opened a read-", "ing room in which some well-", "known books on Sino-", "Khmer trade lie."
    )
    assert texts(drawn(page)) == [
        "The library has opened a reading room in which some well-known books on Sino-Khmer trade lie."
    ]


def test_running_header_and_page_numbers_do_not_break_a_sentence():
    bodies = [
        (
            "The ferry leaves the landing at six in the morning and",
            "carries the pupils of three villages over the river to",
        ),
        ("Long Bank, where the school stands.",),
    ]
    pages = [lines("Ferry Guide", y=770) + lines(*body) + lines(f"- {n} -", y=30) for n, body in enumerate(bodies, 1)]
    assert texts(drawn(*pages)) == [" ".join(bodies[0] + bodies[1])]


def test_short_lines_and_numbered_items_are_blocks_of_their_own():
    rows = ["Opening Hours", "1. The reading room is open on every day but Monday", "2. The garden closes at dusk"]
    assert texts(drawn(lines(*rows))) == rows


@pytest.mark.parametrize("shift", [0, 0.4, 1])
@pytest.mark.parametrize("order", [sorted, list])
def test_a_line_drawn_twice_to_look_bold_is_read_once(shift, order):
    words = {50: "Annual", 84: "report", 114: "of", 126: "the", 143: "village", 175: "hall"}
    twice = order((x + aside, word) for aside in (0, shift) for x, word in words.items())
    assert texts(drawn("".join(lines(word, x=x) for x, word in twice))) == ["Annual report of the village hall"]


def test_footnote_marks_go_and_exponents_stay_raised():
    parts = ("It opened in 1998", "4", ". It has 40 m", "2", " of floor.", "12")
    page = " ".join(f"/F {6 if n % 2 else 10} Tf {4 * (n % 2)} Ts ({part}) Tj" for n, part in enumerate(parts))
    assert texts(drawn(f"BT 50 700 Td {page} ET")) == ["It opened in 1998. It has 40 m² of floor."]


def test_a_rows_last_cell_does_not_run_into_the_next_row():
    rows = lines("green tea") + lines("box", x=300) + lines("black tea", y=688) + lines("tin", x=300, y=688)
    assert texts(drawn(rows)) == ["green tea", "box", "black tea", "tin"]


def test_letter_spaced_type_is_read_as_words():
    words = "The ferry leaves at six"
    shown = " ".join("-500" if letter == " " else f"({letter}) -170" for letter in words)
    assert texts(drawn(f"BT /F 10 Tf 50 700 Td [{shown}] TJ ET")) == [words]


def test_justified_chinese_has_no_spaces(printed):
    needs_font(":lang=zh-cn")
    assert texts(printed("<p lang=zh style='width: 9em; text-align-last: justify'>行政管理学院</p>")) == [
        "行政管理学院"
    ]


def test_a_wrapped_heading_is_one_block():
    heading = "BT /F 24 Tf 28 TL 50 760 Td (Laws and Rules) Tj T* (For Ferries) Tj ET "
    assert texts(drawn(heading + lines(*ENGLISH)))[0] == "Laws and Rules For Ferries"


def test_a_sentence_goes_on_in_the_next_column_past_a_heading():
    left = "The ferry leaves the landing at six in the", "morning and carries the pupils of three"
    right = "villages over the river to Long Bank,", "where the school stands."
    page = lines(*left, y=100) + "BT /F 30 Tf 50 740 Td (Ferries) Tj ET " + lines(*right, x=320)
    assert texts(drawn(page)) == [" ".join(left + right), "Ferries"]


def test_text_on_its_side_is_read_like_any_other():
    rows = "The ferry leaves the landing at six in the morning for", "Long Bank."
    assert texts(drawn("0 1 -1 0 800 0 cm " + lines(*rows))) == [" ".join(rows)]


def test_many_threads_may_read_at_once():
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(texts, [drawn(lines(f"Notice number {number}.")) for number in range(40)])
    assert list(found) == [[f"Notice number {number}."] for number in range(40)]


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<00><00>]"
UNREADABLE = {
    "not a pdf": (b"%PDF-1.4 and no more", "damaged"),
    "password": (drawn(lines("Secret"), trailer=LOCK), "encrypted"),
    "picture": (drawn("500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"), "scanned"),
    "legacy font": (drawn(lines("q]kW;x zV{Rq kW;xx}z V<qqk;W"), font="ABCDEF+Secret"), "garbled"),
    "private use": (drawn(lines("abab abba"), cmap=mapped(a="\ue001", b="\ue002")), "garbled"),
    "glyph order": (drawn(lines("ab ab ab"), cmap=mapped(a="េ", b="ក")), "garbled"),
    "endless": (drawn(*[""] * (text_layer.MAX_PAGES + 1)), "too large"),
}


@pytest.mark.parametrize(("body", "reason"), UNREADABLE.values(), ids=UNREADABLE)
def test_unreadable_file_says_why(body, reason):
    assert parse_file(body, "pdf").unusable == f"{reason} file"


@pytest.mark.parametrize("name", ["picture", "text"])
@pytest.mark.parametrize(
    ("description", "refusal"),
    [
        ("><tdm:reservation>1</tdm:reservation>", "tdm-reservation"),
        (' tdm:reservation="1">', "tdm-reservation"),
        ("><tdm:reservation>0</tdm:reservation>", None),
        (' xmlns:hotel="urn:hotel" hotel:reservation="1">', None),
    ],
)
def test_a_reservation_in_the_xmp_opts_the_file_out(description, refusal, name):
    xmp = f"""<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description xmlns:tdm="http://www.w3.org/ns/tdmrep/"{description}</rdf:Description></rdf:RDF></x:xmpmeta>"""
    page = lines(ENGLISH[0]) if name == "text" else "500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
    assert opt_outs.page_rules(parse_file(drawn(page, xmp=xmp), "pdf").document.meta, {})[1] == refusal
