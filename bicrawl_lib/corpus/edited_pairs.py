"""An edited sentence pair stays for as long as its pages have its text, however they are aligned or scored since."""

from collections.abc import Sequence

from bicrawl_lib.cleaning.exact_ids import exact_id
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.sentences import split_sentences
from bicrawl_lib.lang.words import comparison_key
from bicrawl_lib.store import pages
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.page_pairs import Unmined
from bicrawl_lib.store.sentence_pairs import Sighting

# A short text, such as a heading, recurs inside others. So only the segments around an edited pair can overlap it.
NEAR = 10


def _overlap(one: Sighting, other: Sighting) -> bool:
    """Whether one holds the other's text, on either side."""
    sides = (map(comparison_key, texts) for texts in ((one.src, other.src), (one.tgt, other.tgt)))
    return any(a and b and (a in b or b in a) and abs(one.position - other.position) <= NEAR for a, b in sides)


def keep(
    db: Database, pair: Pair, page_pair: Unmined, edited: Sequence[Sighting], seen: dict[int, Sighting]
) -> list[Sighting]:
    """Put the edited pairs among those that are `seen`, by their exact ids. Returns those that they displace."""
    stored = dict(pages.contents(db, [page_pair.src_id, page_pair.tgt_id]))
    src, tgt = (
        comparison_key(" ".join(stored[i]["texts"])) if i in stored else ""
        for i in (page_pair.src_id, page_pair.tgt_id)
    )
    by_key, displaced = {exact_id(old.src, old.tgt): old for old in edited}, []
    for key, old in by_key.items():
        sides = (old.src, pair.src, src), (old.tgt, pair.tgt, tgt)
        if key in seen:
            seen[key] = seen[key]._replace(score=max(seen[key].score, old.score))
        elif all(
            comparison_key(one) in page for text, language, page in sides for one in split_sentences(text, language)
        ):
            displaced += [seen.pop(its) for its, new in list(seen.items()) if its not in by_key and _overlap(old, new)]
            seen[key] = old
    return displaced
