"""The rows of the exports of sentence pairs, page pairs, sites and raw pages."""

from collections.abc import Collection, Generator, Sequence
from datetime import timedelta
from typing import NamedTuple

from bicrawl_lib.store import cursors, streams
from bicrawl_lib.store.cursors import Cursor
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.filler_patterns import CROWDED, PAIRS_PER_PATTERN
from bicrawl_lib.store.selection import MOMENT, SCORE, Conditions, Selection

# Up to this many rows are looked up one by one, and not found by sorting the corpus.
FEW = 20_000
# The same for changes. Left to itself, the planner joins the whole corpus first: 12 s of a night's delta on 5 million.
MOST_LOOKED_UP = 500_000


class Sentence(NamedTuple):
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
    ocr: str = ""
    change: str = ""


class PagePairLine(NamedTuple):
    src_url: str
    tgt_url: str
    score: float
    site: str
    evidence: str
    sentences: int


class SiteLine(NamedTuple):
    site: str
    verdict: str
    evidence: str
    machine_translated: str
    found_on: str
    pairs: int
    page_pairs: int
    requests: int


# JSON readers and spreadsheets round a 64-bit number.
_ID = "lpad(to_hex(id), 16, '0')"
_LANGUAGES = "%(src_lang)s::text, %(tgt_lang)s::text"
# No NULLs: `datasets` takes a column's type from the first rows, and fails when a licence turns up later.
_VALUES = f"""src, tgt, {SCORE}, src_url, tgt_url, site, {MOMENT}, evidence, coalesce(src_licence, ''),
              coalesce(tgt_licence, ''), coalesce(script, ''), added_round, {_ID}, {_LANGUAGES}, ocr"""
# Of all that a row says. It is never 0, which stands for a row in an unknown form.
_HASH = """hash_record_extended(ROW(src, tgt, score, src_url, tgt_url, site, crawled_at, evidence, src_licence,
                                    tgt_licence, script, added_round), 0) | 1"""
_TEXT_HASH = "hash_record_extended(ROW(src, tgt), 0) | 1"
_TMX_DATE = """'YYYYMMDD"T"HH24MISS"Z"'"""
_SINCE = "coalesce((SELECT closed_at FROM rounds WHERE id = %(since)s), '-infinity')"
_IDS = "SELECT ('x' || unnest(%(ids)s::text[]))::bit(64)::bigint"
_WELL_PLACED = "NOT EXISTS (SELECT FROM misplaced m WHERE (sentence_id, m.page_pair_id) = (s.id, s.page_pair_id))"
_READING_ORDER = "src_url, tgt_url, position"


def last_closed_round(db: Database, ago: timedelta | None = None) -> int:
    sql = "SELECT coalesce(max(id), 0) FROM rounds WHERE coalesce(now() - closed_at > %(ago)s, closed_at IS NOT NULL)"
    return int(db.value(sql, ago=ago))


def round_dates(db: Database) -> dict[int, str]:
    """When each began, as TMX writes it."""
    return {row[0]: row[1] for row in db.rows(f"SELECT id, to_char(started_at, {_TMX_DATE}) FROM rounds")}


def correction_dates(db: Database, pair: str, since: int | None) -> dict[str, str]:
    """By id, when a person last changed a pair's text or took back an edit, if that was after this round."""
    sql = f"""SELECT {_ID}, to_char(max(moment), {_TMX_DATE}) FROM (
                  SELECT sentence_id AS id, coalesce(undone_at, edited_at) AS moment FROM edits WHERE pair = %(pair)s) _
              WHERE moment > {_SINCE} GROUP BY id"""
    return {row[0]: row[1] for row in db.rows(sql, pair=pair, since=since)}


class SentenceQuery:
    """The selected sentence pairs, each from its best source. It belongs to one transaction."""

    def __init__(self, db: Database, selection: Selection, conditions: Conditions) -> None:
        self.db, self.selection, self.conditions = db, selection, conditions
        self._since = selection.since  # with a round, the rows are the changes in the temporary table `changes`
        self.filler = 0  # pairs left out for their pattern
        if selection.since is not None:
            self._find_touched()
        if not selection.keep_filler:
            self._find_filler()

    def _temporary(self, name: str, sql: str) -> None:
        self.db.temporary(name, sql, **self.conditions.parameters)

    def _find_touched(self) -> None:
        """A new source can only bring a pair into the selection. One that is `shaken` may also have left it."""
        sql = f"""SELECT sentence_id AS id, changed_at IS NOT NULL AS shaken FROM sentence_sources
                  WHERE pair = %(pair)s AND greatest(added_at, changed_at) > {_SINCE}
                  UNION ALL SELECT id, true FROM forgotten_pairs WHERE pair = %(pair)s AND forgotten_at > {_SINCE}
                  UNION ALL SELECT sentence_id, true FROM sentence_sources WHERE pair = %(pair)s AND page_pair_id IN (
                      SELECT id FROM page_pairs JOIN decisions USING (site_id) WHERE decision = 'forget'
                      UNION SELECT pp.id FROM pages JOIN page_pairs pp ON src_id = pages.id WHERE opted_out
                      UNION SELECT pp.id FROM pages JOIN page_pairs pp ON tgt_id = pages.id WHERE opted_out)"""
        for side, other in (("src", "tgt"), ("tgt", "src")):
            if f"{side}_exact" in self.conditions.parameters:  # a twin in the very variant outranks the others
                sql += f"""
                    UNION ALL SELECT sentence_id, true FROM sentence_sources WHERE pair = %(pair)s AND page_pair_id IN (
                        SELECT rival.id FROM page_pairs pp JOIN page_pairs rival USING ({other}_id, pair)
                        JOIN pages ON pages.id = rival.{side}_id
                        WHERE rival.id <> pp.id AND coalesce(variant = ANY(%({side}_variants)s), true) AND pp.id IN (
                            SELECT page_pair_id FROM sentence_sources
                            WHERE greatest(added_at, changed_at) > {_SINCE}))"""
        every = "bool_or(shaken) AS shaken, true AS wanted, true AS known"
        self._temporary("changes", f"SELECT id, {every} FROM ({sql}) _ GROUP BY id")

    def compare(self, cursor: Cursor, excluded: Collection[str], *, only_text: bool = False) -> None:
        """Make the rows the differences from what the cursor has given. Those with an `excluded` id are not wanted."""
        wanted = f"""SELECT * FROM ({self._best(f"id, {_TEXT_HASH if only_text else _HASH} AS hash")}) _
                     WHERE NOT EXISTS (SELECT FROM ({_IDS}) out(id) WHERE out.id = _.id)"""
        cursors.compare(self.db, cursor, wanted, self.conditions.parameters | {"ids": list(excluded)})
        self._temporary(
            "changes", "SELECT id, given AS shaken, hash IS NOT NULL AS wanted, given AS known FROM differences"
        )
        self._since = cursor.round_id

    def _find_filler(self) -> None:
        """The earliest pairs of a pattern stay, so that a growing corpus keeps the same ones."""
        touched = "WHERE pattern IN (SELECT pattern FROM patterns JOIN changes USING (id))"
        self._temporary("crowded", f"SELECT * FROM ({CROWDED}) _ {'' if self.selection.since is None else touched}")
        passing = f"SELECT id, page_pair_id FROM scored_sources WHERE {self.conditions.sentences} AND NOT wrong"
        if self.selection.min_length or self.selection.max_length:
            passes = f"(id, page_pair_id) IN ({passing})"
        else:  # The same without reading any text: only a pair that people have judged needs the view.
            judged = "SELECT sentence_id FROM edits UNION ALL SELECT sentence_id FROM reviews"
            passes = f"""NOT retired AND score >= %(least)s::real
                AND page_pair_id IN (SELECT page_pair_id FROM open_page_pairs _ WHERE {self.conditions.pages})
                AND (id NOT IN ({judged}) OR (id, page_pair_id) IN ({passing} AND id IN ({judged})))"""
        self._temporary(
            "ranks",
            f"""SELECT id, pattern, row_number() OVER (PARTITION BY pattern ORDER BY added_at, score DESC, id) AS rank
                FROM (SELECT DISTINCT ON (id) id, pattern, added_at, score
                      FROM crowded JOIN sentence_sources ON sentence_id = id
                      WHERE {passes} ORDER BY id, added_at, score DESC) firsts""",
        )
        self.filler = self.db.value(f"SELECT count(*) FROM ranks WHERE rank > {PAIRS_PER_PATTERN}")
        if self.selection.since is not None:
            # Each pair that leaves or comes back moves the others of its pattern by one place at most.
            self.db.execute(
                f"""INSERT INTO changes SELECT id, true, true, true FROM ranks JOIN (
                        SELECT pattern, count(*) FROM crowded JOIN changes USING (id) WHERE shaken GROUP BY 1) _
                    USING (pattern) WHERE rank <= {PAIRS_PER_PATTERN} + count"""
            )

    def _best(self, values: str, *more: str) -> str:
        clauses = [self.conditions.sentences, "NOT wrong", *more]
        if self.filler:
            clauses.append(f"NOT EXISTS (SELECT FROM ranks r WHERE r.id = s.id AND rank > {PAIRS_PER_PATTERN})")
        return f"""SELECT DISTINCT ON (id) {values} FROM scored_sources s WHERE {" AND ".join(clauses)}
                   ORDER BY id, corrected DESC, score DESC, src_url, tgt_url"""

    def _changes(self) -> str:
        order = _READING_ORDER if self.selection.reading_order else _ID
        wanted = "SELECT id FROM changes WHERE wanted"
        few = self.db.value(f"SELECT count(*) FROM ({wanted}) _") <= MOST_LOOKED_UP
        changed = f"id = ANY(ARRAY({wanted}))" if few else f"id IN ({wanted})"
        # Only a pair that its pages no longer give shows its text, and only if it is still fit for this export.
        return f"""
            WITH best AS ({self._best("*", changed)}),
                 gone AS (SELECT id FROM changes WHERE shaken EXCEPT SELECT id FROM best),
                 edited_away AS (
                     SELECT DISTINCT ON (id) id, src, tgt FROM (
                         SELECT id, coalesce(s.src, p.src) AS src, coalesce(s.tgt, p.tgt) AS tgt, score, page_pair_id,
                                ocr
                         FROM gone JOIN sentence_pairs p USING (id)
                         JOIN sentence_sources s ON (sentence_id, s.pair) = (id, p.pair)
                         WHERE p.pair = %(pair)s AND retired
                           AND id NOT IN (SELECT sentence_id FROM edits WHERE undone_at IS NULL
                                          UNION ALL SELECT sentence_id FROM marks_now WHERE NOT correct)
                     ) _ JOIN open_page_pairs pages USING (page_pair_id)
                     WHERE {self.conditions.sentences} ORDER BY id, score DESC)
            (SELECT {_VALUES}, CASE WHEN known AND added_round <= %(since)s THEN 'changed' ELSE 'added' END
             FROM best JOIN (SELECT DISTINCT id, known FROM changes) _ USING (id) ORDER BY 17, {order})
            UNION ALL
            (SELECT coalesce(src, ''), coalesce(tgt, ''), 0, '', '', '', '', '', '', '', '',
                    coalesce((SELECT added_round FROM sentence_pairs p WHERE (p.id, pair) = (gone.id, %(pair)s)), 0),
                    {_ID}, {_LANGUAGES}, '', 'retired'
             FROM gone LEFT JOIN edited_away USING (id) ORDER BY 13)"""

    def rows(self, split: str | None = None, ids: Sequence[str] | None = None) -> Generator[list[Sentence], None, None]:
        """Those of one split, or with these ids, or all."""
        more = [_WELL_PLACED, "page_pair_id IN (SELECT page_pair_id FROM page_splits WHERE split = %(part)s)"]
        more = more if split else []
        more += [] if ids is None else [f"id IN ({_IDS})"]
        if self._since is not None:
            sql = self._changes()
        elif self.selection.reading_order:
            sql = f"SELECT {_VALUES} FROM ({self._best('*', *more)}) best ORDER BY {_READING_ORDER}"
        else:
            sql = self._best(_VALUES, *more)
        return streams.stream(
            self.db, Sentence, sql, self.conditions.parameters | {"part": split, "ids": ids, "since": self._since}
        )

    def choose(self) -> None:
        """Fill the temporary table `chosen` with the source of each row of all the splits."""
        self._temporary("chosen", self._best("id, page_pair_id, score, added_round, ocr", _WELL_PLACED))

    def first_rows(self, size: int) -> Generator[list[Sentence], None, None]:
        """For a reader that stops early. Ids are hashes, so the first are a fair sample."""
        if self.filler:
            self.db.execute("CREATE INDEX ON ranks (id)")
        if size <= FEW:
            self.db.execute("SET LOCAL cursor_tuple_fraction = 0")
        size = min(size, streams.ROWS_AT_ONCE)
        return streams.cursor(self.db, Sentence, self._best(_VALUES), self.conditions.parameters, size)


def page_pairs(db: Database, conditions: Conditions) -> Generator[list[PagePairLine], None, None]:
    sql = f"""SELECT src_url, tgt_url, {SCORE}, site, evidence, sentences
              FROM (SELECT *, page_score AS score, '' AS ocr FROM open_page_pairs _) _
              WHERE NOT retired AND {conditions.sentences} ORDER BY src_url, tgt_url"""
    return streams.stream(db, PagePairLine, sql, conditions.parameters)


def sites(db: Database, pair: str) -> Generator[list[SiteLine], None, None]:
    sql = """SELECT site, verdict, evidence,
                    coalesce(y.machine_translated, (
                        SELECT min(p.machine_translated) || ', on ' || count(*) || ' of its pages'
                        FROM pages p JOIN sites s ON s.id = p.site_id
                        WHERE s.name = y.site AND p.machine_translated IS NOT NULL), ''),
                    coalesce(found_on, ''), pairs, page_pairs, requests
             FROM site_yield y WHERE pair = %(pair)s ORDER BY site COLLATE "C" """
    return streams.stream(db, SiteLine, sql, {"pair": pair})


def archived_sites(db: Database, names: Sequence[str] | None) -> list[int]:
    """The ids of the sites that have raw pages to export."""
    sql = """SELECT id FROM sites WHERE coalesce(name = ANY(%(names)s::text[]), true)
             AND EXISTS (SELECT FROM open_pages WHERE site_id = sites.id) ORDER BY name"""
    return db.column(sql, names=names)


def archived_pages(db: Database, site_id: int, languages: list[str] | None) -> list[int]:
    """Its pages in these languages, less those that gave text which was withdrawn, and their copies."""
    sql = """SELECT id FROM open_pages WHERE site_id = %(site)s
               AND (language <> ALL(%(languages)s::text[]) AND NOT holds && %(languages)s::text[]) IS NOT TRUE
               AND text_hash NOT IN (SELECT text_hash FROM withdrawn_texts JOIN pages ON id = page_id) ORDER BY url"""
    return db.column(sql, site=site_id, languages=languages)


def selected(db: Database, conditions: Conditions, ids: Collection[int]) -> set[int]:
    """Those of these sentence pairs that pass the conditions, whatever people have said of them."""
    sql = f"SELECT id FROM all_sources WHERE id = ANY(%(ids)s::bigint[]) AND {conditions.sentences}"
    return set(db.column(sql, **conditions.parameters, ids=list(ids)))
