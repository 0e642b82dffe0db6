"""The views, and the commands and functions that read them."""

import io
import json
import re
import shutil
import signal
import subprocess
import uuid
from pathlib import Path

import pandas as pd
import psycopg
import pytest
from conftest import BICRAWL, bicrawl
from planted import attempt, command, refusal
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy.exc import ProgrammingError

from bicrawl_lib.demo import web as sample
from bicrawl_lib.home import open_home
from bicrawl_lib.reports import psql, status
from bicrawl_lib.settings import load
from bicrawl_lib.store import views
from bicrawl_lib.store.database import Database

RELEASED_KEYS = """pair now pairs added_last_day machine_translated_pairs marked_wrong precision round round_started_at
    round_closed_at last_closed_at running sites site_examples needs_rendering links_due asked_sites unreachable_sites
    database_bytes free_bytes problems"""


def test_the_views_add_up_to_what_the_tables_hold(crawled, web):
    crawled.wait(days=2)
    web.add(
        "http://tea-museum.test/zh/1.html",
        sample.page([*sample.stories()[1].zh[:-1], "今天下午有一场关于陶瓷历史的讲座，欢迎大家参加。"]),
    )
    db = crawled.run(refresh=True).db
    days = views.growth_by_day(db, "zh-en")
    assert len(days) == 2
    assert days[-1].retired > 0
    assert days[-1].pairs == views.growth_by_round(db, "zh-en")[-1].pairs == len(crawled.pairs)
    counted = dict(db.rows("SELECT site, count(*) FROM corpus GROUP BY 1"))
    assert {row.site: row.pairs for row in views.site_yield(db, "zh-en", verdict="bilingual")} == counted
    funnel = {(row.stage, row.outcome): row for row in db.rows("TABLE funnel")}
    assert all(row.step for row in funnel.values())
    assert funnel["mine", "added"].kept
    assert not funnel["crawl", "no sitemap"].kept
    assert sum(row.links for row in db.rows("TABLE link_states")) == len(crawled.links)
    assert "no translations" in {row.site: row.evidence for row in db.rows("TABLE blacklisted_sites")}["blog.test"]
    fetched = sum(link.state == "fetched" for link in crawled.links.values())
    assert crawled.wait(days=100).db.rows("TABLE freshness") == [("over 90 days", fetched, fetched)]
    undocumented = """SELECT viewname FROM pg_views
                      WHERE schemaname = 'bicrawl' AND obj_description(viewname::text::regclass) IS NULL"""
    assert not db.column(undocumented)


def test_report_prints_tables_or_csv_and_crawled_text_stays_text(crawled):
    crawled.db.execute("UPDATE blacklist SET evidence = %(text)s", text="=1+1 [bold]\x1b[2J")
    printed = command(crawled, "report").stdout
    assert all(part in printed for part in ("tea-museum.test", "█", "=1+1 [bold] [2J", "Not measured"))
    sites = pd.read_csv(io.StringIO(command(crawled, "report", "site_yield", "--format", "csv").stdout))
    assert sites.pairs.sum() == len(crawled.pairs)
    assert "'=1+1" in command(crawled, "report", "blacklisted_sites", "--format", "csv").stdout


def test_an_empty_home_reports_that_nothing_has_run(home):
    assert not home.pairs
    assert "nothing yet" in command(home, "report").stdout
    assert command(home, "report", "--format", "csv").stdout.count("\n") == 1
    assert "No round has run" in command(home, "status").stdout
    assert "No round has run" in refusal(home, "status", "--check")


def test_status_and_its_check(crawled, web):
    facts = json.loads(command(crawled, "status", "--check", "--format", "json").stdout)
    assert (facts["pairs"], facts["running"], facts["problems"]) == (len(crawled.pairs), False, [])
    assert facts["sites"]["bilingual"] == list(crawled.verdicts.values()).count("bilingual")
    with crawled.db.lock("home", shared=True):
        assert json.loads(command(crawled, "status", "--format", "json").stdout)["running"]

    crawled.wait(days=3)
    assert "No round has ended for 3 days" in refusal(crawled, "status", "--check")
    assert attempt(crawled, "status", "--check", "--within", "8d").exit_code == 0
    for url in sample.pages():
        web.add(url, lambda request: request.reset())
        web.add(url.rpartition(".test")[0] + ".test/robots.txt", lambda request: request.reset())
    assert re.search("unreachable|No site answered|proxy", refusal(crawled.run(refresh=True), "status", "--check"))


def test_status_says_how_to_get_rendering(home, web, monkeypatch):
    monkeypatch.setenv("PATH", "")
    home.run(web.add("http://app.test/", '<div id="app"></div><script src="app.js"></script>'))
    for words in (["status"], ["explain", "app.test"]):
        printed = command(home, *words).stdout
        assert "needs rendering" in printed
        assert "Chromium" in printed


def test_the_embedded_database_is_open_to_psql_and_other_tools(tmp_path, monkeypatch):
    with subprocess.Popen([*BICRAWL, "sql", "--url", "--home", tmp_path], stderr=subprocess.PIPE) as homeless:
        assert b"no home" in homeless.stderr.read()
    with open_home(load(tmp_path), create=True) as (db, settings):
        full = shutil.disk_usage(tmp_path)._replace(free=10**8)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
        assert "disk is nearly full" in status.gather(db, settings, settings.window).problems[-1]
        assert "zh-en" in bicrawl("sql", "SELECT pair FROM language_pairs", "--home", tmp_path).stdout
        holder = subprocess.Popen([*BICRAWL, "sql", "--url", "--home", tmp_path], stdout=subprocess.PIPE, text=True)
        url = holder.stdout.readline().strip()
    with holder:
        try:
            with psycopg.connect(url) as tool:
                assert tool.execute("SELECT count(*) FROM corpus").fetchone() == (0,)
        finally:
            holder.send_signal(signal.SIGINT)
    assert holder.returncode == 0
    assert not (tmp_path / "postgres/data/postmaster.pid").exists()


def test_a_printed_url_has_no_password():
    url = psql.public_url("postgresql+psycopg://me:hunter2@db.test:5433/web?sslmode=require&password=hunter2")
    assert url == "postgresql://me@db.test:5433/web?sslmode=require&options=-csearch_path%3Dbicrawl"


def test_status_and_reports_show_each_language_pair(home, sample_web):
    home.configure(pair=["zh-en", "km-en"]).run(sample.SEED)
    facts = json.loads(command(home, "status", "--format", "json").stdout)
    assert [(one["pair"], one["pairs"]) for one in facts["by_pair"]] == [("zh-en", len(home.pairs)), ("km-en", 0)]
    assert facts["pairs"] == len(home.pairs) and "bilingual" not in facts["by_pair"][1]["sites"]
    assert "0 km-en pairs" in command(home, "status").stdout
    printed = command(home, "report").stdout
    assert "site_yield, zh-en" in printed and "precision, km-en" in printed
    sites = pd.read_csv(io.StringIO(command(home, "report", "site_yield", "--pair", "km-en", "--format", "csv").stdout))
    assert set(sites.pair) == {"km-en"} and not sites.pairs.any()
    told = command(home, "explain", "tea-museum.test/zh/1.html").stdout
    assert "zh-en: http://tea-museum.test/en/1.html" in told and "km-en: none" not in told
    assert "zh-en: bilingual" in told and "km-en: no translations" in told


def test_status_keeps_its_keys_and_serves_prometheus_under_the_documented_role(crawled):
    crawled.db.execute("UPDATE links SET doubt = 'missing', doubted_since = now() WHERE url ~ 'tea-museum.test/zh/'")
    docs = (Path(__file__).parents[1] / "docs/reports.md").read_text()
    role = f"reader_{uuid.uuid4().hex}"
    crawled.db.driver.execute(re.search(r"(?s)```sql\n(CREATE ROLE.*?)```", docs)[1].replace("dashboard", role))
    owners = json.loads(command(crawled, "status", "--format", "json").stdout)
    crawled.database = crawled.database.replace("//bicrawl@", f"//{role}@")
    with Database(crawled.database) as db, pytest.raises(ProgrammingError, match="permission denied"):
        db.value("SELECT src FROM corpus")

    facts = json.loads(command(crawled, "status", "--check", "--format", "json").stdout)
    assert facts.keys() >= set(RELEASED_KEYS.split())
    assert 0 < facts["space"]["stored pages"] < sum(facts["space"].values()) < facts["database_bytes"]
    assert all(facts[key] == owners[key] for key in facts.keys() - {"now", "database_bytes", "space"})
    assert re.search("Doubted +tea-museum.test: .* gone missing", command(crawled, "status").stdout)
    text = command(crawled, "status", "--format", "prometheus").stdout
    found = {(s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert found["bicrawl_pairs", "zh-en"] == len(crawled.pairs)
    assert found["bicrawl_sites", "zh-en", "bilingual"] == facts["sites"]["bilingual"]
    assert (found["bicrawl_sites_doubted",], found["bicrawl_problems",], found["bicrawl_running",]) == (1, 0, 0)
