"""The texts that a page, a script or a JSON file keeps by key, in each wanted language."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from urllib.parse import urlsplit

from bicrawl_lib.crawl.ingest.parsing import MAX_PAGE_SECONDS
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.confined import OverLimit, confined
from bicrawl_lib.extract.html.literals import Literal, literals
from bicrawl_lib.extract.html.parser import decode_html, parse_utf8
from bicrawl_lib.fetch.language_markers import markers_for
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.lang.identify import identifier_for
from bicrawl_lib.lang.wanted import Wanted

# Fewer texts than these are the labels of a switch.
FEWEST_TEXTS = 3
SAMPLE_TEXTS = 30

_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|[^\W_]+")
# What a program fills in: {name}, {{count}}, ${x}, %s, %(n)d, %{x}, :name, __x__, $t(key), @:key, <0>, one | many.
_TEMPLATE = re.compile(
    r"\{[^{}]*\}|%(?:\(\w+\)|\d\$)?[sd@](?![a-z])|%\w+%|(?:^|\s):[a-z_]{2,}|__\w+__|\$t\(|@:\w|</?\d+>|\$\d\b(?![.,]\d)"
)
_ADDRESS = re.compile(r"(?a)\S*(?:/|\.[a-z]{2,4}$)\S*")

Dictionary = dict[str, str]
"""Texts, which may hold markup, by key. Dots join the names in a key."""


@lru_cache(50_000)
def _tagged(name: str, wanted: Wanted) -> tuple[str, str] | None:
    """The wanted language that a name begins or ends with, and its other words: `km`, `title_zh_TW`, `enText`."""
    words = [word.lower() for word in _WORD.findall(name)] if " " not in name and len(name) < 40 else []
    for size in (3, 2, 1):
        for tag, rest in ((words[-size:], words[:-size]), (words[:size], words[size:])):
            if len(tag) == size and language_of("-".join(tag), wanted):
                return "-".join(tag), "-".join(rest)
    return None


def language_of(tag: str, wanted: Wanted) -> str | None:
    """The wanted language that a site spells so."""
    language = markers_for(wanted).read(f"http://-/#{tag}").language
    return language if language in wanted else None


def tag_of_file(url: str, wanted: Wanted) -> str | None:
    """As in `km.json`, `km/common.json`, `messages_km.js` and `texts?lang=km`."""
    parts = urlsplit(url)
    folder, file = ["", *parts.path.split("/")][-2:]
    names = (*file.split(".")[:2], folder, *(part.rpartition("=")[2] for part in parts.query.split("&")))
    return next((found[0] for name in names if (found := _tagged(name, wanted))), None)


def _sorted_out(found: Iterable[Literal], wanted: Wanted) -> Iterator[tuple[str | None, tuple[str, ...], str]]:
    """Each text with the outermost language in its path, and the path without that."""
    for path, text, _ in found:
        for at, name in enumerate(path):
            if tagged := _tagged(name, wanted):
                yield tagged[0], (*path[:at], *filter(None, tagged[1:]), *path[at + 1 :]), text
                break
        else:
            yield None, path, text


def _is_text(text: str) -> bool:
    return any(map(str.isalpha, text)) and not _TEMPLATE.search(text) and not _ADDRESS.fullmatch(text)


def _guess(texts: Iterable[str], wanted: Wanted) -> str | None:
    return identifier_for(wanted).guess(" ".join(sorted(texts, key=len, reverse=True)[:SAMPLE_TEXTS]))


def _literals(response: Response) -> list[Literal]:
    page = response.format == "html" and response.body.lstrip()[:1] not in b"{["
    try:
        text = response.body.decode() if not page else None
    except UnicodeDecodeError:
        text = None
    text = text or decode_html(response.body, response.content_type, response.url)[0].decode()
    try:
        return confined(literals, text, page, seconds=MAX_PAGE_SECONDS)
    except OverLimit:
        return []


def dictionaries(response: Response, wanted: Wanted) -> dict[str, Dictionary]:
    """By the language's tag."""
    found = _literals(response) if response.format in (None, "html") else []
    rows = list(_sorted_out((literal for literal in found if not literal.shown), wanted))
    whole = tag_of_file(response.url, wanted) if response.format is None else None
    if whole and 2 * sum(tag is None for tag, _, _ in rows) > len(rows):
        # The name of a variable that holds all of it may differ from file to file.
        cut = len({literal.path[:1] for literal in found}) == 1 and all(len(literal.path) > 1 for literal in found)
        rows = [(whole, path[cut:], text) for path, text, _ in found]
    tagged: defaultdict[str, Dictionary] = defaultdict(dict)
    for tag, path, text in rows:
        if tag and _is_text(text):
            tagged[tag].setdefault(".".join(path), text)
    # The language that a site began in often has no tag. It is the page's text, the keys, or `title` beside `title_km`.
    keys = set(chain.from_iterable(tagged.values()))
    untagged = chain(
        ((path, text) for tag, path, text in rows if not tag and ".".join(path) in keys),
        ((path, path[-1]) for tag, path, _ in rows if tag and path and " " in path[-1]),
        ((path, text) for path, text, shown in found if shown),
    )
    original = {".".join(path): text for path, text in untagged if _is_text(text)}
    if original and (language := _guess(original.values(), wanted)) in wanted:
        own = tagged[next((tag for tag in tagged if language_of(tag, wanted) == language), str(language))]
        known = twin_keys(original, own)
        own |= {key: text for key, text in original.items() if key not in known}
    return {tag: texts for tag, texts in tagged.items() if len(texts) >= FEWEST_TEXTS}


def blocks_of(dictionary: Dictionary) -> tuple[list[Block], list[str]]:
    """Its texts as a page's blocks, and the key of each."""
    parsed = ((key, parse_utf8(text.replace("\n\n", "<p>").encode()).blocks) for key, text in dictionary.items())
    keyed = [(Block(block.text), key) for key, blocks in parsed for block in blocks]
    return [block for block, _ in keyed], [key for _, key in keyed]


def _endings(key: str) -> Sequence[str]:
    names = key.split(".")
    return [".".join(names[at:]) for at in range(1, len(names))]


def twin_keys(ours: Collection[str], theirs: Collection[str]) -> dict[str, str]:
    """For each of our keys, theirs: the same, or the only one that is it with or without more names in front."""
    ours, theirs = dict.fromkeys(ours), dict.fromkeys(theirs)
    twins = {key: key for key in ours if key in theirs}
    near = [(key, end) for key in ours if key not in twins for end in _endings(key) if end in theirs]
    near += [(end, key) for key in theirs if key not in twins for end in _endings(key) if end in ours]
    near = [(one, other) for one, other in near if one not in twins and other not in twins]
    left, right = Counter(one for one, _ in near), Counter(other for _, other in near)
    return twins | {one: other for one, other in near if left[one] == right[other] == 1}
