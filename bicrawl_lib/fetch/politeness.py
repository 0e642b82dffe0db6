"""The polite client for all requests: one at a time for each host, spaced out, and only where robots.txt allows."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from urllib.parse import unquote

from bicrawl_lib.fetch.connections import TICK
from bicrawl_lib.fetch.cookies import Cookies
from bicrawl_lib.fetch.domains import site_of
from bicrawl_lib.fetch.opt_outs import MAX_TDMREP_BYTES, SITE_OPT_OUT, TDMREP, SiteOptOuts, tdmrep_rules
from bicrawl_lib.fetch.redirects import Redirects, follow
from bicrawl_lib.fetch.request import Fetcher
from bicrawl_lib.fetch.responses import STOPPED, Failure, Kind, Response
from bicrawl_lib.fetch.robots import MAX_ROBOTS_BYTES, Robots
from bicrawl_lib.fetch.urls import host_of, identity, origin_of

ROBOTS_SECONDS = 20 * 3600  # RFC 9309, 2.4: not over a day. Less, so that each night reads it anew.
# Redirects of one host that are followed in vain, in case they lead back with a cookie. Each costs a request twice.
MAX_WASTED_DETOURS = 2

GONE = (404, 410)
# A file that opts out is believed to be gone when it has been so for this long. A wall may answer 404 too.
GONE_SECONDS = 7 * 86400
OVERLOADED = (429, 503)
TEMPORARY = (302, 303, 307)
FIRST_BACKOFF_SECONDS = 2
BACKOFF_FACTOR = 4
MAX_BACKOFF_SECONDS = 6 * 3600
MAX_PAUSE_SECONDS = 365 * 86400
# A crawler waits this long for a host that asked for a pause. A longer pause is sat out between runs.
MAX_WAIT_SECONDS = 60
# Clocks of two machines may differ by this much. A request that was made later than that was made on a wrong clock.
MAX_SKEW_SECONDS = 60

FORBIDDEN = Failure("robots.txt", permanent=True, kind=Kind.FORBIDDEN)
PAUSED = Failure("host asked for a pause", kind=Kind.PAUSED)


def server_of(url: str) -> str:
    """The name under which requests are spaced out: all schemes and ports, with www and without, are one machine."""
    return host_of(url).removeprefix("www.")


# A line that is no comment.
_SAYS_SOMETHING = re.compile(rb"(?m)^[ \t]*[A-Za-z<{]")


@dataclass
class Origin:
    """What is remembered of one scheme, host and port. Times are Unix seconds."""

    name: str
    robots_body: bytes | None = None
    robots_at: float = 0
    requested_at: float = 0
    paused_until: float = 0
    overloads: int = 0
    tdmrep_body: bytes | None = None
    tdmrep_at: float = 0
    robots_missing_at: float = 0
    tdmrep_missing_at: float = 0
    robots_failure: Failure | None = None

    @cached_property
    def robots(self) -> Robots:
        return Robots(self.robots_body or b"")

    @cached_property
    def opt_outs(self) -> SiteOptOuts:
        return SiteOptOuts(self.robots, self.tdmrep_body)

    @property
    def tdmrep_url(self) -> str:
        return f"{self.name}/.well-known/{TDMREP}"

    @property
    def robots_due(self) -> bool:
        return self.robots_failure is None and _stale(self.robots_at)

    @property
    def tdmrep_due(self) -> bool:
        return self.robots_failure is None and _stale(self.tdmrep_at) and self.robots.allows(self.tdmrep_url)

    @property
    def needs_robots(self) -> bool:
        """Whether `read_robots` has a request to make before a page may be asked for."""
        return self.robots_due or self.tdmrep_due

    def mend_clock(self, now: float) -> None:
        """After a run on a clock that was ahead, the last request counts as made just now."""
        if (ahead := self.requested_at - now) > MAX_SKEW_SECONDS:
            # Cut to what a crawler sits out: without a request nothing is saved, and each run would start it anew.
            self.requested_at, self.paused_until = now, min(self.paused_until - ahead, now + MAX_WAIT_SECONDS)


def _stale(read_at: float) -> bool:
    return not -MAX_SKEW_SECONDS < time.time() - read_at < ROBOTS_SECONDS


def _missing_at(since: float, status: int, rules: SiteOptOuts) -> float:
    """Since when the file with these opt-outs has been missing; 0 unless they hold all the same."""
    since = since if since > 0 else time.time()
    return since if rules and status in GONE and time.time() - since < GONE_SECONDS else 0


@dataclass
class _Server:
    origins: dict[str, Origin] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    cookie_setters: set[str] = field(default_factory=set)  # URLs that were seen to set a cookie and redirect.
    wasted_detours: int = 0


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

    def _origins(self, server: str) -> list[Origin]:
        origins = list(self._server(server).origins.values())
        for origin in origins:
            origin.mend_clock(time.time())
        return origins

    def paused_until(self, server: str) -> float:
        return max([origin.paused_until for origin in self._origins(server)], default=0)

    def ready_at(self, server: str) -> float:
        """When the server may next be asked. Of our delay and its Crawl-delay, the longer wins."""
        delay, requested_at, paused_until = self._delay, 0.0, 0.0
        for origin in self._origins(server):
            delay = max(delay, min(origin.robots.delay or 0, MAX_PAUSE_SECONDS))
            requested_at, paused_until = max(requested_at, origin.requested_at), max(paused_until, origin.paused_until)
        return max(requested_at + delay, paused_until)

    def refusal(self, url: str) -> Failure | None:
        """Why robots.txt, as last read, keeps us from the URL."""
        origin = self.origin(url)
        return origin.robots_failure or (None if origin.robots.allows(url) else FORBIDDEN)

    def read_robots(self, url: str) -> None:
        """Read robots.txt or, if that is fresh, tdmrep.json: one file a call, so that no thread sits out a delay."""
        origin = self.origin(url)
        if origin.robots_due:
            self._read_rules(origin)
        elif origin.tdmrep_due:
            self._read_tdmrep(origin)

    def _read_rules(self, origin: Origin) -> None:
        """RFC 9309, 2.3.1: without a file all is allowed; while the server can't say, nothing is."""
        answer = follow(f"{origin.name}/robots.txt", partial(self._request, any_type=True))
        if isinstance(answer, Failure):
            origin.robots_failure = answer
        elif answer.status >= 500 or answer.status in OVERLOADED:
            kind = Kind.NO_SERVER if answer.status == 502 else Kind.OTHER  # A proxy's word for a host that isn't there.
            origin.robots_failure = Failure(f"HTTP {answer.status}", "from robots.txt", kind=kind)
        else:
            robots = Robots(answer.body)
            # A wall that stands in the file's place for a night withdraws no rule.
            origin.robots_missing_at = _missing_at(origin.robots_missing_at, answer.status, SiteOptOuts(origin.robots))
            refused = answer.status not in GONE if answer.status >= 400 else _SAYS_SOMETHING.search(answer.body)
            wall = refused or origin.robots_missing_at
            if not (robots.blank and wall and not robots.sitemaps and not origin.robots.blank):
                origin.robots_body, origin.robots = answer.body[: MAX_ROBOTS_BYTES + 1], robots
            origin.opt_outs, origin.robots_at = SiteOptOuts(origin.robots, origin.tdmrep_body), time.time()

    def _read_tdmrep(self, origin: Origin) -> None:
        """The last file holds until there is another, or it is gone: a wall in its place withdraws nothing."""

        def may_follow(url: str) -> bool:
            if TDMREP not in url:  # Many sites send every unknown URL to their front page.
                return False
            other = origin if server_of(url) == server_of(origin.name) else Origin(origin_of(url))
            if other.robots_due:
                self._read_rules(other)
            return other.robots_failure is None and other.robots.allows(url)

        answer = follow(
            origin.tdmrep_url, partial(self._request, any_type=True, max_bytes=MAX_TDMREP_BYTES), may_follow
        )
        if isinstance(answer, Failure) and answer.ours:
            origin.robots_failure = answer
            return
        if isinstance(answer, Response) and (answer.status in GONE or tdmrep_rules(answer.body) is not None):
            stored = SiteOptOuts(Robots(b""), origin.tdmrep_body)
            origin.tdmrep_missing_at = _missing_at(origin.tdmrep_missing_at, answer.status, stored)
            if not origin.tdmrep_missing_at:
                origin.tdmrep_body, origin.opt_outs = answer.body, SiteOptOuts(origin.robots, answer.body)
        origin.tdmrep_at = time.time()

    def get(
        self,
        url: str,
        headers: Mapping[str, str] = {},
        *,
        any_type: bool = False,
        max_bytes: int | None = None,
        referer: str | None = None,
        in_scope: Callable[[str], bool] = lambda url: True,
    ) -> Response | Failure:
        """A redirect is the caller's to follow, unless it only sets a cookie and leads back, by URLs `in_scope`."""
        origin = self.origin(url)
        if origin.robots_due:
            self._read_rules(origin)
        if not any_type and origin.tdmrep_due and not self.refusal(url):
            self._read_tdmrep(origin)
        # As a browser does: no other site learns the path, and no plain request learns a secure one.
        if referer and site_of(referer) == site_of(url) and (url.startswith("https:") or referer.startswith("http:")):
            headers = {**headers, "Referer": referer.partition("#")[0]}

        def ask(target: str, sent: Mapping[str, str]) -> Response | Failure:
            return self.refusal(target) or self._request(target, sent, any_type, max_bytes)

        answer = ask(url, headers)
        if isinstance(answer, Response) and _leads_to(answer):
            answer = self._pass_cookie_gate(answer, headers, ask, in_scope)
        if isinstance(answer, Response) and (source := origin.opt_outs.opt_out(url)):
            return replace(answer, headers={**answer.headers, SITE_OPT_OUT: source})
        return answer

    def _pass_cookie_gate(
        self,
        first: Response,
        headers: Mapping[str, str],
        ask: Callable[[str, Mapping[str, str]], Response | Failure],
        in_scope: Callable[[str], bool],
    ) -> Response | Failure:
        """The page behind a cookie gate; or the first answer, if that turns out to be an ordinary redirect."""
        url, server = first.url, self._server(server_of(first.url))
        cookies, redirects, requests = Cookies(url), Redirects(url), 1
        gained = cookies.take(first)
        if gained:
            server.cookie_setters.add(url)
        if _leads_to(first) != url and not (_may_be_gate(first, server) and server.wasted_detours < MAX_WASTED_DETOURS):
            return first
        # A page's validators mean nothing to another URL.
        elsewhere = {name: value for name, value in headers.items() if not name.startswith("If-")}
        redirects.follow(_leads_to(first))
        for target in redirects:
            if not (gained if target == url else self._may_detour(url, target) and in_scope(target)):
                break
            gained = gained and target != url
            answer = ask(target, cookies.added_to(headers if target == url else elsewhere, target))
            requests += 1
            if isinstance(answer, Failure):
                if target == url or answer.ours:
                    return answer
                break
            gained = cookies.take(answer) or gained
            if target == url and (answer.status == 200 or not (gained and _leads_to(answer))):
                return replace(answer, requests=requests)
            redirects.follow(_leads_to(answer))
        server.wasted_detours += requests > 1
        return replace(first, requests=requests)

    def _may_detour(self, url: str, target: str) -> bool:
        """Only on the same server, whose turn this is."""
        origin = self.origin(target) if server_of(target) == server_of(url) else None
        return origin is not None and not origin.robots_due and not self.refusal(target)

    def _request(
        self, url: str, headers: Mapping[str, str], any_type: bool, max_bytes: int | None = None
    ) -> Response | Failure:
        origin, server = self.origin(url), server_of(url)
        with self._server(server).lock:
            wait = self.ready_at(server) - time.time()
            if wait > max(self._delay, MAX_WAIT_SECONDS):
                return PAUSED
            until = time.monotonic() + wait
            while wait > 0:
                if self._fetcher.stopped(url):
                    return STOPPED
                time.sleep(min(wait, TICK))
                wait = until - time.monotonic()
            answer = self._fetcher.get(url, headers, any_type, max_bytes)
            origin.requested_at = time.time()
            if isinstance(answer, Response) and answer.status in OVERLOADED:
                growing = max(FIRST_BACKOFF_SECONDS, 2 * self._delay) * BACKOFF_FACTOR**origin.overloads
                pause = min(growing, MAX_BACKOFF_SECONDS) if answer.retry_after is None else answer.retry_after
                origin.paused_until = time.time() + min(pause, MAX_PAUSE_SECONDS)
                origin.overloads = min(origin.overloads + 1, 10)
            elif isinstance(answer, Response) and not url.endswith(("/robots.txt", TDMREP)):
                origin.overloads = 0
            return answer


def _leads_to(response: Response) -> str | None:
    return response.location or response.refresh


def _may_be_gate(redirect: Response, server: _Server) -> bool:
    """Whether a cookie is in play, or the target is told where to return to."""
    url, target = redirect.url, _leads_to(redirect) or ""
    if redirect.status not in TEMPORARY or identity(target) == identity(url):  # The latter is https for http, or www.
        return False
    path, query = url[len(origin_of(url)) :].partition("?")[0], target.partition("?")[2]
    return not server.cookie_setters.isdisjoint((url, target)) or unquote(path) in unquote(unquote(query))
