"""Flags the sites whose translations are a machine's."""

from collections.abc import Sequence

from bicrawl_lib.cleaning import machine_translation
from bicrawl_lib.store import site_census, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.site_census import Census


def evidence(found: Census) -> str | None:
    offered = {int(languages): pages for languages, pages in found.offered.items()}
    return machine_translation.evidence(
        machine_translation.SiteFacts(found.stored, found.plug_ins, offered, found.outcomes)
    )


def flag(db: Database, site_ids: Sequence[int]) -> None:
    """Store the evidence, or that there is none. Some of it shows only once a site's page pairs are mined."""
    for site_id, found in zip(site_ids, site_census.take(db, site_ids), strict=True):
        sites.update(db, site_id, machine_translated=evidence(found))
