"""The corpus: each distinct sentence pair once, with every place where it was seen.

Pairs are stored whatever their score. One is in the corpus while a live source reaches the home's min_score,
and is not doubtful OCR.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bicrawl_lib.store.database import Database
from bicrawl_lib.store.rounds import Counts


class Sighting(NamedTuple):
    sentence_id: int
    page_pair_id: int
    site_id: int
    position: int
    score: float
    src: str
    tgt: str
    ocr: str = ""
    src_page: int | None = None
    tgt_page: int | None = None


class Showcase(NamedTuple):
    name: str
    found_on: str | None
    verdict: str
    evidence: str
    pairs: list[tuple[str, str, float]]


_TYPES = ("bigint", "integer", "integer", "integer", "real", "text", "text", "text", "integer", "integer")


def _settle(db: Database, round_id: int) -> dict[str, Counts]:
    """Let the pairs in the table `touched` enter or leave the corpus. Counts them by language pair."""
    changes: defaultdict[str, Counts] = defaultdict(Counter)
    for pair, site_id, outcome, n in db.rows(
        """WITH given AS MATERIALIZED (
               SELECT id, pair, (SELECT site_id FROM sentence_sources s JOIN page_pairs pp ON pp.id = page_pair_id
                                 WHERE (s.sentence_id, s.pair) = (t.id, t.pair) AND NOT s.retired
                                   AND s.score >= min_score AND s.ocr <> 'doubtful' LIMIT 1) AS giver
               FROM touched t, home),
           moved AS (
               UPDATE sentence_pairs p
               SET site_id = coalesce(giver, site_id), retired_round = CASE WHEN giver IS NULL THEN %(round)s END,
                   added_round = CASE WHEN giver IS NULL THEN added_round ELSE %(round)s END
               FROM given g WHERE (p.id, p.pair) = (g.id, g.pair) AND (giver IS NULL) = (retired_round IS NULL)
               RETURNING p.pair, site_id, CASE WHEN giver IS NULL THEN 'retired' ELSE 'added' END AS outcome)
           SELECT pair, site_id, outcome, count(*) FROM moved GROUP BY 1, 2, 3""",
        round=round_id,
    ):
        changes[pair][site_id, outcome] = n
    return changes


def replace_sources(
    db: Database, round_id: int, pair: str, page_pair_ids: Sequence[int], seen: Collection[Sighting]
) -> Counts:
    """Make `seen` all that these page pairs give. Counts the pairs `added` to the corpus and `retired` from it."""
    given = {"round": round_id, "pair": pair, "ids": list(page_pair_ids)}
    db.execute(
        """CREATE TEMPORARY TABLE IF NOT EXISTS seen (
               id bigint, page_pair_id integer, site_id integer, position integer, score real, src text, tgt text,
               ocr text, src_page integer, tgt_page integer)
           ON COMMIT DELETE ROWS"""
    )
    _make_touched(db)
    db.copy("seen", _TYPES, seen)
    # Two buckets can give and take the same pair. Each first adds or locks all its rows, in the order of their ids,
    # so the later one sees the other's sources, and neither can hold a row that the other is waiting for.
    added = db.rows(
        """WITH met AS (
               SELECT DISTINCT ON (id) * FROM (
                   SELECT id, site_id, CASE ocr WHEN 'doubtful' THEN -0.5 ELSE score END AS score, src, tgt FROM seen
                   UNION ALL SELECT sentence_id, 0, -1, '', '' FROM sentence_sources
                             WHERE page_pair_id = ANY(%(ids)s) AND NOT retired) both_
               ORDER BY id, score DESC),
           new AS (
               INSERT INTO sentence_pairs AS old (id, pair, site_id, added_round, retired_round, src, tgt)
               SELECT id, %(pair)s, site_id, %(round)s,
                      CASE WHEN score < (SELECT min_score FROM home) THEN %(round)s END, src, tgt
               FROM met ORDER BY id
               ON CONFLICT (id, pair) DO UPDATE SET site_id = old.site_id WHERE false
               RETURNING id, site_id, retired_round),
           known AS (INSERT INTO touched SELECT id, %(pair)s FROM (SELECT id FROM met EXCEPT SELECT id FROM new) _)
           SELECT site_id, count(*) FROM new WHERE retired_round IS NULL GROUP BY 1""",
        **given,
    )
    db.execute(
        """UPDATE sentence_sources s SET retired = true WHERE page_pair_id = ANY(%(ids)s) AND NOT retired
             AND NOT EXISTS (SELECT FROM seen WHERE (id, page_pair_id) = (s.sentence_id, s.page_pair_id))""",
        **given,
    )
    db.execute(
        """WITH put AS (
           INSERT INTO sentence_sources AS old
               (sentence_id, pair, page_pair_id, position, score, src, tgt, ocr, src_page, tgt_page)
           SELECT id, pair, page_pair_id, position, score, nullif(seen.src, p.src), nullif(seen.tgt, p.tgt), ocr,
                  src_page, tgt_page
           FROM seen JOIN sentence_pairs p USING (id) WHERE pair = %(pair)s
           ON CONFLICT (sentence_id, page_pair_id) DO UPDATE
           SET position = excluded.position, score = excluded.score, src = excluded.src, tgt = excluded.tgt,
               ocr = excluded.ocr, src_page = excluded.src_page, tgt_page = excluded.tgt_page, retired = false
           WHERE (old.position, old.score, old.src, old.tgt, old.ocr, old.src_page, old.tgt_page, old.retired)
                 IS DISTINCT FROM (excluded.position, excluded.score, excluded.src, excluded.tgt, excluded.ocr,
                                   excluded.src_page, excluded.tgt_page, false)
           RETURNING sentence_id, src, tgt)
           -- A new spelling has the pair indexed for search again.
           INSERT INTO search_segments (pair, ids)
           SELECT %(pair)s, array_agg(sentence_id) FROM (
               SELECT sentence_id, row_number() OVER () / 8192 AS part FROM put
               WHERE coalesce(src, tgt) IS NOT NULL) _ GROUP BY part""",
        **given,
    )
    return Counter({(site_id, "added"): n for site_id, n in added}) + _settle(db, round_id)[pair]


def _make_touched(db: Database) -> None:
    db.execute("CREATE TEMPORARY TABLE IF NOT EXISTS touched (id bigint, pair text) ON COMMIT DELETE ROWS")


def apply_min_score(db: Database, round_id: int, min_score: float) -> dict[str, Counts]:
    """Move the corpus's edge, if the setting has changed. Counts what that adds and retires, by language pair."""
    if not db.value("SELECT min_score <> %(score)s::real FROM home", score=min_score):
        return {}
    _make_touched(db)
    db.execute(
        """WITH crossed AS (UPDATE sentence_sources SET changed_at = now() FROM home
                            WHERE NOT retired AND (score >= min_score) <> (score >= %(score)s::real)
                            RETURNING sentence_id, pair)
           INSERT INTO touched SELECT DISTINCT * FROM crossed""",
        score=min_score,
    )
    db.execute("UPDATE home SET min_score = %(score)s", score=min_score)
    return _settle(db, round_id)


def confident(db: Database, first_round: int, pair: str, min_score: float, limit: int) -> list[tuple[str, str]]:
    """(src, tgt) of pairs added since this round began. Ids are hashes, so the first by id are a fair sample."""
    rows = db.rows(
        """SELECT good.* FROM (
               SELECT id, pair FROM sentence_pairs
               WHERE added_round >= %(round)s AND retired_round IS NULL AND pair = %(pair)s
                 AND site_id NOT IN (SELECT id FROM sites WHERE machine_translated IS NOT NULL)
               ORDER BY id LIMIT 2 * %(limit)s) p, LATERAL (
               SELECT src, tgt FROM scored_sources s
               WHERE (s.id, s.pair) = (p.id, p.pair) AND score >= %(score)s AND NOT wrong AND NOT machine_translated
                 AND ocr <> 'doubtful'
               ORDER BY score DESC, src, tgt LIMIT 1) good
           ORDER BY id LIMIT %(limit)s""",
        round=first_round,
        pair=pair,
        score=min_score,
        limit=limit,
    )
    return [(src, tgt) for src, tgt in rows]


def showcase(db: Database, limit: int) -> list[Showcase]:
    """Each site of a small home, with its first few pairs."""
    return db.records(
        Showcase,
        """SELECT name, found_on, verdict, evidence, ARRAY(
                      SELECT json_build_array(src, tgt, score) FROM corpus c
                      WHERE c.site = name AND position > 1 ORDER BY src_url, position LIMIT %(limit)s) AS pairs
           FROM site_verdicts JOIN sites ON id = site_id ORDER BY distance, name""",
        limit=limit,
    )


def texts(db: Database, pair: str, ids: Collection[int]) -> dict[int, tuple[str, str]]:
    """Of those that are stored."""
    sql = "SELECT id, src, tgt FROM sentence_pairs WHERE id = ANY(%(ids)b::bigint[]) AND pair = %(pair)s"
    return {row[0]: row[1:] for row in db.driver.execute(sql, {"ids": list(ids), "pair": pair}, binary=True)}


def edited_sightings(db: Database, pair: str, page_pair_ids: Collection[int]) -> list[Sighting]:
    """Where these page pairs have given a sentence pair that a person has since edited."""
    return db.records(
        Sighting,
        """SELECT sentence_id, page_pair_id, pp.site_id, position, s.score, coalesce(s.src, p.src) AS src,
                  coalesce(s.tgt, p.tgt) AS tgt, ocr, src_page, tgt_page
           FROM sentence_sources s JOIN sentence_pairs p ON (p.id, p.pair) = (sentence_id, s.pair)
           JOIN page_pairs pp ON pp.id = page_pair_id
           WHERE s.pair = %(pair)s AND page_pair_id = ANY(%(ids)s) AND sentence_id = ANY(ARRAY(
                     SELECT sentence_id FROM edits WHERE undone_at IS NULL))
             AND NOT EXISTS (SELECT FROM pages WHERE id IN (src_id, tgt_id) AND unusable IS NOT NULL)""",
        pair=pair,
        ids=list(page_pair_ids),
    )
