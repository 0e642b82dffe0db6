"""Rounds, and what each of their stages kept and dropped."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from bicrawl_lib.store.database import Database, as_json

NO_SITE = 0
NO_PAIR = ""
# How often each outcome befell each site, by (site id, outcome).
Counts = Counter[tuple[int, str]]


class Round(NamedTuple):
    id: int
    crawlers: int
    closed: bool
    stopped: bool  # by a person, or by an outage
    resumes: bool  # it carries on from a round that was stopped
    seconds_left: float | None
    seconds_since_seeding: float
    pairs: list[str]  # the home's, without any that was added after the round began


def begin(db: Database, crawlers: int, stop_at: datetime | None, *, first: bool = True) -> int:
    """Open a round, or carry on with the one that was left open. The `first` is that of a run."""
    carried_on = db.value(
        """UPDATE rounds SET stop_at = %(stop)s, stopped = false, outage = NULL, first = first OR %(first)s
           WHERE closed_at IS NULL RETURNING id""",
        stop=stop_at,
        first=first,
    )
    return int(
        carried_on
        or db.value(
            """INSERT INTO rounds (id, crawlers, stop_at, first)
               SELECT coalesce(max(id), 0) + 1, %(crawlers)s, %(stop)s, %(first)s FROM rounds RETURNING id""",
            first=first,
            crawlers=crawlers,
            stop=stop_at,
        )
    )


def get(db: Database, round_id: int) -> Round:
    [round_] = db.records(
        Round,
        """SELECT id, crawlers, closed_at IS NOT NULL AS closed, stopped,
                  EXISTS (SELECT FROM rounds WHERE id = %(id)s - 1 AND stopped) AS resumes,
                  extract(epoch FROM stop_at - now())::float AS seconds_left,
                  (SELECT extract(epoch FROM now() - seeded_at)::float FROM home) AS seconds_since_seeding,
                  ARRAY(SELECT pair FROM language_pairs WHERE started ORDER BY position) AS pairs
           FROM rounds WHERE id = %(id)s""",
        id=round_id,
    )
    return round_


def stop(db: Database) -> bool:
    """Have the open round's crawlers stop within seconds. What they fetched is still mined. False if none is open."""
    return db.execute("UPDATE rounds SET stopped = true WHERE closed_at IS NULL") > 0


def is_stopped(db: Database, round_id: int) -> bool:
    return bool(db.value("SELECT stopped FROM rounds WHERE id = %(id)s", id=round_id))


def close(db: Database, round_id: int) -> None:
    db.execute("UPDATE rounds SET closed_at = now() WHERE id = %(id)s AND closed_at IS NULL", id=round_id)


def count(db: Database, round_id: int, stage: str, counts: Mapping[tuple[int, str], int], pair: str = NO_PAIR) -> None:
    rows = [{"site_id": site, "outcome": outcome, "count": n} for (site, outcome), n in sorted(counts.items()) if n]
    if rows:
        db.execute(
            """INSERT INTO stage_counts AS old
               SELECT %(round)s, site_id, %(stage)s, outcome, count, %(pair)s
               FROM json_populate_recordset(NULL::stage_counts, %(rows)s)
               ON CONFLICT (round_id, site_id, stage, outcome, pair)
               DO UPDATE SET count = old.count + excluded.count""",
            round=round_id,
            stage=stage,
            pair=pair,
            rows=as_json(rows),
        )


def totals(
    db: Database, first_round: int, site_id: int | None = None, pair: str | None = None
) -> Counter[tuple[str, str]]:
    """The counts from one round on, by (stage, outcome)."""
    sql = """SELECT stage, outcome, sum(count)::bigint FROM stage_counts
             WHERE round_id >= %(id)s AND site_id = coalesce(%(site)s, site_id)
               AND pair IN (coalesce(%(pair)s, pair), %(none)s) GROUP BY 1, 2"""
    rows = db.rows(sql, id=first_round, site=site_id, pair=pair, none=NO_PAIR)
    return Counter({(stage, outcome): n for stage, outcome, n in rows})


def note_contact(db: Database, round_id: int, answers: int, silence: str | None, outage: str | None) -> None:
    """How one crawler's requests fared. An outage stops the others too."""
    db.execute(
        """UPDATE rounds SET answers = answers + %(answers)s, silence = coalesce(silence, %(silence)s),
                             outage = coalesce(outage, %(outage)s), stopped = stopped OR %(outage)s::text IS NOT NULL
           WHERE id = %(id)s""",
        id=round_id,
        answers=answers,
        silence=silence,
        outage=outage,
    )


def failure(db: Database) -> str | None:
    """Why the latest run counts as failed: a message for a person. `run`, the DAG and `status` all go by this."""
    message = db.value(
        """WITH asking AS (SELECT * FROM rounds WHERE id >= (SELECT max(id) FROM rounds WHERE first)
                             AND (answers > 0 OR silence IS NOT NULL OR outage IS NOT NULL))
           SELECT coalesce(outage, CASE WHEN NOT EXISTS (SELECT FROM asking WHERE answers > 0) THEN silence END)
           FROM asking ORDER BY id DESC LIMIT 1"""
    )
    sql = "SELECT failed_task FROM rounds WHERE id >= (SELECT max(id) FROM rounds WHERE first) AND failed_task <> ''"
    if not message and (task := db.value(sql)):
        return f"In the last run, {task} failed. Its log in Airflow says why."
    return str(message) if message else None


def note_failed_task(db: Database, task: str) -> None:
    """The first of a round, as the others follow from it."""
    sql = "UPDATE rounds SET failed_task = coalesce(failed_task, %(task)s) WHERE id = (SELECT max(id) FROM rounds)"
    db.execute(sql, task=task)
