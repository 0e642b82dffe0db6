"""The PostgreSQL inside a home: installed once, on a private socket, and stopped when its last user leaves."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from bicrawl_lib import conda
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.store import watcher

# A data folder opens only under the major version that made it.
MAJOR_VERSION = 17
ROLE = "bicrawl"
# Recovery after a crash replays up to max_wal_size.
START_SECONDS = 300
INITDB_OPTIONS = ("-E", "UTF8", "--locale-provider=builtin", "--locale=C", "--builtin-locale=C.UTF-8", "--no-sync")
SERVER_SETTINGS = {
    "listen_addresses": "",
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "max_wal_size": "2GB",
    "max_connections": "200",
    "random_page_cost": "1.1",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "wal_init_zero": "off",
    "log_checkpoints": "off",
    "log_min_error_statement": "panic",  # a statement would put crawled text in the log
}


def programs() -> Path:
    """The folder of PostgreSQL's programs. The first call on a machine installs them from conda-forge."""
    return conda.installed("PostgreSQL", MAJOR_VERSION, 40, "use --database URL") / "bin"


def _as_ordinary_user(program: str) -> list[str]:
    """PostgreSQL refuses to run as root. In a user namespace it has another uid, yet keeps root's folders."""
    path = str(programs() / program)
    if os.geteuid():
        return [path]
    unshare = ["unshare", "--user", "--map-user=1", "--map-group=1"]
    advice = "Run bicrawl as an ordinary user (in Docker: --user), or use --database URL."
    conda.check(["env", *unshare, "true"], "PostgreSQL can't run as root here", advice)
    return [*unshare, path]


def _socket_folder(folder: Path) -> Path:
    # A socket's path stops at about 100 bytes, and lists of hosts and URLs give meaning to some signs.
    if re.fullmatch(r"[\w/.-]{1,85}", str(folder), re.ASCII):
        return folder
    short = Path("/tmp", f"bicrawl-{os.geteuid()}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}")
    short.mkdir(mode=0o700, exist_ok=True)
    facts = short.lstat()
    if facts.st_uid != os.geteuid() or facts.st_mode & 0o077:
        raise BicrawlError(f"{short} should be private to you, but is not. Remove it and try again.")
    return short


def _watched(folder: Path) -> bool:
    with (folder / watcher.WATCHER_LOCK).open("a") as lock:
        return not watcher.try_lock(lock)


def in_use(home: Path) -> bool:
    return (home / "postgres").exists() and _watched(home / "postgres")


def _start(folder: Path, sockets: Path, log: Path) -> subprocess.Popen[bytes]:
    create = [*_as_ordinary_user("initdb"), "-U", ROLE, "-A", "trust", *INITDB_OPTIONS]
    server = [*_as_ordinary_user("postgres"), "-D", str(folder / "data"), "-k", str(sockets), "-p", "5432"]
    server += [f"--{name}={value}" for name, value in SERVER_SETTINGS.items()]
    log.parent.mkdir(exist_ok=True)
    with log.open("ab") as out:
        command = [sys.executable, "-I", watcher.__file__, str(folder), json.dumps([create, server])]
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out, stderr=out, start_new_session=True, cwd="/"
        )


def _await_server(
    folder: Path, sockets: Path, url: str, log: Path, meanwhile: Callable[[], object]
) -> subprocess.Popen[bytes] | None:
    """Start the server unless it runs. Returns the watcher, if this call started one."""
    with (folder / "start.lock").open("a") as starting:
        fcntl.flock(starting, fcntl.LOCK_EX)
        started = None if _watched(folder) else _start(folder, sockets, log)
        meanwhile()
        from psycopg import pq

        deadline = time.monotonic() + START_SECONDS
        while not (_watched(folder) and pq.PGconn.ping(url.encode()) == pq.Ping.OK):
            if started is None and not _watched(folder):
                started = _start(folder, sockets, log)
            if time.monotonic() > deadline or (started and started.poll() is not None):
                cause = conda.last_line(log.read_text(errors="replace")[-4000:])
                raise BicrawlError(f"The home's PostgreSQL did not start: {cause}. See {log}.")
            time.sleep(0.01)
        return started


def _stop(folder: Path) -> None:
    with suppress(ProcessLookupError, ValueError), (folder / watcher.WATCHER_LOCK).open() as lock:
        if not watcher.try_lock(lock):
            os.kill(int(lock.read()), signal.SIGTERM)
            fcntl.flock(lock, fcntl.LOCK_EX)


@contextmanager
def serving(home: Path, meanwhile: Callable[[], object] = tuple) -> Iterator[str]:
    """Keep the home's server running, and yield its URL. The last user to leave waits until it has stopped.

    `meanwhile` is called while the server starts, which on a new home takes a second.
    """
    folder = home.resolve() / "postgres"
    folder.mkdir(mode=0o700, exist_ok=True)
    sockets = _socket_folder(folder)
    url = f"postgresql://{ROLE}@/postgres?host={quote(str(sockets))}&port=5432"
    started = None
    with (folder / watcher.USERS_LOCK).open("a") as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        try:
            started = _await_server(folder, sockets, url, folder.parent / "logs/postgres.log", meanwhile)
            yield url
        finally:
            if watcher.try_lock(users):
                _stop(folder)
                if started:
                    started.wait()
                if sockets != folder:
                    shutil.rmtree(sockets, ignore_errors=True)
            else:
                fcntl.flock(users, fcntl.LOCK_SH)  # the watcher may have won the lock, and be stopping it
