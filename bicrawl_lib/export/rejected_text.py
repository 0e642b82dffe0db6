"""The gate for whole pages' text: what people have rejected or corrected away stays out, wherever it stands."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

from bicrawl_lib.batches import batches
from bicrawl_lib.corpus.splits import keys
from bicrawl_lib.extract.blocks import TITLE
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.lang.wanted import Wanted
from bicrawl_lib.lang.words import SHORTEST_INNER_SENTENCE, comparison_key
from bicrawl_lib.pairing.main_text import Prose
from bicrawl_lib.store import document_exports, pages, sites
from bicrawl_lib.store.database import Database

PAGES_AT_ONCE = 50


class Withdrawn:
    def __init__(self, db: Database, language: str) -> None:
        self._language, self._keys = language, set[int]()
        self._by_page: defaultdict[int, list[str]] = defaultdict(list)
        for page_id, text in document_exports.withdrawn(db):
            self._keys |= keys(text, language)
            self._by_page[page_id].append(comparison_key(text))

    def holds(self, page_id: int, text: str, *, title: bool = False) -> bool:
        """On a page that gave it, also as part of a longer text. A few letters count only as part of its title."""
        if not (self._keys and text):
            return False
        key = comparison_key(text)
        parts = (its for its in self._by_page.get(page_id, ()) if title or len(its.encode()) >= SHORTEST_INNER_SENTENCE)
        return any(part in key for part in parts if part) or not self._keys.isdisjoint(keys(text, self._language))


class RawPages:
    """A raw page can't be corrected, so one whose own text holds any that was withdrawn from its site stays out."""

    def __init__(self, db: Database, wanted: Wanted) -> None:
        self._db, self._wanted, self._in = db, wanted, cache(partial(Withdrawn, db))
        self._site_ids = document_exports.sites_with_withdrawn(db)

    def allowed(self, site_id: int, ids: Sequence[int]) -> list[int]:
        out = set(self._holding(site_id, ids)) if site_id in self._site_ids else ()
        return [page_id for page_id in ids if page_id not in out]

    def _holding(self, site_id: int, ids: Sequence[int]) -> Iterator[int]:
        boilerplate = sites.boilerplate(self._db, site_id)
        for batch in batches(ids, PAGES_AT_ONCE):
            for page_id, stored in pages.contents(self._db, batch):
                for text, kind, _, language in Prose(Content(**stored), boilerplate, self._wanted).body:
                    known = language if language in self._wanted.languages else self._wanted.languages[0]
                    if self._in(known).holds(page_id, text, title=kind == TITLE):
                        yield page_id
                        break
