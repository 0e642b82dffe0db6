"""One HTTP request, bounded in time and size, that ends in a response or in the reason why there is none."""

import http.client
import re
import socket
import ssl
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from typing import Literal

import urllib3

from bicrawl_lib.web.connections import Connections, PrivateAddress, ProxyUnreachable
from bicrawl_lib.web.urls import clean

MAX_BYTES = 10 * 1024 * 1024
DEADLINE = 60.0
MAX_DRAINED_BYTES = 64 * 1024  # An error page up to this size is read, since that is cheaper than a new connection.
SNIFFED_BYTES = 1024  # A PDF's signature may stand anywhere in this many.
READ_BYTES = 256 * 1024

Format = Literal["html", "pdf", "docx"]

_FORMATS: dict[str, Format] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/pdf": "pdf",
    "application/x-pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
}
# What download scripts call a file, whatever it holds.
_VAGUE_TYPES = {
    "",
    "application/octet-stream",
    "binary/octet-stream",
    "application/download",
    "application/force-download",
    "application/x-download",
    "application/x-msdownload",
    "application/msword",
}
_HTML_START = re.compile(rb"<(?:!doctype\s+html|html|head|body|title|meta|div|h1|p)[\s>]", re.IGNORECASE)
_DOCX_START = re.compile(rb"PK\x03\x04.{26}(?:\[Content_Types\]|_rels/|docProps/|word/|customXml/)", re.DOTALL)
_HIGH_BYTE = re.compile(r"[\x80-\xff]")
_SINGLE_HEADERS = {"location", "content-type", "content-length", "retry-after", "etag", "last-modified", "date"}
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


@dataclass(frozen=True)
class Response:
    """What a server answered. Only a 2xx has a body, which is already decompressed."""

    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def content_type(self) -> str:
        """The whole header, with its charset; empty if there is none."""
        return self.headers.get("content-type", "")

    @property
    def format(self) -> Format | None:
        """Which reader the body needs. Its first bytes outrank its label."""
        return _sniff(self.body[:SNIFFED_BYTES]) or _FORMATS.get(_media_type(self.headers))

    @property
    def location(self) -> str | None:
        target = self.headers.get("location")
        if not target:
            return None
        # Browsers escape the header's bytes as they came, which suits UTF-8 and GBK alike.
        return clean(_HIGH_BYTE.sub(lambda byte: f"%{ord(byte[0]):02X}", target), self.url)

    @property
    def retry_after(self) -> float | None:
        """Seconds to wait. A date is measured on the server's own clock, if it shows it."""
        value = self.headers.get("retry-after", "")
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value):
            return float(value)
        if (until := _timestamp(value)) is None:
            return None
        return max(0.0, until - (_timestamp(self.headers.get("date", "")) or time.time()))


@dataclass(frozen=True)
class Failure:
    """Why there is no response. Asking again won't mend a permanent one."""

    reason: str
    detail: str = ""
    permanent: bool = False


class Rejected(Exception):
    """Raised by `read_body` for a body that is not to be kept."""

    def __init__(self, reason: str, detail: str, permanent: bool) -> None:
        self.failure = Failure(reason, detail, permanent)


class Fetcher:
    """Safe to share between threads. It keeps no cookies, reads no .netrc and follows no redirect."""

    def __init__(
        self,
        user_agent: str,
        proxy: str | None = None,
        trusted_hosts: Collection[str] = (),
        extra_cas: Collection[Path] = (),
        max_bytes: int = MAX_BYTES,
        deadline: float = DEADLINE,
    ) -> None:
        """With `proxy=None` the environment names the proxy; with an empty string there is none."""
        self._connections = Connections(proxy, trusted_hosts, extra_cas)
        self._max_bytes = max_bytes
        self._deadline = deadline
        self._headers = {
            "User-Agent": user_agent.encode().decode("latin-1"),  # A contact's name may be in any script.
            "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
            "Accept-Encoding": "gzip",
        }

    def get(self, url: str, headers: Mapping[str, str] = {}, any_type: bool = False) -> Response | Failure:
        """Fetch a clean URL. Unless `any_type`, whatever isn't HTML, PDF or DOCX is dropped unread."""
        if not url.startswith(("http://", "https://")):
            return Failure("bad url", "only http and https are fetched", permanent=True)
        sent = self._headers | {name.title(): value for name, value in headers.items()}
        try:
            answer = self._connections.open(url, sent, time.monotonic() + self._deadline)
            try:
                return self._read(url, answer, any_type)
            finally:
                answer.close()  # Costs nothing once the body is read; otherwise it hangs up.
                answer.release_conn()
        except Rejected as rejected:
            return rejected.failure
        except Exception as error:  # Four layers of libraries each have their own, and no page may fail a crawl.
            return _explain(error)

    def _read(self, url: str, answer: urllib3.HTTPResponse, any_type: bool) -> Response:
        headers = fold_headers(answer.headers.items())
        if not 200 <= answer.status < 300:
            # The status is the whole message, whatever becomes of the body.
            with suppress(urllib3.exceptions.HTTPError):
                answer.read(MAX_DRAINED_BYTES)
            return Response(url, answer.status, headers, b"")
        body = read_body(answer.read, headers, self._max_bytes, any_type or answer.status != 200)
        return Response(url, answer.status, headers, body)

    def close(self) -> None:
        self._connections.close()


def fold_headers(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Headers by lower-case name. Repeats are joined (RFC 9110, 5.3), unless the field takes only one value."""
    headers: dict[str, str] = {}
    for name, value in pairs:
        name, value = name.lower().replace("\0", ""), value.replace("\0", "").strip(" \t")
        if name not in headers:
            headers[name] = value
        elif name not in _SINGLE_HEADERS:
            headers[name] += f", {value}"
    return headers


def read_body(read: Callable[[int], bytes], headers: Mapping[str, str], max_bytes: int, any_type: bool) -> bytes:
    """Read and decompress a body, giving up as soon as it shows itself too large or not a page."""
    media_type = _media_type(headers)
    known = any_type or media_type in _FORMATS
    not_a_page = Rejected("not a page", media_type or "no content type", permanent=True)
    too_large = Rejected("too large", f"over {max_bytes:,} bytes", permanent=True)
    if not known and media_type not in _VAGUE_TYPES:
        raise not_a_page
    if re.fullmatch(r"[0-9]{1,18}", length := headers.get("content-length", "")) and int(length) > max_bytes:
        raise too_large
    decoder = _Decoder(headers.get("content-encoding", ""))
    body = bytearray()
    received = 0
    while chunk := read(READ_BYTES):
        received += len(chunk)
        body += decoder.decode(chunk, max_bytes + 1 - len(body))
        if max(received, len(body)) > max_bytes:
            raise too_large
        if not known and len(body) >= SNIFFED_BYTES and not _sniff(body[:SNIFFED_BYTES]):
            raise not_a_page
    if received and not decoder.finished:
        raise Rejected("truncated", "the compressed body stops short", permanent=False)
    if not known and not _sniff(body[:SNIFFED_BYTES]):
        raise not_a_page
    return bytes(body)


class _Decoder:
    """Undoes a Content-Encoding. urllib3's own decoder takes a truncated stream for a whole one."""

    def __init__(self, encoding: str) -> None:
        encoding = encoding.lower()
        if encoding in ("br", "zstd", "compress"):
            raise Rejected("bad encoding", f"{encoding} was not asked for", permanent=False)
        # Servers put all sorts here, such as "utf-8" and "none". Browsers ignore what they don't know.
        self._stream = zlib.decompressobj(_GZIP_OR_ZLIB) if "gzip" in encoding or "deflate" in encoding else None

    @property
    def finished(self) -> bool:
        return self._stream is None or self._stream.eof

    def decode(self, chunk: bytes, limit: int) -> bytes:
        if self._stream is None:
            return chunk
        try:
            return self._stream.decompress(chunk, limit)
        except zlib.error as error:
            raise Rejected("bad encoding", str(error), permanent=False) from error


def _media_type(headers: Mapping[str, str]) -> str:
    return re.split(r"[;,\s]", headers.get("content-type", ""), maxsplit=1)[0].lower()


def _sniff(start: bytes | bytearray) -> Format | None:
    if _DOCX_START.match(start):
        return "docx"
    if start.startswith(b"%PDF-"):
        return "pdf"
    if _HTML_START.search(start) and b"\0" not in start:
        return "html"
    return "pdf" if b"\n%PDF-" in start else None


def _timestamp(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None


_REASONS: tuple[tuple[type[BaseException] | tuple[type[BaseException], ...], str], ...] = (
    (PrivateAddress, "private address"),
    (ProxyUnreachable, "proxy failed"),
    (socket.gaierror, "dns failure"),
    (TimeoutError, "timeout"),
    ((ssl.SSLCertVerificationError, urllib3.util.ssl_match_hostname.CertificateError), "bad certificate"),
    ((http.client.IncompleteRead, urllib3.exceptions.InvalidChunkLength), "truncated"),
)


def _explain(error: BaseException) -> Failure:
    """Name a failure by the errors it wraps. The innermost has the plainest words, and never a proxy's password."""
    chain = [error]
    while (cause := _cause(chain[-1])) and cause not in chain:
        chain.append(cause)
    reason = next(
        (reason for kind, reason in _REASONS if any(isinstance(link, kind) for link in chain)), "connection failed"
    )
    detail = ascii(str(chain[-1]) or type(chain[-1]).__name__)[1:-1][:200]
    return Failure(reason, detail, permanent=reason == "private address")


def _cause(error: BaseException) -> BaseException | None:
    """urllib3 sometimes passes the cause only as an argument."""
    wrapped = next((argument for argument in error.args if isinstance(argument, BaseException)), None)
    return error.__cause__ or wrapped or error.__context__
