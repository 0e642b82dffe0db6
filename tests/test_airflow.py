"""The DAG and the corpus pages, through one real `bicrawl up`. The last test kills it."""

import os
import re
import shutil
import signal
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from conftest import bicrawl, needs
from deployed import PATIENCE, Client, Command, alive, environment, exported, free_port, until
from server import Web

from bicrawl_lib.deployment import DAG_ID
from bicrawl_lib.home import open_home
from bicrawl_lib.sample import web as sample
from bicrawl_lib.settings import load

SETTINGS = 'crawlers = 2\nschedule = "off"\n'
# Seeded with these, the sample web takes one round.
BILINGUAL = ["tea-museum.test", "city-news.test", "reader.test"]
PROXY_PASSWORD = "proxy-password"
PAGES = ["/bicrawl/", "/bicrawl/sites", "/bicrawl/pairs", "/bicrawl/review", "/bicrawl/static/pages.css"]
CHANGES = {
    "/bicrawl/seeds": {"seeds": "refused.test"},
    "/bicrawl/verdict": {"site": "refused.test", "verdict": "blacklist"},
    "/bicrawl/mark": {"pair": "1", "correct": "false"},
    "/bicrawl/undo": {},
}
OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("airflow"), free_port()
    home = folder / "语料 库"
    home.mkdir()
    (home / "bicrawl.toml").write_text(SETTINGS)
    with Web() as web:
        for url, html in sample.pages().items():
            web.add(url, html)
        proxy = web.proxy.replace("//", f"//me:{PROXY_PASSWORD}@")
        args = ["up", "--home", home, "--port", port, "--proxy", proxy, "--delay", 0, "--contact", "me@example.org"]
        # Airflow's own traffic has to get past a proxy in the environment.
        env = environment(http_proxy=web.proxy, AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS="admin:admin,guest:viewer")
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
                command=command, home=home, web=web, port=port, url=url, api=Client(url, home), **by_run
            )


@pytest.fixture
def db(up):
    """The home's database, emptied."""
    with open_home(load(up.home)) as (db, _):
        tables = db.column(
            """SELECT tablename FROM pg_tables
               WHERE schemaname = 'bicrawl' AND tablename NOT IN ('home', 'migrations', 'deployment')"""
        )
        db.execute(f"TRUNCATE {', '.join(tables)}")
        up.web.log.clear()
        yield db


@pytest.fixture
def mined(up, db):
    bicrawl("run", sample.SEED, "--home", up.home, "--proxy", up.web.proxy, "--delay", 0)
    return db


@pytest.fixture(scope="module")
def browser():
    needs(find_spec("playwright") and shutil.which("chromium"), "Playwright and Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=shutil.which("chromium")) as one:
        yield one


@pytest.fixture
def page(browser, up):
    """Logged in, by way of the redirect from a corpus page."""
    with browser.new_context(base_url=up.url) as context:
        context.set_default_timeout(PATIENCE * 1000 / 5)
        page, requested, errors = context.new_page(), [], []
        context.route(lambda url: not url.startswith(up.url), lambda route: route.fulfill(body="elsewhere"))
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.goto("/bicrawl/sites")
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", up.api.password)
        page.click("button[type=submit]")
        page.wait_for_url("/bicrawl/sites")
        yield page
        assert not errors
        assert not [url for url in requested if url.startswith("http") and not url.startswith(up.url)]


def states(items):
    return [item["state"] for item in items]


def test_dag_mines_the_same_corpus_as_run(up, db):
    runs = up.api.run(seeds=[sample.SEED])
    assert len(runs) > 1 and set(states(runs)) == {"success"}
    assert exported("--home", up.home) == up.expected
    assert all("me@example.org" in visit.headers["user-agent"] for visit in up.web.log)
    (crawl,) = up.api.tasks(runs[0], "crawl")
    assert re.fullmatch(r"bucket \d", crawl["rendered_map_index"])
    assert f"Round 1, {crawl['rendered_map_index']}, crawl: " in up.api.log(crawl)


def test_a_click_in_the_ui_starts_a_round(up, db, page):
    before = len(up.api.runs())
    page.goto(f"/dags/{DAG_ID}")
    page.get_by_role("button", name="Trigger").first.click()
    form = page.get_by_role("dialog")
    form.get_by_role("textbox").first.fill("\n".join(BILINGUAL))
    form.get_by_role("spinbutton", name="Rounds").fill("1")
    form.get_by_role("button", name="Trigger").click()
    (run,) = up.api.chain(before)
    assert (run["state"], run["triggered_by"], run["conf"]["rounds"]) == ("success", "ui", 1)
    assert exported("--home", up.home) == up.of_one_round


def test_an_edit_of_the_settings_applies_at_once_and_its_schedule_starts_a_round(up, db):
    up.api.post("/bicrawl/seeds", data={"seeds": "\r\n".join(BILINGUAL)}, headers=OWN_PAGE).raise_for_status()
    file, before = up.home / "bicrawl.toml", len(up.api.runs())
    file.write_text('schedule = "nightly"')
    up.command.says("The settings stay as they were. Bad setting schedule")
    now = datetime.now(ZoneInfo("Asia/Phnom_Penh"))
    file.write_text(
        f'crawlers = 2\nschedule = "{now.minute} {now.hour} * * *"\ntimezone = "Asia/Phnom_Penh"\nwindow = "2h"\n'
        "[sites.'city-news.test']\nskip = 'show'"
    )
    try:
        runs = up.api.chain(before)
    finally:
        file.write_text(SETTINGS)
    assert runs[0]["run_type"] == "scheduled" and set(states(runs)) == {"success"}
    assert exported("--home", up.home) == {pair for pair in up.of_one_round if "city-news" not in pair[2]}
    assert db.value("SELECT min(stop_at) FROM rounds") == now.replace(second=0, microsecond=0) + timedelta(hours=2)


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
    assert run["state"] == "failed"
    tries = {task["rendered_map_index"]: (task["state"], task["try_number"]) for task in up.api.tasks(run, "crawl")}
    assert tries == {"bucket 0": ("success", 1), "bucket 1": ("failed", 3)}
    assert exported("--home", up.home) == sound


def test_an_empty_night_succeeds(up, db):
    (run,) = up.api.run()
    assert run["state"] == "success" and states(up.api.tasks(run, "close")) == ["success"]


def test_a_night_on_which_no_site_answers_fails(up, db):
    run = up.api.run(seeds=["http://down.test/"])[-1]
    assert run["state"] == "failed"
    assert "No site answered" in up.api.log(*up.api.tasks(run, "close"))


def test_no_round_starts_after_the_window_has_closed(up, db):
    assert states(up.api.run(seeds=[sample.SEED], stop_at=datetime.now(UTC).isoformat())) == ["success"]
    assert not db.value("SELECT count(*) FROM rounds") and not up.web.log


def test_a_bad_seed_fails_the_run_without_a_retry(up, db):
    (run,) = up.api.run(seeds=[sample.SEED, "notes.txt"])
    (begin,) = up.api.tasks(run, "begin")
    assert (run["state"], begin["try_number"]) == ("failed", 1)
    assert "'notes.txt' is not a URL or a domain" in up.api.log(begin)
    assert not db.value("SELECT count(*) FROM sites")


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
        assert answer.status_code == 200 and 'method="post"' not in answer.text
        assert "default-src 'none'" in answer.headers["content-security-policy"]
    for path, form in CHANGES.items():
        assert guest.post(path, data=form, headers=OWN_PAGE).status_code == 403
        for headers in ({}, {"Sec-Fetch-Site": "same-site"}, {"Origin": up.web.origin}, {"Origin": "null"}):
            assert up.api.post(path, data=form, headers=headers).status_code == 403
    assert not db.value("SELECT count(*) FROM sites")
    assert up.api.post("/bicrawl/seeds", data={"seeds": "a.test"}, headers={"Origin": up.url}).ok


def test_bad_input_to_a_page_gets_one_line(up, db):
    answer = up.api.post("/bicrawl/seeds", data={"seeds": "a.test\nftp://b.test/"}, headers=OWN_PAGE)
    assert answer.status_code == 400 and "is not a web address" in answer.text
    assert "Bad page" in up.api.get("/bicrawl/sites?page=0").text
    assert "Bad pair" in up.api.post("/bicrawl/mark", data={"pair": 2**63, "correct": 1}, headers=OWN_PAGE).text
    assert up.api.get("/bicrawl/pairs", params={"q": "(\0%", "cursor": 10**30}).ok


def test_pages_inside_airflow_show_growth_and_search_the_pairs(up, mined, page):
    markup = '<script>alert(1)</script> <img src="x"> ភាសាខ្មែរ'
    mined.execute("UPDATE sentence_pairs SET tgt = %(text)s WHERE src = '绿茶的制作'", text=markup)
    mined.execute("UPDATE pages SET url = 'javascript:alert(1)' WHERE url = 'http://tea-museum.test/en/0.html'")
    page.goto("/")
    page.get_by_role("link", name="Corpus").click()
    frame = page.frame_locator("iframe")
    assert frame.locator("#size").inner_text() == str(len(up.expected))
    assert f": {len(up.expected)} pairs" in frame.locator("svg g title").last.text_content()
    frame.get_by_role("link", name="Pairs").click()
    frame.get_by_label("Text in either language").fill("绿茶的制作")
    frame.get_by_role("button", name="Search").click()
    assert frame.locator("mark").inner_text() == "绿茶的制作"
    assert frame.locator("p[lang=en]").inner_text() == markup
    with page.context.expect_page() as opened:
        frame.locator("tbody a").click()  # the only link
    opened.value.wait_for_url("http://tea-museum.test/zh/0.html")
    page.reload()
    assert frame.locator("mark").inner_text() == "绿茶的制作"


def test_sites_page_adds_seeds_overrules_verdicts_and_turns_pages(mined, page):
    page.reload()
    assert "no translations" in page.get_by_role("row", name="blog.test").inner_text()
    for button, verdict in (("Crawl", "bilingual"), ("Blacklist", "blacklisted")):
        page.get_by_role("row", name="blog.test").get_by_role("button", name=button).click()
        page.locator(f"tr:has-text('blog.test') .{verdict}").wait_for()
        assert mined.value("SELECT verdict FROM sites WHERE name = 'blog.test'") == verdict
    page.get_by_label("Seeds").fill("\n".join(f"site{n:02}.test" for n in range(60)))
    page.get_by_role("button", name="Add seeds").click()
    assert "Added 60 seeds" in page.get_by_role("status").inner_text()
    page.goto("/bicrawl/sites?verdict=probing")
    page.get_by_role("link", name="Next").click()
    page.get_by_text("Page 2").wait_for()
    assert page.locator("td.name").all_inner_texts() == [f"site{n}.test" for n in range(50, 60)]


def test_review_marks_pairs_from_the_keyboard(up, mined, page):
    page.goto("/bicrawl/review")
    shown = []
    for key in "rwwu":
        shown.append(page.inner_text("#src"))
        with page.expect_navigation():
            page.keyboard.press(key)
    assert page.inner_text("#src") == shown[2]
    assert re.fullmatch(r"50.0% \(95% interval .*; 2 reviewed\)", page.inner_text("#precision"))
    assert [src for src, *_ in up.expected - exported("--home", up.home)] == [shown[1]]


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
