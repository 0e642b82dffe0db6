"""One code for each language, and the other spellings that people use for it."""

from typing import NamedTuple

from bicrawl_lib.lang import cldr

# The labels of langid's model, which takes most of a second to load. A test keeps the two equal.
# Homes store these, so each stays its language's code even where CLDR prefers another.
_CODES = """ace af am an ar ary arz as az ba bcl be bg bn br bs ca crh cs cy da de dz el en eo es et eu ext fa fi fo fr
fuv fy ga gcf gcr gd gl gom grc gu gug guw ha hbo he hi hr ht hu hy id ig is it ja jv ka kab kik kk km kn ko ku ky la
lb lg lij ln lo lt ltg lv mg mk ml mn mr ms mt my ne nl nn no nso oc om or pa pcm pl ps pt qu ro ru rw sa sdh se si sk
sl sn so sq sr st sv sw ta te tg th tk tl tr tt ug uk ur uz uzs vec vi vo wa wuu xh yo yue zh zu"""
CODES = frozenset(_CODES.split())
_OURS = {"fil": "tl", "nb": "no", "ki": "kik", "gn": "gug", "bik": "bcl", "kok": "gom"}
# These stand for no language, though ISO 639 lists them.
_NOT_LANGUAGES = frozenset(("und", "mul", "mis", "zxx"))


class Tag(NamedTuple):
    """The parts of a BCP 47 tag."""

    language: str
    script: str | None = None
    region: str | None = None

    @classmethod
    def of(cls, language: str, variant: str | None) -> "Tag":
        subtags = variant.split("-") if variant else []
        script = next((subtag for subtag in subtags if len(subtag) == 4), None)
        return cls(language, script, next((subtag for subtag in subtags if subtag != script), None))

    @property
    def variant(self) -> str | None:
        return "-".join(filter(None, (self.script, self.region))) or None


def from_code(code: str) -> Tag | None:
    """The language that an ISO 639 code in lower case stands for, among those that CLDR knows."""
    if code in CODES:
        return Tag(code)
    language, *rest = cldr.preferred(code)
    if not language.isalpha() or language in _NOT_LANGUAGES or not cldr.knows(language):
        return None
    return Tag.of(_OURS.get(language, language), "-".join(rest))


def from_spelling(typed: str) -> Tag | None:
    """The language that any ISO 639 code, or an English name, stands for."""
    typed = typed.lower()
    if found := from_code(typed):
        return found
    code = next((code for code, name in cldr.english_names().items() if name.lower() == typed), None)
    code = code or _in_iso_639(typed)
    return None if code is None or code in _NOT_LANGUAGES else from_code(code) or Tag(code)


def _in_iso_639(typed: str) -> str | None:
    from iso639 import Lang, is_language

    for spelling in (typed, typed.title()) if len(typed) > 3 else (typed,):
        if is_language(spelling):
            found = Lang(spelling)
            return str(found.pt1 or found.pt3 or found.pt5 or found.pt2t)
    return None


def name(language: str) -> str:
    """Its name in English."""
    if known := cldr.english_names().get(language):
        return known
    from iso639 import Lang, is_language

    return str(Lang(language).name) if is_language(language) else language


def bcp_47(tag: Tag) -> str:
    """The tag as translation tools expect it. They know Bokmål and Filipino of a country only as nb-NO and fil-PH."""
    language = tag.language
    if tag.region or language == "kik":  # BCP 47 admits only the shortest code
        language = next((theirs for theirs, ours in _OURS.items() if ours == language), language)
    return "-".join(filter(None, (language, tag.variant)))
