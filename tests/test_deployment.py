"""What `bicrawl up` does before and beside Airflow."""

import os
import socket
import subprocess
import sys
import time

import pytest
from conftest import bicrawl
from deployed import free_port

from bicrawl_lib.airflow import expiry, home_copy, machine_settings, up
from bicrawl_lib.airflow.chart import HEIGHT, MOST_LABELS, MOST_STEPS, Step, chart
from bicrawl_lib.airflow.config import Config
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.settings import load


def test_a_task_gets_the_homes_settings_and_files_through_the_database(home, tmp_path, monkeypatch):
    (tmp_path / "elsewhere.pem").write_text("certificate")
    home.configure(
        f"""word_list = "words.csv"\nblacklist_expiry = "400d"\ntimeout = "1.5s"
            [sites."a.test"]\nextra_ca = '{tmp_path / "elsewhere.pem"}'\ntranslation = ['/zh/', '/en/']"""
    )
    (home.path / "words.csv").write_text("茶,tea", encoding="utf-8")
    home_copy.publish(home.db, home.settings, "check")
    assert home.web.proxy not in (stored := str(home.db.rows("TABLE deployment"))) and home.database not in stored

    worker = Config(load(tmp_path / "worker", proxy="http://own.test:3128"), home.database)
    worker.write_local(worker.settings)
    monkeypatch.setenv("AIRFLOW_HOME", str(worker.folder))
    copy = home_copy.load(home.db)
    assert copy.proxy == "http://own.test:3128" and copy.home.is_relative_to(tmp_path / "worker")
    assert (copy.home / copy.word_list).read_text(encoding="utf-8") == "茶,tea" and copy.word_list.suffix == ".csv"
    assert (copy.home / copy.sites["a.test"].extra_ca).read_text() == "certificate"
    own = {"database": True, "proxy": True, "word_list": True, "sites": {"a.test": {"extra_ca"}}}
    assert copy.model_dump(exclude=own) == home.settings.model_dump(exclude=own)

    (home.path / "words.csv").write_text("水,water", encoding="utf-8")
    home_copy.publish(home.db, home.settings, "check")
    assert (copy.home / home_copy.load(home.db).word_list).read_text(encoding="utf-8") == "水,water"
    assert machine_settings.read().schedule == "0 1 * * *"


def test_a_worker_refuses_a_database_without_a_deployment_or_of_another_version(home):
    with pytest.raises(BicrawlError, match="has no deployment"):
        home_copy.published(home.db, home.web.proxy)
    home_copy.publish(home.db, home.settings, "check")
    home.db.execute("UPDATE deployment SET version = '0.0.1'")
    with pytest.raises(BicrawlError, match=r"runs bicrawl 0\.0\.1"):
        home_copy.published(home.db, home.web.proxy)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('schedule = "0 0 31 2 *"', "is not a cron schedule"),
        ('timezone = "Asia"', "is not a time zone"),
        ('window = "all night"', "is not a length of time"),
        ('word_list = "missing.tsv"', "Bad setting word_list: there is no file"),
    ],
)
def test_up_names_a_bad_setting(home, toml, message):
    done = home.configure(toml).cli("up", check=False, timeout=120)
    assert done.returncode == 1 and message in done.stderr.splitlines()[-1]


def test_up_names_a_port_that_is_taken(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = home.cli("up", "--port", taken.getsockname()[1], check=False, timeout=120)
    assert done.returncode == 1 and "Choose another --port" in done.stderr


def test_homes_that_start_at_once_get_different_ports(monkeypatch):
    monkeypatch.setattr(up, "DEFAULT_PORT", first := free_port())
    with up.free_port("127.0.0.1", None) as one, up.free_port("127.0.0.1", None) as other:
        assert first == one < other


def test_up_refuses_a_short_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("BICRAWL_SECRET", "short")
    assert "fewer than 16 characters" in bicrawl("up", "--home", tmp_path, check=False, timeout=120).stderr


def test_airflow_cfg_outranks_the_tuning_but_not_what_ties_airflow_to_the_home(tmp_path):
    setup = Config(load(tmp_path), "postgresql://me@db.test/corpus")
    setup.own_file.write_text("[core]\nSimple_Auth_Manager_Users = ann:admin\nparallelism = 9\ndags_folder = /x")
    assert setup.write_passwords() == ["ann"] and setup.overruled() == ["core.dags_folder"]
    assert {"AIRFLOW__CORE__PARALLELISM", "AIRFLOW__CORE__DAGS_FOLDER"} & setup.environment().keys() == {
        "AIRFLOW__CORE__DAGS_FOLDER"
    }
    setup.own_file.write_text("parallelism = 9")
    with pytest.raises(BicrawlError, match="no section headers"):
        setup.environment()


LOGINS = """
import os
from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser as User
from bicrawl_lib.airflow.logins import EndingLogins

logins = EndingLogins()
tokens = [logins.serialize_user(User(username=name, role="admin")) for name in ("kept", "demoted", "removed")]
os.environ["AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS"] = "kept:admin,demoted:viewer"
for token in tokens:
    try:
        print("in:", logins.deserialize_user(token).username)
    except (KeyError, ValueError):
        pass
"""


def test_a_login_ends_when_its_user_is_demoted_or_removed(tmp_path):
    setup = Config(load(tmp_path), "postgresql://me@db.test/corpus")
    setup.own_file.write_text("[core]\nsimple_auth_manager_users = kept:admin,demoted:admin,removed:admin")
    setup.write_passwords()
    done = subprocess.run([sys.executable, "-c", LOGINS], env=setup.environment(), capture_output=True, text=True)
    assert [line for line in done.stdout.splitlines() if line.startswith("in:")] == ["in: kept"], done.stderr


@pytest.mark.parametrize("sizes", [[0], [1], [5, 43, 40], range(0, 7_000_000, 10_000)])
def test_the_chart_holds_the_latest_steps_under_its_top_line(sizes):
    drawn = chart([Step(str(size), size // 2, size) for size in sizes])
    assert [point.step.pairs for point in drawn.points] == list(sizes)[-MOST_STEPS:]
    assert all(0 <= point.y <= HEIGHT for point in drawn.points) and drawn.grid[-1][1] >= max(sizes)
    assert drawn.points[-1].labelled and sum(point.labelled for point in drawn.points) <= MOST_LABELS


@pytest.mark.parametrize(("keep", "gone"), [("90d", [100]), ("1s", [100, 10]), ("99999d", [])])
def test_old_logs_expire_and_a_services_log_is_cut(tmp_path, monkeypatch, keep, gone):
    monkeypatch.setattr(expiry, "LONGEST_LOG_BYTES", 3)
    logs = {days: tmp_path / f"dag/run{days}/task/1.log" for days in (100, 10, 1)} | {200: tmp_path / "scheduler.log"}
    for days, path in logs.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("line")
        os.utime(path, (time.time() - 86400 * days,) * 2)
    expiry.expire_logs(tmp_path, load(tmp_path, keep_history=keep))
    assert [days for days, path in logs.items() if not path.exists()] == gone
    assert len(list((tmp_path / "dag").iterdir())) == 3 - len(gone)
    assert (logs[200].read_text(), (tmp_path / "scheduler.previous.log").read_text()) == ("", "line")
