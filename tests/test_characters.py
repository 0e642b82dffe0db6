"""What holds for one script holds for all that bicrawl serves."""

import unicodedata

import pytest
import regex

from bicrawl_lib.cleaning.non_prose_blocks import is_dateline
from bicrawl_lib.extract.html.parser import parse_utf8
from bicrawl_lib.lang import characters, cldr
from bicrawl_lib.lang.identify import identifier
from bicrawl_lib.lang.languages import CODES, Pair, join
from bicrawl_lib.lang.sentences import split_sentences
from bicrawl_lib.lang.wanted import wanted_by
from bicrawl_lib.pairing.main_text import Passage
from bicrawl_lib.pairing.mixed_pages import halves

BASIC_PLANE = "".join(map(chr, range(0xD800)))
ENGLISH = ["The ferry leaves at nine.", "Will you come with us?", "It is back with the evening tide."]


def own(script, characters_):
    return regex.findall(rf"\p{{scx={script}}}", characters_)


def served():
    """For each script, a language that is written in it, with each of that script's stops."""
    languages = {min(cldr.scripts(code)): code for code in sorted({*CODES, "bo", "dv", "sat", "nqo", "iu", "syr"})}
    for script, language in sorted(languages.items()):
        for stop in own(script, characters.STOPS[: characters.STOPS.index("。") + 1]) or ["."]:
            if script != "Latn":
                yield pytest.param(language, stop, id=f"{script}-{ord(stop):04x}")


def sentences(language, stop):
    """Three of made-up words."""
    letters = [c for c in own(min(cldr.scripts(language)), BASIC_PLANE) if unicodedata.category(c) in ("Ll", "Lo")]
    letters = [c for c in letters if c > "一"][::99] if "Hani" in cldr.scripts(language) else letters[3:]
    size, gap = (3, "") if "Hani" in cldr.scripts(language) else (6, " ")
    texts = [gap.join("".join(letters[at + word : at + word + size]) for word in range(3)) for at in range(3)]
    return [(text if "Geor" in cldr.scripts(language) else text.capitalize()) + stop for text in texts]


@pytest.mark.parametrize(("language", "stop"), list(served()))
def test_every_scripts_stops_end_a_sentence_everywhere(language, stop):
    first, second, third = texts = sentences(language, stop)
    assert characters.ends_sentence(f"{first}” ") and not characters.ends_sentence(first[:-1])
    if language not in ("th", "lo"):  # their spaces end sentences too
        assert split_sentences(join(texts, language), language) == texts
    assert [block.text for block in parse_utf8(f"<h2>{first}<br>{second}".encode()).blocks] == [first, second]

    pair = Pair(language, "en")
    assert not is_dateline(f"{third[:4]} 2024-03-05 {third[-4:]}", wanted_by(pair))
    alternating = " ".join(text for both in zip(texts, ENGLISH, strict=True) for text in both)
    found = halves([Passage(alternating, "p", 0, language)], identifier(pair))
    assert {name: side[0].text for name, side in found.items()} == {language: " ".join(texts), "en": " ".join(ENGLISH)}


def test_a_sentence_with_a_date_is_no_dateline():
    assert not is_dateline("बैठक 5 मार्च 2024 को होगी।", wanted_by(Pair("hi", "en")))


def test_the_digits_of_every_script_are_read():
    digits = [c for c in map(chr, range(0x20000)) if c.isdecimal()]
    assert characters.ascii_digits("".join(digits)) == "0123456789" * (len(digits) // 10)


@pytest.mark.parametrize(("script", "cased"), [("Latn", True), ("Armn", True), ("Geor", False), ("Deva", False)])
def test_which_scripts_have_capitals(script, cased):
    assert characters.has_case(script) == cased
