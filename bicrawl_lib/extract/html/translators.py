"""What a page shows of who translated it. A widget that runs in the visitor's browser made none of the served text."""

import re
from typing import NamedTuple

from bicrawl_lib.extract.document import Document

# A translator's own markup is at the top or the bottom of a page, and so is a notice.
MARKUP_BYTES = 6000
EDGE_BLOCKS = 30
LONGEST_NOTICE = 300
NOTICE = "a notice says so"

# What a machine leaves in a page that it has translated, on the server or before someone saved it.
_MACHINES = {
    b"-x-mtfrom-": "x-mtfrom",
    b"_msttexthash=": "Microsoft Translator",
    b'"url_structure":"sub_': "GTranslate",
    b"tdn.gtranslate.net": "GTranslate",
    b"tdns.gtranslate.net": "GTranslate",
    b"plugins/weglot": "Weglot",
    b"data-wg-translated": "Weglot",
    b"plugins/conveythis": "ConveyThis",
    b"linguise.com/script": "Linguise",
    b"plugins/transposh": "Transposh",
}
# Style sheets name this class wherever the widget is offered. Only the root has it once the widget has run.
_GOOGLE_HAS_RUN = re.compile(rb"<html\b[^<>]{0,1000}\btranslated-(?:ltr|rtl)")
# These may serve a translator's work, or a machine's, or nothing at all.
_PLUG_INS = {
    b"plugins/translatepress": "TranslatePress",
    b"plugins/sitepress-multilingual": "WPML",
    b'content="WPML': "WPML",
    b"localizecdn.com": "Localize",
    b"cdn.bablic.com": "Bablic",
    b"cdn.transifex.com": "Transifex Live",
    b"j.wovn.io": "WOVN",
    b"langify-app.com": "Langify",
    b"translate.langshop": "LangShop",
    b"gtranslate": "GTranslate",
    b"cdn.weglot.com": "Weglot",
    b"cdn.conveythis.com": "ConveyThis",
}
_WIDGET = re.compile(rb"translate_a/element\.js|google_translate_element|gtranslate|microsofttranslator\.com")
# One search for what several marks share spares most pages the searches for those.
_HINTS = (b"ransl", b"plugins/", b"cdn.", b"")
_BY_HINT = {
    hint: [mark for mark in _MACHINES | _PLUG_INS if hint == next(its for its in _HINTS if its in mark)]
    for hint in _HINTS
}
_NOTICE = re.compile(
    r"(?i)\bth(?:is|e following) (?:web ?)?(?:page|site|article|content|text) (?:is|was|has been) "
    r"(?:(?:automatically|machine|auto)[- ]translated"
    r"|translated (?:automatically|(?:by|using) (?:a )?(?:machine|AI|Google|DeepL)))"
)


class Translator(NamedTuple):
    machine: str | None = None  # the sign that a machine made the page's text
    plug_in: str | None = None  # one that leaves the question open


def translator(document: Document, html: bytes) -> Translator:
    ends = html if len(html) < 2 * MARKUP_BYTES else html[:MARKUP_BYTES] + html[-MARKUP_BYTES:]
    ends += " ".join(document.scripts).encode()
    marks = [mark for hint, marks in _BY_HINT.items() if hint in ends for mark in marks if mark in ends]
    if machines := [_MACHINES[mark] for mark in marks if mark in _MACHINES]:
        return Translator(min(machines))
    if b"translated-" in ends and _GOOGLE_HAS_RUN.search(ends):
        return Translator("Google Translate")
    edges = (*document.blocks[:EDGE_BLOCKS], *document.blocks[-EDGE_BLOCKS:])
    told = any("ranslated" in text and len(text) < LONGEST_NOTICE and _NOTICE.search(text) for text, *_ in edges)
    if told and not _WIDGET.search(html):  # beside a widget, the notice is about that
        return Translator(NOTICE)
    return Translator(plug_in=min(map(_PLUG_INS.__getitem__, marks), default=None))
