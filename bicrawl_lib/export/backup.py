"""A whole home in one file: a zip of each table as COPY writes it, the settings, and the files that they name.

COPY works between any two versions of PostgreSQL, which pg_dump doesn't promise.
"""

import json
import tomllib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomlkit
import zstandard

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.output import Drafts
from bicrawl_lib.home import pair_setting, write_private
from bicrawl_lib.settings import FILE_NAME, PRIVATE, Settings, file_settings, read_file
from bicrawl_lib.store import embedded, schema, table_dumps
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.streams import snapshot

MANIFEST = "bicrawl-backup.json"
# Where a restored home keeps the files that lay outside the old one.
OUTSIDE = Path("files")
CHUNK_BYTES = 1 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, OSError, RuntimeError)


def _is_inside(path: Path) -> bool:
    return not path.is_absolute() and ".." not in path.parts


def _portable_settings(settings: Settings, stored: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Path]]:
    """The settings to save, and the files that they name, by their paths in a restored home."""
    # Values only: a comment may be an old line with a password.
    values = {name: value for name, value in deepcopy(stored).items() if name not in PRIVATE and value is not None}
    if settings.word_list:
        values["word_list"] = str(settings.word_list)
    files: dict[str, Path] = {}
    for table, name in file_settings(values):
        path = Path(table[name])
        table[name] = str(path if _is_inside(path) else OUTSIDE / f"{len(files)}-{path.name}")
        files[table[name]] = settings.home / path
    return values | {"pair": pair_setting(settings.pair)}, files


def backup(db: Database, settings: Settings, path: Path, shared: dict[str, Any] | None = None) -> None:
    """Save the home as of one moment. A crawl may go on meanwhile. `shared` are the settings that others have made."""
    values, files = _portable_settings(settings, read_file(settings.home / FILE_NAME) | (shared or {}))
    with (
        Drafts() as drafts,
        drafts.open(path, compress=False, mode=0o600) as out,
        zipfile.ZipFile(out, "w") as archive,
        snapshot(db),
    ):
        listed = table_dumps.listed(db)
        made = {"bicrawl": version("bicrawl"), "schema": schema.version(db), "pair": values["pair"]}
        archive.writestr(MANIFEST, json.dumps(made | {"tables": listed, "files": list(files)}, indent=1))
        archive.writestr(FILE_NAME, tomlkit.dumps(values))
        for name, source in files.items():
            archive.writestr(f"home/{name}", source.read_bytes())
        for table, columns in listed.items():
            with (
                archive.open(f"tables/{table}.zst", "w", force_zip64=True) as member,
                zstandard.ZstdCompressor(1).stream_writer(member) as packed,
            ):
                for row in table_dumps.read(db, table, columns):
                    packed.write(row)


@contextmanager
def _verified(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """The archive and its manifest, once every byte has passed its checksum."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = json.loads(archive.read(MANIFEST))
            wanted = {FILE_NAME, *(f"tables/{table}.zst" for table in manifest["tables"])}
            wanted.update(f"home/{name}" for name in manifest["files"])
            whole = wanted <= set(archive.namelist()) and archive.testzip() is None
            sound = whole and all(_is_inside(Path(name)) for name in manifest["files"])
        except _DAMAGE:
            sound = False
        if not sound:
            raise BicrawlError(f"{path} is damaged, or is not a bicrawl backup. Nothing was changed; get another copy.")
        yield archive, manifest


def _load(db: Database, archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    if schema.version(db) > manifest["schema"]:
        raise BicrawlError("This home is newer than the backup. Restore into a new --home, or an empty database.")
    schema.migrate(db, up_to=manifest["schema"])
    if not schema.is_empty(db):
        raise BicrawlError("This home already has data. Restore into a new --home, or an empty database.")
    saved = [table for table in table_dumps.listed(db) if table in manifest["tables"]]
    table_dumps.empty(db, saved)
    for table in saved:
        with archive.open(f"tables/{table}.zst") as member:
            chunks = zstandard.ZstdDecompressor().read_to_iter(member, write_size=CHUNK_BYTES)
            table_dumps.fill(db, table, manifest["tables"][table], chunks)
    table_dumps.advance_sequences(db)
    schema.migrate(db)
    table_dumps.analyze(db)


def restore(settings: Settings, path: Path) -> None:
    """Load a backup into a home without data: all of it or none. Settings and files that the home has stay."""
    with _verified(path) as (archive, manifest):
        held = [manifest["pair"]] if isinstance(manifest["pair"], str) else manifest["pair"]
        if missing := [pair for pair in settings.pair if pair not in held]:
            raise BicrawlError(f"The backup holds {' and '.join(held)}, not {missing[0]}. Restore into a new --home.")
        if settings.database and (settings.home / "postgres").exists():
            raise BicrawlError(f"{settings.home} has a database of its own. Restore into a new --home.")
        values = tomllib.loads(archive.read(FILE_NAME).decode()) | read_file(settings.home / FILE_NAME)
        settings.home.mkdir(parents=True, exist_ok=True)
        server = nullcontext(settings.database) if settings.database else embedded.serving(settings.home)
        with server as url, Database(url) as db, db.lock("home"), db.begin():
            _load(db, archive, manifest)
            for name in manifest["files"]:
                if not (target := settings.home / name).exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(archive.read(f"home/{name}"))
            remembered = {"database": settings.database} if settings.database else {}
            write_private(settings.home / FILE_NAME, tomlkit.dumps(values | remembered))
