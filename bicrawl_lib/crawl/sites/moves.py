"""Lets the pages of a site that has moved give way to their successors."""

from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.store import moves, pages, sites
from bicrawl_lib.store.database import Database


def hand_over(db: Database, round_id: int) -> None:
    """A vanished page's pairs stay. But then no edit or opt-out at the new address would ever reach them."""
    for site_id in moves.touched(db, round_id):
        if found := moves.successors(db, site_id):
            with db.begin():
                moves.give_way(db, [its.old_id for its in found if not its.opt_out], "moved to another site")
                pages.opt_out(db, {its.old_id: its.opt_out for its in found if its.opt_out}, Content.of([]))
                sites.update(db, site_id, pending=True)
