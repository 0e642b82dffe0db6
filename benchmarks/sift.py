"""Sifts 90,000 pages from 30,000 sites for Khmer-English, beside FastWARC and Resiliparse extracting their text.

`python -m benchmarks.sift PACKS FOLDER RIVAL`. The pages are the Chinese test pack's, over and over under made-up
hosts, with one site of the Khmer pack among them. They lie in one file, so each side has one core to read it with.
"""

import argparse
import importlib
import os
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from isal import igzip

from benchmarks.serving import BICRAWL, conclude, measure

PAGES, SITES = 90_000, 30_000
KHMER_SITE = "news.test"
RIVAL = """
import sys
from fastwarc.warc import ArchiveIterator, WarcRecordType
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree
for record in ArchiveIterator(open(sys.argv[1], "rb"), record_types=WarcRecordType.response):
    extract_plain_text(HTMLTree.parse_from_bytes(record.reader.read(), "utf-8"))
"""


def build(packs: Path, archive: Path) -> None:
    sys.path.insert(0, str(packs))
    load = importlib.import_module("pack").load
    chinese, khmer = (
        [page for page in load(packs / f"{pair}.tar.xz").pages if "html" in page["type"] and 1 in page["days"]]
        for pair in ("zh-en", "km-en")
    )
    pages = [(page["url"], page["body"]) for page in khmer if KHMER_SITE in page["url"]]
    others = enumerate(islice(cycle(chinese), PAGES - len(pages)))
    pages += [(f"http://www.site{n % (SITES - 1)}.com/{n}.html", page["body"]) for n, page in others]
    with archive.open("wb") as out:
        for url, body in pages:
            block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)
            head = (
                f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2025-03-01T00:00:00Z\r\n"
                f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
            )
            out.write(igzip.compress(head.encode() + block + b"\r\n\r\n"))


def timed(name: str, command: list[str | Path]) -> float:
    before = sum(os.times()[2:4])
    cost = measure(command)
    print(f"{name}: {cost.seconds:.1f} s, {sum(os.times()[2:4]) - before:.1f} CPU s, {cost.megabytes:.0f} MB")
    return cost.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packs", type=Path, help="the folder of the test packs and their scripts")
    parser.add_argument("folder", type=Path, help="where the archive is made, or lies from an earlier run")
    parser.add_argument("rival", type=Path, help="a Python that has fastwarc and resiliparse")
    options = parser.parse_args()
    if not (archive := options.folder / "broad.warc.gz").exists():
        options.folder.mkdir(parents=True, exist_ok=True)
        build(options.packs, archive)
    rival = timed("FastWARC and Resiliparse", [options.rival, "-c", RIVAL, archive])
    with tempfile.TemporaryDirectory() as home:
        ours = timed("import --sift", [*BICRAWL, "import", "--sift", archive, "--pair", "km-en", "--home", home])
    with tempfile.TemporaryDirectory() as home:
        latin = timed("for Swahili", [*BICRAWL, "import", "--sift", archive, "--pair", "sw-en", "--home", home])
    conclude({"twice as fast": 2 * ours <= rival, "Latin letters take at most 1.5 times as long": latin <= 1.5 * ours})


if __name__ == "__main__":
    main()
