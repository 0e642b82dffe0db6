import gzip
from datetime import UTC, datetime

import pytest

from bicrawl_lib.fetch import sitemaps
from bicrawl_lib.fetch.sitemaps import Entry, parse_sitemap

URL = "http://a.test/sitemap.xml"
OPEN = '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xhtml="http://www.w3.org/1999/xhtml">'


def paths(body):
    entries = parse_sitemap(body if isinstance(body, bytes) else body.encode(), URL).entries
    return [entry.url.removeprefix("http://a.test") for entry in entries]


def numbered(count):
    return (OPEN + "".join(f"<url><loc>/{number}</loc></url>" for number in range(count)) + "</urlset>").encode()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_entries_carry_dates_and_alternates(pack):
    xml = f"""\ufeff\n<?xml version="1.0"?>{OPEN}
        <url><image:image><image:loc>/photo.jpg</image:loc></image:image>
          <loc> http://a.test/中 </loc><lastmod>2024-05-01T08:00:00+08:00</lastmod>
          <xhtml:link rel="alternate" hreflang="en-GB" href="/en?a=1&amp;b=2"/></url>
        <url><loc>/b</loc><lastmod>2024-05-02</lastmod></url>
        <url><loc>/c</loc><lastmod>yesterday</lastmod></url></urlset>"""
    assert parse_sitemap(pack(xml.encode()), URL).entries == [
        Entry("http://a.test/%E4%B8%AD", datetime(2024, 5, 1, tzinfo=UTC), {"en-gb": "http://a.test/en?a=1&b=2"}),
        Entry("http://a.test/b", datetime(2024, 5, 2, tzinfo=UTC)),
        Entry("http://a.test/c"),
    ]


def test_index_lists_sitemaps():
    index = parse_sitemap(b"<sitemapindex><sitemap><loc>/1.xml.gz</loc></sitemap></sitemapindex>", URL)
    assert (index.entries, index.sitemaps) == ([], ["http://a.test/1.xml.gz"])


def test_plain_text_lists_a_url_on_each_line():
    assert paths("\ufeffhttp://a.test/1\r\n\r\nnot a URL\r\nhttp://a.test/2") == ["/1", "/2"]


def test_error_page_lists_nothing():
    assert paths("<html>\nhttp://a.test/1\n</html>") == paths("") == paths(b"\x1f\x8bbroken") == []


def test_malformed_file_is_used_as_far_as_it_is_sound():
    xml = f"""{OPEN}<url><loc>/?a=1&b=2&amp;c=3</loc><url><loc><![CDATA[/?d=1&e=2]]></loc></url>
        <url><title>\x01&nbsp;</b></title><loc>/f?g&amp;h</loc></url><url><loc>/cut-sho"""
    assert paths(xml) == ["/?a=1&b=2&c=3", "/?d=1&e=2", "/f?g&h"]


def test_truncated_gzip_gives_its_whole_entries():
    packed = gzip.compress(numbered(3000))
    found = paths(packed[: len(packed) // 2])
    assert len(found) > 1000
    assert found == [f"/{number}" for number in range(len(found))]


def test_no_entity_is_resolved(tmp_path):
    (tmp_path / "private").write_text("private")
    dtd = f'<!DOCTYPE urlset [<!ENTITY file SYSTEM "{(tmp_path / "private").as_uri()}"><!ENTITY word "word">]>'
    urls = "".join(f"<url><loc>/{path}</loc></url>" for path in ("&file;", "&word;", "plain"))
    assert paths(f"{dtd}{OPEN}{urls}</urlset>") == ["/plain"]


def test_size_and_count_are_bounded(monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_SITEMAP_URLS", 100)
    assert len(paths(numbered(500))) == 100
    monkeypatch.setattr(sitemaps, "MAX_SITEMAP_BYTES", 1000)
    assert 20 < len(paths(gzip.compress(numbered(500)))) < 40


@pytest.mark.parametrize(
    "feed",
    [
        """<rss><channel><link>/</link><image><url>/logo.png</url><link>/</link></image>
        <item><link>/1</link><pubDate>Wed, 01 May 2024 08:00:00 +0800</pubDate></item></channel></rss>""",
        """<feed xmlns="http://www.w3.org/2005/Atom"><link href="/"/><updated>2025-01-01</updated>
        <entry><link rel="edit" href="/e"/><link href="/1"/><updated>2024-05-01T00:00:00Z</updated></entry></feed>""",
    ],
    ids=["rss", "atom"],
)
def test_feed_lists_its_entries(feed):
    assert parse_sitemap(feed.encode(), URL).entries == [Entry("http://a.test/1", datetime(2024, 5, 1, tzinfo=UTC))]


def test_all_members_of_a_gzip_file_are_read():
    xml = numbered(9000)
    assert len(paths(gzip.compress(xml[:500]) + gzip.compress(xml[500:]))) == 9000
