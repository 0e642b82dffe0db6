"""How websites spell languages, in URLs and on their language switches."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages.codes import from_code

# A code and its language's names for itself on each line, written by training/language_names.py.
OWN_NAMES = Path(__file__).with_name("own_names.tsv")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# What CLDR doesn't list, the commonest first. Those before the bar mean the language on any site.
_CUSTOMS = {
    "en": "eng | 英文 英语 英語 អង់គ្លេស",
    "zh": "cn zh-cn zh-tw tw zh-hans zh-hant chi chn chs cht zho zhs zht big5 schinese tchinese 简体 简体中文 簡體 "
    "簡體中文 繁體 繁体 繁體中文 繁体中文 正體中文 | sc tc gb ch hans hant 简 簡 繁 中",
    "km": "kh khm | cambodian",
    "ja": "jp jpn | jap",
    "ko": "kr kor | 한글",
    "vi": "vn vie | viet",
    "th": "tha |",
    "my": "| mm myanmar",
    "fr": "fra fre |",
    "de": "deu ger |",
    "es": "esp castellano | sp cas",
    "pt": "pt-br br por |",
    "it": "ita |",
    "nl": "nld |",
    "ru": "rus рус |",
    "uk": "ua ukr укр |",
    "ar": "ara عربي عربى |",
    "he": "iw heb |",
    "fa": "farsi | dari prs",
    "cs": "cz česky |",
    "da": "dk |",
    "sv": "se swe |",
    "el": "gr |",
    "no": "nb bokmål |",
    "nn": "nynorsk |",
    "tl": "fil filipino | ph",
    "id": "bahasa-indonesia | bahasa",
    "ms": "bahasa-malaysia | bm bahasa",
    "sr": "| sr-latn lat cir latinica ћирилица",
    "eu": "euskera |",
    "ca": "valencià |",
    "mi": "| reo",
    "ckb": "| ku kurdish sorani کوردی",
}
# These are more often a word, a file type or a country, so they mean a language only where it is wanted.
_DOUBTFUL = _set(
    "ab ak an as av ay ba bi bo ce ch ee ff fj gv ha ho ht ig iu kg kl ks kv la lb lg ln mg mh na nd nr ny oc om or os "
    "ps rm rn rw sa sd sg sm sn so ss st ti tk tn to ts tt ty ug ve vo wa za"
)
WORDS = _set(
    "am an as be bg bi ca cat cs da de el est et fin ga ha he hi hr id in is it la lo mi ml mr ms mt my ne no or pa "
    "pl por ps se si so spa ta te tk to uk us"
)
"""Spellings that may as well begin or end a page's name."""
_MONTHS = _set("mar may")

# What stands around a language's name on a switch: "En español", "Read in English", "日本語版", "ภาษาไทย".
FILLERS = _set(
    "in en em auf på po na на w v yn version versión versão versione versie versió wersja версия версія language "
    "langue idioma bahasa basa tiếng te site website web page edition read view switch to this leer ver lire voir "
    "اللغة النسخة زبان में тілі tili"
)
PREFIXES = ("ภาษา", "ភាសា", "ພາສາ")
SUFFIXES = ("版", "网站", "網站", "サイト", "ページ", "ဘာသာ", "ша")


@cache
def own_names() -> dict[str, list[str]]:
    """The languages of the web, each with its names for itself."""
    rows = (line.split("\t") for line in OWN_NAMES.read_text(encoding="utf-8").splitlines())
    return {code: names for code, *names in rows}


def _customs(language: str) -> tuple[list[str], list[str]]:
    anywhere, _, where_wanted = _CUSTOMS.get(language, "").partition("|")
    return anywhere.split(), where_wanted.split()


def _in_urls(name: str) -> str:
    """A name in Latin letters loses its accents there."""
    plain = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    return plain.replace(" ", "-") if plain.isascii() else name


def codes_anywhere() -> dict[str, str]:
    """The short spellings that name a language, whichever are wanted."""
    customs = {s: code for code in _CUSTOMS for s in _customs(code)[0] if s.isascii() and len(s) <= 4}
    return {code: code for code in own_names() if code not in _DOUBTFUL} | customs


def own_names_anywhere() -> dict[str, str]:
    short = codes_anywhere()
    names = {name: code for code, its in own_names().items() for name in (*its, *_customs(code)[0])}
    return {form: code for name, code in names.items() for form in (name, _in_urls(name)) if form not in short}


def english_names_anywhere() -> dict[str, str]:
    return {_in_urls(name.lower()): code for code, name in cldr.english_names().items() if code in own_names()}


@cache
def spellings_of(language: str) -> list[str]:
    """All its spellings, the likeliest in a URL first."""
    anywhere, where_wanted = _customs(language)
    country = cldr.country(language)
    # Its country stands for it where it is the main language there, and nobody would read the code as another's.
    main = from_code(cldr.language_of(country.upper()) or "")
    rival = codes_anywhere().get(country, language)
    theirs = rival != language and cldr.standing(rival, country.upper()) >= 1
    countries = [country] if main and main.language == language and not theirs and language != "en" else []
    names = sorted(cldr.names(language) | set(own_names().get(language, ())))
    codes = [code for code in cldr.other_codes(language) if code not in _MONTHS]
    short = [spelling for spelling in anywhere if spelling.isascii() and (len(spelling) == 2 or "-" in spelling)]
    found = (language, *short, *countries, *map(_in_urls, names), *anywhere, *codes, *where_wanted, *names)
    return list(dict.fromkeys(found))


def names_among(languages: Sequence[str]) -> dict[str, str]:
    """What these languages call each other: anglais, 英語."""
    return {name: code for code in languages for other in languages if (name := cldr.name_in(code, other))}
