"""Opens the zip of XML parts that a DOCX or PPTX file is (ECMA-376), within limits of size."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

from lxml import etree

from bicrawl_lib.errors import Unreadable

MAX_PART_BYTES = 32 * 1024 * 1024  # Some 1,000 pages as Word writes them.
MAX_ELEMENTS = 1_500_000  # A tree costs some 150 bytes an element, however short the element is in the file.

Element = etree._Element


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self.names = archive, dict.fromkeys(archive.namelist())

    def part(self, name: str) -> Element:
        """An empty element, if there is no such part."""
        if name not in self.names:
            return etree.Element("missing")
        # Only these two methods are allowed in the format, and only they are inflated a piece at a time.
        if self._archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable("damaged")
        with self._archive.open(name) as part:
            xml = part.read(MAX_PART_BYTES + 1)
        if len(xml) > MAX_PART_BYTES or xml.count(b"<") - xml.count(b"</") > MAX_ELEMENTS:
            raise Unreadable("too large")
        root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
        etree.strip_elements(root, "{*}Fallback")  # A second copy, for older programs.
        return root

    def related(self, name: str) -> dict[str, str]:
        """The names of the parts that a part refers to, by the ids under which it does."""
        folder, file = posixpath.split(name)
        links = self.part(f"{folder}/_rels/{file}.rels").iter("{*}Relationship")
        paths = {attribute(link, "Id"): posixpath.join(folder, attribute(link, "Target")) for link in links}
        return {its: posixpath.normpath(path).lstrip("/") for its, path in paths.items()}


@contextmanager
def opened(body: bytes) -> Iterator[Package]:
    try:
        with zipfile.ZipFile(BytesIO(body)) as archive:
            yield Package(archive)
    except (zipfile.BadZipFile, zlib.error, SyntaxError, KeyError, ValueError, EOFError, RuntimeError) as error:
        raise Unreadable("damaged") from error


def local_name(element: Element) -> str:
    """Strict and transitional documents differ in namespace."""
    return element.tag.rpartition("}")[2]


def attribute(element: Element | None, name: str = "val") -> str:
    """By its local name. One with a namespace outranks one without."""
    if element is None:
        return ""
    return next((str(value) for key, value in element.items() if str(key).endswith(f"}}{name}")), element.get(name, ""))
