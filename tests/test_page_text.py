"""A page is read as its reader sees it."""

import pytest

from bicrawl_lib.extract.html.parser import MAX_DEPTH, parse_utf8


def texts(html):
    return [block.text for block in parse_utf8(html.encode()).blocks]


def check(html, wanted):
    assert " | ".join(texts(html)) == wanted


@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        ('It opened in 1998<sup><a href="#n">4</a></sup>.', "It opened in 1998."),
        ('It opened in 1998<a href="#n"><sup>4</sup></a>.', "It opened in 1998."),
        ("It opened in 1998<sup>4</sup>.", "It opened in 1998."),
        ("It closed.<sup>[12]</sup> Nobody came.", "It closed. Nobody came."),
        ("The survey<sup>2,3</sup> says so<sup>*</sup>.", "The survey says so."),
        ("Its GDP<sup>2</sup> (nominal)<sup>3</sup> is 900<sup>1</sup>.", "Its GDP (nominal) is 900."),
        ("Ca<sup>2+</sup>, (x+y)<sup>2</sup>, 9 m/s<sup>2</sup>, км<sup>2</sup>", "Ca²⁺, (x+y)², 9 m/s², км²"),
        ('Sales rose<a href="#n">1</a> in 1998<span style="vertical-align: super">3</span>.', "Sales rose in 1998."),
        ('见第<a href="#c">3</a>章。', "见第3章。"),
        ("They paid the tax<sup>7</sup> late.", "They paid the tax late."),
        ('As shown<a href="#n">[3]</a>, see <a href="#r">[4]</a>.', "As shown, see [4]."),
        ('As shown <a class="footnote-reference" href="#n">3</a>here.', "As shown here."),
        ("<sup>2</sup> Figures are rounded.", "Figures are rounded."),
        ("<sup>2</sup>In tonnes.", "In tonnes."),
        ("Dated by <sup>14</sup>C decay.", "Dated by ¹⁴C decay."),
        ("3×10<sup>8</sup> or 10<sup>-3</sup> or 2<sup>n</sup>", "3×10⁸ or 10⁻³ or 2ⁿ"),
        ("40 km<sup>2</sup>, 5 m<sup>3</sup>, 100米<sup>2</sup>", "40 km², 5 m³, 100米²"),
        ("On the 3<sup>rd</sup>, Acme<sup>®</sup> cut CO<sub>2</sub>.", "On the 3rd, Acme® cut CO₂."),
    ],
)
def test_footnote_marks_go_and_exponents_stay_raised(html, wanted):
    check(html, wanted)


@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        ("Now <del>40</del><ins>35</ins> euros", "Now 35 euros"),
        ('Now <s>40</s> <span style="text-decoration: line-through">38</span> 35 euros', "Now 35 euros"),
        ('Come <span style="DISPLAY: none">buy pills </span>in.', "Come in."),
        ("Come <span hidden>buy pills </span>in.", "Come in."),
        (
            'Our <a href="/r">report<span class="visually-hidden"> (new tab)</span></a> is out now.',
            "Our report is out now.",
        ),
        ('<h2 class="sr-only">Main menu</h2><p>Hello', "Hello"),
        ('<i class="material-symbols-outlined">done</i>Sign here', "Sign here"),
        ('<i class="fa">\uf00c</i> Sign here', "Sign here"),
        ('Fill in <a href="/f" aria-hidden="false">the form</a> by noon.', "Fill in the form by noon."),
        ('<h2>Fees<a href="#fees" aria-hidden="true">link</a></h2>', "Fees"),
        ("<video>Your browser is too old.</video>", ""),
        # A script shows these.
        ('<div style="display:none"><p>Second tab.</p></div><p hidden>An answer.</p>', "Second tab. | An answer."),
        ("<span hidden><p>One.</p><p>Two.</p></span>", "One. | Two."),
        ('<p><span class="d-none">An answer.</span></p>', "An answer."),
        ('<p><span lang="en">Welcome</span><span lang="de" hidden>Willkommen</span></p>', "Welcome | Willkommen"),
        ("Press <span><b hidden>Cmd</b><b hidden>Ctrl</b></span> now.", "Press Cmd / Ctrl now."),
        ("<p><span hidden>An answer.</span></p><p>More.", "An answer. | More."),
        (f"We grow tea.<span hidden>{' It is good.' * 8}</span>", f"We grow tea.{' It is good.' * 8}"),
        ('<b class="en">Welcome</b><b class="de" hidden>Willkommen</b>', "Welcome | Willkommen"),
        ('Open <span class="d-none d-md-inline">every </span>day', "Open every day"),
    ],
)
def test_unseen_text_is_left_out_and_tabs_are_kept(html, wanted):
    check(html, wanted)


@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        ("<strong>Free advice</strong><span>We call you back.</span>", "Free advice | We call you back."),
        ("<p><span>1987</span><span>The mill burns.</span>", "1987 | The mill burns."),
        ("<li><span>1987年</span>工場を再建", "1987年 | 工場を再建"),
        ("<div><span>2</span>Choose a plan</div>", "2 | Choose a plan"),
        ("<div><strong>무료 상담</strong><span>곧 연락드립니다.</span></div>", "무료 상담 | 곧 연락드립니다."),
        ('<div><span class="badge">Art</span> <span class="badge">Music</span></div>', "Art | Music"),
        ('<div><a href="/a">Join us</a> <a href="#b">Read more</a></div>', "Join us | Read more"),
        (
            '<a href="/a"><b>Tea</b><span>From the hills</span></a><a href="/b"><b>Rice</b></a>',
            "Tea | From the hills | Rice",
        ),
        ('<p><span lang="zh">欢迎</span><span lang="ja">ようこそ</span>', "欢迎 | ようこそ"),
        ('<p><span class="dropcap">T</span>he mill burned.', "The mill burned."),
        ("<p><span>T</span><span>HE MILL</span> burned.", "THE MILL burned."),
        ("<p><b>Word</b>Press runs on Java<b>Script</b>", "WordPress runs on JavaScript"),
        ("<div><span>3</span>D printing, <span>1</span>st class</div>", "3D printing, 1st class"),
        ("<p><span>១៩៨៧</span><span>រោងចក្រឆេះ។</span>", "១៩៨៧ | រោងចក្រឆេះ។"),
        ("<div><span lang=en>The</span> <span class=SpellE>Acme</span></div>", "The Acme"),
        ('<p><span class="dateline">Phnom Penh</span> He is a farmer.', "Phnom Penh | He is a farmer."),
        ('<p><span class="dateline">ភ្នំពេញ</span> គាត់ ជា កសិករ។', "ភ្នំពេញ | គាត់ ជា កសិករ។"),
        ("<li><strong>Take your medicine</strong> Injections are free.", "Take your medicine | Injections are free."),
        ("<p><b>Update</b> The ferry runs again.", "Update | The ferry runs again."),
        ("<p><b>President</b> Lincoln said so.", "President Lincoln said so."),
        ("<p><b>Our new director</b> Jane Doe says so.", "Our new director Jane Doe says so."),
        ("<p><b>The road to</b> Paris is closed.", "The road to Paris is closed."),
        ("<p><b>Note:</b>Bring a coat.", "Note: Bring a coat."),
        ("<p><strong>Note:</strong> Bring a coat.", "Note: Bring a coat."),
        ("<h1><span>We Build</span> <span class=red>Fine Boats</span></h1>", "We Build Fine Boats"),
        (
            '<div><span style="font-size:9pt">屏幕</span><span class=a style="color:red">很省电。</span></div>',
            "屏幕很省电。",
        ),
        ("<p><strong>Linux</strong>是一个内核。", "Linux是一个内核。"),
    ],
)
def test_elements_that_stand_apart_are_blocks(html, wanted):
    check(html, wanted)


@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        ("<h3>Meet the People<br>Behind Our Tea</h3>", "Meet the People Behind Our Tea"),
        ('<div class="card-title">Ready When<br>You Are</div>', "Ready When You Are"),
        ('<h1><span class="block">Tea From</span><span class="block">The Hills</span></h1>', "Tea From The Hills"),
        ("<h2>新しい展示を<br>見に来てください</h2>", "新しい展示を見に来てください"),
        ("<h2>会社案内<br>About Us</h2>", "会社案内 | About Us"),
        ("<td>Net<br>weight", "Net weight"),
        ('<p>Tea From<br class="d-none d-md-block">The Hills', "Tea From The Hills"),
        (
            "Members may borrow any of the<br>books that stand in the Reading<br>Room. Please ask.",
            "Members may borrow any of the books that stand in the Reading Room. Please ask.",
        ),
        (
            "저희는 고객의 현장에 맞는 설비를<br>직접 만들고 설치합니다.",
            "저희는 고객의 현장에 맞는 설비를 직접 만들고 설치합니다.",
        ),
        ("私たちは、<br>未来をつくります。", "私たちは、未来をつくります。"),
        (
            "It matters more than ever. With<br>Acme, you are safe.",
            "It matters more than ever. With Acme, you are safe.",
        ),
        ("Publisher<br>example.org", "Publisher | example.org"),
        ("apples<br>pears<br>plums", "apples | pears | plums"),
        (
            "<b>Opening hours of the Reading Room</b><br>We open at nine.",
            "Opening hours of the Reading Room | We open at nine.",
        ),
        ("Jane Doe<br>Director<br>jane@example.org", "Jane Doe | Director | jane@example.org"),
        (
            "You will need all of these things<br>a) a pen<br>b) some ink.",
            "You will need all of these things | a) a pen | b) some ink.",
        ),
        ("<pre>one<br>two</pre>", "one two"),
    ],
)
def test_a_line_break_ends_a_block_only_where_the_text_ends(html, wanted):
    check(html, wanted)


@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        ("ร้านเปิดทุกวัน\nเชิญแวะมา", "ร้านเปิดทุกวัน เชิญแวะมา"),
        ("今日は\n休みです", "今日は休みです"),
        ("par&shy;lia&shy;ment", "parliament"),
        ("The bakers&amp;#39; caf&amp;eacute; &amp;amp; shop", "The bakers' café & shop"),
        ("Write <code>&amp;amp;</code> for it, and &amp;lt; too.", "Write &amp; for it, and &lt; too."),
        ('Write to <a href="/cdn-cgi/l/email-protection">[email&#160;protected]</a> today.', "Write to [EMAIL] today."),
        ("We pay the rent.Then we eat.", "We pay the rent. Then we eat."),
        ("With some notice,the flats are shown.", "With some notice, the flats are shown."),
        ("Import java.util.List from example.com and wait.", "Import java.util.List from example.com and wait."),
        ("<p>###Example<p>**Soft links:** a**b**c", "Example | Soft links: a**b**c"),
        ("<p>\u200d</p><p>Tea", "Tea"),
    ],
)
def test_characters_are_those_that_were_meant(html, wanted):
    check(html, wanted)


def test_breadcrumbs_are_told_by_markup():
    html = """<ol class="breadcrumb"><li><a href="/">Home</a><li>Our teas</ol>
    <div class="breadcrumb-area"><h1>Teas</h1></div>"""
    assert [block.kind for block in parse_utf8(html.encode()).blocks] == [
        "breadcrumb",
        "breadcrumb",
        "h1",
    ]


def test_a_page_gives_its_language_and_its_canonical_address():
    document = parse_utf8(b'<html lang="km-KH"><link rel="Canonical" href="/a">')
    assert (document.lang, document.canonical, document.anchors) == ("km-KH", "/a", [])


def test_a_link_is_named_by_what_a_screen_reader_would_say():
    html = b"<a href=a><b class=sr-only>Deutsch</b></a><a href=b><img alt=Dansk></a><a href=c aria-label=Eesti></a>"
    assert [anchor.text for anchor in parse_utf8(html).anchors] == ["Deutsch", "Dansk", "Eesti"]


def test_endless_nesting_loses_no_text_and_shows_no_script():
    script = "<script>" + "a<b;" * MAX_DEPTH + "</script>"
    deep = "<div>" * 20 * MAX_DEPTH
    assert texts(f"<p>One</p>{deep}{script}<a href=/a>Two</a>{'</span>' * 20 * MAX_DEPTH}<p>Three") == [
        "One",
        "Two",
        "Three",
    ]
