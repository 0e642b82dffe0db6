"""The tables of the search index. A segment is a list of pairs' ids; once it is indexed, it has blocks of postings."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from bicrawl_lib.store.database import Database

# Whoever adds to the index holds it, and so does the trigger that takes deleted pairs out.
LOCK = "search"


class IndexSegment(NamedTuple):
    id: int
    indexed: bool
    size: int


class PairText(NamedTuple):
    id: int
    src: str
    tgt: str


class Spelling(NamedTuple):
    id: int
    src: str
    tgt: str
    page_pair_id: int


class PostingBlock(NamedTuple):
    segment_id: int
    term: int  # which of the asked ranges of grams it belongs to
    postings: bytes


def freeze(db: Database) -> None:
    """Let this transaction see the index as of one moment."""
    db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


def segments(db: Database, pair: str) -> list[IndexSegment]:
    """The newest first."""
    sql = "SELECT id, indexed, size FROM search_segments WHERE pair = %(pair)s ORDER BY id DESC"
    return db.records(IndexSegment, sql, pair=pair)


def waiting(db: Database) -> dict[str, int]:
    """How many sentence pairs of each language pair are yet to be indexed."""
    sql = "SELECT coalesce(json_object_agg(pair, n), '{}') FROM (SELECT pair, sum(size) AS n FROM search_segments"
    return dict(db.value(f"{sql} WHERE NOT indexed GROUP BY 1) _"))


def queue(db: Database, pair: str, sentence_id: int) -> None:
    """Have a pair indexed again, as its text has changed."""
    sql = "INSERT INTO search_segments (pair, ids) VALUES (%(pair)s, ARRAY[%(id)s::bigint])"
    db.execute(sql, pair=pair, id=sentence_id)


def ids_of(db: Database, segment_ids: Sequence[int]) -> list[int]:
    sql = "SELECT ids FROM search_segments WHERE id = ANY(%(ids)s) ORDER BY id"
    return [one for (ids,) in db.driver.execute(sql, {"ids": list(segment_ids)}, binary=True) for one in ids]


def ids_at(db: Database, segment_id: int, places: Sequence[int]) -> list[int]:
    """The ids at these places of a segment, counted from 0."""
    # Joining it to nothing reads the array once, rather than for each place.
    sql = """WITH segment AS MATERIALIZED (SELECT ids || '{}' AS ids FROM search_segments WHERE id = %(id)s)
             SELECT ARRAY(SELECT ids[place + 1] FROM unnest(%(places)b::integer[]) place) FROM segment"""
    found = db.driver.execute(sql, {"id": segment_id, "places": list(places)}, binary=True).fetchone()
    return list(found[0]) if found else []


def ids_on_site(db: Database, pair: str, site_id: int, most: int) -> set[int] | None:
    """The pairs that a site gives. None if its alignments have more lines than `most`."""
    its = "FROM page_pairs WHERE site_id = %(site)s AND pair = %(pair)s AND NOT retired"
    given = {"site": site_id, "pair": pair}
    if db.value(f"SELECT coalesce(sum(sentences), 0) {its}", **given) > most:
        return None
    sql = f"""SELECT ARRAY(SELECT sentence_id FROM sentence_sources
                           WHERE NOT retired AND page_pair_id = ANY(ARRAY(SELECT id {its})))"""
    return set(db.driver.execute(sql, given, binary=True).fetchall()[0][0])


def texts(db: Database, pair: str, ids: Collection[int]) -> list[PairText]:
    """Each spelling and each correction of these pairs."""
    sql = """SELECT id, src, tgt FROM sentence_pairs WHERE id = ANY(%(ids)b::bigint[]) AND pair = %(pair)s
             UNION SELECT sentence_id, coalesce(src, ''), coalesce(tgt, '') FROM (
                 SELECT sentence_id, pair, src, tgt FROM sentence_sources
                 UNION ALL SELECT sentence_id, pair, src, tgt FROM edits WHERE undone_at IS NULL) _
             WHERE sentence_id = ANY(%(ids)b::bigint[]) AND pair = %(pair)s AND coalesce(src, tgt) IS NOT NULL"""
    return db.records(PairText, sql, pair=pair, ids=list(ids))


def spellings(db: Database, pair: str, ids: Collection[int], site: str | None) -> list[Spelling]:
    """As the corpus has them now, on one site if it is given. A pair's best comes first."""
    sql = """SELECT id, src, tgt, page_pair_id FROM (
                 SELECT DISTINCT ON (id, src, tgt) id, src, tgt, page_pair_id, corrected, score, src_url, tgt_url
                 FROM all_sources
                 WHERE id = ANY(%(ids)b::bigint[]) AND pair = %(pair)s AND site = coalesce(%(site)s, site)
                   AND score >= (SELECT min_score FROM home)
                 ORDER BY id, src, tgt, score DESC, src_url, tgt_url) _
             ORDER BY corrected DESC, score DESC, src_url, tgt_url"""
    return db.records(Spelling, sql, pair=pair, ids=list(ids), site=site)


def replace(db: Database, old: Sequence[int], ids: Sequence[int], blocks: Iterable[tuple[int, bytes]]) -> None:
    """Join segments into one that is indexed. Each block is its first gram and its postings."""
    with db.begin():
        db.execute("DELETE FROM search_segments WHERE id = ANY(%(others)s::integer[])", others=list(old[1:]))
        sql = "UPDATE search_segments SET ids = %(ids)b::bigint[], indexed = true WHERE id = %(id)s"
        db.driver.execute(sql, {"ids": list(ids), "id": old[0]})
        db.copy("search_blocks", ("integer", "bigint", "bytea"), ((old[0], *block) for block in blocks))


def blocks(db: Database, segment_id: int, ranges: Sequence[tuple[int, int]]) -> list[PostingBlock]:
    """Those that may hold a gram from the first to the last of each range."""
    return db.records(
        PostingBlock,
        """SELECT segment_id, term - 1 AS term, postings
           FROM unnest(%(first)s::bigint[], %(last)s::bigint[]) WITH ORDINALITY asked(first, last, term), LATERAL (
               SELECT * FROM search_blocks WHERE segment_id = %(id)s AND first_gram <= last AND first_gram >= (
                   SELECT coalesce(max(first_gram), 0) FROM search_blocks
                   WHERE segment_id = %(id)s AND first_gram <= first) OFFSET 0) _""",
        id=segment_id,
        first=[first for first, _ in ranges],
        last=[last for _, last in ranges],
    )
