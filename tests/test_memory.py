"""A TMX that a translator's tool keeps current, and exports in either direction."""

from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest
from planted import command, exported, notice, notices, plant, refusal, rows

from bicrawl_lib.api import Corpus


def units(home, *options):
    tmx = ElementTree.fromstring(command(home, "export", "sentences", "--format=tmx", "--keep-filler", *options).stdout)
    return {tuple(seg.text for seg in unit.iter("seg")): unit.attrib for unit in tmx.iter("tu")}


def age(date):
    return (datetime.now(UTC) - datetime.fromisoformat(date) + timedelta(hours=1)).days


@pytest.mark.parametrize("since", ["tool", "1"])
def test_a_memory_gets_only_new_and_corrected_units_with_their_dates(home, since):
    plant(home, "http://a.test/1", [notice(n) for n in range(4)]).run()
    first = units(home, "--since", "tool")
    assert first.keys() == notices(0, 1, 2, 3) and first == units(home)
    plant(home.wait(days=5), "http://a.test/1", [notice(0), notice(1), notice(2, 0.95), notice(4)]).run()
    Corpus.on(home.wait(days=2).db, home.settings).correct(first[notice(1)[:2]]["tuid"], tgt="It is open.")
    news = units(home, "--since", since)
    assert {
        text: (age(its["creationdate"]), age(its["changedate"]), its["creationid"]) for text, its in news.items()
    } == {
        (notice(1)[0], "It is open."): (7, 0, "a.test"),
        notice(4)[:2]: (2, 2, "a.test"),
    }
    assert not units(home, "--since", "tool" if since == "tool" else 2).keys() - {(notice(1)[0], "It is open.")}
    assert "as TMX" in refusal(home, "export", "sentences", "--keep-filler", "--since", "tool")


def test_any_export_can_run_in_the_other_direction(home, tmp_path):
    plant(home, "http://a.test/1", [notice(1)]).run()
    zh, en = notice(1)[:2]
    assert list(units(home, "--pair", "en-zh")) == [(en, zh)]
    assert 'srclang="en"' in command(home, "export", "sentences", "--format=tmx", "--pair", "en-zh").stdout
    [row], [document] = exported(home, "--pair", "en-zh-Hans"), rows(home, "documents", "--pair", "en-zh")
    assert (row["src"], row["src_lang"], row["src_url"][-2:], row["tgt_lang"]) == (en, "en", "en", "zh-Hans")
    assert (document["segments"][0]["src"], document["src_url"]) == (en, row["src_url"])
    assert next(Corpus.on(home.db, home.settings).sentences("en-zh"))[:2] == (en, zh)
    command(home, "export", "sentences", "--pair", "en-zh", "-o", tmp_path / "c")
    assert (tmp_path / "c.en").read_text() == f"{en}\n"
