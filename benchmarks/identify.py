"""How well languages are told and sentences split, on Tatoeba: `python -m benchmarks.identify`."""

import argparse
from collections import Counter
from itertools import pairwise
from pathlib import Path

from bicrawl_lib.lang.damage import defect
from bicrawl_lib.lang.identify import Identifier, identifier
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.sentences import split_sentences
from training import sources

PAGE_SENTENCES = 15
SENTENCES = 300
OTHER = "en"


def _page_language(judge: Identifier, texts: list[str]) -> str | None:
    return judge.page_language(judge.letters(zip(texts, judge.languages(texts), strict=True)), None)


def measure(language: str, sentences: list[str]) -> dict[str, list[bool]]:
    judge = identifier(Pair(language, OTHER))
    starts = range(0, len(sentences) - PAGE_SENTENCES + 1, PAGE_SENTENCES)
    ended = [sentence for sentence in sentences if not sentence[-1].isalnum()]
    return {
        "unmarked pages named": [
            _page_language(judge, sentences[at : at + PAGE_SENTENCES]) == language for at in starts
        ],
        "sentences kept on their side": [not (judge.wrong_language(s, language) or defect(s)) for s in sentences],
        "sentences dropped on the other side": [judge.wrong_language(s, OTHER) for s in sentences],
        "sentence ends found": [split_sentences(f"{a} {b}", language)[0] in a for a, b in pairwise(ended)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    right, total = Counter[str](), Counter[str]()
    corpus = sources.tatoeba(parser.parse_args().shared)
    for language, pairs in corpus.items():
        for name, results in measure(language, [sentence for sentence, _ in pairs[:SENTENCES]]).items():
            right[name] += sum(results)
            total[name] += len(results)
    print(len(corpus), "languages")
    for name, count in total.items():
        print(f"{name:36} {right[name] / count:.3f} of {count:,}")


if __name__ == "__main__":
    main()
