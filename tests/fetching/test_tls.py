"""Certificates and ciphers."""

import pytest
from server import Web

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.request import Fetcher
from fetching import PAGE


@pytest.mark.parametrize("cipher", ["AES256-GCM-SHA384", "ECDHE-RSA-AES128-SHA"])
def test_old_ciphers_are_spoken_and_the_certificate_still_checked(cipher):
    with Web(tls=True, ciphers=cipher) as web:
        url = web.add("/", lambda request: request.socket.cipher()[0])
        assert Fetcher("bicrawl", "", ["127.0.0.1"], [web.ca_file]).get(url).body == cipher.encode()
        assert Fetcher("bicrawl", "", ["127.0.0.1"]).get(url).reason == "bad certificate"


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
