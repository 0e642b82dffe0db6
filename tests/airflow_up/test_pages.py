"""The corpus pages, in a browser."""

import io
import json
import re
import zipfile
from types import SimpleNamespace

import pytest
import requests
from deployed import until
from planted import notice, plant

from airflow_up import OWN_PAGE, TABS, log_in, logged_in, press
from bicrawl_lib.demo import web as sample
from bicrawl_lib.rounds.run import Run
from bicrawl_lib.settings import load


def test_bad_input_to_a_page_gets_one_line(up, db):
    assert "is not a site of this home" in up.api.get("/bicrawl/site?name=a.test").text
    assert "not km-en" in up.api.get("/bicrawl/sites?pair=km-en").text
    assert "Round 5 has not ended" in up.api.get("/bicrawl/export?since=5").text
    assert "has to be uploaded" in up.api.get("/bicrawl/export?exclude=bicrawl.toml").text
    assert "Bad page" in up.api.get("/bicrawl/sites?page=0").text
    assert "Bad id" in up.api.post("/bicrawl/mark", data={"id": 2**63, "correct": 1}, headers=OWN_PAGE).text
    assert up.api.get("/bicrawl/pairs", params={"q": "(\0%", "site": "\0"}).ok


def test_pages_inside_airflow_show_growth_and_search_the_pairs(up, mined, page):
    markup = '<script>alert(1)</script> <img src="x"> ភាសាខ្មែរ'
    mined.execute("UPDATE sentence_pairs SET tgt = %(text)s WHERE src = '绿茶的制作'", text=markup)
    mined.execute("UPDATE pages SET url = 'javascript:alert(1)' WHERE url = 'http://tea-museum.test/en/0.html'")
    page.goto("/")
    page.get_by_role("link", name="Corpus").click()
    assert {part["status"] for part in up.api.get("/api/v2/monitor/health").json().values()} == {"healthy"}
    frame = page.frame_locator("iframe")
    assert frame.locator("#size").inner_text() == str(len(up.expected))
    assert f": {len(up.expected)} pairs" in frame.locator("svg g title").last.text_content()
    frame.get_by_role("link", name="Pairs", exact=True).click()
    frame.get_by_label("Text in either language").fill("绿茶的制作")
    frame.get_by_role("button", name="Search").click()
    assert frame.locator("mark").inner_text() == "绿茶的制作"
    assert frame.locator(".pair p[lang=en]").inner_text() == markup
    with page.context.expect_page() as opened:
        frame.locator("a.source").click()  # the only link
    opened.value.wait_for_url("http://tea-museum.test/zh/0.html")
    page.reload()
    assert frame.locator("mark").inner_text() == "绿茶的制作"


def test_a_sites_page_explains_it_and_takes_decisions(mined, page):
    page.goto("/bicrawl/sites?q=https://www.blog.test/1")
    page.get_by_role("link", name="blog.test").click()
    for button, decision, told in (
        ("Crawl it in full", "crawl", "allowed by admin"),
        ("Blacklist for good", "blacklist", "blacklisted by admin"),
        ("Leave it to the detector", None, "Verdict"),
    ):
        assert "bilingual" not in page.inner_text("main")
        press(page, button)
        assert mined.value("SELECT decision FROM site_verdicts WHERE site = 'blog.test'") == decision
        assert told in page.inner_text("dl")

    page.goto("/bicrawl/site?name=http://tea-museum.test/zh/1.html")
    assert "Twin" in page.inner_text("main") and page.locator("article[id]").count() == 5
    page.get_by_role("link", name="Side by side").first.click()
    page.locator(".titles").wait_for()
    sides = ["".join(dict.fromkeys(page.locator(f"article[id] p[lang={x}]").all_inner_texts())) for x in ("zh", "en")]
    whole = [["".join(lines).replace(" ", "") for lines in one] for one in sample.stories()]
    assert [side.replace(" ", "") for side in sides] in whole
    page.go_back()
    page.get_by_role("button", name="Forget").click()
    press(page, "Delete its text")
    assert "forgotten" in page.inner_text("main") and not mined.rows("SELECT FROM corpus WHERE site ~ 'tea'")


def test_each_line_of_seeds_gets_an_answer(up, mined, page):
    up.api.post("/bicrawl/verdict", data={"site": "no.test", "verdict": "blacklist"}, headers=OWN_PAGE)
    page.goto("/bicrawl/sites")
    odd = ["# a list", "site00.test", "no.test", "ftp://b.test/"]
    page.get_by_label("Seeds").fill("\n".join([*(f"site{n:02}.test" for n in range(60)), *odd]))
    press(page, "Add seeds")
    assert "Added 60 seeds" in page.get_by_role("status").inner_text()
    answers = page.locator("tbody span").all_inner_texts()[59:]
    meanings = ("Added", "comment", "a seed already", "blacklisted", "not a web address")
    assert all(meaning in answer for meaning, answer in zip(meanings, answers, strict=True))
    assert page.get_by_label("Seeds").input_value() == "ftp://b.test/"
    page.goto("/bicrawl/sites?verdict=probing")
    page.get_by_role("link", name="Next").click()
    page.get_by_text("Page 2").wait_for()
    assert page.locator("td.name").all_inner_texts() == [f"site{n}.test" for n in range(50, 60)]


def test_pairs_are_corrected_and_rejected_from_a_search_and_downloaded(up, mined, page, tmp_path):
    page.goto("/bicrawl/pairs?site=www.tea-museum.test")
    corrected, rejected, excluded = page.locator(".pair p[lang=zh]").all_inner_texts()[:3]
    page.get_by_role("button", name="Correct").first.click()
    page.get_by_label("Text in en").first.fill("Better words.")
    page.get_by_role("button", name="Save").first.click()
    page.get_by_text("Saved. Exports have this text").wait_for()
    page.get_by_role("button", name="Reject").nth(1).click()
    page.get_by_text("Rejected. It is in no export").wait_for()
    assert page.locator(".pair .tag").all_inner_texts() == ["corrected by admin", "rejected by admin"]

    page.goto("/bicrawl/download?site=tea-museum.test")
    page.get_by_label("Format").select_option("jsonl")
    (tmp_path / "test set.txt").write_text(excluded, encoding="utf-8")
    page.get_by_label("Exclude").set_input_files(tmp_path / "test set.txt")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    rows = {row["src"]: row["tgt"] for row in map(json.loads, download.value.path().read_bytes().splitlines())}
    assert download.value.suggested_filename == "zh-en.sentences.jsonl" and rows[corrected] == "Better words."
    assert rows.keys() == {src for src, _, url, _ in up.expected if "tea-" in url} - {rejected, excluded}
    several = up.api.get("/bicrawl/export?format=moses&card=on").content
    assert sorted(zipfile.ZipFile(io.BytesIO(several)).namelist()) == [
        "README.md",
        *(f"zh-en.sentences.{language}" for language in ("en", "zh")),
    ]


def test_a_download_is_streamed_and_is_never_cut_short_unnoticed(up, db):
    plant(SimpleNamespace(db=db), "http://a.test/1", [notice(1)])
    Run(load(up.home, max_distance=0)).complete_here(db)
    db.execute(
        """WITH more AS (INSERT INTO sentence_pairs (id, pair, site_id, added_round, src, tgt)
                         SELECT n, pair, site_id, 1, src, repeat(sha512(n::text::bytea)::text, 8)
                         FROM sentence_pairs, generate_series(1, 30000) n)
           INSERT INTO sentence_sources (sentence_id, pair, page_pair_id, position, score)
           SELECT n, pair, page_pair_id, n, 1 FROM sentence_sources, generate_series(1, 30000) n"""
    )
    db.execute("TRUNCATE search_segments; ANALYZE")

    def exports():
        sql = "SELECT pid FROM pg_stat_activity WHERE query ~ 'scored_sources' AND pid <> pg_backend_pid()"
        return db.column(f"{sql} AND leader_pid IS NULL")

    link = {"url": "/bicrawl/export?keep_filler=on", "stream": True, "headers": {"Accept-Encoding": "identity"}}
    with up.api.get(**link) as answer:
        assert answer.ok and answer.raw.read(1000)
        assert len(exports()) == 1
    until(lambda: not exports(), "the export of a reader who has left to end")
    with up.api.get(**link) as answer, pytest.raises(requests.exceptions.ChunkedEncodingError):
        db.execute("SELECT pg_terminate_backend(%(pid)s)", pid=exports()[0])
        len(answer.content)


def test_two_people_review_from_the_keyboard_one_in_a_narrow_window(up, mined, page, browser):
    def mark(on, key):
        shown = on.inner_text("#src")
        with on.expect_navigation():
            on.keyboard.press(key)
        return shown

    backwards = "مرحبا means \u202ehello\u202c in a_very_long_word_" + "x" * 80
    mined.execute("UPDATE sentence_pairs SET tgt = %(text)s WHERE src = '绿茶的制作'", text=backwards)
    with logged_in(browser, up, "dara", width=375) as other:
        for path in (*TABS, "site?name=tea-museum.test", "pairs?q=means hello"):
            other.goto(f"/bicrawl/{path}")
            assert other.evaluate("[...document.querySelectorAll('html, section')].every(e => e.scrollWidth <= 375)")
        english = other.locator(".pair p[lang=en]")
        assert english.get_attribute("dir") == "ltr" and english.inner_text().startswith("مرحبا means hello in")

        for one in (page, other):
            one.goto("/bicrawl/review")
        right, wrong, undone = mark(page, "r"), mark(other, "w"), mark(page, "w")
        assert len({right, wrong, undone}) == 3
        mark(other, "r")
        mark(page, "u")
        assert page.inner_text("#src") == undone and "“wrong”" in page.get_by_role("status").inner_text()
        assert re.fullmatch(r"66.7% \(95% interval .*; 3 reviewed\)", page.inner_text("#precision"))
        assert {src for src, *_ in up.expected} - set(mined.column("SELECT src FROM corpus")) == {wrong}

        # A new password ends the login. The mark is not saved, and the page says so.
        file = up.home / "airflow/passwords.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | {"dara": "a new password"}))
        mark(other, "w")
        assert "nothing was saved" in other.get_by_role("alert").inner_text()
        assert mined.value("SELECT count(*) FROM reviews WHERE undone_at IS NULL") == 3
        other.get_by_role("link", name="Log in").click()
        log_in(other, up, "dara")
        other.wait_for_url("/bicrawl/review")
    assert up.api.get("/api/v2/dags").ok
