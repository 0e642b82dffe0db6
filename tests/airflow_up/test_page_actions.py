"""What once needed a shell, done in the browser by two users on a corpus of two language pairs."""

import io
import json
import re
import zipfile

import pytest
from deployed import until
from stories import story

from airflow_up import OWN_PAGE, SETTINGS, TABS, logged_in, press
from bicrawl_lib.airflow import DAG_ID

KHMER = ("សិស្សជាង ៣០០ នាក់នឹងចាប់ផ្តើមរៀននៅខែក្រោយ។", "More than 300 students will start to study next month.")


@pytest.fixture
def daras_page(browser, up):
    with logged_in(browser, up, "dara") as page:
        yield page


def refused(page, button):
    """The answer in the form, with no new page."""
    page.get_by_role("button", name=button).first.click()
    return page.locator("form [role=alert]").inner_text()


def said(page):
    return page.get_by_role("status").first.inner_text()


def test_a_second_pair_gets_files_figures_and_a_release_and_is_removed(up, mined, page, daras_page, tmp_path):
    page.goto("/bicrawl/settings")
    page.get_by_label("Language pair", exact=True).fill("en-zh")
    assert "has the same pairs" in refused(page, "Add pair")
    page.get_by_label("Language pair", exact=True).fill("km-en")
    press(page, "Add pair")
    assert "Added km-en" in said(page)

    (tmp_path / "memory.tsv").write_text("km\ten\n" + "\t".join(KHMER), encoding="utf-8")
    (tmp_path / "lone.txt").write_text("\n".join(story(77).en), encoding="utf-8")
    daras_page.goto("/bicrawl/files")
    daras_page.get_by_label("Files").set_input_files([tmp_path / "memory.tsv", tmp_path / "lone.txt"])
    daras_page.get_by_label("Source", exact=True).fill("client.com")
    assert "could be a site's name" in refused(daras_page, "Upload")
    daras_page.get_by_label("Source", exact=True).fill("Client A")
    press(daras_page, "Upload")  # the files are still chosen
    daras_page.get_by_text("1 new pairs. Files:").wait_for(timeout=120_000)
    assert re.search(r"lone.txt\s+unpaired.*memory.tsv\s+paired", daras_page.inner_text("#jobs"), re.DOTALL)

    mined.execute("UPDATE links SET due_at = now() WHERE url ~ 'tea-museum.test/zh/'")
    seen = {}
    for pair in ("zh-en", "km-en"):
        page.goto(f"/bicrawl/?pair={pair}")
        seen[pair] = int(page.inner_text("#size")), page.inner_text("#day"), page.inner_text("dl")
    size = len(up.expected)
    assert seen["zh-en"][:2] == (size, f"+{size}") and seen["km-en"][:2] == (1, "+1")
    assert "0 new zh-en pairs" in seen["zh-en"][2] and "1 new km-en pairs" in seen["km-en"][2]
    assert "links due on bilingual" in seen["zh-en"][2] and "links due on bilingual" not in seen["km-en"][2]
    for tab in (*TABS, "site?name=blog.test", "site?name=Client A", "site?name=http://tea-museum.test/nowhere"):
        page.goto(f"/bicrawl/{tab}")
        assert not re.search(
            r"<code>|`|\bbicrawl (run|up|remine|blacklist|export)| --[a-z]", page.inner_text("main")
        ), tab

    page.goto("/bicrawl/releases")
    page.get_by_label("Name").fill("v1")
    page.get_by_label("Shortest").fill("50")
    page.get_by_label("Longest").fill("5")
    assert "“Shortest” is above “Longest”" in refused(page, "Make it")
    for label in ("Shortest", "Longest"):
        page.get_by_label(label).fill("")
    press(page, "Make it")
    daras_page.goto("/bicrawl/releases")
    with daras_page.expect_download() as download:
        daras_page.get_by_role("button", name="Download").click()
    files = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes()))
    assert json.loads(files.read("km-en/train.jsonl"))["src"] == KHMER[0] and "SHA256SUMS" in files.namelist()

    site = up.api.get("/bicrawl/site?name=tea-museum.test&pair=km-en").text
    assert "page pairs: 4" not in site and "page pairs: 4" in up.api.get("/bicrawl/site?name=tea-museum.test").text
    page.goto("/bicrawl/settings?pair=km-en")
    page.get_by_role("button", name="Remove km-en").click()
    assert "The release v1 holds km-en" in refused(page, "Delete km-en")
    mined.execute("DELETE FROM releases")
    press(page, "Delete km-en")
    assert "Removed km-en" in said(page) and mined.column("SELECT pair FROM language_pairs") == ["zh-en"]


def test_two_people_edit_one_pair_and_the_second_keeps_her_text(mined, page, daras_page):
    for one, text in ((page, "The first's."), (daras_page, "The second's.")):
        one.goto("/bicrawl/pairs?q=绿茶的制作")
        one.get_by_role("button", name="Correct").first.click()
        one.get_by_label("Text in zh").first.fill("另外的字")
        one.get_by_label("Text in en").first.fill(text)
    page.get_by_role("button", name="Save").first.click()
    assert "Saved" in said(page) and page.locator(".pair p[lang=zh]").first.inner_text() == "另外的字"
    assert "admin has edited this pair" in refused(daras_page, "Save")
    assert daras_page.get_by_label("Text in en").first.input_value() == "The second's."
    page.get_by_role("button", name="Reject").first.click()
    page.get_by_text("Rejected. It").wait_for()
    page.goto("/bicrawl/")
    page.get_by_role("link", name="1 rejected").click()
    assert page.locator(".pair p[lang=en]").inner_text() == "The first's."


def test_a_download_that_can_not_be_made_keeps_its_form(mined, page):
    mined.execute(
        "UPDATE pages SET url = url || '/%%D8%%A3%%D8%%AE%%D8%%A8%%D8%%A7%%D8%%B1%%E2%%80%%AE' WHERE url ~ 'zh/0'"
    )
    mined.execute("UPDATE pages SET url = url || '/%%D8%%A3%%D8%%AE%%D8%%A8%%D8%%A7%%D8%%B1' WHERE url ~ 'en/0'")
    page.goto("/bicrawl/pairs?q=绿茶的制作")
    assert [text.rpartition("/")[2][-6:] for text in page.locator("a.source").all_inner_texts()[:2]] == [
        "%80%AE",
        "أخبار",
    ]
    mined.execute("UPDATE sentence_sources SET src_page = 7")
    page.reload()
    assert page.locator("a.source").first.get_attribute("href").endswith("#page=7")
    page.goto("/bicrawl/download")
    page.get_by_label("Format").select_option("csv")
    for label, value, answer in (("Shortest", "5000", "Nothing passes"), ("Lowest score", "7", "Bad “Lowest score”")):
        page.get_by_label(label).fill(value)
        press(page, "Download")
        assert answer in page.get_by_role("alert").inner_text()
    assert [page.get_by_label(label).input_value() for label in ("Format", "Shortest")] == ["csv", "5000"]


def test_the_schedule_is_changed_and_a_pair_in_the_file_is_added(up, db, page):
    page.goto("/bicrawl/settings")
    page.get_by_label("Schedule").fill("nightly")
    assert "Bad setting “Schedule”" in refused(page, "Save")
    page.get_by_label("Schedule").fill("30 2 29 2 *")
    page.get_by_label("Time zone").fill("Asia/Phnom_Penh")
    try:
        press(page, "Save")
        assert "It applies" in said(page)
        until(lambda: "-02-29 02:30 Asia/Phnom_Penh" in up.api.get("/bicrawl/").text, "the next run")
        up.api.patch(f"/api/v2/dags/{DAG_ID}", json={"is_paused": True})
        assert "none until the DAG is resumed" in up.api.get("/bicrawl/").text
        (up.home / "bicrawl.toml").write_text(SETTINGS + 'pair = ["zh-en", "lo-en"]')
        until(lambda: "lo-en" in up.api.get("/bicrawl/settings").text, "the new pair")
    finally:
        up.api.post("/bicrawl/language-pairs", data={"name": "lo-en", "action": "remove"}, headers=OWN_PAGE)
        (up.home / "bicrawl.toml").write_text(SETTINGS)
        until(lambda: not up.api.get(f"/api/v2/dags/{DAG_ID}").json()["timetable_summary"], "the old schedule")
        up.api.patch(f"/api/v2/dags/{DAG_ID}", json={"is_paused": False})


def test_a_stop_just_after_a_start_and_a_start_just_after_that_both_hold(up, db, page):
    before = len(up.api.runs())
    up.api.post("/bicrawl/seeds", data={"seeds": "tea-museum.test http://exmaple reader.test"}, headers=OWN_PAGE)
    assert set(db.column("SELECT name FROM sites")) == {"tea-museum.test", "reader.test"}
    page.goto("/bicrawl/")
    press(page, "Start crawling")
    press(page, "Stop")
    assert page.inner_text("#state").startswith("Stopping")
    press(page, "Start crawling")
    page.evaluate("getSelection().selectAllChildren(document.querySelector('.tiles section:last-child'))")
    assert len(up.api.chain(before)) >= 2
    page.locator("#state:text-is('Not crawling')").wait_for()
    assert int(page.inner_text("#size")) > 10 and "precision" in page.evaluate("getSelection().toString()")
