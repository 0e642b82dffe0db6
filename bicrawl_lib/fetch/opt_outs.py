"""What a page or its site asks of crawlers and of those who mine text."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping

from bicrawl_lib.fetch.responses import OWN_HEADERS
from bicrawl_lib.fetch.robots import PathPattern, Robots, path_of

# Our own header, on a response whose site opts out for it elsewhere. Its value is `SiteOptOuts.opt_out`'s.
SITE_OPT_OUT = f"{OWN_HEADERS}opt-out"
HEADERS = ("x-robots-tag", "tdm-reservation", "content-usage", "content-signal", SITE_OPT_OUT)
TDMREP = "tdmrep.json"
MAX_TDMREP_BYTES = 500 * 1024

_NO_MINING = frozenset(("noindex", "noarchive", "none", "noai"))
_NO_FOLLOWING = frozenset(("nofollow", "none"))
_VALUED_RULE = re.compile(r"(?<![\w-])(?:max-[\w-]+|unavailable_after)\s*:\s*[^\s,]*")
_AGENT = re.compile(r"\s*([\w-]+)\s*:(.*)")
_PREFERENCE = re.compile(r"(?<![\w-])([\w-]+)\s*=\s*\"?(y|n)(?:es|o)?\b")
# What Content-Signal and the drafts of Content-Usage call the use that a corpus is for, and then the uses that
# include it. The narrowest that is mentioned decides.
_USES = (("train-ai", "ai-train", "train-genai"), ("ai",), ("tdm", "bots", "all"))
_SOURCES = {"signal": "content-signal", "usage": "content-usage"}


def page_rules(meta: Mapping[str, str], headers: Mapping[str, str]) -> tuple[bool, str | None]:
    """Whether its links may be followed, and the rule, if any, that forbids mining its text."""
    rules = _rules(f"{meta.get('robots', '')},{meta.get('bicrawl', '')}").replace(",", " ").split()
    # Repeated headers arrive joined by commas, so a rule after another crawler's may well be meant for all.
    for rule in _rules(headers.get("x-robots-tag", "")).split(","):
        named = _AGENT.match(rule)
        if named is None:
            rules += rule.split()
        elif named[1] == "bicrawl":
            rules += named[2].split()
    reserved = f"{headers.get('tdm-reservation', '')},{meta.get('tdm-reservation', '')}".replace(",", " ").split()
    site_wide = headers.get(SITE_OPT_OUT)
    refusal = (
        ("tdm-reservation" if "1" in reserved else None)
        or min(_NO_MINING.intersection(rules), default=None)
        or next((name for name in _SOURCES.values() if name in headers and _forbids_training(headers[name])), None)
        # In TDMRep a page's own word supersedes its site's file.
        or (None if site_wide == TDMREP and "0" in reserved else site_wide)
    )
    return _NO_FOLLOWING.isdisjoint(rules), refusal


def _rules(text: str) -> str:
    """Less those with a value, which may be "none"."""
    return _VALUED_RULE.sub("", text.lower())


def _forbids_training(preferences: str) -> bool | None:
    """None if they don't say. Of two that contradict each other, the stricter holds."""
    stated = _PREFERENCE.findall(preferences.lower())
    for names in _USES:
        if answers := {answer for name, answer in stated if name in names}:
            return "n" in answers
    return None


class SiteOptOuts:
    """The opt-outs that one origin declares for its paths, in robots.txt and in /.well-known/tdmrep.json."""

    def __init__(self, robots: Robots, tdmrep: bytes | None = None) -> None:
        # For each source, its paths and whether each is reserved. The first that matches decides.
        self._rules = {f"{name} in robots.txt": _robots_rules(robots, field) for field, name in _SOURCES.items()}
        self._rules[TDMREP] = (tdmrep and tdmrep_rules(tdmrep)) or []
        self._rules = {source: rules for source, rules in self._rules.items() if any(no for _, no in rules)}
        self._patterns = {path: PathPattern(path) for rules in self._rules.values() for path, _ in rules}

    def __bool__(self) -> bool:
        """Whether any path opts out."""
        return bool(self._rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SiteOptOuts) and self._rules == other._rules

    def opt_out(self, url: str) -> str | None:
        """Where the origin forbids mining this URL's text, if it does."""
        for source, rules in self._rules.items():
            path = path_of(url)
            if next((no for pattern, no in rules if self._patterns[pattern].matches(path)), False):
                return source
        return None


def _robots_rules(robots: Robots, field: str) -> list[tuple[str, bool]]:
    """A line may start with a path, and the longest path counts."""
    by_path: defaultdict[str, list[str]] = defaultdict(list)
    for line in robots.preferences:
        if line.field == field:
            by_path[line.value.split()[0] if line.value.startswith("/") else ""].append(line.value)
    rules = [(path, _forbids_training(",".join(values))) for path, values in by_path.items()]
    stated = [(path, no) for path, no in rules if no is not None]
    return sorted(stated, key=lambda rule: (-PathPattern(rule[0]).length, not rule[1]))


def tdmrep_rules(body: bytes) -> list[tuple[str, bool]] | None:
    """Each location, and whether it is reserved. None if the body is not JSON."""
    try:
        entries = json.loads(body)
    except (ValueError, RecursionError):
        return None
    rules = []
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, dict) and isinstance(location := entry.get("location"), str):
            reservation = entry.get("tdm-reservation")
            if reservation in (0, 1, "0", "1"):
                rules.append((location, reservation in (1, "1")))
    return rules
