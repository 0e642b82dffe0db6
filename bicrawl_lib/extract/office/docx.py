"""The paragraphs of a Word document (ECMA-376), without its headers, footers, comments and deleted text."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from io import BytesIO

from lxml import etree

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.blocks import Block

MAX_PART_BYTES = 32 * 1024 * 1024  # Some 1,000 pages as Word writes them.
MAX_ELEMENTS = 1_500_000  # A tree costs some 150 bytes an element, however short the element is in the file.

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_HEADING = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)
# Deleted and moved-away text, pinyin over characters, a text box's second copy, and properties (which hold tab stops).
_NOT_TEXT = ("{*}del", "{*}moveFrom", "{*}rt", "{*}Fallback", "{*}tabs", "{*}pPrChange")
_SIGNS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read_docx(body: bytes) -> list[Block]:
    if body.startswith(_COMPOUND_FILE):
        # Word wraps an encrypted document in the container of its old .doc format.
        raise Unreadable("encrypted" if "EncryptedPackage".encode("utf-16-le") in body else "old Word format")
    try:
        with zipfile.ZipFile(BytesIO(body)) as archive:
            names = archive.namelist()
            main = next((name for name in names if re.fullmatch(r"word/document\d*\.xml", name)), "word/document.xml")
            headings = _headings(_part(archive, "word/styles.xml")) if "word/styles.xml" in names else {}
            document = _part(archive, main)
    except (
        zipfile.BadZipFile,
        zlib.error,
        etree.XMLSyntaxError,
        KeyError,
        ValueError,
        EOFError,
        RuntimeError,
    ) as error:
        raise Unreadable("damaged") from error
    etree.strip_elements(document, *_NOT_TEXT)
    blocks = [block for paragraph in document.iter("{*}p") for block in _blocks(paragraph, headings)]
    if not blocks and any(name.startswith("word/media/") for name in names):
        raise Unreadable("scanned")
    return blocks


def _part(archive: zipfile.ZipFile, name: str) -> etree._Element:
    # Only these two methods are allowed in the format, and only they are inflated a piece at a time.
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("damaged")
    with archive.open(name) as part:
        xml = part.read(MAX_PART_BYTES + 1)
    if len(xml) > MAX_PART_BYTES or xml.count(b"<") - xml.count(b"</") > MAX_ELEMENTS:
        raise Unreadable("too large")
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def _attribute(element: etree._Element | None, name: str = "val") -> str:
    """By local name, since strict and transitional documents differ in namespace."""
    items = [] if element is None else element.items()
    return next((str(value) for key, value in items if etree.QName(key).localname == name), "")


def _headings(styles: etree._Element) -> dict[str, str]:
    """The English name of each style, by its id: Chinese Word calls "heading 1" just "1"."""
    return {_attribute(style, "styleId"): _attribute(style.find("{*}name")) for style in styles.iter("{*}style")}


def _blocks(paragraph: etree._Element, style_names: dict[str, str]) -> Iterator[Block]:
    style = _attribute(paragraph.find("{*}pPr/{*}pStyle"))
    parent = paragraph.getparent()
    if heading := _HEADING.fullmatch(style_names.get(style, style)):
        kind = f"h{min(int(heading[1] or 1), 6)}"
    elif parent is not None and etree.QName(parent).localname == "tc":
        kind = "td"
    else:
        kind = "p" if paragraph.find("{*}pPr/{*}numPr") is None else "li"
    for line in "".join(_text(paragraph)).split("\n"):
        if text := " ".join(line.split()):
            yield Block(text, kind)


def _text(element: etree._Element) -> Iterator[str]:
    for child in element.iterchildren("{*}*"):
        name = child.tag.rpartition("}")[2]
        if name == "t":
            yield child.text or ""
        elif name in _SIGNS:
            yield _SIGNS[name]
        elif name != "p":  # A text box's paragraphs get their own turn.
            yield from _text(child)
