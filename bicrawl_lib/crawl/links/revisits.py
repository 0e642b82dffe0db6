"""When a link is next due. Each function updates the link, and returns its visit."""

from bicrawl_lib.store.links import NEXT_NIGHT, Link, Priority, State, Visit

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
# A page is gone when it answers 404 on three different days.
NOT_FOUND_TRIES = 3


def _settle(link: Link, state: State, reason: str | None = None) -> None:
    link.state, link.reason, link.failures, link.misses = state, reason, 0, 0
    link.retry = link.doubted = link.barred = False
    if link.priority != Priority.LISTING:
        link.priority = Priority.REVISIT


def _visit(link: Link, hours: float) -> Visit:
    longest = NEXT_NIGHT if link.seed else LONGEST_FOR_LISTINGS if link.priority == Priority.LISTING else LONGEST
    return Visit(link, min(hours, longest))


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
    """That a page has moved for good takes a second night to show."""
    again = link.state == "redirected" and link.revisit_hours
    if for_good and link.state != "fetched":
        link.revisit_hours = LONGEST_RETRY
    else:
        link.revisit_hours = min(2 * again, LONGEST_RETRY) if again else NEXT_NIGHT
    _settle(link, "redirected")
    link.redirect_to, link.priority, link.etag, link.last_modified = target_id, Priority.REVISIT, None, None
    return _visit(link, link.revisit_hours)


def after_skip(link: Link, reason: str, *, forbidden: bool = False, unsure: bool = False) -> Visit:
    """It is no page, or may not be fetched. That may pass, if it was one until now or we are `unsure`."""
    passing = link.state == "fetched" or (unsure and link.state != "skipped")
    hours = NEXT_NIGHT if passing else FORBIDDEN_REVISIT if forbidden else LONGEST
    _settle(link, "skipped", reason)
    return _visit(link, hours)


def after_limit(link: Link, reason: str) -> Visit:
    link.priority = Priority.REVISIT
    _settle(link, "skipped", reason)
    link.barred = True
    return Visit(link, BARRED_REVISIT)


def after_no_sitemap(link: Link, reason: str) -> Visit:
    """A guess that came to nothing is made again, ever more seldom: it may have met a bad night."""
    misses = min(link.misses + 1, 100)
    link.priority = Priority.PROMISING
    _settle(link, "skipped", reason)
    link.misses = misses
    return Visit(link, min(NEXT_NIGHT * RETRY_FACTOR ** (misses - 1), LONGEST))


def _fail(link: Link, reason: str) -> None:
    link.state, link.reason, link.failures, link.doubted = "failed", reason, min(link.failures + 1, 100), False
    if link.priority == Priority.URGENT:
        link.priority = Priority.NEW


def after_miss(link: Link, reason: str, *, final: bool) -> Visit:
    """The server says that there is no such page. A `final` word is taken at once for a page that we have had."""
    link.misses, link.retry = min(link.misses + 1, 100), False
    gone = link.misses >= NOT_FOUND_TRIES or (final and link.revisit_hours is not None and not link.sitemap)
    _fail(link, reason)
    link.state = "gone" if gone else "failed"
    return Visit(link, NEXT_NIGHT)


def after_failure(link: Link, reason: str, *, keep_trying: bool = False) -> Visit:
    _fail(link, reason)
    link.misses, link.retry = 0, keep_trying or link.seed or link.failures <= QUICK_RETRIES
    hours = min(FIRST_RETRY * RETRY_FACTOR ** (link.failures - 1), LONGEST_RETRY)
    return _visit(link, NEXT_NIGHT if link.seed else hours)


def after_doubt(link: Link, reason: str) -> Visit:
    """Its answer is not believed, so it stays as it was."""
    link.reason, link.retry, link.doubted = reason, True, True
    return Visit(link, NEXT_NIGHT)
