"""One HTTP request, bounded in time and size, that ends in a response or in the reason why there is none."""

import http.client
import socket
import ssl
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from bicrawl_lib.fetch.adapter import BROKEN, Adapter, cause_of
from bicrawl_lib.fetch.addresses import CACHED_NAMES, is_private, private_address
from bicrawl_lib.fetch.bodies import MAX_BYTES, read_body
from bicrawl_lib.fetch.connections import Connector, Deadline, Route
from bicrawl_lib.fetch.proxies import Proxies
from bicrawl_lib.fetch.responses import Failure, Kind, Rejected, Response
from bicrawl_lib.fetch.urls import host_of, origin_of

DEADLINE = 60.0
MAX_DRAINED_BYTES = 64 * 1024  # An error page up to this size is read, since that is cheaper than a new connection.


class Fetcher:
    """Safe to share between threads. It keeps no cookies, reads no .netrc and follows no redirect."""

    def __init__(
        self,
        user_agent: str,
        proxy: str | None = None,
        trusted_hosts: Collection[str] = (),
        extra_cas: Collection[Path] = (),
        max_bytes: int = MAX_BYTES,
        deadline: float = DEADLINE,
        stopped: Callable[[str], bool] = lambda url: False,
    ) -> None:
        """With `proxy=None` the environment names the proxy; with an empty string there is none.

        `stopped` is asked about a URL before it is sent for, and several times a second while it is under way.
        """
        self.stopped = stopped
        self._proxies, self._trusted_hosts = Proxies(proxy), frozenset(trusted_hosts)
        self._connector = Connector(extra_cas)
        self._adapter = Adapter(self._connector)
        self._route = lru_cache(CACHED_NAMES)(self._choose_route)
        self._max_bytes = max_bytes
        self._deadline = deadline
        self._headers = {
            "User-Agent": user_agent.encode().decode("latin-1"),  # A contact's name may be in any script.
            "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
            "Accept-Encoding": "gzip",
        }

    def get(
        self, url: str, headers: Mapping[str, str] = {}, any_type: bool = False, max_bytes: int | None = None
    ) -> Response | Failure:
        """Fetch a clean URL. Unless `any_type`, whatever isn't HTML, PDF or DOCX is dropped unread."""
        if not url.startswith(("http://", "https://")):
            return Failure("bad url", "only http and https are fetched", permanent=True)
        deadline = Deadline(time.monotonic() + self._deadline, partial(self.stopped, url))
        if isinstance(route := self._route(origin_of(url)), Failure):
            return route
        try:
            return self._send(route, url, headers, deadline, any_type, max_bytes or self._max_bytes)
        except Rejected as rejected:
            return rejected.failure
        except BROKEN as error:
            proxy = route.proxy
            return (proxy and self._connector.proxy_failure(proxy, deadline.stopped)) or _explain(cause_of(error))

    def _choose_route(self, origin: str) -> Route | Failure:
        host = host_of(origin)
        trusted = host in self._trusted_hosts
        if not trusted and is_private(host):
            return private_address(f"{host} is not on the public internet")
        proxy = self._proxies.for_origin(origin)
        return Route(proxy, None if proxy and origin.startswith("http:") else origin, guarded=not trusted and not proxy)

    def _send(
        self, route: Route, url: str, headers: Mapping[str, str], deadline: Deadline, any_type: bool, max_bytes: int
    ) -> Response | Failure:
        forwarder = None if route.origin else route.proxy
        sent = {"Host": origin_of(url).partition("://")[2], **self._headers, **(forwarder.headers if forwarder else {})}
        sent |= {name.title(): value for name, value in headers.items()}
        reply, received = self._adapter.get(route, url, sent, deadline)
        try:
            if reply.status < 300:
                body = read_body(reply.read, received, max_bytes, any_type or reply.status != 200)
                return Response(url, reply.status, received, body)
            with suppress(*BROKEN):  # The status is the whole message, whatever becomes of the body.
                reply.read(MAX_DRAINED_BYTES)
            if forwarder and reply.status == 407:
                return forwarder.refusal(reply.status)
            return Response(url, reply.status, received, b"")
        finally:
            reply.close()  # Once the body is read, the connection is back in its pool; otherwise this hangs up.
            reply.release_conn()

    def close(self) -> None:
        self._adapter.close()


_REASONS: tuple[tuple[type[BaseException], str, Kind], ...] = (
    (socket.gaierror, "dns failure", Kind.NO_SERVER),
    (TimeoutError, "timeout", Kind.TIMEOUT),
    (ssl.SSLCertVerificationError, "bad certificate", Kind.NO_SERVER),
    (http.client.IncompleteRead, "truncated", Kind.OTHER),
    (BaseException, "connection failed", Kind.NO_SERVER),
)


def _explain(error: BaseException) -> Failure:
    reason, kind = next((reason, kind) for cause, reason, kind in _REASONS if isinstance(error, cause))
    return Failure(reason, ascii(str(error) or type(error).__name__)[1:-1][:200], kind=kind)
