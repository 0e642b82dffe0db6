"""What is left of a page, and of its aligned pairs, once all that is not translated prose has gone."""

import pytest
from stories import add_site, mirrored, pairs, story

from bicrawl_lib.cleaning import filters
from bicrawl_lib.cleaning.boilerplate import learn_boilerplate
from bicrawl_lib.cleaning.non_prose_blocks import is_dateline
from bicrawl_lib.extract.html.parser import parse_utf8
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.wanted import wanted_by
from bicrawl_lib.pairing.main_text import Prose

WANTED = wanted_by(Pair("zh", "en"))
MENU = "<p><a href=/>Home</a><p><a href=/about>About us</a>"
FOOTER = "<p>All of this is ours, and none of it may be copied without our leave."
WARRANTY = "Every kettle comes with a warranty that lasts for two whole years."


def paragraph(number, part=0):
    return f"This is part {part} of the story that has the number {number}, told at some length."


def read(pages):
    contents = [Content.of(parse_utf8(html.encode()).blocks) for html in pages]
    boilerplate = learn_boilerplate(contents)
    return [Prose(content, boilerplate, WANTED) for content in contents]


def own_texts(pages):
    return [[passage.text for passage in prose.passages] for prose in read(pages)]


@pytest.mark.parametrize("introduction", ["", "<p>Here is all that we have written in this {}, the newest first."])
@pytest.mark.parametrize("frame", [(MENU, FOOTER), ("", "")])
def test_posts_that_listings_repeat_are_no_boilerplate(frame, introduction):
    posts = [f"<h2>Post {n}</h2><p>{paragraph(n)}<p>{paragraph(n, 1)}" for n in range(6)]
    listings = [
        f"<h1>{name}</h1>{introduction.format(name)}{''.join(posts)}" for name in ("blog", "tag", "year", "month")
    ]
    found = own_texts([body.join(frame) for body in posts + listings])
    assert found[:6] == [[f"Post {n}", paragraph(n), paragraph(n, 1)] for n in range(6)]


def test_a_post_is_no_boilerplate_before_its_own_page_is_read():
    post = [paragraph(99, part) for part in range(6)]
    pages = [f"{MENU}<h1>Tag {n}</h1><p>{'<p>'.join(post) if n < 4 else paragraph(n)}{FOOTER}" for n in range(12)]
    assert own_texts(pages)[0] == ["Tag 0", *post]


def test_a_paragraph_that_some_pages_end_with_is_kept():
    pages = [f"{MENU}<p>{paragraph(n)}<p>{WARRANTY * (n < 5)}{FOOTER}" for n in range(12)]
    assert own_texts(pages) == [[paragraph(n)] + [WARRANTY] * (n < 5) for n in range(12)]


def test_a_headline_that_every_page_links_to_is_its_own_pages_text():
    latest = "<p><a href=/0>Post 0</a>"
    assert own_texts([f"<h1>Post {n}</h1>{latest}" for n in range(8)])[:2] == [["Post 0"], ["Post 1"]]


def test_a_paragraph_amid_every_pages_text_is_kept():
    pages = [f"{MENU}<p>{paragraph(n)}<p>{WARRANTY}<p>{paragraph(n, 1)}{FOOTER}" for n in range(8)]
    assert own_texts(pages)[0] == [paragraph(0), WARRANTY, paragraph(0, 1)]


def test_the_frame_of_pages_without_text_is_still_boilerplate():
    notice = "<p>We are sorry, but this page has not been translated into your language."
    pages = [f"{MENU}<h1>Picture {n}</h1>{notice * (n < 6)}{FOOTER}" for n in range(8)]
    assert own_texts(pages) == [[f"Picture {n}"] for n in range(8)]


def test_a_marked_footer_is_boilerplate_even_in_a_language_that_few_pages_have():
    pages = [f"<p>{paragraph(n)}<footer>{'版权所有，不得转载' if n < 4 else FOOTER}</footer>" for n in range(60)]
    assert own_texts(pages)[0] == [paragraph(0)]


def test_a_boundary_is_cut_where_the_sites_other_pages_show_it_to_be_a_cut():
    chinese = ["<h2><span>History</span>公司沿革</h2>", "<h2><span>Contact</span>联系我们</h2>"]
    english = ["<h2><span>History</span>Our past</h2>", "<h2><span>Contact</span>Write to us</h2>"]
    assert own_texts(chinese)[0] == ["History公司沿革"]
    assert own_texts(chinese + english)[0] == ["History", "公司沿革"]


def test_a_lead_in_without_capitals_stands_apart_where_its_twin_shows_that():
    english = "<li><b>Take your medicine</b> Injections are free of charge."
    thai = "<li><b>กินยาให้ครบ</b> ฉีดยาได้โดยไม่เสียเงิน"
    assert own_texts([thai, english])[0] == ["กินยาให้ครบ", "ฉีดยาได้โดยไม่เสียเงิน"]


def test_a_latin_letter_in_a_cyrillic_word_is_mended():
    assert own_texts(["<p>Нове мiсто росте."]) == [["Нове місто росте."]]


def test_each_dropped_block_is_counted_under_its_reason():
    rest = "<p>Posted 7 March 2025<pre>x = 1</pre><p class=breadcrumb>Tea<p>Lorem ipsum dolor sit amet."
    pages = [f"{MENU}<p>{paragraph(n)}{rest * (n == 0)}" for n in range(5)]
    assert read(pages)[0].dropped == {
        "boilerplate": 2,
        "dateline": 1,
        "code": 1,
        "breadcrumbs": 1,
        "placeholder text": 1,
    }


def test_a_page_stored_without_frame_or_boundaries_is_read():
    stored = {"texts": [paragraph(1)], "kinds": ["p"], "targets": [0], "images": []}
    assert Prose(Content(**stored), learn_boilerplate([Content(**stored)]), WANTED).passages[0].text == paragraph(1)


@pytest.mark.parametrize(
    ("text", "dateline"),
    [
        ("Posted 7 March 2025", True),
        ("Updated on Wednesday, September 3, 2025", True),
        ("发布时间：2024年6月1日 来源：办公室", True),
        ("2024年6月1日 星期六", True),
        ("2024年6月1日，新图书馆正式开放", False),
        ("1 June 2024: new library opens", False),
    ],
)
def test_a_headline_with_a_date_is_no_dateline(text, dateline):
    assert is_dateline(text, WANTED) == dateline


@pytest.mark.parametrize(
    ("pair", "src", "tgt", "fault"),
    [
        ("zh-en", "花园里有一个喷泉。", "Vivamus luctus urna sed urna ultricies tempor.", "placeholder text"),
        ("zh-en", "关于我们", "Add your heading text here", "placeholder text"),
        ("fr-en", "Résumé", "Translation missing: en.summary", "placeholder text"),
        ("fr-en", "form.fields.first_name", "First name", "placeholder text"),
        ("fr-en", "TVA - UE", "VAT - EU", "no words"),
        ("fr-en", "NOS THÉS", "OUR TEAS", None),
        ("zh-en", "绿茶Green tea", "Green Tea", "copy"),
        ("fr-en", "Télévision générale", "General television", None),
        ("vi-en", "Đồ ở đó đã được đặt", "The things there were ordered", None),
        ("zh-en", "传真：+86 10 5555 0100", "Fax: +86 10 5555 0100", "contact details"),
        ("zh-en", "邮箱：tea@example.org", "E-mail: tea@example.org", "contact details"),
        ("zh-en", "邮编：100010", "Postcode: 100010", "contact details"),
        ("zh-en", "北京市长安街12号3层", "Floor 3, 12 Chang'an Street, Beijing", "contact details"),
        ("ja-en", "〒100-0001 東京都千代田区1-1", "1-1 Chiyoda, Tokyo 100-0001", "contact details"),
        ("zh-en", "请致电 5555 0100 预约。", "Call 5555 0100 to book.", None),
        ("zh-en", "2019-2023年度报告", "Annual report 2019-2023", None),
        ("fr-en", "Prix : 1 200 000 euros", "Price: 1,200,000 euros", None),
        ("zh-en", "我们于1998年搬到了长安街12号。", "In 1998, we moved to 12 Chang'an Street.", None),
        ("zh-en", "首页 > 产品 > 绿茶", "Home > Products > Green tea", "breadcrumbs"),
        ("zh-en", "选择 文件 > 导出 > PDF。", "Choose File > Export > PDF.", None),
        ("km-en", "សូមបើកfileថ្មី", "Please open a new file", None),
        ("ko-en", "Linux는 커널입니다.", "Linux is a kernel.", None),
        ("zh-en", "我们提供各种服务。", "We offer of the of the of the of the services.", "broken machine output"),
        ("zh-en", "我们的<unk>很好。", "Our oolong is good.", "broken machine output"),
        ("fr-en", "[fr] Welcome to our shop", "Welcome to our shop", "copy"),
        ("zh-en", "芝麻街50岁了，搬了新家", "Sesame Street Turns 50, Gets New Home", None),
        ("zh-en", "唐宁街10号否认，首相说", "10 Downing Street Denies Report, PM Says", None),
        ("zh-en", "绿茶 | 产品 | 山茶公司", "Green tea | Products | Hill Tea", "breadcrumbs"),
        ("no-nn", "Annual Report on Fishing in the North", "Årsrapport om fiske i nord", "wrong language"),
        ("no-nn", "Apply with this form", "Søk med dette skjemaet", "wrong language"),
        ("no-nn", "Retningslinjer for søkere", "Retningslinjer for søkjarar", None),
        ("no-nn", "Vi har et kontor i Bergen sentrum", "Vi har eit kontor i Bergen sentrum", None),
        ("fr-en", "Rapport: Growing Tea Without Water", "Report: Growing Tea Without Water", "copy"),
        ("zh-en", "Growing Green Tea Without Water 指南", "Growing Green Tea Without Water Guide", "copy"),
        ("zh-en", "不，不，不，不！", "No, no, no, no!", None),
    ],
)
def test_what_is_no_translated_prose_has_its_reason(pair, src, tgt, fault):
    assert filters.reason_to_drop(src, tgt, Pair.parse(pair)) == fault


def test_a_blog_whose_listings_show_its_posts_in_full_is_mined(home, web):
    articles = mirrored("http://blog.test", range(6))
    for language in ("zh", "en"):
        lines = [line for n in range(6) for line in getattr(story(n), language)]
        for n, listing in enumerate(("index", "category", "author", "month")):
            articles[f"http://blog.test/{language}/{listing}.html"] = [f"2025/{n}", *lines]
    home.run(add_site(web, "http://blog.test/", articles))
    assert home.verdicts == {"blog.test": "bilingual"}
    assert home.pairs == pairs(*range(6))
