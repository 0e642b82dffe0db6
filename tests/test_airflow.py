"""The DAG and the corpus pages, through one real `bicrawl up`. The last test kills it."""

import gzip
import io
import json
import os
import re
import shutil
import signal
import time
import zipfile
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import psutil
import pytest
import requests
from conftest import bicrawl, needs
from deployed import PATIENCE, Client, Command, Relay, alive, environment, exported, free_port, until
from planted import notice, plant
from server import Web
from stories import story

from bicrawl_lib.airflow import DAG_ID
from bicrawl_lib.demo import web as sample
from bicrawl_lib.home import open_home
from bicrawl_lib.rounds.run import Run
from bicrawl_lib.rounds.tasks import add_seeds
from bicrawl_lib.settings import load

SETTINGS = 'crawlers = 2\nschedule = "off"\ndelta = "deltas"\n'
# Seeded with these, the sample web takes one round.
BILINGUAL = ["tea-museum.test", "city-news.test", "reader.test"]
PROXY_PASSWORD = "proxy-password"
PAGES = [f"/bicrawl/{page}" for page in ("", "sites", "pairs", "review", "download", "export")]
CHANGES = {
    "/bicrawl/seeds": {"seeds": "refused.test"},
    "/bicrawl/verdict": {"site": "refused.test", "verdict": "blacklist"},
    "/bicrawl/mark": {"id": "1", "correct": "false"},
    "/bicrawl/edit": {"id": "1", "action": "reject"},
    "/bicrawl/export": {"split": "on"},
    "/bicrawl/start": {},
    "/bicrawl/stop": {},
    "/bicrawl/undo": {},
}
OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("airflow"), free_port()
    home = folder / "语料 库"
    (home / "airflow").mkdir(parents=True)
    (home / "airflow/airflow.cfg").write_text("[core]\nsimple_auth_manager_users = admin:admin,dara:user,guest:viewer")
    (home / "bicrawl.toml").write_text(SETTINGS)
    with Web() as web:
        for url, html in sample.pages().items():
            web.add(url, html)
        relay = Relay(web.port).start()
        proxy = f"http://me:{PROXY_PASSWORD}@127.0.0.1:{relay.port}"
        args = ["up", "--home", home, "--port", port, "--proxy", proxy, "--delay", 0, "--contact", "me@example.org"]
        # Airflow's own traffic has to get past a proxy in the environment.
        env = environment(http_proxy=web.proxy)
        with Command(args, folder / "up.log", env) as command:
            for name, seeds in (("chain", [sample.SEED]), ("round", [*BILINGUAL, "--rounds", 1])):
                bicrawl("run", *seeds, "--home", folder / name, "--proxy", proxy, "--delay", 0, env=environment())
            by_run = {
                "expected": exported("--home", folder / "chain"),
                "of_one_round": exported("--home", folder / "round"),
            }
            assert all(len(corpus) > 30 for corpus in by_run.values())
            command.says("Ctrl-C")
            url = f"http://127.0.0.1:{port}"
            yield SimpleNamespace(
                command=command, home=home, web=web, relay=relay, port=port, url=url, api=Client(url, home), **by_run
            )
        relay.stop()


@pytest.fixture
def db(up):
    """The home's database, emptied."""
    with open_home(load(up.home)) as (db, _):
        tables = db.column(
            """SELECT tablename FROM pg_tables
               WHERE schemaname = 'bicrawl'
                 AND tablename NOT IN ('home', 'migrations', 'deployment', 'language_pairs')"""
        )
        db.execute(f"TRUNCATE {', '.join(tables)}")
        db.execute("UPDATE deployment SET announced_round = 0, delivered_round = 0")
        up.web.log.clear()
        up.web.proxy_status = None
        up.relay.start()
        yield db
        if up.command.process.poll() is None and "running" in states(up.api.runs()):
            # A test has failed in mid-chain.
            up.api.post("/bicrawl/stop", headers=OWN_PAGE)
            up.api.patch(f"/api/v2/dags/{DAG_ID}", json={"is_paused": False})
            up.api.chain(0)


@pytest.fixture
def mined(up, db):
    settings = load(up.home, proxy=up.web.proxy, delay=0)
    add_seeds(db, settings, [sample.SEED])
    Run(settings).complete_here(db)
    return db


@pytest.fixture(scope="module")
def browser():
    needs(find_spec("playwright") and shutil.which("chromium"), "Playwright and Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=shutil.which("chromium")) as one:
        yield one


def log_in(page, up, user):
    page.fill("[name=username]", user)
    page.fill("[name=password]", json.loads((up.home / "airflow/passwords.json").read_text())[user])
    page.click("button[type=submit]")


@contextmanager
def logged_in(browser, up, user, width=1280):
    """By way of the redirect from a corpus page."""
    with browser.new_context(base_url=up.url, viewport={"width": width, "height": 800}) as context:
        context.set_default_timeout(PATIENCE * 1000 / 5)
        page, requested, errors = context.new_page(), [], []
        context.route(re.compile(f"^(?!{re.escape(up.url)})"), lambda route: route.fulfill(body="elsewhere"))
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.goto("/bicrawl")
        log_in(page, up, user)
        page.wait_for_url("/bicrawl/")
        yield page
        assert not errors
        assert not [url for url in requested if url.startswith("http") and not url.startswith(up.url)]


@pytest.fixture(scope="module")
def admins_page(browser, up):
    with logged_in(browser, up, "admin") as page:
        yield page


@pytest.fixture
def page(admins_page):
    yield admins_page
    admins_page.goto("about:blank")  # or Overview would keep asking


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def states(items):
    return [item["state"] for item in items]


def asset_events(up):
    return up.api.get("/api/v2/assets/events", params={"order_by": "timestamp"}).json()["asset_events"]


def delta(up, name):
    with gzip.open(up.home / "deltas" / name) as lines:
        return [json.loads(line) for line in lines]


def test_dag_mines_the_same_corpus_as_run_and_tells_of_each_change_once(up, db):
    runs = up.api.run(seeds=[sample.SEED])
    assert len(runs) > 1 and set(states(runs)) == {"success"}
    assert exported("--home", up.home) == up.expected
    assert all("me@example.org" in visit.headers["user-agent"] for visit in up.web.log)
    (crawl,) = up.api.tasks(runs[0], "crawl")
    assert re.fullmatch(r"bucket \d", crawl["rendered_map_index"])
    assert f"Round 1, {crawl['rendered_map_index']}, crawl: " in up.api.log(crawl)

    last, [event] = len(runs), asset_events(up)
    assert event["uri"].startswith(f"bicrawl://{DAG_ID}") and event["extra"]["pairs"] == {"zh-en": len(up.expected)}
    rows = delta(up, f"zh-en.000001-{last:06}.jsonl.gz")
    assert {(row["src"], row["tgt"], row["src_url"], row["tgt_url"]) for row in rows} == up.expected
    (quiet,) = up.api.run()
    assert quiet["state"] == "success" and states(up.api.tasks(quiet, "announce")) == ["skipped"]
    form = {"id": db.value("SELECT min(id) FROM corpus"), "action": "reject"}
    up.api.post("/bicrawl/edit", data=form, headers=OWN_PAGE).raise_for_status()
    up.api.run()
    assert [row["change"] for row in delta(up, f"zh-en.{last + 2:06}-{last + 2:06}.jsonl.gz")] == ["retired"]
    assert len(asset_events(up)) == len(list((up.home / "deltas").iterdir())) == 2


def test_a_click_in_the_ui_starts_a_round(up, db, page):
    before = len(up.api.runs())
    page.goto(f"/dags/{DAG_ID}")
    page.get_by_role("button", name="Trigger").first.click()
    form = page.get_by_role("dialog")
    form.get_by_role("textbox").first.fill("\n".join(["# mine", *BILINGUAL, "notes.txt"]))
    form.get_by_role("spinbutton", name="Rounds").fill("1")
    form.get_by_role("button", name="Trigger").click()
    (run,) = up.api.chain(before)
    assert (run["state"], run["triggered_by"], run["conf"]["rounds"]) == ("success", "ui", 1)
    log = up.api.log(*up.api.tasks(run, "begin"))
    assert "Line 2, http://tea-museum.test/: Added." in log and "Line 5: 'notes.txt' is not a URL" in log
    assert exported("--home", up.home) == up.of_one_round


def test_an_edit_of_the_settings_applies_at_once_and_its_schedule_starts_a_round(up, db):
    up.api.post("/bicrawl/seeds", data={"seeds": "\r\n".join(BILINGUAL)}, headers=OWN_PAGE).raise_for_status()
    file, before = up.home / "bicrawl.toml", len(up.api.runs())
    file.write_text('schedule = "nightly"')
    up.command.says("The settings stay as they were. Bad setting schedule")
    assert "is not a cron schedule" in up.api.get("/bicrawl/").text
    now = datetime.now(ZoneInfo("Asia/Phnom_Penh")).replace(second=0, microsecond=0)
    # The UI's form dates its run to the second, and Airflow schedules none for a date that has one.
    if now in {datetime.fromisoformat(run["logical_date"]) for run in up.api.runs() if run["logical_date"]}:
        now -= timedelta(minutes=1)
    file.write_text(
        f'crawlers = 2\nschedule = "{now.minute} {now.hour} * * *"\ntimezone = "Asia/Phnom_Penh"\nwindow = "2h"\n'
        "[sites.'city-news.test']\nskip = 'show'"
    )
    try:
        runs = up.api.chain(before)
    finally:
        file.write_text(SETTINGS)
    assert "is not a cron schedule" not in up.api.get("/bicrawl/").text
    assert runs[0]["run_type"] == "scheduled" and set(states(runs)) == {"success"}
    assert exported("--home", up.home) == {pair for pair in up.of_one_round if "city-news" not in pair[2]}
    assert db.value("SELECT min(stop_at) FROM rounds") == now + timedelta(hours=2)


def test_a_failed_bucket_fails_the_run_and_keeps_the_others_results(up, db):
    up.api.post("/bicrawl/seeds", data={"seeds": "\n".join(BILINGUAL)}, headers=OWN_PAGE).raise_for_status()
    buckets = dict(db.rows("SELECT name, mod(hash, 2) FROM sites"))
    sound = {pair for pair in up.of_one_round if buckets[pair[2].split("/")[2]] == 0}
    assert set() < sound < up.of_one_round
    broken = db.column("SELECT id FROM sites WHERE mod(hash, 2) = 1")
    db.execute(f"ALTER TABLE pages ADD CONSTRAINT broken CHECK (site_id <> ALL(ARRAY{broken}))")
    try:
        (run,) = up.api.run(rounds=1)
    finally:
        db.execute("ALTER TABLE pages DROP CONSTRAINT broken")
    assert run["state"] == "failed" and "crawl failed" in up.api.get("/bicrawl/").text
    tries = {task["rendered_map_index"]: (task["state"], task["try_number"]) for task in up.api.tasks(run, "crawl")}
    assert tries == {"bucket 0": ("success", 1), "bucket 1": ("failed", 3)}
    assert exported("--home", up.home) == sound


def slow_site(web, pages):
    """A site that takes long to crawl. Returns its front page."""

    def answer(request):
        time.sleep(0.1)
        return sample.page(getattr(story(int(request.path[4:])), request.path[1:3]))

    paths = [f"/{language}/{n}" for n in range(pages // 2) for language in ("zh", "en")]
    for path in paths:
        web.add(f"http://long.test{path}", answer)
    return web.add("http://long.test/", sample.page(["Long"], dict.fromkeys(paths, "more")))


def test_a_crawl_is_started_watched_paused_resumed_and_stopped_in_the_browser(up, db, page):
    def requests_end():
        """Within 5 seconds, give or take what other tests cost: a second without one, of a site that gets ten."""
        started, so_far = time.monotonic(), -1
        while so_far < (so_far := len(up.web.log)):
            assert time.monotonic() - started < 15
            time.sleep(1)

    before = len(up.api.runs())
    page.goto("/bicrawl/")
    page.get_by_label("Seeds").fill(slow_site(up.web, 2000))
    press(page, "Start crawling")
    until(lambda: len(up.web.log) > 55, "the crawl, past its probe")
    page.locator("#state:text-is('Crawling')").wait_for()
    assert re.search(r"Left\s+[\d,]+ links due", page.inner_text("#now"))
    (crawl,) = up.api.tasks(up.api.runs()[-1], "crawl")
    until(lambda: re.search(r"has made \d+ requests", up.api.log(crawl)), "a line in the task's log")
    assert not [url for url in up.web.urls if "long.test" not in url]

    up.api.patch(f"/api/v2/dags/{DAG_ID}", json={"is_paused": True}).raise_for_status()
    requests_end()
    page.get_by_text("Paused").wait_for()
    at_pause = len(up.web.log)
    press(page, "Resume")
    until(lambda: len(up.web.log) > at_pause + 3, "the crawl to go on")
    press(page, "Stop")
    requests_end()
    assert set(states(up.api.chain(before))) == {"success"}
    page.locator("#state:text-is('Not crawling')").wait_for()
    assert at_pause < len(up.web.log) < 1900 and int(page.inner_text("#size").replace(",", "")) > 0
    assert not db.value("SELECT count(*) FROM page_pairs WHERE NOT mined")


@pytest.mark.parametrize("mishap", ["stops in mid-probe", "stops in mid-crawl", "is down", "answers 407"])
def test_a_proxy_that_fails_fails_the_night_and_costs_no_site(up, db, page, mishap):
    before, site = len(up.api.runs()), slow_site(up.web, 200)
    if mishap == "is down":
        up.relay.stop()
    up.web.proxy_status = 407 if mishap == "answers 407" else None
    page.goto("/bicrawl/")
    page.get_by_label("Seeds").fill(site)
    press(page, "Start crawling")
    if mishap.startswith("stops"):
        until(lambda: len(up.web.log) > (4 if "probe" in mishap else 60), "some requests")
        up.relay.stop()
    run = up.api.chain(before)[-1]
    assert run["state"] == "failed" and "proxy" in up.api.log(*up.api.tasks(run, "close"))
    page.reload()
    assert page.inner_text("#state") == "The last run failed" and "proxy" in page.get_by_role("alert").inner_text()
    assert not db.rows("TABLE blacklisted_sites") and PROXY_PASSWORD not in page.content()
    if mishap == "answers 407":
        checked = bicrawl("status", "--check", "--home", up.home, check=False)
        assert checked.returncode == 1 and "proxy" in checked.stderr


def test_a_night_on_which_no_site_answers_fails(up, db):
    run = up.api.run(seeds=["http://down.test/"])[-1]
    assert run["state"] == "failed"
    assert "No site answered" in up.api.log(*up.api.tasks(run, "close"))


def test_no_round_starts_after_the_window_has_closed(up, db):
    assert states(up.api.run(seeds=[sample.SEED], stop_at=datetime.now(UTC).isoformat())) == ["success"]
    assert not db.value("SELECT count(*) FROM rounds") and not up.web.log


def test_a_list_without_a_good_seed_fails_the_run_without_a_retry(up, db):
    (run,) = up.api.run(seeds=["# none", "notes.txt"])
    (begin,) = up.api.tasks(run, "begin")
    assert (run["state"], begin["try_number"]) == ("failed", 1)
    assert "'notes.txt' is not a URL or a domain" in up.api.log(begin)
    assert states(up.api.tasks(run, "announce")) == ["skipped"] and not db.value("SELECT count(*) FROM sites")


def test_no_corpus_page_answers_without_a_login(up):
    for headers in ({}, {"Cookie": "_token=of-another-home"}):
        for path in PAGES:
            answer = Client(up.url).get(path, headers=headers, allow_redirects=False)
            assert (answer.status_code, answer.text) == (303, "")
            assert answer.headers["location"].startswith("/auth/login?next=")
    for path, form in CHANGES.items():
        assert Client(up.url).post(path, data=form, headers=OWN_PAGE).status_code == 401


def test_changes_need_the_right_to_edit_and_a_form_of_our_own(up, db):
    guest = Client(up.url, up.home, "guest")
    for path in PAGES:
        answer = guest.get(path, allow_redirects=False)
        assert answer.status_code == 200 and not re.search("Start crawling|Add seeds|Undo|Split", answer.text)
        assert "default-src 'none'" in answer.headers["content-security-policy"]
    for path, form in CHANGES.items():
        assert guest.post(path, data=form, headers=OWN_PAGE).status_code == 403
        for headers in ({}, {"Sec-Fetch-Site": "same-site"}, {"Origin": up.web.origin}, {"Origin": "null"}):
            assert up.api.post(path, data=form, headers=headers).status_code == 403
    assert not db.value("SELECT count(*) FROM sites")
    assert up.api.post("/bicrawl/seeds", data={"seeds": "a.test"}, headers={"Origin": up.url}).ok


def test_bad_input_to_a_page_gets_one_line(up, db):
    assert "is not a site of this home" in up.api.get("/bicrawl/site?name=a.test").text
    assert "not km-en" in up.api.get("/bicrawl/sites?pair=km-en").text
    assert "Round 5 has not ended" in up.api.get("/bicrawl/export?since=5").text
    assert "has to be uploaded" in up.api.get("/bicrawl/export?exclude=bicrawl.toml").text
    assert "Bad page" in up.api.get("/bicrawl/sites?page=0").text
    assert "Bad id" in up.api.post("/bicrawl/mark", data={"id": 2**63, "correct": 1}, headers=OWN_PAGE).text
    assert up.api.get("/bicrawl/pairs", params={"q": "(\0%", "site": "\0"}).ok


def test_pages_inside_airflow_show_growth_and_search_the_pairs(up, mined, page):
    markup = '<script>alert(1)</script> <img src="x"> ភាសាខ្មែរ'
    mined.execute("UPDATE sentence_pairs SET tgt = %(text)s WHERE src = '绿茶的制作'", text=markup)
    mined.execute("UPDATE pages SET url = 'javascript:alert(1)' WHERE url = 'http://tea-museum.test/en/0.html'")
    page.goto("/")
    page.get_by_role("link", name="Corpus").click()
    assert {part["status"] for part in up.api.get("/api/v2/monitor/health").json().values()} == {"healthy"}
    frame = page.frame_locator("iframe")
    assert frame.locator("#size").inner_text() == str(len(up.expected))
    assert f": {len(up.expected)} pairs" in frame.locator("svg g title").last.text_content()
    frame.get_by_role("link", name="Pairs", exact=True).click()
    frame.get_by_label("Text in either language").fill("绿茶的制作")
    frame.get_by_role("button", name="Search").click()
    assert frame.locator("mark").inner_text() == "绿茶的制作"
    assert frame.locator(".pair p[lang=en]").inner_text() == markup
    with page.context.expect_page() as opened:
        frame.locator("a.source").click()  # the only link
    opened.value.wait_for_url("http://tea-museum.test/zh/0.html")
    page.reload()
    assert frame.locator("mark").inner_text() == "绿茶的制作"


def test_a_sites_page_explains_it_and_takes_decisions(mined, page):
    page.goto("/bicrawl/sites?q=https://www.blog.test/1")
    page.get_by_role("link", name="blog.test").click()
    for button, decision, told in (
        ("Crawl it in full", "crawl", "allowed by admin"),
        ("Blacklist for good", "blacklist", "blacklisted by admin"),
        ("Leave it to the detector", None, "Verdict"),
    ):
        assert "bilingual" not in page.inner_text("main")
        press(page, button)
        assert mined.value("SELECT decision FROM site_verdicts WHERE site = 'blog.test'") == decision
        assert told in page.inner_text("dl")

    page.goto("/bicrawl/site?name=http://tea-museum.test/zh/1.html")
    assert "Twin" in page.inner_text("main") and page.locator("article[id]").count() == 5
    page.get_by_role("link", name="Side by side").first.click()
    page.locator(".titles").wait_for()
    sides = ["".join(dict.fromkeys(page.locator(f"article[id] p[lang={x}]").all_inner_texts())) for x in ("zh", "en")]
    whole = [["".join(lines).replace(" ", "") for lines in one] for one in sample.stories()]
    assert [side.replace(" ", "") for side in sides] in whole
    page.go_back()
    page.get_by_role("button", name="Forget").click()
    press(page, "Delete its text")
    assert "forgotten" in page.inner_text("main") and not mined.rows("SELECT FROM corpus WHERE site ~ 'tea'")


def test_each_line_of_seeds_gets_an_answer(up, mined, page):
    up.api.post("/bicrawl/verdict", data={"site": "no.test", "verdict": "blacklist"}, headers=OWN_PAGE)
    page.goto("/bicrawl/sites")
    odd = ["# a list", "site00.test", "no.test", "ftp://b.test/"]
    page.get_by_label("Seeds").fill("\n".join([*(f"site{n:02}.test" for n in range(60)), *odd]))
    press(page, "Add seeds")
    assert "Added 60 seeds" in page.get_by_role("status").inner_text()
    answers = page.locator("tbody span").all_inner_texts()[59:]
    meanings = ("Added", "comment", "a seed already", "blacklisted", "not a web address")
    assert all(meaning in answer for meaning, answer in zip(meanings, answers, strict=True))
    assert page.get_by_label("Seeds").input_value() == "ftp://b.test/"
    page.goto("/bicrawl/sites?verdict=probing")
    page.get_by_role("link", name="Next").click()
    page.get_by_text("Page 2").wait_for()
    assert page.locator("td.name").all_inner_texts() == [f"site{n}.test" for n in range(50, 60)]


def test_pairs_are_corrected_and_rejected_from_a_search_and_downloaded(up, mined, page, tmp_path):
    page.goto("/bicrawl/pairs?site=www.tea-museum.test")
    corrected, rejected, excluded = page.locator(".pair p[lang=zh]").all_inner_texts()[:3]
    page.get_by_role("button", name="Correct").first.click()
    page.get_by_label("Text in en").first.fill("Better words.")
    press(page, "Save")
    with page.expect_navigation():
        page.get_by_role("button", name="Reject").nth(1).click()
    assert page.locator(".pair .tag").all_inner_texts() == ["corrected by admin", "rejected by admin"]

    page.goto("/bicrawl/download?site=tea-museum.test")
    page.get_by_label("Format").select_option("jsonl")
    (tmp_path / "test set.txt").write_text(excluded, encoding="utf-8")
    page.get_by_label("Exclude").set_input_files(tmp_path / "test set.txt")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    rows = {row["src"]: row["tgt"] for row in map(json.loads, download.value.path().read_bytes().splitlines())}
    assert download.value.suggested_filename == "zh-en.sentences.jsonl" and rows[corrected] == "Better words."
    assert rows.keys() == {src for src, _, url, _ in up.expected if "tea-" in url} - {rejected, excluded}
    several = up.api.get("/bicrawl/export?format=moses&card=on").content
    assert sorted(zipfile.ZipFile(io.BytesIO(several)).namelist()) == [
        "README.md",
        *(f"zh-en.sentences.{language}" for language in ("en", "zh")),
    ]


def test_a_download_is_streamed_and_is_never_cut_short_unnoticed(up, db):
    plant(SimpleNamespace(db=db), "http://a.test/1", [notice(1)])
    Run(load(up.home, max_distance=0)).complete_here(db)
    db.execute(
        """WITH more AS (INSERT INTO sentence_pairs (id, pair, site_id, added_round, src, tgt)
                         SELECT n, pair, site_id, 1, src, repeat(sha512(n::text::bytea)::text, 8)
                         FROM sentence_pairs, generate_series(1, 30000) n)
           INSERT INTO sentence_sources (sentence_id, pair, page_pair_id, position, score)
           SELECT n, pair, page_pair_id, n, 1 FROM sentence_sources, generate_series(1, 30000) n"""
    )
    db.execute("TRUNCATE search_segments; ANALYZE")

    def exports():
        found = []
        for process in up.command.family:
            with suppress(psutil.Error):
                found += [process] * ("export" in process.cmdline())
        return found

    link = {"url": "/bicrawl/export?keep_filler=on", "stream": True, "headers": {"Accept-Encoding": "identity"}}
    with up.api.get(**link) as answer:
        assert answer.ok and answer.raw.read(1000)
        assert len(exports()) == 1
    until(lambda: not exports(), "the export of a reader who has left to end")
    with up.api.get(**link) as answer, pytest.raises(requests.exceptions.ChunkedEncodingError):
        exports()[0].kill()
        len(answer.content)


def test_two_people_review_from_the_keyboard_one_in_a_narrow_window(up, mined, page, browser):
    def mark(on, key):
        shown = on.inner_text("#src")
        with on.expect_navigation():
            on.keyboard.press(key)
        return shown

    backwards = "مرحبا means \u202ehello\u202c in a_very_long_word_" + "x" * 80
    mined.execute("UPDATE sentence_pairs SET tgt = %(text)s WHERE src = '绿茶的制作'", text=backwards)
    with logged_in(browser, up, "dara", width=375) as other:
        for path in ("", "sites", "site?name=tea-museum.test", "download", "review", "pairs?q=means hello"):
            other.goto(f"/bicrawl/{path}")
            assert other.evaluate("[...document.querySelectorAll('html, section')].every(e => e.scrollWidth <= 375)")
        english = other.locator(".pair p[lang=en]")
        assert english.get_attribute("dir") == "ltr" and english.inner_text().startswith("مرحبا means hello in")

        for one in (page, other):
            one.goto("/bicrawl/review")
        right, wrong, undone = mark(page, "r"), mark(other, "w"), mark(page, "w")
        assert len({right, wrong, undone}) == 3
        mark(other, "r")
        mark(page, "u")
        assert page.inner_text("#src") == undone and "“wrong”" in page.get_by_role("status").inner_text()
        assert re.fullmatch(r"66.7% \(95% interval .*; 3 reviewed\)", page.inner_text("#precision"))
        assert {src for src, *_ in up.expected} - set(mined.column("SELECT src FROM corpus")) == {wrong}

        # A new password ends the login. The mark is not saved, and the page says so.
        file = up.home / "airflow/passwords.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | {"dara": "a new password"}))
        mark(other, "w")
        assert "nothing was saved" in other.get_by_role("alert").inner_text()
        assert mined.value("SELECT count(*) FROM reviews") == 3
        other.get_by_role("link", name="Log in").click()
        log_in(other, up, "dara")
        other.wait_for_url("/bicrawl/review")
    assert up.api.get("/api/v2/dags").ok


def test_airflows_command_line_works_on_the_home(up):
    assert DAG_ID in bicrawl("airflow", "dags", "list", "-o", "plain", "--home", up.home).stdout


def test_a_second_up_on_the_home_is_refused(up):
    assert "already up on this home" in bicrawl("up", "--home", up.home, check=False).stderr


def test_it_listens_on_loopback_and_keeps_its_passwords_private(up, db):
    assert up.command.listening() == {("127.0.0.1", up.port)}
    assert str(up.home / "airflow/passwords.json") in up.command.log.read_text()
    assert not (up.home / "airflow").stat().st_mode & 0o077
    logs = [up.command.log, *(up.home / "logs").rglob("*.log")]
    public = "".join(log.read_text(errors="replace") for log in logs) + str(db.rows("TABLE deployment"))
    assert up.api.password not in public and PROXY_PASSWORD not in public


def test_kill_9_in_mid_task_leaves_nothing_running(up, db):
    up.web.add("http://slow.test/robots.txt", lambda request: request.hang())
    up.api.trigger(seeds=["http://slow.test/"])
    until(lambda: up.web.log, "the crawl")
    # This test is itself a user of the home's PostgreSQL, which therefore stays.
    family = [p for p in alive(up.command.family) if p.name() != "postgres" and "watcher.py" not in str(p.cmdline())]
    assert len(family) > 5
    os.kill(up.command.process.pid, signal.SIGKILL)
    until(lambda: not alive(family), "every process to end")
