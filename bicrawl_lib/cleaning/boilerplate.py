"""What a sample of a site's pages shows: which blocks frame a page, and which inline boundaries part blocks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from bicrawl_lib.extract.blocks import CODE, LINK, TITLE
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang.characters import STOPS

# A block is repeated when this many pages have it, and this share of them. Each language has its own footer.
BOILERPLATE_PAGES = 4
BOILERPLATE_SHARE = 0.1
# It is looked for this far from a page's start and end.
EDGE_BLOCKS = 500
# A paragraph has this many bytes, or half as many and a full stop. Less is a label or a heading.
PARAGRAPH_BYTES = 50
# A block on fewer pages than this share of those that have the frame around it is no part of that frame.
FRAME_SHARE = 0.7
# A post's page or a listing has one paragraph that no other page has, such as a byline, or this share of them.
OWN_SHARE = 0.25
POST_PARAGRAPHS = 4  # A notice has fewer.
# Twin pages share their markup, so where one language's text shows a boundary to be a cut, about half of its cases do.
CUT_SHARE = 0.25


class _Page(NamedTuple):
    blocks: tuple[int, ...]  # hashes, in order
    paragraphs: tuple[int, ...]  # where the blocks that could be its prose are
    framing: frozenset[int]  # hashes of those that its markup puts in the frame


def learn_boilerplate(contents: Iterable[Content]) -> set[int]:
    """Hashes of the site's menus, footers and notices, and of the markup of its boundaries that are cuts."""
    pages: dict[frozenset[int], _Page] = {}
    boundaries: defaultdict[int, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for content in (content for content in contents if not content.keys):
        page = _page(content)
        pages.setdefault(frozenset(page.blocks), page)
        for block, offset, markup in content.seams:
            boundaries[markup][bool(offset)].add(content.texts[block][:100])
    cuts = {
        markup
        for markup, (sure, doubtful) in boundaries.items()
        if doubtful and len(sure) >= CUT_SHARE * (len(sure) + len(doubtful))
    }
    return _frame(list(pages.values()), Counter(chain.from_iterable(pages))) | cuts


def boilerplate_in(content: Content, boilerplate: Collection[int]) -> list[int]:
    """Its blocks that are. A link's hash is inverted: a headline that every page links to is still its page's text."""
    keys = enumerate(map(hash64, content.texts if boilerplate and not content.keys else ()))
    return [at for at, key in keys if key in boilerplate or (~key in boilerplate and content.kinds[at] == LINK)]


def _page(content: Content) -> _Page:
    texts, kinds, framing = content.texts, content.kinds, set(content.framing)
    edges: Sequence[int] = range(len(texts))
    if len(texts) > 2 * EDGE_BLOCKS:
        edges = (*edges[:EDGE_BLOCKS], *edges[-EDGE_BLOCKS:])
    blocks = tuple([~hash64(texts[at]) if kinds[at] == LINK else hash64(texts[at]) for at in edges])
    paragraphs = [place for place, at in enumerate(edges) if at not in framing and _is_paragraph(texts[at], kinds[at])]
    return _Page(blocks, tuple(paragraphs), frozenset(b for b, at in zip(blocks, edges, strict=True) if at in framing))


def _is_paragraph(text: str, kind: str) -> bool:
    if kind in (LINK, TITLE, CODE, "h1"):
        return False
    return len(text.encode()) >= (PARAGRAPH_BYTES // 2 if text[-1] in STOPS else PARAGRAPH_BYTES)


def _frame(pages: Sequence[_Page], counts: Mapping[int, int]) -> set[int]:
    """The repeated blocks that are no post, and that most of their pages have outside their own text."""
    enough = max(BOILERPLATE_PAGES, BOILERPLATE_SHARE * len(pages))
    repeated = {block for block, count in counts.items() if count >= enough}
    inside = Counter(chain.from_iterable(_reused(page, counts, repeated) for page in pages))
    outside = {block for block in repeated if 2 * inside[block] <= counts[block]}
    framed = Counter(chain.from_iterable(page.framing for page in pages))
    return outside - _posts(pages, counts, repeated) | {
        block for block, count in framed.items() if count >= BOILERPLATE_PAGES and 2 * count > counts[block]
    }


def _reused(page: _Page, counts: Mapping[int, int], repeated: Collection[int]) -> set[int]:
    """The paragraphs amid the page's own, or beside them and much rarer than its frame."""
    blocks = page.blocks
    own = [at for at in page.paragraphs if blocks[at] not in repeated]
    paragraphs = {blocks[at] for at in page.paragraphs}
    common = sorted(counts[block] for block in blocks if block in repeated and block not in paragraphs)
    common = common or sorted(counts[block] for block in paragraphs if block in repeated)
    if not common:
        return set()
    most = FRAME_SHARE * common[2 * len(common) // 3]
    rare = {block for block in paragraphs if block in repeated and counts[block] < most}
    if len(rare) >= POST_PARAGRAPHS:  # a probe may meet a post's listings before its page
        own = [at for at in page.paragraphs if blocks[at] in rare or blocks[at] not in repeated]
    if not own:
        return set()
    first, last = own[0], own[-1]
    while first and counts[blocks[first - 1]] < most and blocks[first - 1] not in page.framing:
        first -= 1
    while last + 1 < len(blocks) and counts[blocks[last + 1]] < most and blocks[last + 1] not in page.framing:
        last += 1
    return {blocks[at] for at in page.paragraphs if first <= at <= last}


def _posts(pages: Sequence[_Page], counts: Mapping[int, int], repeated: set[int]) -> set[int]:
    """The text of pages that consist of repeated paragraphs: where two such differ, and a third lists both."""
    homes: dict[int, set[int]] = {}  # the repeated blocks of each, by its rarest paragraph
    borrowed: Counter[int] = Counter()  # how many such pages have each block
    for page in pages:
        shared = [page.blocks[at] for at in page.paragraphs if page.blocks[at] in repeated]
        if shared and len(page.paragraphs) - len(shared) <= max(1, OWN_SHARE * len(page.paragraphs)):
            rarest, blocks = min(shared, key=counts.__getitem__), repeated.intersection(page.blocks)
            homes[rarest] = min(homes.get(rarest, blocks), blocks, key=len)
            borrowed.update(blocks)
    listed: defaultdict[int, set[int]] = defaultdict(set)
    for together in {frozenset(homes.keys() & page.blocks) for page in pages}:
        for post in together:
            listed[post] |= together
    posts: set[int] = set()
    for post, blocks in homes.items():
        others = [homes[other] for other in listed[post] if other not in blocks and post not in homes[other]]
        if others:  # What is as common on pages with a text of their own is a widget.
            posts.update(
                block for block in blocks.difference(*others) if borrowed[block] >= FRAME_SHARE * counts[block]
            )
    return posts
