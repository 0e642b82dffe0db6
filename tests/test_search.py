"""A probe finds the other language behind switches that need a script, at a bounded cost."""

from itertools import pairwise

import pytest
from conftest import needs
from server import Reply
from stories import add_site, english_site, mirrored, pairs, story

from bicrawl_lib.crawl.language_switches import SwitchFinder
from bicrawl_lib.crawl.twin_urls import likely_twins
from bicrawl_lib.demo.web import page
from bicrawl_lib.fetch import render
from bicrawl_lib.fetch.language_markers import markers_for
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.wanted import wanted_by

KHMER = markers_for(wanted_by(Pair.parse("km-en")))


@pytest.fixture(autouse=True)
def _no_browser(request, monkeypatch):
    if "browser" not in request.node.name:
        monkeypatch.setattr(render, "missing", lambda: "install a browser")


@pytest.mark.parametrize(
    ("html", "href"),
    [
        ("<select onchange=\"location='/s-'+this.value+'/'\"><option value=en>EN<option value=km>KM", "/s-km/"),
        (
            "<select onchange='go(this)'><option value=2>ខ្មែរ</select><script>location=`/v?l=${x.value}`</script>",
            "/v?l=2",
        ),
        ("<form action=/set><select name=tongue><option value=7>Khmer</select></form>", "/set?tongue=7"),
        ("<form action=/set><button name=to value=kh>KH</button></form>", "/set?to=kh"),
        ("<li onclick=\"window.location.href='../b/'\"><img src='flags/kh.png'></li>", "../b/"),
        ("<a href=\"javascript:go('/second.php')\">ភាសាខ្មែរ</a>", "/second.php"),
        ("<b onclick='pick(3)'>ខ្មែរ</b><script>function pick(n) { location = '/?v=' + n }</script>", "/?v=3"),
        ("<button data-url='/km/home.html'>🌐</button>", "/km/home.html"),
        ("<script>document.write('<a href=\"/x/\">\\u1781\\u17d2\\u1798\\u17c2\\u179a</a>')</script>", "/x/"),
        ('<script type="application/json">[{"label": "ខ្មែរ", "url": "\\/site2\\/"}]</script>', "/site2/"),
        ("<script>var homes = {en: '/', km: 'https://km.site.test/'}</script>", "https://km.site.test/"),
    ],
)
def test_a_switch_gives_itself_away(html, href):
    finder = SwitchFinder(KHMER, "km")
    finder.read_html(html)
    assert href in [*finder.hints.switches, *finder.hints.built()]


def test_ordinary_controls_are_no_switches():
    finder = SwitchFinder(KHMER, "km")
    finder.read_html(
        "<select onchange=\"location='/size/'+this.value\"><option value=s>Small</select><a href='/a'>About</a>"
        "<b onclick=\"location='/shop.html'\">Shop</b><script>$.get('/menu.html')</script>"
    )
    hints = finder.hints
    assert (hints.switches, hints.built(), [*hints.pages], [*hints.resources]) == (
        {},
        [],
        ["/shop.html"],
        ["/menu.html"],
    )


@pytest.mark.parametrize(
    ("url", "twin"),
    [
        ("/", "/km/"),
        ("/", "/kh/"),
        ("/", "/index_km.html"),
        ("/site/home.php", "/site/home_km.php"),
        ("/news?id=3", "/news?id=3&lang=km"),
        ("/a/index-eng.html", "/a/index-khm.html"),
        ("/EN/about", "/KM/about"),
        ("/en/about", "/about"),
        ("/?lang=english", "/?lang=khmer"),
    ],
)
def test_likely_twins(url, twin):
    assert f"http://site.test{twin}" in likely_twins(KHMER, f"http://site.test{url}", "km", [])[:10]


def hidden_site(web, name, first, switch, entry="other/"):
    """English pages with the switch, and Chinese ones that nothing links to."""
    front, numbers = f"http://{name}.test/", range(first, first + 4)
    english = {f"{front}{n}.html": story(n).en for n in numbers}
    add_site(web, front + entry, {f"{front}other/{n}.html": story(n).zh for n in numbers})
    add_site(web, front, english)
    return web.add(front, page(["Front page"], dict.fromkeys(english, "more")) + switch)


def test_the_other_language_is_found_without_a_browser(home, web):
    script = {"Content-Type": "text/javascript"}
    web.add("http://c.test/js/site.js", "$('#top').load('/parts/top.html')", headers=script)
    web.add("http://c.test/parts/top.html", "<ul><li><a href='other/'>中文</a></ul>")
    web.add(
        "http://d.test/cgi/switch",
        lambda r: Reply("", 302, {"Location": "/other/"}) if "referer" in r.headers else Reply(status=500),
    )
    web.add("http://f.test/robots.txt", "User-agent: *\nDisallow: /zh/\nDisallow: /*.js")
    sites = [
        hidden_site(web, "a", 0, "<select onchange=\"location='/x-'+value\"><option value=zh>zh</select>", "x-zh"),
        hidden_site(web, "b", 10, "<span onclick=\"location.href='/other/'\">中文</span>"),
        hidden_site(web, "c", 20, "<div id=top></div><script src='/js/site.js'></script>"),
        hidden_site(web, "d", 30, "<a href='/cgi/switch'>中文</a>"),
        hidden_site(web, "e", 40, "", "index_zh.html"),
        hidden_site(web, "f", 50, "<script src='/menu.js'></script>", "zh/"),
    ]
    assert home.run(*sites).pairs == pairs(*(first + n for first in range(0, 50, 10) for n in range(4)))
    assert home.verdicts["f.test"] == "blacklisted"
    assert not [url for url in web.urls if url.startswith("http://f.test/") and url.endswith(("/zh/", ".js"))]


def test_pages_that_only_their_own_switch_leads_to_are_found_by_its_pattern(home, web):
    switch = "<select onchange=\"location.search='?lang='+this.value\"><option value=en>en<option value=zh>zh</select>"
    menu = {f"/{n}.html": "»" for n in range(8)}
    for n, url in enumerate([*menu, "/"]):
        web.add(f"http://a.test{url}", page(story(n).en, menu) + switch)
        web.add(f"http://a.test{url}?lang=zh", page(story(n).zh, menu) + switch)
    assert home.run("http://a.test/").pairs == pairs(*range(9))


def test_a_menu_that_only_a_browser_can_work_out_is_found(home, web):
    needs(render.missing() is None, "Chromium")
    menu = "<script>a = document.createElement('a'); a.href = atob('L290aGVyLw=='); document.body.append(a)</script>"
    assert home.run(hidden_site(web, "a", 0, menu)).pairs == pairs(*range(4))


def test_a_site_that_misleads_the_search_costs_at_most_150_requests(home, web):
    def answer(request):
        n = len(web.log)
        decoys = "".join(
            f"<b onclick=\"location='/{n}x{m}/'\">中文</b><script src='/{n}x{m}.js'></script>" for m in range(9)
        )
        return page(story(n).en, {f"/zh/{n}y{m}": "more" for m in range(20)}) + decoys

    web.fallback = answer
    assert home.run("http://site.test/").verdicts == {"site.test": "blacklisted"}
    assert 50 < len(web.log) <= 150


def test_a_site_that_gives_its_front_page_for_any_url_is_blacklisted_after_a_few_guesses(home, web):
    english_site(web)
    web.fallback = lambda _: page(["Front page"], {f"http://one.test/{n}.html": "more" for n in range(100, 104)})
    assert home.run("http://one.test/").verdicts == {"one.test": "blacklisted"}
    assert len(home.pages) == 5 and len(web.log) <= 20


def test_a_seed_that_is_gone_leads_to_its_sites_front_page(home, web):
    hidden_site(web, "a", 0, "<a href='/other/'>中文</a>")
    assert home.run("http://a.test/gone.html").pairs == pairs(*range(4))


def test_a_search_that_waits_out_its_delay_leaves_the_thread_to_other_sites(home, web):
    seeds = [english_site(web, name, range(2)) for name in ("one.test", "two.test")]
    home.configure("threads = 1", crawlers=1, delay=0.2).run(*seeds, rounds=1)
    probed = len(web.urls)
    hosts = [url.split("/")[2] for url in home.run(rounds=1).web.urls[probed:]]
    assert len(hosts) > 10 and len(set(hosts[:4])) == 2
    assert sum(one != other for one, other in pairwise(hosts)) > len(hosts) / 2


@pytest.mark.parametrize("seed", ["http://a.test/en/index.html", "http://a.test/"])
def test_a_menu_that_an_inline_script_fetches_is_read(home, web, seed):
    web.add("http://a.test/", '<meta http-equiv="refresh" content="0; url=en/index.html">')
    script = "<div id=top></div><script>fetch('header.html').then(r => r.text()).then(t => top.innerHTML = t)</script>"
    libraries = "".join(f"<script src=/js/{n}.js></script>" for n in range(8))
    for folder, language in (("en", "en"), ("sc", "zh")):
        menu = {f"{n}.html": "»" for n in range(1, 4)}
        for n, name in enumerate(["index.html", *menu]):
            web.add(f"http://a.test/{folder}/{name}", page(getattr(story(n), language), menu) + libraries + script)
        web.add(f"http://a.test/{folder}/", page(getattr(story(0), language), menu) + libraries + script)
        web.add(
            f"http://a.test/{folder}/header.html", "\ufeff<nav><a href='../en/'>EN</a><a href='../sc/'>簡</a></nav>"
        )
    assert home.run(seed).pairs == pairs(*range(4))


@pytest.mark.parametrize("way", ["<a href='zh_TW/'>Go on</a>", "<script>location.href = 'zh_TW/'</script>"])
def test_a_refresh_that_leaves_the_site_gives_way_to_a_link_within_it(home, web, way):
    add_site(web, "http://a.test/zh_TW/", mirrored("http://a.test", range(3)))
    web.add("http://a.test/", f'<meta http-equiv="refresh" content="0; url=http://example.test/">{way}')
    assert (home.run("http://a.test/").pairs, home.verdicts["a.test"]) == (pairs(0, 1, 2), "bilingual")
