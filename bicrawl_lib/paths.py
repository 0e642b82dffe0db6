"""Files on disk: the folders that ship with the package, the cache, and writing a file whole or not at all."""

import os
import pickle
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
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
    made = make()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft:
            draft.write_bytes(pickle.dumps(made, pickle.HIGHEST_PROTOCOL))
    return made


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`, for a file or a folder. It replaces `path` if the block ends well, or else goes."""
    draft = path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()
