"""When a link is next due. Each function updates the link, and returns its visit."""

from datetime import UTC, datetime, timedelta

from bicrawl_lib.store.links import NEXT_NIGHT, Doubt, Link, Priority, State, Visit

DAY = 24.0
FIRST_REVISIT = 7 * DAY - 4
LONGEST = 90 * DAY
LONGEST_FOR_LISTINGS = 4 * DAY - 4
FORBIDDEN_REVISIT = 7 * DAY
BARRED_REVISIT = 3650 * DAY
FIRST_RETRY = 1.0
RETRY_FACTOR = 4
LONGEST_RETRY = 30 * DAY
# After this many failures in a row a link waits out its back-off; before, the next run tries it at once.
QUICK_RETRIES = 3
# An answer that would take something away is believed when each visit has given it for this long, and this often.
# A wall or an outage is seldom left up for a week. Four hours short, so that a night's crawl may start early.
LASTING = 7 * DAY - 4, 3
LASTING_MOVE = 2 * DAY - 4, 2


def _settle(link: Link, state: State, reason: str | None = None) -> None:
    link.state, link.reason, link.failures, link.misses = state, reason, 0, 0
    link.retry, link.barred, link.doubt, link.doubted_since = False, False, None, None
    if link.priority != Priority.LISTING:
        link.priority = Priority.REVISIT


def _visit(link: Link, hours: float) -> Visit:
    longest = NEXT_NIGHT if link.seed else LONGEST_FOR_LISTINGS if link.priority == Priority.LISTING else LONGEST
    return Visit(link, min(hours, longest))


def _age(link: Link) -> float:
    """Of its doubt, in hours."""
    return (datetime.now(UTC) - link.doubted_since) / timedelta(hours=1) if link.doubted_since else 0


def lasts(link: Link, doubt: Doubt, *, anew: bool = False) -> bool:
    """Move the link's clock on by this answer, and say whether that has now lasted."""
    if anew or link.doubt != doubt:
        link.doubt, link.doubted_since, link.misses = doubt, datetime.now(UTC), 0
    link.misses = min(link.misses + 1, 100)
    hours, visits = LASTING_MOVE if doubt == "moved" else LASTING
    return _age(link) >= hours and link.misses >= visits


def is_ripe(link: Link) -> bool:
    """Whether it must be asked tonight, if its doubt is to be settled on time."""
    hours, visits = LASTING_MOVE if link.doubt == "moved" else LASTING
    return _age(link) >= hours - DAY * max(visits - link.misses - 1, 0)


def after_doubt(link: Link, reason: str | None) -> Visit:
    """Its answer is not believed, so it stays as it was. A 304 would not tell whether its text is back."""
    link.reason, link.retry, link.etag, link.last_modified = reason, True, None, None
    link.priority = Priority.LISTING if link.seed else Priority.REVISIT
    return Visit(link, NEXT_NIGHT)


def after_new_version(link: Link) -> Visit:
    """Its clock stands until that is judged."""
    if link.doubt is None:
        return after_fetch(link, changed=True)
    link.state, link.failures, link.redirect_to = "fetched", 0, None
    return Visit(link, NEXT_NIGHT)


def after_edit(link: Link, *, rewritten: bool) -> Visit:
    """A page that is hardly the same is asked once more in full, so a wall that passed for an edit costs one night."""
    if link.state == "fetched":
        _settle(link, "fetched")
    if rewritten:
        link.etag = link.last_modified = None
    return _visit(link, NEXT_NIGHT if rewritten else link.revisit_hours or NEXT_NIGHT)


def after_fetch(link: Link, *, changed: bool) -> Visit:
    """A page that changed is revisited twice as soon, and one that didn't, half as often."""
    first = link.revisit_hours is None or link.state == "redirected"
    if link.sitemap or (link.priority == Priority.LISTING and (changed or first)):
        hours = NEXT_NIGHT
    elif first or link.revisit_hours is None:
        hours = FIRST_REVISIT
    else:
        hours = link.revisit_hours / 2 if changed else link.revisit_hours * 2
    _settle(link, "fetched")
    visit = _visit(link, max(NEXT_NIGHT, hours))
    link.redirect_to, link.revisit_hours = None, visit.hours
    return visit


def after_redirect(link: Link, target_id: int, *, for_good: bool) -> Visit:
    """A link that has never given a page may have met a wall, so it too is asked again within a week."""
    again = link.state == "redirected" and link.revisit_hours
    if for_good:
        link.revisit_hours = LONGEST_RETRY if link.redirect_to == target_id else FIRST_REVISIT
    else:
        link.revisit_hours = min(2 * again, LONGEST_RETRY) if again else NEXT_NIGHT
    _settle(link, "redirected")
    link.redirect_to, link.priority, link.etag, link.last_modified = target_id, Priority.REVISIT, None, None
    return _visit(link, link.revisit_hours)


def after_skip(link: Link, reason: str, *, forbidden: bool = False) -> Visit:
    """It is no page, or may not be fetched."""
    hours = LONGEST if not forbidden else NEXT_NIGHT if link.state == "fetched" else FORBIDDEN_REVISIT
    _settle(link, "skipped", reason)
    return _visit(link, hours)


def after_limit(link: Link, reason: str) -> Visit:
    link.priority = Priority.REVISIT
    _settle(link, "skipped", reason)
    link.barred = True
    return Visit(link, BARRED_REVISIT)


def after_unsure_skip(link: Link, reason: str) -> Visit:
    """A guessed sitemap, or an answer such as a broken site gives. It is asked again, ever more seldom."""
    misses = min(link.misses + 1, 100)
    _settle(link, "skipped", reason)
    link.misses = misses
    hours = NEXT_NIGHT * RETRY_FACTOR ** (misses - 1)
    return Visit(link, min(hours, LONGEST)) if link.sitemap else _visit(link, hours)


def _fail(link: Link, reason: str) -> None:
    link.state, link.reason, link.failures = "failed", reason, min(link.failures + 1, 100)
    if link.priority == Priority.URGENT:
        link.priority = Priority.NEW


def after_miss(link: Link, reason: str) -> Visit:
    """The server says that there is no such page. Dead links are common, so they are asked on days 1, 3 and 7."""
    gone = lasts(link, "missing")
    _fail(link, reason)
    link.state, link.retry = "gone" if gone else "failed", False
    if gone:  # a seed stays, as one that has never given a page
        link.revisit_hours = None
    return _visit(link, max(NEXT_NIGHT, min(2 * _age(link) - 4, LASTING[0] - _age(link))))


def after_failure(link: Link, reason: str, *, keep_trying: bool = False) -> Visit:
    _fail(link, reason)
    link.misses = link.misses if link.doubt else 0
    link.retry = keep_trying or link.seed or link.failures <= QUICK_RETRIES
    hours = min(FIRST_RETRY * RETRY_FACTOR ** (link.failures - 1), LONGEST_RETRY)
    return _visit(link, NEXT_NIGHT if link.seed else hours)
