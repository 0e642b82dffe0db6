"""A night's answer is evidence, not yet truth.

An answer is suspect if it would replace a stored page or take it away. Then a few other stored pages are asked, as
witnesses. If one is as it was, the suspect is believed at once. If they have met the same fate, the site is doubted:
nothing stored changes until that has lasted.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from bicrawl_lib.crawl import answers
from bicrawl_lib.crawl.answers import Answer
from bicrawl_lib.crawl.connectivity import is_sound
from bicrawl_lib.crawl.ingest.reading import Reading
from bicrawl_lib.crawl.links import revisits
from bicrawl_lib.crawl.recorder import MISSING, Recorder
from bicrawl_lib.crawl.schedule import Host
from bicrawl_lib.crawl.session import Session, Steps
from bicrawl_lib.crawl.sites.looks import ALIKE_SHARE, MOST_LINES, Look, masked
from bicrawl_lib.extract.confined import OVER_LIMIT
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.fetch.responses import Failure, Kind
from bicrawl_lib.store import doubts, hosts, link_queue, links, pages, sites
from bicrawl_lib.store.doubts import FATES, Fate
from bicrawl_lib.store.links import NEXT_NIGHT, Link, Priority
from bicrawl_lib.store.sites import Site

# Four hours short, so that a night's crawl may start early. A wall or an outage is seldom left up for a week.
LASTING = timedelta(days=7, hours=-4)
LASTING_MOVE = timedelta(days=2, hours=-4)
WITNESSES = 3
# This many pages that turn into one text are doubted, even while the rest of their site is as it was.
MANY = 3
REMEMBERED = 8
# After each page that really has vanished, twice as many more are believed unheard, up to this many.
MOST_UNHEARD = 15
# New links that answer alike this often in a row call for a witness; after a calm one, four times as often.
# Dead links are common, and are tried on three nights anyway.
STREAK = 4
STREAK_OF_ERRORS = 25
STREAK_SHARE = 0.5
REFUSED = (401, 403)


class Suspect(NamedTuple):
    answer: Answer
    fate: Fate
    look: Look | None = None  # of its new text
    retitled: bool = False

    def resembles(self, look: Look | None) -> bool:
        """Whether both have much the same text; or one new title, and something more in common than changing ads."""
        if not (self.look and look):
            return False
        if self.retitled and self.look.title == look.title and (self.look.lines & look.lines) - {look.title}:
            return True
        return self.look.likeness(look) >= ALIKE_SHARE


@dataclass
class _Streak:
    key: tuple[Fate, str] | None = None
    page: Reading | None = None  # the latest
    ids: list[int] = field(default_factory=list)
    patience: int = 1


@dataclass
class _Case:
    """What a round has seen of one site."""

    believed: deque[Look] = field(default_factory=lambda: deque(maxlen=REMEMBERED))
    walls: deque[Look] = field(default_factory=lambda: deque(maxlen=REMEMBERED))
    unheard: Counter[Fate] = field(default_factory=Counter)
    grace: Counter[Fate] = field(default_factory=Counter)
    streak: _Streak = field(default_factory=_Streak)
    closed: bool = False  # the whole site is doubted
    settling: bool = False  # and that has lasted


def _look(page: Reading | None) -> Look | None:
    return Look.of(Content.of(page.document.blocks)) if page else None


def _says_the_same(page: Reading, other: Reading) -> bool:
    """Of two pages with one title. Where they have no other text, their links tell."""
    one, two = _look(page), _look(other)
    if one and two and len(one.lines | two.lines) > 1:
        return one.likeness(two) >= STREAK_SHARE
    return page.document.anchors == other.document.anchors


def _fate(answer: Answer) -> Fate | None:
    """What the answer would make of a stored page, unless that depends on its text or nothing would be lost."""
    reply = answer.reply
    if answer.redirect:
        return "moved" if answer.for_good else "redirects"
    if isinstance(reply, Failure):
        return "errors" if reply.permanent and reply.kind != Kind.FORBIDDEN and reply.reason not in OVER_LIMIT else None
    return "errors" if reply.status in MISSING or reply.status in REFUSED else None


def _has_lasted(site: Site, suspect: Suspect) -> bool:
    fate, target = suspect.fate, suspect.answer.redirect
    if fate == "moved" and target and target.site == site.moved_to and not site.doubt:
        return True  # that it has moved there is believed already
    if site.doubted_since is None or (fate == "same text" and site.doubt != fate):
        return False
    return datetime.now(UTC) - site.doubted_since >= (LASTING_MOVE if fate == site.doubt == "moved" else LASTING)


class Doubts:
    def __init__(self, session: Session, recorder: Recorder) -> None:
        self._session, self._recorder, self._db = session, recorder, session.db
        self._cases: defaultdict[int, _Case] = defaultdict(_Case)

    def weigh(self, host: Host, answer: Answer, *, as_witness: bool = False) -> Steps[bool]:
        """Record the answer if it is believed, and return whether it is. A calm witness was not due, so is not."""
        site, case = host.site, self._cases[host.site.id]
        if case.closed:  # it was under way on another host, and has been put off with the rest
            self._session.harvest.batch.on(site.id).down = True
            self._session.harvest.count(site.id, "doubted")
            return False
        suspect = self._suspect(answer)
        if suspect and _has_lasted(site, suspect):
            if site.down and not case.settling:  # or each page would sit out the wait when its own time comes
                case.settling = True
                doubts.extend(self._db, site.id)
        elif suspect and not (yield from self._hear(host, suspect, as_witness)):
            return False
        if as_witness and not suspect and is_sound(answer.reply):
            self._dismiss(host, answer)
            return True
        new = answer.link.state == "new" and not answer.link.sitemap
        self._recorder.record(host.frontier, answer)
        if new:
            yield from self._watch_streak(host, answer)
        return not case.closed

    def _stored_look(self, link: Link) -> Look | None:
        return next((Look.of(Content(**stored)) for _, stored in pages.contents(self._db, [link.id])), None)

    def _suspect(self, answer: Answer) -> Suspect | None:
        link, fate = answer.link, _fate(answer)
        if link.state not in ("fetched", "failed") or not (fate or answer.page) or (link.misses and fate == "errors"):
            return None
        if link.sitemap:
            return Suspect(answer, fate or "same text", _look(answer.page), True) if link.state == "fetched" else None
        stored = next(iter(pages.glimpse(self._db, [link.id])), None)
        if stored is None or stored.opted_out or (answer.page and answer.page.text_hash == stored.text_hash):
            return None
        if fate:
            return Suspect(answer, fate)
        old, new = self._stored_look(link), _look(answer.page)
        if old and new and not old.lives_on_in(new):
            return Suspect(answer, "same text", new, old.title != new.title)
        return None

    def _hear(self, host: Host, suspect: Suspect, just_seen: bool) -> Steps[bool]:
        """Whether the suspect is to be believed. With no witness it is, unless its page was `just_seen` in order."""
        case, link = self._cases[host.site.id], suspect.answer.link
        if any(map(suspect.resembles, case.walls)):
            return self._doubt_pages(host, [suspect])
        if case.unheard[suspect.fate] and link.priority != Priority.LISTING:
            case.unheard[suspect.fate] -= 1
            return True
        self._session.commit()
        near, far = link_queue.witnesses(self._db, link, [link.id]) if not host.site.blacklisted else ([], [])
        # A wall may stand before one section. But a section may really be deleted, so then its neighbours don't tell.
        choice = [*near[:2], *far, *near[2:]] if suspect.look else [*far, *near]
        fellows, calm = yield from self._call(host, suspect, choice[:WITNESSES])
        if (fellows or just_seen) and not calm:
            return self._doubt_site(host, [suspect, *fellows])
        alike = [suspect, *(fellow for fellow in fellows if suspect.resembles(fellow.look))]
        if suspect.look and len(alike) + sum(map(suspect.resembles, case.believed)) >= MANY:
            case.walls.append(suspect.look)
            return self._doubt_pages(host, alike)
        for fellow in fellows:
            self._recorder.record(host.frontier, fellow.answer)
        if suspect.look:
            case.believed.extend(its.look for its in alike if its.look)
        else:
            case.unheard[suspect.fate] = case.grace[suspect.fate]
            case.grace[suspect.fate] = min(2 * case.grace[suspect.fate] + 1, MOST_UNHEARD)
        return True

    def _call(self, host: Host, suspect: Suspect, witnesses: Sequence[Link]) -> Steps[tuple[list[Suspect], bool]]:
        """Ask witnesses until one speaks for the site. Returns those that didn't, and whether one did."""
        fellows: list[Suspect] = []
        for link in witnesses:
            answer = yield from answers.get(self._session, host, link)
            if isinstance(answer.reply, Failure) and answer.reply.kind in (Kind.FORBIDDEN, Kind.PAUSED):
                continue
            due, other = host.frontier.drop(link.id), self._suspect(answer)
            if other is None and not is_sound(answer.reply):
                other = Suspect(answer, "errors")
            elif other is None and suspect.look and suspect.resembles(look := self._stored_look(link)):
                other = Suspect(answer, suspect.fate, look)  # it was stored behind the same wall
            rewritten = other and other.look and suspect.look and not suspect.resembles(other.look)
            # A site that has given nothing yet has nothing to lose, and may just have replaced a notice.
            if other and not rewritten and (host.site.passed or other.fate == suspect.fate):
                fellows.append(other)
                continue
            if due or other:
                self._recorder.record(host.frontier, answer)
            else:
                self._dismiss(host, answer)
            return fellows, True
        return fellows, False

    def _watch_streak(self, host: Host, answer: Answer) -> Steps[None]:
        """New links have nothing stored to differ from. But when many answer alike, a stored page can tell why."""
        streak, fate, page = self._cases[host.site.id].streak, _fate(answer), answer.page
        key: tuple[Fate, str] | None = None
        if page and len(page.document.blocks) <= MOST_LINES:
            key = "same text", masked(page.title)
        elif fate:
            key = fate, answer.redirect.url.partition("?")[0] if answer.redirect else ""
        if key != streak.key or (page and streak.page and not _says_the_same(page, streak.page)):
            streak.key, streak.ids = key, []
        streak.page = page if key else None
        streak.ids.append(answer.link.id)
        if key is None or len(streak.ids) < streak.patience * (STREAK_OF_ERRORS if fate == "errors" else STREAK):
            return
        streak.patience *= 4
        look = _look(page)
        self._session.commit()
        near, far = link_queue.witnesses(self._db, answer.link, ids := list(streak.ids))
        for link in [*far, *near][:1]:
            witness = yield from answers.get(self._session, host, link)
            other = self._suspect(witness)
            if (
                other
                and other.fate == key[0]
                and not _has_lasted(host.site, other)
                and (not look or other.resembles(look))
            ):
                self._doubt_site(host, [other], ids)
            else:
                self._dismiss(host, witness, calm=other is None)

    def _dismiss(self, host: Host, witness: Answer, *, calm: bool = True) -> None:
        """A witness that was not due keeps its turn. But an opt-out on the same text takes effect at once."""
        if calm and witness.page and witness.page.opted_out:
            self._recorder.record(host.frontier, witness)
        else:
            self._session.harvest.count(host.site.id, "witness")

    def wind_up(self, site_ids: Collection[int]) -> None:
        """A streak that the round's end cut short may be a wall's start, so its links are asked again soon."""
        streaks = [case.streak for case in self._cases.values() if case.streak.key and not case.closed]
        if ids := [link_id for streak in streaks if 1 < len(streak.ids) < STREAK for link_id in streak.ids]:
            link_queue.ask_again(self._db, ids, NEXT_NIGHT)
        doubts.end_settled(self._db, site_ids)

    def _doubt_pages(self, host: Host, suspects: Sequence[Suspect]) -> bool:
        first, harvest = suspects[0], self._session.harvest
        harvest.batch.visits += [revisits.after_doubt(its.answer.link, FATES[first.fate]) for its in suspects]
        harvest.batch.on(host.site.id)
        harvest.count(host.site.id, "doubted", len(suspects))
        doubts.note(self._db, host.site.id, first.fate)
        return False

    def _doubt_site(self, host: Host, suspects: Sequence[Suspect], streak: Collection[int] = ()) -> bool:
        """Leave the site until the next run. The pages of a `streak` were stored before it came to light."""
        site, db, (answer, fate, *_) = host.site, self._db, suspects[0]
        self._cases[site.id].closed, host.frontier.budget = True, 0
        self._doubt_pages(host, suspects)
        self._session.harvest.batch.on(site.id).down = True
        with db.begin():
            self._session.commit()
            pages.drop_unseen(db, streak)
            link_queue.ask_again(db, streak, 0)
            hosts.expire_robots(db, site.id)  # tonight's may be the wall's too
            if site.probing:  # its last few pages may be the wall's
                link_queue.fetch_anew(db, [site.id])
            links.put_off_site(db, site.id, NEXT_NIGHT, FATES[fate], retry=True)
            if fate == "moved" and answer.redirect and answer.redirect.site != site.name:
                sites.update(db, site.id, moved_to=answer.redirect.site)  # a takedown can't wait for it to last
        return False
