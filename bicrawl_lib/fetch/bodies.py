"""A response's body, read and decompressed within a limit of size.

urllib3's decoders take a stream that stops short for a whole one, which would store half a page.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from isal import isal_zlib

from bicrawl_lib.fetch.responses import FORMATS, SNIFFED_BYTES, Failure, Rejected, media_type, sniff

MAX_BYTES = 10 * 1024 * 1024
READ_BYTES = 256 * 1024
MAX_CODINGS = 4
MAX_MEMBERS = 10_000
# Zstandard has no limit on its output, but this much input gives at most 8 MiB.
ZSTD_INPUT_BYTES = 256

# What download scripts call a file, whatever it holds.
_VAGUE_TYPES = {
    "",
    "application/octet-stream",
    "binary/octet-stream",
    "application/download",
    "application/force-download",
    "application/x-download",
    "application/x-msdownload",
    "application/msword",
}
_LENGTH = re.compile(r"[0-9]{1,18}")
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


def read_body(read: Callable[[int], bytes], headers: Mapping[str, str], max_bytes: int, any_type: bool) -> bytes:
    """Read and decompress a body, giving up as soon as it shows itself too large or not a page."""
    label, encoding = media_type(headers), headers.get("content-encoding", "")
    known = any_type or label in FORMATS
    if not known and label not in _VAGUE_TYPES:
        raise _not_a_page(label)
    if _LENGTH.fullmatch(length := headers.get("content-length", "")) and int(length) > max_bytes:
        raise _too_large(max_bytes)
    raw = bytearray()
    while chunk := read(READ_BYTES):
        raw += chunk
        if len(raw) > max_bytes:
            raise _too_large(max_bytes)
        if not known and not encoding and len(raw) >= SNIFFED_BYTES and not sniff(raw):
            raise _not_a_page(label)
    body = decompress(bytes(raw), encoding, max_bytes)
    if not known and not sniff(body):
        raise _not_a_page(label)
    return body


def decompress(raw: bytes, content_encoding: str, max_bytes: int) -> bytes:
    # Servers put all sorts here, such as "utf-8" and "none". Browsers ignore what they don't know.
    codings = [coding for coding in map(str.strip, content_encoding.lower().split(",")) if coding in _DECODERS]
    if len(codings) > MAX_CODINGS:
        raise _bad_encoding("compressed too many times")
    for number, coding in enumerate(reversed(codings)):
        if not raw or (number and "gzip" in coding and not raw.startswith(_GZIP_MAGIC)):  # The header came twice.
            continue
        pieces, size = [], 0
        for piece in _DECODERS[coding](raw, max_bytes + 1):
            pieces.append(piece)
            if (size := size + len(piece)) > max_bytes:
                raise _too_large(max_bytes)
        raw = b"".join(pieces)
    return raw


def inflate(raw: bytes, limit: int) -> Iterator[bytes]:
    """The pieces, each within `limit`, of gzip with all its members, of zlib, or of the raw deflate that IIS sends."""
    wrapped = raw.startswith(_GZIP_MAGIC) or (raw[0] & 0x0F == zlib.DEFLATED and int.from_bytes(raw[:2]) % 31 == 0)
    at = 0
    for _ in range(MAX_MEMBERS):
        stream = isal_zlib.decompressobj(_GZIP_OR_ZLIB if wrapped else -zlib.MAX_WBITS)
        while not stream.eof:
            if not (chunk := stream.unconsumed_tail):
                chunk, at = raw[at : at + READ_BYTES], min(at + READ_BYTES, len(raw))
            try:
                piece = stream.decompress(chunk, limit)
            except isal_zlib.error as error:  # type: ignore[misc]
                raise _bad_encoding(str(error)) from error
            if not chunk and not piece and not stream.eof:
                raise _truncated()
            yield piece
        at -= len(stream.unused_data)
        if not raw.startswith(_GZIP_MAGIC, at):  # Browsers ignore whatever else follows.
            return
    raise _bad_encoding("too many gzip members")


def _brotli(raw: bytes, limit: int) -> Iterator[bytes]:
    import brotli  # type: ignore[import-untyped]

    stream = brotli.Decompressor()
    try:
        yield stream.process(raw, output_buffer_limit=limit)
    except brotli.error as error:
        raise _bad_encoding(str(error)) from error
    if not stream.is_finished():
        raise _truncated()


def _zstd(raw: bytes, _: int) -> Iterator[bytes]:
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    stream: Any = decompressor.decompressobj()
    try:
        for at in range(0, len(raw), ZSTD_INPUT_BYTES):
            chunk = raw[at : at + ZSTD_INPUT_BYTES]
            while chunk:
                stream = decompressor.decompressobj() if stream.eof else stream
                yield stream.decompress(chunk)
                chunk = stream.unused_data
    except zstandard.ZstdError as error:
        raise _bad_encoding(str(error)) from error
    if not stream.eof:
        raise _truncated()


_DECODERS = {"gzip": inflate, "x-gzip": inflate, "deflate": inflate, "br": _brotli, "zstd": _zstd}


def _not_a_page(label: str) -> Rejected:
    return Rejected(Failure("not a page", label or "no content type", permanent=True))


def _too_large(max_bytes: int) -> Rejected:
    return Rejected(Failure("too large", f"over {max_bytes:,} bytes", permanent=True))


def _bad_encoding(detail: str) -> Rejected:
    return Rejected(Failure("bad encoding", detail))


def _truncated() -> Rejected:
    return Rejected(Failure("truncated", "the compressed body stops short"))
