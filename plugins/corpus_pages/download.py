"""Download: any export, with its selection."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Depends, Request, Response

from bicrawl_lib.api import Corpus
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.options import KINDS, OPTIONS, Option, Script, kind_named
from bicrawl_lib.lang import cldr

from .streaming import Download, saved, without_folders
from .visits import Reading, Visit

router = APIRouter()
Given = Mapping[str, Sequence[Any]]


class Field(NamedTuple):
    name: str
    option: Option
    widget: str  # checkbox, select, file, number or text
    choices: Sequence[str]


def fields(visit: Visit, names: Sequence[str], pairs: Sequence[Any]) -> list[Field]:
    """For those of these options that can apply to one of the language pairs, and that the visitor may use."""
    written = {script for pair in pairs for code in (pair.src, pair.tgt) for script in cldr.writings(code)}
    choices = {"script": ["", *(s for s in Script if s in written)], "language": list(visit.language_pair.tags)}
    widgets = {bool: "checkbox", Path: "file", int: "number", float: "number"}
    found = [
        Field(name, its, "checkbox" if name == "card" else widgets.get(its.type, "text"), choices.get(name, ()))
        for name, its in OPTIONS.items()
        if name in names and choices.get(name) != [""] and (name != "split" or visit.visitor.may.edit)
    ]
    return [field._replace(widget="select") if field.choices else field for field in found]


async def _given(request: Request) -> Given:
    """The fields that are filled in: of the query, for a link or a script, and of the form."""
    given: dict[str, list[Any]] = {}
    for name, value in [*request.query_params.multi_items(), *(await request.form()).multi_items()]:
        if value.strip() if isinstance(value, str) else value.filename:
            given.setdefault(name, []).append(value)
    return given


Filled = Annotated[Given, Depends(_given)]


def options_of(given: Given, names: Sequence[str], folder: Path) -> dict[str, Any]:
    """A file is always an upload: a name would be that of a file on the server."""
    options: dict[str, Any] = {}
    for name in given.keys() & names:
        its, values = OPTIONS[name], given[name]
        if its.type is bool or name == "card":
            options[name] = True
        elif its.type is Path:
            options[name] = [saved(upload, folder) for upload in values]
        else:
            options[name] = (
                " ".join(map(str, values)).replace(",", " ").split() if its.many else str(values[-1]).strip()
            )
    return options


@router.get("/download")
def form(visit: Reading, given: Filled, kind: str = "sentences") -> Response:
    return _form(visit, given, kind)


def _form(visit: Visit, given: Given, kind: str, problem: str | None = None) -> Response:
    its = kind_named(kind)
    filled = {name: " ".join(value for value in values if isinstance(value, str)) for name, values in given.items()}
    shown = fields(visit, list(its.options), [visit.language_pair])
    code = 400 if problem else 200
    return visit.page("download", code, kinds=KINDS, kind=kind, fields=shown, filled=filled, problem=problem)


@router.api_route("/export", methods=["GET", "POST"])
def export(visit: Reading, given: Filled, kind: str = "sentences") -> Response:
    its, visitor = kind_named(kind), visit.visitor
    # The home remembers where a split puts each site, and how far a named cursor has got.
    if "split" in given or not all(str(since).isdecimal() for since in given.get("since", ())):
        visitor.must(visitor.may.edit, "edit")
    format = str(given.get("format", its.formats)[0]).lower() if its.formats else None
    try:
        if format and format not in its.formats:
            raise BicrawlError(f"Choose one of these formats: {', '.join(its.formats)}.")
        with ExitStack() as stack:
            download = Download(stack)
            options = options_of(given, list(its.options), download.folder)
            name = f"{visit.pair}.{kind}"
            several = format == "moses" or "split" in options or "card" in options

            def write(corpus: Corpus, path: Path) -> None:
                card = {"card": path / "README.md"} if "card" in options else {}
                path = path / f"{name}.{format}" if several else path
                tallies = corpus.export(kind, path, pair=visit.pair, format=format, **options | card)
                # A script that asks by a link gets its empty file.
                if tallies and not tallies[0].rows and visitor.request.method == "POST":
                    none = "Nothing has changed since then." if "since" in options else "Nothing passes this selection."
                    raise BicrawlError(f"{none} So there is no file to download.")

            if several:
                return download.zipped(visit.corpus, write, name)
            return download.streamed(visit.corpus, write, f"{name}.{format}" if format else name)
    except BicrawlError as error:
        return _form(visit, given, kind, without_folders(str(error)))
