"""Where results go: what a file's name says of its format, and files that appear whole or not at all."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self, cast

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.formats import FOR_PAIRS, WRITERS, Format, Table
from bicrawl_lib.message_wording import either
from bicrawl_lib.paths import atomic_write

if TYPE_CHECKING:
    from bicrawl_lib.lang.languages import Pair

COMPRESSIONS = (".gz", ".zst", ".bz2", ".xz")
# Low levels: at their defaults, gzip is the export's bottleneck and xz takes 100 MB for each file.
GZIP_LEVEL, XZ_PRESET = 4, 2
_ENDINGS = {f".{format}": format for format in Format} | {
    ".txt": Format.TSV,
    ".ndjson": Format.JSONL,
    ".xlf": Format.XLIFF,
    "": Format.MOSES,
}
# A Path keeps one of the two slashes. A single letter is a Windows drive.
_URL = re.compile(r"((?:[a-z]+::)*)([a-z][a-z0-9+]+):/(.+)")


def url_of(path: Path) -> str | None:
    """The URL that was typed, such as s3://bucket/corpus.tsv; None for a plain path.

    A cache before it, as in simplecache::s3://, is left out: the file is written here first anyway.
    """
    found = _URL.fullmatch(path.as_posix())
    return found and f"{re.sub('[a-z]+cache::', '', found[1])}{found[2]}://{'/' * (found[2] == 'file')}{found[3]}"


def shown(path: Path | None) -> str:
    """Without a password."""
    return re.sub(r"(?<=://)[^/]*@", "", url_of(path) or str(path)) if path else "standard output"


@contextmanager
def _file_system(path: Path) -> Iterator[tuple[Any, str]]:
    """fsspec's file system for a URL, and the path in it."""
    from fsspec.core import url_to_fs  # type: ignore[import-untyped]

    try:
        yield url_to_fs(url_of(path))
    except Exception as error:  # each store's library has errors of its own
        raise BicrawlError(
            f"Can't write {shown(path)}: {' '.join(str(error).split()) or type(error).__name__}"
        ) from None


def _is_stream(path: Path) -> bool:
    """Standard output, a device or a pipe: something to write into, not to replace."""
    return str(path) == "-" or path.is_relative_to("/dev/fd") or path.parent == Path("/dev") or path.is_fifo()


def compression_of(path: Path) -> str:
    return path.suffix if path.suffix.lower() in COMPRESSIONS else ""


def _compressing(out: BinaryIO, ending: str) -> BinaryIO:
    import bz2
    import gzip
    import lzma

    import zstandard

    packed: object
    if ending == ".gz":  # no name and no time in the header: the same pairs give the same bytes
        packed = gzip.GzipFile("", "wb", GZIP_LEVEL, out, mtime=0)
    elif ending == ".zst":
        packed = zstandard.ZstdCompressor(write_checksum=True).stream_writer(out, closefd=False)
    elif ending == ".xz":
        packed = lzma.LZMAFile(out, "wb", preset=XZ_PRESET)  # noqa: SIM115
    else:
        packed = bz2.BZ2File(out, "wb")
    return cast(BinaryIO, packed)


class Drafts(ExitStack):
    """Files written under hidden names. They take their own together, once all of them are complete."""

    def __init__(self) -> None:
        super().__init__()
        self._finals: set[Path] = set()

    def discard(self) -> None:
        self.__exit__(InterruptedError, InterruptedError(), None)

    @contextmanager
    def open(self, path: Path | None, *, compress: bool = True, mode: int = 0o666) -> Iterator[BinaryIO]:
        """A file compressed as its ending says, or standard output for None."""
        if path is None or str(path) in ("-", "/dev/stdout"):
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
            return
        with ExitStack() as stack:
            out = stack.enter_context(path.open("wb") if _is_stream(path) else self._draft(path, mode))
            ending = compress and compression_of(path).lower()
            yield stack.enter_context(_compressing(out, ending)) if ending else out

    @contextmanager
    def _draft(self, path: Path, mode: int) -> Iterator[BinaryIO]:
        final = path if url_of(path) else path.resolve()
        if not url_of(path) and final.is_dir():
            raise BicrawlError(f"{path} is a folder. Give the name of a file.")
        if final in self._finals:
            raise BicrawlError(f"{shown(path)} would be written twice. Give each file its own name.")
        self._finals.add(final)
        try:
            draft = self.enter_context(_uploading(final) if url_of(path) else _saving(final))
            descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), mode)
        except OSError as error:
            raise BicrawlError(f"Can't write {shown(path)}: {error.strerror}. Choose another place.") from None
        with os.fdopen(descriptor, "wb") as out:
            yield out
            out.flush()
            os.fsync(descriptor)


@contextmanager
def _saving(path: Path) -> Iterator[Path]:
    new_folders = [folder for folder in path.parents if not folder.exists()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft:
            yield draft
    finally:
        for folder in new_folders:
            with suppress(OSError):  # it holds a finished file
                folder.rmdir()


@contextmanager
def _uploading(path: Path) -> Iterator[Path]:
    with _file_system(path):  # a missing library is told of now, and not after the work
        pass
    with tempfile.TemporaryDirectory(prefix="bicrawl-") as folder:
        yield (draft := Path(folder, "draft"))
        with _file_system(path) as (store, name):
            if "file" in store.protocol:
                store.makedirs(str(Path(name).parent), exist_ok=True)
            store.put_file(str(draft), name)


@dataclass(frozen=True)
class Output:
    """A format, and the file that it goes to. No path stands for standard output."""

    path: Path | None
    format: Format

    @classmethod
    def choose(cls, path: Path | None, format: str | None, usable: Sequence[Format] = FOR_PAIRS) -> Self:
        """Without a format, the file's ending decides. Standard output takes the first that is `usable`."""
        file = None if path is None or _is_stream(path) else path
        if file and not file.name:
            raise BicrawlError(f"{file} is a folder. Give the name of a file.")
        ending = Path(file.name.removesuffix(compression_of(file))).suffix.lower() if file else f".{usable[0]}"
        if format and f".{format.lower()}" not in _ENDINGS:
            raise BicrawlError(f"There is no format {format!r}. Choose {', '.join(usable)}.")
        format = _ENDINGS.get(f".{format.lower()}" if format else ending)
        if format is None or format not in usable:
            cause = (
                f"Can't tell the format of {shown(path)}"
                if not (format and ending)
                else f"These rows can't be {format}"
            )
            how = either(" by the file's ending or with --format", "")
            raise BicrawlError(f"{cause}. Choose {', '.join(usable)}{how}.")
        if format is Format.MOSES and not file:
            raise BicrawlError("Moses is a file for each language. Give the start of their names, like -o corpus.")
        binary = format in (Format.PARQUET, Format.XLSX)
        if binary and (compression_of(file) if file else path is None and sys.stdout.isatty()):
            raise BicrawlError(f"{format} is a binary file, compressed already. Name one like -o corpus.{format}.")
        return cls(path, format)

    @property
    def is_file(self) -> bool:
        return self.path is not None and not _is_stream(self.path)

    def for_pair(self, pair: "Pair") -> "Output":
        """With the pair in the file's name."""
        assert self.path
        ending = (
            "" if self.format is Format.MOSES else Path(self.path.name.removesuffix(compression_of(self.path))).suffix
        )
        ending += compression_of(self.path)
        return Output(self.path.with_name(f"{self.path.name.removesuffix(ending)}.{pair}{ending}"), self.format)

    def check(self) -> None:
        """Before long work, raise the error that writing would."""
        with Drafts() as drafts:
            if self.is_file and self.format is not Format.MOSES:
                with drafts.open(self.path):
                    pass
            drafts.discard()

    def spare(self, inputs: Sequence[Path | None], pair: "Pair | None" = None) -> None:
        """Refuse to write over a file that is read."""
        written = {path.resolve(): path for path in self.paths(pair) if path and self.is_file}
        if same := next((written[one.resolve()] for one in inputs if one and one.resolve() in written), None):
            raise BicrawlError(f"{same} is one of the files to read. Write to another.")

    def paths(self, pair: "Pair | None", part: str | None = None) -> list[Path | None]:
        """corpus.tsv.gz becomes corpus.dev.tsv.gz for a part; for Moses, corpus becomes corpus.zh and corpus.en."""
        if self.path is None or not (part or self.format is Format.MOSES):
            return [self.path]
        compression = compression_of(self.path)
        plain, middle = Path(self.path.name.removesuffix(compression)), f".{part}" if part else ""
        if self.format is Format.MOSES and pair:
            names = [f"{plain.name.removesuffix('.moses')}{middle}.{language}" for language in (pair.src, pair.tgt)]
        else:
            names = [f"{plain.stem}{middle}{plain.suffix}"]
        return [self.path.with_name(name + compression) for name in names]

    def write(self, table: Table, drafts: Drafts, part: str | None = None) -> None:
        with ExitStack() as stack:
            files = [stack.enter_context(drafts.open(path)) for path in self.paths(table.pair, part)]
            WRITERS[self.format](table, *files)

    def save(self, table: Table) -> None:
        with Drafts() as drafts:
            self.write(table, drafts)
