"""urllib3's connections, taught what a crawler needs: a deadline, a way to stop, checked addresses and odd servers."""

import http.client
import io
import re
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import ContextVar, copy_context
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import NewConnectionError

from bicrawl_lib.fetch.addresses import time_left
from bicrawl_lib.fetch.responses import OWN_HEADERS, STOPPED, Rejected, fold_headers

MAX_HEAD_BYTES = 256 * 1024  # Chromium's limit.
BUFFER_BYTES = 64 * 1024
TICK = 0.2  # No wait is longer, so that a request is given up within this time.

_FOLD = re.compile(r"\r?\n[ \t]+")
_FIELD = re.compile(r"^([!-9;-~]+):([^\r\n]*)", re.MULTILINE)


@dataclass(frozen=True)
class Patience:
    """How long a request may go on."""

    deadline: float  # On the monotonic clock.
    stopped: Callable[[], bool]

    def check(self) -> None:
        if self.stopped():
            raise Rejected(STOPPED)
        time_left(self.deadline)


@dataclass
class Attempt:
    """What a request and its connection tell each other. urllib3 has no way to hand it down or up."""

    patience: Patience
    dial: Callable[[str, int, float], socket.socket]  # Takes a host, a port and the deadline.
    target: str = ""
    fresh: bool = False  # Whether the connection is, or has to be, a new one.
    headers: dict[str, str] = field(default_factory=dict)  # The answer's.
    will_close: bool = False


ATTEMPT: ContextVar[Attempt] = ContextVar("attempt")


class _Stream(io.RawIOBase):
    """A socket's timeout starts anew with each byte, so only a check on each read stops a server that drips."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock, self._patience = sock, ATTEMPT.get().patience
        self._hold = sock.makefile("rb", 0)  # Keeps the socket open. It can't be read again after a timeout.

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(self, BUFFER_BYTES)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            self._patience.check()
            try:
                return self._sock.recv_into(buffer, len(buffer))
            except TimeoutError as error:
                if error.errno:  # The kernel's, not a tick.
                    raise

    def close(self) -> None:
        self._hold.close()
        super().close()


class _Reply(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(_Stream(sock), *args, **kwargs)  # type: ignore[arg-type]

    def begin(self) -> None:
        """Read the head, and keep for urllib3 only the headers that frame the body.

        http.client's own takes 103 for the final status, refuses more than 100 headers, and ignores all that follow a
        malformed one.
        """
        attempt, stream, status = ATTEMPT.get(), self.fp, 0
        if stream.peek(1).startswith((b"\r", b"\n")):  # The end of an earlier answer, which its length didn't count.
            stream.readline(2)
        while status < 200:
            version, status, _ = self._read_status()  # type: ignore[attr-defined]
            pairs = _FIELD.findall(_FOLD.sub(" ", self._header_lines()))
        headers = attempt.headers = fold_headers(pair for pair in pairs if not pair[0].lower().startswith(OWN_HEADERS))
        if not version.startswith(("HTTP/1.", "HTTP/0.9")):
            raise http.client.UnknownProtocol(version)
        self.status, self.reason, self.version = status, "", 10 if version in ("HTTP/1.0", "HTTP/0.9") else 11
        self.headers = self.msg = framing = http.client.HTTPMessage()
        # RFC 9112, 6.3.
        self.length, self.chunk_left = 0 if status in (204, 304) else None, None
        self.chunked = self.length is None and "chunked" in headers.get("transfer-encoding", "").lower()
        if self.chunked:
            framing["transfer-encoding"] = "chunked"
        elif length := headers.get("content-length"):
            framing["content-length"] = length
            with suppress(ValueError):
                self.length = int(length) if self.length is None and int(length) >= 0 else self.length
        if connection := headers.get("connection"):
            framing["connection"] = connection
        unframed = self.length is None and not self.chunked
        attempt.will_close = self.will_close = unframed or self._check_close()  # type: ignore[attr-defined]

    def _header_lines(self) -> str:
        lines, left = [], MAX_HEAD_BYTES
        while (line := self.fp.readline(left)) not in (b"\r\n", b"\n"):
            if not line:
                raise http.client.IncompleteRead(b"")
            if not (left := left - len(line)):
                raise http.client.HTTPException(f"over {MAX_HEAD_BYTES:,} bytes of headers")
            lines.append(line)
        return b"".join(lines).decode("latin-1")

    def _read_next_chunk_size(self) -> int:
        """http.client takes -1 for a size, and then reads without limit."""
        size: int = super()._read_next_chunk_size()  # type: ignore[misc]
        if size < 0:
            raise ValueError("a negative chunk size")
        return size


class Connection(HTTPConnection):
    """Serves the request in ATTEMPT. Its timeout must be TICK."""

    response_class = _Reply

    @property
    def is_connected(self) -> bool:
        return not ATTEMPT.get().fresh and super().is_connected

    def connect(self) -> None:
        """On a thread that can be left behind, since nothing interrupts a DNS lookup or a handshake."""
        attempt = ATTEMPT.get()
        attempt.fresh = True
        twin = copy(self)  # The pool may close this connection while the thread still works.
        outcome: Future[None] = Future()

        def run() -> None:
            try:
                super(Connection, twin).connect()
                outcome.set_result(None)
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=copy_context().run, args=(run,), name="connect", daemon=True).start()
        try:
            while not wait([outcome], TICK).done:
                attempt.patience.check()
            outcome.result()
            attempt.patience.check()
        except BaseException:
            outcome.add_done_callback(lambda _: twin.close())
            raise
        vars(self).update(vars(twin))

    def _new_conn(self) -> socket.socket:
        attempt = ATTEMPT.get()
        try:
            return attempt.dial(self._dns_host.strip("[]"), self.port, attempt.patience.deadline)
        except OSError as error:
            raise NewConnectionError(self, "no connection") from error

    def putrequest(self, method: str, url: str, skip_host: bool = False, skip_accept_encoding: bool = False) -> None:
        # urllib3 has respelled `url`: it changes the case of escapes, and doubles them all if one "%" stands alone.
        super().putrequest(method, ATTEMPT.get().target, skip_host, skip_accept_encoding)


class TLSConnection(Connection, HTTPSConnection):
    pass
