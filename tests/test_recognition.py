"""Which pages count as translations of each other."""

import random

import pytest
from stories import story
from texts import RECIPE

from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.wanted import wanted_by
from bicrawl_lib.pairing import recognition
from bicrawl_lib.pairing.main_text import Passage, Prose
from bicrawl_lib.pairing.recognition import Likeness, Trial

ZH, EN = story(1, 14).zh, story(1, 14).en
OTHER = story(2, 14).en
BEST_BY_FAR = Likeness(0.35, rival_similarity=0.12)


def reason(src, tgt, likeness=BEST_BY_FAR, named=False, pair=Pair("zh", "en")):  # noqa: B008
    pages = (Prose(Content.of([Block(text) for text in side]), (), wanted_by(pair)) for side in (src, tgt))
    [found] = recognition.judge([recognition.two_pages(*pages, likeness, named=named)], Lexicon.load(pair))
    return found.reason


@pytest.mark.parametrize(
    ("src", "tgt"),
    [
        pytest.param(ZH, random.Random(0).sample(EN, len(EN)), id="another order"),
        pytest.param(ZH, EN[::3], id="a summary"),
        pytest.param(ZH[8:], EN, id="the last page of it"),
        pytest.param(ZH[:11], EN[:2] + EN[5:] + OTHER[:2], id="a rewrite"),
        pytest.param(story(3, 200).zh, story(3, 200).en[-12:], id="the end of a long text"),
    ],
)
def test_pages_that_share_only_part_of_their_text_are_a_pair(src, tgt):
    assert reason(src, tgt) is None


@pytest.mark.parametrize("named", [False, True])
def test_stories_from_one_template_are_no_pair(named):
    assert "aligns" in reason(ZH, OTHER, Likeness(0.15, rival_similarity=0.14), named)


def test_a_shared_notice_makes_no_pair():
    assert "too little" in reason(ZH, OTHER + EN[-2:], Likeness(0.2, rival_similarity=0.17))


def test_a_page_of_a_few_words_pairs_only_if_its_site_names_the_twin():
    pages, pair = (["Galerie de photos", "Le jardin"], ["Photo gallery", "The garden"]), Pair("fr", "en")
    assert reason(*pages, Likeness(0.6, 0.6), named=True, pair=pair) is None
    assert reason(*pages, Likeness(0.6, 0.6), pair=pair) == "no more than a heading is translated"


def test_a_copy_with_a_translated_heading_is_no_pair():
    pages = ["Galerie de photos", *EN], ["Photo gallery", *EN]
    assert reason(*pages, Likeness(0.9), named=True, pair=Pair("fr", "en")) == "no more than a heading is translated"


@pytest.mark.parametrize("short", [False, True], ids=["prose", "very short lines"])
def test_a_huge_page_whose_languages_agree_only_at_its_start_is_not_aligned_to_its_end(monkeypatch, short):
    zh, en = story(5, 3000)
    en[60:] = [f"Step {n}: {line}" for n, line in enumerate(RECIPE * 400)]
    if short:
        zh[60:] = [f"第{n}条。" for n in range(10_000, 19_000)]
    sides = ([Passage(text, "p", 0, language) for text in side] for side, language in ((zh, "zh"), (en, "en")))
    examine, sizes = recognition.examine, []
    monkeypatch.setattr(
        recognition, "examine", lambda trials, words: sizes.extend(len(t.src) for t in trials) or examine(trials, words)
    )
    [found] = recognition.judge([Trial("one page", *sides, likeness=Likeness(0.5))], Lexicon.load(Pair("zh", "en")))
    assert "too little of the text aligns" in found.reason
    assert len(sizes) == 2 and max(sizes) <= 300
