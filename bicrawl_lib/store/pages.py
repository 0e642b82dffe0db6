"""The page store: raw bytes and text."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any, NamedTuple

import orjson
import zstandard

from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.store.database import Database, as_json, pack, unpack


@dataclass(slots=True)
class Page:
    id: int
    site_id: int
    url: str
    folder: int
    twin_key: int
    crawled_at: datetime
    text_hash: int
    size: int
    title: str
    published: date | None
    licence: str | None
    machine_translated: str | None
    plug_in: str | None
    unusable: str | None
    opted_out: bool
    shell: bool
    offered: int
    memory: str | None = None
    scans: int | None = None


@dataclass(slots=True)
class Body:
    headers: Mapping[str, str]
    raw: bytes
    content: object


class Glimpse(NamedTuple):
    id: int
    url: str
    text_hash: int
    opted_out: bool


class Raw(NamedTuple):
    id: int
    url: str
    crawled_at: datetime
    headers: dict[str, str]
    body: bytes


# What a site is like is told by this many of its pages, the latest found. So a huge site costs a round no more.
LATEST = 10_000
_GLIMPSE = ", ".join(Glimpse._fields)
_COLUMNS = [field.name for field in fields(Page)]


def latest(site: str, most: int = LATEST) -> str:
    """A subquery of the latest pages of the site whose id this SQL gives."""
    return f"(SELECT * FROM pages WHERE site_id = {site} ORDER BY found_at DESC LIMIT {most})"


def save(db: Database, pages: Sequence[tuple[Page, Body]], *, force: bool, live: bool) -> dict[int, bool]:
    """Store the pages whose text is new or has changed. Returns their ids, each with whether it is new.

    Unless they are `live` from the web, those that are older than the stored ones are passed over.
    """
    given = {page.id: (page, body) for page, body in pages}
    if not given:
        return {}
    changed = db.rows(
        f"""INSERT INTO pages AS old ({", ".join(_COLUMNS)}, was_open)
            SELECT {", ".join(_COLUMNS)}, NOT opted_out FROM json_populate_recordset(NULL::pages, %(rows)s)
            ON CONFLICT (id) DO UPDATE
            SET {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS[1:])}, changed = true,
                vanished = old.vanished AND %(force)s, was_open = old.was_open OR excluded.was_open
            WHERE %(force)s OR (%(live)s OR excluded.crawled_at > old.crawled_at) AND (old.vanished OR
                (old.text_hash, old.url, old.unusable, old.licence, old.machine_translated) IS DISTINCT FROM
                (excluded.text_hash, excluded.url, excluded.unusable, excluded.licence, excluded.machine_translated))
            RETURNING id, found_at = now()""",
        rows=as_json([page for page, _ in given.values()]),
        force=force,
        live=live,
    )
    compress = zstandard.ZstdCompressor(1).compress
    rows = (
        (page.id, as_json(dict(b.headers)), compress(b.raw), pack(Content.of([]) if page.opted_out else b.content))
        for page, b in (given[page_id] for page_id, _ in changed)
    )
    db.replace("page_bodies", ("bigint", "text", "bytea", "bytea"), rows)
    return {row[0]: row[1] for row in changed}


def note_redirects(db: Database, ids: Sequence[int]) -> None:
    """These links redirect. Once that is believed, their pages have vanished, and their successors get another look.

    A page that has vanished, or is hidden, keeps its successor: a later redirect may be a wall's.
    """
    if ids:
        db.execute(
            """WITH moved AS (
                   UPDATE pages p SET vanished = vanished OR state = 'redirected',
                                      moved_to = coalesce(CASE WHEN hidden THEN moved_to END, redirect_to)
                   FROM links l WHERE l.id = p.id AND l.id = ANY(%(ids)s::bigint[])
                     AND (NOT vanished OR moved_to IS NULL)
                   RETURNING moved_to, vanished, p.site_id)
               UPDATE pages SET changed = true
               WHERE (id, site_id) IN (SELECT moved_to, site_id FROM moved WHERE vanished)
                 AND id <> ALL(%(ids)s::bigint[])""",
            ids=list(ids),
        )


def unseen(db: Database, site_id: int) -> list[int]:
    """The site's pages that the detector has never looked at."""
    return db.column("SELECT id FROM pages WHERE site_id = %(site)s AND changed AND length IS NULL", site=site_id)


def drop_unseen(db: Database, ids: Collection[int]) -> list[int]:
    """Delete those of these pages that the detector has never looked at, so that nothing rests on them."""
    return db.column(
        """WITH dropped AS (DELETE FROM pages WHERE id = ANY(%(ids)s::bigint[]) AND length IS NULL RETURNING id),
                versions AS (DELETE FROM page_versions WHERE id IN (TABLE dropped))
           DELETE FROM page_bodies WHERE id IN (TABLE dropped) RETURNING id""",
        ids=list(ids),
    )


def empty(db: Database, reasons: Mapping[int, str], *, opted_out: bool) -> None:
    """Delete the text of these pages, by id. The detector retires their pairs, or erases them if they opt out."""
    db.execute(
        """WITH out AS (UPDATE pages p SET opted_out = opted_out OR %(out)s, hidden = false, unusable = n.reason,
                                           title = '', size = 0, changed = true
                        FROM unnest(%(ids)s::bigint[], %(reasons)s::text[]) n(id, reason) WHERE p.id = n.id
                        RETURNING p.id, site_id),
                bodies AS (UPDATE page_bodies SET raw = %(raw)s, content = %(content)s
                           WHERE id IN (SELECT id FROM out)),
                versions AS (DELETE FROM page_versions WHERE id IN (SELECT id FROM out))
           UPDATE sites SET pending = true WHERE id IN (SELECT site_id FROM out)""",
        ids=list(reasons),
        reasons=list(reasons.values()),
        out=opted_out,
        raw=zstandard.compress(b""),
        content=pack(Content.of([])),
    )


def glimpse(db: Database, ids: Collection[int]) -> list[Glimpse]:
    """Those of these pages that are stored, and have not vanished."""
    sql = f"SELECT {_GLIMPSE} FROM pages WHERE id = ANY(%(ids)s::bigint[]) AND NOT vanished"
    return db.records(Glimpse, sql, ids=list(ids))


def of_server(db: Database, site_id: int, server: str) -> Iterator[list[Glimpse]]:
    sql = f"SELECT {_GLIMPSE} FROM pages WHERE site_id = %(site)s AND server_of(url) = %(server)s"
    return ([Glimpse(*row) for row in batch] for batch in db.batches(sql, 20_000, site=site_id, server=server))


def recent(db: Database, site_id: int, most: int = LATEST) -> list[Glimpse]:
    """The site's latest pages, in the order in which they were found."""
    sql = f"SELECT {_GLIMPSE} FROM {latest('%(site)s', most)} p WHERE NOT vanished ORDER BY found_at, length(url), id"
    return db.records(Glimpse, sql, site=site_id)


def raw(db: Database, site_id: int) -> Iterator[Raw]:
    """A site's pages as they were fetched, in flat memory. One that opted out has none."""
    return raw_of(db, db.column("SELECT id FROM pages WHERE site_id = %(site)s ORDER BY url", site=site_id))


def raw_of(db: Database, ids: Sequence[int]) -> Iterator[Raw]:
    sql = """SELECT id, url, crawled_at, headers, raw FROM pages JOIN page_bodies USING (id)
             WHERE id = ANY(%(ids)s::bigint[]) ORDER BY array_position(%(ids)s::bigint[], id)"""
    for at in range(0, len(ids), 50):
        for page_id, url, when, headers, blob in db.driver.execute(sql, {"ids": ids[at : at + 50]}, binary=True):
            if body := zstandard.decompress(blob):
                yield Raw(page_id, url, when, orjson.loads(headers), body)


def contents(db: Database, ids: Collection[int]) -> Iterator[tuple[int, Any]]:
    sql = "SELECT id, content FROM page_bodies WHERE id = ANY(%(ids)s::bigint[])"
    for page_id, blob in db.driver.execute(sql, {"ids": list(ids)}, binary=True).fetchall():
        yield page_id, unpack(blob)


def any_stored(db: Database) -> bool:
    return bool(db.value("SELECT EXISTS (TABLE pages)"))


def mark_vanished(db: Database, ids: Sequence[int]) -> None:
    db.execute("UPDATE pages SET vanished = true WHERE id = ANY(%(ids)s::bigint[]) AND NOT vanished", ids=list(ids))
