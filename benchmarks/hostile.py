"""Time and memory on a site of endless, huge pages, beside the sample web: `python -m benchmarks.hostile`."""

import subprocess
import tempfile

from benchmarks.serving import BICRAWL, conclude, measure, serving
from bicrawl_lib.demo import web

PARAGRAPHS = 40_000
LINKS = 5000
MOST_MEGABYTES = 1000
SAMPLE = {url: html.encode() for url, html in web.pages().items()}


def _page(url: str) -> bytes | None:
    """Each has 3 MB of text in both languages that is no translation, and links that no other page has."""
    if not url.startswith("http://endless.test/") or url.endswith((".txt", ".xml")):
        return SAMPLE.get(url)
    name = f"{hash(url):x}"
    lines = [
        f"第{n}段 {name}。" if n % 2 else f"The part that has the number {n} of {name}." for n in range(PARAGRAPHS)
    ]
    return web.page(lines, {f"/{name}z{n}/": "more" for n in range(LINKS)}).encode()


def main() -> None:
    pairs = []
    for seeds in ([web.SEED], [web.SEED, "endless.test"]):
        with tempfile.TemporaryDirectory() as home, serving(_page) as (proxy, log):
            cost = measure([*BICRAWL, "run", *seeds, "--proxy", proxy, "--delay", "0", "--home", home], every=0.1)
            pairs.append(subprocess.check_output([*BICRAWL, "export", "sentences", "--home", home]).count(b"\n"))
        print(f"{seeds}: {len(log)} requests, {pairs[-1]} pairs, {cost.seconds:.0f} s, {cost.megabytes:.0f} MB")
    conclude({"under 1 GB": cost.megabytes < MOST_MEGABYTES, "the same pairs beside it": pairs[0] == pairs[1]})


if __name__ == "__main__":
    main()
