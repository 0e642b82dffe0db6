"""One HTTP request, bounded in time and size, that ends in a response or in the reason why there is none."""

import http.client
import socket
import ssl
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import urllib3

from bicrawl_lib.fetch.bodies import MAX_BYTES, read_body
from bicrawl_lib.fetch.connections import BROKEN, Connections, Route, cause_of
from bicrawl_lib.fetch.exchange import Attempt, Patience
from bicrawl_lib.fetch.responses import Failure, Kind, Rejected, Response
from bicrawl_lib.fetch.urls import origin_of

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
        self._connections = Connections(proxy, trusted_hosts, extra_cas)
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
        patience = Patience(time.monotonic() + self._deadline, partial(self.stopped, url))
        origin, route = origin_of(url), None
        sent = {"Host": origin.partition("://")[2], **self._headers}
        sent |= {name.title(): value for name, value in headers.items()}
        try:
            route = self._connections.route(origin)
            reply, attempt = self._connections.open(route, url, sent, patience)
            try:
                body = _read(route, reply, attempt, any_type, max_bytes or self._max_bytes)
            finally:
                reply.close()  # Once the body is read, the connection is back in its pool; otherwise this hangs up.
                reply.release_conn()
            return Response(url, reply.status, attempt.headers, body)
        except Rejected as rejected:
            return rejected.failure
        except BROKEN as error:
            proxy = route.proxy if route else None
            return (proxy and self._connections.proxy_failure(proxy, patience.stopped)) or _explain(cause_of(error))

    def close(self) -> None:
        self._connections.close()


def _read(route: Route, reply: urllib3.HTTPResponse, attempt: Attempt, any_type: bool, max_bytes: int) -> bytes:
    if reply.status == 407 and route.proxy and route.forwarded:
        raise Rejected(route.proxy.refusal)
    if 200 <= reply.status < 300:
        return read_body(reply.read, attempt.headers, max_bytes, any_type or reply.status != 200)
    # The status is the whole message, whatever becomes of the body.
    if not attempt.will_close:
        with suppress(*BROKEN):
            reply.read(MAX_DRAINED_BYTES)
    return b""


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
