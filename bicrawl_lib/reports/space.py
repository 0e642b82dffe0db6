"""Where a home's space goes."""

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from bicrawl_lib.settings import Settings
from bicrawl_lib.store import status
from bicrawl_lib.store.database import Database

# By the names of tables. The first that matches counts.
_USES = {
    "stored pages": "pages|page_bodies|page_versions|archives|source_files",
    "page pairs": "page_.*",
    "sentence pairs": "sentence_.*|patterns|forgotten_pairs",
    "links": "links|outlinks|alternates|hosts",
    "search index": "search_.*",
    "releases": "release.*",
    "cursors and splits": "given_rows|export_cursors|split.*",
    "logs": "task_logs",
    "other tables": ".*",
}


def _folder_size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_size
    return total


def by_use(db: Database, settings: Settings) -> dict[str, int]:
    """Bytes, the largest first. Files count only if they are on this machine."""
    sizes = Counter({"Airflow's history": status.airflow_size(db), "logs": _folder_size(settings.home / "logs")})
    for table, size in status.table_sizes(db).items():
        sizes[next(use for use, tables in _USES.items() if re.fullmatch(tables, table))] += size
    sizes["write-ahead log"] = _folder_size(settings.home / "postgres/pg_wal")
    if settings.delta:  # the folder may hold much else
        with suppress(OSError):
            sizes["deltas"] = sum(path.stat().st_size for path in (settings.home / settings.delta).glob("*.jsonl.gz"))
    return dict((+sizes).most_common())
