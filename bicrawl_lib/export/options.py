"""The kinds of export and their options. The command line, Python and the UI's form are all made from these tables."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.formats import FOR_PAIRS, FOR_ROWS, Format
from bicrawl_lib.message_wording import option


class Script(StrEnum):
    SIMPLIFIED = "Hans"
    TRADITIONAL = "Hant"


class Option(NamedTuple):
    label: str  # in a form
    type: type  # of one value
    help: str
    metavar: str | None = None
    many: bool = False
    least: float | None = None
    most: float | None = None


OPTIONS = {
    "language": Option("Language", str, "One of the home's languages, like km or zh-TW.", "CODE"),
    "paragraphs": Option("By paragraph", bool, "A row for each paragraph whose sentences are all paired."),
    "min_count": Option("Fewest pairs", int, "Fewest sentence pairs that hold a term. Unset: 3.", "N", least=2),
    "min_score": Option("Lowest score", float, "Leave out pairs scored lower.", "SCORE", least=0, most=1),
    "site": Option("Sites", str, "Only this site.", "DOMAIN", many=True),
    "min_length": Option("Shortest", int, "Fewest characters on a side.", "N", least=0),
    "max_length": Option("Longest", int, "Most characters on a side.", "N", least=1),
    "licence": Option("Licences", str, "Only pages that declare it, like CC-BY.", "NAME", many=True),
    "script": Option("Script", Script, "Only Simplified, or only Traditional Chinese."),
    "machine_translated": Option("Machine translation", bool, "Include what was translated by a machine."),
    "all_ocr": Option("All OCR", bool, "Include what OCR may have misread."),
    "keep_filler": Option("Keep filler", bool, "All pairs that differ only in numbers and names, not just three."),
    "exclude": Option("Exclude", Path, "Leave out what shares a sentence with this file.", "FILE", many=True),
    "since": Option(
        "Since",
        str,
        "Only what was added, changed or retired after this round, or since the last export of this name.",
        "ROUND|NAME",
    ),
    "sample": Option("Sample", int, "Only a random sample of this size.", "N", least=1),
    "split": Option("Split", bool, "Write train, dev and test files."),
    "held_out": Option(
        "Dev and test size", int, "Sentence pairs in dev, and in test. Unset: 5%, up to 10,000.", "N", least=1
    ),
    "mask": Option("Mask", bool, "Mask e-mail addresses and phone numbers."),
    "reading_order": Option("Reading order", bool, "Page by page, not shuffled."),
    "card": Option("Data card", Path, "Also write a data card, in Markdown.", "FILE"),
}
REQUIRED = ("language",)


class Kind(NamedTuple):
    help: str
    formats: Sequence[Format]  # the usual one first
    options: Collection[str]


def _first(*formats: Format) -> list[Format]:
    return list(dict.fromkeys(formats))


_OF_PAGES = ("site", "licence", "script", "machine_translated", "all_ocr", "exclude", "mask")
_OF_TEXT = (*_OF_PAGES, "min_length", "max_length", "sample", "split", "held_out", "card")
KINDS = {
    "sentences": Kind(
        "The sentence pairs.", FOR_PAIRS, (*_OF_TEXT, "min_score", "keep_filler", "since", "reading_order")
    ),
    "documents": Kind(
        "Each page pair whole and in order, with its unpaired sentences, as JSONL or Parquet.",
        _first(Format.JSONL, *FOR_PAIRS),
        (*_OF_TEXT, "min_score", "paragraphs"),
    ),
    "monolingual": Kind(
        "One language's clean text by page, translated or not, with each sentence once.",
        _first(Format.JSONL, *FOR_ROWS),
        (*_OF_TEXT, "language"),
    ),
    "terms": Kind(
        "The corpus's words and phrases with their translations, counts and an example, as CSV or TBX.",
        _first(Format.CSV, Format.TBX, *FOR_ROWS),
        (*_OF_PAGES, "min_score", "min_count"),
    ),
    "pages": Kind("The page pairs, each with its evidence.", FOR_ROWS, ("min_score", "site", "machine_translated")),
    "sites": Kind("The sites, each with its verdict, evidence and yield.", FOR_ROWS, ()),
    "warc": Kind("The stored raw pages, as a web archive.", (), ("site",)),
}
OF_RELEASES = (*_OF_PAGES, "min_score", "min_length", "max_length", "keep_filler", "held_out")
RELEASE_FORMATS = (Format.JSONL, Format.PARQUET, Format.TSV, Format.CSV, Format.MOSES, Format.TMX)


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise BicrawlError(f"There is no export called {name!r}. Choose {', '.join(KINDS)}.")
    return KINDS[name]


def _value(name: str, given: object) -> object:
    from pydantic import Field, TypeAdapter, ValidationError

    its = OPTIONS[name]
    kind: Any = Annotated[its.type, Field(ge=its.least, le=its.most or (2**31 - 1 if its.type is int else None))]
    try:
        return TypeAdapter(kind).validate_python(str(given).replace("\0", "") if its.type is str else given)
    except ValidationError as error:
        raise BicrawlError(f"Bad {option(name)}: {error.errors()[0]['msg'].replace('Input', 'it', 1)}.") from None


def checked(given: Mapping[str, Any], allowed: Collection[str]) -> dict[str, Any]:
    """The options that are set, each of its type. They may come as text, and one value may stand for a list of one."""
    found: dict[str, Any] = {}
    for name, value in given.items():
        name = name.replace("license", "licence")
        if name not in allowed:
            raise BicrawlError(f"{name} is no option here. These are: {', '.join(allowed) or 'none'}.")
        if value is None or value is False:
            continue
        if OPTIONS[name].many:
            found[name] = [_value(name, one) for one in ([value] if isinstance(value, str | Path) else value)] or None
        else:
            found[name] = _value(name, value)
    if missing := [name for name in REQUIRED if name in allowed and name not in found]:
        raise BicrawlError(f"This export needs {option(missing[0])}.")
    return found
