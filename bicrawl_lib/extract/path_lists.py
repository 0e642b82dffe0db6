"""Many files at once, as a folder or as a list; and files that may be compressed."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO, cast

import zstandard

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.decoding import UNICODE, decode

# Some two million lines.
MAX_LIST_BYTES = 200 * 1024 * 1024
UNPACKING_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError)
LIST_NAME = re.compile(r"(?:paths|\.txt|\.map|\.li?st)(?:\.gz)?$", re.IGNORECASE)


class _Zstandard(io.RawIOBase):
    """The library's own reader takes a cut-off file for a whole one."""

    def __init__(self, file: BinaryIO) -> None:
        self._pieces, self._left = self._unpack(file), memoryview(b"")

    @staticmethod
    def _unpack(file: BinaryIO) -> Iterator[bytes]:
        data = b""
        while data := data or file.read(4096):  # its output has no limit but the size of its input
            frame = zstandard.ZstdDecompressor().decompressobj()
            while not frame.eof:
                if not (data := data or file.read(4096)):
                    raise EOFError
                yield frame.decompress(data)
                data = frame.unused_data

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self._left = self._left or memoryview(next(filter(None, self._pieces), b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size


class Rewound(io.RawIOBase):
    """A stream with the bytes that were read from it put back."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._start.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def unpacked(file: BinaryIO, name: str) -> Iterator[BinaryIO]:
    """The content of a file, which its first bytes show to be plain, gzip, zstd, bzip2 or xz."""
    start = file.read(6)
    if file.seekable():
        file.seek(0)
    else:
        file = io.BufferedReader(Rewound(start, file))
    content: object = file
    if start.startswith(b"\x1f\x8b"):
        content = gzip.GzipFile(fileobj=file)
    elif start.startswith(b"\x28\xb5\x2f\xfd"):
        content = io.BufferedReader(_Zstandard(file))
    elif start.startswith(b"BZh") and start[4:] == b"1A":
        content = bz2.BZ2File(file)
    elif start == b"\xfd7zXZ\0":
        content = lzma.LZMAFile(file)  # noqa: SIM115
    try:
        yield cast(BinaryIO, content)
    except UNPACKING_ERRORS as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault; gzip and bzip2 give theirs no number
            raise
        raise BicrawlError(f"{name} is cut off or damaged. Get a whole copy.") from error


def read_list(file: BinaryIO, name: str) -> bytes:
    with unpacked(file, name) as content:
        data = content.read(MAX_LIST_BYTES + 1)
    if len(data) > MAX_LIST_BYTES:
        raise BicrawlError(f"{name} is over the limit of {MAX_LIST_BYTES >> 20} MB for a list. Split it.")
    return data


def lines_of(file: BinaryIO, name: str) -> list[str]:
    """The paths or URLs in a list of files."""
    text = decode(read_list(file, name), UNICODE) or ""
    lines = (line.strip().strip('"') for line in text.splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def files_in(folder: Path, ending: re.Pattern[str], kind: str, advice: str = "Or name the files.") -> list[Path]:
    """At any depth, but not the hidden ones."""
    found = sorted(
        path
        for path in folder.rglob("*")
        if ending.search(path.name)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )
    if not found:
        raise BicrawlError(f"The folder {folder} holds no {kind} file. Check the path. {advice}")
    return found
