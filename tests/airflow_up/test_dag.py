"""The DAG: how a night starts, pauses, fails and tells of its changes."""

import gzip
import json
import re
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from conftest import bicrawl
from deployed import exported, until
from stories import story

from airflow_up import BILINGUAL, OWN_PAGE, PROXY_PASSWORD, SETTINGS, press, states
from bicrawl_lib.airflow import DAG_ID
from bicrawl_lib.demo import web as sample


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
    assert "crawl failed" in bicrawl("status", "--check", "--home", up.home, check=False).stderr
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
    assert page.inner_text("#state").startswith(("Stopping", "Not crawling"))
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
