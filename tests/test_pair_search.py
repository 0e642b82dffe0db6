"""Search: what counts as the same text, and the index."""

import random

import pytest
from planted import command, notice, plant

from bicrawl_lib.corpus import edits, search, search_index
from bicrawl_lib.corpus.search_folding import Folding
from bicrawl_lib.crawl.sites import site_names
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.store import search_segments as stored


@pytest.mark.parametrize(
    ("pair", "text", "query", "match"),
    [
        ("km-en", "រាជ\u200bរដ្ឋាភិបាល\u200bកម្ពុជា ថ្មី", "រដ្ឋាភិបាលកម្ពុជា", "រដ្ឋាភិបាល\u200bកម្ពុជា"),
        (
            "km-en",
            "ជា ស\u17d2\u179a\u17d2\u178fី ម្នាក់",
            "ស\u17d2\u178f\u17d2\u179aីម្នាក់",
            "ស\u17d2\u179a\u17d2\u178fី ម្នាក់",
        ),
        ("km-en", "ឆ្នាំ២០២៤", "2024", "២០២៤"),
        ("zh-en", "打开数据库。", "數據庫", "数据库"),
        ("zh-en", "第 ３ 版的ＳＱＬ", "3版的 sql", "３ 版的ＳＱＬ"),
        ("zh-en", "We don’t  know.", "DON'T know", "don’t  know"),
        ("de-en", "Die Straße ist ﬁn", "STRASSE", "Straße"),
        ("ar-en", "ذهب مُحَمَّد", "محمد", "مُحَمَّد"),
        ("ar-en", "ذهب إلى السوق", "الى", "إلى"),
        ("fr-en", "La sécurité des Œufs", "securite des oeufs", "sécurité des Œufs"),
        ("tr-en", "Kırmızı ışık, İstanbul", "IŞIK, istanbul", "ışık, İstanbul"),
        ("vi-en", "Đường phố", "duong", "Đường"),
        ("ru-en", "Ёлка", "елка", "Ёлка"),
        ("hi-en", "काम करो", "कम", None),
        ("th-en", "ไม่ได้", "ไมได", None),
        ("ja-en", "がっこう", "かっこう", None),
        ("zh-en", "They are still here.", "rest", None),
        ("zh-en", "It costs 1.5 yuan.", "15", None),
    ],
)
def test_what_reads_the_same_is_found_and_marked(pair, text, query, match):
    pieces = Folding(Pair.parse(pair)).split(text, query)
    assert "".join(pieces) == text and pieces[1::2] == ([match] if match else [])


@pytest.fixture
def small_segments(monkeypatch):
    monkeypatch.setattr(search_index, "SMALLEST_SEGMENT", 1)
    monkeypatch.setattr(search_index, "BLOCK_POSTINGS", 64)
    monkeypatch.setattr(search, "MOST_UNINDEXED", 0)


def found(home, text, site=None, **options):
    return search.search(home.db, "zh-en", text, site=site and site_names.known(home.db, site), **options)


def test_the_index_finds_just_what_a_scan_does(home, small_segments):
    chance, fold = random.Random(1), Folding(Pair.parse("zh-en"))
    texts = {}
    for page in range(3):
        plant(home, f"http://a.test/{page}", [notice(page * 60 + n) for n in range(60)]).run()
        for (sentence_id,) in home.db.rows("SELECT id FROM sentence_pairs WHERE id <> ALL(%(ids)s)", ids=list(texts)):
            sides = ["".join(chance.choices("ab c數据库𠮷ក្រា'%_1é", k=chance.randint(1, 30))) for _ in "st"]
            texts[sentence_id] = sides
            sql = "UPDATE sentence_pairs SET src = %(s)s, tgt = %(t)s WHERE id = %(id)s"
            home.db.execute(sql, s=sides[0], t=sides[1], id=sentence_id)
        assert found(home, "").unsearched == 60
        search_index.catch_up(home.db)
    assert [segment.indexed for segment in stored.segments(home.db, "zh-en")] == [True] * 3
    for _ in range(150):
        side = chance.choice(chance.choice(list(texts.values())))
        query = side[chance.randrange(len(side)) :][: chance.randint(1, 6)]
        expected = {key for key, sides in texts.items() if any(fold(query) in fold(side) for side in sides)}
        result = found(home, query, limit=200)
        assert ({pair.id for pair in result.pairs}, result.total) == (expected, len(expected)), query


@pytest.mark.parametrize("indexed", [False, True])
def test_each_pair_comes_once_over_the_pages_of_any_form_of_a_site(home, request, indexed):
    for url in ("http://www.office.test/1", "http://www.office.test/2", "http://b.test/1"):
        plant(home, url, [notice(n) for n in range(30 if "office" in url else 50)]).run()
    plant(home, "http://b.test/1", [notice(n) for n in range(49)]).run()
    if indexed:
        request.getfixturevalue("small_segments")
        search_index.catch_up(home.db)
    for site, total in (("office.test", 30), ("https://www.office.test/x?y", 30), (None, 49)):
        pages = [found(home, "圖書館", site, offset=offset, limit=20) for offset in (0, 20, 40)]
        assert sorted(pair.tgt for page in pages for pair in page.pairs) == sorted(notice(n)[1] for n in range(total))
        assert {(page.total, page.exact) for page in pages} == {(total, True)}
    assert {pair.site for pair in found(home, "notice", "www.office.test").pairs} == {"office.test"}
    assert not found(home, "'; --\0\\").pairs
    with pytest.raises(BicrawlError, match="over 500 characters"):
        found(home, "x" * 501)


def test_many_matches_are_estimated(home, small_segments, monkeypatch):
    plant(home, "http://a.test/1", [notice(n) for n in range(200)]).run()
    search_index.catch_up(home.db)
    monkeypatch.setattr(search, "COUNTED", 30)
    monkeypatch.setattr(search, "READ_AT_ONCE", 20)
    result = found(home, "library", limit=10)
    assert (len(result.pairs), result.total, result.exact) == (10, 200, False)


def test_the_index_follows_corrections_and_keeps_no_trace_of_a_forgotten_site(home, small_segments):
    plant(home, "http://a.test/1", [notice(1)])
    db = (
        plant(home, "http://b.test/1", [("火山爆发了，村民都离开了。", "The volcano erupted and all left.", 0.9)])
        .run()
        .db
    )
    search_index.catch_up(db)
    for query, new in (("notice", "Notice 1 says that the archive is open."), ("volcano", "The volcano blew up.")):
        [pair] = found(home, query).pairs
        edits.correct(db, "zh-en", pair, "ann", pair.src, new)
    search_index.catch_up(db)
    assert (found(home, "archive").total, found(home, "library").total) == (1, 0)

    def traces():
        terms = search_index.terms("火山")
        return any(search_index.places(db, segment, terms).any() for segment in stored.segments(db, "zh-en"))

    assert traces()
    command(home, "forget", "b.test", "--yes")
    assert not traces() and "volcano" not in str(db.rows("TABLE edits"))
    search_index.catch_up(db)
    assert not traces() and found(home, "archive").total == 1


def test_a_spelling_that_only_a_later_source_has_is_found_and_shown(home, small_segments):
    plant(home, "http://a.test/1", [("请发送电子邮件给我们。", "Please send us an email.", 0.9)]).run()
    search_index.catch_up(home.db)
    plant(home, "http://b.test/1", [("请发送电子邮件给我们。", "Please send us an e-mail.", 0.6)]).run()
    search_index.catch_up(home.db)
    assert [(one.site, one.tgt[-7:]) for one in found(home, "e-mail").pairs] == [("b.test", "e-mail.")]
    assert [one.site for one in found(home, "send us").pairs] == ["a.test"]
    command(home, "forget", "b.test", "--yes")
    assert not found(home, "e-mail").total
