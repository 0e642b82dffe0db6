"""The manual's DAG file in a plain Airflow, on a PostgreSQL that is reached over TCP with a password.

CI also runs this on the oldest Airflow, and with AUTH_MANAGER=fab on the newest, so it is kept short.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import psycopg
from deployed import Client, Command, environment, free_port, until

from bicrawl_lib import __version__
from bicrawl_lib.airflow.dag_corpus import SOURCE
from bicrawl_lib.shared_settings import from_others
from bicrawl_lib.store import embedded
from bicrawl_lib.store.database import Database

AIRFLOW = [sys.executable, "-P", "-m", "airflow"]
PASSWORD = "p@ss/w:rd %"
OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}
FAB = os.environ.get("AUTH_MANAGER") == "fab"
SECOND = """# airflow
from pathlib import Path
from bicrawl_lib import make_dag

make_dag("chinese", conn_id="chinese_db", pair=["zh-en", "km-en"], schedule=None, pool="default_pool", tags=["text"],
         delta="deltas", delay=0, crawlers=1, word_list="words.tsv", is_paused_upon_creation=False,
         on_success_callback=lambda context: Path(__file__).with_name("called").touch())
"""
FAULTY = 'from bicrawl_lib import make_dag  # airflow\nmake_dag("faulty", conn_id="x", dellay=2)'
# One process, since Airflow takes seconds to start. It sets up Airflow's database, and runs each DAG once.
SCRIPT = """
import sys
from airflow.__main__ import main

for words in (["db", "migrate"], ["dags", "reserialize"], *{commands}):
    sys.argv[1:] = words
    try:
        main()
    except SystemExit as end:
        assert not end.code or words[1] == "reserialize"
"""


def fab_users():
    """The commands that make an admin, and Dara, who may edit and run the Khmer corpus and only read the Chinese."""
    rights = [
        ("DAG:khmer_corpus", "can_read", "can_edit"),
        ("DAG Run:khmer_corpus", "can_create"),
        ("DAG:chinese", "can_read"),
    ]
    commands = [["fab-db", "migrate"], ["sync-perm", "--include-dags"], ["roles", "create", "dara", "guest"]]
    commands += [["roles", "add-perms", "dara", "-r", resource, "-a", *actions] for resource, *actions in rights]
    commands += [["roles", "add-perms", "guest", "-r", "DAG:khmer_corpus", "-a", "can_read"]]
    for name, role in (("admin", "Admin"), ("dara", "dara"), ("guest", "guest")):
        commands += [
            ["users", "create", *f"-u {name} -p {name} -f {name} -l {name} -e {name}@a.test -r {role}".split()]
        ]
    return commands


def check_each_dags_rights(url, folder):
    dara, guest = (Client(url, folder, name) for name in ("dara", "guest"))
    assert "corpus=chinese" in dara.get("/bicrawl/?corpus=khmer_corpus").text
    assert "chinese" not in guest.get("/bicrawl/").text
    for page in ("", "sites", "files", "pairs?q=tea", "review", "download", "export", "releases", "settings"):
        answers = (user.get(f"/bicrawl/{page}", params={"corpus": "chinese"}) for user in (dara, guest))
        assert [answer.status_code for answer in answers] == [200, 403], page
    form = {"delay": "3", "seeds": "b.test", "name": "lo-en", "action": "add"}
    for action in ("settings", "language-pairs", "start", "stop"):
        tries = ((dara, "chinese"), (guest, "khmer_corpus"), (dara, "khmer_corpus"))
        answers = [user.post(f"/bicrawl/{action}?corpus={one}", data=form, headers=OWN_PAGE) for user, one in tries]
        assert [answer.status_code for answer in answers] == [403, 403, 200], action
    assert "lo-en" in guest.get("/bicrawl/settings").text
    assert "lo-en" not in dara.get("/bicrawl/settings?corpus=chinese").text.replace("like lo-en", "")


def postgres_over_tcp(folder, port):
    (folder / "password").write_text(PASSWORD)
    options = ["-U", "crawler", "-A", "scram-sha-256", "--pwfile", folder / "password", *embedded.INITDB_OPTIONS]
    subprocess.run([*embedded._as_ordinary_user("initdb"), *options, folder / "data"], check=True, capture_output=True)
    args = ["-D", folder / "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
    return Command(args, folder / "postgres.log", environment(), embedded._as_ordinary_user("postgres"))


def test_the_manuals_dag_and_a_second_corpus_run_and_show_their_pages(tmp_path, sample_web):
    dags, port, api_port = tmp_path / "airflow/dags", free_port(), free_port()
    dags.mkdir(parents=True)
    [example] = re.findall(r"(?s)```py\n(.*?)```", (Path(__file__).parents[1] / "docs/airflow.md").read_text())
    assert len(example.splitlines()) <= 10
    for name, text in {"khmer.py": example, "chinese.py": SECOND, "faulty.py": FAULTY, "words.tsv": "茶\ttea"}.items():
        (dags / name).write_text(text, encoding="utf-8")
    server = f"postgresql://crawler:{quote(PASSWORD, safe='')}@127.0.0.1:{port}"
    env = environment(
        AIRFLOW_HOME=str(dags.parent),
        AIRFLOW__CORE__LOAD_EXAMPLES="false",
        AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE=str(dags.parent / "passwords.json"),
        AIRFLOW_CONN_KHMER_DB=f"{server}/khmer?sslmode=disable&cursor=dictcursor",
        AIRFLOW_CONN_CHINESE_DB=f"{server}/chinese",
        BICRAWL_PROXY=sample_web.proxy,
        BICRAWL_DELAY="0",
    )
    if FAB:
        env["AIRFLOW__CORE__AUTH_MANAGER"] = "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager"
        (dags.parent / "passwords.json").write_text(json.dumps({name: name for name in ("admin", "dara", "guest")}))
    conf = ["--conf", json.dumps({"seeds": ["tea-museum.test"], "rounds": 1})]
    with postgres_over_tcp(tmp_path, port) as postgres:
        postgres.says("ready to accept")
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            for name in ("khmer", "chinese"):
                connection.execute(f"CREATE DATABASE {name}")
        commands = [["dags", "test", name, *conf] for name in ("khmer_corpus", "chinese")]
        script = SCRIPT.format(commands=commands + (fab_users() if FAB else []))
        with Command(["-c", script], tmp_path / "runs.log", env, [sys.executable]) as runs:
            until(lambda: runs.process.poll() is not None or "up_for_retry" in runs.log.read_text(), "the runs")
            assert runs.process.poll() == 0, runs.log.read_text()[-6000:]
        with Database(f"{server}/chinese") as chinese, Database(f"{server}/khmer") as khmer:
            size = chinese.value("SELECT count(*) FROM corpus WHERE pair = 'zh-en'")
            assert size > 20 and khmer.rows("SELECT pair, pairs FROM site_yield WHERE requests > 0") == [("km-en", 0)]
        assert any("you@example.org" in visit.headers["user-agent"] for visit in sample_web.log)
        assert (dags / "called").exists() and (dags / "deltas/zh-en.000001-000001.jsonl.gz").exists()

        args = ["api-server", "--host", "127.0.0.1", "--port", api_port, "--workers", 1, "--apps", "core"]
        with Command(args, tmp_path / "api.log", env, AIRFLOW) as api_server:
            until(lambda: api_server.listening() or api_server.process.poll() is not None, "the API server")
            api = Client(f"http://127.0.0.1:{api_port}", tmp_path, dag_id="khmer_corpus")
            assert "Did you mean delay?" in api.get("/api/v2/importErrors").text
            [event] = api.get("/api/v2/assets/events").json()["asset_events"]
            assert event["extra"]["pairs"] == {"zh-en": size, "km-en": 0}
            assert {tag["name"] for tag in api.get("/api/v2/dags/chinese").json()["tags"]} > {"text"}

            overview = api.get("/bicrawl?corpus=chinese").text
            assert f'id="size">{size}<' in overview and "corpus=chinese&amp;pair=km-en" in overview
            assert 'id="size">0<' in api.get("/bicrawl/?corpus=chinese&pair=km-en").text
            assert "<mark>" in api.get("/bicrawl/pairs?corpus=chinese&q=綠茶").text
            assert len(api.get("/bicrawl/export?corpus=chinese").text.splitlines()) == size

            form = {"contact": "us@example.org", "delay": "0", "was_delay": "0"}
            assert "Saved. It" in api.post("/bicrawl/settings?corpus=chinese", data=form, headers=OWN_PAGE).text
            assert "us@example.org" not in api.get("/bicrawl/settings?corpus=khmer_corpus").text
            with Database(f"{server}/chinese") as chinese:  # as the next task sees it
                assert from_others(chinese, SOURCE) == {"contact": "us@example.org"}

            with Database(f"{server}/khmer") as khmer:
                khmer.execute("UPDATE deployment SET version = '0.1.0'")
            assert "has not begun" in api.get("/bicrawl/?corpus=khmer_corpus").text
            started = api.post("/bicrawl/start?corpus=khmer_corpus", data={"seeds": "a.test"}, headers=OWN_PAGE)
            assert "Starting" in started.text and api.runs()[-1]["conf"] == {"seeds": ["a.test"]}
            with Database(f"{server}/khmer") as khmer:
                khmer.execute("UPDATE deployment SET version = %(version)s", version=__version__)
            if FAB:
                check_each_dags_rights(api.url, tmp_path)
