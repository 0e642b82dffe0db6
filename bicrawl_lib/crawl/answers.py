"""Gets a link's answer and reads it, without storing anything."""

from functools import partial
from typing import NamedTuple

from bicrawl_lib.crawl.ingest.reading import NEEDS_RENDERING, NO_VERSION, Reading, read
from bicrawl_lib.crawl.schedule import Host
from bicrawl_lib.crawl.session import Session, Steps
from bicrawl_lib.crawl.sites.scope import Target
from bicrawl_lib.extract.confined import OVER_LIMIT, OverLimit
from bicrawl_lib.fetch.opt_outs import page_rules
from bicrawl_lib.fetch.redirects import TOO_MANY_REDIRECTS, Redirects
from bicrawl_lib.fetch.responses import Failure, Kind, Response
from bicrawl_lib.fetch.sitemaps import Sitemap, parse_sitemap
from bicrawl_lib.store.links import Doubt, Link

MISSING = (404, 410, 451)


class Answer(NamedTuple):
    """A reply, with at most one of the three things that it may give."""

    link: Link
    reply: Response | Failure
    page: Reading | None = None
    sitemap: Sitemap | None = None
    redirect: Target | None = None

    @property
    def status(self) -> int | None:
        return self.reply.status if isinstance(self.reply, Response) else None

    @property
    def for_good(self) -> bool:
        return self.status in (301, 308)

    @property
    def doubt(self) -> Doubt | None:
        """How it would take a stored page or sitemap away. Whether a new text does is for `page_versions` to say."""
        if self.redirect:
            return "moved" if self.for_good else "redirects"
        if isinstance(self.reply, Failure):
            no_page = self.reply.permanent and self.reply.kind != Kind.FORBIDDEN and self.reply.reason not in OVER_LIMIT
            return "missing" if no_page else None
        return "missing" if self.status in MISSING or (self.link.sitemap and self.page) else None

    @property
    def not_modified(self) -> bool:
        return self.status == 304 and bool(self.link.etag or self.link.last_modified)


def get(session: Session, host: Host, link: Link, referer: str | None = None) -> Steps[Answer]:
    """It follows a redirect only to another spelling of the same link, such as https for http."""
    visitor, scope = session.visitor, session.scope
    for _ in (redirects := Redirects(link.url)):
        reply = yield from session.request(host, link.url, partial(visitor.fetch, link, referer))
        answer, onward = _read(session, host, link, reply)
        if (
            isinstance(reply, Response)
            and answer.page
            and answer.page.unusable == NEEDS_RENDERING
            and visitor.can_render
        ):
            rendered = yield from session.request(host, link.url, partial(visitor.render, link, reply))
            answer, onward = _read(session, host, link, rendered)
        if onward:
            language = link.url.partition("#")[2]
            target = scope.target(url := f"{onward}#{language}" if language else onward)
            if target.id != scope.target(link.url).id:
                return Answer(link, answer.reply, redirect=target)
            link.url = url
        elif (
            isinstance(reply, Response)
            and answer.not_modified
            and not link.sitemap
            and page_rules({}, reply.headers)[1]
        ):
            link.etag = link.last_modified = None  # it has opted out since
        else:
            return answer
        redirects.follow(link.url)
    return Answer(link, TOO_MANY_REDIRECTS)


def _read(session: Session, host: Host, link: Link, reply: Response | Failure) -> tuple[Answer, str | None]:
    """The answer, and where it leads on to."""
    answer = Answer(link, reply)
    if isinstance(reply, Failure) or answer.not_modified:
        return answer, None
    if 300 <= reply.status < 400:
        return (answer, reply.location) if reply.location else (Answer(link, Failure("bad redirect")), None)
    if reply.status != 200:
        return answer, None
    try:
        if link.sitemap:
            sitemap = parse_sitemap(reply.body, link.url)
            if sitemap.entries or sitemap.sitemaps or reply.format != "html":
                return Answer(link, reply, sitemap=sitemap), None
        page = read(reply, session.scope.template(host.site.name), session.scope.wanted)
    except OverLimit as limit:
        return Answer(link, Failure(limit.reason, permanent=True)), None
    if page.over_limit or page.unusable == NO_VERSION:
        return Answer(link, Failure(str(page.unusable), permanent=True)), None
    return Answer(link, reply, page=page), None if link.sitemap else page.redirect
