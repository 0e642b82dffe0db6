"""What a host's robots.txt lets bicrawl do (RFC 9309)."""

import re

from protego import Protego

AGENT = "bicrawl"
MAX_ROBOTS_BYTES = 500 * 1024  # RFC 9309, 2.5

_AGENT_LINE = re.compile(r"\s*user[- ]?agent\s*[:\s]\s*(\*?[a-z_-]+|\*)", re.IGNORECASE)


class Robots:
    def __init__(self, body: bytes) -> None:
        if len(body) > MAX_ROBOTS_BYTES:
            # Half a rule would cover more than the whole one.
            body = body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES) for end in (b"\n", b"\r")) + 1]
        self._lines = [_name_agent(line) for line in body.decode("utf-8-sig", "replace").splitlines()]
        self._rules = _parse(self._lines)
        self.delay: float | None = self._rules.crawl_delay(AGENT)
        # As written, so possibly relative: pass each through `clean`.
        self.sitemaps: list[str] = list(dict.fromkeys(self._rules.sitemaps))

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, AGENT)

    def rule_for(self, url: str) -> str | None:
        """The line that forbids the URL, if one does. Protego doesn't tell, so each suspect is tried alone."""
        if self.allows(url):
            return None
        suspects = {line for line in set(self._lines) if not _parse(["User-agent: *", line]).can_fetch(url, AGENT)}
        for suspect in sorted(suspects, key=lambda line: (-len(line), line)):
            alone = ["Disallow:" if line in suspects and line != suspect else line for line in self._lines]
            if not _parse(alone).can_fetch(url, AGENT):
                return suspect.strip()
        return None


def _parse(lines: list[str]) -> Protego:
    return Protego.parse("\n".join(lines))


def _name_agent(line: str) -> str:
    """Compare whole product tokens (RFC 9309, 2.2.1). Protego takes "bi" for us, and "bicrawl/1.0" for another."""
    if match := _AGENT_LINE.match(line):
        token = match[1].lower().lstrip("*") or "*"
        return f"User-agent: {token if token in (AGENT, '*') else 'another'}"
    return line
