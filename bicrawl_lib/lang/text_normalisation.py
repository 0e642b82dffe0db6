"""From the characters in a page or a file to those that its reader sees."""

import html
import re

from bicrawl_lib.lang import damage
from bicrawl_lib.lang.characters import WIDE

# Browsers drop a newline between these (CSS Text 3, 4.1.3). In Thai or Khmer it is a space, and may end a sentence.
_BREAK_IN_WORD = re.compile(rf"\n(?<={WIDE}\n)(?={WIDE})")
# Controls, soft hyphens, and the glyphs of icon fonts, which stand between words.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u2060\ufeff\ufffe\uffff]|[\ue000-\uf8ff](?<![^ ].)|[\ue000-\uf8ff]$"
)
# Text that was read in a wrong encoding can't be mended once these have gone.
_MAY_BE_A_BYTE = re.compile("[\x80-\xa0\xad]")
# A page that is about HTML shows &lt; and &gt; on purpose, so those stay.
_ESCAPED_TWICE = re.compile(r"&(?:amp;)*(?:#\d{2,5}|#[xX][\da-fA-F]{2,4}|(?![lg]t;)[A-Za-z]{3,7});")
# "any decision.Quickly weigh it", "at a day's notice,the flats": two plain words, in running text.
_SPACED_SCRIPTS = "\u05d0-\u05ea\u0620-\u064a\uac00-\ud7a3"
_LOWER = "a-zß-öø-ÿа-я"
_GLUED = rf"(?! )(?<=[{_LOWER}{_SPACED_SCRIPTS}]{{2}}.)[A-Za-zÀ-ÿА-я{_SPACED_SCRIPTS}]++ "
# One pattern for each mark, since a search for a single character is several times as fast.
_GLUED_STOP, _GLUED_COMMA = re.compile(rf"\.(?![a-z]){_GLUED}"), re.compile(f",{_GLUED}")
_WORD_BEFORE = re.compile(rf"(?:^|[^\W\d_] )[{_LOWER}{_SPACED_SCRIPTS}]{{3,20}}$")
_WORDS_AFTER = re.compile(rf"(?:\.[A-ZÀ-ÞА-Я][{_LOWER}]+|,[{_LOWER}]{{2,}}|[.,][{_SPACED_SCRIPTS}]{{2,}}) [^\W\d_]")

_MARKDOWN = re.compile(r"^#{2,6} ?(?=[^\W\d])|(?<![\w*/])\*\*([^\W\d][^*]{0,80})(?<! )\*\*(?!\*)")
_LABEL_WITHOUT_SPACE = re.compile(r"[A-Z][A-Za-z ]{0,20}+:(?=[A-Z][a-z]+ )")
MASKED_EMAIL = "[EMAIL]"

_RAISED = str.maketrans("0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_EXPONENT = re.compile(r"[-+−–]?(?:[0-9]{1,4}|n)(?:[-+−–][0-9]{0,2})?|[-+−]")
NOTE_NUMBERS = re.compile(r"[\[(（]?(?:\d{1,3}(?: ?[,–-] ?\d{1,3}){0,9}|[*†‡※]{1,3}\d?)[\])）]?|\[[^\]]{1,20}\]")
# What takes any exponent: a number that is no year, a formula, a variable, or a unit after a number or a slash.
_BASE = re.compile(
    r"(?:(?<![\d.,])(?!(?:1[5-9]|20)\d\d$)[\d.,]*\d|[-+=/*] ?\w\)|(?<![^\W\d])[A-Za-zα-ω]|[\d/=·] ?[a-zA-Zμ]{1,3})$"
)
# What takes a square or a cube: a unit of length. In other scripts, any short word may be one.
_LENGTH = re.compile(r"(?<![^\W\d])(?:[kcmdμ]?m|ft|inch|mi|yd|met(?:er|re)s?|[^\W\d\x00-\u024f]{1,3})$")


def tidy(raw: str) -> str:
    """One line, with single spaces and no invisible characters."""
    text = raw.strip()
    if text.isprintable() and "  " not in text:
        return text
    if not text.isascii():
        if _MAY_BE_A_BYTE.search(text):
            text = damage.mend(text)
        if "\n" in text:
            text = _BREAK_IN_WORD.sub("", "\n".join(filter(None, map(str.strip, text.split("\n")))))
    text = " ".join(text.split())
    if text.isprintable():
        return text
    return " ".join(_INVISIBLE.sub("", text).split()).lstrip("\u200b\u200c\u200d\u200e\u200f ").rstrip("\u200b ")


def mend(text: str, *, quotes_code: bool) -> str:
    """Undo the slips of publishing systems: Markdown and entities left as text, a space lost after a stop."""
    if "[" in text:  # Cloudflare hides addresses from crawlers, and a script puts them back
        text = text.replace("[email protected]", MASKED_EMAIL)
    if quotes_code:
        return text
    if ":" in text and (label := _LABEL_WITHOUT_SPACE.match(text)):
        text = f"{label[0]} {text[label.end() :]}"
    if ("*" in text and "**" in text) or text[:2] == "##":
        text = _MARKDOWN.sub(r"\1", text)
    if "&" in text:
        text = tidy(_ESCAPED_TWICE.sub(_unescaped, text))
    if "." in text:
        text = _GLUED_STOP.sub(_spaced, text)
    return _GLUED_COMMA.sub(_spaced, text) if "," in text else text


def _unescaped(found: re.Match[str]) -> str:
    character = html.unescape(re.sub("(?<=&)(?:amp;)+(?=.)", "", found[0]))
    return character if len(character) == 1 else found[0]


def _spaced(found: re.Match[str]) -> str:
    text, at = found.string, found.start()
    lost = _WORD_BEFORE.search(text, max(at - 22, 0), at) and _WORDS_AFTER.match(text, at)
    return f"{text[at]} {found[0][1:]}" if lost else found[0]


def raised(text: str, before: str) -> str:
    """What stands for raised text that follows `before`: an exponent, an ending like "nd", or no footnote mark."""
    bare, before = text.strip(), before[-12:]
    if _EXPONENT.fullmatch(bare) and bare != "1":
        charge = bare[-1] in "+-−" and before[-1:].isalnum()
        isotope = before[-1:] == " " and before[-2:-1].isalpha()  # ¹⁴C
        if charge or isotope or _BASE.search(before) or (bare in ("2", "3") and _LENGTH.search(before)):
            return text.translate(_RAISED)
    return "" if NOTE_NUMBERS.fullmatch(bare) else text


def lowered(text: str) -> str:
    return text.translate(_LOWERED) if text.isdecimal() else text
