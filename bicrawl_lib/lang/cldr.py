"""What Unicode's CLDR knows about any language, so that a new pair needs no tables of ours."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from babel import Locale, localedata
from babel.core import get_global

# ISO 15924 has codes for styles and mixtures that Unicode's characters don't carry.
_UNICODE_SCRIPTS = {
    "Hans": "Hani",
    "Hant": "Hani",
    "Hanb": "Hani Bopo",
    "Jpan": "Hani Hira Kana",
    "Hrkt": "Hira Kana",
    "Kore": "Hang",
    "Aran": "Arab",
    "Latf": "Latn",
    "Latg": "Latn",
}
# A second script is usual where it is official, or where this percentage of a country's people use it.
_USUAL_PERCENT = 5


def _likely(language: str) -> list[str]:
    return str(get_global("likely_subtags").get(language, f"{language}_Latn_ZZ")).split("_")


def _locale(language: str) -> Locale | None:
    known = (code for code in (language, preferred(language)[0]) if localedata.exists(code))
    return next(map(Locale.parse, known), None)


def preferred(language: str) -> list[str]:
    """The subtags that CLDR writes for a code: km for khm, sr and Latn for sh."""
    return str(get_global("language_aliases").get(language, language)).split("_")


def other_codes(language: str) -> list[str]:
    """Its three-letter and retired codes."""
    ours = preferred(language)[0]
    return sorted({ours, *(code for code, its in get_global("language_aliases").items() if its == ours)} - {language})


def knows(language: str) -> bool:
    return language in get_global("likely_subtags")


@cache
def _uses() -> dict[str, list[tuple[str, str, dict[str, Any]]]]:
    """For each language, the countries that use it, with the script and the figures of each use."""
    uses: dict[str, list[tuple[str, str, dict[str, Any]]]] = {}
    for region, spoken in get_global("territory_languages").items():
        for tag, figures in spoken.items():
            language, _, script = tag.partition("_")
            uses.setdefault(language, []).append((region, script or _likely(language)[1], figures))
    return uses


def _uses_of(language: str) -> list[tuple[str, str, dict[str, Any]]]:
    return _uses().get(preferred(language)[0], [])


@cache
def writings(language: str) -> tuple[str, ...]:
    """The ISO 15924 codes of the ways it is usually written, the commonest first."""
    usual = (
        script
        for _, script, use in _uses_of(language)
        if use["official_status"] or use["population_percent"] >= _USUAL_PERCENT
    )
    return tuple(dict.fromkeys([_likely(preferred(language)[0])[1], *usual]))


def writings_in(language: str, region: str) -> set[str]:
    """Those that are official in a country."""
    return {script for its, script, use in _uses_of(language) if its == region and use["official_status"]}


def unicode_scripts(writing: str) -> frozenset[str]:
    return frozenset(_UNICODE_SCRIPTS.get(writing, writing).split())


def scripts(language: str) -> frozenset[str]:
    """The codes of the Unicode scripts that it is most often written in."""
    return unicode_scripts(writings(language)[0])


def is_script(code: str) -> bool:
    return code in Locale("en").scripts


def is_region(code: str) -> bool:
    return code in get_global("territory_languages") or (code.isdigit() and code in Locale("en").territories)


def country(language: str) -> str:
    return _likely(preferred(language)[0])[2].lower()


def standing(language: str, region: str) -> float:
    """How much a language is at home in a country: the share of its people who speak it, and 1 more if official."""
    uses = (use for its, _, use in _uses_of(language) if its == region)
    return max((float(use["population_percent"]) / 100 + bool(use["official_status"]) for use in uses), default=0.0)


def language_of(region: str) -> str | None:
    """The main language of a country."""
    spoken = [tag.partition("_")[0] for tag in get_global("territory_languages").get(region, ())]
    return max(spoken, key=lambda language: standing(language, region), default=None)


def wider_region(language: str, region: str) -> str | None:
    """The group of countries whose usage a country's follows, as Mexico's Spanish follows that of 419."""
    return str(get_global("parent_exceptions").get(f"{language}_{region}", "")).partition("_")[2] or None


def speakers(language: str) -> float:
    """A measure of its reach: the shares of all countries' people who speak it, added up."""
    return float(sum(use["population_percent"] for _, _, use in _uses_of(language)))


def english_names() -> Mapping[str, str]:
    """The names of some 600 languages, by code."""
    return {code: name for code, name in Locale("en").languages.items() if "_" not in code}


@cache
def _countries() -> frozenset[str]:
    return frozenset(Locale("en").territories.values())


def is_country(name: str) -> bool:
    """Whether this, in lower case, is a country's name in English."""
    return name.title() in _countries()


def official_in(language: str) -> list[str]:
    return [region for region, _, use in _uses_of(language) if use["official_status"]]


def official_languages() -> list[str]:
    return [code for code, uses in _uses().items() if any(use["official_status"] for _, _, use in uses)]


def name_in(language: str, other: str) -> str | None:
    """Its name in another language, in lower case."""
    known = locale.languages if (locale := _locale(other)) else {}
    name = known.get(language) or known.get(preferred(language)[0])
    return str(name).lower() if name and name != language else None


def own_names(language: str) -> set[str]:
    """Its name for itself in each of its scripts, in lower case."""
    locales = (language, *(f"{language}_{script}" for script in writings(language)))
    return {name for locale in locales if (name := name_in(language, locale))}


def names(language: str) -> set[str]:
    """Its name in English and in itself, in lower case."""
    return {name for other in ("en", language) if (name := name_in(language, other))}


def month_names(language: str) -> list[tuple[int, str]]:
    months = locale.months["format"] if (locale := _locale(language)) else {}
    return [entry for width in ("wide", "abbreviated") for entry in months.get(width, {}).items()]


def groups_digits_with_spaces(language: str) -> bool:
    locale = _locale(language)
    return locale is not None and str(locale.number_symbols["latn"].get("group", "")).isspace()


def scale_words(language: str) -> list[str]:
    """Such as "million" and 万."""
    formats = locale.compact_decimal_formats.get("long", {}) if (locale := _locale(language)) else {}
    return sorted({form.pattern.strip("0 \xa0") for forms in formats.values() for form in forms.values()} - {""})


def dots_ordinals(language: str) -> bool:
    """Whether "3." means "third", as its dates show."""
    locale = _locale(language)
    return locale is not None and any(mark in locale.date_formats["long"].pattern for mark in ("d. ", "y. "))
