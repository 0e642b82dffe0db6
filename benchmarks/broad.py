"""A broad, polite crawl beside Scrapy's, and two crawlers against one: `python -m benchmarks.broad`."""

import argparse
import random
import re
import subprocess
import tempfile
from collections import defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path

from benchmarks.serving import BICRAWL, Log, conclude, measure, serving
from bicrawl_lib.demo.web import page, stories

SCRAPY = ["uv", "run", "--quiet", "--no-project", "--isolated", "--with", "scrapy==2.20.0", "python"]
LATENCY = 0.1
DELAY = 1.0
PARAGRAPHS = 20
_URL = re.compile(r"http://www\.(site\d+)\.test/(\d*)")
_LINES = [line for story in stories() for line in story.en]


def _page(pages_per_host: int, url: str) -> bytes | None:
    """English only, and a link from each page to the next few, as along a blog."""
    found = _URL.fullmatch(url)
    if not found:
        return None
    number = int(found[2] or 0)
    lines = [f"{line} ({found[1]}, {number})" for line in random.Random(url).sample(_LINES, PARAGRAPHS)]
    onward = range(1, min(number + 4, pages_per_host))
    return page(lines, {"/": "Home"} | {f"/{n}": f"Page {n}" for n in onward}).encode()


def _report(name: str, seconds: float, log: Log) -> tuple[float, float]:
    """Returns the pages per second, and the shortest time between two requests to one host."""
    times = defaultdict(list)
    for moment, url, _ in log:
        times[url.split("/")[2]].append(moment)
    gap = min(b - a for moments in times.values() for a, b in pairwise(moments))
    pages = sum(status == 200 for _, _, status in log)
    print(
        f"{name:22} {pages:7,} pages {seconds:6.1f} s {pages / seconds:6.0f} pages/s, shortest gap {gap:.2f} s",
        flush=True,
    )
    return pages / seconds, gap


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=2000)
    parser.add_argument("--pages", type=int, default=10, help="on each host")
    options = parser.parse_args()
    web = partial(_page, options.pages)
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        seeds = Path(folder, "seeds.txt")
        seeds.write_text("".join(f"http://www.site{n}.test/\n" for n in range(options.hosts)))
        for name, flags in {"bicrawl": [], "one crawler": ["--crawlers", "1"], "two": ["--crawlers", "2"]}.items():
            with serving(web, LATENCY) as (proxy, log):
                cost = measure(
                    [*BICRAWL, "run", "--seeds", seeds, "--proxy", proxy, "--home", Path(folder, name), *flags]
                )
            results[name] = _report(f"{name} ({cost.megabytes:.0f} MB)", cost.seconds, log)
        subprocess.run([*SCRAPY, "-c", "import scrapy"], check=True)  # installing isn't timed
        with serving(web, LATENCY) as (proxy, log):
            cost = measure([*SCRAPY, Path(__file__).with_name("scrapy_spider.py"), proxy, seeds])
        scrapy, _ = _report("Scrapy", cost.seconds, log)
    conclude(
        {
            "twice Scrapy's pages per second": results["bicrawl"][0] >= 2 * scrapy,
            "no delay broken": all(gap >= DELAY for _, gap in results.values()),
            "two crawlers 1.5 times as fast as one": results["two"][0] >= 1.5 * results["one crawler"][0],
        }
    )


if __name__ == "__main__":
    main()
