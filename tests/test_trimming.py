"""What only one side of a pair has is taken off, where a whole sentence is left."""

import pytest

from bicrawl_lib.alignment.trimming import Side, trim
from bicrawl_lib.lang import lookalikes
from bicrawl_lib.lang.languages import Pair


def trimmed(language, text, before=()):
    src, tgt = text.split("|")
    return "|".join(trim(Side(src, language, before), Side(tgt, "en"), Pair(language, "en")))


@pytest.mark.parametrize(
    ("language", "text", "wanted"),
    [
        ("zh", "它不涵盖其他机关 [ 註 2] 。|It omits other bodies [2].", "它不涵盖其他机关。|It omits other bodies."),
        ("zh", "渡轮 [3] 停航了。|The ferry has stopped.", "渡轮停航了。|The ferry has stopped."),
        ("fr", "Le bac [note 3] est parti.|The ferry has left.", "Le bac est parti.|The ferry has left."),
        ("zh", "渡轮开走了。|. After that the ferry left.", "渡轮开走了。|After that the ferry left."),
        ("zh", "步骤如下：1.|Do as follows:", "步骤如下：|Do as follows:"),
        ("my", "၃။ macOS ဖိုင်ကို ဖွင့်ပါ။|Open the macOS file.", "macOS ဖိုင်ကို ဖွင့်ပါ။|Open the macOS file."),
        ("zh", "●渡轮|● The ferry", "渡轮|The ferry"),
        ("zh", "她说：“渡轮九点开。”|“The ferry leaves at nine.”", "渡轮九点开。|The ferry leaves at nine."),
        ("zh", '“渡轮九点开。”|"The ferry leaves at nine," said Li.', "渡轮九点开。|The ferry leaves at nine."),
        ("fr", "« Le bac est parti ? »|“Has the ferry left?” she asked.", "Le bac est parti ?|Has the ferry left?"),
    ],
)
def test_what_one_side_lacks_is_taken_off(language, text, wanted):
    assert trimmed(language, text) == wanted


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("zh", "见 [4]。|See [4]."),
        ("zh", "读取 rows[1]。|Read the first of the rows."),
        ("zh", "1. 打开门。|1. Open the door."),
        ("zh", "3、渡轮|Ferry 3"),
        ("zh", "四、打开门。|4. Open the door."),
        ("de", "3. Platz|Third place"),
        ("zh", ".NET 很快。|.NET is fast."),
        ("zh", "她说：“渡轮九点开。”|“The ferry leaves at nine,” she said."),
        ("zh", "她说渡轮九点开。|“The ferry leaves at nine,” she said."),
        ("zh", "“渡轮时刻表”|Open “Ferry times”"),
        ("fr", "« Le bac part à neuf heures, ajoute-t-elle. »|“The ferry leaves at nine,” she says."),
        ("ru", "«Паром ушёл, — заметила она. — Мы ждём».|“The ferry has left and we wait,” she noted."),
    ],
)
def test_what_both_sides_say_stays(language, text):
    assert trimmed(language, text) == text


def test_a_quotation_may_have_begun_in_an_earlier_sentence():
    text = "渡轮九点开。”|“The ferry leaves at nine,” she said."
    assert trimmed("zh", text, before=["她说：“快走。"]) == "渡轮九点开。|The ferry leaves at nine."


@pytest.mark.parametrize("mark", ["၇။ ", "७. ", "(٧) ", "๗.", "៧) ", "７、"])
def test_a_steps_number_on_one_side_is_left_out_in_any_script(mark):
    assert trimmed("my", f"{mark}တံခါးကို ဖွင့်ပါ။|Open the door.") == "တံခါးကို ဖွင့်ပါ။|Open the door."


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Мiсто i село", "Місто і село"),
        ("Cьогоднi працює Micrоsoft", "Сьогодні працює Microsoft"),
        ("Змінна i зростає, PCшник надіслав SMSку: %cфайл", None),
    ],
)
def test_a_letter_of_another_script_that_looks_the_same_is_mended(typed, meant):
    assert lookalikes.mend(typed) == (meant or typed)
