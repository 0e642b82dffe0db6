"""A user's own PDF: its scanned pages are read at once, and what is missing is said."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from itertools import count

from bicrawl_lib.errors import BicrawlError, Unreadable
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.confined import confined
from bicrawl_lib.extract.pdf.reading import Pdf, read_pdf
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.paths import cached

log = logging.getLogger(__name__)

PROGRESS_PAGES = 20


def _recognised(body: bytes, name: str, pdf: Pdf, pairs: Sequence[Pair], limits: dict[str, int]) -> Pdf:
    from bicrawl_lib.extract.pdf import ocr

    done = count(1)

    def progress() -> None:
        if (number := next(done)) % PROGRESS_PAGES == 1:
            log.warning("%s: reading page %s of %s by OCR", name, number, len(pdf.scans))

    key = hashlib.sha256(f"{version('bicrawl')} {' '.join(map(str, pairs))} ".encode() + body).hexdigest()
    lines = cached(f"ocr/{key}", lambda: ocr.recognise(body, pdf.scans, pairs, os.cpu_count() or 1, progress))
    return confined(read_pdf, body, lines, **limits) if lines else pdf


def read_own_pdf(body: bytes, name: str, pairs: Sequence[Pair], **limits: int) -> list[Block]:
    """OCR expects a language of these `pairs`. With none, it is off."""
    try:
        pdf = confined(read_pdf, body, **limits)
        if pdf.scans and pairs:
            pdf = _recognised(body, name, pdf, pairs, limits)
    except Unreadable as error:
        raise BicrawlError(f"{name}: {error}") from error
    if pdf.problem:
        languages = " or ".join(dict.fromkeys(language for pair in pairs for language in (pair.src, pair.tgt)))
        advice = f"OCR finds no legible {languages} in it: see docs/pdf.md for the scripts that it reads."
        advice = advice if pairs else "Name its language with --pair, and OCR will try."
        raise BicrawlError(f"{name}: The document can't be read ({pdf.problem}). {advice}")
    for cause, pages in Counter(pdf.unread.values()).items():
        log.warning("%s: %s of its %s pages could not be read (%s)", name, pages, pdf.pages, cause)
    return pdf.blocks
