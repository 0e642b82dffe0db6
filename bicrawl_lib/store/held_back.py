"""The pairs of a corpus that an export would write, were it not for a machine's work or a person's word."""

from collections.abc import Mapping
from dataclasses import replace

from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.selection import Conditions, Selection, of_pairs

MACHINE_TRANSLATED = "machine-translated"
DOUBTFUL_OCR = "doubtful OCR"
MARKED_WRONG = "marked wrong"
REJECTED = "rejected"
HIDDEN = "hidden by a new opt-out"  # only `status` counts these: no selection sees their pages


def _with_reasons(conditions: Conditions) -> str:
    """A pair that any one source lets through has an empty reason."""
    return f"""SELECT id, min(CASE WHEN rejected THEN '{REJECTED}' WHEN wrong THEN '{MARKED_WRONG}'
                                   WHEN machine_translated AND NOT %(wanted)s THEN '{MACHINE_TRANSLATED}'
                                   WHEN ocr = 'doubtful' AND NOT %(with_ocr)s THEN '{DOUBTFUL_OCR}'
                                   ELSE '' END) AS reason
               FROM all_sources WHERE {conditions.sentences} AND id = ANY(ARRAY(
                   SELECT sentence_id FROM sentence_sources
                   WHERE NOT %(wanted)s AND page_pair_id = ANY(ARRAY(TABLE machine_page_pairs))
                   UNION SELECT sentence_id FROM sentence_sources WHERE ocr = 'doubtful'
                   UNION SELECT sentence_id FROM edits UNION SELECT sentence_id FROM reviews))
               GROUP BY id"""


def counts(db: Database, selection: Selection, held: Pair, asked: Pair, least: float) -> dict[str, int]:
    """By reason. The arguments are those of `of_pairs`."""
    conditions = of_pairs(db, replace(selection, machine_translated=True, all_ocr=True), held, asked, least)
    sql = f"SELECT reason, count(*) AS n FROM ({_with_reasons(conditions)}) _ WHERE reason <> '' GROUP BY 1 ORDER BY 1"
    rows = db.rows(sql, **conditions.parameters, wanted=selection.machine_translated, with_ocr=selection.all_ocr)
    return {row.reason: row.n for row in rows}


def ids(db: Database, pair: Pair, least: float, reason: str, limit: int, offset: int) -> list[int]:
    """Of some of the pairs that a plain export leaves out for this reason."""
    conditions = of_pairs(db, Selection(machine_translated=True, all_ocr=True), pair, pair, least)
    sql = f"""SELECT id FROM ({_with_reasons(conditions)}) _ WHERE reason = %(reason)s AND reason <> ''
              ORDER BY id LIMIT %(limit)s OFFSET %(offset)s"""
    return db.column(
        sql, **conditions.parameters, wanted=False, with_ocr=False, reason=reason, limit=limit, offset=offset
    )


def in_words(held_back: Mapping[str, int]) -> str:
    """Like "6,912 machine-translated, 3 rejected". Empty if there are none."""
    return ", ".join(f"{count:,} {reason}" for reason, count in held_back.items() if count)
