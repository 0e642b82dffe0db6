"""Turns an answer into its link's new state, and into what the harvest stores."""

from collections import Counter
from datetime import UTC, datetime

from bicrawl_lib.crawl.answers import MISSING, Answer
from bicrawl_lib.crawl.connectivity import reason_of
from bicrawl_lib.crawl.frontier import Frontier
from bicrawl_lib.crawl.ingest.harvest import Harvest, SeedMove
from bicrawl_lib.crawl.ingest.reading import NEEDS_RENDERING, Reading
from bicrawl_lib.crawl.links import revisits
from bicrawl_lib.crawl.sites.scope import Target
from bicrawl_lib.extract.confined import OVER_LIMIT
from bicrawl_lib.fetch.politeness import server_of
from bicrawl_lib.fetch.redirects import MAX_REDIRECTS, TOO_MANY_REDIRECTS
from bicrawl_lib.fetch.responses import Failure, Kind, Response
from bicrawl_lib.store import hosts, sites
from bicrawl_lib.store.links import Doubt, Link, Priority
from bicrawl_lib.store.references import Outlinks
from bicrawl_lib.store.sites import Site

# What a broken application answers in, as well as a plain file.
ERROR_TYPES = ("text/plain", "application/json")
NOT_A_SITEMAP = Failure("not a sitemap", permanent=True)


def is_front(url: str) -> bool:
    return url.count("/") == 3 and url.endswith("/")


class Recorder:
    def __init__(self, harvest: Harvest) -> None:
        self.harvest, self.scope, self.db = harvest, harvest.scope, harvest.db
        self._hops: Counter[int] = Counter()

    def record(self, frontier: Frontier, answer: Answer) -> None:
        site, link, reply = frontier.site, answer.link, answer.reply
        self.harvest.batch.on(site.id)
        if answer.doubt and link.has_given and not self._has_lasted(site, answer, answer.doubt):
            self.harvest.batch.visits.append(revisits.after_doubt(link, reason_of(reply)))
            self.harvest.count(site.id, "doubted")
        elif answer.redirect:
            self._redirect(site, answer, answer.redirect)
        elif answer.not_modified:
            self._fetched(site, link)
            self.harvest.count(site.id, "not modified")
        elif isinstance(reply, Response) and answer.sitemap is not None:
            self.harvest.discovery.add_sitemap(site, link, answer.sitemap)
            self.harvest.count(site.id, "sitemap")
            self._fetched(site, link, reply, listing=True)
        elif answer.page and link.sitemap:
            self._note_catch_all(site, link, True, answer.page.text_hash)
            self.fail(site, link, NOT_A_SITEMAP)
        elif isinstance(reply, Response) and answer.page:
            self._page(frontier, link, reply, answer.page)
        else:
            self.fail(site, link, reply)

    def _has_lasted(self, site: Site, answer: Answer, doubt: Doubt) -> bool:
        """Meanwhile, the page that it redirects to on its site is fetched at once."""
        link, target = answer.link, answer.redirect
        anew = doubt == "moved" and target is not None and target.id != link.redirect_to
        link.redirect_to = target.id if target else None
        if target and target.site == site.name and not link.sitemap:
            self.harvest.discovery.add_link(site, target, Priority.URGENT, link, link.language)
        site_has_moved = doubt == "moved" and target is not None and target.site == site.moved_to
        return revisits.lasts(link, doubt, anew=anew) or site_has_moved

    def fail(self, site: Site, link: Link, reply: Response | Failure) -> None:
        reason = reason_of(reply)
        status = reply.status if isinstance(reply, Response) else None
        permanent = isinstance(reply, Failure) and reply.permanent
        if reason in OVER_LIMIT:
            visit = revisits.after_limit(link, reason)
        elif link.guessed_sitemap and (permanent or (status is not None and status < 429)):
            link.priority = Priority.PROMISING
            visit = revisits.after_unsure_skip(link, reason)
            if status in MISSING:
                self._note_catch_all(site, link, False)
        elif isinstance(reply, Failure) and permanent:
            forbidden, unsure = reply.kind == Kind.FORBIDDEN, reply.detail in ERROR_TYPES
            visit = (
                revisits.after_unsure_skip(link, reason)
                if unsure
                else revisits.after_skip(link, reason, forbidden=forbidden)
            )
        elif status in MISSING:
            visit = revisits.after_miss(link, reason)
            if link.seed and (front := self.scope.front(link.url)):
                self.harvest.discovery.add_link(site, front, Priority.PROMISING, link)
        else:
            visit = revisits.after_failure(link, reason)
        self.harvest.batch.visits.append(visit)
        self.harvest.count(site.id, "no sitemap" if link.sitemap else reason)

    def _note_catch_all(self, site: Site, link: Link, answers_any: bool, text_hash: int | None = None) -> None:
        """What a guessed sitemap gives shows what the site answers to a URL that it doesn't have."""
        if link.guessed_sitemap and (answers_any or (site.answers_any and link.state != "new")):
            sites.update(self.db, site.id, answers_any=answers_any, catch_all=text_hash)

    def _fetched(self, site: Site, link: Link, response: Response | None = None, *, listing: bool = False) -> None:
        if response:
            headers = response.headers
            link.etag, link.last_modified = (headers.get(name, "")[:500] or None for name in ("etag", "last-modified"))
            link.last_modified = None if response.just_modified else link.last_modified
            link.priority = Priority.LISTING if listing or link.seed else Priority.REVISIT
        if link.seed and link.redirect_to is not None:
            self.harvest.batch.seed_moves.append(SeedMove(link, None))
        if link.state == "redirected" and is_front(link.url):
            hosts.note_move(self.db, server_of(link.url), None)
        if site.moved_to and (is_front(link.url) or link.url == site.entry_url):
            sites.update(self.db, site.id, moved_to=None)
        self.harvest.batch.fetched.append(link)

    def _page(self, frontier: Frontier, link: Link, response: Response, page: Reading) -> None:
        self.harvest.add_page(frontier.site, link, response, page, datetime.now(UTC))
        # Its twin may have been put off, or have found no room. Without it, the page would be tried against strangers.
        if not frontier.note_page(link) and link.state == "new" and page.language in self.scope.wanted.rare:
            self.harvest.discovery.seek_twins(link)
        if page.unusable == NEEDS_RENDERING:
            self.harvest.batch.visits.append(revisits.after_failure(link, NEEDS_RENDERING, keep_trying=True))
        else:
            self._fetched(frontier.site, link, response, listing=page.listing or is_front(link.url))
        if page.opted_out:  # a 304 could not tell us that it has changed its mind
            link.etag = link.last_modified = None

    def _redirect(self, site: Site, answer: Answer, target: Target) -> None:
        link, discovery, batch = answer.link, self.harvest.discovery, self.harvest.batch
        if self._hops[link.id] >= MAX_REDIRECTS:
            return self.fail(site, link, TOO_MANY_REDIRECTS)
        self._hops[target.id] = self._hops[link.id] + 1
        if link.guessed_sitemap and "sitemap" not in target.url.lower():
            self._note_catch_all(site, link, True)  # the page that it leads to is a real one
            return self.fail(site, link, NOT_A_SITEMAP)
        heir = link.seed and not target.refusal and (target.site == site.name or self._has_moved(site, answer, target))
        if link.seed:
            batch.seed_moves.append(SeedMove(link, target.url if heir else None))
        if link.sitemap:
            discovery.add_sitemap_link(site, target.url, link, redirected=True)
        elif target.site == site.name:
            discovery.add_link(site, target, Priority.URGENT, link, link.language)
        elif not heir:
            ready = link.seed or link.url == site.entry_url or not site.probing
            batch.outlinks.append(Outlinks(link.id, [target.url], ready))
        if answer.for_good and is_front(link.url) and server_of(target.url) != server_of(link.url):
            hosts.note_move(self.db, server_of(link.url), server_of(target.url))
        if answer.for_good and target.site != site.name and is_front(link.url) and server_of(link.url) == site.name:
            sites.update(self.db, site.id, moved_to=target.site)
        batch.visits.append(revisits.after_redirect(link, target.id, for_good=answer.for_good))
        return self.harvest.count(site.id, "redirect")

    @staticmethod
    def _has_moved(site: Site, answer: Answer, target: Target) -> bool:
        """Whether a person's seed redirects for good, and has done so from the start or for more than a night."""
        link = answer.link
        lasting = link.revisit_hours is None or link.redirect_to == target.id
        return answer.for_good and lasting and site.found_on is None
