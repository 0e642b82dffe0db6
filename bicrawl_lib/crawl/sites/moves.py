"""A vanished page's pairs stay. So what befalls its successor, an edit or an opt-out, has to reach it from there."""

from bicrawl_lib.crawl.ingest import host_opt_outs
from bicrawl_lib.crawl.links import revisits
from bicrawl_lib.crawl.page_versions import SMALL_LOSS
from bicrawl_lib.fetch.opt_outs import SITE_OPT_OUT
from bicrawl_lib.store import hosts, moves, pages
from bicrawl_lib.store.database import Database


def hand_over(db: Database) -> None:
    with db.begin():
        host_opt_outs.enforce(db, hosts.moved(db))
        closed = moves.closed(db, SITE_OPT_OUT, revisits.LASTING[0])
        pages.empty(db, {page.id: page.reason for page in closed if page.reason}, opted_out=True)
        moves.hide_only(db, [page.id for page in closed if not page.reason])
        moves.give_way(db, "moved to another address", 1 - SMALL_LOSS, revisits.LASTING[0])
