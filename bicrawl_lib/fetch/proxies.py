"""Which proxy a request goes through, if any."""

import base64
import urllib.request
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes, urlsplit

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.responses import Failure, Kind


@dataclass(frozen=True)
class Proxy:
    host: str
    port: int
    tls: bool
    login: bytes = field(repr=False)  # user:password

    @property
    def headers(self) -> dict[str, str]:
        return {"Proxy-Authorization": f"Basic {base64.b64encode(self.login).decode()}"} if self.login else {}

    def failed(self, how: str) -> Failure:
        return Failure("proxy failed", f"{self.host}:{self.port} {how}", kind=Kind.PROXY)

    def refusal(self, status: int) -> Failure:
        return self.failed(f"{'refuses the' if self.login else 'wants a'} user name and password (HTTP {status})")


class Proxies:
    def __init__(self, proxy: str | None) -> None:
        """With None the environment names the proxies; with an empty string there are none."""
        self._variables = urllib.request.getproxies_environment() if proxy is None else {"all": proxy}
        urls = {scheme: self._variables.get(scheme) or self._variables.get("all") for scheme in ("http", "https")}
        self._proxies = {scheme: _parse(url) for scheme, url in urls.items() if url}

    def for_origin(self, origin: str) -> Proxy | None:
        scheme, _, authority = origin.partition("://")
        if urllib.request.proxy_bypass_environment(authority, self._variables):  # type: ignore[attr-defined]
            return None
        return self._proxies.get(scheme)


def _parse(url: str) -> Proxy:
    # The URL may hold a password, so it is not repeated.
    bad = BicrawlError("The proxy isn't an HTTP proxy's URL. Write it as http://[user:password@]host:port.")
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise bad from None
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.path + parts.query + parts.fragment:
        raise bad
    login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}") if parts.username else b""
    return Proxy(parts.hostname, port, parts.scheme == "https", login)
