"""Web archives (ISO 28500): read as if their pages had just been fetched, and written for other tools.

warcio writes them. Its reader takes a cut-off record for a whole one and prints damage instead of raising it,
so records are framed here.
"""

import gzip
import http.client
import re
import string
import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from io import BufferedReader, BytesIO
from itertools import count
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from warcio.bufferedreaders import ChunkedDataException, ChunkedDataReader
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.web.fetch import MAX_BYTES, READ_BYTES, Rejected, Response, fold_headers, read_body
from bicrawl_lib.web.urls import clean

MAX_RECORD_BYTES = 2 * MAX_BYTES  # Room for a page of full size with its headers and chunk marks.
MAX_LINE_BYTES = 64 * 1024
MAX_HEADER_LINES = 1000

_GZIP_MAGIC = b"\x1f\x8b"
_STATUS_LINE = re.compile(rb"HTTP/[\d.]+ +(\d{3})\b")
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]+(;.*)?\r\n")
_TRANSPORT_HEADERS = ("content-length", "content-encoding", "transfer-encoding")
_DAMAGE = (OSError, EOFError, ValueError, zlib.error)

_Stream = BufferedReader | gzip.GzipFile | BytesIO


def read_warc(path: Path) -> Iterator[tuple[Response, datetime]]:
    """Each whole HTTP response that fetching would have kept, with the time of its capture."""
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise BicrawlError(f"Can't read {path}: {error.strerror}. Check the path.") from error
    with file:
        zipped = file.peek(2).startswith(_GZIP_MAGIC)
        stream = gzip.GzipFile(fileobj=file) if zipped else file
        offset = 0
        for number in count(1):
            try:
                if not (record := _next_record(stream)):
                    if number == 1:
                        raise ValueError("it is empty")
                    return
                page = _page(*record)
                damage_ahead = _verify(stream)
            except _DAMAGE as error:
                raise _broken(path, number, offset, zipped, error) from error
            if page:
                yield page
            offset = stream.tell() if file.seekable() else 0
            if damage_ahead:
                raise _broken(path, number + 1, offset, zipped, damage_ahead)


def _broken(path: Path, number: int, offset: int, zipped: bool, error: Exception) -> BicrawlError:
    if number == 1 and isinstance(error, ValueError):
        return BicrawlError(f"{path} is not a WARC file: {error}. Give a .warc or .warc.gz file.")
    fault = "is cut off" if isinstance(error, EOFError) else f"is damaged ({error})"
    place = f", at byte {offset:,}{' once unzipped' if zipped else ''}" if offset else ""
    return BicrawlError(
        f"{path} {fault} in record {number}{place}. The records before it were read; get a whole copy for the rest."
    )


def _next_record(stream: _Stream) -> tuple[dict[str, str], bytes] | None:
    """A record's fields and its block. The block is left empty unless it may hold a page."""
    while (line := stream.readline(MAX_LINE_BYTES)).isspace():
        pass
    if not line:
        return None
    if not b"WARC/".startswith(line[:5]):
        raise ValueError("no WARC header")
    fields = _read_headers(stream, "utf-8")
    if not fields.get("content-length", "").isdecimal():
        raise ValueError("no Content-Length")
    left = int(fields["content-length"])
    wanted = fields.get("warc-type") == "response" and "warc-truncated" not in fields and left <= MAX_RECORD_BYTES
    chunks = []
    while left:
        if not (chunk := stream.read(min(left, READ_BYTES))):
            raise EOFError
        left -= len(chunk)
        if wanted:
            chunks.append(chunk)
    if stream.readline(2).strip():
        raise ValueError("wrong Content-Length")
    return fields, b"".join(chunks)


def _verify(stream: _Stream) -> Exception | None:
    """Read past a record's end, where gzip keeps its checksum. Other damage there is the next record's."""
    try:
        if isinstance(stream, gzip.GzipFile):
            while stream.peek(1)[:1].isspace():
                stream.read(1)
        elif isinstance(stream, BufferedReader) and stream.peek(2).startswith(b"\r\n"):
            stream.read(2)
    except _DAMAGE as error:
        if "CRC" in str(error):
            raise
        return error
    return None


def _read_headers(stream: _Stream, encoding: str) -> dict[str, str]:
    pairs: list[tuple[str, str]] = []
    for _ in range(MAX_HEADER_LINES):
        line = stream.readline(MAX_LINE_BYTES).decode(encoding, "replace")
        if not line:
            raise EOFError
        if not (line := line.rstrip("\r\n")):
            return fold_headers(pairs)
        if line[0] in " \t" and pairs:
            pairs[-1] = (pairs[-1][0], pairs[-1][1] + line)
        else:
            name, _colon, value = line.partition(":")
            pairs.append((name, value))
    raise ValueError("endless headers")


def _page(fields: dict[str, str], block: bytes) -> tuple[Response, datetime] | None:
    # wget 1.19 and later follow a slip in WARC 1.0's grammar, and put the URL in angle brackets.
    url = clean(fields.get("warc-target-uri", "").removeprefix("<").removesuffix(">"))
    if not url or not block:
        return None
    date = datetime.fromisoformat(fields.get("warc-date", ""))
    try:
        response = _response(url, BytesIO(block))
    except (Rejected, ChunkedDataException, EOFError, ValueError):
        return None  # The archive is sound, but what the server sent was not a whole page.
    return response, date if date.tzinfo else date.replace(tzinfo=UTC)


def _response(url: str, block: BytesIO) -> Response:
    status = 0
    while status < 200:
        if not (line := _STATUS_LINE.match(block.readline(MAX_LINE_BYTES))):
            raise ValueError("not HTTP")
        status, headers = int(line[1]), _read_headers(block, "latin-1")
    if status >= 300:
        return Response(url, status, headers, b"")
    payload = block.read()
    # Some crawlers store the body decoded, under the headers that it came with.
    if "chunked" in headers.get("transfer-encoding", "").lower():
        if _CHUNK_SIZE.match(payload):
            payload = ChunkedDataReader(BytesIO(payload), raise_exceptions=True).read()
    elif (length := headers.get("content-length", "")).isdecimal() and len(payload) < int(length):
        raise EOFError
    if "gzip" in headers.get("content-encoding", "").lower() and not payload.startswith(_GZIP_MAGIC):
        del headers["content-encoding"]
    return Response(url, status, headers, read_body(BytesIO(payload).read, headers, MAX_BYTES, status != 200))


def write_warc(out: BinaryIO, pages: Iterable[tuple[Response, datetime]], compress: bool) -> None:
    writer = WARCWriter(out, gzip=compress)
    writer.write_record(writer.create_warcinfo_record("", {"software": "bicrawl", "format": "WARC File Format 1.0"}))
    for response, date in pages:
        # The body is stored decoded, so the headers that described its journey no longer hold.
        headers = [(name, _ascii(value)) for name, value in response.headers.items() if name not in _TRANSPORT_HEADERS]
        headers.append(("content-length", str(len(response.body))))
        status = f"{response.status} {http.client.responses.get(response.status, 'Unknown')}"
        record = writer.create_warc_record(
            response.url,
            "response",
            payload=BytesIO(response.body),
            length=len(response.body),
            http_headers=StatusAndHeaders(status, headers, protocol="HTTP/1.1"),
            warc_headers_dict={"WARC-Date": f"{date.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"},
        )
        writer.write_record(record)


def _ascii(value: str) -> str:
    """warcio would escape a header's high bytes as if each were a character."""
    return quote(value, safe=string.punctuation + " ", encoding="latin-1", errors="replace")
