"""Runs Airflow's commands in the background, each with its log, for as long as a `with` block lasts."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from bicrawl_lib.airflow import watchdog
from bicrawl_lib.errors import BicrawlError

# -P keeps the working folder off the import path, where a home's own `airflow` folder could shadow the package.
AIRFLOW = [sys.executable, "-P", "-m", "airflow"]
WARM_AIRFLOW = [*AIRFLOW[:-1], "bicrawl_lib.airflow.preload"]
# The DAG processor would log each parse, some megabytes a day.
QUIET = {"AIRFLOW__LOGGING__LOGGING_LEVEL": "WARNING"}


class Services:
    def __init__(self, environment: Mapping[str, str], logs: Path) -> None:
        self._environment, self._logs = environment, logs
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        self._logs.mkdir(mode=0o700, parents=True, exist_ok=True)
        command = [sys.executable, "-P", watchdog.__file__]
        self._watchdog = subprocess.Popen(command, stdin=subprocess.PIPE, text=True, start_new_session=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._watchdog.communicate()
        for process in self._running.values():
            process.kill()  # in case the watchdog itself was killed
            process.wait()

    def log(self, name: str) -> Path:
        return self._logs / f"{name}.log"

    def start(self, name: str, *args: str, warm: bool = False, quiet: bool = False) -> subprocess.Popen[bytes]:
        """A service that forks tasks is started `warm`. The log of its last start is kept beside the new one."""
        if self.log(name).exists():
            self.log(name).replace(self.log(f"{name}.previous"))
        with self.log(name).open("ab") as log:
            process = self._running[name] = subprocess.Popen(
                [*(WARM_AIRFLOW if warm else AIRFLOW), *args],
                env={**self._environment, **(QUIET if quiet else {})},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        print(process.pid, file=self._watchdog.stdin, flush=True)
        return process

    def check(self) -> None:
        for name, process in self._running.items():
            if process.poll() is not None:
                raise BicrawlError(f"Airflow's {name} stopped with status {process.returncode}. See {self.log(name)}.")
