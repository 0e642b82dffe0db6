"""What URLs and link texts say about languages and translations."""

import re
from collections.abc import Callable, Mapping
from functools import cache, cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.identify import UNDETERMINED
from bicrawl_lib.lang.languages import spellings
from bicrawl_lib.lang.languages.codes import from_code
from bicrawl_lib.lang.switch_labels import Switches
from bicrawl_lib.lang.wanted import Wanted

# Raise this with any change below that gives some URL another twin key, so that stored keys are worked out again.
RULES = 2

_URL = re.compile(r"(?:https?://(?:www\.)?([^/]*))?([^?#]*)(\?[^#]*)?(#.*)?", re.DOTALL)
_TAG = r"[a-z][a-z\d]+(?:[-_](?:han[st]|latn|cyrl|arab))?(?:[-_](?:[a-z]{2}|419))?"
_SUBTAGS = re.compile(r"([a-z][a-z\d]+)(?:[-_](?:han[st]|latn|cyrl|arab))?(?:[-_]([a-z]{2}|419))?")
_DOTTED = re.compile(rf"\.({_TAG})(?=(\.\w+)$|$)")  # page.de.html, page.html.de
_SUFFIX = re.compile(rf"([-_])(?=({_TAG})(\.|$))")  # page_en.html
_PREFIX = re.compile(r"([a-z]+)([-_])(?![a-z]{2}$)")  # en_page.html
_PARAMETER = re.compile(r"(?<=[?&])(?:(lang\w*|locale|hl|lng|lan)|l|lg|ln|lc|loc|culture|idioma|sprache)=([\w-]*)&?")
# Folders that only gather translations, and the name of a folder's own page.
_FILLER = re.compile(
    r"/(?:translations?|i18n|l10n|intl|locales?|lang(?:uages?)?)(?=/)|/(?:index|default)(?:\.\w+)?(?=$|\?)"
    r"|\.(?:s?html?|php|aspx?|jsp)(?=$|\?)|[?&]$"
)
_NUMBERED = re.compile(r"/id/\d")


class UrlLanguage(NamedTuple):
    language: str | None  # None for a URL without a marker
    marker: str
    twin_key: int  # equal for URLs that differ only in their markers


class _Marker(NamedTuple):
    text: str
    language: str | None  # ?lang=2 and ?lang=e tell versions apart, but not which is which
    sure: bool = True  # en-savoir-plus and learn-english may be ordinary words


class LanguageMarkers:
    """Knows the markers of all the web's languages, and the more doubtful spellings of the wanted ones."""

    def __init__(self, wanted: Wanted) -> None:
        self._wanted, self.languages = wanted, wanted.languages
        self._ours = {s: language for language in self.languages for s in spellings.spellings_of(language)}
        self._ours |= {language: language for language in self.languages}
        self._codes = spellings.codes_anywhere()
        self._anyone = self._codes | self._ours
        self._names = spellings.english_names_anywhere() | spellings.own_names_anywhere() | self._anyone
        self._segment = lru_cache(50_000)(self._read_segment)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever some URL would get another language or twin key."""
        tables = (RULES, sorted(self._names.items()), sorted(self._ours), sorted(spellings.WORDS))
        return f"{' '.join(self.languages)} {hash64(repr(tables)) % 2**64:016x}"

    @cached_property
    def switch(self) -> Callable[[str], str | None]:
        """Gives the language that a link's text offers, such as "English", "En español" or "中文 (简体)"."""
        return Switches(self._wanted).offered

    def spellings_of(self, language: str) -> list[str]:
        """The markers under which a site may keep a wanted language, the likeliest first."""
        return [s for s in spellings.spellings_of(language) if self._ours.get(s) == language and _SUBTAGS.fullmatch(s)]

    def language(self, tag: str) -> str:
        """The language that an hreflang value stands for. Many give a country's code or a name."""
        code = re.split("[-_]", tag.strip().lower())[0]
        standard = from_code(code)
        if standard and (standard.language in self.languages or standard.language in spellings.own_names()):
            # Sweden and Taiwan are meant more often than Northern Sami and Twi.
            return (
                standard.language if standard.language in self.languages else self._codes.get(code, standard.language)
            )
        return self._names.get(code) or (standard.language if standard else UNDETERMINED)

    def read(self, url: str) -> UrlLanguage:
        parts = _URL.fullmatch(url.lower())
        host, path, query, fragment = parts.groups("") if parts else ("", url, "", "")
        markers: list[_Marker] = []
        label, _, domain = host.partition(".")
        if "." in domain and (marker := self._marker(label, self._names)):
            markers.append(marker)
            host = domain
        kept: list[str] = []
        for segment in path.split("/"):
            if segment == "id" and _NUMBERED.search(path):
                kept.append(segment)
                continue
            rest, its = self._segment(segment, len(kept) == 1)
            markers += its
            if rest or not its:
                kept.append(rest)
        if query:
            query = _PARAMETER.sub(lambda found: self._parameter(found, markers), query)
        if fragment and (marker := self._marker(fragment[1:].rpartition("=")[2], self._anyone)):  # a version
            markers.append(marker)
            fragment = ""
        key = hash64(host + _FILLER.sub("", "/".join(kept) + query + fragment).rstrip("/"))
        if not markers:
            return UrlLanguage(None, "", key)
        marker = max(reversed(markers), key=self._rank)
        return UrlLanguage(marker.language, marker.text, key)

    def _rank(self, marker: _Marker) -> tuple[bool, ...]:
        """In /hk/en/ or /en/it/ the other marker is a country or a topic. A plain code outranks a country."""
        return marker.sure, marker.language in self.languages, marker.text[:2] == marker.language

    def _marker(self, text: str, known: Mapping[str, str]) -> _Marker | None:
        """The text as a marker, if it is one of the known spellings, perhaps with a script and a country."""
        if text in known:
            return _Marker(text, known[text])
        if not (subtags := _SUBTAGS.fullmatch(text)):
            return None
        first, second = subtags.groups("")
        # Some sites put the country first: ca-fr, kh-en.
        if known.get(second) == second and cldr.is_region(first.upper()):
            at_home = cldr.standing(second, first.upper()) > cldr.standing(known.get(first, ""), second.upper())
            if at_home or (known.get(first, first) != first and second in self.languages):
                return _Marker(text, second)
        if first not in known:
            return None
        # With its country, a code is a language's: my-MM is not Malaysia.
        for language in filter(None, (known[first], self._codes.get(first))):
            if cldr.standing(language, second.upper()):
                return _Marker(text, language)
        return None if second and first in spellings.WORDS else _Marker(text, known[first])

    def _read_segment(self, segment: str, first: bool) -> tuple[str, tuple[_Marker, ...]]:
        """A folder's or a file's name without its markers, and those. Further down, /french/ is a topic."""
        if marker := self._marker(unquote(segment).lower(), self._names if first else self._anyone):
            return "", (marker,)
        markers = []
        for dotted in _DOTTED.finditer(segment):
            known = self._anyone if dotted[2] or segment.count(".") > 1 else self._ours
            if marker := self._marker(dotted[1], known):
                markers.append(marker)
                segment = segment[: dotted.start()] + segment[dotted.end() :]
                break
        for suffix in _SUFFIX.finditer(segment):
            if marker := self._suffix(suffix, segment[: suffix.start()]):
                markers.append(marker)
                segment = segment[: suffix.start()] + segment[suffix.end(2) :]
                break
        prefix = _PREFIX.match(segment)
        if prefix and prefix[1] in self._ours and (prefix[2] == "_" or prefix[1] not in spellings.WORDS):
            markers.append(_Marker(prefix[1], self._ours[prefix[1]], sure=False))
            segment = segment[prefix.end() :]
        return segment, tuple(markers)

    def _suffix(self, found: re.Match[str], stem: str) -> _Marker | None:
        joint, text, extension = found.groups()
        code = re.split("[-_]", text)[0]
        if code in spellings.WORDS:  # index-it.html, but not how-to-use-it
            marker = self._marker(text, self._ours) if joint == "_" or extension or "-" not in stem else None
        else:
            marker = self._marker(text, self._anyone if extension else self._ours)
        # In guide-to-en.html, "to" is no country.
        if marker and text != code and marker.language != self._anyone.get(code):
            return None
        return marker and marker._replace(sure=len(code) <= 4)

    def _parameter(self, found: re.Match[str], markers: list[_Marker]) -> str:
        marker = self._marker(found[2], self._names)
        if marker is None and not found[1]:
            return found[0]
        if found[2]:
            markers.append(marker or _Marker(found[2], self._names.get(re.split("[-_]", found[2])[0])))
        return ""


@cache
def markers_for(wanted: Wanted) -> LanguageMarkers:
    return LanguageMarkers(wanted)
