"""A crawl over HTTPS through tinyproxy, which asks for a password, to a site on loopback."""

import shutil

import pytest
from conftest import needs
from deployed import Command, environment, free_port, until
from server import Web
from stories import add_site, mirrored, pairs

CONFIGURATION = "Listen 127.0.0.1\nPort {port}\nBasicAuth dara secret\nLogLevel Connect\n"


@pytest.fixture
def tinyproxy(tmp_path):
    """Its address, and its log."""
    needs(shutil.which("tinyproxy"), "tinyproxy")
    port, file = free_port(), tmp_path / "tinyproxy.conf"
    file.write_text(CONFIGURATION.format(port=port))
    with Command(["-d", "-c", file], tmp_path / "tinyproxy.log", environment(), ["tinyproxy"]) as proxy:
        until(proxy.listening, "tinyproxy")
        yield f"127.0.0.1:{port}", proxy.log


@pytest.fixture
def site(home):
    with Web(tls=True) as site:
        add_site(site, site.origin + "/", mirrored(site.origin, range(4)))
        home.configure(f"[sites.'127.0.0.1']\nextra_ca = '{site.ca_file}'")
        yield site


@pytest.mark.parametrize("login", ["", "dara:wrong@"])
def test_a_refused_login_is_the_proxys_fault_and_the_crawl_goes_on_when_it_is_mended(home, site, tinyproxy, login):
    address, log = tinyproxy
    refused = home.cli("run", site.origin, "--proxy", f"http://{login}{address}", "--delay", 0, check=False)
    assert refused.returncode == 1 and "The proxy failed" in refused.stderr and "password" in refused.stderr
    assert "wrong" not in refused.stdout + refused.stderr
    assert not site.log and "unreachable" not in home.verdicts.values()

    home.configure(proxy=f"http://dara:secret@{address}").run()
    assert home.pairs == pairs(0, 1, 2, 3)
    assert log.read_text().count('Established connection to host "127.0.0.1"') == site.connections < len(site.log)
    assert not any("proxy-authorization" in visit.headers for visit in site.log)
