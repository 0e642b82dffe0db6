"""Which files an import is given, and which of a source's files each one is."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import xxhash

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.archive_members import members
from bicrawl_lib.extract.files import opened
from bicrawl_lib.safe_text import one_line
from bicrawl_lib.standalone.file_matching import files_under
from bicrawl_lib.store.sources import SourceFile

# What one archive may unpack to, in the temporary folder.
MOST_UNPACKED_BYTES, MOST_UNPACKED_FILES = 4 << 30, 100_000

_ARCHIVE = re.compile(r"(?i)\.(?:zip|tgz|tar(?:\.(?:gz|bz2|xz|zst))?)$")


class Given(NamedTuple):
    path: Path
    """Where it can be read."""
    location: PurePosixPath
    """Its whole path, which may lead into an archive."""
    depth: int
    """How many of that path's last parts lie within what the user named."""
    named: bool = False
    """Whether the user named the file itself."""
    content: int = 0
    problem: str | None = None

    @property
    def inner(self) -> PurePosixPath:
        return PurePosixPath(*self.location.parts[-self.depth :])

    def names(self) -> Iterator[str]:
        """With ever more of its folders."""
        parts = self.location.parts[1:]
        paths = ("/".join(parts[-depth:]) for depth in range(self.depth + (not self.named), len(parts) + 2))
        return chain(paths, (f"{number}/{self.inner}" for number in count(2)))


def _printable(path: object) -> PurePosixPath:
    return PurePosixPath(one_line(str(path).encode(errors="replace").decode()))


def _hashed(file: Given) -> Given:
    try:
        with opened(file.path) as content:
            digest = xxhash.xxh3_64()
            while data := content.read(1 << 20):
                digest.update(data)
    except (BicrawlError, OSError) as error:
        return file._replace(problem=str(error))
    return file._replace(content=int.from_bytes(digest.digest(), signed=True))


def _unpacked(archive: Given, folder: Path) -> list[Given]:
    found, room = list[Given](), MOST_UNPACKED_BYTES
    try:
        for member in members(archive.path):
            parts = _printable(member.plain_name.removeprefix(str(archive.path))).parts
            inner = PurePosixPath(*(part for part in parts if part.strip("/.")), "")
            path = folder / str(len(found)) / (inner.name[-50:] or "file")
            path.parent.mkdir(parents=True)
            with member.reading(), path.open("wb") as out:
                content = member.content()
                while room >= 0 and (data := content.read(1 << 20)):
                    room -= out.write(data)
            if room < 0 or len(found) == MOST_UNPACKED_FILES:
                limit = f"{MOST_UNPACKED_BYTES >> 30} GB or {MOST_UNPACKED_FILES:,} files"
                raise BicrawlError(f"{archive.path} is over the limit of {limit}. Unpack it.")
            depth = len(inner.parts) + (0 if archive.named else archive.depth)
            found.append(Given(path, archive.location / inner, depth))
    except BicrawlError as error:
        shutil.rmtree(folder, ignore_errors=True)
        return [archive._replace(problem=str(error))]
    return found


def check(paths: Sequence[Path]) -> None:
    for path in paths:
        if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113 (Path raises on a long name)
            raise BicrawlError(f"There is no file or folder {path}.")


def listed(paths: Sequence[Path], scratch: Path) -> list[Given]:
    """Each file once. Archives are unpacked into `scratch`."""
    check(paths)
    found: dict[PurePosixPath, Given] = {}
    for path in paths:
        if path.is_dir():
            under = files_under(path).items()
            files = [Given(one, _printable(path.resolve() / name), len(name.parts)) for name, one in under]
        else:
            files = [Given(path, _printable(path.parent.resolve() / path.name), 1, named=True)]
        for file in files:
            inner = _unpacked(file, scratch / str(len(found))) if _ARCHIVE.search(file.path.name) else [file]
            found |= {one.location: one if one.problem else _hashed(one) for one in inner if one.location not in found}
    if not found:
        raise BicrawlError(f"There is no file in {' or '.join(map(str, paths))}. Check the path.")
    return list(found.values())


def _is_gone(location: str) -> bool:
    return not any(map(os.path.isfile, [path := PurePosixPath(location), *path.parents]))


def named(given: Sequence[Given], known: Sequence[SourceFile]) -> dict[str, Given]:
    """By its name in the source.

    A file is the one that lay in its place. Failing that, it is one that has gone from its own place, and had its bytes
    or its name. So a folder may move, and files of one name in two folders stay apart.
    """
    places, here = {file.location: file.name for file in known}, {str(file.location) for file in given}
    found = {places[str(file.location)]: file for file in given if str(file.location) in places}
    gone = {file.name: file for file in known if file.location not in here and _is_gone(file.location)}
    by_content, taken, left = {file.content: name for name, file in gone.items()}, set(places.values()), []
    for file in (file for file in given if str(file.location) not in places):
        if gone.pop(name := by_content.get(file.content, ""), None):
            found[name] = file
        else:
            left.append(file)
    for file in left:
        name = next(name for name in file.names() if name not in taken or name in gone)
        gone.pop(name, None)
        found[name] = file
        taken.add(name)
    return dict(sorted(found.items()))
