"""From a body to its document, within limits of time and memory. Its imports are light: each child process has them."""

from typing import NamedTuple

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract import metadata
from bicrawl_lib.extract.blocks import TITLE, Block
from bicrawl_lib.extract.confined import OverLimit, confined
from bicrawl_lib.extract.html.parser import Document, decode_html, parse_utf8, tidy
from bicrawl_lib.extract.html.translators import Translator, translator

MAX_BLOCKS = 100_000  # five times a long novel
MAX_PAGE_SECONDS = 10.0  # An ordinary page of the greatest size takes about 1.
# Even work that is quadratic in the tags takes about a second within both of these, and nearly all pages are spared
# the way to another process.
UNCONFINED_TAGS = 40_000
UNCONFINED_BYTES = 1024 * 1024
# A shell may say "Loading…" and link to its terms of use; a real page has more.
SHELL_LETTERS = 40
SHELL_LINKS = 4


class Selectors(NamedTuple):
    """Those of a site's template."""

    title: str | None
    date: str | None
    body: str | None
    leave_out: list[str]


class Parsed(NamedTuple):
    document: Document
    unusable: str | None = None
    translator: Translator = Translator()
    shell: bool = False


def parse_file(body: bytes, kind: str) -> Parsed:
    """No size is a safe one: a file of 2 KB can unfold without end."""
    try:
        return confined(_file, body, kind)
    except OverLimit as error:
        return Parsed(Document(), error.reason)
    except Unreadable as error:
        return Parsed(Document(), f"{error.reason} file")


def parse_page(body: bytes, content_type: str, url: str, selectors: Selectors) -> Parsed:
    # A user's selector may visit every element for each of the others, so no page is too small for that.
    small = len(body) <= 3 * UNCONFINED_TAGS or (len(body) <= UNCONFINED_BYTES and body.count(b"<") <= UNCONFINED_TAGS)
    if small and not any(selectors):
        return _page(body, content_type, url, selectors)
    try:
        return confined(_page, body, content_type, url, selectors, seconds=MAX_PAGE_SECONDS)
    except OverLimit as error:
        return Parsed(Document(), error.reason)


def _file(body: bytes, kind: str) -> Parsed:
    if kind == "pdf":
        from bicrawl_lib.extract.pdf.reading import read_pdf
        from bicrawl_lib.extract.pdf.structure import read_meta

        document = Document(meta=read_meta(body))
        try:
            pdf = read_pdf(body)
        except Unreadable as error:  # Its opt-out counts all the same.
            return Parsed(document, f"{error.reason} file")
        document.blocks, document.scans = pdf.blocks, len(pdf.scans)
        return _bounded(Parsed(document, pdf.problem and f"{pdf.problem} file"))
    from bicrawl_lib.extract.office.docx import read_docx

    return _bounded(Parsed(Document(blocks=read_docx(body))))


def _page(body: bytes, content_type: str, url: str, selectors: Selectors) -> Parsed:
    html, encoding = decode_html(body, content_type, url)
    document = parse_utf8(html, encoding)
    made_by, shell = translator(document, html), _is_shell(document)
    mismatch = _apply(selectors, document, html) if any(selectors) else None
    return _bounded(Parsed(document, mismatch, made_by, shell))


def _bounded(parsed: Parsed) -> Parsed:
    if len(parsed.document.blocks) <= MAX_BLOCKS:
        return parsed
    parsed.document.blocks, parsed.document.targets = [], {}
    return parsed._replace(unusable="too much text")


def _is_shell(document: Document) -> bool:
    if not document.scripts or len(document.anchors) > SHELL_LINKS or document.redirect:
        return False
    return sum(len(block.text.encode()) for block in document.blocks if block.kind != TITLE) < SHELL_LETTERS


def _apply(selectors: Selectors, document: Document, html: bytes) -> str | None:
    """Returns why the template leaves the page no text, if it does."""
    from bicrawl_lib.extract.html.selectors import SelectedPage

    page = SelectedPage(html, selectors.leave_out)
    title = tidy(page.text(selectors.title)) if selectors.title else document.title
    if selectors.date:
        document.meta[metadata.DATE_FIELDS[0]] = page.text(selectors.date)
    body = parse_utf8(page.html(selectors.body or "body"))
    document.blocks = [Block(title, TITLE), *body.blocks] if title else body.blocks
    document.targets = {at + bool(title): href for at, href in body.targets.items()}
    document.images = body.images
    return "template's body matches nothing" if selectors.body and not body.blocks else None
