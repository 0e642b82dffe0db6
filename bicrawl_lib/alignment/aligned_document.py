"""Two texts and their groups, written out as one aligned document."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from bicrawl_lib.alignment.aligner import Group, Text
from bicrawl_lib.alignment.segments import NO_BLOCK, Segment
from bicrawl_lib.alignment.trimming import Side, trim
from bicrawl_lib.lang.languages import Pair, join

# How many sentences back a quotation may have begun.
LONGEST_QUOTATION = 20


def _side(text: Text, places: range, language: str) -> Side:
    start = places.start
    first = bisect_left(text.blocks, text.blocks[start], max(start - LONGEST_QUOTATION, 0), start)
    return Side(join(text.sentences[start : places.stop], language), language, text.sentences[first:start])


def trimmed_pair(src: Text, tgt: Text, group: Group, pair: Pair) -> tuple[str, str]:
    """A group's two texts. Lines that came as bare sentences stay whole."""
    left, right = _side(src, group.src, pair.src), _side(tgt, group.tgt, pair.tgt)
    return trim(left, right, pair) if src.kinds[group.src.start] else (left.text, right.text)


def segments_of(src: Text, tgt: Text, groups: Sequence[Group], pair: Pair) -> list[Segment]:
    """Every sentence of both texts, once, in the source's order.

    The groups may cross. An unpaired target sentence follows the group that it follows in its own text.
    """
    paired = {j for group in groups for j in group.tgt}
    starting = {group.src.start: group for group in groups}

    def unpaired_from(j: int) -> Iterator[Segment]:
        while j < len(tgt) and j not in paired:
            yield Segment("", tgt.sentences[j], 0, NO_BLOCK, tgt.blocks[j], tgt.kinds[j])
            j += 1

    segments, i = list(unpaired_from(0)), 0
    while i < len(src):
        if group := starting.get(i):
            j, end = group.tgt.start, group.tgt.stop
            left, right = trimmed_pair(src, tgt, group, pair)
            segments.append(Segment(left, right, group.score, src.blocks[i], tgt.blocks[j], src.kinds[i]))
            segments += unpaired_from(end)
            i = group.src.stop
        else:
            segments.append(Segment(src.sentences[i], "", 0, src.blocks[i], NO_BLOCK, src.kinds[i]))
            i += 1
    return segments
