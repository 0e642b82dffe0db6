"""From the bytes of an HTML page to its blocks, its links and what it says about itself, in one pass."""

import inspect
import re
from collections.abc import Callable

from lxml import etree
from w3lib.encoding import html_to_unicode

from bicrawl_lib.extract.blocks import CODE, TITLE
from bicrawl_lib.extract.document import Anchor, Attributes, Document
from bicrawl_lib.extract.html import style_hints
from bicrawl_lib.extract.html.layout import INHERITED, Layout
from bicrawl_lib.extract.html.style_hints import BY_CLASS
from bicrawl_lib.lang import text_normalisation
from bicrawl_lib.lang.text_normalisation import tidy

__all__ = ["Anchor", "Document", "decode_html", "parse_utf8", "tidy"]

# Elements that end a block: the kind that each gives the text inside it, if any, and its hints.
_CONTAINERS = """address blockquote body center details dialog dir div dl fieldset figure form head hgroup hr menu ol p
section table tbody tfoot thead tr ul"""
_BOXES: dict[str, tuple[str, int]] = {
    **dict.fromkeys(_CONTAINERS.split(), ("", 0)),
    **{tag: (tag, 0) for tag in ("li", "td", "dt", "dd", "caption")},
    **{tag: (tag, style_hints.HEADING) for tag in ("h1", "h2", "h3", "h4", "h5", "h6", "th")},
    **dict.fromkeys(("button", "legend", "summary"), ("", style_hints.HEADING)),
    **dict.fromkeys(("header", "footer", "aside"), ("", style_hints.FRAME)),
    **dict.fromkeys(("main", "article"), ("", style_hints.MAIN)),
    **dict.fromkeys(("pre", "xmp"), (CODE, 0)),
    "nav": ("", style_hints.MENU | style_hints.FRAME),
    "title": (TITLE, 0),
    "figcaption": ("caption", 0),
}
# Not text that a reader sees in the sentence: rt and rp hold ruby annotations such as pinyin.
_UNSEEN = """script style noscript template svg rt rp select datalist textarea iframe noframes annotation del video
audio canvas mat-icon s strike"""
_NOT_PLAIN = style_hints.UNSEEN | style_hints.HIDDEN | style_hints.LINE | style_hints.RAISED
_PERMALINK = frozenset(("¶", "#", "§", "🔗", "\uf0c1", "↩", "↩\ufe0e"))
SCRIPT_START = 1000
# libxml2 looks through all open elements for each stray end tag. Browsers stop nesting at 512.
MAX_DEPTH = 1000
_FEW_TAGS = re.compile(
    rb"(?is)(?:[^<]++|<script\b.*?(?:</script|\Z)|<style\b.*?(?:</style|\Z)|<!--.*?(?:-->|\Z)|<[^<]*+){1,%d}"
    % (MAX_DEPTH // 4)
)

_new = tuple.__new__  # half the cost of a named tuple's own constructor


class _TooDeep(Exception):
    pass


class _Reader:
    """A parser target. Unlike lxml's tree, it keeps text after </html> and at any depth."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.layout = layout = Layout(document)
        self.runs, self.anchors = layout.runs, document.anchors
        self.data = self.runs.append  # lxml calls this for each run of text
        self.inlines: list[tuple[int, Attributes, int]] = []  # the open ones: first run, attributes and hints
        self.depth = self.unseen_from = 0
        self.code = 0  # depth inside <code> and the like
        self.anchors_before = 0  # the last <sup>

    # These two run for every element and are most of a page's cost, so the common cases are written out in them.
    def start(self, tag: str, attributes: Attributes) -> None:
        hints = 0
        if attributes:
            if "class" in attributes:
                hints = BY_CLASS[attributes["class"]]
            if "style" in attributes or "role" in attributes or "hidden" in attributes:
                hints |= style_hints.by_attributes(attributes)
            if tag == "div" and "id" in attributes:
                hints |= BY_CLASS[attributes["id"]] & INHERITED
        layout, at = self.layout, len(self.runs)
        if tag in _BOXES:
            if at > layout.start:
                layout.end_block()
            kind, own = _BOXES[tag]
            outer = layout.box
            own |= outer[1] & INHERITED
            if hints:
                if hints & style_hints.UNSEEN:
                    self._start_unseen(tag, attributes)
                own |= hints
            layout.box = (kind or outer[0], own, tag, attributes, outer)
        else:
            if hints and hints & _NOT_PLAIN:
                self._start_styled(tag, attributes, hints)
                at = len(self.runs)
            self.inlines.append((at, attributes, hints))
            if tag == "a":
                if "href" in attributes:
                    layout.href, layout.link_start = attributes["href"], at
            elif tag in _STARTS:
                _STARTS[tag](self, tag, attributes)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _TooDeep

    def end(self, tag: str) -> None:
        runs, layout = self.runs, self.layout
        self.depth -= 1
        if tag in _BOXES:
            if len(runs) > layout.start:
                layout.end_block()
            _, hints, _, _, layout.box = layout.box
            if hints and hints & style_hints.UNSEEN:
                self._end_unseen()
            return
        start, attributes, hints = self.inlines.pop()
        if tag in _ENDS:
            hints |= _ENDS[tag](self, start) or 0
        if hints and hints & _NOT_PLAIN:
            self._end_styled(tag, start, attributes, hints)
        elif layout.hidden:
            layout.show_variants(start)
        if tag == "a" and "href" in attributes:
            href = attributes["href"]
            text = runs[start].strip() if len(runs) == start + 1 > layout.start else ""
            if text[:1].isalpha() and href[:1] != "#" and "aria-hidden" not in attributes:
                layout.links.append((start, text, href))
            else:
                text = self._link_text(start, href, attributes)
            layout.href = None
            layout.label = layout.first_text = ""
            if "rel" in attributes or "hreflang" in attributes:
                self.document.add_anchor(href, text, attributes)
            else:
                self.anchors.append(_new(Anchor, (href, text, "", True)))
        if not self.code and layout.start <= start < len(runs) and not hints & style_hints.IN_SENTENCE:
            layout.elements.append((start, len(runs), tag, attributes, hints))

    def close(self) -> None:
        self.layout.end_block()

    def _start_styled(self, tag: str, attributes: Attributes, hints: int) -> None:
        if hints & style_hints.UNSEEN:
            self._start_unseen("", attributes)
        elif hints & style_hints.RAISED:
            self._start_raised()
        elif hints & style_hints.LINE and tag not in ("img", "br", "input", "svg") and not self.code:
            self.layout.end_line(styled=True)

    def _end_styled(self, tag: str, start: int, attributes: Attributes, hints: int) -> None:
        layout = self.layout
        if hints & style_hints.UNSEEN:
            self._end_unseen()
        elif self.code or layout.box[0] == CODE or not layout.start <= start < len(self.runs):
            return  # it holds whole blocks, as a tab does, or nothing
        elif hints & style_hints.HIDDEN:
            in_a_language = hints & style_hints.LANGUAGE or "lang" in attributes or "data-lang" in attributes
            layout.set_aside(start, shown=bool(in_a_language))
        elif hints & style_hints.RAISED and tag != "sup":
            self._end_raised(start)
        elif hints & style_hints.LINE and tag != "br":
            layout.elements.append((start, len(self.runs), tag, attributes, hints))
            layout.end_line(styled=True)

    def _start_unseen(self, tag: str, attributes: Attributes) -> None:
        if tag == "script" and "json" not in attributes.get("type", ""):
            self.document.scripts.append(attributes.get("src", ""))
        elif tag == "iframe":
            self.document.add_reference(tag, attributes)
        if not self.layout.unseen:
            self.unseen_from = len(self.runs)
        self.layout.unseen += 1

    def _end_unseen(self, *_: object) -> None:
        layout = self.layout
        layout.unseen -= 1
        if not layout.unseen:
            if layout.href is not None:  # a flag that switches the language may be named only for screen readers
                layout.label = layout.label or layout.text(self.unseen_from).strip()[:SCRIPT_START]
            layout.replace(self.unseen_from, "")

    def _end_script(self, start: int) -> None:
        if self.document.scripts and len(self.runs) > start:
            self.document.scripts.append(self.runs[-1][:SCRIPT_START])
        self._end_unseen()

    def _link_text(self, start: int, href: str, attributes: Attributes) -> str:
        layout = self.layout
        text = layout.link_text()
        if text in _PERMALINK or (text and "#" in href and (text[0] in "[*†123456789" or "aria-hidden" in attributes)):
            before = self.runs[start - 1][-1:] if start > layout.start else " "
            # "See [3]" cites; "as shown[3]" has a footnote.
            glued = before.strip() and (not text[0].isdigit() or before.islower() or before in ".,")
            note = glued and text_normalisation.NOTE_NUMBERS.fullmatch(text)
            if start >= layout.start and (note or text in _PERMALINK or attributes.get("aria-hidden") == "true"):
                layout.replace(start, "")
        return text or layout.label or attributes.get("title") or attributes.get("aria-label", "")

    def _start_code(self, _: str, __: Attributes) -> None:
        self.code += 1
        self.layout.has_code = True

    def _end_code(self, _: int) -> int:
        self.code -= 1
        return style_hints.IN_SENTENCE

    def _start_raised(self, *_: object) -> None:
        self.anchors_before = len(self.document.anchors)

    def _end_raised(self, start: int) -> int:
        layout = self.layout
        if layout.start <= start < len(self.runs):
            text, before = layout.text(start), "".join(self.runs[max(layout.start, start - 3) : start])
            linked = len(self.document.anchors) > self.anchors_before or "#" in (layout.href or "")
            if linked and (len(text.strip()) < 5 or text_normalisation.NOTE_NUMBERS.fullmatch(text.strip())):
                layout.replace(start, "")
            else:
                layout.replace(start, text_normalisation.raised(text, before))
        return style_hints.IN_SENTENCE

    def _end_lowered(self, start: int) -> int:
        if self.layout.start <= start < len(self.runs):
            self.layout.replace(start, text_normalisation.lowered(self.layout.text(start)))
        return style_hints.IN_SENTENCE

    def _line_break(self, *_: object) -> None:
        self.layout.end_line(soft=bool(self.inlines[-1][2] & style_hints.RESPONSIVE))

    def _image(self, _: str, attributes: Attributes) -> None:
        source = attributes.get("data-src") or attributes.get("src")
        if source and not source.startswith("data:"):
            self.document.images.append(source)
        if self.layout.href is not None and not self.layout.label:
            self.layout.label = attributes.get("alt", "")  # a flag that switches the language

    def _declaration(self, tag: str, attributes: Attributes) -> None:
        document = self.document
        if tag == "meta":
            document.add_meta(attributes, seen=not self.layout.unseen)
        elif tag == "base":
            document.base = document.base or attributes.get("href")
        elif tag == "time":
            document.meta.setdefault("time", attributes.get("datetime", ""))
        elif tag == "html":
            document.lang = document.lang or (attributes.get("lang") or attributes.get("xml:lang", "")).strip()[:35]
        else:
            document.add_reference(tag, attributes)


# lxml asks for this with each new parser, and working it out is slow.
_Reader.start.__signature__ = inspect.signature(_Reader.start)  # type: ignore[attr-defined]
_CODE_TAGS = ("code", "kbd", "samp", "tt", "var", "math")
_STARTS: dict[str, Callable[[_Reader, str, Attributes], None]] = {
    **dict.fromkeys(_UNSEEN.split(), _Reader._start_unseen),
    **dict.fromkeys(("meta", "base", "time", "html", "area", "frame", "option", "link"), _Reader._declaration),
    **dict.fromkeys(_CODE_TAGS, _Reader._start_code),
    "sup": _Reader._start_raised,
    "br": _Reader._line_break,
    "img": _Reader._image,
}
# Each takes the element's first run, and may give it hints.
_ENDS: dict[str, Callable[[_Reader, int], int | None]] = {
    **dict.fromkeys(_UNSEEN.split(), _Reader._end_unseen),
    **dict.fromkeys(_CODE_TAGS, _Reader._end_code),
    "label": lambda *_: style_hints.BOX,
    "font": lambda *_: style_hints.FORMATTED,
    "script": _Reader._end_script,
    "sup": _Reader._end_raised,
    "sub": _Reader._end_lowered,
}


def decode_html(body: bytes, content_type: str = "", url: str | None = None) -> tuple[bytes, str]:
    """The page in UTF-8, and the encoding that a browser would read it in."""
    # w3lib panics on a body that ends in "<meta". NULs are padding in every encoding.
    encoding, text = html_to_unicode(content_type, body + b"\0\0", url=url)
    return text.replace("\0", "").encode(errors="replace"), encoding


def _read(html: bytes, document: Document) -> None:
    if html.strip():
        reader = _Reader(document)
        try:
            etree.fromstring(html, etree.HTMLParser(target=reader, encoding="utf-8", huge_tree=True))  # type: ignore[arg-type]
        finally:  # lxml's parser is in a reference cycle, and would keep the page until a collection
            reader.runs.clear()
            del reader.document, reader.layout, reader.anchors


def parse_utf8(html: bytes, encoding: str = "utf-8") -> Document:
    document = Document(encoding)
    try:
        _read(html, document)
    except _TooDeep:
        document = Document(encoding)
        for piece in _FEW_TAGS.finditer(html):
            _read(piece[0], document)
    return document
