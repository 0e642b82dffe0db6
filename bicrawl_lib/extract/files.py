"""Reading the files that users have: texts to align, and word lists."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, TypeVar

import regex

from bicrawl_lib.errors import BicrawlError, Unreadable
from bicrawl_lib.extract.blocks import CODE, Block
from bicrawl_lib.extract.confined import confined
from bicrawl_lib.extract.decoding import UNICODE, decode
from bicrawl_lib.extract.office import xlsx
from bicrawl_lib.extract.office.rtf import read_rtf
from bicrawl_lib.extract.office.subtitles import read_subtitles
from bicrawl_lib.lang.characters import line_joint
from bicrawl_lib.lang.languages import Pair, particulars
from bicrawl_lib.lang.languages.burmese import from_zawgyi

T = TypeVar("T")

# A user's own book may take far more than a crawled page.
MAX_SECONDS, MAX_MEGABYTES = 120, 2000
# The share of odd characters that rules out an encoding.
ODD_SHARE = 0.5
# About 400,000 sentences of English, or twenty long novels.
MAX_FILE_BYTES = 100 * 1024 * 1024
# Editors and mail programs wrap between these numbers of columns.
NARROWEST_WRAP, WIDEST_WRAP = 20, 200
# A line is full when the next word would have taken it past this share of the usual width.
FULL_LINE = 0.85

_RTF, _ZIP, _COMPOUND_FILE = b"{\\rtf", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OFFICE, _SUBTITLES = (".docx", ".doc", ".xlsx", ".xlsm", ".pptx"), (".srt", ".vtt", ".ass", ".ssa")
_CUE = re.compile(r"\s*(?:WEBVTT|(?:\d+\s+)?\d+:\d\d:\d\d[,.]\d+ *-->)")
_LINE_BREAK = re.compile(r"\r*\n|\r")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufeff]")
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_MARK = regex.compile(r"[\p{Sentence_Terminal}។៕]")
_ENDED = regex.compile(r"""(?r)[\p{Sentence_Terminal}។៕:：][\p{Pe}\p{Pf}"' ]*$""")
_ITEM = re.compile(r"[-*•#]+ |\d{1,2}[.)] ")
_FIRST_WORD = regex.compile(r"[^\s\p{Han}\p{Hira}\p{Kana}]*")


def read_blocks(
    path: Path, languages: Sequence[str] = (), presplit: bool = False, ocr: Sequence[Pair] = ()
) -> list[Block]:
    """The paragraphs of a file in one of these languages. A scan is read if the pairs for its `ocr` are given.

    With `presplit`, each line of a text file is a block, blank lines included, so that line numbers hold.
    """
    return blocks_of(_read(path), str(path), languages, presplit, ocr)


def is_document(start: bytes, ending: str) -> bool:
    """Whether a file that begins and ends so is more than lines of text."""
    return start.startswith((b"%PDF-", _RTF, _COMPOUND_FILE)) or ending in (*_OFFICE, *_HTML_SUFFIXES, *_SUBTITLES)


def blocks_of(
    body: bytes, name: str, languages: Sequence[str], presplit: bool = False, ocr: Sequence[Pair] = ()
) -> list[Block]:
    if body.startswith(b"%PDF-"):
        from bicrawl_lib.extract.pdf.own_files import read_own_pdf

        return read_own_pdf(body, name, ocr, seconds=MAX_SECONDS, megabytes=MAX_MEGABYTES)
    return [block._replace(text=from_zawgyi(block.text)) for block in _blocks(body, name, languages, presplit)]


def _blocks(body: bytes, name: str, languages: Sequence[str], presplit: bool) -> list[Block]:
    if not body.strip():
        return []
    ending = Path(name).suffix.lower()
    if body.startswith((_RTF, _COMPOUND_FILE, _ZIP)) or ending in _OFFICE:
        return _confined(name, _document, body)
    text = _decode(body, name, languages)
    if ending in _HTML_SUFFIXES or _HTML.match(text):
        return _confined(name, _html, text)
    lines = _LINE_BREAK.split(text)
    if ending in _SUBTITLES or _CUE.match(text):
        return _confined(name, read_subtitles, "\n".join(lines), presplit)
    return [Block(line.strip()) for line in lines] if presplit else [Block(text) for text in paragraphs(lines)]


def read_sheets(body: bytes, name: str) -> list[list[list[str]]]:
    return _confined(name, xlsx.read_sheets, body)


def _confined(name: str, reader: Callable[..., T], *args: object) -> T:
    try:
        return confined(reader, *args, seconds=MAX_SECONDS, megabytes=MAX_MEGABYTES)
    except Unreadable as error:
        raise BicrawlError(f"{name}: {error}") from error


def _document(body: bytes) -> list[Block]:
    from bicrawl_lib.extract.office.docx import read_docx
    from bicrawl_lib.extract.office.pptx import read_pptx

    if body.startswith(_RTF):
        return read_rtf(body)
    if body.startswith(_COMPOUND_FILE) and "WordDocument".encode("utf-16-le") not in body:
        raise Unreadable("encrypted, or in an old Office format")
    with suppress(zipfile.BadZipFile):
        folders = {name.partition("/")[0] for name in zipfile.ZipFile(io.BytesIO(body)).namelist()}
        if "word" not in folders:
            if not folders & {"xl", "ppt"}:
                raise Unreadable("an archive, or an unknown format")
            return xlsx.read_xlsx(body) if "xl" in folders else read_pptx(body)
    return read_docx(body)


def _html(text: str) -> list[Block]:
    from bicrawl_lib.extract.html.parser import parse_utf8

    return [block for block in parse_utf8(text.encode()).blocks if block.kind != CODE]


def opened(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise BicrawlError(f"Can't read {path}: {error.strerror}. Check the path.") from error


def whole(file: BinaryIO, name: str) -> bytes:
    body = file.read(MAX_FILE_BYTES + 1)
    if len(body) > MAX_FILE_BYTES:
        raise BicrawlError(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MB. Split it into smaller files.")
    return body


def _read(path: Path) -> bytes:
    with opened(path) as file:
        return whole(file, str(path))


def encodings_of(languages: Sequence[str]) -> list[str] | None:
    """A short file fits many encodings, so only those that its languages are written in are tried."""
    legacy = [particulars(language).encodings for language in languages]
    return [*UNICODE, *(name for names in legacy for name in names)] if legacy and all(legacy) else None


def not_text(name: str) -> BicrawlError:
    return BicrawlError(f"{name} is not text in a known encoding. Save it as plain text in UTF-8.")


def _decode(body: bytes, name: str, languages: Sequence[str]) -> str:
    text = decode(body, encodings_of(languages), ODD_SHARE)
    if text is None:
        raise not_text(name)
    return _CONTROLS.sub("", text)


def paragraphs(lines: list[str]) -> list[str]:
    """Each line is a paragraph, unless the text was wrapped at a fixed width."""
    lines = [line.rstrip() for line in lines]
    wrapped = _wrapped_lines(lines)
    found: list[list[str]] = []
    for number, line in enumerate(lines):
        if number - 1 in wrapped:
            found[-1] += [line_joint(found[-1][-1], line.lstrip()), line.lstrip()]
        elif line:
            found.append([line.lstrip()])
    return ["".join(parts) for parts in found]


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(unicodedata.east_asian_width(c) in "WF" for c in line)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _wrapped_lines(lines: list[str]) -> set[int]:
    """The numbers of the lines that go on in the next."""
    followed = {n: _width(line[: WIDEST_WRAP + 1]) for n, (line, after) in enumerate(pairwise(lines)) if line and after}
    usual = sorted(followed.values())[len(followed) * 9 // 10] if followed else 0
    if not NARROWEST_WRAP <= usual <= WIDEST_WRAP:
        return set()
    full = {
        n
        for n, width in followed.items()
        if width + 1 + len(_FIRST_WORD.findall(lines[n + 1].lstrip()[:usual])[0]) > FULL_LINE * usual
        and not _ITEM.match(lines[n + 1].lstrip())
        and (_indent(lines[n + 1]) <= _indent(lines[n]) or not _ENDED.search(lines[n]))
    }
    # Sentences typed one to a line end with their lines, and a list of titles has no sentence ends at all.
    cut = sum(not _ENDED.search(lines[n]) for n in full)
    prose = sum(bool(_MARK.search(line)) for line in lines) >= 0.15 * len(followed)
    return full if prose and cut >= 0.5 * len(full) and len(full) >= 0.3 * len(followed) else set()


def _terms(table: Iterable[list[str]]) -> list[tuple[str, str]]:
    rows = ([cell.strip() for cell in row if any(map(str.isalpha, cell))] for row in table)
    return [(row[0], row[1]) for row in rows if len(row) >= 2 and not row[0].startswith("#")]


def read_word_list(path: Path, languages: Sequence[str] = ()) -> list[tuple[str, str]]:
    """The terms and translations in a table. Comments, titles and columns without letters are passed over."""
    body = _read(path)
    if body.startswith((_ZIP, _COMPOUND_FILE)):
        if terms := _terms(row for sheet in read_sheets(body, str(path)) for row in sheet):
            return terms
        raise BicrawlError(f"{path} holds no word pair. Write a term in one column, and its translation in the next.")
    lines = _LINE_BREAK.split(_decode(body, str(path), languages))
    text = "\n".join(line for line in lines if not line.lstrip().startswith("#"))

    def rows(delimiter: str) -> list[tuple[str, str]]:
        # A tab-separated list is typed as often as exported, and then a quotation mark is only a character.
        source = text.replace('"', "") if delimiter == "\t" else text
        return _terms(csv.reader(io.StringIO(source), delimiter=delimiter, skipinitialspace=True))

    try:
        terms = max(map(rows, "\t,;|=，@"), key=len)
    except csv.Error as error:
        raise BicrawlError(f"{path} is not a word list ({error}). Check its quotation marks.") from error
    if 2 * len(terms) < sum(any(map(str.isalpha, line)) for line in text.split("\n")):
        raise BicrawlError(
            f"Most lines of {path} hold no word pair. Write a term, a tab or comma, then its translation."
        )
    return terms
