"""The command and its processes. The last test kills them, so this file has to come last."""

import os
import signal

from conftest import bicrawl
from deployed import alive, until

from airflow_up import PROXY_PASSWORD
from bicrawl_lib.airflow import DAG_ID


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
