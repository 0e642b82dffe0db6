"""The paragraphs of a PDF, which itself knows only where each character stands.

Lines are taken in the order they were drawn, which nearly every producer makes the order of reading.
Distances are in ems, so that they hold at any type size.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise

import regex

from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.pdf.lines import Line
from bicrawl_lib.extract.pdf.pieces import SOFT_BREAK, UNREAD
from bicrawl_lib.lang.characters import COLONS, UNSPACED, WIDE, ends_sentence
from bicrawl_lib.lang.visual_order import RIGHT_TO_LEFT

MAX_LEADING = 2.7  # Double spacing is about 2.3.
WIDE_LEADING = 1.8
PARAGRAPH_GAP = 1.2  # Times the usual leading.
SIZE_TOLERANCE = 0.12  # Under the step from 10 to 12 points.
MIN_COLUMN = 12  # Anything narrower is a list of short items sooner than wrapped text.
UNSPACED_EDGE = 0.35  # Of the column. Where no space shows the next word, it may be this long.
RAGGED_EDGE = 2  # Room that a wrapped line may leave beyond the next word's estimated width.
LONGEST_WORD = 5
FLUSH = 0.6  # How far the ends of justified lines differ, as some are measured by their ink.
HEADING_SIZES = ((1.7, "h1"), (1.35, "h2"), (1.15, "h3"))  # Times the body's size; HTML's defaults, less a margin.
HEADING_LINES = 3
MARGIN_ROWS = 2
MAX_CELLS = 12  # How many paragraphs back the cell above is looked for.
MAX_LINES = 80  # Of a column.

_UNSPACED, _WIDE = re.compile(UNSPACED), re.compile(WIDE)
_PHRASED = re.compile(f"(?!{WIDE}){UNSPACED}")  # Khmer, Thai and their neighbours put spaces between phrases only.
_SPACE_IN_CHINESE = re.compile(rf"(?<={WIDE}) (?={WIDE})")
_LATIN, _OTHER_LETTER = regex.compile(r"\p{Latin}"), regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
_LETTER = regex.compile(r"\p{L}")
_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_LAST_WORD = regex.compile(r"(?r)\p{L}+$")
_INITIAL = re.compile(r"\W[A-Z]\.$")
_THAI = regex.compile(r"\p{Thai}")
_DIGITS = regex.compile(r"\d+")
_ITEM = regex.compile(
    r"[•◦▪■●◆\uf000-\uf0ff]|[-–−*] |\(?(?:(?:\d{1,2}\.)*\d{1,2}|[a-z]|[\p{Khmer}\p{Thai}\p{Lao}\p{Deva}])[.)] "
    r"|\d\.\d\.\d |[（(]?[\d一二三四五六七八九十]{1,3}[、）]"
)
_LEADER = regex.compile(r"(?r)(?:[.·…] ?){5,}\d*$")  # From a table of contents' entry to its page number.
_BULLET = regex.compile(r"^(?:[•◦▪■●◆\uf000-\uf0ff]\s*|− (?=\p{L}))")
_PAGE_NUMBER = regex.compile(
    r"(?i)\P{L}*|\W*[ivx]{1,6}\W*|\W*(?:page|p\.|ទំព័រ(?:ទី)?)\s*\d+(?:\s*(?:of|/|នៃ)\s*\d+)?\W*|(?:\W*[第共]\s*\d+\s*[页頁])+"
)
# Fonts give these the glyphs of ordinary characters, and producers map the glyph back to the wrong one.
_LOOKALIKE = regex.compile(r"[\u2e80-\u2fdf\ufb00-\ufb06]")
_NOT_TEXT = regex.compile(r"[\p{Cc}\p{Co}\p{Cs}\p{Cn}\ufffd]+|(?<![\p{L}\p{M}\p{N}\p{So}\u200c\u200d])\p{M}+")
_DECORATION = regex.compile(r"\xad|\u0640+(?=\p{L}|\p{M})")  # With the strokes that stretch Arabic to fill a line.
_KEEPS_HYPHEN = {"all", "cross", "full", "half", "high", "long", "low", "non", "self", "short", "well"}


def _ended(text: str) -> bool:
    return ends_sentence(text, also=COLONS) and not _INITIAL.search(text[-3:])


def paragraphs_of(lines: list[Line]) -> list[Block]:
    """What is no text, or could not be read, is the replacement character."""
    stacks = _without_margins(_stacks(_close_stretched(lines)))
    words = {word.lower() for line in lines for word in _WORD.findall(line.text) if not line.text.startswith(word)}
    sizes = Counter[int]()
    for line in lines:
        sizes[round(line.size)] += len(line.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    blocks = (
        Block(_join(lines, words), _kind(lines, body_size), page=lines[0].page + 1, sure=_sure(lines, words))
        for lines in _paragraphs(stacks, body_size)
    )
    return [block for block in blocks if _LETTER.search(block.text)]


def _sure(paragraph: list[Line], words: set[str]) -> str | None:
    if all(line.sure is None for line in paragraph):
        return None
    return _join([line._replace(text=line.sure or line.text) for line in paragraph], words)


def _close_stretched(lines: list[Line]) -> list[Line]:
    """Put together the lines that justification tore apart: a Khmer line's one space can stretch as wide as a cell."""
    columns: dict[int, float] = {}  # The left edge for each right edge.
    for line in lines:
        if _is_wide(line):
            columns[round(line.right)] = min(line.left, columns.get(round(line.right), line.left))
    closed = []
    for _, group in groupby(lines, lambda line: (line.page, round(line.baseline))):
        row = list(group)
        first, last = row[0], row[-1]
        if len(row) > 1 and all(_PHRASED.search(line.text) for line in row):
            flush = (left for right, left in columns.items() if abs(right - last.right) < FLUSH * last.size)
            if any(left < first.right for left in flush):
                sure = first.sure and " ".join(line.sure or UNREAD for line in row)
                row = [first._replace(text=" ".join(line.text for line in row), right=last.right, sure=sure)]
        closed += row
    return closed


def _script(text: str) -> str:
    """Of the first letter that is not Latin, as Unicode's name for it begins."""
    letter = None if text.isascii() else _OTHER_LETTER.search(text)
    return unicodedata.name(letter[0], "").partition(" ")[0] if letter else ""


def _is_wide(line: Line) -> bool:
    return line.right - line.left > MIN_COLUMN * line.size


def _overlap(line: Line, other: Line) -> bool:
    return other.left < line.right and line.left < other.right


def _same_size(line: Line, other: Line) -> bool:
    return abs(line.size - other.size) <= SIZE_TOLERANCE * line.size


def _stacks(lines: list[Line]) -> list[list[Line]]:
    """Runs of lines that stand right under one another, in type of one size."""

    def style(line: Line) -> tuple[int, str]:
        """Each script's fonts have their own leading."""
        return round(line.size), _script(line.text)

    def drop(line: Line, below: Line) -> float:
        overlap = line.page == below.page and _overlap(line, below)
        distance = (line.baseline - below.baseline) / line.size
        return distance if overlap and _same_size(line, below) and 0.5 < distance < MAX_LEADING else 0

    edges = Counter((line.page, round(line.right / line.size)) for line in lines if _is_wide(line))

    def is_cut_off(line: Line) -> bool:
        """In mid-sentence, at an edge that other lines reach too."""
        flush = sum(edges[line.page, round(line.right / line.size) + aside] for aside in (-1, 0, 1))
        return flush > 1 and _is_wide(line) and not _ended(line.text) and not _THAI.search(line.text)

    drops: defaultdict[tuple[int, str], Counter[float]] = defaultdict(Counter)
    for line, below in pairwise(lines):
        if distance := drop(line, below):
            drops[style(line)][round(distance, 1)] += 1
    # Where paragraphs are short, the gap between them is commoner than the leading, but it is never smaller.
    leading = {
        key: min(distance for distance, times in seen.items() if 3 * times >= max(seen.values()))
        for key, seen in drops.items()
    }
    stacks = [lines[:1]] if lines else []
    for line, below in pairwise(lines):
        usual = max(leading.get(style(one), 0) for one in (line, below))
        if is_cut_off(line):  # A page may have a leading of its own.
            usual = max(usual, drop(*stacks[-1][-2:]) if len(stacks[-1]) > 1 else WIDE_LEADING)
        if 0 < drop(line, below) <= PARAGRAPH_GAP * usual:
            stacks[-1].append(below)
        else:
            stacks.append([below])
    return stacks


def _without_margins(stacks: list[list[Line]]) -> list[list[Line]]:
    """Drop page numbers, and whatever stands apart at the same height at the top or foot of several pages."""
    rows: defaultdict[int, set[int]] = defaultdict(set)
    for stack in stacks:
        rows[stack[0].page].update(round(line.baseline) for line in stack)
    edges = {page: {*sorted(ys)[:MARGIN_ROWS], *sorted(ys)[-MARGIN_ROWS:]} for page, ys in rows.items()}

    def mark(stack: list[Line]) -> tuple[str, int] | None:
        if len(stack) > MARGIN_ROWS or any(round(line.baseline) not in edges[line.page] for line in stack):
            return None
        return _DIGITS.sub("0", " ".join(line.text for line in stack)), round(stack[0].baseline)

    marks = [mark(stack) for stack in stacks]
    pages = Counter(key for key, _ in {(key, stack[0].page) for key, stack in zip(marks, stacks, strict=True)})
    often = 2 if len(rows) <= 5 else 3  # Left and right pages may differ, and so may chapters.
    return [
        stack
        for key, stack in zip(marks, stacks, strict=True)
        if not key or (pages[key] < often and not _PAGE_NUMBER.fullmatch(key[0]))
    ]


@dataclass(eq=False)
class _Paragraph:
    lines: list[Line]
    stack: list[Line]  # That of its last line, with its direction and the edge that its lines run towards.
    backward: bool
    edge: float


def _mirrored(lines: Iterable[Line], backward: bool) -> list[Line]:
    """Right-to-left text in a mirror, so that its lines too begin on the left."""
    return [line._replace(left=-line.right, right=-line.left) if backward else line for line in lines]


def _continued(stack: list[Line], earlier: list[_Paragraph]) -> _Paragraph | None:
    """The paragraph that this stack goes on with. A cell goes on in its own column, and other text in the next."""
    first, recent = stack[0], earlier[: -MAX_CELLS - 1 : -1]
    if not recent:
        return None
    above = next((one for one in recent if any(_overlap(line, first) for line in one.lines[-MAX_LINES:])), None)
    candidates = recent[:1]
    if above and above is not recent[0] and _overlap(end := above.lines[-1], first):
        if end.page == first.page - 1:
            candidates.insert(0, above)
        elif end.page == first.page and _same_size(end, first) and not _overlap(end, recent[0].lines[-1]):
            return None  # Its column has begun already.
    if first.text[0].islower():  # A heading or a caption may be drawn between two columns.
        candidates += [one for one in recent[1:3] if not _same_size(recent[0].lines[-1], one.lines[-1])][:1]
    for one in candidates:
        last = one.lines[-1]
        if (
            len(stack) > 1
            and len(one.stack) > 1
            and _script(last.text + one.stack[-2].text) != _script(first.text + stack[1].text)
        ):
            continue
        *ending, following = _mirrored([*one.lines[-2:], first], one.backward)
        if _runs_over(ending, following, one.edge):
            return one
    return None


def _paragraphs(stacks: list[list[Line]], body_size: int) -> list[list[Line]]:
    paragraphs: list[_Paragraph] = []
    for stack in stacks:
        if not (current := _continued(stack, paragraphs)):
            paragraphs.append(current := _Paragraph([], stack, False, 0))
        backward = 2 * sum(bool(RIGHT_TO_LEFT.search(line.text)) for line in stack) >= len(stack)
        forward = _mirrored(stack, backward)
        edge = max(line.right for line in forward)
        current.lines.append(stack[0])
        current.stack, current.backward, current.edge = stack, backward, edge
        # A heading breaks wherever its author likes.
        heading = len(stack) <= HEADING_LINES and _kind(stack, body_size).startswith("h")
        heading &= not any(
            _ITEM.match(line.text) or _changes_script(above.text, line.text) for above, line in pairwise(stack)
        )
        for (line, following), added in zip(pairwise(forward), stack[1:], strict=True):
            if not heading and not _wraps(line, following, edge, begun=len(current.lines) > 1):
                paragraphs.append(current := _Paragraph([], stack, backward, edge))
            current.lines.append(added)
    return [paragraph.lines for paragraph in paragraphs]


def _wraps(line: Line, following: Line, edge: float, *, begun: bool) -> bool:
    """Whether `line` ends only because the next word would have crossed the `edge` of its column.

    `begun` says that the line before it wrapped too.
    """
    if line.text.endswith(SOFT_BREAK):
        return True
    if _LEADER.search(line.text) or _ITEM.match(following.text):
        return False
    ended = _ended(line.text)
    foreign_word = begun and not ended and (following.text.count(" ") < 4 or not following.text.isascii())
    if _changes_script(line.text, following.text) and not foreign_word:
        return False
    if following.text[0].islower() and not ended:
        return True
    if ended and following.left - line.left > line.size:
        return False  # An indented first line.
    word = following.text.split()[0]
    # Chinese breaks anywhere; Khmer between words, which no space shows.
    letters = min(len(word), 8 if _PHRASED.match(word) else 1) if _UNSPACED.match(word) else len(word) + 1
    needed = (following.right - following.left) * letters / len(following.text)
    narrow = edge - line.left < MIN_COLUMN * line.size
    if not ended:
        needed = max(
            needed + RAGGED_EDGE * line.size, UNSPACED_EDGE * (edge - line.left) * bool(_UNSPACED.search(line.text))
        )
    return not narrow and edge - line.right < needed


def _changes_script(text: str, following: str) -> bool:
    one, other = ((bool(_OTHER_LETTER.search(part)), bool(_LATIN.search(part))) for part in (text, following))
    return {one, other} == {(True, False), (False, True)}


def _runs_over(paragraph: list[Line], first: Line, edge: float) -> bool:
    """Whether a paragraph goes on at the head of the next column or page."""
    last = paragraph[-1]
    if not _same_size(last, first) or _ended(last.text):
        return False
    if len(paragraph) == 1 and last.right - last.left < LONGEST_WORD * last.size:
        return False  # The last cell of a row.
    new_page = first.page != last.page
    if not new_page and abs(first.baseline - last.baseline) < last.size / 2:
        return False  # The next cell of a row.
    if not new_page and first.baseline < last.baseline:
        # Uneven leading, as around a formula, can split a stack in the middle of a sentence.
        return last.baseline - first.baseline < MAX_LEADING * last.size and first.text[0].islower()
    # A lone line is its own edge, so its reaching that edge proves nothing, unless it is as wide as what follows.
    shortfall = first.right - last.right + min(0, last.left - first.left)
    wide = len(paragraph) > 1 or (new_page and shortfall < LONGEST_WORD * last.size)
    return (wide or first.text[0].islower()) and _wraps(last, first, edge, begun=len(paragraph) > 1)


def _join(paragraph: list[Line], words: set[str]) -> str:
    parts = []
    for (line, *_, spaced, _), (following, *_) in pairwise(paragraph):
        if line.endswith((SOFT_BREAK, "-")) and line[-2:-1].isalnum():
            parts.append(line[:-1] + "-" * _is_compound(line[:-1], following, words))
        elif line.endswith("\xad") or _WIDE.match(line[-1]) or _WIDE.match(following):
            parts.append(line)
        elif _PHRASED.match(line[-1]) and _PHRASED.match(following):
            # Only in Thai does the space mean much. Other typists add one to let a line break.
            parts.append(line + " " * bool(spaced and _THAI.match(following)))
        else:
            parts.append(line + " ")
    text = _BULLET.sub("", "".join(parts) + _LEADER.sub("", paragraph[-1].text)).replace(SOFT_BREAK, "-")
    text = _LOOKALIKE.sub(
        lambda match: unicodedata.normalize("NFKC", match[0]), _NOT_TEXT.sub(UNREAD, _DECORATION.sub("", text))
    )
    # Spread-out type reads as a space after every character, where a real space is rare.
    spaced_out = 3 * len(_SPACE_IN_CHINESE.findall(text)) > len(text) - text.count(" ")
    return " ".join((_SPACE_IN_CHINESE.sub("", text) if spaced_out else text).split())


def _is_compound(line: str, following: str, words: set[str]) -> bool:
    """Whether the hyphen at the end of a line belongs to its word, going by the document's other words."""
    before, after = _LAST_WORD.search(line), _WORD.match(following)
    if not before or not after or not after[0][0].islower():
        return True
    head, tail = before[0].lower(), after[0].lower()
    if f"{head}-{tail}" in words or "-" in tail or line[: before.start()].endswith("-"):
        return True
    return head + tail not in words and (head in _KEEPS_HYPHEN or (tail in words and len(tail) > 3))


def _kind(paragraph: list[Line], body_size: int) -> str:
    first = paragraph[0]
    heading = next((kind for ratio, kind in HEADING_SIZES if first.size >= ratio * body_size), None)
    if heading and not _ended(paragraph[-1].text):
        return heading
    return "p"  # Twins differ in how they draw their bullets, so a list is not told apart.
