"""How an element looks, as far as its attributes tell. Style sheets are not fetched, but class names are alike."""

import re
from functools import lru_cache

from bicrawl_lib.extract.document import Attributes

# Bits of an int, since a Flag's operators would double the time that a page takes.
UNSEEN = 1  # for screen readers only, struck out, or the name of an icon
HIDDEN = 2  # until a script shows it
LINE = 4  # an inline element on a line of its own
BOX = 8  # a button or a badge
HEADING = 16
FRAME = 32
MAIN = 64
CRUMBS = 128
MENU = 256
FORMATTED = 512  # a run of text in a font or colour, as word processors and page editors write them
RESPONSIVE = 1024  # shown on some screens only
LANGUAGE = 2048  # one language's text, on a page that switches between them
RAISED = 4096
IN_SENTENCE = 8192  # never a block of its own

_SCREENS = "(?:xs|sm|md|lg|xl|xxl|2xl)"
_CLASSES = {
    UNSEEN: r"""(?:[a-z]+-)?(?:sr-only|visually-?hidden)(?:-focusable)?|screen-?reader(?:-text|-only)?|show-for-sr
        |elementor-screen-only|element-invisible|assistive-text|a11y-hidden|wb-inv(?:isible)?|off-?screen|skip-link
        |material-(?:icons|symbols)[\w-]*|google-symbols|katex-html|mw-editsection|footnote-?ref(?:erence)?""",
    HIDDEN: "hidden|hide|d-none|is-hidden|invisible|tooltip-?text|tooltip-content",
    LINE: rf"(?:{_SCREENS}:)?block|d-(?:{_SCREENS}-)?block|is-block",
    BOX: r"(?:[\w-]+[-_])?(?:btn|button|badge|chip|pill|tag)(?:[-_][\w-]+)?|rounded(?:-\w+)?",
    HEADING: r"(?:[\w-]*[-_])?(?:(?:sub)?title|ttl|heading|headline|slogan|tagline|dateline)(?:[-_]?\d+|-\w+)?"
    r"|h[1-6]|display-\d",
    FRAME: r"(?:site|page|main|global)?[-_]?(?:footer|sidebar)|(?:site|global)?[-_]?header|masthead|colophon|copyright"
    r"|widget-area|topbar|cookie[\w-]*|elementor-location-(?:header|footer)",
    MAIN: r"(?:entry|post|article)[-_]+(?:content|body)",
    CRUMBS: r"(?!has|no|with)(?:[a-z]+[-_])?(?:bread-?crumbs?|pankuzu|topic-?path)[\w-]*",
    LANGUAGE: r"(?:lang(?:uage)?[-_])?[a-z]{2}|lang(?:uage)?[-_][\w-]{3,7}|[a-z]{2}[-_]lang",
    FORMATTED: r"spelle|grame|mso\w+|apple-[\w-]+|[sct]\d+|(?:color|font)_\d+|wixui-rich-text\w+|has-[\w-]+-color",
    RESPONSIVE: rf"(?:d|hidden|visible)-{_SCREENS}(?:-[\w-]+)?|{_SCREENS}:(?:block|inline|flex|hidden)[\w-]*"
    r"|(?:[a-z]+[-_])?(?:sp|pc|mobile|desktop|tablet)(?:[-_]?(?:only|br|none))?",
}
_ANY_CLASS = re.compile("|".join(_CLASSES.values()), re.VERBOSE)
_STYLES = {
    HIDDEN: "display:none|visibility:hidden|font-size:0(?:px)?(?![^;!])",
    UNSEEN: r"(?<![\w-])left:-(?:9999|\d{5})|clip:rect\((?:[01](?:px)?,?){4}\)|line-through",
    RAISED: "vertical-align:super",
    LINE: "display:block",
    BOX: "display:inline-block|float:[lr]",
    FORMATTED: "font|color|mso-|letter-spacing",
}
_STYLE = re.compile("|".join(f"(?P<_{hint}>{rule})" for hint, rule in _STYLES.items()))
_ROLES = {"banner": FRAME, "contentinfo": FRAME, "complementary": FRAME, "navigation": MENU, "main": MAIN}
_ROLES |= {"heading": HEADING, "doc-noteref": UNSEEN, "tooltip": HIDDEN, "dialog": FRAME}
# Distinct attribute values remembered. Longer ones are data, and only their start is read.
_MEMO_SIZE = 20_000
_LONGEST = 500


class _Classes(dict[str, int]):
    def __missing__(self, names: str) -> int:
        hints = 0
        for name in names[:_LONGEST].lower().split():
            hints |= _by_name(name)
        if hints & RESPONSIVE:
            hints &= ~HIDDEN
        if len(self) > _MEMO_SIZE:
            self.clear()
        if len(names) <= _LONGEST:
            self[names] = hints
        return hints


@lru_cache(_MEMO_SIZE)
def _by_name(name: str) -> int:
    if len(name) > 50 or not _ANY_CLASS.fullmatch(name):
        return 0
    return sum(hint for hint, names in _CLASSES.items() if re.fullmatch(names, name, re.VERBOSE))


BY_CLASS = _Classes()
"""The hints that a class attribute gives."""


def by_attributes(attributes: Attributes) -> int:
    """The hints that style, role and hidden give."""
    hints = _ROLES.get(attributes.get("role", ""), 0) | (HIDDEN if "hidden" in attributes else 0)
    return hints | _by_style(attributes["style"][:_LONGEST]) if "style" in attributes else hints


@lru_cache(_MEMO_SIZE)
def _by_style(style: str) -> int:
    return sum({int(str(found.lastgroup)[1:]) for found in _STYLE.finditer(style.lower().replace(" ", ""))})
