"""Marks on the random sample, the precision that follows, and rejections and corrections of any pair."""

import pytest
from planted import command, exported, flag_as_machine_translated, notice, notices, plant, texts
from stories import bilingual_site, story

from bicrawl_lib.corpus import edits, review, search
from bicrawl_lib.demo.web import page
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.urls import identity
from bicrawl_lib.store import reviews
from bicrawl_lib.store.database import pack


def mark_next(db, count, wrong=(), reviewer="ann"):
    for _ in range(count):
        pair = review.next_pair(db, "zh-en", reviewer)
        review.mark(db, "zh-en", pair.id, correct=(pair.src, pair.tgt) not in wrong, reviewer=reviewer)
    return pair


def undo(db, reviewer):
    """Take back the reviewer's latest mark."""
    return review.undo(db, "zh-en", reviewer, reviews.marks_of(db, "zh-en", reviewer, 1)[0].id)


def test_review_measures_precision_and_keeps_wrong_pairs_out(home):
    pairs = [notice(n, 0.6 if n < 20 else 0.9) for n in range(50)]
    plant(home, "http://a.test/1", pairs)
    db = plant(home, "http://robot.test/1", [notice(99)]).run().db
    flag_as_machine_translated(home, "robot.test")
    last = mark_next(db, 50, notices(*range(10)))
    assert review.next_pair(db, "zh-en") is None
    assert review.precision(db, "zh-en") == pytest.approx((50, 40, 0.8, 0.6696, 0.8876, 1), abs=1e-4)
    assert "--min-score 0.61: that keeps 60%" in command(home, "report", "--precision", 0.8).stdout
    # All 30 pairs above that score are right, but so few don't show 95%.
    assert "No score is shown to reach 95.0%" in command(home, "report").stdout
    assert "1 machine-translated, 10 marked wrong" in command(home, "status").stdout

    plant(home, "http://a.test/1", []).run()
    plant(home, "http://a.test/1", pairs).run()
    assert texts(exported(home)) == notices(*range(10, 50))
    assert review.undo(db, "zh-en", "bob", 1) is None
    assert undo(db, "ann").sentence_id == last.id == review.next_pair(db, "zh-en", "ann").id


def test_two_reviewers_get_different_pairs_and_keep_their_own_marks(home):
    db = plant(home, "http://a.test/1", [notice(n) for n in range(3)]).run().db
    anns, bobs = (review.next_pair(db, "zh-en", name) for name in ("ann", "bob"))
    assert anns != bobs and review.next_pair(db, "zh-en", "ann") == anns
    assert review.next_pair(home.wait(hours=1).db, "zh-en", "bob") == anns
    review.mark(db, "zh-en", anns.id, correct=False, reviewer="ann")
    review.mark(db, "zh-en", anns.id, correct=True, reviewer="bob")
    assert review.precision(db, "zh-en")[:2] == (1, 0) and len(exported(home)) == 2
    assert undo(db, "ann")[1:] == (anns.id, False)
    assert review.precision(db, "zh-en")[:2] == (1, 1) and len(exported(home)) == 3


def test_old_marks_stand_only_for_the_old_part_of_a_corpus_that_has_grown(home):
    db = plant(home, "http://a.test/1", [notice(n) for n in range(20)]).run().db
    mark_next(db, 20)
    assert review.sample(db, "zh-en").threshold(0.8).min_score == 0
    plant(home, "http://a.test/2", [notice(20)]).run()
    assert review.precision(db, "zh-en")[:2] == (20, 20) and "for the 95% of" in str(review.precision(db, "zh-en"))

    plant(home, "http://b.test/1", [notice(n) for n in range(100, 1079)]).run()
    assert "100.0% (95% interval 83.9% to 100.0%; 20 reviewed), for the 2% of" in command(home, "status").stdout
    assert "outgrown" in command(home, "report", "--precision", 0.8).stdout
    mark_next(db, 10, notices(*range(100, 1079)))
    now = review.precision(db, "zh-en")
    assert now.covers == 1 and 10 <= now.reviewed <= 12 and now.right <= 2


def test_a_rejection_and_a_correction_hold_and_reach_since_but_not_the_sample(home):
    pairs, better = [notice(n) for n in range(4)], "Notice 1 says that the library opens today."
    db = plant(home, "http://a.test/1", pairs).run().db
    since = db.value("SELECT max(id) FROM rounds")

    def shown(text):
        [pair] = search.search(db, "zh-en", text).pairs
        return pair

    edits.reject(db, "zh-en", shown("Notice 0"), "ann")
    edits.correct(db, "zh-en", shown("Notice 1"), "ann", notice(1)[0], f" {better}\r\n")
    changes = {row["change"]: row for row in exported(home, "--since", since)}
    assert changes["changed"]["tgt"] == better and changes.keys() == {"changed", "retired"}
    assert int(changes["retired"]["id"], 16) == shown("Notice 0").id % 2**64

    plant(home, "http://a.test/1", []).run()
    plant(home, "http://b.test/1", pairs).run()
    assert texts(exported(home)) == {(notice(1)[0], better), *notices(2, 3)}
    assert shown("Notice 0").rejected and "1 rejected" in command(home, "status").stdout
    mark_next(db, 2, notices(2))
    assert review.next_pair(db, "zh-en") is None and review.precision(db, "zh-en")[:2] == (2, 1)

    # A pair that was marked wrong is let back in by its correction, and its mark still stands for others like it.
    edits.correct(db, "zh-en", shown("Notice 2"), "bob", "第二号通告说图书馆今天开放。", notice(2)[1])
    edits.restore(db, "zh-en", shown("Notice 0"), "bob")
    edits.restore(db, "zh-en", shown("Notice 1"), "bob")
    assert {tuple(row) for row in db.rows("SELECT src, tgt FROM corpus")} == {
        *notices(0, 1, 3),
        ("第二号通告说图书馆今天开放。", notice(2)[1]),
    }
    assert review.precision(db, "zh-en")[:2] == (2, 1)
    with pytest.raises(BicrawlError, match="A side is empty"):
        edits.correct(db, "zh-en", shown("Notice 3"), "bob", " ", "text")


def test_a_correction_in_one_script_leaves_the_other_as_it_is(home):
    plant(home, "http://a.test/1", [notice(1)]).run()
    plant(home, "http://b.test/1", [("第1號通告說圖書館今天開放。", notice(1)[1], 0.8)], script="Hant").run()
    [pair] = search.search(home.db, "zh-en", "").pairs
    edits.correct(home.db, "zh-en", pair, "ann", "第一号通告说图书馆今天开放。", pair.tgt)
    assert [row["src"] for row in exported(home, "--script", "Hant")] == ["第1號通告說圖書館今天開放。"]
    [other] = reviews.shown(home.db, "zh-en", [pair.id], site="b.test")
    edits.correct(home.db, "zh-en", other, "bob", "第一號通告說圖書館今天開放。", "Notice one says that it is open.")
    assert set(home.db.rows("SELECT src, tgt FROM pair_sources")) == {
        ("第一号通告说图书馆今天开放。", "Notice one says that it is open."),
        ("第一號通告說圖書館今天開放。", "Notice one says that it is open."),
    }


def test_a_rejection_and_a_correction_are_taken_back_one_at_a_time_and_a_stale_edit_is_refused(home):
    db = plant(home, "http://a.test/1", [notice(1)]).run().db
    [first] = search.search(db, "zh-en", "").pairs
    edits.correct(db, "zh-en", first, "ann", first.src, "Ann's text.")
    with pytest.raises(BicrawlError, match="ann has edited"):
        edits.correct(db, "zh-en", first, "bob", first.src, "Bob's text.")
    edits.reject(db, "zh-en", first, "bob")
    assert not exported(home)
    for expected in ("Ann's text.", first.tgt):
        edits.restore(db, "zh-en", edits.current(db, "zh-en", first.id), "ann")
        assert texts(exported(home)) == {(first.src, expected)}
    assert db.column("SELECT editor FROM edits ORDER BY id") == ["ann", "bob"]


def test_a_correction_outlasts_a_new_score_and_a_new_alignment_while_the_pages_have_its_text(home, web):
    zh, en = story(0)
    db = home.run(bilingual_site(web)).db
    edits.correct(db, "zh-en", search.search(db, "zh-en", en[1]).pairs[0], "ann", zh[1], "Ann's text.")
    for segments in ([(zh[1], en[1], 0.1)], [(zh[1] + zh[2], f"{en[1]} {en[2]}", 0.9)], []):
        sql = "UPDATE page_pairs SET alignment = %(new)s, mined = false, retired = %(retired)s WHERE src_id = %(id)s"
        db.execute(sql, new=pack(segments), retired=not segments, id=identity("http://two.test/zh/0.html"))
        output = str([exported(home.run()), exported(home, what="documents")])
        assert (zh[1], "Ann's text.") in texts(exported(home)) and en[1] not in output
    for language, lines in story(50)._asdict().items():
        web.add(f"http://two.test/{language}/0.html", page(lines))
    assert "Ann's text." not in str(exported(home.run(refresh=True)))


def test_a_mark_from_a_page_that_was_open_while_the_corpus_grew_vouches_for_no_more(home):
    db = plant(home, "http://a.test/1", [notice(n) for n in range(200)]).run().db
    mark_next(db, 80)
    open_pair = review.next_pair(db, "zh-en", "ann")
    plant(home, "http://b.test/1", [notice(n) for n in range(200, 400)]).run()
    review.mark(db, "zh-en", open_pair.id, correct=True, reviewer="ann")
    sample = review.sample(db, "zh-en")
    assert sample.covers == 0.5 and "outgrown" in sample.advice(0.95)


def test_no_mark_is_overwritten_and_any_can_be_taken_back_once(home):
    db = plant(home, "http://a.test/1", [notice(n) for n in range(3)]).run().db
    shown = review.next_pair(db, "zh-en", "ann")
    for correct in (False, True):  # in two sessions
        review.mark(db, "zh-en", shown.id, correct=correct, reviewer="ann")
    mark_next(db, 2)
    slip = reviews.marks_of(db, "zh-en", "ann", 9)[-1]
    assert len(exported(home)) == 2 and [review.undo(db, "zh-en", "ann", slip.id) for _ in range(2)] == [slip, None]
    assert len(exported(home)) == len(reviews.marks_of(db, "zh-en", "ann", 9)) == 3
