"""Lists the files of an index from what the user names: a crawl, a file, a folder, a URL or a list."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import urljoin

import orjson

from bicrawl_lib.discover.cache import Cache
from bicrawl_lib.discover.http_files import Client, FileInfo, Missing, RemoteFile, is_url, shown
from bicrawl_lib.discover.progress import Progress
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.path_lists import LIST_NAME, MAX_LIST_BYTES, files_in, lines_of
from bicrawl_lib.paths import atomic_write

CRAWL_LIST = "https://index.commoncrawl.org/collinfo.json"
DATA = "https://data.commoncrawl.org/"
# A crawl is listed some days before its index is there.
NEWEST_TRIED = 3

_CRAWL = re.compile(r"CC-MAIN-\d{4}-\d\d", re.IGNORECASE)
_INDEX_FILE = re.compile(r"(?:\.parquet|\.(?:jsonl?|ndjson|cdxj?)(?:\.\w+)?|cdx-\d+(?:\.gz)?)$", re.IGNORECASE)
# What lies beside the pages in Common Crawl's lists.
_NO_PAGES = re.compile(r"subset=(?!warc/)|(?:cluster\.idx|metadata\.yaml)$")


@dataclass(frozen=True)
class IndexFile:
    name: str  # fit to show
    size: int
    version: tuple[object, ...]  # differs once the content does
    source: Path | tuple[Client, str, FileInfo]

    def open(self) -> BinaryIO:
        """Unbuffered: each read of a remote file is a request."""
        if isinstance(self.source, Path):
            return self.source.open("rb", buffering=0)
        return cast(BinaryIO, RemoteFile(*self.source))


def local_file(path: Path) -> IndexFile:
    try:
        stat = path.stat()
    except OSError as error:
        raise BicrawlError(
            f"Can't read the index {path}: {error.strerror}. Give a path, a URL, or a crawl like CC-MAIN-2025-13."
        ) from None
    return IndexFile(str(path), stat.st_size, (str(path.resolve()), stat.st_size, stat.st_mtime_ns), path)


class Sources:
    def __init__(self, client: Client, cache: Cache, progress: Progress, mirror: str | None) -> None:
        if mirror and not is_url(mirror):
            raise BicrawlError("The mirror of Common Crawl must be a URL that starts with http:// or https://.")
        self._client, self._cache, self._progress = client, cache, progress
        self._data = f"{mirror.rstrip('/')}/" if mirror else DATA
        self._crawl_list = f"{self._data}collinfo.json" if mirror else CRAWL_LIST
        self.crawls: list[str] = []  # those of Common Crawl that were chosen

    def files(self, named: Sequence[str]) -> list[IndexFile]:
        """With nothing named, those of Common Crawl's newest index."""
        self._progress.begin("Listing the index's files")
        listed = self._progress.map(self._expand, named or [self._crawl_list])
        return self._progress.map(self._file, list(dict.fromkeys(name for names in listed for name in names)))

    def _expand(self, name: str) -> list[str]:
        if not is_url(name) and Path(name).is_dir():
            found = [str(path) for path in files_in(Path(name), _INDEX_FILE, "Parquet, JSONL or CDXJ")]
            return [path for path in found if not _NO_PAGES.search(path)] or found
        if _CRAWL.fullmatch(name):
            return self._crawl(name.upper(), self._data)
        if is_url(name) and shown(name).endswith("/collinfo.json"):
            return self._newest(name, DATA if name == CRAWL_LIST else urljoin(name, "."))
        return self._list(name) if LIST_NAME.search(shown(name)) else [name]

    def _open(self, name: str) -> BinaryIO:
        if not is_url(name):
            return io.BufferedReader(local_file(Path(name)).open())  # type: ignore[type-var]
        content = io.BytesIO()
        self._client.download(name, content, MAX_LIST_BYTES)
        content.seek(0)
        return content

    def _newest(self, crawl_list: str, data: str) -> list[str]:
        try:
            crawls = [
                entry["id"] for entry in orjson.loads(self._open(crawl_list).read()) if _CRAWL.fullmatch(entry["id"])
            ]
        except (ValueError, TypeError, KeyError):
            raise BicrawlError(f"{shown(crawl_list)} is not a list of crawls. Check the URL and the proxy.") from None
        for crawl in sorted(crawls, reverse=True)[:NEWEST_TRIED]:
            try:
                return self._crawl(crawl, data)
            except Missing:
                continue
        raise BicrawlError(f"None of the newest crawls has an index at {shown(data)}. Name an older one with --index.")

    def _crawl(self, crawl: str, data: str) -> list[str]:
        try:
            files = self._list(f"{data}crawl-data/{crawl}/cc-index-table.paths.gz")
        except Missing:
            raise Missing(f"{shown(data)} has no index of {crawl}. See {shown(self._crawl_list)} for names.") from None
        self.crawls.append(crawl)
        return files

    def _list(self, name: str) -> list[str]:
        with self._open(name) as file:
            lines = [line for line in lines_of(file, shown(name)) if not _NO_PAGES.search(line)]
        if not lines:
            raise BicrawlError(f"{shown(name)} lists no files of pages. Give a list with a path or URL on each line.")
        if is_url(name):
            # Common Crawl's lists lie in crawl-data/, and give paths from the top.
            base = f"{name.partition('/crawl-data/')[0]}/" if "/crawl-data/" in name else name
            files = [urljoin(base, line) for line in lines]
            if not all(map(is_url, files)):
                raise BicrawlError(f"{shown(name)} is not a list of files on the web. Check the URL.")
            return files
        return [self._beside(Path(name), line) for line in lines]

    def _beside(self, listing: Path, line: str) -> str:
        if is_url(line):
            return line
        path = listing.parent / line
        return self._data + line if line.startswith("cc-index/") and not path.exists() else str(path)

    def _file(self, name: str) -> IndexFile:
        if not is_url(name):
            return local_file(Path(name))
        info = self._client.info(name)
        version: tuple[object, ...] = (name, info.size, info.version)
        if info.by_range or info.size == 0:
            return IndexFile(shown(name), info.size or 0, version, (self._client, name, info))
        if not (copy := self._cache.entry("copy", version)).exists() or not (info.size or info.version):
            with atomic_write(copy) as draft, draft.open("wb") as out:
                self._client.download(name, out)
            version = version if info.size or info.version else local_file(copy).version
        return IndexFile(shown(name), copy.stat().st_size, version, copy)
