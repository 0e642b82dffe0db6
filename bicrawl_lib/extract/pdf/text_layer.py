"""The text of a PDF's pages, row by row. Where the file's own word for it is in doubt, the glyphs are read."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
import regex

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.pdf import shapes
from bicrawl_lib.extract.pdf.fonts import CodedCopy, Font
from bicrawl_lib.extract.pdf.pieces import DINGBATS, UNREAD, Glyph, Page, Piece, read_page
from bicrawl_lib.extract.pdf.rows import MARK, WORD_GAP, Row, is_mark, rows
from bicrawl_lib.extract.pdf.structure import opened
from bicrawl_lib.extract.pdf.typefaces import Reading, Typeface, claimed_script, read_typeface, typeface
from bicrawl_lib.lang.damage import share_of_non_words
from bicrawl_lib.lang.visual_order import RIGHT_TO_LEFT, SCRIPTS, SHAPED, follows_letter, is_left, logical

MAX_PAGES = 1000
MAX_CHARACTERS = 3_000_000
# Shares of a font's text that is not words. Prose has under 0.1, and legacy fonts over 0.4.
DOUBTFUL, HOPELESS = 0.25, 0.5
SAMPLE_PIECES = 1500
MAX_GLYPHS = 20_000  # The distinct ones that are drawn, at 0.2 ms each.
LIGATURE = 0.25  # In ems: less than the narrowest sign adds.
USUAL_BODY = 0.62  # In ems. A font whose letters are under two thirds as high is set that much larger.

_NO_CLAIM = regex.compile(r"^$|[\0\ufffd\p{Co}]")
_LEFT = re.compile(f"[{''.join(script.left for script in SCRIPTS.values())}]")


class PageText(NamedTuple):
    rows: list[Row]
    pictured: bool


class _Layer(NamedTuple):
    pages: list[Page]
    advances: dict[Glyph, float]


def _read(body: bytes, fonts: Mapping[int, Font] | None) -> _Layer | None:
    """With no `fonts`, nothing if the file has a shaped script."""
    layer, characters = _Layer([], {}), 0
    with opened(body) as document:
        if len(document) > MAX_PAGES:
            raise Unreadable("too large")
        for number in range(len(document)):
            with closing(document[number]) as page:
                found = read_page(page, fonts, layer.advances)
            if found is None:
                return None
            layer.pages.append(found)
            if (characters := characters + sum([len(piece.text) for piece in found.pieces])) > MAX_CHARACTERS:
                raise Unreadable("too large")
    return layer


def _doubts(pages: Sequence[Page]) -> dict[str, float]:
    """The faces whose text, as claimed, is not words, and how much of it."""
    samples: defaultdict[str, list[str]] = defaultdict(list)
    for page in pages:
        last: Piece | None = None
        for piece in page.pieces:
            if not piece.glyph and DINGBATS not in piece.face and len(sample := samples[piece.face]) < SAMPLE_PIECES:
                joined = last and not piece.before and (last.face, last.baseline) == (piece.face, piece.baseline)
                sample.append(piece.text if joined else " " + piece.text)
            last = piece
    texts = {face: "".join(sample) for face, sample in samples.items()}
    shares = {face: max(share_of_non_words(text), DOUBTFUL * bool(SHAPED.search(text))) for face, text in texts.items()}
    return {face: share for face, share in shares.items() if share >= DOUBTFUL}


def _is_typed(claims: Collection[tuple[str, float]]) -> bool:
    """Whether the glyphs that a font draws outside spans of ActualText leave its text whole and in order.

    Each has its advance. A much wider glyph for the same letter is a ligature that is named after one of its parts.
    """
    widths: dict[str, float] = {}
    for claim, advance in sorted(claims):
        wider = advance > widths.setdefault(claim, advance) + LIGATURE and not RIGHT_TO_LEFT.search(claim)
        if _NO_CLAIM.search(claim) or _LEFT.match(claim) or wider:
            return False
    return True


def _as_letter(piece: Piece) -> Piece:
    """In some Arabic fonts a letter stands over the next and takes no room, as a mark does."""
    narrow = is_mark(piece) and piece.text[:1].isalpha()
    return piece._replace(left=piece.right - 1.01 * MARK * piece.size) if narrow else piece


def _blank(text: str) -> str:
    return text if text.strip(" \t\r\n\xa0\u200b\ufeff") else " "


class _Glyphs:
    """The reading of all that a coded copy draws."""

    def __init__(self, copy: CodedCopy, layer: _Layer) -> None:
        self._copy, self._advances = copy, layer.advances
        uses = Counter((piece.glyph, bool(piece.span)) for page in layer.pages for piece in page.pieces if piece.glyph)
        # Some makers put a span around each glyph that they can't name, to say so.
        if any(UNREAD in span for page in layer.pages for span in page.spans):
            uses = Counter((piece.glyph, False) for page in layer.pages for piece in page.pieces if piece.glyph)
        self._counts = Counter[Glyph]()
        faces: defaultdict[str, dict[Glyph, None]] = defaultdict(dict)
        for (glyph, _), count in uses.most_common():
            self._counts[glyph] += count
            faces[copy.fonts[glyph[0]].face][glyph] = None
        self._claims = {glyph: copy.fonts[glyph[0]].claims.get(glyph[1], "") for glyph in self._counts}
        self._scripts = {
            face: claimed_script((self._claims[glyph], self._counts[glyph]) for glyph in glyphs)
            for face, glyphs in faces.items()
        }
        self._right_to_left = frozenset(
            f for f, script in self._scripts.items() if script and SCRIPTS[script].right_to_left
        )
        self._unread = {
            face: list(glyphs)
            for face, glyphs in faces.items()
            if not (self._scripts[face] and any(uses[glyph, True] for glyph in glyphs))
            or not _is_typed([(self._claims[glyph], self._advances[glyph]) for glyph in glyphs if uses[glyph, False]])
        }
        self._blanks = {glyph for glyph, claim in self._claims.items() if claim and _blank(claim) == " "}
        self._middles: dict[Glyph, float] = {}
        self._widths: dict[Glyph, float] = {}  # Some fonts leave it to their kerning to make room for a ligature.
        self._scales: dict[str, float] = {}
        self._faces = dict(self._measured())
        self.honest: set[str] = set()

    def _measured(self) -> Iterator[tuple[str, Typeface]]:
        fonts = self._copy.fonts
        drawn = [glyph for glyphs in self._unread.values() for glyph in glyphs if fonts[glyph[0]].embedded]
        if len(drawn) > MAX_GLYPHS:
            raise Unreadable("too large")
        places, drawings = {glyph: at for at, glyph in enumerate(drawn)}, self._copy.draw(drawn) if drawn else None
        for face, glyphs in self._unread.items():
            features = None
            if drawings and all(glyph in places for glyph in glyphs):
                blank = {glyph for glyph in glyphs if not drawings.boxes[places[glyph]].any()}
                self._blanks = self._blanks.difference(glyphs) | blank
                glyphs = [glyph for glyph in glyphs if glyph not in blank]
                own = shapes.Drawings(*(part[[places[glyph] for glyph in glyphs]] for part in drawings))
                advances = np.array([self._advances[glyph] for glyph in glyphs], np.float32)
                body = shapes.body_height(own.boxes, advances, np.array([self._counts[glyph] for glyph in glyphs]))
                features = shapes.features(own, advances, body)
                if not self._scripts[face] and body < USUAL_BODY * 2 / 3:
                    self._scales[face] = body / USUAL_BODY
                inked = zip(glyphs, own.boxes[:, 1].tolist(), advances.tolist(), strict=True)
                self._widths |= {glyph: ink for glyph, ink, advance in inked if MARK < advance < ink - WORD_GAP}
                middles = zip(glyphs, own.boxes[:, :2].mean(axis=1).tolist(), strict=True)
                self._middles |= {glyph: middle for glyph, middle in middles if self._advances[glyph] < MARK}
            if glyphs := [glyph for glyph in glyphs if glyph not in self._blanks]:
                yield face, typeface(glyphs, [self._claims[glyph] for glyph in glyphs], features)

    def _prepared(self, page: Page) -> Iterator[Piece]:
        """With the text of spans and of trusted fonts, and the true size and place of the other glyphs."""
        for span, group in groupby(page.pieces, lambda piece: piece.face not in self._unread and piece.span):
            if span:
                pieces = list(group)
                first = max(pieces, key=lambda piece: piece.right - piece.left)
                solid = [
                    p for p in pieces if p.right - p.left > MARK * p.size and abs(p.baseline - first.baseline) < p.size
                ] or pieces
                left, right = min([piece.left for piece in solid]), max([piece.right for piece in solid])
                text, glyph = _blank(page.spans[span]), first.glyph
                whole = Piece(text, left, right, *first[3:5], pieces[0].before, first.face, first.angle, glyph, span)
                yield _as_letter(whole)
                continue
            for piece in group:
                glyph = piece.glyph
                if glyph and (glyph in self._blanks or piece.face not in self._unread):
                    piece = _as_letter(Piece(" " if glyph in self._blanks else self._claims[glyph], *piece[1:]))
                elif glyph in self._middles and piece.face in self._right_to_left:
                    middle = piece.left + self._middles[glyph] * piece.size
                    piece = piece._replace(left=middle, right=middle)
                elif glyph in self._widths:
                    piece = piece._replace(right=piece.left + self._widths[glyph] * piece.size)
                if piece.face in self._scales:
                    piece = piece._replace(size=piece.size * self._scales[piece.face])
                yield piece

    def read(self, pages: Sequence[Page]) -> list[PageText]:
        def in_rows() -> list[list[Row]]:
            return [list(rows(list(self._prepared(page)), self._right_to_left)) for page in pages]

        found, claimed = in_rows(), self._right_to_left
        if self._faces:
            labels = self._labels([row for page in found for row in page])
            found = found if self._right_to_left == claimed else in_rows()
            found = [[list(_in_words(row, labels)) for row in page] for page in found]
        return [PageText(some, page.pictured) for some, page in zip(found, pages, strict=True)]

    def _labels(self, all_rows: Sequence[Row]) -> dict[Glyph | None, tuple[str, str]]:
        """The visual text and script of each glyph."""
        showing: defaultdict[str, list[Row]] = defaultdict(list)
        for row in all_rows:
            for name in {piece.face for piece in row}:
                showing[name].append(row)
        labels: dict[Glyph | None, tuple[str, str]] = {}
        scripts: dict[str, None] = {}
        for name in sorted(self._faces, key=lambda name: -len(showing[name])):
            face = self._faces[name]
            reading = read_typeface(face, showing[name], scripts)
            if isinstance(reading, Reading):
                scripts[reading.script] = None
                if SCRIPTS[reading.script].right_to_left:
                    self._right_to_left |= {name}
                labels |= {glyph: (reading.labels[n], reading.script) for glyph, n in face.numbers.items()}
            else:
                labels |= dict.fromkeys(face.numbers, (UNREAD, "Latn"))
                self.honest.update([name] * reading)
        return labels


_logical = lru_cache(50_000)(logical)


def _in_words(row: Row, labels: Mapping[Glyph | None, tuple[str, str]]) -> Iterator[Piece]:
    """The glyphs that were read, as words in the order of typing. Right-to-left text is left to the line to turn."""
    at = 0
    while at < len(row):
        first, at = row[at], at + 1
        if first.glyph not in labels:
            yield first
            continue
        text, script = labels[first.glyph]
        right = first.right
        if SCRIPTS[script].right_to_left:
            yield Piece(text[::-1], *first[1:-1])
            continue
        while at < len(row) and (found := labels.get((piece := row[at]).glyph)) and found[1] == script:
            apart = piece.before or (piece.size < 0.85 * first.size and found[0].isdecimal())
            if apart and not is_left(text, script) and not follows_letter(found[0], script):
                break
            text, right, at = text + found[0], max(right, piece.right), at + 1
        yield Piece(_logical(text, script), first.left, right, *first[3:])


def _unread(page: Page, faces: Collection[str]) -> Page:
    if not faces:
        return page
    pieces = [p._replace(text=UNREAD * len(p.text)) if p.face in faces and not p.glyph else p for p in page.pieces]
    return page._replace(pieces=pieces)


def read_text_layer(body: bytes) -> list[PageText]:
    """What can't be read is the replacement character."""
    copy = None
    if not (layer := _read(body, None)):
        copy = CodedCopy(body)
        layer = _read(copy.body, copy.fonts)
    assert layer
    doubts = _doubts(layer.pages)

    def doubted(font: Font) -> bool:
        # A font that the file doesn't hold can't show that it is honest.
        return font.face in doubts and (font.embedded or doubts[font.face] > HOPELESS)

    while True:
        coded, found = copy, layer
        if doubts and (other := CodedCopy(body, doubted)).fonts.keys() != (copy.fonts.keys() if copy else set()):
            coded, found = other, _read(other.body, other.fonts) or layer
        pages = [_unread(page, [face for face in doubts if doubts[face] > HOPELESS]) for page in found.pages]
        if not coded:
            return [PageText(list(rows(page.pieces)), page.pictured) for page in pages]
        glyphs = _Glyphs(coded, found)
        texts = glyphs.read(pages)
        if glyphs.honest.isdisjoint(doubts):
            return texts
        doubts = {face: share for face, share in doubts.items() if face not in glyphs.honest}
