"""Train, dev and test sets that share no site and no sentence, and from which no pair moves as the corpus grows.

Sites differ a thousandfold in size, so a hash of the name could hold out half the corpus. Each site is placed
once, where it fits, and the home remembers the place. A sentence stays with the split that had it first, in every
language pair and every kind of export.
"""

from collections import Counter
from collections.abc import Sequence

from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.sentences import split_sentences
from bicrawl_lib.lang.words import SHORTEST_INNER_SENTENCE, comparison_key
from bicrawl_lib.store import splits
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.splits import TRAIN, Grain, Unit

HELD_OUT = ("dev", "test")
SPLITS = (TRAIN, *HELD_OUT)
# Dev and test each grow to this share of the corpus, but not past a size that is ample for measuring.
HELD_OUT_SHARE = 0.05
MOST_HELD_OUT = 10_000
# Sites are too few to split by if those that fit fill less of dev or test than this.
LEAST_FILL = 0.5


def keys(text: str, language: str) -> set[int]:
    """Hashes of the text and of each sentence in it, whatever their case, spacing, punctuation and script."""
    sentences = split_sentences(text, language)
    inner = map(comparison_key, sentences) if len(sentences) > 1 else ()
    found = [comparison_key(text), *(key for key in inner if len(key.encode()) >= SHORTEST_INNER_SENTENCE)]
    return {hash64(key) for key in found if key}


def _place(units: Sequence[Unit]) -> tuple[dict[int, str], float]:
    """A split for each unit that has none, and how full that leaves the emptier of dev and test."""
    room = min(HELD_OUT_SHARE * sum(unit.size for unit in units), MOST_HELD_OUT)
    sizes: Counter[str | None] = Counter()
    for unit in units:
        sizes[unit.split] += unit.size
    new, placed = [unit for unit in units if unit.split is None], {}
    for unit in new:
        emptier = min(HELD_OUT, key=sizes.__getitem__)
        placed[unit.id] = emptier if 0 < unit.size <= room - sizes[emptier] else TRAIN
        sizes[placed[unit.id]] += unit.size
    fill = min(sizes[split] for split in HELD_OUT) / (room or 1)
    # In a small corpus even one page is more than the share.
    spare = sorted((unit for unit in new if unit.size and placed[unit.id] == TRAIN), key=lambda unit: unit.size)
    empty = [split for split in HELD_OUT if not sizes[split]]
    return placed | {unit.id: split for unit, split in zip(spare[:-1], empty, strict=False)}, fill


def prepare(db: Database, pair: Pair) -> Grain:
    """Place whatever is new, for the rest of the transaction to read."""
    name = str(pair)
    grain = splits.begin(db, name) or ("site" if _place(splits.units(db, name, "site"))[1] >= LEAST_FILL else "page")
    splits.place(db, name, grain, _place(splits.units(db, name, grain))[0])
    share_out(db, pair)
    return grain


def share_out(db: Database, pair: Pair) -> None:
    """Give each new sentence of the pair's placed pages to its split."""
    splits.share_out(db, str(pair), lambda src, tgt: keys(src, pair.src) | keys(tgt, pair.tgt))


def foreign(db: Database, split: str, texts: Sequence[str], language: str) -> list[bool]:
    """Whether each text holds a sentence of another split. Sentences that have none become this split's."""
    found = [keys(text, language) if any(map(str.isalpha, text)) else set() for text in texts]
    taken = splits.claim(db, split, set().union(*found))
    return [not taken.isdisjoint(its) for its in found]
