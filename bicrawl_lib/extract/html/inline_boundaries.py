"""Where inline elements that follow one another are blocks to the eye: a card's label and text, a row of buttons."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from bicrawl_lib.extract.document import Attributes
from bicrawl_lib.extract.html import style_hints
from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang.characters import OPENERS, PAUSES, STOPS
from bicrawl_lib.lang.languages import english

# Cards within a row within a link is as deep as real pages go.
MAX_NESTING = 3
# "WordPress" may have its first half in bold; a label is longer.
SHORT_WORD = 4
# With fewer words, what is set off before a capital may be a title or a first name.
LEAD_IN_WORDS = 3
# What an element that holds a whole line makes of the box around it.
_SHARED = style_hints.HEADING | style_hints.FORMATTED
_DATE = re.compile(r"(?=.*(?:19|20|[^\D0-9]{2})\d\d)[\d ./–-]+(?:[年년月월日일][\d ]*)*")
_CAPITALISED = re.compile(r"\w[^\W\d]")
_NUMBERS = re.compile(r"\d+")

Fields = tuple[int, int, str, Attributes, int]  # an Element's, which is slower to make
Box = tuple[str, int, str, Attributes, Any]  # an element that ends blocks: kind, hints, tag, attributes, outer box
_new = tuple.__new__  # half the cost of a named tuple's own constructor


class Element(NamedTuple):
    """The runs of text `start` to `stop` are inside it."""

    start: int
    stop: int
    tag: str
    attributes: Attributes
    hints: int

    @property
    def name(self) -> str:
        return f"{self.tag}.{_NUMBERS.sub('', self.attributes.get('class', '')[:200])}"


class Junction(NamedTuple):
    """Where an inline element meets another, or the text beside it."""

    at: int  # the run of text that follows it
    markup: int
    apart: bool  # otherwise it is in doubt


_BARE = Element(0, 0, "", {}, 0)


def find_boundaries(runs: Sequence[str], start: int, elements: Sequence[Fields], box: Box) -> list[Junction]:
    """Those in the line `runs[start:]`, in order. `elements` are its inline ones, in the order that they end."""
    if len(elements) == 1 and not _may_stand_alone(runs, elements[0]):  # most lines that come here
        return []
    solid = [at for at in range(start, len(runs)) if runs[at].strip()]
    if len(solid) < 2:
        return []
    counted = [
        _new(Element, (first, last, tag, attributes, hints))
        for begin, end, tag, attributes, hints in elements
        if (first := bisect_left(solid, begin)) < (last := bisect_left(solid, end))
    ]
    return sorted(_junctions(runs, solid, range(len(solid)), counted, _new(Element, (0, 0, box[2], box[3], box[1])), 0))


def _may_stand_alone(runs: Sequence[str], element: Fields) -> bool:
    """Whether a block could begin at a line's only element, or after it."""
    first, stop, _, _, _ = element
    inside = "".join(runs[first:stop]).lstrip()
    return bool(inside) and _may_begin("".join(runs[stop:]).lstrip()[:1] or inside[0])


def _may_begin(letter: str) -> bool:
    return letter.isalnum() and not letter.islower()


def _junctions(
    runs: Sequence[str], solid: Sequence[int], line: range, elements: Sequence[Element], box: Element, depth: int
) -> Iterator[Junction]:
    outermost: list[tuple[Element, list[Element]]] = []
    bare, reached = len(line), line.stop  # the runs outside all elements; the start of the latest outermost one
    for element in reversed(elements):
        start, stop, _, _, hints = element
        if stop - start == len(line):
            box = _new(Element, (*box[:4], box.hints | hints & _SHARED))
        elif outermost and start >= reached:
            outermost[-1][1].append(element)
        else:
            outermost.append((element, []))
            bare, reached = bare - (stop - start), start
    if not outermost:
        return
    row = [element for element, _ in reversed(outermost)]
    tiled = not bare
    pairs = list(pairwise(row)) if tiled else []
    if not tiled and row[0].start == line.start:
        pairs.append((row[0], row[1] if row[1:] and row[1].start == row[0].stop else _BARE))
    if not tiled and row[-1].stop == line.stop and not (pairs and pairs[0][1] is row[-1]):
        pairs.append((row[-2] if row[1:] and row[-2].stop == row[-1].start else _BARE, row[-1]))
    cuts = {line.start, line.stop}
    for left, right in pairs:
        at = left.stop or right.start
        before = "".join(runs[solid[line.start if left is _BARE else left.start] : solid[at]])
        after = "".join(runs[solid[at] : solid[(right.stop or line.stop) - 1] + 1])
        apart = _apart(before, after, left, right, box, tiled=tiled)
        if apart is not False:
            lead_in = right is _BARE and (before[-1].isspace() or after[0].isspace())
            yield Junction(solid[at], hash64(f"{box.name}>{left.name}+{right.name}{' ' * lead_in}"), bool(apart))
        if apart:
            cuts.add(at)
    for element, inner in outermost if depth < MAX_NESTING else ():
        if inner and element.start in cuts and element.stop in cuts:
            yield from _junctions(
                runs, solid, range(element.start, element.stop), [*inner[::-1], element], box, depth + 1
            )


def _apart(before: str, after: str, left: Element, right: Element, box: Element, *, tiled: bool) -> bool | None:
    """None where only the rest of the site can tell. `tiled` says that the line has no text outside its elements."""
    glued = not before[-1].isspace() and not after[0].isspace()
    gap = before[len(before.rstrip()) :]
    before, after = before.strip(), after.strip()
    last, first, hints = before[-1], after[0], left.hints | right.hints
    if tiled and not box.hints & style_hints.HEADING:
        links = left.attributes.get("href"), right.attributes.get("href")
        if (all(links) and links[0] != links[1]) or (left.hints & right.hints & style_hints.BOX and len(before) > 1):
            return True
        if glued and "@" in after and " " not in after and len(before) > SHORT_WORD:
            return True
    if not _may_begin(first) or not (last.isalnum() or last in STOPS or last in ")%+" or last > "\u0900"):
        return False
    if last in PAUSES + OPENERS + "’" or (len(before) == 1 and not last.isdigit()):  # a drop capital, too
        return False
    if glued and _are_two_words(before, after, left, right, box, tiled=tiled):
        return True
    if (hints | box.hints) & style_hints.FORMATTED or (last.isdigit() and first.isdigit() and not tiled):
        return False
    languages = left.attributes.get("lang"), right.attributes.get("lang")
    if tiled and all(languages) and languages[0] != languages[1]:
        return True
    if tiled and left.hints & right.hints & style_hints.LANGUAGE and left.name != right.name:
        return True
    if tiled and not box.hints & style_hints.HEADING:
        if hints & style_hints.BOX:
            return True
        # A template puts unlike elements side by side; in a paragraph, that is an author's emphasis.
        templated = glued or "\n" in gap or "class" in left.attributes or "class" in right.attributes
        named = "class" in left.attributes and "class" in right.attributes and not glued
        if templated and (glued or not first.isdigit()) and left.name != right.name and (box.tag != "p" or named):
            return True
    if not glued and right is _BARE and left.tag != "a" and not box.hints & style_hints.HEADING:
        return _is_lead_in(before, after, left) or None
    return None if glued or box.tag != "p" else False


def _is_lead_in(before: str, after: str, element: Element) -> bool:
    """Whether a new sentence begins after an element that opens its line. A name has its capital anywhere."""
    words, following = before.split(), after.split(maxsplit=2)
    if len(following) < 3 or not before[-1].isalnum():
        return False
    if element.hints & style_hints.HEADING or english.OPENER.fullmatch(following[0]):
        return True
    unfinished = len(words[-1]) <= SHORT_WORD and words[-1].islower()
    long = len(words) + ("class" in element.attributes) >= LEAD_IN_WORDS
    return long and not unfinished and following[0].istitle() and following[1].islower() and len(following[0]) > 1


def _are_two_words(before: str, after: str, left: Element, right: Element, box: Element, *, tiled: bool) -> bool:
    """Whether the letters on both sides of a junction without a space can't be one word."""
    last, first = before[-1], after[0]
    if left is not _BARE and _DATE.fullmatch(before) and first.isalpha() and first not in "年년月월日일度":
        return box.tag != "p" or first.isupper() or (tiled and not (left.hints | right.hints) & style_hints.FORMATTED)
    if first.isdigit():
        return right is not _BARE and before[-3:].isalpha() and before[-3:].islower() and len(before) > SHORT_WORD
    if not first.isupper():
        return False
    if box.tag == "p" and last.isalpha():
        bold = before if right is _BARE else after if left is _BARE else ""
        if bold.isalpha() and (len(bold) <= SHORT_WORD or left is _BARE):
            return False
    if last.islower() or last in ".!?)%+":
        return True
    word = _CAPITALISED.match(after)
    return (last.isupper() or last.isdigit()) and bool(word) and after[1].islower()
