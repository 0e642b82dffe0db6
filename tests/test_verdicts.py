"""Probes, verdicts, the blacklist, and how the crawl spreads."""

from itertools import groupby

import pytest
from server import Reply
from stories import add_site, bilingual_site, english_site, mirrored, pairs, story

from bicrawl_lib.crawl import folder_budgets, host_turns, schedule
from bicrawl_lib.crawl.sites import decisions
from bicrawl_lib.demo.web import page
from bicrawl_lib.pairing.site_pages import SitePages
from bicrawl_lib.store import sites

FRONT = "http://site.test/"


def requests_to(web, text):
    return [url for url in web.urls if text in url and not url.endswith(("robots.txt", "sitemap.xml", "tdmrep.json"))]


def test_a_site_in_one_language_is_blacklisted_after_a_short_probe_and_its_links_are_pruned(home, web):
    home.run(english_site(web, numbers=range(300)))
    [entry] = home.db.rows("SELECT * FROM blacklist")
    assert "no translations" in entry.evidence and (entry.expires_at - entry.added_at).days == 90
    assert len(requests_to(web, "one.test")) <= 60
    assert list(home.links) == ["http://one.test/"]


def test_a_probe_grows_while_both_languages_show_up_but_not_for_ever(home, web):
    articles = {f"{FRONT}zh/{n}": ["通知", f"第{n}号会议室今天下午不开放，请大家互相转告。"] for n in range(200)}
    home.run(add_site(web, FRONT, articles | {f"{FRONT}en/{n}": story(n).en for n in range(200)}))
    assert home.verdicts == {"site.test": "blacklisted"}
    assert 100 < len(requests_to(web, "site.test")) <= 140


def test_the_probe_finds_a_small_translated_corner_of_a_large_site(home, web):
    english = {f"{FRONT}docs/{n}.html": story(n).en for n in range(400)}
    corner = {f"{FRONT}translations/zh_CN/docs/{n}.html": story(n).zh for n in (390, 391, 392, 393)}
    add_site(web, FRONT + "more/", corner)
    add_site(web, FRONT, english)
    home.run(web.add(FRONT, page(["Front"], dict.fromkeys(english, "a page") | {"/more/": "Translations"})))
    assert home.verdicts == {"site.test": "bilingual"}
    assert home.pairs == pairs(390, 391, 392, 393)


def test_a_third_language_costs_only_a_sample(home, web):
    french = ["Les nouvelles du jour", "Le médecin a acheté des pommes au marché hier, mais elles étaient trop chères."]
    articles = mirrored(FRONT[:-1], range(4)) | {f"{FRONT}fr/{n}.html": [*french, f"Numéro {n}"] for n in range(60)}
    home.run(add_site(web, FRONT, articles))
    assert home.pairs == pairs(*range(4))
    assert len(requests_to(web, "/fr/")) <= 12


def test_a_calendar_takes_a_bounded_share_of_a_bilingual_site(home, web):
    def calendar(request):
        day = request.url.partition("day=")[2]
        return page([f"Events of day {day}"], {f"/calendar?day={int(day) + 1}": "next"}) if day else Reply(status=404)

    web.fallback = calendar
    articles = mirrored(FRONT[:-1], range(4)) | {FRONT + "calendar?day=0": page(["Today"], {"?day=1": "next"})}
    home.run(add_site(web, FRONT, articles))
    assert home.pairs == pairs(*range(4))
    assert len(requests_to(web, "calendar")) == 200


def test_an_expired_blacklisting_gets_a_new_probe(home, web):
    directory = web.add("http://directory.test/", page(["Sites"], {english_site(web, "late.test"): "a site"}))
    home.run(directory)
    bilingual_site(web, "late.test")
    assert home.wait(days=89).run().verdicts["late.test"] == "blacklisted"
    assert home.wait(days=2).run().verdicts["late.test"] == "bilingual"
    assert home.db.column("SELECT name FROM blacklist JOIN sites ON id = site_id") == ["directory.test"]


def test_a_directory_stays_refreshed_though_blacklisted(home, web):
    directory = web.add("http://directory.test/", page(["Sites"], {english_site(web): "one", "/about": "about"}))
    home.run(directory)
    web.add(directory, page(["Sites"], {bilingual_site(web): "two", "/about": "about"}))
    home.wait(days=1).run()
    assert home.verdicts == {"directory.test": "blacklisted", "one.test": "blacklisted", "two.test": "bilingual"}
    assert "http://directory.test/about" not in home.links


def test_links_leave_only_seeds_and_bilingual_pages_and_only_so_far(home, web):
    for number, (name, onward) in enumerate((("a", "b"), ("b", "c"), ("c", "d"))):
        bilingual_site(web, f"{name}.test", [number])
        web.add(
            f"http://{name}.test/zh/{number}.html", page(story(number).zh, {f"http://{onward}.test/?utm_id=1": "→"})
        )
    english_site(web, numbers=[9])
    web.add("http://one.test/9.html", page(story(9).en, {"http://elsewhere.test/": "a friend"}))
    home.run("http://a.test/", "http://one.test/")
    assert set(home.verdicts) == {"a.test", "b.test", "c.test", "one.test"}
    assert "http://b.test/" in home.links


def test_a_setting_keeps_the_crawl_to_its_seeds_sites(home, web):
    directory = web.add("http://directory.test/", page(["Sites"], {bilingual_site(web): "two"}))
    assert list(home.configure(max_distance=0).run(directory).verdicts) == ["directory.test"]
    assert home.configure(max_distance=1).run().pairs == pairs(*range(4))


def test_a_person_outranks_the_detector(home, web):
    home.run(bilingual_site(web), english_site(web, numbers=range(100, 180)))
    assert "two.test" in home.cli("blacklist", "add", "https://www.two.test/zh/", "--reason", "they asked").stdout
    home.cli("blacklist", "remove", "one.test")
    web.log.clear()
    home.wait(days=400).run()
    assert home.cli("blacklist", "list").stdout == "two.test\tfor good\tthey asked\n"
    assert not requests_to(web, "two.test")
    assert {f"http://one.test/{n}.html" for n in range(100, 180)} <= set(web.urls)
    assert "blacklist remove two.test" in home.cli("run", "two.test", check=False).stderr


def test_a_site_that_a_person_asks_for_is_crawled_in_full(home, web):
    home.run(english_site(web, numbers=range(600)))
    decisions.crawl_in_full(home.db, home.settings, "one.test")
    assert len(home.run().pages) == 601


def test_seeds_are_probed_in_their_order(home, web):
    names = ["m.test", "z.test", "a.test"]
    home.configure(crawlers=1, threads=1).run(*(bilingual_site(web, name) for name in names), rounds=1)
    assert [name for name, _ in groupby(url.split("/")[2] for url in web.urls)] == names


def test_a_site_can_be_blacklisted_before_it_is_seen(home, web):
    decisions.ban(home.db, home.settings, "two.test", "no")
    home.run(web.add("http://directory.test/", page(["Sites"], {bilingual_site(web): "two"})))
    assert not [url for url in web.urls if "two.test" in url]


def test_a_site_that_gives_one_page_for_every_url_is_neither_mined_nor_blacklisted(home, web):
    notice = [
        "找不到页面",
        "您要找的页面不存在，请回到首页再试一次。",
        "The page that you want does not exist, so please go back to the home page and try again.",
    ]
    web.fallback = lambda _: page(notice, {f"/{n}": "x" for n in range(20)})
    home.run(FRONT)
    assert (home.pairs, home.verdicts) == (set(), {"site.test": "unreachable"})


def test_a_site_whose_other_language_is_down_is_not_blacklisted(home, web):
    english = {f"{FRONT}{n}": story(n).en for n in range(4)}
    add_site(web, FRONT, english)
    web.add(FRONT, page(["Front"], dict.fromkeys(english, "more") | {"http://cn.site.test/": "中文"}))
    assert home.run(FRONT).verdicts == {"site.test": "unreachable"}
    add_site(web, "http://cn.site.test/", {f"http://cn.site.test/{n}": story(n).zh for n in range(4)})
    assert home.run().verdicts == {"site.test": "bilingual"}


def test_all_hosts_of_a_site_share_a_bucket_and_sites_spread_over_the_buckets(home, web):
    seeds = [f"http://{host}.site{n}.test/" for n in range(40) for host in ("www", "english")]
    home.configure(crawlers=3).run(*seeds, rounds=0)
    buckets = [{site.name for site in sites.due(home.db, 3, bucket, 2, 100)} for bucket in range(3)]
    assert sorted(name for bucket in buckets for name in bucket) == sorted(f"site{n}.test" for n in range(40))
    assert min(map(len, buckets)) >= 5


def test_a_round_has_a_budget_of_pages_and_what_is_left_waits_for_the_next(home, web):
    home.configure(round_pages=10).run(bilingual_site(web, numbers=range(20)), rounds=1)
    assert len(requests_to(web, "two.test")) <= 10
    assert home.pairs and home.run().pairs == pairs(*range(20))


def test_the_sites_that_yield_most_come_first(home, web):
    home.configure(crawlers=1).run(
        bilingual_site(web, "poor.test", [1]), bilingual_site(web, "rich.test", range(2, 12))
    )
    assert [site.name for site in sites.due(home.wait(days=30).db, 1, 0, 2, 10)] == ["rich.test", "poor.test"]


def test_a_probe_is_not_spread_over_a_sites_many_hosts(home, web):
    departments = [english_site(web, f"dept{n}.site.test", [100 + n]) for n in range(100)]
    chinese = add_site(web, FRONT + "zh/", mirrored(FRONT[:-1], range(4)))
    web.add(FRONT, page(["University"], dict.fromkeys(departments, "a department") | {chinese: "中文"}))
    assert home.configure(delay=0.01).run(FRONT, rounds=1).verdicts == {"site.test": "bilingual"}
    # When the budget runs out, each of the other open hosts may have a request under way.
    assert len(web.log) <= 55 + schedule.OPEN_HOSTS_IN_A_PROBE - 1
    assert len({visit.headers["host"] for visit in web.log}) <= 15


def test_a_probe_follows_hreflang_through_long_listings(home, web):
    chinese = {n: f"{FRONT}a/{n}" for n in range(400)}
    english = {n: f"{FRONT}b/{n * 7 % 400}x" for n in range(400)}
    heads = {n: f'<link rel=alternate hreflang=en href="{english[n]}">' for n in chinese}
    articles = {url: page(story(n).zh, head=heads[n]) for n, url in chinese.items()}
    home.run(add_site(web, FRONT, articles | {english[n]: story(n).en for n in reversed(english)}), rounds=1)
    assert len(home.page_pairs) >= 8


def test_a_maintenance_page_blacklists_nothing(home, web):
    web.fallback = lambda _: Reply(status=302, headers={"Location": "/maintenance.html"})
    web.add(FRONT + "maintenance.html", page(["Closed", "We are working on the site, and will be back soon."]))
    assert home.run(FRONT).verdicts == {"site.test": "unreachable"}
    web.fallback = None
    bilingual_site(web, "site.test")
    assert home.wait(days=1).run().pairs == pairs(*range(4))


def test_a_seed_that_was_a_lone_notice_is_probed_when_it_becomes_a_site(home, web):
    assert home.run(web.add(FRONT, page(["Coming soon"]))).verdicts == {"site.test": "blacklisted"}
    bilingual_site(web, "site.test")
    assert home.wait(days=1).run().pairs == pairs(*range(4))


def test_an_id_in_a_url_is_not_indonesian(home, web):
    articles = {
        f"{FRONT}{folder}news/id/{n}.html": x
        for n in range(80)
        for folder, x in zip(("", "en/"), story(n), strict=True)
    }
    assert len(home.run(add_site(web, FRONT, articles)).page_pairs) == 80


def test_a_calendar_in_both_languages_ends_too(home, web, monkeypatch):
    monkeypatch.setattr(folder_budgets, "FOLDER_STEP", 50)

    def calendar(request):
        language, _, day = request.path[1:].partition("/days/")
        lines = {
            "zh": f"第{day}天没有活动，请您选择其他的日期。",
            "en": f"There are no events on day {day}, so please choose another date.",
        }
        return page([day, lines[language]], {f"{int(day) + 1}": "»"}) if day else Reply(status=404)

    web.fallback = calendar
    home.run(web.add(FRONT, page(["Front"], {"/zh/days/1": "»", "/en/days/1": "»"})))
    assert home.verdicts == {"site.test": "bilingual"} and len(web.log) < 500


def test_endless_sitemaps_end(home, web, monkeypatch):
    monkeypatch.setattr(folder_budgets, "MOST_DRY_PAGES", 300)
    index = "<sitemapindex><sitemap><loc>http://two.test/map?p={}</loc></sitemap></sitemapindex>"
    web.fallback = lambda _: Reply(index.format(len(web.log)), headers={"Content-Type": "application/xml"})
    assert home.run(bilingual_site(web)).pairs == pairs(*range(4)) and len(web.log) < 700


def test_a_site_that_the_detector_fails_on_does_not_stop_the_others(home, web, monkeypatch):
    describe = SitePages.describe
    monkeypatch.setattr(
        SitePages, "describe", lambda self, *a, **k: describe(self, *a, **k) if self.site.name == "two.test" else [][0]
    )
    home.configure(crawlers=1).run(english_site(web), bilingual_site(web))
    assert home.pairs == pairs(*range(4))
    assert home.db.column("DELETE FROM bugs RETURNING stage") == ["detect"]


def test_an_archive_that_leads_to_pairs_is_followed_to_its_end(home, web, monkeypatch):
    monkeypatch.setattr(folder_budgets, "BARREN_FOLDER_PAGES", 10)
    for n in range(40):
        articles = mirrored(FRONT[:-1], [n])
        add_site(web, FRONT, articles)
        web.add(f"{FRONT}archive/{n}", page([str(n)], dict.fromkeys(articles, "»") | {str(n + 1): "»"}))
    assert home.run(FRONT + "archive/0").pairs == pairs(*range(40))


@pytest.mark.parametrize(("twins", "verdict"), [(1, "blacklisted"), (4, "bilingual")])
def test_likely_page_pairs_add_up(home, web, monkeypatch, twins, verdict):
    monkeypatch.setattr("bicrawl_lib.pairing.site_pairing.SURE", 2)  # so that none is sure
    articles = {f"http://a.test/zh/{n}.html": story(n).zh for n in range(20)}
    articles |= {f"http://a.test/en/{n}.html": story(n if n < twins else 100 + n).en for n in range(20)}
    assert home.run(add_site(web, "http://a.test/", articles)).verdicts == {"a.test": verdict}


def test_a_probe_reads_few_pages_that_are_each_a_book(home, web, monkeypatch):
    monkeypatch.setattr(host_turns, "LETTERS_PER_REQUEST", 30)
    assert home.run(english_site(web, numbers=range(60))).verdicts == {"one.test": "blacklisted"}
    assert 1 < len(home.pages) < 10
