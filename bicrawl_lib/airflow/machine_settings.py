"""The few settings that `up` and `worker` leave in a file for this machine's Airflow, such as the schedule and proxy.

The DAG file reads it each time that it is parsed, so this module imports nothing heavy.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

FILE_NAME = "local.json"
# This variable is set for the tasks of `bicrawl worker`.
ON_WORKER = "BICRAWL_ON_WORKER"


class MachineSettings(NamedTuple):
    schedule: str | None
    timezone: str
    proxy: str | None  # may hold a password, so it is never copied into the database
    delta: str | None = None


def folder() -> Path:
    return Path(os.environ.get("AIRFLOW_HOME", "~/airflow")).expanduser()


def database_url() -> str:
    return os.environ["BICRAWL_DATABASE"]


def read() -> MachineSettings:
    return MachineSettings(**json.loads((folder() / FILE_NAME).read_bytes()))
