"""The story of a URL or of a site in plain words: what became of it, why, and what a person can do about it."""

from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.crawl.sites.site_names import as_url
from bicrawl_lib.message_wording import step
from bicrawl_lib.reports import explain_page, explain_site
from bicrawl_lib.reports.explain_lines import NEXT_STEP, Story, refusal
from bicrawl_lib.safe_text import one_line
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import sites
from bicrawl_lib.store.database import Database


def stories(db: Database, settings: Settings, url_or_site: str, pair: str | None = None) -> list[Story]:
    """A URL gets its own story and then its site's; a bare domain only the site's, which `pair` narrows."""
    scope = Scope.of(db, settings)
    target = scope.target(as_url(db, url_or_site))
    site = sites.named(db, target.site)
    if site is None:
        lines = [("Site", "never seen: no seed or bilingual page has led here"), *refusal(scope, target)]
        return [Story.of(target.site, [*lines, (NEXT_STEP, f"To crawl it, {step('seed', target.url)}.")])]
    links = scope.links(target, site.id, 0) if "/" in url_or_site or "?" in url_or_site else []
    pages = [Story.of(link.url, explain_page.tell(db, scope, site, scope.target(link.url))) for link in links]
    narrowed = Scope.of(db, settings.holding([pair])) if pair else scope
    return [*pages, Story.of(site.name, explain_site.tell(db, narrowed, site))]


def explain(db: Database, settings: Settings, url_or_site: str) -> str:
    return "\n\n".join(
        "\n".join([one_line(title), *(f"  {label:<12}{one_line(text)}" for label, text in lines)])
        for title, lines in stories(db, settings, url_or_site)
    )
