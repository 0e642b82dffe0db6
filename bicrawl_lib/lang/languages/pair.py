"""Two languages, each perhaps in one script or as one country writes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages.codes import CODES, Tag, bcp_47, from_code, from_spelling

_PART = re.compile(r"[^\W\d_]+|(?<![^\W_])\d{3}(?![^\W_])")
# These may stand anywhere among the codes, and say nothing where they fit no tag: "zh to en", "cn-zh-en".
_STRAY = re.compile("(?i)han[st]|cn|tw|hk|kh|us|gb|to|[0-9]+")
_TO = re.compile(r"(?<=[^\W_])[\W_]+to[\W_]+(?=[a-zA-Z][a-z])")
_MOST_PARTS = 7
# "en-fr-ca" names a country and "en-fr-de" three languages: a tenth of the country must speak it, officially.
_AT_HOME = 1.1
_EXAMPLES = "such as zh-en, khm-eng or en-fr-CA"


@dataclass(frozen=True)
class Pair:
    """Two languages, in the order that the user named them."""

    src: str
    tgt: str
    src_variant: str | None = None
    """A script, a country or both: "Latn", "CA", "Hant-HK"."""
    tgt_variant: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Pair":
        """Read a pair as people type it: `zh-en`, `ZH_EN`, `zh2en`, `en-fr-CA`, `khm_Khmr-eng_Latn`."""
        parts = _PART.findall(_TO.sub("-", text))
        plain = [part for part in parts if not _STRAY.fullmatch(part)] if len(parts) > 2 else parts
        # Where the codes alone make a pair, the rest can only be their variants: "zh-tw-en" holds no Twi.
        bare = _readings(plain) if len(plain) == 2 else []
        codes = [[tag.language for tag in reading] for reading in bare]
        readings = [r for r in _readings(parts) if not codes or [tag.language for tag in r] in codes] or bare
        if not readings:
            raise BicrawlError(_complaint(text, parts))
        src, tgt = readings[0]
        if src.language == tgt.language:
            raise BicrawlError(f"The pair {text!r} names one language twice. Give two languages, such as zh-en.")
        return cls(src.language, tgt.language, src.variant, tgt.variant)

    @property
    def bare(self) -> "Pair":
        """The same two languages, in any variant."""
        return Pair(self.src, self.tgt)

    @property
    def turned(self) -> "Pair":
        return Pair(self.tgt, self.src, self.tgt_variant, self.src_variant)

    @property
    def tags(self) -> tuple[str, str]:
        """The two BCP 47 tags."""
        return bcp_47(Tag.of(self.src, self.src_variant)), bcp_47(Tag.of(self.tgt, self.tgt_variant))

    def __str__(self) -> str:
        return "-".join(filter(None, (self.src, self.src_variant, self.tgt, self.tgt_variant)))


def _readings(parts: Sequence[str]) -> list[tuple[Tag, Tag]]:
    """The ways to read the parts as two tags, the likeliest first: en-fr-ca may be en with fr-CA, or en-FR with ca."""
    found = []
    for cut in range(1, len(parts) if len(parts) <= _MOST_PARTS else 0):
        if (src := _tag(parts[:cut])) and (tgt := _tag(parts[cut:])):
            cased = parts[0].islower() + parts[cut].islower()
            at_home = sum(cldr.standing(tag.language, tag.region) for tag in (src, tgt) if tag.region)
            found.append(((cased, at_home), (src, tgt)))
    return [reading for _, reading in sorted(found, key=lambda entry: entry[0], reverse=True)]


def _tag(parts: Sequence[str]) -> Tag | None:
    tag, rest = from_spelling(parts[0]), list(parts[1:])
    if tag is None:
        return None
    if rest and cldr.is_script(script := rest[0].title()):
        usual = cldr.writings(tag.language)
        if script in ("Hans", "Hant") and "Hani" not in cldr.scripts(tag.language):
            return None
        # The only script of a language says nothing more.
        needless = len(usual) == 1 and (script == usual[0] or {script} == cldr.scripts(tag.language))
        tag, rest = tag._replace(script=None if needless else script), rest[1:]
    if rest and cldr.is_region(region := rest[0].upper().replace("UK", "GB")):
        if rest[0] in CODES and rest[0] not in ("uk", tag.language) and cldr.standing(tag.language, region) < _AT_HOME:
            return None
        tag, rest = tag._replace(region=region), rest[1:]
    return None if rest else tag


def _complaint(text: str, parts: Sequence[str]) -> str:
    suspects = parts if len(parts) == 2 else parts[:1] if 2 < len(parts) <= _MOST_PARTS else []
    for typed in suspects:
        if from_spelling(typed) is None:
            meant = from_code(cldr.language_of(typed.upper()) or "")
            advice = f"Did you mean {meant.language!r}?" if meant else f"Use ISO 639 codes, {_EXAMPLES}."
            return f"Unknown language {typed.lower()!r} in the pair {text!r}. {advice}"
    return f"{text!r} is not a language pair. Give two language codes, {_EXAMPLES}."
