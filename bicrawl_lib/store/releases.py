"""The rows of releases. They name their sentence pairs by id, and hold a text only where it is not the stored one."""

from collections.abc import Collection, Generator, Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from bicrawl_lib.store import streams
from bicrawl_lib.store.database import Database, as_json
from bicrawl_lib.store.selection import MOMENT, SCORE

# The gate that a release passes: opt-outs and takedowns, also those that have not yet been carried out.
_OPEN = "(SELECT * FROM release_rows WHERE page_pair_id IN (SELECT page_pair_id FROM open_page_pairs))"
_ROWS = f"""SELECT r.*, coalesce(t.src, p.src) AS src, coalesce(t.tgt, p.tgt) AS tgt
            FROM (SELECT page_pair_id, release_id, pair, split, src_url, tgt_url, site, crawled_at, evidence,
                         src_licence, tgt_licence, script, unnest(ids) AS id, unnest(scores) AS score,
                         unnest(added_rounds) AS added_round, unnest(ocr) AS ocr FROM {_OPEN} _) r
            JOIN sentence_pairs p USING (id, pair) LEFT JOIN release_texts t USING (page_pair_id, release_id, id)"""


class Release(NamedTuple):
    id: int
    name: str
    created_at: datetime
    facts: dict[str, Any]
    rows: int  # that it holds now

    @property
    def withdrawn(self) -> int:
        """Rows that a takedown or an opt-out has since removed."""
        return int(sum(sum(its["rows"].values()) for its in self.facts["pairs"].values())) - self.rows


class ReleasedRow(NamedTuple):
    """A release is the same in every later version, so this never gains a field."""

    src: str
    tgt: str
    score: float
    src_url: str
    tgt_url: str
    site: str
    crawled_at: str
    evidence: str
    src_licence: str
    tgt_licence: str
    script: str
    added_round: int
    id: str
    src_lang: str
    tgt_lang: str
    ocr: str


class Origin(NamedTuple):
    pair: str
    split: str
    site: str
    src_licence: str
    tgt_licence: str
    rows: int


class SiteChanges(NamedTuple):
    pair: str
    site: str
    added: int
    changed: int
    removed: int


def listed(db: Database, name: str | None = None) -> list[Release]:
    sql = f"""SELECT id, name, created_at, facts,
                     (SELECT coalesce(sum(cardinality(ids)), 0) FROM {_OPEN} _ WHERE release_id = r.id) AS rows
              FROM releases r WHERE name = coalesce(%(name)s, name) ORDER BY id"""
    return db.records(Release, sql, name=name)


def holding(db: Database, pair: str) -> list[str]:
    sql = "SELECT name FROM releases WHERE id IN (SELECT release_id FROM release_rows WHERE pair = %(pair)s)"
    return db.column(sql, pair=pair)


def add(db: Database, name: str) -> int:
    return int(db.value("INSERT INTO releases (name, facts) VALUES (%(name)s, '{}') RETURNING id", name=name))


def describe(db: Database, release_id: int, facts: dict[str, Any]) -> None:
    db.execute("UPDATE releases SET facts = %(facts)s WHERE id = %(id)s", facts=as_json(facts), id=release_id)


def delete(db: Database, release_id: int) -> None:
    db.execute("DELETE FROM releases WHERE id = %(id)s", id=release_id)


def begin_texts(db: Database, pair: str) -> None:
    """Fill the temporary table `texts` for the `chosen` rows that are corrected, or spelt otherwise on their page."""
    db.temporary(
        "texts",
        """SELECT id, src, tgt FROM all_sources JOIN chosen USING (id, page_pair_id) WHERE pair = %(pair)s
           AND id = ANY(ARRAY(SELECT sentence_id FROM sentence_sources WHERE coalesce(src, tgt) IS NOT NULL
                              UNION SELECT sentence_id FROM edits))""",
        pair=pair,
    )


def chosen_texts(db: Database, pair: str) -> Iterator[list[tuple[int, str, str]]]:
    sql = """SELECT id, coalesce(t.src, p.src), coalesce(t.tgt, p.tgt)
             FROM chosen JOIN sentence_pairs p USING (id) LEFT JOIN texts t USING (id) WHERE pair = %(pair)s"""
    return db.batches(sql, streams.ROWS_AT_ONCE, pair=pair)


def amend(db: Database, left_out: Collection[int], texts: Iterable[tuple[int, str, str]]) -> None:
    """Of the `chosen` rows."""
    db.execute("DELETE FROM chosen WHERE id IN (SELECT unnest(%(ids)s::bigint[]))", ids=list(left_out))
    db.replace("texts", ("bigint", "text", "text"), texts)


def keep_chosen(db: Database, release_id: int) -> None:
    db.execute(
        """INSERT INTO release_rows
           SELECT page_pair_id, %(id)s, pair, split, src_url, tgt_url, site, crawled_at, evidence,
                  coalesce(src_licence, ''), coalesce(tgt_licence, ''), coalesce(script, ''), ids, scores, added_rounds,
                  CASE WHEN '' <> ANY(ocr) THEN ocr END
           FROM (SELECT page_pair_id, array_agg(id) AS ids, array_agg(score) AS scores,
                        array_agg(added_round) AS added_rounds, array_agg(ocr) AS ocr FROM chosen GROUP BY 1) _
           JOIN page_splits USING (page_pair_id) JOIN open_page_pairs USING (page_pair_id)""",
        id=release_id,
    )
    sql = "INSERT INTO release_texts SELECT page_pair_id, %(id)s, id, src, tgt FROM texts JOIN chosen USING (id)"
    db.execute(sql, id=release_id)
    db.execute("ANALYZE release_rows, release_texts")


def origins(db: Database, release_id: int) -> list[Origin]:
    sql = f"""SELECT pair, split, site, src_licence, tgt_licence, sum(cardinality(ids)) AS rows
              FROM {_OPEN} _ WHERE release_id = %(id)s GROUP BY 1, 2, 3, 4, 5"""
    return db.records(Origin, sql, id=release_id)


def rows(
    db: Database, release_id: int, pair: str, split: str, tags: Collection[str]
) -> Generator[list[ReleasedRow], None, None]:
    sql = f"""SELECT src, tgt, {SCORE}, src_url, tgt_url, site, {MOMENT}, evidence, src_licence, tgt_licence, script,
                     added_round, lpad(to_hex(id), 16, '0'), %(src)s::text, %(tgt)s::text, coalesce(ocr, '')
              FROM ({_ROWS}) r WHERE (release_id, pair, split) = (%(id)s, %(pair)s, %(split)s) ORDER BY r.id"""
    src, tgt = tags
    return streams.stream(
        db, ReleasedRow, sql, {"id": release_id, "pair": pair, "split": split, "src": src, "tgt": tgt}
    )


def changes(db: Database, old_id: int, new_id: int) -> list[SiteChanges]:
    """A row has changed if its text, its score, its pages or their licences have."""
    side = f"""SELECT pair, id, site,
                      hash_record_extended(ROW(src, tgt, score, src_url, tgt_url, src_licence, tgt_licence), 0) AS hash
               FROM ({_ROWS}) _ WHERE release_id = """
    return db.records(
        SiteChanges,
        f"""SELECT pair, coalesce(new.site, old.site) AS site, count(*) FILTER (WHERE old.hash IS NULL) AS added,
                   count(*) FILTER (WHERE old.hash <> new.hash) AS changed,
                   count(*) FILTER (WHERE new.hash IS NULL) AS removed
            FROM ({side} %(old)s) old FULL JOIN ({side} %(new)s) new USING (pair, id)
            WHERE old.hash IS DISTINCT FROM new.hash GROUP BY 1, 2 ORDER BY 1, count(*) DESC, 2""",
        old=old_id,
        new=new_id,
    )
