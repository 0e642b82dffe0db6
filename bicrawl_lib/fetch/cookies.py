"""The cookies of one visit to one URL.

None outlives its visit. A cookie that one page set could otherwise choose the language of the next, and the same URL
would give one text or another by the order of the crawl.
"""

from collections.abc import Mapping
from email.message import Message
from http.cookiejar import CookieJar
from types import SimpleNamespace
from urllib.request import Request

from bicrawl_lib.fetch.domains import site_of
from bicrawl_lib.fetch.responses import Response

MAX_COOKIES = 50
MAX_COOKIE_BYTES = 4096  # RFC 6265, 6.1


class Cookies:
    def __init__(self, url: str) -> None:
        self._site = site_of(url)  # The jar doesn't know public suffixes, and would take a cookie for all of .com.kh.
        self._jar = CookieJar()

    def take(self, response: Response) -> bool:
        """Keep what the response sets. Returns whether that was anything new."""
        if site_of(response.url) != self._site:
            return False
        before, head = self._state(), Message()
        for line in response.headers.get("set-cookie", "").split("\n")[:MAX_COOKIES]:
            if 0 < len(line) <= MAX_COOKIE_BYTES:
                head["Set-Cookie"] = line
        self._jar.extract_cookies(SimpleNamespace(info=lambda: head), Request(response.url))  # type: ignore[arg-type]
        return self._state() != before

    def _state(self) -> set[tuple[str, str | None]]:
        return {(cookie.name, cookie.value) for cookie in self._jar}

    def added_to(self, headers: Mapping[str, str], url: str) -> Mapping[str, str]:
        """A cookie in `headers` is the user's choice of language, and outranks the site's of that name."""
        request = Request(url)
        if site_of(url) == self._site:
            self._jar.add_cookie_header(request)
        cookies = [*request.get_header("Cookie", "").split(";"), *headers.get("Cookie", "").split(";")]
        by_name = {cookie.partition("=")[0].strip(): cookie.strip() for cookie in cookies if cookie.strip()}
        return {**headers, "Cookie": "; ".join(by_name.values())} if by_name else headers
