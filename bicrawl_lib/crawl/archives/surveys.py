"""One pass over a web archive finds whose pages lie where in it and, for sifting, which have a rare language."""

import os
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.crawl.archives.language_filter import Sieve
from bicrawl_lib.crawl.archives.warc import Archive, is_rules_file
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.domains import site_of
from bicrawl_lib.hashing import hash64
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import archives
from bicrawl_lib.store.archives import Survey
from bicrawl_lib.store.database import Database

_END_BYTES = 4096


class ArchiveFile(NamedTuple):
    id: int
    path: Path
    size: int

    @classmethod
    def of(cls, path: Path, settings: Settings, *, sift: bool) -> "ArchiveFile":
        """Its id stays when the file moves, and changes with whatever could change its survey."""
        with path.open("rb") as file:
            stat, head = os.fstat(file.fileno()), file.read(_END_BYTES)
            file.seek(max(stat.st_size - _END_BYTES, 0))
            marks = stat.st_size, stat.st_mtime_ns, head, file.read(), version("bicrawl")
        return cls(hash64(repr((marks, sift and (settings.wanted.languages, settings.sites)))), path, stat.st_size)


def survey(settings: Settings, file: ArchiveFile, db: Database, *, sift: bool) -> list[str]:
    """Returns what kept it from being read."""
    archive, found = Archive(file.path), Survey()
    sieve, rare = Sieve(Scope.of(db, settings)), settings.wanted.rare
    try:
        for response, _, place in archive.captures():
            domain = site_of(response.url)
            if is_rules_file(response.url):
                found.wishes.setdefault(domain, []).append(place)
                continue
            found.pages.setdefault(domain, []).append(place)
            if sift:
                seen = found.languages.get(domain, ())
                if shown := sieve.shown(response, [language for language in rare if language not in seen]):
                    found.languages[domain] = sorted(shown.union(seen))
    except BicrawlError as error:
        return [str(error)]
    found.passed_over, found.damage = dict(archive.passed_over), archive.damage
    archives.save(db, file.id, str(file.path), found)
    return []
