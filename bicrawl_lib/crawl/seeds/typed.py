"""Seeds that a person has typed into a form, with an answer for each line."""

from collections.abc import Iterable
from typing import NamedTuple

from bicrawl_lib.crawl.seeds import adding
from bicrawl_lib.crawl.seeds.lists import parse_seed
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.errors import BicrawlError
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


def add_lines(db: Database, settings: Settings, lines: Iterable[str]) -> list[LineAnswer]:
    """The good ones are added, whatever the others are. Empty lines get no answer."""
    answers, urls = [], {}
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith("#"):
            answers.append(LineAnswer(number, "comment", _MEANINGS["comment"]))
        elif line.strip():
            try:
                urls[number] = parse_seed(line.expandtabs().partition(" #")[0].strip())
            except BicrawlError as error:
                answers.append(LineAnswer(number, "bad", str(error)))
    for number, (url, site, outcome) in zip(
        urls, adding.offer(db, Scope.of(db, settings), list(urls.values())), strict=True
    ):
        answers.append(LineAnswer(number, outcome, _MEANINGS[outcome], url, site))
    return sorted(answers)
