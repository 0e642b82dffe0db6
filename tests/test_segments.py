"""Aligned documents hold every sentence once."""

from bicrawl_lib.alignment.aligned_document import segments_of
from bicrawl_lib.alignment.aligner import Group, prepare
from bicrawl_lib.alignment.segments import Segment
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.lang.languages import Pair


def test_unpaired_sentences_stay_in_place_among_groups_that_cross():
    src = prepare([Block("Un", "h1"), Block("Deux. Trois."), Block("Quatre.", "li")], "fr")
    tgt = prepare([Block("Zero.", "td"), Block("Two and three."), Block("Extra."), Block("One", "h1")], "en")
    groups = [Group(range(1, 3), range(1, 2), 0.8), Group(range(1), range(3, 4), 0.9)]
    assert segments_of(src, tgt, groups, Pair("fr", "en")) == [
        Segment("", "Zero.", 0, -1, 0, "td"),
        Segment("Un", "One", 0.9, 0, 3, "h1"),
        Segment("Deux. Trois.", "Two and three.", 0.8, 1, 1, "p"),
        Segment("", "Extra.", 0, -1, 2, "p"),
        Segment("Quatre.", "", 0, 2, -1, "li"),
    ]
