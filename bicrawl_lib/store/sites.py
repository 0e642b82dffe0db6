"""Sites and their verdicts."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from bicrawl_lib.store.database import Database, Row, as_json

# The distance of a site that is known only from a web archive. No setting lets a crawl go that far.
NOT_CRAWLED = 1000
# A site's yield is that of the latest rounds: a week or more of nights.
YIELD_ROUNDS = 250

# Whether site s has a link that a crawler would take now. Of a blacklisted site, only seed pages are refreshed.
_DUE = """
    s.same_as IS NULL AND s.distance <= %(max_distance)s
    AND NOT EXISTS (SELECT FROM blacklist b WHERE b.site_id = s.id AND b.by_user)
    AND CASE WHEN s.verdict = 'blacklisted'
        THEN EXISTS (SELECT FROM links l WHERE l.site_id = s.id AND l.seed AND l.due_at <= now())
        ELSE (SELECT min(due_at) FROM links l WHERE l.site_id = s.id) <= now() END"""
_UNDIGESTED = "s.pending OR s.id IN (SELECT site_id FROM page_pairs WHERE alignment IS NOT NULL)"
_IN_BUCKET = "mod(s.hash, %(crawlers)s) = %(bucket)s"


class NewSite(NamedTuple):
    name: str
    hash: int
    distance: int
    entry_url: str
    found_on: str | None = None


def add(db: Database, found: Iterable[NewSite]) -> dict[str, Row]:
    """Make sure that these sites exist. Returns each by name, with its `id`, its `verdict` and whether it is `new`."""
    nearest = {site.name: site._asdict() for site in sorted(found, key=lambda site: site.distance)[::-1]}
    rows = as_json([nearest[name] for name in sorted(nearest)])
    given = "json_populate_recordset(NULL::sites, %(rows)s) n"
    db.execute(
        f"""UPDATE sites s SET distance = n.distance, entry_url = n.entry_url, found_on = n.found_on
            FROM {given} WHERE s.name = n.name AND n.distance < s.distance""",
        rows=rows,
    )
    new = db.column(
        f"""INSERT INTO sites (name, hash, distance, entry_url, found_on)
            SELECT name, hash, distance, entry_url, found_on FROM {given}
            WHERE NOT EXISTS (SELECT FROM sites s WHERE s.name = n.name) ON CONFLICT DO NOTHING RETURNING id""",
        rows=rows,
    )
    sql = """SELECT id, name, verdict, id IN (SELECT unnest(%(new)s::integer[])) AS new,
                    EXISTS (SELECT FROM blacklist b WHERE b.site_id = sites.id AND by_user) AS banned
             FROM sites WHERE name = ANY(%(names)s)"""
    return {row.name: row for row in db.rows(sql, new=new, names=list(nearest))}


def named(db: Database, name: str) -> Row | None:
    """The site that a registered domain belongs to."""
    sql = "SELECT * FROM sites WHERE id = (SELECT coalesce(same_as, id) FROM sites WHERE name = %(name)s)"
    return next(iter(db.rows(sql, name=name)), None)


def with_pages(db: Database, crawlers: int, bucket: int) -> Sequence[Row]:
    sql = f"SELECT * FROM sites s WHERE {_IN_BUCKET} AND EXISTS (SELECT FROM pages WHERE site_id = s.id) ORDER BY id"
    return db.rows(sql, crawlers=crawlers, bucket=bucket)


def aliases(db: Database) -> dict[str, str]:
    """For each second domain, the name of its site."""
    return {row[0]: row[1] for row in db.rows("SELECT a.name, s.name FROM sites a JOIN sites s ON s.id = a.same_as")}


def busy_buckets(db: Database, crawlers: int, max_distance: int) -> list[int]:
    """The buckets with anything to crawl, detect or mine."""
    return db.column(
        f"""SELECT bucket FROM generate_series(0, %(crawlers)s - 1) bucket WHERE EXISTS (
                SELECT FROM sites s WHERE mod(s.hash, %(crawlers)s) = bucket AND (
                    {_UNDIGESTED} OR ({_DUE})))
            ORDER BY 1""",
        crawlers=crawlers,
        max_distance=max_distance,
    )


def parts_to_digest(db: Database, parts: int, among: Iterable[int]) -> list[int]:
    """Which of these remainders of hash % parts have sites that wait for detecting or mining."""
    sql = f"SELECT DISTINCT mod(hash, %(n)s) FROM sites s WHERE ({_UNDIGESTED}) AND mod(hash, %(n)s) = ANY(%(among)s)"
    return db.column(sql, n=parts, among=list(among))


def due(db: Database, crawlers: int, bucket: int, max_distance: int, limit: int) -> Sequence[Row]:
    """The bucket's sites with due links. Those that give most sentence pairs for a request come first."""
    return db.rows(
        f"""SELECT s.id, s.name, s.verdict, s.distance, s.entry_url, s.found_on, s.probe_limit - s.probed AS probe_left,
                   s.dry_pages, s.crawled_at
            FROM sites s WHERE {_IN_BUCKET} AND {_DUE}
            ORDER BY (SELECT (1.0 + coalesce(sum(count) FILTER (WHERE stage = 'mine' AND outcome = 'added'), 0))
                             / (1 + coalesce(sum(count) FILTER (WHERE stage = 'crawl'), 0))
                      FROM stage_counts c WHERE c.site_id = s.id
                        AND round_id > (SELECT max(id) - {YIELD_ROUNDS} FROM rounds)) DESC, s.distance, s.id
            LIMIT %(limit)s""",
        crawlers=crawlers,
        bucket=bucket,
        max_distance=max_distance,
        limit=limit,
    )


def pending(db: Database, crawlers: int, bucket: int) -> Sequence[Row]:
    """The bucket's sites that wait for the detector."""
    sql = f"SELECT * FROM sites s WHERE pending AND {_IN_BUCKET} ORDER BY id"
    return db.rows(sql, crawlers=crawlers, bucket=bucket)


def note_activity(db: Database, rows: Sequence[Mapping[str, object]], *, crawled: bool) -> None:
    """What a batch did on each site: `probed` and `dry_pages` are increments; `down` and `catch_all` may be None."""
    db.execute(
        """UPDATE sites s SET probed = CASE WHEN s.probe_limit IS NULL THEN 0 ELSE s.probed + n.probed END,
                  dry_pages = s.dry_pages + n.dry_pages, down = coalesce(n.down, s.down),
                  catch_all = coalesce(n.catch_all, s.catch_all), pending = true,
                  crawled_at = CASE WHEN %(crawled)s THEN now() ELSE s.crawled_at END
           FROM json_populate_recordset(NULL::sites, %(rows)s) n WHERE s.id = n.id""",
        rows=as_json(rows),
        crawled=crawled,
    )


def update(db: Database, site_id: int, **columns: object) -> None:
    assignments = ", ".join(f"{name} = %({name})s" for name in columns)
    db.execute(f"UPDATE sites SET {assignments} WHERE id = %(id)s", id=site_id, **columns)


def probe_again(db: Database, site_ids: Collection[int]) -> Sequence[Row]:
    """Take the sites off the blacklist and give them a new probe. The caller adds their entry links."""
    db.execute("DELETE FROM blacklist WHERE site_id = ANY(%(ids)s)", ids=list(site_ids))
    return db.rows(
        """UPDATE sites SET verdict = 'probing', evidence = '', probed = 0, probe_limit = DEFAULT, dry_pages = 0
           WHERE id = ANY(%(ids)s) RETURNING id, name, distance, entry_url""",
        ids=list(site_ids),
    )


def merge(db: Database, site_id: int, into: int) -> None:
    """Make one site a second domain of another, with all that is known of it."""
    ids = {"old": site_id, "new": into}
    for table in ("links", "hosts", "alternates", "pages", "page_terms", "page_pairs", "sentence_pairs"):
        db.execute(f"UPDATE {table} SET site_id = %(new)s WHERE site_id = %(old)s", **ids)
    db.execute("UPDATE pages SET changed = true WHERE site_id = %(new)s", **ids)
    db.execute("UPDATE sites SET same_as = %(new)s, pending = false WHERE %(old)s IN (id, same_as)", **ids)
    db.execute(
        """UPDATE sites SET pending = true, distance = (SELECT min(distance) FROM sites WHERE id IN (%(old)s, %(new)s))
           WHERE id = %(new)s""",
        **ids,
    )


def twins_across_domains(db: Database) -> Sequence[Row]:
    """Pairs of site ids whose pages name each other as translations, the older site first."""
    return db.rows(
        """SELECT DISTINCT a.site_id, b.site_id FROM alternates a
           JOIN alternates b ON (b.link_id, b.twin_id) = (a.twin_id, a.link_id) AND a.site_id < b.site_id
           WHERE a.foreign_url IS NOT NULL AND b.foreign_url IS NOT NULL
             AND NOT EXISTS (SELECT FROM blacklist WHERE by_user AND site_id IN (a.site_id, b.site_id))
           ORDER BY 1, 2"""
    )


def have_passed(db: Database, site_ids: Sequence[int]) -> set[int]:
    """Those of the sites that need no probe: they passed one, or a person has decided."""
    sql = """SELECT id FROM sites s WHERE id = ANY(%(ids)s)
             AND (probe_limit IS NULL OR EXISTS (SELECT FROM blacklist WHERE site_id = s.id AND by_user))"""
    return set(db.column(sql, ids=list(site_ids)))


def by_verdict(db: Database, examples: int) -> Sequence[Row]:
    """For each verdict: how many `sites` have it, and some `examples`. A seed may be a directory, so comes last."""
    return db.rows(
        """SELECT verdict, count(*) AS sites,
                  (array_agg(name ORDER BY distance = 0, distance, id))[:%(examples)s] AS examples
           FROM sites WHERE same_as IS NULL GROUP BY 1
           ORDER BY array_position('{bilingual,blacklisted,unreachable,probing}', verdict)""",
        examples=examples,
    )


def any_pending(db: Database) -> bool:
    return bool(db.value("SELECT EXISTS (SELECT FROM sites WHERE pending)"))
