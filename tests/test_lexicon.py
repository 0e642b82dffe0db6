"""Shipped, learned and users' word translations."""

import json
import random
from itertools import islice, pairwise, product

import pytest
import typer
from babel import Locale, localedata
from typer.testing import CliRunner

from bicrawl_lib.alignment.lexicon import shipped
from bicrawl_lib.alignment.lexicon.support_levels import served, statement
from bicrawl_lib.alignment.lexicon.translations import Lexicon, learn
from bicrawl_lib.cli.languages import languages
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.words import words


def strength(lexicon, src, tgt):
    """Of the strongest link between the words of two texts."""
    both = [words(src, lexicon.pair.src), words(tgt, lexicon.pair.tgt)]
    return lexicon.links(*(reversed(both) if lexicon.flipped else both))[2].max(initial=0)


WORDS = {
    "am": ("ውሃ", "መንግሥት"),
    "ar": ("والمياه", "الحكومة"),
    "de": ("Wasser", "Regierungen"),
    "en": ("water", "governments"),
    "es": ("agua", "gobiernos"),
    "ja": ("水", "政府"),
    "km": ("ទឹក", "រដ្ឋាភិបាល"),
    "lo": ("ນ້ຳ", "ລັດຖະບານ"),
    "mi": ("wai", "kāwanatanga"),
    "sr": ("вода", "vlada"),
    "sw": ("maji", "serikali"),
    "uk": ("водою", "уряду"),
    "zh": ("水", "政府"),
}


@pytest.mark.parametrize(("src", "tgt"), [*((code, "en") for code in WORDS if code != "en"), *pairwise(WORDS)])
def test_any_two_languages_meet_in_either_order(src, tgt):
    forward, backward = Lexicon.load(Pair(src, tgt)), Lexicon.load(Pair(tgt, src))
    for left, right in zip(WORDS[src], WORDS[tgt], strict=True):
        assert strength(forward, left, right) == strength(backward, right, left) > 0
    assert strength(forward, WORDS[src][0], WORDS[tgt][1]) == 0


@pytest.mark.parametrize(
    ("language", "word", "parts"),
    [("zh", "猫桥", {"cat", "bridg"}), ("de", "gartenfenst", {"garden", "window"}), ("am", "ለመንግስትም", {"govern"})],
)
def test_an_unlisted_word_is_translated_by_its_parts(language, word, parts):
    assert word not in shipped.table(language, shipped.kind_of(language)).heads
    assert parts <= set(Lexicon.load(Pair(language, "en")).entry(word, language))


@pytest.mark.parametrize("pair", ["ti-en", "en-ti", "sw-fi", "fi-sw"])
def test_learned_rows_link_words_and_make_them_known(pair):
    pair = Pair.parse(pair)
    lexicon = Lexicon.load(pair, [("qwz", "xqz", 0.2), ("qwz", "zqx", 0.9)])
    assert (strength(lexicon, "qwz", "xqz"), strength(lexicon, "qwz", "zqx")) == (0.2, 0.9)
    order = -1 if lexicon.flipped else 1
    known = lexicon.links(*(["qwz", "0000"], ["xqz", "0000"])[::order])[3:][::order]
    assert [its.tolist() for its in known] == [[0.9, 0], [0.2, 0]]


def test_learning_finds_each_words_translation_and_little_else():
    chance = random.Random(0)
    sentences = [chance.sample(range(200), 8) for _ in range(500)]
    rows = learn(([f"s{n}" for n in sentence], [f"t{n}" for n in sorted(sentence)]) for sentence in sentences)
    assert {(a, b) for a, b, _ in rows} == {(f"s{n}", f"t{n}") for n in range(200)}
    assert all(0.5 < strength <= 1 for _, _, strength in rows)


def test_one_pair_teaches_nothing_however_often_it_is_repeated():
    others = [([f"s{n}"], [f"t{n}"]) for n in range(200)]
    assert learn([(["home"], ["maison"])] * 50 + others) == []
    assert learn([]) == learn([([], [])]) == []


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("云杉\tfrobnicator\n", "utf-8"),
        ("# mine\r\nChinese,English\r\n\r\n云杉, Frobnicators ,a note\r\n", "utf-8-sig"),
        ('My terms\n1;"frobnicator";"云杉"\n2;"library";"图书馆"\n3;"our school";"我们的学校"\n', "gbk"),
        ('"云杉"\t"frobnicator"\r\n', "utf-16"),
        ("云杉 = frobnicator\n", "utf-8"),
    ],
)
@pytest.mark.parametrize("pair", ["zh-en", "en-zh"])
def test_a_word_list_is_read_as_people_save_it(tmp_path, text, encoding, pair):
    (tmp_path / "terms").write_bytes(text.encode(encoding))
    lexicon = Lexicon.load(Pair.parse(pair), word_list=tmp_path / "terms")
    assert lexicon.entry("云杉", "zh")[words("frobnicator", "en")[0]] == 1


@pytest.mark.parametrize("pair", ["de-fr", "fr-de"])
def test_the_columns_of_a_word_list_may_come_in_either_order_without_english(tmp_path, pair):
    terms = "Fichte\tépicéa\nWaldbrand\tincendie de forêt\nHolzeinschlag\tabattage des arbres\nBaumschule\tpépinière\n"
    (tmp_path / "terms").write_text(terms, encoding="utf-8")
    assert Lexicon.load(Pair.parse(pair), word_list=tmp_path / "terms").entry("ficht", "de")["épicé"] == 1


def test_a_word_list_with_one_column_is_refused(tmp_path):
    (tmp_path / "terms").write_text("apple\npear, ripe\nplum\n")
    with pytest.raises(BicrawlError, match="no word pair"):
        Lexicon.load(Pair("zh", "en"), word_list=tmp_path / "terms")


def test_every_table_holds_the_forms_that_words_have_today():
    """Fails when a change to comparison forms calls for `python -m training.words`."""
    assert len(served()) > 100
    for language, service in served().items():
        assert service.kind == shipped.kind_of(language)
        if language != shipped.PIVOT and localedata.exists(language):
            own, english = Locale(language).territories, Locale("en").territories
            names = [
                words(own[code], language) for code in own if own[code] != english[code] and english[code].isalpha()
            ]
            heads = shipped.table(language, "distilled").heads
            assert [name for name in names if len(name) == 1 and name[0] not in heads] == [], language


def test_a_language_without_words_starts_from_names():
    lexicon = Lexicon.load(Pair("om", "fr"))
    assert lexicon.kind == "none"
    assert strength(lexicon, Locale("om").territories["ET"], "Éthiopie") > 0.5


@pytest.mark.parametrize(("size", "kind"), [(20, "none"), (600, "dictionary")])
def test_a_long_word_list_counts_as_a_dictionary_and_covers_inflections(tmp_path, size, kind):
    stems = ["".join(letters) for letters in islice(product("bdfgkmnprt", repeat=3), size)]
    (tmp_path / "terms").write_text("".join(f"ŋa{stem}o\tun{stem}ox\n" for stem in stems), encoding="utf-8")
    lexicon = Lexicon.load(Pair("tet", "en"), word_list=tmp_path / "terms")
    assert lexicon.kind == kind
    assert strength(lexicon, "ŋabdfo", "unbdfox") > strength(lexicon, "ŋabdfonia", "unbdfox") > 0.5


def listed(*arguments):
    app = typer.Typer()
    app.command()(languages)
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False).output


def test_languages_are_listed_with_what_they_have():
    rows = json.loads(listed("--json", "Khmer", "swh_Latn", "ti-lo"))
    assert [(row["code"], row["kind"], row["found"] is not None) for row in rows] == [
        ("km", "dictionary", True),
        ("sw", "distilled", True),
        ("ti", "none", False),
        ("lo", "distilled", False),
    ]
    assert listed().count("distilled words") > 100
    with pytest.raises(BicrawlError, match="Unknown language 'nonesuch'"):
        listed("nonesuch")


def test_a_pair_without_words_is_told_what_helps():
    assert "Tigrinya has no words" in statement(Pair("ti", "fr"))
    assert "word list" in statement(Pair("ti", "fr"))
    assert "word list" not in statement(Pair("de", "fr"))
