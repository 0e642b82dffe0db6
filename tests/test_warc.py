import gzip
import io
import random
import shutil
import subprocess
from datetime import UTC, datetime

import brotli
import pytest
import zstandard
from server import Web
from warcio.archiveiterator import ArchiveIterator

from bicrawl_lib.crawl.archives.warc import Archive, write_warc
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.bodies import MAX_BYTES
from bicrawl_lib.fetch.responses import Response

DATE = datetime(2024, 5, 1, 12, tzinfo=UTC)
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
PAGE = "<p>一页普通的文字。</p>".encode()


def record(block, url="http://a.test/", kind="response", extra="", date="2024-05-01T12:00:00Z"):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: {date}\r\n{extra}"
    return f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "a.warc").write_bytes(data)
        archive = Archive(tmp_path / "a.warc")
        return list(archive.captures()), archive

    return read


def bodies(captures):
    return [capture.response.body for capture in captures]


@pytest.mark.parametrize("compress", [False, True])
def test_written_archive_reads_back_and_satisfies_warcio(tmp_path, compress):
    page = Response("http://a.test/", 200, {"content-type": "text/html", "content-encoding": "gzip"}, PAGE)
    moved = Response("http://a.test/old", 301, {"location": "/中".encode().decode("latin-1")}, b"")
    path = tmp_path / "out.warc"
    with path.open("wb") as out:
        write_warc(out, [(page, DATE), (moved, DATE)], compress)
    assert [(c.response.url, c.response.body, c.date) for c in Archive(path).captures()] == [(page.url, PAGE, DATE)]
    records = ArchiveIterator(io.BytesIO(path.read_bytes()), check_digests="raise")
    assert [each.content_stream().read() for each in records][1:] == [PAGE, b""]


@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
def test_archive_made_by_wget_is_read(tmp_path):
    with Web() as web:
        urls = [
            web.add("/old", "", 301, {"Location": "/new"}),
            web.add("/x.png", "x", 200, {"Content-Type": "image/png"}),
        ]
        web.add("/new", gzip.compress(PAGE), headers={"Content-Encoding": "gzip"})
        subprocess.run(["wget", "-q", "--no-proxy", "--warc-file=a", *urls], cwd=tmp_path, check=True, timeout=30)
    archive = Archive(tmp_path / "a.warc.gz")
    assert [(c.response.url, c.response.body) for c in archive.captures()] == [(f"{web.origin}/new", PAGE)]
    assert (archive.passed_over["status 301"], archive.passed_over["not a page"], archive.damage) == (1, 1, None)


def test_bodies_are_decoded_however_they_were_stored(read):
    packed = gzip.compress(PAGE)
    both = OK + b"Transfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n\r\n"
    blocks = [
        both + b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed),
        both + PAGE,
        OK + b"X-Crawler-Content-Encoding: gzip\r\n\r\n" + PAGE,
        b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"\r\n" + PAGE,
        OK + b"Content-Encoding: br\r\n\r\n" + brotli.compress(PAGE),
        OK + b"Content-Encoding: br\r\n\r\n" + PAGE,
        OK + b"Content-Encoding:\r\n zstd\r\n\r\n" + zstandard.compress(PAGE),
    ]
    records = [record(block, "<http://a.test/>") for block in blocks]
    records.append(record(PAGE, kind="resource", extra="Content-Type: text/html\r\n"))
    captures, archive = read(gzip.compress(b"".join(records)))
    assert [(c.response.url, c.response.body) for c in captures] == [("http://a.test/", PAGE)] * len(records)
    assert not archive.passed_over


def test_date_may_have_any_precision_but_not_lie_ahead(read):
    dates = ["2024", "2024-05", "2024-05-01", "2024-05-01T14:00+02:00", "20240501120000", "2999-01-01T00:00:00Z"]
    captures, _ = read(b"".join(record(OK + b"\r\n" + PAGE, date=date) for date in dates))
    *past, future = (capture.date for capture in captures)
    assert past == [DATE.replace(month=1, hour=0), DATE.replace(hour=0), DATE.replace(hour=0), DATE, DATE]
    assert future <= datetime.now(UTC)


def test_records_without_a_whole_page_are_counted_by_reason(read):
    records = [
        ("not a web address", record(b"a.test. 60 IN A 192.0.2.7", "dns:a.test")),
        ("request record", record(b"GET / HTTP/1.1\r\n\r\n", kind="request")),
        ("revisit record", record(OK + b"\r\n", kind="revisit")),
        ("extracted text (WET)", record(b"Plain words", kind="conversion")),
        ("truncated", record(OK + b"\r\n<p>Half", extra="WARC-Truncated: length\r\n")),
        ("truncated", record(OK + b"Content-Length: 99\r\n\r\n<p>Half")),
        ("truncated", record(OK + b"Transfer-Encoding: chunked\r\n\r\n7\r\n<p>Half\r\n")),
        ("too large", record(OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(bytes(MAX_BYTES + 1), 1))),
        ("too large", record(OK + b"\r\n" + bytes(2 * MAX_BYTES))),
        ("not a page", record(b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n\r\nfilm")),
        ("not HTTP", record(b"not HTTP")),
        ("status 404", record(b"HTTP/1.1 404 Not Found\r\n\r\n")),
        ("bad date", record(OK + b"\r\n" + PAGE, date="May")),
    ]
    captures, archive = read(b"".join(data for _, data in records) + record(OK + b"\r\n" + PAGE))
    assert (bodies(captures), archive.damage) == ([PAGE], None)
    assert sorted(archive.passed_over.elements()) == sorted(reason for reason, _ in records)


def in_blocks(records):
    """As bgzip does: members of one size, wherever the records end."""
    whole = b"".join(records)
    return b"".join(gzip.compress(whole[at : at + 999]) for at in range(0, len(whole), 999))


PACKINGS = {
    "plain": b"".join,
    "by record": lambda records: b"".join(map(gzip.compress, records)),
    "whole": lambda records: gzip.compress(b"".join(records)),
    "in blocks": in_blocks,
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_page_can_be_read_again_from_its_place(read, packing):
    chance = random.Random(1)
    pages = [b"<p>" + chance.randbytes(chance.choice([9, 900, 40_000])).hex().encode() for _ in range(12)]
    captures, archive = read(PACKINGS[packing]([record(OK + b"\r\n" + page) for page in pages]))
    assert (bodies(captures), archive.damage) == (pages, None)
    for capture in captures:
        assert list(archive.captures([capture.place])) == [c for c in captures if c.place == capture.place]


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("surplus", [-300, -5, -4, -3, -1, 3])
def test_record_of_the_wrong_length_loses_only_itself(read, packing, surplus):
    good = record(OK + b"\r\n" + PAGE)
    bad = record(OK + b"\r\n" + b"x" * 400).replace(b"x" * 400, b"x" * (400 + surplus))
    captures, archive = read(PACKINGS[packing]([good, bad, good, good]))
    assert (bodies(captures), archive.passed_over) == ([PAGE] * 3, {"damaged record": 1})
    assert "in record 2" in archive.damage


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_file_cut_anywhere_keeps_its_good_records_and_says_where(read, pack):
    one = pack(record(OK + b"\r\n" + PAGE))
    for cut in range(1, len(one) - 4):
        captures, archive = read(one + one + one[:cut])
        assert bodies(captures) == [PAGE, PAGE]
        assert f"is cut off in record 3, at byte {2 * len(one)}." in archive.damage


def test_damaged_gzip_member_loses_only_its_record(read):
    good = gzip.compress(record(OK + b"\r\n" + PAGE), compresslevel=0)
    for bad in (good.replace(b"<p>", b"<b>"), good[:-3], good[:40], b"junk", good[:10] + good[20:]):
        captures, archive = read(good + bad + good + good + bytes(512))
        assert (bodies(captures), archive.passed_over) == ([PAGE] * 3, {"damaged record": 1})
        assert "is damaged" in archive.damage and "record 2" in archive.damage


def test_other_files_are_refused_by_name(read, tmp_path):
    for data in (b"<html>", b"", gzip.compress(b"words")):
        with pytest.raises(BicrawlError, match=r"a\.warc is not a WARC file"):
            read(data)
    with pytest.raises(BicrawlError, match=r"none\.warc"):
        list(Archive(tmp_path / "none.warc").captures())


@pytest.mark.parametrize("packing", ["plain", "by record"])
def test_damage_anywhere_spares_the_records_that_it_does_not_touch(read, packing):
    chance, pages = random.Random(1), [b"<p>Page %d" % number for number in range(6)]
    packed = [PACKINGS[packing]([record(OK + b"\r\n" + page)]) for page in pages]
    for _ in range(300):
        at, junk = chance.randrange(len(packed[2])), chance.randbytes(chance.randrange(4))
        damaged = packed[2][:at] + junk + packed[2][at + chance.randrange(9) :]
        captures, _ = read(b"".join([*packed[:2], damaged, *packed[3:]]))
        assert set(bodies(captures)) >= {*pages[:2], *pages[3:]}, damaged
