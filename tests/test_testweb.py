"""The whole job on frozen webs with known answers: manuals, real sites, and news in many languages."""

import json
import shlex
import subprocess
import sys

import pytest
from conftest import BICRAWL, SHARED, needs

FLOORS = {
    "page_precision": 0.99,
    "page_recall": 0.98,
    "sentence_precision": 0.99,
    "sentence_recall": 0.98,
    "worst_site_precision": 0.96,
    "worst_site_recall": 0.78,
}
REAL_FLOORS = {"precision": 0.89, "kept": 0.95, "page_recall": 0.97}
NEWS_FLOORS = {
    "news_precision": 0.985,
    "news_recall": 0.92,
    "swapped_precision": 0.96,
    "swapped_recall": 0.9,
    "moved_precision": 0.97,
    "moved_recall": 0.85,
    "loose_precision": 0.95,
    "loose_recall": 0.75,
}


def figures(script, *options):
    needs(SHARED.exists(), "../shared")
    command = [sys.executable, "-B", SHARED / "testweb" / script, *options, "--command", shlex.join(BICRAWL)]
    return json.loads(subprocess.check_output(command, text=True).splitlines()[-1])


def short_of(floors, found):
    return {name: found[name] for name, floor in floors.items() if found[name] < floor}


@pytest.mark.parametrize("pack", ["km-en", "zh-en"])
def test_two_nights_on_a_pack_reach_the_floors(pack):
    first, second = figures("run.py", SHARED / f"testweb/{pack}.tar.xz", "--days", "2")
    for night in (first, second):
        assert (short_of(FLOORS, night), night["wrong_verdicts"]) == ({}, [])
        assert night["most_pages_from_a_barren_site"] <= 150
        assert night["repeated_pairs"] < 0.005 * night["pairs"]
    assert second["megabytes"] <= first["megabytes"] / 10


def test_real_sites_reach_the_floors():
    found = figures("real.py")
    assert (short_of(REAL_FLOORS, found), found["wrong_verdicts"]) == ({}, [])


def test_news_in_other_languages_reaches_the_floors():
    packs = [
        SHARED / f"testweb/languages/{pair}.{kind}.tar.xz"
        for pair in ("ar-en", "uk-ru")
        for kind in ("rough", "unnamed")
    ]
    found = figures("languages.py", *packs)
    assert (short_of(NEWS_FLOORS, found), found["wrong_verdicts"]) == ({}, [])
