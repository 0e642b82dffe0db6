"""What is sent, and how connections are shared and replaced."""

import gzip
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from server import Reply

from bicrawl_lib.fetch import adapter
from bicrawl_lib.fetch.request import Fetcher
from fetching import OK, PAGE


def test_pages_share_one_connection_whatever_their_status(site):
    fetcher = site.fetcher()
    url = site.web.add(f"{site.origin}/", gzip.compress(PAGE), headers={"Content-Encoding": "gzip"})
    first = fetcher.get(url)
    missing = fetcher.get(site.web.add(f"{site.origin}/gone", "Not here", 404))
    again = fetcher.get(url, {"If-None-Match": first.headers["etag"]})
    assert (first.status, first.body, first.format) == (200, PAGE, "html")
    assert (missing.status, again.status, fetcher.get(url).body) == (404, 304, PAGE)
    assert site.web.connections == 1
    assert site.web.log[0].headers["user-agent"] == "bicrawl/1"
    assert site.web.log[0].headers["host"] == site.origin.partition("//")[2]


def test_url_is_sent_exactly_as_spelled(site):
    url = f"{site.origin}//100%/%e4%b8%ad?a[]=1|2&q=%D6%D0"
    site.fetcher().get(url)
    assert site.web.urls == [url]


def test_reset_is_a_failure_to_retry(site):
    failure = site.get(lambda request: request.reset())
    assert (failure.reason, failure.permanent, len(site.web.log)) == ("connection failed", False, 1)


def test_idle_connection_closed_under_a_request_is_replaced(site):
    replies = iter(["first", None, "second"])
    fetcher, url = site.fetcher(), site.web.add(f"{site.origin}/", lambda request: next(replies))
    assert [fetcher.get(url).body, fetcher.get(url).body] == [b"first", b"second"]


def test_chunked_answers_share_a_connection(web):
    def chunked(request):
        request.send(OK + b"Transfer-Encoding: chunked\r\n\r\n3\r\n<p>\r\n2;x=y\r\nhi\r\n0\r\nTrailer: 1\r\n\r\n")
        request.socket.recv(4096)
        return "the second"

    with closing(Fetcher("bicrawl", web.proxy)) as fetcher:
        url = web.add("http://a.test/", chunked)
        assert [fetcher.get(url).body, fetcher.get(url).body] == [b"<p>hi", b"the second"]


def test_line_break_in_a_header_is_never_sent(web):
    assert Fetcher("bicrawl", web.proxy).get("http://a.test/", {"If-None-Match": "a\r\nX: b"}).reason
    assert not web.log


def test_neither_cookies_nor_netrc_are_sent(web, get, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password hunter2")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    get(PAGE, headers={"Set-Cookie": "a=1"})
    get(PAGE)
    assert set(web.log[1].headers) == {"host", "user-agent", "accept", "accept-encoding"}


def test_threads_get_their_own_answers(web):
    together = threading.Barrier(40, timeout=20)
    web.fallback = lambda request: Reply(request.url) if together.wait() >= 0 else None
    urls = [f"http://host{number}.test/" for number in range(200)]
    with closing(Fetcher("bicrawl", web.proxy)) as fetcher, ThreadPoolExecutor(40) as pool:
        assert [response.body.decode() for response in pool.map(fetcher.get, urls)] == urls
    assert web.connections == 40


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="counts open files in /proc")
def test_open_sockets_are_bounded_over_many_hosts(web, dns, monkeypatch):
    monkeypatch.setattr(adapter, "MAX_IDLE_CONNECTIONS", 5)
    dns.names = {f"host{number}.test": ["127.0.0.1"] for number in range(100)}
    web.fallback = lambda request: "hello"
    before = len(list(Path("/proc/self/fd").iterdir()))
    with closing(Fetcher("bicrawl", "", dns.names)) as fetcher:
        assert {fetcher.get(f"http://{host}:{web.port}/").status for host in dns.names} == {200}
        assert len(list(Path("/proc/self/fd").iterdir())) - before < 40


def test_url_that_breaks_connections_is_sent_twice_however_many_are_idle(web):
    together = threading.Barrier(5, timeout=20)
    web.fallback = lambda request: "hello" if together.wait() >= 0 else None
    url = web.add("http://a.test/bad", lambda request: None)
    with closing(Fetcher("bicrawl", web.proxy)) as fetcher, ThreadPoolExecutor(5) as pool:
        assert {response.status for response in pool.map(fetcher.get, ["http://a.test/"] * 5)} == {200}
        assert fetcher.get(url).reason == "connection failed"
    assert web.urls.count(url) == 2
