"""What has become of the long jobs that were started in the UI."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from bicrawl_lib.store.database import SCHEMA, Database, as_json

KEPT = 20
# A job's process takes its lock within this time, and holds it until it ends.
STARTING = "2 minutes"


class Job(NamedTuple):
    id: int
    site: str
    title: str
    started_by: str
    started_at: datetime
    outcome: str | None  # None while it is at work
    failed: bool
    details: list[list[str]]


def lock_of(job_id: int) -> str:
    return f"job {job_id}"


def add(db: Database, site: str, title: str, user: str) -> int:
    db.execute(f"DELETE FROM jobs WHERE id <= (SELECT max(id) FROM jobs) - {KEPT}")
    sql = "INSERT INTO jobs (site, title, started_by) VALUES (%(site)s, %(title)s, %(user)s) RETURNING id"
    return int(db.value(sql, site=site, title=title, user=user))


def end(
    db: Database, job_id: int, outcome: str, details: Sequence[Sequence[str]] = (), *, failed: bool = False
) -> None:
    sql = "UPDATE jobs SET outcome = %(outcome)s, details = %(details)s, failed = %(failed)s WHERE id = %(id)s"
    db.execute(sql, id=job_id, outcome=outcome, details=as_json(details), failed=failed)


def latest(db: Database, site: str | None = None) -> list[Job]:
    return db.records(
        Job,
        f"""SELECT id, site, title, started_by, started_at, failed OR lost AS failed, details,
                   CASE WHEN lost THEN 'It was cut off. Nothing stored is lost, so start it again.' ELSE outcome END
                       AS outcome
            FROM jobs, LATERAL (SELECT outcome IS NULL AND started_at < now() - interval '{STARTING}' AND NOT EXISTS (
                SELECT FROM pg_locks WHERE locktype = 'advisory'
                  AND (classid::bigint << 32 | objid::bigint) = hashtextextended('{SCHEMA} job ' || id, 0)) AS lost) _
            WHERE site = coalesce(%(site)s, site) ORDER BY id DESC""",
        site=site,
    )
