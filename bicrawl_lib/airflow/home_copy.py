"""The copy of a home's settings, word list and certificates in its database, by which a task needs no shared disk."""

import hashlib
import json
import os
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

import tomlkit

from bicrawl_lib.airflow import local
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.home import write_private
from bicrawl_lib.settings import FILE_NAME, Settings, file_settings
from bicrawl_lib.store import deployment, language_pairs
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.deployment import HomeCopy


def sources(settings: Settings) -> list[Path]:
    """The files that the copy is made from."""
    named = [table[name] for table, name in file_settings(settings.model_dump())]
    return [settings.home / path for path in (FILE_NAME, *named)]


def _as_written(duration: timedelta) -> str:
    return f"{duration.days}d{duration.seconds}.{duration.microseconds:06}s"


def delta_of(settings: Settings) -> str | None:
    """A URL, or an absolute path."""
    if settings.delta is None or "://" in settings.delta:
        return settings.delta
    return str((settings.home / settings.delta).resolve())


def publish(db: Database, settings: Settings, secret_check: str) -> None:
    values, files = settings.model_dump(exclude={"database", "proxy"}), {}
    values["delta"] = delta_of(settings)
    for table, name in file_settings(values):
        path = settings.home / table[name]
        if not path.is_file():
            raise BicrawlError(f"Bad setting {name}: there is no file {path}.")
        content = path.read_bytes()
        table[name] = f"{hashlib.sha256(content).hexdigest()[:16]}-{path.name}"
        files[table[name]] = content
    text = json.dumps(values, default=_as_written)
    deployment.save(db, text, files, proxy=bool(settings.proxy), version=version("bicrawl"), check=secret_check)


def published(db: Database, proxy: str | None) -> HomeCopy:
    """The copy, if this machine can work by it."""
    copy = deployment.load(db)
    if copy is None:
        raise BicrawlError("This database has no deployment. Start `bicrawl up` on it first, or check its URL.")
    if copy.version != version("bicrawl"):
        raise BicrawlError(f"The deployment runs bicrawl {copy.version}. Install that version on this machine.")
    if copy.uses_proxy and not proxy:
        raise BicrawlError("The home crawls through a proxy, whose URL is not shared. Give this worker BICRAWL_PROXY.")
    return copy


def _write_files(copy: HomeCopy, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, content in zip(copy.file_names, copy.file_contents, strict=True):
        if not (folder / name).exists():  # a name starts with its content's hash
            draft = folder / f"{name}.{os.getpid()}"
            draft.write_bytes(content)
            draft.replace(folder / name)


def settings_of(db: Database, copy: HomeCopy, home: Path, proxy: str | None = None) -> Settings:
    return Settings(**copy.settings, home=home, proxy=proxy, database=None).holding(language_pairs.names(db))


def load(db: Database) -> Settings:
    """The home's settings, inside one of Airflow's processes. Their `home` is a folder with the files they name."""
    proxy, folder = local.read().proxy, local.folder() / "files"
    copy = published(db, proxy)
    _write_files(copy, folder)
    return settings_of(db, copy, folder, proxy)


def unpack(copy: HomeCopy, folder: Path) -> None:
    """Make a folder a home with these settings, for a command to run on."""
    _write_files(copy, folder)
    values = json.loads(json.dumps(copy.settings), object_hook=lambda t: {k: v for k, v in t.items() if v is not None})
    write_private(folder / FILE_NAME, tomlkit.dumps(values))
