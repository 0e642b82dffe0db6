"""From the bytes of an HTML page to its blocks, its links and what it says about itself, in one pass."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from lxml import etree
from w3lib.encoding import html_to_unicode

from bicrawl_lib.text.blocks import CODE, LINK, TITLE, Block

# Elements that end a block and give the text inside them its kind.
_KINDS = {tag: tag for tag in ("h1", "h2", "h3", "h4", "h5", "h6", "li", "td", "th", "dt", "dd", "caption")}
_KINDS |= {"pre": CODE, "xmp": CODE, "title": TITLE, "figcaption": "caption"}
_CONTAINERS = """address article aside blockquote body button center details dialog dir div dl fieldset figure footer
form head header hgroup hr legend main menu ol p section summary table tbody tfoot thead tr ul"""
_BREAKS = frozenset((*_KINDS, *_CONTAINERS.split()))
# Not text that a reader sees in the sentence: rt and rp hold ruby annotations such as pinyin.
_UNSEEN = "script style noscript template svg rt rp select textarea iframe noframes annotation"
_PERMALINK = frozenset(("¶", "#", "§", "🔗", "\uf0c1"))
# A block is a link block when link text makes up this share of it; the rest is separators.
LINK_SHARE = 0.8
# A <br> after this many letters of an unfinished Chinese or Khmer sentence is hard wrapping, not a new block.
WRAPPED_LINE = 25

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff60"
_BREAK_IN_WORD = re.compile(rf"\n(?<=[{_UNSPACED}]\n)(?=[{_UNSPACED}])")
_WRAPPED = re.compile(rf"[a-z,] [a-z]|(?![。！？；：។៕៖）」』])[{_UNSPACED}] [{_UNSPACED}]")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufeff\ufffe\uffff]")
_REFRESH = re.compile(r"\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)
_URL_VALUE = re.compile(r"(https?:|\.{0,2}/|\?)|[\w./-]+\.(s?html?|php|aspx?|jsp)\b")
# A later refresh reloads a page that is meant to be read.
MAX_REFRESH_SECONDS = 10
SCRIPT_START = 1000

Attributes = Mapping[str, str]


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
    anchors: list[Anchor] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    meta: dict[str, str] = field(default_factory=dict)  # also "time" and "license"
    scripts: list[str] = field(default_factory=list)  # the src of each, and the start of its code
    base: str | None = None
    redirect: str | None = None

    @property
    def title(self) -> str:
        return next((block.text for block in self.blocks if block.kind in (TITLE, "h1")), "")


class _Reader:
    """A parser target. Unlike lxml's tree, it keeps text after </html> and at any depth."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.parts: list[str] = []
        self.data = self.parts.append  # lxml calls this for each run of text
        self.kinds = ["p"]
        self.unseen = 0  # depth inside elements whose text is dropped
        self.unseen_from = 0
        self.menus = 0
        self.anchor: Attributes | None = None
        self.anchor_from = 0
        self.anchor_text = ""
        self.link_letters = 0
        self.target = ""
        self.after_br = False

    # Most elements are inline, or end a block that has no text, so these two return early wherever they can.
    def start(self, tag: str, attributes: Attributes) -> None:
        if tag in _BREAKS:
            if self.parts:
                self._flush()
            if tag in _KINDS:
                self.kinds.append(_KINDS[tag])
        elif tag in self._STARTS:
            self._STARTS[tag](self, tag, attributes)

    def end(self, tag: str) -> None:
        if tag in _BREAKS:
            if self.parts:
                self._flush()
            if tag in _KINDS and len(self.kinds) > 1:
                self.kinds.pop()
            self.after_br = False
        elif tag in self._ENDS:
            self._ENDS[tag](self)

    def close(self) -> None:
        self._flush()

    def _flush(self) -> None:
        if self.unseen:
            return
        if self.anchor is not None:
            self._count_link_text(self.anchor)
            self.anchor_from = 0
        raw = "".join(self.parts)
        self.parts.clear()
        if raw and not raw.isspace():
            self._add_block(raw)
        self.link_letters, self.after_br = 0, False

    def _add_block(self, raw: str) -> None:
        kind, blocks = self.kinds[-1], self.document.blocks
        if kind == CODE:
            blocks += (Block(text, CODE) for text in map(tidy, raw.split("\n\n")) if text)
            return
        text = tidy(raw)
        if self.link_letters and self.link_letters >= LINK_SHARE * (len(text) - text.count(" ") - text.count("|")):
            if text and not self.menus:
                self.document.targets[len(blocks)] = self.target
                blocks.append(Block(text, LINK))
        elif self.after_br and text and blocks[-1].kind == kind and _wrapped(blocks[-1].text, text):
            blocks[-1] = Block(tidy(f"{blocks[-1].text}\n{text}"), kind)
        elif text:
            blocks.append(Block(text, kind))

    def _line_break(self, *_: object) -> None:
        had_text = bool(self.parts) and not self.unseen and bool("".join(self.parts).strip())
        self._flush()
        self.after_br = had_text and bool(self.document.blocks)

    def _start_menu(self, *_: object) -> None:
        self._flush()
        self.menus += 1

    def _end_menu(self) -> None:
        self._flush()
        self.menus -= 1

    def _start_unseen(self, tag: str, attributes: Attributes) -> None:
        if tag == "script" and "json" not in attributes.get("type", ""):
            self.document.scripts.append(attributes.get("src", ""))
        elif tag == "iframe":
            self._reference(tag, attributes)
        if not self.unseen:
            self.unseen_from = len(self.parts)
        self.unseen += 1

    def _end_unseen(self) -> None:
        self.unseen -= 1
        if not self.unseen:
            del self.parts[self.unseen_from :]

    def _end_script(self) -> None:
        if self.document.scripts and len(self.parts) > self.unseen_from:
            self.document.scripts.append(self.parts[-1][:SCRIPT_START])
        self._end_unseen()

    def _start_anchor(self, _: str, attributes: Attributes) -> None:
        if "href" in attributes:
            if self.anchor is not None:
                self._end_anchor()
            self.anchor, self.anchor_from, self.anchor_text = attributes, len(self.parts), ""

    def _count_link_text(self, anchor: Attributes) -> None:
        text = "".join(self.parts[self.anchor_from :]).strip()
        if text in _PERMALINK or "aria-hidden" in anchor:
            del self.parts[self.anchor_from :]
        elif text:
            self.anchor_text = self.anchor_text or text
            if not anchor["href"].startswith("#"):
                if not self.link_letters:
                    self.target = anchor["href"]
                self.link_letters += len("".join(text.split()))

    def _end_anchor(self) -> None:
        anchor = self.anchor
        if anchor is not None:
            self._count_link_text(anchor)
            self._add_anchor(anchor["href"], self.anchor_text or anchor.get("title", ""), anchor)
            self.anchor = None

    def _add_anchor(self, href: str, text: str, attributes: Attributes) -> None:
        if len(attributes) == 1:
            self.document.anchors.append(Anchor(href, text))
            return
        relations = attributes.get("rel", "").lower()
        if "license" in relations:
            self.document.meta.setdefault("license", href)
        self.document.anchors.append(Anchor(href, text, attributes.get("hreflang", ""), "nofollow" not in relations))

    def _reference(self, tag: str, attributes: Attributes) -> None:
        href = attributes.get("href") or attributes.get("src") or attributes.get("value")
        if not href or (tag == "option" and not _URL_VALUE.match(href)):
            return
        if tag != "link" or "hreflang" in attributes or attributes.get("rel") in ("next", "license"):
            self._add_anchor(href, attributes.get("alt", ""), attributes)

    def _image(self, _: str, attributes: Attributes) -> None:
        source = attributes.get("data-src") or attributes.get("src")
        if source and not source.startswith("data:"):
            self.document.images.append(source)
        if self.anchor is not None and not self.anchor_text:
            self.anchor_text = attributes.get("alt", "")  # a flag that switches the language

    def _declaration(self, tag: str, attributes: Attributes) -> None:
        document = self.document
        if tag == "base":
            document.base = document.base or attributes.get("href")
        elif tag == "time":
            document.meta.setdefault("time", attributes.get("datetime", ""))
        elif attributes.get("http-equiv", "").lower() == "refresh":
            found = _REFRESH.match(attributes.get("content", ""))
            if found and not self.unseen and int(found[1]) <= MAX_REFRESH_SECONDS:
                document.redirect = found[2].strip()
        elif name := (attributes.get("name") or attributes.get("property") or attributes.get("http-equiv", "")).lower():
            content = attributes.get("content", "")
            document.meta[name] = f"{document.meta[name][:500]},{content}" if name in document.meta else content

    _STARTS: ClassVar[dict[str, Callable[..., None]]] = {
        **dict.fromkeys(_UNSEEN.split(), _start_unseen),
        **dict.fromkeys(("area", "frame", "option", "link"), _reference),
        **dict.fromkeys(("meta", "base", "time"), _declaration),
        "a": _start_anchor,
        "br": _line_break,
        "img": _image,
        "nav": _start_menu,
    }
    _ENDS: ClassVar[dict[str, Callable[..., None]]] = {
        **dict.fromkeys(_UNSEEN.split(), _end_unseen),
        "a": _end_anchor,
        "nav": _end_menu,
        "script": _end_script,
    }


def tidy(raw: str) -> str:
    """One line, with single spaces and no control characters."""
    if "\n" in raw and not raw.isascii():
        raw = _BREAK_IN_WORD.sub("", "\n".join(filter(None, map(str.strip, raw.split("\n")))))
    text = " ".join(raw.split())
    return text if text.isprintable() else _CONTROLS.sub("", text).strip("\u200b ")


def _wrapped(line: str, following: str) -> bool:
    """Whether a <br> between two lines falls inside a sentence."""
    return WRAPPED_LINE <= len(line) < 2000 and bool(_WRAPPED.fullmatch(f"{line[-1]} {following[0]}"))


def decode_html(body: bytes, content_type: str = "", url: str | None = None) -> tuple[bytes, str]:
    """The page in UTF-8, and the encoding that a browser would read it in."""
    # w3lib panics on a body that ends in "<meta". NULs are padding in every encoding.
    encoding, text = html_to_unicode(content_type, body + b"\0\0", url=url)
    return text.replace("\0", "").encode(errors="replace"), encoding


def parse_utf8(html: bytes, encoding: str = "utf-8") -> Document:
    document = Document(encoding)
    if html.strip():
        reader = _Reader(document)
        etree.fromstring(html, etree.HTMLParser(target=reader, encoding="utf-8", huge_tree=True))  # type: ignore[arg-type]
        del reader.document  # lxml's parser is in a reference cycle, and would keep the page until a collection
    return document
