"""How the crawl spares a site that is in trouble, and keeps its wall from being taken for its pages.

A stored page has its own clock. A new link has nothing to differ from, so when many answer alike, and before a probe
gives its verdict, a stored page is asked as a control.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from bicrawl_lib.crawl import answers
from bicrawl_lib.crawl.answers import Answer
from bicrawl_lib.crawl.links import revisits
from bicrawl_lib.crawl.schedule import Host
from bicrawl_lib.crawl.session import Session, Steps
from bicrawl_lib.crawl.text_outlines import FIRST_LINES, Outline, masked
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.store import hosts, link_queue, links, pages
from bicrawl_lib.store.links import NEXT_NIGHT, Link

# When this many more of a site's doubted pages have failed than have come back, the others wait for another night.
FAILED_RETRIES = 4
# New links that answer alike this often in a row call for a control; after a sound one, four times as often.
STREAK = 4
STREAK_OF_ERRORS = 25  # dead links are common
SAME_SHARE = 1 / 3  # a parking page is mostly advertisements
REFUSED = (401, 403)
WALLED = "its pages have turned into a notice, an error or a redirect"


@dataclass
class _Streak:
    latest: Answer | None = None
    ids: list[int] = field(default_factory=list)
    patience: int = 1


def _outline(answer: Answer) -> Outline:
    return Outline.of(Content.of(answer.page.document.blocks if answer.page else []))


def _sign(answer: Answer) -> str | None:
    """What answers have in common that may be one wall's."""
    if answer.redirect:
        return f"to {answer.redirect.url.partition('?')[0]}"
    if answer.page:
        return f"titled {masked(answer.page.title)}" if len(answer.page.document.blocks) <= FIRST_LINES else None
    return "error" if answer.doubt or answer.status in REFUSED else None


def _alike(one: Answer, other: Answer) -> bool:
    if (sign := _sign(one)) is None or sign != _sign(other):
        return False
    if not (one.page and other.page):
        return True
    first, second = _outline(one), _outline(other)
    if len(first.lines | second.lines) > 1:
        return first.likeness(second) >= SAME_SHARE
    return one.page.document.anchors == other.page.document.anchors


class Trouble:
    def __init__(self, session: Session) -> None:
        self._session, self._db = session, session.db
        self._streaks: defaultdict[int, _Streak] = defaultdict(_Streak)
        self._failed: Counter[int] = Counter()
        self._spared: list[int] = []

    def spares(self, link: Link) -> bool:
        """Whether the link waits for another night, as its site's retries fail."""
        waits = link.doubt is not None and link.has_given and not link.seed and not revisits.is_ripe(link)
        if spared := waits and self._failed[link.site_id] >= FAILED_RETRIES:
            self._spared.append(link.id)
        return spared

    def _is_stored(self, answer: Answer) -> bool:
        stored = pages.glimpse(self._db, [answer.link.id]) if answer.page else []
        return answer.not_modified or any(answer.page and answer.page.text_hash == page.text_hash for page in stored)

    def note_retry(self, answer: Answer) -> None:
        if answer.link.doubt and answer.link.has_given and not revisits.is_ripe(answer.link):
            self._failed[answer.link.site_id] += -1 if answer.sitemap is not None or self._is_stored(answer) else 1

    def watch(self, host: Host, answer: Answer) -> Steps[None]:
        """Note a new link's answer."""
        streak = self._streaks[host.site.id]
        if not (streak.latest and _alike(answer, streak.latest)):
            streak.ids = []
        streak.ids.append(answer.link.id)
        streak.latest = answer if _sign(answer) else None
        if len(streak.ids) >= streak.patience * (STREAK_OF_ERRORS if _sign(answer) == "error" else STREAK):
            streak.patience, ids = 4 * streak.patience, list(streak.ids)
            self._session.commit()
            if link := link_queue.control(self._db, host.site.id, ids):
                control = yield from self.ask(host, link)
                if _alike(control, answer) and not self._is_stored(control):
                    self.leave(host, ids)

    def ask(self, host: Host, link: Link) -> Steps[Answer]:
        """Its answer is not stored, but an opt-out has the link asked in earnest."""
        answer = yield from answers.get(self._session, host, link)
        self._session.harvest.count(host.site.id, "witness")
        if answer.page and answer.page.opted_out:
            link_queue.ask_again(self._db, [link.id], 0)
        return answer

    def is_itself(self, host: Host, control: Answer) -> Steps[bool]:
        """A page that is not what it was may be new at every visit. A wall is the same twice."""
        if not control.page:
            return control.not_modified
        stored = (Outline.of(Content(**content)) for _, content in pages.contents(self._db, [control.link.id]))
        now = _outline(control)
        if any((old.title and old.title == now.title) or old.likeness(now) >= SAME_SHARE for old in stored):
            return True
        again = yield from self.ask(host, control.link)
        return bool(again.page) and now.likeness(_outline(again)) < SAME_SHARE

    def leave(self, host: Host, streak: Collection[int] = (), reason: str = WALLED) -> None:
        """Leave the site until the next run. The pages of a `streak` were stored before the wall came to light."""
        site, db = host.site, self._db
        self._session.harvest.batch.on(site.id).down, host.frontier.budget = True, 0
        with db.begin():
            self._session.commit()
            pages.drop_unseen(db, streak)
            link_queue.start_over(db, streak)
            hosts.expire_robots(db, site.id)  # tonight's may be the wall's too
            if site.probing:  # and so may its last few pages
                link_queue.fetch_anew(db, [site.id])
            links.put_off_site(db, site.id, NEXT_NIGHT, reason, retry=True)

    def wind_up(self) -> None:
        """A streak that the round's end cut short may be a wall's start, so its links are asked again soon."""
        short = [link_id for streak in self._streaks.values() if 1 < len(streak.ids) < STREAK for link_id in streak.ids]
        link_queue.ask_again(self._db, short, NEXT_NIGHT)
        link_queue.put_off_doubted(self._db, self._spared)
