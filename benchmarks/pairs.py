"""A site in five languages, in one home and in four: `python -m benchmarks.pairs`."""

import argparse
import json
import random
import re
import resource
import subprocess
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.serving import BICRAWL, conclude, serving
from bicrawl_lib.demo.web import page
from training import sources

FRONT = "http://ministry.test/"
LANGUAGES = ("km", "zh", "fr", "ru")
SENTENCES = 8
MENU_LINKS = 60
_URL = re.compile(rf"{FRONT}(\w\w)/(\d*)")


def _page(texts: dict[str, list[str]], size: int, url: str) -> bytes | None:
    if url == FRONT:
        return page(["Ministry"], {f"/{language}/": language for language in texts}).encode()
    found = _URL.fullmatch(url)
    if not found:
        return None
    language, lines = found[1], texts[found[1]]
    if not found[2]:
        return page([language], {str(n): lines[n % len(lines)][:40] for n in range(size)}).encode()
    menu = {f"/{language}/{n}": lines[n][:20] for n in range(MENU_LINKS)}
    return page(random.Random(found[2]).sample(lines, SENTENCES), menu).encode()


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _home(proxy: str, pairs: list[str]) -> tuple[float, dict[str, set[str]]]:
    """The CPU seconds of a first night, with its PostgreSQL's, and the ids that each pair gets."""
    with tempfile.TemporaryDirectory() as home:
        before, options = _cpu_seconds(), [f"--pair={pair}" for pair in pairs]
        run = [*BICRAWL, "run", FRONT, *options, "--proxy", proxy, "--delay", "0", "--home", home]
        subprocess.run(run, check=True, capture_output=True)
        seconds, export = _cpu_seconds() - before, [*BICRAWL, "export", "sentences", "--format=jsonl", "--home", home]
        rows = (subprocess.run([*export, option], check=True, capture_output=True).stdout for option in options)
        ids = [{json.loads(line)["id"] for line in lines.splitlines()} for lines in rows]
    return seconds, dict(zip(pairs, ids, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=300, help="in each language")
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder with data/")
    options = parser.parse_args()
    tables = {x: {en: own for own, en in sources.parallel(options.shared, "tico19", x)} for x in LANGUAGES}
    english = sorted(set.intersection(*map(set, tables.values())))
    texts = {language: [table[line] for line in english] for language, table in tables.items()} | {"en": english}
    pages, pairs = partial(_page, texts, options.pages), [f"{language}-en" for language in LANGUAGES]
    with serving(pages) as (proxy, log):
        together, shared = _home(proxy, pairs)
    with serving(pages) as (proxy, _):
        own = [_home(proxy, [pair]) for pair in pairs]
    apart = sum(seconds for seconds, _ in own)
    shares = {pair: len(ids & shared[pair]) / len(ids) for _, found in own for pair, ids in found.items()}
    twice = sum(times > 1 for times in Counter(url for _, url, _ in log).values())
    print(f"One home {together:.1f} CPU s, four {apart:.1f}: {together / apart:.0%}. Fetched twice: {twice}")
    print("Of what a home of its own gives:", ", ".join(f"{pair} {share:.1%}" for pair, share in shares.items()))
    conclude({"60% of the time": together <= 0.6 * apart, "99%": min(shares.values()) >= 0.99, "once": not twice})


if __name__ == "__main__":
    main()
