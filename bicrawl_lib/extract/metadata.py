"""What a page declares about itself: its date, its licence, and who translated it."""

import re
from contextlib import suppress
from datetime import date
from functools import cache

from bicrawl_lib.extract.document import Document
from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.wanted import Wanted

DATE_FIELDS = ("article:published_time", "dc.date", "dcterms.created", "date", "pubdate", "publishdate", "time")
# A byline is short; a longer block that names a date is prose.
MAX_DATELINE = 60
FOUR_DIGITS = re.compile(r"\d\d\d\d(?<!\d{5})(?!\d)")
YEARS = range(1900, 2100)
BUDDHIST_ERA = 543
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(?<![\d.])(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_DAY = re.compile(r"(?<![\d:])\d\d?(?![\d:])")


# A widget's own markup is at the top or the bottom of a page.
MARKUP_BYTES = 6000
# Widgets and plug-ins that serve machine translation, by what they leave in a page.
_TRANSLATORS = {
    b"-x-mtfrom-": "x-mtfrom",
    b"translate_a/element.js": "Google Translate",
    b"google_translate_element": "Google Translate",
    b"gtranslate.net/": "GTranslate",
    b"gtranslate_wrapper": "GTranslate",
    b"plugins/gtranslate": "GTranslate",
    b"cdn.weglot.com": "Weglot",
    b"plugins/weglot": "Weglot",
    b"cdn.conveythis.com": "ConveyThis",
    b"linguise.com/script": "Linguise",
    b"plugins/transposh": "Transposh",
    b"microsofttranslator.com/ajax": "Microsoft Translator",
    b"translate.zvo.cn": "translate.js",
}
# These hold whatever a site's owner gives them: a translator's work, or a machine's.
_EITHER_KIND = {
    b"plugins/translatepress": "TranslatePress",
    b"plugins/sitepress-multilingual": "WPML",
    b'content="WPML': "WPML",
    b"localizecdn.com": "Localize",
    b"cdn.bablic.com": "Bablic",
    b"cdn.transifex.com": "Transifex Live",
    b"j.wovn.io": "WOVN",
    b"langify-app.com": "Langify",
    b"translate.langshop": "LangShop",
}
EITHER_KIND = frozenset(_EITHER_KIND.values())
# One search for what several marks share spares most pages the searches for those.
_HINTS = (b"ransl", b"plugins/", b"cdn.", b"")
_BY_HINT = {
    hint: [mark for mark in _TRANSLATORS | _EITHER_KIND if hint == next(its for its in _HINTS if its in mark)]
    for hint in _HINTS
}
NOTICE = "a notice says so"
LONGEST_NOTICE = 300
_NOTICE = re.compile(
    r"(?i)\bth(?:is|e following) (?:web ?)?(?:page|site|article|content|text) (?:is|was|has been) "
    r"(?:(?:automatically|machine|auto)[- ]translated"
    r"|translated (?:automatically|(?:by|using) (?:a )?(?:machine|AI|Google|DeepL)))"
)


@cache
def _months(wanted: Wanted) -> dict[str, int]:
    names = {
        name.lower().rstrip("."): month for language in wanted.languages for month, name in cldr.month_names(language)
    }
    return {name: month for name, month in names.items() if not name[0].isdigit()}


def _year(text: str) -> int | None:
    """The first number that could be a year, in any script's digits. Beside other letters, it may be Buddhist."""
    for found in FOUR_DIGITS.finditer(text):
        year = int(found[0])
        if year in YEARS:
            return year
        if year - BUDDHIST_ERA in YEARS and not text.isascii():
            return year - BUDDHIST_ERA
    return None


def date_in(text: str, wanted: Wanted) -> date | None:
    """The date in a short text. Day comes before month, except that 01/02/2024 may be American, and gives None."""
    year = _year(text) if len(text) <= MAX_DATELINE else None
    if year:
        with suppress(ValueError):
            if found := _YEAR_FIRST.search(text):
                return date(year, int(found[2]), int(found[3]))
            if found := _YEAR_LAST.search(text):
                first, second = int(found[1]), int(found[3])
                if second > 12 or (first <= 12 and found[2] == "/" and text.isascii()):
                    return date(year, first, second) if second > 12 or first == second else None
                return date(year, second, first)
            lower = text.lower()
            month = next((month for name, month in _months(wanted).items() if name in lower), None)
            if month and (day := _DAY.search(text)):
                return date(year, month, int(day[0]))
    return None


def published(document: Document, wanted: Wanted) -> date | None:
    fields = (document.meta[name] for name in DATE_FIELDS if name in document.meta)
    texts = [*fields, *[block.text for block in document.blocks[:200] if len(block.text) <= MAX_DATELINE]]
    if not _year("\n".join(texts)):  # most pages, at a fifth of the cost
        return None
    return next(filter(None, (date_in(text, wanted) for text in texts)), None)


def machine_translator(document: Document, html: bytes) -> str | None:
    """The maker of the machine translation that a page shows signs of, or else a plug-in of EITHER_KIND."""
    ends = html if len(html) < 2 * MARKUP_BYTES else html[:MARKUP_BYTES] + html[-MARKUP_BYTES:]
    ends += " ".join(document.scripts).encode()
    marks = (mark for hint, marks in _BY_HINT.items() if hint in ends for mark in marks if mark in ends)
    names = {_TRANSLATORS.get(mark) or _EITHER_KIND[mark] for mark in marks}
    if names - EITHER_KIND:
        return min(names - EITHER_KIND)
    edges = (*document.blocks[:30], *document.blocks[-30:])
    if any("ranslated" in text and len(text) < LONGEST_NOTICE and _NOTICE.search(text) for text, _, _, _ in edges):
        return NOTICE
    return min(names, default=None)


def offered_languages(document: Document) -> int:
    """How many languages a page's links name by hreflang. One language's regions count once."""
    tags = {anchor.language for anchor in document.anchors}
    return len({re.split("[-_]", tag.lower())[0] for tag in tags} - {"", "x"})
