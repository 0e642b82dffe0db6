"""Language codes, locales and the variants of pages."""

import pytest
from iso639 import iter_langs

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.language_markers import LanguageMarkers
from bicrawl_lib.lang.identify import Identifier
from bicrawl_lib.lang.languages import CODES, Pair, name
from bicrawl_lib.lang.sentences import split_sentences
from bicrawl_lib.lang.variants import page_variant, suits
from bicrawl_lib.lang.wanted import wanted_by
from bicrawl_lib.lang.words import words


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        *((pair, pair) for pair in ("mi-en", "sm-en", "ti-am", "dv-en", "bo-zh", "tet-pt", "ckb-ar", "to-en", "en-to")),
        *((pair, pair) for pair in ("en-fr-CA", "zh-TW-en", "sr-Latn-en", "pt-BR-en", "es-419-en", "zh-Hant-HK-en")),
        ("khm_Khmr-eng_Latn", "km-en"),
        ("zho_Hans-kor_Hang", "zh-Hans-ko"),
        ("fil-en", "tl-en"),
        ("nb-nn", "no-nn"),
        ("ger-fre", "de-fr"),
        ("prs-en", "fa-AF-en"),
        ("English to Khmer", "en-km"),
        ("en-fr-ca", "en-fr-CA"),
        ("de-ch-fr", "de-CH-fr"),
        ("en-zh-tw", "en-zh-TW"),
        ("cn-zh-en", "zh-en"),
        ("zh-en-hans", "zh-en"),
    ],
)
def test_a_pair_has_one_spelling(typed, read):
    assert str(Pair.parse(typed)) == read
    assert Pair.parse(read) == Pair.parse(typed)


def test_a_locale_leaves_the_codes_bare():
    pair = Pair.parse("en-fr-CA")
    assert (pair.src, pair.tgt, pair.src_variant, pair.tgt_variant) == ("en", "fr", None, "CA")
    assert (pair.tags, pair.bare) == (("en", "fr-CA"), Pair("en", "fr"))
    assert Pair.parse("nb-NO-kik").tags == ("nb-NO", "ki")


@pytest.mark.parametrize(
    ("typed", "advice"),
    [("en-fr-de", "not a language pair"), ("jp-en", "'ja'"), ("und-en", "'und'"), ("pt-BR-pt-PT", "twice")],
)
def test_what_is_no_pair_is_refused(typed, advice):
    with pytest.raises(BicrawlError, match=advice):
        Pair.parse(typed)


def test_the_codes_that_homes_store_stay_as_they_are():
    assert all(Pair.parse(f"{code}-tet").src == code for code in CODES)


def test_every_iso_639_code_is_taken_and_read_back():
    for language in iter_langs():
        if language.scope() != "Special":
            for code in {language.pt1, language.pt2b, language.pt3, language.pt5} - {""}:
                pair = Pair.parse(f"{code}-{'fr' if language.pt1 == 'en' else 'en'}")
                assert Pair.parse(str(pair)) == pair


@pytest.mark.parametrize("code", ["tet", "ase", "ber", "sat", "chr", "nqo", "ii", "egy", "zbl", "iu", "mn", "hnj"])
def test_a_language_that_no_library_serves_still_works(code):
    wanted = wanted_by(Pair.parse(f"{code}-en"))
    text = "The ferry leaves at nine, and it is back with the evening tide."
    assert Identifier(wanted).languages([text]) == ["en"]
    assert LanguageMarkers(wanted).read(f"http://a.test/{code}/").language == code
    assert words("Aa 12", code) == ["aa", "12"] and len(split_sentences("Bo ta. Ka mo.", code)) == 2
    assert name(code) != code


@pytest.mark.parametrize(
    ("language", "text", "mark", "declared", "variant"),
    [
        ("fr", "Bonjour", "fr-ca", "fr-FR", "CA"),
        ("fr", "Bonjour", "ca-fr", "", "CA"),
        ("fr", "Bonjour", "fr", "fr-BE", "BE"),
        ("fr", "Bonjour", "fr", "en-US", None),
        ("pt", "Olá", "br", "", "BR"),
        ("zh", "這個圖書館", "tw", "", "Hant-TW"),
        ("zh", "這個圖書館", "", "zh-CN", "Hant"),
        ("sr", "Добар дан, Windows", "", "", "Cyrl"),
        ("uz", "Xayrli kun", "uz", "", "Latn"),
    ],
)
def test_a_page_has_the_script_of_its_text_and_the_country_that_it_claims(language, text, mark, declared, variant):
    assert page_variant(language, text, mark, declared) == variant


@pytest.mark.parametrize(
    ("language", "page", "asked", "fits"),
    [
        ("fr", None, "CA", True),
        ("fr", "FR", "CA", False),
        ("fr", "CA", None, True),
        ("zh", "Hant", "TW", True),
        ("zh", "Hans", "TW", False),
        ("zh", "Hant-HK", "Hant", True),
        ("sr", "Latn", "RS", True),
        ("sr", "Cyrl", "Latn", False),
        ("es", "MX", "419", True),
        ("es", "ES", "419", False),
    ],
)
def test_a_page_suits_a_pair_unless_it_contradicts_it(language, page, asked, fits):
    assert suits(language, page, asked) is fits
