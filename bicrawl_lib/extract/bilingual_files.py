"""The rows of files that hold texts beside their translations: corpora, memories and tables, of any length."""

import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache, partial
from glob import escape
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract import files, memories, table_columns, tables
from bicrawl_lib.extract.archive_members import STANDARD_INPUT, Member, members
from bicrawl_lib.extract.table_columns import Key, language_named
from bicrawl_lib.extract.tables import UNNAMED, Record
from bicrawl_lib.lang.languages import Pair

_TMX, _XLIFF = re.compile(r"<tmx[\s>]"), re.compile(r"<(?:\w+:)?xliff[\s>]")
_PO = re.compile(r'(?m)^msgid\s+"')
_JSON_LINE = re.compile(r'\s*(?:\{.*\}|\[\s*".*\])\s*(?:\n\s*[{\[]|$)')
_JSON_ARRAY = re.compile(r"\s*\[\s*[{\[]")
_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*[{\["])')
_SIDE_MARKS = ("src", "source", "tgt", "trg", "target")


class Row(NamedTuple):
    src: str
    tgt: str
    values: dict[str, Any]
    """All its columns, in the file's order. Those of the two texts are `src` and `tgt`, unless the file names them."""
    file: str
    line: int
    malformed: bool = False


class NotBilingual(BicrawlError):
    """A file that is no table or memory of two languages. It may be a document."""


class _Side(NamedTuple):
    """A text with a sentence on each line, which waits for the other half of a Moses corpus."""

    path: Path
    name: str


def _at(values: Any, key: Key) -> str | None:
    try:
        for step in key:
            values = values[step]
    except (LookupError, TypeError):
        return None
    return "" if values is None else None if isinstance(values, dict | list) else str(values).strip()


def _marked(member: Member, pair: Pair | None) -> tuple[str, bool]:
    """Its name without the last part that names a language or a side, and whether that is its ending."""
    folder, _, name = member.plain_name.rpartition("/")
    parts = name.split(".")
    for at in reversed(range(len(parts))):
        if parts[at].lower() in _SIDE_MARKS or (parts[at] not in ("txt", "tsv") and language_named(parts[at], pair)):
            return f"{folder}/{'.'.join(parts[:at] + parts[at + 1 :])}", 0 < at == len(parts) - 1 and pair is not None
    return member.name, False


def units_of(member: Member, head: str, text: TextIO) -> Iterator[memories.Unit] | None:
    """Those of a translator's file, which its `head` shows it to be."""
    if head.lstrip().startswith("<"):
        return (
            memories.tmx(text, member.name)
            if _TMX.search(head)
            else memories.xliff(text, member.name)
            if _XLIFF.search(head)
            else None
        )
    return memories.po(text, member.name) if member.ending in (".po", ".pot") or _PO.search(head) else None


def is_json(member: Member, head: str) -> bool:
    return member.ending in (".json", ".jsonl", ".ndjson") or bool(_JSON.match(head))


def _is_json_lines(member: Member, head: str) -> bool:
    if _JSON_LINE.match(head):
        return member.ending != ".json" or "\n" in head.strip()
    return member.ending in (".jsonl", ".ndjson") and not _JSON_ARRAY.match(head)  # its first line is malformed


class Bilingual:
    """Reads files for one pair of languages, which it takes from the first if none is given."""

    def __init__(self, paths: Sequence[Path], pair: Pair | None = None) -> None:
        self.paths = [found for path in paths for found in _named_by(path, pair)]
        self.types: dict[str, Any] = {}
        """Of the columns of Parquet files."""
        self.text_keys: tuple[Key, Key] | None = None
        """Where the two texts are in a row's values."""
        self.has_header = False
        self._piped = any(path == STANDARD_INPUT or path.is_fifo() for path in self.paths)
        if self._piped and pair is None:
            raise BicrawlError("A pipe can be read only once. Name its languages with --pair.")
        self._pair = pair
        self.pair = self._pair = pair or self._guessed()

    def _guessed(self) -> Pair:
        with closing(self._tables()) as found:
            name, records = next(found)
            sample = [record.values for record in islice(records, tables.SAMPLE_ROWS)]
        with suppress(BicrawlError):
            return Pair.parse("-".join(table_columns.languages_of(table_columns.prose_columns(sample))))
        raise NotBilingual(f"Can't tell the two languages of {name}. Name them with --pair.")

    def rows(self) -> Generator[Row, None, None]:
        with closing(self._tables()) as found:
            for name, records in found:
                yield from self._rows(name, records)

    def first_values(self) -> list[dict[str, Any]]:
        """Those of the first rows of each file, where there may be several, each with columns of its own."""
        if self._piped or (len(self.paths) == 1 and not self.paths[0].is_dir()):
            return []
        return [row.values for table in self._tables() for row in islice(self._rows(*table), tables.SAMPLE_ROWS)]

    def _tables(self) -> Generator[tuple[str, Iterator[Record]], None, None]:
        sides: dict[str, _Side] = {}
        count = 0
        for path in self.paths:
            for member in members(path):
                with member.reading():
                    try:
                        parts = self._parts(member)
                    except NotBilingual:
                        if member.name == str(path):
                            raise
                        continue  # OPUS puts the ids of the sentences beside them
                    if parts is None:
                        stem, side = _marked(member, self._pair)[0], _Side(path, member.name)
                        if (first := sides.setdefault(stem, side)) is side:
                            continue
                        parts = [self._moses(sides.pop(stem), side)]
                        member = member._replace(name=first.name)
                    count += len(parts)
                    yield from ((member.name, _guarded(member, part)) for part in parts)
        if len(sides) == 2:
            yield next(iter(sides.values())).name, self._moses(*sides.values())
        elif sides or not count:
            name = next(iter(sides.values())).name if sides else self.paths[0]
            raise NotBilingual(
                f"{name} doesn't have two texts to a row. Part them with a tab, or name the other language's file too."
            )

    def _parts(self, member: Member) -> list[Iterator[Record]] | None:
        """The records of each table in a file; None for lines of one text."""
        languages = (self._pair.src, self._pair.tgt) if self._pair else ()
        table = partial(tables.records_of, is_header=self._is_header)
        if member.start.startswith(b"PAR1"):
            return [tables.parquet(member, self.types)]
        if member.ending in (".xlsx", ".xlsm"):
            sheets = [sheet for sheet in files.read_sheets(member.whole(), member.name) if any(map(any, sheet))]
            wide = [sheet for sheet in sheets if any(sum(map(bool, row)) > 1 for row in sheet)] or sheets
            return [table((line, row, False) for line, row in enumerate(sheet, 1)) for sheet in wide]
        if files.is_document(member.start, member.ending):
            raise NotBilingual(f"{member.name} is a document, and has no rows. Align it with `bicrawl align`.")
        head, text = member.text(languages)
        if not head.strip():
            raise NotBilingual(f"{member.name} has no text. Check that it is the right one.")
        if _marked(member, self._pair)[1]:
            return None
        if units := units_of(member, head, text):
            return [self._of_units(member.name, units)]
        if head.lstrip().startswith("<?xml"):
            raise NotBilingual(f"{member.name} is XML, but not TMX or XLIFF. From OPUS, take the Moses or TMX form.")
        if is_json(member, head):
            if _is_json_lines(member, head):
                return [tables.json_lines(text)]
            return [tables.json_records(tables.json_value(text, member.name))]
        named = member.ending in (".csv", ".tsv", ".tab")
        delimiter = tables.delimiter_of(head, ("\t", tables.BARS, *";,|" * named))
        return [table(tables.delimited(text, delimiter, head))] if delimiter else None

    def _is_header(self, row: list[str], below: list[list[str]]) -> bool:
        found = table_columns.is_header(self._pair, row, below)
        self.has_header |= found
        return found

    def _moses(self, *sides: _Side) -> Iterator[Record]:
        def lines(side: _Side) -> Iterator[tuple[int, str, bool]]:
            with closing(members(side.path)) as found:
                member = next(member for member in found if member.name == side.name)
                with member.reading():
                    yield from tables.lines(member.text((self._pair.src, self._pair.tgt) if self._pair else ())[1])

        if self._piped:
            raise BicrawlError("A pipe must have both texts on each line. Join them with `paste`.")
        for both in zip_longest(*map(lines, sides)):
            if None not in both:
                (line, first, bad), (_, second, worse) = both
                yield Record(line, {f"{UNNAMED}1": first, f"{UNNAMED}2": second}, bad or worse)
            elif (longer := both[0] or both[1])[1].strip():
                short, long = sides[:: -1 if both[0] else 1]
                raise BicrawlError(
                    f"{short.name} ends before line {longer[0]:,} of {long.name}, "
                    "so their lines don't correspond. Use `bicrawl align --presplit`."
                )

    def _of_units(self, name: str, units: Iterable[memories.Unit]) -> Iterator[Record]:
        """Tags that name the pair's languages become `src` and `tgt`; an exact variant comes before another."""
        pair, seen, found = self._pair, Counter[tuple[str, ...]](), False

        @lru_cache(1000)
        def sides(tags: tuple[str, ...]) -> list[str | None]:
            assert pair
            named = [
                max(its, key=lambda tag: tag.lower().replace("_", "-") == exact.lower(), default=None)
                for language, exact in zip((pair.src, pair.tgt), pair.tags, strict=True)
                for its in [[tag for tag in tags if language_named(tag, None) == language]]
            ]
            unnamed = (tag for tag in tags if tag in (memories.SOURCE, memories.TARGET))
            return [tag or next(unnamed, None) for tag in named]

        for line, texts, about in units:
            if not (pair and texts) or memories.SOURCE in texts:
                numbered = {f"{UNNAMED}{number}": text for number, text in enumerate(texts.values(), 1)}
                yield Record(line, numbered | about if pair else texts, not texts)
                found |= bool(texts)
                continue
            src, tgt = sides(tuple(texts))
            if not (found := found or bool(src and tgt)):
                seen[tuple(texts)] += 1
            yield Record(line, {"src": texts.get(src or "", ""), "tgt": texts.get(tgt or "", "")} | about, sided=True)
        if not found:
            held = " and ".join(max(seen, key=seen.__getitem__)) if seen else "no units"
            raise BicrawlError(f"{name} holds {held}, not {pair or 'two languages'}. Check the file, and --pair.")

    def _rows(self, name: str, records: Iterator[Record]) -> Iterator[Row]:
        sample = list(islice(records, tables.SAMPLE_ROWS))
        keys: tuple[Key, Key] | None = (("src",), ("tgt",)) if any(record.sided for record in sample) else None
        values = [record.values for record in sample if not record.malformed] or [record.values for record in sample]
        keys = keys or table_columns.chosen(table_columns.prose_columns(values), self.pair)
        if keys is None:
            raise NotBilingual(f"{name} doesn't have two columns of text. Check that it is the right file.")
        ours = [("src",), ("tgt",)]
        if all(len(key) == 1 for key in keys):  # later files take the first one's names
            own = [side if str(key[0]).startswith(UNNAMED) else key for key, side in zip(keys, ours, strict=True)]
            first = self.text_keys = self.text_keys or (own[0], own[1])
            names = {
                key[0]: to[0] for key, to in zip(keys, first if len(first[0]) == 1 else own, strict=True) if key != to
            }
        else:
            self.text_keys, names = self.text_keys or keys, {}
        for line, its, malformed, _ in chain(sample, records):
            src, tgt = _at(its, keys[0]), _at(its, keys[1])
            if names:
                its = {str(names.get(key, key)): value for key, value in its.items()}
            yield Row(src or "", tgt or "", its, name, line, malformed or src is None or tgt is None)


def keyed_texts(path: Path, languages: Sequence[str]) -> dict[Key, str] | None:
    """A JSON file's strings, or a translator's file's translations, by what a file in another language has too."""
    with closing(members(path)) as found:
        member = next(found, None)
        if not member or member.name != str(path) or files.is_document(member.start, member.ending):
            return None
        with member.reading():
            head, text = member.text(languages)
            if units := units_of(member, head, text):
                sides = [(about, list(texts.values())) for _, texts, about in units if texts]
                side = -1 if any(any(texts[1:]) for _, texts in sides) else 0  # a template has only its originals
                return {(about.get("context", ""), texts[0]): texts[side] for about, texts in sides}
            if not is_json(member, head):
                return None
            lines = _is_json_lines(member, head)
            value = (
                [record.values for record in tables.json_lines(text)] if lines else tables.json_value(text, member.name)
            )
            return {
                key: " ".join(string.split()) for key, string in tables.strings(value) if table_columns.is_prose(string)
            }


def _guarded(member: Member, records: Iterator[Record]) -> Iterator[Record]:
    with member.reading():
        yield from records


def _named_by(path: Path, pair: Pair | None) -> list[Path]:
    """`corpus` stands for `corpus.km` and `corpus.en`, as Moses has it."""
    if not path.name or path.exists():
        return [path]
    sides = sorted(
        one
        for one in path.parent.glob(f"{escape(path.name)}.*")
        if language_named(one.name[len(path.name) + 1 :].partition(".")[0], pair)
    )
    return sides if len(sides) == 2 else [path]
