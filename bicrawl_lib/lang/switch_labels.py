"""Reads the text of a link that offers another language."""

import re
from functools import lru_cache

import regex

from bicrawl_lib.lang.languages import spellings
from bicrawl_lib.lang.wanted import Wanted

LONGEST = 32
# An adjective's ending may differ from the name's by this many letters: "Version française", "На русском".
ENDING = 2
SHORTEST_STEM = 4
_WORD = regex.compile(r"[\p{L}\p{M}\d]+")
_ASIDE = re.compile(r"(?<=\w)\s*[(（].*")


class Switches:
    def __init__(self, wanted: Wanted) -> None:
        # A link that says "French" is as likely a course or a cuisine, so others count only by their own names.
        self._names = spellings.own_names_anywhere() | spellings.names_among(wanted.languages)
        self._names |= {s: language for language in wanted.languages for s in spellings.spellings_of(language)}
        self._names |= {language: language for language in wanted.languages}
        self._codes = {s.upper(): code for s, code in spellings.codes_anywhere().items() if s not in spellings.WORDS}
        self._stems = {
            name[:-ENDING]: code for name, code in self._names.items() if len(name) >= SHORTEST_STEM + ENDING
        }
        self._read = lru_cache(20_000)(self._offered)

    def offered(self, text: str) -> str | None:
        return self._read(text) if len(text) <= LONGEST else None

    def _offered(self, text: str) -> str | None:
        words = _WORD.findall(_ASIDE.sub("", text.lower().replace("\u200b", "")))
        if found := self._names.get(" ".join(words)) or self._names.get("-".join(words)) or self._codes.get(text):
            return found
        kept = [word for word in words if word not in spellings.FILLERS] or words[:1]
        name = " ".join(kept)
        for prefix in spellings.PREFIXES:
            name = name.removeprefix(prefix)
        for suffix in spellings.SUFFIXES:
            name = name.removesuffix(suffix)
        if name.isascii() and len(name) < SHORTEST_STEM:  # "EN version", but not "Read it" or "My page"
            return name if self._names.get(name) == name and name not in spellings.WORDS else None
        if name in self._names or len(kept) == len(words):
            return self._names.get(name)
        stems = (name[:-cut] for cut in range(1, ENDING + 2))
        return next(filter(None, map(self._stems.get, stems)), None)
