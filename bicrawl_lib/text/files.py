"""Reading the files that users have: texts to align, and word lists."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import charset_normalizer
import regex

from bicrawl_lib.errors import BicrawlError, Unreadable
from bicrawl_lib.text.blocks import CODE, Block
from bicrawl_lib.text.languages import particulars

# About 400,000 sentences of English, or twenty long novels.
MAX_FILE_BYTES = 100 * 1024 * 1024
# Editors and mail programs wrap between these numbers of columns.
NARROWEST_WRAP, WIDEST_WRAP = 20, 200
# A line is full when the next word would have taken it past this share of the usual width.
FULL_LINE = 0.85

_UNICODE = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32")
_LINE_BREAK = re.compile(r"\r*\n|\r")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufeff]")
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_MARK = regex.compile(r"[\p{Sentence_Terminal}។៕]")
_ENDED = regex.compile(r"""(?r)[\p{Sentence_Terminal}។៕:：][\p{Pe}\p{Pf}"' ]*$""")
_ITEM = re.compile(r"[-*•#]+ |\d{1,2}[.)] ")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hira}\p{Kana}\p{Khmer}\p{Thai}\p{Lao}\p{Myanmar}\u3000-\u303f\uff00-\uffef]")
_FIRST_WORD = regex.compile(r"[^\s\p{Han}\p{Hira}\p{Kana}]*")


def read_blocks(path: Path, languages: Iterable[str] = (), presplit: bool = False) -> list[Block]:
    """The paragraphs of a text, HTML, Word or PDF file in one of these languages.

    With `presplit`, each line of a text file is a block, blank lines included, so that line numbers hold.
    """
    body = _read(path)
    try:
        if body.startswith(b"%PDF-"):
            from bicrawl_lib.text.pdf import read_pdf

            return read_pdf(body)
        if path.suffix.lower() in (".docx", ".doc"):
            from bicrawl_lib.text.docx import read_docx

            return read_docx(body)
    except Unreadable as error:
        raise BicrawlError(f"{path}: {error}") from error
    text = _decode(body, path, languages)
    if path.suffix.lower() in _HTML_SUFFIXES or _HTML.match(text):
        from bicrawl_lib.text.html import parse_utf8

        return [block for block in parse_utf8(text.encode()).blocks if block.kind != CODE]
    lines = _LINE_BREAK.split(text)
    return [Block(line.strip()) for line in lines] if presplit else [Block(text) for text in paragraphs(lines)]


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            body = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BicrawlError(f"Can't read {path}: {error.strerror}. Check the path.") from error
    if len(body) > MAX_FILE_BYTES:
        raise BicrawlError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MB. Split it into smaller files.")
    return body


def _decode(body: bytes, path: Path, languages: Iterable[str]) -> str:
    # A short file fits many encodings, so only those that its languages are written in are tried.
    legacy = [particulars(language).encodings for language in languages]
    encodings = [*_UNICODE, *(name for names in legacy for name in names)] if legacy and all(legacy) else None
    match = charset_normalizer.from_bytes(body, cp_isolation=encodings, threshold=0.5).best()
    if match is None:
        raise BicrawlError(f"{path} is not text in a known encoding. Save it as plain text in UTF-8.")
    return _CONTROLS.sub("", str(match))


def paragraphs(lines: list[str]) -> list[str]:
    """Each line is a paragraph, unless the text was wrapped at a fixed width."""
    lines = [line.rstrip() for line in lines]
    wrapped = _wrapped_lines(lines)
    found: list[list[str]] = []
    for number, line in enumerate(lines):
        if number - 1 in wrapped:
            found[-1] += [_seam(found[-1][-1], line.lstrip()), line.lstrip()]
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


def _seam(before: str, after: str) -> str:
    """What the line break between two parts of a paragraph stood for."""
    hyphenated = before.endswith("-") and before[-2:-1].isalpha()
    unspaced = _UNSPACED.match(before[-1]) and before[-1] not in "។៕" and (_UNSPACED.match(after) or after[0] in "“”")
    return "" if hyphenated or unspaced else " "


def read_word_list(path: Path, languages: Iterable[str] = ()) -> list[tuple[str, str]]:
    """The terms and translations in a table. Comments, titles and columns without letters are passed over."""
    lines = _LINE_BREAK.split(_decode(_read(path), path, languages))
    text = "\n".join(line for line in lines if not line.lstrip().startswith("#"))

    def rows(delimiter: str) -> list[tuple[str, str]]:
        # A tab-separated list is typed as often as exported, and then a quotation mark is only a character.
        source = text.replace('"', "") if delimiter == "\t" else text
        table = csv.reader(io.StringIO(source), delimiter=delimiter, skipinitialspace=True)
        cells = ([cell.strip() for cell in row if any(map(str.isalpha, cell))] for row in table)
        return [(row[0], row[1]) for row in cells if len(row) >= 2]

    try:
        terms = max(map(rows, "\t,;|=，"), key=len)
    except csv.Error as error:
        raise BicrawlError(f"{path} is not a word list ({error}). Check its quotation marks.") from error
    if 2 * len(terms) < sum(any(map(str.isalpha, line)) for line in text.split("\n")):
        raise BicrawlError(
            f"Most lines of {path} hold no word pair. Write a term, a tab or comma, then its translation."
        )
    return terms
