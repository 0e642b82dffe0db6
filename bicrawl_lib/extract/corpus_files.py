"""The text of a corpus or a benchmark of any size, in the formats and archives that those come in."""

import csv
import html
import io
import re
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, BinaryIO, TextIO, cast

import orjson

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract import files
from bicrawl_lib.extract.decoding import encoding_of
from bicrawl_lib.extract.file_lists import files_in, unpacked

# It parts two texts that can't be one sentence, as a line break may not.
WALL = "\t"
CHUNK = 250_000
# What a chunk repeats of the one before, so that nothing is only seen cut in two.
OVERLAP = 8000
START_BYTES = 1 << 20
ROWS_AT_ONCE = 2000
DEEPEST = 3

_PACKED = re.compile(r"(?i)\.(?:gz|zst|bz2|xz)$")
# What OPUS and others put beside the text.
_NOT_TEXT = re.compile(r"(?i)(?:^|/)(?:(?:README|LICEN[CS]E|INFO)(?:\.\w+)?$|\.[^/.]|__MACOSX/)|\.(?:ids|scores)$")
_XML = re.compile(r"\s*<(?:\?xml|!DOCTYPE (?!html)|tmx|xliff|(?:src|ref|tst|mt)set|seg\b|doc\b|dataset)", re.IGNORECASE)
_NO_SENTENCE = re.compile(r"<(prop|note|bpt|ept|ph|it|ut)\b[^>]*(?<!/)>[^<]*</\1>")
_INLINE = re.compile(r"</?(?:[abigux]|bx|ex|sc|ec|sm|em|pc|ph|it|hi|mrk|sub|sup|span|strong|font|bpt|ept)\b[^<>]*>")
_TAG = re.compile(r"<[^<>]*>")
_STRING = re.compile(r'("[^"\\]*+(?:\\.[^"\\]*+)*+")(\s*:)?|("[^"\\]*+(?:\\.[^"\\]*+)*+\\?\Z)', re.DOTALL)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, NotImplementedError, RuntimeError)


def read_corpus(path: Path, languages: Sequence[str]) -> Iterator[str]:
    """Chunks that hold each text at least once. Headers, ids and the like may be among them."""
    for one in files_in(path, re.compile(""), "text") if path.is_dir() else [path]:
        with files.opened(one) as file:
            for chunk in _member(file, str(one), languages, 0) if one == path or not _NOT_TEXT.search(one.name) else ():
                yield chunk
                if marked := [line for line in chunk.split("\n") if "<" in line or "&" in line]:
                    yield _without_markup("\n".join(marked))


def _member(file: IO[bytes], name: str, languages: Sequence[str], depth: int) -> Iterator[str]:
    if depth > DEEPEST:
        raise BicrawlError(f"{name} lies in too many archives. Unpack it.")
    with unpacked(cast(BinaryIO, file), name) if file.seekable() else file as content:
        start, ending = content.read(START_BYTES), Path(_PACKED.sub("", name)).suffix.lower()
        again = io.BufferedReader(_Rewound(start, content))
        try:
            if files.is_document(start, ending):
                blocks = files.blocks_of(files.whole(again, name), _PACKED.sub("", name), languages)
                yield from _walled(block.text for block in blocks)
            elif start.startswith(b"PK\x03\x04"):
                with zipfile.ZipFile(content) as archive:
                    for entry in archive.infolist():
                        if not entry.is_dir() and not _NOT_TEXT.search(entry.filename):
                            with archive.open(entry) as member:
                                yield from _member(member, f"{name}/{entry.filename}", languages, depth + 1)
            elif start[257:262] == b"ustar":
                with tarfile.open(fileobj=again, mode="r|") as tar:
                    for item in tar:
                        if item.isfile() and not _NOT_TEXT.search(item.name) and (its := tar.extractfile(item)):
                            yield from _member(
                                io.BufferedReader(_Rewound(b"", its)), f"{name}/{item.name}", languages, depth + 1
                            )
            elif start.startswith(b"PAR1"):
                yield from _parquet(content, name)
            else:
                yield from _text(again, start, name, ending, languages)
        except (*_DAMAGE, io.UnsupportedOperation) as error:
            raise BicrawlError(f"{name} can't be unpacked ({error}). Get a whole copy, or unpack it.") from error


class _Rewound(io.RawIOBase):
    """A stream with the bytes that were read from it put back."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._start.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _walled(texts: Iterable[str]) -> Iterator[str]:
    texts = iter(texts)
    while some := list(islice(texts, ROWS_AT_ONCE)):
        yield from _chunks(io.StringIO("\n\n".join(some)))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _parquet(file: IO[bytes], name: str) -> Iterator[str]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        for batch in pq.ParquetFile(file, buffer_size=START_BYTES, pre_buffer=False).iter_batches(ROWS_AT_ONCE):
            for column in batch.columns:
                yield from _walled(_strings(column.to_pylist()))
    except (pa.ArrowException, OSError) as error:
        raise BicrawlError(f"{name} is cut off, or is not Parquet. Get a whole copy.") from error


def _chunks(text: TextIO) -> Iterator[str]:
    kept = ""
    while new := text.read(CHUNK) + text.readline(CHUNK):
        yield (chunk := kept + new)
        kept = chunk[-OVERLAP:]
        kept = kept.partition("\n")[2] or kept


def _text(file: BinaryIO, start: bytes, name: str, ending: str, languages: Sequence[str]) -> Iterator[str]:
    if len(start) == START_BYTES and b"\0" not in start:  # back to a byte that is a whole character in any encoding
        start = start[: max(start.rfind(sign) for sign in (b"\n", b" ", b'"')) + 1 or None]
    encoding = encoding_of(start, files.encodings_of(languages), files.ODD_SHARE)
    if encoding is None:
        raise files.not_text(name)
    text, first = io.TextIOWrapper(file, encoding), start[:20_000].decode(encoding, "ignore").lstrip("\ufeff")
    try:
        if ending in (".jsonl", ".ndjson", ".json") or first.startswith('{"'):
            yield from _json(text, name)
        elif _XML.match(first):
            yield from map(_without_markup, _chunks(text))
        else:
            delimiter = _delimiter(first) if ending in (".csv", ".tsv") else None
            for chunk in _chunks(text):
                yield chunk.replace("|||", WALL)
                if delimiter:
                    yield "\n\n".join(chain.from_iterable(_rows(chunk, delimiter)))
    except UnicodeDecodeError as error:
        raise BicrawlError(f"{name} begins in {encoding}, but doesn't go on so. Save all of it in UTF-8.") from error


def _without_markup(xml: str) -> str:
    text = _INLINE.sub("", _NO_SENTENCE.sub("", xml.replace("<![CDATA[", "").replace("]]>", "")))
    return html.unescape(_TAG.sub(WALL, text))


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)  # a stray quotation mark makes one cell of the rest
    return csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)


def _delimiter(start: str) -> str | None:
    """The one that gives the most rows of one width. A tab needs no parsing."""

    def regular_rows(delimiter: str) -> int:
        return max(Counter(len(row) for row in _rows(start, delimiter) if len(row) > 1).values(), default=0)

    best = max("\t;|,", key=regular_rows)
    return None if best == "\t" else best


def _json(text: TextIO, name: str) -> Iterator[str]:
    """Its strings, but not its keys. No parser streams one large array."""
    rest = ""
    while new := text.read(CHUNK) + text.readline(CHUNK):
        found = _STRING.findall(rest + new)
        rest = found[-1][2] if found else ""
        try:
            yield "\n\n".join(orjson.loads(f"[{','.join(string for string, key, _ in found if string and not key)}]"))
        except orjson.JSONDecodeError as error:
            raise BicrawlError(f"{name} is not JSON ({error.msg}). Mend it, or give one sentence to a line.") from None
        if len(rest) > files.MAX_FILE_BYTES:
            break
    if rest:
        raise BicrawlError(f"{name} is not JSON (a string has no end). Mend it, or give one sentence to a line.")
