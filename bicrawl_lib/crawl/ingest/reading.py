"""Reads one response, whatever its format, by its site's template."""

import hashlib
from dataclasses import dataclass
from datetime import date

from bicrawl_lib.crawl.ingest.parsing import Parsed, Selectors, parse_file, parse_page
from bicrawl_lib.extract import metadata
from bicrawl_lib.extract.blocks import LINK
from bicrawl_lib.extract.confined import OVER_LIMIT
from bicrawl_lib.extract.html.parser import Anchor, Document
from bicrawl_lib.extract.html.translators import Translator
from bicrawl_lib.extract.view_counters import without_counters
from bicrawl_lib.fetch import opt_outs
from bicrawl_lib.fetch.domains import site_of
from bicrawl_lib.fetch.responses import OWN_HEADERS, Response
from bicrawl_lib.fetch.script_text_urls import VERSION, version_in
from bicrawl_lib.fetch.urls import clean, host_of, identity
from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang.damage import damage
from bicrawl_lib.lang.identify import identifier_for
from bicrawl_lib.lang.wanted import Wanted
from bicrawl_lib.settings import Template

NEEDS_RENDERING = "needs rendering"
NO_VERSION = "its scripts keep no text in that language"
# Our own header, on a body that came out of the browser.
RENDERED = f"{OWN_HEADERS}rendered"
# Those that a stored page needs in order to be read the same way again.
HEADERS = ("content-type", "link", RENDERED, VERSION, *opt_outs.HEADERS)
# A listing is mostly link text, and has at least this many entries.
LISTING_LINKS = 8
# A stray broken byte leaves one mark; a wrong encoding leaves them everywhere.
GARBLED_SHARE = 0.05
_SAMPLE = 1500


@dataclass(frozen=True)
class Reading:
    document: Document
    base: str  # what its links are relative to
    redirect: str | None  # where a refresh leads, in a meta tag or a header
    title: str
    published: date | None
    text_hash: int
    language: str | None  # a quick guess, to steer the crawl; the detector has the last word
    listing: bool
    follow: bool
    opted_out: bool
    unusable: str | None
    translator: Translator

    @property
    def over_limit(self) -> bool:
        """Whether it broke a limit of time or memory, and would do so again."""
        return self.unusable in OVER_LIMIT


def _dictionary(response: Response, tag: str, wanted: Wanted) -> Parsed:
    """One language of a dictionary. A page that holds it keeps its links, and what it says about itself."""
    from bicrawl_lib.crawl.ingest.dictionaries import blocks_of, dictionaries

    parsed = Parsed(Document())
    if response.format == "html":
        parsed = parse_page(response.body, response.content_type, response.url, Selectors(None, None, None, []))
    document = parsed.document
    document.blocks, document.keys = blocks_of(dictionaries(response, wanted).get(tag, {}))
    document.targets = {}
    return parsed._replace(unusable=parsed.unusable or (None if document.blocks else NO_VERSION))


def _parsed(response: Response, template: Template, wanted: Wanted) -> Parsed:
    version = version_in(response.headers.get(VERSION, ""))
    if version and version.way == "keys":
        return _dictionary(response, version.tag, wanted)
    if (kind := response.format) in ("pdf", "docx"):
        return parse_file(response.body, kind)
    selectors = Selectors(template.title, template.date, template.body, template.leave_out)
    parsed = parse_page(response.body, response.content_type, response.url, selectors)
    wants_browser = version or (parsed.shell if template.render is None else template.render)
    if wants_browser and RENDERED not in response.headers and parsed.unusable not in OVER_LIMIT:
        return parsed._replace(unusable=NEEDS_RENDERING)
    return parsed


def _offers_another_way(document: Document, url: str, base: str, refresh: str) -> bool:
    """Whether a page whose refresh leaves its site also leads on within it. A template's example.com is often left."""
    site = site_of(url)
    if site_of(refresh) == site:
        return False
    own = (clean(anchor.href, base) for anchor in document.anchors)
    scripted = any("location" in code and host_of(refresh) not in code for code in document.scripts)
    return scripted or any(link and site_of(link) == site and identity(link) != identity(url) for link in own)


def read(response: Response, template: Template, wanted: Wanted) -> Reading:
    document, unusable, translator, _ = _parsed(response, template, wanted)
    document.anchors[:0] = [Anchor(url, language=language) for url, language in response.alternates]
    follow, opt_out = opt_outs.page_rules(document.meta, response.headers)
    prose = "\n".join([block.text for block in document.blocks if block.kind != LINK])
    link_text = "\n".join([block.text for block in document.blocks if block.kind == LINK])
    listing = len(document.targets) >= LISTING_LINKS and len(link_text) > len(prose)
    sample = prose[:_SAMPLE]
    if damage(sample) > GARBLED_SHARE * len(sample):
        unusable = "garbled text"
    base = (clean(document.base, response.url) if document.base else None) or response.url
    refresh = clean(document.redirect, base, document.encoding) if document.redirect else response.refresh
    if refresh and _offers_another_way(document, response.url, base, refresh):
        document.anchors.append(Anchor(refresh))
        refresh = None
    pictures = hashlib.sha256(response.body).hexdigest() if document.scans else ""  # Their text isn't known yet.
    return Reading(
        document,
        base=base,
        redirect=refresh if refresh and identity(refresh) != identity(response.url) else None,
        title=document.title[:500],
        published=metadata.published(document, wanted),
        # An article's "read more" links and its count of readers differ on each visit, and are no change to its text.
        text_hash=hash64(pictures + without_counters(prose + link_text if listing else prose)),
        language=identifier_for(wanted).guess(link_text[:_SAMPLE] if listing else sample),
        listing=listing,
        follow=follow,
        opted_out=opt_out is not None,
        unusable=f"opted out ({opt_out})" if opt_out else unusable,
        translator=translator,
    )
