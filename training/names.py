"""Learning which English words are names: those that the word lists and corpora write with a capital."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bicrawl_lib.alignment.lexicon.shipped import PIVOT, frequencies
from bicrawl_lib.alignment.name_mismatches import NAMES
from bicrawl_lib.lang.words import words
from training import sources
from training.parallel import every_corpus

CAPITAL_SHARE = 0.9
SHORTEST = 4
# Commoner names, such as countries and months, are often put in other words.
COMMONEST = 2e-5


def _words(shared: Path) -> Iterator[str]:
    """A sentence's first word has its capital anyway."""
    sentences = {english for lines in every_corpus(shared).values() for _, english in lines}
    entries = [sense for headword in sources.cedict(shared) for sense in headword.senses]
    entries += [english for _, english in sources.terms(shared, "km")]
    for text in (*entries, *(sentence.partition(" ")[2] for sentence in sentences)):
        yield from re.findall(r"[^\W\d_]+", re.sub(r"\[.*?\]", "", text))


def write_names(shared: Path) -> None:
    """Write their comparison forms."""
    capital, every = Counter[str](), Counter[str]()
    for word, count in Counter(_words(shared)).items():
        for form in words(word, PIVOT):
            every[form] += count
            capital[form] += count * word.istitle()
    names = (form for form, count in every.items() if capital[form] >= CAPITAL_SHARE * count)
    rare = (form for form in names if len(form) >= SHORTEST and frequencies(PIVOT).get(form, 0) < COMMONEST)
    NAMES.write_text("".join(f"{form}\n" for form in sorted(rare) if form[0] < "ɐ"), encoding="utf-8")
