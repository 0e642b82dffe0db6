"""Sockets for the fetcher: pooled, held to a deadline, and kept off private networks."""

import http.client
import io
import ipaddress
import re
import socket
import ssl
import threading
import time
import urllib.request
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.web.urls import host_of, origin_of

CONNECT_TIMEOUT = 10.0  # For each address of a host.
SILENCE_TIMEOUT = 30.0
DNS_TTL = 300.0
CACHED_NAMES = 8192
# With 200 requests in flight, this stays well under the usual limit of 1,024 open files.
MAX_IDLE_CONNECTIONS = 256

_HEAD_LINE = re.compile(rb"[!-9;-~]+:|[ \t]|\r?\n|HTTP/")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_OP_LEGACY_SERVER_CONNECT = 0x4  # Named in `ssl` only from Python 3.12.


class PrivateAddress(Exception):
    """The host is not on the public internet. Not an OSError, so that urllib3 lets it through unwrapped."""


class ProxyUnreachable(Exception):
    """No connection to the proxy itself. urllib3's ProxyError also stands for some faults of the site behind it."""


class _Attempt(threading.local):
    """This thread's request. urllib3 has no way to hand these down to a connection."""

    deadline: float
    target: str
    guarded: bool
    reused: bool


_attempt = _Attempt()


def _time_left() -> float:
    left = _attempt.deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError("the deadline passed")
    return left


@lru_cache(CACHED_NAMES)
def is_private(host: str) -> bool:
    """Whether a name or an address is known, without DNS, to lie outside the public internet."""
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return f".{host.rstrip('.')}".endswith(".localhost")
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_private(str(inner))
        if address.is_site_local:
            return True
    return not address.is_global or address.is_multicast or address.is_reserved


@lru_cache(CACHED_NAMES)
def _resolve(host: str, _period: float) -> list[str]:
    """The host's addresses, IPv4 first, since a broken IPv6 route costs a timeout. A new period asks again."""
    answers = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    return sorted(dict.fromkeys(str(answer[4][0]) for answer in answers), key=lambda address: ":" in address)


def _connect(host: str, port: int) -> socket.socket:
    """Connect to the very address that was checked, so that a second DNS answer can't slip past the guard."""
    addresses = _resolve(host.strip("[]"), time.monotonic() // DNS_TTL)
    error: Exception = PrivateAddress(f"{host} is at {addresses[0]}")
    for address in addresses:
        if _attempt.guarded and is_private(address):
            continue
        try:
            sock = socket.create_connection((address, port), min(CONNECT_TIMEOUT, _time_left()))
        except OSError as failed:
            error = failed
        else:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return sock
    raise error


class _TimedReader(io.RawIOBase):
    """A socket's timeout starts anew with each byte, so only a check on each read stops a server that drips."""

    def __init__(self, stream: io.RawIOBase, sock: socket.socket) -> None:
        self._stream = stream
        self._sock = sock

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if (left := _time_left()) < SILENCE_TIMEOUT:
            self._sock.settimeout(left)
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


class _Head:
    """A response's head, less its malformed lines: http.client would ignore every header after the first of them."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream = stream
        self._started = False
        self.close = stream.close

    def readline(self, limit: int) -> bytes:
        line = self._stream.readline(limit)
        while self._started and not _HEAD_LINE.match(line):
            if not line:
                raise http.client.IncompleteRead(b"")
            line = self._stream.readline(limit)
        self._started = True
        return line


class _TimedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self.fp = io.BufferedReader(_TimedReader(self.fp.detach(), sock))

    def begin(self) -> None:
        stream, self.fp = self.fp, _Head(self.fp)  # type: ignore[assignment]
        try:
            super().begin()
        finally:
            self.fp = self.fp and stream


class _Connection(HTTPConnection):
    response_class = _TimedResponse

    def _new_conn(self) -> socket.socket:
        _attempt.reused = False
        try:
            return _connect(self._dns_host, self.port)
        except OSError as error:
            if self.proxy:
                raise ProxyUnreachable from error
            raise

    def putrequest(self, method: str, url: str, skip_host: bool = False, skip_accept_encoding: bool = False) -> None:
        # urllib3 has respelled `url`: it changes the case of escapes, and doubles them all if one "%" stands alone.
        super().putrequest(method, _attempt.target, skip_host, skip_accept_encoding)


class _TLSConnection(_Connection, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _TLSPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _TLSConnection


_tls_lock = threading.Lock()


@cache
def _tls_context(extra_cas: tuple[Path, ...]) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(requests.utils.DEFAULT_CA_BUNDLE_PATH)
    # As in browsers: an intermediate certificate may be the anchor, and old servers needn't know RFC 5746.
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    context.options |= _OP_LEGACY_SERVER_CONNECT
    for path in extra_cas:
        try:
            context.load_verify_locations(path)
        except OSError as error:
            raise BicrawlError(f"Can't load the CA certificate {path}. Give the path of a PEM file.") from error
    return context


def _checked_proxy(proxy: str) -> str:
    url = proxy if "://" in proxy else f"http://{proxy}"
    try:
        parts = urllib3.util.parse_url(url)
    except ValueError:
        parts = urllib3.util.Url()
    if parts.scheme not in ("http", "https") or not parts.host or "@" in parts.request_uri + (parts.fragment or ""):
        # The URL may hold a password, so it is not repeated.
        raise BicrawlError("The proxy isn't an HTTP proxy's URL. Write it as http://[user:password@]host:port.")
    return url


class Connections(HTTPAdapter):
    """An adapter without what requests repeats on each call: parsing the URL, finding CA files, reading cookies."""

    def __init__(self, proxy: str | None, trusted_hosts: Collection[str], extra_cas: Collection[Path]) -> None:
        super().__init__(pool_connections=MAX_IDLE_CONNECTIONS, pool_maxsize=1)
        self._trusted_hosts = frozenset(trusted_hosts)
        self._extra_cas = tuple(extra_cas)
        if extra_cas:
            self._tls()  # A bad file is the user's to mend, so say so now.
        self._variables = urllib.request.getproxies_environment() if proxy is None else {"all": proxy}
        self._proxies: dict[str, urllib3.PoolManager] = {}
        for scheme in ("http", "https"):
            if url := self._variables.get(scheme) or self._variables.get("all"):
                url = _checked_proxy(url)
                tls = self._tls() if url.lower().startswith("https") else None
                self._proxies[scheme] = self.proxy_manager_for(url, proxy_ssl_context=tls)
        for manager in (self.poolmanager, *self._proxies.values()):
            manager.pool_classes_by_scheme = {"http": _Pool, "https": _TLSPool}
        self._pool_for = lru_cache(MAX_IDLE_CONNECTIONS)(self._find_pool)

    def open(self, url: str, headers: dict[str, str], deadline: float) -> urllib3.HTTPResponse:
        """Send a GET and read the headers. The same thread must read the body, by `deadline` on the monotonic clock."""
        origin, host = origin_of(url), host_of(url)
        trusted = host in self._trusted_hosts
        if not trusted and is_private(host):
            raise PrivateAddress(f"{host} is not on the public internet")
        proxied = self._pool_for(origin).proxy is not None
        _attempt.deadline = deadline
        _attempt.guarded = not trusted and not proxied
        _attempt.target = url if proxied and url.startswith("http:") else url[len(origin) :]
        _attempt.reused = True
        request = requests.PreparedRequest()
        request.method, request.url = "GET", url
        request.headers = headers  # type: ignore[assignment]
        try:
            return self._send(request)
        except requests.ConnectionError:
            if not _attempt.reused:
                raise
            # A server may close an idle connection just as it is used again (RFC 9112, 9.3.1).
            return self._send(request)

    def _send(self, request: requests.PreparedRequest) -> urllib3.HTTPResponse:
        response: Any = self.send(request, stream=True, timeout=min(SILENCE_TIMEOUT, _time_left()))
        return response  # type: ignore[no-any-return]

    def _tls(self) -> ssl.SSLContext:
        with _tls_lock:
            return _tls_context(self._extra_cas)

    def _find_pool(self, origin: str) -> urllib3.HTTPConnectionPool:
        scheme, _, authority = origin.partition("://")
        proxy = self._proxies.get(scheme)
        if proxy and urllib.request.proxy_bypass_environment(authority, self._variables):  # type: ignore[attr-defined]
            proxy = None
        options: dict[str, Any] = {}
        if scheme == "https":
            options["ssl_context"] = self._tls()
        elif proxy:
            options["maxsize"] = MAX_IDLE_CONNECTIONS  # Every plain request shares the proxy's one pool.
        return (proxy or self.poolmanager).connection_from_url(origin, options)

    def get_connection_with_tls_context(self, request: Any, *args: Any, **kwargs: Any) -> urllib3.HTTPConnectionPool:
        return self._pool_for(origin_of(request.url))

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """The shared context verifies. requests would load the CA file again for each connection."""

    def request_url(self, request: Any, proxies: Any) -> str:
        """Only tells urllib3 whether to forward: `_Connection.putrequest` writes the target."""
        return "/" if _attempt.target.startswith("/") else "http://forwarded/"

    def build_response(self, req: Any, resp: Any) -> Any:
        return resp

    def close(self) -> None:
        self._pool_for.cache_clear()
        super().close()
