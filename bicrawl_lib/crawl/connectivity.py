"""Whether a crawler reaches the web at all, so that a night on which it didn't counts as failed."""

from collections import Counter
from urllib.parse import urlsplit

from bicrawl_lib.fetch.responses import Failure, Kind, Response
from bicrawl_lib.store.links import Link
from bicrawl_lib.store.sites import Site

# One site's broken name servers look like a broken network. This many bilingual sites' don't break together.
SITES_LOST_IN_AN_OUTAGE = 5


def is_sound(reply: Response | Failure) -> bool:
    """Whether the server itself is in order."""
    return reply.permanent if isinstance(reply, Failure) else reply.status < 500 and reply.status != 429


def reason_of(reply: Response | Failure) -> str:
    return reply.reason if isinstance(reply, Failure) else f"HTTP {reply.status}"


class Contact:
    def __init__(self, proxy: str | None, *, has_pages: bool) -> None:
        self._has_pages = has_pages
        self._proxy = f" ({urlsplit(proxy).netloc.rpartition('@')[2]})" if proxy else ""
        self.answers: Counter[int] = Counter()  # by site
        self.silence: str | None = None
        self.outage: str | None = None
        self._lost: set[int] = set()

    def note_answer(self, site: Site) -> None:
        self.answers[site.id] += 1
        self._lost.clear()

    def note_silence(self, site: Site, link: Link, reply: Response | Failure) -> None:
        """Many of the sites that links lead to are long dead, and so is a seed that failed before. They say nothing."""
        vital = (site.passed or not self._has_pages) and (link.seed or site.down)
        news = vital or not (link.failures or link.retry)
        if news and (site.distance == 0 or site.passed) and not self.silence:
            advice = f"Check the URLs, the network and the proxy{self._proxy}."
            self.silence = f"No site answered: {site.name} gave “{reason_of(reply)}”. {advice}"

    def is_outage(self, site: Site, failure: Failure) -> bool:
        """Whether a failure on our own side ends the crawl. Otherwise it is taken for the site's."""
        if site.passed and not site.down:
            self._lost.add(site.id)
        if failure.kind == Kind.PROXY:
            self.outage = f"The proxy failed: {failure.detail}. Mend it, and the next run carries on."
        elif site.id in self.answers or len(self._lost) >= SITES_LOST_IN_AN_OUTAGE:
            self.outage = f"The network failed: {failure.detail}. Mend it, and the next run carries on."
        return self.outage is not None
