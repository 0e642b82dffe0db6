"""Language pairs, sentences, words and comparison keys."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.identify import identifier
from bicrawl_lib.lang.languages import CODES, Pair, join
from bicrawl_lib.lang.languages.chinese import chinese_script
from bicrawl_lib.lang.sentences import split_sentences
from bicrawl_lib.lang.words import comparison_key, words

TRICKY = st.text("aB1 .!?。！”\"'（）()[]…។ល៕្រិំ中文ก\u200b\n")
ANY_TEXT = st.text() | TRICKY
LANGUAGES = st.sampled_from(["en", "zh", "km", "th", "de", "sw", "am", "hy", "uk"])


@pytest.mark.parametrize("typed", ["zh-en", "ZH_EN", " zh,en ", "zh2en", "zh-CN-en-US", "zh-Hant/en"])
def test_a_pair_is_read_as_people_type_it(typed):
    assert str(Pair.parse(typed).bare) == "zh-en"


@pytest.mark.parametrize(
    ("typed", "advice"),
    [("cn-en", "'zh'"), ("kh-en", "'km'"), ("zh", "two language codes"), ("en-en", "twice"), ("xx-en", "'xx'")],
)
def test_a_mistyped_pair_is_explained(typed, advice):
    with pytest.raises(BicrawlError, match=advice):
        Pair.parse(typed)


def test_the_known_languages_are_those_of_langid():
    from bicrawl_lib.lang.languages.classifiers import model

    assert set(model().nb_classes) - {"zxx"} == CODES


def test_the_package_and_its_pairs_import_without_numpy():
    code = "import sys, bicrawl_lib.lang.languages; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_sentences_are_joined_as_the_language_does():
    assert join(["你好。", "再见。"], "zh") == "你好。再见。"
    assert join(["使用 Git", "Linux 也可以。"], "zh") == "使用 Git Linux 也可以。"
    assert join(["Hello.", "Bye."], "en") == "Hello. Bye."


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "Dr. Lee paid 3.14 dollars. |Was it fair? |Yes!"),
        ("en", "The U.S. Senate met on Jan. 5. |J. K. Smith spoke, e.g. About tea."),
        ("en", "She moved to the U.S. |The rest stayed."),
        ("en", '"Stop!" he said. |"Why?" |Nobody knew... and nobody asked.'),
        ("en", "1. Open example.com/a.html (see p. 4. It helps). |Then wait.[2] |Done."),
        ("en", "It ended in 1999. |2000 began. |iPhones came later."),
        ("en", "(This is an aside.) |This is not."),
        ("zh", "他说：“走吧。”|我们就走了！|真的吗？？|是的。"),
        ("zh", "他走了。|“去哪里？”|她问。"),
        ("zh", "圆周率约为3.14，见《为什么？》一书。|的确如此。"),
        ("zh", "他发出“快跑！”的喊声。|好吗?|好……就这样。"),
        ("zh", '他说："走吧。"|我们走了。|"好。"'),
        ("zh", "他說：「走吧。」|我們走了。"),
        ("km", "ខ្ញុំទៅផ្សារ។ |គាត់នៅផ្ទះ៕ |ចប់"),
        ("km", "មានស្វាយ ចេក ។ល។ ដែលឆ្ងាញ់។|គាត់ថា «ល្អ។» |តើមែនទេ?"),
        ("km", "គាត់កើតនៅ គ.ស. ១៩៩០ ។ |ចប់។"),
        ("de", "Am 3. Mai kam z.B. Anna. |Sie blieb."),
        ("fr", "Il a dit : « Partons ! » |Mme. Roy est restée."),
        ("fr", "«\xa0Partons.\xa0» |Elle est restée."),
        ("hi", "यह घर है। |वह पेड़ है।"),
        ("hi", "कल डॉ. ए. पी. शर्मा आए थे। |यह घर है. |वह पेड़ है."),
        ("hi", "कल एम. एस. राव आए।"),
        ("uk", "Адреса: м. Київ, вул. Хрещатик, буд. 5. |Це було у 2020 р. |Тепер ні."),
        ("ru", "Он жил в г. Туле на ул. Мира. |Это был я. |Снега 10 см. |Да, см. Приложение."),
        ("ar", "تحدث د. أحمد عن الماء. |ثم غادر."),
        ("he", 'הוא גר בארה"ב. |היא לא.'),
        ("km", "គាត់ទៅ ស.រ.អា. កាលពីម្សិលមិញ។ |មានស្វាយ ចេក ។ ល ។ ដែលឆ្ងាញ់។"),
        ("en", "Assoc. Prof. Lee spoke. |The war ended.¹ |In May he left."),
        ("my", "ပန်းသီး၊ ငှက်ပျောသီး ဝယ်သည်။ |ပြန်လာသည်။"),
        ("am", "ዛሬ ዝናብ ዘነበ፡፡ |ነገ ፀሐይ ይወጣል:: |ጥሩ ነው።"),
        ("hy", "Նա ասաց. Դասը սկսվում է 9:30-ին: |Մենք կգանք:"),
        ("bo", "ང་འགྲོ་གི་ཡིན། |ཁོ་སྡོད་ཀྱི་རེད། ། |ཡག་པོ་འདུག"),
        ("ka", "დღეს წვიმს. |ი. ბერიძე სახლშია."),
        ("el", "Πού είσαι; |Είμαι εδώ."),
        ("zh", "他走了.|我们留下了.|见图3.2和说明.txt。"),
        ("ko", "비가 온다. |그는 “가자.” 라고 말했다. |좋아요."),
        ("cs", "Přijel MUDr. Novák dne 5. 3. 2024. |Viděl film. |Odjel v 5. |Pak spal."),
        ("pl", "Idę do św. Jana. |Wracam jutro."),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(language, marked):
    assert split_sentences(marked.replace("|", ""), language) == [part.strip() for part in marked.split("|")]


def test_thai_is_split_at_spaces_between_long_clauses():
    first, second = "ห้องสมุดของหมู่บ้านเปิดให้บริการทุกวันตั้งแต่เช้าจนถึงเย็น", "เด็กๆ เดินข้ามสะพานมาอ่านหนังสือก่อนไปโรงเรียนทุกเช้าเสมอ"
    assert split_sentences(f"{first} {second}", "th") == [first, second]


def test_thai_is_not_split_where_a_word_carries_the_sentence_on():
    text = "ผู้ใหญ่บ้านบอกกับเราว่า ห้องสมุดจะเปิดทุกวัน ซึ่งทำให้เด็กดีใจมาก"
    assert split_sentences(text, "th") == [text]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(ANY_TEXT, LANGUAGES)
def test_splitting_loses_no_text(text, language):
    sentences = split_sentences(text, language)
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(sentence and sentence in text for sentence in sentences)


@pytest.mark.timeout(10)
@pytest.mark.parametrize("unit", [". ", "a.", "A. ", "1. ", "（。", '." ', '好。"', "a"])
def test_splitting_a_huge_block_takes_linear_time(unit):
    assert split_sentences(unit * 30_000 + ". End.", "en")


@settings(derandomize=True, max_examples=400, deadline=None)
@given(ANY_TEXT, LANGUAGES)
def test_any_text_has_words_without_spaces_and_a_key(text, language):
    assert all(word and word.split() == [word] for word in words(text, language))
    assert "\0" not in comparison_key(text)


def test_words_are_compared_in_one_form():
    assert words("The children's Libraries didn't open", "en") == words("the child library do not opened", "en")
    assert (
        words("圖書館裡有什麼電腦", "zh") == words("图书馆里有什么电脑", "zh") == ["图书馆", "里", "有", "什么", "电脑"]
    )
    assert words("ឆ្នាំ\u200b១៩៨៧", "km") == words("ឆ្នាំ 1987", "km") == ["ឆ្នាំ", "1987"]
    assert words("1,500", "en") == words("1.500", "de") == words("１５００", "zh")


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("sr", "Београду", "Beograd"),
        ("uz", "Ўзбекистон ери", "O‘zbekiston yeri"),
        ("ar", "وَالْكِتَاب ١٢", "الكتاب 12"),
        ("fa", "كتابي", "کتابی"),
        ("he", "שָׁלוֹם", "שלום"),
        ("ru", "за́мки 1 500 Windows", "замками 1500 window"),
        ("uk", "п'ять", "пʼять"),
        ("tr", "İSTANBUL IŞIK", "istanbul ışık"),
        ("ko", "학생들이 발표했다", "학생은 발표"),
        ("am", "ፀሐይ", "ጸሀይ"),
        ("mi", "Māori", "maori"),
        ("hi", "ज़मीन २०", "जमीन 20"),
        ("ms", "makanan", "makan"),
    ],
)
def test_spellings_and_endings_leave_a_word_its_form(language, one, other):
    assert words(one, language) == words(other, language) != []


@pytest.mark.parametrize(("text", "language"), [("打开Ｓｅｔｔｉｎｇｓ菜单café", "zh"), ("បើកSettingsឥឡូវcafé", "km")])
def test_a_latin_word_has_its_english_form_in_any_script(text, language):
    assert set(words("Settings café", "en")) <= set(words(text, language))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Hello,  World!", "hello world"),
        ("圖書館（ＡＢＣ）", "图书馆 (abc)"),
        ("It costs 1,500.", "it costs 1500"),
        ("ឆ្នាំ\u200b១៩៨៧។", "ឆ្នាំ 1987"),
        ("ស\u17d2រ\u17d2ត\u17b8", "ស\u17d2ត\u17d2រ\u17b8"),
        ("ខ\u17d2ញ\u17c6\u17bb", "ខ\u17d2ញ\u17bb\u17c6"),
        ("ខ\u17c2\u17d2មរ", "ខ\u17d2ម\u17c2រ"),
    ],
)
def test_spellings_of_one_text_share_a_key(one, other):
    assert comparison_key(one) == comparison_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("Room 12", "Room 13"), ("1.5 kg", "15 kg"), ("-5 °C", "5 °C"), ("Ask Li", "Ask Lu"), ("$5", "€5"), ("កា", "កី")],
)
def test_another_number_or_name_gives_another_key(one, other):
    assert comparison_key(one) != comparison_key(other)


@pytest.mark.parametrize(("text", "script"), [("这个图书馆", "Hans"), ("這個圖書館", "Hant"), ("中文 text", None)])
def test_the_chinese_script_is_told_by_its_characters(text, script):
    assert chinese_script(text) == script


def test_a_block_that_quotes_much_english_is_still_in_a_language_of_its_own_script():
    english = "The committee said that the new school in the village would open to all of the children next month."
    blocks = [f"សាលារៀនថ្មីនៅក្នុងភូមិ {english}", f"សិស្សនឹងចាប់ផ្តើមរៀន {english}"]
    assert identifier(Pair("km", "en")).languages(blocks) == ["km", "km"]


@settings(derandomize=True, max_examples=300)
@given(st.text("aAnNtTsI019 .,'_-():%+#$\t\"") | st.text(st.characters(max_codepoint=127)), LANGUAGES)
def test_plain_letters_give_the_same_words_and_key_beside_any_other_character(text, language):
    assert comparison_key(f"{text} ¶") == comparison_key(text)
    if language in ("en", "de", "sw"):
        assert words(f"{text} ¶", language) == words(text, language)
