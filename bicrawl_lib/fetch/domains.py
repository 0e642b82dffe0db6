"""Which site a host belongs to, and which bucket a site falls in."""

from functools import lru_cache

import tldextract
import xxhash

from bicrawl_lib.fetch.urls import clean, host_of

CACHED_HOSTS = 65_536
FILE = "file://"  # In the URL of an imported file, its source stands for the site.

# Each subdomain of these has its own author, yet the Public Suffix List leaves them out.
SHARED_HOSTS = (
    "blog.163.com",
    "blog.sohu.com",
    "blogbus.com",
    "edublogs.org",
    "fandom.com",
    "blog.fc2.com",
    "web.fc2.com",
    "gitee.io",
    "jimdo.com",
    "jimdofree.com",
    "livejournal.com",
    "lofter.com",
    "medium.com",
    "mystrikingly.com",
    "neocities.org",
    "over-blog.com",
    "pixnet.net",
    "squarespace.com",
    "substack.com",
    "tistory.com",
    "tumblr.com",
    "typepad.com",
    "weebly.com",
    "wordpress.com",
)

# Without URLs or a cache folder it reads the copy of the list in its own package, and never goes online.
_split = tldextract.TLDExtract(
    suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True, extra_suffixes=SHARED_HOSTS
)


def site_of(url_or_host: str) -> str:
    """The registered domain, in ASCII. An IP address, a lone label or a bare suffix is its own site."""
    parts = url_or_host.split("/", 3)
    if url_or_host.startswith(FILE):
        return parts[2]
    return _site_of(parts[2] if "://" in url_or_host and len(parts) > 2 and not parts[1] else parts[0])


@lru_cache(CACHED_HOSTS)
def _site_of(authority: str) -> str:
    url = clean(f"http://{authority}")
    host = (host_of(url) if url else authority.lower()).rstrip(".")
    parts = _split(host)
    if parts.suffix or parts.ipv4 or parts.ipv6:
        return parts.top_domain_under_public_suffix or host
    # The list's default rule: an unlisted ending is a suffix of one label.
    return ".".join(host.split(".")[-2:])


def has_public_suffix(host: str) -> bool:
    return bool(_split(host).suffix)


def site_hash(site: str) -> int:
    """The same 31 bits on every machine, so that it fits an SQL integer."""
    return xxhash.xxh32_intdigest(site.encode()) >> 1


def bucket_of(site: str, crawlers: int) -> int:
    return site_hash(site) % crawlers
