import gzip
import io
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from server import Web
from warcio.archiveiterator import ArchiveIterator

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.web.fetch import MAX_BYTES, Response
from bicrawl_lib.web.warc import read_warc, write_warc

DATE = datetime(2024, 5, 1, 12, tzinfo=UTC)
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
PAGE = "<p>一页普通的文字。</p>".encode()


def record(block, url="http://a.test/", kind="response", extra=""):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2024-05-01T12:00:00Z\r\n{extra}"
    return f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "a.warc").write_bytes(data)
        responses = []
        try:
            responses.extend(response for response, _ in read_warc(tmp_path / "a.warc"))
        except BicrawlError as error:
            return responses, str(error)
        return responses, None

    return read


@pytest.mark.parametrize("compress", [False, True])
def test_written_archive_reads_back_and_satisfies_warcio(tmp_path, compress):
    page = Response("http://a.test/", 200, {"content-type": "text/html", "content-encoding": "gzip"}, PAGE)
    moved = Response("http://a.test/old", 301, {"location": "/中".encode().decode("latin-1")}, b"")
    path = tmp_path / "out.warc"
    with path.open("wb") as out:
        write_warc(out, [(page, DATE), (moved, DATE)], compress)
    assert [(response.url, response.body, response.location, date) for response, date in read_warc(path)] == [
        (page.url, PAGE, None, DATE),
        (moved.url, b"", "http://a.test/%E4%B8%AD", DATE),
    ]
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
    found = [(response.url, response.body) for response, _ in read_warc(tmp_path / "a.warc.gz")]
    assert found == [(f"{web.origin}/old", b""), (f"{web.origin}/new", PAGE)]


def test_bodies_are_decoded_however_they_were_stored(read):
    packed = gzip.compress(PAGE)
    both = OK + b"Transfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n\r\n"
    blocks = [
        both + b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed),
        both + PAGE,
        OK + b"X-Crawler-Content-Encoding: gzip\r\n\r\n" + PAGE,
        b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"\r\n" + PAGE,
    ]
    responses, error = read(gzip.compress(b"".join(record(block, "<http://a.test/>") for block in blocks)))
    assert ([(response.url, response.body) for response in responses], error) == ([("http://a.test/", PAGE)] * 4, None)


def test_records_without_a_whole_page_are_passed_over(read):
    records = [
        record(b"a.test. 60 IN A 192.0.2.7", "dns:a.test"),
        record(b"GET / HTTP/1.1\r\n\r\n", kind="request"),
        record(OK + b"\r\n", kind="revisit"),
        record(OK + b"\r\n<p>Half", extra="WARC-Truncated: length\r\n"),
        record(OK + b"Content-Length: 99\r\n\r\n<p>Half"),
        record(OK + b"Transfer-Encoding: chunked\r\n\r\n7\r\n<p>Half\r\n"),
        record(OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(bytes(MAX_BYTES + 1), 1)),
        record(b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n\r\nfilm"),
        record(b"not HTTP"),
        record(OK + b"\r\n" + PAGE),
    ]
    responses, error = read(b"".join(records))
    assert ([response.body for response in responses], error) == ([PAGE], None)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_file_cut_anywhere_keeps_its_good_records_and_says_where(read, pack):
    one = pack(record(OK + b"\r\n" + PAGE))
    for cut in range(1, len(one) - 16):
        responses, error = read(one + one + one[:cut])
        assert [response.body for response in responses] == [PAGE, PAGE]
        assert "in record 3, at byte" in error


def test_record_that_fails_its_checksum_is_not_given(read):
    good = gzip.compress(record(OK + b"\r\n" + PAGE), compresslevel=0)
    responses, error = read(good + good.replace(b"<p>", b"<b>") + good)
    assert len(responses) == 1
    assert "is damaged" in error and "record 2" in error


def test_other_files_are_refused_by_name(read, tmp_path):
    assert "is not a WARC file" in read(b"<html>")[1]
    assert "is not a WARC file" in read(b"")[1]
    with pytest.raises(BicrawlError, match=r"none\.warc"):
        list(read_warc(tmp_path / "none.warc"))
