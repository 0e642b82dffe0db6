"""One set of settings for a corpus, whichever folder, script or DAG opens its database.

Each tells the database what it sets. Where they differ, the one that changed last holds.
"""

import hashlib
import json
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.paths import atomic_write, cache_folder
from bicrawl_lib.settings import PRIVATE, file_settings
from bicrawl_lib.store import stored_settings
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.stored_settings import StoredSetting

# The database has its own list of pairs, and a folder for deltas is one machine's.
_NOT_SHARED = (*PRIVATE, "home", "pair", "delta")


def as_json(value: object) -> str:
    def written(one: object) -> str:
        return f"{one.days}d{one.seconds}.{one.microseconds:06}s" if isinstance(one, timedelta) else str(one)

    return json.dumps(value, default=written, sort_keys=True)


def with_files(values: Mapping[str, Any], folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Plain values in which each file is named by its content, and those contents. A missing file keeps its name."""
    plain, files = json.loads(as_json(values)), {}
    for table, name in file_settings(plain):
        if (path := folder / table[name]).is_file():
            content = path.read_bytes()
            table[name] = f"{hashlib.sha256(content).hexdigest()[:16]}-{path.name}"
            files[table[name]] = content
    return plain, files


def write_file(path: Path, content: bytes) -> None:
    """One that is named by its content."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(path) as draft:
            draft.write_bytes(content)


def tell(db: Database, source: str, values: Mapping[str, Any], folder: Path) -> None:
    """Store all that `source` sets: a file's absolute path, or the name of a function. Its files are in `folder`."""
    before = {one.name: one for one in stored_settings.latest_last(db) if one.source == source}
    for name in values.keys() - _NOT_SHARED:
        plain, files = with_files({name: values[name]}, folder)
        if before.pop(name, None) != (setting := StoredSetting(source, name, as_json(plain[name]))):
            stored_settings.put(db, setting, files)
    for setting in before.values():
        stored_settings.remove(db, setting)


def from_others(db: Database, source: str) -> dict[str, Any]:
    """The settings that hold and that `source` did not set. The files that they name are put into the cache."""
    holding = {one.name: one for one in stored_settings.latest_last(db)}
    values = {name: json.loads(one.value) for name, one in holding.items() if one.source != source}
    for table, name in file_settings(values):
        if (content := stored_settings.file(db, table[name])) is not None:
            table[name] = str(cache_folder() / "files" / table[name])
            write_file(Path(table[name]), content)
    return values


def change(db: Database, values: Mapping[str, Any], folder: Path) -> None:
    """For a corpus that has no settings file here. None takes back what was set in this way."""
    if local := [name for name in values if name in _NOT_SHARED]:
        raise BicrawlError(f"{local[0]} is not stored in the database. Set it where the corpus is opened.")
    for name, value in values.items():
        plain, files = with_files({name: value}, folder)
        setting = StoredSetting("configure", name, as_json(plain[name]))
        if value is None:
            stored_settings.remove(db, setting)
        else:
            stored_settings.put(db, setting, files)
