"""Where sites usually keep a page's translation."""

import re

from bicrawl_lib.fetch.language_markers import Naming
from bicrawl_lib.fetch.urls import origin_of

SPELLINGS = 3


def likely_twins(naming: Naming, url: str, language: str, codes: list[str]) -> list[str]:
    """The likeliest first. `codes` are what the site itself seems to call the language."""
    spellings = list(dict.fromkeys([*codes[:1], *naming.spellings_of(language)]))
    name = naming.read(url)
    if name.language and name.language != language:
        return _with_another_mark(naming, url, name.mark, spellings)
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


def _with_another_mark(naming: Naming, url: str, mark: str, spellings: list[str]) -> list[str]:
    """Sites keep to one style: where English is `eng`, French is `fra`. The default language may have no mark."""
    alike = sorted(spellings, key=lambda code: len(code) != len(mark) and min(len(code), len(mark)) <= 5)
    key, twins = naming.read(url).twin_key, []
    for place in re.finditer(rf"(?<![a-z]){re.escape(mark)}(?![a-z])", url, re.IGNORECASE):
        start, end = url[: place.start()], url[place.end() :]
        style = str.upper if place[0].isupper() else str
        tried = [
            start + style(code.replace("-", "_") if "_" in mark else code) + end for code in alike[: SPELLINGS + 1]
        ]
        tried.append(start + end[1:] if start.endswith("//") else start[:-1] + end)
        twins += [twin for twin in tried if naming.read(twin).twin_key == key]
    return twins
