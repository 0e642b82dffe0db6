"""Opening a PDF, and those of its objects that PDFium doesn't show."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from typing import TYPE_CHECKING, Any

import pypdfium2
from pypdfium2 import raw

from bicrawl_lib.errors import Unreadable

if TYPE_CHECKING:
    from pypdf import PdfReader

_TDMREP = "http://www.w3.org/ns/tdmrep"

_pdfium_lock = threading.RLock()  # PDFium is not thread-safe, even across documents.


@contextmanager
def opened(body: bytes) -> Iterator[Any]:
    with _pdfium_lock:
        try:
            with closing(pypdfium2.PdfDocument(body)) as document:
                yield document
        except pypdfium2.PdfiumError as error:
            locked = getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            raise Unreadable("encrypted" if locked else "damaged") from error


def clean_copy(body: bytes) -> bytes:
    """As PDFium writes it: repaired, not encrypted, and with its XMP not compressed."""
    copy = BytesIO()
    with opened(body) as document:
        document.save(copy, flags=raw.FPDF_REMOVE_SECURITY)
    return copy.getvalue()


@contextmanager
def objects(copy: bytes) -> Iterator["PdfReader"]:
    from pypdf import PdfReader

    try:
        yield PdfReader(BytesIO(copy))
    except (MemoryError, Unreadable):
        raise
    except Exception as error:  # the library passes on whatever its parsers raise
        raise Unreadable("damaged") from error


def read_meta(body: bytes) -> dict[str, str]:
    """What the file's XMP says about text and data mining, under the name of HTML's meta tag."""
    copy = clean_copy(body)
    if not any(_TDMREP.encode(encoding) in copy for encoding in ("utf-8", "utf-16-le", "utf-16-be")):
        return {}
    from lxml import etree

    with objects(copy) as reader:
        root: Any = reader.root_object
        if "/Metadata" not in root:
            return {}
        xmp = etree.fromstring(root["/Metadata"].get_data(), etree.XMLParser(recover=True, resolve_entities=False))
        # RDF lets a property be an element or an attribute.
        named = f"*[local-name()='reservation' and starts-with(namespace-uri(), '{_TDMREP}')]"
        found: Any = xmp.xpath(f"//{named}//text() | //@{named}")
    return {"tdm-reservation": ",".join(found)} if found else {}
