"""How long a user waits: for small commands, and for a large site's first pairs. `python -m benchmarks.commands`."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.serving import BICRAWL, conclude, serving
from bicrawl_lib.demo.web import page, stories

REPEATS = 5
ARTICLES = 10_000
FIRST_PAIRS_SECONDS = 180


def _seconds(*words: str | Path) -> float:
    started = time.monotonic()
    subprocess.run([*BICRAWL, *words], check=True, capture_output=True)
    return time.monotonic() - started


def _ministry(url: str) -> bytes | None:
    """20,000 pages, in a folder for each language."""
    language, _, number = url.removeprefix("http://ministry.test/").partition("/")
    if not language:
        return page(["Ministry"], {f"/{x}/{n}": "more" for x in ("en", "zh") for n in range(ARTICLES)}).encode()
    texts = stories()
    if not number.isdigit():
        return None
    return page([f"{number}. {line}" for line in getattr(texts[int(number) % len(texts)], language)]).encode()


def _first_pairs(home: Path) -> float:
    """At the default delay."""
    started = time.monotonic()
    with serving(_ministry) as (proxy, _):
        command = [*BICRAWL, "run", "ministry.test", "--proxy", proxy, "--home", str(home), "--for", "5m"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
            next(line for line in run.stderr or () if " round " in line and " 0 new pairs" not in line)
            seconds = time.monotonic() - started
            run.terminate()
            run.communicate()
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        homes = [Path(folder, str(number)) for number in range(REPEATS)]
        times = {
            ("--help", 0.3): statistics.median(_seconds("--help") for _ in homes),
            ("demo", 8): statistics.median(_seconds("demo", "--home", home) for home in homes),
            ("status", 1.5): statistics.median(_seconds("status", "--home", home) for home in homes),
            ("first pairs", FIRST_PAIRS_SECONDS): _first_pairs(Path(folder, "ministry")),
        }
    for (name, _), seconds in times.items():
        print(f"{name:12} {seconds:6.2f} s")
    conclude({f"{name} in {bar} s": seconds <= bar for (name, bar), seconds in times.items()})


if __name__ == "__main__":
    main()
