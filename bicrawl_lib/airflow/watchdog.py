"""The process that ends Airflow's services when the command that started them ends, however that happens.

It reads the services' process ids from a pipe, which the kernel closes even after `kill -9`. Each service leads a
session, which finds its tasks even if they have lost their parent. It is run as a script.
"""

import os
import sys
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

# Enough for an idle service to sign off. A task is not waited for: what it did is committed, and it will run again.
GRACE_SECONDS = 4
POLL_SECONDS = 0.05


def _members(sessions: Collection[int]) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) in sessions and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def end(sessions: Collection[int]) -> None:
    for process in _members(sessions):
        if process.pid in sessions:
            with suppress(psutil.Error):
                process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while left := _members(sessions):
        for process in left if time.monotonic() > deadline else ():
            with suppress(psutil.Error):
                process.kill()
        time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    end({int(line) for line in sys.stdin})
