"""Matches a user's regular expression against URLs, within a limit of time."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import regex

# A sound rule takes microseconds. One that needs longer gets MAX_SECONDS, but only so often: a page has many links.
QUICK_SECONDS = 0.001
MAX_SECONDS = 0.1
SLOW_MATCHES = 20

T = TypeVar("T")


class SlowRule(Exception):
    """The rule gave no answer for this URL in time."""

    reason = "rule too slow"

    def __init__(self, pattern: str) -> None:
        super().__init__(pattern)
        self.pattern = pattern


class Rule:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._compiled = regex.compile(pattern, regex.VERSION0)
        self._slow_matches = 0

    def search(self, url: str) -> bool:
        return self._in_time(self._compiled.search, url) is not None

    def sub(self, replacement: str, url: str) -> str:
        """The URL with its first match replaced."""
        return self._in_time(partial(self._compiled.sub, replacement, count=1), url)

    def _in_time(self, match: Callable[..., T], url: str) -> T:
        # The timeout counts the whole process's time, so other threads are kept waiting.
        with suppress(TimeoutError):
            return match(url, concurrent=False, timeout=QUICK_SECONDS)
        self._slow_matches += 1
        seconds = MAX_SECONDS if self._slow_matches <= SLOW_MATCHES else QUICK_SECONDS
        try:
            return match(url, concurrent=False, timeout=seconds)
        except TimeoutError:
            raise SlowRule(self.pattern) from None
