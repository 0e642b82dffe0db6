"""From bytes to blocks, languages and declarations."""

import random
import re
import weakref
from datetime import date

import pytest
from conftest import SHARED, needs
from hypothesis import given, settings
from hypothesis import strategies as st
from w3lib.encoding import resolve_encoding

from bicrawl_lib.cleaning import filters
from bicrawl_lib.extract import metadata
from bicrawl_lib.extract.html.parser import decode_html, parse_utf8
from bicrawl_lib.lang.identify import identifier
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.wanted import wanted_by

ZH_EN, KM_EN = Pair("zh", "en"), Pair("km", "en")
CHINESE = "朱镕基总理今天上午参观了博物馆，并且会见了年轻的工作人员。"


def parse_html(body, content_type=""):
    return parse_utf8(*decode_html(body, content_type))


def texts(html, content_type=""):
    return [block.text for block in parse_html(html.encode() if isinstance(html, str) else html, content_type).blocks]


@pytest.mark.parametrize(
    ("body", "content_type", "wanted"),
    [
        (f"<meta charset=gb2312><p>{CHINESE}".encode("gbk"), "", CHINESE),
        (f"<p>{CHINESE}".encode("gbk"), "text/html", CHINESE),
        (f"<p>{CHINESE}".encode("utf-16"), "text/html; charset=utf-8", CHINESE),
        ("<p>這是繁體中文的網頁。".encode("big5"), "text/html; charset=Big5", "這是繁體中文的網頁。"),
        (b"<p>cut short<meta", "", "cut short"),
    ],
)
def test_encodings_are_read_as_a_browser_reads_them(body, content_type, wanted):
    assert texts(body, content_type) == [wanted]


@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        ("<html><body><p>one</p></body></html><p>two", ["one", "two"]),
        ("<ul><li>one<li><b>two<p>three", ["one", "two", "three"]),
        ("<div>" * 5000 + "deep", ["deep"]),
        ("First line.<br><br>&nbsp;Second line.<br>Third", ["First line.", "Second line.", "Third"]),
        ("A sentence that an editor has<br>wrapped by hand.", ["A sentence that an editor has wrapped by hand."]),
        (f"{CHINESE[:26]}<br>{CHINESE[26:]}", [CHINESE]),
        ("<p>博<b>物</b>\n  馆 is a <i>mu</i>seum", ["博物馆 is a museum"]),
        ("<ruby>汉<rp>(</rp><rt>hàn</rt><rp>)</rp></ruby><ruby>字<rt>zì</ruby>", ["汉字"]),
        ("<p>a<script>1<2</script><style>p{}</style><!-- c -->b\x1b[31m", ["ab[31m"]),
        ("<h2>Title<a href=#t>¶</a></h2><nav><a href=/>Home</a></nav>", ["Title"]),
    ],
)
def test_text_is_kept_in_blocks(html, wanted):
    assert texts(html) == wanted


NAMES = ("p", "div", "b", "a", "td", "tr", "table", "li", "br", "html", "body", "h1", "pre", "span", "strong", "label")
TAGS = st.sampled_from([f"<{end}{name}>" for name in NAMES for end in ("", "/")])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(TAGS | st.text("ab 中文ក។.\n", max_size=8)))
def test_no_markup_loses_text(pieces):
    written = "".join(piece for piece in pieces if not piece.startswith("<"))
    assert "".join("".join(texts("".join(pieces), "text/html; charset=utf-8")).split()) == "".join(written.split())


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.binary(max_size=6) | st.sampled_from([b"<meta", b" charset=", b"<a href=", b"<svg>", b"</", b">"])))
def test_any_bytes_give_text_that_the_database_takes(pieces):
    assert not any("\0" in text or not text.encode() for text in texts(b"".join(pieces)))


STYLED = """sup sub del s a code nav pre br p li h2 svg script label span|class=block span|hidden span|class=sr-only
div|class=sr-only a|href=# a|href=/ a|href=/a|hidden br|class=sp b|class=badge div|class=flex i|class=footnote"""
MARKUP = [tag for name in STYLED.split() for tag in (f"<{name.replace('|', ' ')}>", f"</{name.partition('|')[0]}>")]


def test_any_markup_gives_whole_blocks():
    rng = random.Random(0)
    pieces = [*MARKUP, *["Tea", "rice ", " ", "2", "1998", "茶。", "¶", "[1]", "\n"] * 4]
    for _ in range(3000):
        document = parse_utf8("".join(rng.choices(pieces, k=25)).encode())
        assert all(block.text and block.text == " ".join(block.text.split()) for block in document.blocks)
        assert set(document.targets) == {at for at, block in enumerate(document.blocks) if block.kind == "a"}


def test_the_public_encoding_tests():
    needs(SHARED.exists(), "../shared")
    files = sorted((SHARED / "conformance/encoding").glob("*.dat"))
    cases = [case for file in files for case in re.findall(rb"(?s)#data\n(.*?)\n#encoding\n(\S+)", file.read_bytes())]
    # Where a page declares nothing, the tests expect Windows-1252; bicrawl looks at the bytes.
    declared = [(body, name.decode()) for body, name in cases if name.lower() != b"windows-1252"]
    wrong = [
        body[:60] for body, name in declared if resolve_encoding(parse_html(body).encoding) != resolve_encoding(name)
    ]
    # It also takes a <meta> inside a script or a style sheet for mere text.
    assert (len(cases), len(wrong)) == (81, 3)
    assert all(b"<script" in start or b"<style" in start for start in wrong)


@pytest.mark.parametrize(
    ("text", "pair", "wanted"),
    [
        (CHINESE, ZH_EN, "zh"),
        ("请用 git rebase --interactive HEAD~3 修改 commit message。", ZH_EN, "zh"),
        ("The word 茶 came to Europe by two roads, and that is why it sounds so different there.", ZH_EN, "en"),
        ("今日は天気がいいので、公園に行きました。", ZH_EN, "ja"),
        ("Le médecin a acheté des pommes au marché hier, mais elles étaient trop chères.", ZH_EN, "fr"),
        ("Сегодня хорошая погода.", ZH_EN, "ru"),
        ("សាលារៀនថ្មីនៅក្នុងភូមិ", KM_EN, "km"),
        ("Le médecin a acheté des pommes au marché hier.", Pair("fr", "en"), "fr"),
    ],
)
def test_the_text_decides_the_language(text, pair, wanted):
    assert identifier(pair).languages([text]) == [wanted]


@pytest.mark.parametrize(
    "text", ["2026-03-07T10:00", "发布时间：2026年3月7日", "March 7, 2026", "7 Mar 2026", "០៧-០៣-២០២៦", "៧ មីនា ២០២៦"]
)
def test_dates_are_read_in_both_languages(text):
    assert metadata.date_in(text, wanted_by(KM_EN)) == date(2026, 3, 7)


@pytest.mark.parametrize(("text", "language"), [("7 มีนาคม 2569", "th"), ("မတ်လ ၇၊ ၂၀၂၆", "my"), ("٧ مارس ٢٠٢٦", "ar")])
def test_dates_are_read_in_other_digits_and_eras(text, language):
    assert metadata.date_in(text, wanted_by(Pair(language, "en"))) == date(2026, 3, 7)


def test_a_date_that_can_be_read_two_ways_is_not_guessed():
    assert metadata.date_in("03/07/2026", wanted_by(ZH_EN)) is None


@pytest.mark.parametrize(
    ("src", "tgt", "pair", "fault"),
    [
        ("请关门。", "Please close the door.", ZH_EN, None),
        (r"折射率为 \(n = n_0 \sqrt{1-x^2}\)。", r"The index is \(n = n_0 \sqrt{1-x^2}\).", ZH_EN, None),
        ("Close the door.", "Close the door.", ZH_EN, "copy"),
        ("图 3. The dialog of the brush tool", "Figure 3. The dialog of the brush tool", ZH_EN, "copy"),
        ("ドアを閉めてください。", "Please close the door.", ZH_EN, "wrong language"),
        ("请关门。", "Veuillez fermer la porte derrière vous, s'il vous plaît.", ZH_EN, "wrong language"),
        ("if (x) { 打印(x); y = f(x); }", "if (x) { print(x); y = f(x); }", ZH_EN, "code"),
        ("请\ufffd门。", "Please close the door.", ZH_EN, "garbled"),
        ("salaeronfµIenAkñúgPUmi", "A new school in the village", KM_EN, "wrong language"),
        ("េសៀវ េភៅថ្មី", "A new book", KM_EN, "garbled"),
        ("好。", "That is what we have all been hoping to hear for a long time.", ZH_EN, "uneven lengths"),
    ],
)
def test_each_drop_has_its_reason(src, tgt, pair, fault):
    assert filters.reason_to_drop(src, tgt, pair) == fault


def test_pairs_differ_by_a_number_but_not_by_case_spacing_or_punctuation():
    first = filters.pair_id("他有3本书。", "He has 3 books.")
    assert (
        first == filters.pair_id("他有 ３ 本書", "he has 3 books") != filters.pair_id("他有4本书。", "He has 4 books.")
    )


def test_a_parsed_page_is_freed_without_the_cycle_collector():
    page = weakref.ref(parse_utf8(b"<p>One <a href='/'>page</a>.</p>"))
    assert page() is None
