"""The facts of `bicrawl status`. They come from views that any role may read."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import NamedTuple

from bicrawl_lib.store import held_back
from bicrawl_lib.store.database import Database


@dataclass
class HomeFacts:
    now: datetime
    round: int | None
    round_started_at: datetime | None
    round_closed_at: datetime | None
    last_closed_at: datetime | None  # of any round
    running: bool
    needs_rendering: list[str]
    asked_sites: int  # seeds' sites and bilingual ones, in the last day of crawling
    unreachable_sites: int  # among those
    database_bytes: int
    settings_fault: str | None  # why `bicrawl up` refused the latest edit of the settings


@dataclass
class PairFacts:
    pair: str
    pairs: int
    added_last_day: int
    machine_translated_pairs: int
    marked_wrong: int
    rejected: int
    corrected: int
    hidden: int  # by an opt-out that is not believed yet

    @property
    def held_back(self) -> dict[str, int]:
        """The pairs that `pairs` counts and a plain export doesn't write, by reason."""
        return {
            held_back.MACHINE_TRANSLATED: self.machine_translated_pairs,
            held_back.MARKED_WRONG: self.marked_wrong,
            held_back.REJECTED: self.rejected,
            held_back.HIDDEN: self.hidden,
        }


class VerdictCount(NamedTuple):
    verdict: str
    sites: int
    examples: list[str]


class DueLinks(NamedTuple):
    links: int
    largest: int  # one site's


class Mark(NamedTuple):
    """A reviewed pair that is still in the corpus."""

    id: int
    correct: bool  # by all who marked it
    score: float
    added_round: int
    round: int  # the last that had ended when it was marked
    covers: float  # at least this share of today's corpus was there by then
    unmarked: int | None  # the highest id of that time's corpus that no one has looked at


def of_home(db: Database) -> HomeFacts:
    return db.records(HomeFacts, f"SELECT {', '.join(field.name for field in fields(HomeFacts))} FROM status_of_home")[
        0
    ]


def of_pairs(db: Database) -> list[PairFacts]:
    return db.records(PairFacts, "TABLE status_of_pairs")


def of_sites(db: Database, examples: int, pair: str | None = None) -> list[VerdictCount]:
    """Sites by their verdict for one pair, or by their best for any. A seed may be a directory, so comes last."""
    return db.records(
        VerdictCount,
        """SELECT verdict, count(*) AS sites,
                  (array_agg(site ORDER BY distance = 0, distance, site_id))[:%(examples)s] AS examples
           FROM (SELECT DISTINCT ON (site_id) * FROM status_of_sites WHERE pair = coalesce(%(pair)s, pair)
                 ORDER BY site_id, array_position('{bilingual,probing,unreachable}', verdict)) best GROUP BY 1
           ORDER BY array_position('{bilingual,no translations,blacklisted,unreachable,probing}', verdict)""",
        examples=examples,
        pair=pair,
    )


def marks(db: Database, pair: str) -> list[Mark]:
    return db.records(Mark, f"SELECT {', '.join(Mark._fields)} FROM status_of_marks WHERE pair = %(pair)s", pair=pair)


def table_sizes(db: Database) -> dict[str, int]:
    """In bytes, with their indexes."""
    sql = """SELECT relname, pg_total_relation_size(oid) FROM pg_class
             WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r'"""
    return {name: size or 0 for name, size in db.rows(sql)}


def airflow_size(db: Database) -> int:
    """Of the database that `bicrawl up` keeps beside this one, if this role may look at it."""
    sql = """SELECT pg_database_size(oid) FROM pg_database
             WHERE datname = current_database() || '_airflow' AND has_database_privilege(oid, 'CONNECT')"""
    return int(db.value(sql) or 0)


def due_links(db: Database, pair: str | None = None) -> DueLinks:
    """On the sites that are bilingual for the pair, or that a person has asked for."""
    sql = """SELECT coalesce(sum(due), 0)::bigint AS links, coalesce(max(due), 0) AS largest FROM status_of_links
             WHERE coalesce(%(pair)s = ANY(pairs), true) OR pairs = '{}'"""
    return db.records(DueLinks, sql, pair=pair)[0]
