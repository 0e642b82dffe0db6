"""Marks on the random sample, the precision that follows, and rejections and corrections of any pair."""

import pytest
from planted import command, exported, flag_as_machine_translated, notice, notices, plant, texts

from bicrawl_lib.corpus import edits, review, search
from bicrawl_lib.errors import BicrawlError


def mark_next(db, count, wrong=(), reviewer="ann"):
    for _ in range(count):
        pair = review.next_pair(db, "zh-en", reviewer)
        review.mark(db, "zh-en", pair.id, correct=(pair.src, pair.tgt) not in wrong, reviewer=reviewer)
    return pair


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
    assert "1 from machine-translated sites, 10 marked wrong" in command(home, "status").stdout

    plant(home, "http://a.test/1", []).run()
    plant(home, "http://a.test/1", pairs).run()
    assert texts(exported(home)) == notices(*range(10, 50))
    assert review.undo(db, "bob") is None
    assert review.undo(db, "ann").sentence_id == last.id == review.next_pair(db, "zh-en", "ann").id


def test_two_reviewers_get_different_pairs_and_keep_their_own_marks(home):
    db = plant(home, "http://a.test/1", [notice(n) for n in range(3)]).run().db
    anns, bobs = (review.next_pair(db, "zh-en", name) for name in ("ann", "bob"))
    assert anns != bobs and review.next_pair(db, "zh-en", "ann") == anns
    assert review.next_pair(home.wait(hours=1).db, "zh-en", "bob") == anns
    review.mark(db, "zh-en", anns.id, correct=False, reviewer="ann")
    review.mark(db, "zh-en", anns.id, correct=True, reviewer="bob")
    assert review.precision(db, "zh-en")[:2] == (1, 0) and len(exported(home)) == 2
    assert review.undo(db, "ann") == ("zh-en", anns.id, False)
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
    edits.restore(db, "zh-en", shown("Notice 0"))
    edits.restore(db, "zh-en", shown("Notice 1"))
    assert {tuple(row) for row in db.rows("SELECT src, tgt FROM corpus")} == {
        *notices(0, 1, 3),
        ("第二号通告说图书馆今天开放。", notice(2)[1]),
    }
    assert review.precision(db, "zh-en")[:2] == (2, 1)
    with pytest.raises(BicrawlError, match="A side is empty"):
        edits.correct(db, "zh-en", shown("Notice 3"), "bob", " ", "text")


def test_a_correction_in_one_script_is_not_exported_as_the_other(home):
    plant(home, "http://a.test/1", [notice(1)]).run()
    plant(home, "http://b.test/1", [("第1號通告說圖書館今天開放。", notice(1)[1], 0.8)], script="Hant").run()
    [pair] = search.search(home.db, "zh-en", "").pairs
    edits.correct(home.db, "zh-en", pair, "ann", "第一号通告说图书馆今天开放。", pair.tgt)
    assert home.db.rows("SELECT src, script FROM pair_sources") == [("第一号通告说图书馆今天开放。", "Hans")]
