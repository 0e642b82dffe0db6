import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bicrawl_lib.fetch.domains import bucket_of, site_hash, site_of
from bicrawl_lib.fetch.urls import MAX_URL_LENGTH, clean, host_of, identity, origin_of, shape, trap

BASE = "http://a.test/news/today.html?page=2"


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("HTTP://A.Test:80/x/../Y#top", "http://a.test/Y"),
        ("https://me:secret@b.test", "https://b.test/"),
        ("//b.test/@me", "http://b.test/@me"),
        ("next.html", "http://a.test/news/next.html"),
        ("#top", BASE),
        ("?utm_source=x&lang=en&fbclid=1&id=7", "http://a.test/news/today.html?lang=en&id=7"),
        ("/?b=%2f+x&a&b=", "http://a.test/?b=%2f+x&a&b="),
        ("/p;jsessionid=AB12.node1?PHPSESSID=9f", "http://a.test/p"),
        ("/x/..;jsessionid=1/p", "http://a.test/p"),
        ("/?sid=12&sessionid=7", "http://a.test/?sid=12&sessionid=7"),
        (f"/?sid={'a1' * 16}&sessionid=x9k2", "http://a.test/"),
        ("/新闻/ក", "http://a.test/%E6%96%B0%E9%97%BB/%E1%9E%80"),
        ("http://例子.test/", "http://xn--fsqu00a.test/"),
        (" /a\n/b\0c ", "http://a.test/a/b%00c"),
        ("/" + "a" * 10_000, None),
        ("/" + "中" * 300, None),
        ("/\ud800", None),
        ("javascript:go()", None),
        ("mailto:me@a.test", None),
        ("file:///notes.txt", None),
        ("http://[broken", None),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_link_gets_one_spelling(href, url):
    assert clean(href, BASE) == url


def test_query_is_written_in_the_pages_encoding_and_the_path_in_utf8():
    assert clean("/中?q=中#中", BASE, "gbk") == "http://a.test/%E4%B8%AD?q=%D6%D0"
    assert clean("/?q=ក", BASE, "gbk") == "http://a.test/?q=%26%236016%3B"
    assert clean("/?q=中", BASE, "utf-16-le") == "http://a.test/?q=%E4%B8%AD"


def test_spellings_of_one_page_share_an_identity():
    spellings = ["http://a.test/%e4%b8%ad~?a=%2f&b=2", "https://www.a.test/(S(x1y2))/%E4%B8%AD%7E?b=2&a=%2F"]
    assert len(set(map(identity, spellings))) == 1


def test_different_pages_differ_in_identity():
    paths = [
        "/a",
        "/a/",
        "/A",
        "/a?lang=en",
        "/a?lang=zh",
        "/a/b",
        "/a%2Fb",
        "/a%252Fb",
        "/?a=1&b",
        "/?a=1%26b",
        ":81/a",
    ]
    assert len({identity(f"http://a.test{path}") for path in paths}) == len(paths)


def test_host_and_origin_are_cut_from_a_url():
    assert (host_of("https://a.test:81/x:y"), origin_of("https://a.test:81/x")) == ("a.test", "https://a.test:81")
    assert host_of("http://[::1]:81/") == "[::1]"


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/a/b/a/b/a/b/", "path repeats itself"),
        ("/" + "/".join(map(str, range(20))), "path too deep"),
        ("/?" + "&".join(f"f{number}=1" for number in range(20)), "too many parameters"),
        ("/?from=a&from=a&from=a", "query repeats itself"),
        ("/en/news/en/2011/11/11/11/", None),
    ],
)
def test_trap_is_named(path, reason):
    assert trap(f"http://a.test{path}") == reason


def test_calendars_facets_and_folders_each_share_a_shape():
    groups = [
        ["/calendar/2020/1/", "/calendar/2031/12/"],
        ["/find?colour=red&size=1", "/find?size=9&colour=blue&colour=red"],
        ["/news/flood.html", "/news/harvest/"],
        ["/en/news/flood.html"],
    ]
    shapes = [{shape(f"http://a.test{path}") for path in group} for group in groups]
    assert [len(group) for group in shapes] == [1] * len(groups)
    assert len(set.union(*shapes)) == len(groups)
    assert shape("http://a1.test/") != shape("http://a2.test/")


@pytest.mark.parametrize(
    ("given_as", "site"),
    [
        ("https://a.github.io/x", "a.github.io"),
        ("www.a.wordpress.com", "a.wordpress.com"),
        ("http://en.mfa.gov.cn:8080/?u=http://b.test/", "mfa.gov.cn"),
        ("www.gov.cn", "www.gov.cn"),
        ("gov.cn", "gov.cn"),
        ("http://192.0.2.7:81/", "192.0.2.7"),
        ("http://[2001:db8::7]/", "[2001:db8::7]"),
        ("WWW.Shop.Test.", "shop.test"),
        ("www.例子.中国", "xn--fsqu00a.xn--fiqs8s"),
        ("localhost", "localhost"),
    ],
)
def test_site_is_the_registered_domain(given_as, site):
    assert site_of(given_as) == site


def test_sites_spread_evenly_over_buckets_by_a_fixed_hash():
    buckets = [bucket_of(f"site{number}.test", 4) for number in range(1000)]
    assert all(200 < buckets.count(bucket) < 300 for bucket in range(4))
    assert site_hash("") == 0x02CC5D05 >> 1  # XXH32's published value for no input.


PIECES = [
    *"/\\?&=#;.:@%[] \t\n\0",
    "..",
    "%2e",
    "//",
    "http://",
    "https:",
    "a.test",
    ";jsessionid=1",
    "utm_x=1",
    "中",
    "ក",
]
hrefs = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join)


@settings(derandomize=True, max_examples=800, deadline=None, database=None)
@given(hrefs, st.sampled_from([None, BASE]), st.sampled_from(["utf-8", "gb18030", "big5", "cp1252"]))
def test_cleaning_twice_equals_cleaning_once(href, base, encoding):
    url = clean(href, base, encoding)
    if url is not None:
        assert clean(url) == clean(url, "https://other.test/", encoding) == url
        assert url.isascii() and url.isprintable() and "#" not in url and len(url) <= MAX_URL_LENGTH
        assert -(2**63) <= identity(url) < 2**63
        assert shape(url).startswith(origin_of(url))
        assert site_of(url) in host_of(url)
        assert trap(url) != ""
