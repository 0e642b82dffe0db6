"""Airflow's local executor, made to keep the scheduler quick during a round, and idle between rounds.

The scheduler sleeps for a fixed time between its loops. A short one keeps a core busy all day, and a long one is paid
at each of a round's ten steps. So `bicrawl up` turns that sleep off, and the waiting is done here.
"""

import time
from typing import Any

from airflow.executors.local_executor import LocalExecutor

LONGEST_WAIT_SECONDS = 1.0
# It waits for this share of the time since a task was last sent off or ended.
WAIT_SHARE = 0.2
# Airflow's supervisor may notice a task's end seconds late, so the scheduler has to look in the database too.
QUICKEST_TASK_SECONDS = 0.1
POLL_SECONDS = 0.02


class NoLogServer:
    def get_task_log(self, ti: Any, try_number: int) -> tuple[list[str], list[str]]:
        """Any answer keeps the UI from asking for a running task's log at a port on which nothing listens."""
        return ["the task is still running"], []


class WakingExecutor(NoLogServer, LocalExecutor):
    _active_at = 0.0
    _least_wait = 0.0

    def heartbeat(self) -> None:
        if self.slots_occupied:  # It is about to send tasks off.
            self._active_at, self._least_wait = time.monotonic(), QUICKEST_TASK_SECONDS
        super().heartbeat()

    def _task_ended(self) -> bool:
        super().sync()
        return any(state in ("success", "failed") for state, _ in self.event_buffer.values())

    def sync(self) -> None:
        now = time.monotonic()
        give_up = now + min(max(WAIT_SHARE * (now - self._active_at), self._least_wait), LONGEST_WAIT_SECONDS)
        while not self._task_ended():
            if (left := give_up - time.monotonic()) <= 0:
                return
            time.sleep(min(POLL_SECONDS, left))
        self._active_at, self._least_wait = time.monotonic(), 0.0
