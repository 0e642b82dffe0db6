"""How well each language is served. Cheap to import."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.lang.languages import Pair, name

FIGURES = Path(__file__).parents[1] / "data" / "languages.json"
# In the word test. Below this, about half of short sentences have no telling word that is known.
POOR = 0.6
_HAS = {"dictionary": "a dictionary", "distilled": "distilled words", "none": "no words"}


class Service(NamedTuple):
    """What ships for a language, and the share of held-out sentences whose translation its words find among 100."""

    kind: str = "none"
    words: int = 0
    found: float | None = None
    measured_on: str | None = None


@cache
def served() -> dict[str, Service]:
    """The languages that have a dictionary or distilled words."""
    return {language: Service(*row) for language, row in json.loads(FIGURES.read_bytes()).items()}


def statement(pair: Pair) -> str:
    """One line on what ships for a pair."""
    parts, lacking = [], False
    for language in (pair.src, pair.tgt):
        kind, _, found, _ = served().get(language, Service())
        lacking |= kind == "none"
        figure = "" if found is None else f" (word test: {found:.0%})"
        parts.append(f"{name(language)} has {_HAS[kind]}{figure}")
    advice = "bicrawl learns words from the first pairs that it finds; a word list helps. " if lacking else ""
    return f"{'; '.join(parts)}. {advice}See `bicrawl languages`."


def is_poorly_served(pair: Pair) -> bool:
    """Whether the words that a home learns will much change what it finds."""
    services = [served().get(language, Service()) for language in (pair.src, pair.tgt)]
    return any(service.kind == "none" or (service.found or 1) < POOR for service in services)
