"""Mends the times that a run stored while the clock was ahead."""

from bicrawl_lib.store.database import Database

# What has happened, by table. None of it can lie in the future.
_PAST = {
    "rounds": ("started_at", "closed_at"),
    "home": ("seeded_at",),
    "sites": ("found_at", "crawled_at"),
    "links": ("crawled_at", "doubted_since"),
    "pages": ("found_at", "crawled_at"),
    "page_pairs": ("paired_at",),
    "sentence_sources": ("added_at", "changed_at"),
    "forgotten_pairs": ("forgotten_at",),
    "blacklist": ("added_at", "pruned_at"),
    "decisions": ("decided_at",),
}


def was_ahead(db: Database) -> bool:
    sql = "SELECT greatest(max(started_at), max(closed_at), (SELECT seeded_at FROM home)) - now() > '10m' FROM rounds"
    return bool(db.value(sql))


def set_back(db: Database) -> None:
    """What happened then counts as happening now. Since nobody knows when it really did, every link is due."""
    db.execute("UPDATE links SET due_at = now() WHERE due_at > now() AND NOT barred")
    db.execute("UPDATE blacklist SET expires_at = expires_at - (added_at - now()) WHERE added_at > now()")
    for table, columns in _PAST.items():
        for column in columns:
            db.execute(f"UPDATE {table} SET {column} = now() WHERE {column} > now()")
