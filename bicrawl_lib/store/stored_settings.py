"""The settings that a corpus keeps in its database, each under the file or the DAG that set it."""

from collections.abc import Mapping
from typing import NamedTuple

from bicrawl_lib.store.database import Database


class StoredSetting(NamedTuple):
    source: str
    name: str
    value: str  # JSON


def latest_last(db: Database) -> list[StoredSetting]:
    """A role that may only see the status sees none."""
    if not db.value("SELECT has_table_privilege('stored_settings', 'SELECT')"):
        return []
    return db.records(StoredSetting, "SELECT source, name, value FROM stored_settings ORDER BY set_at")


def writable(db: Database) -> bool:
    sql = "SELECT has_table_privilege('stored_settings', 'INSERT') AND current_setting('transaction_read_only') = 'off'"
    return bool(db.value(sql))


def put(db: Database, setting: StoredSetting, files: Mapping[str, bytes]) -> None:
    db.execute(
        """INSERT INTO stored_settings VALUES (%(source)s, %(name)s, %(value)s, %(names)s, %(contents)s)
           ON CONFLICT (source, name) DO UPDATE SET value = excluded.value, file_names = excluded.file_names,
                                                    file_contents = excluded.file_contents, set_at = DEFAULT""",
        **setting._asdict(),
        names=list(files),
        contents=list(files.values()),
    )


def remove(db: Database, setting: StoredSetting) -> None:
    """Also where another bicrawl.toml has the same, as that is most often the same file before its home was moved."""
    db.execute(
        """DELETE FROM stored_settings WHERE name = %(name)s
           AND (source = %(source)s OR (value = %(value)s AND source LIKE '/%%' AND %(source)s LIKE '/%%'))""",
        **setting._asdict(),
    )


def file(db: Database, name: str) -> bytes | None:
    sql = "SELECT file_contents[array_position(file_names, %(name)s)] FROM stored_settings"
    content: bytes | None = db.value(f"{sql} WHERE %(name)s = ANY(file_names)", name=name)
    return content
