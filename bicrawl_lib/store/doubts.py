"""The sites with stored pages whose answers are not believed yet."""

from datetime import datetime
from typing import NamedTuple

from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Doubt

DOUBTS: dict[Doubt, str] = {
    "changed": "lost text",
    "opted out": "turned into another text that opts out",
    "missing": "gone missing",
    "redirects": "come to redirect for the time being",
    "moved": "come to redirect for good",
}


class Doubted(NamedTuple):
    site: str
    fate: Doubt  # the commonest
    since: datetime
    pages: int

    @property
    def reason(self) -> str:
        return f"{self.pages:,} of its pages {'has' if self.pages == 1 else 'have'} {DOUBTS[self.fate]}"


def doubted(db: Database, name: str | None = None) -> list[Doubted]:
    """Those that have given pairs come first, and of those the worst hit."""
    sql = """SELECT name AS site, doubt AS fate, doubted_since AS since, doubted_pages AS pages FROM site_records
             WHERE doubted_pages > 0 AND same_as IS NULL AND NOT banned AND name = coalesce(%(name)s, name)
             ORDER BY passed DESC, pages DESC, name"""
    return db.records(Doubted, sql, name=name)
