"""One night's answers cost no stored text, and give no verdict."""

import random
import socket
import threading
import time
import uuid

import pytest
from server import Reply
from stories import add_site, bilingual_site, english_site, mirrored, pairs, story

from bicrawl_lib.crawl import session
from bicrawl_lib.crawl.seeds import adding
from bicrawl_lib.crawl.sites import decisions
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.demo.web import page
from bicrawl_lib.store import doubts, rounds, schema, sites
from bicrawl_lib.store.database import Database

FRONT = "http://two.test/"
ZH = FRONT + "zh/0.html"
COOKIES = "We and our partners use cookies to store and read information on your device. " * 12


def advertisements():
    return [" ".join(random.sample(COOKIES.split(), 6)) for _ in range(2)]


TROUBLES = {
    "challenge": lambda _: page(["Just a moment", f"We are checking your browser. Ray ID: {uuid.uuid4().hex}"]),
    "cookie wall": lambda _: page(["Your privacy", COOKIES], {"/privacy": "Policy", "/terms": "Terms"}),
    "maintenance": lambda _: page(["Closed", "We will be back soon."], head='<meta name="robots" content="noindex">'),
    "parking": lambda _: page(
        ["For sale", "This domain may be for sale. Ask its owner for the price today.", *advertisements()],
        {f"/search/{uuid.uuid4().hex}": text for text in advertisements()},
    ),
    "404": lambda _: Reply(status=404),
    "410": lambda _: Reply(status=410),
    "403": lambda _: Reply(status=403),
    "plain error": lambda _: Reply("Database error", headers={"Content-Type": "text/plain"}),
    "redirect": lambda request: "Closed" if "closed" in request.url else Reply("", 302, {"Location": "/closed"}),
    "moved": lambda _: Reply("", 301, {"Location": "http://parked.test/"}),
    "500": lambda _: Reply(status=500),
}


def strike(web, trouble, when=lambda request: True):
    """Have the trouble answer in place of the web's pages. Returns what ends it."""
    answer = web._answer

    def troubled(request):
        if not when(request):
            return answer(request)
        pages, web._pages, web.fallback = web._pages, {}, trouble
        try:
            return answer(request)
        finally:
            web._pages, web.fallback = pages, None

    web._answer = troubled
    return lambda: delattr(web, "_answer")


def stored(home):
    return {url: (row.text_hash, row.vanished, row.unusable) for url, row in home.pages.items()}


def after(web, requests, site):
    start = len(web.log)
    return lambda request: site in request.url and len(web.log) > start + requests


def test_a_night_of_any_trouble_changes_nothing_and_the_next_night_all_is_as_before(home, web):
    unlinked = mirrored(FRONT[:-1], [9])
    add_site(web, FRONT, unlinked)
    web.add(FRONT + "sitemap.xml", "<urlset>" + "".join(f"<url><loc>{u}</loc></url>" for u in unlinked) + "</urlset>")
    home.configure(crawlers=1).run(bilingual_site(web))
    pages, links = stored(home), set(home.links)
    for name, trouble in TROUBLES.items():
        end = strike(web, trouble)
        home.wait(days=1).run(refresh=True)
        assert stored(home).items() >= pages.items() and set(home.links) >= links, name
        assert [site.site for site in doubts.doubted(home.db)] == ["two.test"], name
        end()
        home.wait(days=1).run()
        assert home.verdicts == {"two.test": "bilingual"}, name
        assert {(link.state, link.doubt) for url, link in home.links.items() if url in links} == {("fetched", None)}, (
            name
        )
    assert home.pairs == pairs(0, 1, 2, 3, 9) and home.counted("mine", "retired") == 0
    assert home.db.value("SELECT moved_to FROM sites") is None


def test_what_lasts_is_believed(home, web):
    home.run(bilingual_site(web))
    strike(web, TROUBLES["maintenance"])
    for _ in range(6):
        assert home.wait(days=1).run(refresh=True).pairs == pairs(*range(4))
    assert len([url for url in web.urls if url.endswith(".html")]) <= 2 * 8 + 5 * 4
    assert not home.wait(days=1).run().wait(days=1).run().pairs and not doubts.doubted(home.db)


def test_a_site_that_closes_in_several_ways_settles_after_one_wait(home, web):
    home.run(bilingual_site(web, numbers=range(12))).run(refresh=True).run(refresh=True)
    strike(web, lambda request: TROUBLES["redirect" if "/zh/" in request.url else "410"](request))
    home.run(refresh=True)
    for _ in range(7):
        home.wait(days=1).run()
    assert all(row.vanished for url, row in home.pages.items() if url.endswith(".html")) and not doubts.doubted(home.db)


def test_a_site_that_is_rewritten_and_opts_out_is_obeyed(home, web):
    home.run(bilingual_site(web, numbers=[0]))
    web.add(FRONT, page(["A new front page"]))
    for language in ("zh", "en"):
        web.add(f"{FRONT}{language}/0.html", page(getattr(story(0), language)), headers={"X-Robots-Tag": "noai"})
    assert not home.wait(days=1).run(refresh=True).pairs


def test_a_move_is_followed_to_the_site_that_its_domain_joins(home, web):
    web.add(FRONT, status=301, headers={"Location": bilingual_site(web, "new.test")})
    home.run(FRONT, english_site(web)).configure('[sites."one.test"]\nalso = "new.test"').run()
    assert [site.name for site in sites.moved_to(home.db, "one.test")] == ["two.test"]


def test_a_wall_before_one_section_spares_its_pages_while_the_rest_is_crawled(home, web):
    home.run(bilingual_site(web))
    add_site(web, FRONT, mirrored(FRONT[:-1], range(4)) | mirrored(FRONT + "new", [7]))
    strike(web, TROUBLES["challenge"], lambda request: request.path.startswith("/zh/"))
    before = {url: state for url, state in stored(home).items() if "/zh/" in url}
    assert home.run(refresh=True).pairs == pairs(0, 1, 2, 3, 7) and before.items() <= stored(home).items()
    assert home.verdicts == {"two.test": "bilingual"} and doubts.doubted(home.db)[0].fate == "changed"


def test_real_rewrites_and_real_opt_outs_take_effect_at_once(home, web):
    home.run(bilingual_site(web))
    for number in range(4):
        for language in ("zh", "en"):
            web.add(f"{FRONT}{language}/{number}.html", page(getattr(story(number + 10), language)))
    assert home.run(refresh=True).pairs == pairs(10, 11, 12, 13)
    for number in range(4):
        web.add(f"{FRONT}zh/{number}.html", page(story(number + 10).zh), headers={"X-Robots-Tag": "noai"})
    assert not home.run(refresh=True).pairs and not doubts.doubted(home.db)


def test_a_deleted_section_is_asked_little_and_pruned_after_a_week(home, web):
    home.run(bilingual_site(web, numbers=range(40)))
    for number in range(40):
        web.add(f"{FRONT}zh/{number}.html", status=410)
    home.run(refresh=True)
    for night in range(7):
        web.log.clear()
        home.wait(days=1).run()
        assert night >= 5 or len([url for url in web.urls if "/zh/" in url]) <= 4
    assert not [url for url in home.links if "/zh/" in url]
    assert home.pairs == pairs(*range(40)) and home.verdicts == {"two.test": "bilingual"}


@pytest.mark.parametrize("requests", [0, 3, 7])
def test_a_probe_that_meets_trouble_gives_no_verdict_and_goes_on_later(home, web, requests):
    for number, (name, trouble) in enumerate(TROUBLES.items()):
        if name == "moved":  # a new seed that has moved is followed
            continue
        site = f"site{number}.test"
        front = bilingual_site(web, site, range(10 * number, 10 * number + 4))
        end = strike(web, trouble, after(web, requests, site))
        assert home.configure(crawlers=1).run(front).verdicts[site] in ("unreachable", "bilingual"), name
        end()
        assert home.wait(days=1).run().pairs >= pairs(*range(10 * number, 10 * number + 4)), name
        decisions.ban(home.db, home.settings, site, "done")


@pytest.mark.parametrize("name", ["challenge", "404"])
def test_trouble_behind_a_sound_front_page_blacklists_nothing(home, web, name):
    end = strike(web, TROUBLES[name], lambda request: request.url.endswith(".html"))
    assert home.run(bilingual_site(web)).verdicts == {"two.test": "unreachable"}
    end()
    assert home.wait(days=1).run().pairs == pairs(*range(4))


@pytest.mark.parametrize("name", ["challenge", "plain error", "410"])
def test_trouble_on_a_half_crawled_site_loses_none_of_its_new_links(home, web, name):
    home.configure(round_pages=12).run(bilingual_site(web, numbers=range(30)), rounds=1)
    end = strike(web, TROUBLES[name])
    assert home.configure(round_pages=1000).run().verdicts == {"two.test": "unreachable"}
    end()
    assert home.wait(days=1).run().pairs == pairs(*range(30))


def test_each_seed_gets_an_answer_and_one_given_again_a_new_probe(home, web):
    home.run(english_site(web, "late.test"), bilingual_site(web, numbers=[9]))
    decisions.ban(home.db, home.settings, "no.test", "asked")
    given = [bilingual_site(web, "late.test"), FRONT, "http://no.test/", "http://new.test/", "http://www.new.test/"]
    answers = adding.offer(home.db, Scope.of(home.db, home.settings), given)
    assert [answer.outcome for answer in answers] == ["probed again", "duplicate", "blacklisted", "added", "duplicate"]
    assert home.run().verdicts["late.test"] == "bilingual"


def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]


def test_a_night_on_which_the_proxy_failed_is_a_failed_night(home, web, monkeypatch):
    monkeypatch.setattr(session, "RETRY_SECONDS", (0.01,))
    web.add("http://shut.test/robots.txt", "User-agent: *\nDisallow: /")
    home.configure(round_pages=12).run("http://shut.test/", bilingual_site(web, numbers=range(30)), rounds=1)
    assert rounds.failure(home.db) is None
    port, verdicts = closed_port(), home.verdicts
    home.configure(proxy=f"http://me:secret@127.0.0.1:{port}", round_pages=1000).run("http://shut.test/")
    failure = rounds.failure(home.db)
    assert f"proxy failed: 127.0.0.1:{port}" in failure and "secret" not in failure
    assert home.verdicts == verdicts

    def demand_a_password(request):
        web.proxy_status = 407
        return page(story(20).zh)

    web.add(FRONT + "zh/20.html", demand_a_password)
    assert "407" in rounds.failure(home.configure(proxy=web.proxy).run().db)
    assert not [link for link in home.links.values() if link.failures]
    web.proxy_status = None
    web.add(FRONT + "zh/20.html", page(story(20).zh))
    assert home.run().pairs == pairs(*range(30)) and rounds.failure(home.db) is None
    strike(web, lambda _: Reply(status=502))
    assert f"the proxy (127.0.0.1:{web.port})" in rounds.failure(home.wait(days=1).run().db)


def test_only_a_lasting_permanent_redirect_moves_a_seed(home, web):
    new = bilingual_site(web, "new.test", [8])
    web.add("http://fresh.test/", status=302, headers={"Location": new})
    home.configure(max_distance=0).run(bilingual_site(web), "http://fresh.test/")
    for status in (302, 301):
        web.add(FRONT, status=status, headers={"Location": new})
        home.wait(days=1).run()
        bilingual_site(web)
        home.wait(days=1).run()
    assert "new.test" not in home.verdicts
    strike(web, lambda r: Reply("", 301, {"Location": new + r.path[1:]}), lambda request: "two.test" in request.url)
    for _ in range(3):
        home.wait(days=1).run()
    assert home.pairs == pairs(0, 1, 2, 3, 8)
    assert home.db.value("SELECT moved_to FROM sites WHERE name = 'two.test'") == "new.test"


def test_edits_and_opt_outs_at_a_new_domain_reach_the_pairs_of_the_old_one(home, web):
    home.run(bilingual_site(web))
    new = bilingual_site(web, "new.test")
    strike(web, lambda r: Reply("", 301, {"Location": new + r.path[1:]}), lambda request: "two.test" in request.url)
    assert home.wait(days=1).run(refresh=True).wait(days=2).run().pairs == pairs(*range(4))
    assert home.counted("mine", "retired") == 0
    web.add(new + "zh/0.html", page(story(0).zh), headers={"X-Robots-Tag": "noai"})
    for language in ("zh", "en"):
        web.add(f"{new}{language}/1.html", page(getattr(story(11), language)))
    assert home.run(refresh=True).pairs == pairs(11, 2, 3)
    assert not set(story(0).zh) & set(home.db.column("SELECT src FROM sentence_pairs"))


def test_a_seed_that_comes_back_takes_back_its_move(home, web):
    web.add(FRONT, status=301, headers={"Location": english_site(web)})
    home.configure(max_distance=0).run(FRONT)
    bilingual_site(web)
    home.wait(days=1).run()
    web.log.clear()
    assert home.wait(days=1).run().pairs == pairs(*range(4)) and not [url for url in web.urls if "one.test" in url]


def test_the_upgrade_takes_back_seeds_that_came_from_a_temporary_redirect(new_database):
    with Database(new_database()) as db:
        schema.migrate(db, up_to=2)
        db.execute("INSERT INTO home (pair) VALUES ('zh-en')")
        db.execute(
            """INSERT INTO sites (id, name, hash, distance, entry_url, found_on)
               SELECT n, n || '.test', n, 0, '', CASE WHEN n > 2 THEN 'a seed' END FROM generate_series(1, 4) n"""
        )
        db.execute(
            """INSERT INTO links (id, site_id, url, seed, priority, folder, twin_key, state, revisit_hours, found_on)
               SELECT id, id, '', true, 207, 0, 0, state, hours, source FROM (VALUES
                   (1, 'redirected', 20, NULL), (2, 'redirected', 720, NULL), (3, 'new', 0, 1), (4, 'new', 0, 2)
               ) given(id, state, hours, source)"""
        )
        schema.migrate(db)
        sql = "SELECT seed, distance, priority, place FROM links JOIN sites s ON s.id = site_id WHERE s.id > 2"
        assert sorted(db.rows(sql)) == [(False, 1, 200, 7), (True, 0, 200, 7)]


def test_the_crawl_goes_on_after_a_run_with_the_clock_a_year_ahead(home, web):
    home.run(bilingual_site(web), english_site(web)).wait(days=-365)
    bilingual_site(web, numbers=range(5))
    for language in ("zh", "en"):
        web.add(f"{FRONT}{language}/0.html", page(getattr(story(10), language)))
    assert home.run().pairs == pairs(1, 2, 3, 4, 10)
    assert home.db.value("SELECT expires_at - now() FROM blacklist").days < 91


@pytest.mark.parametrize("word", ["ban", "stop"])
def test_a_persons_word_stops_requests_within_seconds(home, web, word):
    home.configure(crawlers=1, round_pages=12).run(bilingual_site(web, numbers=range(100)), rounds=1)
    settings, said = home.settings, []

    def speak():
        with Database(home.database) as db:
            decisions.ban(db, settings, "two.test", "asked") if word == "ban" else rounds.stop(db)
        said.append(len(web.log))

    end = strike(web, None, lambda _: len(web.log) == 16 and threading.Thread(target=speak).start())
    home.configure(delay=0.2, round_pages=1000).run()
    end()
    assert len(web.log) - said[0] <= 5 / 0.2
    assert not [link for link in home.links.values() if link.failures]
    if word == "stop":
        assert home.configure(delay=0).run().pairs == pairs(*range(100))


def serve_with(web, query, articles):
    """A site whose every link carries a query."""

    def answer(request):
        address = request.url.partition("?")[0]
        if address != FRONT and address not in articles:
            return Reply(status=404)
        return page(articles.get(address, ["Front page"]), {url + query(): "more" for url in (FRONT, *articles)})

    web.fallback = answer


@pytest.mark.parametrize("value", [lambda: uuid.uuid4().hex, lambda: int(time.time() * 1e4) % 100_000])
def test_a_parameter_that_leaves_the_text_unchanged_is_learned_and_dropped(home, web, value):
    serve_with(web, lambda: f"?s={value()}", mirrored(FRONT[:-1], range(4)))
    home.run(FRONT)
    assert home.pairs == pairs(*range(4)) and len(web.log) < 100
    assert {url for pair in home.page_pairs for url in pair} == set(mirrored(FRONT[:-1], range(4)))
    web.log.clear()
    home.wait(days=30).run()
    assert len(web.log) <= 12


def test_a_parameter_that_selects_a_page_or_a_language_is_kept(home, web):
    def answer(request):
        query = dict(part.split("=") for part in request.url.partition("?")[2].split("&") if part)
        if "list" in query:  # the same introduction on each of its pages
            links = {
                f"/?id={int(query['list']) * 5 + int(query['page'])}&lang={x}": f"no. {query['page']}" for x in "12"
            }
            return page(story(50 + int(query["list"])).en, links)
        if "id" in query:
            return page(story(int(query["id"]))[query["lang"] == "2"])
        return page(["Front"], {f"/?list={n}&page={m}": "more" for n in range(4) for m in range(5)})

    web.add(FRONT + "robots.txt", status=404)
    web.fallback = answer
    assert home.run(FRONT).pairs == pairs(*range(20))
    assert home.db.value("SELECT idle_parameters FROM sites") == []


def test_a_dead_seed_fails_its_first_run_for_status_too_and_no_later_one(home, web):
    home.run(bilingual_site(web)).run("http://dead.test/")
    assert "dead.test" in rounds.failure(home.db) and "dead.test" in home.cli("status", "--check", check=False).stderr
    assert rounds.failure(home.run().db) is None
    home.cli("status", "--check")


def test_a_crawl_that_an_outage_cut_off_ends_like_an_unbroken_one(home, web, monkeypatch):
    """Nearly all its pages have a named twin, so what is fetched before the outage looks complete."""
    monkeypatch.setattr(session, "RETRY_SECONDS", ())
    late = range(214, 220)
    unnamed = {f"{FRONT}zh/{n + 500}.html": story(n).zh for n in late} | {
        f"{FRONT}news/{n}": story(n).en for n in range(100, 220)
    }
    add_site(web, FRONT, unnamed | mirrored(FRONT[:-1], range(50)))
    end = strike(web, None, lambda _: len(web.log) == 190 and setattr(web, "proxy_status", 407))
    assert "proxy" in rounds.failure(home.configure(crawlers=1).run(FRONT).db)
    web.proxy_status = None
    end()
    assert home.run().pairs == pairs(*range(50), *late)
