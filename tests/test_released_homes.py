"""A home from any release opens whole, and carries on. Each file in homes/ is a backup of that release's demo."""

import json
from pathlib import Path

import pytest

from bicrawl_lib.sample import web as sample

KEYS = ("id", "src", "tgt", "src_url", "tgt_url", "site")


def exported(home):
    lines = home.cli("export", "sentences", "--format", "jsonl").stdout.splitlines()
    return [[row[key] for key in KEYS] for row in map(json.loads, lines)]


@pytest.mark.parametrize("backup", sorted(Path(__file__).with_name("homes").glob("*.zip")), ids=lambda path: path.stem)
def test_it_holds_what_a_new_crawl_gives_and_is_not_crawled_twice(backup, new_home, sample_web):
    old, new = new_home(), new_home().run(sample.SEED)
    old.cli("restore", backup)
    assert exported(old) == exported(new)
    old.run(refresh=True).cli("remine")
    # A change to a stored hash would double these.
    assert (len(old.links), len(old.pages), exported(old)) == (len(new.links), len(new.pages), exported(new))
