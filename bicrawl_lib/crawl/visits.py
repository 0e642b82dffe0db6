"""Makes a crawler's requests, on its fetching threads."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

from bicrawl_lib.crawl.ingest.reading import NO_VERSION, RENDERED
from bicrawl_lib.crawl.language_switches import switch_to
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch import render
from bicrawl_lib.fetch.politeness import Origin, PoliteClient
from bicrawl_lib.fetch.request import Fetcher
from bicrawl_lib.fetch.responses import STOPPED, Failure, Kind, Response
from bicrawl_lib.fetch.script_text_urls import VERSION, is_dictionary, version_in
from bicrawl_lib.fetch.sitemaps import MAX_SITEMAP_BYTES
from bicrawl_lib.fetch.urls import host_of
from bicrawl_lib.store.links import Link


class Visitor:
    """Safe to share between threads."""

    def __init__(
        self,
        scope: Scope,
        seed_urls: list[str],
        known: Iterable[Origin],
        stopped: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """`stopped` says of a URL that its request is to be withdrawn."""
        settings = scope.settings
        self.scope, self._stopped = scope, stopped
        authorities = [settings.home / t.extra_ca for t in settings.sites.values() if t.extra_ca]
        if missing := [path for path in authorities if not path.is_file()]:
            raise BicrawlError(f"Bad setting extra_ca: there is no file {missing[0]}.")
        trusted = set(map(host_of, seed_urls))
        deadline = settings.timeout.total_seconds()
        self._fetcher = Fetcher(
            settings.user_agent, settings.proxy, trusted, authorities, deadline=deadline, stopped=stopped
        )
        self._renderer = render.Renderer(deadline)
        self.client = PoliteClient(self._fetcher, settings.delay, known)

    @cached_property
    def _has_browser(self) -> bool:
        return render.missing() is None

    @property
    def can_render(self) -> bool:
        return self._has_browser and not self._renderer.error

    def _language_headers(self, link: Link) -> dict[str, str]:
        language = link.url.partition("#")[2]
        chosen = self.scope.template(self.scope.site_of(link.url)).language_headers.get(language) if language else None
        return {str(name): value for name, value in (chosen or {}).items()}

    def fetch(self, link: Link, referer: str | None = None) -> Response | Failure:
        headers = self._language_headers(link)
        if link.etag:
            headers["If-None-Match"] = link.etag
        if link.last_modified:
            headers["If-Modified-Since"] = link.last_modified
        version = version_in(link.url)
        reply = self.client.get(
            link.url.partition("#")[0],
            headers,
            any_type=link.sitemap or is_dictionary(link.url),
            max_bytes=MAX_SITEMAP_BYTES if link.sitemap else None,
            referer=referer,
            in_scope=lambda url: not self.scope.target(url).refusal,
        )
        if version and isinstance(reply, Response):
            return replace(reply, headers={**reply.headers, VERSION: str(version)})
        return reply

    def render(
        self, link: Link, shell: Response, may_fetch: Callable[[str], bool] = lambda _: True
    ) -> Response | Failure:
        site = self.scope.site_of(link.url)
        ours: list[Failure] = []

        def fetch(url: str) -> Response | None:
            headers = self._language_headers(link) if self.scope.site_of(url) == site else {}
            answer = self.client.get(url, headers, any_type=True) if may_fetch(url) else None
            if isinstance(answer, Failure) and answer.kind == Kind.PROXY:
                ours.append(answer)
            return answer if isinstance(answer, Response) else None

        version = version_in(link.url)
        switch = switch_to(version.tag, self.scope.wanted) if version else None
        html = self._renderer.render(shell, fetch, lambda: bool(ours) or self._stopped(link.url), switch)
        if ours or self._stopped(link.url):
            return ours[0] if ours else STOPPED
        if html is None:
            # A broken browser is no browser.
            return shell if self._renderer.error else Failure("rendering failed", kind=Kind.TIMEOUT)
        if not html:
            return Failure(NO_VERSION, permanent=True)
        # A shell's validators say nothing about the text that its scripts load.
        headers = {name: value for name, value in shell.headers.items() if name not in ("etag", "last-modified")}
        return replace(shell, body=html, headers=headers | {"content-type": "text/html; charset=utf-8", RENDERED: "1"})

    def close(self) -> None:
        self._renderer.close()
        self._fetcher.close()
