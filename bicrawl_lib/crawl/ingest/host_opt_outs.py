"""Carries out what a host says for all its pages, also on those that are not due."""

from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.fetch.opt_outs import SiteOptOuts
from bicrawl_lib.store import link_queue, pages, sites
from bicrawl_lib.store.database import Database

LOOK_AGAIN_HOURS = 7 * 24.0


def apply(db: Database, site_id: int, origin: str, opt_outs: SiteOptOuts) -> None:
    """Delete the text of the stored pages that opt out. A page's own word may differ, so each is asked again."""
    with db.begin():
        for batch in pages.of_origin(db, site_id, origin):
            sources = {page: opt_outs.opt_out(page.url.partition("#")[0]) for page in batch}
            changed = [page for page, source in sources.items() if page.opted_out != bool(source)]
            out = {page.id: f"opted out ({sources[page]})" for page in changed if not page.opted_out}
            pages.opt_out(db, out, Content.of([]))
            link_queue.ask_again(db, [page.id for page in changed if page.opted_out], 0)
            link_queue.ask_again(db, out, LOOK_AGAIN_HOURS)
        sites.update(db, site_id, pending=True)
