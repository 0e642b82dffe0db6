"""Every request goes through here: one at a time for each host, spaced out, and only where robots.txt allows."""

import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from bicrawl_lib.web.fetch import Failure, Fetcher, Response
from bicrawl_lib.web.robots import MAX_ROBOTS_BYTES, Robots
from bicrawl_lib.web.urls import host_of, origin_of

ROBOTS_SECONDS = 20 * 3600  # RFC 9309, 2.4: not over a day. Less, so that each night reads it anew.
MAX_REDIRECTS = 5  # RFC 9309, 2.3.1.2

OVERLOADED = (429, 503)
FIRST_BACKOFF_SECONDS = 2
BACKOFF_FACTOR = 4
MAX_BACKOFF_SECONDS = 6 * 3600
MAX_PAUSE_SECONDS = 365 * 86400
# A crawler waits this long for a host that asked for a pause. A longer pause is sat out between runs.
MAX_WAIT_SECONDS = 60
FORBIDDEN = Failure("robots.txt", permanent=True)


def server_of(url: str) -> str:
    """The name under which requests are spaced out: all schemes and ports, with www and without, are one machine."""
    return host_of(url).removeprefix("www.")


@dataclass
class Origin:
    """What is remembered of one scheme, host and port. Times are Unix seconds."""

    name: str
    robots_body: bytes | None = None
    robots_at: float = 0
    requested_at: float = 0
    paused_until: float = 0
    overloads: int = 0
    robots_failure: Failure | None = None

    @cached_property
    def robots(self) -> Robots:
        return Robots(self.robots_body or b"")

    @property
    def needs_robots(self) -> bool:
        return self.robots_failure is None and time.time() - self.robots_at > ROBOTS_SECONDS


@dataclass
class _Server:
    origins: dict[str, Origin] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


class PoliteClient:
    """Safe to share between threads. A call sleeps until its host may be asked."""

    def __init__(self, fetcher: Fetcher, delay: float, known: Iterable[Origin] = ()) -> None:
        self._fetcher = fetcher
        self._delay = delay
        self._servers: dict[str, _Server] = {}
        for origin in known:
            self._server(server_of(origin.name)).origins[origin.name] = origin

    def _server(self, name: str) -> _Server:
        return self._servers.get(name) or self._servers.setdefault(name, _Server())

    def origin(self, url: str) -> Origin:
        origins, name = self._server(server_of(url)).origins, origin_of(url)
        return origins.get(name) or origins.setdefault(name, Origin(name))

    def paused_until(self, server: str) -> float:
        return max([origin.paused_until for origin in list(self._server(server).origins.values())], default=0)

    def ready_at(self, server: str) -> float:
        """When the server may next be asked. Of our delay and its Crawl-delay, the longer wins."""
        origins = list(self._server(server).origins.values())
        if not origins:
            return 0
        delay = max(self._delay, *(min(origin.robots.delay or 0, MAX_PAUSE_SECONDS) for origin in origins))
        return max(max(origin.requested_at + delay, origin.paused_until) for origin in origins)

    def refusal(self, url: str) -> Failure | None:
        """Why robots.txt, as last read, keeps us from the URL."""
        origin = self.origin(url)
        return origin.robots_failure or (None if origin.robots.allows(url) else FORBIDDEN)

    def read_robots(self, url: str) -> None:
        """RFC 9309, 2.3.1: without a file all is allowed; while the server can't say, nothing is."""
        origin = self.origin(url)
        answer = self._request(f"{origin.name}/robots.txt", {}, any_type=True)
        for _ in range(MAX_REDIRECTS):
            if isinstance(answer, Response) and 300 <= answer.status < 400 and answer.location:
                answer = self._request(answer.location, {}, any_type=True)
        if isinstance(answer, Failure):
            origin.robots_failure = answer
        elif answer.status >= 500 or answer.status in OVERLOADED:
            origin.robots_failure = Failure(f"HTTP {answer.status}", "from robots.txt")
        else:
            origin.robots_body = answer.body[: MAX_ROBOTS_BYTES + 1]
            origin.robots = Robots(answer.body)
            origin.robots_at = time.time()

    def get(self, url: str, headers: Mapping[str, str] = {}, *, any_type: bool = False) -> Response | Failure:
        if self.origin(url).needs_robots:
            self.read_robots(url)
        return self.refusal(url) or self._request(url, headers, any_type=any_type)

    def _request(self, url: str, headers: Mapping[str, str], *, any_type: bool) -> Response | Failure:
        origin, server = self.origin(url), server_of(url)
        with self._server(server).lock:
            wait = self.ready_at(server) - time.time()
            if wait > max(self._delay, MAX_WAIT_SECONDS):
                return Failure("host asked for a pause")
            if wait > 0:
                time.sleep(wait)
            answer = self._fetcher.get(url, headers, any_type)
            origin.requested_at = time.time()
            if isinstance(answer, Response) and answer.status in OVERLOADED:
                growing = max(FIRST_BACKOFF_SECONDS, 2 * self._delay) * BACKOFF_FACTOR**origin.overloads
                pause = min(growing, MAX_BACKOFF_SECONDS) if answer.retry_after is None else answer.retry_after
                origin.paused_until = time.time() + min(pause, MAX_PAUSE_SECONDS)
                origin.overloads = min(origin.overloads + 1, 10)
            elif isinstance(answer, Response) and not url.endswith("/robots.txt"):
                origin.overloads = 0
            return answer
