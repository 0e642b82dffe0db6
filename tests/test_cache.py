"""What is kept for all of a user's homes."""

import pytest

from bicrawl_lib.paths import cache_folder, cached


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_a_value_is_made_once_and_again_if_its_file_is_damaged():
    make = iter(["first", "second"]).__next__
    assert [cached("model", make), cached("model", make)] == ["first", "first"]
    [path] = cache_folder().iterdir()
    path.write_bytes(path.read_bytes()[:-3])
    assert [cached("model", make), cached("model", make)] == ["second", "second"]


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "cache").touch()
    assert cached("model", lambda: "made") == "made"


def test_a_user_without_a_home_folder_needs_no_cache(monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setattr("os.path.expanduser", lambda path: path)
    assert cached("model", lambda: "made") == "made"
