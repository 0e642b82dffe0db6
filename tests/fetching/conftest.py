"""A site, a fetcher and a resolver, all on loopback."""

import socket
from contextlib import closing
from types import SimpleNamespace

import pytest
from server import Web

from bicrawl_lib.fetch.request import Fetcher
from fetching import LIMIT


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
