"""Requests through a proxy, and whose failure it is when they fail."""

import base64
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from server import Web

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch import connections
from bicrawl_lib.fetch.request import Fetcher
from bicrawl_lib.fetch.responses import Kind
from fetching import OK, PAGE


def test_proxy_needs_no_local_dns(get, dns):
    assert (get(PAGE).status, dns.asked) == (200, [])


def test_proxy_variables_are_read_once_and_no_proxy_is_guarded(web, dns, monkeypatch):
    monkeypatch.setenv("http_proxy", web.proxy)
    monkeypatch.setenv("no_proxy", "near.test")
    fetcher = Fetcher("bicrawl")
    monkeypatch.delenv("http_proxy")
    dns.names["www.near.test"] = ["127.0.0.1"]
    assert fetcher.get(web.add("http://far.test/", PAGE)).status == 200
    assert fetcher.get(f"http://www.near.test:{web.port}/").reason == "private address"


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


@pytest.mark.parametrize(("login", "sent"), [("me:密%40\\%ff", "me:密@\\".encode() + b"\xff"), ("token", b"token:")])
def test_proxy_login_is_sent_byte_for_byte(web, login, sent):
    Fetcher("bicrawl", web.proxy.replace("//", f"//{login}@")).get("http://a.test/")
    assert web.log[0].headers["proxy-authorization"] == f"Basic {base64.b64encode(sent).decode()}"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_proxy_with_a_bad_certificate_is_the_proxys_failure(scheme):
    with Web(tls=True) as web:
        assert Fetcher("bicrawl", web.origin).get(f"{scheme}://a.test/").kind == Kind.PROXY
        assert not web.log and not web.tunnels
