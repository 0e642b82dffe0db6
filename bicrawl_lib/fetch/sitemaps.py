"""Sitemaps, their indexes, and the feeds that may stand in for them (sitemaps.org), read as far as they are sound."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from io import BytesIO
from itertools import islice

from lxml import etree

from bicrawl_lib.extract.confined import confined
from bicrawl_lib.fetch.bodies import inflate
from bicrawl_lib.fetch.responses import Rejected
from bicrawl_lib.fetch.urls import clean

# The protocol's own limits.
MAX_SITEMAP_BYTES = 50 * 1024 * 1024
MAX_SITEMAP_URLS = 50_000
MAX_ALTERNATES = 200_000  # In the whole file: a site in 40 languages lists 40 for each URL.
INFLATED_AT_ONCE = 64 * 1024  # What damage can cost of the text before it.
UNCONFINED_BYTES = 256 * 1024  # No markup of this size takes a second, or much memory.

_XML_START = re.compile(rb"<(?:[\w.-]{1,40}:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s>]")
# A recovering parser drops a bare "&" with the word after it, and after any error "&amp;" too, but never "&#38;".
_CDATA_OR_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?:amp;|(?!(?:lt|gt|quot|apos|#\w+);))", re.DOTALL)
_ENTITY = re.compile(r"&\w+;")
_GZIP_MAGIC = b"\x1f\x8b"
_ENTRIES = ("url", "sitemap", "item", "entry")
# The elements of an entry, in sitemaps, RSS and Atom.
_FIELDS = {"loc": "url", "link": "url", "lastmod": "date", "pubDate": "date", "updated": "date"}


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
    """The pages and further sitemaps that the file at `url` lists. Anything that is no sitemap lists none.

    Raises OverLimit for a file that takes too much time or memory.
    """
    body = _inflate(body) if body.startswith(_GZIP_MAGIC) else body[:MAX_SITEMAP_BYTES]
    return confined(_parse, body, url) if len(body) > UNCONFINED_BYTES else _parse(body, url)


def _parse(body: bytes, url: str) -> Sitemap:
    if root := _XML_START.search(body):
        # Starting at the root leaves out the DTD, and with it every entity. Ending at a tag leaves out half a URL.
        return _parse_xml(body[root.start() : body.rfind(b">") + 1], url)
    if body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return Sitemap([], [])
    lines = (line.decode("utf-8-sig", "replace") for line in islice(BytesIO(body), MAX_SITEMAP_URLS))
    return Sitemap([Entry(link) for line in lines if (link := clean(line))], [])


def _inflate(body: bytes) -> bytes:
    text = bytearray()
    with suppress(Rejected):
        for piece in inflate(body, INFLATED_AT_ONCE):
            text += piece
            if len(text) > MAX_SITEMAP_BYTES:
                break
        else:
            return bytes(text)
    # A line that was cut short would be a wrong URL.
    return bytes(text[: max(text.rfind(end, 0, MAX_SITEMAP_BYTES) for end in (b"\n", b">")) + 1])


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
        self._entry: str | None = None  # The open entry's element.
        self._in_image = False  # An image has a <loc>, or a <url> and a <link>, of its own.

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = _local_name(tag)
        self._text.clear()
        if name in _ENTRIES and (name != "url" or self._entry not in ("item", "entry")):
            self._finish_entry()  # Its end tag may be missing.
            self._entry, self._in_image = name, False
        elif name == "image":
            self._in_image = True
        elif name == "link" and self._entry and attributes.get("rel", "alternate").lower() == "alternate":
            # With entities unresolved, libxml2 hands an attribute's "&amp;" to a target as "&#38;".
            href = attributes.get("href", "").replace("&#38;", "&")
            if href and self._entry == "entry":
                self._fields.setdefault("url", href)
            if self._alternates_left and (language := attributes.get("hreflang")) and (link := self._link(href)):
                self._alternates[language.strip().lower()] = link
                self._alternates_left -= 1

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        name = _local_name(tag)
        if name == "image":
            self._in_image = False
        elif name in _FIELDS and (self._entry or name == "loc") and not self._in_image:
            if text := "".join(self._text).strip():
                self._fields.setdefault(_FIELDS[name], text)
        elif name == self._entry:
            self._finish_entry()

    def close(self) -> None:
        self._finish_entry()

    def _link(self, text: str) -> str | None:
        return clean(text, self._url) if text and not _ENTITY.search(text) else None

    def _finish_entry(self) -> None:
        entry, fields, alternates = self._entry, self._fields, self._alternates
        self._entry, self._fields, self._alternates = None, {}, {}
        if not (link := self._link(fields.get("url", ""))):
            return
        if len(self.sitemap.entries) + len(self.sitemap.sitemaps) >= MAX_SITEMAP_URLS:
            raise _Full
        if entry == "sitemap":
            self.sitemap.sitemaps.append(link)
        else:
            self.sitemap.entries.append(Entry(link, _date(fields.get("date", "")), alternates))


def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2].rpartition(":")[2]


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text) if text.count(" ") > 2 else datetime.fromisoformat(text)
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
