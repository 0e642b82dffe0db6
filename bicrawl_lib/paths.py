"""Where the folders that ship beside the package are, and the cache."""

import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them at its top.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

DAGS = _ROOT / "dags"
PLUGINS = _ROOT / "plugins"
SQL = _ROOT / "sql"


def cache_folder() -> Path:
    """For what serves all of a user's homes, and can be fetched again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bicrawl"


def cached(name: str, make: Callable[[], Any]) -> Any:
    """What `make` gives, from the cache if it is there. A cache that is damaged or can't be written only costs time."""
    try:
        path = cache_folder() / f"{name}.pickle"
    except RuntimeError:  # a user without a home folder
        return make()
    with suppress(Exception), path.open("rb") as file:
        return pickle.load(file)
    made, draft = make(), path.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                pickle.dump(made, file, pickle.HIGHEST_PROTOCOL)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return made
