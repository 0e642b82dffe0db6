"""Looks up a host's addresses in DNS, and connects only to those on the public internet."""

import errno
import ipaddress
import socket
import time
from functools import lru_cache

from bicrawl_lib.fetch.responses import Failure, Kind, Rejected

CONNECT_TIMEOUT = 10.0  # For each address of a host.
DNS_TTL = 300.0
CACHED_NAMES = 8192

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_NO_NETWORK = (errno.ENETUNREACH, errno.ENETDOWN)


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


def private_address(detail: str) -> Failure:
    return Failure("private address", detail, permanent=True)


def network_failed(detail: str) -> Failure:
    return Failure("network failed", detail, kind=Kind.NETWORK)


class Resolver:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._cached = lru_cache(CACHED_NAMES)(self._look_up)
        self._last_resolved: str | None = None

    def addresses(self, host: str) -> list[str]:
        """IPv4 first, since a broken IPv6 route costs a timeout."""
        try:
            return self._cached(host, time.monotonic() // DNS_TTL)
        except socket.gaierror as error:
            # A site's own broken name servers give "try again" as well.
            if error.errno == socket.EAI_AGAIN and not self._works():
                raise Rejected(network_failed("DNS doesn't answer")) from error
            raise

    def _look_up(self, host: str, _period: float) -> list[str]:
        answers = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
        found = sorted(dict.fromkeys(str(answer[4][0]) for answer in answers), key=lambda address: ":" in address)
        if host not in found and not is_private(host):
            self._last_resolved = host
        return found

    def _works(self) -> bool:
        try:
            return self._last_resolved is not None and bool(self._look_up(self._last_resolved, 0))
        except socket.gaierror as error:
            return error.errno != socket.EAI_AGAIN


def dial(addresses: list[str], port: int, deadline: float, *, guarded: bool) -> socket.socket:
    """Connect to the very address that was checked, so that a second DNS answer can't slip past the guard."""
    errors: dict[str, OSError] = {}
    for address in addresses:
        if guarded and is_private(address):
            continue
        try:
            sock = socket.create_connection((address, port), min(CONNECT_TIMEOUT, time_left(deadline)))
        except OSError as error:
            errors[address] = error
        else:
            sock.settimeout(max(deadline - time.monotonic(), 0.001))  # For a tunnel and a handshake.
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return sock
    if not errors:
        raise Rejected(private_address(f"it is at {addresses[0]}"))
    if routed := [error for error in errors.values() if error.errno not in _NO_NETWORK]:
        raise routed[0]
    if all(":" in address for address in errors):  # Many a sound network has no IPv6.
        raise errors.popitem()[1]
    raise Rejected(network_failed("this machine has no route to the internet"))


def time_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError("the deadline passed")
    return left
