"""The home's lexicon. It is learned when a round closes and frozen within one, so results don't depend on timing."""

import math
from functools import lru_cache
from pathlib import Path

from bicrawl_lib.alignment.lexicon.support_levels import is_poorly_served
from bicrawl_lib.alignment.lexicon.translations import Lexicon, Row, learn
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.words import words
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import lexicon, sentence_pairs, verdicts
from bicrawl_lib.store.database import Database

CONFIDENT = 0.8
# Fewer pairs teach only noise. More cost time, and the next round brings as many again.
FEWEST_PAIRS = 100
MOST_PAIRS = 4000
REMEMBERED_LEXICONS = 8
# Where few words ship, the stored pages are judged again each time that the learned ones have grown by this factor,
# between these sizes: 24 times at most in a home's life.
GROWTH = 1.3
FIRST_WORDS, ENOUGH_WORDS = 10, 5000


@lru_cache(REMEMBERED_LEXICONS)
def _built(pair: Pair, learned: tuple[Row, ...], word_list: Path | None, _modified: int | None) -> Lexicon:
    return Lexicon.load(pair, learned, word_list)


def current(db: Database, settings: Settings, pair: Pair) -> Lexicon:
    """What ships, what the home has learned, and the user's own words. It is kept while those stay the same."""
    word_list = settings.word_list_for(pair)
    modified = word_list.stat().st_mtime_ns if word_list and word_list.exists() else None
    return _built(pair, tuple(lexicon.load(db, str(pair))), word_list, modified)


def learn_from_round(db: Database, settings: Settings, round_id: int) -> None:
    for pair in settings.pairs:
        known = lexicon.size(db, str(pair)) if is_poorly_served(pair) else ENOUGH_WORDS
        starting = known < ENOUGH_WORDS
        found = sentence_pairs.confident(db, round_id, str(pair), CONFIDENT, MOST_PAIRS)
        if found and starting:  # one round's few pairs teach little without those before them
            found = sentence_pairs.confident(db, 0, str(pair), CONFIDENT, MOST_PAIRS)
        if found and (starting or len(found) >= FEWEST_PAIRS):
            lexicon.blend(db, str(pair), learn((words(src, pair.src), words(tgt, pair.tgt)) for src, tgt in found))
            if starting and _step(lexicon.size(db, str(pair))) > _step(known):
                verdicts.make_stale(db, str(pair))


def _step(known: int) -> int:
    return int(math.log(known / FIRST_WORDS, GROWTH)) if known >= FIRST_WORDS else -1
