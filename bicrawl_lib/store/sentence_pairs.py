"""The corpus: each distinct sentence pair once, with every place where it was seen."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bicrawl_lib.store.database import Database, Row
from bicrawl_lib.store.rounds import Counts


class Sighting(NamedTuple):
    pair_id: int
    page_pair_id: int
    site_id: int
    position: int
    score: float
    src: str
    tgt: str


_TYPES = ("bigint", "integer", "integer", "integer", "real", "text", "text")


def replace_sources(db: Database, round_id: int, page_pair_ids: Sequence[int], seen: Collection[Sighting]) -> Counts:
    """Make `seen` all that these page pairs give. Counts the pairs `added` to the corpus and `retired` from it."""
    db.execute(
        """CREATE TEMPORARY TABLE seen (pair_id bigint, page_pair_id integer, site_id integer, position integer,
                                        score real, src text, tgt text) ON COMMIT DROP"""
    )
    with db.driver.cursor().copy("COPY seen FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(_TYPES)
        for sighting in seen:
            copy.write_row(sighting)
    # Two buckets can give and take the same pair. One at a time, each sees the other's sources.
    db.execute("SELECT pg_advisory_xact_lock(hashtextextended('bicrawl sentence_pairs', 0))")
    added = db.rows(
        """WITH added AS (
               INSERT INTO sentence_pairs AS old (id, site_id, added_round, src, tgt)
               SELECT DISTINCT ON (pair_id) pair_id, site_id, %(round)s, src, tgt FROM seen
               WHERE NOT EXISTS (SELECT FROM sentence_pairs WHERE id = pair_id AND retired_round IS NULL)
               ORDER BY pair_id, score DESC
               ON CONFLICT (id) DO UPDATE SET site_id = excluded.site_id, added_round = %(round)s, retired_round = NULL
               RETURNING site_id)
           SELECT site_id, count(*) FROM added GROUP BY 1""",
        round=round_id,
    )
    lost = db.column(
        """UPDATE sentence_sources s SET retired = true WHERE page_pair_id = ANY(%(ids)s) AND NOT retired
             AND NOT EXISTS (SELECT FROM seen WHERE (pair_id, page_pair_id) = (s.pair_id, s.page_pair_id))
           RETURNING pair_id""",
        ids=list(page_pair_ids),
    )
    db.execute(
        """INSERT INTO sentence_sources (pair_id, page_pair_id, position, score, src, tgt)
           SELECT pair_id, page_pair_id, position, score, nullif(seen.src, p.src), nullif(seen.tgt, p.tgt)
           FROM seen JOIN sentence_pairs p ON p.id = pair_id
           ON CONFLICT (pair_id, page_pair_id) DO UPDATE
           SET position = excluded.position, score = excluded.score, src = excluded.src, tgt = excluded.tgt,
               retired = false"""
    )
    retired = db.column(
        """UPDATE sentence_pairs p SET retired_round = %(round)s
           WHERE id = ANY(%(lost)s::bigint[]) AND retired_round IS NULL
             AND NOT EXISTS (SELECT FROM sentence_sources WHERE pair_id = p.id AND NOT retired)
           RETURNING site_id""",
        round=round_id,
        lost=lost,
    )
    return Counter({(site, "added"): n for site, n in added}) + Counter((site, "retired") for site in retired)


def size(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM sentence_pairs WHERE retired_round IS NULL"))


def confident(db: Database, round_id: int, min_score: float, limit: int) -> Sequence[Row]:
    """(src, tgt) of pairs that this round added. Ids are hashes, so the first by id are a fair sample."""
    return db.rows(
        """SELECT src, tgt FROM (
               SELECT id, src, tgt FROM sentence_pairs WHERE added_round = %(round)s AND retired_round IS NULL
                 AND site_id NOT IN (SELECT id FROM sites WHERE machine_translated IS NOT NULL)
               ORDER BY id LIMIT 2 * %(limit)s) p
           WHERE (SELECT max(score) FROM sentence_sources WHERE pair_id = p.id) >= %(score)s
           ORDER BY id LIMIT %(limit)s""",
        round=round_id,
        score=min_score,
        limit=limit,
    )


def showcase(db: Database, limit: int) -> Sequence[Row]:
    """Each site of a small home, with its first few `pairs` as [src, tgt, score]."""
    return db.rows(
        """SELECT name, found_on, verdict, evidence, ARRAY(
                      SELECT json_build_array(p.src, p.tgt, s.score)
                      FROM sentence_pairs p JOIN sentence_sources s ON s.pair_id = p.id
                      JOIN page_pairs pp ON pp.id = page_pair_id JOIN pages ON pages.id = src_id
                      WHERE p.site_id = sites.id AND position > 1 ORDER BY url, position LIMIT %(limit)s) AS pairs
           FROM sites ORDER BY distance, name""",
        limit=limit,
    )
