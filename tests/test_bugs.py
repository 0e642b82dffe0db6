"""No markup stops a run; and a bug, wherever it is, costs one page or one site, is shown, and is tried again."""

import random
import re

import pytest
from conftest import LONG_MODE
from planted import command
from stories import add_site, bilingual_site, mirrored, pairs, story

from bicrawl_lib.corpus import mine
from bicrawl_lib.crawl import answers, language_search
from bicrawl_lib.fetch import politeness
from bicrawl_lib.pairing import detect
from bicrawl_lib.store import bugs

FRONT = "http://two.test/"
TEMPLATE = """<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>{0}</title><base href="/">
<meta name="robots" content="all"><meta property="article:published_time" content="2024-03-05">
<meta http-equiv="refresh">
<link rel="alternate" hreflang="zh" href="/zh/0.html"><link rel="canonical" href="?a=1"><script src="/menu.js"></script>
<script>var lang = "zh"; location.href = "/" + lang + "/";</script><style>p {{ color: red }}</style></head><body>
<header><nav><a href="/" title="Home"><img src="logo.png" alt="Logo">Home</a>
<a href="/zh/" hreflang="zh"
rel="next">中文</a>
<form action="/go"><select name="lang" onchange="go(this.value)"><option value="zh">中文</option></select>
<input type="submit" name="l" value="中文">
<button onclick="set('zh')" data-lang="zh">中文</button></form></nav></header>
<main><h1>{0}</h1><time datetime="2024-03-05">Today</time>
<p class="a"
style="display:block"><b>{1}</b><br><span>{2}</span></p>
<ul><li><a href="#x">{3}</a></li></ul><table><tr><td colspan="2">{4}</td></tr></table>
<figure><img srcset="a.png 2x">
<figcaption>{5}</figcaption></figure><pre><code>x = 1</code></pre><ruby>漢<rt>kan</rt></ruby>
<iframe src="/f"></iframe></main>
<footer><a rel="license" href="https://creativecommons.org/licenses/by/4.0/">CC BY</a></footer></body></html>"""
INSERTS = [
    "<!-- logo -->",
    "<?php echo 1 ?>",
    "<![CDATA[x]]>",
    "<!>",
    "\0",
    "&#xD800;",
    "&#0;",
    "<a>",
    "</p>",
    "<svg>",
    "<",
]
VALUES = ["", '=""', '=" "', '="//"', '="http://["', '="%"', '="\0"', '="9999-99-99"', '="&#xD800;"', '="javascript:"']


def mutated(html, chance):
    rate = chance.choice([0.02, 0.1, 0.4])
    html = re.sub(r'="[^"]*"', lambda m: chance.choice(VALUES) if chance.random() < rate else m[0], html)
    html = re.sub(r' [\w-]+="[^"]*"', lambda m: m[0] * (chance.random() > rate / 2), html)
    html = re.sub("(?<=>)|(?=<)", lambda _: chance.choice(INSERTS) * (chance.random() < rate), html)
    html = re.sub(
        "<[^<>]+>", lambda m: m[0][: chance.randrange(len(m[0]))] if chance.random() < rate / 4 else m[0], html
    )
    return html[: chance.randrange(len(html))] if chance.random() < 0.1 else html


@pytest.mark.parametrize("seed", range(30 if LONG_MODE else 1))
def test_whole_runs_on_mutated_pages_meet_no_bug(home, web, seed):
    """Half of the sites have one language, so that they are searched for the other."""
    chance, fronts = random.Random(seed), []
    for number in range(12):
        found = mirrored(origin := f"http://site{number}.test", range(5 * number, 5 * number + 5))
        found = {url: lines for url, lines in found.items() if number % 2 or "/en/" in url}
        add_site(web, f"{origin}/all", {url: mutated(TEMPLATE.format(*lines), chance) for url, lines in found.items()})
        fronts.append(web.add(f"{origin}/", '<a href="/all">All</a>' + mutated(TEMPLATE.format(*story(99).en), chance)))
    home.run(*fronts)
    for url in [url for url in home.pages if url.endswith(".html")]:
        web.add(url, mutated(TEMPLATE.format(*story(int(url.split("/")[-1][:-5]))["/en/" in url]), chance))
    assert not bugs.listed(home.db) and not bugs.listed(home.run(refresh=True).db)
    assert len(home.pairs) > 10


def test_a_comment_in_a_link_stops_no_search(home, web):
    home.run(web.add(FRONT, f'<a href="/"><!-- logo -->Home</a><p>{" ".join(story(0).en)}'))
    assert home.db.value("SELECT sought FROM sites") == ["zh"]


@pytest.mark.parametrize("source", ["/menu.js", "http://["], ids=["itself", "no URL"])
def test_a_script_that_loads_itself_or_nonsense_stops_no_search(home, web, source):
    html = f'<script src="/menu.js"></script><script src="{source}"></script><p>{" ".join(story(0).en)}'
    web.add(FRONT + "menu.js", html)
    home.run(web.add(FRONT, html))
    assert home.db.value("SELECT sought FROM sites") == ["zh"]


def strikes(monkeypatch, owner, name, when):
    real = getattr(owner, name)

    def buggy(*args, **options):
        if when(*args):
            raise TypeError("a page's secret text")
        return real(*args, **options)

    monkeypatch.setattr(owner, name, buggy)


@pytest.mark.parametrize(
    ("owner", "name", "when", "lost"),
    [
        (answers, "read", lambda response, *_: response.url == FRONT + "zh/0.html", [0]),
        (politeness.PoliteClient, "_request", lambda _, url, *__: url == FRONT + "zh/0.html", [0]),
        (politeness, "Robots", lambda body: b"two" in body, range(4)),
        (detect, "SitePages", lambda _, __, site: site.name == "two.test", range(4)),
        (mine, "_clean", lambda _, segments, *__: story(0).en[1] in str(segments), [0]),
        (mine, "_ids", lambda _, __, batch: story(0).en[1] in str(batch), [0]),
    ],
)
def test_a_bug_costs_one_page_or_site_until_the_next_run(home, web, monkeypatch, owner, name, when, lost):
    web.add(FRONT + "robots.txt", "# two")
    with monkeypatch.context() as patch:
        strikes(patch, owner, name, when)
        home.configure(crawlers=1).run(bilingual_site(web), bilingual_site(web, "other.test", range(4, 8)))
    assert home.pairs == pairs(*range(8)) - pairs(*lost) and home.verdicts["two.test"] != "blacklisted"
    assert name != "Robots" or [url for url in web.urls if "two.test" in url] == [FRONT + "robots.txt"]
    for shown in (command(home, "status").stdout, command(home, "explain", "two.test").stdout):
        assert "TypeError at" in shown and "secret" not in shown
    assert home.wait(days=1).run().pairs == pairs(*range(8))


def test_a_bug_in_the_search_for_a_language_gives_no_verdict(home, web, monkeypatch):
    with monkeypatch.context() as patch:
        strikes(patch, language_search, "SwitchFinder", lambda *_: True)
        assert home.run(web.add(FRONT, f"<p>{' '.join(story(0).en)}")).verdicts == {"two.test": "unreachable"}
    assert home.wait(days=1).run().verdicts == {"two.test": "blacklisted"}
