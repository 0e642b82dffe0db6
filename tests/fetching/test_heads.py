"""Status lines and headers, sound and odd."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from bicrawl_lib.fetch.request import Fetcher
from bicrawl_lib.fetch.responses import Response
from fetching import OK, PAGE


def test_endless_headers_are_cut_off(get):
    assert "headers" in get(lambda request: request.drip(OK, b"X-More: " + b"x" * 9000 + b"\r\n", 0)).detail


def test_server_cannot_send_the_crawlers_own_headers(get):
    assert "x-bicrawl-rendered" not in get(PAGE, headers={"X-Bicrawl-Rendered": "1"}).headers


def test_status_survives_a_broken_error_page(get):
    response = get(lambda request: request.send(b"HTTP/1.1 429 No\r\nRetry-After: 7\r\nContent-Length: 99\r\n\r\nx"))
    assert (response.status, response.retry_after) == (429, 7)


@pytest.mark.parametrize(
    ("header", "location"),
    [
        ("../b?utm_source=x#top", "http://site.test/b"),
        ("/全/你", "http://site.test/%E5%85%A8/%E4%BD%A0"),
        ("http://例子.test/", "http://xn--fsqu00a.test/"),
        ("/?q=\udcd6\udcd0", "http://site.test/?q=%D6%D0"),
        ("http://[broken", None),
        ("file:///notes.txt", None),
        (None, None),
    ],
)
def test_redirect_is_reported_and_not_followed(web, get, header, location):
    response = get("", 302, {"Location": header})
    assert (response.status, response.location, len(web.log)) == (302, location, 1)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        ("Wed, 21 Oct 2015 07:30:00 GMT", 120),
        ("Wed, 21 Oct 2015 07:00:00 GMT", 0),
        ("soon", None),
        ("-5", None),
        ("nan", None),
        ("Wed, 21 Oct 99999999999 07:30:00 GMT", None),
    ],
)
def test_retry_after_is_read_in_either_form(value, seconds):
    headers = {"retry-after": value, "date": "Wed, 21 Oct 2015 07:28:00 GMT"}
    assert Response("http://a.test/", 503, headers, b"").retry_after == seconds


def test_headers_are_fit_to_store_and_repeats_are_joined(get):
    head = OK + b"ETag: a\xff\0\r\nX-Robots-Tag: noindex\r\nX-Robots-Tag: nofollow\r\nContent-Type: x/y\r\n\r\n"
    headers = get(lambda request: request.send(head)).headers
    assert headers == {"content-type": "text/html", "etag": "a\xff", "x-robots-tag": "noindex, nofollow"}


def test_malformed_header_line_hides_no_later_header(get):
    head = b"HTTP/1.1 200 OK\r\nPowered By : x\r\nstray words\r\nContent-Type: text/html\r\nContent-Length: 2\r\n\r\nhi"
    assert get(lambda request: request.drip(head)).body == b"hi"


@pytest.mark.parametrize(
    ("sent", "status", "body"),
    [
        (b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + OK + b"Content-Length: 2\r\n\r\nhi", 200, b"hi"),
        (OK + b"X-More: y\r\n" * 120 + b"Content-Length: 2\r\n\r\nhi", 200, b"hi"),
        (b"\r\n" + OK + b"Content-Length: 2\r\nContent-Length: 3\r\n\r\nhi", 200, b"hi"),
        (OK + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n", 200, b"hi"),
        (b"HTTP/1.1 304 Not Modified\r\nTransfer-Encoding: chunked\r\n\r\n", 304, b""),
        (b"HTTP/1.1 404 Not Found\r\n\r\n", 404, b""),
    ],
    ids=["early hints", "120 headers", "two lengths", "length and chunks", "304 in chunks", "endless error page"],
)
def test_odd_head_is_read_without_a_wait_or_a_warning(web, caplog, sent, status, body):
    url = web.add("http://a.test/", lambda request: request.send(sent) or request.hang())
    with ThreadPoolExecutor() as pool:
        response = pool.submit(Fetcher("bicrawl", web.proxy, deadline=30).get, url).result(20)
    assert (response.status, response.body, caplog.messages) == (status, body, [])
