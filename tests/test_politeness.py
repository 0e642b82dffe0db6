import time
from contextlib import closing

import pytest
from server import Reply

from bicrawl_lib.fetch.opt_outs import SITE_OPT_OUT
from bicrawl_lib.fetch.politeness import MAX_WAIT_SECONDS, MAX_WASTED_DETOURS, Origin, PoliteClient
from bicrawl_lib.fetch.request import Fetcher
from bicrawl_lib.fetch.responses import Kind

SITE = "http://a.test"
ROBOTS, TDMREP = f"{SITE}/robots.txt", f"{SITE}/.well-known/tdmrep.json"
RESERVED = '[{"location": "/", "tdm-reservation": 1}]'
YEAR = 365 * 86400


@pytest.fixture
def stopped():
    return set()


@pytest.fixture
def fetcher(web, stopped):
    with closing(Fetcher("bicrawl", web.proxy, stopped=stopped.__contains__)) as fetcher:
        yield fetcher


@pytest.fixture
def client(fetcher):
    return PoliteClient(fetcher, 0)


def test_a_run_on_a_clock_a_year_ahead_stops_no_later_one(web, fetcher):
    then = time.time() + YEAR
    client = PoliteClient(fetcher, 0, [Origin(SITE, b"User-agent: *\nDisallow: /", then, then, then - 5)])
    assert client.get(web.add(f"{SITE}/", "Hello")).body == b"Hello"
    paused = PoliteClient(fetcher, 0, [Origin(SITE, b"", then, then, then + 7200)])
    assert time.time() < paused.ready_at("a.test") <= time.time() + MAX_WAIT_SECONDS


def test_a_long_pause_on_a_sound_clock_is_kept(web, fetcher):
    client = PoliteClient(fetcher, 0, [Origin(SITE, b"", time.time(), time.time(), time.time() + YEAR / 2)])
    assert client.get(f"{SITE}/").kind == Kind.PAUSED and not web.log


def test_a_request_that_waits_its_turn_can_be_stopped(web, fetcher, stopped):
    stopped.add(f"{SITE}/")
    now = time.time()
    assert (
        PoliteClient(fetcher, 3000, [Origin(SITE, b"", now, now, 0, 0, b"", now)]).get(f"{SITE}/").kind == Kind.STOPPED
    )


@pytest.mark.parametrize(
    ("referer", "sent"),
    [("http://www.a.test/x#en", "http://www.a.test/x"), ("https://a.test/x", None), ("http://b.test/x", None)],
)
def test_a_referer_stays_within_its_site(web, client, referer, sent):
    client.get(web.add(f"{SITE}/switch.php", "Hello"), referer=referer)
    assert web.log[-1].headers.get("referer") == sent


def gated(body):
    def answer(request):
        if "seen=1" in request.headers.get("cookie", ""):
            return body
        return Reply(status=302, headers={"Location": request.url, "Set-Cookie": ["seen=1", "lang=zh"]})

    return answer


def test_a_cookie_lasts_for_one_visit_and_yields_to_the_users(web, client):
    answer = client.get(web.add(f"{SITE}/gated", gated("Hello")), {"Cookie": "lang=en"})
    assert (answer.body, answer.requests) == (b"Hello", 2)
    assert sorted(web.log[-1].headers["cookie"].split("; ")) == ["lang=en", "seen=1"]
    client.get(web.add(f"{SITE}/next", "Hello"))
    assert "cookie" not in web.log[-1].headers


def test_robots_txt_behind_a_cookie_is_obeyed(web, client):
    web.add(ROBOTS, gated("User-agent: *\nDisallow: /"))
    assert client.get(f"{SITE}/").kind == Kind.FORBIDDEN
    assert web.urls == [ROBOTS] * 2


@pytest.mark.parametrize(
    ("tonight", "status", "allowed"),
    [("<html><p>Checking your browser", 200, False), ("", 451, False), ("", 200, True), ("", 404, True)],
)
def test_a_wall_in_place_of_robots_txt_withdraws_no_rule(web, fetcher, tonight, status, allowed):
    web.add(ROBOTS, tonight, status=status)
    client = PoliteClient(fetcher, 0, [Origin(SITE, b"User-agent: *\nDisallow: /")])
    client.get(web.add(f"{SITE}/", "Hello"))
    assert (f"{SITE}/" in web.urls) == allowed and web.urls.count(ROBOTS) == 1


def test_no_cookie_follows_a_redirect_to_another_site(web, client):
    headers = {"Location": web.add("http://b.com.kh/robots.txt"), "Set-Cookie": "id=1; Domain=com.kh"}
    web.add("http://a.com.kh/robots.txt", status=302, headers=headers)
    assert client.get(web.add("http://a.com.kh/", status=302, headers=headers)).status == 302
    assert web.urls.count(headers["Location"]) == 1 and not any("cookie" in visit.headers for visit in web.log)


def test_redirects_that_never_pass_cookie_gate_cost_few_requests(web, client):
    target = web.add(f"{SITE}/home", "Hello")
    web.add(ROBOTS, "User-agent: *\nDisallow: /secret")
    for n, location in enumerate(["/secret", "/login", *[target] * 5]):
        url = web.add(f"{SITE}/{n}", status=302, headers={"Location": location, "Set-Cookie": "id=1"})
        assert client.get(url, in_scope=lambda url: "login" not in url).status == 302
    assert web.urls.count(target) == MAX_WASTED_DETOURS and not {f"{SITE}/secret", f"{SITE}/login"} & set(web.urls)


def test_tdmrep_is_asked_for_only_where_robots_txt_allows(web, client):
    web.add(ROBOTS, "User-agent: *\nDisallow: /.well-known")
    assert client.get(web.add(f"{SITE}/", "Hello")).status == 200
    assert TDMREP not in web.urls


def test_tdmrep_is_followed_to_another_host_and_marks_even_a_304(web, client):
    web.add(TDMREP, status=301, headers={"Location": web.add("http://files.test/a/tdmrep.json", RESERVED)})
    url = web.add(f"{SITE}/", "Hello", headers={"ETag": "x"})
    answer = client.get(url, {"If-None-Match": "x"})
    assert (answer.status, answer.headers[SITE_OPT_OUT]) == (304, "tdmrep.json")
    assert web.urls == [ROBOTS, TDMREP, "http://files.test/robots.txt", "http://files.test/a/tdmrep.json", url]


def test_tdmrep_that_leads_to_the_front_page_costs_one_request(web, client):
    web.add(TDMREP, status=302, headers={"Location": "/"})
    client.get(web.add(f"{SITE}/page", "Hello"))
    assert web.urls == [ROBOTS, TDMREP, f"{SITE}/page"]
