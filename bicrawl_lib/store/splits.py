"""Which split each page and each sentence was given out in. That holds for all language pairs and kinds of export."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from bicrawl_lib.store import streams
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.filler_patterns import CROWDED

TRAIN = "train"
Grain = Literal["site", "page"]
# Each page pair of a language pair, with the split that its pages have. Where those differ, train outranks the others.
MEMBERS = """(SELECT pp.id AS page_pair_id, src_id, tgt_id, site_id,
                     greatest(a.split, b.split) AS split
              FROM page_pairs pp LEFT JOIN splits a ON a.id = src_id LEFT JOIN splits b ON b.id = tgt_id
              WHERE pair = %(pair)s)"""
_KEYS = "(SELECT pair, given, unnest(ids) AS sentence_id, unnest(keys) AS key FROM sentence_keys) keys"
_WITHOUT_KEYS = """sentence_pairs WHERE pair = %(pair)s
                   AND added_round > (SELECT keyed_round FROM language_pairs WHERE pair = %(pair)s)"""
KeysOf = Callable[[str, str], Iterable[int]]


class Unit(NamedTuple):
    """A site or a page, which goes into one split whole."""

    id: int
    site_id: int
    size: int
    split: str | None


def begin(db: Database, pair: str) -> Grain | None:
    """Start afresh if the user has emptied `splits`. Returns what the pair is split by, if that is settled."""
    if not db.value("SELECT EXISTS (TABLE splits)"):
        db.execute("DELETE FROM split_sentences")
        db.execute("UPDATE sentence_keys SET given = false WHERE given")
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
    return f"""SELECT page_pair_id, src_id, tgt_id, site_id, {unit} AS unit_id,
                      coalesce(m.split, s.split) AS split
               FROM {MEMBERS} m LEFT JOIN splits s ON s.id = {unit}"""


def held_out_size(db: Database, pair: str, asked: int | None) -> int | None:
    """The one that was asked for last."""
    if asked:
        db.execute("UPDATE language_pairs SET held_out = %(size)s WHERE pair = %(pair)s", size=asked, pair=pair)
    size: int | None = db.value("SELECT held_out FROM language_pairs WHERE pair = %(pair)s", pair=pair)
    return size


def measure(db: Database, pair: str, *, with_filler: bool) -> None:
    """Fill the temporary tables `filler`, and `yields` with the sentence pairs that each page pair is first to give."""
    db.temporary("filler", f"SELECT id FROM ({CROWDED}) _ WHERE {not with_filler}", pair=pair)
    db.temporary(
        "yields",
        """SELECT page_pair_id, count(*) AS size FROM (
               SELECT min(page_pair_id) AS page_pair_id FROM sentence_sources s
               WHERE pair = %(pair)s AND NOT retired AND score >= (SELECT min_score FROM home) GROUP BY sentence_id
               HAVING NOT EXISTS (SELECT FROM filler WHERE id = sentence_id)) firsts
           WHERE page_pair_id IN (SELECT page_pair_id FROM open_page_pairs WHERE NOT machine_translated) GROUP BY 1""",
        pair=pair,
    )


def units(db: Database, pair: str, grain: Grain) -> list[Unit]:
    """In an order that looks random, and is the same each time."""
    return db.records(
        Unit,
        f"""SELECT unit_id AS id, min(site_id) AS site_id, split, coalesce(sum(size), 0)::bigint AS size
            FROM ({_with_units(db, pair, grain)}) m JOIN sites ON sites.id = site_id
            LEFT JOIN yields USING (page_pair_id) GROUP BY unit_id, split ORDER BY md5(min(name) || unit_id), split""",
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


def without_keys(db: Database, pair: str) -> int:
    return int(db.value(f"SELECT count(*) FROM {_WITHOUT_KEYS}", pair=pair))


def store_keys(db: Database, pair: str, keys_of: KeysOf) -> None:
    """Of the sentence pairs that have none. Those of a round that is still open are hashed again next time."""
    closed = db.value("SELECT coalesce(max(id), 0) FROM rounds WHERE closed_at IS NOT NULL")
    for batch in db.batches(f"SELECT id, src, tgt FROM {_WITHOUT_KEYS}", 5 * streams.ROWS_AT_ONCE, pair=pair):
        ids, keys = zip((0, 0), *((i, key) for i, *texts in batch for key in keys_of(*texts)), strict=True)
        sql = "INSERT INTO sentence_keys VALUES (%s, %b::bigint[], %b::bigint[])"
        db.driver.execute(sql, [pair, list(ids[1:]), list(keys[1:])])
    db.execute("UPDATE language_pairs SET keyed_round = %(round)s WHERE pair = %(pair)s", round=closed, pair=pair)


def share_out(db: Database, pair: str, keys_of: KeysOf) -> None:
    """Give each new sentence to a split. Fill the temporary table `misplaced` with the sources that may not be used.

    Only the sentences that dev or test has or wants are looked at. All others are train's.
    """
    db.temporary("page_splits", f"SELECT page_pair_id, split FROM {MEMBERS} m", pair=pair)
    db.temporary("contested", "SELECT 0::bigint AS sentence_id, 0::bigint AS key WHERE false")
    sql = """SELECT sentence_id, coalesce(src, ''), coalesce(tgt, '') FROM edits
             WHERE pair = %(pair)s AND undone_at IS NULL"""
    edited = [(i, key) for i, *texts in db.rows(sql, pair=pair) for key in keys_of(*texts)]
    db.copy("contested", ("bigint", "bigint"), edited)
    db.temporary(
        "held_out",
        f"""SELECT DISTINCT sentence_id FROM sentence_sources JOIN page_splits USING (page_pair_id)
            WHERE split <> '{TRAIN}'""",
    )
    db.temporary(
        "wanted",
        f"""SELECT key FROM {_KEYS} WHERE pair = %(pair)s AND sentence_id IN (TABLE held_out)
            UNION SELECT key FROM split_sentences WHERE split <> '{TRAIN}' UNION SELECT key FROM contested""",
        pair=pair,
    )
    db.execute(
        f"""WITH found AS (SELECT * FROM {_KEYS} WHERE (given OR pair = %(pair)s) AND key IN (TABLE wanted)),
                 own AS (INSERT INTO contested SELECT DISTINCT sentence_id, key FROM found WHERE pair = %(pair)s)
            INSERT INTO split_sentences SELECT DISTINCT key, '{TRAIN}' FROM found WHERE given ON CONFLICT DO NOTHING""",
        pair=pair,
    )
    db.execute("ANALYZE contested")
    sources = "sentence_sources JOIN page_splits s USING (page_pair_id) JOIN contested c USING (sentence_id)"
    db.execute(
        f"""INSERT INTO split_sentences SELECT DISTINCT ON (key) key, split FROM {sources} WHERE split IS NOT NULL
            ORDER BY key, added_at, page_pair_id ON CONFLICT DO NOTHING"""
    )
    db.execute("UPDATE sentence_keys SET given = true WHERE pair = %(pair)s AND NOT given", pair=pair)
    db.temporary(
        "misplaced",
        f"""SELECT sentence_id, page_pair_id FROM {sources} JOIN split_sentences owner USING (key)
            WHERE owner.split <> s.split
            UNION SELECT sentence_id, page_pair_id FROM sentence_sources JOIN page_splits USING (page_pair_id)
                  WHERE split <> '{TRAIN}' AND sentence_id IN (TABLE filler)""",
    )


def claim(db: Database, split: str, keys: Collection[int]) -> set[int]:
    """Give the split those of these sentences that have none. Returns those that another has."""
    if split != TRAIN:
        db.execute(
            f"""INSERT INTO split_sentences SELECT DISTINCT key, '{TRAIN}' FROM {_KEYS}
                WHERE given AND key IN (SELECT key FROM unnest(%(keys)b::bigint[]) key EXCEPT
                                        SELECT key FROM split_sentences WHERE key = ANY(%(keys)b::bigint[]))""",
            keys=list(keys),
        )
    return set(
        db.column(
            """WITH new AS (INSERT INTO split_sentences SELECT unnest(%(keys)b::bigint[]), %(split)s
                            ON CONFLICT DO NOTHING)
               SELECT key FROM split_sentences WHERE key = ANY(%(keys)b::bigint[]) AND split <> %(split)s""",
            keys=list(keys),
            split=split,
        )
    )
