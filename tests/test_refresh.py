"""Weeks of nightly rounds, on a clock that the tests turn."""

from datetime import UTC, datetime, timedelta

import pytest
from server import Reply
from stories import add_site, bilingual_site, mirrored, pairs, story

from bicrawl_lib.demo.web import page

FRONT = "http://two.test/"
ZH, EN = FRONT + "zh/0.html", FRONT + "en/0.html"


@pytest.fixture
def site(home, web):
    home.run(bilingual_site(web))
    web.log.clear()
    return home


def test_nothing_is_due_right_after_a_run(site, web):
    site.run()
    assert web.log == []


def test_a_refresh_is_conditional_and_redoes_no_work(site, web):
    judged = site.counted("detect", "candidates")
    site.run(refresh=True)
    assert site.counted("crawl", "not modified") == 9
    assert site.counted("detect", "candidates") == judged


def test_new_markup_around_the_same_text_is_no_change(site, web):
    judged = site.counted("detect", "candidates")
    web.add(ZH, page(story(0).zh, {"/zh/1.html": "另一篇文章"}, head="<!-- built today -->"))
    assert site.run(refresh=True).counted("detect", "candidates") == judged


def test_over_weeks_front_pages_are_visited_most_then_pages_that_change(site, web):
    for night in range(35):
        web.add(ZH, page([*story(0).zh, f"今天是第{night}天。"]))
        site.wait(days=1).run()
    visits = [web.urls.count(url) for url in (FRONT, ZH, FRONT + "zh/1.html")]
    assert visits[0] == 35 and 20 < visits[1] < 30 and visits[2] == 2


def test_new_links_do_not_starve_revisits(site, web):
    bilingual_site(web, numbers=range(100))
    site.wait(days=8).configure(round_pages=50).run(rounds=1)
    assert set(mirrored(FRONT[:-1], range(4))) <= set(web.urls)


def test_a_translation_that_comes_a_week_later_is_paired_then(site, web):
    articles = mirrored(FRONT[:-1], range(4)) | {FRONT + "news/81": story(8).en}
    add_site(web, FRONT, articles)
    assert site.wait(days=1).run().pairs == pairs(*range(4))
    add_site(web, FRONT, articles | {FRONT + "xinwen/27": story(8).zh})
    assert site.wait(days=7).run().pairs == pairs(*range(4), 8)


def test_pairs_that_an_edit_removed_are_retired_and_come_back_with_it(site, web):
    zh, en = story(0)
    web.add(ZH, page([*zh[:-1], story(9).zh[1]]))
    web.add(EN, page([*en[:-1], story(9).en[1]]))
    assert site.run(refresh=True).pairs == pairs(*range(4)) - {(zh[-1], en[-1])} | {(story(9).zh[1], story(9).en[1])}
    assert site.db.column("SELECT tgt FROM sentence_pairs WHERE retired_round IS NOT NULL") == [en[-1]]
    bilingual_site(web)
    assert site.run(refresh=True).pairs == pairs(*range(4))


@pytest.mark.parametrize("status", [404, 410])
def test_a_missing_page_is_pruned_when_that_has_lasted_and_its_pairs_stay(site, web, status):
    web.add(ZH, status=status)
    assert site.run(refresh=True).wait(days=7).run().links[ZH].doubt == "missing"  # two visits are too few
    assert ZH not in site.wait(days=1).run().links and site.pages[ZH].vanished
    assert site.pairs == pairs(*range(4))


def test_a_dead_link_is_asked_four_times_in_a_week(site, web):
    add_site(web, FRONT, mirrored(FRONT[:-1], range(5)))
    web.remove(dead := FRONT + "zh/4.html")
    for _ in range(10):
        site.wait(days=1).run()
    assert web.urls.count(dead) == 4 and dead not in site.links


def test_a_page_that_moved_takes_over_its_twin(site, web):
    web.add(ZH, status=301, headers={"Location": web.add(FRONT + "moved/here", page(story(0).zh))})
    site.run(refresh=True).wait(days=2).run()
    assert (FRONT + "moved/here", EN) in site.page_pairs and (ZH, EN) not in site.page_pairs
    assert site.counted("mine", "retired") == 0


def test_a_challenge_page_on_every_url_retires_nothing(site, web):
    for url in mirrored(FRONT[:-1], range(4)):
        web.add(url, page(["Just a moment", "We are checking that your browser is really a browser."]))
    assert site.run(refresh=True).pairs == pairs(*range(4))


def test_a_page_that_opts_out_loses_its_pairs_and_its_stored_text(site, web):
    web.add(ZH, page(story(0).zh, head='<meta name="robots" content="noarchive">'))
    assert site.run(refresh=True).pairs == pairs(1, 2, 3)
    assert site.db.value("SELECT length(raw) FROM page_bodies JOIN pages USING (id) WHERE url = %(url)s", url=ZH) < 20


def test_a_sitemap_date_makes_a_page_due_early(home, web):
    def sitemap(day):
        return f"<urlset><url><loc>{ZH}</loc><lastmod>{day.isoformat()}</lastmod></url></urlset>"

    web.add(FRONT + "sitemap.xml", sitemap(datetime.now(UTC) - timedelta(days=9)))
    home.run(bilingual_site(web))
    web.add(FRONT + "sitemap.xml", sitemap(datetime.now(UTC) - timedelta(hours=1)))
    home.wait(days=1).run()
    assert (web.urls.count(ZH), web.urls.count(EN)) == (2, 1)


def test_an_outage_blacklists_and_prunes_nothing(site, web):
    known = set(site.links)
    for url in (*known, FRONT + "robots.txt"):
        web.add(url, lambda _: Reply(status=502))
    for _ in range(10):
        site.wait(days=1).run()
    assert site.verdicts == {"two.test": "unreachable"} and set(site.links) == known
    assert len(web.log) < 50
    bilingual_site(web)
    web.remove(FRONT + "robots.txt")
    assert site.run().verdicts == {"two.test": "bilingual"} and site.pairs == pairs(*range(4))


def test_a_new_filter_prunes_the_repository_and_remine_undoes_it(site, web):
    site.configure("skip = ['/[23]\\.html']").run()
    assert sorted(site.links) == sorted([FRONT, FRONT + "sitemap.xml", *mirrored(FRONT[:-1], range(2))])
    site.configure("skip = []").cli("remine")
    assert sorted(site.links) == sorted([FRONT, FRONT + "sitemap.xml", *mirrored(FRONT[:-1], range(4))])


def test_an_opt_out_counts_in_a_304_and_beside_a_vanished_twin(site, web):
    web.add(EN, status=410)
    web.add(ZH, page(story(0).zh), headers={"X-Robots-Tag": "noai"})
    assert site.run(refresh=True).pairs == pairs(1, 2, 3)
    web.add(FRONT + "en/1.html", status=410)
    site.run(refresh=True)
    web.add(FRONT + "zh/1.html", page(story(1).zh), headers={"X-Robots-Tag": "noai"})
    assert site.run(refresh=True).pairs == pairs(2, 3)


def test_a_count_of_readers_is_no_change(site, web):
    judged = []
    for readers in (17, 1234):
        web.add(ZH, page([*story(0).zh, f"浏览次数：{readers}"]))
        judged.append(site.run(refresh=True).counted("detect", "candidates"))
    assert judged[0] == judged[1]


def test_a_temporary_redirect_is_looked_at_again_the_next_night(site, web):
    web.add(ZH, status=302, headers={"Location": FRONT})
    site.run(refresh=True)
    bilingual_site(web)
    assert site.wait(days=1).run().links[ZH].state == "fetched"


def test_a_seed_has_one_heir_at_a_time(home, web):
    for night in range(3):
        web.add(FRONT, status=302, headers={"Location": web.add(f"{FRONT}home?t={night}", page(["Home"]))})
        home.run(FRONT).wait(days=1)
    assert {url for url, link in home.links.items() if link.seed} == {FRONT, FRONT + "home?t=2"}


def test_a_site_that_starts_to_refuse_us_is_left_alone(home, web):
    home.run(bilingual_site(web, numbers=range(30)))
    for url in home.links:
        web.add(url, status=403)
    web.log.clear()
    assert home.run(refresh=True).pairs == pairs(*range(30)) and len(web.log) <= 12
