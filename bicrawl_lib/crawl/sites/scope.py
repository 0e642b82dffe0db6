"""Where a URL belongs and whether it may be crawled: the rules that the filter applies to each link."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch import domains, urls
from bicrawl_lib.fetch.language_markers import UrlLanguage, markers_for
from bicrawl_lib.fetch.script_text_urls import is_dictionary
from bicrawl_lib.fetch.url_patterns import Rule, SlowRule
from bicrawl_lib.hashing import hash64
from bicrawl_lib.settings import DEFAULT_SKIP, Settings, Template
from bicrawl_lib.store import decisions
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.links import Link
from bicrawl_lib.store.sites import NewSite, aliases, idle_parameters

# Menus repeat on every page, so most links have been resolved before.
CACHED_TARGETS = 50_000
_NO_TEMPLATE = Template()


class Target(NamedTuple):
    """A clean URL, and all that follows from it alone."""

    url: str
    id: int
    site: str
    name: UrlLanguage
    folder: int
    refusal: str | None


class Refusal(NamedTuple):
    reason: str
    rule: str


class _Rules(NamedTuple):
    """A template's."""

    skip: Sequence[Rule] = ()
    follow: Sequence[Rule] = ()
    translation: Rule | None = None


class Scope:
    def __init__(
        self,
        settings: Settings,
        aliases: Mapping[str, str],
        banned: Collection[str] = (),
        idle_parameters: Mapping[str, Sequence[str]] = {},
    ) -> None:
        self.settings = settings
        self.wanted = settings.wanted
        self.markers = markers_for(settings.wanted)
        self.banned = banned
        self._idle_parameters = dict(idle_parameters)
        self._aliases = dict(aliases)
        for domain, template in settings.sites.items():
            # A ban is on one site: `also` neither lifts it nor spreads it.
            if (first := self.site_of(domain)) not in banned:
                self._aliases |= {
                    second: first for second in map(domains.site_of, template.also) if second not in banned
                }
        self._templates = {self.site_of(domain): template for domain, template in settings.sites.items()}
        for site, template in self._templates.items():
            if template.language_headers and not _names_a_pair(template.language_headers, settings):
                wanted = ", or ".join(f"{pair.src} and {pair.tgt}" for pair in settings.pairs)
                raise BicrawlError(f"Bad setting sites.{site}.language_headers: it needs the keys {wanted}.")
        self._own_skip = list(map(Rule, settings.skip))
        # The preset rules are known to be quick.
        presets = [re.compile(rule) if rule in DEFAULT_SKIP else Rule(rule) for rule in settings.default_skip]
        self._skip: list[Rule | re.Pattern[str]] = [*self._own_skip, *presets]
        self._rules = {
            site: _Rules([*map(Rule, t.skip)], [*map(Rule, t.follow)], t.translation and Rule(t.translation[0]))
            for site, t in self._templates.items()
        }
        self.target = lru_cache(CACHED_TARGETS)(self._target)

    @classmethod
    def of(cls, db: Database, settings: Settings) -> "Scope":
        return cls(settings, aliases(db), decisions.banned(db), idle_parameters(db))

    def site_of(self, url: str) -> str:
        return self.site_named(domains.site_of(url))

    def site_named(self, domain: str) -> str:
        return self._aliases.get(domain, domain)

    def new_site(self, url: str, distance: int | None, found_on: str | None = None) -> NewSite:
        name = self.site_of(url)
        return NewSite(name, domains.site_hash(name), distance, url, found_on)

    def template(self, site: str) -> Template:
        return self._templates.get(site, _NO_TEMPLATE)

    def rules(self) -> dict[str, list[str]]:
        """The skip rules for all sites (under ""), and each template's rules, to tell when they change."""
        own = {site: [*t.follow, "", *t.skip] for site, t in self._templates.items()}
        return {"": [pattern.pattern for pattern in self._skip], **own}

    def refusal(self, url: str, site: str) -> Refusal | None:
        """Why the URL is not crawled, and the rule that says so."""
        # A dictionary may be in a file of a kind that is otherwise skipped.
        if refusal := skipping(self._own_skip if is_dictionary(url) else self._skip, url):
            return refusal
        if rules := self._rules.get(site):
            if refusal := skipping(rules.skip, url):
                return refusal
            try:
                if rules.follow and not _matching(rules.follow, url):
                    return Refusal("no follow rule", " ".join(rule.pattern for rule in rules.follow))
            except SlowRule as slow:
                return Refusal(slow.reason, slow.pattern)
        return Refusal("trap", sign) if (sign := urls.trap(url)) else None

    def allows_resource(self, url: str, site: str) -> bool:
        """Whether a script or the like may be fetched from the site: only a person's own skip rules hold for it."""
        rules = (*self._own_skip, *self._rules.get(site, _Rules()).skip)
        return self.site_of(url) == site and not skipping(rules, url)

    def translation(self, url: str, site: str) -> str | None:
        """The URL of a page's translation, if its site's template has a rule that applies."""
        written, rule = self.template(site).translation, self._rules.get(site, _Rules()).translation
        try:
            twin = urls.clean(rule.sub(written[1], url)) if written and rule else None
        except SlowRule:
            return None
        return None if twin == url else twin

    def drop_parameter(self, site: str, name: str) -> list[str]:
        """Leave it out of the site's URLs from now on. Returns all that are."""
        self._idle_parameters[site] = names = [*self._idle_parameters.get(site, ()), name]
        self.target = lru_cache(CACHED_TARGETS)(self._target)
        return names

    def _target(self, url: str) -> Target:
        site = self.site_of(url)
        if site in self._idle_parameters:
            url = without_parameters(url, self._idle_parameters[site])
        name = self.markers.read(url)
        refusal = self.refusal(url, site)
        folder = foreign_folder(name.marker) if self.wanted.foreign(name.language) else hash64(urls.shape(url))
        return Target(url, urls.identity(url), site, name, folder, refusal.reason if refusal else None)

    def front(self, url: str) -> Target | None:
        """The front page of the URL's host, if it may be crawled."""
        front = self.target(f"{urls.origin_of(url)}/")
        return None if front.refusal else front

    def links(self, target: Target, site_id: int, priority: int, found_on: int | None = None) -> list[Link]:
        """The URL's link. Where request headers choose the language, there is one for each: URL#zh and URL#en."""
        choices = self.template(target.site).language_headers
        page = target.url.partition("#")[0]
        versions = [self.target(f"{page}#{language}") for language in choices] if choices else [target]
        return [
            Link(v.id, site_id, v.url, v.name.language, priority, v.folder, v.name.twin_key, found_on) for v in versions
        ]


def _names_a_pair(languages: Collection[str], settings: Settings) -> bool:
    ours = all(language in settings.wanted for language in languages)
    return ours and any(pair.src in languages and pair.tgt in languages for pair in settings.pairs)


def _matching(rules: Iterable[Rule | re.Pattern[str]], url: str) -> str | None:
    """The first rule that matches the URL. People write 新闻 in a rule, where the URL has its escapes."""
    readable = unquote(url) if "%" in url else None
    for rule in rules:
        if rule.search(url) or (readable and rule.search(readable)):
            return rule.pattern
    return None


def skipping(rules: Iterable[Rule | re.Pattern[str]], url: str) -> Refusal | None:
    try:
        return Refusal("skip rule", rule) if (rule := _matching(rules, url)) else None
    except SlowRule as slow:
        return Refusal(slow.reason, slow.pattern)


def parameters(url: str) -> dict[str, str]:
    query = url.partition("#")[0].partition("?")[2]
    return {name: value for name, _, value in (part.partition("=") for part in query.split("&") if part)}


def without_parameters(url: str, names: Collection[str]) -> str:
    page, mark, version = url.partition("#")
    address, _, query = page.partition("?")
    kept = "&".join(part for part in query.split("&") if part.partition("=")[0] not in names)
    return address + f"?{kept}" * bool(kept) + mark + version


def foreign_folder(marker: str) -> int:
    """A third language's pages count as one folder, wherever they lie, so that a few speak for all."""
    return hash64(f"language {marker}")
