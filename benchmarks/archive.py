"""Imports a WARC that wget made of a test pack, beside a crawl of it: `python -m benchmarks.archive PACK`."""

import argparse
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.serving import BICRAWL, conclude, measure

FIGURES = ("page_precision", "page_recall", "sentence_precision", "sentence_recall")
TOLERANCE = 0.01


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path, help="its scripts lie beside it")
    path = parser.parse_args().pack.resolve()
    sys.path.insert(0, str(path.parent))
    scripts = importlib.import_module("run")
    pack = scripts.load(path)
    [crawled] = scripts.crawl(path, BICRAWL)
    with tempfile.TemporaryDirectory() as folder:
        with scripts.serving(path, []) as proxy:
            recursive = ["-q", "-r", "-l", "inf", "-H", "-D", "test", "--delete-after", "-e", f"http_proxy={proxy}"]
            subprocess.run(["wget", *recursive, "--warc-file=web", *pack.seeds], cwd=folder, check=False)
        home = Path(folder, "home")
        cost = measure([*BICRAWL, "import", Path(folder, "web.warc.gz"), "--pair", pack.pair, "--home", home])
        exports = {what: scripts.export(BICRAWL, home, what) for what in ("sites", "pages", "sentences")}
        imported = scripts.report(pack, exports, [], 1, 0) | {"seconds": round(cost.seconds, 1)}
    for name, figures in (("crawl", crawled), ("import", imported)):
        print(name, {key: figures[key] for key in ("seconds", *FIGURES)})
    bars = {f"{key} within {TOLERANCE}": imported[key] >= crawled[key] - TOLERANCE for key in FIGURES}
    conclude(bars | {"less time than the crawl": imported["seconds"] < crawled["seconds"]})


if __name__ == "__main__":
    main()
