"""Bodies: their size, compression and type."""

import gzip
import tracemalloc
import zlib

import brotli
import pytest
import zstandard

from bicrawl_lib.fetch.responses import Failure
from fetching import LIMIT, OK, PAGE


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


def test_negative_chunk_size_is_no_way_around_the_size_limit(get):
    assert get(lambda request: request.drip(OK + b"Transfer-Encoding: chunked\r\n\r\n-1\r\n")).reason == "truncated"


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
