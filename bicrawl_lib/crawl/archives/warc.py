"""Web archives (ISO 28500): read as if their pages had just been fetched, and written for other tools."""

import http.client
import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import quote

from warcio.bufferedreaders import ChunkedDataException, ChunkedDataReader
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from bicrawl_lib.crawl.archives.warc_records import CUT_OFF, MAX_HEAD_BYTES, Damage, Record, records
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.path_lists import LIST_NAME, files_in, lines_of
from bicrawl_lib.fetch.bodies import MAX_BYTES, read_body
from bicrawl_lib.fetch.responses import Rejected, Response, fold_headers
from bicrawl_lib.fetch.urls import clean

MAX_RECORD_BYTES = 2 * MAX_BYTES  # Room for a page of full size with its headers and chunk marks.
OWN_FILES = "For documents and memories, add --source NAME."
EXTRACTED_TEXT = "extracted text (WET)"

_STATUS_LINE = re.compile(rb"HTTP/[\d.]+ +(\d{3})\b")
_HEAD_END = re.compile(rb"\n\r?\n")
_HEADER = re.compile(r"\n([^:\s]+):([^\r\n]*)")
_FOLD = re.compile(r"\r?\n(?=[ \t])")
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]+(;.*)?\r\n")
_PLAIN_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<|%PDF-|PK\x03\x04")
_TRANSPORT_HEADERS = ("content-length", "content-encoding", "transfer-encoding")
# Why the other kinds of record give no page.
_KINDS = {kind: f"{kind} record" for kind in ("warcinfo", "request", "metadata", "revisit", "continuation")}
_KINDS["conversion"] = EXTRACTED_TEXT
_BOOKKEEPING = {_KINDS[kind] for kind in ("warcinfo", "request", "metadata")}
_WISHES = re.compile(r"https?://[^/]*/(?:robots\.txt|\.well-known/tdmrep\.json)")
_ARCHIVE_NAME = re.compile(r"\.warc(?:\.gz)?$", re.IGNORECASE)


class Capture(NamedTuple):
    response: Response
    date: datetime
    place: int  # where in its file it can be read again


class _NoPage(Exception):
    """The archive is sound, but this record holds no whole page. Its argument is the reason."""


class Archive:
    """Reading it counts each record that gives no page under its reason."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.passed_over = Counter[str]()
        self._first_damage = ""

    def captures(self, places: Iterable[int] | None = None) -> Iterator[Capture]:
        """Each page that fetching would have kept, or only those at these places."""
        for record in self._records(places):
            try:
                yield _capture(record)
            except _NoPage as reason:
                self.passed_over[str(reason)] += 1

    @property
    def damage(self) -> str | None:
        """What to tell the user, after the file's name, of the damage that reading has met."""
        if not (damaged := self.passed_over["damaged record"]):
            return None
        others = f", and in {damaged - 1:,} more places" if damaged > 1 else ""
        return f"{self._first_damage}{others}. Its sound records were read; get a whole copy for the rest."

    def _records(self, places: Iterable[int] | None) -> Iterator[Record]:
        sound = 0
        try:
            with self.path.open("rb") as file:
                starts: Iterable[int | None] = [None] if places is None else places
                for record in chain.from_iterable(records(file, MAX_RECORD_BYTES, place) for place in starts):
                    if isinstance(record, Record):
                        sound += 1
                        yield record
                    else:
                        self._note(record, sound + 1)
        except OSError as error:
            raise BicrawlError(f"Can't read {self.path}: {error.strerror}. Check the path.") from error
        if places is None and not (sound or self._first_damage):
            raise self._not_warc("it is empty")

    def _note(self, damage: Damage, number: int) -> None:
        if not self._first_damage:
            if number == 1 and damage.fault == "no WARC header":
                raise self._not_warc(damage.fault)
            fault = "is cut off" if damage.fault == CUT_OFF else f"is damaged ({damage.fault})"
            self._first_damage = f"{fault} in record {number:,}" + f", at byte {damage.place:,}" * bool(damage.place)
        self.passed_over["damaged record"] += 1

    def _not_warc(self, cause: str) -> BicrawlError:
        return BicrawlError(f"{self.path} is not a WARC file: {cause}. {OWN_FILES}")


def is_archive(path: Path) -> bool:
    return bool(_ARCHIVE_NAME.search(path.name))


def archives_in(given: Sequence[Path]) -> list[Path]:
    """The files that these paths stand for: each is an archive, a folder of them, or a list of them."""
    found: list[Path] = []
    for path in given:
        if path.is_dir():
            found += files_in(path, _ARCHIVE_NAME, "WARC", OWN_FILES)
        elif path.is_file() and LIST_NAME.search(path.name):
            with path.open("rb") as file:
                lines = lines_of(file, str(path))
            found += (beside if (beside := path.parent / line).exists() else Path(line) for line in lines)
        else:
            found.append(path)
    if missing := [path for path in found if not path.is_file()]:
        raise BicrawlError(f"There is no file {missing[0]}." + f" {OWN_FILES}" * (missing[0] not in given))
    if not found:
        raise BicrawlError(f"{given[0]} lists no file. Write a path on each line.")
    return found


def need_a_page(paths: Sequence[Path]) -> None:
    """Refuse these files, with the true reason, unless one of them holds a page, or a host's rules."""
    causes = []
    for archive in map(Archive, paths):
        try:
            if any(archive.captures()):
                return
            cause = archive.damage or f"holds no page, only {reasons(archive.passed_over) or 'records about pages'}."
            if EXTRACTED_TEXT in archive.passed_over:
                cause += (
                    " That lacks the markup that pairs pages and the wishes of their owners: import the WARC files."
                )
        except BicrawlError as error:
            causes.append(str(error))
        else:
            causes.append(f"{archive.path} {cause}")
    raise BicrawlError(causes[0] + " No other file holds a page either." * (len(paths) > 1))


def reasons(passed_over: Mapping[str, int]) -> str:
    """For a summary. The records that go with every page would only bury the others."""
    counts = Counter(passed_over).most_common()
    return ", ".join(f"{reason} ({count:,})" for reason, count in counts if reason not in _BOOKKEEPING)


def is_rules_file(url: str) -> bool:
    """Whether it is a file in which a site says what may be mined. Those are read beside the pages."""
    return url.endswith((".txt", ".json")) and bool(_WISHES.fullmatch(url))


def _capture(record: Record) -> Capture:
    fields, kind = record.fields, record.fields.get("warc-type", "").lower()
    if kind not in ("response", "resource"):
        raise _NoPage(_KINDS.get(kind, "unknown record"))
    # wget 1.19 and later follow a slip in WARC 1.0's grammar, and put the URL in angle brackets.
    if not (url := clean(fields.get("warc-target-uri", "").removeprefix("<").removesuffix(">"))):
        raise _NoPage("not a web address")
    if record.block is None:
        raise _NoPage("too large")
    if "warc-truncated" in fields or "warc-segment-number" in fields:
        raise _NoPage("truncated")
    if kind == "resource" and not fields.get("content-type", "").startswith("application/http"):
        headers, payload = {"content-type": fields.get("content-type", "")}, record.block
    else:
        headers, payload = _answer(record.block)
    response = Response(url, 200, headers, _body(headers, payload, any_type=is_rules_file(url)))
    return Capture(response, _date(fields.get("warc-date", "")), record.place)


def _date(text: str) -> datetime:
    """WARC 1.1 lets a date stop at the year or the month, and the oldest tools wrote only its digits."""
    if len(text) in (len("2024"), len("2024-05")):
        text = f"{text}-01-01"[: len("2024-05-01")]
    elif text.isdecimal() and len(text) > len("20240501"):
        text = f"{text[:8]}T{text[8:]}"
    try:
        date = datetime.fromisoformat(text)
        # A capture from the future would outrank every later fetch.
        return min(date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC), datetime.now(UTC))
    except (ValueError, OverflowError):
        raise _NoPage("bad date") from None


def _answer(block: bytes) -> tuple[dict[str, str], bytes]:
    """The headers and the payload of a whole answer with status 200."""
    status = body_at = 0
    while status < 200:
        if not (line := _STATUS_LINE.match(block, body_at)):
            raise _NoPage("not HTTP")
        if not (end := _HEAD_END.search(block, body_at, MAX_HEAD_BYTES)):
            raise _NoPage("truncated")
        status, head, body_at = int(line[1]), block[body_at : end.start()].decode("latin-1"), end.end()
    if status != 200:
        raise _NoPage(f"status {status}")
    headers = fold_headers(_HEADER.findall(_FOLD.sub("", head) if "\n " in head or "\n\t" in head else head))
    payload = block[body_at:]
    if "chunked" not in headers.get("transfer-encoding", "").lower():
        length = headers.get("content-length", "")
        if length.isdecimal() and len(length) < 20 and len(payload) < int(length):
            raise _NoPage("truncated")
    elif _CHUNK_SIZE.match(payload):  # or else it was stored without its chunk marks
        try:
            payload = ChunkedDataReader(BytesIO(payload), raise_exceptions=True).read()
        except ChunkedDataException:
            raise _NoPage("truncated") from None
    return headers, payload


def _body(headers: dict[str, str], payload: bytes, *, any_type: bool) -> bytes:
    try:
        return read_body(BytesIO(payload).read, headers, MAX_BYTES, any_type)
    except Rejected as rejected:
        # Some crawlers store the body decoded, under the headers that it came with.
        if headers.pop("content-encoding", None) and _PLAIN_START.match(payload):
            return _body(headers, payload, any_type=any_type)
        raise _NoPage(rejected.failure.reason) from None


def write_warc(out: BinaryIO, pages: Iterable[tuple[Response, datetime]], compress: bool) -> None:
    writer = WARCWriter(out, gzip=compress)
    writer.write_record(writer.create_warcinfo_record("", {"software": "bicrawl", "format": "WARC File Format 1.0"}))
    for response, date in pages:
        # The body is stored decoded, so the headers that described its journey no longer hold.
        headers = [(name, _ascii(value)) for name, value in response.headers.items() if name not in _TRANSPORT_HEADERS]
        headers.append(("content-length", str(len(response.body))))
        status = f"{response.status} {http.client.responses.get(response.status, 'Unknown')}"
        record = writer.create_warc_record(
            response.url,
            "response",
            payload=BytesIO(response.body),
            length=len(response.body),
            http_headers=StatusAndHeaders(status, headers, protocol="HTTP/1.1"),
            warc_headers_dict={"WARC-Date": f"{date.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"},
        )
        writer.write_record(record)


def _ascii(value: str) -> str:
    """warcio would escape a header's high bytes as if each were a character."""
    return quote(value, safe=string.punctuation + " ", encoding="latin-1", errors="replace")
