"""The store of bilingual pages: each verified pair with its evidence, and its alignment until that is mined."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from bicrawl_lib.store.database import Database, Row, as_json, pack

# Evidence by which the site itself names a page's translation.
NAMING = frozenset(("hreflang", "language switch", "sitemap", "URL", "URL pattern", "template"))


@dataclass(slots=True)
class PagePair:
    src_id: int
    tgt_id: int
    score: float
    strength: float
    evidence: list[str]
    sentences: int
    alignment: bytes | None = None


def live(db: Database, site_id: int) -> list[PagePair]:
    sql = """SELECT src_id, tgt_id, score, strength, evidence, sentences FROM page_pairs
             WHERE site_id = %(site)s AND NOT retired ORDER BY src_id, tgt_id"""
    return [PagePair(*row) for row in db.rows(sql, site=site_id)]


def save(db: Database, site_id: int, pairs: Collection[PagePair]) -> None:
    with db.driver.cursor() as cursor:
        cursor.executemany(
            """INSERT INTO page_pairs (site_id, src_id, tgt_id, score, strength, evidence, sentences, alignment)
               VALUES (%s, %s, %s, %s, %s, %s, %s, %b) ON CONFLICT (src_id, tgt_id) DO UPDATE
               SET score = excluded.score, strength = excluded.strength, evidence = excluded.evidence,
                   sentences = excluded.sentences, alignment = excluded.alignment, retired = false""",
            [(site_id, p.src_id, p.tgt_id, p.score, p.strength, p.evidence, p.sentences, p.alignment) for p in pairs],
        )


def retire(db: Database, pairs: Collection[tuple[int, int]]) -> None:
    """Their alignment becomes an empty one, so that mining retires their sentence pairs."""
    if pairs:
        db.execute(
            """UPDATE page_pairs SET retired = true, alignment = %(empty)s
               WHERE (src_id, tgt_id) IN (SELECT * FROM unnest(%(src)s::bigint[], %(tgt)s::bigint[]))""",
            empty=pack([]),
            src=[src for src, _ in pairs],
            tgt=[tgt for _, tgt in pairs],
        )


def unmined(db: Database, crawlers: int, bucket: int) -> Sequence[Row]:
    """(id, sentences) of the bucket's pairs that wait for mining, the retired ones last."""
    return db.rows(
        """SELECT p.id, sentences FROM page_pairs p JOIN sites s ON s.id = site_id
           WHERE alignment IS NOT NULL AND mod(s.hash, %(crawlers)s) = %(bucket)s ORDER BY retired, p.id""",
        crawlers=crawlers,
        bucket=bucket,
    )


def alignments(db: Database, ids: Sequence[int]) -> Sequence[Row]:
    """(id, site id, alignment) rows."""
    return db.rows("SELECT id, site_id, alignment FROM page_pairs WHERE id = ANY(%(ids)s) ORDER BY id", ids=list(ids))


def mark_mined(db: Database, outcomes: Mapping[int, Mapping[str, int]]) -> None:
    db.execute(
        """UPDATE page_pairs p SET alignment = NULL, outcomes = n.outcomes
           FROM json_populate_recordset(NULL::page_pairs, %(rows)s) n WHERE p.id = n.id""",
        rows=as_json([{"id": pair_id, "outcomes": counts} for pair_id, counts in outcomes.items()]),
    )
