"""`--exclude`: the near copies of a benchmark that it finds, and the other pairs of the same corpus that it takes."""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import regex
from icu4py.breakers import WordBreaker

from bicrawl_lib.export.exclusion import Exclusion
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.words import comparison_key
from training import sources

BENCHMARK_PAIRS = 1000
_QUOTE = regex.compile(r"[\p{Quotation_Mark}]")


def changed(text: str, language: str, others: list[str], chance: random.Random, times: int = 1) -> str:
    """With words replaced by those of other sentences."""
    words = list(WordBreaker(text, language))
    places = [at for at, word in enumerate(words) if word[0].isalnum()]
    for at in chance.sample(places, min(times, len(places))):
        words[at] = chance.choice(
            [w for w in WordBreaker(" ".join(chance.sample(others, 3)), language) if w[0].isalpha()]
        )
    return "".join(words)


def measure(name: str, pair: Pair, pairs: list[tuple[str, str]]) -> None:
    """The benchmark is the corpus's start, so that few documents are in both parts."""
    chance, size = random.Random(0), min(BENCHMARK_PAIRS, len(pairs) // 2)
    held, keys = pairs[:size], {comparison_key(text) for both in pairs[:size] for text in both}
    unrelated = [both for both in pairs[size:] if keys.isdisjoint(map(comparison_key, both))]
    sides = [(language, [both[side] for both in pairs]) for side, language in enumerate((pair.src, pair.tgt))]

    def taken(change: Callable[[str, int], str], among: list[tuple[str, str]]) -> tuple[int, float]:
        with tempfile.TemporaryDirectory() as scratch:
            lines = (change(text, side) for both in held for side, text in enumerate(both))
            (path := Path(scratch, "benchmark.txt")).write_text("\n".join(lines), encoding="utf-8")
            with Exclusion.of([path], pair) as exclusion:
                started = time.process_time()
                return sum(exclusion.shares(*zip(*among, strict=True))), time.process_time() - started

    changes: dict[str, Callable[[str, int], str]] = {
        "a word": lambda text, side: changed(text, *sides[side], chance),
        f"in {pair.src} alone": lambda text, side: "" if side else changed(text, *sides[side], chance),
        "two words": lambda text, side: changed(text, *sides[side], chance, 2),
        "a quotation mark": lambda text, _: _QUOTE.sub("", text, count=1),
    }
    found = (f"{label} {taken(change, held)[0] / size:.1%}" for label, change in changes.items())
    wrongly, seconds = taken(lambda text, _: text, unrelated)
    print(f"{name} {pair}", *found, f"unrelated {wrongly} of {len(unrelated):,}", sep="; ", end="; ")
    print(f"{len(unrelated) / seconds:,.0f} pairs a CPU-second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder with data/")
    shared = parser.parse_args().shared
    for code in ("fr", "ru", "ar", "hi", "zh", "km", "my"):
        measure("TICO-19", Pair(code, "en"), sources.parallel(shared, "tico19", code))
    for code in ("it", "ja", "th"):
        measure("Tatoeba", Pair(code, "en"), sources.tatoeba(shared)[code])
