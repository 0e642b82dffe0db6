"""Seeds that a person has typed into a form, with an answer for each line."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bicrawl_lib.crawl.seeds import adding
from bicrawl_lib.crawl.seeds.lists import is_bare_host, parse_seed
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.urls import host_of
from bicrawl_lib.settings import Settings
from bicrawl_lib.store.database import Database

_MEANINGS = {
    "added": "Added.",
    "duplicate": "It is a seed already.",
    "probed again": "It is a seed already. The detector had turned its site down, and will look again.",
    "blacklisted": "A person has blacklisted its site. Take that back first.",
    "comment": "A comment, so it is passed over.",
}


class LineAnswer(NamedTuple):
    number: int
    outcome: str  # one of seeds.Outcome, "comment" or "bad"
    message: str
    url: str = ""  # never the line as it was typed, which may hold a password
    site: str = ""

    @property
    def refused(self) -> bool:
        return self.outcome in ("bad", "blacklisted")

    def __str__(self) -> str:
        return f"Line {self.number}{f', {self.url}' if self.url else ''}: {self.message}"


def _parsed(text: str) -> str:
    """In a form, a host that no one could reach is a slip. A machine's bare name needs its port."""
    url = parse_seed(text)
    if not (is_bare_host(host := host_of(url), host) or re.search(r"[^/]:\d+(/|$)", text)):
        raise BicrawlError(f"{host!r} is not a whole domain. Write it like example.org, or give its port.")
    return url


def _pieces(line: str) -> list[str]:
    """A space parts two seeds, unless it stands in a URL's path."""
    pieces: list[str] = []
    for word in filter(None, re.split(r"[\s，、]+|[,;](?=https?:)", line)):
        try:
            pieces.append(word if "://" in word or parse_seed(word) else "")
        except BicrawlError:
            pieces[-1:] = [" ".join([*pieces[-1:], word])]
    return pieces


def add_lines(db: Database, settings: Settings, lines: Iterable[str]) -> list[LineAnswer]:
    """The good seeds are added, whatever the others are. Empty lines get no answer."""
    answers, urls = [], []
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith("#"):
            answers.append(LineAnswer(number, "comment", _MEANINGS["comment"]))
            continue
        for piece in _pieces(line.expandtabs().partition(" #")[0]):
            try:
                urls.append((number, _parsed(piece)))
            except BicrawlError as error:
                answers.append(LineAnswer(number, "bad", str(error)))
    offered = adding.offer(db, Scope.of(db, settings), [url for _, url in urls])
    for (number, _), (url, site, outcome) in zip(urls, offered, strict=True):
        answers.append(LineAnswer(number, outcome, _MEANINGS[outcome], url, site))
    return sorted(answers, key=lambda answer: answer.number)
