"""A page keeps its last good version: new pairs come at once, and losses are believed when they have lasted."""

import random

import pytest
from changing_web import WORDS, random_wall
from conftest import LONG_MODE
from planted import exported, rows, texts
from server import Reply
from stories import add_site, bilingual_site, mirrored, pairs, story
from test_bad_nights import FRONT, stored, strike

from bicrawl_lib.corpus import edits, search
from bicrawl_lib.demo.web import page

ZH, EN = FRONT + "zh/0.html", FRONT + "en/0.html"


@pytest.fixture
def site(home, web):
    return home.configure(crawlers=1).run(bilingual_site(web, numbers=range(8)))


def walled(web, wall, when=lambda request: True):
    articles = mirrored(FRONT[:-1], range(8))
    return strike(web, lambda r: wall(articles.get(r.url, []), "zh" if "/zh/" in r.url else "en"), when)


def twins(web, zh, en):
    web.add(ZH, page(zh))
    web.add(EN, page(en))


def test_no_wall_of_any_shape_that_reaches_several_pages_costs_text(site, web):
    chance, before = random.Random(1), stored(site)
    for night in range(200 if LONG_MODE else 12):
        reached = {FRONT, *chance.sample(sorted(before), chance.randint(5, len(before)))}
        end = walled(web, random_wall(chance), lambda request, reached=reached: request.url in reached)
        assert site.wait(days=1).run(refresh=True).pairs >= pairs(*range(8)), night
        # The front page has no twin, so a wall with words of its own may pass for an edit, for one night.
        assert {url for url, _ in before.items() - stored(site).items()} <= {FRONT}, night
        end()
        assert texts(exported(site.wait(days=1).run())) == pairs(*range(8)), night
        assert stored(site).items() >= before.items(), night


@pytest.mark.parametrize("kept", [1, 2])
def test_a_paywall_that_keeps_the_start_takes_nothing_until_it_has_lasted(site, web, kept):
    documents = [row["segments"] for row in rows(site, "documents")]
    walled(web, lambda lines, _: page([*lines[:kept], "Subscribe to read on."]), lambda r: r.url.endswith(".html"))
    site.run(refresh=True)
    for _ in range(6):
        assert site.wait(days=1).run().pairs == pairs(*range(8))
    assert [row["segments"] for row in rows(site, "documents")] == documents
    assert site.wait(days=1).run().pairs <= {pair for n in range(8) for pair in [*zip(*story(n), strict=True)][:kept]}


def test_a_busy_page_leaves_no_validator_behind(site, web):
    since = "Mon, 01 Jan 2024 00:00:00 GMT"
    for url in (ZH, EN):
        web.add(url, page(["Busy"]), headers={"Last-Modified": since, "ETag": None})
    assert site.run(refresh=True).pairs == pairs(*range(8))
    for url, lines in zip((ZH, EN), story(0), strict=True):
        web.add(url, lambda r, lines=lines: Reply(status=304) if "if-modified-since" in r.headers else page(lines))
    for _ in range(8):
        assert site.wait(days=1).run().pairs == pairs(*range(8))
    assert not site.links[ZH].doubt


def test_each_page_has_its_own_clock(site, web):
    chance, before = random.Random(2), stored(site)
    end = walled(
        web, lambda *_: page(["Slow down", "You have sent too many requests."]), lambda _: chance.random() < 0.1
    )
    for _ in range(8):
        site.wait(days=1).run(refresh=True)
    end()
    walled(web, lambda *_: page(["Slow down", "You have sent too many requests."]))
    site.wait(days=1).run(refresh=True)
    assert {url: stored(site)[url] for url in before if url != FRONT}.items() <= before.items()
    assert site.pairs == pairs(*range(8))


def test_a_parking_page_is_not_believed_whatever_its_words(site, web):
    chance = random.Random(3)
    walled(
        web, lambda *_: page(["two.test", *(" ".join(chance.sample(WORDS, 9)) for _ in range(chance.randint(1, 9)))])
    )
    for _ in range(5):
        assert site.wait(days=1).run(refresh=True).pairs == pairs(*range(8))


def test_an_error_that_says_noindex_hides_a_page_and_deletes_nothing(site, web):
    [shown] = search.search(site.db, "zh-en", story(0).en[1]).pairs
    edits.correct(site.db, "zh-en", shown, "ann", shown.src, "A better sentence.")
    before = texts(exported(site))
    web.add(EN, page(["Error", "Something went wrong."], head='<meta name="robots" content="noindex">'))
    assert texts(exported(site.run(refresh=True))) == pairs(*range(1, 8))
    assert "6 hidden by a new opt-out" in site.cli("status").stdout
    web.add(EN, page(story(0).en))
    assert texts(exported(site.wait(days=1).run())) == before


def test_text_that_merely_disappears_waits_also_on_both_twins(site, web):
    twins(web, *(lines[:-1] for lines in story(0)))
    assert site.run(refresh=True).wait(days=3).run().pairs == pairs(*range(8))
    assert pairs(*range(8)) - site.wait(days=4).run().pairs == {(story(0).zh[-1], story(0).en[-1])}


@pytest.mark.parametrize("returns", [True, False])
def test_a_much_shorter_version_adds_its_pairs_at_once_and_they_leave_if_the_good_one_returns(home, web, returns):
    long = dict(zip((ZH, EN), story(0, 20), strict=True))
    home.run(add_site(web, FRONT, mirrored(FRONT[:-1], range(1, 4)) | long))
    old = home.pairs
    twins(web, *story(50))
    assert home.run(refresh=True).pairs == old | pairs(50)
    if returns:
        twins(web, *long.values())
    home.wait(days=3).run().wait(days=4).run()
    assert home.pairs == (old if returns else pairs(1, 2, 3, 50))


def test_a_page_that_moves_to_a_teaser_loses_nothing_until_that_has_lasted(site, web):
    for url, lines in zip((ZH, EN), story(0), strict=True):
        web.add(url, status=301, headers={"Location": web.add(url.replace(FRONT, FRONT + "new/"), page(lines[:2]))})
    site.run(refresh=True)
    for _ in range(6):
        assert site.wait(days=1).run().pairs == pairs(*range(8))
    assert site.wait(days=1).run().wait(days=1).run().pairs & pairs(0) == set([*zip(*story(0), strict=True)][:2])


def test_a_wall_does_not_inherit_the_clock_of_a_shortened_page(site, web):
    twins(web, *(lines[:-1] for lines in story(0)))
    site.run(refresh=True).wait(days=3).run()
    twins(web, ["Busy"], ["Busy"])
    assert site.wait(days=4).run().pairs == pairs(*range(8))


def test_a_new_footer_and_the_same_edit_on_every_page_take_effect_at_once(home, web):
    def serve(footer):
        articles = mirrored(FRONT[:-1], range(8))
        return add_site(web, FRONT, {url: [*lines, footer] for url, lines in articles.items()})

    home.run(serve("Published by the old company of the valley."))
    serve("This site belongs to the new company now.")
    assert not [link for link in home.run(refresh=True).links.values() if link.doubt]


def test_a_page_that_is_first_met_behind_a_wall_is_asked_again_the_next_night(site, web):
    front = page(["Front page"], dict.fromkeys(mirrored(FRONT[:-1], range(9)), "more"))
    bilingual_site(web, numbers=range(9))
    web.add(FRONT, front)
    end = walled(web, lambda *_: page(["Slow down", "You have sent too many requests."]), lambda r: r.url != FRONT)
    assert FRONT + "zh/8.html" not in site.run(refresh=True).pages
    end()
    assert site.wait(days=1).run().pairs == pairs(*range(9))


@pytest.mark.parametrize("status", [404, 500])
def test_a_probe_whose_one_way_onward_fails_once_asks_again_the_next_night(home, web, status):
    index = add_site(web, FRONT + "articles", mirrored(FRONT[:-1], range(4)))
    web.add(FRONT, page(story(90).en, {"/about": "About us", "/articles": "Articles"}))
    web.add(FRONT + "about", page(story(91).en))
    end = strike(web, lambda _: Reply(status=status), lambda request: request.url == index)
    assert home.run(FRONT).verdicts == {"two.test": "unreachable"}
    end()
    assert home.wait(days=1).run().pairs == pairs(*range(4))
