"""A request ends at its deadline, or when it is stopped."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bicrawl_lib.fetch import connections
from bicrawl_lib.fetch.request import Fetcher
from bicrawl_lib.fetch.responses import Kind
from fetching import OK, PAGE, try_again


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


def test_a_distant_server_is_waited_for_at_each_step(site, monkeypatch):
    def slowly(step):
        return lambda *args, **options: time.sleep(0.3) or step(*args, **options)

    monkeypatch.setattr(connections, "dial", slowly(connections.dial))
    monkeypatch.setattr(site.web, "_context", slowly(site.web._context))
    assert site.get(slowly(lambda request: PAGE)).body == PAGE
