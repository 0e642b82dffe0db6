"""One home for several language pairs, and min_score at the edge."""

from collections import Counter

import pytest
from planted import command, exported, notice, notices, plant, refusal, texts
from stories import add_site, english_site
from texts import STORY

from bicrawl_lib.demo.web import page
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.pairing import recognition
from bicrawl_lib.settings import load

FRONT = "http://ministry.test/"
ARTICLES = 12


def article(language, number):
    lines = STORY[language]
    return [f"{1000 + 7 * number + step}, {lines[(number + step) % len(lines)]}" for step in range(3)]


def ministry(web, languages=("en", "zh", "km", "fr")):
    for language in languages:
        articles = {f"{FRONT}{language}/{n}.html": article(language, n) for n in range(ARTICLES)}
        add_site(web, f"{FRONT}{language}/", articles)
    return web.add(FRONT, page(["Ministry"], {f"/{language}/": "»" for language in languages}))


def fetched_twice(web):
    return [url for url, times in Counter(web.urls).items() if times > 1]


def test_each_pair_gets_what_a_home_of_its_own_gives_from_one_crawl(new_home, web):
    pairs = ["zh-en", "en-km", "fr-en", "km-zh"]
    shared = new_home().configure(pair=pairs).run(ministry(web))
    assert not fetched_twice(web)
    for pair in pairs:
        own = exported(new_home().configure(pair=pair).run(FRONT))
        assert len({row["src_url"] for row in own}) >= ARTICLES - 1
        assert [row["id"] for row in exported(shared, "--pair", pair)] == [row["id"] for row in own]
    assert "Choose one with --pair" in refusal(shared, "export", "sentences")
    assert "not lo-en" in refusal(shared, "export", "sites", "--pair", "lo-en")
    sizes = dict(shared.db.rows("SELECT pair, count(*) FROM corpus GROUP BY 1"))
    assert dict(shared.db.rows("SELECT pair, pairs FROM site_yield")) == sizes
    assert f"fr-en\t{sizes['fr-en']} sentence pairs\t1 bilingual" in command(shared, "pairs", "list").stdout


def test_a_pair_added_later_needs_only_the_pages_that_were_put_off(home, web):
    before = exported(home.run(ministry(web), english_site(web)))
    assert len([url for url in web.urls if "/km/" in url]) < ARTICLES
    assert "Added km-en" in command(home, "pairs", "add", "khm-eng").stdout
    home.run()
    assert not fetched_twice(web)
    assert len({row["src_url"] for row in exported(home, "--pair", "km-en")}) == ARTICLES
    assert exported(home, "--pair", "zh-en") == before
    assert load(home.path).pair == ("zh-en", "km-en")
    assert "same pairs" in refusal(home, "pairs", "add", "en-km")


def test_a_site_is_crawled_while_it_is_bilingual_for_any_pair_and_may_pass_for_a_new_one(home, web):
    assert home.run(ministry(web, ("en", "km"))).verdicts == {"ministry.test": "blacklisted"}
    command(home, "pairs", "add", "km-en")
    verdicts = dict(home.run().db.rows("SELECT pair, verdict FROM site_verdicts"))
    assert verdicts == {"zh-en": "no translations", "km-en": "bilingual"}
    assert len(home.page_pairs) == ARTICLES and not home.db.rows("TABLE blacklisted_sites")


def test_a_locale_in_a_pair_takes_only_that_locales_pages(new_home, web):
    folders = {"en": "en", "fr-ca": "fr", "fr-fr": "fr"}
    articles = {f"{FRONT}{folder}/{n}": article(x, n) for folder, x in folders.items() for n in range(4)}
    home = new_home().configure(pair=["en-fr", "en-fr-CA"]).run(add_site(web, FRONT, articles))
    sources = home.db.rows("SELECT DISTINCT pair, tgt_variant FROM pair_sources ORDER BY 1, 2")
    assert sources == [("en-fr", "CA"), ("en-fr", "FR"), ("en-fr-CA", "CA")]


@pytest.mark.parametrize("typed", ["km-en,lo-en", "km-en lo-en", '["km-en", "lo-en"]'])
def test_a_variable_can_name_several_pairs(tmp_path, monkeypatch, typed):
    monkeypatch.setenv("BICRAWL_PAIR", typed)
    assert load(tmp_path).pair == ("km-en", "lo-en")
    with pytest.raises(BicrawlError, match="same pairs"):
        load(tmp_path, pair=["km-en", "en-km"])


def test_a_locale_on_the_other_side_makes_another_pair(tmp_path):
    assert load(tmp_path, pair=["en-CA-fr", "en-fr-CA"]).pair == ("en-CA-fr", "en-fr-CA")
    with pytest.raises(BicrawlError, match="same pairs"):
        load(tmp_path, pair=["en-fr-CA", "fr-CA-en"])


def test_a_new_min_score_needs_no_aligning_and_reaches_since(home, monkeypatch):
    plant(home, "http://a.test/1", [notice(1, 0.3), notice(2, 0.6), notice(3, 0.9)]).run()
    assert home.pairs == texts(exported(home)) == notices(2, 3)
    assert texts(exported(home, "--min-score", "0.2")) == notices(1, 2, 3)
    monkeypatch.delattr(recognition, "judge")
    for min_score, wanted, changes in ((0.25, notices(1, 2, 3), ["added"]), (0.7, notices(3), ["retired"] * 2)):
        last_round = home.db.value("SELECT max(id) FROM rounds")
        assert texts(exported(home.configure(f"min_score = {min_score}"))) == wanted
        assert home.run().pairs == wanted == texts(row._asdict() for row in home.db.rows("TABLE corpus"))
        assert [row["change"] for row in exported(home, "--since", last_round)] == changes
        assert home.db.value("SELECT pairs FROM site_yield") == len(wanted)
