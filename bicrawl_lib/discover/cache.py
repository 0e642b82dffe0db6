"""The folder that keeps what has been read of an index, so that no later command reads it again."""

import os
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import xxhash

# Longer than from one monthly run to the next, which may find the same crawl the newest.
KEPT_DAYS = 45


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder, self._version = folder, version("bicrawl")
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.glob("*"):
            with suppress(FileNotFoundError):
                days = 1 if path.suffix != ".index" else KEPT_DAYS  # a draft is left by a process that was killed
                if path.stat().st_mtime < time.time() - days * 86400:
                    path.unlink()

    def entry(self, *key: object) -> Path:
        """Where the result that depends on just these values is, or will be."""
        path = self.folder / f"{xxhash.xxh3_128_hexdigest(repr((self._version, key)).encode())}.index"
        with suppress(FileNotFoundError):
            os.utime(path)
        return path
