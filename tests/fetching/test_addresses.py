"""DNS, and the guard against private addresses."""

import errno

import pytest

from bicrawl_lib.fetch.request import Fetcher
from bicrawl_lib.fetch.responses import Kind
from fetching import PAGE, try_again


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


def test_only_http_is_fetched(tmp_path):
    assert Fetcher("bicrawl", "").get(tmp_path.as_uri()).reason == "bad url"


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
