"""Plugs the crawler's own connections and response reader into requests and urllib3, which keep them in pools."""

import http.client
import socket
import ssl
import threading
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection

from bicrawl_lib.fetch.connections import TICK, Connector, Deadline, Route
from bicrawl_lib.fetch.response_reader import ResponseReader
from bicrawl_lib.fetch.urls import origin_of

# With 200 requests in flight, this stays well under the usual limit of 1,024 open files.
MAX_IDLE_CONNECTIONS = 256

_TIMEOUT: Any = urllib3.Timeout(connect=TICK, read=TICK)
_WRAPPERS = (requests.RequestException, urllib3.exceptions.HTTPError)
BROKEN = (*_WRAPPERS, OSError, http.client.HTTPException, ValueError)


@dataclass
class _Exchange:
    """What a request and its connection tell each other. urllib3 has no way to hand it down or up."""

    connector: Connector
    route: Route
    deadline: Deadline
    target: str
    fresh: bool = False  # Whether the connection is, or has to be, a new one.
    headers: dict[str, str] = field(default_factory=dict)  # The answer's.


_EXCHANGE: ContextVar[_Exchange] = ContextVar("exchange")


class _Socket:
    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sock, name)

    def makefile(self, _mode: str) -> ResponseReader:
        exchange = _EXCHANGE.get()
        reader = ResponseReader(self._sock, exchange.deadline.check)
        exchange.headers = reader.headers
        return reader


class _Connection(HTTPConnection):
    @property
    def is_connected(self) -> bool:
        return not _EXCHANGE.get().fresh and super().is_connected

    def connect(self) -> None:
        exchange = _EXCHANGE.get()
        exchange.fresh = True
        try:
            self.sock = _Socket(exchange.connector.connect(exchange.route, exchange.deadline))
        except OSError as error:  # urllib3 would pass over a reset, and go on to read an answer.
            raise urllib3.exceptions.NewConnectionError(self, "no connection") from error

    def putrequest(self, method: str, url: str, skip_host: bool = False, skip_accept_encoding: bool = False) -> None:
        # urllib3 would respell the target: it changes the case of escapes, and doubles them if one "%" stands alone.
        super().putrequest(method, _EXCHANGE.get().target, skip_host, skip_accept_encoding)


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class Adapter(HTTPAdapter):
    """Without what requests repeats on each call: parsing the URL, finding CA files, reading cookies. Thread-safe."""

    def __init__(self, connector: Connector) -> None:
        super().__init__()
        self._connector, self._lock = connector, threading.Lock()
        # urllib3 closes a pool that nobody keeps.
        self._pool = lru_cache(MAX_IDLE_CONNECTIONS)(
            lambda route: _Pool("route", maxsize=1 if route.origin else MAX_IDLE_CONNECTIONS)
        )

    def get(
        self, route: Route, url: str, headers: dict[str, str], deadline: Deadline
    ) -> tuple[urllib3.HTTPResponse, dict[str, str]]:
        """Send a GET. Returns the answer, with its body unread, and its headers."""
        deadline.check()
        exchange = _Exchange(self._connector, route, deadline, url[len(origin_of(url)) :] if route.origin else url)
        _EXCHANGE.set(exchange)
        request: Any = requests.PreparedRequest()
        request.method, request.url, request.headers = "GET", url, headers
        send: Any = partial(self.send, request, stream=True, timeout=_TIMEOUT)
        try:
            return send(), exchange.headers
        except _WRAPPERS as error:
            hung_up = isinstance(cause_of(error), (ConnectionError, ssl.SSLError, http.client.BadStatusLine))
            if exchange.fresh or not hung_up:
                raise
        # A server may close an idle connection just as it is used again (RFC 9112, 9.3.1).
        exchange.fresh = True
        return send(), exchange.headers

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> urllib3.HTTPConnectionPool:
        with self._lock:
            return self._pool(_EXCHANGE.get().route)

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """The connector verifies."""

    def request_url(self, request: Any, proxies: Any) -> str:
        return "/"  # `putrequest` writes the target.

    def build_response(self, req: Any, resp: Any) -> Any:
        return resp

    def close(self) -> None:
        self._pool.cache_clear()


def cause_of(error: BaseException) -> BaseException:
    """The error inside those of requests and urllib3, which has the plainest words."""
    inner = next((argument for argument in error.args if isinstance(argument, BaseException)), error.__cause__)
    return cause_of(inner) if inner and isinstance(error, _WRAPPERS) else error
