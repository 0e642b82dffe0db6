"""Where sites usually keep a page's translation."""

import re

from bicrawl_lib.fetch.language_markers import LanguageMarkers
from bicrawl_lib.fetch.urls import origin_of

SPELLINGS = 3


def likely_twins(markers: LanguageMarkers, url: str, language: str, codes: list[str]) -> list[str]:
    """The likeliest first. `codes` are what the site itself seems to call the language."""
    spellings = list(dict.fromkeys([*codes[:1], *markers.spellings_of(language)]))
    name = markers.read(url)
    if name.language and name.language != language:
        return _with_another_marker(markers, url, name.marker, spellings)
    origin, first = origin_of(url), spellings[0]
    path, asks, query = url[len(origin) :].partition("?")
    folder, _, file = path.rpartition("/")
    stem, dot, extension = (file or "index.html").rpartition(".")
    twins = [f"{origin}{folder}/{code}/" for code in spellings[:SPELLINGS]]
    twins += [f"{origin}/{first}{path}{asks}{query}", f"{origin}{path}?{query}{'&' * bool(query)}lang={first}"]
    if dot:
        files = [
            f"{stem}_{first}",
            f"{stem}-{first}",
            *(f"{stem}_{code}" for code in spellings[1:2]),
            f"{stem}.{first}",
        ]
        twins += [f"{origin}{folder}/{file}.{extension}" for file in files]
    return list(dict.fromkeys(twins))


def _with_another_marker(markers: LanguageMarkers, url: str, marker: str, spellings: list[str]) -> list[str]:
    """Sites keep to one style: where English is `eng`, French is `fra`. The default language may have no marker."""
    alike = sorted(spellings, key=lambda code: len(code) != len(marker) and min(len(code), len(marker)) <= 5)
    key, twins = markers.read(url).twin_key, []
    for place in re.finditer(rf"(?<![a-z]){re.escape(marker)}(?![a-z])", url, re.IGNORECASE):
        start, end = url[: place.start()], url[place.end() :]
        style = str.upper if place[0].isupper() else str
        tried = [
            start + style(code.replace("-", "_") if "_" in marker else code) + end for code in alike[: SPELLINGS + 1]
        ]
        tried.append(start + end[1:] if start.endswith("//") else start[:-1] + end)
        twins += [twin for twin in tried if markers.read(twin).twin_key == key]
    return twins
