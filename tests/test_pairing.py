"""Each test is a small site, and the pairs that must come out of it."""

import pytest
from stories import add_site, bilingual_site, mirrored, pairs, story

from bicrawl_lib.demo import web as sample
from bicrawl_lib.demo.web import page, stories

FRONT = "http://site.test/"
KHMER = [
    ("សាលារៀនថ្មីនៅក្នុងភូមិ", "A new school in the village"),
    ("សាលារៀនថ្មីមានបន្ទប់ ១២ និងបណ្ណាល័យមួយ។", "The new school has 12 rooms and a library."),
    ("សិស្សជាង ៣០០ នាក់នឹងចាប់ផ្តើមរៀននៅខែក្រោយ។", "More than 300 students will start to study next month."),
    ("គ្រូបង្រៀននិយាយថា កុមារត្រូវការទឹកស្អាត និងសៀវភៅ។", "The teacher says that children need clean water and books."),
]


def test_the_sample_web_gives_its_stories_and_nothing_else(crawled):
    written = "".join(line for s in stories() for line in s.en).replace(" ", "")
    found = {tgt.replace(" ", "") for _, tgt in crawled.pairs}
    assert all(text in written for text in found)
    assert sum(map(len, found)) > 0.97 * len(written)
    assert crawled.verdicts == {
        **dict.fromkeys(("tea-museum.test", "city-news.test", "reader.test"), "bilingual"),
        **dict.fromkeys(("directory.test", "blog.test"), "blacklisted"),
    }
    assert crawled.links[sample.SEED].state == "fetched"


@pytest.mark.parametrize(
    ("zh", "en"),
    [
        ("site.test/zh-CN/{}", "site.test/en-US/{}"),
        ("site.test/{}.zh.html", "site.test/{}.html"),
        ("site.test/page?id={}&lang=cn", "site.test/page?lang=en&id={}"),
        ("www.site.test/{}/", "english.site.test/{}/index.html"),
    ],
)
def test_urls_that_differ_in_a_language_mark_are_paired(home, web, zh, en):
    articles = {
        f"http://{url.format(n)}": lines for n in range(2) for url, lines in zip((zh, en), story(n), strict=True)
    }
    home.run(add_site(web, FRONT, articles))
    assert home.page_pairs == {(f"http://{zh.format(n)}", f"http://{en.format(n)}"): ["URL"] for n in range(2)}
    assert home.pairs == pairs(0, 1)


def test_hreflang_switches_and_sitemaps_name_twins_that_nothing_else_links_to(home, web):
    hreflang = '<link rel="alternate" hreflang="en" href="/b">'
    for url, n in (("b", 0), ("d", 1), ("f", 2)):
        web.add(FRONT + url, page(story(n).en))
    web.add(FRONT + "e", page(story(2).zh))
    web.add(
        FRONT + "sitemap.xml",
        f'<urlset xmlns:x="http://www.w3.org/1999/xhtml"><url><loc>{FRONT}e</loc>'
        f'<x:link rel="alternate" hreflang="en" href="{FRONT}f"/></url></urlset>',
    )
    articles = {FRONT + "a": page(story(0).zh, head=hreflang), FRONT + "c": page(story(1).zh, {"/d": "English"})}
    home.run(add_site(web, FRONT, articles))
    assert home.page_pairs == {
        (FRONT + "a", FRONT + "b"): ["hreflang"],
        (FRONT + "c", FRONT + "d"): ["language switch"],
        (FRONT + "e", FRONT + "f"): ["sitemap"],
    }


def test_unrelated_urls_are_paired_by_their_text_and_loners_stay_alone(home, web):
    chinese = {f"{FRONT}show?id={n}": story(n).zh for n in range(14)}
    english = {f"{FRONT}node/{900 - 7 * n}": story(n).en for n in range(4, 18)}
    home.run(add_site(web, FRONT, chinese | english))
    assert set(home.page_pairs) == {(f"{FRONT}show?id={n}", f"{FRONT}node/{900 - 7 * n}") for n in range(4, 14)}
    assert {"words", "title", "date, numbers, names or images"} == set().union(*home.page_pairs.values())


def test_a_sites_own_url_pattern_is_learned_and_leads_to_an_unlinked_twin(home, web):
    articles = {f"{FRONT}{n}_{mark}.htm": x for n in range(4) for mark, x in zip("ce", story(n), strict=True)}
    web.add(f"{FRONT}3_e.htm", page(articles.pop(f"{FRONT}3_e.htm")))
    home.run(add_site(web, FRONT, articles))
    assert "URL pattern" in home.page_pairs[f"{FRONT}3_c.htm", f"{FRONT}3_e.htm"]


def test_mirrored_urls_with_different_stories_are_no_pairs(home, web):
    texts = stories()
    articles = {f"{FRONT}zh/{n}": texts[n].zh for n in range(5)} | {f"{FRONT}en/{n}": texts[n + 5].en for n in range(5)}
    home.run(add_site(web, FRONT, articles))
    assert (home.page_pairs, home.verdicts) == ({}, {"site.test": "blacklisted"})


def test_translated_menus_around_an_english_body_make_no_pair(home, web):
    footers = {"zh": "欢迎访问我们的网站，请给我们写信。", "en": "Welcome to our website, and please write to us."}
    articles = {f"{FRONT}{x}/{n}": [*story(n).en, footer] for n in range(6) for x, footer in footers.items()}
    home.run(add_site(web, FRONT, articles))
    assert (home.pairs, home.verdicts) == (set(), {"site.test": "blacklisted"})


def test_a_page_translated_in_part_gives_its_translated_blocks(home, web):
    zh, en = story(1, sentences=8)
    home.run(add_site(web, FRONT, {FRONT + "zh/a": [*en[:3], *zh[3:5], *en[5:]], FRONT + "en/a": en}))
    assert home.pairs == set(zip(zh[3:5], en[3:5], strict=True))


def test_footers_that_differ_stay_out_of_the_corpus(home, web):
    footers = {"zh": "版权所有，建议使用最新的浏览器。", "en": "Printed on recycled electrons since the year dot."}
    articles = {url: [*lines, footers[url.split("/")[3]]] for url, lines in mirrored(FRONT[:-1], range(6)).items()}
    assert home.run(add_site(web, FRONT, articles)).pairs == pairs(*range(6))


def test_copies_and_third_languages_do_not_steal_a_match_and_both_scripts_share_the_english(home, web):
    zh, en = stories()[1]
    traditional = [
        line.translate(str.maketrans("参观馆从开闭门票张岁儿费请厅闪灯须处", "參觀館從開閉門票張歲兒費請廳閃燈須處"))
        for line in zh
    ]
    japanese = [
        "博物館のご案内",
        "博物館は火曜日から日曜日まで開いていて、月曜日はお休みです。",
        "大人のチケットは30元です。",
    ]
    versions = {"fr/a": en, "print?a": en, "en/a": en, "ja/a": japanese, "zh-cn/a": zh, "zh-tw/a": traditional}
    home.run(add_site(web, FRONT, {FRONT + path: lines for path, lines in versions.items()}))
    assert set(home.page_pairs) == {(FRONT + "zh-cn/a", FRONT + "en/a"), (FRONT + "zh-tw/a", FRONT + "en/a")}


LAYOUTS = {
    "alternating": lambda a, b: "".join(f"<p>{x}</p><p>{y}</p>" for x, y in zip(a, b, strict=True)),
    "columns": lambda a, b: "<table>" + "".join(f"<tr><td>{x}<td>{y}" for x, y in zip(a, b, strict=True)),
    "halves": lambda a, b: "".join(f"<p>{x}</p>" for x in (*a, *b)),
    "one line": lambda a, b: "".join(f"<li>{x} {y}</li>" for x, y in zip(a, b, strict=True)),
    "line breaks": lambda a, b: "".join(f"<p>{x}<br>{y}</p>" for x, y in zip(a, b, strict=True)),
}


def test_pages_that_hold_both_languages_are_mined_in_each_layout_and_order(home, web):
    articles, wanted = {}, set()
    for n, (layout, order) in enumerate((layout, order) for layout in LAYOUTS.values() for order in (1, -1)):
        zh, en = (lines[1:] for lines in story(n))
        articles[f"{FRONT}{n}"] = layout(*(zh, en)[::order])
        wanted |= set(zip(zh, en, strict=True))
    assert home.run(add_site(web, FRONT, articles)).pairs == wanted
    assert set(home.page_pairs) == {(url, url) for url in articles}


@pytest.mark.parametrize("pair", ["km-en", "en-km"])
def test_khmer_is_mined_in_either_order(home, web, pair):
    km, en = zip(*KHMER, strict=True)
    home.configure(pair=pair).run(add_site(web, FRONT, {FRONT + "kh/school": km, FRONT + "en/school": en}))
    assert home.pairs == {texts if pair == "km-en" else texts[::-1] for texts in KHMER}


def test_a_pair_without_a_dictionary_in_one_script_is_mined(home, web):
    lines = [
        ("Le nouveau pont de Marseille est ouvert", "The new bridge in Marseille is open"),
        ("Le pont mesure 1260 mètres et a coûté 85 millions.", "The bridge is 1260 metres long and cost 85 million."),
        ("Selon Marie Dupont, les travaux ont commencé en 2019.", "According to Marie Dupont, the work began in 2019."),
        ("Combien de voitures passeront chaque jour ?", "How many cars will cross it every day?"),
        ("La ville en attend environ 4000, et autant de vélos.", "The city expects about 4000, and as many bicycles."),
    ]
    fr, en = zip(*lines, strict=True)
    home.configure(pair="fr-en").run(add_site(web, FRONT, {FRONT + "fr/pont": fr, FRONT + "en/pont": en}))
    assert home.pairs == set(lines)


def test_a_pair_seen_on_two_sites_is_kept_once_with_both_places(home, web):
    home.run(bilingual_site(web, "a.test", [1, 2]), bilingual_site(web, "b.test", [2, 3]))
    assert home.pairs == pairs(1, 2, 3)
    assert home.db.value("SELECT count(*) FROM sentence_sources") == len(pairs(1, 2)) + len(pairs(2, 3))


def test_the_home_learns_words_from_its_corpus(home, web):
    home.run(bilingual_site(web, numbers=range(60)))
    assert home.db.value("SELECT tgt FROM lexicon WHERE src = '风筝' ORDER BY probability DESC") == "kite"


def test_a_short_article_under_several_addresses_is_still_paired(home, web):
    copies = {f"{FRONT}zh/0.html?from={place}": story(0).zh for place in ("menu", "list", "top", "end")}
    assert home.run(add_site(web, FRONT, mirrored(FRONT[:-1], [0]) | copies)).pairs == pairs(0)


def test_strange_blocks_cost_little(home, web):
    strange = page([*story(0).zh, "基因序列是" + "ACGT" * 20_000, "看 so on" + "." * 80_000], {"/": "\u200b"})
    home.run(add_site(web, FRONT, mirrored(FRONT[:-1], range(4)) | {FRONT + "strange": strange}))
    assert home.pairs == pairs(*range(4))
