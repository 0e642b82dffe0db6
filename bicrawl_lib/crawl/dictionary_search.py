"""Which files may hold a site's dictionaries, and which of the dictionaries that were read are twins."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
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
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.fetch.urls import origin_of
from bicrawl_lib.fetch.versions import VERSION, Version
from bicrawl_lib.lang.wanted import Wanted

DATA_FILE = re.compile(r"\.(?:json|m?js)(?:\?|$)")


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


def found_in(response: Response, wanted: Wanted) -> list[Found]:
    return [Found(response, tag, texts) for tag, texts in dictionaries(response, wanted).items()]


def likely_files(hints: Hints, language: str, codes: Sequence[str], read: Iterable[str], wanted: Wanted) -> list[str]:
    """Those that name the language, those that scripts put together, and those like another language's file."""
    tags = {href: tag for href in (*hints.files, *read) if (tag := tag_of_file(href, wanted))}
    files = [href for href, tag in tags.items() if language_of(tag, wanted) == language]
    for code in codes:
        files += [f"{start}{code}{end}" for start, end in hints.patterns if DATA_FILE.search(end)]
        for href, tag in tags.items():
            if language_of(tag, wanted) != language:
                start = len(origin_of(href)) if "://" in href else 0
                written = re.compile(rf"(?i)(?<![a-z]){tag.replace('-', '[-_]')}(?![a-z])")
                files.append(href[:start] + written.sub(code, href[start:]))
    return list(dict.fromkeys(files))


def twin_dictionaries(found: Sequence[Found], language: str, wanted: Wanted) -> Iterator[tuple[Found, Found]]:
    """Each dictionary in the language, with each in another that has its keys. One that comes twice counts once."""
    distinct = list({tuple(one.texts.items()): one for one in reversed(found)}.values())[::-1]
    for one in distinct:
        if language_of(one.tag, wanted) == language:
            taken: set[tuple[str | None, str]] = set()
            # A page's own text is the twin only where no dictionary has those keys.
            for other in sorted(distinct, key=lambda x: (x.response is not one.response, x.response.format == "html")):
                its = language_of(other.tag, wanted)
                keys = {(its, key) for key in twin_keys(one.texts, other.texts)}
                if its != language and len(keys - taken) >= FEWEST_TEXTS:
                    taken |= keys
                    yield one, other
