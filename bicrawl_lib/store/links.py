"""The link repository: each URL with its state and its crawl time. `link_queue` has the order in which they are due."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from bicrawl_lib.store.database import Database, as_json


class Priority(IntEnum):
    """Lowest first. The gap between two is how many places in a folder the first is ahead."""

    URGENT = 0  # a seed, a redirect's target, or the likely twin of a stored page
    LISTING = 1  # fetched before, and where new links turn up
    PROMISING = 100  # its text is in the rarer language, or speaks of translations
    NEW = 200
    REVISIT = 1_000_000
    FOREIGN = 2_000_000  # in a third language, or found on a page that is


Doubt = Literal["changed", "opted out", "missing", "redirects", "moved"]
State = Literal["new", "fetched", "redirected", "skipped", "failed", "gone"]


@dataclass(slots=True)
class Link:
    id: int
    site_id: int
    url: str
    language: str | None
    priority: int
    folder: int
    twin_key: int
    found_on: int | None = None
    seed: bool = False
    sitemap: bool = False
    place: int = 0
    # The rest is what its visits have shown.
    state: State = "new"
    reason: str | None = None
    redirect_to: int | None = None
    revisit_hours: float | None = None
    failures: int = 0
    misses: int = 0
    retry: bool = False
    doubt: Doubt | None = None
    doubted_since: datetime | None = None
    barred: bool = False
    etag: str | None = None
    last_modified: str | None = None

    @property
    def has_given(self) -> bool:
        """Whether its last answer that was believed was a page or a sitemap."""
        return self.state == "fetched" or (self.state == "failed" and self.revisit_hours is not None)

    @property
    def guessed_sitemap(self) -> bool:
        return self.sitemap and self.found_on is None


class Visit(NamedTuple):
    link: Link
    hours: float  # until it is due again


class Renamed(NamedTuple):
    """What a URL says under the present languages."""

    id: int
    language: str | None
    folder: int
    twin_key: int


class Pruned(NamedTuple):
    site_id: int
    links: int


_FIELDS = [field.name for field in fields(Link)]
_KNOWN_AT_FIRST = _FIELDS[: _FIELDS.index("state")]
_NEW = ", ".join(_KNOWN_AT_FIRST)
_GIVEN = "json_populate_recordset(NULL::links, %(rows)s) n"
COLUMNS = ", ".join(_FIELDS)
# In hours. Under a day, so that a link crawled late one night is due early the next.
NEXT_NIGHT = 20.0
# Spelling out every priority lets the index find a site's due links.
IS_DUE = f"priority IN ({', '.join(map(str, Priority))}) AND due_at <= now()"
_HURRY = f"UPDATE links SET priority = {Priority.URGENT}, place = 0, due_at = now()"
_WAITING = f"state = 'new' AND priority > {Priority.URGENT} AND failures = 0 AND NOT retry"


def _rows(links: Iterable[Link]) -> str:
    # In one order, or concurrent batches deadlock.
    by_id = {link.id: link for link in links}
    return as_json([by_id[link_id] for link_id in sorted(by_id)])


def select(db: Database, sql: str, **parameters: object) -> list[Link]:
    """The rows of a statement that gives COLUMNS."""
    return [Link(*row) for row in db.driver.execute(sql.encode(), parameters, binary=True).fetchall()]


def by_id(db: Database, ids: Collection[int]) -> dict[int, Link]:
    found = select(db, f"SELECT {COLUMNS} FROM links WHERE id = ANY(%(ids)s::bigint[])", ids=list(ids))
    return {link.id: link for link in found}


def add(db: Database, links: Collection[Link]) -> set[int]:
    """Returns the ids of those that were not there yet."""
    sql = f"INSERT INTO links ({_NEW}) SELECT {_NEW} FROM {_GIVEN} ON CONFLICT DO NOTHING RETURNING id"
    return set(db.column(sql, rows=_rows(links))) if links else set()


def add_seeds(db: Database, links: Collection[Link]) -> set[int]:
    """Make these links seeds. Returns the ids of those that were none yet."""
    rows = _rows(links)
    sql = f"SELECT n.id FROM {_GIVEN} WHERE NOT EXISTS (SELECT FROM links l WHERE l.id = n.id AND l.seed)"
    seeded = set(db.column(sql, rows=rows))
    db.execute(
        f"""INSERT INTO links AS old ({_NEW}) SELECT {_NEW} FROM {_GIVEN}
            ON CONFLICT (id) DO UPDATE
            SET seed = true, found_on = excluded.found_on, priority = excluded.priority, place = 0, due_at = now(),
                etag = NULL, last_modified = NULL,
                url = CASE old.state WHEN 'fetched' THEN old.url ELSE excluded.url END
            WHERE NOT old.seed OR (excluded.found_on IS NULL
                                   AND (old.found_on IS NOT NULL OR old.state NOT IN ('fetched', 'redirected')))""",
        rows=rows,
    )
    return seeded


def note_seeding(db: Database) -> None:
    db.execute("UPDATE home SET seeded_at = now()")


def disinherit(db: Database, seed_id: int, heirs: Collection[int]) -> list[int]:
    """What a seed redirected to before is an ordinary link again, with its own heirs. Returns their sites' ids."""
    return db.column(
        """WITH RECURSIVE former AS (
               SELECT id FROM links WHERE seed AND found_on = %(seed)s AND id <> ALL(%(heirs)s::bigint[])
               UNION SELECT l.id FROM links l JOIN former ON l.found_on = former.id WHERE l.seed)
           UPDATE links SET seed = false WHERE id IN (TABLE former) AND id <> ALL(%(kept)s::bigint[])
           RETURNING site_id""",
        seed=seed_id,
        heirs=list(heirs),
        kept=[seed_id, *heirs],
    )


def seed_urls(db: Database) -> list[str]:
    """The seeds that a person gave, without those that they redirect to."""
    return db.column("SELECT url FROM links WHERE seed AND found_on IS NULL")


def respell(db: Database, links: Collection[Link]) -> None:
    """Give a link that has never been fetched another chance under a new spelling, such as with www."""
    if links:
        db.execute(
            f"""UPDATE links l SET url = n.url FROM {_GIVEN}
                WHERE l.id = n.id AND (l.failures > 0 OR l.retry) AND l.revisit_hours IS NULL AND l.url <> n.url""",
            rows=_rows(links),
        )


def record(db: Database, visits: Sequence[Visit]) -> None:
    """Save what became of each link."""
    if latest := {visit.link.id: visit for visit in visits}:
        outcome = ("url", "priority", *_FIELDS[len(_KNOWN_AT_FIRST) :])
        db.execute(
            f"""UPDATE links l SET {", ".join(f"{name} = (n.link).{name}" for name in outcome)}, place = 0,
                       crawled_at = now(), due_at = now() + n.hours * interval '1 hour'
                FROM json_to_recordset(%(rows)s) AS n(link links, hours float) WHERE l.id = (n.link).id""",
            rows=as_json([visit._asdict() for visit in latest.values()]),
        )


def hurry(db: Database, ids: Collection[int]) -> list[Link]:
    """Put these links first, if they have never been fetched. Returns those that it moved."""
    sql = f"{_HURRY} WHERE id = ANY(%(ids)s::bigint[]) AND {_WAITING} RETURNING {COLUMNS}"
    return select(db, sql, ids=list(set(ids))) if ids else []


def hurry_twins(db: Database, site_id: int, twin_keys: Sequence[int], languages: Sequence[str]) -> list[Link]:
    """Put first the unfetched links that are probably translations of stored pages. Returns those that it moved."""
    sql = f"""{_HURRY} WHERE twin_key = ANY(%(keys)s::bigint[]) AND {_WAITING} AND site_id = %(site)s
                         AND coalesce(language = ANY(%(languages)s), true) RETURNING {COLUMNS}"""
    return select(db, sql, site=site_id, keys=list(twin_keys), languages=list(languages)) if twin_keys else []


def put_off_site(db: Database, site_id: int, hours: float, reason: str, *, retry: bool = False) -> int:
    return put_off(db, site_id, hours, reason, "true", retry=retry)


def put_off(db: Database, site_id: int, hours: float, reason: str, where: str, *, retry: bool, **values: object) -> int:
    """Postpone some of a site's due links. With `retry`, the next run tries them however soon it comes."""
    return db.execute(
        f"""UPDATE links SET due_at = now() + %(hours)s * interval '1 hour', reason = %(reason)s, retry = %(retry)s
            WHERE site_id = %(site)s AND {IS_DUE} AND {where}""",
        site=site_id,
        hours=hours,
        reason=reason,
        retry=retry,
        **values,
    )


def prune_dead(db: Database) -> list[Pruned]:
    """Delete the links that are gone; their pages stay, marked as vanished."""
    return db.records(
        Pruned,
        """WITH dead AS (DELETE FROM links WHERE failures > 0 AND state = 'gone' AND NOT seed
                         RETURNING id, site_id),
                marked AS (UPDATE pages SET vanished = true WHERE id IN (SELECT id FROM dead))
           SELECT site_id, count(*) AS links FROM dead GROUP BY 1""",
    )


def prune_sites(db: Database, site_ids: Collection[int]) -> list[Pruned]:
    """Delete the links of these sites and of those that a person has banned, except seeds."""
    return db.records(
        Pruned,
        """WITH pruned AS (DELETE FROM links WHERE NOT seed AND site_id = ANY(
                               %(sites)s::integer[] || ARRAY(SELECT site_id FROM decisions WHERE banned))
                           RETURNING site_id)
           SELECT site_id, count(*) AS links FROM pruned GROUP BY 1""",
        sites=list(site_ids),
    )


def naming(db: Database) -> str | None:
    return db.value("SELECT naming FROM home")  # type: ignore[no-any-return]


def all_urls(db: Database) -> Iterator[list[tuple[Any, ...]]]:
    """Batches of (id, URL), of links and of the pages that have outlived theirs."""
    sql = """SELECT id, url FROM links WHERE NOT sitemap
             UNION ALL SELECT id, url FROM pages p WHERE NOT EXISTS (SELECT FROM links WHERE id = p.id)"""
    return db.batches(sql, 20_000)


def rename(db: Database, renamed: Sequence[Renamed], wanted: Sequence[str]) -> None:
    """A link that is expected in a third language stays in that language's folder."""
    rows = as_json([row._asdict() for row in renamed])
    folder = "CASE WHEN n.language IS NULL AND l.language <> ALL(%(wanted)s) THEN l.folder ELSE n.folder END"
    for table, columns, values in (
        ("links", "l.language, l.folder, l.twin_key", f"coalesce(n.language, l.language), {folder}, n.twin_key"),
        ("pages", "l.folder, l.twin_key", f"{folder}, n.twin_key"),
    ):
        db.execute(
            f"""UPDATE {table} l SET ({columns.replace("l.", "")}) = ({values}) FROM {_GIVEN}
                WHERE l.id = n.id AND ({columns}) IS DISTINCT FROM ({values})""",
            rows=rows,
            wanted=list(wanted),
        )


def finish_renaming(db: Database, naming: str, wanted: Sequence[str]) -> None:
    """Make due the links that were put off as a third language, and may now be in a wanted one."""
    db.execute(
        f"""UPDATE links SET priority = {Priority.NEW}, due_at = now(), reason = NULL
            WHERE state = 'new' AND (priority = {Priority.FOREIGN} OR due_at > now() + interval '1 day')
              AND coalesce(language = ANY(%(wanted)s), true)""",
        wanted=list(wanted),
    )
    db.execute("UPDATE home SET naming = %(naming)s", naming=naming)


def filter_rules(db: Database) -> str | None:
    return db.value("SELECT filter_rules FROM home")  # type: ignore[no-any-return]


def set_filter_rules(db: Database, rules: str) -> None:
    db.execute("UPDATE home SET filter_rules = %(rules)s", rules=rules)


def scan(db: Database, site_id: int | None) -> Iterator[list[tuple[Any, ...]]]:
    """Batches of (id, URL): the links of one site or of all, except seeds and sitemaps."""
    sql = "SELECT id, url FROM links WHERE NOT seed AND NOT sitemap"
    return db.batches(f"{sql} AND site_id = %(site)s" if site_id else sql, 20_000, site=site_id)


def containing(db: Database, site_id: int, text: str) -> list[Link]:
    """The site's links whose URL holds the text, except seeds and sitemaps."""
    sql = f"""SELECT {COLUMNS} FROM links
              WHERE site_id = %(site)s AND strpos(url, %(text)s) > 0 AND NOT seed AND NOT sitemap"""
    return select(db, sql, site=site_id, text=text)


def delete(db: Database, ids: Sequence[int]) -> list[int]:
    """Returns each link's site id."""
    return db.column("DELETE FROM links WHERE id = ANY(%(ids)s::bigint[]) RETURNING site_id", ids=ids) if ids else []


class Backlog(NamedTuple):
    """The due links of the sites that passed their probe."""

    due: int
    largest: int  # on any one site


def backlog(db: Database) -> Backlog:
    [found] = db.records(
        Backlog,
        f"""SELECT coalesce(sum(n), 0)::bigint AS due, coalesce(max(n), 0) AS largest FROM site_records s, LATERAL (
                SELECT count(*) AS n FROM links WHERE site_id = s.id AND {IS_DUE}) l
            WHERE (passed OR decision = 'crawl') AND NOT banned AND NOT down""",
    )
    return found
