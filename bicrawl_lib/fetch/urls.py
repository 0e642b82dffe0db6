"""One spelling for each URL, and what a URL alone says about its page.

`clean` takes anything. The other functions take a URL that `clean` returned.
"""

import re
from collections import Counter
from functools import lru_cache
from urllib.parse import quote, unquote_to_bytes

import ada_url
import xxhash

MAX_URL_LENGTH = 2048  # The sitemap protocol's limit: some 220 Chinese or Khmer characters, once escaped.
MAX_DEPTH = 16
MAX_SEGMENT_REPEATS = 2  # /en/news/en/ occurs on real sites; a third time is a relative link gone wrong.
MAX_PARAMETERS = 16  # Liferay portals need about a dozen for an ordinary article.
CACHED_LINKS = 32_768

_NOISE = re.compile(
    r"""(?: utm_\w* | (?:pk|mtm)_(?:campaign|source|medium|content|kwd|keyword|cid) | hsa_\w+ | _hs(?:enc|mi)
          | (?:g|d|fb|ms|y|tw|tt)clid | msclkid | gclsrc | [gw]braid | gad_source | srsltid | _ga | _gl | igshid
          | mc_[ce]id | mkt_tok | spm | bd_vid | isappinstalled | mibextid
          | phpsessid | jsessionid | aspsessionid\w* | cfid | cftoken | oscsid | zenid
        ) (?:=|$)
        # These names also number a site's sections and a conference's sessions, so the value decides.
        | sess(?:ion)?_?id=(?!\d{1,6}$) | (?:sid|session)=[0-9a-f]{32}$""",
    re.IGNORECASE | re.VERBOSE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)
# ASP.NET redirects until this segment is there, so it stays in the URL and leaves only the identity.
_COOKIELESS_SESSION = re.compile(r"/\((?:[A-Z]\([\w-]+\))+\)(?=/)")
_ORIGIN = re.compile(r"https?://[\w.:\[\]-]+(?=/)")
_HOST = re.compile(r"[^/]*//(\[[^\]]*\]|[^:/]*)")
_QUERY = re.compile(r"([^?#]*\?)([^#]*)")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_DIGITS = re.compile(r"\d+")
_ESCAPED_DELIMITER = re.compile(r"%(?=2[5Ff]|3[FfDd]|2[6Bb])")


def clean(href: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The absolute http(s) URL that a link on a page in `encoding` leads to, less what doesn't select a page."""
    if len(href) > MAX_URL_LENGTH:
        return None
    # Menus repeat on every page of a site. Without the part of the base that they ignore, they hit the cache.
    if href.startswith(("http://", "https://")):
        base = None
    elif base and href.startswith("/") and (origin := _ORIGIN.match(base)):
        base = origin[0]
    return _clean(href, base, encoding)


@lru_cache(CACHED_LINKS)
def _clean(href: str, base: str | None, encoding: str) -> str | None:
    try:
        if not href.isascii():
            href = _encode_query(href, encoding)
        url = ada_url.join_url(base, href) if base else ada_url.URL(href).href
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    address, _, query = url.partition("#")[0].partition("?")
    scheme, _, authority, path = address.split("/", 3)
    path, sessions = _PATH_SESSION.subn("", path)
    url = f"{scheme}//{authority.rpartition('@')[2]}/{path}"
    if query and (query := "&".join(part for part in query.split("&") if not _NOISE.match(part))):
        url = f"{url}?{query}"
    if sessions:
        return clean(url)  # "..;jsessionid=1" has just become a dot segment.
    return url if len(url) <= MAX_URL_LENGTH else None


def _encode_query(href: str, encoding: str) -> str:
    """The URL Standard writes a query in the page's encoding, unless that is UTF-16; ada knows only UTF-8."""
    parts = _QUERY.match(href)
    if not parts or encoding.lower().startswith("utf"):
        return href
    query = _NOT_ASCII.sub(lambda run: quote(run[0], "@[\\]^`{|}", encoding, "xmlcharrefreplace"), parts[2])
    return parts[1] + query + href[parts.end() :]


def identity(url: str) -> int:
    """A signed 64-bit key that the spellings of one page share."""
    address, _, query = url.partition("://")[2].removeprefix("www.").partition("?")
    key = _unescape(_COOKIELESS_SESSION.sub("", address))
    if query:
        key += b"?" + b"&".join(sorted(_unescape(part) for part in query.split("&") if part))
    return int.from_bytes(xxhash.xxh3_64_digest(key), signed=True)


def _unescape(text: str) -> bytes:
    """Undo percent-encoding, but for delimiters, whose escapes mean something else (RFC 3986, 2.2)."""
    if "%" not in text:
        return text.encode()
    head, *escapes = _ESCAPED_DELIMITER.split(text)
    return unquote_to_bytes(head + "".join(f"%25{rest[:2].upper()}{rest[2:]}" for rest in escapes))


def host_of(url: str) -> str:
    """The host without its port. An IPv6 address keeps its brackets."""
    match = _HOST.match(url)
    return match[1] if match else ""


def origin_of(url: str) -> str:
    """Scheme, host and port, with no slash after them."""
    return "/".join(url.split("/", 3)[:3])


def trap(url: str) -> str | None:
    """Why the URL looks like one of an endless supply, if it does."""
    address, _, query = url.partition("?")
    segments = address.split("/")[3:]
    if len(segments) > MAX_DEPTH:
        return "path too deep"
    if len(segments) > MAX_SEGMENT_REPEATS and _repeats([part for part in segments if not _is_short_number(part)]):
        return "path repeats itself"
    if query.count("&") >= MAX_PARAMETERS:
        return "too many parameters"
    if query and _repeats([part for part in query.split("&") if part]):
        return "query repeats itself"
    return None


def _is_short_number(segment: str) -> bool:
    """Dates and hashed folders repeat these in good faith: /11/11/11/."""
    return len(segment) <= 2 and segment.isdigit()


def _repeats(parts: list[str]) -> bool:
    return len(parts) - len(set(parts)) >= MAX_SEGMENT_REPEATS and max(Counter(parts).values()) > MAX_SEGMENT_REPEATS


def shape(url: str) -> str:
    """What the pages of one calendar, one faceted search or one folder have in common."""
    address, _, query = url.partition("?")
    origin = origin_of(address)
    path = address[len(origin) :]
    if query:
        names = {_DIGITS.sub("0", name) if equals else "" for name, equals, _ in _parameters(query)}
        return f"{origin}{_DIGITS.sub('0', path)}?{'&'.join(sorted(names))}"
    folder = path.removesuffix("/").rpartition("/")[0]
    return f"{origin}{_DIGITS.sub('0', folder)}/"


def _parameters(query: str) -> list[tuple[str, str, str]]:
    return [part.partition("=") for part in query.split("&")]
