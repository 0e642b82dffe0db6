"""Opens connections, directly or through a proxy, with TLS, in a way that can be given up at any time."""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import certifi
from urllib3.util.ssltransport import SSLTransport

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.addresses import Resolver, dial, time_left
from bicrawl_lib.fetch.proxies import Proxy
from bicrawl_lib.fetch.response_reader import ResponseReader
from bicrawl_lib.fetch.responses import STOPPED, Failure, Rejected

TICK = 0.2  # No wait is longer, so that a request is given up within this time.
PROXY_CHECK_SECONDS = 5.0
# A port that is forwarded to a dead proxy takes a connection, and closes it within this time.
PROXY_CLOSE_SECONDS = 0.05

_OP_LEGACY_SERVER_CONNECT = 0x4  # Named in `ssl` only from Python 3.12.
# Python's own choice, then what browsers still accept: SHA-1 as a MAC, and RSA for the key exchange.
_CIPHERS = (
    "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:DHE+AESGCM:ECDHE+AES:DHE+AES:kRSA+AESGCM:kRSA+AES:!aNULL:!aDSS:!AESCCM"
)
_tls_lock = threading.Lock()


@dataclass(frozen=True)
class Deadline:
    at: float  # On the monotonic clock.
    stopped: Callable[[], bool]

    def check(self) -> None:
        if self.stopped():
            raise Rejected(STOPPED)
        time_left(self.at)


class Route(NamedTuple):
    """Where a connection leads. Requests with equal routes share their connections."""

    proxy: Proxy | None
    origin: str | None = None  # None for plain http behind a proxy, which forwards it to any origin.
    guarded: bool = False  # Whether it is kept off private addresses.


@cache
def _tls_context(extra_cas: tuple[Path, ...]) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    # As in browsers: an intermediate certificate may be the anchor, and old servers needn't know RFC 5746.
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    context.options |= _OP_LEGACY_SERVER_CONNECT
    context.set_ciphers(_CIPHERS)
    context.set_alpn_protocols(["http/1.1"])
    for path in extra_cas:
        try:
            context.load_verify_locations(path)
        except OSError as error:
            raise BicrawlError(f"Can't load the CA certificate {path}. Give the path of a PEM file.") from error
    return context


class Connector:
    """Safe to share between threads."""

    def __init__(self, extra_cas: Collection[Path]) -> None:
        self._resolver, self._extra_cas = Resolver(), tuple(extra_cas)
        if extra_cas:
            _tls_context(self._extra_cas)  # A bad file is the user's to mend, so say so now.

    def connect(self, route: Route, deadline: Deadline) -> socket.socket:
        """On a thread that can be left behind, since nothing interrupts a DNS lookup or a handshake."""
        outcome: Future[socket.socket] = Future()

        def run() -> None:
            try:
                outcome.set_result(self._open(route, deadline))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, name="connect", daemon=True).start()
        try:
            while not wait([outcome], TICK).done:
                deadline.check()
            outcome.result()
            deadline.check()
        except BaseException:
            outcome.add_done_callback(lambda _: None if outcome.exception() else outcome.result().close())
            raise
        return outcome.result()

    def _open(self, route: Route, deadline: Deadline) -> socket.socket:
        proxy, origin = route.proxy, urlsplit(route.origin or "")
        host, port = origin.hostname or "", origin.port or (443 if origin.scheme == "https" else 80)
        with ExitStack() as unfinished:
            if proxy:
                sock = unfinished.enter_context(self._reach(proxy, deadline))
                if route.origin:
                    _tunnel(sock, proxy, f"[{host}]:{port}" if ":" in host else f"{host}:{port}", deadline)
            else:
                sock = dial(self._resolver.addresses(host), port, deadline.at, guarded=route.guarded)
            sock = self._secure(sock, host) if origin.scheme == "https" else sock
            unfinished.pop_all()
        return sock

    def _reach(self, proxy: Proxy, deadline: Deadline) -> socket.socket:
        try:
            sock = dial(self._resolver.addresses(proxy.host), proxy.port, deadline.at, guarded=False)
            return self._secure(sock, proxy.host) if proxy.tls else sock
        except (OSError, Rejected) as error:
            why = error.failure.detail if isinstance(error, Rejected) else error.strerror or error
            raise Rejected(proxy.failed(f"can't be reached: {why}")) from error

    def _secure(self, sock: socket.socket, host: str) -> Any:
        with _tls_lock:
            context = _tls_context(self._extra_cas)
        if isinstance(sock, ssl.SSLSocket):  # The standard library has no TLS inside TLS.
            return SSLTransport(sock, context, host.rstrip("."))
        return context.wrap_socket(sock, server_hostname=host.rstrip("."))

    def proxy_failure(self, proxy: Proxy, stopped: Callable[[], bool]) -> Failure | None:
        """After a request that broke off: whether it was the proxy that went away. This sends no request."""
        try:
            probe = self.connect(Route(proxy), Deadline(time.monotonic() + PROXY_CHECK_SECONDS, stopped))
        except Rejected as rejected:
            return rejected.failure
        except TimeoutError:
            return proxy.failed("can't be reached: timed out")
        with probe, suppress(TimeoutError):
            probe.settimeout(PROXY_CLOSE_SECONDS)
            with suppress(ConnectionError, ssl.SSLError):
                probe.recv(1)
            return proxy.failed("hangs up at once")
        return None


def _tunnel(sock: socket.socket, proxy: Proxy, authority: str, deadline: Deadline) -> None:
    """RFC 9110, 9.3.6."""
    head = "".join(f"{name}: {value}\r\n" for name, value in {"Host": authority, **proxy.headers}.items())
    sock.sendall(f"CONNECT {authority} HTTP/1.1\r\n{head}\r\n".encode())
    with ResponseReader(sock, deadline.check) as answer:
        if answer.status in (401, 407):  # tinyproxy says 401 to a wrong password
            raise Rejected(proxy.refusal(answer.status))
        if answer.status >= 300:
            raise ConnectionError(f"the proxy opens no tunnel (HTTP {answer.status})")
