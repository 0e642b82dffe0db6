"""A stand-in for the crawl that fetches nothing: pages come from the raw page store."""

from bicrawl_lib.crawl.archives.offline import take_page
from bicrawl_lib.crawl.ingest.harvest import Harvest
from bicrawl_lib.crawl.sites import site_names
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.extract.confined import OVER_LIMIT
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import archives, pages, sites, sources
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.rounds import Round


class Remine:
    def __init__(self, db: Database, site: str | None) -> None:
        self.only = site_names.known(db, site).id if site else None

    def __call__(self, db: Database, settings: Settings, round_: Round, bucket: int) -> None:
        scope = Scope.of(db, settings)
        for site in sites.with_pages(db, round_.crawlers, bucket):
            if self.only not in (None, site.id) or site.banned:
                continue
            if site.source:  # only the text of its files is stored
                sources.mark_changed(db, site.id)
            else:
                # A looser filter may now let in links that it refused before.
                crawled = not site.blacklisted and site.distance is not None
                harvest = Harvest(db, scope, round_.id, "read", keep_links=crawled, rereading=True)
                hopeless = archives.unusable_pages(db, site.id, OVER_LIMIT)  # each would take its full time again
                for page_id, url, when, headers, body in pages.raw(db, site.id):
                    if page_id in hopeless:
                        continue
                    take_page(harvest, site, url, Response(url.partition("#")[0], 200, headers, body), when)
                    if harvest.full:
                        harvest.commit()
                harvest.commit()
