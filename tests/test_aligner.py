"""The aligner, on texts whose answers are known."""

import random

import pytest
from conftest import SHARED, needs
from hypothesis import given, settings
from hypothesis import strategies as st
from stories import story
from texts import RECIPE, STORY

from bicrawl_lib.alignment.aligner import align, align_and_learn, align_many, prepare
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.alignment.model import pieces
from bicrawl_lib.alignment.model.excerpts import excerpt
from bicrawl_lib.alignment.model.two_passes import make_batch, make_sides
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.lang.languages import Pair
from training import scoring, sources

ZH, EN = STORY["zh"], STORY["en"]


def lines(sentences, language):
    return prepare([Block(sentence) for sentence in sentences], language, presplit=True)


def aligned(src, tgt, pair="zh-en"):
    pair = Pair.parse(pair)
    return align(lines(src, pair.src), lines(tgt, pair.tgt), Lexicon.load(pair))


def numbers(groups, least=0.5):
    return [(list(group.src), list(group.tgt)) for group in groups if group.score >= least]


def one_to_one(src, tgt):
    return [([i], [j]) for i, j in zip(src, tgt, strict=True)]


@pytest.mark.parametrize("pair", ["zh-en", "en-zh", "km-en", "en-km", "fr-en", "km-zh"])
def test_a_translation_is_aligned_line_for_line(pair):
    src, tgt = pair.split("-")
    assert numbers(aligned(STORY[src], STORY[tgt], pair)) == one_to_one(range(8), range(8))


def test_two_sentences_translated_as_one_are_a_group():
    merged = [*ZH[:5], ZH[5].replace("。", "，") + ZH[6], ZH[7]]
    assert numbers(aligned(merged, EN)) == [*one_to_one(range(5), range(5)), ([5], [5, 6]), ([6], [7])]


def test_a_stranger_and_an_untranslated_line_stay_unpaired():
    found = aligned(ZH, [*EN[:2], RECIPE[4], *EN[2:5], *EN[6:]])
    assert numbers(found) == one_to_one([0, 1, 2, 3, 4, 6, 7], [0, 1, 3, 4, 5, 6, 7])


def test_a_sentence_in_the_place_of_another_is_not_paired():
    other = "The mayor lives in a large house beside the railway."
    found = align(page(ZH, "zh"), page([*EN[:5], other, *EN[6:]], "en"), Lexicon.load(Pair("zh", "en")))
    assert numbers(found) == one_to_one([0, 1, 2, 3, 4, 6, 7], [0, 1, 2, 3, 4, 6, 7])


@pytest.mark.parametrize("language", ["zh", "km", "fr"])
@pytest.mark.parametrize(
    ("line", "edited", "ceiling"),
    [
        (0, "The village library opened in 2004.", 0.5),
        (4, "A doctor from the city gave money.", 0.5),
        (5, "Last winter a flood destroyed many old newspapers, and the mayor promised to build a stronger wall.", 0.9),
        (7, "It is not closed on Monday.", 0.99),
    ],
    ids=["figure", "clause dropped", "clause added", "negation"],
)
def test_a_pair_that_differs_in_part_scores_lower(language, line, edited, ceiling):
    def score(english):
        groups = align(page(STORY[language], language), page(english, "en"), Lexicon.load(Pair(language, "en")))
        return sum(group.score for group in groups if line in group.src)

    assert score([*EN[:line], edited, *EN[line + 1 :]]) < ceiling * score(EN)
    assert score(EN) > 0.95


def test_a_sentence_too_many_is_left_out_of_its_group():
    english = [*EN[:3], "Some came by bus.", *EN[3:]]
    blocks = [
        [Block(" ".join(text[:2])), Block(" ".join(text[2:-5])), Block(" ".join(text[-5:]))] for text in (ZH, english)
    ]
    found = align(prepare(blocks[0], "zh"), prepare(blocks[1], "en"), Lexicon.load(Pair("zh", "en")))
    assert numbers(found) == one_to_one(range(8), [0, 1, 2, 4, 5, 6, 7, 8])


@pytest.mark.parametrize("pair", ["zh-en", "en-km", "fr-en"])
@pytest.mark.parametrize("order", [[4, 5, 6, 7, 0, 1, 2, 3], [6, 2, 0, 5, 7, 1, 4, 3]], ids=["passage", "each"])
def test_moved_sentences_are_found(pair, order):
    src, tgt = pair.split("-")
    found = aligned(STORY[src], [STORY[tgt][n] for n in order], pair)
    assert numbers(found, least=0.2) == one_to_one(range(8), map(order.index, range(8)))


def test_a_moved_sentence_may_be_translated_as_two():
    merged = [ZH[5].replace("。", "，") + ZH[6], *ZH[:5], ZH[7]]
    assert numbers(aligned(merged, EN)) == [([0], [5, 6]), *one_to_one(range(1, 7), [0, 1, 2, 3, 4, 7])]


def test_a_list_that_each_language_sorts_in_its_own_way_is_paired():
    names = {
        "巴西": "Brazil",
        "德国": "Germany",
        "法国": "France",
        "加拿大": "Canada",
        "日本": "Japan",
        "印度": "India",
    }
    english = sorted(names.values())
    texts = (prepare([Block(name, "li") for name in side], code) for side, code in ((names, "zh"), (english, "en")))
    found = align(*texts, Lexicon.load(Pair("zh", "en")))
    assert numbers(found) == one_to_one(range(6), map(english.index, names.values()))


def test_thai_sentences_end_where_the_english_ones_do():
    found = align(
        prepare([Block(" ".join(STORY["th"]))], "th"),
        prepare([Block(" ".join(EN))], "en"),
        Lexicon.load(Pair("th", "en")),
    )
    pieces = prepare([Block(" ".join(STORY["th"]))], "th").sentences
    assert len(pieces) > len(EN)
    assert [" ".join(pieces[n] for n in src) for src, _ in numbers(found)] == STORY["th"]


@pytest.mark.parametrize(
    ("pair", "word", "other", "linked"),
    [
        ("ar-en", "مانشستر", "Liverpool", False),
        ("ar-en", "مانشستر", "Manchester", True),
        ("hi-en", "लिविंगस्टन", "Livingston", True),
        ("ru-en", "Бернардом", "Bernard", True),
        ("th-en", "2549", "2006", True),
        ("ja-en", "2015.12", "2015", True),
        ("ru-en", "2549", "2006", False),
        ("zh-en", "150", "1.5", True),
    ],
)
def test_names_and_numbers_are_linked_without_a_lexicon(pair, word, other, linked):
    pair = Pair.parse(pair)
    sides = make_sides([(lines([word], pair.src), lines([other], pair.tgt))], Lexicon(pair))
    assert len(make_batch(*sides, Lexicon(pair)).links.src) == linked


@pytest.mark.parametrize("pair", ["zh-en", "fr-km"])
def test_the_order_of_the_pair_changes_nothing(pair):
    src, tgt = pair.split("-")
    left, right = STORY[src][:7], STORY[tgt][3:] + STORY[tgt][:2]
    back = {(g.tgt, g.src, g.score) for g in aligned(right, left, f"{tgt}-{src}")}
    assert set(aligned(left, right, pair)) == back != set()


def test_unrelated_texts_give_no_pairs():
    assert numbers(aligned(ZH, RECIPE), least=0.2) == []


def page(sentences, language):
    blocks = [Block(sentences[0], "h1"), Block(" ".join(sentences[1:4])), *(Block(s, "li") for s in sentences[4:])]
    return prepare(blocks, language)


def test_one_layout_does_not_make_two_stories_a_translation():
    lexicon = Lexicon.load(Pair("zh", "en"))
    assert len(numbers(align(page(ZH, "zh"), page(EN, "en"), lexicon), least=0.9)) == 8
    assert numbers(align(page(ZH, "zh"), page(RECIPE, "en"), lexicon)) == []


def test_blocks_left_untranslated_are_paired_with_their_copies():
    found = align(page([*ZH[:4], *EN[4:7], ZH[7]], "zh"), page(EN, "en"), Lexicon.load(Pair("zh", "en")))
    assert numbers(found) == one_to_one(range(8), range(8))


def test_a_result_does_not_depend_on_the_rest_of_the_batch():
    lexicon = Lexicon.load(Pair("zh", "en"))
    texts = [(lines(a, "zh"), lines(b, "en")) for a, b in [(ZH, RECIPE), (ZH[2:], EN), ([], EN), (ZH, EN[:5])]]
    texts.append((page(ZH, "zh"), page(EN, "en")))
    assert align_many(texts, lexicon) == [align(*text, lexicon) for text in texts]


def test_a_long_table_of_numbers_is_aligned_row_for_row():
    rows = [(n, n * 7 % 50) for n in range(1000)]
    found = aligned([f"第{a}行 {b}" for a, b in rows], [f"Row {a} {b}" for a, b in rows])
    assert numbers(found) == one_to_one(range(1000), range(1000))


def test_lines_as_long_as_paragraphs_are_aligned():
    orders = [random.Random(seed).choices(range(8), k=40) for seed in range(12)]
    found = aligned(*([" ".join(story[n] for n in order) for order in orders] for story in (ZH, EN)))
    assert numbers(found) == one_to_one(range(12), range(12))


def invented(count, seed=0):
    """Sentences in two invented languages that share no spelling, and their dictionary."""
    chance = random.Random(seed)
    src, tgt = (
        ["".join(chance.choices(letters, k=chance.randint(5, 8))) for _ in range(3000)]
        for letters in ("bdgao", "mnriu")
    )
    sentences = [
        chance.choices(range(3000), [1 / (n + 20) for n in range(3000)], k=chance.randint(4, 20)) for _ in range(count)
    ]
    texts = ([" ".join(words[n] for n in sentence) + "." for sentence in sentences] for words in (src, tgt))
    return *texts, [
        (a, b, 0.9) for a, b in zip(lines(src, "sw").words, lines(tgt, "zu").words, strict=True) for a in a for b in b
    ]


@pytest.mark.parametrize("longest", [2000, 150], ids=["whole", "in pieces"])
@pytest.mark.parametrize("missing", [range(400), range(200, 600), range(400, 800)], ids=["start", "middle", "end"])
def test_a_long_missing_passage_does_not_derail_the_rest(monkeypatch, missing, longest):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", longest)
    src, tgt, rows = invented(800)
    kept = [n for n in range(800) if n not in missing]
    found = align(lines(src, "sw"), lines([tgt[n] for n in kept], "zu"), Lexicon(Pair("sw", "zu"), rows=rows))
    wanted = one_to_one(kept, range(400))
    assert sum(group in wanted for group in numbers(found)) >= 396


def test_a_passage_that_moved_to_another_piece_is_found(monkeypatch):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 150)
    src, tgt, rows = invented(500)
    order = [*range(100, 500), *range(100)]
    found = align(lines(src, "sw"), lines([tgt[n] for n in order], "zu"), Lexicon(Pair("sw", "zu"), rows=rows))
    wanted = one_to_one(order, range(500))
    assert sum(group in wanted for group in numbers(found)) >= 490


def test_a_pair_without_resources_is_aligned_better_with_the_words_that_it_teaches():
    src, tgt, _ = invented(600)
    kept = [n for n in range(600) if n % 11]
    texts, lexicon = [(lines(src, "sw"), lines([tgt[n] for n in kept], "zu"))], Lexicon(Pair("sw", "zu"))
    wanted = one_to_one(kept, range(len(kept)))
    before, after = (sum(g in wanted for g in numbers(run(texts, lexicon)[0])) for run in (align_many, align_and_learn))
    assert before < after > 0.97 * len(kept)


BLOCKS = st.lists(
    st.builds(Block, st.text(max_size=20) | st.sampled_from([*ZH, *EN]), st.sampled_from(["p", "li"])), max_size=12
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(BLOCKS, BLOCKS), max_size=3), st.sampled_from(["zh-en", "en-km", "de-fr"]), st.booleans())
@pytest.mark.filterwarnings("error")
def test_groups_follow_the_source_and_use_each_sentence_once(documents, pair, presplit):
    pair = Pair.parse(pair)
    texts = [(prepare(a, pair.src, presplit), prepare(b, pair.tgt, presplit)) for a, b in documents]
    for both, groups in zip(texts, align_and_learn(texts, Lexicon.load(pair)), strict=True):
        assert all(group.src and group.tgt and 0 <= group.score <= 1 for group in groups)
        for side, text in enumerate(both):
            used = [n for group in groups for n in group[side]]
            assert (sorted(used) if side else used) == sorted(set(used) & set(range(len(text))))


def measured(name):
    needs((SHARED / "align").is_dir(), "the alignment sets")
    documents, lexicon = sources.aligned(SHARED, name), Lexicon.load(Pair.parse(name.split(".")[1]))
    return documents, align_and_learn(scoring.texts_of(documents, lexicon.pair), lexicon)


@pytest.mark.parametrize(
    ("name", "floor"),
    [
        ("novels.zh-en", 0.92),
        ("academic.zh-en", 0.98),
        ("news.zh-en", 0.96),
        ("news.km-en", 0.96),
        ("yearbook.de-fr", 0.88),
    ],
)
def test_strict_f1_holds(name, floor):
    assert scoring.strict_f1(*measured(name)) >= floor


def test_scores_are_calibrated_on_sets_that_were_not_trained_on():
    scored = [
        row for name in ("news.zh-en", "news.km-en", "yearbook.de-fr") for row in scoring.outcomes(*measured(name))
    ]
    for low, high, tolerance in [(0.3, 0.8, 0.15), (0.8, 0.97, 0.06), (0.97, 1.1, 0.01)]:
        band = [score - right for score, right in scored if low <= score < high]
        # These sets count a loose translation as right, which the score is meant to doubt.
        assert -2 * tolerance < sum(band) / len(band) < tolerance


@pytest.mark.parametrize("pair", ["zh-en", "en-zh"])
@pytest.mark.parametrize("spacing", [1, 150], ids=["in one place", "scattered"])
def test_a_few_translated_lines_are_found_in_a_text_of_thousands(pair, spacing):
    long, places = story(1, 5000).en, range(2500, 2500 + 8 * spacing, spacing)
    for place, line in zip(places, EN, strict=True):
        long[place] = line
    order = 1 if pair == "zh-en" else -1
    assert numbers(aligned(*(ZH, long)[::order], pair)) == one_to_one(*(range(8), places)[::order])
    assert len(excerpt(lines(ZH, "zh"), lines(long, "en"), Lexicon.load(Pair("zh", "en")))[1]) < 200
