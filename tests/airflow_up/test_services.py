"""The command and its processes. The last test kills them, so this file has to come last."""

import os
import signal

from conftest import bicrawl
from deployed import alive, until

from airflow_up import PROXY_PASSWORD
from bicrawl_lib.airflow import DAG_ID, config, expiry
from bicrawl_lib.settings import load
from bicrawl_lib.store.database import Database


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


def test_old_history_and_deltas_expire_and_nothing_else_does(up, db):
    old = {run["dag_run_id"] for run in up.api.runs() or up.api.run()}
    with Database(config.airflow_database(db.url).render_as_string(hide_password=False)) as airflow:
        for table, column in {"dag_run": "start_date", "task_instance": "start_date", "log": "dttm"}.items():
            airflow.execute(f"UPDATE public.{table} SET {column} = {column} - interval '100 days'")
    db.execute("INSERT INTO rounds (id, crawlers, closed_at) VALUES (50, 1, now() - interval '40 days')")
    db.execute("DELETE FROM rounds WHERE id < 50")
    kept = ["notes.txt", "km-en.000001-000050.jsonl.gz", "zh-en.000051-000051.jsonl.gz"]
    (folder := up.home / "deltas").mkdir(exist_ok=True)
    for name in (*kept, "zh-en.000001-000050.jsonl.gz"):
        (folder / name).touch()
    (new,) = up.api.run()
    assert sorted(path.name for path in folder.iterdir()) == sorted(kept)
    expiry.expire_history(config.Config(load(up.home), db.url, up.url), load(up.home))
    left = {run["dag_run_id"] for run in up.api.runs()}
    assert new["dag_run_id"] in left and len(left & old) < min(len(old), 2)  # Airflow keeps its last scheduled one
    assert up.api.tasks(new, "begin") and "Airflow's history" in bicrawl("status", "--home", up.home).stdout


def test_kill_9_in_mid_task_leaves_nothing_running(up, db):
    up.web.add("http://slow.test/robots.txt", lambda request: request.hang())
    up.api.trigger(seeds=["http://slow.test/"])
    until(lambda: up.web.log, "the crawl")
    # This test is itself a user of the home's PostgreSQL, which therefore stays.
    family = [p for p in alive(up.command.family) if p.name() != "postgres" and "watcher.py" not in str(p.cmdline())]
    assert len(family) > 5
    os.kill(up.command.process.pid, signal.SIGKILL)
    until(lambda: not alive(family), "every process to end")
