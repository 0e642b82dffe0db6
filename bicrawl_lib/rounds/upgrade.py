"""The steps of an upgrade that SQL can't take. A migration names them, and whatever next opens the home takes them."""

import sys
from collections.abc import Callable

from bicrawl_lib.settings import Settings
from bicrawl_lib.store import schema
from bicrawl_lib.store.database import Database


def _find_filler(db: Database, settings: Settings) -> None:
    from bicrawl_lib.cleaning.filler import patterns_of
    from bicrawl_lib.store import filler_patterns

    for pair in settings.pairs:
        for batch in filler_patterns.texts(db, str(pair)):
            filler_patterns.add(db, str(pair), patterns_of(batch, pair))
    db.execute("ANALYZE patterns")


def _enforce_opt_outs(db: Database, _: Settings) -> None:
    from bicrawl_lib.crawl.ingest import host_opt_outs
    from bicrawl_lib.crawl.sites import moves
    from bicrawl_lib.store import hosts

    host_opt_outs.enforce(db, hosts.with_rules(db))
    moves.hand_over(db)


def _remember_splits(db: Database, settings: Settings) -> None:
    from bicrawl_lib.corpus import splits

    for pair in settings.pairs:
        splits.prepare(db, pair)


_STEPS: dict[str, Callable[[Database, Settings], None]] = {
    "opt-outs": _enforce_opt_outs,
    "filler": _find_filler,
    "splits": _remember_splits,
}


def finish(db: Database, settings: Settings) -> None:
    for name in sorted(schema.steps_left(db), key=list(_STEPS).index):
        with db.lock("home"), db.begin():
            if schema.take_step(db, name):
                print(f"Finishing the upgrade: {name}.", file=sys.stderr)
                _STEPS[name](db, settings)
