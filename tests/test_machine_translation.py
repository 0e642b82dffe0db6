"""Only text that a machine made is held back, and whatever is held back is counted aloud."""

import pytest
from planted import command, exported, texts
from stories import add_site, mirrored, pairs

from bicrawl_lib.cleaning.machine_translation import SiteFacts, evidence
from bicrawl_lib.demo.web import page
from bicrawl_lib.extract import metadata
from bicrawl_lib.extract.html.parser import parse_utf8
from bicrawl_lib.extract.html.translators import NOTICE, translator
from bicrawl_lib.store import held_back
from bicrawl_lib.store.selection import Selection

WIDGET = '<script src="//translate.google.com/translate_a/element.js?cb=start"></script>'
TOLD = "<p>This page was automatically translated."


@pytest.mark.parametrize(
    ("html", "machine", "plug_in"),
    [
        (WIDGET + "<style>.translated-ltr { margin: 0 }</style>", None, None),
        ('<html class="js translated-ltr">' + WIDGET, "Google Translate", None),
        ('<html lang="km-x-mtfrom-en">', "x-mtfrom", None),
        ('<script src="/wp-content/plugins/translatepress-multilingual/a.js"></script>', None, "TranslatePress"),
        ('<script>gtranslateSettings = {"url_structure":"none"}</script>', None, "GTranslate"),
        ('<script>gtranslateSettings = {"url_structure":"sub_directory"}</script>', "GTranslate", None),
        ('<script src="//cdn.weglot.com/weglot.min.js"></script>', None, "Weglot"),
        ('<script src="/wp-content/plugins/weglot/dist/front-js.js"></script>', "Weglot", None),
        (TOLD, NOTICE, None),
        (TOLD + WIDGET, None, None),
        ("<p>Few pages are automatically translated well.", None, None),
    ],
)
def test_a_page_shows_who_translated_it(html, machine, plug_in):
    assert translator(parse_utf8(html.encode()), html.encode()) == (machine, plug_in)


def test_a_languages_regions_count_as_one_language():
    links = "".join(f"<link hreflang={tag} href=/{tag}>" for tag in ("en-US", "en-GB", "de", "x-default"))
    assert metadata.offered_languages(parse_utf8(links.encode())) == 2


@pytest.mark.parametrize(
    ("plug_ins", "offered", "broken", "wanted"),
    [
        ({}, {60: 98, 0: 2}, 0, "60 languages"),
        ({}, {24: 100}, 0, None),
        ({}, {60: 10, 41: 40, 12: 50}, 0, None),
        ({"TranslatePress": 100}, {2: 100}, 0, None),
        ({"TranslatePress": 100}, {20: 100}, 0, "TranslatePress"),
        ({"WPML": 100}, {24: 100}, 0, None),
        ({}, {0: 100}, 80, "80 of its 1,080"),
        ({}, {0: 100}, 25, None),
        ({"TranslatePress": 100}, {2: 100}, 25, "broken"),
    ],
)
def test_a_whole_site_is_flagged_only_on_clear_evidence(plug_ins, offered, broken, wanted):
    found = evidence(SiteFacts(100, plug_ins, offered, {"kept": 1000, "broken machine output": broken}))
    assert found is None if wanted is None else wanted in found


def test_only_the_pages_that_a_machine_translated_are_held_back(home, web):
    articles = {url: page(lines, head=WIDGET) for url, lines in mirrored("http://a.test", range(4)).items()}
    for n in (2, 3):
        articles[f"http://a.test/zh/{n}.html"] += '<p lang="zh-x-mtfrom-en">'
    by_people = add_site(web, "http://b.test/", mirrored("http://b.test", [3, 4]))
    home.run(add_site(web, "http://a.test/", articles), by_people)
    held, pair = len(pairs(2)), home.settings.pairs[0]
    assert texts(exported(home)) == pairs(0, 1, 3, 4)
    assert texts(exported(home, "--machine-translated")) == pairs(*range(5))
    for words in (["status"], ["export", "sentences"], ["run", "--proxy", web.proxy]):
        assert f"{held} machine-translated" in command(home, *words).output
    assert "x-mtfrom" in command(home, "explain", "a.test").stdout
    for selection, wanted in (
        (Selection(), {"machine-translated": held}),
        (Selection(site=["a.test"]), {"machine-translated": len(pairs(2, 3))}),
        (Selection(site=["b.test"]), {}),
        (Selection(machine_translated=True), {}),
    ):
        assert held_back.counts(home.db, selection, pair, pair, 0.5) == wanted
