"""The files within a path: itself, a folder's or an archive's, each unpacked as a stream."""

import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple, TextIO, cast

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract import files
from bicrawl_lib.extract.decoding import encoding_of
from bicrawl_lib.extract.path_lists import UNPACKING_ERRORS, Rewound, files_in, unpacked

START_BYTES = 1 << 20
HEAD_BYTES = 20_000
DEEPEST = 3
STANDARD_INPUT = Path("-")

_PACKED = re.compile(r"(?i)\.(?:gz|zst|bz2|xz)$")
# What OPUS and others put beside the text.
_NOT_TEXT = re.compile(r"(?i)(?:^|/)(?:(?:README|LICEN[CS]E|INFO)(?:\.\w+)?$|\.[^/.]|__MACOSX/)|\.(?:ids|scores)$")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, NotImplementedError, RuntimeError)


class Member(NamedTuple):
    """One file. It can be read once, and only until the next is asked for."""

    name: str
    start: bytes
    rest: BinaryIO

    @property
    def plain_name(self) -> str:
        """Without the ending of its compression."""
        return _PACKED.sub("", self.name)

    @property
    def ending(self) -> str:
        return Path(self.plain_name).suffix.lower()

    def content(self) -> BinaryIO:
        return io.BufferedReader(Rewound(self.start, self.rest))

    def whole(self) -> bytes:
        return files.whole(self.content(), self.name)

    def text(self, languages: Sequence[str], errors: str = "replace") -> tuple[str, TextIO]:
        """How its text begins, and all of it. Only one kind of line end counts, so that line numbers hold."""
        start = self.start
        if len(start) == START_BYTES and b"\0" not in start:  # back to a byte that is a whole character in any encoding
            start = start[: max(start.rfind(sign) for sign in (b"\n", b" ", b'"')) + 1 or None]
        encoding = encoding_of(start, files.encodings_of(languages), files.ODD_SHARE)
        if encoding is None:
            raise files.not_text(self.name)
        head = start[:HEAD_BYTES].decode(encoding, "ignore").lstrip("\ufeff")
        if len(start) > HEAD_BYTES:
            head = head[: max(head.rfind("\n"), head.rfind("\r")) + 1] or head
        newline = None if "\r" in head and "\n" not in head else "\n"
        return head, io.TextIOWrapper(self.content(), encoding, errors, newline)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Names the file if its archive or its compression turns out to be damaged."""
        try:
            yield
        except (*_DAMAGE, *UNPACKING_ERRORS) as error:
            if isinstance(error, OSError) and error.errno:
                raise
            raise BicrawlError(f"{self.name} is cut off, or can't be unpacked ({error}). Get a whole copy.") from error


def members(path: Path) -> Generator[Member, None, None]:
    """Read each inside its `reading`."""
    for one in files_in(path, re.compile(""), "text") if path.is_dir() else [path]:
        if one == path or not _NOT_TEXT.search(one.name):
            with files.opened(Path("/dev/stdin") if one == STANDARD_INPUT else one) as file:
                yield from _within(file, "standard input" if one == STANDARD_INPUT else str(one), 0)


def _within(file: IO[bytes], name: str, depth: int) -> Iterator[Member]:
    if depth > DEEPEST:
        raise BicrawlError(f"{name} lies in too many archives. Unpack it.")
    with unpacked(cast(BinaryIO, file), name) as content:
        member = Member(name, content.read(START_BYTES), content)
        if member.start.startswith(b"PK\x03\x04") and not files.is_document(member.start, member.ending):
            with member.reading(), zipfile.ZipFile(content) as archive:
                for entry in archive.infolist():
                    if not entry.is_dir() and not _NOT_TEXT.search(entry.filename):
                        with archive.open(entry) as inner:
                            yield from _within(inner, f"{name}/{entry.filename}", depth + 1)
        elif member.start[257:262] == b"ustar":
            with member.reading(), tarfile.open(fileobj=member.content(), mode="r|") as tar:
                for item in tar:
                    if item.isfile() and not _NOT_TEXT.search(item.name) and (its := tar.extractfile(item)):
                        yield from _within(io.BufferedReader(Rewound(b"", its)), f"{name}/{item.name}", depth + 1)
        else:
            yield member
