"""What a site's latest pages add up to: the facts that its verdicts and its flags rest on."""

from collections.abc import Sequence
from typing import NamedTuple

from bicrawl_lib.store.database import Database
from bicrawl_lib.store.page_pairs import KEYS
from bicrawl_lib.store.pages import latest


class Census(NamedTuple):
    """Pages with the same text count once under `pages` and `languages`."""

    stored: int
    pages: int
    shells: int
    languages: dict[str, int]
    parallel: dict[str, int]  # page pairs, by language pair
    both: dict[str, int]  # pages that are paired with themselves, by language pair
    keyed: dict[str, int]  # sentence pairs of dictionaries, by language pair
    # What may give away machine translation:
    machines: dict[str, int]  # pages, by the sign that a machine translated them
    plug_ins: dict[str, int]  # pages, by the plug-in that they show
    offered: dict[str, int]  # pages, by the number of languages that they offer
    outcomes: dict[str, int]  # sentence pairs, by what cleaning made of them


def _tally(key: str, source: str, count: str = "count(*)") -> str:
    return f"""(SELECT coalesce(json_object_agg(key, n), '{{}}')
                FROM (SELECT {key} AS key, {count} AS n FROM {source} GROUP BY 1) _ WHERE key IS NOT NULL)"""


def take(db: Database, site_ids: Sequence[int]) -> list[Census]:
    """One for each of the sites, in their order."""
    return db.records(
        Census,
        f"""SELECT census.* FROM unnest(%(ids)s::integer[]) WITH ORDINALITY site(id, place), LATERAL (
                WITH shown AS MATERIALIZED (
                         SELECT id, language, body_hash, text_hash, shell, machine_translated, plug_in, offered
                         FROM {latest("site.id")} p),
                     pairs AS (SELECT pp.* FROM shown, LATERAL (
                                   SELECT pair, src_id = tgt_id AS alone, outcomes, evidence, sentences FROM page_pairs
                                   WHERE src_id = shown.id AND NOT retired OFFSET 0) pp)
                SELECT count(*) AS stored, count(*) FILTER (WHERE shell) AS shells,
                       count(DISTINCT text_hash) FILTER (WHERE NOT shell AND text_hash IS DISTINCT FROM (
                           SELECT catch_all FROM sites WHERE id = site.id)) AS pages,
                       {_tally("language", "shown", "count(DISTINCT body_hash)")} AS languages,
                       {_tally("pair", "pairs WHERE NOT alone")} AS parallel,
                       {_tally("pair", "pairs WHERE alone")} AS both,
                       {_tally("pair", "pairs WHERE %(keys)s = ANY(evidence)", "sum(sentences)")} AS keyed,
                       {_tally("machine_translated", "shown")} AS machines,
                       {_tally("plug_in", "shown")} AS plug_ins, {_tally("offered", "shown")} AS offered,
                       {_tally("key", "pairs, jsonb_each_text(outcomes)", "sum(value::integer)")} AS outcomes
                FROM shown) census
            ORDER BY place""",
        ids=list(site_ids),
        keys=KEYS,
    )


def leading_on(db: Database, site_id: int, page_ids: list[int]) -> int:
    """How many of these pages of a probe led to a further one."""
    sql = """SELECT count(DISTINCT found_on) FROM links
             WHERE site_id = %(site)s AND found_on = ANY(%(ids)s::bigint[]) AND NOT sitemap"""
    return int(db.value(sql, site=site_id, ids=page_ids))
