"""Which split each page and each sentence was given out in. That holds for all language pairs and kinds of export."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from bicrawl_lib.store import streams
from bicrawl_lib.store.database import Database

TRAIN = "train"
Grain = Literal["site", "page"]
# Each page pair of a language pair, with the split that its pages have. Where those differ, train outranks the others.
MEMBERS = """(SELECT pp.id AS page_pair_id, src_id, tgt_id, site_id, sentences, retired,
                     greatest(a.split, b.split) AS split
              FROM page_pairs pp LEFT JOIN splits a ON a.id = src_id LEFT JOIN splits b ON b.id = tgt_id
              WHERE pair = %(pair)s)"""


class Unit(NamedTuple):
    """A site or a page, which goes into one split whole."""

    id: int
    size: int
    split: str | None


def begin(db: Database, pair: str) -> Grain | None:
    """Start afresh if the user has emptied `splits`. Returns what the pair is split by, if that is settled."""
    if not db.value("SELECT EXISTS (TABLE splits)"):
        db.execute("DELETE FROM split_sentences")
        db.execute("UPDATE language_pairs SET split_by = NULL WHERE split_by IS NOT NULL")
    grain: Grain | None = db.value(
        f"""SELECT coalesce(split_by, (SELECT 'page' FROM {MEMBERS} m  -- another pair has divided its sites
                                       WHERE split IS NOT NULL
                                         AND site_id NOT IN (SELECT id FROM splits WHERE unit = 'site') LIMIT 1))
            FROM language_pairs WHERE pair = %(pair)s""",
        pair=pair,
    )
    return grain


def _with_units(db: Database, pair: str, grain: Grain) -> str:
    """A query for each page pair with its unit, and with the split of its pages or else of that."""
    unit = "site_id"
    if grain == "page":  # where two variants share their translation, that page stands for both pairs
        sql = "SELECT count(DISTINCT src_id) < count(DISTINCT tgt_id) FROM page_pairs WHERE pair = %(pair)s"
        unit = "src_id" if db.value(sql, pair=pair) else "tgt_id"
    return f"""SELECT src_id, tgt_id, site_id, sentences, retired, {unit} AS unit_id,
                      coalesce(m.split, s.split) AS split
               FROM {MEMBERS} m LEFT JOIN splits s ON s.id = {unit}"""


def units(db: Database, pair: str, grain: Grain) -> list[Unit]:
    """In an order that looks random, and is the same each time."""
    return db.records(
        Unit,
        f"""SELECT unit_id AS id, split,
                   coalesce(sum(sentences) FILTER (WHERE NOT retired AND machine_translated IS NULL), 0) AS size
            FROM ({_with_units(db, pair, grain)}) m JOIN sites ON sites.id = site_id
            GROUP BY 1, 2 ORDER BY md5(min(name) || unit_id), split""",
        pair=pair,
    )


def place(db: Database, pair: str, grain: Grain, placed: Mapping[int, str]) -> None:
    """Store the new units' splits, and then that of every paired page, which stays when two sites become one."""
    sql = "INSERT INTO splits SELECT unnest(%(ids)s::bigint[]), %(grain)s, unnest(%(splits)s::text[])"
    db.execute(sql, ids=list(placed), grain=grain, splits=list(placed.values()))
    db.execute(
        f"""INSERT INTO splits SELECT unnest(ARRAY[src_id, tgt_id]), 'page', split
            FROM ({_with_units(db, pair, grain)}) _ ON CONFLICT DO NOTHING""",
        pair=pair,
    )
    db.execute(
        """UPDATE language_pairs SET split_by = %(grain)s
           WHERE pair = %(pair)s AND split_by IS NULL AND EXISTS (SELECT FROM page_pairs WHERE pair = %(pair)s)""",
        pair=pair,
        grain=grain,
    )


def place_lone_pages(db: Database, pages: str, parameters: Mapping[str, object]) -> None:
    """Those of a query for pages that have no split yet take their site's. A site without one goes to train."""
    sql = f"INSERT INTO splits SELECT DISTINCT site_id, 'site', '{TRAIN}' FROM ({pages}) p WHERE"
    db.execute(f"{sql} NOT EXISTS (SELECT FROM splits WHERE id = p.id) ON CONFLICT DO NOTHING", **parameters)
    sql = f"INSERT INTO splits SELECT p.id, 'page', split FROM ({pages}) p JOIN splits s ON s.id = site_id"
    db.execute(f"{sql} ON CONFLICT DO NOTHING", **parameters)


def share_out(db: Database, pair: str, keys_of: Callable[[str, str], Iterable[int]]) -> None:
    """Give each new sentence to a split, and fill the temporary table split_sources with what each split may use."""
    db.execute("DROP TABLE IF EXISTS pg_temp.sentence_keys, pg_temp.split_sources")
    db.execute("CREATE TEMPORARY TABLE sentence_keys (sentence_id bigint, key bigint) ON COMMIT DROP")
    sql = """SELECT id, src, tgt FROM sentence_pairs WHERE pair = %(pair)s
             UNION ALL SELECT sentence_id, coalesce(src, ''), coalesce(tgt, '') FROM edits
                       WHERE pair = %(pair)s AND undone_at IS NULL"""
    for batch in db.batches(sql, 5 * streams.ROWS_AT_ONCE, pair=pair):
        db.copy("sentence_keys", ("bigint", "bigint"), ((i, key) for i, *texts in batch for key in keys_of(*texts)))
    db.execute("ANALYZE sentence_keys, splits")
    sources = f"""(SELECT sentence_id, page_pair_id, added_at, split, key FROM sentence_sources
                   JOIN {MEMBERS} m USING (page_pair_id) JOIN sentence_keys USING (sentence_id)
                   WHERE split IS NOT NULL) s"""
    db.execute(
        f"""INSERT INTO split_sentences SELECT DISTINCT ON (key) key, split FROM {sources}
            WHERE NOT EXISTS (SELECT FROM split_sentences WHERE key = s.key) ORDER BY key, added_at, page_pair_id""",
        pair=pair,
    )
    db.execute("ANALYZE split_sentences")
    db.execute(
        f"""CREATE TEMPORARY TABLE split_sources ON COMMIT DROP AS
            SELECT sentence_id, page_pair_id, s.split FROM {sources} JOIN split_sentences owner USING (key)
            GROUP BY 1, 2, 3 HAVING bool_and(owner.split = s.split)""",
        pair=pair,
    )
    db.execute("ANALYZE split_sources")


def claim(db: Database, split: str, keys: Collection[int]) -> set[int]:
    """Give the split those of these sentences that have none. Returns those that another has."""
    return set(
        db.column(
            """WITH new AS (INSERT INTO split_sentences SELECT unnest(%(keys)b::bigint[]), %(split)s
                            ON CONFLICT DO NOTHING)
               SELECT key FROM split_sentences WHERE key = ANY(%(keys)b::bigint[]) AND split <> %(split)s""",
            keys=list(keys),
            split=split,
        )
    )
