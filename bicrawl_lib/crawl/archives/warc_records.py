"""Cuts a web archive (ISO 28500) into records, and finds the next sound record after a damaged one.

warcio takes a cut-off record for a whole one, and FastWARC can't go on after damage, so this is done here.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import BinaryIO, NamedTuple, cast

from isal import isal_zlib

GZIP_MAGIC = b"\x1f\x8b\x08"
MAX_HEAD_BYTES = 256 * 1024
CUT_OFF = "cut off"

# Small, because what is left of a read is copied at the end of each gzip member.
_READ_BYTES = 32 * 1024
_PIECE_BYTES = 1024 * 1024
_GZIP = 31  # zlib's `wbits` for that wrapping
_BadGzip = cast(type[Exception], isal_zlib.error)  # its stubs take the class for an instance
_START = b"WARC/"
_NEXT_START = re.compile(rb"WARC/[01]\.\d+\r?\n")
_TRAILER = b"\r\n\r\n"
_BLANK = re.compile(rb"\s*")
_HEAD_END = re.compile(rb"\n\r?\n")
_FIELD = re.compile(r"\n([^:\s]+):[ \t]*([^\r\n]*)")


class Record(NamedTuple):
    place: int  # the offset in the file from which it can be read again
    fields: dict[str, str]  # by lower-case name
    block: bytes | None  # None if it is too large


class Damage(NamedTuple):
    place: int
    fault: str


class _Broken(Exception):
    """The bytes at hand make no record. Its argument says why."""


def records(file: BinaryIO, max_block: int, place: int | None = None) -> Iterator[Record | Damage]:
    """All the records of a plain or gzipped archive, or only those at one place."""
    file.seek(0)
    zipped = file.read(len(GZIP_MAGIC)) == GZIP_MAGIC
    file.seek(place or 0)
    if zipped:
        for start, run in groupby(_unzipped(file), itemgetter(0)):
            yield from _Framer(map(itemgetter(1), run), start, max_block, zipped=True)
            if place is not None:
                return
    else:
        for record in _Framer(iter(partial(file.read, _READ_BYTES), b""), place or 0, max_block, zipped=False):
            yield record
            if place is not None:
                return


def _unzipped(file: BinaryIO) -> Iterator[tuple[int, bytes | _Broken]]:
    """Pieces of the content, each with the offset of its run: gzip members, of which only the first starts a record."""
    run, data = file.tell(), b""
    while data := data or file.read(_READ_BYTES):
        if not data[0]:  # tape archivers pad a file with zeros
            data = data.lstrip(b"\0")
            continue
        member, inflater, first = file.tell() - len(data), isal_zlib.decompressobj(_GZIP), True
        try:
            while not inflater.eof:
                data = data or file.read(_READ_BYTES)
                piece = inflater.decompress(data, _PIECE_BYTES)
                if not (data or piece or inflater.eof):
                    raise EOFError
                data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
                if piece:
                    if first and _START.startswith(piece[: len(_START)]):
                        run = member
                    first = False
                    yield run, piece
        except (_BadGzip, EOFError) as error:
            more = _seek_member(file, member + 1)
            cut_off = isinstance(error, EOFError) and not more
            yield member if first else run, _Broken(CUT_OFF if cut_off else "bad gzip data")
            run, data = file.tell(), b""


def _seek_member(file: BinaryIO, offset: int) -> bool:
    """Go to the next gzip member that starts a record, or else to the end of the file."""
    while True:
        file.seek(offset)
        data = file.read(_READ_BYTES)
        found = data.find(GZIP_MAGIC)
        if found < 0 and len(data) < _READ_BYTES:
            return False
        if found == 0:
            try:
                if isal_zlib.decompressobj(_GZIP).decompress(data, len(_START)) == _START:
                    file.seek(offset)
                    return True
            except _BadGzip:
                pass  # three bytes that only look like a member's start
        offset += max(found, 1) if found >= 0 else _READ_BYTES - len(GZIP_MAGIC)


class _Framer:
    def __init__(self, pieces: Iterator[bytes | _Broken], start: int, max_block: int, *, zipped: bool) -> None:
        self._pieces, self._start, self._max_block, self._zipped = pieces, start, max_block, zipped
        self._buffer = b""
        self._at = 0  # in the buffer
        self._passed = 0  # bytes that came before the buffer

    def __iter__(self) -> Iterator[Record | Damage]:
        sound = True
        while True:
            place = self._place()
            try:
                if not (self._skip_blanks() if sound else self._find_record()):
                    return
                place = self._place()
                yield self._record(place)
                sound = True
            except _Broken as broken:
                if sound:  # one report for each damaged stretch
                    yield Damage(place, str(broken))
                sound = False

    def _place(self) -> int:
        return self._start if self._zipped else self._start + self._passed + self._at

    def _have(self, size: int) -> bool:
        """Read until this many bytes lie ahead, if there are so many."""
        if (held := len(self._buffer) - self._at) >= size:
            return True
        parts = [self._buffer[self._at :]] if held else []
        for piece in self._pieces:
            if isinstance(piece, _Broken):
                self._at = len(self._buffer)
                raise piece
            parts.append(piece)
            if (held := held + len(piece)) >= size:
                break
        self._buffer, self._at, self._passed = b"".join(parts), 0, self._passed + self._at
        return held >= size

    def _skip_blanks(self) -> bool:
        while self._have(1):
            blank = _BLANK.match(self._buffer, self._at)
            self._at = blank.end() if blank else self._at
            if self._at < len(self._buffer):
                return True
        return False

    def _find_record(self) -> bool:
        overlap = 2 * len(_START)
        while not (found := _NEXT_START.search(self._buffer, self._at)):
            self._at = max(self._at, len(self._buffer) - overlap)
            if not self._have(overlap + 1):
                return False
        self._at = found.start()
        return True

    def _head(self) -> dict[str, str]:
        self._have(len(_START))
        if not _START.startswith(self._buffer[self._at : self._at + len(_START)]):
            raise _Broken("no WARC header")
        while not (end := _HEAD_END.search(self._buffer, self._at, self._at + MAX_HEAD_BYTES)):
            held = len(self._buffer) - self._at
            if held >= MAX_HEAD_BYTES or not self._have(held + 1):
                self._at = len(self._buffer)
                raise _Broken("endless headers" if held >= MAX_HEAD_BYTES else CUT_OFF)
        head, self._at = self._buffer[self._at : end.start()].decode(errors="replace"), end.end()
        return {name.lower(): value.rstrip() for name, value in _FIELD.findall(head)}

    def _record(self, place: int) -> Record:
        """After an error, the search for the next record starts in this one's block, which may have swallowed it."""
        fields = self._head()
        length = fields.get("content-length", "")
        if not (length.isdecimal() and len(length) < 20):
            raise _Broken("no Content-Length")
        size = int(length)
        if too_large := size > self._max_block:
            while size and self._have(1):
                step = min(size, len(self._buffer) - self._at)
                self._at, size = self._at + step, size - step
        # Reading past the trailer reaches the end of a gzip member, where its checksum is verified.
        self._have(size + len(_TRAILER) + len(_START))
        end = self._at + size
        if end > len(self._buffer):
            raise _Broken(CUT_OFF)
        after = self._buffer[end : end + len(_TRAILER) + len(_START)]
        if not after.startswith(_TRAILER) and not _is_lax_trailer(self._buffer[self._at : end], after):
            raise _Broken("wrong Content-Length")
        block, self._at = None if too_large else self._buffer[self._at : end], end
        return Record(place, fields, block)


def _is_lax_trailer(block: bytes, after: bytes) -> bool:
    """Some writers put fewer line ends after a block. So it seems, too, when a short page takes in its trailer."""
    rest = after.lstrip(b"\r\n")
    gap = after[: len(after) - len(rest)]
    swallowed = (block[-len(_TRAILER) :] + gap).endswith(_TRAILER) and block.startswith(b"HTTP/")
    return _START.startswith(rest[: len(_START)]) and not swallowed
