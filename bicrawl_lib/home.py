"""A home: the folder that holds one corpus, with its settings, its database and its logs."""

import os
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.settings import DEFAULT_PAIR, FILE_NAME, Settings
from bicrawl_lib.store import embedded

if TYPE_CHECKING:
    from bicrawl_lib.store.database import Database

# Given when a home is made, these are written into its file, so that later commands need not repeat them.
REMEMBERED = ("pair", "database", "contact")


def _first_settings_file(settings: Settings) -> str:
    import tomlkit

    lines = ["# bicrawl's settings. To change one, remove the # before its name.", ""]
    for name, field in Settings.model_fields.items():
        if field.description and name not in ("sites", "default_skip"):
            chosen = getattr(settings, name) if name in REMEMBERED else None
            line = tomlkit.dumps({name: chosen or ("" if field.default is None else field.default)})
            lines += textwrap.wrap(field.description, 110, initial_indent="# ", subsequent_indent="# ")
            lines.append(line if chosen else f"# {line}")
    return "\n".join([*lines, "# Site templates come last:", '# [sites."example.org"]', "# body = 'article'", ""])


def write_private(path: Path, text: str) -> None:
    """Write a file that may hold a password: whole or not at all, and readable by its owner alone."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.touch(mode=0o600)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


@contextmanager
def open_home(
    settings: Settings, *, create: bool = False, meanwhile: Callable[[], object] = tuple
) -> Iterator[tuple["Database", Settings]]:
    """Yield the home's database, started and migrated, and the settings with the home's pair filled in."""
    file = settings.home / FILE_NAME
    if not (create or settings.database or file.exists() or (settings.home / "postgres").exists()):
        raise BicrawlError(f"There is no home at {settings.home}. Start one with `bicrawl run URL`, or give --home.")
    if create:
        settings.home.mkdir(parents=True, exist_ok=True)
    with nullcontext(settings.database) if settings.database else embedded.serving(settings.home, meanwhile) as url:
        from bicrawl_lib.store import schema
        from bicrawl_lib.store.database import Database

        with Database(url) as db:
            if not create and not schema.version(db):
                raise BicrawlError("This database holds no corpus yet. Start one with `bicrawl run URL`.")
            schema.migrate(db)
            pair = schema.pair(db, if_new=settings.pair or DEFAULT_PAIR)
            if settings.pair not in (None, pair):
                raise BicrawlError(f"This home holds {pair}, not {settings.pair}. Use another --home for each pair.")
            settings = settings.model_copy(update={"pair": pair})
            if create and not file.exists():
                write_private(file, _first_settings_file(settings))
            yield db, settings
