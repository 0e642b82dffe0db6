"""How a request ends: in a response, or in a failure that says whose it is."""

import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from enum import Enum, auto
from typing import Literal

from bicrawl_lib.extract.document import refresh_target
from bicrawl_lib.fetch.urls import clean

SNIFFED_BYTES = 1024  # A PDF's signature may stand anywhere in this many.
OWN_HEADERS = "x-bicrawl-"  # What the crawler notes on a response. No server may speak for it.

Format = Literal["html", "pdf", "docx"]

FORMATS: dict[str, Format] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/pdf": "pdf",
    "application/x-pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
}
_MEDIA_TYPE = re.compile(r"[^;,\s]*")
_HTML_START = re.compile(rb"<(?:!doctype\s+html|html|head|body|title|meta|div|h1|p)[\s>]", re.IGNORECASE)
_DOCX_START = re.compile(rb"PK\x03\x04.{26}(?:\[Content_Types\]|_rels/|docProps/|word/|customXml/)", re.DOTALL)
_HIGH_BYTE = re.compile(r"[\x80-\xff]")
_SINGLE_HEADERS = {"location", "content-type", "content-length", "retry-after", "etag", "last-modified", "date"}


@dataclass(frozen=True)
class Response:
    """What a server answered. Only a 2xx has a body, which is already decompressed."""

    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes
    requests: int = 1  # More, if the server first wanted to set a cookie.

    @property
    def content_type(self) -> str:
        """The whole header, with its charset; empty if there is none."""
        return self.headers.get("content-type", "")

    @property
    def format(self) -> Format | None:
        """Which reader the body needs. Its first bytes outrank its label."""
        return sniff(self.body) or FORMATS.get(media_type(self.headers))

    @property
    def location(self) -> str | None:
        """Where a redirect leads."""
        target = self.headers.get("location")
        return self._resolve(target) if target and 300 <= self.status < 400 else None

    @property
    def refresh(self) -> str | None:
        """Where a Refresh header leads, if it does so before the page could be read."""
        target = refresh_target(self.headers.get("refresh", ""))
        return None if target is None else self._resolve(target)

    @property
    def alternates(self) -> list[tuple[str, str]]:
        """The URL and the hreflang of each translation that the Link header names (RFC 8288)."""
        header = self.headers.get("link", "")
        if "hreflang" not in header.lower():
            return []
        from requests.utils import parse_header_links

        links = [{name.lower(): value for name, value in link.items()} for link in parse_header_links(header)]
        named = [link for link in links if link.get("hreflang") and "alternate" in link.get("rel", "").lower().split()]
        return [(url, link["hreflang"]) for link in named if (url := self._resolve(link["url"]))]

    @property
    def retry_after(self) -> float | None:
        """Seconds to wait. A date is measured on the server's own clock, if it shows it."""
        value = self.headers.get("retry-after", "")
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value):
            return float(value)
        if (until := _timestamp(value)) is None:
            return None
        return max(0.0, until - (_timestamp(self.headers.get("date", "")) or time.time()))

    @property
    def just_modified(self) -> bool:
        """Such a Last-Modified may be only the time of the request, which validates nothing (RFC 9110, 8.8.2.2)."""
        modified, now = _timestamp(self.headers.get("last-modified", "")), _timestamp(self.headers.get("date", ""))
        return modified is not None and (now or time.time()) - modified < 60

    def _resolve(self, target: str) -> str | None:
        # Browsers escape a header's bytes as they came, which suits UTF-8 and GBK alike.
        return clean(_HIGH_BYTE.sub(lambda byte: f"%{ord(byte[0]):02X}", target), self.url)


class Kind(Enum):
    """What code goes by. A failure's `reason` is for people."""

    # These say nothing about the site.
    PROXY = auto()  # It is down, went down under the request, or wants a password.
    NETWORK = auto()  # No route, or no answer from DNS, and no sign that another host could be reached.
    STOPPED = auto()  # The caller withdrew the request.
    # The site, or the way to it from the proxy.
    NO_SERVER = auto()  # No such name, no connection, a bad certificate, or no HTTP.
    TIMEOUT = auto()
    PAUSED = auto()  # Not sent: the host asked for a pause.
    FORBIDDEN = auto()  # Not sent: robots.txt forbids it.
    OTHER = auto()  # The server is there, but this answer is of no use.


@dataclass(frozen=True)
class Failure:
    """Why there is no response. Asking again won't mend a permanent one."""

    reason: str
    detail: str = ""
    permanent: bool = False
    kind: Kind = Kind.OTHER

    @property
    def ours(self) -> bool:
        """Whether the cause is on the crawler's side, so that nothing is to be held against the link or its site."""
        return self.kind in (Kind.PROXY, Kind.NETWORK, Kind.STOPPED)


STOPPED = Failure("stopped", kind=Kind.STOPPED)


class Rejected(Exception):
    """Ends a request, or the reading of a body, with this failure."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure


def fold_headers(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Headers by lower-case name. Repeats are joined (RFC 9110, 5.3), unless the field takes only one value."""
    headers: dict[str, str] = {}
    for name, value in pairs:
        name, value = name.lower().replace("\0", ""), value.replace("\0", "").strip(" \t")
        if name not in headers:
            headers[name] = value
        elif name not in _SINGLE_HEADERS:
            headers[name] += f"\n{value}" if name == "set-cookie" else f", {value}"  # A cookie's date has a comma.
    return headers


def media_type(headers: Mapping[str, str]) -> str:
    found = _MEDIA_TYPE.match(headers.get("content-type", ""))
    return found[0].lower() if found else ""


def sniff(body: bytes | bytearray) -> Format | None:
    start = body[:SNIFFED_BYTES]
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
