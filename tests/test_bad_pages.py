"""Servers and pages that are odd or hostile, through a whole crawl."""

import gzip
import zlib

import pytest
from planted import command
from server import Reply
from stories import add_site, bilingual_site, mirrored, pairs, story

from bicrawl_lib.crawl.ingest import parsing
from bicrawl_lib.crawl.ingest.reading import read
from bicrawl_lib.demo.web import page
from bicrawl_lib.extract import confined
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.settings import Settings, Template

ORIGIN = "http://two.test"
FRONT = ORIGIN + "/"


def pdf(content, forms=()):
    """One page. Each form can draw the next as /X."""

    def stream(head, text):
        packed = zlib.compress(text.encode())
        return b"<<%s/Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (head.encode(), len(packed), packed)

    def resources(form):
        return f"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<</X {form} 0 R>>>>"

    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R{resources(5)}>>".encode(),
        stream("", content),
        *(stream(f"/Subtype/Form/BBox[0 0 600 800]{resources(6 + n)}", form) for n, form in enumerate(forms)),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % numbered for numbered in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


WORD = "BT /F 10 Tf 50 700 Td (Hello) Tj ET "


def reading(body, template=None, **headers):
    body = body.encode() if isinstance(body, str) else body
    return read(Response(FRONT, 200, headers, body), template or Template(), Settings().wanted)


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(confined, "MAX_SECONDS", 1)
    monkeypatch.setattr(confined, "MAX_MEGABYTES", 200)
    monkeypatch.setattr(parsing, "MAX_PAGE_SECONDS", 1)


def test_what_breaks_a_limit_is_skipped_by_name_and_all_else_goes_on(home, web, low_limits):
    hostile = {
        FRONT + "forms.pdf": pdf("/X Do", ["/X Do " * 10] * 9 + [WORD]),
        FRONT + "objects.pdf": pdf(
            "".join(f"BT /F 10 Tf {8 * n} 700 Td (w{n % 10}) Tj ET " for n in range(400_000, 0, -1))
        ),
    }
    slug = FRONT + "news/" + "a" * 80 + "1"
    add_site(web, FRONT, dict.fromkeys([*hostile, slug], "") | mirrored(ORIGIN, range(4)))
    for url, body in hostile.items():
        web.add(url, body)
    home.configure("skip = ['/news/(a|aa)+$']").run(FRONT)
    assert home.pairs == pairs(*range(4))
    for url in hostile:
        link = home.links[url]
        assert link.state == "skipped" and link.reason in (confined.TOO_SLOW, confined.TOO_MUCH_MEMORY)
        assert link.reason in command(home, "explain", url).stdout
    assert "(a|aa)+" in command(home, "explain", slug).stdout and home.counted("filter", "rule too slow") == 1
    home.wait(days=20).run()
    assert [web.urls.count(url) for url in (*hostile, slug)] == [1, 1, 0]


def test_a_selector_that_takes_too_long_costs_only_that_page(low_limits):
    template = Template(body="//p[count(//p[count(//p) > 0]) > 0]")
    assert reading("<p>Hello</p>" * 3000, template).unusable == confined.TOO_SLOW
    assert reading("<p>Hello</p>", template).document.blocks[0].text == "Hello"


def test_a_large_page_and_a_file_are_read_as_any_other():
    assert len(reading("<p>A line.</p>" * parsing.UNCONFINED_TAGS).document.blocks) == parsing.UNCONFINED_TAGS
    assert reading(pdf(WORD)).document.blocks[0].text == "Hello"
    assert reading(b"%PDF-1.4 and no more").unusable == "damaged file"


def test_a_page_nested_without_end_is_read():
    assert reading("<div>" * 700_000 + "Hello" + "</span>" * 700_000).document.blocks[0].text == "Hello"


def test_odd_but_lawful_answers_are_read(home, web):
    def hints(body):
        return lambda request: request.send(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n") or Reply(body)

    def members(body):
        return Reply(gzip.compress(body[:300]) + gzip.compress(body[300:]), headers={"Content-Encoding": "gzip"})

    bilingual_site(web, numbers=range(5))
    zh, en = [page(story(n).zh).encode() for n in range(5)], [f"{ORIGIN}/en/{n}.html" for n in range(5)]
    web.add(f"{ORIGIN}/zh/0.html", hints(zh[0]))
    web.add(f"{ORIGIN}/zh/1.html", zh[1], headers={f"X-{n}": "y" for n in range(120)})
    web.add(f"{ORIGIN}/zh/2.html", zlib.compress(zh[2], wbits=-15), headers={"Content-Encoding": "deflate"})
    web.add(f"{ORIGIN}/zh/3.html", lambda _: members(zh[3]))
    web.add(en[4], page(story(4).en), headers={"Refresh": "300; url=/logout"})
    start = web.add(FRONT + "start", "", headers={"Refresh": "0; URL='/'"})
    assert home.run(start).pairs == pairs(*range(5))


def test_hreflang_in_a_link_header_leads_to_the_twin(home, web):
    add_site(web, FRONT, {f"{FRONT}a{n}": story(n).zh for n in range(3)})
    for n in range(3):
        twin = web.add(f"{FRONT}b{7 * n},x", page(story(n).en))
        link = ["</a.css>; rel=preload", f'<{twin}>; rel="alternate"; hreflang="en-GB"']
        web.add(f"{FRONT}a{n}", page(story(n).zh), headers={"Link": link})
    assert home.run(FRONT).pairs == pairs(*range(3))
    assert all("hreflang" in evidence for evidence in home.page_pairs.values())


@pytest.mark.parametrize("bounce", [False, True])
def test_pages_behind_a_cookie_are_read_and_no_cookie_chooses_a_language(home, web, bounce):
    """The site stores the last page's language in a cookie, and shows that language at any URL."""
    articles = mirrored(ORIGIN, range(3))

    def gate(request):
        path, _, back = request.path.partition("?back=")
        language = (back or path)[1:3]
        if cookie := request.headers.get("cookie"):
            return page(articles[f"{FRONT}{cookie.removeprefix('lang=')}{path[3:]}"])
        if bounce and not back:
            return Reply(status=302, headers={"Location": f"/gate?back={path}"})
        cookie = f"lang={language}; Path=/; Expires=Wed, 21 Oct 2099 07:28:00 GMT"
        return Reply(status=302, headers={"Location": back or path, "Set-Cookie": cookie})

    add_site(web, FRONT, articles)
    for url in articles:
        web.add(url, gate)
        web.add(f"{FRONT}gate?back={url.removeprefix(ORIGIN)}", gate)
    assert home.run(FRONT).pairs == pairs(*range(3))
    assert set(home.page_pairs) == {(f"{FRONT}zh/{n}.html", f"{FRONT}en/{n}.html") for n in range(3)}


def test_large_and_foreign_sitemaps_and_feeds_are_used(home, web):
    def listing(number, entry):
        return "".join(entry.format(url) for url in mirrored(ORIGIN, [number]))

    bilingual_site(web, numbers=range(3))
    web.add(FRONT, page(["No links here"]))
    urls = "<url><loc>{}</loc></url>"
    sitemaps = {
        FRONT + "large.xml": f"<urlset>{' ' * 12_000_000}{listing(0, urls)}</urlset>",
        "http://files.test/two.xml": f"<urlset>{listing(1, urls)}{urls.format('http://files.test/own')}</urlset>",
        FRONT
        + "feed.rss": f"<rss><channel><title>News</title>{listing(2, '<item><link>{}</link></item>')}</channel></rss>",
    }
    for url, xml in sitemaps.items():
        web.add(url, xml, headers={"Content-Type": "application/xml"})
    web.add(FRONT + "robots.txt", "".join(f"Sitemap: {url}\n" for url in sitemaps))
    assert home.run(FRONT).pairs == pairs(*range(3))
    assert "http://files.test/own" not in web.urls


def test_an_edited_fee_is_seen(home, web):
    bilingual_site(web)
    for fee in (300, 850):
        web.add(f"{ORIGIN}/zh/0.html", page([*story(0).zh, f"课程的报名费用：{fee}元"]))
        web.add(f"{ORIGIN}/en/0.html", page([*story(0).en, f"Registration fee for the course: {fee} yuan"]))
        home.run(FRONT, refresh=True)
        assert [en for _, en in home.pairs if "fee" in en] == [f"Registration fee for the course: {fee} yuan"]


@pytest.mark.parametrize(
    ("line", "edit"),
    [
        ("Fee: {} yuan", True),
        ("Open from 9:{}", True),
        ("Reviews: {}", True),
        ("阅读费用：{}元", True),
        ("Views: {}. That is a record for the museum.", True),
        ("Posted 2024-05-01 | Views: {}", False),
        ("来源：本站 点击数：{} 字号：大 中 小", False),
        ("ចំនួនអ្នកទស្សនា: {}", False),
        ("Просмотров: {}", False),
    ],
)
def test_only_a_count_of_readers_is_no_edit(line, edit):
    before, after = (reading(page([*story(0).en, line.format(n)])).text_hash for n in (30, 45))
    assert (before != after) == edit
