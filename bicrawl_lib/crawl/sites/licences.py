"""The licences that a user states in templates."""

from bicrawl_lib.settings import Settings
from bicrawl_lib.store import sites
from bicrawl_lib.store.database import Database


def state(db: Database, settings: Settings) -> None:
    """Store them, so that the views give them too. A template may name a source, or any host of a site."""
    stated = {name: template.licence for name, template in settings.sites.items() if template.licence}
    if stated:
        from bicrawl_lib.fetch.domains import site_of  # every command comes here, and the list of suffixes loads slowly

        stated = {site_of(name): licence for name, licence in stated.items()} | stated
    sites.state_licences(db, stated)
