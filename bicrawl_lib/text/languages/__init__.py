"""Language pairs, and the table of what is particular to each language. Cheap to import."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.text.languages.chinese import CHINESE
from bicrawl_lib.text.languages.english import ENGLISH
from bicrawl_lib.text.languages.khmer import KHMER
from bicrawl_lib.text.languages.language import Language, segment_with_icu

# The labels of langid's model, which takes most of a second to load. A test keeps the two equal.
_CODES = """ace af am an ar ary arz as az ba bcl be bg bn br bs ca crh cs cy da de dz el en eo es et eu ext fa fi fo fr
fuv fy ga gcf gcr gd gl gom grc gu gug guw ha hbo he hi hr ht hu hy id ig is it ja jv ka kab kik kk km kn ko ku ky la
lb lg lij ln lo lt ltg lv mg mk ml mn mr ms mt my ne nl nn no nso oc om or pa pcm pl ps pt qu ro ru rw sa sdh se si sk
sl sn so sq sr st sv sw ta te tg th tk tl tr tt ug uk ur uz uzs vec vi vo wa wuu xh yo yue zh zu"""
CODES = frozenset(_CODES.split())

# What people type for a language: a country's code, a three-letter code or a name.
_MISTAKES = {
    "zh": "cn ch chn chi zho cmn tw chinese",
    "km": "kh khm khmer cambodian",
    "en": "eng us gb english",
    "ja": "jp jpn japanese",
    "ko": "kr kor korean",
    "vi": "vn vie vietnamese",
    "th": "tha thai",
    "de": "ger deu german",
    "fr": "fre fra french",
    "es": "sp spa spanish",
    "no": "nb",
}

_UNKNOWN = Language()
_WESTERN = ENGLISH.encodings
_LANGUAGES = {
    "zh": CHINESE,
    "yue": CHINESE,
    "wuu": CHINESE,
    "km": KHMER,
    "en": ENGLISH,
    "ja": Language(joiner="", segment=segment_with_icu, wide_letter=2.2, encodings=("cp932", "euc_jp")),
    "ko": Language(wide_letter=2.4, encodings=("cp949",)),
    "th": Language(segment=segment_with_icu, encodings=("cp874",), sentence_gap="(?<=[ก-ฮะ-ๅ็-์]) +(?=[ก-ฮเ-ไ])"),
    "lo": Language(segment=segment_with_icu),
    "my": Language(segment=segment_with_icu),
    "de": Language(
        titles=frozenset({"bzw", "ca", "hr", "fr", "nr", "vgl", "z.b", "d.h"}), dotted_ordinals=True, encodings=_WESTERN
    ),
    "fr": Language(titles=frozenset({"mm", "mme", "mlle", "ste", "env"}), encodings=_WESTERN),
    "es": Language(titles=frozenset({"sr", "sra", "srta", "dra", "ud", "uds"}), encodings=_WESTERN),
    "vi": Language(titles=frozenset({"tp", "ts", "ths", "gs", "pgs"})),
}


def particulars(language: str) -> Language:
    """What is known about the language with this code."""
    return _LANGUAGES.get(language, _UNKNOWN)


def join(texts: Iterable[str], language: str) -> str:
    """Join sentences as the language does."""
    joiner = particulars(language).joiner
    joined = ""
    for text in texts:
        # Even in Chinese, two Latin words need a space between them.
        latin = joined[-1:].isascii() and text[:1].isascii()
        joined += (" " if latin else joiner) + text if joined else text
    return joined


@dataclass(frozen=True)
class Pair:
    """Two languages, in the order that the user named them."""

    src: str
    tgt: str

    @classmethod
    def parse(cls, text: str) -> "Pair":
        """Read `zh-en` as people type it: `ZH_EN`, `zh2en`, `zh,en`, `zh-CN-en-US`."""
        parts = re.findall(r"[^\W\d_]+", text)
        if len(parts) > 2:
            parts = [part for part in parts if not re.fullmatch("(?i)han[st]|cn|tw|hk|kh|us|gb|to", part)]
        if len(parts) != 2:
            raise BicrawlError(f"{text!r} is not a language pair. Give two language codes, such as zh-en or km-en.")
        src, tgt = (_code(part.lower(), text) for part in parts)
        if src == tgt:
            raise BicrawlError(f"The pair {text!r} names one language twice. Give two languages, such as zh-en.")
        return cls(src, tgt)

    def __str__(self) -> str:
        return f"{self.src}-{self.tgt}"


def _code(typed: str, pair: str) -> str:
    if typed in CODES:
        return typed
    meant = [code for code, mistakes in _MISTAKES.items() if typed in mistakes.split()]
    advice = f"Did you mean {meant[0]!r}?" if meant else "Use ISO 639-1 codes, such as zh-en or km-en."
    raise BicrawlError(f"Unknown language {typed!r} in the pair {pair!r}. {advice}")
