"""What is stored about one link, page or site, for `explain` and the site's page in the UI."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from bicrawl_lib.store.blacklist import Entry
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Doubt

Tally = dict[str, int]


class LinkStory(NamedTuple):
    url: str
    state: str
    reason: str | None
    seed: bool
    found_on: int | None
    redirect_to: int | None
    crawled_at: datetime | None
    due_at: datetime
    doubt: Doubt | None
    doubted_since: datetime | None
    barred: bool


class PageStory(NamedTuple):
    id: int
    title: str
    crawled_at: datetime
    vanished: bool
    hidden: bool
    unusable: str | None
    changed: bool
    language: str | None
    script: str | None
    holds: list[str]
    licence: str | None
    machine_translated: str | None


class Miss(NamedTuple):
    best_candidate: int | None
    rejection: str | None


class PagePairStory(NamedTuple):
    id: int
    site: str
    pair: str
    src_url: str
    tgt_url: str
    src_title: str
    tgt_title: str
    score: float
    evidence: list[str]
    outcomes: Tally | None  # None until it is mined
    faults: dict[str, str] | None
    aligned: bool  # an earlier release threw its alignment away


class SiteVerdict(NamedTuple):
    pair: str
    verdict: str
    detected: str
    detected_evidence: str


class Decided(NamedTuple):
    reason: str
    day: date


def _tally(db: Database, sql: str, **parameters: object) -> Tally:
    """Of a query that gives a name and a count."""
    counts = f"SELECT coalesce(json_object_agg(name, n ORDER BY name), '{{}}') FROM ({sql}) _(name, n)"
    return dict(db.value(counts, **parameters))


def url_of(db: Database, link_id: int) -> str | None:
    sql = "SELECT url FROM pages WHERE id = %(id)s UNION ALL SELECT url FROM links WHERE id = %(id)s"
    url: str | None = db.value(sql, id=link_id)
    return url


def robots_txt(db: Database, origin: str) -> bytes | None:
    body: bytes | None = db.value("SELECT robots FROM hosts WHERE origin = %(origin)s", origin=origin)
    return body


def link(db: Database, link_id: int) -> LinkStory | None:
    return db.record(LinkStory, f"SELECT {', '.join(LinkStory._fields)} FROM links WHERE id = %(id)s", id=link_id)


def page(db: Database, page_id: int) -> PageStory | None:
    return db.record(PageStory, f"SELECT {', '.join(PageStory._fields)} FROM pages WHERE id = %(id)s", id=page_id)


def miss(db: Database, page_id: int, pair: str) -> Miss:
    sql = "SELECT best_candidate, rejection FROM page_misses WHERE page_id = %(id)s AND pair = %(pair)s"
    return db.record(Miss, sql, id=page_id, pair=pair) or Miss(None, None)


_PAGE_PAIRS = """
    SELECT pp.id, site, pp.pair, src_url, tgt_url, src_title, tgt_title, score, pp.evidence, outcomes, faults,
           alignment IS NOT NULL AS aligned
    FROM page_pairs pp JOIN open_page_pairs ON page_pair_id = pp.id WHERE NOT pp.retired"""


def page_pair(db: Database, page_pair_id: int) -> PagePairStory | None:
    return db.record(PagePairStory, f"{_PAGE_PAIRS} AND pp.id = %(id)s", id=page_pair_id)


def page_pairs_of_page(db: Database, page_id: int, pair: str) -> list[PagePairStory]:
    sql = f"{_PAGE_PAIRS} AND %(id)s IN (pp.src_id, pp.tgt_id) AND pp.pair = %(pair)s ORDER BY pp.id"
    return db.records(PagePairStory, sql, id=page_id, pair=pair)


def page_pairs_of_site(db: Database, site_id: int, pair: str, limit: int, offset: int) -> list[PagePairStory]:
    """The newest first."""
    sql = f"""{_PAGE_PAIRS} AND pp.site_id = %(id)s AND pp.pair = %(pair)s
              ORDER BY pp.id DESC LIMIT %(limit)s OFFSET %(offset)s"""
    return db.records(PagePairStory, sql, id=site_id, pair=pair, limit=limit, offset=offset)


def verdicts(db: Database, site_id: int) -> list[SiteVerdict]:
    sql = f"""SELECT {", ".join(SiteVerdict._fields)} FROM site_verdicts JOIN language_pairs USING (pair)
              WHERE site_id = %(id)s ORDER BY position"""
    return db.records(SiteVerdict, sql, id=site_id)


def decided(db: Database, site_id: int) -> Decided | None:
    return db.record(
        Decided, "SELECT reason, decided_at::date AS day FROM decisions WHERE site_id = %(id)s", id=site_id
    )


def listing(db: Database, name: str) -> Entry | None:
    return db.record(Entry, "SELECT * FROM blacklisted_sites WHERE site = %(name)s", name=name)


def other_domains(db: Database, site_id: int) -> list[str]:
    return db.column("SELECT name FROM sites WHERE same_as = %(id)s ORDER BY name", id=site_id)


def next_due(db: Database, site_id: int) -> datetime | None:
    moment: datetime | None = db.value(
        "SELECT min(due_at) FROM links WHERE site_id = %(id)s AND NOT barred", id=site_id
    )
    return moment


def link_states(db: Database, site_id: int) -> Tally:
    sql = """SELECT state || coalesce(' (' || reason || ')', ''), count(*) FROM links
             WHERE site_id = %(id)s AND NOT sitemap GROUP BY 1"""
    return _tally(db, sql, id=site_id)


def barred_links(db: Database, site_id: int, limit: int) -> list[LinkStory]:
    """Some of the site's links whose reading broke a limit."""
    sql = f"""SELECT {", ".join(LinkStory._fields)} FROM links WHERE site_id = %(id)s AND barred
              ORDER BY url LIMIT %(limit)s"""
    return db.records(LinkStory, sql, id=site_id, limit=limit)


def stage_outcomes(db: Database, site_id: int, stage: str) -> Tally:
    """Those that belong to no language pair."""
    sql = """SELECT outcome, sum(count) FROM stage_counts WHERE stage = %(stage)s AND pair = ''
             AND site_id IN (SELECT id FROM sites WHERE %(id)s IN (id, same_as)) GROUP BY 1"""
    return _tally(db, sql, id=site_id, stage=stage)


def unusable_pages(db: Database, site_id: int) -> Tally:
    sql = "SELECT unusable, count(*) FROM pages WHERE site_id = %(id)s AND unusable IS NOT NULL GROUP BY 1"
    return _tally(db, sql, id=site_id)


def unpaired_pages(db: Database, site_id: int, pair: str, languages: Sequence[str]) -> Tally:
    """By the reason."""
    sql = """SELECT coalesce(unusable, regexp_replace(rejection, ' \\(\\d+%%\\)', ''), CASE
                        WHEN changed THEN 'not looked at yet'
                        WHEN language <> ALL(%(languages)s) THEN 'in a third language'
                        WHEN language IS NULL THEN 'no text beyond menus' ELSE 'no candidate' END), count(*)
             FROM pages p LEFT JOIN page_misses m ON page_id = id AND pair = %(pair)s WHERE p.site_id = %(id)s
               AND NOT EXISTS (SELECT FROM page_pairs WHERE src_id = p.id AND pair = %(pair)s AND NOT retired)
               AND NOT EXISTS (SELECT FROM page_pairs WHERE tgt_id = p.id AND pair = %(pair)s AND NOT retired)
             GROUP BY 1"""
    return _tally(db, sql, id=site_id, pair=pair, languages=list(languages))


def sentence_outcomes(db: Database, site_id: int, pair: str) -> Tally:
    sql = """SELECT key, sum(value::integer) FROM page_pairs, jsonb_each_text(outcomes)
             WHERE site_id = %(id)s AND pair = %(pair)s AND NOT retired GROUP BY 1"""
    return _tally(db, sql, id=site_id, pair=pair)


def new_to_corpus(db: Database, site_id: int, pair: str) -> int:
    sql = """SELECT coalesce(sum(added - retired - forgotten), 0) FROM site_rounds
             WHERE site_id = %(id)s AND pair = %(pair)s"""
    return int(db.value(sql, id=site_id, pair=pair))
