"""Reads a Word document (DOCX): page headers, body, notes and footers, without comments, deleted or hidden text."""

import re
from collections.abc import Iterable, Iterator

from lxml import etree

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.office import ooxml
from bicrawl_lib.extract.office.ooxml import Element, Package, attribute, local_name
from bicrawl_lib.extract.office.runs import Run, blocks_of, margin_blocks, text_of

MAX_STYLE_DEPTH = 20  # Styles may be based on each other in a circle.

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_HEADING = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)
# Deleted and moved-away text, pinyin over characters, properties (which hold tab stops), and a text box's
# paragraphs, which get their own turn.
_NOT_TEXT = frozenset(("del", "moveFrom", "rt", "pPr", "rPr", "p"))
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote"}
_OFF = ("0", "false", "off")

Format = dict[str, str]


def read_docx(body: bytes) -> list[Block]:
    if body.startswith(_COMPOUND_FILE):
        # Word wraps an encrypted document in the container of its old .doc format.
        raise Unreadable("encrypted" if "EncryptedPackage".encode("utf-16-le") in body else "old Word format")
    with ooxml.opened(body) as package:
        if not (main := _parts(package, "document")):
            raise Unreadable("damaged")
        reader = _Reader(package.part("word/styles.xml"))
        blocks = reader.blocks(package.part(main[0]))
        if not blocks and any(name.startswith("word/media/") for name in package.names):
            raise Unreadable("scanned")
        for kind in _NOTES.values():
            notes = {attribute(note, "id"): note for note in package.part(f"word/{kind}s.xml").iter(f"{{*}}{kind}")}
            blocks += [block for its in list(reader.cited[kind]) if its in notes for block in reader.blocks(notes[its])]
        headers, footers = (reader.margin(map(package.part, _parts(package, kind))) for kind in ("header", "footer"))
    return [*headers, *blocks, *(block for block in footers if block not in headers)]


def _parts(package: Package, kind: str) -> list[str]:
    return sorted(name for name in package.names if re.fullmatch(rf"word/{kind}\d*\.xml", name))


def _own_format(properties: Element | None) -> Format:
    found = () if properties is None else properties.iterchildren("{*}vanish", "{*}vertAlign", "{*}rStyle")
    return {local_name(child): attribute(child) for child in found}


def _is_hidden(format: Format) -> bool:
    return format.get("vanish", "off") not in _OFF


class _Reader:
    def __init__(self, styles: Element) -> None:
        self.cited: dict[str, dict[str, None]] = {kind: {} for kind in _NOTES.values()}  # Ids, in the text's order.
        by_id = {attribute(style, "styleId"): style for style in styles.iter("{*}style")}
        # Chinese Word calls "heading 1" just "1", but gives its English name.
        self._names = {its: attribute(style.find("{*}name")) for its, style in by_id.items()}
        self._formats: dict[str, Format] = {}
        for its in by_id:
            base, format = its, Format()
            for _ in range(MAX_STYLE_DEPTH):
                if base in by_id:
                    format = _own_format(by_id[base].find("{*}rPr")) | format
                    base = attribute(by_id[base].find("{*}basedOn"))
            self._formats[its] = format

    def blocks(self, root: Element) -> list[Block]:
        return [block for text, kind in self._paragraphs(root) for block in blocks_of(text, kind)]

    def margin(self, roots: Iterable[Element]) -> list[Block]:
        return margin_blocks("\n".join(text for root in roots for text, _ in self._paragraphs(root)))

    def _paragraphs(self, root: Element) -> Iterator[tuple[str, str]]:
        """The text and the kind of each."""
        for box in root.findall(".//{*}del//{*}txbxContent") + root.findall(".//{*}moveFrom//{*}txbxContent"):
            etree.strip_elements(box, "{*}p")
        runs: list[Run] = []
        for paragraph in root.iter("{*}p"):
            style = attribute(paragraph.find("{*}pPr/{*}pStyle"))
            runs += self._runs(paragraph, self._formats.get(style, {}))
            # A paragraph whose end was deleted runs on into the next.
            if paragraph.find("{*}pPr/{*}rPr/{*}del") is None or paragraph.getnext() is None:
                yield text_of(runs), self._kind(paragraph, style)
                runs = []
        yield text_of(runs), "p"

    def _kind(self, paragraph: Element, style: str) -> str:
        if heading := _HEADING.fullmatch(self._names.get(style, style)):
            return f"h{min(int(heading[1] or 1), 6)}"
        if (parent := paragraph.getparent()) is not None and local_name(parent) == "tc":
            return "td"
        return "p" if paragraph.find("{*}pPr/{*}numPr") is None else "li"

    def _runs(self, element: Element, format: Format) -> Iterator[Run]:
        if own := _own_format(element.find("{*}rPr")):
            format = format | self._formats.get(own.get("rStyle", ""), {}) | own
        if local_name(element) == "r" and _is_hidden(format):
            return
        for child in element.iterchildren("{*}*"):
            name = local_name(child)
            if name == "t":
                yield Run(child.text or "", format.get("vertAlign"))
            elif name in _SIGNS:
                yield Run(_SIGNS[name])
            elif name in _NOTES:
                self.cited[_NOTES[name]][attribute(child, "id")] = None
            elif name not in _NOT_TEXT:
                yield from self._runs(child, format)
