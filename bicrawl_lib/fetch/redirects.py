"""Following redirects: which URLs one fetch asks for, and when it gives up."""

from collections.abc import Callable, Iterator, Mapping

from bicrawl_lib.fetch.cookies import Cookies
from bicrawl_lib.fetch.responses import Failure, Response

MAX_REDIRECTS = 5  # RFC 9309, 2.3.1.2
TOO_MANY_REDIRECTS = Failure("too many redirects")


class Redirects:
    """Iterates over the first URL, and then over each that `follow` is given, up to MAX_REDIRECTS of them."""

    def __init__(self, url: str) -> None:
        self.followed = 0
        self._next: str | None = url

    def follow(self, url: str | None) -> None:
        self._next = url
        self.followed += url is not None

    def __iter__(self) -> Iterator[str]:
        while self._next is not None and self.followed <= MAX_REDIRECTS:
            url, self._next = self._next, None
            yield url


def follow(
    url: str,
    get: Callable[[str, Mapping[str, str]], Response | Failure],
    may_follow: Callable[[str], bool] = lambda _: True,
) -> Response | Failure:
    """The last answer, which is a redirect if the way ends in a loop, at the limit or where we may not follow.

    `get` takes a URL and the headers that carry the cookies set on the way.
    """
    cookies, asked = Cookies(url), set()
    for hop in (redirects := Redirects(url)):
        answer = get(hop, cookies.added_to({}, hop))
        asked.add(hop)
        if isinstance(answer, Response) and (target := answer.location):
            if cookies.take(answer):
                asked.clear()
            if target not in asked and may_follow(target):
                redirects.follow(target)
    return answer
