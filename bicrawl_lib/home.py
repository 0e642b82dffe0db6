"""A home: the folder that holds one corpus, with its settings, its database and its logs."""

import shutil
import sys
import textwrap
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.paths import atomic_write
from bicrawl_lib.settings import DEFAULT_PAIR, FILE_NAME, Settings, checked, read_file, text_of
from bicrawl_lib.store import embedded

if TYPE_CHECKING:
    from bicrawl_lib.store.database import Database


def _first_settings_file(settings: Settings, *, new: bool) -> str:
    import tomlkit

    # Given when a home is made, these are written into its file, so that later commands need not repeat them.
    remembered = {"pair": pair_setting(settings.pair), "database": settings.database}
    remembered["contact"] = settings.contact if new else None  # a further folder must not change a corpus's settings
    lines = ["# bicrawl's settings. To change one, remove the # before its name.", ""]
    for name, field in Settings.model_fields.items():
        if field.description and name not in ("sites", "default_skip", "word_lists"):
            chosen = remembered.get(name)
            line = tomlkit.dumps({name: chosen or ("" if field.default is None else field.default)})
            lines += textwrap.wrap(field.description, 110, initial_indent="# ", subsequent_indent="# ")
            lines.append(line if chosen else f"# {line}")
    return "\n".join([*lines, "# Site templates come last:", '# [sites."example.org"]', "# body = 'article'", ""])


def write_private(path: Path, text: str) -> None:
    """Write a file that may hold a password: whole or not at all, and readable by its owner alone."""
    with atomic_write(path) as draft:
        draft.touch(mode=0o600)
        draft.write_text(text, encoding="utf-8")


def with_pairs(db: "Database", settings: Settings) -> Settings:
    """The settings with all the home's pairs. A new home takes those that they name."""
    from bicrawl_lib.store import language_pairs

    if not language_pairs.names(db):
        from bicrawl_lib.alignment.lexicon.support_levels import statement

        language_pairs.add(db, settings.pair or [DEFAULT_PAIR])
        print(*map(statement, settings.pairs), sep="\n", file=sys.stderr)
    held = language_pairs.names(db)
    if missing := [pair for pair in settings.pair if {pair, str(Pair.parse(pair).bare)}.isdisjoint(held)]:
        advice = f"To add it, run `bicrawl pairs add {missing[0]}`, or use another --home."
        raise BicrawlError(f"This home holds {' and '.join(held)}, not {missing[0]}. {advice}")
    return settings.holding(held)


def pair_setting(pairs: Sequence[str]) -> str | list[str]:
    """As the settings file has it."""
    return pairs[0] if len(pairs) == 1 else list(pairs)


def change_settings(home: Path, values: Mapping[str, object]) -> None:
    """Set these in the home's file, or with None unset them. The rest of the file stays as it was written."""
    import tomlkit

    document = tomlkit.parse(text_of(home / FILE_NAME))
    for name, value in values.items():
        if value is None:
            document.pop(name, None)
        else:
            document[name] = value
    checked(document.unwrap(), dict.fromkeys(document, f"for {home / FILE_NAME}"))
    write_private(home / FILE_NAME, tomlkit.dumps(document))


def remember_pairs(home: Path, pairs: Sequence[str]) -> None:
    """Keep the settings file in step, for the commands that don't open the database."""
    with suppress(OSError, BicrawlError):  # the database has the last word
        if "pair" in read_file(home / FILE_NAME):
            change_settings(home, {"pair": pair_setting(pairs)})


def exists(settings: Settings) -> bool:
    return bool(settings.database) or any((settings.home / name).exists() for name in (FILE_NAME, "postgres"))


@contextmanager
def _making(home: Path) -> Iterator[threading.Event]:
    """Make the folder. After a failure, take away what a new home added, unless the event says that it holds data."""
    parts = [home / name for name in ("postgres", "logs", FILE_NAME)]
    made = [path for path in (*parts, home, *home.parents) if not path.exists()] if not parts[0].exists() else []
    used = threading.Event()
    home.mkdir(parents=True, exist_ok=True)
    try:
        yield used
    except Exception:
        for path in () if used.is_set() or embedded.in_use(home) else made:
            with suppress(OSError):
                remove = Path.unlink if path.is_file() else shutil.rmtree if path in parts else Path.rmdir
                remove(path)
        raise


@contextmanager
def open_home(
    settings: Settings, *, create: bool = False, meanwhile: Callable[[], object] = tuple
) -> Iterator[tuple["Database", Settings]]:
    """Yield the home's database, started and migrated, and the settings with the home's pairs filled in."""
    file = settings.home / FILE_NAME
    if not (create or exists(settings)):
        raise BicrawlError(f"There is no home at {settings.home}. Start one with `bicrawl run URL`, or give --home.")
    with ExitStack() as stack:
        used = stack.enter_context(_making(settings.home)) if create else threading.Event()
        url = settings.database or stack.enter_context(embedded.serving(settings.home, meanwhile))
        from bicrawl_lib.store import schema
        from bicrawl_lib.store.database import Database

        db = stack.enter_context(Database(url))
        if (new := not schema.version(db)) and not create:
            raise BicrawlError("This database holds no corpus yet. Start one with `bicrawl run URL`.")
        schema.migrate(db)
        settings = with_pairs(db, settings)
        if create and not file.exists():
            write_private(file, _first_settings_file(settings, new=new))
        try:
            yield db, settings
        except Exception:
            used.set()
            with suppress(Exception):  # what went wrong may have been the database
                if schema.is_empty(db):
                    used.clear()
            raise
