"""The store of bilingual pages: each verified pair with its evidence and its alignment."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bicrawl_lib.alignment.segments import Segment
from bicrawl_lib.store.database import Database, as_json, pack, unpack

# What a page pair rests on: the site names the twin, both languages are on one page, or only the text speaks for it.
KEYS = "the keys of a dictionary"  # as evidence
Basis = Literal["named", "one page", "unnamed"]


@dataclass(slots=True)
class PagePair:
    src_id: int
    tgt_id: int
    score: float
    basis: Basis
    fit: int  # how many of its two URLs don't claim another language
    strength: float  # the classifier's log odds, which tell rivals apart where their scores are all near 1
    evidence: list[str]
    sentences: int
    alignment: bytes | None = None  # only on one that is yet to be saved

    @property
    def ids(self) -> tuple[int, int]:
        return self.src_id, self.tgt_id


class Unmined(NamedTuple):
    id: int
    site_id: int
    sentences: int
    src_id: int
    tgt_id: int


class Mined(NamedTuple):
    id: int
    outcomes: Mapping[str, int]  # its paired segments, counted as kept or by the reason for the drop
    faults: Mapping[str, str]  # by position, the reason for each drop that no score can undo


def pack_alignment(segments: Sequence[Segment]) -> bytes:
    return pack([tuple(segment) for segment in segments])


def unpack_alignment(blob: bytes) -> list[Segment]:
    return [Segment(*fields) for fields in unpack(blob)]


def live(db: Database, pair: str, page_ids: Collection[int]) -> list[PagePair]:
    """Those that have one of these pages on either side."""
    sql = """SELECT src_id, tgt_id, score, basis, fit, strength, evidence, sentences FROM page_pairs
             WHERE (src_id = ANY(%(ids)b::bigint[]) OR tgt_id = ANY(%(ids)b::bigint[])) AND pair = %(pair)s
               AND NOT retired ORDER BY src_id, tgt_id"""
    return db.records(PagePair, sql, ids=list(page_ids), pair=pair)


def save(db: Database, site_id: int, pair: str, found: Collection[PagePair]) -> None:
    with db.driver.cursor() as cursor:
        cursor.executemany(
            """INSERT INTO page_pairs
                   (site_id, pair, src_id, tgt_id, score, basis, fit, strength, evidence, sentences, alignment)
               VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %b) ON CONFLICT (src_id, tgt_id, pair) DO UPDATE
               SET score = excluded.score, basis = excluded.basis, fit = excluded.fit, strength = excluded.strength,
                   evidence = excluded.evidence, sentences = excluded.sentences, alignment = excluded.alignment,
                   retired = false, mined = false, additions = NULL""",
            [
                (site_id, pair, *p.ids, p.score, p.basis, p.fit, p.strength, p.evidence, p.sentences, p.alignment)
                for p in found
            ],
        )


def retire(db: Database, pair: str, ids: Collection[tuple[int, int]]) -> None:
    """Their alignment becomes an empty one, so that mining retires their sentence pairs."""
    if ids:
        db.execute(
            """UPDATE page_pairs SET retired = true, mined = false, alignment = %(empty)s, additions = NULL
               WHERE pair = %(pair)s
                 AND (src_id, tgt_id) IN (SELECT * FROM unnest(%(src)s::bigint[], %(tgt)s::bigint[]))""",
            pair=pair,
            empty=pack_alignment([]),
            src=[src for src, _ in ids],
            tgt=[tgt for _, tgt in ids],
        )


def unmined(db: Database, pair: str, crawlers: int, bucket: int) -> list[Unmined]:
    """The bucket's page pairs that wait for mining, the retired ones last."""
    return db.records(
        Unmined,
        """SELECT p.id, site_id, sentences, src_id, tgt_id FROM page_pairs p JOIN sites s ON s.id = site_id
           WHERE NOT mined AND pair = %(pair)s AND mod(s.hash, %(crawlers)s) = %(bucket)s ORDER BY retired, p.id""",
        pair=pair,
        crawlers=crawlers,
        bucket=bucket,
    )


def alignments(db: Database, ids: Sequence[int]) -> Iterator[tuple[int, list[Segment]]]:
    sql = "SELECT id, alignment FROM page_pairs WHERE id = ANY(%(ids)s) ORDER BY id"
    for page_pair_id, blob in db.driver.execute(sql, {"ids": list(ids)}, binary=True).fetchall():
        yield page_pair_id, unpack_alignment(blob)


def mark_mined(db: Database, mined: Sequence[Mined]) -> None:
    db.execute(
        """UPDATE page_pairs p SET mined = true, outcomes = n.outcomes, faults = n.faults
           FROM json_populate_recordset(NULL::page_pairs, %(rows)s) n WHERE p.id = n.id""",
        rows=as_json([row._asdict() for row in mined]),
    )


def pass_over(db: Database, page_pair_id: int) -> None:
    """It keeps the sentence pairs that it had."""
    db.execute("UPDATE page_pairs SET mined = true WHERE id = %(id)s", id=page_pair_id)


def save_additions(db: Database, pair: str, found: Mapping[tuple[int, int], Sequence[Segment] | None]) -> None:
    with db.driver.cursor() as cursor:
        cursor.executemany(
            """UPDATE page_pairs SET additions = %(new)b, mined = false
               WHERE (src_id, tgt_id, pair) = (%(src)s, %(tgt)s, %(pair)s) AND alignment IS NOT NULL
                 AND additions IS DISTINCT FROM %(new)b""",
            [
                {"new": pack_alignment(segments) if segments else None, "src": src, "tgt": tgt, "pair": pair}
                for (src, tgt), segments in found.items()
            ],
        )


def additions(db: Database, ids: Sequence[int]) -> dict[int, list[Segment]]:
    sql = "SELECT id, additions FROM page_pairs WHERE id = ANY(%(ids)s) AND additions IS NOT NULL"
    return {key: unpack_alignment(blob) for key, blob in db.driver.execute(sql, {"ids": list(ids)}, binary=True)}


def recheck_edited(db: Database, page_ids: Sequence[int]) -> None:
    """These pages have changed, and a retired page pair gives its edited pairs only while they have the text."""
    db.execute(
        """UPDATE page_pairs SET mined = false
           WHERE retired AND (src_id = ANY(%(ids)s::bigint[]) OR tgt_id = ANY(%(ids)s::bigint[])) AND id IN (
               SELECT page_pair_id FROM edits JOIN sentence_sources USING (sentence_id, pair) WHERE NOT retired)""",
        ids=list(page_ids),
    )
