"""Carries out what a host says for all its pages, also on those that are not due or came from an archive."""

from collections.abc import Iterable, Sequence

from bicrawl_lib.fetch.opt_outs import SiteOptOuts
from bicrawl_lib.fetch.robots import Robots
from bicrawl_lib.store import hosts, link_queue, pages
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.hosts import Server

LOOK_AGAIN_HOURS = 7 * 24.0


def known(db: Database, server: str) -> list[SiteOptOuts]:
    """Those that the home has read on it, and on any server that it has moved to."""
    return [rules for robots, tdmrep in hosts.rules(db, server) if (rules := SiteOptOuts(Robots(robots), tdmrep))]


def source(rules: Sequence[SiteOptOuts], url: str) -> str | None:
    """Where they forbid mining the URL's text, if they do."""
    return next(filter(None, (its.opt_out(url.partition("#")[0]) for its in rules)), None)


def apply(db: Database, server: Server, rules: Sequence[SiteOptOuts]) -> list[int]:
    """Delete the text of the stored pages that opt out. Returns those that had opted out, and now may not."""
    freed = []
    with db.begin():
        for batch in pages.of_server(db, *server):
            sources = {page: source(rules, page.url) for page in batch}
            out = {page.id: f"opted out ({found})" for page, found in sources.items() if found and not page.opted_out}
            pages.empty(db, out, opted_out=True)
            link_queue.ask_again(db, out, LOOK_AGAIN_HOURS)  # a page's own word may differ
            freed += [page.id for page, found in sources.items() if page.opted_out and not found]
    return freed


def enforce(db: Database, servers: Iterable[Server]) -> None:
    for server in servers:
        if rules := known(db, server.name):
            apply(db, server, rules)
