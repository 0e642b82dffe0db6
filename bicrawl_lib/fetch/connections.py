"""requests' adapter, set up for a crawl: which way each request goes, and whom TLS trusts."""

import http.client
import socket
import ssl
import threading
import time
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import certifi
import requests
import urllib3
from requests.adapters import HTTPAdapter

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.addresses import CACHED_NAMES, Resolver, dial, is_private, private_address
from bicrawl_lib.fetch.exchange import ATTEMPT, TICK, Attempt, Connection, Patience, TLSConnection
from bicrawl_lib.fetch.proxies import Proxies, Proxy
from bicrawl_lib.fetch.responses import Failure, Rejected
from bicrawl_lib.fetch.urls import host_of, origin_of

# With 200 requests in flight, this stays well under the usual limit of 1,024 open files.
MAX_IDLE_CONNECTIONS = 256
PROXY_CHECK_SECONDS = 5.0
# A port that is forwarded to a dead proxy takes a connection, and closes it within this time.
PROXY_CLOSE_SECONDS = 0.05

_OP_LEGACY_SERVER_CONNECT = 0x4  # Named in `ssl` only from Python 3.12.
# Python's own choice, then what browsers still accept: SHA-1 as a MAC, and RSA for the key exchange.
_CIPHERS = (
    "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:DHE+AESGCM:ECDHE+AES:DHE+AES:kRSA+AESGCM:kRSA+AES:!aNULL:!aDSS:!AESCCM"
)

_FORWARDED = "http://forwarded/"  # Stands for all of plain http behind a proxy, which shares one pool.
_TIMEOUT: Any = urllib3.Timeout(connect=TICK, read=TICK)
_WRAPPERS = (requests.RequestException, urllib3.exceptions.HTTPError)
BROKEN = (*_WRAPPERS, OSError, http.client.HTTPException, ValueError)

_tls_lock = threading.Lock()


@cache
def _tls_context(extra_cas: tuple[Path, ...]) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    # As in browsers: an intermediate certificate may be the anchor, and old servers needn't know RFC 5746.
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    context.options |= _OP_LEGACY_SERVER_CONNECT
    context.set_ciphers(_CIPHERS)
    for path in extra_cas:
        try:
            context.load_verify_locations(path)
        except OSError as error:
            raise BicrawlError(f"Can't load the CA certificate {path}. Give the path of a PEM file.") from error
    return context


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = Connection


class _TLSPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = TLSConnection


@dataclass(frozen=True)
class Route:
    """Where a connection leads. Requests with equal routes share a pool."""

    proxy: Proxy | None
    origin: str = _FORWARDED
    guarded: bool = False

    @property
    def forwarded(self) -> bool:
        return self.origin == _FORWARDED


class _Request(requests.PreparedRequest):
    route: Route


class Connections(HTTPAdapter):
    """An adapter without what requests repeats on each call: parsing the URL, finding CA files, reading cookies.

    Safe to share between threads.
    """

    def __init__(self, proxy: str | None, trusted_hosts: Collection[str], extra_cas: Collection[Path]) -> None:
        # `_pool` keeps the pools, under one limit for all managers. urllib3 closes a pool that nobody keeps.
        super().__init__(pool_connections=1, pool_maxsize=1)
        self._pool = lru_cache(MAX_IDLE_CONNECTIONS)(self._new_pool)
        self._lock = threading.Lock()
        self._proxies = Proxies(proxy)
        self._resolver = Resolver()
        self._trusted_hosts = frozenset(trusted_hosts)
        self._extra_cas = tuple(extra_cas)
        if extra_cas:
            self._tls()  # A bad file is the user's to mend, so say so now.
        self.route = lru_cache(CACHED_NAMES)(self._route)

    def _route(self, origin: str) -> Route:
        host = host_of(origin)
        trusted = host in self._trusted_hosts
        if not trusted and is_private(host):
            raise Rejected(private_address(f"{host} is not on the public internet"))
        proxy = self._proxies.for_origin(origin)
        if proxy and origin.startswith("http:"):
            return Route(proxy)
        return Route(proxy, origin, guarded=not trusted and not proxy)

    def open(
        self, route: Route, url: str, headers: dict[str, str], patience: Patience
    ) -> tuple[urllib3.HTTPResponse, Attempt]:
        """Send a GET and read the answer's head."""
        patience.check()
        attempt = Attempt(patience, partial(self._dial, route), url if route.forwarded else url[len(origin_of(url)) :])
        ATTEMPT.set(attempt)
        request: Any = _Request()
        request.method, request.url, request.headers, request.route = "GET", url, headers, route
        send: Any = partial(self.send, request, stream=True, timeout=_TIMEOUT)
        try:
            return send(), attempt
        except _WRAPPERS as error:
            cause = cause_of(error)
            if route.proxy and str(cause).startswith("Tunnel connection failed: 407"):  # It has no class of its own.
                raise Rejected(route.proxy.refusal) from error
            if attempt.fresh or not isinstance(cause, (ConnectionError, ssl.SSLError, http.client.BadStatusLine)):
                raise
        # A server may close an idle connection just as it is used again (RFC 9112, 9.3.1).
        attempt.fresh = True
        return send(), attempt

    def proxy_failure(self, proxy: Proxy, stopped: Callable[[], bool]) -> Failure | None:
        """After a request that broke off: whether it was the proxy that went away. This sends no request."""
        patience = Patience(time.monotonic() + PROXY_CHECK_SECONDS, stopped)
        ATTEMPT.set(Attempt(patience, partial(self._dial, Route(proxy))))
        kind = partial(TLSConnection, ssl_context=self._tls()) if proxy.tls else Connection
        try:
            with closing(kind(proxy.host, proxy.port)) as probe:
                probe.connect()
                probe.sock.settimeout(PROXY_CLOSE_SECONDS)
                with suppress(TimeoutError):
                    with suppress(ConnectionError):
                        probe.sock.recv(1)
                    return proxy.failed("hangs up at once")
        except Rejected as rejected:
            return rejected.failure
        except BROKEN as error:
            return proxy.failed(f"can't be reached: {cause_of(error)}")
        return None

    def _dial(self, route: Route, host: str, port: int, deadline: float) -> socket.socket:
        try:
            return dial(self._resolver.addresses(host), port, deadline, guarded=route.guarded)
        except (OSError, Rejected) as error:
            if not route.proxy:
                raise
            why = error.failure.detail if isinstance(error, Rejected) else error.strerror or error
            raise Rejected(route.proxy.failed(f"can't be reached: {why}")) from error

    def _new_pool(self, route: Route) -> urllib3.HTTPConnectionPool:
        manager, proxy = self.poolmanager, route.proxy
        tls = self._tls() if route.origin.startswith("https:") or (proxy and proxy.tls) else None
        if proxy:
            manager = self.proxy_manager_for(proxy.url, proxy_ssl_context=tls if proxy.tls else None)
        manager.pool_classes_by_scheme = {"http": _Pool, "https": _TLSPool}
        options = {"ssl_context": tls, "maxsize": MAX_IDLE_CONNECTIONS if route.forwarded else 1}
        pool: urllib3.HTTPConnectionPool = manager.connection_from_url(route.origin, options)
        return pool

    def _tls(self) -> ssl.SSLContext:
        with _tls_lock:
            return _tls_context(self._extra_cas)

    def get_connection_with_tls_context(self, request: Any, *args: Any, **kwargs: Any) -> urllib3.HTTPConnectionPool:
        with self._lock:
            return self._pool(request.route)

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """The shared context verifies. requests would load the CA file again for each connection."""

    def request_url(self, request: Any, proxies: Any) -> str:
        """Only tells urllib3 whether to forward: `Connection.putrequest` writes the target."""
        return _FORWARDED if request.route.forwarded else "/"

    def build_response(self, req: Any, resp: Any) -> Any:
        return resp

    def close(self) -> None:
        self._pool.cache_clear()
        super().close()


def cause_of(error: BaseException) -> BaseException:
    """The error inside those of requests and urllib3. It has the plainest words, and never a proxy's password."""
    inner = next((argument for argument in error.args if isinstance(argument, BaseException)), error.__cause__)
    return cause_of(inner) if inner and isinstance(error, _WRAPPERS) else error
