"""What `import` and `remine` share: a page that was fetched at another time goes the way of a crawled one."""

from datetime import datetime

from bicrawl_lib.crawl.ingest.harvest import Harvest
from bicrawl_lib.crawl.ingest.reading import read
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.store import bugs
from bicrawl_lib.store.links import Link, Priority
from bicrawl_lib.store.sites import Site


def take_page(harvest: Harvest, site: Site, url: str, response: Response, when: datetime) -> bool:
    """Returns whether the harvest now holds it."""
    scope, target = harvest.scope, harvest.scope.target(url)
    link = Link(target.id, site.id, url, target.name.language, Priority.NEW, target.folder, target.name.twin_key)
    with bugs.contained(harvest.db, "read", site.id, link.id, url) as met:
        reading = read(response, scope.template(site.name), scope.settings.wanted)
        if reading.redirect:
            harvest.count(site.id, "redirect")
            return False
        harvest.add_page(site, link, response, reading, when)
    return not met
