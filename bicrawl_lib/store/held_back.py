"""The pairs of a corpus that an export would write, were it not for a machine's translation or a person's word."""

from collections.abc import Mapping
from dataclasses import replace

from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.selection import Selection, of_pairs

MACHINE_TRANSLATED = "machine-translated"
MARKED_WRONG = "marked wrong"
REJECTED = "rejected"
HIDDEN = "hidden by a new opt-out"  # only `status` counts these: no selection sees their pages


def counts(db: Database, selection: Selection, held: Pair, asked: Pair, least: float) -> dict[str, int]:
    """By reason. A pair that any one source lets through is not held back. The arguments are those of `of_pairs`."""
    conditions = of_pairs(db, replace(selection, machine_translated=True), held, asked, least)
    rows = db.rows(
        f"""SELECT reason, count(*) AS n FROM (
                SELECT min(CASE WHEN rejected THEN '{REJECTED}' WHEN wrong THEN '{MARKED_WRONG}'
                                WHEN machine_translated AND NOT %(wanted)s THEN '{MACHINE_TRANSLATED}'
                                ELSE '' END) AS reason
                FROM all_sources WHERE {conditions.sentences} AND id = ANY(ARRAY(
                    SELECT sentence_id FROM sentence_sources
                    WHERE NOT %(wanted)s AND page_pair_id = ANY(ARRAY(TABLE machine_page_pairs))
                    UNION SELECT sentence_id FROM edits UNION SELECT sentence_id FROM reviews))
                GROUP BY id) _
            WHERE reason <> '' GROUP BY 1 ORDER BY 1""",
        **conditions.parameters,
        wanted=selection.machine_translated,
    )
    return {row.reason: row.n for row in rows}


def in_words(held_back: Mapping[str, int]) -> str:
    """Like "6,912 machine-translated, 3 rejected". Empty if there are none."""
    return ", ".join(f"{count:,} {reason}" for reason, count in held_back.items() if count)
