"""The newest version of each page whose text has changed, until it replaces the stored one or is withdrawn."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import NamedTuple

import zstandard

from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.store.database import Database, as_json, pack, unpack
from bicrawl_lib.store.pages import Body, Page


class Version(NamedTuple):
    id: int
    text_hash: int
    opted_out: bool
    other_language: bool  # than the stored page's
    judged: bool
    twins: list[int]  # the page's


class NewText(NamedTuple):
    page: Page
    body: Body
    language: str | None  # a quick guess
    by_host: bool  # its host opts out for it


_COLUMNS = ", ".join(field.name for field in fields(Page)[1:])
_THESE = "id = ANY(%(ids)s::bigint[])"


def set_aside(db: Database, read: Sequence[NewText], *, live: bool) -> set[int]:
    """Store as versions those that would replace a stored text, and return their ids. The others withdraw theirs.

    A page from an archive has no next visit, so it is set aside only where sentence pairs are at stake.
    """
    given, aside, back = {one.page.id: one for one in read}, [], []
    sql = f"""SELECT id, text_hash, crawled_at,
                     (unusable IS NULL OR vanished AND NOT opted_out) AND (%(live)s OR EXISTS (
                         SELECT FROM page_pairs WHERE p.id IN (src_id, tgt_id) AND NOT retired)),
                     hidden OR moved_to IS NOT NULL OR EXISTS (SELECT FROM page_versions WHERE id = p.id)
              FROM pages p WHERE {_THESE}"""
    for page_id, text_hash, crawled_at, good, doubted in db.rows(sql, ids=list(given), live=live) if given else ():
        one = given[page_id]
        if live or one.page.crawled_at > crawled_at:
            if good and one.page.text_hash != text_hash and not one.by_host:
                aside.append(one)
            elif doubted:
                back.append(page_id)
    if back:
        withdraw(db, back)
        db.execute(f"UPDATE pages SET hidden = false, moved_to = NULL WHERE {_THESE}", ids=back)
    ids = {one.page.id for one in aside}
    if aside:
        _add(db, aside)
        # A page may have been read twice, and a wall that came second takes back no opt-out.
        closed = [one.page.id for one in read if one.page.opted_out and one.page.id in ids]
        db.execute(f"UPDATE pages SET hidden = true WHERE {_THESE}", ids=closed)
    return ids


def _add(db: Database, versions: Sequence[NewText]) -> None:
    with db.driver.cursor() as cursor:
        cursor.executemany(
            """INSERT INTO page_versions AS old (id, site_id, page, language, headers, raw, content)
               VALUES (%s, %s, %s, %s, %s, %b, %b) ON CONFLICT (id) DO UPDATE
               SET page = excluded.page, language = excluded.language, headers = excluded.headers, raw = excluded.raw,
                   content = excluded.content, earlier = old.content, judged = false""",
            [
                (
                    page.id,
                    page.site_id,
                    as_json(page),
                    language,
                    as_json(dict(body.headers)),
                    zstandard.compress(body.raw, 1),
                    pack(body.content),
                )
                for page, body, language, _ in versions
            ],
        )


def withdraw(db: Database, ids: Collection[int]) -> None:
    """Delete these pages' versions. The sentence pairs that only they gave then leave."""
    if gone := db.column(f"DELETE FROM page_versions WHERE {_THESE} RETURNING id", ids=list(ids)):
        db.execute(
            """UPDATE page_pairs SET additions = NULL, mined = false WHERE additions IS NOT NULL
                 AND (src_id = ANY(%(ids)s::bigint[]) OR tgt_id = ANY(%(ids)s::bigint[]))""",
            ids=gone,
        )


def sites_with_new(db: Database, site_ids: Collection[int]) -> set[int]:
    sql = "SELECT DISTINCT site_id FROM page_versions WHERE site_id = ANY(%(ids)s) AND NOT judged"
    return set(db.column(sql, ids=list(site_ids)))


def of_site(db: Database, site_id: int) -> list[Version]:
    """Those that were judged before too: a wall that they showed may now have reached other pages."""
    return db.records(
        Version,
        """SELECT id, (page ->> 'text_hash')::bigint AS text_hash, (page ->> 'opted_out')::boolean AS opted_out,
                  coalesce(v.language <> p.language AND v.language <> ALL(holds), false) AS other_language, judged,
                  ARRAY(SELECT CASE p.id WHEN src_id THEN tgt_id ELSE src_id END FROM page_pairs
                        WHERE p.id IN (src_id, tgt_id) AND NOT retired) AS twins
           FROM page_versions v JOIN pages p USING (id) WHERE v.site_id = %(site)s ORDER BY id""",
        site=site_id,
    )


def contents(
    db: Database, ids: Collection[int], *, only_own: bool = False
) -> dict[int, tuple[Content, Content | None]]:
    """Each version's, and that of the one before it. With `only_own`, of those that have new text of their own."""
    sql = f"SELECT id, content, earlier FROM page_versions WHERE {_THESE} AND (own OR NOT %(only_own)s)"
    rows = db.driver.execute(sql, {"ids": list(ids), "only_own": only_own}, binary=True).fetchall()
    return {row[0]: (Content(**unpack(row[1])), row[2] and Content(**unpack(row[2]))) for row in rows}


def _blank_opted_out(db: Database, ids: Collection[int]) -> None:
    """Text that opts out was kept only to be compared."""
    sql = f"""UPDATE page_versions SET content = %(empty)s, earlier = NULL, own = false
              WHERE {_THESE} AND (page ->> 'opted_out')::boolean"""
    db.execute(sql, ids=list(ids), empty=pack(Content.of([])))


def accept(db: Database, ids: Collection[int]) -> None:
    """Have these versions replace their pages."""
    _blank_opted_out(db, ids)
    db.execute(
        f"""UPDATE pages p SET ({_COLUMNS}) = (SELECT {_COLUMNS} FROM json_populate_record(NULL::pages, v.page)),
                   changed = true, vanished = false, hidden = false, moved_to = NULL
            FROM page_versions v WHERE v.id = p.id AND v.{_THESE}""",
        ids=list(ids),
    )
    sql = "UPDATE page_bodies b SET (headers, raw, content) = (v.headers, v.raw, v.content) FROM page_versions v"
    db.execute(f"{sql} WHERE v.id = b.id AND v.{_THESE}", ids=list(ids))
    withdraw(db, ids)


def hold(db: Database, ids: Collection[int], with_own_text: Collection[int]) -> None:
    sql = f"UPDATE page_versions SET judged = true, own = id = ANY(%(own)s::bigint[]) WHERE {_THESE}"
    db.execute(sql, ids=list(ids), own=list(with_own_text))
    _blank_opted_out(db, ids)
