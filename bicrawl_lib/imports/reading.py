"""A user's file as pages: a document is one, and a memory has some for each language pair."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.crawl.archives.warc import is_archive
from bicrawl_lib.crawl.ingest.harvest import BYTES_PER_BLOCK
from bicrawl_lib.crawl.sites.site_names import file_url
from bicrawl_lib.errors import BicrawlError, Unreadable
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.confined import confined
from bicrawl_lib.extract.document import Document
from bicrawl_lib.extract.files import MAX_MEGABYTES, MAX_SECONDS, opened, whole
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.fetch.opt_outs import page_rules
from bicrawl_lib.fetch.urls import identity
from bicrawl_lib.hashing import hash64
from bicrawl_lib.imports.listing import Given
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.message_wording import either
from bicrawl_lib.standalone.documents import memory_rows, read_file
from bicrawl_lib.standalone.file_matching import loose_name
from bicrawl_lib.store.pages import Body, Page
from bicrawl_lib.store.sites import Site
from bicrawl_lib.store.sources import SourceFile

# A memory is cut into pages of so many units. Each is scored, mined and given to a split as a whole.
UNITS_PER_PAGE = 2000


class Reading(NamedTuple):
    pages: Sequence[tuple[Page, Body]] = ()
    malformed: Sequence[int] = ()
    problem: str | None = None


class _Text(NamedTuple):
    content: Content
    title: str = ""
    fragment: str = ""
    memory: str | None = None
    opt_out: str | None = None


def _opt_out(path: Path) -> str | None:
    """A PDF can reserve its text wherever it is copied to."""
    from bicrawl_lib.extract.pdf.structure import read_meta

    with opened(path) as file, suppress(Unreadable):  # reading its text names the cause
        if file.read(5) == b"%PDF-":
            body = b"%PDF-" + whole(file, str(path))
            return page_rules(confined(read_meta, body, seconds=MAX_SECONDS, megabytes=MAX_MEGABYTES), {})[1]
    return None


def _texts(path: Path, pairs: Sequence[Pair]) -> tuple[list[_Text], list[int]]:
    """With the lines of its malformed units."""
    if is_archive(path):
        advice = either("Import it without --source.", "It can't be uploaded here.")
        raise BicrawlError(f"{path} is a web archive, whose sites have their own names. {advice}")
    if opt_out := _opt_out(path):
        return [_Text(Content.of([]), opt_out=opt_out)], []
    texts, malformed, refusal = [], set[int](), None
    for pair in pairs:
        try:
            rows = memory_rows(path, pair) or []
        except BicrawlError as error:  # it may be in another pair's languages
            rows, refusal = [], refusal or error
        malformed.update(row.line for row in rows if row.malformed)
        rows = [row for row in rows if not row.malformed]
        for number, at in enumerate(range(0, len(rows), UNITS_PER_PAGE), 1):
            part = rows[at : at + UNITS_PER_PAGE]
            blocks = [Block(" ".join(text.replace("\0", "").split())) for row in part for text in (row.src, row.tgt)]
            content = Content.of(blocks, [row.line for row in part for _ in range(2)])
            texts.append(_Text(content, fragment=f"#{pair}" + f".{number}" * (number > 1), memory=str(pair)))
    if texts:
        return texts, sorted(malformed)
    if refusal:
        raise refusal
    languages = list(dict.fromkeys(language for pair in pairs for language in (pair.src, pair.tgt)))
    _, blocks, keys = read_file(path, languages, presplit=False, ocr=pairs)
    content = Content.of([block for block in blocks if block.text])
    if keys and not any(isinstance(step, int) for key in keys for step in key):  # a place in an array may shift
        content.keys = [".".join(map(str, key)) for key, block in zip(keys, blocks, strict=True) if block.text]
    return [_Text(content, Document(blocks=blocks).title[:500])], []


def read(site: Site, stored: SourceFile, file: Given, pairs: Sequence[Pair]) -> Reading:
    name = stored.name
    try:
        texts, malformed = _texts(file.path, pairs)
    except BicrawlError as error:
        return Reading(problem=str(error).replace(str(file.path), name))
    twin_key, pages = hash64("/".join(loose_name(file.inner, *pairs))), []
    for content, title, fragment, memory, opt_out in texts:
        url, text = file_url(site.name, name) + fragment, "\n".join(content.texts)
        text_hash = hash64(f"{text}{content.targets}{content.keys}")
        page = Page(
            *(identity(url), site.id, url, 0, twin_key, datetime.now(UTC), text_hash),
            size=len(text) + BYTES_PER_BLOCK * len(content.texts),
            title=title,
            published=None,
            licence=stored.licence,
            machine_translated=None,
            plug_in=None,
            unusable=opt_out and f"opted out ({opt_out})",
            opted_out=bool(opt_out),
            shell=False,
            offered=0,
            memory=memory,
            scans=0 if content.origins else None,
        )
        pages.append((page, Body({}, b"", content)))  # the file itself stays with the user
    return Reading(pages, malformed)
