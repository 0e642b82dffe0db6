"""Crawls a pack of the test web through Airflow and through `bicrawl run`, and prints the figures of both.

    uv run python -m benchmarks.dag ../shared/testweb/km-en.tar.xz

The pack's own scripts, which lie beside it, serve it and score the exports.
"""

import argparse
import importlib
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import requests

from bicrawl_lib.airflow import DAG_ID

BICRAWL = [sys.executable, "-m", "bicrawl_lib"]
LONGEST_SECONDS = 1800


@contextmanager
def airflow(home: Path, *options: str) -> Iterator[str]:
    """Yield the URL of a `bicrawl up` that runs only when it is triggered."""
    home.mkdir()
    (home / "bicrawl.toml").write_text('schedule = "off"\n')
    with subprocess.Popen([*BICRAWL, "up", "--home", home, *options], stderr=subprocess.PIPE, text=True) as up:
        try:
            for line in up.stderr or ():
                print(line, end="", file=sys.stderr)
                if found := re.search(r"is up at (\S+)/", line):
                    yield found[1]
                    return
            sys.exit("Airflow did not start.")
        finally:
            up.terminate()
            up.communicate()


def run_chain(url: str, home: Path, seeds: list[str]) -> int:
    """Trigger the DAG and wait for its last round's end. Returns its number of rounds."""
    password = json.loads((home / "airflow/passwords.json").read_bytes())["admin"]
    runs_url, deadline = f"{url}/api/v2/dags/{DAG_ID}/dagRuns", time.monotonic() + LONGEST_SECONDS
    with requests.Session() as api:
        api.trust_env = False
        token = api.post(f"{url}/auth/token", json={"username": "admin", "password": password}).json()["access_token"]
        api.headers["Authorization"] = f"Bearer {token}"
        api.post(runs_url, json={"logical_date": None, "conf": {"seeds": seeds}}).raise_for_status()
        while time.monotonic() < deadline:
            states = [run["state"] for run in api.get(runs_url, params={"limit": 100}).json()["dag_runs"]]
            if set(states) == {"success"}:
                return len(states)
            if "failed" in states:
                sys.exit("A round failed.")
            time.sleep(0.5)
    sys.exit(f"The rounds did not end in {LONGEST_SECONDS} s.")


def through_airflow(testweb: Any, path: Path) -> dict[str, Any]:
    pack, log = testweb.load(path), list[object]()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "home")
        with testweb.serving(path, log) as proxy:
            started = time.monotonic()
            with airflow(home, "--pair", pack.pair, "--proxy", proxy, "--delay", "0") as url:
                ready = time.monotonic()
                rounds = run_chain(url, home, list(pack.seeds))
                times = {"start_seconds": round(ready - started, 1), "seconds": round(time.monotonic() - ready, 1)}
        exports = {what: testweb.export(BICRAWL, home, what) for what in ("sites", "pages", "sentences")}
    return {**times, "rounds": rounds, **testweb.report(pack, exports, log, 1, 0)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", type=Path, help="a .tar.xz of the test web")
    pack = parser.parse_args().pack
    sys.path.insert(0, str(pack.parent))
    testweb = importlib.import_module("run")
    print(json.dumps({"airflow": through_airflow(testweb, pack), "run": testweb.crawl(pack, BICRAWL)[0]}))


if __name__ == "__main__":
    main()
