"""The dynamic blacklist: the sites that the detector has turned down."""

from collections import Counter
from datetime import timedelta

from bicrawl_lib.crawl.sites import probes
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import blacklist, rounds
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.rounds import Round

# A lone page is often a notice, which soon gives way to the site.
LONE_PAGE_EXPIRY = timedelta(days=14)


def update_blacklist(db: Database, settings: Settings, round_: Round) -> None:
    """Stop crawling the sites whose probe found no translations for any pair."""
    with db.begin():
        if redeemed := blacklist.redeemed(db):
            probes.resume(db, Scope.of(db, settings), redeemed)
        # Sites add languages, so a verdict is worth another look after a while.
        barren = blacklist.add_barren(db, settings.blacklist_expiry, LONE_PAGE_EXPIRY)
        rounds.count(db, round_.id, "blacklist", Counter((site_id, "blacklisted") for site_id in barren))
