"""The copy of a home's settings, word list and certificates in its database, by which a task needs no shared disk."""

from copy import deepcopy
from importlib.metadata import version
from pathlib import Path

from bicrawl_lib.airflow import machine_settings
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.settings import FILE_NAME, PRIVATE, Settings, file_settings
from bicrawl_lib.shared_settings import as_json, with_files, write_file
from bicrawl_lib.store import deployment, language_pairs
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.deployment import HomeCopy


def sources(settings: Settings) -> list[Path]:
    """The files that the copy is made from."""
    named = [table[name] for table, name in file_settings(settings.model_dump())]
    return [settings.home / path for path in (FILE_NAME, *named)]


def delta_of(settings: Settings) -> str | None:
    """A URL, or an absolute path."""
    if settings.delta is None or "://" in settings.delta:
        return settings.delta
    return str((settings.home / settings.delta).resolve())


def publish(db: Database, settings: Settings, secret_check: str) -> None:
    values, files = with_files(settings.model_dump(exclude=set(PRIVATE)) | {"delta": delta_of(settings)}, settings.home)
    for table, name in file_settings(values):
        if table[name] not in files:
            raise BicrawlError(f"Bad setting {name}: there is no file {settings.home / table[name]}.")
    proxy = bool(settings.proxy)
    deployment.save(db, as_json(values), files, proxy=proxy, version=version("bicrawl"), check=secret_check)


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


def settings_of(db: Database, copy: HomeCopy, home: Path, proxy: str | None = None) -> Settings:
    """The files that they name are put into Airflow's folder."""
    values, contents = deepcopy(copy.settings), dict(zip(copy.file_names, copy.file_contents, strict=True))
    for table, name in file_settings(values):
        content, table[name] = contents[table[name]], machine_settings.folder() / "files" / table[name]
        write_file(table[name], content)
    return Settings(**values, home=home, proxy=proxy, database=None).holding(language_pairs.names(db))


def load(db: Database) -> Settings:
    """The home's settings, inside one of Airflow's processes."""
    proxy = machine_settings.read().proxy
    return settings_of(db, published(db, proxy), machine_settings.folder() / "files", proxy)
