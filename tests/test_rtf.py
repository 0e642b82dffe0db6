import random

import pytest

from bicrawl_lib.extract.office.rtf import read_rtf

FONTS = r"{\fonttbl{\f0\fcharset0 Times;}{\f1\fcharset128{\*\falt x}Mincho;}\f2\fcharset204 Arial;}"


def texts(body, head=r"\ansi"):
    source = rf"{{\rtf1{head}\deff0{FONTS}{{\info{{\title Draft}}}}{{\*\generator Word;}}{body}}}"
    return [block.text for block in read_rtf(source.encode())]


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (r"{\f1 \'8aJ}\'e9 {\f2 \'e4\'e0}\f2\plain \'e9", ["開é даé"]),
        (r"at {\deleted eight}{\revised nine}", ["at nine"]),
        (r'See {\field{\*\fldinst{HYPERLINK "http://a.test/"}}{\fldrslt{\ul our site}}}.', ["See our site."]),
        (r"a{\v hidden\par}b \v more\v0 c", ["ab c"]),
        (r"10{\super 3}, H\sub 2\nosupersub O, 1{\super st}, 2{\super -1}", ["10³, H₂O, 1st, 2⁻¹"]),
        (r"\u6016?{\uc2\u38283\'8aJ}\uc0\u-10179\u-8704 !", ["ក開😀!"]),
        (r"{\upr{?}{\*\ud{\uc0\u6016}}}", ["ក"]),
        (r"a | b\cell c\cell\row d\line e", ["a | b", "c", "d", "e"]),
        (r"a{\pict\bin4 }{\}}b\-c\~d \{\\\}", ["abc d {\\}"]),
        (r"{\listtext 1.\tab}Tea{\*\bkmkstart x}{\xe tea}{\*\annotation Why?}", ["Tea"]),
        (r"{\field{\*\fldinst EQ \\* jc2 \\o\\ad(\\s\\up 9(kai),{\f1\'8aJ})}{\fldrslt}}", ["開"]),
        (
            r"{\header Report\tab 1}{\headerf Report}Tea{\*\footnote\chftn  A leaf.} grows.",
            ["Report", "Tea grows.", "A leaf."],
        ),
        (r"{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt Box}}{\shprslt Box}}Body", ["Body", "Box"]),
        (r"ខ្មែរ \'e9} after the end", ["ខ្មែរ é"]),
    ],
)
def test_it_is_read_as_word_shows_it(body, shown):
    assert texts(body) == shown


@pytest.mark.parametrize(
    ("page", "text"), [(932, "表示を開始するソ倍本"), (950, "許功蓋的會議"), (936, "聯絡會議"), (874, "ภาษาไทย")]
)
def test_each_byte_of_a_character_may_be_written_in_any_way(page, text):
    chance = random.Random(page)

    def spelled(byte):
        plain = "\\" * (chr(byte) in "\\{}") + chr(byte)
        return (plain if byte < 128 and chance.random() < 0.7 else f"\\'{byte:02x}") + chance.choice(["", "\r\n", "{}"])

    for _ in range(20):
        assert texts(r"\f9 " + "".join(map(spelled, text.encode(f"cp{page}"))), rf"\ansi\ansicpg{page}") == [text]


def test_no_jumble_of_controls_gives_an_error_or_broken_text():
    controls = r"{ { } \* \u \u-5 \u55357 \u9999999999 \uc-1 \bin-3 \bin2 \'8a \'z \f1 \cpg7 \fldinst \footnote \ a"
    chance = random.Random(1)
    for _ in range(300):
        found = texts("Start\\par " + " ".join(chance.choices(controls.split(), k=20)))
        assert "".join(found).encode().startswith(b"Start")
