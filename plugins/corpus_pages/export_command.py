"""`bicrawl export` as a child process, whose options are the fields of the Download form.

So the page offers whatever the command does, and a large export takes no time from Airflow's API server.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, get_args, get_origin

from bicrawl_lib.airflow import home_copy
from bicrawl_lib.cli import export
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.store.deployment import HomeCopy

CHUNK_BYTES = 1 << 18
# The server sets these.
_OURS = ("output", "pair", "home", "database")
_ONLY_FOR = {"moses": ["sentences", "documents"], "tmx": ["sentences", "documents"], "tbx": ["terms"]}
_USUAL_FORMATS = defaultdict(lambda: "tsv", documents="jsonl", monolingual="jsonl", terms="csv")


class Option(NamedTuple):
    name: str
    help: str
    widget: str  # checkbox, select, file, number or text
    choices: Sequence[str]
    multiple: bool
    required: bool

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"


class Kind(NamedTuple):
    name: str
    help: str
    options: list[Option]
    by_pair: bool


def _types(annotation: Any) -> list[Any]:
    """All that a type is made of: `list[Path] | None` has list and Path."""
    return [get_origin(annotation) or annotation, *(part for inner in get_args(annotation) for part in _types(inner))]


def _option(kind: str, parameter: Parameter) -> Option:
    name, (annotation, declared) = parameter.name, get_args(parameter.annotation)
    types = _types(annotation)
    choices = [str(choice) for one in types if hasattr(one, "__members__") for choice in one]
    choices += [one for one in types if isinstance(one, str)]
    if name == "format":
        choices = [choice for choice in choices if kind in _ONLY_FOR.get(choice, [kind])]
        choices.sort(key=lambda choice: choice != _USUAL_FORMATS[kind])
    if bool in types or name == "card":
        widget = "checkbox"
    elif Path in types:
        widget = "file"  # uploaded: a name would be that of a file on the server
    else:
        widget = "select" if choices else "number" if int in types or float in types else "text"
    meaning = declared.help.replace(" Repeat it for more.", "")
    return Option(name, meaning, widget, choices, list in types, required=parameter.default is parameter.empty)


@cache
def kinds() -> dict[str, Kind]:
    found = {}
    for command in export.app.registered_commands:
        assert command.callback and command.callback.__doc__
        name, parameters = command.name or command.callback.__name__, signature(command.callback).parameters
        meaning = command.callback.__doc__.partition(". ")[0].removeprefix("Write ").removesuffix(".")
        options = [_option(name, parameter) for parameter in parameters.values() if parameter.name not in _OURS]
        found[name] = Kind(name, meaning, options, "pair" in parameters)
    return found


class Export(ExitStack):
    """A running export. Closing it ends the process, and deletes its files."""

    def __init__(self, kind: Kind, pair: str, given: Mapping[str, Sequence[Any]]) -> None:
        """`given` has each option's values: text, or uploaded files."""
        super().__init__()
        self._format = str(given.get("format", [_USUAL_FORMATS[kind.name]])[0])
        self._kind, self._pair, self._given = kind, pair, {**given, "format": [self._format]}
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bicrawl-")))
        self._several_files = self._format == "moses" or any(
            o.name in given for o in kind.options if o.name in ("split", "card")
        )
        has_format = any(option.name == "format" for option in kind.options)
        self._stem, self._ending = (f"{pair}.{kind.name}", self._format) if has_format else (pair, kind.name)

    @property
    def file_name(self) -> str:
        return f"{self._stem}.{'zip' if self._several_files else self._ending}"

    def _arguments(self) -> Iterator[str]:
        if self._kind.by_pair:
            yield f"--pair={self._pair}"
        if self._several_files:
            yield f"--output={self._stem}.{self._ending}"
        for option in self._kind.options:
            for value in self._given.get(option.name, ()):
                if option.choices and value not in option.choices:
                    raise BicrawlError(f"Bad {option.name}. Choose {', '.join(option.choices)}.")
                if option.widget == "checkbox":
                    yield option.flag + "=README.md" * (option.name == "card")
                elif option.widget == "file":
                    yield f"{option.flag}={self._saved(value)}"
                else:
                    words = str(value).replace("\0", "").replace(",", " ").split() if option.multiple else [value]
                    yield from (f"{option.flag}={word}".replace("\0", "") for word in words)

    def _saved(self, upload: Any) -> Path:
        if isinstance(upload, str):
            raise BicrawlError("A file has to be uploaded. Choose it in the form.")
        name = "".join(sign for sign in Path(upload.filename).name[-100:] if sign.isalnum() or sign in ".-_")
        path = Path(tempfile.mkdtemp(dir=self._folder), name.lstrip(".") or "file")
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        return path

    def start(self, database: str, copy: HomeCopy) -> Iterator[bytes]:
        """Returns once there is something to send, so that a refusal can still be a page of its own."""
        home, files = self._folder / "home", self._folder / "files"
        home_copy.unpack(copy, home)
        files.mkdir()
        inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("BICRAWL_")}
        self._errors = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "bicrawl_lib", "export", self._kind.name, *self._arguments()],
            env=inherited | {"BICRAWL_HOME": str(home), "BICRAWL_DATABASE": database, "TYPER_USE_RICH": "0"},
            cwd=files,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=self._errors,
        )
        self.enter_context(self._process)
        self.callback(self._process.kill)
        source: Any = self._process.stdout
        if self._several_files or not source.peek(1):
            self._finish()
        if self._several_files:
            source = self.enter_context(Path(shutil.make_archive(str(self._folder / "all"), "zip", files)).open("rb"))  # noqa: SIM115
        return self._chunks(source)

    def _finish(self) -> None:
        if self._process.wait():
            self._errors.seek(0)
            lines = self._errors.read().decode(errors="replace").strip().splitlines() or ["The export was killed."]
            raise BicrawlError(lines[-1].removeprefix("Error: ").replace(f"{self._folder}/", ""))

    def _chunks(self, source: BinaryIO) -> Iterator[bytes]:
        while chunk := source.read(CHUNK_BYTES):
            yield chunk
        self._finish()
