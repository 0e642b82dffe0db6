"""Train, dev and test sets that share no page and no sentence, and from which no pair moves as the corpus grows.

Dev and test are drawn from many sites: whole small ones if there are enough, else pages from each site in turn. Each is
placed once, and the home remembers the place. A sentence stays with the split that had it first, in every language pair
and every kind of export.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

from bicrawl_lib.errors import BicrawlError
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
# No site, and if it can be helped no page, is more than this share of dev or test.
LARGEST_SHARE = 0.1
# Hashing this many sentence pairs takes some seconds. More are not left for an export to do.
MOST_WITHOUT_KEYS = 200_000


def keys(text: str, language: str) -> set[int]:
    """Hashes of the text and of each sentence in it, whatever their case, spacing, punctuation and script."""
    sentences = split_sentences(text, language)
    inner = map(comparison_key, sentences) if len(sentences) > 1 else ()
    found = [comparison_key(text), *(key for key in inner if len(key.encode()) >= SHORTEST_INNER_SENTENCE)]
    return {hash64(key) for key in found if key}


def _in_turns(units: Sequence[Unit]) -> list[Unit]:
    """Each site's first, then each site's second, and so on."""
    turns = defaultdict[int, Iterator[int]](count)
    return sorted(units, key=lambda unit: next(turns[unit.site_id]))


def _place(units: Sequence[Unit], grain: Grain, size: int | None) -> tuple[dict[int, str], float]:
    """A split for each unit that has none, and how full that leaves the emptier of dev and test."""
    whole = sum(unit.size for unit in units)
    room = min(size, whole / len(SPLITS)) if size else min(HELD_OUT_SHARE * whole, MOST_HELD_OUT)
    sizes, of_site = Counter[str | None](), Counter[tuple[int, str | None]]()
    for unit in units:
        sizes[unit.split] += unit.size
        of_site[unit.site_id, unit.split] += unit.size
    new = [unit for unit in units if unit.split is None]
    placed = {unit.id: TRAIN for unit in new}
    # A site of only long pages is better than a set without it, but a whole site has to be small.
    new.sort(key=lambda unit: unit.size > LARGEST_SHARE * room)
    for unit in _in_turns(
        [unit for unit in new if unit.size and (grain == "page" or unit.size <= LARGEST_SHARE * room)]
    ):
        fitting = [split for split in HELD_OUT if unit.size <= room - sizes[split]]
        if fitting and (unit.size <= room / 2 or not sizes[fitting[-1]]):
            split = placed[unit.id] = min(fitting, key=lambda split: (of_site[unit.site_id, split], sizes[split]))
            sizes[split] += unit.size
            of_site[unit.site_id, split] += unit.size
    fill = min(sizes[split] for split in HELD_OUT) / (room or 1)
    # In a small corpus even one page is more than the share.
    spare = sorted((unit for unit in new if unit.size and placed[unit.id] == TRAIN), key=lambda unit: unit.size)
    empty = [split for split in HELD_OUT if not sizes[split]]
    return placed | {unit.id: split for unit, split in zip(spare[:-1], empty, strict=False)}, fill


def prepare(db: Database, pair: Pair, size: int | None = None, *, with_filler: bool = False) -> Grain:
    """Place whatever is new, for the rest of the transaction to read. Dev and test each grow to `size` pairs."""
    name = str(pair)
    grain, size = splits.begin(db, name), splits.held_out_size(db, name, size)
    splits.measure(db, name, with_filler=with_filler)
    grain = grain or ("site" if _place(splits.units(db, name, "site"), "site", size)[1] >= LEAST_FILL else "page")
    splits.place(db, name, grain, _place(splits.units(db, name, grain), grain, size)[0])
    splits.store_keys(db, name, _keys_of(pair))
    splits.share_out(db, name, _keys_of(pair))
    return grain


def _keys_of(pair: Pair) -> splits.KeysOf:
    return lambda src, tgt: keys(src, pair.src) | keys(tgt, pair.tgt)


def keep_up(db: Database, pair: Pair) -> None:
    """After a round, hash the new sentences of a corpus that has grown much."""
    if splits.without_keys(db, str(pair)) > MOST_WITHOUT_KEYS:
        with suppress(BicrawlError), db.lock("splits", busy="An export is doing it."), db.begin():
            splits.store_keys(db, str(pair), _keys_of(pair))


def foreign(db: Database, split: str, texts: Sequence[str], language: str) -> list[bool]:
    """Whether each text holds a sentence of another split. Sentences that have none become this split's."""
    found = [keys(text, language) if any(map(str.isalpha, text)) else set() for text in texts]
    taken = splits.claim(db, split, set().union(*found))
    return [not taken.isdisjoint(its) for its in found]
