"""Shipped, learned and users' word translations."""

import random

import pytest

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.mining.lexicon import Lexicon, learn
from bicrawl_lib.text.languages import Pair
from bicrawl_lib.text.words import words


def translated(lexicon, word):
    [form] = words(word, lexicon.pair.src)
    return [translation for translation, _ in lexicon.translations(form)]


@pytest.mark.parametrize(
    ("pair", "word", "translation"),
    [
        ("zh-en", "圖書館", "library"),
        ("en-zh", "libraries", "图书馆"),
        ("km-en", "ទឹក", "water"),
        ("en-km", "water", "ទឹក"),
    ],
)
def test_words_ship_for_chinese_and_khmer_in_both_directions(pair, word, translation):
    lexicon = Lexicon.load(Pair.parse(pair))
    assert words(translation, lexicon.pair.tgt)[0] in translated(lexicon, word)


def test_an_unlisted_compound_is_translated_by_its_parts():
    assert {"cat", "bridg"} <= set(Lexicon.load(Pair("zh", "en")).entry("猫桥"))


@pytest.mark.parametrize("pair", ["sw-en", "en-sw", "sw-fi"])
def test_learned_rows_translate_best_first(pair):
    lexicon = Lexicon.load(Pair.parse(pair), [("a", "weak", 0.2), ("a", "strong", 0.9)])
    assert lexicon.translations("a") == [("strong", 0.9), ("weak", 0.2)]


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
    assert lexicon.entry("云杉")[words("frobnicator", "en")[0]] == 1


def test_a_word_list_with_one_column_is_refused(tmp_path):
    (tmp_path / "terms").write_text("apple\npear, ripe\nplum\n")
    with pytest.raises(BicrawlError, match="no word pair"):
        Lexicon.load(Pair("zh", "en"), word_list=tmp_path / "terms")
