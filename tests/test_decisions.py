"""A person's word, and an owner's, is obeyed for good."""

from planted import attempt, command, exported
from stories import bilingual_site, english_site, pairs, story

from bicrawl_lib.crawl.sites import decisions
from bicrawl_lib.demo.web import page
from bicrawl_lib.pairing.site_pages import SitePages
from bicrawl_lib.store import erasure
from bicrawl_lib.store.database import Database


def test_a_decision_made_while_the_detector_works_stands(home, web, monkeypatch):
    describe = SitePages.describe

    def meanwhile(self, sketchers):
        with Database(home.database) as db:
            decisions.crawl_in_full(db, home.settings, "one.test")
        describe(self, sketchers)

    monkeypatch.setattr(SitePages, "describe", meanwhile)
    home.run(english_site(web, numbers=range(100, 180)))
    assert len(home.pages) == 81 and command(home, "blacklist", "list").stdout == ""
    assert home.verdicts == {"one.test": "no translations"}
    monkeypatch.undo()
    command(home, "blacklist", "reset", "one.test")
    assert home.run().verdicts == {"one.test": "blacklisted"}


def test_also_does_not_bring_a_forgotten_domain_back(home, web):
    front = bilingual_site(web)
    home.run(front, bilingual_site(web, "b.test", range(4, 8)))
    command(home, "forget", "b.test", "--yes")
    web.add(front, page(["Front page"], {"http://b.test/zh/4.html": "中文", "http://b.test/en/4.html": "English"}))
    web.log.clear()
    home.configure('sites."two.test".also = "b.test"').run(refresh=True)
    assert web.urls and not [url for url in web.urls if "b.test" in url]
    assert home.pairs == pairs(*range(4)) and home.verdicts["b.test"] == "blacklisted"


def test_forgetting_a_site_forgets_the_domain_that_it_moved_from(home, web):
    home.run(bilingual_site(web, "old.test"))
    for url in list(home.pages):
        web.add(url, status=301, headers={"Location": url.replace("old.test", "new.test")})
    bilingual_site(web, "new.test")
    home.run(refresh=True).wait(days=2).run()
    assert "old.test" in command(home, "forget", "new.test", "--yes").stdout
    assert not home.pages and not home.db.rows("TABLE sentence_pairs")


def test_text_that_opts_out_is_deleted_and_since_tells_only_its_ids(home, web):
    ids = {row["id"] for row in exported(home.run(bilingual_site(web))) if row["src"] in story(0).zh}
    web.add("http://two.test/zh/0.html", page(story(0).zh, head='<meta name="robots" content="noai">'))
    changes = exported(home.run(refresh=True), "--since", "1")
    assert {(row["id"], row["change"], row["src"] + row["tgt"]) for row in changes} == {(i, "retired", "") for i in ids}
    assert {tuple(row) for row in home.db.rows("SELECT src, tgt FROM sentence_pairs")} == pairs(1, 2, 3)
    assert len(home.db.rows("TABLE page_pairs")) == 3
    assert home.db.value("SELECT pairs FROM site_yield") == len(pairs(1, 2, 3))


def test_forgetting_either_domain_of_a_site_stops_both(home, web):
    fronts = bilingual_site(web), bilingual_site(web, "b.test", range(4, 8))
    directory = web.add("http://directory.test/", page(["Sites"], dict.fromkeys(fronts, "a site")))
    assert home.configure('sites."two.test".also = "b.test"').run(directory).pairs == pairs(*range(8))
    command(home, "forget", "b.test", "--yes")
    web.log.clear()
    web.add(directory, page(["More sites"], dict.fromkeys(fronts, "a site")))
    assert not home.run(refresh=True).pairs and all("directory.test" in url for url in web.urls)


def test_a_forget_that_was_cut_short_hides_the_text_and_is_finished_by_the_next_round(home, web, monkeypatch):
    home.run(bilingual_site(web))
    with monkeypatch.context() as patched:
        patched.delattr(erasure, "erase_sites")
        assert attempt(home, "forget", "two.test", "--yes").exception
    command(home, "blacklist", "add", "two.test")
    assert home.pairs and not exported(home)
    assert not home.run().pairs and not home.pages
