"""Sets the runs of text that the parser gives into blocks, as a browser would show them."""

import re

from bicrawl_lib.extract.blocks import BREADCRUMB, CODE, LINK, Block, Boundary
from bicrawl_lib.extract.document import Document
from bicrawl_lib.extract.html import style_hints
from bicrawl_lib.extract.html.inline_boundaries import Box, Fields, Junction, find_boundaries
from bicrawl_lib.extract.html.line_breaks import Line, unwrap
from bicrawl_lib.lang.characters import CLOSERS, PAUSES, STOPS, ends_sentence, one_of
from bicrawl_lib.lang.text_normalisation import mend, tidy

# The hints that an element hands down to the blocks inside it.
INHERITED = style_hints.FRAME | style_hints.MAIN | style_hints.MENU | style_hints.CRUMBS
# A block is a link block when link text makes up this share of it; the rest is separators.
LINK_SHARE = 0.8
# Some themes name a whole banner after its breadcrumbs. A longer text there is its introduction.
LONGEST_CRUMB = 60
_ZONES = style_hints.FRAME | style_hints.MAIN
_new = tuple.__new__  # half the cost of a named tuple's own constructor
READ_MORE = 80  # a hidden end of a paragraph that is longer than this waits for a click
MOST_ELEMENTS = 24  # in a line; more are links, or colour its code or its letters one by one
MOST_VARIANTS = 5
SHORTEST_SLIP = 12  # shorter blocks, half of all, are not worth mending
_MAY_BEGIN = re.compile(rf"\s*+(?![a-z]|{one_of(STOPS + PAUSES + CLOSERS)})")

Link = tuple[int, str, str]  # its first run, its text and its href


class Layout:
    def __init__(self, document: Document) -> None:
        self.blocks, self.targets = document.blocks, document.targets
        self.runs: list[str] = []
        self.box: Box = ("p", 0, "", {}, None)  # the innermost open one
        self.unseen = 0  # depth inside elements whose text is dropped
        self.lines: list[Line] = []  # of this block, before the current one
        # The current line.
        self.start = 0  # its first run
        self.elements: list[Fields] = []
        self.links: list[Link] = []
        self.hidden: list[tuple[int, str, bool]] = []  # where each was, its text, and whether it is shown
        self.has_code = False
        # The open link.
        self.href: str | None = None
        self.link_start = 0
        self.label = ""  # what names it, if it ends without text
        self.first_text = ""  # of one that holds several blocks

    def text(self, start: int) -> str:
        return "".join(self.runs[start:])

    def replace(self, start: int, text: str) -> None:
        """Put other text, or none, in place of the line's runs from `start` on."""
        self.runs[start:] = [text] if text else []
        for held in (self.elements, self.links):
            while held and held[-1][0] >= start:
                held.pop()

    def set_aside(self, start: int, *, shown: bool) -> None:
        """Take text out of its sentence. It becomes a block if it is `shown` somehow, or if nothing else is there."""
        self.hidden.append((start, self.text(start), shown))
        self.replace(start, "")
        self.runs.append("")  # so that the block has something left to end

    def show_variants(self, start: int) -> None:
        """An element with nothing but hidden ones in it is a small set of tabs, of which a script shows one."""
        variants = [text.strip() for at, text, shown in self.hidden[-MOST_VARIANTS:] if at >= start and not shown]
        if len(variants) > 1 and start >= self.start and not self.text(start).strip():
            del self.hidden[-len(variants) :]
            self.replace(start, " / ".join(filter(None, variants)))

    def link_text(self) -> str:
        """Count the open link's text in this line. Returns its text in the first line that has any."""
        text = "".join(self.runs[self.link_start :]).strip()
        if text and self.href and self.href[0] != "#":
            self.links.append((self.link_start, text, self.href))
        return self.first_text or text

    def end_block(self) -> None:
        if self.unseen:
            return
        runs, start = self.runs, self.start
        stop = len(runs)
        text = (runs[start] if stop == start + 1 else "".join(runs[start:])).strip()
        if not text and not self.lines and not self.hidden:
            self.start = self.link_start = stop
            if self.elements:
                self.elements.clear()
            return
        (kind, hints, _, _, _), elements, links = self.box, self.elements, self.links
        if self.lines or self.hidden or self.href is not None or kind == CODE:
            self._end_line(self.text(start), soft=False)
            self._end_lines()
            return
        in_doubt = elements and stop > start + 1 and self._may_have_boundaries(text)
        if in_doubt and (found := find_boundaries(runs, start, elements, self.box)):
            self._cut_line(found, soft=False)
            self._end_lines()
        elif (
            len(links) == 1
            and links[0][1] == text
            and not in_doubt
            and not hints & style_hints.CRUMBS
            and text.isprintable()
            and "  " not in text
        ):
            if not hints & style_hints.MENU:  # half of a site's blocks are such links
                self.targets[len(self.blocks)] = links[0][2]
                self.blocks.append(_new(Block, (text, LINK, hints & _ZONES == style_hints.FRAME, (), None, None)))
        elif block := self._block(text, links):
            self._add(block, links[0][2] if links else "")
        self.start, self.has_code = stop, False
        if elements or links:
            elements.clear()
            links.clear()

    def end_line(self, *, soft: bool = False, styled: bool = False) -> None:
        """A <br>; or, if `styled`, the edge of an element that has a line to itself."""
        if self.unseen:
            return
        if self.box[0] == CODE:
            self.runs.append("\n")
        elif (raw := self.text(self.start)).strip() or self.hidden:
            self._end_line(raw, soft=soft)
            self.runs.append("")  # so that the block has something left to end
        else:
            self.start = len(self.runs)
            self.runs.append("")
            if not styled and not soft:  # an empty line parts paragraphs
                self._end_lines()

    def _may_have_boundaries(self, text: str) -> bool:
        """Whether an inline element stands at one end of the line, and other text beside it."""
        runs, start, elements = self.runs, self.start, self.elements
        (first, middle, _, _, _), left = elements[0], len(runs) - elements[-1][1]
        if left and not (left == 1 and runs[-1].isspace()):
            leads = first == start or (first == start + 1 and runs[start].isspace())
            if not leads or not _MAY_BEGIN.match(runs[middle]):  # a sentence may start with a link or with emphasis
                return False
        if len(elements) > MOST_ELEMENTS and not self.links:
            return False
        return len("".join(runs[first:middle]).strip()) < len(text)

    def _end_line(self, raw: str, *, soft: bool) -> None:
        runs, kind = self.runs, self.box[0]
        if self.href is not None:  # it goes on in the next line
            self.first_text, self.link_start = self.link_text(), len(runs)
        if self.hidden and raw.strip():
            at, text, shown = self.hidden[-1]
            if not shown and len(text) > READ_MORE and ends_sentence(text) and not self.text(at).strip():
                runs.append(text)
        if kind == CODE:
            self.blocks += (Block(text, CODE) for text in map(tidy, raw.split("\n\n")) if text)
        elif raw.strip():
            self._set_line(raw.strip(), soft=soft)
        for _, text, shown in self.hidden:
            if (shown or not raw.strip()) and (block := self._block(text, [])):
                self._end_lines()
                self.blocks.append(block)
        self.start, self.has_code = len(runs), False
        for held in (self.elements, self.links, self.hidden):
            held.clear()

    def _set_line(self, whole: str, *, soft: bool) -> None:
        runs, start, elements, links = self.runs, self.start, self.elements, self.links
        if (
            elements
            and self._may_have_boundaries(whole)
            and (found := find_boundaries(runs, start, elements, self.box))
        ):
            self._cut_line(found, soft=soft)
        elif block := self._block(raw := self.text(start), links):
            set_apart = bool(elements) and self._covers(elements[-1], raw)
            self.lines.append(_new(Line, (block, links[0][2] if block.kind == LINK else "", set_apart, soft)))

    def _cut_line(self, found: list[Junction], *, soft: bool) -> None:
        runs, start, links = self.runs, self.start, self.links[::-1]
        boundaries: list[tuple[int, int]] = []
        for stop, markup, apart in (*found, (len(runs), 0, True)):
            if not apart:
                boundaries.append((stop, markup))
                continue
            inside = []
            while links and links[-1][0] < stop:
                inside.append(links.pop())
            if block := self._block("".join(runs[start:stop]), inside):
                if boundaries and block.kind != LINK:
                    block = block._replace(boundaries=self._placed(block.text, start, boundaries))
                self.lines.append(_new(Line, (block, inside[0][2] if block.kind == LINK else "", False, soft)))
            if stop < len(runs):
                self._end_lines()
            start, boundaries = stop, [(stop, markup)]

    def _covers(self, element: Fields, raw: str) -> bool:
        return len("".join(self.runs[element[0] : element[1]]).strip()) == len(raw.strip())

    def _placed(self, text: str, start: int, boundaries: list[tuple[int, int]]) -> tuple[Boundary, ...]:
        """The first few boundaries, each at its place in the tidied text."""
        heads = ((tidy("".join(self.runs[start:at])), markup) for at, markup in boundaries[:4])
        return tuple(Boundary(len(head), markup) for head, markup in heads if text.startswith(head))

    def _end_lines(self) -> None:
        lines = self.lines
        if len(lines) > 1:
            _, hints, _, _, outer = self.box
            for block, target in unwrap(
                lines, heading=bool((hints | (outer[1] if outer else 0)) & style_hints.HEADING)
            ):
                self._add(block, target)
        elif lines:
            self._add(lines[0].block, lines[0].target)
        lines.clear()

    def _add(self, block: Block, target: str) -> None:
        if block.kind == LINK:
            self.targets[len(self.blocks)] = target
        self.blocks.append(block)

    def _block(self, raw: str, links: list[Link]) -> Block | None:
        kind, hints, _, _, _ = self.box
        text = tidy(raw)
        if links and _is_link_text(text, links):
            if hints & style_hints.MENU:
                return None
            kind = LINK
        if (
            hints & style_hints.CRUMBS
            and len(text) <= LONGEST_CRUMB
            and not hints & style_hints.HEADING
            and not ends_sentence(text)
        ):
            kind = BREADCRUMB
        if len(text) > SHORTEST_SLIP or "&" in text or "#" in text:
            text = mend(text, quotes_code=self.has_code)
        return _new(Block, (text, kind, hints & _ZONES == style_hints.FRAME, (), None, None)) if text else None


def _is_link_text(text: str, links: list[Link]) -> bool:
    linked = links[0][1] if len(links) == 1 else "".join([link[1] for link in links])
    if len(linked) < LINK_SHARE * len(text) / 2 and "|" not in text:  # at most half of a tidy text is spaces
        return False
    least = LINK_SHARE * (len(text) - text.count(" ") - text.count("|"))
    return len(linked) >= least and len("".join(linked.split())) >= least
