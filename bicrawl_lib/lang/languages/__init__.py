"""Language pairs, and the table of what is particular to each language. Cheap to import."""

from collections.abc import Iterable
from dataclasses import replace

from bicrawl_lib.lang.languages import folds
from bicrawl_lib.lang.languages.burmese import BURMESE
from bicrawl_lib.lang.languages.chinese import CHINESE
from bicrawl_lib.lang.languages.codes import CODES, name
from bicrawl_lib.lang.languages.english import ENGLISH
from bicrawl_lib.lang.languages.japanese import JAPANESE
from bicrawl_lib.lang.languages.khmer import KHMER
from bicrawl_lib.lang.languages.korean import KOREAN
from bicrawl_lib.lang.languages.language import Language, segment_with_icu
from bicrawl_lib.lang.languages.pair import Pair
from bicrawl_lib.lang.languages.thai import THAI

__all__ = ["CODES", "Pair", "join", "name", "particulars"]


def _titles(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNKNOWN = Language()
_WESTERN = ENGLISH.encodings
_ETHIOPIC = Language(spell=folds.ethiopic, stops="፡፡|::|፡:|:፡", year_offsets=(-7, -8))
_PERSIAN = Language(spell=folds.persian, year_offsets=(-621, -622))
_TIBETAN = Language(stops="[།༎](?: ?[།༎])*")
_SERBO_CROATIAN = Language(
    stemmer="sr",
    titles=_titles("g dr mr prof doc gđa gđica sv ul br tzv npr tj dipl ing др мр проф доц гђа св ул бр тзв нпр тј"),
)
_HINDI = Language(spell=folds.indic, titles=_titles("डॉ डा प्रो पं स्व मो कु सौ रु प्रा मि"))
_BENGALI = Language(spell=folds.indic, titles=_titles("ড ডা মো মি মোসা"))
_LANGUAGES = {
    "zh": CHINESE,
    "yue": CHINESE,
    "wuu": CHINESE,
    "lzh": CHINESE,
    "gan": CHINESE,
    "hak": CHINESE,
    "hsn": CHINESE,
    "nan": CHINESE,
    "km": KHMER,
    "en": ENGLISH,
    "ja": JAPANESE,
    "ko": KOREAN,
    "th": THAI,
    "lo": Language(fold=folds.without_joiners, segment=segment_with_icu, year_offsets=THAI.year_offsets),
    "my": BURMESE,
    "am": _ETHIOPIC,
    "ti": _ETHIOPIC,
    "bo": _TIBETAN,
    "dz": _TIBETAN,
    "hy": Language(stops=r"(?<!\d):|:(?!\d)", pause_dot=r"։|:(?!\d)", titles=_titles("պրն պրոֆ փող ք սբ")),
    "el": Language(stops=r"[;\u037e](?=\s)"),
    "ar": Language(spell=folds.arabic),
    "arz": Language(spell=folds.arabic, stemmer="ar"),
    "ary": Language(spell=folds.arabic, stemmer="ar"),
    "fa": _PERSIAN,
    "ur": Language(spell=folds.persian),
    "ps": _PERSIAN,
    "hi": _HINDI,
    "mr": _HINDI,
    "ne": replace(_HINDI, year_offsets=(56, 57)),
    "bn": _BENGALI,
    "as": _BENGALI,
    "pa": Language(spell=folds.indic, titles=_titles("ਡਾ ਸ ਪ੍ਰੋ")),
    "gu": Language(titles=_titles("ડૉ ડો પ્રો રૂ")),
    "ta": Language(titles=_titles("திரு திருமதி டாக்டர் ரூ")),
    "ka": Language(titles=_titles("პროფ წმ მაგ ე.წ")),
    "ru": Language(titles=_titles("ул пр просп пер пл им св проф акад доц пос оз стр рис табл см тов")),
    "uk": Language(titles=_titles("вул просп пров пл ім св проф акад доц смт буд кв рис табл див оз")),
    "be": Language(titles=_titles("вул пр пл ім св праф акад гл")),
    "bg": Language(titles=_titles("гр ул бул пл св проф акад доц инж ген чл ал вж")),
    "mk": Language(titles=_titles("ул бул св проф акад доц бр")),
    "sr": _SERBO_CROATIAN,
    "hr": _SERBO_CROATIAN,
    "bs": _SERBO_CROATIAN,
    "tr": Language(lower=folds.turkic_lower, capitals_after_ordinals=True),
    "az": Language(lower=folds.turkic_lower),
    "uz": Language(spell=folds.uzbek),
    "ro": Language(spell=folds.romanian),
    "mi": Language(spell=folds.without_macrons),
    "sm": Language(spell=folds.without_macrons),
    "haw": Language(spell=folds.without_macrons),
    "id": Language(titles=_titles("jl ir drs dra hj bpk sdr kab kec")),
    "ms": Language(stemmer="id", titles=_titles("en pn tn hj sdn jln")),
    "nn": Language(stemmer="no"),
    "gl": Language(stemmer="pt", titles=_titles("sr sra dra")),
    "cs": Language(titles=_titles("sv")),
    "sk": Language(stemmer="cs", titles=_titles("sv")),
    "sw": Language(titles=_titles("bw bi dk dkt mhe mt")),
    "de": Language(
        titles=_titles("bzw ca hr fr nr vgl z.b d.h"),
        capital_nouns=True,
        capitals_after_ordinals=True,
        encodings=_WESTERN,
    ),
    "lb": Language(capital_nouns=True, capitals_after_ordinals=True),
    "fr": Language(titles=_titles("mm mme mlle ste env"), encodings=_WESTERN),
    "es": Language(titles=_titles("sr sra srta dra ud uds"), encodings=_WESTERN),
    "vi": Language(titles=_titles("tp ts ths gs pgs")),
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
