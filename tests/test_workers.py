"""The deployment of docker-compose.yaml, with its commands and settings but on loopback: Redis and two workers."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest
import yaml
from conftest import bicrawl, needs
from deployed import PATIENCE, Client, Command, alive, environment, exported, free_port, until
from server import Web

from bicrawl_lib.demo import web as sample
from bicrawl_lib.store.database import Database

ROOT = Path(__file__).parents[1]
SECRETS = {name: secrets.token_hex(16) for name in ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "BICRAWL_SECRET")}
SEEDS = ["tea-museum.test", "city-news.test", "https://reader.test/"]
SETTINGS = """
schedule = "off"
crawlers = 2
delay = 0
word_list = "words.tsv"
[sites."reader.test"]
extra_ca = "ca.pem"
[sites."city-news.test"]
skip = 'id=310'
"""


def compose(**variables):
    needs(shutil.which("docker-compose"), "docker-compose")
    with tempfile.NamedTemporaryFile() as empty:  # instead of the user's own .env
        command = ["docker-compose", "--env-file", empty.name, "config"]
        return subprocess.run(command, cwd=ROOT, env=environment(**variables), capture_output=True, text=True)


def test_compose_file_has_no_default_password_and_publishes_only_on_loopback():
    for missing in SECRETS:
        done = compose(**SECRETS | {missing: ""})
        assert done.returncode and missing in done.stderr
    assert compose(**SECRETS).returncode == 0
    services = yaml.safe_load((ROOT / "docker-compose.yaml").read_text())["services"]
    assert all("healthcheck" in service for service in services.values())
    assert {port.split(":")[0] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}


class WatchedWeb(Web):
    """The sample web. It notes two requests at once to one host, and can hold one back."""

    def __init__(self):
        super().__init__(tls=True)
        self.pages, self.open, self.overlaps = sample.pages(), Counter(), []
        self.hold, self.holding, self.release = None, threading.Event(), threading.Event()
        for url in self.pages:
            self.add(url.replace("http://reader", "https://reader"), self.answer)

    def answer(self, request):
        host = urlsplit(request.url).netloc
        self.open[host] += 1
        if self.open[host] > 1:
            self.overlaps.append(request.url)
        if request.url == self.hold and not self.holding.is_set():
            self.holding.set()
            self.release.wait(PATIENCE)
        time.sleep(0.02)
        self.open[host] -= 1
        return self.pages[request.url.replace("https:", "http:")].replace("http://reader", "https://reader")


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, postgres):
    needs(find_spec("celery") and shutil.which("redis-server") and shutil.which("curl"), "Celery, Redis and curl")
    folder, port, redis_port = tmp_path_factory.mktemp("deployment"), free_port(), free_port()
    with ExitStack() as stack:
        web = stack.enter_context(WatchedWeb())
        with Database(postgres) as server:
            server.execute("CREATE DATABASE deployed")
        database = postgres.replace("@/postgres?", f":{SECRETS['POSTGRES_PASSWORD']}@/deployed?")
        text = compose(**SECRETS, BICRAWL_PROXY=web.proxy, BICRAWL_SLOTS="1").stdout
        text = re.sub(r"postgresql://\S+", database, text).replace("redis:6379", f"127.0.0.1:{redis_port}")
        text = text.replace("airflow:8080", "127.0.0.1:8080").replace("0.0.0.0", "127.0.0.1")
        services = yaml.safe_load(re.sub(r"\b8080\b", str(port), text).replace("$$", "$"))["services"]

        def variables(name, **more):
            path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            return environment(**services[name]["environment"], PATH=path, **more)

        def healthy(name):
            test = services[name]["healthcheck"]["test"]
            command = test if isinstance(test, str) else test[-1]
            return subprocess.run(command, shell=True, env=variables(name), capture_output=True).returncode == 0

        def start(name, home, **more):
            program, *args = services[name]["command"]
            assert program == "bicrawl"
            env = variables(name, BICRAWL_HOME=str(folder / home), **more)
            return stack.enter_context(Command(args, folder / f"{home}.log", env))

        *shell, script = services["redis"]["command"]
        command = [*shell, f"{script} --bind 127.0.0.1 --port {redis_port} --logfile redis.log"]
        redis = subprocess.Popen(command, env=variables("redis"), cwd=folder, start_new_session=True)
        stack.callback(lambda: (os.killpg(redis.pid, signal.SIGKILL), redis.wait()))
        until(lambda: (log := folder / "redis.log").exists() and "Ready to accept" in log.read_text(), "Redis")

        for home in (folder / "home", folder / "alone"):
            home.mkdir()
            (home / "bicrawl.toml").write_text(SETTINGS)
            (home / "words.tsv").write_text("茶壶\tteapot\n", encoding="utf-8")
            shutil.copy(web.ca_file, home / "ca.pem")
        # The only difference from the compose file: a dead worker is noticed sooner.
        timeout = "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT"
        up = start("airflow", "home", **{timeout: "15", f"{timeout}_DETECTION_INTERVAL": "1"})
        bicrawl("run", *SEEDS, "--home", folder / "alone", "--proxy", web.proxy, env=environment())
        until(lambda: healthy("airflow") or up.process.poll() is not None, "Airflow's health check")
        up.says("Ctrl-C")
        workers = [start("worker", f"worker{n}") for n in range(2)]
        for worker in workers:
            worker.says("Working for")
        until(lambda: healthy("worker"), "a worker's health check")
        api = Client(f"http://127.0.0.1:{port}", folder / "home")
        yield SimpleNamespace(
            folder=folder, web=web, up=up, workers=workers, api=api, variables=variables, database=database, port=port
        )


def test_workers_mine_a_single_processs_corpus_though_one_is_killed_in_mid_task(deployment):
    web, api = deployment.web, deployment.api
    web.hold = "http://tea-museum.test/zh/2.html"
    before = api.trigger(seeds=SEEDS)
    assert web.holding.wait(PATIENCE)

    def the_one_at_work():
        crawls = api.tasks(api.runs()[before], "crawl")
        return sorted(task["state"] or "" for task in crawls) == ["running", "success"] and crawls

    held = next(task for task in until(the_one_at_work, "the other bucket") if task["state"] == "running")
    until(lambda: "has made" in api.log(held), "a line in the log of a task that still runs")
    (victim,) = [worker for worker in deployment.workers if held["pid"] in [p.pid for p in worker.family]]
    for process in victim.family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    deployment.workers.remove(victim)
    web.release.set()

    runs = api.chain(before)
    assert {run["state"] for run in runs} == {"success"}
    expected = exported("--home", deployment.folder / "alone")
    assert len(expected) > 30 and any(url.startswith("https://reader.test/") for url in web.urls)
    assert exported("--home", deployment.folder / "home", "--database", deployment.database) == expected
    assert not web.overlaps and not [url for url in web.urls if "id=310" in url]
    (retried,) = [task for task in api.tasks(runs[0], "crawl") if task["map_index"] == held["map_index"]]
    assert retried["try_number"] == 2
    assert f"{retried['rendered_map_index']}, crawl: " in api.log(retried)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("BICRAWL_SECRET", "another secret of some length", "BICRAWL_SECRET is not the deployment's"),
        ("BICRAWL_PROXY", "", "Give this worker BICRAWL_PROXY"),
        ("BICRAWL_BROKER", "", "A worker needs BICRAWL_BROKER"),
        ("BICRAWL_BROKER", "127.0.0.1", "should look like redis://"),
        ("BICRAWL_API", "http://127.0.0.1:{web}", "Airflow does not answer at"),
    ],
)
def test_a_worker_that_is_set_up_wrongly_says_so_in_one_line(deployment, tmp_path, name, value, message):
    env = deployment.variables("worker") | {name: value.format(web=deployment.web.port)}
    done = bicrawl("worker", "--home", tmp_path, env=env, check=False, timeout=PATIENCE)
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1


def test_no_secret_is_in_a_log_or_on_a_command_line_and_workers_open_no_port(deployment):
    commands = [deployment.up, *deployment.workers]
    public = [log.read_text(errors="replace") for log in deployment.folder.rglob("*.log")]
    for process in (process for command in commands for process in command.family):
        with suppress(psutil.NoSuchProcess):
            public += process.cmdline()
    assert not [secret for secret in SECRETS.values() if secret in " ".join(public)]
    assert set().union(*(command.listening() for command in commands)) == {("127.0.0.1", deployment.port)}


def test_ctrl_c_and_sigterm_leave_nothing_running(deployment):
    for command, number in ((deployment.workers[0], signal.SIGTERM), (deployment.up, signal.SIGINT)):
        family = command.family
        os.killpg(command.process.pid, number)
        assert command.process.wait(PATIENCE) == 0
        assert len(family) > 2 and not alive(family)
