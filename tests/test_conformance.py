"""The public test files for URLs, suffixes, robots.txt and WARC, through bicrawl's own entry points."""

import json
import os
import re
from pathlib import Path

import pytest
from protego import Protego

from bicrawl_lib.crawl.archives.warc import Archive
from bicrawl_lib.fetch.domains import site_of
from bicrawl_lib.fetch.robots import Robots
from bicrawl_lib.fetch.urls import clean

FILES = Path(__file__).parents[2] / "shared" / "conformance"
pytestmark = pytest.mark.skipif(not FILES.exists() and not os.environ.get("CI"), reason="needs ../shared")


def test_urls_are_parsed_as_the_url_standard_says():
    cases = [case for case in json.loads((FILES / "url/urltestdata.json").read_bytes()) if isinstance(case, dict)]
    assert len(cases) > 800
    for case in cases:
        expected = None
        if case.get("protocol") in ("http:", "https:"):
            # On purpose without credentials, fragment, and a "?" that nothing follows.
            expected = f"{case['protocol']}//{case['host']}{case['pathname']}{case['search']}"
        assert clean(case["input"], case["base"]) == expected, case


def test_sites_are_the_registrable_domains_of_the_public_suffix_list():
    lines = (FILES / "psl/tests.txt").read_text(encoding="utf-8").splitlines()
    cases = [line.split() for line in lines if line and not line.startswith(("//", "null", "."))]
    assert len(cases) > 70
    for host, domain in cases:
        # On purpose in ASCII, and a host with no registrable domain is its own site.
        assert site_of(host) == (host if domain == "null" else domain).lower().encode("idna").decode()


def test_real_robots_files_are_obeyed_and_explained():
    forbidden = 0
    for path in sorted((FILES / "robots").iterdir()):
        text = path.read_bytes().decode("utf-8-sig", "replace")
        robots, reference = Robots(path.read_bytes()), Protego.parse(text)
        rules = re.findall(r"(?im)^(?:dis)?allow: *(/\S*)", text)
        urls = [clean(f"http://{path.name}{rule.replace('*', 'x').rstrip('$')}") for rule in ["/", *rules[:200]]]
        assert [robots.allows(url) for url in urls] == [reference.can_fetch(url, "bicrawl") for url in urls], path.name
        if url := next((url for url in urls if not robots.allows(url)), None):
            forbidden += 1
            assert robots.rule_for(url) in text
    assert forbidden > 20


@pytest.mark.parametrize("name", ["example.warc", "example.warc.gz", "example-iana.org-chunked.warc"])
def test_public_archives_give_their_one_page(name):
    [(response, date, _)] = Archive(FILES / "warc" / name).captures()
    assert (response.status, response.format, date.year) == (200, "html", 2017)
    assert response.body.lower().startswith(b"<!doctype html>") and response.body.endswith(b"</html>\n")
