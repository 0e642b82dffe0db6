"""The whole job on the frozen test web, which holds real pages and their right answers."""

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
    "worst_site_recall": 0.92,
}


@pytest.mark.parametrize("pack", ["km-en", "zh-en"])
def test_two_nights_on_a_pack_reach_the_floors(pack):
    needs(SHARED.exists(), "../shared")
    folder = SHARED / "testweb"
    options = [folder / f"{pack}.tar.xz", "--days", "2", "--command", shlex.join(BICRAWL)]
    printed = subprocess.check_output([sys.executable, "-B", folder / "run.py", *options], text=True)
    first, second = json.loads(printed.splitlines()[-1])
    for night in (first, second):
        assert {name: night[name] for name, floor in FLOORS.items() if night[name] < floor} == {}
        assert night["wrong_verdicts"] == []
        assert night["most_pages_from_a_barren_site"] <= 150
        assert night["repeated_pairs"] < 0.005 * night["pairs"]
    assert second["megabytes"] <= first["megabytes"] / 10
