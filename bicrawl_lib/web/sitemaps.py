"""Sitemaps and their indexes (sitemaps.org), read as far as they are sound."""

import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from io import BytesIO
from itertools import islice

from lxml import etree

from bicrawl_lib.web.urls import clean

# The protocol's own limits.
MAX_SITEMAP_BYTES = 50 * 1024 * 1024
MAX_SITEMAP_URLS = 50_000
MAX_ALTERNATES = 200_000  # In the whole file: a site in 40 languages lists 40 for each URL.
INFLATED_AT_ONCE = 4096

_XML_START = re.compile(rb"<(?:[\w.-]{1,40}:)?(?:urlset|sitemapindex)[\s>]")
# A recovering parser drops a bare "&" with the word after it, and after any error "&amp;" too, but never "&#38;".
_CDATA_OR_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?:amp;|(?!(?:lt|gt|quot|apos|#\w+);))", re.DOTALL)
_ENTITY = re.compile(r"&\w+;")


@dataclass(frozen=True)
class Entry:
    url: str
    modified: datetime | None = None
    alternates: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Sitemap:
    entries: list[Entry]
    sitemaps: list[str]


def parse_sitemap(body: bytes, url: str) -> Sitemap:
    """The pages and further sitemaps that the file at `url` lists. Anything that is no sitemap lists none."""
    body = _inflate(body) if body.startswith(b"\x1f\x8b") else body[:MAX_SITEMAP_BYTES]
    if root := _XML_START.search(body):
        # Starting at the root leaves out the DTD, and with it every entity. Ending at a tag leaves out half a URL.
        return _parse_xml(body[root.start() : body.rfind(b">") + 1], url)
    if body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return Sitemap([], [])
    lines = (line.decode("utf-8-sig", "replace") for line in islice(BytesIO(body), MAX_SITEMAP_URLS))
    return Sitemap([Entry(link) for line in lines if (link := clean(line))], [])


def _inflate(body: bytes) -> bytes:
    stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
    text = bytearray()
    with suppress(zlib.error):
        for start in range(0, len(body), INFLATED_AT_ONCE):
            text += stream.decompress(body[start : start + INFLATED_AT_ONCE], MAX_SITEMAP_BYTES - len(text))
            if stream.eof or len(text) >= MAX_SITEMAP_BYTES:
                break
    # A line that was cut short would be a wrong URL.
    return bytes(text if stream.eof else text[: max(text.rfind(b"\n"), text.rfind(b">")) + 1])


def _parse_xml(xml: bytes, url: str) -> Sitemap:
    reader = _Reader(url)
    parser = etree.XMLParser(target=reader, recover=True, resolve_entities=False, encoding="utf-8")  # type: ignore[arg-type]
    with suppress(etree.XMLSyntaxError, _Full):
        etree.fromstring(_CDATA_OR_AMPERSAND.sub(lambda match: match[1] or b"&#38;", xml), parser)
    return reader.sitemap


class _Full(Exception):
    """The file has more URLs than a sitemap may."""


class _Reader:
    """A parser target, so that no tree is built."""

    def __init__(self, url: str) -> None:
        self.sitemap = Sitemap([], [])
        self._url = url
        self._text: list[str] = []
        self._fields: dict[str, str] = {}
        self._alternates: dict[str, str] = {}
        self._alternates_left = MAX_ALTERNATES
        self._in_index = False
        self._in_image = False  # An image has a <loc> of its own.

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = _local_name(tag)
        self._text.clear()
        if name in ("url", "sitemap"):
            self._finish_entry()  # Its end tag may be missing.
            self._in_index, self._in_image = name == "sitemap", False
        elif name == "image":
            self._in_image = True
        elif name == "link" and self._alternates_left:
            # With entities unresolved, libxml2 hands an attribute's "&amp;" to a target as "&#38;".
            link = self._link(attributes.get("href", "").replace("&#38;", "&"))
            if link and (language := attributes.get("hreflang")):
                self._alternates[language.strip().lower()] = link
                self._alternates_left -= 1

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        name = _local_name(tag)
        if name == "image":
            self._in_image = False
        elif name in ("loc", "lastmod") and not self._in_image:
            self._fields.setdefault(name, "".join(self._text).strip())
        elif name in ("url", "sitemap"):
            self._finish_entry()

    def close(self) -> None:
        self._finish_entry()

    def _link(self, text: str) -> str | None:
        return clean(text, self._url) if text and not _ENTITY.search(text) else None

    def _finish_entry(self) -> None:
        fields, alternates = self._fields, self._alternates
        self._fields, self._alternates = {}, {}
        if not (link := self._link(fields.get("loc", ""))):
            return
        if len(self.sitemap.entries) + len(self.sitemap.sitemaps) >= MAX_SITEMAP_URLS:
            raise _Full
        if self._in_index:
            self.sitemap.sitemaps.append(link)
        else:
            self.sitemap.entries.append(Entry(link, _date(fields.get("lastmod", "")), alternates))


def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2].rpartition(":")[2]


def _date(text: str) -> datetime | None:
    try:
        date = datetime.fromisoformat(text)
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
