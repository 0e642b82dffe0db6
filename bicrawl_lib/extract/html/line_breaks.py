"""Which of an element's line breaks fall inside a sentence or a heading."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from bicrawl_lib.extract.blocks import LINK, Block
from bicrawl_lib.lang.characters import COLONS, SEMICOLONS, STOPS, WIDE, ends_sentence
from bicrawl_lib.lang.text_normalisation import tidy

# A line that was wrapped by hand has this many letters, and this share of the longest line's. A title has fewer.
WRAPPED_LINE = 25
FULL_LINE = 0.6
# Longer lines, or more of them, are no heading, whatever their element.
HEADING_LETTERS = 160
HEADING_LINES = 4

# A dot inside a word or a number ends nothing.
_HAS_STOP = re.compile(rf"[{STOPS}](?!(?<=[.!?])\w)")
_ITEM = re.compile(r"[-–—•·*・●○■□◆◇▪▶►※✓✔→]|[(（]?(?:\d{1,2}|[a-z]|[ivx]{2,4})(?:[.)）、](?!\d))|[①-⑳]")
_LABELLED = re.compile(r"[^:：,.]{1,25}(?:: |：)|\S+@|www\.|https?:")
_SMALL_WORD = re.compile(r"(?: [^\W\d]{1,3}| &)$")
_JUST_BEGUN = re.compile(r"[^\W\d]{4}[.!?] [^\W\d]+(?: [^\W\d]+){0,2}$")  # a sentence, after one that has ended
_FIRST_WORD = re.compile(r"[^\W\d_]++(?![\w@(]|[.:/]\S)")
_WIDE = re.compile(f"{WIDE}|[\uac00-\ud7a3]")
# Neither has spaces between words. The first scripts have a full stop; in the others a break may be all that there is.
_PHRASED = re.compile("[\u1000-\u109f\u1780-\u17ff]")
_UNSTOPPED = re.compile("[\u0e00-\u0eff]")
_LATIN = re.compile("[A-Za-z]")
_NOT_LATIN = re.compile(r"[^\W\d\x00-\u024f\u1e00-\u1eff]")


class Line(NamedTuple):
    block: Block
    target: str  # of a link block
    set_apart: bool  # all of it is in an inline element, such as <strong>
    soft: bool  # the break after it shows on some screens only


def unwrap(lines: Sequence[Line], *, heading: bool) -> list[tuple[Block, str]]:
    """The blocks, each with its target, that consecutive lines make."""
    texts = [line.block.text for line in lines]
    heading = heading and len(lines) <= HEADING_LINES and sum(map(len, texts)) <= HEADING_LETTERS
    widths = [len(text) + len(_WIDE.findall(text)) for text in texts]
    full = max(WRAPPED_LINE, FULL_LINE * max(widths))
    last_stop = max((at for at, text in enumerate(texts) if _HAS_STOP.search(text)), default=-1)
    wrapped = any(
        len(a) >= WRAPPED_LINE and _starts_in_lower_case(b) and a[-1] not in STOPS for a, b in pairwise(texts)
    )
    groups = [[lines[0]]]
    for at, following in enumerate(lines[1:]):
        line, text, next_text = lines[at], texts[at], texts[at + 1]
        other_link = line.block.kind == LINK == following.block.kind and line.target != following.target
        if other_link or ends_sentence(text, also=COLONS + SEMICOLONS + "…") or _ITEM.match(next_text):
            joined = False
        elif line.soft or text[-1] in "、，":
            joined = True
        elif _LABELLED.match(next_text) and not (wrapped and " " in next_text):
            joined = False
        elif heading:
            joined = not _other_script(text, next_text)  # many headings are set twice, the second time in English
        elif _starts_in_lower_case(next_text) and not _WIDE.search(text):
            # Short lines that all start in lower case are a list.
            joined = widths[at] >= WRAPPED_LINE or not groups[-1][0].block.text[0].islower() or at < last_stop
            joined = joined and (not line.set_apart or following.set_apart or widths[at] >= full)
        elif line.set_apart != following.set_apart or line.block.kind != following.block.kind:
            joined = False
        else:
            ends_later = at < last_stop or bool(_UNSTOPPED.match(text[-1]) and not _ITEM.match(text))
            joined = ends_later and _goes_on(text, next_text, widths[at], full, wrapped=wrapped)
        if joined:
            groups[-1].append(following)
        else:
            groups.append([following])
    return [_joined(group, heading=heading) for group in groups]


def _starts_in_lower_case(text: str) -> bool:
    """With a plain word, and not with a name like iPhone or example.org."""
    word = _FIRST_WORD.match(text) if text[0].islower() else None
    return word is not None and word[0].islower() and not _WIDE.search(word[0])


def _goes_on(text: str, following: str, width: int, full: float, *, wrapped: bool) -> bool:
    """Whether an unfinished line goes on in one that starts with a capital, a digit, or a letter without case."""
    if width < WRAPPED_LINE or _other_script(text, following):
        return wrapped and width >= full / 2
    if text[-1] in ",،" or _JUST_BEGUN.search(text):
        return True
    if _SMALL_WORD.search(text) and text[-1].islower() and text.rpartition(" ")[2].islower():
        return True
    if text[0] == following[0] and not wrapped:  # items of a list often begin alike
        return False
    return width >= full and (wrapped or not _cased(text)) and text[-1] not in ")）」』】"


def _cased(text: str) -> bool:
    letters = "".join(_NOT_LATIN.findall(text))
    return not letters or letters.lower() != letters.upper()


def _other_script(text: str, following: str) -> bool:
    one, other = ((bool(_LATIN.search(part)), bool(_NOT_LATIN.search(part))) for part in (text, following))
    return one[1] != other[1] and (one[0] or one[1]) and (other[0] or other[1])


def _joined(group: Sequence[Line], *, heading: bool) -> tuple[Block, str]:
    first = group[0]
    if len(group) == 1:
        return first.block, first.target
    parts = [first.block.text]
    for line in group[1:]:
        end, text = parts[-1][-2:], line.block.text
        in_word = (end[-1] == "-" and end[0].isalpha()) or (_PHRASED.match(end[-1]) and _PHRASED.match(text))
        parts += ("" if in_word and not heading else "\n", text)
    kind = next((line.block.kind for line in group if line.block.kind != LINK), LINK)
    return first.block._replace(text=tidy("".join(parts)), kind=kind), first.target if kind == LINK else ""
