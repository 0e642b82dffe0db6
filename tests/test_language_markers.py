"""The languages that URLs, hreflang values and switches name."""

import pytest

from bicrawl_lib.fetch.language_markers import markers_for
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.languages.spellings import OWN_NAMES
from bicrawl_lib.lang.wanted import wanted_by
from training.language_names import own_names


def under(*pairs):
    return markers_for(wanted_by(*map(Pair.parse, pairs)))


@pytest.mark.parametrize(
    ("pair", "tag", "language"),
    [
        ("no-en", "nb-NO", "no"),
        ("tl-en", "fil", "tl"),
        ("zh-en", "cmn-Hans", "zh"),
        ("ms-en", "my-MM", "my"),
        ("my-en", "my-MM", "my"),
        ("ca-en", "es", "es"),
        ("km-en", "kh", "km"),
        ("km-en", "iw", "he"),
        ("km-en", "kr", "ko"),
        ("se-no", "se", "se"),
        ("km-en", "tet", "tet"),
        ("km-en", "x-default", "und"),
    ],
)
def test_an_hreflang_value_names_its_language(pair, tag, language):
    assert under(pair).language(tag) == language


@pytest.mark.parametrize(
    ("pair", "path", "language"),
    [
        ("ca-en", "/es/a", "es"),
        ("hy-en", "/am/a", "hy"),
        ("ms-en", "/my/a", "ms"),
        ("ms-en", "/my-mm/a", "my"),
        ("fr-en", "/a-fra.html", "fr"),
        ("km-en", "/a-fra.html", "fr"),
        ("km-en", "/deutsch/a", "de"),
        ("km-en", "/jp/a", "ja"),
        ("km-en", "/kh-en/a", "en"),
        ("fr-en", "/ca-fr/a", "fr"),
        ("ca-es", "/ca-es/a", "ca"),
        ("es-en", "/es-419/a", "es"),
        ("zh-en", "/%E4%B8%AD%E6%96%87/a", "zh"),
        ("zh-en", "/a.zh_TW.html", "zh"),
        ("it-en", "/a-it.html", "it"),
        ("km-en", "/km_a.html", "km"),
        ("km-en", "/a?culture=km-KH", "km"),
        ("km-en", "/a?lang=2", None),
    ],
)
def test_a_marker_names_its_language_and_is_no_part_of_the_twin_key(pair, path, language):
    name = under(pair).read(f"http://a.test{path}")
    assert (name.language, name.twin_key) == (language, under(pair).read("http://a.test/a").twin_key)


@pytest.mark.parametrize(
    "path",
    [
        *("/my-account", "/how-to-use-it", "/contact-us.html", "/it-is/", "/om/", "/spa/", "/2024/may/", "/id/7"),
        *("/courses/french/", "/indonesia/", "/build.pl", "/user_hr.html", "/a?l=12", "/de-risking"),
    ],
)
def test_an_ordinary_word_is_no_marker(path):
    assert under("my-en", "it-en", "ms-en").read(f"http://a.test{path}").language is None


def test_a_folder_outranks_the_words_of_a_name():
    assert under("fr-en").read("http://a.test/fr/en-savoir-plus").language == "fr"
    assert under("km-en").read("http://a.test/fr/learn-english").language == "fr"
    assert under("km-en").read("http://a.test/en/report_km.pdf").language == "km"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("En español", "es"),
        ("Version française", "fr"),
        ("Anglais", "en"),
        ("🇬🇧 English", "en"),
        ("EN version", "en"),
        ("На русском", "ru"),
        ("ภาษาไทย", "th"),
        ("日本語版", "ja"),
        ("中文 (简体)", "zh"),
        ("Bahasa Indonesia", "id"),
        ("Tiếng Việt", "vi"),
        ("KO", "ko"),
        *((text, None) for text in ("Learn English", "Read it", "HR", "German", "Indonesia", "日本語学校", "", "»")),
    ],
)
def test_a_switch_offers_any_language(text, language):
    assert under("fr-en").switch(text) == language


def test_twins_are_guessed_under_the_likeliest_markers_first():
    assert under("km-en").spellings_of("km")[:4] == ["km", "kh", "khmer", "khm"]
    assert "es" not in under("ca-en").spellings_of("ca")


def test_the_fingerprint_follows_the_languages_and_not_their_order():
    assert under("km-en").fingerprint == under("en-km").fingerprint != under("km-en", "lo-en").fingerprint


def test_the_shipped_names_are_those_of_cldr():
    assert set(own_names().splitlines()) >= set(OWN_NAMES.read_text(encoding="utf-8").splitlines())
