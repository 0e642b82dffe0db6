"""Stores a used home of this release, and what it holds: `python tests/released.py` writes both into homes/."""

import json
import lzma
import tempfile
from importlib.metadata import version
from pathlib import Path

from conftest import bicrawl
from server import Web
from stories import story

from bicrawl_lib import Corpus
from bicrawl_lib.demo import web as sample

HOMES = Path(__file__).with_name("homes")
REVIEW = """INSERT INTO reviews (sentence_id, pair, correct, reviewer)
            SELECT id, pair, id % 2 = 0, 'ann' FROM corpus ORDER BY id DESC LIMIT 6"""


def holdings(command, folder):
    """All that a user can get out of a home. `command` runs bicrawl on it and returns its output."""

    def rows(text):
        return [json.loads(line) for line in text.splitlines()]

    exports = {"sentences": [], "pages": [], "sites": [], "since": ["--since", "2"]}
    held = {
        name: rows(command("export", "sentences" if options else name, "--format", "jsonl", *options))
        for name, options in exports.items()
    }
    command("export", "sentences", "--split", "-o", folder / "split.jsonl")
    for split in ("train", "dev", "test"):
        held[split] = [{"id": row["id"]} for row in rows((folder / f"split.{split}.jsonl").read_text())]
    held["decisions"] = [{"line": line} for line in command("blacklist", "list").splitlines() if "for good" in line]
    for name in (line.partition("\t")[0] for line in command("release", "list").splitlines()):
        command("release", "export", name, "-o", folder / name)
        held[f"release {name}"] = [{"sums": (folder / name / "SHA256SUMS").read_text()}]
    status = json.loads(command("status", "--format", "json"))
    held["status"] = [{name: status[name] for name in ("pair", "pairs", "marked_wrong", "round")}]
    return held


def main():
    with tempfile.TemporaryDirectory() as scratch, Web() as web:
        folder = Path(scratch)

        def command(*args):
            return bicrawl(*args, "--home", folder / "home").stdout

        def crawl(*args):
            command("run", *args, "--proxy", web.proxy, "--delay", "0")

        for url, html in sample.pages().items():
            web.add(url, html)
        crawl(sample.SEED)
        for language, lines in sample.stories()[0]._asdict().items():
            web.add(
                f"http://tea-museum.test/{language}/0.html", sample.page([*lines[:-1], getattr(story(1), language)[1]])
            )
        command("blacklist", "remove", "blog.test")
        command("blacklist", "add", "reader.test", "--reason", "they asked")
        command("forget", "elsewhere.test", "--yes")
        crawl("--refresh")
        command("sql", REVIEW)
        with Corpus(folder / "home") as corpus:
            first, second, *_ = corpus.sentences(since="copy")
            corpus.correct(first, tgt="As a person wrote it.", by="ann")
            corpus.reject(second, by="ann")
            corpus.create_release("v1", mask=True)
        held = json.dumps(holdings(command, folder), ensure_ascii=False)
        (HOMES / f"{version('bicrawl')}.json.xz").write_bytes(lzma.compress(held.encode()))
        command("backup", HOMES / f"{version('bicrawl')}.zip")


if __name__ == "__main__":
    main()
