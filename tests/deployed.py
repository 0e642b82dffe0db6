"""Runs `bicrawl up` and `bicrawl worker` as a user does, and talks to Airflow as a logged-in user."""

import json
import os
import re
import socket
import subprocess
import threading
import time
from contextlib import suppress

import psutil
import requests
from conftest import BICRAWL, bicrawl

from bicrawl_lib.airflow import DAG_ID

# Generous, since other tests may have both cores.
PATIENCE = 150


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def environment(**variables):
    """For fixtures that outlive a test, and so start before its environment is cleaned."""
    ours = re.compile(r"BICRAWL_|AIRFLOW|\w+_proxy$", re.I)
    return {name: value for name, value in os.environ.items() if not ours.match(name)} | variables


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def exported(*options):
    """The corpus, as far as it doesn't depend on when it was crawled."""
    lines = bicrawl("export", "sentences", "--format", "jsonl", *options, env=environment()).stdout.splitlines()
    return {tuple(row[key] for key in ("src", "tgt", "src_url", "tgt_url")) for row in map(json.loads, lines)}


class Relay:
    """Passes connections on to a port of this machine. Stopped, it is a proxy that has gone down."""

    def __init__(self, target):
        self._target, self._sockets, self.port = target, [], free_port()

    def start(self):
        if not self._sockets:
            self._sockets = [socket.create_server(("127.0.0.1", self.port))]
            threading.Thread(target=self._accept, args=self._sockets[:1], daemon=True).start()
        return self

    def stop(self):
        sockets, self._sockets = self._sockets, []
        for one in sockets:
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def _accept(self, server):
        with suppress(OSError):
            while True:
                ends = server.accept()[0], socket.create_connection(("127.0.0.1", self._target))
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    @staticmethod
    def _pass_on(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


class Command:
    """A bicrawl command in the background."""

    def __init__(self, args, log, env, program=BICRAWL):
        self.log = log
        with log.open("w") as out:
            command = [*program, *map(str, args)]
            self.process = subprocess.Popen(command, stdout=out, stderr=out, env=env, start_new_session=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(PATIENCE)

    def says(self, text):
        until(lambda: text in self.log.read_text() or self.process.poll() is not None, repr(text))
        assert text in self.log.read_text()

    @property
    def family(self):
        own = psutil.Process(self.process.pid)
        return [own, *own.children(recursive=True)]

    def listening(self):
        addresses = set()
        for process in self.family:
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):  # a task hides from its own user
                addresses |= {tuple(c.laddr) for c in process.net_connections() if c.status == psutil.CONN_LISTEN}
        return addresses


class Client(requests.Session):
    def __init__(self, url, home=None, user="admin", dag_id=DAG_ID):
        super().__init__()
        self.url, self.trust_env = url, False
        self._runs = f"/api/v2/dags/{dag_id}/dagRuns"
        if home:
            self.password = json.loads((home / "airflow/passwords.json").read_text())[user]
            token = self.post("/auth/token", json={"username": user, "password": self.password}).json()["access_token"]
            self.headers["Authorization"] = f"Bearer {token}"

    def request(self, method, url, **options):
        return super().request(method, self.url + url, timeout=PATIENCE, **options)

    def runs(self):
        return self.get(self._runs, params={"order_by": "id", "limit": 100}).json()["dag_runs"]

    def trigger(self, **conf):
        """Returns how many runs there were before."""
        before = len(self.runs())
        self.post(self._runs, json={"logical_date": None, "conf": conf}).raise_for_status()
        return before

    def chain(self, before):
        """The runs that follow the first `before`, once all have ended."""

        def ended():
            runs = self.runs()[before:]
            return all(run["state"] in ("success", "failed") for run in runs) and runs

        return until(ended, "the chain's end")

    def run(self, **conf):
        return self.chain(self.trigger(**conf))

    def tasks(self, run, name):
        found = self.get(f"{self._runs}/{run['dag_run_id']}/taskInstances", params={"task_id": name})
        return found.json()["task_instances"]

    def log(self, task):
        path = f"{self._runs}/{task['dag_run_id']}/taskInstances/{task['task_id']}/logs/{task['try_number']}"
        return self.get(path, params={"map_index": task["map_index"]}).text
