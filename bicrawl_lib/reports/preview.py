"""What one URL would give a crawl, under the current settings. It stores nothing."""

from contextlib import closing
from typing import NamedTuple

from bicrawl_lib.crawl.ingest.reading import NEEDS_RENDERING, Reading, read
from bicrawl_lib.crawl.seeds.lists import parse_seed
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.crawl.visits import Visitor
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.fetch.redirects import Redirects
from bicrawl_lib.fetch.responses import Failure, Response
from bicrawl_lib.fetch.urls import clean
from bicrawl_lib.pairing.main_text import Prose
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Link, Priority


class Preview(NamedTuple):
    url: str
    site: str
    reading: Reading
    prose: Prose
    language: str | None
    twin: str | None  # by the template's rule
    links: dict[str, str]  # what becomes of each


def _answered(url: str, answer: Response | Failure) -> Response:
    if isinstance(answer, Failure):
        raise BicrawlError(f"{url} gave no page: {answer.reason}{f' ({answer.detail})' if answer.detail else ''}.")
    if answer.status != 200 and not answer.location:
        raise BicrawlError(f"{url} gave no page: HTTP {answer.status}.")
    return answer


def _fetch(scope: Scope, visitor: Visitor, first: str, db: Database | None) -> tuple[Link, Reading]:
    for url in (redirects := Redirects(first)):
        target = scope.target(url)
        if db and (known := sites.named(db, target.site)) and known.banned:
            raise BicrawlError(
                f"You have blacklisted {known.name}. To fetch from it, run `bicrawl blacklist reset {known.name}`."
            )
        link, template = scope.links(target, 0, Priority.URGENT)[0], scope.template(target.site)
        response = _answered(url, visitor.fetch(link))
        if response.location:
            redirects.follow(response.location)
            continue
        reading = read(response, template, scope.settings.wanted)
        if reading.unusable == NEEDS_RENDERING and visitor.can_render:
            reading = read(_answered(url, visitor.render(link, response)), template, scope.settings.wanted)
        if not reading.redirect:
            return link, reading
        redirects.follow(reading.redirect)
    raise BicrawlError(f"{first} gave no page: too many redirects.")


def preview(settings: Settings, url: str, db: Database | None = None) -> Preview:
    """`db` is the home's, if there is one."""
    scope, url = Scope.of(db, settings) if db else Scope(settings, {}), parse_seed(url)
    with closing(Visitor(scope, [url], [])) as visitor:
        link, reading = _fetch(scope, visitor, url, db)
    document, site = reading.document, scope.site_of(link.url)
    links = {}
    for anchor in document.anchors:
        if found := clean(anchor.href, reading.base, document.encoding):
            refusal = scope.refusal(found, scope.site_of(found))
            fate = "follow" if scope.site_of(found) == site else "other site"
            links[found] = refusal[0] if refusal else fate if anchor.follow and reading.follow else "nofollow"
    prose = Prose(Content.of(document.blocks), (), settings.wanted)
    language = prose.language(scope.target(link.url).name.language)
    return Preview(link.url, site, reading, prose, language, scope.translation(link.url, site), links)
