"""The paragraphs of a PDF, which itself knows only where each character stands.

Lines are taken in the order they were drawn, which nearly every producer makes the order of reading.
Distances are in ems, so that they hold at any type size.
"""

import unicodedata
from collections import Counter, defaultdict
from itertools import groupby, pairwise

import regex

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.pdf.lines import SOFT_BREAK, Line, read_lines

MAX_LEADING = 2.7  # Double spacing is about 2.3.
PARAGRAPH_GAP = 1.2  # Times the usual leading.
SIZE_TOLERANCE = 0.12  # Under the step from 10 to 12 points.
MIN_COLUMN = 12  # Anything narrower is a list of short items sooner than wrapped text.
RAGGED_EDGE = 2  # Room that a wrapped line may leave beyond the next word's estimated width.
LONGEST_WORD = 5
FLUSH = 0.6  # How far the ends of justified lines differ, as some are measured by their ink.
HEADING_SIZES = ((1.7, "h1"), (1.35, "h2"), (1.15, "h3"))  # Times the body's size; HTML's defaults, less a margin.
MARGIN_ROWS = 2
MAX_GARBLED_SHARE = 0.1
MAX_MISSPELT_KHMER = 0.015  # Sound text has next to none; text in the order of its glyphs has several in a hundred.

_SPACELESS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Khmer}\p{Thai}\p{Lao}\p{Myanmar}\p{Tibetan}"
_UNSPACED = regex.compile(rf"[{_SPACELESS}\u3000-\u303f\uff00-\uff65]")
_SPACED_LETTER = regex.compile(rf"(?![{_SPACELESS}])\p{{L}}")
_WIDE = r"[\p{Han}\u3001-\u303f\uff00-\uff65]"
_SPACE_IN_CHINESE = regex.compile(rf"(?<={_WIDE}) (?={_WIDE})")
_LETTER = regex.compile(r"\p{L}")
_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_LAST_WORD = regex.compile(r"(?r)\p{L}+$")
_DIGITS = regex.compile(r"\d+")
_SENTENCE_END = regex.compile(r"(?r)[\p{Sentence_Terminal}។៕:：][\p{Pe}\p{Pf}\"']*$")
_ITEM = regex.compile(
    r"[•◦▪■●◆\uf000-\uf0ff]|[-–*] |\(?(?:\d{1,2}|[a-z])[.)] |[（(]?[\d一二三四五六七八九十]{1,3}[、）]"
)
_LEADER = regex.compile(r"(?r)(?:[.·…] ?){5,}\d*$")  # From a table of contents' entry to its page number.
_BULLET = regex.compile(r"^[•◦▪■●◆\uf000-\uf0ff]\s*")
_PAGE_NUMBER = regex.compile(
    r"(?i)\P{L}*|\W*[ivx]{1,6}\W*|\W*(?:page|p\.|ទំព័រ(?:ទី)?)\s*\d+(?:\s*(?:of|/|នៃ)\s*\d+)?\W*|(?:\W*[第共]\s*\d+\s*[页頁])+"
)
# Fonts give these the glyphs of ordinary characters, and producers map the glyph back to the wrong one.
_LOOKALIKE = regex.compile(r"[\u2e80-\u2fdf\ufb00-\ufb06]")
_NOT_TEXT = regex.compile(r"(?!\x02)[\p{Cc}\p{Co}\p{Cs}\p{Cn}\ufffd\xad]")
_KHMER = regex.compile(r"\p{Khmer}")
# A vowel sign with nothing to stand on, or a subscript sign with no consonant after it.
_MISSPELT_KHMER = regex.compile(
    r"(?<![\u1780-\u17b3\u17bb\u17c1\u17c6\u17c9\u17ca\u17cc\u200c\u200d])[\u17b6-\u17c5]|\u17d2(?![\u1780-\u17b3])"
)
_KEEPS_HYPHEN = {"all", "cross", "full", "half", "high", "long", "low", "non", "self", "short", "well"}


def read_pdf(body: bytes) -> list[Block]:
    lines = read_lines(body)
    if _is_garbled(lines):
        raise Unreadable("garbled")
    stacks = _without_margins(_stacks(_close_stretched(lines)))
    words = {word.lower() for line in lines for word in _WORD.findall(line.text) if not line.text.startswith(word)}
    sizes = Counter[int]()
    for line in lines:
        sizes[round(line.size)] += len(line.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    blocks = (Block(_join(paragraph, words), _kind(paragraph, body_size)) for paragraph in _paragraphs(stacks))
    return [block for block in blocks if _LETTER.search(block.text)]


def _is_garbled(lines: list[Line]) -> bool:
    text = "".join(line.text for line in lines)
    # Bullets often come from symbol fonts, so a lone character proves nothing.
    bad = sum(len(_NOT_TEXT.findall(line.text)) if line.mapped else len(line.text) for line in lines if line.text[1:])
    if bad > MAX_GARBLED_SHARE * len(text):
        return True
    return len(_MISSPELT_KHMER.findall(text)) > max(1, MAX_MISSPELT_KHMER * len(_KHMER.findall(text)))


def _close_stretched(lines: list[Line]) -> list[Line]:
    """Put together the lines that justification tore apart: a Khmer line's one space can stretch as wide as a cell."""
    columns: dict[int, float] = {}  # The left edge for each right edge.
    for line in lines:
        if line.right - line.left > MIN_COLUMN * line.size:
            columns[round(line.right)] = min(line.left, columns.get(round(line.right), line.left))
    closed = []
    for _, group in groupby(lines, lambda line: (line.page, round(line.baseline))):
        row = list(group)
        first, last = row[0], row[-1]
        if len(row) > 1 and all(_KHMER.search(line.text) for line in row):
            flush = (left for right, left in columns.items() if abs(right - last.right) < FLUSH * last.size)
            if any(left < first.right for left in flush):
                row = [first._replace(text=" ".join(line.text for line in row), right=last.right)]
        closed += row
    return closed


def _same_size(line: Line, other: Line) -> bool:
    return abs(line.size - other.size) <= SIZE_TOLERANCE * line.size


def _stacks(lines: list[Line]) -> list[list[Line]]:
    """Runs of lines that stand right under one another, in type of one size."""

    def style(line: Line) -> tuple[int, bool, bool]:
        """Each script's fonts have their own leading."""
        return round(line.size), bool(_UNSPACED.search(line.text)), bool(_KHMER.search(line.text))

    def drop(line: Line, below: Line) -> float:
        overlap = line.page == below.page and below.left < line.right and line.left < below.right
        distance = (line.baseline - below.baseline) / line.size
        return distance if overlap and _same_size(line, below) and 0.5 < distance < MAX_LEADING else 0

    drops: defaultdict[tuple[int, bool, bool], Counter[float]] = defaultdict(Counter)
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
        if (distance := drop(line, below)) and distance <= PARAGRAPH_GAP * leading[style(line)]:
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


def _paragraphs(stacks: list[list[Line]]) -> list[list[Line]]:
    paragraphs: list[list[Line]] = []
    edge = 0.0
    for stack in stacks:
        if paragraphs and _runs_over(paragraphs[-1], stack[0], edge):
            paragraphs[-1].append(stack[0])
        else:
            paragraphs.append([stack[0]])
        edge = max(line.right for line in stack)
        for line, following in pairwise(stack):
            if _wraps(line, following, edge):
                paragraphs[-1].append(following)
            else:
                paragraphs.append([following])
    return paragraphs


def _wraps(line: Line, following: Line, edge: float) -> bool:
    """Whether `line` ends only because the next word would have crossed the `edge` of its column."""
    if line.text.endswith(SOFT_BREAK):
        return True
    if _LEADER.search(line.text) or _ITEM.match(following.text) or _changes_script(line.text, following.text):
        return False
    ended = _SENTENCE_END.search(line.text)
    if following.text[0].islower() and not ended:
        return True
    if ended and following.left - line.left > line.size:
        return False  # An indented first line.
    word = following.text.split()[0]
    # Chinese breaks anywhere; Khmer between words, which no space shows.
    letters = min(len(word), 8 if _KHMER.match(word) else 1) if _UNSPACED.match(word) else len(word) + 1
    needed = (following.right - following.left) * letters / len(following.text)
    narrow = edge - line.left < MIN_COLUMN * line.size
    return not narrow and edge - line.right < needed + (0 if ended else RAGGED_EDGE * line.size)


def _changes_script(text: str, following: str) -> bool:
    one, other = ((bool(_UNSPACED.search(part)), bool(_SPACED_LETTER.search(part))) for part in (text, following))
    return {one, other} == {(True, False), (False, True)}


def _runs_over(paragraph: list[Line], first: Line, edge: float) -> bool:
    """Whether a paragraph goes on at the head of the next column or page."""
    last = paragraph[-1]
    if not _same_size(last, first) or _SENTENCE_END.search(last.text):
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
    return (wide or first.text[0].islower()) and _wraps(last, first, edge)


def _join(paragraph: list[Line], words: set[str]) -> str:
    parts = []
    for line, following in pairwise(line.text for line in paragraph):
        if line.endswith((SOFT_BREAK, "-")) and line[-2:-1].isalnum():
            parts.append(line[:-1] + "-" * _is_compound(line[:-1], following, words))
        elif line.endswith("\xad") or _UNSPACED.match(line[-1]) or _UNSPACED.match(following):
            parts.append(line)
        else:
            parts.append(line + " ")
    text = _BULLET.sub("", "".join(parts) + _LEADER.sub("", paragraph[-1].text)).replace(SOFT_BREAK, "-")
    text = _LOOKALIKE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), _NOT_TEXT.sub("", text))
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
    if heading and not _SENTENCE_END.search(paragraph[-1].text):
        return heading
    return "li" if _BULLET.match(first.text) else "p"
