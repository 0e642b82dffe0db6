"""What the detector has found on each site, for each language pair."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from bicrawl_lib.store.database import Database, as_json

VerdictName = Literal["probing", "bilingual", "no translations", "unreachable"]


class Verdict(NamedTuple):
    site_id: int
    pair: str
    verdict: VerdictName = "probing"
    evidence: str = ""
    passed: bool = False
    stale: bool = False


def of_sites(db: Database, site_ids: Sequence[int], pairs: Sequence[str]) -> list[list[Verdict]]:
    """For each of the sites, one for each of the pairs."""
    sql = f"SELECT {', '.join(Verdict._fields)} FROM verdicts WHERE site_id = ANY(%(ids)s)"
    stored = {verdict[:2]: verdict for verdict in db.records(Verdict, sql, ids=list(site_ids))}
    return [[stored.get((site_id, pair)) or Verdict(site_id, pair) for pair in pairs] for site_id in site_ids]


def save(db: Database, verdicts: Sequence[Verdict]) -> None:
    db.execute(
        """INSERT INTO verdicts (site_id, pair, verdict, evidence, passed, stale, judged_at)
           SELECT site_id, pair, verdict, evidence, passed, stale, now()
           FROM json_populate_recordset(NULL::verdicts, %(rows)s)
           ON CONFLICT (site_id, pair) DO UPDATE
           SET verdict = excluded.verdict, evidence = excluded.evidence, passed = excluded.passed,
               stale = excluded.stale, judged_at = now()""",
        rows=as_json([verdict._asdict() for verdict in verdicts]),
    )


def reopen(db: Database, site_ids: Collection[int]) -> None:
    """Take back the verdicts that a new probe is to decide."""
    sql = "UPDATE verdicts SET verdict = 'probing', evidence = '' WHERE site_id = ANY(%(ids)s) AND NOT passed"
    db.execute(sql, ids=list(site_ids))


def make_stale(db: Database, pair: str) -> None:
    """Hand all stored pages to the detector, for this pair."""
    db.execute(
        """WITH stored AS (UPDATE sites SET pending = true WHERE EXISTS (SELECT FROM pages WHERE site_id = sites.id)
                           RETURNING id)
           INSERT INTO verdicts (site_id, pair, stale) SELECT id, %(pair)s, true FROM stored
           ON CONFLICT (site_id, pair) DO UPDATE SET stale = true""",
        pair=pair,
    )
