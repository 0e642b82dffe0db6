"""Whole page pairs and whole pages, as the exports of documents and of one language read them."""

from collections.abc import Generator, Mapping, Sequence
from typing import NamedTuple

from bicrawl_lib.alignment.segments import Segment
from bicrawl_lib.store import streams
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.page_pairs import unpack_alignment
from bicrawl_lib.store.selection import MOMENT, Conditions
from bicrawl_lib.store.splits import MEMBERS

HEADS_AT_ONCE = 2000


class Head(NamedTuple):
    """What is said of a page pair as a whole."""

    src_url: str
    tgt_url: str
    site: str
    src_title: str
    tgt_title: str
    score: float
    crawled_at: str
    evidence: str
    src_licence: str
    tgt_licence: str
    src_variant: str
    tgt_variant: str
    id: int
    sentences: int
    src_id: int
    tgt_id: int


class Alignment(NamedTuple):
    segments: list[Segment]
    faults: Mapping[str, str]  # by position


class Correction(NamedTuple):
    """What people have made of a sentence pair on one page."""

    src: str | None  # None: they have rejected it
    tgt: str | None
    wrong: bool | None
    score: float


class LonePage(NamedTuple):
    url: str
    site: str
    crawled_at: str
    licence: str
    variant: str
    id: int
    site_id: int
    size: int


def heads(db: Database, conditions: Conditions, split: str | None, shuffled: bool) -> Generator[list[Head], None, None]:
    in_split = f"AND page_pair_id IN (SELECT page_pair_id FROM {MEMBERS} _ WHERE split = %(part)s)"
    sql = f"""SELECT src_url, tgt_url, site, src_title, tgt_title, round(page_score * 10000::float) / 10000, {MOMENT},
                     evidence, coalesce(src_licence, ''), coalesce(tgt_licence, ''), coalesce(src_variant, ''),
                     coalesce(tgt_variant, ''), page_pair_id, sentences, src_id, tgt_id
              FROM open_page_pairs _ WHERE NOT retired AND {conditions.pages} {in_split if split else ""}
              ORDER BY {"md5(src_url || tgt_url)" if shuffled else "src_url, tgt_url"}"""
    return streams.cursor(db, Head, sql, conditions.parameters | {"part": split}, HEADS_AT_ONCE)


def alignments(db: Database, ids: Sequence[int]) -> dict[int, Alignment]:
    """Where none was kept, or a new one waits for mining, the stored sentence pairs stand in for it."""
    sql = "SELECT id, alignment, faults FROM page_pairs WHERE id = ANY(%s) AND mined AND alignment IS NOT NULL"
    rows = db.driver.execute(sql, [list(ids)], binary=True)
    found = {key: Alignment(unpack_alignment(blob), faults or {}) for key, blob, faults in rows}
    if missing := [key for key in ids if key not in found]:
        found |= {key: Alignment([], {}) for key in missing}
        sql = """SELECT page_pair_id, coalesce(s.src, p.src), coalesce(s.tgt, p.tgt), score FROM sentence_sources s
                 JOIN sentence_pairs p ON (p.id, p.pair) = (sentence_id, s.pair)
                 WHERE page_pair_id = ANY(%s) AND NOT retired ORDER BY page_pair_id, position"""
        for key, src, tgt, score in db.driver.execute(sql, [missing], binary=True).fetchall():
            found[key].segments.append(Segment(src, tgt, round(score, 4)))
    return found


def count_unaligned(db: Database, pair: str) -> int:
    sql = "SELECT count(*) FROM page_pairs WHERE pair = %(pair)s AND alignment IS NULL AND NOT retired"
    return int(db.value(sql, pair=pair))


def corrections(db: Database, pair: str) -> list[tuple[int, str, str, Correction]]:
    """Each with its page pair, and the two texts as they were mined."""
    rows = db.rows(
        """SELECT page_pair_id, mined_src, mined_tgt, CASE WHEN NOT rejected THEN src END,
                  CASE WHEN NOT rejected THEN tgt END, wrong OR rejected, score
           FROM all_sources WHERE pair = %(pair)s AND id = ANY(ARRAY(
               SELECT sentence_id FROM edits WHERE undone_at IS NULL
               UNION SELECT sentence_id FROM marks_now WHERE NOT correct))""",
        pair=pair,
    )
    return [(page_pair_id, src, tgt, Correction(*fields)) for page_pair_id, src, tgt, *fields in rows]


def withdrawn(db: Database) -> list[tuple[int, str]]:
    """The texts that people have rejected or corrected away, each with a page that has given it."""
    return [(page_id, text) for page_id, text in db.rows("SELECT DISTINCT page_id, text FROM withdrawn_texts")]


def sites_with_withdrawn(db: Database) -> set[int]:
    return set(db.column("SELECT DISTINCT site_id FROM withdrawn_texts JOIN pages ON id = page_id"))


def pages_in(conditions: str) -> str:
    """A query for the pages that an export of one language reads."""
    return f"""SELECT * FROM (
                   SELECT p.id, site_id, url, name AS site, p.crawled_at, language, holds, script, variant, size,
                          coalesce(p.licence, s.licence) AS licence,
                          coalesce(p.machine_translated, s.machine_translated) IS NOT NULL AS machine_translated
                   FROM open_pages p JOIN sites s ON s.id = site_id
                   WHERE unusable IS NULL AND NOT vanished AND text_hash IS DISTINCT FROM catch_all) page
               WHERE {conditions}"""


def lone_pages(
    db: Database, conditions: str, parameters: Mapping[str, object], split: str | None, shuffled: bool
) -> Generator[list[LonePage], None, None]:
    sql = f"""SELECT url, site, {MOMENT}, coalesce(licence, ''), coalesce(variant, ''), id, site_id, size
              FROM ({pages_in(conditions)}) _ {"JOIN splits USING (id) WHERE split = %(part)s" if split else ""}
              ORDER BY {"id" if shuffled else 'site COLLATE "C", length(url), url COLLATE "C"'}"""
    return streams.cursor(db, LonePage, sql, {**parameters, "part": split}, HEADS_AT_ONCE)
