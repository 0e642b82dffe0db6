"""Site templates, `preview`, and sites that JavaScript builds."""

import json
from itertools import pairwise

import pytest
from conftest import bicrawl, needs
from server import Reply
from stories import add_site, bilingual_site, mirrored, pairs, story

from bicrawl_lib.demo.web import page
from bicrawl_lib.fetch import render

FRONT = "http://site.test/"
SELECTORS = """
[sites."www.site.test"]
title = "#headline"
date = "//span[@class='when']"
body = "div.text"
leave_out = ".advert"
"""


def cluttered(lines, advert):
    text = "".join(f"<p>{line}</p>" for line in lines[1:])
    return (
        f"<title>Site</title><p id=headline>{lines[0]}</p><span class=when>2026-03-07</span><p>{advert}</p>"
        f"<div class=text>{text}<p class=advert>{advert}</p></div><a href=/logout>Leave</a><a href=/>Home</a>"
    )


@pytest.fixture
def cluttered_site(web):
    adverts = story(50)._asdict()
    articles = {url: cluttered(x, adverts[url.split("/")[3]][1]) for url, x in mirrored(FRONT[:-1], [0]).items()}
    return add_site(web, FRONT, articles)


def test_remine_applies_a_new_template_to_the_stored_pages(home, web, cluttered_site):
    assert home.run(cluttered_site).pairs & pairs(50)
    web.log.clear()
    home.configure(SELECTORS).cli("remine", "site.test")
    assert home.pairs == pairs(0) and web.log == []
    assert str(home.pages[FRONT + "zh/0.html"].published) == "2026-03-07"


def test_preview_shows_what_a_template_leaves(home, web, cluttered_site):
    home.configure(SELECTORS)
    shown = bicrawl("preview", FRONT + "zh/0.html", "--home", home.path, "--proxy", web.proxy).stdout
    assert all(line in shown for line in story(0).zh) and story(50).zh[1] not in shown
    assert "Language:    zh" in shown and f"skip rule      {FRONT}logout" in shown


def test_a_body_that_matches_nothing_is_named_as_the_cause(home, web):
    home.configure("[sites.'two.test']\nbody = 'article'").run(bilingual_site(web))
    assert not home.pairs and "mend `body`" in home.cli("explain", "two.test").stdout


def test_follow_and_skip_rules_choose_the_urls(home, web):
    home.configure("[sites.'two.test']\nfollow = '/[012]\\.html'\nskip = ['1\\.html']")
    assert home.run(bilingual_site(web)).pairs == pairs(0, 2)


def test_a_rule_leads_from_a_url_to_its_translation(home, web):
    web.add(FRONT + "item?no=5", page(story(0).en))
    home.configure("[sites.'site.test']\ntranslation = ['/wenzhang/(\\d+)', '/item?no=\\1']")
    home.run(add_site(web, FRONT, {FRONT + "wenzhang/5": story(0).zh}))
    assert home.page_pairs == {(FRONT + "wenzhang/5", FRONT + "item?no=5"): ["template"]}


def two_domains(web, hreflang):
    for domain, other, language, twin in (("a.test", "b.test", "zh", "en"), ("b.test", "a.test", "en", "zh")):
        heads = {n: f'<link rel=alternate hreflang={twin} href="http://{other}/{n}">' * hreflang for n in range(4)}
        articles = {f"http://{domain}/{n}": page(getattr(story(n), language), head=head) for n, head in heads.items()}
        add_site(web, f"http://{domain}/", articles)


def test_hreflang_both_ways_makes_two_domains_one_site(home, web):
    two_domains(web, hreflang=True)
    assert home.run("http://a.test/").pairs == pairs(*range(4))
    assert home.verdicts == {"a.test": "bilingual"}


def test_a_template_makes_two_domains_one_site_also_after_both_were_blacklisted(home, web):
    two_domains(web, hreflang=False)
    assert not home.run("http://a.test/", "http://b.test/").pairs
    assert home.configure("[sites.'a.test']\nalso = 'b.test'").run().pairs == pairs(*range(4))


@pytest.mark.parametrize(("header", "values"), [("Cookie", ("l=1", "l=2")), ("Accept-Language", ("zh-CN", "en"))])
def test_a_header_chooses_the_language_on_one_url(home, web, header, values):
    def article(request):
        return page(story(int(request.path[1:]))[values.index(request.headers[header.lower()])])

    urls = [web.add(f"{FRONT}{n}", article) for n in range(3)]
    choices = "\n".join(f"{x} = {{ {header} = '{value}' }}" for x, value in zip(("zh", "en"), values, strict=True))
    home.configure(f"[sites.'site.test'.language_headers]\n{choices}")
    home.run(web.add(FRONT, page(["Front"], dict.fromkeys(urls, "more"))))
    assert set(home.page_pairs) == {(f"{url}#zh", f"{url}#en") for url in urls}


@pytest.fixture
def scripted_site(web):
    shell = "<!DOCTYPE html><meta charset=utf-8><div id=app>Loading</div><script src=/app.js></script>"
    script = """fetch('/secret/track'); fetch('/api' + location.pathname).then(r => r.json())
                .then(html => { document.body.innerHTML = html + '<img src=/photo>' })"""
    web.add(FRONT + "app.js", script, headers={"Content-Type": "text/javascript"})
    web.add(FRONT + "robots.txt", "User-agent: *\nDisallow: /secret")
    articles = {url: page(lines) for url, lines in mirrored(FRONT[:-1], range(2)).items()}
    for url, html in (articles | {FRONT: page(["Front"], dict.fromkeys(articles, "more"))}).items():
        web.add(url, shell)
        web.add(url.replace(FRONT, FRONT + "api/"), lambda _, html=html: Reply(json.dumps(html)))
    return FRONT


def test_a_site_built_by_javascript_is_rendered_politely_and_mined(home, web, scripted_site):
    needs(render.missing() is None, "Playwright and Chromium")
    assert home.configure(delay=0.05).run(scripted_site, bilingual_site(web, numbers=[7])).pairs == pairs(0, 1, 7)
    assert not [url for url in web.urls if "secret" in url or "photo" in url]
    times = [visit.time for visit in web.log if "site.test" in visit.url]
    assert min(b - a for a, b in pairwise(times)) >= 0.05


def test_without_a_browser_such_a_site_waits_and_status_says_why(home, scripted_site, monkeypatch):
    monkeypatch.setattr(render, "missing", lambda: "no browser")
    for _ in range(3):
        home.run(scripted_site).wait(days=1)
    assert home.verdicts == {"site.test": "probing"}
    assert "render" in home.cli("status").stdout


def test_partners_that_link_to_each_other_stay_two_sites(home, web):
    for name, partner in (("a.test", "b.test"), ("b.test", "a.test")):
        web.add(f"http://{name}/", f'<p>Welcome to {name}<p><a hreflang=en href="http://{partner}/">Our partner</a>')
    assert set(home.run("http://a.test/", "http://b.test/").verdicts) == {"a.test", "b.test"}
