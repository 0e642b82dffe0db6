"""Twins that are hard to find: far apart on a large site, under several names, or among copies."""

import pytest
from stories import add_site, bilingual_site, mirrored, pairs, story

from bicrawl_lib.demo.web import page
from bicrawl_lib.pairing import site_pages
from bicrawl_lib.store import descriptions

FRONT = "http://large.test/"


@pytest.fixture
def reads(monkeypatch):
    """Makes a site of 40 pages a large one, and gathers the ids of the pages that the detector reads."""
    monkeypatch.setattr(site_pages, "LEAST_REACH", 2)
    ids, load = set(), descriptions.load
    monkeypatch.setattr(descriptions, "load", lambda db, wanted: ids.update(wanted) or load(db, wanted))
    return ids


def test_new_pages_find_old_twins_by_url_by_hreflang_and_by_their_numbers(home, web, reads):
    old = {f"{FRONT}en/100.html": story(100).en, f"{FRONT}a": story(101).en, f"{FRONT}b": story(102).en}
    home.run(add_site(web, FRONT, mirrored(FRONT[:-1], range(4)) | old))
    others = {f"{FRONT}en/{n}.html": story(n).en for n in range(200, 240)}
    home.run(add_site(web, FRONT + "more", mirrored(FRONT[:-1], range(4, 40)) | others))
    declared = page(story(101).zh, head=f'<link rel=alternate hreflang=en href="{FRONT}a">')
    new = {f"{FRONT}zh/100.html": page(story(100).zh), f"{FRONT}x": declared, f"{FRONT}y": page(story(102).zh)}
    reads.clear()
    home.run(*(web.add(url, html) for url, html in new.items()))
    assert home.pairs == pairs(*range(40), 100, 101, 102)
    assert len(reads) < len(home.pages) / 3


def test_more_pages_than_one_look_takes_get_several(home, web, monkeypatch):
    monkeypatch.setattr(site_pages, "MOST_AT_ONCE", 7)
    assert home.run(add_site(web, FRONT, mirrored(FRONT[:-1], range(12)))).pairs == pairs(*range(12))


def test_a_page_under_two_names_makes_one_page_pair(home, web):
    names = {
        f"{FRONT}{x}/{n}/{end}": getattr(story(n), x)
        for x in ("zh", "en")
        for n in range(3)
        for end in ("", "index.html")
    }
    assert sorted(home.run(add_site(web, FRONT, names)).page_pairs) == [
        (f"{FRONT}zh/{n}/", f"{FRONT}en/{n}/") for n in range(3)
    ]


def test_a_site_with_one_page_in_ten_translated_and_the_rest_copied_is_bilingual(home, web):
    articles = {f"{FRONT}{folder}{n}": story(n, 2).zh for n in range(40) for folder in ("", "en/")}
    translated = range(0, 40, 10)
    home.run(add_site(web, FRONT, articles | {f"{FRONT}en/{n}": story(n, 2).en for n in translated}))
    assert home.verdicts == {"large.test": "bilingual"}
    assert set(home.page_pairs) == {(f"{FRONT}{n}", f"{FRONT}en/{n}") for n in translated}


@pytest.mark.parametrize(("rule", "linked"), [("['/c/', '/e/']", "c"), ("['/e/', '/c/']", "e")])
def test_a_translation_rule_may_start_from_either_language(home, web, rule, linked):
    for n in range(4):
        web.add(f"{FRONT}c/{n}", page(story(n).zh))
        web.add(f"{FRONT}e/{n}", page(story(n).en))
    web.add(FRONT, page(["Front"], {f"/{linked}/{n}": "»" for n in range(4)}))
    assert home.configure(f'sites."large.test".translation = {rule}').run(FRONT).pairs == pairs(*range(4))


def test_each_block_that_is_left_out_of_a_page_pair_is_counted(home, web):
    def article(language, n):
        lines = [*getattr(story(n), language), f"Photograph {n} is by courtesy of the museum.", f"2026-03-0{n + 1}"]
        return (
            page(lines, {f"/other/{ord(language[0])}{n}": f"{language} {n}"})
            + "<footer>All rights are reserved.</footer>"
        )

    home.run(add_site(web, FRONT, {f"{FRONT}{x}/{n}": article(x, n) for x in ("zh", "en") for n in range(4)}))
    assert home.pairs == pairs(*range(4))
    reasons = ("boilerplate", "dateline", "copied block", "link that its twin lacks")
    assert {reason: home.counted("detect", reason) for reason in reasons} == dict.fromkeys(reasons, 8)


def test_a_twin_that_was_put_off_is_fetched_in_the_round_of_its_page(home, web):
    """Once nearly every Chinese page has its twin, the English folder's other links are put off."""
    home.run(bilingual_site(web, numbers=range(150)), rounds=2)
    assert home.counted("put off", "barren folder") > 50
    assert home.counted("detect", "candidates") == len(home.page_pairs) == 150
