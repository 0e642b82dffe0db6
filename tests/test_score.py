"""What the score makes of names, of headings that only their place can pair, and of a side that says more."""

import pytest
from stories import add_site, story

from bicrawl_lib.alignment.aligner import align_with_signs, for_the_web, prepare
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.demo.web import page
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.lang.languages import Pair

AROUND = {
    "en": [
        "Many farmers in this village grow rice and raise chickens.",
        "The price of rice rose 15 percent last year.",
    ],
    "km": ["កសិករជាច្រើននៅក្នុងភូមិនេះដាំស្រូវ និងចិញ្ចឹមមាន់។", "តម្លៃអង្ករបានកើនឡើង ១៥ ភាគរយកាលពីឆ្នាំមុន។"],
    "zh": ["这个村子里的许多农民种植水稻并养鸡。", "去年大米价格上涨了15%。"],
    "fr": ["Beaucoup de paysans de ce village cultivent le riz.", "Le prix du riz a augmenté de 15 % l'an dernier."],
}
AROUND["en for fr"] = ["Many farmers in this village grow rice.", AROUND["en"][1]]


def score(language, src, tgt, kind="p"):
    """On a site, between two sure pairs."""
    english = AROUND.get(f"en for {language}", AROUND["en"])
    texts = [
        prepare([Block(around[0]), Block(text, kind), Block(around[1])], code)
        for code, around, text in ((language, AROUND[language], src), ("en", english, tgt))
    ]
    groups = for_the_web(align_with_signs([tuple(texts)], Lexicon.load(Pair(language, "en")))[0])
    return next((group.score for group in groups if group.src == group.tgt == range(1, 2)), 0)


@pytest.mark.parametrize(
    ("language", "caption", "places"),
    [
        ("km", "កសិករម្នាក់ប្រមូលផលស្រូវនៅខេត្ត{}។", {"បាត់ដំបង": "Battambang", "សៀមរាប": "Siem Reap", "កណ្តាល": "Kandal"}),
        ("zh", "{}省的一位农民正在收割水稻。", {"云南": "Yunnan", "甘肃": "Gansu", "湖北": "Hubei"}),
        ("fr", "Un paysan récolte du riz dans la province de {}.", {"Battambang": "Battambang", "Sichuan": "Sichuan"}),
    ],
)
def test_captions_about_different_places_are_no_pair(language, caption, places):
    for ours, same in places.items():
        for theirs in places.values():
            found = score(language, caption.format(ours), f"A farmer harvests rice in {theirs} province.", "caption")
            assert found > 0.8 if theirs == same else found < 0.5, (ours, theirs)


@pytest.mark.parametrize(
    ("language", "src", "tgt"), [("zh", "ㄅㄆ", "Hobgoblins Galore Aplenty"), ("km", "ហ្វ្លឺមហ្ស៊ីបក្វូតហ្គ្រឹម", "Qux")]
)
def test_a_heading_of_unknown_words_is_paired_by_its_place(language, src, tgt):
    assert score(language, src, tgt, "h2") >= 0.5


def test_a_side_with_a_clause_of_its_own_scores_lower():
    src, tgt = "卫生部表示，儿童需要干净的水。", "The Ministry of Health says that children need clean water"
    assert (
        score("zh", src, f"{tgt}.")
        > 0.9
        > 0.5
        > score("zh", src, f"{tgt}, which 1,200 schools in the north still lack.")
    )


def test_twin_listings_give_the_summaries_in_their_links(home, web):
    listings = {
        f"http://a.test/{language}/": page(["2025"], {f"{n}.html": getattr(story(n), language)[1] for n in range(6)})
        for language in ("zh", "en")
    }
    assert home.run(add_site(web, "http://a.test/", listings)).pairs == {
        (story(n).zh[1], story(n).en[1]) for n in range(6)
    }
