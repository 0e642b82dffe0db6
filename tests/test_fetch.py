import base64
import errno
import gzip
import socket
import threading
import time
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import brotli
import pytest
import zstandard
from server import Reply, Web

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch import adapter, connections
from bicrawl_lib.fetch.request import Fetcher
from bicrawl_lib.fetch.responses import Failure, Kind, Response

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
PAGE = b"<html><p>" + b"A line of an ordinary page. " * 200
LIMIT = 100_000


@pytest.fixture(params=["direct", "direct https", "proxy", "proxy https"])
def site(request):
    """One site, by each of the four ways to reach it."""
    tls, proxied = "https" in request.param, "proxy" in request.param
    with Web(tls) as web:
        origin = f"{'https' if tls else 'http'}://site.test" if proxied else web.origin
        fetchers = []

        def fetcher(**options):
            cas = [web.ca_file] if tls else []
            fetchers.append(Fetcher("bicrawl/1", web.proxy * proxied, ["127.0.0.1"], cas, LIMIT, **options))
            return fetchers[-1]

        def get(*reply, any_type=False, deadline=20, **named):
            return fetcher(deadline=deadline).get(web.add(f"{origin}/page", *reply, **named), any_type=any_type)

        yield SimpleNamespace(web=web, origin=origin, fetcher=fetcher, get=get)
        for each in fetchers:
            each.close()


@pytest.fixture
def web():
    with Web() as web:
        yield web


@pytest.fixture
def get(web):
    with closing(Fetcher("bicrawl/1", web.proxy, max_bytes=LIMIT)) as fetcher:
        yield lambda *reply, **named: fetcher.get(web.add("http://site.test/a/page", *reply, **named))


@pytest.fixture
def dns(monkeypatch):
    """A resolver that knows only the names put in it, in a world where only 127.0.0.1 can be dialled."""
    state = SimpleNamespace(names={}, asked=[], dialled=[], error=ConnectionRefusedError)
    real_lookup, real_connect = socket.getaddrinfo, socket.create_connection

    def lookup(host, *args, **options):
        host = host.decode() if isinstance(host, bytes) else host
        if host == "127.0.0.1":
            return real_lookup(host, *args, **options)
        state.asked.append(host)
        if host not in state.names:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        addresses = state.names[host]() if callable(state.names[host]) else state.names[host]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, 0)) for address in addresses]

    def connect(address, *args):
        state.dialled.append(address[0])
        if address[0] != "127.0.0.1":
            raise state.error
        return real_connect(address, *args)

    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    monkeypatch.setattr(socket, "create_connection", connect)
    return state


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


@pytest.mark.parametrize(
    "handler",
    [
        pytest.param(lambda request: request.hang(), id="silence"),
        pytest.param(lambda request: request.drip(OK + b"X-Slow: "), id="headers"),
        pytest.param(lambda request: request.drip(OK + b"\r\n"), id="body"),
        pytest.param(lambda request: request.drip(b"", b"HTTP/1.1 100 Continue\r\n\r\n", 0.001), id="continue"),
    ],
)
def test_slow_server_is_cut_off_at_the_deadline(site, handler):
    start = time.monotonic()
    assert site.get(handler, deadline=0.2).reason == "timeout"
    assert time.monotonic() - start < 3


def test_silent_tls_handshake_is_cut_off_at_the_deadline():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fetcher = Fetcher("bicrawl", "", ["127.0.0.1"], deadline=0.3)
        assert fetcher.get(f"https://127.0.0.1:{listener.getsockname()[1]}/").reason == "timeout"


def test_endless_body_is_cut_off_at_the_size_limit(site):
    failure = site.get(lambda request: request.drip(OK + b"\r\n", b"x" * 65536, 0))
    assert (failure.reason, failure.permanent) == ("too large", True)


def test_declared_size_is_refused_unread(get):
    assert get(lambda request: request.drip(OK + b"Content-Length: 999999999\r\n\r\n")).reason == "too large"


def test_body_of_exactly_the_limit_is_kept(get):
    assert len(get(gzip.compress(b"x" * LIMIT), headers={"Content-Encoding": "gzip"}).body) == LIMIT


def test_gzip_bomb_costs_little_memory(get):
    bomb = gzip.compress(bytes(50_000_000))
    tracemalloc.start()
    failure = get(bomb, headers={"Content-Encoding": "gzip"})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert failure.reason == "too large"
    assert peak < 5_000_000


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        (OK + b"Content-Length: 500\r\n\r\n<p>Half", "truncated"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n7\r\n<p>Half\r\n", "truncated"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n70\r\n<p>Half", "truncated"),
        (OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(PAGE, mtime=0)[:-12], "truncated"),
        (OK + b"Content-Encoding: gzip\r\n\r\n\x1f\x8b\x08 but not gzip at all", "bad encoding"),
        (OK + b"Content-Encoding: br\r\n\r\n\xff\xff", "bad encoding"),
        (OK, "truncated"),
        (b"SSH-2.0-server\r\n", "connection failed"),
        (b"", "connection failed"),
    ],
    ids=range(9),
)
def test_broken_answer_is_a_failure_to_retry(site, sent, reason):
    failure = site.get(lambda request: request.send(sent))
    assert (failure.reason, failure.permanent) == (reason, False)


def test_reset_is_a_failure_to_retry(site):
    failure = site.get(lambda request: request.reset())
    assert (failure.reason, failure.permanent, len(site.web.log)) == ("connection failed", False, 1)


def test_idle_connection_closed_under_a_request_is_replaced(site):
    replies = iter(["first", None, "second"])
    fetcher, url = site.fetcher(), site.web.add(f"{site.origin}/", lambda request: next(replies))
    assert [fetcher.get(url).body, fetcher.get(url).body] == [b"first", b"second"]


PACKERS = {
    "zlib": ("deflate", zlib.compress),
    "raw deflate": ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    "gzip members": ("gzip", lambda body: gzip.compress(body[:900]) + gzip.compress(body[900:])),
    "brotli": ("br", lambda body: brotli.compress(body, quality=1)),
    "zstd frames": ("zstd", lambda body: zstandard.compress(body[:900]) + zstandard.compress(body[900:])),
    "two codings": ("deflate, GZIP", lambda body: gzip.compress(zlib.compress(body))),
    "header twice": ("gzip, gzip", gzip.compress),
}


@pytest.mark.parametrize("name", PACKERS)
def test_compressed_body_is_read_whole_or_not_at_all(get, name):
    encoding, pack = PACKERS[name]
    headers = {"Content-Encoding": encoding}
    assert get(pack(PAGE), headers=headers).body == PAGE
    assert get(pack(PAGE)[:-5], headers=headers).reason == "truncated"
    assert get(pack(bytes(20 * LIMIT)), headers=headers).reason == "too large"


def test_nonsense_encoding_and_bytes_after_gzip_are_ignored(get):
    assert get(PAGE, headers={"Content-Encoding": "utf-8"}).body == PAGE
    assert get(gzip.compress(PAGE) + b"<!-- cached -->", headers={"Content-Encoding": "gzip"}).body == PAGE


def test_chunked_answers_share_a_connection(web):
    def chunked(request):
        request.send(OK + b"Transfer-Encoding: chunked\r\n\r\n3\r\n<p>\r\n2;x=y\r\nhi\r\n0\r\nTrailer: 1\r\n\r\n")
        request.socket.recv(4096)
        return "the second"

    with closing(Fetcher("bicrawl", web.proxy)) as fetcher:
        url = web.add("http://a.test/", chunked)
        assert [fetcher.get(url).body, fetcher.get(url).body] == [b"<p>hi", b"the second"]


def test_negative_chunk_size_is_no_way_around_the_size_limit(get):
    assert get(lambda request: request.drip(OK + b"Transfer-Encoding: chunked\r\n\r\n-1\r\n")).reason == "truncated"


def test_endless_headers_are_cut_off(get):
    assert "headers" in get(lambda request: request.drip(OK, b"X-More: " + b"x" * 9000 + b"\r\n", 0)).detail


def test_line_break_in_a_header_is_never_sent(web):
    assert Fetcher("bicrawl", web.proxy).get("http://a.test/", {"If-None-Match": "a\r\nX: b"}).reason
    assert not web.log


def test_server_cannot_send_the_crawlers_own_headers(get):
    assert "x-bicrawl-rendered" not in get(PAGE, headers={"X-Bicrawl-Rendered": "1"}).headers


@pytest.mark.parametrize("cipher", ["AES256-GCM-SHA384", "ECDHE-RSA-AES128-SHA"])
def test_old_ciphers_are_spoken_and_the_certificate_still_checked(cipher):
    with Web(tls=True, ciphers=cipher) as web:
        url = web.add("/", lambda request: request.socket.cipher()[0])
        assert Fetcher("bicrawl", "", ["127.0.0.1"], [web.ca_file]).get(url).body == cipher.encode()
        assert Fetcher("bicrawl", "", ["127.0.0.1"]).get(url).reason == "bad certificate"


def test_video_is_dropped_on_its_headers_and_spoils_no_later_request(site):
    fetcher = site.fetcher()
    film = site.web.add(
        f"{site.origin}/a.html", lambda r: r.drip(b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n\r\n")
    )
    assert fetcher.get(film) == Failure("not a page", "video/mp4", permanent=True)
    assert fetcher.get(site.web.add(f"{site.origin}/b", PAGE)).body == PAGE


@pytest.mark.parametrize("label", [None, "application/octet-stream"])
def test_vague_type_is_judged_by_its_first_bytes(get, label):
    headers = {"Content-Type": label}
    assert get(PAGE, headers=headers).format == "html"
    assert get(b"%PDF-1.4 ...", headers=headers).format == "pdf"
    assert get(b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml", headers=headers).format == "docx"
    assert get(b"PK\x03\x04" + bytes(26) + b"photos/1.jpg", headers=headers).reason == "not a page"


def test_any_type_keeps_robots_txt(site):
    assert site.get("Disallow:", headers={"Content-Type": "text/plain"}, any_type=True).body == b"Disallow:"


def test_status_survives_a_broken_error_page(get):
    response = get(lambda request: request.send(b"HTTP/1.1 429 No\r\nRetry-After: 7\r\nContent-Length: 99\r\n\r\nx"))
    assert (response.status, response.retry_after) == (429, 7)


@pytest.mark.parametrize(
    ("header", "location"),
    [
        ("../b?utm_source=x#top", "http://site.test/b"),
        ("/全/你", "http://site.test/%E5%85%A8/%E4%BD%A0"),
        ("http://例子.test/", "http://xn--fsqu00a.test/"),
        ("/?q=\udcd6\udcd0", "http://site.test/?q=%D6%D0"),
        ("http://[broken", None),
        ("file:///notes.txt", None),
        (None, None),
    ],
)
def test_redirect_is_reported_and_not_followed(web, get, header, location):
    response = get("", 302, {"Location": header})
    assert (response.status, response.location, len(web.log)) == (302, location, 1)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        ("Wed, 21 Oct 2015 07:30:00 GMT", 120),
        ("Wed, 21 Oct 2015 07:00:00 GMT", 0),
        ("soon", None),
        ("-5", None),
        ("nan", None),
        ("Wed, 21 Oct 99999999999 07:30:00 GMT", None),
    ],
)
def test_retry_after_is_read_in_either_form(value, seconds):
    headers = {"retry-after": value, "date": "Wed, 21 Oct 2015 07:28:00 GMT"}
    assert Response("http://a.test/", 503, headers, b"").retry_after == seconds


def test_headers_are_fit_to_store_and_repeats_are_joined(get):
    head = OK + b"ETag: a\xff\0\r\nX-Robots-Tag: noindex\r\nX-Robots-Tag: nofollow\r\nContent-Type: x/y\r\n\r\n"
    headers = get(lambda request: request.send(head)).headers
    assert headers == {"content-type": "text/html", "etag": "a\xff", "x-robots-tag": "noindex, nofollow"}


def test_malformed_header_line_hides_no_later_header(get):
    head = b"HTTP/1.1 200 OK\r\nPowered By : x\r\nstray words\r\nContent-Type: text/html\r\nContent-Length: 2\r\n\r\nhi"
    assert get(lambda request: request.drip(head)).body == b"hi"


def test_certificate_from_an_unknown_authority_is_refused():
    with Web(tls=True) as web:
        assert Fetcher("bicrawl", "", ["127.0.0.1"]).get(web.add("/", PAGE)).reason == "bad certificate"
        assert Fetcher("bicrawl", web.proxy).get("https://site.test/").reason == "bad certificate"
        assert not web.log


def test_certificate_for_another_host_is_refused():
    with Web(tls=True) as web:
        # No name is sent for an address, so the server shows the certificate of 127.0.0.1.
        fetcher = Fetcher("bicrawl", web.proxy, ["127.0.0.2"], [web.ca_file])
        assert fetcher.get("https://127.0.0.2/").reason == "bad certificate"


def test_unreadable_ca_file_is_reported_at_once(tmp_path):
    with pytest.raises(BicrawlError, match=r"none\.pem"):
        Fetcher("bicrawl", "", extra_cas=[tmp_path / "none.pem"])


def test_unknown_name_is_a_dns_failure(dns):
    failure = Fetcher("bicrawl", "").get("http://nowhere.test/")
    assert (failure.reason, failure.permanent) == ("dns failure", False)


def test_name_is_resolved_once_and_each_address_is_tried(web, dns):
    dns.names["two.test"] = ["127.0.0.9", "127.0.0.1"]
    url = web.add(f"http://two.test:{web.port}/", PAGE, headers={"Connection": "close"})
    fetcher = Fetcher("bicrawl", "", ["two.test"])
    assert [fetcher.get(url).status for _ in range(3)] == [200] * 3
    assert dns.asked == ["two.test"]


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.0.0.7",
        "192.168.1.1",
        "169.254.7.7",
        "100.64.0.1",
        "0.0.0.0",
        "::1",
        "fe80::7",
        "fd00::7",
        "::ffff:10.0.0.7",
        "64:ff9b::a00:7",
        "2002:a00:7::",
        "224.0.0.7",
    ],
)
def test_name_that_resolves_to_a_private_address_is_never_dialled(web, dns, address):
    dns.names["inside.test"] = [address]
    failure = Fetcher("bicrawl", "").get(f"http://inside.test:{web.port}/")
    assert (failure.reason, failure.permanent, dns.dialled) == ("private address", True, [])


def test_private_address_beside_a_public_one_is_skipped(web, dns):
    dns.names["mixed.test"] = ["127.0.0.1", "93.184.0.7"]
    assert Fetcher("bicrawl", "").get(f"http://mixed.test:{web.port}/").reason == "connection failed"
    assert dns.dialled == ["93.184.0.7"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "app.localhost.", "[::1]"])
@pytest.mark.parametrize("proxied", [False, True])
def test_literal_private_host_is_refused_even_behind_a_proxy(web, dns, host, proxied):
    assert Fetcher("bicrawl", web.proxy * proxied).get(f"http://{host}:{web.port}/").reason == "private address"
    assert not web.connections


def test_proxy_needs_no_local_dns(get, dns):
    assert (get(PAGE).status, dns.asked) == (200, [])


def test_only_http_is_fetched(tmp_path):
    assert Fetcher("bicrawl", "").get(tmp_path.as_uri()).reason == "bad url"


def test_proxy_variables_are_read_once_and_no_proxy_is_guarded(web, dns, monkeypatch):
    monkeypatch.setenv("http_proxy", web.proxy)
    monkeypatch.setenv("no_proxy", "near.test")
    fetcher = Fetcher("bicrawl")
    monkeypatch.delenv("http_proxy")
    dns.names["www.near.test"] = ["127.0.0.1"]
    assert fetcher.get(web.add("http://far.test/", PAGE)).status == 200
    assert fetcher.get(f"http://www.near.test:{web.port}/").reason == "private address"


def test_neither_cookies_nor_netrc_are_sent(web, get, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password hunter2")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    get(PAGE, headers={"Set-Cookie": "a=1"})
    get(PAGE)
    assert set(web.log[1].headers) == {"host", "user-agent", "accept", "accept-encoding"}


def test_proxy_password_reaches_only_the_proxy():
    with Web(tls=True) as web:
        fetcher = Fetcher("bicrawl", web.proxy.replace("//", "//me:hunter2@"), extra_cas=[web.ca_file])
        assert [fetcher.get(web.add(f"{scheme}://a.test/", PAGE)).status for scheme in ("http", "https")] == [200, 200]
        forwarded, tunnelled = web.log
        assert forwarded.headers["proxy-authorization"] == web.tunnels[0].headers["proxy-authorization"]
        assert "proxy-authorization" not in tunnelled.headers


def test_proxy_password_is_in_no_message(dns):
    fetcher = Fetcher("bicrawl", "http://me:hunter2@proxy.test:3128")
    for failure in (fetcher.get("http://a.test/"), fetcher.get("https://a.test/")):
        assert failure.reason == "proxy failed"
        assert "hunter2" not in repr(failure)
    for proxy in ("socks5://me:hunter2@proxy.test", "http://me:hunter2/@proxy.test", "http://me:hunter2@"):
        with pytest.raises(BicrawlError) as caught:
            Fetcher("bicrawl", proxy)
        assert "hunter2" not in str(caught.value)


def test_proxy_that_speaks_tls_is_used():
    with Web(tls=True) as web:
        fetcher = Fetcher("bicrawl", web.origin, extra_cas=[web.ca_file])
        assert fetcher.get(web.add("http://a.test/", PAGE)).body == PAGE
        assert [fetcher.get(web.add("https://a.test/", PAGE)).body for _ in range(2)] == [PAGE] * 2


def test_refused_tunnel_is_the_sites_failure(web):
    assert Fetcher("bicrawl", web.proxy).get("https://down.test/").reason == "connection failed"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_proxy_that_wants_a_password_is_named(web, scheme):
    web.proxy_status = 407
    failure = Fetcher("bicrawl", web.proxy).get(f"{scheme}://a.test/")
    assert (failure.kind, failure.ours, failure.permanent) == (Kind.PROXY, True, False)
    assert f"127.0.0.1:{web.port}" in failure.detail and "407" in failure.detail


def test_status_407_without_a_proxy_is_the_sites(web):
    assert Fetcher("bicrawl", "", ["127.0.0.1"]).get(web.add("/", "", 407)).status == 407


def test_proxy_that_dies_under_a_request_is_not_taken_for_the_site():
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        fetcher = Fetcher("bicrawl", f"127.0.0.1:{listener.getsockname()[1]}")
        answer = pool.submit(fetcher.get, "http://a.test/")
        with listener.accept()[0] as sock:
            sock.recv(4096)
            sock.sendall(OK + b"Content-Length: 500\r\n\r\n<p>Half")
            listener.close()
        assert answer.result().kind == Kind.PROXY


def test_port_that_is_forwarded_to_a_dead_proxy_is_the_proxys_failure(monkeypatch):
    monkeypatch.setattr(connections, "PROXY_CLOSE_SECONDS", 20)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        answer = pool.submit(Fetcher("bicrawl", f"127.0.0.1:{listener.getsockname()[1]}").get, "http://a.test/")
        for _ in range(2):
            listener.accept()[0].close()
        assert answer.result().kind == Kind.PROXY


def try_again():
    raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")


def test_silent_dns_is_the_networks_failure_unless_other_names_resolve(web, dns):
    dns.names = {"good.test": ["127.0.0.1"], "lame.test": try_again}
    fetcher = Fetcher("bicrawl", "", dns.names)
    assert fetcher.get("http://lame.test/").kind == Kind.NETWORK
    assert fetcher.get(web.add(f"http://good.test:{web.port}/", PAGE)).status == 200
    assert fetcher.get("http://lame.test/").kind == Kind.NO_SERVER
    dns.names["good.test"] = try_again
    assert fetcher.get("http://lame.test/").kind == Kind.NETWORK


@pytest.mark.parametrize(("address", "kind"), [("192.0.2.7", Kind.NETWORK), ("2001:db8::7", Kind.NO_SERVER)])
def test_no_route_is_the_networks_failure_unless_only_ipv6_is_missing(dns, address, kind):
    dns.names["far.test"], dns.error = [address], OSError(errno.ENETUNREACH, "Network is unreachable")
    assert Fetcher("bicrawl", "", dns.names).get("http://far.test/").kind == kind


def test_deadline_covers_dns(dns):
    answered = threading.Event()
    dns.names["slow.test"] = lambda: answered.wait(60) and try_again()
    assert Fetcher("bicrawl", "", deadline=0.1).get("http://slow.test/").kind == Kind.TIMEOUT
    answered.set()


def test_request_under_way_is_given_up_when_its_url_is_stopped(site):
    stopped = set()
    fetcher = site.fetcher(deadline=600, stopped=stopped.__contains__)
    url = site.web.add(f"{site.origin}/", lambda request: stopped.add(url) or request.hang())
    assert [fetcher.get(url).kind, fetcher.get(url).kind] == [Kind.STOPPED] * 2
    assert site.web.urls == [url]
    assert fetcher.get(site.web.add(f"{site.origin}/other", PAGE)).body == PAGE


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


@pytest.mark.parametrize("proxied", [False, True], ids=["handshake", "tunnel"])
def test_connection_that_is_being_made_is_given_up_when_stopped(proxied):
    stop = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        fetcher = Fetcher("bicrawl", address * proxied, ["127.0.0.1"], deadline=600, stopped=lambda url: stop.is_set())
        answer = pool.submit(fetcher.get, f"https://{address}/")
        with listener.accept()[0] as sock:
            sock.recv(4096)
            stop.set()
            assert answer.result(20).kind == Kind.STOPPED


@pytest.mark.parametrize(
    ("sent", "status", "body"),
    [
        (b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + OK + b"Content-Length: 2\r\n\r\nhi", 200, b"hi"),
        (OK + b"X-More: y\r\n" * 120 + b"Content-Length: 2\r\n\r\nhi", 200, b"hi"),
        (b"\r\n" + OK + b"Content-Length: 2\r\nContent-Length: 3\r\n\r\nhi", 200, b"hi"),
        (OK + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n", 200, b"hi"),
        (b"HTTP/1.1 304 Not Modified\r\nTransfer-Encoding: chunked\r\n\r\n", 304, b""),
        (b"HTTP/1.1 404 Not Found\r\n\r\n", 404, b""),
    ],
    ids=["early hints", "120 headers", "two lengths", "length and chunks", "304 in chunks", "endless error page"],
)
def test_odd_head_is_read_without_a_wait_or_a_warning(web, caplog, sent, status, body):
    url = web.add("http://a.test/", lambda request: request.send(sent) or request.hang())
    with ThreadPoolExecutor() as pool:
        response = pool.submit(Fetcher("bicrawl", web.proxy, deadline=30).get, url).result(20)
    assert (response.status, response.body, caplog.messages) == (status, body, [])


@pytest.mark.parametrize(("login", "sent"), [("me:密%40\\%ff", "me:密@\\".encode() + b"\xff"), ("token", b"token:")])
def test_proxy_login_is_sent_byte_for_byte(web, login, sent):
    Fetcher("bicrawl", web.proxy.replace("//", f"//{login}@")).get("http://a.test/")
    assert web.log[0].headers["proxy-authorization"] == f"Basic {base64.b64encode(sent).decode()}"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_proxy_with_a_bad_certificate_is_the_proxys_failure(scheme):
    with Web(tls=True) as web:
        assert Fetcher("bicrawl", web.origin).get(f"{scheme}://a.test/").kind == Kind.PROXY
        assert not web.log and not web.tunnels


def test_a_distant_server_is_waited_for_at_each_step(site, monkeypatch):
    def slowly(step):
        return lambda *args, **options: time.sleep(0.3) or step(*args, **options)

    monkeypatch.setattr(connections, "dial", slowly(connections.dial))
    monkeypatch.setattr(site.web, "_context", slowly(site.web._context))
    assert site.get(slowly(lambda request: PAGE)).body == PAGE
