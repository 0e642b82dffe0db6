"""Finds current pairs by a piece of their text.

A trigram index would slow the crawl and miss two-letter Chinese words, so a search reads the corpus in slices of
ids for as long as its time lasts, and says where to go on from.
"""

import re
import time
from typing import NamedTuple

from bicrawl_lib.store.database import Database, Row

FIRST_ID, LAST_ID = -(2**63), 2**63 - 1
SECONDS = 1.0
# Sources read by one query: about a tenth of a second's worth.
SLICE = 20_000


class Found(NamedTuple):
    pairs: list[Row]  # rows of the view pair_sources, one for each pair
    cursor: int | None  # pass it back to search on; None at the corpus's end
    searched: float  # the share of the corpus that lies before the cursor


def search(db: Database, text: str, *, site: str | None = None, cursor: int | None = None, limit: int = 50) -> Found:
    """Pairs with the text on either side, in any letter case. Pairs that exports leave out are found too."""
    deadline = time.monotonic() + SECONDS
    text, site = text.replace("\0", "").strip(), site.replace("\0", "") if site else None
    like = "LIKE" if text.lower() == text.upper() else "ILIKE"  # folding the case costs more than matching
    sql = f"""SELECT DISTINCT ON (id) * FROM pair_sources
              WHERE id BETWEEN %(first)s::bigint AND %(last)s::bigint AND (src {like} %(text)s OR tgt {like} %(text)s)
                AND (%(site)s::text IS NULL OR site = %(site)s)
              ORDER BY id, score DESC, src_url, tgt_url LIMIT %(limit)s"""
    pattern = "%" + re.sub(r"[\\%_]", r"\\\g<0>", text) + "%"
    width = 2**64 // (_sources(db, site) // SLICE + 1)
    first = FIRST_ID if cursor is None else max(cursor, FIRST_ID)
    pairs: list[Row] = []
    while first <= LAST_ID and len(pairs) < limit:
        last = min(first + width, LAST_ID)
        pairs += db.rows(sql, first=first, last=last, text=pattern, site=site, limit=limit - len(pairs))
        first = (pairs[-1].id if len(pairs) == limit else last) + 1
        if time.monotonic() > deadline:
            break
    return Found(pairs, first if first <= LAST_ID else None, min((first - FIRST_ID) / 2**64, 1))


def _sources(db: Database, site: str | None) -> int:
    sql = """SELECT coalesce(sum(sentences), 0) FROM page_pairs
             WHERE %(site)s::text IS NULL OR site_id = (SELECT id FROM sites WHERE name = %(site)s)"""
    return int(db.value(sql, site=site))
