"""The ways in which an owner can ask not to be mined."""

import json

import pytest
from stories import bilingual_site, pairs, story

from bicrawl_lib.demo.web import page
from bicrawl_lib.fetch.opt_outs import SITE_OPT_OUT, TDMREP, SiteOptOuts, page_rules
from bicrawl_lib.fetch.robots import Robots

FRONT = "http://two.test/"
TDMREP_URL = FRONT + ".well-known/tdmrep.json"


def tdmrep(*rules):
    return json.dumps([{"location": location, "tdm-reservation": value} for location, value in rules]).encode()


@pytest.mark.parametrize(
    ("meta", "headers", "expected"),
    [
        ({"robots": "index, max-image-preview: none"}, {}, (True, None)),
        ({}, {"x-robots-tag": "bicrawl: max-image-preview:none"}, (True, None)),
        ({}, {"x-robots-tag": "max-snippet:-1 noindex"}, (True, "noindex")),
        ({}, {"x-robots-tag": "max-image-preview:large, none"}, (False, "none")),
        ({}, {"x-robots-tag": "otherbot: noindex"}, (True, None)),
        ({"tdm-reservation": "1,1"}, {}, (True, "tdm-reservation")),
        ({}, {"tdm-reservation": "10"}, (True, None)),
        ({}, {"content-signal": "search=yes, ai-train=no"}, (True, "content-signal")),
        ({}, {"content-usage": "bots=n"}, (True, "content-usage")),
        ({}, {"content-usage": "bots=n, train-ai=y"}, (True, None)),
        ({}, {"content-usage": "train-ai=y, train-ai=n"}, (True, "content-usage")),
        ({}, {"content-usage": "search=n, ai-output=n, train-ai=never"}, (True, None)),
        ({}, {SITE_OPT_OUT: TDMREP}, (True, TDMREP)),
        ({"tdm-reservation": "0"}, {SITE_OPT_OUT: TDMREP}, (True, None)),
    ],
)
def test_a_pages_own_word(meta, headers, expected):
    assert page_rules(meta, headers) == expected


@pytest.mark.parametrize(
    ("robots", "file", "reserved"),
    [
        ("User-agent: *\nContent-Signal: search=yes,ai-train=no\nAllow: /", None, ["/", "/a/1", "/a/b.pdf"]),
        ("Content-Signal: ai-train=no\nUser-agent: *\nAllow: /", None, ["/", "/a/1", "/a/b.pdf"]),
        ("User-agent: *\nContent-Signal: ai-train=no\nUser-agent: bicrawl\nAllow: /", None, ["/", "/a/1", "/a/b.pdf"]),
        ("User-agent: *\nContent-Usage: train-ai=n\nUser-agent: bicrawl\nContent-Usage: train-ai=y", None, []),
        ("User-agent: other\nContent-Signal: ai-train=no\nUser-agent: *\nAllow: /", None, []),
        ("User-agent: *\n# Content-Signal: ai-train=no\nContent-Signal: ai-input=no", None, []),
        ("User-agent: *\nContent-Usage: train-ai=n\nContent-Usage: /a/ train-ai=y", None, ["/"]),
        ("User-agent: *\nContent-Usage: /*.pdf$\ttrain-ai=n", None, ["/a/b.pdf"]),
        ("", tdmrep(("/a/*.pdf", 0), ("/a/", 1), ("/a/1", 0)), ["/a/1"]),
        ("", b"\xef\xbb\xbf" + tdmrep(("/$", "1"), ("/a", 2)), ["/"]),
        ("", b'[null, {"location": 7}, {"location": "/", "tdm-reservation": []}]', []),
        ("", tdmrep(("/%\ud800", 1)), []),
        pytest.param("", b"[" * 100_000, [], id="deep"),
    ],
)
def test_a_sites_word_covers_the_paths_that_it_names(robots, file, reserved):
    site = SiteOptOuts(Robots(robots.encode()), file)
    assert [path for path in ("/", "/a/1", "/a/b.pdf") if site.opt_out(f"http://a.test{path}")] == reserved


def test_headers_opt_a_page_out(home, web):
    bilingual_site(web, numbers=range(6))
    sent = [{"TDM-Reservation": [1, 1]}, {"Content-Usage": "train-ai=n"}, {"X-Robots-Tag": "max-image-preview:none"}]
    for n, headers in enumerate(sent):
        web.add(f"{FRONT}zh/{n}.html", page(story(n).zh), headers=headers)
    assert home.run(FRONT).pairs == pairs(2, 3, 4, 5)


def test_a_sites_opt_out_reaches_stored_pages_that_are_not_due(home, web):
    home.run(bilingual_site(web, numbers=range(6)))
    web.add(FRONT + "robots.txt", "User-agent: *\nContent-Signal: /zh/0 ai-train=no\nContent-Usage: /en/1 train-ai=n")
    web.add(TDMREP_URL, tdmrep(("/*/2.html", 1)), headers={"Content-Type": "application/json"})
    assert home.wait(days=1).run().pairs == pairs(3, 4, 5)
    assert home.pages[FRONT + "zh/2.html"].unusable == "opted out (tdmrep.json)"
    web.add(TDMREP_URL, page(["Checking your browser"]))
    assert home.run(refresh=True).pairs == pairs(3, 4, 5)
    web.remove(TDMREP_URL)
    web.remove(FRONT + "robots.txt")
    assert home.run(refresh=True).pairs == pairs(3, 4, 5)
    assert home.wait(days=7).run(refresh=True).pairs == pairs(*range(6))


def test_a_site_that_opts_out_is_not_mined_and_its_file_is_asked_for_once(home, web):
    web.add(TDMREP_URL, tdmrep(("/", 1)))
    assert home.configure(round_pages=4).run(bilingual_site(web)).pairs == set()
    assert web.urls[:2] == [FRONT + "robots.txt", TDMREP_URL] and web.urls.count(TDMREP_URL) == 1
