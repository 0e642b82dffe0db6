"""What a host's robots.txt lets bicrawl do (RFC 9309).

Protego and the standard library's parser both depart from the RFC, and neither reads usage preferences.
"""

import math
import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from bicrawl_lib.fetch.urls import origin_of

AGENT = "bicrawl"
MAX_ROBOTS_BYTES = 500 * 1024  # RFC 9309, 2.5

# With the slips that owners make: they meant a rule all the same.
_FIELDS = {
    "agent": "user[- ]?agent",
    "allow": "allow",
    "disallow": "diss?all?ow|diasllow|disallaw",
    "delay": "crawl[- ]delay",
    "sitemap": "site-?maps?",
    "signal": "content-signals?",
    "usage": "content-usage",
}
_FIELD = re.compile("(?:" + "|".join(f"(?P<{k}>{v})" for k, v in _FIELDS.items()) + r")(?:\s*:|\s|$)", re.IGNORECASE)
_PRODUCT = re.compile(r"\*?([a-z_-]+)|\*", re.IGNORECASE)
_LINE_END = re.compile(r"[\r\n]+")
_ESCAPED_SLASH = re.compile(b"%2[Ff]")


class Line(NamedTuple):
    field: str  # A key of _FIELDS.
    value: str
    text: str


def _octets(text: str) -> bytes:
    """One spelling for all that mean the same (2.2.2). An escaped slash parts no folders."""
    octets = text.encode(errors="replace")
    return unquote_to_bytes(_ESCAPED_SLASH.sub(b"%252F", octets)) if "%" in text else octets


def path_of(url: str) -> bytes:
    """What patterns are matched against."""
    return _octets(url[len(origin_of(url)) :].partition("#")[0]) or b"/"


class PathPattern:
    """The start of a path, in which * is anything and a final $ is the end (2.2.3). It never backtracks."""

    __slots__ = ("_anchored", "_rest", "length", "start")

    def __init__(self, text: str) -> None:
        self._anchored = text.endswith("$")
        self.start, *self._rest = map(_octets, text.removesuffix("$").split("*"))
        self.length = len(_octets(text))

    def matches(self, path: bytes) -> bool:
        if not path.startswith(self.start):
            return False
        at = len(self.start)
        for piece in self._rest:
            if (at := path.find(piece, at)) < 0:
                return False
            at += len(piece)
        return not self._anchored or (path.endswith(self._rest[-1]) if self._rest else at == len(path))


class Robots:
    def __init__(self, body: bytes) -> None:
        if len(body) > MAX_ROBOTS_BYTES:
            # Half a rule would cover more than the whole one.
            body = body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES) for end in (b"\n", b"\r")) + 1]
        lines = [line for text in _LINE_END.split(body.decode("utf-8-sig", "replace")) if (line := _line(text))]
        self.blank = not any(line.field in ("agent", "signal", "usage") for line in lines)
        groups = _groups(lines)
        ours = groups.get(AGENT, groups["*"])
        rules = [(PathPattern(line.value), line) for line in ours if line.field in ("allow", "disallow") and line.value]
        self._rules = sorted(rules, key=lambda rule: (-rule[0].length, rule[1].field != "allow"))
        self._forbidden_starts = tuple({pattern.start for pattern, line in rules if line.field == "disallow"})
        self.delay = max((_seconds(line.value) for line in ours if line.field == "delay"), default=0) or None
        # As written, so possibly relative: pass each through `clean`.
        self.sitemaps = list(dict.fromkeys(line.value for line in lines if line.field == "sitemap" and line.value))
        # An owner who gave us a group for its delay has not thereby taken back what all were asked.
        self.preferences = _preferences(ours) or _preferences(groups["*"]) or _preferences(groups[""])

    def allows(self, url: str) -> bool:
        return self.rule_for(url) is None

    def rule_for(self, url: str) -> str | None:
        """The line that forbids the URL, if one does."""
        if not self._forbidden_starts or not (path := path_of(url)).startswith(self._forbidden_starts):
            return None
        line = next((line for pattern, line in self._rules if pattern.matches(path)), None)
        return line.text if line and line.field == "disallow" and path != b"/robots.txt" else None


def _line(text: str) -> Line | None:
    text = text.partition("#")[0].strip()
    found = _FIELD.match(text)
    return Line(found.lastgroup or "", text[found.end() :].strip(), text) if found else None


def _groups(lines: list[Line]) -> defaultdict[str, list[Line]]:
    """The lines for us and for "*"; under "", those before any group. Only a rule ends a list of agents (2.2.4)."""
    groups: defaultdict[str, list[Line]] = defaultdict(list)
    agents, listing = {""}, False
    for line in lines:
        if line.field == "agent":
            agents, listing = agents if listing else set(), True
            # Whole product tokens count (2.2.1): "bi" is another crawler, and "bicrawl/1.0" is this one.
            if (product := _PRODUCT.match(line.value)) and (name := (product[1] or "*").lower()) in (AGENT, "*"):
                agents.add(name)
                groups.setdefault(name, [])
        else:
            listing = listing and line.field in ("delay", "sitemap")
            for name in agents:
                groups[name].append(line)
    return groups


def _preferences(lines: list[Line]) -> list[Line]:
    return [line for line in lines if line.field in ("signal", "usage")]


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    return 0
