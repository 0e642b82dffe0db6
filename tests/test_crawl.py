"""Manners, HTTP and links, against a server that misbehaves."""

import time
from email.utils import formatdate
from itertools import pairwise

import pytest
from server import Reply, Web
from stories import add_site, bilingual_site, english_site, mirrored, pairs, story

from bicrawl_lib.demo.web import page

FRONT = "http://two.test/"
TDMREP = ".well-known/tdmrep.json"
ZH = FRONT + "zh/0.html"


def gaps(web, host):
    return [b - a for a, b in pairwise(visit.time for visit in web.log if host in visit.url)]


def front(web, *links, head=""):
    return web.add(FRONT, page(["Front page"], dict.fromkeys(links, "more"), head))


def test_hosts_are_interleaved_and_each_gets_its_delay(home, web):
    home.configure(delay=0.2, crawlers=1, contact="me@example.org")
    home.run(english_site(web, "a.test", [1]), english_site(web, "b.test", [2]), rounds=1)
    assert min(gaps(web, "a.test") + gaps(web, "b.test")) >= 0.2
    assert {url[:13] for url in web.urls[:2]} == {"http://a.test", "http://b.test"}
    assert all("bicrawl/" in v.headers["user-agent"] and "me@example.org" in v.headers["user-agent"] for v in web.log)


def test_the_default_delay_is_a_second(home, web):
    del home.flags["delay"]
    home.run(front(web), rounds=1)
    assert min(gaps(web, "two.test")) >= 1


def test_crawl_delay_wins_when_longer_across_rounds_too(home, web):
    web.add(FRONT + "robots.txt", "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: bicrawl\nCrawl-delay: 0.3\n")
    home.configure(round_pages=1).run(bilingual_site(web, numbers=[0]))
    assert home.pairs == pairs(0) and min(gaps(web, "two.test")) >= 0.3


def test_robots_txt_is_obeyed_also_for_a_redirects_target(home, web):
    web.add(FRONT + "robots.txt", "User-agent: *\nDisallow: /*secret")
    web.add(FRONT + "door", status=302, headers={"Location": "/very/secret"})
    home.run(front(web, "/door", "/a-secret"))
    assert not [url for url in web.urls if "secret" in url]
    assert home.counted("crawl", "robots.txt") == 2


@pytest.mark.parametrize(("answer", "crawled"), [(403, True), (500, False), (429, False), ("hang", False)])
def test_robots_txt_that_fails(home, web, answer, crawled):
    web.add(FRONT + "robots.txt", lambda request: request.hang() if answer == "hang" else Reply(status=answer))
    home.configure(timeout="1s").run(bilingual_site(web, numbers=[0]))
    assert (FRONT in web.urls) == crawled
    assert home.verdicts == {"two.test": "bilingual" if crawled else "unreachable"}


@pytest.mark.parametrize("header", [lambda: "2", lambda: formatdate(time.time() + 3, usegmt=True), lambda: None])
def test_an_overload_pauses_only_that_host(home, web, header):
    bilingual_site(web, numbers=[0])
    answers = iter([lambda: Reply(status=429, headers={"Retry-After": header()}), lambda: page(story(0).zh)])
    web.add(ZH, lambda _: next(answers)())
    home.configure(crawlers=1).run(FRONT, english_site(web), rounds=1)
    ours = [visit for visit in web.log if "two.test" in visit.url]
    refused = [visit.url for visit in ours].index(ZH)
    assert ours[refused + 1].time - ours[refused].time >= 2
    assert max(visit.time for visit in web.log if "one.test" in visit.url) < ours[refused + 1].time
    assert home.pairs == pairs(0)


def test_a_long_retry_after_outlasts_the_run(home, web):
    web.add(FRONT, status=503, headers={"Retry-After": "7200"})
    home.run(FRONT).run(FRONT, refresh=True).wait(hours=1).run()
    assert web.urls == [FRONT + "robots.txt", FRONT + TDMREP, FRONT]
    assert home.links[FRONT].reason == "host asked for a pause"
    assert home.wait(hours=2).run(bilingual_site(web)).pairs == pairs(*range(4))


@pytest.mark.parametrize(
    ("head", "headers", "mined", "followed"),
    [
        ('<meta name="ROBOTS" content="NOINDEX, follow">', {}, False, True),
        ('<meta name="bicrawl" content="nofollow">', {}, True, False),
        ('<meta name="tdm-reservation" content="1">', {}, False, True),
        ("", {"X-Robots-Tag": "none"}, False, False),
        ("", {"X-Robots-Tag": "bicrawl: noarchive"}, False, True),
        ("", {"X-Robots-Tag": "otherbot: noindex"}, True, True),
        ("", {"TDM-Reservation": "1"}, False, True),
    ],
)
def test_a_pages_wishes_are_respected(home, web, head, headers, mined, followed):
    bilingual_site(web, numbers=[0])
    web.add(ZH, page(story(0).zh, {"/onward": "more"}, head), headers=headers)
    home.run(FRONT)
    assert (bool(home.pairs), FRONT + "onward" in web.urls) == (mined, followed)


def test_only_a_seeds_host_may_be_private(home, web):
    with Web() as private:
        elsewhere = f"http://localhost:{private.port}/"
        web.add("/door", status=302, headers={"Location": elsewhere + "by-redirect"})
        seed = web.add("/", page(["Seed"], {elsewhere: "x", "file:///etc/hosts": "y"}))
        del home.flags["proxy"]
        home.run(seed, web.origin + "/door")
        assert seed in home.pages and private.log == []


def test_https_is_crawled_directly_with_a_sites_extra_ca(home):
    del home.flags["proxy"]
    with Web(tls=True) as web:
        seed = add_site(web, web.origin + "/", mirrored(web.origin, [0]))
        assert home.run(seed).links[seed].reason == "bad certificate"
        (home.path / "ca.pem").write_bytes(web.ca_file.read_bytes())
        assert home.configure('[sites."127.0.0.1"]\nextra_ca = "ca.pem"').run().pairs == pairs(0)


def test_redirects_are_bounded_filtered_and_stored_under_their_final_url(home, web):
    for path, target in {
        "a": "/b",
        "b": "/a",
        "self": "/self",
        "bad": "http://[",
        "media": "/x.mp4",
        "old": "/new",
    }.items():
        web.add(FRONT + path, status=302, headers={"Location": target})
    web.fallback = lambda request: Reply(
        status=302, headers={"Location": request.path + "1"} if "n=" in request.url else {}
    )
    web.add(FRONT + "robots.txt")
    web.add(FRONT + "new", page(story(0).en))
    web.add(FRONT + "meta", '<meta http-equiv="refresh" content="0; URL=\'/final\'">')
    web.add(
        FRONT + "final", page(story(1).en, head='<noscript><meta http-equiv="refresh" content="0;/nojs"></noscript>')
    )
    home.run(front(web, "/a", "/self", "/bad", "/media", "/old", "/meta", "/chain?n="), rounds=1)
    assert set(home.pages) == {FRONT, FRONT + "new", FRONT + "final"}
    assert len(web.log) < 30 and not [url for url in web.urls if "mp4" in url or "nojs" in url]


def test_a_seed_that_redirects_to_another_site_is_followed_there(home, web):
    old = web.add("http://old.test/", status=301, headers={"Location": bilingual_site(web)})
    assert home.configure(max_distance=0).run(old).pairs == pairs(*range(4))


def test_a_bare_domain_that_answers_only_with_www_is_found(home, web):
    bilingual_site(web, "www.two.test")
    assert home.run(FRONT).pairs == pairs(*range(4))


def test_spellings_of_one_url_are_one_page_under_a_url_that_serves_it(home, web):
    www = "http://www.two.test/a?id=7"
    web.add(FRONT + "a?id=7", status=301, headers={"Location": web.add(www, page(story(0).en))})
    web.add(FRONT + "a?id=8", page(story(1).en, head='<link rel="canonical" href="http://dead.test/">'))
    home.run(front(web, "/a?id=7&utm_source=x", "/a?id=7#top", "HTTP://TWO.test:80/a?id=7", "/a?id=8"))
    assert set(home.pages) == {FRONT, www, FRONT + "a?id=8"}
    assert web.urls.count(www) == 1


def test_links_are_found_wherever_a_browser_finds_them(home, web):
    html = """<meta charset="gb2312"><base href="/in/"><iframe src="frame"></iframe><map><area href="area"></map>
        <select><option value="/option.html">English<option value="17">Size</select><a href="新闻?q=新闻">x</a>
        <a href="http://例子.two.test/">x</a><a href="/new\nline">x</a><a href="/nul\0">x</a><a href="/pic.JPG">x</a>
        <a href="/login?next=1">x</a><a href="https://www.facebook.com/us">x</a><a rel="nofollow" href="/no">x</a>
        <a href="/a/b/a/b/a/b/">x</a>"""
    web.add(FRONT, f'{html}<a href="/{"x" * 10_000}">x</a>'.encode("gbk"))
    home.run(FRONT, rounds=1)
    paths = ("", "robots.txt", "sitemap.xml", "in/frame", "in/area", "option.html", "newline", "nul", TDMREP)
    wanted = {FRONT + path for path in (*paths, "in/%E6%96%B0%E9%97%BB?q=%D0%C2%CE%C5")}
    assert set(web.urls) == wanted | {"http://xn--fsqu00a.two.test/robots.txt"}


def test_broken_answers_are_recorded_with_their_cause_and_retried_in_the_next_run(home, web):
    start = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
    broken = {
        "truncated": lambda request: request.send(start + b"Content-Length: 999\r\n\r\n<p>half"),
        "bad encoding": lambda _: Reply(b"not gzip", headers={"Content-Encoding": "gzip"}),
        "timeout": lambda request: request.drip(start + b"\r\n"),
        "HTTP 500": lambda _: Reply(status=500),
        "not a page": lambda _: Reply(b"\0\0\0 ftyp", headers={"Content-Type": "video/mp4"}),
        "too large": lambda request: request.drip(start + b"\r\n", b"x" * 4_000_000, 0),
    }
    urls = {web.add(f"{FRONT}{number}.html", handler): cause for number, (cause, handler) in enumerate(broken.items())}
    articles = mirrored(FRONT[:-1], range(4))
    add_site(web, FRONT, articles)
    home.configure(timeout="1s").run(front(web, *urls, *articles))
    assert {url: home.links[url].reason for url in urls} == urls
    assert set(home.pages) == {FRONT, *articles} and home.pairs == pairs(*range(4))
    for url in urls:
        web.add(url, page([f"Mended {url}"]))
    assert len(home.run().pages) == len(articles) + 1 + 4


def test_endless_dripping_and_looping_sites_end_while_their_neighbour_is_mined(home, web):
    def misbehave(request):
        if request.url.endswith(("robots.txt", "sitemap.xml")):
            return Reply(status=404)
        if "drip.test" in request.url and request.path != "/":
            return request.drip(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
        if "loop.test" in request.url:
            return Reply(status=302, headers={"Location": f"/{len(web.log)}"})
        return page(story(len(web.log)).en, {f"/{len(web.log):x}z{n}/": "more" for n in range(50)})

    web.fallback = misbehave
    seeds = [f"http://{name}.test/" for name in ("endless", "drip", "loop")]
    home.configure(timeout="0.5s", crawlers=1).run(*seeds, bilingual_site(web))
    assert home.pairs == pairs(*range(4)) and len(web.log) < 150
    assert home.verdicts["endless.test"] == "blacklisted"


def test_garbled_pages_are_counted_and_not_mined(home, web):
    bilingual_site(web, numbers=[0, 1])
    web.add(ZH, page(story(0).zh).encode("gbk"), headers={"Content-Type": "text/html; charset=utf-8"})
    assert home.run(FRONT).pairs == pairs(1)
    assert home.counted("crawl", "garbled text") == 1
