"""Adds a language pair to a home that has pages already, or removes one."""

from bicrawl_lib.crawl.sites import probes
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.wanted import wanted_by
from bicrawl_lib.message_wording import either
from bicrawl_lib.settings import Settings, same_languages
from bicrawl_lib.store import blacklist, language_pairs, releases, verdicts
from bicrawl_lib.store.database import Database


def add(db: Database, pair: Pair) -> bool:
    """Returns whether it is new. The next round to begin takes it up."""
    held = language_pairs.names(db)
    if str(pair) in held:
        return False
    if twin := next((name for name in held if same_languages(name, str(pair))), None):
        raise BicrawlError(f"This home holds {twin}, which has the same pairs as {pair}.")
    language_pairs.add(db, [str(pair)])
    return True


def start_new(db: Database, settings: Settings) -> None:
    """Have the stored pages mined for each new pair, and the blacklisted sites that might pass for it probed."""
    with db.begin():
        for pair in language_pairs.start(db):
            verdicts.make_stale(db, pair)
            hopeful = blacklist.offering(db, wanted_by(Pair.parse(pair)).rare[0])
            probes.probe_again(db, Scope.of(db, settings), hopeful)


def remove(db: Database, pair: Pair) -> None:
    """Delete the pair with all that was mined for it. The pages stay."""
    with db.lock("home", busy=either("", "A round is at work. Try again when it has ended.") or None), db.begin():
        if language_pairs.names(db) == (str(pair),):
            raise BicrawlError(f"{pair} is the only pair of this home. Add another first.")
        if names := releases.holding(db, str(pair)):
            raise BicrawlError(f"The release {names[0]} holds {pair}, and would change. Delete the release first.")
        language_pairs.remove(db, str(pair))
