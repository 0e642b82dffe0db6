"""The home's lexicon. It is learned when a round closes and frozen within one, so results don't depend on timing."""

from bicrawl_lib.mining.lexicon import Lexicon, learn
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import lexicon, sentence_pairs
from bicrawl_lib.store.database import Database
from bicrawl_lib.text.words import words

CONFIDENT = 0.8
# Fewer pairs teach only noise. More cost time, and the next round brings as many again.
FEWEST_PAIRS = 100
MOST_PAIRS = 5000


def current(db: Database, settings: Settings) -> Lexicon:
    """What ships, what the home has learned, and the user's own words."""
    return Lexicon.load(settings.languages, lexicon.load(db), settings.word_list and settings.home / settings.word_list)


def learn_from_round(db: Database, settings: Settings, round_id: int) -> None:
    pairs, languages = sentence_pairs.confident(db, round_id, CONFIDENT, MOST_PAIRS), settings.languages
    if len(pairs) >= FEWEST_PAIRS:
        lexicon.blend(db, learn((words(src, languages.src), words(tgt, languages.tgt)) for src, tgt in pairs))
