"""Sites, and where their crawl stands."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal, NamedTuple

from bicrawl_lib.store.database import Database, as_json
from bicrawl_lib.store.links import IS_DUE

# A site's yield is that of the latest rounds: a week or more of nights.
YIELD_ROUNDS = 250

Decision = Literal["crawl", "blacklist", "forget"]


@dataclass(frozen=True, slots=True)
class Site:
    """A row of the view site_records."""

    id: int
    name: str
    distance: int | None  # None where no link leads: an archive or a person named it
    entry_url: str
    found_on: str | None
    moved_to: str | None
    probed: int
    probe_limit: int
    dry_pages: int
    down: bool
    crawled_at: datetime | None
    machine_translated: str | None
    catch_all: int | None
    decision: Decision | None
    banned: bool  # by a person
    passed: bool  # for any pair
    listed: bool  # on the detector's blacklist
    to_seek: list[str] | None
    sought: list[str] | None
    answers_any: bool
    source: bool  # its pages are a user's own files

    @property
    def probing(self) -> bool:
        """Whether it gets only a probe's requests."""
        return not (self.passed or self.source) and self.decision != "crawl"

    @property
    def blacklisted(self) -> bool:
        return self.banned or (self.listed and self.decision is None)


class NewSite(NamedTuple):
    name: str
    hash: int
    distance: int | None
    entry_url: str
    found_on: str | None = None


@dataclass(slots=True)
class Activity:
    """What a batch did on one site."""

    id: int
    probed: int = 0  # further requests
    dry_pages: int = 0  # further new pages
    down: bool | None = None  # None where the batch doesn't tell


@dataclass(slots=True)
class Judged:
    """What a site's verdicts leave of its crawl's state."""

    id: int
    probed: int
    probe_limit: int
    to_seek: list[str] | None
    needs_rendering: bool
    machine_translated: str | None
    pending: bool


class Added(NamedTuple):
    sites: dict[str, Site]  # by name
    new: set[str]


_SITES = f"SELECT {', '.join(f's.{field.name}' for field in fields(Site))} FROM site_records s"
# Whether site s has a link that a crawler would take now. Of a listed site, only seed pages are refreshed.
_DUE = f"""
    s.same_as IS NULL AND s.distance <= %(max_distance)s AND NOT s.banned
    AND CASE WHEN s.listed AND s.decision IS NULL
        THEN EXISTS (SELECT FROM links l WHERE l.site_id = s.id AND l.seed AND l.due_at <= now())
        ELSE s.to_seek IS NOT NULL
             OR (SELECT true FROM links l WHERE l.site_id = s.id AND {IS_DUE} ORDER BY priority LIMIT 1) END"""
_UNDIGESTED = "s.pending OR s.id IN (SELECT site_id FROM page_pairs WHERE NOT mined)"
_IN_BUCKET = "mod(s.hash, %(crawlers)s) = %(bucket)s"


def add(db: Database, found: Iterable[NewSite]) -> Added:
    """Make sure that these sites exist, each at the shortest distance known."""
    nearest: dict[str, NewSite] = {}
    for site in sorted(found, key=lambda site: (site.distance is None, site.distance)):
        nearest.setdefault(site.name, site)
    rows = as_json([nearest[name]._asdict() for name in sorted(nearest)])
    given = "json_populate_recordset(NULL::sites, %(rows)s) n"
    db.execute(
        f"""UPDATE sites s SET distance = n.distance, entry_url = n.entry_url, found_on = n.found_on
            FROM {given}
            WHERE s.name = n.name AND NOT s.source AND coalesce(n.distance < s.distance, n.distance IS NOT NULL)""",
        rows=rows,
    )
    new = db.column(
        f"""INSERT INTO sites (name, hash, distance, entry_url, found_on)
            SELECT name, hash, distance, entry_url, found_on FROM {given}
            WHERE NOT EXISTS (SELECT FROM sites s WHERE s.name = n.name) ON CONFLICT DO NOTHING RETURNING name""",
        rows=rows,
    )
    known = db.records(Site, f"{_SITES} WHERE name = ANY(%(names)s)", names=list(nearest))
    return Added({site.name: site for site in known}, set(new))


def rank(db: Database, site_ids: Sequence[int]) -> list[int]:
    """Have these sites probed in this order, after those that were ranked before. Returns those that were not."""
    return db.column(
        """UPDATE sites s SET seed_rank = n.place + (SELECT coalesce(max(seed_rank), 0) FROM sites)
           FROM unnest(%(ids)s::integer[]) WITH ORDINALITY n(id, place) WHERE s.id = n.id AND seed_rank IS NULL
           RETURNING s.id""",
        ids=list(site_ids),
    )


def get(db: Database, site_ids: Collection[int]) -> list[Site]:
    return db.records(Site, f"{_SITES} WHERE id = ANY(%(ids)s) ORDER BY id", ids=list(site_ids))


def named(db: Database, name: str) -> Site | None:
    """The site that a registered domain belongs to."""
    sql = f"{_SITES} WHERE id = (SELECT coalesce(same_as, id) FROM sites WHERE name = %(name)s)"
    return db.record(Site, sql, name=name)


def moved_to(db: Database, name: str) -> list[Site]:
    """The sites that have moved to this one, directly or by way of others."""
    return db.records(
        Site,
        f"""WITH RECURSIVE earlier AS (SELECT %(name)s::text AS name
                                       UNION SELECT s.name FROM sites s JOIN earlier e ON s.moved_to = e.name)
            {_SITES} WHERE name IN (TABLE earlier) AND name <> %(name)s AND same_as IS NULL ORDER BY name""",
        name=name,
    )


def with_pages(db: Database, crawlers: int, bucket: int) -> list[Site]:
    sql = f"{_SITES} WHERE {_IN_BUCKET} AND EXISTS (SELECT FROM pages WHERE site_id = s.id) ORDER BY id"
    return db.records(Site, sql, crawlers=crawlers, bucket=bucket)


def aliases(db: Database) -> dict[str, str]:
    """For each second domain, the name of its site."""
    return {row[0]: row[1] for row in db.rows("SELECT a.name, s.name FROM sites a JOIN sites s ON s.id = a.same_as")}


def busy_buckets(db: Database, crawlers: int, max_distance: int) -> list[int]:
    """The buckets with anything to crawl, detect or mine."""
    return db.column(
        f"""SELECT bucket FROM generate_series(0, %(crawlers)s - 1) bucket WHERE EXISTS (
                SELECT FROM site_records s WHERE mod(s.hash, %(crawlers)s) = bucket AND (
                    {_UNDIGESTED} OR ({_DUE})))
            ORDER BY 1""",
        crawlers=crawlers,
        max_distance=max_distance,
    )


def parts_to_digest(db: Database, parts: int, among: Iterable[int]) -> dict[int, int]:
    """Which of these remainders of hash % parts have sites that wait for detecting or mining; with their new text."""
    sql = f"""SELECT mod(hash, %(n)s), coalesce(sum((SELECT sum(size) FROM pages WHERE site_id = s.id AND changed)), 0)
              FROM sites s WHERE ({_UNDIGESTED}) AND mod(hash, %(n)s) = ANY(%(among)s) GROUP BY 1"""
    return {part: int(size) for part, size in db.rows(sql, n=parts, among=list(among))}


def due(db: Database, crawlers: int, bucket: int, max_distance: int, limit: int) -> list[Site]:
    """The bucket's sites with due links. Those that give most sentence pairs for a request come first.

    A probe counts as giving one, so that it is finished before the next seed's is begun.
    """
    return db.records(
        Site,
        f"""{_SITES} WHERE {_IN_BUCKET} AND {_DUE}
            ORDER BY CASE WHEN NOT (passed OR down OR listed) THEN 1 ELSE
                     (SELECT (1.0 + coalesce(sum(count) FILTER (WHERE stage = 'mine' AND outcome = 'added'), 0))
                             / (1 + coalesce(sum(count) FILTER (WHERE stage = 'crawl'), 0))
                      FROM stage_counts c WHERE c.site_id = s.id
                        AND round_id > (SELECT max(id) - {YIELD_ROUNDS} FROM rounds)) END DESC,
                     s.distance, seed_rank, s.id
            LIMIT %(limit)s""",
        crawlers=crawlers,
        bucket=bucket,
        max_distance=max_distance,
        limit=limit,
    )


def pending(db: Database, crawlers: int, bucket: int) -> list[Site]:
    """The bucket's sites that wait for the detector."""
    return db.records(Site, f"{_SITES} WHERE pending AND {_IN_BUCKET} ORDER BY id", crawlers=crawlers, bucket=bucket)


def any_pending(db: Database) -> bool:
    return bool(db.value("SELECT EXISTS (SELECT FROM sites WHERE pending)"))


def boilerplate(db: Database, site_id: int) -> set[int]:
    return set(db.value("SELECT boilerplate FROM sites WHERE id = %(id)s", id=site_id))


def note_activity(db: Database, rows: Sequence[Activity], *, crawled: bool) -> None:
    db.execute(
        """UPDATE sites s SET probed = least(s.probed + n.probed, 1000000),
                  dry_pages = s.dry_pages + n.dry_pages, down = coalesce(n.down, s.down), pending = true,
                  crawled_at = CASE WHEN %(crawled)s THEN now() ELSE s.crawled_at END
           FROM json_populate_recordset(NULL::sites, %(rows)s) n WHERE s.id = n.id""",
        rows=as_json(rows),
        crawled=crawled,
    )


def lock(db: Database, site_ids: Collection[int]) -> None:
    """Until the transaction ends. Seeding changes a site and then its links, so others must keep to that order."""
    db.execute("SELECT FROM sites WHERE id = ANY(%(ids)s) ORDER BY id FOR NO KEY UPDATE", ids=list(site_ids))


def note_judged(db: Database, rows: Sequence[Judged]) -> None:
    assignments = ", ".join(f"{field.name} = n.{field.name}" for field in fields(Judged)[1:])
    sql = f"UPDATE sites s SET {assignments} FROM json_populate_recordset(NULL::sites, %(rows)s) n WHERE s.id = n.id"
    db.execute(sql, rows=as_json(rows))


def update(db: Database, site_id: int, **columns: object) -> None:
    assignments = ", ".join(f"{name} = %({name})s" for name in columns)
    db.execute(f"UPDATE sites SET {assignments} WHERE id = %(id)s", id=site_id, **columns)


def state_licences(db: Database, licences: Mapping[str, str]) -> None:
    """Make these the only ones. Each is under a domain, or under a source's name in any case."""
    db.execute(
        """WITH stated AS (
               SELECT DISTINCT ON (1) coalesce(same_as, id) AS id, given.value
               FROM (SELECT id, same_as, lower(name) AS name FROM sites WHERE source
                     UNION SELECT id, same_as, name FROM sites WHERE name = ANY(%(names)s::text[])) s
               JOIN json_each_text(%(licences)s::json) given ON lower(given.key) = s.name
               ORDER BY 1, same_as NULLS FIRST, value)
           UPDATE sites s SET licence = value
           FROM stated FULL JOIN (SELECT id FROM sites WHERE licence IS NOT NULL) before USING (id)
           WHERE s.id = coalesce(stated.id, before.id) AND s.licence IS DISTINCT FROM value""",
        names=list(licences),
        licences=as_json(licences),
    )


def leave_seeds(db: Database, site_ids: Collection[int]) -> None:
    """Those that only a seed's redirect had put among the seeds' sites are now one step away."""
    db.execute(
        """UPDATE sites s SET distance = 1 WHERE id = ANY(%(ids)s) AND distance = 0 AND found_on IS NOT NULL
             AND NOT EXISTS (SELECT FROM links WHERE site_id = s.id AND seed)""",
        ids=list(site_ids),
    )


def idle_parameters(db: Database) -> dict[str, list[str]]:
    """By site."""
    return {row[0]: row[1] for row in db.rows("SELECT name, idle_parameters FROM sites WHERE idle_parameters <> '{}'")}


def reset_last_look(db: Database, site_ids: Collection[int]) -> None:
    db.execute("UPDATE sites SET to_seek = NULL, sought = NULL WHERE id = ANY(%(ids)s)", ids=list(site_ids))


def reset_probes(db: Database, site_ids: Collection[int]) -> None:
    sql = "UPDATE sites SET probed = 0, probe_limit = DEFAULT, dry_pages = 0 WHERE id = ANY(%(ids)s)"
    db.execute(sql, ids=list(site_ids))


def merge(db: Database, site_id: int, into: int) -> None:
    """Make one site a second domain of another, with all that is known of it."""
    ids = {"old": site_id, "new": into}
    db.execute("DELETE FROM page_marks WHERE site_id = %(old)s", **ids)
    db.execute("UPDATE page_misses SET marked = false WHERE site_id = %(old)s", **ids)
    db.execute("DELETE FROM bugs WHERE site_id = %(old)s", **ids)
    of_pages = ("pages", "page_versions", "page_terms", "page_misses", "page_pairs")
    for table in ("links", "hosts", "alternates", *of_pages, "sentence_pairs"):
        db.execute(f"UPDATE {table} SET site_id = %(new)s WHERE site_id = %(old)s", **ids)
    db.execute(
        """WITH moved AS (DELETE FROM verdicts WHERE site_id = %(old)s RETURNING *)
           INSERT INTO verdicts (site_id, pair, verdict, evidence, passed)
           SELECT %(new)s, pair, verdict, evidence, true FROM moved WHERE passed
           ON CONFLICT (site_id, pair) DO UPDATE SET passed = true""",
        **ids,
    )
    db.execute("UPDATE pages SET changed = true WHERE site_id = %(new)s", **ids)
    db.execute(
        """UPDATE sites s SET moved_to = nullif(new.name, s.name) FROM sites old, sites new
           WHERE old.id = %(old)s AND new.id = %(new)s AND s.moved_to = old.name""",
        **ids,
    )
    db.execute("UPDATE sites SET same_as = %(new)s, pending = false WHERE %(old)s IN (id, same_as)", **ids)
    db.execute(
        """UPDATE sites SET pending = true, distance = (SELECT min(distance) FROM sites WHERE id IN (%(old)s, %(new)s))
           WHERE id = %(new)s""",
        **ids,
    )


def twins_across_domains(db: Database) -> list[tuple[int, int]]:
    """Pairs of site ids whose pages name each other as translations, the older site first."""
    rows = db.rows(
        """SELECT DISTINCT a.site_id, b.site_id FROM alternates a
           JOIN alternates b ON (b.link_id, b.twin_id) = (a.twin_id, a.link_id) AND a.site_id < b.site_id
           WHERE a.foreign_url IS NOT NULL AND b.foreign_url IS NOT NULL
             AND NOT EXISTS (SELECT FROM decisions WHERE banned AND site_id IN (a.site_id, b.site_id))
           ORDER BY 1, 2"""
    )
    return [(first, second) for first, second in rows]


def analyze(db: Database) -> None:
    """Every read of text joins this table. Without statistics the planner takes it for one row, and starts from it."""
    db.execute("ANALYZE (SKIP_LOCKED) sites")
