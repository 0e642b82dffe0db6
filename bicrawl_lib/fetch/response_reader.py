"""Reads a response from a socket as leniently as a browser does, and never past the request's deadline.

http.client takes 103 for the final status, refuses more than 100 headers, and ignores all that follow a malformed one.
So the head is read here, and http.client is shown a plain one that only frames the body.
"""

import http.client
import io
import re
import socket
from collections.abc import Callable
from typing import Any

from bicrawl_lib.fetch.responses import OWN_HEADERS, fold_headers

MAX_HEAD_BYTES = 256 * 1024  # Chromium's limit.
BUFFER_BYTES = 64 * 1024

_STATUS_LINE = re.compile(rb"\s*HTTP/(1\.\d|0\.9)\s+([1-9]\d\d)\b")
_FOLD = re.compile(r"\r?\n[ \t]+")
_FIELD = re.compile(r"^([!-9;-~]+):([^\r\n]*)", re.MULTILINE)
_LENGTH = re.compile(r"[0-9]{1,18}(?=$|,)")
_BLANK = (b"\r\n", b"\n")


class _Stream(io.RawIOBase):
    """A socket's timeout starts anew with each byte, so only a check on each read stops a server that drips."""

    def __init__(self, sock: socket.socket, check: Callable[[], None]) -> None:
        self._sock, self._check = sock, check
        self._hold = sock.makefile("rb", 0)  # Keeps the socket open. It can't be read again after a timeout.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            self._check()
            try:
                return self._sock.recv_into(buffer, len(buffer))
            except TimeoutError as error:
                if error.errno:  # The kernel's, not the socket's own.
                    raise

    def close(self) -> None:
        self._hold.close()
        super().close()


class ResponseReader(io.BufferedReader):
    """A file for http.client. `check` is called before each read, and raises once the request is to end."""

    def __init__(self, sock: socket.socket, check: Callable[[], None]) -> None:
        super().__init__(_Stream(sock, check), BUFFER_BYTES)
        self.status = 0
        try:
            while self.status < 200:
                version, self.status = self._status_line()
                fields = _FIELD.findall(_FOLD.sub(" ", self._header_lines()))
        except BaseException:
            self.close()
            raise
        self.headers = fold_headers(field for field in fields if not field[0].lower().startswith(OWN_HEADERS))
        self._plain_head = io.BytesIO(f"HTTP/1.1 {self.status}\r\n{self._framing(version)}\r\n".encode())

    def _status_line(self) -> tuple[float, int]:
        if (line := super().readline(BUFFER_BYTES)) in _BLANK:  # The end of an earlier answer, beyond its length.
            line = super().readline(BUFFER_BYTES)
        if not (found := _STATUS_LINE.match(line)):
            raise http.client.BadStatusLine(line.decode("latin-1") or "closed without an answer")
        return float(found[1]), int(found[2])

    def _header_lines(self) -> str:
        lines, left = [], MAX_HEAD_BYTES
        while (line := super().readline(left)) not in _BLANK:
            if not line:
                raise http.client.IncompleteRead(b"")
            if not (left := left - len(line)):
                raise http.client.HTTPException(f"over {MAX_HEAD_BYTES:,} bytes of headers")
            lines.append(line)
        return b"".join(lines).decode("latin-1")

    def _framing(self, version: float) -> str:
        """The headers that say where the body ends, and whether the connection does (RFC 9112, 6.3 and 9.3)."""
        connection = self.headers.get("connection", "").lower()
        if self.status in (204, 304):
            framing = "Content-Length: 0\r\n"
        elif "chunked" in self.headers.get("transfer-encoding", "").lower():
            framing = "Transfer-Encoding: chunked\r\n"
        else:
            length = _LENGTH.match(self.headers.get("content-length", ""))
            framing = f"Content-Length: {length[0]}\r\n" if length else ""
        if framing and "close" not in connection and (version >= 1.1 or "keep-alive" in connection):
            return framing
        # An error page is read only to keep its connection.
        return (framing if self.status < 300 else "Content-Length: 0\r\n") + "Connection: close\r\n"

    def readline(self, size: int | None = -1) -> bytes:
        return self._plain_head.readline() or super().readline(size)

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:  # http.client takes a chunk's size of -1 for one without limit.
            raise http.client.IncompleteRead(b"")
        return super().read(size)
