"""All the text of a corpus or a benchmark of any size, whatever its columns and languages."""

import html
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import orjson

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract import bilingual_files, files, tables
from bicrawl_lib.extract.archive_members import Member, members

# It parts two texts that can't be one sentence, as a line break may not.
WALL = "\t"
CHUNK = 250_000
# What a chunk repeats of the one before, so that nothing is only seen cut in two. OPUS marks up each word.
OVERLAP = 20_000

_XML = re.compile(r"\s*<(?:\?xml|!DOCTYPE (?!html)|tmx|xliff|(?:src|ref|tst|mt)set|seg\b|doc\b|dataset)", re.IGNORECASE)
_NO_SENTENCE = re.compile(r"<(prop|note|bpt|ept|ph|it|ut)\b[^>]*(?<!/)>[^<]*</\1>")
_INLINE = re.compile(r"</?(?:[abigux]|bx|ex|sc|ec|sm|em|pc|ph|it|hi|mrk|sub|sup|span|strong|font|bpt|ept)\b[^<>]*>")
_TAG = re.compile(r"<[^<>]*>")
_STRING = re.compile(r'("[^"\\]*+(?:\\.[^"\\]*+)*+")(\s*:)?|("[^"\\]*+(?:\\.[^"\\]*+)*+\\?\Z)', re.DOTALL)
# OPUS puts each word of a sentence on a line of its own, perhaps within phrases and between times.
_WORD_MARKUP = re.compile(r"(?:</?(?:w|chunk|time)\b[^<>]*>\s*)+")


def read_corpus(path: Path, languages: Sequence[str]) -> Iterator[str]:
    """Chunks that hold each text at least once. Headers, ids and the like may be among them."""
    for member in members(path):
        with member.reading():
            for chunk in _member(member, languages):
                yield chunk
                if marked := [line for line in chunk.split("\n") if "<" in line or "&" in line]:
                    yield _without_markup("\n".join(marked))


def _member(member: Member, languages: Sequence[str]) -> Iterator[str]:
    if files.is_document(member.start, member.ending):
        yield from _walled(block.text for block in files.blocks_of(member.whole(), member.plain_name, languages))
    elif member.start.startswith(b"PAR1"):
        yield from _walled(text for record in tables.parquet(member, {}) for _, text in tables.strings(record.values))
    else:
        try:
            yield from _text(member, *member.text(languages, "strict"))
        except UnicodeDecodeError as error:
            raise BicrawlError(f"Not all of {member.name} is in {error.encoding}. Save all of it in UTF-8.") from error


def _text(member: Member, head: str, text: TextIO) -> Iterator[str]:
    if bilingual_files.is_json(member, head):
        yield from _json(text, member.name)
    elif _XML.match(head):  # a memory's every variant counts, and so does a malformed unit
        yield from map(_without_markup, _chunks(text))
    elif units := bilingual_files.units_of(member, head, text):
        yield from _walled(chain.from_iterable(unit.texts.values() for unit in units))
    elif member.ending in (".csv", ".tsv") and (delimiter := tables.delimiter_of(head, "\t;|,")) not in (None, "\t"):
        for chunk in _chunks(text):
            yield chunk
            rows = tables.delimited(io.StringIO(chunk), delimiter or "", head)
            yield "\n\n".join(cell for _, cells, _ in rows for cell in cells)
    else:
        yield from (chunk.replace(tables.BARS, WALL) for chunk in _chunks(text))


def _walled(texts: Iterable[str]) -> Iterator[str]:
    texts = iter(texts)
    while some := list(islice(texts, tables.ROWS_AT_ONCE)):
        yield from _chunks(io.StringIO("\n\n".join(some)))


def _chunks(text: TextIO) -> Iterator[str]:
    kept = ""
    while new := text.read(CHUNK) + text.readline(CHUNK):
        yield (chunk := kept + new.replace("\r\n", "\n").replace("\r", "\n"))
        kept = chunk if len(chunk) <= OVERLAP else chunk[-OVERLAP:].partition("\n")[2] or chunk[-OVERLAP:]


def _without_markup(xml: str) -> str:
    text = _INLINE.sub("", _NO_SENTENCE.sub("", xml.replace("<![CDATA[", "").replace("]]>", "")))
    return html.unescape(_TAG.sub(WALL, _WORD_MARKUP.sub(" ", text)))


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
