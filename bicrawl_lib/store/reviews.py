"""Sentence pairs as a person is shown them, and what people say of them: marks, rejections and corrections."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import NamedTuple

from bicrawl_lib.store.database import Database


class ShownPair(NamedTuple):
    """A sentence pair as one page pair gives it."""

    id: int
    src: str
    tgt: str
    score: float
    src_url: str
    tgt_url: str
    site: str
    page_pair_id: int
    position: int
    script: str | None
    machine_translated: bool
    wrong: bool
    corrected: bool
    rejected: bool
    editor: str | None
    mined_src: str
    mined_tgt: str
    revision: int  # grows with each edit of the pair, and each that is taken back
    src_script: str | None
    tgt_script: str | None
    pair: str
    ocr: str
    src_page: int | None  # of a PDF
    tgt_page: int | None


class OwnMark(NamedTuple):
    id: int
    sentence_id: int
    correct: bool


_SHOWN = f"{', '.join(ShownPair._fields)} FROM all_sources"


def shown(
    db: Database, pair: str, ids: Collection[int], *, site: str | None = None, page_pair_id: int | None = None
) -> list[ShownPair]:
    """Each from its best source: anywhere, on a site, or on a page pair. They come in the order of `ids`."""
    found = db.records(
        ShownPair,
        f"""SELECT DISTINCT ON (id) {_SHOWN} WHERE id = ANY(%(ids)s::bigint[]) AND pair = %(pair)s
              AND site = coalesce(%(site)s, site) AND page_pair_id = coalesce(%(page_pair)s::integer, page_pair_id)
            ORDER BY id, corrected DESC, score DESC, src_url, tgt_url""",
        ids=list(ids),
        pair=pair,
        site=site,
        page_pair=page_pair_id,
    )
    by_id = {one.id: one for one in found}
    return [by_id[sentence_id] for sentence_id in ids if sentence_id in by_id]


def shown_from(db: Database, page_pairs: Mapping[int, int]) -> list[ShownPair]:
    """Each sentence pair as the page pair under its id gives it."""
    sql = f"SELECT {_SHOWN} WHERE id = ANY(%(ids)s::bigint[]) AND page_pair_id = ANY(%(from_)s::integer[])"
    found = db.records(ShownPair, sql, ids=list(page_pairs), from_=list(page_pairs.values()))
    by_source = {(one.id, one.page_pair_id): one for one in found}
    return [by_source[source] for source in page_pairs.items() if source in by_source]


def on_page_pair(db: Database, page_pair_id: int) -> list[ShownPair]:
    return db.records(ShownPair, f"SELECT {_SHOWN} WHERE page_pair_id = %(id)s ORDER BY position", id=page_pair_id)


def sample_of_site(db: Database, pair: str, site_id: int, size: int) -> list[int]:
    """Ids from several of its page pairs, and the same ones each time."""
    return db.column(
        """SELECT DISTINCT sentence_id FROM sentence_sources, home
           WHERE NOT retired AND score >= min_score AND page_pair_id = ANY(ARRAY(
               SELECT id FROM page_pairs WHERE site_id = %(site)s AND pair = %(pair)s AND NOT retired
               ORDER BY src_id LIMIT 10 * %(size)s))
           ORDER BY 1 LIMIT %(size)s""",
        site=site_id,
        pair=pair,
        size=size,
    )


def next_in_sample(db: Database, pair: str, reviewer: str, turn: timedelta) -> int | None:
    """The highest id that no one has marked or edited, and that no other reviewer has been given within `turn`."""
    sql = "SELECT next_in_sample(%(pair)s, max(id), %(turn)s, %(reviewer)s) FROM rounds WHERE closed_at IS NOT NULL"
    found: int | None = db.value(sql, pair=pair, reviewer=reviewer, turn=turn)
    return found


def take_turn(db: Database, pair: str, reviewer: str, sentence_id: int) -> None:
    db.execute(
        """INSERT INTO review_turns (pair, reviewer, sentence_id) VALUES (%(pair)s, %(reviewer)s, %(id)s)
           ON CONFLICT (pair, reviewer) DO UPDATE SET sentence_id = excluded.sentence_id, taken_at = now()""",
        pair=pair,
        reviewer=reviewer,
        id=sentence_id,
    )


def _note_change(db: Database, pair: str, sentence_id: int) -> None:
    """For `export --since`."""
    sql = "UPDATE sentence_sources SET changed_at = now() WHERE sentence_id = %(id)s AND pair = %(pair)s"
    db.execute(sql, id=sentence_id, pair=pair)


def mark(db: Database, pair: str, sentence_id: int, reviewer: str, *, correct: bool) -> bool:
    """Returns whether there is such a pair."""
    with db.begin():
        marked = db.execute(
            """INSERT INTO reviews (sentence_id, pair, correct, reviewer)
               SELECT id, pair, %(correct)s, %(reviewer)s FROM sentence_pairs WHERE id = %(id)s AND pair = %(pair)s""",
            id=sentence_id,
            pair=pair,
            correct=correct,
            reviewer=reviewer,
        )
        _note_change(db, pair, sentence_id)
    return bool(marked)


def marks_of(db: Database, pair: str, reviewer: str, limit: int, offset: int = 0) -> list[OwnMark]:
    """Those that stand, the latest first."""
    sql = """SELECT id, sentence_id, correct FROM reviews WHERE pair = %(pair)s AND reviewer = %(reviewer)s
             AND undone_at IS NULL ORDER BY id DESC LIMIT %(limit)s OFFSET %(offset)s"""
    return db.records(OwnMark, sql, pair=pair, reviewer=reviewer, limit=limit, offset=offset)


def take_back(db: Database, pair: str, reviewer: str, mark_id: int) -> OwnMark | None:
    """None if the reviewer has no such mark, or has taken it back before."""
    with db.begin():
        taken = db.record(
            OwnMark,
            """UPDATE reviews SET undone_at = now()
               WHERE id = %(id)s AND pair = %(pair)s AND reviewer = %(reviewer)s AND undone_at IS NULL
               RETURNING id, sentence_id, correct""",
            id=mark_id,
            pair=pair,
            reviewer=reviewer,
        )
        if taken:
            _note_change(db, pair, taken.sentence_id)
    return taken


def lock_pair(db: Database, pair: str, sentence_id: int) -> None:
    """Until the transaction ends, no one else edits or erases it."""
    sql = "SELECT FROM sentence_pairs WHERE id = %(id)s AND pair = %(pair)s FOR NO KEY UPDATE"
    db.execute(sql, id=sentence_id, pair=pair)


def add_edit(db: Database, of: ShownPair, editor: str, correction: tuple[str | None, str | None] | None) -> None:
    """Without a correction it is a rejection. A side of None stays as it was mined."""
    src, tgt = correction or (None, None)
    db.execute(
        """INSERT INTO edits (sentence_id, pair, rejected, src, tgt, script, tgt_script, editor, seen_src, seen_tgt)
           VALUES (%(id)s, %(pair)s, %(rejection)s, %(new_src)s, %(new_tgt)s, %(src_script)s, %(tgt_script)s, %(by)s,
                   %(mined_src)s, %(mined_tgt)s)""",
        **of._asdict(),
        rejection=correction is None,
        new_src=src,
        new_tgt=tgt,
        by=editor,
    )
    _note_change(db, of.pair, of.id)


def undo_edits(db: Database, pair: str, sentence_id: int, editor: str, *, rejections: bool) -> None:
    """Take back a pair's rejections, or else its corrections."""
    sql = """UPDATE edits SET undone_at = now(), undone_by = %(by)s
             WHERE sentence_id = %(id)s AND pair = %(pair)s AND rejected = %(rejections)s AND undone_at IS NULL"""
    if db.execute(sql, id=sentence_id, pair=pair, by=editor, rejections=rejections):
        _note_change(db, pair, sentence_id)


def edited(db: Database, pair: str) -> list[int]:
    """The latest first."""
    return db.column(
        "SELECT sentence_id FROM edits_now WHERE pair = %(pair)s AND edited_at IS NOT NULL ORDER BY edited_at DESC",
        pair=pair,
    )
