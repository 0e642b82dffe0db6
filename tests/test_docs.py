"""The manual's examples, run as they are written, on the demo's corpus and a web on loopback."""

import re
import shlex
from pathlib import Path

import psycopg
import pytest
import typer
from conftest import bicrawl
from stories import add_site, mirrored, pairs, story

from bicrawl_lib import clean
from bicrawl_lib.cli.main import app
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.settings import load
from bicrawl_lib.store import embedded

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
WALK_THROUGHS = sorted((ROOT / "docs").glob("for-*.md"))
# These run until they are stopped, or need a server elsewhere. Their own tests run them; here they are only parsed.
ONLY_PARSED = re.compile(r"bicrawl (up|worker|airflow)\b|--database |bicrawl discover |--seeds sites\.csv")
KHMER = ("សិស្សជាង ៣០០ នាក់នឹងចាប់ផ្តើមរៀននៅខែក្រោយ។", "More than 300 students will start to study next month.")


def examples(language, pages=PAGES):
    return [code for page in pages for code in re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))]


def commands(pages=PAGES):
    lines = (line.rpartition("uv run ")[2] for code in examples("sh", pages) for line in code.splitlines())
    return list(dict.fromkeys(line for line in lines if line.startswith("bicrawl ")))


def runnable(pages, site):
    """The arguments of each command."""
    lines = (line.replace("https://www.example.org", site) for line in commands(pages) if not ONLY_PARSED.search(line))
    return [shlex.split(line, comments=True)[1:] for line in lines]


def write_users_files(folder):
    zh, en = ("\n".join(lines) for lines in story(0))
    files = {"book.zh.txt": zh, "book.en.txt": en, "flores.devtest": en, "khmer/a": KHMER[0], "english/a": KHMER[1]}
    files |= {"translations/a.zh.txt": zh, "translations/a.en.txt": en}
    files["noisy.tsv"] = "\n".join(map("\t".join, zip(*story(0), strict=True)))
    for name, text in (files | {"ministries.csv": "Name,Site\nTea,www.example.org\n"}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A user's folder, with a home and the files that the examples name. Its server stays up, to save time."""
    folder = tmp_path_factory.mktemp("user")
    bicrawl("demo", "--home", "bicrawl-home", cwd=folder)
    bicrawl("export", "warc", "-o", "crawl.warc.gz", cwd=folder)
    write_users_files(folder)
    with embedded.serving(folder / "bicrawl-home") as url:
        yield folder, url


@pytest.fixture
def example_site(web, monkeypatch):
    site = "http://www.example.org"
    add_site(web, site + "/", mirrored(site, range(2)) | {site + "/news/17": story(17).en})
    monkeypatch.setenv("BICRAWL_PROXY", web.proxy)
    monkeypatch.setenv("BICRAWL_DELAY", "0")
    return site


def test_the_commands_run(folder, example_site, tmp_path):
    lines = runnable([page for page in PAGES if page not in WALK_THROUGHS], example_site)
    assert len(lines) > 15
    for number, words in enumerate(lines):
        if words[0] == "run" and "--pair" in words:
            words += ["--home", tmp_path / str(number)]
        done = bicrawl(*words, cwd=folder[0], check=False)
        assert done.returncode == 0, f"{words}\n{done.stderr}"


@pytest.mark.parametrize(
    ("user", "result", "stories"),
    [
        ("researchers", "my-corpus/zh-en/*.jsonl", [1]),  # the other story is in the benchmark
        ("translators", "memory.tmx", [0, 1]),
        ("engineers", "changes.parquet", [0, 1]),
    ],
)
def test_a_walk_through_leads_from_an_empty_folder_to_the_pairs(user, result, stories, example_site, tmp_path):
    write_users_files(tmp_path)
    for words in runnable([ROOT / f"docs/for-{user}.md"], example_site):
        bicrawl(*words, cwd=tmp_path)
    files = [file for file in tmp_path.glob(result) if file.stat().st_size]
    assert {(row.src, row.tgt) for row in clean(files, "zh-en", annotate=True)} == pairs(*stories)


@pytest.mark.parametrize("line", [line for line in commands() if ONLY_PARSED.search(line)])
def test_the_other_commands_parse(line):
    name, *words = shlex.split(line, comments=True)[1:]
    assert typer.main.get_command(app).commands[name].make_context(name, words).params


@pytest.mark.parametrize("code", examples("toml"))
def test_the_settings_load(code, tmp_path):
    (tmp_path / "bicrawl.toml").write_text(code, encoding="utf-8")
    settings = Scope(load(tmp_path, pair="km-en"), {}).settings
    assert settings.model_fields_set > {"home", "pair"}


@pytest.mark.parametrize("code", examples("python"))
def test_the_python_runs(code, folder, example_site, monkeypatch):
    monkeypatch.chdir(folder[0])
    names = {"url": folder[1]}
    exec(code.replace("https://example.org", example_site), names)
    if "engine" in names:  # or its connection is collected, with a warning, in the midst of another test
        names["engine"].dispose()
    assert len(names) > 2


@pytest.mark.parametrize("code", examples("sql"))
def test_the_sql_runs(code, folder):
    with psycopg.connect(folder[1]) as connection:
        assert connection.execute(code).statusmessage
        connection.rollback()


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower())
                assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings], anchor


def test_the_paths_that_contributors_are_sent_to_exist():
    for page in (ROOT / "CONTRIBUTING.md", ROOT / "docs/architecture.md"):
        for path in re.findall(r"`(\w[\w/]*(?:/|\.py))`", page.read_text("utf-8")):
            assert (ROOT / path).exists() or (ROOT / "bicrawl_lib" / path).exists(), f"{page.name}: {path}"


def test_every_option_has_help():
    def silent(command):
        yield from (f"{command.name} {p.name}" for p in command.params if not getattr(p, "help", None))
        for child in getattr(command, "commands", {}).values():
            yield from silent(child)

    assert list(silent(typer.main.get_command(app))) == []
