"""The language of pages and sentences, and text that an encoding has damaged."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bicrawl_lib.lang.damage import defect, mend
from bicrawl_lib.lang.identify import Identifier, identifier_for
from bicrawl_lib.lang.languages import Pair, classifiers
from bicrawl_lib.lang.wanted import wanted_by
from bicrawl_lib.pairing.main_text import Passage
from bicrawl_lib.pairing.mixed_pages import halves

# One notice, in many languages.
NOTICE = {
    "en": "The library will be closed next week, because the roof has to be repaired before the rains begin.",
    "fr": "La bibliothèque sera fermée la semaine prochaine, car il faut réparer le toit avant le début des pluies.",
    "es": "La biblioteca estará cerrada la próxima semana, porque hay que arreglar el tejado antes de las lluvias.",
    "ca": "La biblioteca estarà tancada la setmana vinent, perquè cal arreglar la teulada abans de les pluges.",
    "sv": "Biblioteket är stängt nästa vecka, eftersom taket måste lagas innan regnet börjar.",
    "no": "Biblioteket er stengt neste uke, fordi taket ikke tåler mer regn og må repareres før høsten kommer.",
    "nn": "Biblioteket er stengt neste veke, fordi taket ikkje toler meir regn og må reparerast før hausten kjem.",
    "id": "Perpustakaan akan ditutup minggu depan karena atapnya harus diperbaiki sebelum musim hujan dimulai.",
    "ms": "Perpustakaan akan ditutup minggu hadapan kerana bumbungnya perlu dibaiki sebelum musim hujan bermula.",
    "hr": "Knjižnica će biti zatvorena sljedeći tjedan, jer krov treba popraviti prije nego što počnu kiše.",
    "bs": "Biblioteka će biti zatvorena sljedeće sedmice, jer krov treba popraviti prije nego što počnu kiše.",
    "sr": "Biblioteka će biti zatvorena sledeće nedelje, jer krov mora da se popravi pre nego što počnu kiše.",
    "uz": "Кутубхона келаси ҳафта ёпиқ бўлади, чунки ёмғир бошланишидан олдин томни таъмирлаш керак.",
    "ru": "Библиотека будет закрыта на следующей неделе, потому что крышу нужно починить до начала дождей.",
    "mi": "Ka katia te whare pukapuka ā tērā wiki, nā te mea me whakatika te tuanui i mua i te tīmatanga o te ua.",
    "tet": "Biblioteka sei taka iha semana oin, tanba tenke hadi'a uma kakuluk molok tempu udan hahú.",
    "km": "បណ្ណាល័យនឹងបិទនៅសប្តាហ៍ក្រោយ ព្រោះត្រូវជួសជុលដំបូលមុនរដូវភ្លៀងចាប់ផ្តើម។",
    "ko": "장마가 시작되기 전에 지붕을 수리해야 해서 다음 주에는 도서관이 문을 닫습니다.",
    "zh": "图书馆下周闭馆，因为要在雨季开始之前修好屋顶。",
    "ja": "雨季が始まる前に屋根を修理するため、図書館は来週休館します。",
}


def under(pairs):
    return identifier_for(wanted_by(*map(Pair.parse, pairs.split())))


def page(pairs, blocks, marked=None, frame=""):
    judge, texts = under(pairs), [NOTICE.get(block, block) for block in blocks]
    return judge.page_language(judge.letters(zip(texts, judge.languages(texts), strict=True)), marked, lambda: frame)


@pytest.mark.parametrize("language", sorted(set(NOTICE) - {"en"}))
def test_a_wanted_language_is_told_from_english(language):
    if language == "bs" and not classifiers.HAS_CLD2:
        pytest.skip("langid alone takes it for Serbian")
    assert page(f"{language}-en", [language] * 6) == language
    assert page(f"{language}-en", ["en"] * 6) == "en"
    assert not under(f"{language}-en").wrong_language(NOTICE[language], language)
    assert under(f"{language}-en").wrong_language(NOTICE["en"], language)


@pytest.mark.parametrize("language", ["fr", "es", "ca", "sv", "ru", "km", "ko", "zh", "ja", "mi", "id"])
def test_a_page_has_its_real_language_whichever_are_wanted(language):
    if language == "mi" and not classifiers.HAS_CLD2:
        pytest.skip("only CLD2 knows it")
    assert page("lo-en", [language] * 3) == page("km-en zh-ja fr-en ca-es", [language] * 3) == language


def test_long_prose_in_an_unknown_language_is_not_english():
    assert page("km-en", ["tet"] * 6) != "en"


@pytest.mark.parametrize("pair", ["ca-es", "es-ca"])
def test_a_comment_or_a_note_does_not_decide_a_page(pair):
    assert page(pair, ["es"] * 4 + ["ca"], frame=NOTICE["es"]) == "es"
    assert page(pair, ["es"] + ["en"] * 4) == "es"
    assert page(pair, ["ca"] + ["en"] * 4) == "ca"


def test_menus_or_a_mark_tell_a_begun_translation_from_what_was_left_over():
    blocks = ["en"] * 7 + ["km"] * 3
    assert page("km-en", blocks, frame="Home About us Contact") == page("km-en", blocks, "en") == "en"
    assert page("km-en", blocks, frame="ទំព័រដើម អំពីយើង") == page("km-en", blocks, "km") == "km"


@pytest.mark.parametrize(
    "blocks",
    [
        ["Iced coffee ៛4,000", "Tea ៛2,000", "Rice ៛៦០០០"],
        [f"No. {n}, Phum Trapeang Thloeng, Sangkat Chaom Chau, Khan Pou Senchey, Phnom Penh" for n in range(9)],
        [f"Jalan Sultan Ismail {n}, Taman Bukit Indah, Bandar Baru Selayang, Kuala Lumpur" for n in range(9)],
    ],
)
def test_prices_and_addresses_are_in_no_other_language(blocks):
    assert page("km-en", blocks) == "en"


def test_a_table_without_kana_is_japanese_by_its_characters():
    assert page("zh-en", ["会社名", "資本金", "3億円"]) == "ja"
    assert page("zh-en", ["公司名稱", "資本額", "3億元"]) == page("ja-en", ["公司名称", "注册资本", "3亿元"]) == "zh"


@pytest.mark.parametrize("pair", ["id-ms", "hr-bs", "no-nn"])
def test_the_page_decides_between_neighbours(pair):
    for language in pair.split("-"):
        for text in pair.split("-"):
            assert page(pair, [text] * 3, language) == language
            assert not under(pair).wrong_language(NOTICE[text], language)


@pytest.mark.parametrize(("pair", "language"), [("id-ms", "id"), ("id-ms", "ms"), ("no-nn", "nn"), ("sr-hr", "sr")])
def test_without_a_mark_the_whole_text_tells_neighbours_apart(pair, language):
    assert page(pair, [language] * 6) == language


def test_a_neighbour_that_is_marked_is_not_taken_for_the_wanted_language():
    assert page("hr-en", ["bs"] * 3, "bs") == "bs"


def test_a_script_that_a_pair_names_is_expected():
    text = "Agle hafte pustakalay band rahega kyonki baarish se pehle chhat ki marammat karni hai."
    assert page("hi-Latn-en", [text] * 3, "hi") == "hi"


def test_a_page_in_two_languages_of_one_script_is_taken_apart():
    judge = under("fr-en")
    texts = ["Heures d'ouverture", "Our opening hours", NOTICE["fr"], NOTICE["en"], f"{NOTICE['fr']} {NOTICE['en']}"]
    found = halves([Passage(t, "p", 0, its) for t, its in zip(texts, judge.languages(texts), strict=True)], judge)
    assert [passage.text for passage in found["fr"]] == [texts[0], NOTICE["fr"], NOTICE["fr"]]
    assert [passage.text for passage in found["en"]] == [texts[1], NOTICE["en"], NOTICE["en"]]


def test_a_line_of_kana_does_not_upset_a_chinese_page():
    assert halves([Passage("の", "p", 0, "zh")], under("zh-en")) is None


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        (NOTICE["sv"], True),
        ("Läs mer om våra tjänster", True),
        ("Galaxy 제품 사용법", True),
        ("Café Müller in São Paulo", False),
        ("Let α be the angle", False),
        ("sudo apt-get install libfoo-dev", False),
    ],
)
def test_a_line_of_another_language_is_wrong_on_the_english_side(text, wrong):
    assert under("ar-en").wrong_language(text, "en") is wrong


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text() | st.sampled_from(list(NOTICE.values())), max_size=4), st.sampled_from(["km-en", "tet-ku"]))
def test_any_text_is_judged(texts, pair):
    judge, joined = under(pair), " ".join(texts)
    assert len(judge.languages(texts)) == len(texts)
    assert all(found is None or found.isalpha() for found in (judge.guess(joined), judge.language(joined)))
    assert judge.wrong_language(mend(joined), judge.common.language) in (True, False)


@pytest.mark.skipif(not classifiers.HAS_CLD2, reason="langid stands in for CLD2")
def test_ordinary_pages_do_not_load_langid():
    texts = [NOTICE[language] for language in ("en", "fr", "km", "zh", "ru")]
    code = f"""
import sys
from bicrawl_lib.lang.identify import Pair, identifier
for pair in ("km-en", "fr-en"):
    for text in {texts!r}:
        identifier(Pair.parse(pair)).languages([text] * 3)
sys.exit("py3langid" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "text",
    [
        *("Náš průvodce vám rád ukáže město.", "Nestlé® milk", "VÝŠKA", "„Fuß“ und «ÉTÉ»", "¡¿Qué?!", "£5 or £8"),
        *("鈥雷射手術", "The word 猫 means cat", "နောက်အပတ် စာကြည့်တိုက် ပိတ်ပါမည်။", *NOTICE.values()),
    ],
)
def test_sound_text_is_left_alone(text):
    assert (mend(text), defect(text)) == (text, None)


@pytest.mark.parametrize(
    ("text", "written_in", "read_as"),
    [
        ("the “main” road", "gbk", "cp1252"),
        ("the city’s heart", "big5", "cp1252"),
        ("the city’s heart", "utf-8", "gbk"),
        ("a café by the sea", "utf-8", "gbk"),
        ("the city’s café", "utf-8", "cp1252"),
        ("Добрый день", "utf-8", "cp1251"),
    ],
)
def test_a_wrong_encoding_is_undone(text, written_in, read_as):
    garbled = text.encode(written_in).decode(read_as)
    assert (defect(garbled), mend(garbled)) == ("garbled", text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("he said 鈥渉ello鈥? and left", "garbled"),
        ("caf\ufffd", "garbled"),
        ("Добрый день".encode("cp1251").decode("cp1252"), "garbled"),
        ("ភាសា ែខ្មរ", "garbled"),
    ],
)
def test_what_cannot_be_mended_is_named(text, reason):
    assert defect(mend(text)) == reason


@pytest.mark.parametrize("language", ["fr", "ru", "id", "mi"])
def test_languages_are_told_apart_where_cld2_has_no_wheel(monkeypatch, language):
    monkeypatch.setitem(sys.modules, "pycld2", None)
    monkeypatch.setattr(classifiers, "HAS_CLD2", False)
    judge = Identifier(wanted_by(Pair(language, "en")))
    for its in (language, "en"):
        assert judge.languages([NOTICE[its]] * 3) == [its] * 3
    assert judge.wrong_language(NOTICE["en"], language) and not judge.wrong_language(NOTICE[language], language)
