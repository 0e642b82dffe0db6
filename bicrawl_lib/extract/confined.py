"""Runs a parser in a process of its own, which is killed if it takes too much time or memory.

The process is started anew, not forked: its caller may have threads, hold database locks, or be a daemon, which
`multiprocessing` allows no children. It is kept for the next call, and ends when its caller does.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from bicrawl_lib.errors import BicrawlError, Unreadable
from bicrawl_lib.process_memory import collect_rarely

# Processor time, so that a busy machine refuses nothing that an idle one reads.
MAX_SECONDS = 30.0
MAX_MEGABYTES = 750
KEPT_MEGABYTES = 200  # A process that stays larger is replaced, or the next document would pay for this one.
WAIT_FACTOR = 20  # A parser that waits, and so uses no processor, gets this many times as long on the clock.
WATCH_SECONDS = 0.05

TOO_SLOW = "too slow to read"
TOO_MUCH_MEMORY = "too much memory to read"
CRASHED = "crashed its reader"
OVER_LIMIT = (TOO_SLOW, TOO_MUCH_MEMORY, CRASHED)

_READY = b"ready "
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"

T = TypeVar("T")


class OverLimit(Unreadable):
    """The parser was killed, or died. `reason` is one of OVER_LIMIT."""


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        assert self.process.stdin and self.process.stdout
        self._calls, self._results = self.process.stdin, self.process.stdout
        # It names itself: on Windows a virtual environment's interpreter is only a launcher.
        lines = (line.removeprefix(_READY) for line in self._results if line.startswith(_READY))
        self._pid = int(next(lines, 0))
        if not self._pid:  # No document is to be blamed for this.
            self.kill()
            raise BicrawlError(f"Can't start {sys.executable} to read a document. Check the machine's free memory.")

    def call(self, message: bytes, seconds: float, megabytes: int) -> tuple[Any, Exception | None]:
        import psutil

        outcome: list[tuple[Any, Exception | None]] = []

        def exchange() -> None:
            with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):  # It has died.
                self._calls.write(message)
                self._calls.flush()
                outcome.append(pickle.load(self._results))

        with suppress(psutil.NoSuchProcess):
            watched = psutil.Process(self._pid)
            most_seconds = sum(watched.cpu_times()[:2]) + seconds
            give_up = time.monotonic() + WAIT_FACTOR * seconds
            waiting = threading.Thread(target=exchange, name="confined", daemon=True)
            waiting.start()
            waiting.join(WATCH_SECONDS)
            while waiting.is_alive():
                if sum(watched.cpu_times()[:2]) > most_seconds or time.monotonic() > give_up:
                    raise OverLimit(TOO_SLOW)
                if watched.memory_info().rss > megabytes << 20:
                    raise OverLimit(TOO_MUCH_MEMORY)
                waiting.join(WATCH_SECONDS)
            if watched.memory_info().rss > KEPT_MEGABYTES << 20:
                self.kill()
        if not outcome:
            raise OverLimit(CRASHED)
        if isinstance(outcome[0][1], MemoryError):
            raise OverLimit(TOO_MUCH_MEMORY)
        return outcome[0]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self._calls, self._results):
            with suppress(OSError):
                pipe.close()


# By the process that started them, since a forked worker inherits this table.
_idle: dict[int, list[_Child]] = {}


def confined(
    function: Callable[..., T], *args: object, seconds: float | None = None, megabytes: int | None = None
) -> T:
    """What `function(*args)` returns or raises; or OverLimit. All must pickle. Safe to call from any thread."""
    limits = seconds or MAX_SECONDS, megabytes or MAX_MEGABYTES
    message = pickle.dumps((function, args, *limits))
    idle = _idle.setdefault(os.getpid(), [])
    child = _take(idle)
    try:
        result, error = child.call(message, *limits)
    except BaseException:
        child.kill()
        raise
    idle.append(child)
    if error:
        raise error
    return result  # type: ignore[no-any-return]


def _take(idle: list[_Child]) -> _Child:
    with suppress(IndexError):
        while (child := idle.pop()).process.poll() is not None:
            child.kill()
        return child
    return _Child()


@atexit.register
def _dismiss() -> None:
    for child in _idle.pop(os.getpid(), []):
        child.kill()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the caller's to handle.
    collect_rarely()
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not pass for a result.
    results.write(b"\n%s%d\n" % (_READY, os.getpid()))
    while True:
        results.flush()
        try:
            function, args, seconds, megabytes = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        _limit_self(seconds, megabytes)
        results.write(_outcome(function, args))
        del args


def _outcome(function: Callable[..., object], args: tuple[object, ...]) -> bytes:
    try:
        return pickle.dumps((function(*args), None))
    except Exception as error:
        error.add_note(trace := traceback.format_exc())
        try:
            pickle.loads(message := pickle.dumps((None, error)))
        except Exception:  # lxml's errors, for one, can't travel.
            return pickle.dumps((None, ValueError(trace)))
        return message


def _limit_self(seconds: float, megabytes: int) -> None:
    """Wider limits that the kernel keeps, for when the caller was killed and no longer watches."""
    if sys.platform != "win32":
        import resource

        signal.setitimer(signal.ITIMER_PROF, 2 * seconds + 1)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # The user's own limit is lower.
            resource.setrlimit(resource.RLIMIT_DATA, (3 * megabytes << 20, resource.getrlimit(resource.RLIMIT_DATA)[1]))
