"""Whole page pairs and whole pages, as the exports of documents and of one language read them."""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from typing import NamedTuple

from bicrawl_lib.alignment.segments import Segment
from bicrawl_lib.store import streams
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.page_pairs import unpack_alignment
from bicrawl_lib.store.selection import MOMENT, NOT_FORGOTTEN, PAGE_PAIRS, Conditions
from bicrawl_lib.store.splits import TRAIN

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


class Alignment(NamedTuple):
    segments: list[Segment]
    faults: Mapping[str, str]  # by position


class Correction(NamedTuple):
    """What people have made of a sentence pair on one page."""

    src: str | None  # None: they have rejected it
    tgt: str | None
    wrong: bool | None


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
    in_split = """AND page_pair_id IN (SELECT page_pair_id FROM split_members m JOIN splits s USING (pair)
                                       WHERE s.id = unit_id AND split = %(part)s)"""
    sql = f"""SELECT src_url, tgt_url, site, src_title, tgt_title, round(page_score * 10000::float) / 10000, {MOMENT},
                     evidence, coalesce(src_licence, ''), coalesce(tgt_licence, ''), coalesce(src_variant, ''),
                     coalesce(tgt_variant, ''), page_pair_id, sentences
              FROM {PAGE_PAIRS} _ WHERE NOT retired AND {conditions.pages} {in_split if split else ""}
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


def corrections(db: Database, pair: str) -> dict[int, dict[int, Correction]]:
    """By page pair, and then by the id of the sentence pair as it was mined."""
    found = defaultdict[int, dict[int, Correction]](dict)
    for page_pair_id, sentence_id, *fields in db.rows(
        """SELECT s.page_pair_id, sentence_id, now.src, now.tgt, wrong
           FROM (SELECT sentence_id, pair FROM edits UNION SELECT sentence_id, pair FROM reviews WHERE NOT correct) _
           JOIN sentence_sources s USING (sentence_id, pair)
           LEFT JOIN scored_sources now ON (now.id, now.page_pair_id) = (sentence_id, s.page_pair_id)
           WHERE s.pair = %(pair)s AND NOT retired""",
        pair=pair,
    ):
        found[page_pair_id][sentence_id] = Correction(*fields)
    return dict(found)


def lone_pages(
    db: Database, conditions: str, parameters: Mapping[str, object], split: tuple[str, str] | None, shuffled: bool
) -> Generator[list[LonePage], None, None]:
    """`split` is a language pair and one of its splits. A page goes with its twin, or else its site, or to train."""
    twins = """(SELECT min(split) FROM page_pairs pp JOIN split_members ON page_pair_id = pp.id
                JOIN splits ON (splits.pair, splits.id) = (pp.pair, unit_id)
                WHERE pp.pair = %(pair)s AND (src_id = page.id OR tgt_id = page.id))"""
    its_site = "(SELECT split FROM splits WHERE (pair, id) = (%(pair)s, site_id))"
    sql = f"""SELECT url, site, {MOMENT}, coalesce(licence, ''), coalesce(variant, ''), id, site_id, size FROM (
                  SELECT p.id, site_id, url, name AS site, p.crawled_at, licence, language, holds, script,
                         variant, size, coalesce(p.machine_translated, s.machine_translated) IS NOT NULL
                             AS machine_translated
                  FROM pages p JOIN sites s ON s.id = site_id
                  WHERE unusable IS NULL AND NOT opted_out AND NOT vanished AND text_hash IS DISTINCT FROM catch_all
                    AND site_id {NOT_FORGOTTEN}) page
              WHERE {conditions} {f"AND coalesce({twins}, {its_site}, '{TRAIN}') = %(part)s" if split else ""}
              ORDER BY {"id" if shuffled else 'site COLLATE "C", length(url), url COLLATE "C"'}"""
    pair, part = split or (None, None)
    return streams.cursor(db, LonePage, sql, {**parameters, "pair": pair, "part": part}, HEADS_AT_ONCE)
