"""A made-up web behind an HTTP proxy on loopback, in a process of its own, and the timing of commands against it."""

import asyncio
import multiprocessing
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import psutil

BICRAWL = [sys.executable, "-m", "bicrawl_lib"]
LONGEST_SECONDS = 3600

Pages = Callable[[str], bytes | None]
Log = list[tuple[float, str, int]]  # when each request came, its URL, and the status of its answer


async def _serve(pages: Pages, latency: float, parent: Connection) -> None:
    log: Log = []

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                url = head.split(b" ", 2)[1].decode()
                body = pages(url)
                tag = b'"%x"' % zlib.crc32(body or b"")
                status, body = (404, b"") if body is None else (304, b"") if tag in head else (200, body)
                log.append((time.monotonic(), url, status))
                await asyncio.sleep(latency)
                headers = b"Content-Type: text/html; charset=utf-8\r\nETag: %b\r\nContent-Length: %d" % (tag, len(body))
                writer.write(b"HTTP/1.1 %d -\r\n%b\r\n\r\n%b" % (status, headers, body))
        writer.close()

    server = await asyncio.start_server(converse, "127.0.0.1", 0, backlog=4096)
    parent.send(server.sockets[0].getsockname()[1])
    await asyncio.to_thread(parent.poll, LONGEST_SECONDS)
    parent.send(log)


@contextmanager
def serving(pages: Pages, latency: float = 0) -> Iterator[tuple[str, Log]]:
    """Yield the proxy's URL, and a log that is filled on leaving."""
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(_serve(pages, latency, theirs)))
    server.start()
    log: Log = []
    try:
        yield f"http://127.0.0.1:{ours.recv()}", log
        ours.send("stop")
        log += ours.recv()
    finally:
        server.kill()


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def _megabytes(processes: Sequence[psutil.Process]) -> float:
    """Shared memory counts once, split among those who share it."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


def measure(command: Sequence[str | Path], every: float = 1) -> Cost:
    """The wall time of a command, and the peak memory of it and all its children, PostgreSQL included.

    Memory is read `every` so many seconds. That takes CPU from the command, but a shorter peak can be missed.
    """
    started, peak = time.monotonic(), 0.0
    with psutil.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        while True:
            with suppress(psutil.TimeoutExpired):
                if process.wait(every):
                    sys.exit(f"{command} failed")
                return Cost(time.monotonic() - started, peak)
            peak = max(peak, _megabytes([process, *process.children(recursive=True)]))


def conclude(bars: dict[str, bool]) -> None:
    if missed := [bar for bar, reached in bars.items() if not reached]:
        sys.exit(f"Missed: {'; '.join(missed)}")
