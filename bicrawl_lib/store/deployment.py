"""What Airflow's tasks and pages share through the corpus's database, since they share no disk."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from bicrawl_lib.store.database import Database


class HomeCopy(NamedTuple):
    settings: dict[str, Any]
    uses_proxy: bool
    version: str
    secret_check: str
    file_names: list[str]
    file_contents: list[bytes]


def save(db: Database, settings: str, files: Mapping[str, bytes], *, proxy: bool, version: str, check: str) -> None:
    db.execute(
        """INSERT INTO deployment (settings, uses_proxy, version, secret_check, file_names, file_contents)
           VALUES (%(settings)s, %(proxy)s, %(version)s, %(check)s, %(names)s, %(contents)s)
           ON CONFLICT (only_row) DO UPDATE
           SET settings = excluded.settings, uses_proxy = excluded.uses_proxy, version = excluded.version,
               secret_check = excluded.secret_check, file_names = excluded.file_names,
               file_contents = excluded.file_contents, fault = NULL""",
        settings=settings,
        proxy=proxy,
        version=version,
        check=check,
        names=list(files),
        contents=list(files.values()),
    )


def load(db: Database) -> HomeCopy | None:
    exists = db.value("SELECT to_regclass('deployment')")
    return db.record(HomeCopy, f"SELECT {', '.join(HomeCopy._fields)} FROM deployment") if exists else None


def note_fault(db: Database, message: str) -> None:
    db.execute("UPDATE deployment SET fault = %(message)s", message=message)


def note_stop(db: Database) -> None:
    db.execute("UPDATE deployment SET stopped_at = now()")


def stopped_since(db: Database, moment: datetime) -> bool:
    return bool(db.value("SELECT stopped_at BETWEEN %(moment)s AND now() FROM deployment", moment=moment))


def announced_round(db: Database) -> int:
    """The last whose changes Airflow's Asset has told of."""
    return int(db.value("SELECT announced_round FROM deployment") or 0)


def note_announced(db: Database, round_id: int) -> None:
    db.execute("UPDATE deployment SET announced_round = %(round)s", round=round_id)


def changed_since(db: Database, round_id: int) -> bool:
    """Whether `export --since` has anything to look at."""
    return bool(
        db.value(
            """SELECT EXISTS (SELECT FROM sentence_pairs WHERE added_round > %(round)s AND retired_round IS NULL)
                      OR EXISTS (SELECT FROM forgotten_pairs WHERE forgotten_at > since)
                      OR EXISTS (SELECT FROM sentence_sources, home
                                 WHERE changed_at > since OR (added_at > since AND score >= min_score))
               FROM coalesce((SELECT closed_at FROM rounds WHERE id = %(round)s), '-infinity') since""",
            round=round_id,
        )
    )


def bucket_totals(db: Database, round_id: int, bucket: int | None) -> dict[tuple[str, str], int]:
    """One round's counts by (stage, outcome): of one bucket, or of all."""
    rows = db.rows(
        """SELECT stage, outcome, sum(count)::bigint FROM stage_counts
           JOIN rounds ON rounds.id = round_id LEFT JOIN sites ON sites.id = site_id
           WHERE round_id = %(id)s AND (%(bucket)s::integer IS NULL OR mod(hash, crawlers) = %(bucket)s)
           GROUP BY 1, 2""",
        id=round_id,
        bucket=bucket,
    )
    return {(stage, outcome): n for stage, outcome, n in rows}


def expire_logs(db: Database, before: datetime) -> None:
    db.execute("DELETE FROM task_logs WHERE written_at < %(before)s", before=before)


def save_log(db: Database, path: str, text: str) -> None:
    sql = "INSERT INTO task_logs (path, text) VALUES (%(path)s, %(text)s)"
    db.execute(f"{sql} ON CONFLICT (path) DO UPDATE SET text = excluded.text", path=path, text=text)


def logs(db: Database, path: str) -> list[str]:
    return db.column("SELECT text FROM task_logs WHERE path = %(path)s", path=path)
