"""Reads files on a busy web server by range, at a polite pace, and waits out refusals and broken answers."""

import io
import re
import ssl
import threading
import time
from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import requests

from bicrawl_lib.discover.progress import Progress
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.adapter import cause_of

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# How long to keep trying; and how long, if the server has never taken a connection and is more likely a mistake.
RETRY_FOR_SECONDS, RETRY_UNREACHED_FOR_SECONDS = 300.0, 4.0
# At most ten requests and one retry a second, with a margin for the way there.
REQUEST_GAP_SECONDS, RETRY_GAP_SECONDS = 0.11, 1.1
LONGEST_WAIT_SECONDS = 30.0
# A file is empty once the server has said so this often. One that is overloaded says it of any file.
EMPTY_ANSWERS = 4
TIMEOUTS = (10, 60)  # to connect, and between bytes
RANGE_BYTES = 8 * 1024 * 1024
# Common Crawl also answers 403 to those who ask too fast.
_BUSY = frozenset((403, 408, 429, 500, 502, 503, 504))
_HUNG_UP = (ConnectionResetError, ssl.SSLEOFError)
_NOT_REACHED: dict[type, str] = {
    requests.exceptions.SSLError: "its certificate or TLS is at fault",
    requests.exceptions.ProxyError: "the proxy failed",
}
_CONTENT_RANGE = re.compile(r"bytes [^/]+/(\d+)")

T = TypeVar("T")


class Missing(BicrawlError):
    """The server has no such file."""


class _Busy(Exception):
    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class FileInfo(NamedTuple):
    size: int | None
    version: str  # its ETag or date, if the server gives one
    by_range: bool


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def shown(location: str) -> str:
    """A location without the password or the signature that a URL may hold."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", location) if is_url(location) else location


def _info(answer: requests.Response) -> FileInfo:
    version = answer.headers.get("etag") or answer.headers.get("last-modified", "")
    if answer.status_code == 206 and (span := _CONTENT_RANGE.fullmatch(answer.headers.get("content-range", ""))):
        return FileInfo(int(span[1]), version, by_range=True)
    if answer.status_code == 416:  # Not even its first byte is there.
        return FileInfo(0, version, by_range=True)
    length = answer.headers.get("content-length", "")
    return FileInfo(int(length) if length.isdecimal() and answer.status_code == 200 else None, version, by_range=False)


class _Pace:
    """Keeps all threads' turns this many seconds apart."""

    def __init__(self, gap: float, progress: Progress) -> None:
        self._gap, self._progress, self._lock, self._next = gap, progress, threading.Lock(), 0.0

    def wait(self) -> None:
        with self._lock:
            self._progress.pause(max(self._next - time.monotonic(), 0))
            self._next = time.monotonic() + self._gap


class Client:
    def __init__(self, user_agent: str, proxy: str | None, progress: Progress) -> None:
        self._headers = {"User-Agent": user_agent, "Accept-Encoding": "identity"}
        self._proxies = {"http": proxy, "https": proxy} if proxy else None
        self._progress = progress
        self._local = threading.local()
        self._reached: set[str] = set()
        self._requests, self._retries = _Pace(REQUEST_GAP_SECONDS, progress), _Pace(RETRY_GAP_SECONDS, progress)

    def info(self, url: str) -> FileInfo:
        empty = count(1)

        def read(answer: requests.Response) -> FileInfo:
            if answer.status_code == 206:
                answer.content  # noqa: B018 - a body that was read leaves the connection open
            if _info(answer).size == 0 and answer.status_code == 200 and next(empty) < EMPTY_ANSWERS:
                raise _Busy("the answer was empty")
            return _info(answer)

        return self._get(url, read, {"Range": "bytes=0-0"})

    def range(self, url: str, info: FileInfo, start: int, size: int) -> bytes:
        def read(answer: requests.Response) -> bytes:
            if not (now := _info(answer)).by_range:
                raise _Busy("the server ignored the range")
            if now != info:
                raise BicrawlError(f"{shown(url)} changed while it was read. Run the command again.")
            if len(answer.content) != size or not answer.headers["content-range"].startswith(f"bytes {start}-"):
                raise _Busy("the answer was cut off")
            return answer.content

        return self._get(url, read, {"Range": f"bytes={start}-{start + size - 1}"})

    def download(self, url: str, out: io.BufferedIOBase, limit: int | None = None) -> None:
        def read(answer: requests.Response) -> None:
            out.seek(0)
            out.truncate()
            for piece in answer.iter_content(1024 * 1024):
                self._progress.advance(out.write(piece))
                if limit and out.tell() > limit:
                    raise BicrawlError(f"{shown(url)} is over {limit >> 20} MB, too large for a list. Check the URL.")
            if not out.tell():
                raise _Busy("the answer was empty")

        self._get(url, read, {})

    def _get(self, url: str, read: Callable[[requests.Response], T], headers: dict[str, str]) -> T:
        began, server = time.monotonic(), url.split("/")[2]
        for attempt in count():
            asked, reached = 0.0, True
            try:
                result = self._try(url, read, headers)
                self._reached.add(server)
                return result
            except _Busy as busy:
                cause, asked = str(busy), busy.wait
            except (requests.exceptions.ChunkedEncodingError, requests.exceptions.ContentDecodingError):
                cause = "the answer was cut off"
            except (requests.ConnectionError, requests.Timeout) as error:
                reached = isinstance(cause_of(error), _HUNG_UP) or isinstance(error, requests.ReadTimeout)
                cause = "the server gave no answer" if reached else _NOT_REACHED.get(type(error), "no connection")
            except (requests.RequestException, ValueError) as error:
                raise BicrawlError(f"Can't read {shown(url)} ({type(error).__name__}). Check the URL.") from None
            if reached:
                self._reached.add(server)
            wait = max(asked, min(RETRY_GAP_SECONDS * 2**attempt, LONGEST_WAIT_SECONDS))
            limit = RETRY_FOR_SECONDS if server in self._reached else RETRY_UNREACHED_FOR_SECONDS
            if time.monotonic() + wait - began > limit:
                break
            self._progress.trouble = f"{cause}, trying again"
            self._progress.pause(wait)
            self._retries.wait()
            self._progress.trouble = ""
        raise BicrawlError(
            f"Can't read {shown(url)}: {cause}. Check the URL and the network, or try later; what was read is kept."
        )

    def _try(self, url: str, read: Callable[[requests.Response], T], headers: dict[str, str]) -> T:
        if not hasattr(self._local, "session"):
            self._local.session = requests.Session()
            self._local.session.hooks["response"] = [lambda answer, **_: self._before_redirect(answer)]
        self._requests.wait()
        with self._local.session.get(
            url, headers=self._headers | headers, proxies=self._proxies, timeout=TIMEOUTS, stream=True
        ) as answer:
            status, wait = answer.status_code, answer.headers.get("retry-after", "")
            if status in _BUSY:
                raise _Busy(f"the server answers {status}", float(wait) if wait.isdecimal() else 0)
            if status not in (200, 206, 416):
                kind = Missing if status == 404 else BicrawlError
                raise kind(f"Can't read {shown(url)}: the server answers {status}. Check the URL.")
            return read(answer)

    def _before_redirect(self, answer: requests.Response) -> None:
        if answer.is_redirect:
            self._requests.wait()


class RemoteFile(io.RawIOBase):
    def __init__(self, client: Client, url: str, info: FileInfo) -> None:
        self._client, self._url, self._info = client, url, info
        self._size, self._at = info.size or 0, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        end = self._size if size < 0 else min(self._at + size, self._size)
        starts, self._at = range(self._at, end, RANGE_BYTES), max(end, self._at)
        return b"".join(self._client.range(self._url, self._info, at, min(RANGE_BYTES, end - at)) for at in starts)

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)
