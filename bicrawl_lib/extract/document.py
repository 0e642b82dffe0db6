"""What is read from a page: its blocks, its links and what it says about itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bicrawl_lib.extract.blocks import TITLE, Block

# A later refresh reloads a page that is meant to be read.
MAX_REFRESH_SECONDS = 10
_REFRESH = re.compile(r"\s*(\d{1,9})[\d.]*\s*(?:[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]*)|$)", re.IGNORECASE)
_URL_VALUE = re.compile(r"(https?:|\.{0,2}/|\?)|[\w./-]+\.(s?html?|php|aspx?|jsp)\b")

Attributes = Mapping[str, str]


def refresh_target(value: str) -> str | None:
    """Where a Refresh header or meta tag leads before the page could be read. Empty for the page itself."""
    found = _REFRESH.match(value)
    return (found[2] or "").strip() if found and int(found[1]) <= MAX_REFRESH_SECONDS else None


class Anchor(NamedTuple):
    href: str
    text: str = ""
    language: str = ""  # its hreflang
    follow: bool = True


@dataclass
class Document:
    encoding: str = "utf-8"
    blocks: list[Block] = field(default_factory=list)
    targets: dict[int, str] = field(default_factory=dict)  # for each link block, by index: where it leads
    keys: list[str] = field(default_factory=list)  # of each block, if they come from a dictionary
    anchors: list[Anchor] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    meta: dict[str, str] = field(default_factory=dict)  # also "time" and "license"
    scripts: list[str] = field(default_factory=list)  # the src of each, and the start of its code
    base: str | None = None
    redirect: str | None = None
    lang: str = ""  # as <html lang> has it
    canonical: str | None = None
    scans: int | None = None  # of a PDF: how many of its pages wait for OCR

    @property
    def title(self) -> str:
        return next((block.text for block in self.blocks if block.kind in (TITLE, "h1")), "")

    def add_anchor(self, href: str, text: str, attributes: Attributes) -> None:
        relations = attributes.get("rel", "").lower()
        if "license" in relations:
            self.meta.setdefault("license", href)
        self.anchors.append(Anchor(href, text, attributes.get("hreflang", ""), "nofollow" not in relations))

    def add_reference(self, tag: str, attributes: Attributes) -> None:
        """Take what an element other than <a> leads to."""
        href = attributes.get("href") or attributes.get("src") or attributes.get("value")
        if not href or (tag == "option" and not _URL_VALUE.match(href)):
            return
        relation = attributes.get("rel", "").lower()
        if tag != "link" or "hreflang" in attributes or relation in ("next", "license"):
            self.add_anchor(href, attributes.get("alt", ""), attributes)
        elif relation == "canonical":
            self.canonical = self.canonical or href

    def add_meta(self, attributes: Attributes, *, seen: bool) -> None:
        """`seen` is false inside an element that a browser passes over, such as <noscript>."""
        content = attributes.get("content", "")
        if attributes.get("http-equiv", "").lower() == "refresh":
            if seen and (target := refresh_target(content)):
                self.redirect = target
        elif name := (attributes.get("name") or attributes.get("property") or attributes.get("http-equiv", "")).lower():
            self.meta[name] = f"{self.meta[name][:500]},{content}" if name in self.meta else content
