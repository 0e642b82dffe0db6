"""Which files may hold a site's dictionaries, and which of the dictionaries that were read are twins."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from bicrawl_lib.crawl.ingest.dictionaries import (
    FEWEST_TEXTS,
    Dictionary,
    dictionaries,
    language_of,
    tag_of_file,
    twin_keys,
)
from bicrawl_lib.crawl.language_switches import Hints
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.fetch.script_text_urls import VERSION, Version
from bicrawl_lib.fetch.urls import clean, origin_of
from bicrawl_lib.lang.identify import identifier_for
from bicrawl_lib.lang.wanted import Wanted

DATA_FILE = re.compile(r"\.(?:json|m?js)(?:\?|$)")
# The first keys of a dictionary, which are looked for in the pages.
MOST_KEYS = 300
_SCRIPT = re.compile(r"(?is)<script\b.*?(?:</script|\Z)")
# A word of another script, in some encoding or in escapes.
_BEYOND_LATIN = re.compile(rb"[\x80-\xff]{4}|\\u[0-9a-fA-F]{4}\\u|&#\w{3,6};&#")


class Found(NamedTuple):
    response: Response
    tag: str
    texts: Dictionary

    @property
    def url(self) -> str:
        return Version("keys", self.tag).of(self.response.url)

    @property
    def as_version(self) -> Response:
        return replace(self.response, headers={**self.response.headers, VERSION: str(Version("keys", self.tag))})


def likely_files(hints: Hints, language: str, codes: Sequence[str], read: Iterable[str], wanted: Wanted) -> list[str]:
    """Those that name the language, those that scripts put together, and those like another language's file."""
    urls = (href for href in (*hints.files, *read) if clean(href, "http://site.invalid/"))
    tags = {href: tag for href in urls if (tag := tag_of_file(href, wanted))}
    files = [href for href, tag in tags.items() if language_of(tag, wanted) == language]
    for code in codes:
        files += [f"{start}{code}{end}" for start, end in hints.patterns if DATA_FILE.search(end)]
        for href, tag in tags.items():
            if language_of(tag, wanted) != language:
                start = len(origin_of(href)) if "://" in href else 0
                written = re.compile(rf"(?i)(?<![a-z]){tag.replace('-', '[-_]')}(?![a-z])")
                files.append(href[:start] + written.sub(code, href[start:]))
    return list(dict.fromkeys(files))


def fills(found: Found, pages: Iterable[tuple[str, Sequence[Block]]]) -> bool:
    """Whether these pages, each as markup and as blocks, show some of a dictionary's texts or name its keys."""
    markup, shown = "", set[str]()
    for html, blocks in pages:
        markup += _SCRIPT.sub("", html)
        shown.update(block.text for block in blocks)
    uses = (
        text in shown or f'"{key}"' in markup or f'"{key.partition(".")[2] or key}"' in markup
        for key, text in islice(found.texts.items(), MOST_KEYS)
    )
    return sum(uses) >= FEWEST_TEXTS


class Dictionaries:
    """Those of the responses that a search has met. Each response is parsed once at most."""

    def __init__(self, wanted: Wanted) -> None:
        self._wanted, self._found = wanted, dict[str, list[Found]]()

    def _in(self, response: Response) -> list[Found]:
        if response.url not in self._found:
            found = dictionaries(response, self._wanted)
            self._found[response.url] = [Found(response, tag, texts) for tag, texts in found.items()]
        return self._found[response.url]

    def has(self, language: str, sources: Iterable[Response]) -> bool:
        """Most sites have no letter of a language with a script of its own, and need no parsing."""
        latin = identifier_for(self._wanted).scripts[language].latin
        likely = (source for source in sources if latin or _BEYOND_LATIN.search(source.body))
        return any(language_of(one.tag, self._wanted) == language for source in likely for one in self._in(source))

    def twins(self, language: str, sources: Iterable[Response]) -> Iterator[tuple[Found, Found]]:
        """Each in the language, with each in another that has its keys. One that comes twice counts once."""
        distinct: dict[object, Found] = {}
        for one in chain.from_iterable(map(self._in, sources)):
            distinct.setdefault(tuple(one.texts.items()), one)
        ours = [one for one in distinct.values() if language_of(one.tag, self._wanted) == language]
        # A page's own text is the twin only where no file has those keys.
        others = sorted((x for x in distinct.values() if x not in ours), key=lambda x: x.response.format == "html")
        for one in ours:
            taken: set[tuple[str | None, str]] = set()
            for other in sorted(others, key=lambda other: other.response is not one.response):
                keys = {(language_of(other.tag, self._wanted), key) for key in twin_keys(one.texts, other.texts)}
                if len(keys - taken) >= FEWEST_TEXTS:
                    taken |= keys
                    yield one, other
