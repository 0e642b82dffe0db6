"""The scripts that are drawn in another order than they are typed, and the way back to Unicode's order.

Visual text names what each glyph shows, from left to right: a vowel that stands before its consonant comes first,
and a vowel in two parts is two signs. A PDF and a legacy font hold nothing else. The orders of marks are those of the
Unicode Standard's chapters 12, 13 and 16.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

# Two forms that Unicode spells with several characters, which elsewhere in a syllable mean something else.
REPH = "\ue000"  # A syllable's first consonant, drawn as a mark above its last.
LEFT_RA = "\ue001"  # A subscript RA, drawn before its consonant.
HOOK = "\ue002"  # A stroke that legacy fonts add to one letter to make another.


@dataclass(frozen=True)
class Script:
    """How one script is drawn. Sets of characters are the insides of a pattern's brackets."""

    letters: str
    right_to_left: bool = False
    base: str = ""
    """A pattern for what marks stand on."""
    left: str = ""
    """The marks that are drawn before their base."""
    marks: tuple[str, ...] = ()
    """Patterns for the marks, in the order in which they are typed. The first that matches gives a mark's place."""
    reph: str = ""
    left_ra: str = ""
    parts: dict[str, str] = field(default_factory=dict)
    """The characters that are drawn in parts, besides those that Unicode decomposes."""
    pieces: tuple[tuple[str, str], ...] = ()
    """Patterns for what fonts and typists piece together from other signs, and what that stands for."""
    hooked: dict[str, str] = field(default_factory=dict)
    """What a HOOK makes of each letter."""
    drawn: tuple[tuple[str, str], ...] = ()
    """Patterns for what fonts draw as another sign."""
    ligatures: dict[str, str] = field(default_factory=dict)
    """Those that have characters of their own."""
    mended: tuple[tuple[str, str], ...] = ()
    """Like `pieces`, once the marks are in order."""


def _indic(block: int, left: str = "", reph: bool = False, half_forms: bool = True, **particulars: object) -> Script:
    """Nine scripts have the same letter at the same place in their blocks."""

    def at(*offsets: int) -> str:
        return "-".join(chr(block + offset) for offset in offsets)

    more = {0x900: "\u0978-\u097f", 0x980: "\u09f0\u09f1", 0xA00: "\u0a72\u0a73", 0xB00: "\u0b71"}.get(block, "")
    consonant, nukta, virama = f"[{at(0x15, 0x39)}{at(0x58, 0x5F)}{more}]", at(0x3C), at(0x4D)
    signs = at(0x01, 0x03) + ("\u0a70\u0a71" if block == 0xA00 else "")
    return Script(
        at(0, 0x7F) + "।॥",
        base=f"(?:{consonant}{nukta}?{virama}(?={consonant}))*{consonant}|[{at(0x04, 0x14)}]",
        left=left,
        marks=(
            nukta,
            f"{virama}{consonant}|{LEFT_RA}" if half_forms else LEFT_RA,
            *([f"[{left}]"] if left else []),
            f"[{at(0x46, 0x48)}]" if block in (0xC00, 0xC80) else f"[{at(0x3E)}]",
            f"[{at(0x3E, 0x4C)}{at(0x62, 0x63)}]",
            f"[{at(0x55, 0x57)}]",
            virama,
            f"[{signs}]",
        ),
        reph=(at(0x30) + virama) * reph,
        **particulars,  # type: ignore[arg-type]
    )


_KHMER_ABOVE = "[\u17b7-\u17ba]|\u17b6\u17c6"
_KHMER_SUBSCRIPTS = "(?:\u17d2[\u1780-\u17b3])*"
_HEBREW_POINTS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"

SCRIPTS = {
    "Latn": Script("A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ"),
    "Khmr": Script(
        "\u1780-\u17ff",
        base="[\u1780-\u17b3]",
        left=f"\u17c1-\u17c3{LEFT_RA}",
        marks=(
            "\u17cc",
            "\u17d2[\u1780-\u17b3]",
            LEFT_RA,
            "[\u17c9\u17ca]",
            "[\u17c1-\u17c3]",
            "[\u17bb-\u17bd]",
            "[\u17b6-\u17c5]",
            "[\u17c6\u17cb\u17cd-\u17d1\u17dd]",
            "[\u17c7\u17c8]",
        ),
        left_ra="្រ",
        parts={"ើ": "េី", "ោ": "េា", "ឿ": "េឿ", "ៀ": "េៀ", "ៅ": "េៅ"},
        hooked={"ប": "ឬ", "ព": "ឮ"},
        pieces=(("ពា(?=ា?្[ច-ញហ])", "ញ"), ("ប្ញ", "ឫ"), ("ព្ញ", "ឭ")),
        # Under a vowel above, either register shifter is drawn as the vowel U.
        drawn=(("្ដ", "្ត"), (f"(?:៉|(?<!ប)៊)(?=េ?(?:{_KHMER_ABOVE}))", "ុ")),
        mended=(
            (f"(?<!្)([សហអ]{_KHMER_SUBSCRIPTS})(េ?)ុ(?={_KHMER_ABOVE})", r"\1៊\2"),
            (f"(េ?)ុ(?={_KHMER_ABOVE})", r"៉\1"),
            ("ណ្ត", "ណ្ដ"),
            ("(?<![\u1780-\u17d2])ៈ", ":"),
        ),
    ),
    "Thai": Script(
        "\u0e01-\u0e5b",
        base="[ก-ฮ]",
        marks=("[\u0e31\u0e34-\u0e3a\u0e47]", "[\u0e48-\u0e4c]", "\u0e4d"),
        parts={"ำ": "ํา", "แ": "เเ"},
    ),
    "Laoo": Script(
        "\u0e81-\u0edf",
        base="[ກ-ຮໜໝ]",
        marks=("\u0ebc", "[\u0eb1\u0eb4-\u0ebb]", "\u0ecd", "[\u0ec8-\u0ecc]"),
        ligatures={"ຫນ": "ໜ", "ຫມ": "ໝ"},
        parts={"ຳ": "ໍາ", "ແ": "ເເ"},
        mended=(("\u0ecd([\u0ec8-\u0ecb])າ", "\\1\u0ecdາ"),),
    ),
    "Mymr": Script(
        "\u1000-\u109f",
        base="[\u1000-\u102a\u103f\u1040\u104e]",
        left="\u1031\u103c",
        marks=(
            "\u1039[\u1000-\u1021]",
            "\u103a",
            "\u103b",
            "\u103c",
            "\u103d",
            "\u103e",
            "\u1031",
            "[\u102d\u102e\u1032]",
            "[\u102f\u1030]",
            "[\u102b\u102c]",
            "\u1036",
            "\u1037",
            "\u1038",
        ),
        reph="င်္",
        pieces=(
            ("စျ", "ဈ"),
            ("၀(?=[\u102b-\u103e])|(?<=[\u1000-\u103f])၀(?![၀-၉])", "ဝ"),
            ("(?<=[၁-၉])ဝ(?![\u102b-\u103e])", "၀"),
        ),
        mended=(
            ("\u103a([\u103b-\u103e]*\u1031[\u102b\u102c])", "\\1\u103a"),
            ("သြော်", "ဪ"),
            ("သြ", "ဩ"),
            ("ဥ(?=[်ာ])", "ဉ"),
        ),
    ),
    "Deva": _indic(
        0x900,
        "ि",
        reph=True,
        parts={"ो": "ाे", "ौ": "ाै", "ॉ": "ाॅ", "आ": "अा", "ओ": "अाे", "औ": "अाै", "ऑ": "अाॅ", "ऐ": "एे"},
        hooked={"प": "फ", "त्र": "क्र", "त्त": "क्त", "उ": "ऊ", "भ": "झ"},
        pieces=(("्ा", ""), (f"इ{REPH}", "ई")),
        mended=(("ॅं", "ँ"), ("(?<![\u0900-\u0963])ः", ":")),
    ),
    "Beng": _indic(0x980, "িেৈ", reph=True, parts={"আ": "অা"}),
    "Guru": _indic(
        0xA00, "ਿ", parts={"ਆ": "ਅਾ", "ਇ": "ੲਿ", "ਈ": "ੲੀ", "ਉ": "ੳੁ", "ਊ": "ੳੂ", "ਏ": "ੲੇ", "ਐ": "ਅੈ", "ਔ": "ਅੌ"}
    ),
    "Gujr": _indic(
        0xA80,
        "િ",
        reph=True,
        parts={"ો": "ાે", "ૌ": "ાૈ", "ૉ": "ાૅ", "આ": "અા", "એ": "અે", "ઐ": "અૈ", "ઓ": "અાે", "ઔ": "અાૈ"},
        pieces=(("્ા", ""),),
    ),
    "Orya": _indic(0xB00, "େ", reph=True, parts={"ଆ": "ଅା"}),
    "Taml": _indic(0xB80, "ெேை", half_forms=False, pieces=(("ா(?=[ிீ்])", "ர"),)),
    "Telu": _indic(0xC00),
    "Knda": _indic(0xC80, reph=True),
    "Mlym": _indic(0xD00, f"െേൈ{LEFT_RA}", left_ra="്ര", parts={"ൈ": "െെ"}),
    "Sinh": Script(
        "\u0d80-\u0dff",
        base="(?:[ක-ෆ]්\u200d)*[අ-ෆ]",
        left="ෙෛ",
        marks=("්\u200d[ක-ෆ]", "[ෙෛ]", "[\u0dcf-\u0ddf\u0df2\u0df3]", "්", "[ංඃ]"),
        parts={"ෛ": "ෙෙ", "ආ": "අා", "ඇ": "අැ", "ඈ": "අෑ"},
    ),
    "Arab": Script("\u0600-\u06ff\u0750-\u077f\ufb50-\ufdff\ufe70-\ufefc", right_to_left=True),
    "Hebr": Script("\u0591-\u05f4\ufb1d-\ufb4f", right_to_left=True),
}

SHAPED = re.compile(f"[{''.join(script.letters for name, script in SCRIPTS.items() if name != 'Latn')}]")
RIGHT_TO_LEFT = re.compile(f"[{''.join(script.letters for script in SCRIPTS.values() if script.right_to_left)}]")


def _replaced(text: str, rules: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def signs(text: str, name: str) -> str:
    """The signs that typed text is drawn with, still in the order of typing."""
    script = SCRIPTS[name]
    if not script.base:
        return unicodedata.normalize("NFC", text)
    text = unicodedata.normalize("NFD", text).translate(str.maketrans(script.parts))
    if script.reph:
        text = re.sub(f"(?<!{script.reph[-1]}){script.reph}(?={script.base})", REPH, text)
    if name == "Khmr":
        text = text.replace(script.left_ra, LEFT_RA)
    return _replaced(text, script.drawn)


def as_glyph(shown: str, name: str) -> str:
    """The visual text of a single glyph that shows these `signs`."""
    script = SCRIPTS[name]
    if script.right_to_left:
        return shown[::-1]
    if shown and shown in (script.left_ra, script.reph):
        return REPH if shown == script.reph else LEFT_RA
    shown = script.ligatures.get(shown, shown)
    return "".join(sorted(shown, key=lambda sign: (not is_left(sign, name), sign == REPH)))


def is_left(visual: str, name: str) -> bool:
    """Whether it ends in a mark that is drawn before its letter."""
    left = SCRIPTS[name].left
    return bool(left and re.match(f"[{left}]", visual[-1:]))


def follows_letter(visual: str, name: str) -> bool:
    """Whether it begins with a mark that is drawn after its letter. Two such marks also serve as a colon."""
    first = visual[:1] or " "
    return unicodedata.category(first)[0] == "M" and first not in "ៈः" and not is_left(first, name)


@cache
def _sorter(name: str) -> Callable[[str], str]:
    script = SCRIPTS[name]
    places = [re.compile(pattern) for pattern in (REPH, *script.marks)]
    mark = re.compile("|".join(place.pattern for place in places))
    # One glyph may join a left vowel and the marks that stand over it.
    before = f"(?:[{script.left}](?:{mark.pattern})*)?" if script.left else ""
    after = f"(?:(?![{script.left}])(?:{mark.pattern}))*" if script.left else f"(?:{mark.pattern})*"
    syllable = re.compile(f"({before})({script.base})({after})")

    @cache
    def typed(base: str, marks: str) -> str:
        found = mark.findall(marks.replace(REPH, ""))
        found.sort(key=lambda one: next(at for at, place in enumerate(places) if place.fullmatch(one)))
        # A mark that is typed twice shows once.
        once = [one for at, one in enumerate(found) if one not in found[:at] or one * 2 in script.parts.values()]
        return script.reph * (REPH in marks) + base + "".join(once).replace(LEFT_RA, script.left_ra)

    return lambda text: syllable.sub(lambda found: typed(found[2], found[3] + found[1]), text)


def logical(visual: str, name: str) -> str:
    """Text as it is typed. A form that belongs to no syllable becomes the replacement character."""
    script = SCRIPTS[name]
    if not script.base:
        return visual
    for letter, made in script.hooked.items() if HOOK in visual else ():
        visual = re.sub(f"{letter}([^\\w\\s]{{0,3}}?){HOOK}", rf"{made}\1", visual)
    text = _replaced(_sorter(name)(_replaced(visual, script.pieces)), script.mended)
    for whole, parts in sorted(script.parts.items(), key=lambda item: -len(item[1])):
        text = text.replace(parts, whole)
    return re.sub(f"[{REPH}{LEFT_RA}{HOOK}]", "\ufffd", unicodedata.normalize("NFC", text))
