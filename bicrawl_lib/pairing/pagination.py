"""An article that is one page in one language, and runs over several in the other."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from bicrawl_lib.store.descriptions import StoredPage

NEXT_PAGE = "another page of its twin"
# A twin that is at most this share of a page's length may be only a part of its translation.
PART_SHARE = 0.75
# More pages than this under one name are a listing, or articles that are numbered.
MOST_PARTS = 12
# ?page=2, /2/, /page/2, -p2, _2.html
_PAGE_NUMBER = re.compile(
    r"[?&](?:p|pg|page[a-z_]{0,4}|part)=\d\d?(?=&|$)|[-_/,.](?:(?:p|page|part)[-_/]?)?\d\d?(?=(?:\.[a-z]{3,5})?/?$)",
    re.IGNORECASE,
)


def _article(page: StoredPage) -> tuple[str | None, str]:
    """What the pages of one article have in common."""
    return page.language, _PAGE_NUMBER.sub("", page.url, count=1).replace("&", "?", 1).rstrip("/")


def _is_part(page: StoredPage, whole: StoredPage) -> bool:
    return 0 < (page.length or 0) <= PART_SHARE * (whole.length or 0)


def are_instalments(one: StoredPage, other: StoredPage, whole: StoredPage) -> bool:
    """Whether two pages may each translate another part of `whole`, and so are no rivals for it."""
    parts = _is_part(one, whole) and _is_part(other, whole)
    return parts and one.body_hash != other.body_hash and _article(one) == _article(other)


def further(pages: Mapping[int, StoredPage], pairs: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """For each pair whose one page is much the shorter: its longer page, with each other page of the shorter."""
    lopsided = [
        (ids, side)
        for ids in pairs
        if ids[0] in pages and ids[1] in pages
        for side in (0, 1)
        if _is_part(pages[ids[side]], pages[ids[1 - side]])
    ]
    articles = defaultdict(list)
    for page in pages.values() if lopsided else ():
        articles[_article(page)].append(page)
    for ids, side in lopsided:
        part, whole = pages[ids[side]], pages[ids[1 - side]]
        others = articles[_article(part)]
        for other in others if len(others) <= MOST_PARTS else ():
            if are_instalments(part, other, whole):
                yield (other.id, whole.id) if side == 0 else (whole.id, other.id)
